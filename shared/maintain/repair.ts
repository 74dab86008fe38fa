import { republish } from '../commit/claims.ts';
import { commit, keysNeedingIngest } from '../commit/commit.ts';
import { commitTable } from '../commit/commit-table.ts';
import { fitKeyTypes } from '../commit/key-types.ts';
import { checkPublished } from '../commit/published-tables.ts';
import { Recopier } from '../commit/recopy.ts';
import { TableEdit } from '../commit/table-edit.ts';
import { syncUntilStable } from '../commit/until-stable.ts';
import { tableSettings } from '../config/settings.ts';
import { RefusedError } from '../errors.ts';
import { whyDamaged } from '../ingest/copies/served-rows.ts';
import { moveSchema } from '../ingest/schema/column-moves.ts';
import { Draft } from '../lake/draft.ts';
import type { Lake } from '../lake/lake.ts';
import { copyOf, isSameServedFile, type ServedRecord } from '../lake/records.ts';
import type { Table, TableView } from '../lake/table.ts';
import { KEY_RANGES, SERVED, SOURCES, TableIndex } from '../lake/table-index.ts';
import { checkManifests } from '../publish/symlink/manifests.ts';
import { copySizes } from './copies.ts';
import { isSettled, pinnedSnapshot, writePin } from './pins.ts';
import { isRegistered } from './registered.ts';

/** The copies that are missing, or not of the size that was written. */
export interface LostCopies {
  /** By file key. */
  delivered: Map<string, ServedRecord>;
  current: ServedRecord[];
}

export async function lostCopies(table: Table, view: TableView): Promise<LostCopies> {
  const sizes = await copySizes(table);
  const isLost = (served: ServedRecord): boolean =>
    copyOf(served) !== undefined && sizes.get(table.servedUrl(served)) !== served.size;
  const lost: LostCopies = { delivered: new Map(), current: [] };
  for await (const [fileKey, served] of view.tableIndex.range(SERVED))
    if (isLost(served)) lost.delivered.set(fileKey, served);
  for await (const [, served] of currentCopies(table, view)) if (isLost(served)) lost.current.push(served);
  return lost;
}

/** The copies that were written for a table's current rows alone, tombstones included. */
export async function* currentCopies(
  table: Table,
  { body, tableIndex }: TableView,
): AsyncGenerator<[string, ServedRecord]> {
  const current = new TableIndex(table.tree, body.state.snapshot.current?.root ?? null);
  for await (const [fileKey, { tombstones }] of current.range(KEY_RANGES)) if (tombstones) yield [fileKey, tombstones];
  for await (const [fileKey, served] of current.range(SERVED)) {
    if (served.hasOriginColumns && !(await isInHistory(tableIndex, served))) yield [fileKey, served];
  }
}

async function isInHistory(history: TableIndex, served: ServedRecord): Promise<boolean> {
  for (const fileKey of (await history.get(SOURCES, served.origins[0].key))?.served ?? []) {
    if (isSameServedFile(await history.get(SERVED, fileKey), served)) return true;
  }
  return false;
}

/**
 * Mends what would fail queries. A lost copy leaves the table, and its sources are marked to be ingested again. A file
 * or a partition key that an earlier release published under a type that engines cannot read it as is put right. A
 * change of mode is committed here too, if no source has been read since.
 */
export async function repairServedFiles(lake: Lake, table: Table, { putsOffSwitch = false } = {}): Promise<void> {
  const recopier = new Recopier(table);
  let hasLostCurrent = false;
  await commitTable(
    lake,
    table,
    { operation: 'repair', hasLostCurrent: () => hasLostCurrent, putsOffSwitch },
    async (view) => {
      const edit = new TableEdit(table, view.body.state);
      const lost = await lostCopies(table, view);
      hasLostCurrent = lost.current.length > 0;
      for (const [fileKey, served] of lost.delivered) await edit.withdrawUnreadable(fileKey, served);
      await edit.findMisread();
      await edit.recopy(recopier, view.body);
      await fitKeyTypes(edit.draft, tableSettings(lake.config, table.name).partitionTypes, []);
      return edit.draft;
    },
  );
}

/** Any commit applies the config's `rename` and `drop`. A table whose sources are all gone would never get one. */
export async function applyColumnMoves(lake: Lake, table: Table): Promise<void> {
  const { schema } = (await table.read()).body.state;
  if (moveSchema(lake, table.name, schema).moves.size > 0) await commit(lake, table.name, []);
}

/** Commits a change of the table's mode that no other commit has brought. */
export async function applyMode(lake: Lake, table: Table): Promise<void> {
  await commitTable(lake, table, { operation: 'repair' }, async ({ body }) => new Draft(table, body.state));
}

/** A served file whose bytes do not decode. */
export interface DamagedFile {
  fileKey: string;
  served: ServedRecord;
  reason: string;
}

/** Reads every page of these served files, and gives those that are damaged. */
export async function findDamagedFiles(
  table: Table,
  files: Iterable<[string, ServedRecord]> | AsyncIterable<[string, ServedRecord]>,
): Promise<DamagedFile[]> {
  const damaged: DamagedFile[] = [];
  for await (const [fileKey, served] of files) {
    const reason = await whyDamaged(table, served);
    if (reason !== undefined) damaged.push({ fileKey, served, reason });
  }
  return damaged;
}

/** Takes damaged files out of the table and ingests their sources again: a copy is made anew, and a source is held. */
export async function replaceDamagedFiles(
  lake: Lake,
  table: Table,
  damaged: readonly DamagedFile[],
  hasLostCurrent = false,
): Promise<void> {
  const options = { operation: 'repair', hasLostCurrent: () => hasLostCurrent } as const;
  const { view } = await commitTable(lake, table, options, async ({ body, tableIndex }) => {
    const edit = new TableEdit(table, body.state);
    for (const { fileKey, served } of damaged) {
      if (isSameServedFile(await tableIndex.get(SERVED, fileKey), served))
        await edit.withdrawUnreadable(fileKey, served);
    }
    return edit.draft;
  });
  const tasks = (await keysNeedingIngest(view)).map((key) => ({ key, tables: [table.name] }));
  await syncUntilStable(lake, tasks);
}

/** Finishes what dead workers left unpublished, and rewrites damaged manifests, a pin's too. */
export async function repairManifests(lake: Lake, table: Table): Promise<void> {
  const isSound = async ({ body }: TableView): Promise<boolean> =>
    (await checkPublished(lake, table, body.state)).length === 0;
  // A dead worker's claim stays open after others have done its work. It is left alone, so that a rerun writes nothing.
  let view = await table.read();
  const { catalog } = lake.runtime;
  if (view.body.outbox || (catalog && !(view.body.claims.length > 0 && (await isRegistered(lake, table, catalog))))) {
    view = await republish(lake, table);
  }
  if (!(await isSound(view))) {
    const mayBeUnfinished = view.body.claims.length > 0;
    if (mayBeUnfinished) view = await republish(lake, table);
    if (!mayBeUnfinished || !(await isSound(view))) view = await republish(lake, table, 'all');
  }
  for (const pin of new Map(view.body.pins.map((other) => [other.location, other])).values()) {
    if ((await checkManifests(lake.store, pin.location, await pinnedSnapshot(table, view, pin))).length === 0) continue;
    // A pin that is being made, replaced or released looks damaged too, and a repair would undo that work.
    if (!isSettled((await table.read()).body, pin)) continue;
    try {
      await writePin(table, pin, 'repair');
    } catch (error) {
      // What a scan cannot repair, `verify` reports.
      if (!(error instanceof RefusedError)) throw error;
    }
  }
}
