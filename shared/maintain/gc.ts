import { collect, sumOf } from '../collections.ts';
import { republish } from '../commit/claims.ts';
import { Draft } from '../lake/draft.ts';
import { isCondemned, nextEpoch } from '../lake/epochs.ts';
import type { Head } from '../lake/head.ts';
import type { Lake } from '../lake/lake.ts';
import { copyOf, type KeyRangeRecord, rootsOf, type ServedRecord } from '../lake/records.ts';
import { NO_TABLE, type Table } from '../lake/table.ts';
import { HISTORY, historyKey, KEY_RANGES, SERVED } from '../lake/table-index.ts';
import { urlsInManifests } from '../publish/symlink/manifests.ts';
import { listAll, type ObjectInfo } from '../store/store.ts';
import { expireIcebergSnapshots, icebergGarbage } from './iceberg-gc.ts';

/** Longer than any query runs, and than any archive takes to ingest. */
export const DEFAULT_GRACE_MS = 24 * 60 * 60 * 1000;

export interface CleanUp {
  /** Snapshots that were superseded longer ago than this expire, unless pinned. */
  retainMs: number;
  /** Objects that nothing names are spared while they are younger than this. */
  graceMs: number;
  dryRun?: boolean;
}

export interface Collected {
  /** False if a claim was open, so that a manifest might still name what HEAD no longer does. */
  isDone: boolean;
  expiredSnapshots: number;
  objects: number;
  bytes: number;
}

/** Expires old snapshots, and deletes the copies, shards and other objects that nothing names. See epochs.ts. */
export async function collectGarbage(
  lake: Lake,
  table: Table,
  { retainMs, graceMs, dryRun }: CleanUp,
): Promise<Collected> {
  let isDone = true;
  let expiredSnapshots = 0;
  let garbage: ObjectInfo[] = [];
  let expires: ((sequence: number) => boolean) | undefined;
  await table.update(
    async ({ body: head }) => {
      isDone = head.claims.length === 0;
      garbage = [];
      if (!isDone) return undefined;
      const now = lake.clock.now();
      const draft = new Draft(table, head.state);
      const { roots, expired } = await expireSnapshots(draft, head, now - retainMs);
      expiredSnapshots = expired;
      if (dryRun) expires = (sequence) => draft.isEdited(HISTORY, historyKey(sequence));
      const objects = await lakeObjects(table);
      const urls = objects.map(({ url }) => url);
      const epoch = nextEpoch(head, urls, now, graceMs);
      const state = dryRun ? head.state : await draft.amend(epoch);
      const named = await namedObjects(table, [...rootsOf(state.snapshot), ...roots]);
      garbage = objects.filter(({ url }) => !named.has(url) && isCondemned(url, epoch));
      garbage = await exceptPinned(table, head, garbage);
      return dryRun || (expired === 0 && garbage.length === 0) ? undefined : { ...head, ...epoch, state };
    },
    dryRun ? undefined : await republish(lake, table),
  );
  if (isDone && table.name !== NO_TABLE) {
    if (!dryRun) await expireIcebergSnapshots(lake, table);
    const metadata = await icebergGarbage(table, graceMs, expires);
    isDone = metadata !== undefined;
    garbage = garbage.concat(metadata ?? []);
  }
  if (!dryRun && garbage.length > 0) await lake.store.delete(garbage.map(({ url }) => url));
  return { isDone, expiredSnapshots, objects: garbage.length, bytes: sumOf(garbage, ({ size }) => size) };
}

/** Drops snapshots from history, but for a note of those that changed the schema. Gives the roots that remain. */
async function expireSnapshots(
  draft: Draft,
  { pins }: Head,
  beforeMs: number,
): Promise<{ roots: string[]; expired: number }> {
  const roots: string[] = [];
  let expired = 0;
  for await (const [key, past] of draft.base.range(HISTORY)) {
    if (past.root === null) continue;
    if (past.supersededMs > beforeMs || pins.some(({ sequence }) => sequence === past.sequence))
      roots.push(...rootsOf(past));
    else {
      draft.set(HISTORY, key, past.schemaChanges.length > 0 ? { ...past, root: null } : undefined);
      expired++;
    }
  }
  return { roots, expired };
}

async function namedObjects(table: Table, roots: readonly string[]): Promise<Set<string>> {
  const shards = new Set<string>();
  const named = new Set<string>();
  for (const root of roots) {
    for await (const entries of table.tree.visit(root, shards)) {
      for (const [key, value] of entries) {
        if (key.startsWith(SERVED.prefix) && copyOf(value as ServedRecord))
          named.add(table.servedUrl(value as ServedRecord));
        const { tombstones } = key.startsWith(KEY_RANGES.prefix) ? (value as KeyRangeRecord) : {};
        if (tombstones) named.add(table.servedUrl(tombstones));
      }
    }
  }
  for (const name of shards) for (const url of await table.tree.urlsOf(name)) named.add(url);
  return named;
}

/** A purge amends a pin's snapshot before it rewrites the pin's manifests, which name the earlier copies meanwhile. */
async function exceptPinned(table: Table, { pins }: Head, garbage: ObjectInfo[]): Promise<ObjectInfo[]> {
  if (!garbage.some(({ url }) => url.startsWith(`${table.dataUrl}/`))) return garbage;
  const byUrl = new Map(garbage.map((object) => [object.url, object]));
  for (const { location } of pins) {
    for await (const url of urlsInManifests(table.lake.store, location)) byUrl.delete(url);
  }
  return [...byUrl.values()];
}

async function lakeObjects(table: Table): Promise<ObjectInfo[]> {
  const folders = [table.dataUrl, table.shardsUrl, table.scratchUrl];
  return (await Promise.all(folders.map((folder) => collect(listAll(table.lake.store, `${folder}/`))))).flat();
}
