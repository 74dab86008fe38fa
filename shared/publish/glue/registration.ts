import { backOff, type Clock, systemClock } from '../../clock.ts';
import {
  type Catalog,
  CatalogConflictError,
  CatalogDeniedError,
  CatalogRejectedError,
  type CatalogTable,
  type Guard,
  type StoredTable,
} from '../../lake/catalog.ts';
import { totalsOf } from '../../lake/listed.ts';
import type { Partition, Snapshot } from '../../lake/snapshot.ts';
import type { Publication, PublishTarget } from '../publisher.ts';
import { companionNames } from '../sql/tables.ts';
import { type Definitions, definitionsOf } from './definitions.ts';
import { backfillPartitions, fitsKeys, type PartitionScope, recountPartitions, syncPartitions } from './partitions.ts';
import {
  differsOnlyInCounts,
  finalDefinition,
  interimDefinition,
  OFFLINE,
  OWNER,
  offlineDefinition,
  readsRightUnder,
  SWITCHING,
  sameDefinition,
  sameKeys,
} from './tables.ts';

const MAX_ATTEMPTS = 8;

/** What is known of other publishers. */
type Race = Pick<Publication, 'soleChange' | 'isOvertaken'>;

/**
 * Keeps a catalog up to date with one publish: `prepare`, then the manifests change, then `complete`. Every step reads
 * what is there and writes what differs, and unfinished work is marked on the table itself, so any later publisher
 * finishes what a dead one began.
 */
export class Registration {
  readonly warnings = new Set<string>();
  /** Whether the catalog was left behind for want of a grant. */
  wasDenied = false;
  readonly #catalog: Catalog;
  readonly #target: PublishTarget;
  readonly #snapshot: Snapshot;
  readonly #guard: Guard;
  readonly #clock: Clock;
  readonly #race: Race;
  /** By name: the tables that a sole change found to lack nothing but their new counts. */
  readonly #settled = new Map<string, StoredTable>();
  #definitions: Definitions | undefined;

  constructor(catalog: Catalog, target: PublishTarget, snapshot: Snapshot, guard: Guard, race: Race = {}) {
    this.#race = race;
    this.#catalog = catalog;
    this.#target = target;
    this.#snapshot = snapshot;
    this.#guard = guard;
    this.#clock = target.clock ?? systemClock;
  }

  /**
   * Makes the tables safe for the manifests that are there and for those about to be written. If that is denied, it
   * throws unless they are safe as they are. Of a table that cannot even be read, only `keepsDefinition` tells.
   */
  async prepare(keepsDefinition: boolean): Promise<void> {
    for (const wanted of (await this.#wanted()).symlinkTables) {
      let isSafe = keepsDefinition;
      const step = async (): Promise<void> => {
        const stored = await this.#ownTable(wanted.name);
        if (stored === undefined) return;
        isSafe = OFFLINE in stored.parameters || readsRightUnder(stored, wanted);
        if (this.#race.soleChange && differsOnlyInCounts(stored, wanted)) this.#settled.set(wanted.name, stored);
        else await this.#update(stored, interimDefinition(stored, wanted));
      };
      await this.attempt(step, () => isSafe);
    }
  }

  /** Comes before these partitions' manifests are deleted, since Spectrum fails on a partition that has none. */
  async removePartitions(paths: readonly string[]): Promise<void> {
    const partitions = paths.filter((path) => path !== '').map((path) => ({ path, ...totalsOf([]) }));
    if (partitions.length === 0) return;
    for (const wanted of (await this.#wanted()).symlinkTables) {
      await this.attempt(async () => {
        const stored = await this.#ownTable(wanted.name);
        if (stored === undefined || !sameKeys(stored, wanted)) return;
        await syncPartitions(this.#catalog, wanted, { partitions, isWhole: false }, this.#guard);
      });
    }
  }

  /** `manifestsMatch` tells whether all manifests, in the scope or not, are the snapshot's. It is seldom asked. */
  async complete(scope: PartitionScope, manifestsMatch: () => Promise<boolean>): Promise<void> {
    const { symlinkTables, metadataTables } = await this.#wanted();
    // The files table and the view follow from the others' columns, and have no counts.
    const isSettled = symlinkTables.every(({ name }) => this.#settled.has(name));
    for (const wanted of isSettled ? symlinkTables : [...symlinkTables, ...metadataTables]) {
      // Each table serves those before it, or reads them.
      if (!(await this.attempt(() => this.#completeTable(wanted, scope, manifestsMatch)))) return;
    }
    const { table } = this.#snapshot;
    const { view, origins, files } = companionNames(table);
    if (symlinkTables.length === 0) await this.#drop([view, origins, files, table]);
    else if (scope.isWhole && !this.#snapshot.hasOriginColumns) await this.#drop([origins]);
  }

  /**
   * Updates these partitions' counts without reading their tables. False if that will not do, as when a partition is
   * new, or the catalog objects: `complete` must then follow.
   */
  async recount(partitions: readonly Partition[]): Promise<boolean> {
    try {
      for (const wanted of (await this.#wanted()).symlinkTables) {
        if (!(await recountPartitions(this.#catalog, wanted, partitions, this.#guard))) return false;
      }
      return true;
    } catch (error) {
      const faults = [CatalogConflictError, CatalogDeniedError, CatalogRejectedError];
      if (faults.some((fault) => error instanceof fault)) return false;
      throw error;
    }
  }

  async #wanted(): Promise<Definitions> {
    this.#definitions ??= await definitionsOf(this.#snapshot, this.#target, this.#catalog.database);
    for (const warning of this.#definitions.warnings) this.warnings.add(warning);
    return this.#definitions;
  }

  /** False if the table has to wait for another publish. */
  async #completeTable(
    wanted: CatalogTable,
    scope: PartitionScope,
    manifestsMatch: () => Promise<boolean>,
  ): Promise<boolean> {
    const isPartitioned = wanted.partitionKeys.length > 0;
    // An update is conditional on the version, so one that was read earlier will do for a first try.
    let stored = this.#settled.get(wanted.name) ?? (await this.#ownTable(wanted.name));
    this.#settled.delete(wanted.name);
    if (stored !== undefined && wanted.kind === 'symlink') {
      const isSwitching = SWITCHING in interimDefinition(stored, wanted).parameters;
      if (isSwitching && !(await manifestsMatch())) {
        if (isPartitioned && sameKeys(stored, wanted)) await this.#completePartitions(stored, wanted, scope);
        this.warnings.add(`Changed columns of ${wanted.name} stay out of Glue until all its manifests are rewritten.`);
        return false;
      }
    }
    if (stored === undefined || !sameKeys(stored, wanted)) {
      const fresh = stored === undefined ? wanted : finalDefinition(stored, wanted);
      if (stored !== undefined) await this.#catalog.deleteTable(wanted.name, this.#guard);
      await this.#catalog.createTable(isPartitioned ? offlineDefinition(fresh) : fresh, this.#guard);
      if (!isPartitioned) return true;
      stored = await this.#ownTable(wanted.name);
      if (stored === undefined || !sameKeys(stored, wanted)) {
        throw new CatalogConflictError(`Table ${wanted.name} was replaced just after it was created`);
      }
    }
    // An overtaken snapshot can lack partitions that a new table must have. Its publisher comes again with the latest.
    if (OFFLINE in stored.parameters && (await this.#race.isOvertaken?.())) return false;
    if (isPartitioned) await this.#completePartitions(stored, wanted, scope);
    await this.#update(stored, finalDefinition(stored, wanted));
    return true;
  }

  /** A partition that the catalog rejects must not keep the whole table offline. */
  async #completePartitions(stored: StoredTable, wanted: CatalogTable, scope: PartitionScope): Promise<void> {
    await this.#warnIfRejected(() => syncPartitions(this.#catalog, wanted, scope, this.#guard));
    // A publisher that began under other keys may have registered its partitions in the new table.
    const isInDoubt = OFFLINE in stored.parameters || scope.partitions.some(({ path }) => !fitsKeys(wanted, path));
    if (scope.isWhole || !isInDoubt) return;
    const partitions = await this.#snapshot.partitions();
    await this.#warnIfRejected(() => backfillPartitions(this.#catalog, wanted, partitions, this.#guard));
  }

  async #drop(names: readonly string[]): Promise<void> {
    for (const name of names.map((some) => some.toLowerCase())) {
      await this.attempt(async () => {
        const stored = await this.#catalog.getTable(name);
        if (stored?.parameters[OWNER] === this.#target.tableUrl) await this.#catalog.deleteTable(name, this.#guard);
      });
    }
  }

  async #ownTable(name: string): Promise<StoredTable | undefined> {
    const stored = await this.#catalog.getTable(name);
    if (stored === undefined || stored.parameters[OWNER] === this.#target.tableUrl) return stored;
    throw new CatalogRejectedError(
      `Glue table ${this.#catalog.database}.${name} is left as it is, since landfall did not create it for ${this.#target.tableUrl}`,
      'Drop or rename that table, or give landfall another Glue database.',
    );
  }

  async #update(stored: StoredTable, definition: CatalogTable): Promise<void> {
    if (sameDefinition(stored, definition)) return;
    await this.#catalog.updateTable({ ...definition, version: stored.version }, this.#guard);
  }

  /** Repeats a step that lost a race. One that is denied is left for a later publish, if it `canWait`. */
  async attempt<Result>(step: () => Promise<Result>, canWait = (): boolean => true): Promise<Result | undefined> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#warnIfRejected(step);
      } catch (error) {
        if (error instanceof CatalogDeniedError) return this.#putOff(error, canWait());
        if (!(error instanceof CatalogConflictError) || attempt === MAX_ATTEMPTS) throw error;
        await backOff(this.#clock, attempt);
      }
    }
  }

  #putOff(denial: CatalogDeniedError, canWait: boolean): undefined {
    const fault = denial.message.replace(/\.$/, '');
    if (!canWait) {
      const message = `${fault}. The manifests of ${this.#snapshot.table} stay as they were, since Glue's columns or keys may not suit the new files`;
      throw new CatalogDeniedError(message, `${denial.remedy} Then scan again.`, { cause: denial });
    }
    this.wasDenied = true;
    this.warnings.add(`${fault}. Queries through Glue can miss new tables, partitions and columns. ${denial.remedy}`);
    return undefined;
  }

  /** No retry would help, and the manifests are right without the catalog. */
  async #warnIfRejected<Result>(step: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof CatalogRejectedError)) throw error;
      this.warnings.add(`${error.message}. ${error.remedy}`);
      return undefined;
    }
  }
}
