import type { Epoch } from './epochs.ts';
import type { OutboxEntry } from './events.ts';
import type { Journal } from './journal.ts';
import { type DeliveryRecord, NO_SCHEMA, type SnapshotRecord, type TableSchema } from './records.ts';
import type { ColumnLengths } from './table-index.ts';

/** Some partitions by path, or every one there is or was. */
export type PartitionSet = string[] | 'all';

/** The right, and the duty, to bring some partitions' manifests up to date with HEAD. */
export interface Claim {
  id: string;
  partitions: PartitionSet;
  expiresMs: number;
  /** Set if its commits left the types and keys such that new manifests need no change to the catalog first. */
  keepsDefinition?: true;
}

/** Manifests of one snapshot, which keep it from expiring. */
export interface Pin {
  location: string;
  sequence: number;
  createdMs: number;
  /** Set if it is of `<table>__history`. */
  isHistory?: true;
  /** The predicate that chose its files, if not all. */
  where?: string;
  /** Set when sources that are served in place were copied for it: the folder of the copies, below the table's. */
  copies?: string;
  /** Set while its manifests are first written, and while they are removed. */
  isUnsettled?: true;
}

/** A table with `expect.every` that has had no delivery, or is late. */
export interface AwaitedFeed {
  table: string;
  sinceMs: number;
  /** Set once its `late` event is made. */
  isLate?: true;
}

export interface TableState {
  snapshot: SnapshotRecord;
  schema: TableSchema;
  lengths: ColumnLengths;
  /** Files by verdict, and, as `due`, the sources that need ingest. */
  counts: { published: number; held: number; ignored: number; due: number; pending?: number };
  /** The revision of lake.json under which the mode last changed, so that a worker with an older config leaves it. */
  modeRevision?: number;
  /** The latest commits' changes to the index, which no shard has yet. */
  journal?: Journal;
}

/** A table's one mutable document. Everything else is reached from it, and is immutable. */
export interface Head extends Epoch {
  state: TableState;
  claims: Claim[];
  pins: Pin[];
  /** What the last publish had to say, such as that a Glue table of this name belongs to someone else. */
  warnings: string[];
  /** Set while the catalog is behind for want of a grant: the partitions that were published without it. */
  unregistered?: PartitionSet;
  /** The events that the lake's log may not have yet. */
  outbox?: OutboxEntry[];
  /** The latest few, oldest first. */
  deliveries?: DeliveryRecord[];
  /** Only in the HEAD of the lake's own index. */
  awaited?: AwaitedFeed[];
  /** Set when the table is dropped, until a later commit has made sure that the lake lists it again. */
  isDropped?: true;
  /** Set for good by the first claim under `iceberg: true`. */
  hasIceberg?: true;
}

export const EMPTY_HEAD: Head = {
  epoch: 1,
  condemnedBeforeMs: 0,
  state: {
    snapshot: {
      sequence: 0,
      root: null,
      committedMs: 0,
      operation: 'ingest',
      filesAdded: 0,
      filesRemoved: 0,
      schemaChanges: [],
      totals: { fileCount: 0, rowCount: 0, totalBytes: 0 },
      hasOriginColumns: false,
    },
    schema: NO_SCHEMA,
    lengths: [],
    counts: { published: 0, held: 0, ignored: 0, due: 0 },
  },
  claims: [],
  pins: [],
  warnings: [],
};
