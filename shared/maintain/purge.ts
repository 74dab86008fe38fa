import { isDeepStrictEqual } from 'node:util';
import { collect, unique } from '../collections.ts';
import { commitTable } from '../commit/commit-table.ts';
import { deriveCurrent } from '../commit/current/derive.ts';
import { CLAIM_MS } from '../commit/guard.ts';
import { Recopier } from '../commit/recopy.ts';
import { TableEdit } from '../commit/table-edit.ts';
import { syncUntilStable } from '../commit/until-stable.ts';
import { NotFoundError, RefusedError, TransientError } from '../errors.ts';
import { DamagedTables } from '../lake/damaged-tables.ts';
import type { Draft } from '../lake/draft.ts';
import type { Head, Pin, TableState } from '../lake/head.ts';
import type { Lake } from '../lake/lake.ts';
import { pastState } from '../lake/stored.ts';
import { NO_TABLE, type Table, type TableView } from '../lake/table.ts';
import { HISTORY, SOURCES } from '../lake/table-index.ts';
import { eraseFromLog } from '../publish/events/log.ts';
import { eraseFromOutbox } from '../publish/events/outbox.ts';
import { urlsInManifests } from '../publish/symlink/manifests.ts';
import { deleteUnfinishedWrites } from '../store/folder-draft.ts';
import { listAll } from '../store/store.ts';
import { collectGarbage } from './gc.ts';
import { isSettled, pinnedSnapshot, writePin } from './pins.ts';

const POLL_MS = 1000;
const PURGED = '[purged]';

export interface Purged {
  tables: string[];
  /** The snapshots, current or past, that had its rows. */
  snapshots: number;
  /** The pins among them. */
  pins: { table: string; snapshot_id: string; location: string }[];
  deletedObjects: number;
}

/** Erases a deleted source from every table: its rows and statistics, in history and pins too, and at once. */
export async function purge(lake: Lake, key: string): Promise<Purged> {
  await requireDeleted(lake, key);
  const purged: Purged = { tables: [], snapshots: 0, pins: [], deletedObjects: 0 };
  const damagedTables = new DamagedTables();
  const eraseAll = async (): Promise<boolean> => {
    let hadIt = false;
    for (const name of lake.indexNames) {
      if (await damagedTables.attempt(name, () => eraseFrom(lake, lake.table(name), key, purged))) hadIt = true;
    }
    return hadIt;
  };
  const isFound = await eraseAll();
  // A commit that began before the purge can bring the rows back, so the purge repeats until clean-up has condemned
  // that commit's copies (see epochs.ts).
  do {
    // A failed commit, or an earlier purge that was cut short, can have left its rows in objects that nothing names.
    for (const name of lake.indexNames) {
      purged.deletedObjects += (await damagedTables.attempt(name, () => sweep(lake, lake.table(name)))) ?? 0;
    }
  } while (await eraseAll());
  for (const name of lake.indexNames) await damagedTables.attempt(name, () => erasePath(lake.table(name), key));
  await eraseFromLog(lake, key);
  purged.deletedObjects += deleteUnfinishedWrites(lake.url);
  damagedTables.throwIfAny('purged');
  if (isFound || purged.tables.length > 0) return purged;
  throw new NotFoundError(
    `No snapshot of this lake has ${key}, and every object that no snapshot names is now deleted`,
    'Give its path relative to the watched prefix; for a member, that of its archive.',
  );
}

/** Adds what it erases to `purged`, and tells whether the table had the source. */
async function eraseFrom(lake: Lake, table: Table, key: string, purged: Purged): Promise<boolean> {
  const { name } = table;
  const eraser = new Eraser(lake, table, key);
  const { view } = await commitTable(lake, table, { operation: 'purge', helps: () => true }, async ({ body }) => {
    const draft = await eraser.erase(body);
    // This HEAD may have a delivery that came after the purge began.
    if (draft.isChanged) await requireDeleted(lake, key);
    return draft;
  });
  const rewritten = await rewritePins(table, view, eraser.sequences, purged.pins);
  for (const pin of rewritten) {
    if (!purged.pins.some((listed) => isDeepStrictEqual(listed, pin))) purged.pins.push(pin);
  }
  if (eraser.sequences.size === 0) return rewritten.length > 0;
  // If the same bytes were delivered again just before the swap, ingest took them for the version in the table and did
  // nothing. They are ingested now.
  if (await isPresent(lake, key)) await syncUntilStable(lake, [{ key, tables: [name] }]);
  if (name !== NO_TABLE) {
    purged.tables = unique([...purged.tables, name]);
    purged.snapshots += eraser.sequences.size;
  }
  return true;
}

/** A recent delivery keeps its time and its count of rows, which `expect` goes by. */
async function erasePath(table: Table, key: string): Promise<void> {
  await table.update(async ({ body: head }) => {
    const deliveries = head.deliveries?.map((one) =>
      one.key === key ? { ...one, key: PURGED, isWithdrawn: true as const } : one,
    );
    return isDeepStrictEqual(deliveries, head.deliveries) ? undefined : { ...head, deliveries };
  });
  await eraseFromOutbox(table, key);
}

async function isPresent(lake: Lake, key: string): Promise<boolean> {
  return (await lake.store.stat(`${lake.sourceUrl}/${key}`)) !== null;
}

async function requireDeleted(lake: Lake, key: string): Promise<void> {
  if (!(await isPresent(lake, key))) return;
  throw new RefusedError(`${key} is still under the watched prefix, and would come back`, 'Delete it there first.');
}

class Eraser {
  readonly sequences = new Set<number>();
  readonly #lake: Lake;
  readonly #table: Table;
  readonly #key: string;
  readonly #recopier: Recopier;

  constructor(lake: Lake, table: Table, key: string) {
    this.#lake = lake;
    this.#table = table;
    this.#key = key;
    this.#recopier = new Recopier(table);
  }

  /**
   * Amends every snapshot that has the source, the current one included. Ids stay, so that pins do.
   * A snapshot that only shares a journal with those is written as shards, so that the journal can go.
   */
  async erase(head: Head): Promise<Draft> {
    const current = await this.#without(head.state, head);
    for (const [id, past] of await collect(current.base.range(HISTORY))) {
      if (past.root === null) continue;
      const state = { ...(await pastState(this.#table, past)), counts: head.state.counts };
      const earlier = await this.#without(state, head);
      if (earlier.isChanged) {
        await deriveCurrent(this.#lake, this.#table, state, earlier, { mode: past.current?.mode, epoch: head });
      } else if (!(await this.#table.tree.hasInJournal(past.root, SOURCES.prefix + this.#key))) continue;
      current.set(HISTORY, id, { ...(await earlier.amend(head)).snapshot, supersededMs: past.supersededMs });
    }
    return current;
  }

  async #without(state: TableState, head: Head): Promise<Draft> {
    const edit = new TableEdit(this.#table, state);
    const { draft } = edit;
    const record = await draft.get(SOURCES, this.#key);
    if (!record) return draft;
    for (const fileKey of record.served) await edit.withdraw(this.#key, fileKey);
    await draft.setSource(this.#key, undefined);
    await draft.setNeedsIngest(this.#key, undefined);
    await edit.recopy(this.#recopier, head);
    this.sequences.add(state.snapshot.sequence);
    return draft;
  }
}

/**
 * Rewrites the pins of these snapshots, and any that names a file which its snapshot has lost. A purge that was cut short
 * leaves such a pin. So does a command that dies while making one, after this purge has `done` that pin.
 */
async function rewritePins(
  table: Table,
  view: TableView,
  sequences: ReadonlySet<number>,
  done: Purged['pins'],
): Promise<Purged['pins']> {
  const rewritten: Purged['pins'] = [];
  for (const pin of view.body.pins) {
    const entry = { table: table.name, snapshot_id: String(pin.sequence), location: pin.location };
    if (!sequences.has(pin.sequence)) {
      if (!(await namesLostFile(table, view, pin))) continue;
      const isDone = done.some((other) => isDeepStrictEqual(other, entry));
      if (!isDone && !isSettled((await table.read()).body, pin)) continue;
    }
    await writePin(table, pin, 'purge');
    rewritten.push(entry);
  }
  return rewritten;
}

async function namesLostFile(table: Table, view: TableView, pin: Pin): Promise<boolean> {
  const urls = new Set((await collect((await pinnedSnapshot(table, view, pin)).files())).map(({ url }) => url));
  for await (const url of urlsInManifests(table.lake.store, pin.location)) if (!urls.has(url)) return true;
  return false;
}

/** Deletes the copies that no pin names. A pin is recorded before its copies are made, so they are listed first. */
async function sweepPinnedCopies(table: Table): Promise<number> {
  const { store } = table.lake;
  const unnamed = new Set((await collect(listAll(store, `${table.url}/pinned/`))).map(({ url }) => url));
  if (unnamed.size === 0) return 0;
  const view = await table.read();
  for (const pin of view.body.pins.filter(({ copies }) => copies !== undefined)) {
    for await (const { url } of (await pinnedSnapshot(table, view, pin)).files()) unnamed.delete(url);
  }
  if (unnamed.size > 0) await store.delete([...unnamed]);
  return unnamed.size;
}

/** Deletes all that nothing names, with no grace, once any open claim has been dropped or has expired. */
export async function sweep(lake: Lake, table: Table): Promise<number> {
  const giveUpMs = lake.clock.now() + 2 * CLAIM_MS;
  while (lake.clock.now() < giveUpMs) {
    const { isDone, objects } = await collectGarbage(lake, table, { retainMs: Number.POSITIVE_INFINITY, graceMs: 0 });
    if (isDone) return objects + (await sweepPinnedCopies(table));
    await lake.clock.sleep(POLL_MS);
  }
  throw new TransientError(
    `Table ${table.name} is too busy for its purged objects to be deleted`,
    'Run the purge again.',
  );
}
