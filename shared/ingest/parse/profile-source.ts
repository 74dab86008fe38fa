import { rememberingLast } from '../../compact.ts';
import type { Config } from '../../config/schema.ts';
import { tableSettings } from '../../config/settings.ts';
import { withSheetTables } from '../../config/sheet-tables.ts';
import { DeadlineError, excerpt } from '../../errors.ts';
import { formatPartitionPath, type PartitionPair } from '../../lake/partition-path.ts';
import { type FileList, HAS_NO_ROWS, type Hold } from '../../lake/records.ts';
import { type Placement, placeFile, placePath } from '../../lake/routing.ts';
import { ORIGIN_FIELDS } from '../../lake/snapshot.ts';
import type { StoredStats } from '../../lake/stored-stats.ts';
import { tableMarker } from '../../lakehouse/detect.ts';
import { whyNotPublishable } from '../../publish/locations.ts';
import { BadRowsError, everyRowBadError } from '../../reader/bad-rows.ts';
import { completeStats } from '../../reader/formats/compute-stats.ts';
import type { FileProfile, ProfileColumn } from '../../reader/formats/format.ts';
import type { ReadOptions } from '../../reader/options.ts';
import type { SourceEntry } from '../../reader/source.ts';
import { parseScalar } from '../../schema/cast.ts';
import { toText } from '../../schema/json.ts';
import { compareScalars } from '../../schema/order.ts';
import type { ObjectInfo } from '../../store/store.ts';
import { rootPrefix } from '../detect/followed.ts';
import { lighten, lightenParquet } from './lighten.ts';
import { readManifest } from './read-manifest.ts';
import {
  affectsWholeSource,
  checkDeadline,
  filesOf,
  holdFor,
  type ParseContext,
  sourceStore,
} from './source-access.ts';
import { tableReader } from './table-reader.ts';

export interface DataFile {
  kind: 'data';
  member?: string;
  table: string;
  /** Set for a sheet with a table of its own. */
  workbookTable?: string;
  size: number;
  partition: PartitionPair[];
  profile: FileProfile;
  /** The stored object itself is this file: no compression, no archive. */
  isBare?: boolean;
  /** A Parquet object as it is stored, which a manifest could name. */
  isBareParquet: boolean;
  /** Of such an object, by column. The profile itself keeps no statistics. */
  stats?: StoredStats[];
  /** Read options that this file has on top of its table's settings. */
  overrides?: ReadOverrides;
}

export type ReadOverrides = Partial<Omit<ReadOptions, 'limits'>>;

/** How a file is to be read. Both passes ask here, so that they cannot differ. */
export function readOptionsOf(
  config: Config,
  { table, partition, overrides }: Pick<DataFile, 'table' | 'partition' | 'overrides'>,
): ReadOptions {
  const { read } = tableSettings(config, table);
  // A key that the path gives need not be in the file.
  const required = read.required?.filter((name) => !partition.some(([key]) => key === name));
  return overrides || required ? { ...read, required, ...overrides } : read;
}

/** Which of a source's files to profile: all that are not yet `known`, and those to be read `again`, by index. */
export interface ProfileRequest {
  key: string;
  object: ObjectInfo;
  known: ProfiledFile[];
  again?: [index: number, overrides: ReadOverrides][];
}

export type ProfiledFile =
  | DataFile
  | {
      kind: 'held';
      member?: string;
      table?: string;
      workbookTable?: string;
      hold: Hold;
      /** What a text file was taken for before it failed as it was copied. */
      uncopied?: DataFile;
      /** Set if it is held for bad rows, and their count may lack those with a value of the wrong type. */
      isPartlyCounted?: boolean;
    }
  | {
      kind: 'ignored';
      member?: string;
      reason: string;
      /**
       * Absent for a file that is not data at all. `no-rows` is for a data file that states that it has no rows, such
       * as JSON's `[]`.
       */
      cause?: 'rule' | 'no-rows';
      lists?: FileList;
    };

/** What a source holds, in the order in which it is read. */
export interface SourceProfile {
  files: ProfiledFile[];
  /** False if time ran out first. */
  isComplete: boolean;
}

/** Reads a source through, and learns each file's place and types. */
export async function profileSource(context: ParseContext, request: ProfileRequest): Promise<SourceProfile> {
  const { key, object, known } = request;
  const again = new Map(request.again);
  const { table, ignoredBy, isManifest } = placePath(context, key);
  const { manifests } = tableSettings(context.config, table);
  if (ignoredBy && isManifest && manifests) {
    const file = await readManifest(sourceStore(context), object, key, manifests).then(
      (lists): ProfiledFile => ({ kind: 'ignored', reason: ignoredBy, cause: 'rule', lists }),
      (error): ProfiledFile => ({ kind: 'held', table, hold: holdFor(error) }),
    );
    return { files: [file], isComplete: true };
  }
  if (ignoredBy) return { files: [{ kind: 'ignored', reason: ignoredBy, cause: 'rule' }], isComplete: true };
  if (object.size === 0) return { files: [{ kind: 'ignored', reason: 'an empty file' }], isComplete: true };
  const files = [...known];
  try {
    for await (const [index, entry] of filesOf(context, object)) {
      if (index < known.length && !again.has(index)) continue;
      checkDeadline(context.runtime);
      files[index] = await profileEntry(context, key, entry, again.get(index));
    }
  } catch (error) {
    if (error instanceof DeadlineError) return { files, isComplete: false };
    return { files: [{ kind: 'held', hold: holdFor(error) }], isComplete: true };
  }
  return { files: withoutArchivedTables(files), isComplete: true };
}

async function profileEntry(
  context: ParseContext,
  key: string,
  entry: SourceEntry,
  overrides?: ReadOverrides,
): Promise<ProfiledFile> {
  const placement = placeFile(context, key, entry);
  const { table, workbookTable } = placement;
  if (workbookTable === undefined) return profilePlaced(context, placement, entry, overrides);
  // The lake may not know this sheet yet, and even its first reading must keep the dropped columns out.
  const config = withSheetTables(context.config, [[table, workbookTable]]);
  const file = await profilePlaced({ ...context, config }, placement, entry, overrides);
  return file.kind === 'ignored' ? file : { ...file, workbookTable };
}

async function profilePlaced(
  context: ParseContext,
  placement: Placement,
  entry: SourceEntry,
  overrides?: ReadOverrides,
): Promise<ProfiledFile> {
  const { member, size } = entry;
  const { table, partition } = placement;
  if (entry.kind === 'ignored') return { kind: 'ignored', member, reason: entry.reason, cause: entry.cause };
  if (placement.ignoredBy) return { kind: 'ignored', member, reason: placement.ignoredBy, cause: 'rule' };
  if (entry.kind === 'held')
    return { kind: 'held', member, table, hold: { reason: entry.reason, remedy: entry.remedy } };
  try {
    const { isBare } = entry;
    let isBareParquet = isBare && entry.format === 'parquet';
    const profile = await profileFile(context, entry, { table, partition, isBareParquet, overrides });
    const isSnapshot = tableSettings(context.config, table).mode?.kind === 'replace';
    const isEmpty = profile.columns.length === 0 && profile.rowCount === 0;
    if (leaveOutOwnColumns(profile) || isEmpty || profile.badRows) isBareParquet = false;
    if (isEmpty) {
      if (['csv', 'fixed-width', 'xlsx'].includes(entry.format))
        return { kind: 'ignored', member, reason: HAS_NO_ROWS };
      // An empty snapshot is a delivery like any other, and displaces the one before it.
      if (!isSnapshot) return { kind: 'ignored', member, reason: HAS_NO_ROWS, cause: 'no-rows' };
    }
    // The budget of a large file can cover the whole of a small one, which would then empty its table.
    if (isSnapshot && profile.badRows && profile.rowCount === 0) throw everyRowBadError(profile.badRows);
    const hold =
      whyUnplaceable(partition) ??
      (isEmpty ? undefined : (whyUnfit(profile, partition) ?? whyKeyless(context, table, profile, partition)));
    if (hold) return { kind: 'held', member, table, hold };
    const stats = isBareParquet ? lightenParquet(profile) : undefined;
    if (!stats) lighten(profile);
    return { kind: 'data', member, table, size, partition, profile, isBare, isBareParquet, stats, overrides };
  } catch (error) {
    if (affectsWholeSource(error)) throw error;
    const isPartlyCounted = error instanceof BadRowsError && !overrides?.typeChecks;
    return { kind: 'held', member, table, hold: holdFor(error), ...(isPartlyCounted && { isPartlyCounted }) };
  }
}

async function profileFile(
  context: ParseContext,
  { format, content }: Extract<SourceEntry, { kind: 'data' }>,
  file: Pick<DataFile, 'table' | 'partition' | 'isBareParquet' | 'overrides'>,
): Promise<FileProfile> {
  const { table, partition, isBareParquet } = file;
  const { computeStats, drop, columnTypes, isInitialLoad } = tableSettings(context.config, table);
  const read = readOptionsOf(context.config, file);
  const options = isInitialLoad(content.name) ? { ...read, isInitialLoad: true } : read;
  const reader = await tableReader(format, drop);
  const profile = await reader.profile(content, options);
  const withStats = (wanted: ProfileColumn[]): Promise<ProfileColumn[]> =>
    completeStats(reader, content, { profile, options }, wanted);
  const inPath = profile.columns.filter(({ name }) => partition.some(([key]) => key === name));
  profile.warnings = profile.warnings.filter((warning) => !isSettledByType(warning, columnTypes));
  if (inPath.length > 0) {
    const keyColumns = await withStats(inPath);
    profile.warnings.push(...partition.flatMap((pair) => disagreement(keyColumns, pair) ?? []));
  }
  if (isBareParquet && computeStats) profile.columns = await withStats(profile.columns);
  return profile;
}

/** A warning that asks for a column's type under `columns` is answered once the config gives one. */
function isSettledByType(warning: string, declared: ReadonlyMap<string, unknown>): boolean {
  const column = /^column (\S+) .* under "columns"$/.exec(warning)?.[1];
  return column !== undefined && declared.has(column);
}

/** Where a partition key is a column too, the path wins, so any other value in the column is worth a warning. */
function disagreement(columns: readonly ProfileColumn[], [key, text]: PartitionPair): string | undefined {
  const column = columns.find(({ name }) => name === key);
  if (!column?.stats) return undefined;
  const { min, max, nullCount } = column.stats;
  const expected = text === null ? undefined : parseScalar(text, column.type);
  const other = [min, max].find(
    (bound) => bound !== undefined && (expected === undefined || compareScalars(bound, expected) !== 0),
  );
  if (other === undefined && (text === null || nullCount === 0)) return undefined;
  const found = other === undefined ? 'nulls' : excerpt(toText(other, column.type));
  return `column ${key} holds ${found}, but the path says ${text === null ? 'null' : excerpt(text)}; the path wins`;
}

/** Lets one of landfall's own copies be delivered as a source. It ends with columns that are no part of its rows. */
function leaveOutOwnColumns(profile: FileProfile): boolean {
  const [origin, row] = ORIGIN_FIELDS;
  if (profile.format !== 'parquet' || profile.columns.at(-1)?.name !== row.name) return false;
  const count = profile.columns.at(-2)?.name === origin.name ? 2 : 1;
  profile.columns = profile.columns.slice(0, -count).map((column) => ({ ...column, stats: undefined }));
  profile.warnings = [...profile.warnings, 'it is a copy that landfall wrote, so its _landfall columns are left out'];
  return true;
}

const faultOfPartition = rememberingLast((partition: PartitionPair[]) =>
  whyNotPublishable(formatPartitionPath(partition)),
);

function whyUnplaceable(partition: PartitionPair[]): Hold | undefined {
  const fault = faultOfPartition(partition);
  return fault ? { reason: fault, remedy: 'Deliver it under a shorter, plain partition folder.' } : undefined;
}

function whyUnfit({ columns }: FileProfile, partition: PartitionPair[]): Hold | undefined {
  const reserved = columns.find(({ name }) => ORIGIN_FIELDS.some((field) => field.name === name));
  if (reserved) {
    return {
      reason: `it has a column ${reserved.name}, a name that landfall keeps for its own copies`,
      remedy: `Give the column another name under "rename" in the table's config.`,
    };
  }
  if (columns.some(({ name }) => !partition.some(([key]) => key === name))) return undefined;
  return {
    reason: 'it has no columns, other than partition keys',
    remedy: 'Deliver it with at least one data column.',
  };
}

/** A merged table needs its `key` and `orderBy` in every row. Nulls in a file's own columns are found as it is read. */
function whyKeyless(
  { config }: ParseContext,
  table: string,
  { columns }: FileProfile,
  partition: PartitionPair[],
): Hold | undefined {
  const inPath = new Map(partition);
  const isLacking = (name: string): boolean =>
    inPath.has(name) ? inPath.get(name) === null : !columns.some((column) => column.name === name);
  const lacking = tableSettings(config, table).read.required?.find(isLacking);
  if (lacking === undefined) return undefined;
  return {
    reason: `it has no value for ${lacking}, which table ${table} merges by`,
    remedy: `Deliver it with that value, or correct tables.${table}.key and orderBy in the config.`,
  };
}

/** Read as loose files, an archived Iceberg, Delta or Hudi table would bring back its deleted rows. */
function withoutArchivedTables(files: ProfiledFile[]): ProfiledFile[] {
  // An array that has grown has room to spare, and a copy of it has none.
  if (files[0]?.member === undefined) return files.slice();
  const markers = files.flatMap(({ member }) => (member && tableMarker(member.replaceAll('!/', '/'))) || []);
  const roots = [...new Map(markers.map(({ root, format }) => [rootPrefix(root), format]))];
  return files.map((file) => {
    const around = roots.find(([prefix]) => file.member?.replaceAll('!/', '/').startsWith(prefix));
    if (!around || file.kind === 'ignored') return file;
    const reason = `it is part of a ${around[1]} table, whose files may hold deleted rows`;
    return { kind: 'held', member: file.member, hold: { reason, remedy: 'Deliver the table unpacked, as a folder.' } };
  });
}
