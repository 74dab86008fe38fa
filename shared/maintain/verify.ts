import { collect, groupBy } from '../collections.ts';
import { checkPublished } from '../commit/published-tables.ts';
import { mapConcurrently } from '../concurrency.ts';
import { LandfallError, TransientError } from '../errors.ts';
import type { DiffPage } from '../ingest/detect/diff.ts';
import { diffPage } from '../ingest/detect/diff.ts';
import { followedAt, lostFile, statSource } from '../ingest/detect/followed.ts';
import { isUpToDate } from '../ingest/detect/up-to-date.ts';
import type { SyncTask } from '../ingest/proposal.ts';
import { DamagedTables } from '../lake/damaged-tables.ts';
import type { Pin } from '../lake/head.ts';
import type { Lake } from '../lake/lake.ts';
import { namedFiles } from '../lake/listed.ts';
import { copyOf, rootsOf, type SourceRecord } from '../lake/records.ts';
import { followedTableName, placePath } from '../lake/routing.ts';
import { NO_TABLE, type Table, type TableView } from '../lake/table.ts';
import { HISTORY, SERVED, SOURCES } from '../lake/table-index.ts';
import { viewsOf } from '../lake/views.ts';
import { checkManifests } from '../publish/symlink/manifests.ts';
import { pinnedSnapshot } from './pins.ts';
import { currentCopies, findDamagedFiles, lostCopies, replaceDamagedFiles } from './repair.ts';

export interface Problem {
  table: string | null;
  /** The raw URL of what is wrong. */
  location: string;
  problem: string;
  remedy: string;
}

const SCAN = 'Run "landfall scan".';

/** Checks state, manifests, pins and served files against the bucket. `deep` also reads every served file. */
export async function verify(lake: Lake, deep = false): Promise<Problem[]> {
  const problems: Problem[][] = [];
  const damagedTables = new DamagedTables();
  let canCompare = true;
  for (const name of lake.indexNames) {
    const table = lake.table(name);
    try {
      if (deep) problems.push(await verifyPages(lake, table));
      problems.push(await verifyTable(lake, table));
    } catch (error) {
      if (!(error instanceof LandfallError) || error instanceof TransientError) throw error;
      if (!damagedTables.absorb(error)) canCompare = false;
      const remedy = error.remedy ?? SCAN;
      problems.push([
        { table: name === NO_TABLE ? null : name, location: table.stateUrl, problem: error.message, remedy },
      ]);
    }
  }
  const tasks = canCompare ? damagedTables.filter(lake, await diffAll(lake, damagedTables)) : [];
  // Several pages of the listing can name a followed table, and only one of them has its record.
  for (const same of groupBy(tasks, ({ key }) => key).values()) {
    problems.push(await verifySource(lake, same.find(({ tables }) => tables) ?? same[0]));
  }
  return problems.flat();
}

/** Damaged files leave the table at once, since one of them fails every query that reads it. */
async function verifyPages(lake: Lake, table: Table): Promise<Problem[]> {
  const view = await table.read();
  const { tableIndex, body } = view;
  const { follows } = body.state.schema;
  const damaged = await findDamagedFiles(table, tableIndex.range(SERVED));
  const damagedCurrent = await findDamagedFiles(table, currentCopies(table, view));
  if (damaged.length + damagedCurrent.length > 0 && !follows)
    await replaceDamagedFiles(lake, table, damaged, damagedCurrent.length > 0);
  return [...damaged, ...damagedCurrent].map(({ served, reason }) => {
    let remedy = 'It is now held. Deliver a sound file under the same key, or delete it.';
    if (follows) remedy = 'Restore it, or remove it with the tool that writes this table.';
    else if (copyOf(served)) remedy = 'It has been copied again from the sources that are left. See "landfall status".';
    return { table: table.name, location: table.servedUrl(served), problem: `it is damaged: ${reason}`, remedy };
  });
}

async function verifyTable(lake: Lake, table: Table): Promise<Problem[]> {
  const view = await table.read();
  // Reading every shard is the check.
  const past = (await collect(view.tableIndex.range(HISTORY))).flatMap(([, snapshot]) => rootsOf(snapshot));
  const seen = new Set<string>();
  for (const root of [...rootsOf(view.body.state.snapshot), ...past])
    for await (const _ of table.tree.visit(root, seen));
  if (table.name === NO_TABLE) return [];
  const toScan = (location: string, problem: string): Problem => ({
    table: table.name,
    location,
    problem,
    remedy: SCAN,
  });
  const manifests = await checkPublished(lake, table, view.body.state);
  const { delivered, current } = await lostCopies(table, view);
  const lost = [...delivered.values(), ...current];
  const pins = await mapConcurrently(view.body.pins, 1, (pin) => verifyPin(table, view, pin));
  return [
    ...manifests.map(({ url, problem }) => toScan(url, problem)),
    ...lost.map((served) =>
      toScan(table.servedUrl(served), `the copy of ${served.origins[0].key} is missing or damaged`),
    ),
    ...pins.flat(),
  ];
}

async function verifyPin(table: Table, view: TableView, pin: Pin): Promise<Problem[]> {
  if (pin.isUnsettled) {
    const problem = 'the command that makes or releases this pin has not finished';
    return [{ table: table.name, location: pin.location, problem, remedy: 'Run that command again.' }];
  }
  const { store } = table.lake;
  const snapshot = await pinnedSnapshot(table, view, pin);
  const manifests = await checkManifests(store, pin.location, snapshot);
  const changed = await mapConcurrently(await namedFiles(snapshot), 16, async ({ url, size, etag }) => {
    const found = await store.stat(url);
    return found?.size === size && found.etag === (etag ?? found.etag) ? [] : [{ url, isGone: found === null }];
  });
  return [
    ...manifests.map(({ url, problem, partitionPath }) => ({
      table: table.name,
      location: url,
      problem,
      // A pin's root is the user's choice, so a scan deletes nothing there but manifests.
      remedy: partitionPath === undefined ? 'Move it elsewhere: engines read every object under a root.' : SCAN,
    })),
    ...changed.flat().map(({ url, isGone }) => ({
      table: table.name,
      location: url,
      problem: `the pin at ${pin.location} names this file, which has been ${isGone ? 'deleted' : 'changed'}`,
      remedy: 'Release the pin. One that is made with --copy outlives its sources.',
    })),
  ];
}

async function verifySource(lake: Lake, { key, tables = [], listed }: SyncTask): Promise<Problem[]> {
  const followed = followedAt(lake, key);
  const object = listed ?? (await statSource(lake, key));
  const records = new Map(
    await mapConcurrently(
      tables,
      1,
      async (name) => [name, await (await lake.table(name).read()).tableIndex.get(SOURCES, key)] as const,
    ),
  );
  const isSameVersion = [...records.values()].every((record) => record?.etag === object?.etag);
  // A held file that every scan tries again is `status`'s to report.
  const isHeld = [...records.values()].some((record) => record?.files.some(({ verdict }) => verdict === 'held'));
  if (isSameVersion && isHeld) return [];
  // A file that is ignored, and was before, is in no table whether or not a scan has seen it under this config.
  const hasNoRows = (record: SourceRecord | undefined): boolean =>
    record?.served.length === 0 && record.files.every(({ verdict }) => verdict === 'ignored');
  const { ignoredBy, isManifest } = placePath(lake, key);
  if (!followed && ignoredBy && !isManifest && [...records.values()].every(hasNoRows)) return [];
  if (followed && isUpToDate(lake, key, object, { records, needsIngest: false })) {
    const lost = await lostFile(lake, viewsOf(lake), followed);
    return lost ? [{ table: followedTableName(lake, followed.root), ...lost, remedy: SCAN }] : [];
  }

  const table =
    tables.find((name) => name !== NO_TABLE) ??
    (followed ? followedTableName(lake, followed.root) : placePath(lake, key).table);
  let problem = 'it has changed since it was ingested';
  if (!object) problem = 'it has been deleted, but is still recorded';
  else if (records.size === 0) problem = 'it has not been ingested';
  else if (isSameVersion) problem = 'it is due to be ingested again';
  return [
    {
      table: lake.tableNames.includes(table) ? table : null,
      location: `${lake.sourceUrl}/${key}`,
      problem,
      remedy: SCAN,
    },
  ];
}

async function diffAll(lake: Lake, damagedTables: DamagedTables): Promise<SyncTask[]> {
  const views = viewsOf(lake);
  const pages: DiffPage[] = [];
  do pages.push(await diffPage(lake, views, '', pages.at(-1)?.next, damagedTables));
  while (pages.at(-1)?.next !== undefined);
  return pages.flatMap(({ tasks }) => tasks);
}
