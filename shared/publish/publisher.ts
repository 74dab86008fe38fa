import type { Clock } from '../clock.ts';
import type { Catalog, Guard } from '../lake/catalog.ts';
import type { Addition } from '../lake/listed.ts';
import type { Partition, Snapshot } from '../lake/snapshot.ts';
import type { Store } from '../store/store.ts';
import type { IcebergState } from './iceberg/state.ts';
import type { PublishProblem } from './symlink/partition-objects.ts';

export interface PublishTarget {
  store: Store;
  /** `<lake>/<table>` */
  tableUrl: string;
  spectrum: boolean;
  iceberg?: boolean;
  /** That setting as it is stored now, which may be later than this worker's config. It costs a request. */
  latestIceberg?(): Promise<boolean>;
  /** The folders that served files lie in, for which Lake Formation must vend credentials. */
  servedRoots?: readonly string[];
  catalog?: Catalog;
  /** Times the pauses between attempts at the catalog. */
  clock?: Clock;
}

/** A commit that found everything published, and nobody else publishing. */
export interface SoleChange {
  /** Whether the table is published as Iceberg, or ever was. */
  hasIceberg: boolean;
  /** Whether the catalog's table can stay as it is, because only its counts have changed, and by little. */
  keepsCatalogTable: boolean;
  /** Undefined unless the partition is large, and has only gained files. */
  additionTo(partitionPath: string): Promise<Addition | undefined>;
  /** Whether nobody has begun to publish since. It costs a request. */
  isStillSole(): Promise<boolean>;
}

/** One publish of a snapshot, which every publisher shares. */
export interface Publication {
  target: PublishTarget;
  snapshot: Snapshot;
  /** `'all'` also removes whatever is stale. */
  partitions: readonly string[] | 'all';
  guard: Guard;
  /** Promises that the snapshot's files read right under any catalog definition that suits those served now. */
  keepsDefinition: boolean;
  /** Set if `partitions` are those that this commit touched. */
  soleChange?: SoleChange;
  /** Whether the table has a later snapshot by now, which the caller will go on to publish. It costs a request. */
  isOvertaken?(): Promise<boolean>;
  /** Filled in by the manifests' `write`: the partitions that it went over, and those whose manifests are to go. */
  written: Partition[];
  leaving: string[];
  /** Filled in by Iceberg's `write`, for a table that is published so or once was. */
  iceberg?: IcebergState;
  /** Set if an engine's commit to the Iceberg table was overridden. */
  foreignCommit?: IcebergState['foreignCommit'];
  warnings: string[];
  /** Set if the manifests were written, but the catalog was left behind for want of a grant. */
  wasDenied?: true;
}

/** Every publisher finishes a step before any begins the next. */
export interface PublishSteps {
  /** Makes what engines already see safe for both the old files and the new. */
  prepare?(): Promise<void>;
  write?(): Promise<void>;
  /** Runs in the reverse of the publishers' order, so that nothing is removed while something else points at it. */
  remove?(): Promise<void>;
  /** Shows engines the new state. */
  complete?(): Promise<void>;
}

/** Keeps one outside view of a table up to date. It writes only what differs, so that workers can race and repeat. */
export interface Publisher {
  begin(publication: Publication): PublishSteps;
  /** What is missing, damaged, stale or stray. Reads only. */
  check?(target: PublishTarget, snapshot: Snapshot): Promise<PublishProblem[]>;
}
