import { isDeepStrictEqual } from 'node:util';
import { backOff, type Clock } from '../clock.ts';
import { isRejectsTable } from '../config/rejects-table.ts';
import type { Config } from '../config/schema.ts';
import { DEFAULT_MAX_TABLES, tableSettings } from '../config/settings.ts';
import { type LakeConfig, newSheetTables, type SheetTable, withSheetTables } from '../config/sheet-tables.ts';
import { NotFoundError, RefusedError, TransientError } from '../errors.ts';
import type { Store } from '../store/store.ts';
import { pathBelow } from '../store/url.ts';
import type { Catalog } from './catalog.ts';
import {
  type ConfigLog,
  type ConfigVersion,
  configVersions,
  logConfig,
  type VersionedConfig,
} from './config-versions.ts';
import { DamagedStateError, damaged } from './documents.ts';
import { needsVersion2 } from './format-version.ts';
import { holdsTables, tablesIn } from './lost-lake.ts';
import type { ShardCache } from './shard-cache.ts';
import type { ShardSizes } from './shard-tree.ts';
import { readVersioned, swapVersioned, type Versioned } from './swap.ts';
import { type LakePlace, MAX_SWAP_ATTEMPTS, NO_TABLE, Table } from './table.ts';

/** A table whose HEAD or shards cannot be used. */
export interface TableDamage {
  table: string;
  reason: string;
  remedy: string;
}

export interface Progress {
  step: 'list' | 'read' | 'copy' | 'publish' | 'optimize';
  done: number;
  /** Absent while it is not known. */
  total?: number;
}

/** All that the pipeline uses of the outside world. */
export interface Runtime {
  store: Store;
  clock: Clock;
  catalog?: Catalog;
  /** When long work must stop, so that there is time left to save its progress. */
  deadlineMs?: number;
  /** Its writes are thrown away, so work that changes no row may be measured instead of done. */
  isDryRun?: true;
  onProgress?: (progress: Progress) => void;
  onNote?: (note: string) => void;
  /** Without one, `onNote` is told. */
  onDamage?: (damage: TableDamage) => void;
  /** Small ones give a table of a few files several shards, as the simulation needs. */
  shardSizes?: ShardSizes;
  /** Likewise, a small one gives a merged table of a few rows several files. */
  rowsPerMergedFile?: number;
  /** Likewise, a small one has the manifest of a partition of a few files appended to. */
  minFilesToAppend?: number;
  /** It hides a shard's loss, so whatever checks a lake must go without. */
  shardCache?: ShardCache;
  /**
   * Set where commits are many and small, and a reconcile follows them. They then go into a journal, and let a large
   * table's counts in Glue lag a little.
   */
  sparesRequests?: boolean;
}

export type TableFormat = 'iceberg' | 'delta' | 'hudi';

/** The root of an Iceberg, Delta or Hudi table under the watched prefix. */
export interface FollowedRoot {
  root: string;
  format: TableFormat;
}

/** `<lake>/_landfall/lake.json` */
export interface LakeDocument extends ConfigLog {
  /** Absent for version 1. It never goes down, as the tables may keep what the feature wrote. */
  formatVersion?: number;
  /** The watched prefix. A lake never has another. */
  source: string;
  /** A table is listed here before anything is committed to it. */
  tables: string[];
  /** A sheet's table is listed here before it is under `tables`. */
  sheetTables?: readonly SheetTable[];
  followed: FollowedRoot[];
  /** The last that a table was published to. */
  glueDatabase?: string;
  /** Names a table once for each change of config that ended its `onSourceDelete: keep`. */
  keepEnded?: string[];
  /** Absent in a lake that release 0.1.0 founded, whose files nothing rewrote unasked. */
  compactsByDefault?: true;
}

export class Lake implements LakePlace {
  readonly runtime: Runtime;
  readonly store: Store;
  readonly clock: Clock;
  readonly url: string;
  readonly sourceUrl: string;
  /** The revision of lake.json that the config was read from. */
  readonly configRevision: number;
  /** Oldest first, up to `config`. */
  readonly configVersions: readonly VersionedConfig[];
  readonly #keepEnded: readonly string[];
  #config: LakeConfig;
  #document: Versioned<LakeDocument>;
  readonly #tables = new Map<string, Table>();
  readonly #onceListed = new Set<string>();
  #hasNotedCatalog = false;

  private constructor(runtime: Runtime, url: string, document: Versioned<LakeDocument>) {
    this.runtime = runtime;
    this.store = runtime.store;
    this.clock = runtime.clock;
    this.url = url;
    this.sourceUrl = document.body.source;
    this.#config = withSheetTables(document.body.config, document.body.sheetTables);
    this.configRevision = document.revision;
    this.configVersions = configVersions(document.body);
    this.#keepEnded = document.body.keepEnded ?? [];
    this.#document = document;
  }

  static async open(runtime: Runtime, url: string): Promise<Lake> {
    const document = await readDocument(runtime.store, url);
    if (document) return new Lake(runtime, url, document);
    throw new NotFoundError(
      `There is no lake at ${url}`,
      'Run "landfall scan SOURCE" first, or name the lake with --lake.',
    );
  }

  /** Opens the lake that watches `sourceUrl`, founding it if there is none. `configure` changes its stored config. */
  static async watching(
    runtime: Runtime,
    url: string,
    sourceUrl: string,
    configure: (stored: Config) => Config = (stored) => stored,
  ): Promise<Lake> {
    refuseSourceInLake(url, sourceUrl);
    const document = await updateDocument(runtime, url, sourceUrl, (body, isFounded) => {
      if (body.source === sourceUrl) {
        const config: Config = JSON.parse(JSON.stringify(configure(body.config)));
        return isFounded
          ? withConfig(body, config, { setMs: runtime.clock.now() })
          : { ...body, config, compactsByDefault: true };
      }
      throw new RefusedError(
        `The lake ${url} watches ${body.source}, not ${sourceUrl}`,
        'A lake is bound to one watched prefix. Give this one a lake of its own.',
      );
    });
    return new Lake(runtime, url, document);
  }

  /** Writes a lost `lake.json` again. The lake's folders show its tables, but only a person knows its config. */
  static async recover({ store, clock, onNote }: Runtime, url: string, source: string, config: Config): Promise<void> {
    if ((await store.stat(documentUrl(url))) || !(await holdsTables(store, url))) return;
    refuseSourceInLake(url, source);
    const body: LakeDocument = withFormatVersion({ source, config, tables: await tablesIn(store, url), followed: [] });
    await swapVersioned(store, clock, documentUrl(url), { body, etag: undefined, revision: 0 }, body);
    onNote?.(`${documentUrl(url)} was missing. It is written again from this source and this config.`);
  }

  /** Brings back an earlier config, unless someone has replaced the one that this lake was opened with. */
  async restoreConfig({ version: restores, config }: VersionedConfig): Promise<Lake> {
    const replaced = this.configVersions[this.configVersions.length - 1].version;
    const document = await updateDocument(this.runtime, this.url, this.sourceUrl, (body) => {
      const { version, restores: restored } = body.configVersion ?? { version: 1 };
      if (version === replaced) return withConfig(body, config, { setMs: this.clock.now(), restores });
      // A swap that seemed lost may have landed.
      if (version === replaced + 1 && restored === restores) return body;
      throw new RefusedError('The config has just been changed', 'Look at "landfall config history", and try again.');
    });
    return new Lake(this.runtime, this.url, document);
  }

  /** As it was when the lake was opened: one piece of work never sees two configs. Only its `sheetTables` can grow. */
  get config(): LakeConfig {
    return this.#config;
  }

  get shardSizes(): ShardSizes | undefined {
    return this.runtime.shardSizes;
  }

  get shardCache(): ShardCache | undefined {
    return this.runtime.shardCache;
  }

  get tableNames(): readonly string[] {
    return this.#document.body.tables;
  }

  /** Also true of a table that another worker has dropped since this lake was opened. A commit to it lists it again. */
  hasListed(table: string): boolean {
    return this.tableNames.includes(table) || this.#onceListed.has(table);
  }

  /** The tables, and the lake's own index. */
  get indexNames(): string[] {
    return [NO_TABLE, ...this.tableNames];
  }

  get followed(): readonly FollowedRoot[] {
    return this.#document.body.followed;
  }

  get compactsByDefault(): boolean {
    return this.#document.body.compactsByDefault === true;
  }

  /** A journal raises the format version, which a lake that release 0.1.0 founded does not do unasked. */
  get keepsJournals(): boolean {
    return this.runtime.sparesRequests === true && (this.compactsByDefault || this.#document.body.formatVersion === 2);
  }

  get glueDatabase(): string | undefined {
    return this.#document.body.glueDatabase;
  }

  /** How often a table has given up `onSourceDelete: keep`, up to this config. */
  timesKeepEnded(table: string): number {
    return this.#keepEnded.filter((name) => name === table).length;
  }

  table(name: string): Table {
    const table = this.#tables.get(name) ?? new Table(this, name);
    this.#tables.set(name, table);
    return table;
  }

  /** Whether a key under the watched prefix is one of the lake's own objects. */
  owns(key: string): boolean {
    return `${this.sourceUrl}/${key}`.startsWith(`${this.url}/`);
  }

  /** Learns of the tables and followed roots that others have added. */
  refresh(): Promise<void> {
    return this.#update((body) => body);
  }

  async latestConfig(): Promise<Config> {
    await this.refresh();
    return this.#document.body.config;
  }

  /** Adds tables, in the order given, as far as `maxTables` allows. Tables of rejects do not count. */
  async register(names: readonly string[]): Promise<void> {
    const limit = this.config.maxTables ?? DEFAULT_MAX_TABLES;
    const add = (body: LakeDocument): LakeDocument => {
      const room = Math.max(0, limit - body.tables.filter((name) => !isRejectsTable(name)).length);
      const added = names
        .filter((name) => !body.tables.includes(name))
        .filter((name, index) => index < room || isRejectsTable(name));
      return { ...body, tables: [...body.tables, ...added] };
    };
    if (names.some((name) => !this.tableNames.includes(name))) await this.#update(add);
  }

  async registerSheetTables(found: readonly SheetTable[]): Promise<void> {
    const newTo = ({ sheetTables = [] }: LakeDocument): SheetTable[] => newSheetTables(sheetTables, found);
    if (newTo(this.#document.body).length === 0) return;
    await this.#update((body) => ({ ...body, sheetTables: [...(body.sheetTables ?? []), ...newTo(body)] }));
  }

  async unregister(name: string): Promise<void> {
    await this.#update((body) => ({
      ...body,
      tables: body.tables.filter((other) => other !== name),
      ...(body.sheetTables && { sheetTables: body.sheetTables.filter(([table]) => table !== name) }),
    }));
    this.#onceListed.delete(name);
  }

  async follow(roots: readonly FollowedRoot[]): Promise<void> {
    const newTo = (known: readonly FollowedRoot[]): FollowedRoot[] =>
      roots.filter(({ root }, index) => ![...known, ...roots.slice(0, index)].some((other) => other.root === root));
    if (newTo(this.followed).length === 0) return;
    await this.#update((body) => ({ ...body, followed: [...body.followed, ...newTo(body.followed)] }));
  }

  unfollow(root: string): Promise<void> {
    return this.#update((body) => ({ ...body, followed: body.followed.filter((other) => other.root !== root) }));
  }

  /** Makes earlier releases refuse this lake from now on. */
  async raiseFormatVersion(): Promise<void> {
    if (this.#document.body.formatVersion !== 2) await this.#update((body) => ({ ...body, formatVersion: 2 }));
  }

  /** Comes before a publish. Records its Glue database, and tells of an earlier one that it leaves behind. */
  async trackCatalog(): Promise<void> {
    const { catalog, onNote } = this.runtime;
    const recorded = this.#document.body.glueDatabase;
    if (recorded === catalog?.database) return;
    if (recorded !== undefined && !this.#hasNotedCatalog) {
      this.#hasNotedCatalog = true;
      onNote?.(
        `This lake's tables are in the Glue database ${recorded}, which this command does not update. ` +
          'Queries there can miss partitions, and misread a column whose type changes, until you run ' +
          `"landfall register --glue-database ${recorded}". Set LANDFALL_GLUE_DATABASE=${recorded} to keep it in step.`,
      );
    }
    if (catalog) await this.#update((body) => ({ ...body, glueDatabase: catalog.database }));
  }

  async #update(change: (body: LakeDocument) => LakeDocument): Promise<void> {
    const document = await updateDocument(this.runtime, this.url, this.sourceUrl, change);
    for (const table of this.tableNames) this.#onceListed.add(table);
    if (document.revision >= this.#document.revision) this.#document = document;
    this.#config = withSheetTables(this.#config, document.body.sheetTables);
  }
}

function withConfig(body: LakeDocument, config: Config, made: Omit<ConfigVersion, 'version'>): LakeDocument {
  const [before, after] = [body.config, config].map((each) => withSheetTables(each, body.sheetTables));
  const ended = body.tables.filter(
    (table) => tableSettings(before, table).keepsDeleted && !tableSettings(after, table).keepsDeleted,
  );
  return {
    ...body,
    ...logConfig(body, config, made),
    ...(ended.length > 0 && { keepEnded: [...(body.keepEnded ?? []), ...ended] }),
  };
}

function withFormatVersion(body: LakeDocument): LakeDocument {
  return needsVersion2(body.config) ? { ...body, formatVersion: 2 } : body;
}

function refuseSourceInLake(url: string, sourceUrl: string): void {
  if (sourceUrl === url || pathBelow(url, sourceUrl) !== undefined) {
    throw new RefusedError(`The watched prefix ${sourceUrl} lies within the lake ${url}`, 'Put the lake elsewhere.');
  }
}

function documentUrl(lakeUrl: string): string {
  return `${lakeUrl}/${NO_TABLE}/lake.json`;
}

/** Gives nothing only where there never was a lake: one that is founded again would have lost its config. */
async function readDocument(store: Store, lakeUrl: string): Promise<Versioned<LakeDocument> | undefined> {
  const url = documentUrl(lakeUrl);
  try {
    let found = await readVersioned<LakeDocument>(store, url);
    if (!found && !(await holdsTables(store, lakeUrl))) return undefined;
    // Another process may have founded the lake in between.
    found ??= await readVersioned<LakeDocument>(store, url);
    if (!found) throw damaged(url, 'it is missing');
    const { source, config, tables, followed } = found.body;
    if (!(source && config && tables && followed)) throw damaged(url, 'it lacks some of its fields');
    return found;
  } catch (error) {
    if (!(error instanceof DamagedStateError)) throw error;
    throw new DamagedStateError(
      error.message,
      'Restore that object\'s latest version. Or delete what is left of it, and run "landfall scan SOURCE --config FILE" ' +
        'with the source and the config that the lake had; a file that holds {} gives the defaults.',
    );
  }
}

async function updateDocument(
  { store, clock }: Runtime,
  lakeUrl: string,
  source: string,
  change: (body: LakeDocument, isFounded: boolean) => LakeDocument,
): Promise<Versioned<LakeDocument>> {
  const url = documentUrl(lakeUrl);
  const unfounded = { body: { source, config: {}, tables: [], followed: [] }, etag: undefined, revision: 0 };
  for (let attempt = 0; attempt < MAX_SWAP_ATTEMPTS; attempt++) {
    const seen = (await readDocument(store, lakeUrl)) ?? unfounded;
    const body = withFormatVersion(change(seen.body, seen !== unfounded));
    if (seen !== unfounded && isDeepStrictEqual(body, seen.body)) return seen;
    const swapped = await swapVersioned<LakeDocument>(store, clock, url, seen, body);
    if (swapped) return swapped;
    await backOff(clock, attempt);
  }
  throw new TransientError(`Other writers keep changing ${url}`, 'Try again.');
}
