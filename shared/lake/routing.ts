import { rememberingLast } from '../compact.ts';
import { compilePattern, type Pattern } from '../config/pattern.ts';
import { matchRoute, routesOf } from '../config/routes.ts';
import type { Config, TableConfig } from '../config/schema.ts';
import { tableSettings } from '../config/settings.ts';
import { sheetTableName, toTableName } from '../config/table-name.ts';
import { extensionOf, stemOf, WORKBOOK_EXTENSIONS, withoutCompression } from '../reader/detect/extensions.ts';
import { ignoredByPath } from '../reader/detect/ignore.ts';
import type { SourceEntry } from '../reader/source.ts';
import { normalizeName } from '../schema/names.ts';
import { parseDate } from '../schema/text.ts';
import { baseName, folderOf } from '../store/url.ts';
import { isNullValue, type PartitionPair, parsePartitionSegment } from './partition-path.ts';

/** Where a path's rows belong. An ignored path has a table too, which is where its verdict is recorded. */
export interface Placement {
  table: string;
  /** The files of a folder share it. */
  partition: PartitionPair[];
  /** The rule that leaves it out, if one does. */
  ignoredBy?: string;
  /** Set if it is one of its table's `manifests`, which is read though it has no rows. */
  isManifest?: true;
  /** Set for a sheet with a table of its own. */
  workbookTable?: string;
}

export type FileInSource = Pick<SourceEntry, 'member' | 'sheet'>;

export type RoutingContext = { config: Config; sourceUrl: string };

const DATE_FOLDER = /^(19|20)\d\d([-_.]?\d\d){0,2}$/;
/** `_2026-01`, ` (2)`, `20260125T1030Z`, `-00017` */
const TRAILING_NUMBER = /[\s._(-]*\d(?:[\d\s._:()-]|T(?=\d))*Z?$/;

const PLACEHOLDER = /\{[^{}]+\}/g;

const compiledPatterns = new Map<string, Pattern>();

export function placePath({ config, sourceUrl }: RoutingContext, path: string): Placement {
  const inPath = partitionOfFolder(path.slice(0, path.lastIndexOf('/') + 1));
  const { table, captures } = matchRoute(routesOf(config), path) ?? {
    table: defaultTable(sourceUrl, path),
    captures: [],
  };
  const { completeWhen, manifests, partitionBy, ignore } = tableSettings(config, table);
  const pairs = partitionBy
    ? partitionByTemplates(partitionBy, new Map([...inPath, ...captures]))
    : withCaptures(captures, inPath);
  const partition = withNulls(pairs);
  if (manifests?.patterns.some((text) => matchesAnywhere(text, path))) {
    return { table, partition, ignoredBy: 'a manifest, which lists the files of a delivery', isManifest: true };
  }
  const pattern = ignore.find((text) => matchesAnywhere(text, path));
  const asMarker =
    completeWhen !== undefined && baseName(path) === completeWhen ? 'it marks its folder as complete' : undefined;
  return {
    table,
    partition,
    ignoredBy: ignoredByPath(path) ?? asMarker ?? (pattern && `it matches the ignore pattern ${pattern}`),
  };
}

export function isRoutedByRule({ config }: RoutingContext, path: string): boolean {
  return matchRoute(routesOf(config), path) !== undefined;
}

/** Where a file that has been opened belongs. A sheet goes where its workbook would, or to a table named after that. */
export function placeFile(context: RoutingContext, key: string, { member, sheet }: FileInSource): Placement {
  const layers = layersOf(key, member);
  const placement = placePath(context, pathThrough(sheet ? layers.slice(0, -1) : layers));
  const suffix = sheet?.tableSuffix;
  if (suffix === undefined) return placement;
  return { ...placement, table: sheetTableName(placement.table, suffix), workbookTable: placement.table };
}

/**
 * Where a file that `table` has recorded now belongs, without opening it. A sheet with a table of its own keeps that
 * while its workbook's table is the same, and has no `sheets` setting.
 */
export function placeRecorded(context: RoutingContext, table: string, key: string, member?: string): Placement {
  const placement = placePath(context, logicalPath(key, member));
  const layers = layersOf(key, member);
  if (member === undefined || tableSettings(context.config, placement.table).read.sheets) return placement;
  const isOwn =
    table === sheetTableName(placement.table, normalizeName(layers[layers.length - 1])) ||
    (endsInSheet(layers) && table.startsWith(`${placement.table}_`));
  return isOwn ? { ...placement, table } : placement;
}

/**
 * An archive reads like a folder: `t/b.tgz` and `x.zip!/a.csv` give `t/a.csv`. A sheet has the path of its workbook,
 * which here only an extension can tell.
 */
export function logicalPath(key: string, member: string | undefined): string {
  const layers = layersOf(key, member);
  return pathThrough(endsInSheet(layers) ? layers.slice(0, -1) : layers);
}

function endsInSheet(layers: readonly string[]): boolean {
  return WORKBOOK_EXTENSIONS.has(extensionOf(withoutCompression(layers.at(-2) ?? '')));
}

function layersOf(key: string, member: string | undefined): string[] {
  return member === undefined ? [key] : [key, ...member.split('!/')];
}

function pathThrough(layers: readonly string[]): string {
  return [...layers.slice(0, -1).map(folderOf), layers.at(-1)].filter((part) => part !== '').join('/');
}

/** An Iceberg, Delta or Hudi table is named by a rule that matches its files, or else after its root folder. */
export function followedTableName({ config, sourceUrl }: RoutingContext, root: string): string {
  const byRule = matchRoute(routesOf(config), `${root}/part.parquet`.replace(/^\//, ''));
  return byRule?.table ?? (toTableName(baseName(root)) || prefixTable(sourceUrl));
}

/** The part of the config that decides where an archive's members go. */
export function routingRules(config: Config): unknown {
  const ignores = [
    ...Object.entries(config.tables ?? {}).flatMap(([table, { ignore = [] }]) => ignore.map((text) => [table, text])),
    ...(config.ignore ?? []).map((text) => [undefined, text]),
  ];
  return [config.archives, routesOf(config).map(({ table, pattern }) => [table, pattern.text]), ignores];
}

/** A pattern with no slash matches a name in any folder. */
function matchesAnywhere(text: string, path: string): boolean {
  const pattern = compiledPatterns.get(text) ?? compilePattern(text);
  compiledPatterns.set(text, pattern);
  return (text.includes('/') ? [path] : path.split('/')).some((part) => pattern.match(part));
}

const withNulls = rememberingLast((pairs: PartitionPair[]) =>
  pairs.map(([key, value]): PartitionPair => [key, isNullValue(value) ? null : value]),
);

function withCaptures(captures: PartitionPair[], inPath: PartitionPair[]): PartitionPair[] {
  if (captures.length === 0) return inPath;
  const captured = captures.filter(([key]) => !inPath.some(([other]) => other === key));
  // A rule that captures the year, month and day folders has said how it wants them.
  const capturesDate = ([key, value]: PartitionPair): boolean =>
    key === 'dt' && captured.some(([, text]) => text === value?.slice(0, 4));
  return [...captured, ...inPath.filter((pair) => !capturesDate(pair))];
}

/** A key for which the path does not have all the parts is left out. */
function partitionByTemplates(
  partitionBy: NonNullable<TableConfig['partitionBy']>,
  parts: ReadonlyMap<string, string | null>,
): PartitionPair[] {
  const partOf = (placeholder: string): string | null | undefined => parts.get(normalizeName(placeholder.slice(1, -1)));
  return Object.entries(partitionBy).flatMap(([key, templates]): PartitionPair[] => {
    const template = [templates]
      .flat()
      .find((text) => (text.match(PLACEHOLDER) ?? []).every((part) => partOf(part) !== undefined));
    return template === undefined
      ? []
      : [[normalizeName(key), template.replace(PLACEHOLDER, (part) => partOf(part) ?? '') || null]];
  });
}

const partitionOfFolder = rememberingLast((path: string): PartitionPair[] => {
  const folders = path.split('/').slice(0, -1);
  const pairs = new Map<string, string | null>();
  for (const [index, folder] of folders.entries()) {
    const day = folder.length === 4 ? folders.slice(index, index + 3).join('-') : '';
    const pair = DATE_FOLDER.test(day) && parseDate(day) !== undefined ? ['dt', day] : parsePartitionSegment(folder);
    const key = pair && normalizeName(pair[0] as string);
    // An archive's members often repeat the folder that it lies in. The innermost wins.
    if (key) pairs.set(key, pair[1]);
  }
  return [...pairs];
});

function defaultTable(sourceUrl: string, path: string): string {
  const slash = path.indexOf('/');
  return (slash < 0 ? tableOfFile(path) : tableOfFolder(path.slice(0, slash))) || prefixTable(sourceUrl);
}

/** Empty, like `tableOfFile`, where the name is not a table's. */
const tableOfFolder = rememberingLast((name: string): string =>
  DATE_FOLDER.test(name) || parsePartitionSegment(name) ? '' : toTableName(name),
);

function tableOfFile(name: string): string {
  return /^part-/i.test(name) ? '' : toTableName(stemOf(name).replace(TRAILING_NUMBER, ''));
}

function prefixTable(sourceUrl: string): string {
  return toTableName(baseName(sourceUrl)) || 'data';
}
