/**
 * Removes a table. Its HEAD stays, emptied and marked: a commit that was on its way then finds that the table has
 * changed, where with no HEAD it would found the table again from copies that have been deleted.
 */

import { collect } from '../collections.ts';
import { ClaimHolder } from '../commit/claims.ts';
import { syncUntilStable } from '../commit/until-stable.ts';
import { isRejectsTable, rejectsTableOf } from '../config/rejects-table.ts';
import { RefusedError } from '../errors.ts';
import { followedAt, statSource } from '../ingest/detect/followed.ts';
import { HISTORY_SUFFIX } from '../lake/current.ts';
import { eventHeading, type NewEvent } from '../lake/events.ts';
import { EMPTY_HEAD, type Head } from '../lake/head.ts';
import type { Lake } from '../lake/lake.ts';
import { NO_SCHEMA, type SourceRecord } from '../lake/records.ts';
import { followedTableName, placePath, placeRecorded } from '../lake/routing.ts';
import type { Table, TableView } from '../lake/table.ts';
import { SOURCES } from '../lake/table-index.ts';
import { withEvents } from '../publish/events/outbox.ts';
import { hintUrl, stateUrl as icebergStateUrl } from '../publish/iceberg/locations.ts';
import { listAll } from '../store/store.ts';
import { countOf } from '../wording.ts';
import { releasePin } from './pins.ts';
import { sweep } from './purge.ts';

export interface Dropped {
  /** The rows that only the lake had. */
  rowCount: number;
  pins: number;
  deletedObjects: number;
}

export async function dropTable(lake: Lake, table: Table, force: boolean): Promise<Dropped> {
  requireCatalog(lake, table);
  const recorded = await collect((await table.read()).tableIndex.range(SOURCES));
  for (const [key, record] of recorded) {
    if (leadsTo(lake, table, key, record) && (await statSource(lake, key))) throw stillFed(table, key);
  }
  // Deletes and changes of config that no scan has seen yet decide which rows only the lake has.
  await syncUntilStable(
    lake,
    recorded.map(([key]) => ({ key, tables: [table.name] })),
  );

  const seen = await table.read();
  await requireDroppable(table, seen, force);
  // The rejects go first, as a drop that is cut short is finished by naming their parent again.
  const rejects = rejectsTableOf(table.name);
  const ofRejects = lake.tableNames.includes(rejects) ? await dropTable(lake, lake.table(rejects), force) : undefined;
  for (const pin of seen.body.pins) await releasePin(table, pin);
  const claimHolder = new ClaimHolder(lake, table);
  const emptied = await table.update(async (view) => {
    await requireDroppable(table, view, force);
    // An earlier drop has emptied it, and may have been cut short.
    if (view.body.isDropped && view.body.state.snapshot.root === null) return claimHolder.claim(view.body, 'all');
    const head = droppedHead(view.body, lake.clock.now());
    const events = isRejectsTable(table.name) ? [] : [droppedEvent(table, view.body, head)];
    return claimHolder.claim(withEvents(head, events, lake.clock), 'all', view.body.state);
  });
  const { body } = await claimHolder.publish(emptied, true);
  if (lake.runtime.catalog && body.unregistered) {
    throw new RefusedError(
      `Table ${table.name} is emptied, but is still in Glue. ${body.warnings.join(' ')}`,
      'Then drop it again.',
    );
  }

  const deletedObjects = (ofRejects?.deletedObjects ?? 0) + (await sweep(lake, table)) + (await deleteRemains(table));
  await lake.unregister(table.name);
  // A commit that came just before this has found the table still listed.
  if ((await table.read()).body.state.snapshot.root !== null) await lake.register([table.name]);
  // The files that it ignored are still there, and their verdicts now belong in the lake's own index.
  if (!isRejectsTable(table.name))
    await syncUntilStable(
      lake,
      recorded.map(([key]) => ({ key })),
    );
  return { rowCount: seen.body.state.snapshot.totals.rowCount, pins: seen.body.pins.length, deletedObjects };
}

/** Once the table is gone from the lake, nothing could take it out of Glue. */
function requireCatalog({ glueDatabase, runtime }: Lake, table: Table): void {
  if (glueDatabase === undefined || runtime.catalog) return;
  throw new RefusedError(
    `This lake's tables are in the Glue database ${glueDatabase}, where ${table.name} would be left behind`,
    `Add --glue-database ${glueDatabase}.`,
  );
}

function leadsTo(lake: Lake, table: Table, key: string, { files }: SourceRecord): boolean {
  const followed = followedAt(lake, key);
  if (followed) return followedTableName(lake, followed.root) === table.name;
  return (
    !placePath(lake, key).ignoredBy &&
    files.some(({ verdict, member }) => {
      const { table: home, ignoredBy } = placeRecorded(lake, table.name, key, member);
      return verdict !== 'ignored' && home === table.name && !ignoredBy;
    })
  );
}

function stillFed(table: Table, key: string): RefusedError {
  return new RefusedError(
    `Table ${table.name} still has sources, such as ${key}, and would come back`,
    'Delete its files, or name them under "ignore" or another table\'s "patterns" in the config. Then drop it.',
  );
}

async function requireDroppable(table: Table, { tableIndex, body }: TableView, force: boolean): Promise<void> {
  for await (const [key, { etag, files }] of tableIndex.range(SOURCES)) {
    if (etag !== null && files.some(({ verdict }) => verdict !== 'ignored')) throw stillFed(table, key);
  }
  const { rowCount } = body.state.snapshot.totals;
  if (force || (rowCount === 0 && body.pins.length === 0)) return;
  const what = rowCount > 0 ? countOf(rowCount, 'row') : `the rows of ${countOf(body.pins.length, 'pinned snapshot')}`;
  throw new RefusedError(
    `Only the lake has ${what} of table ${table.name}, as their sources are gone`,
    'Add --force to erase them for good.',
  );
}

/** The generation and the snapshot's number go on, so that nothing made for this table fits a later one of its name. */
function droppedHead({ state, deliveries: _, ...head }: Head, committedMs: number): Head {
  const snapshot = { ...EMPTY_HEAD.state.snapshot, sequence: state.snapshot.sequence + 1, committedMs };
  // It tells publishers that there may be a history table to remove.
  const { modeRevision } = state;
  const schema = { ...NO_SCHEMA, generation: state.schema.generation + 1 };
  return { ...head, isDropped: true, warnings: [], state: { ...EMPTY_HEAD.state, snapshot, schema, modeRevision } };
}

function droppedEvent(table: Table, before: Head, { state: { snapshot } }: Head): NewEvent {
  return {
    kind: 'published',
    ...eventHeading(table.name, snapshot.committedMs, []),
    removed_paths: [],
    removed_path_count: 0,
    snapshot_id: String(snapshot.sequence),
    rows_added: 0,
    rows_removed: before.state.snapshot.totals.rowCount,
    row_count: 0,
  };
}

/** Deletes what publishers keep for as long as a table lives. Copies and shards are left to `sweep`, which is safe beside a commit. */
async function deleteRemains(table: Table): Promise<number> {
  const { store } = table.lake;
  const spared = [
    `${table.stateUrl}/HEAD`,
    // Iceberg's versions go on too, as a later table of this name may already be using them.
    icebergStateUrl(table.url),
    hintUrl(table.url),
    ...[table.dataUrl, table.shardsUrl, table.scratchUrl].map((url) => `${url}/`),
  ];
  const folders = [`${table.url}/`, `${table.url}${HISTORY_SUFFIX}/`];
  const objects = (await Promise.all(folders.map((folder) => collect(listAll(store, folder))))).flat();
  const urls = objects.map(({ url }) => url).filter((url) => !spared.some((start) => url.startsWith(start)));
  if (urls.length === 0 || (await table.read()).body.state.snapshot.root !== null) return 0;
  await store.delete(urls);
  return urls.length;
}
