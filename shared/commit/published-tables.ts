/** What engines see of one table: the table itself and, if it has a mode, `<table>__history`. */
import { tableSettings } from '../config/settings.ts';
import { HISTORY_SUFFIX } from '../lake/current.ts';
import type { PartitionSet, TableState } from '../lake/head.ts';
import type { Lake } from '../lake/lake.ts';
import { snapshotOfFiles } from '../lake/listed.ts';
import type { Snapshot } from '../lake/snapshot.ts';
import { historySnapshot, storedSnapshot } from '../lake/stored.ts';
import type { Table } from '../lake/table.ts';
import { checkCurrent } from '../publish/current.ts';
import type { PublishTarget } from '../publish/publisher.ts';
import type { PublishProblem } from '../publish/symlink/partition-objects.ts';

export interface PublishedTable {
  target: PublishTarget;
  snapshot: Snapshot;
  partitions: PartitionSet;
}

/** No partition's path has a line break, so a claim can tell those of the current rows from those of the history. */
const CURRENT_MARK = '\n';

export function asCurrentPartition(path: string): string {
  return CURRENT_MARK + path;
}

export function publishTarget(lake: Lake, table: Table): PublishTarget {
  const { spectrum, iceberg } = tableSettings(lake.config, table.name);
  const servedRoots = [table.dataUrl, lake.sourceUrl];
  return {
    store: lake.store,
    tableUrl: table.url,
    spectrum,
    iceberg,
    latestIceberg: async () => tableSettings(await lake.latestConfig(), table.name).iceberg,
    servedRoots,
    catalog: lake.runtime.catalog,
    clock: lake.clock,
  };
}

/** Each comes with its own share of the claimed partitions. */
export function publishedTables(
  lake: Lake,
  table: Table,
  state: TableState,
  claimed: PartitionSet = 'all',
): PublishedTable[] {
  const target = publishTarget(lake, table);
  const snapshot = storedSnapshot(table, state);
  const share = (isCurrent: boolean): PartitionSet =>
    claimed === 'all'
      ? claimed
      : claimed
          .filter((path) => path.startsWith(CURRENT_MARK) === isCurrent)
          .map((path) => path.replace(CURRENT_MARK, ''));
  const ofHistory = { ...target, iceberg: false, latestIceberg: undefined, tableUrl: table.url + HISTORY_SUFFIX };
  if (state.snapshot.current) {
    return [
      { target, snapshot, partitions: share(true) },
      { target: ofHistory, snapshot: historySnapshot(table, state), partitions: share(false) },
    ];
  }
  const own = { target, snapshot, partitions: share(false) };
  if (state.modeRevision === undefined || claimed !== 'all') return [own];
  // Publishing nothing removes the history of a table that has given up its mode.
  const nothing = snapshotOfFiles(
    { table: table.name + HISTORY_SUFFIX, id: snapshot.id, columns: [], partitionKeys: [] },
    [],
  );
  return [own, { target: { ...ofHistory, spectrum: false }, snapshot: nothing, partitions: claimed }];
}

/** How what is published differs from this state. Reads only. */
export async function checkPublished(lake: Lake, table: Table, state: TableState): Promise<PublishProblem[]> {
  const checks = publishedTables(lake, table, state).map(({ target, snapshot }) => checkCurrent(target, snapshot));
  return (await Promise.all(checks)).flat();
}
