import { backOff, type Clock } from '../clock.ts';
import { flatText } from '../compact.ts';
import { TransientError } from '../errors.ts';
import { fingerprint } from '../fingerprint.ts';
import type { Store } from '../store/store.ts';
import { DamagedStateError, damaged } from './documents.ts';
import { type Epoch, newObjectName } from './epochs.ts';
import { EMPTY_HEAD, type Head } from './head.ts';
import { hasVersion, isInHead } from './journal.ts';
import { hasHadHead } from './lost-head.ts';
import { copyOf, type ServedRecord } from './records.ts';
import type { ShardCache } from './shard-cache.ts';
import { type ShardSizes, ShardTree } from './shard-tree.ts';
import { readVersioned, swapVersioned, type Versioned } from './swap.ts';
import { TableIndex } from './table-index.ts';

/** The name of the lake's own index, which records the sources that belong to no table. No table can have it. */
export const NO_TABLE = '_landfall';

export const MAX_SWAP_ATTEMPTS = 60;

export interface LakePlace {
  store: Store;
  clock: Clock;
  url: string;
  sourceUrl: string;
  shardSizes?: ShardSizes;
  shardCache?: ShardCache;
}

/** HEAD as it was read, with the index that it names. */
export interface TableView extends Versioned<Head> {
  tableIndex: TableIndex;
}

/** One table's state is damaged. The lake's other tables can go on. */
export class DamagedTableError extends DamagedStateError {
  readonly table: string;

  constructor(table: string, message: string, remedy: string) {
    super(message, remedy);
    this.table = table;
  }
}

class CleanedUpError extends TransientError {}

type HeadChange = (view: TableView) => Promise<Head | undefined>;

/** A table's objects in the lake. */
export class Table {
  readonly name: string;
  readonly lake: LakePlace;
  readonly url: string;
  readonly stateUrl: string;
  readonly dataUrl: string;
  readonly shardsUrl: string;
  /** Where work in flight is saved when it outgrows a queue message. */
  readonly scratchUrl: string;
  readonly tree: ShardTree;
  /** Of all the HEADs that have been read through this object. */
  #leastEpoch = Number.POSITIVE_INFINITY;

  constructor(lake: LakePlace, name: string) {
    this.name = name;
    this.lake = lake;
    this.url = `${lake.url}/${name}`;
    this.stateUrl = stateUrlOf(lake.url, name);
    this.dataUrl = `${this.url}/data`;
    this.shardsUrl = `${this.stateUrl}/shards`;
    this.scratchUrl = `${this.stateUrl}/scratch`;
    this.tree = new ShardTree(
      lake.store,
      this.shardsUrl,
      (damage, isMissing) => this.#explainShard(damage, isMissing),
      lake.shardSizes,
      lake.shardCache,
    );
  }

  async read(): Promise<TableView> {
    try {
      return this.#view(await this.#readHead());
    } catch (error) {
      throw error instanceof DamagedStateError ? this.#withRemedy(error) : error;
    }
  }

  /** See `swapVersioned` for what undefined means. */
  async swap(seen: TableView, head: Head): Promise<TableView | undefined> {
    const swapped = await swapVersioned(this.lake.store, this.lake.clock, `${this.stateUrl}/HEAD`, seen, head);
    return swapped && this.#view(swapped);
  }

  /** Swaps in what `change` makes of the latest HEAD, until that wins or `change` finds nothing left to do. */
  async update(change: HeadChange, seen?: TableView): Promise<TableView> {
    for (let attempt = 0; attempt < MAX_SWAP_ATTEMPTS; attempt++) {
      const view = attempt === 0 && seen ? seen : await this.read();
      const swapped = await this.#tryChange(view, change);
      if (swapped) return swapped;
      await backOff(this.lake.clock, attempt);
    }
    throw new TransientError(`Other writers keep changing table ${this.name}`, 'Try again.');
  }

  servedUrl(served: ServedRecord): string {
    const copy = copyOf(served);
    return copy === undefined ? `${this.lake.sourceUrl}/${served.origins[0].key}` : `${this.dataUrl}/${copy}`;
  }

  async #tryChange(view: TableView, change: HeadChange): Promise<TableView | undefined> {
    let head: Head | undefined;
    try {
      head = await change(view);
    } catch (error) {
      if (error instanceof CleanedUpError && (await this.read()).body.epoch !== view.body.epoch) return undefined;
      throw error;
    }
    return head ? this.swap(view, head) : view;
  }

  async #readHead(): Promise<Versioned<Head>> {
    const { store } = this.lake;
    const url = `${this.stateUrl}/HEAD`;
    let found = await readVersioned<Head>(store, url);
    // The lake's own index may start afresh without its HEAD, because a scan rebuilds everything in it.
    if (!found && this.name !== NO_TABLE && (await hasHadHead(store, this.url, this.shardsUrl))) {
      // The first commit may have landed in between.
      found = await readVersioned<Head>(store, url);
      if (!found) throw damaged(url, 'it is missing');
    }
    if (found && !isWhole(found.body)) throw damaged(url, 'it lacks some of its fields');
    return found ?? { body: EMPTY_HEAD, etag: undefined, revision: 0 };
  }

  /** Clean-up may since have deleted a shard that an earlier HEAD named, which is no damage. */
  async #explainShard(damage: DamagedStateError, isMissing: boolean): Promise<Error> {
    return isMissing && (await this.read()).body.epoch > this.#leastEpoch
      ? new CleanedUpError(`Table ${this.name} was cleaned up while it was being read`, 'Try again.')
      : this.#withRemedy(damage);
  }

  #withRemedy({ message }: DamagedStateError): DamagedStateError {
    if (this.name === NO_TABLE) {
      return new DamagedStateError(message, `Delete ${this.stateUrl}/HEAD, and scan again. No table loses anything.`);
    }
    return new DamagedTableError(
      this.name,
      message,
      `Restore that object's latest version. Or move the folder ${this.url} out of the lake, and scan again. ` +
        'Keep that folder: rows whose sources are gone are only in its Parquet files, which you can deliver again.',
    );
  }

  #view({ body, etag, revision }: Versioned<Head>): TableView {
    this.#leastEpoch = Math.min(this.#leastEpoch, body.epoch);
    if (body.state.journal) this.tree.journals.learn(body.state.journal);
    return { body, etag, revision, tableIndex: new TableIndex(this.tree, body.state.snapshot.root) };
  }
}

export function stateUrlOf(lakeUrl: string, table: string): string {
  return table === NO_TABLE ? `${lakeUrl}/${NO_TABLE}` : `${lakeUrl}/${table}/_landfall`;
}

function isWhole({ epoch, state, claims, pins, warnings }: Head): boolean {
  const parts = [epoch, state?.snapshot?.root, state?.schema?.columns, state?.counts, claims, pins, warnings];
  if (parts.some((part) => part === undefined)) return false;
  const { root } = state.snapshot;
  return root === null || !isInHead(root) || hasVersion(state.journal, root);
}

/** A partition's copies share a folder, as Spectrum demands. Nothing that a user wrote goes into the path. */
export function newCopyPath(partitionPath: string, epoch: Epoch, clock: Clock): string {
  return flatText(fingerprint(partitionPath), '/', newObjectName(epoch, clock), '.parquet');
}
