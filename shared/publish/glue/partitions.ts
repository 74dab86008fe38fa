import type { Catalog, CatalogPartition, CatalogTable, Guard } from '../../lake/catalog.ts';
import { parsePartitionPath } from '../../lake/partition-path.ts';
import type { Partition } from '../../lake/snapshot.ts';
import { catalogValues } from '../sql/tables.ts';
import { mergedLocations, sameLocations, sameParameters, totalsParameters } from './tables.ts';

/** The partitions that one publish answers for. One with no files is to be removed. */
export interface PartitionScope {
  partitions: readonly Partition[];
  /** Whether these are all there are, so that any other is stale. */
  isWhole: boolean;
}

/** False for a path from before the table's partition keys changed. */
export function fitsKeys(table: CatalogTable, partitionPath: string): boolean {
  const keys = parsePartitionPath(partitionPath).map(([key]) => key.toLowerCase());
  return keys.length === table.partitionKeys.length && table.partitionKeys.every(({ name }, at) => name === keys[at]);
}

/** Makes the catalog's partitions in the scope match it, writing only what differs. */
export async function syncPartitions(
  catalog: Catalog,
  table: CatalogTable,
  scope: PartitionScope,
  guard: Guard,
): Promise<void> {
  const partitions = scope.partitions.filter(({ path }) => fitsKeys(table, path));
  const asked = scope.isWhole ? 'all' : partitions.map(({ path }) => catalogValues(path));
  const stored = byValues(await catalog.getPartitions(table.name, asked));
  const wanted = byValues(partitions.filter(({ fileCount }) => fileCount > 0).map((some) => entryOf(table, some)));

  const create: CatalogPartition[] = [];
  const update: CatalogPartition[] = [];
  for (const [key, entry] of wanted) {
    const old = stored.get(key);
    const next = withAdditions(old, entry);
    if (old === undefined) create.push(next);
    else if (!sameLocations(old, next) || !sameParameters(old.parameters, next.parameters)) update.push(next);
  }
  const remove = [...stored].filter(([key]) => !wanted.has(key)).map(([, { values }]) => values);
  await catalog.changePartitions(table.name, { create, update, remove }, guard);
}

/**
 * Registers the partitions that are missing or point elsewhere. It removes none and corrects no counts, because other
 * publishers, with newer snapshots, may answer for them.
 */
export async function backfillPartitions(
  catalog: Catalog,
  table: CatalogTable,
  partitions: readonly Partition[],
  guard: Guard,
): Promise<void> {
  const stored = byValues(await catalog.getPartitions(table.name, 'all'));
  const create: CatalogPartition[] = [];
  const update: CatalogPartition[] = [];
  for (const [key, entry] of byValues(partitions.map((partition) => entryOf(table, partition)))) {
    const old = stored.get(key);
    if (old?.location !== entry.location) (old === undefined ? create : update).push(withAdditions(old, entry));
  }
  await catalog.changePartitions(table.name, { create, update }, guard);
}

/** Changes nothing, and is false, unless every partition is registered where it should be. That proves the table landfall's. */
export async function recountPartitions(
  catalog: Catalog,
  table: CatalogTable,
  partitions: readonly Partition[],
  guard: Guard,
): Promise<boolean> {
  if (table.partitionKeys.length === 0) return false;
  if (partitions.some(({ path, fileCount }) => fileCount === 0 || !fitsKeys(table, path))) return false;
  const wanted = partitions.map((partition) => entryOf(table, partition));
  const stored = byValues(
    await catalog.getPartitions(
      table.name,
      wanted.map(({ values }) => values),
    ),
  );
  const update: CatalogPartition[] = [];
  for (const [key, entry] of byValues(wanted)) {
    const old = stored.get(key);
    if (old?.location !== entry.location) return false;
    update.push(withAdditions(old, entry));
  }
  await catalog.changePartitions(table.name, { update }, guard);
  return true;
}

function entryOf(table: CatalogTable, partition: Partition): CatalogPartition {
  const { path } = partition;
  return {
    values: catalogValues(path),
    location: `${table.location}${path}/`,
    additionalLocations: table.additionalLocations,
    parameters: totalsParameters(partition),
  };
}

/** `wanted`, keeping the parameters and locations that people have added to `stored`. */
function withAdditions(stored: CatalogPartition | undefined, wanted: CatalogPartition): CatalogPartition {
  if (stored === undefined) return wanted;
  const parameters = { ...stored.parameters, ...wanted.parameters };
  return { ...wanted, parameters, additionalLocations: mergedLocations(stored, wanted) };
}

function byValues(partitions: readonly CatalogPartition[]): Map<string, CatalogPartition> {
  return new Map(partitions.map((partition) => [JSON.stringify(partition.values), partition]));
}
