import { groupBy, unique } from '../../collections.ts';
import { mapConcurrently } from '../../concurrency.ts';
import { DamagedTables } from '../../lake/damaged-tables.ts';
import type { FollowedRoot, Lake } from '../../lake/lake.ts';
import { followedTableName, placePath } from '../../lake/routing.ts';
import { NO_TABLE } from '../../lake/table.ts';
import { NEEDS_INGEST, ROUTES, SOURCES } from '../../lake/table-index.ts';
import type { Views } from '../../lake/views.ts';
import type { ObjectInfo } from '../../store/store.ts';
import type { SyncTask } from '../proposal.ts';
import {
  followedAt,
  followedKey,
  lostFile,
  markedRoots,
  possibleRoots,
  probeRoots,
  rootPrefix,
  statSource,
} from './followed.ts';
import { Markers, recordsWait } from './markers.ts';
import { staysInsideFollowed } from './only-copy.ts';
import { isArchivedInPlace, isUpToDate, type Recorded } from './up-to-date.ts';

/** A source on which the lake and the bucket disagree. */
export interface ChangedSource {
  task: SyncTask;
  key: string;
  object: ObjectInfo | null;
  /** The table that its path leads to. */
  home: string;
  recorded: Recorded;
  followed?: FollowedRoot;
  /** It was taken for a loose file, and is part of a followed table: it leaves even under `onSourceDelete: keep`. */
  mustLeave: boolean;
  /** The key of the marker file that its folder lacks. */
  waitsFor?: string;
  /** The names that a manifest gives to its columns. */
  header?: string[];
}

/** Merges tasks for one key, leaves out the lake's own objects, and adds the tables that a key lies in and the files that wait for it. */
export async function expandTasks(
  lake: Lake,
  views: Views,
  tasks: readonly SyncTask[],
  probes: boolean,
): Promise<SyncTask[]> {
  const foreign = tasks.filter(({ key }) => key !== '' && !lake.owns(key));
  const keys = foreign.map(({ key }) => key);
  await lake.follow(markedRoots(lake, keys));
  // A damaged table must not fail the whole batch here. `detectChange` fails the tasks that need it.
  const damagedTables = new DamagedTables();
  if (probes) await lake.follow(await probeRoots(lake, await unfamiliarFolders(lake, views, keys, damagedTables)));

  const followed = unique(keys.flatMap((key) => followedAt(lake, key) ?? []));
  const inside = await mapConcurrently(followed, 4, (root) => recordedInside(lake, views, root, damagedTables));
  const beside = await new Markers(lake, views).tasksBeside(keys);
  return [...groupBy([...foreign, ...inside.flat(), ...beside], (task) => task.key).values()].map((same) =>
    same.length === 1
      ? same[0]
      : {
          key: same[0].key,
          tables: unique(same.flatMap((task) => task.tables ?? [])),
          resume: same.find((task) => task.resume)?.resume,
        },
  );
}

/**
 * Reads the tables' indexes first and the bucket second. In the other order, an old answer from the bucket could match
 * what another worker has just committed, and a change would be missed.
 */
export async function detectChange(
  lake: Lake,
  views: Views,
  task: SyncTask,
  isForced: boolean,
  announced?: ReadonlySet<string>,
  markers = new Markers(lake, views),
): Promise<ChangedSource | undefined> {
  const { key } = task;
  const around = followedAt(lake, key);
  const followed = around && followedKey(around) === key ? around : undefined;
  const home = followed ? followedTableName(lake, followed.root) : placePath(lake, key).table;
  const recorded = await readRecorded(lake, views, task, home);
  const object = (around ? undefined : task.listed) ?? (await statSource(lake, key));
  for (const [table, record] of recorded.records) {
    recorded.needsIngest ||= await isArchivedInPlace((await views(table)).tableIndex, object, record);
  }
  if (followed && !object) await lake.unfollow(followed.root);
  const mustLeave =
    around !== undefined &&
    !followed &&
    recorded.records.size > 0 &&
    !(await staysInsideFollowed(lake, key, [...recorded.records.values()]));
  const waitsFor = object && !around ? await markers.awaitedBy(key, object, recorded) : undefined;
  const isSettled =
    !isForced && !mustLeave && recordsWait(recorded, waitsFor) && isUpToDate(lake, key, object, recorded);
  if (isSettled && !(followed && (await lostFile(lake, views, followed, announced)))) return undefined;
  return { task, key, object, home, recorded, followed, mustLeave, waitsFor, header: await markers.headerOf(key) };
}

/** One for all the new sources of a scan, as even an empty map takes 200 bytes. */
const NOT_RECORDED: Recorded = { records: new Map(), needsIngest: false };

/** What each table that could have this source records of it. */
export async function readRecorded(lake: Lake, views: Views, task: SyncTask, home: string): Promise<Recorded> {
  const { key } = task;
  const routes = (await (await views(NO_TABLE)).tableIndex.get(ROUTES, key)) ?? [];
  const homes = lake.tableNames.includes(home) ? [home] : [];

  const recorded: Recorded = { records: new Map(), needsIngest: false };
  for (const table of unique([NO_TABLE, ...homes, ...routes, ...(task.tables ?? [])])) {
    const { tableIndex, body } = await views(table);
    const record = await tableIndex.get(SOURCES, key);
    const needsIngest = body.state.counts.due > 0 && (await tableIndex.get(NEEDS_INGEST, key)) !== undefined;
    if (record || needsIngest) recorded.records.set(table, record);
    recorded.needsIngest ||= needsIngest;
  }
  return recorded.records.size > 0 ? recorded : NOT_RECORDED;
}

/**
 * The data files of an Iceberg, Delta or Hudi table can arrive before their metadata's event, so a folder is checked
 * for metadata when its first file arrives. For later files the check is skipped: if metadata does appear, its own
 * event takes those files out of the table that they were put in.
 */
async function unfamiliarFolders(
  lake: Lake,
  views: Views,
  keys: readonly string[],
  damagedTables: DamagedTables,
): Promise<string[]> {
  const homes = new Map<string, string>();
  for (const key of keys) {
    const { table, ignoredBy } = placePath(lake, key);
    if (!ignoredBy && !followedAt(lake, key)) for (const root of possibleRoots(key)) homes.set(root, table);
  }
  const unfamiliar: string[] = [];
  for (const [root, table] of homes) {
    const isKnown =
      lake.tableNames.includes(table) &&
      (await damagedTables.attempt(table, async () =>
        (await views(table)).tableIndex.hasAny(SOURCES, rootPrefix(root)),
      ));
    if (!isKnown) unfamiliar.push(root);
  }
  return unfamiliar;
}

/** The followed table itself, and whatever of it was taken for loose files before its metadata arrived. */
async function recordedInside(
  lake: Lake,
  views: Views,
  followed: FollowedRoot,
  damagedTables: DamagedTables,
): Promise<SyncTask[]> {
  const prefix = rootPrefix(followed.root);
  const looseHome = placePath(lake, `${prefix}part.parquet`).table;
  const mayGoAnywhere = prefix === '' || lake.config.patterns || lake.config.tables;
  const tasks: SyncTask[] = [{ key: followedKey(followed) }];
  for (const table of lake.indexNames.filter((name) => mayGoAnywhere || name === NO_TABLE || name === looseHome)) {
    await damagedTables.attempt(table, async () => {
      for await (const [key] of (await views(table)).tableIndex.range(SOURCES, prefix))
        tasks.push({ key, tables: [table] });
    });
  }
  return tasks;
}
