/** Clean-up's part in a table that is published as Iceberg, or once was. */
import { isDeepStrictEqual } from 'node:util';
import { collect } from '../collections.ts';
import { republish } from '../commit/claims.ts';
import { mapConcurrently } from '../concurrency.ts';
import { tableSettings } from '../config/settings.ts';
import type { Lake } from '../lake/lake.ts';
import { storedSnapshot } from '../lake/stored.ts';
import type { Table } from '../lake/table.ts';
import { hintUrl, icebergRoot, metadataVersion } from '../publish/iceberg/locations.ts';
import { readManifestList } from '../publish/iceberg/manifest-list.ts';
import { readHint } from '../publish/iceberg/pointers.ts';
import { withoutExpired } from '../publish/iceberg/retention.ts';
import { type IcebergSnapshot, readState } from '../publish/iceberg/state.ts';
import { listAll, type ObjectInfo } from '../store/store.ts';

const LISTS_IN_FLIGHT = 16;

/** Takes the snapshots that the lake has let go out of the Iceberg table. It must come before their copies are deleted. */
export async function expireIcebergSnapshots(lake: Lake, table: Table): Promise<void> {
  const { body: state } = await readState(lake.store, table.url);
  if (!state && !tableSettings(lake.config, table.name).iceberg) return;
  // A publisher that was killed can have left the hint behind the state.
  let isUpToDate = (await readHint(lake.store, table.url))?.version === state?.version;
  const { lineage } = storedSnapshot(table, (await table.read()).body.state);
  if (isUpToDate && state?.table && lineage) {
    const kept = await withoutExpired(lake.store, lineage, state.table);
    isUpToDate = isDeepStrictEqual([kept, lineage.mark], [state.table, state.mark]);
  }
  if (!isUpToDate) await republish(lake, table, []);
}

/**
 * What lies in the Iceberg table's location that none of its snapshots needs, an engine's own commits included.
 * Undefined while a claim is open, whose holder may be about to commit some of it. `expires` is for a dry run.
 */
export async function icebergGarbage(
  table: Table,
  graceMs: number,
  expires: (sequence: number) => boolean = () => false,
): Promise<ObjectInfo[] | undefined> {
  const { store, clock } = table.lake;
  const listed = await collect(listAll(store, `${icebergRoot(table.url)}/`));
  if (listed.length === 0) return [];
  if ((await table.read()).body.claims.length > 0) return undefined;
  const { body: state } = await readState(store, table.url);
  const snapshots = (state?.table?.snapshots ?? []).filter(({ mark }) => !expires(mark.sequence));
  const needed = await mapConcurrently(snapshots, LISTS_IN_FLIGHT, (snapshot) => filesOf(table, snapshot));
  const named = new Set([...needed.flat(), hintUrl(table.url)]);
  // A catalog that is behind may still point at any metadata file whose snapshot is kept.
  const firstVersion = snapshots[0]?.sequenceNumber ?? Number.POSITIVE_INFINITY;
  return listed.filter(
    ({ url, modifiedMs }) =>
      !named.has(url) &&
      (metadataVersion(table.url, url) ?? 0) < firstVersion &&
      (graceMs === 0 || modifiedMs < clock.now() - graceMs),
  );
}

async function filesOf({ lake }: Table, { manifestList }: IcebergSnapshot): Promise<string[]> {
  const manifests = (await readManifestList(lake.store, manifestList)) ?? [];
  return [manifestList, ...manifests.map(({ record }) => record.manifest_path)];
}
