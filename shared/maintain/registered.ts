import { isDeepStrictEqual } from 'node:util';
import { republish } from '../commit/claims.ts';
import { publishedTables } from '../commit/published-tables.ts';
import type { Catalog } from '../lake/catalog.ts';
import type { PartitionSet } from '../lake/head.ts';
import type { Lake } from '../lake/lake.ts';
import type { Table } from '../lake/table.ts';
import { registerIceberg } from '../publish/glue/iceberg.ts';
import { Registration } from '../publish/glue/registration.ts';
import { readState } from '../publish/iceberg/state.ts';

class WouldWriteError extends Error {}

/** Most often only the table's counts are behind, which needs no partition to be published. */
export async function repairCatalog(lake: Lake, table: Table): Promise<void> {
  const { catalog } = lake.runtime;
  for (const partitions of [[], 'all'] satisfies PartitionSet[]) {
    if (!catalog || (await isRegistered(lake, table, catalog))) return;
    await republish(lake, table, partitions);
  }
}

/**
 * Finds whether the catalog is out of date, by running a publish that stops at its first write. That happens when the
 * CLI publishes without `--glue-database`.
 */
export async function isRegistered(lake: Lake, table: Table, catalog: Catalog): Promise<boolean> {
  const { state, warnings } = (await table.read()).body;
  const refuse = (): Promise<never> => Promise.reject(new WouldWriteError());
  const found = new Set<string>();
  for (const { target, snapshot } of publishedTables(lake, table, state)) {
    const rehearsal = new Registration(catalog, target, snapshot, refuse);
    const iceberg = snapshot.lineage && (await readState(lake.store, target.tableUrl)).body;
    try {
      if (iceberg)
        await rehearsal.attempt(() => registerIceberg(catalog, { target, snapshot, guard: refuse }, iceberg));
      await rehearsal.complete({ partitions: await snapshot.partitions(), isWhole: true }, async () => true);
    } catch (error) {
      if (error instanceof WouldWriteError) return false;
      throw error;
    }
    for (const warning of rehearsal.warnings) found.add(warning);
  }
  return isDeepStrictEqual(found, new Set(warnings));
}
