/** What a table's index stores. All of it is plain JSON, and part of the stored format. */

import type { Mode } from '../config/mode.ts';
import type { Conventions } from '../schema/conventions.ts';
import type { Shape } from '../schema/types.ts';
import type { PartitionKey, Totals } from './snapshot.ts';
import type { StoredScalar, StoredStats } from './stored-stats.ts';

export interface SchemaColumn {
  name: string;
  originalName?: string;
  type: Shape;
  /** How the text files that feed it write its values. */
  conventions?: Conventions;
}

/** A column's name as it was delivered. */
export function spellingOf({ name, originalName }: Pick<SchemaColumn, 'name' | 'originalName'>): string {
  return originalName ?? name;
}

export interface TableSchema {
  /** Counts the times that the schema was inferred afresh. */
  generation: number;
  columns: SchemaColumn[];
  partitionKeys: PartitionKey[];
  /** The source key of the Iceberg, Delta or Hudi table that dictates this schema. */
  follows?: string;
  /** Set once a file has had a first row that was clearly its header. */
  hasHeader?: true;
  /** Whether its columns' `conventions` cover its earliest files. Release 0.1.0 recorded none. */
  hasConventions?: true;
  /** The config's `rename` that the columns are named under. Absent if there is none. */
  rename?: Record<string, string>;
  /** The entries of the config's `drop` that have matched a column. */
  dropped?: string[];
  /** In a table of rejects: its parent's `drop`, under which the text of all its rows is withheld. */
  withheldFor?: string[];
}

export const NO_SCHEMA: TableSchema = { generation: 0, columns: [], partitionKeys: [] };

export interface Hold {
  reason: string;
  remedy: string;
  /**
   * Besides a new version or new config, what makes the file worth another look. `config-changes` is for one that an
   * earlier config published, whose copies stay meanwhile.
   */
  until?: 'schema-changes' | 'next-scan' | 'no-deadline' | 'config-changes';
  /** Set for a delivery that is held for having too few rows. */
  shortfall?: Shortfall;
}

export interface Shortfall {
  rows: number;
  minRows: number;
  medianRows?: number;
  /** Under `deliveryKey`: the partition that is the delivery, and this file's share of its rows. */
  part?: { partition: string; rows: number };
  /** Set where the file is held because its archive or workbook has nothing for this other table. */
  table?: string;
}

/** What one version of a source brought a table. */
export interface DeliveryRecord {
  /** Its source's key; under `deliveryKey`, the path of the partition whose files make it up. */
  key: string;
  rows: number;
  /** When it was committed. A source's own time may be that of the machine that made it. */
  receivedMs: number;
  /** Of the deliveries before it. */
  medianRows?: number;
  isHeld?: true;
  /** Set once it has left the table, and so raises no alert. */
  isWithdrawn?: true;
}

/** Why a file with no columns and no rows, such as JSON's `[]`, is ignored. */
export const HAS_NO_ROWS = 'it has no rows';

export type Verdict =
  /** `rejected` counts the bad rows that are left out of `rowCount`; absent if there are none. */
  | { verdict: 'published'; partition: string; rowCount: number; rejected?: number }
  | ({ verdict: 'held' } & Hold)
  /** `waitsFor` is the key of the marker file that its folder lacks, or a phrase for the manifest that it needs. */
  | { verdict: 'pending'; waitsFor: string }
  | { verdict: 'ignored'; reason: string; lists?: FileList };

/** What one of a table's `manifests` says of its delivery. */
export interface FileList {
  keys: string[];
  modifiedMs: number;
  /** The names of the files' columns, where the files have none. */
  header?: string[];
}

/** What became of a plain source, or of one member of an archive. */
export type FileRecord = Verdict & { member?: string; warnings?: string[] };

/** One version of a source, as far as it concerns this table. */
export interface SourceRecord {
  /** Unique to the commit that made this record. */
  revision: string;
  /** Null once the source is deleted and only its copies are kept. */
  etag: string | null;
  /** When it was committed. Release 0.1.0 did not record this. */
  committedMs?: number;
  /** The config hash: a fingerprint of the settings that the verdicts depend on. */
  stamp: string;
  /** How often its table had given up `onSourceDelete: keep` when this version was seen; absent if never. */
  keepEnded?: number;
  /** Set once this version has failed to read while it was served in place, so that its footer is not trusted again. */
  needsCopy?: true;
  /** All the tables that record this version, where there are several. */
  feeds?: string[];
  files: FileRecord[];
  /** The file keys of the served files that hold its rows. */
  served: string[];
}

export interface OriginRecord {
  key: string;
  member?: string;
  size: number;
  modifiedMs: number;
  rowCount: number;
  stats?: StoredStats[];
}

/** Either a copy, by its path below the table's `data/`, or its one origin in place, at a version. */
export type ServedRecord = ({ copy: string } | { etag?: string }) & {
  size: number;
  rowCount: number;
  /** The id of its `FileSchema`, which also orders `stats`. */
  layout: string;
  stats: StoredStats[];
  origins: OriginRecord[];
  hasOriginColumns?: true;
  rewritten?: Rewritten;
};

/** How `optimize` or compaction made a copy. */
export interface Rewritten {
  /** How often compaction has rewritten its oldest rows. Absent for a copy that `optimize` made. */
  merges?: number;
  sortedBy?: string[];
}

/** The columns that a served file stores. Files share a few of these. */
export interface FileSchema {
  columns: [name: string, type: string][];
  /** Columns left out as untyped, although they hold words such as `NA`. */
  nullWords?: string[];
  /** Present if Iceberg engines find and read the columns right: the partition keys whose values the files store too. */
  icebergKeys?: [name: string, type: string][];
}

/** A source that must be ingested again. */
export interface NeedsIngestRecord {
  /** Set, to the number of its files, while a commit that will publish it rewrites the table's other files. */
  waitingFiles?: number;
  /** Set if a listing showed it in a folder whose other files are committed, so that their delivery is not yet whole. */
  isExpected?: true;
}

export interface SchemaChange {
  column: string;
  /** Absent for a new column. */
  from?: string;
  /** Absent for a dropped one. */
  to?: string;
  /** The name that a `rename` has moved its values to. */
  renamedTo?: string;
  /** The path of the file that caused it. */
  cause?: string;
}

export interface SnapshotRecord {
  /** From 1; 0 until there is anything to serve. */
  sequence: number;
  /** The index's root shard. In history, null once the snapshot has expired. */
  root: string | null;
  committedMs: number;
  operation: 'ingest' | 'rebuild' | 'optimize' | 'repair';
  filesAdded: number;
  filesRemoved: number;
  schemaChanges: SchemaChange[];
  totals: Totals;
  hasOriginColumns: boolean;
  /** Present under `mode: replace` or `merge`. The fields above then describe the table's history of delivered rows. */
  current?: CurrentRecord;
}

/** A table's current rows. They have an index of their own, with served files, partitions and file schemas. */
export interface CurrentRecord extends Pick<SnapshotRecord, 'root' | 'totals' | 'hasOriginColumns'> {
  mode: Mode;
}

/** A range of a merged table's keys. Its current rows are the served file of the same name. */
export interface KeyRangeRecord {
  /** The least key in it. The range ends where the next begins. */
  from: StoredScalar[];
  /** The latest rows of its deleted keys, which keep an older change from bringing a key back. */
  tombstones?: ServedRecord;
}

export type HistoryRecord = SnapshotRecord & { supersededMs: number };

/** A served file's key in the index. It stays the same when the file is copied again. */
export function fileKeyOf(partitionPath: string, name: string): string {
  // An escaped path has no line break, so a partition's file keys are adjacent.
  return `${partitionPath}\n${name}`;
}

export function partitionOfFileKey(fileKey: string): string {
  return fileKey.slice(0, fileKey.indexOf('\n'));
}

/** A file's `path`: its source's key, and for a member its place in the archive. */
export function filePath(key: string, member: string | undefined): string {
  return member === undefined ? key : `${key}!/${member}`;
}

/** Whether a deleted source's rows were to be kept, but no copy of them is left. */
export function hasLostRows({ etag, served }: SourceRecord): boolean {
  return etag === null && served.length === 0;
}

/** The root shards of a snapshot's indexes; none once it has expired. */
export function rootsOf({ root, current }: SnapshotRecord): string[] {
  return root === null ? [] : [root, ...(current?.root ? [current.root] : [])];
}

export function copyOf(served: ServedRecord): string | undefined {
  return 'copy' in served ? served.copy : undefined;
}

/** Compares through JSON, as a record that was just written may still have undefined fields. */
export function isSameServedFile(a: ServedRecord | undefined, b: ServedRecord): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
