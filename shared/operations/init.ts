import { asWritten } from '../config/sheet-tables.ts';
import { type Findings, writeTemplate } from '../config/template.ts';
import { NotFoundError } from '../errors.ts';
import type { Lake } from '../lake/lake.ts';
import { logicalPath, placePath, type RoutingContext } from '../lake/routing.ts';
import { toUrl } from '../store/url.ts';
import { type LakeOptions, lakeUrlOf, openLake } from './options.ts';
import { resultOf, type ScanResult, scanThen } from './scan.ts';
import { suggestedModeOf } from './suggested-mode.ts';

export interface InitResult {
  /** Commented YAML. As it stands, it gives the tables that were found. */
  text: string;
  /** Null where there was no source to scan. */
  found: ScanResult | null;
}

/** Drafts a config from a dry run over `source`, which is by default the lake's. Writes nothing. */
export async function init(source: string | undefined, options: LakeOptions = {}): Promise<InitResult> {
  const lake = await openLake(options).catch(noLake);
  const sourceUrl = source === undefined ? lake?.sourceUrl : toUrl(source);
  if (sourceUrl === undefined) return { text: writeTemplate({}, { tables: [], doubts: [] }), found: null };

  // A lake that watches something else has no bearing, so the dry run founds one where there is none.
  const isAnothers = lake !== undefined && lake.sourceUrl !== sourceUrl;
  const lakeUrl = isAnothers ? `${lake.url}/_init` : lakeUrlOf(options);
  const config = lake && !isAnothers ? asWritten(lake.config) : {};
  return scanThen(sourceUrl, { ...options, lake: lakeUrl, dryRun: true }, async (scanned) => {
    const found = await resultOf(scanned);
    const { tables, doubts } = findingsOf(found, { config, sourceUrl });
    return {
      text: writeTemplate(config, { tables, doubts: [...(await modeSuggestions(scanned, found)), ...doubts] }),
      found,
    };
  });
}

async function modeSuggestions(lake: Lake, { tables }: ScanResult): Promise<Findings['doubts']> {
  const doubts: Findings['doubts'] = [];
  for (const { name } of tables.filter(({ mode }) => !mode)) {
    const suggested = await suggestedModeOf(lake, lake.table(name));
    if (suggested)
      doubts.push({ path: name, table: name, message: `${suggested.reason}. Set its "mode": ${suggested.setting}` });
  }
  return doubts;
}

function noLake(error: unknown): Lake | undefined {
  if (error instanceof NotFoundError) return undefined;
  throw error;
}

function findingsOf({ tables, held, warnings }: ScanResult, context: RoutingContext): Findings {
  const tableOf = (path: string): string => {
    if (tables.some(({ name }) => name === path)) return path;
    const [key, ...members] = path.split('!/');
    return placePath(context, logicalPath(key, members.join('!/') || undefined)).table;
  };
  const doubts = [
    ...held.map(({ path, table, reason, remedy }) => ({ path, table, message: `Held: ${reason}. ${remedy}` })),
    ...warnings.map(({ path, message }) => ({ path, table: tableOf(path), message: `Warning: ${message}` })),
  ];
  return { tables, doubts };
}
