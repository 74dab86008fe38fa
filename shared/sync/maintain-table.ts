import { keysNeedingIngest } from '../commit/commit.ts';
import type { SyncTask } from '../ingest/proposal.ts';
import type { Lake } from '../lake/lake.ts';
import type { Table } from '../lake/table.ts';
import { NO_TABLE } from '../lake/table.ts';
import { compactTable } from '../maintain/compact.ts';
import { collectGarbage, DEFAULT_GRACE_MS } from '../maintain/gc.ts';
import { copyForIceberg } from '../maintain/iceberg-copies.ts';
import { repairCatalog } from '../maintain/registered.ts';
import { applyColumnMoves, repairManifests, repairServedFiles } from '../maintain/repair.ts';
import { expireEvents } from '../publish/events/subscribers.ts';
import type { Queue } from './queue.ts';

/** Repairs what is damaged in a table, the most harmful first, then cleans up, and compacts with the time that is left. */
export async function maintainTable(lake: Lake, table: Table, ingest: Queue<SyncTask>): Promise<void> {
  if (table.name !== NO_TABLE) {
    await repairServedFiles(lake, table);
    await applyColumnMoves(lake, table);
    await ingest.send((await keysNeedingIngest(await table.read())).map((key) => ({ key, tables: [table.name] })));
    await repairManifests(lake, table);
    await repairCatalog(lake, table);
    await copyForIceberg(lake, table);
  }
  await collectGarbage(lake, table, { retainMs: DEFAULT_GRACE_MS, graceMs: DEFAULT_GRACE_MS });
  await (table.name === NO_TABLE ? expireEvents(lake) : compactTable(lake, table));
}
