import { isDeepStrictEqual } from 'node:util';
import { collect } from '../collections.ts';
import { servesTheSame } from '../commit/claims.ts';
import { holdingOffCleanUp } from '../commit/guard.ts';
import { mapConcurrently } from '../concurrency.ts';
import { RefusedError } from '../errors.ts';
import { fingerprint } from '../fingerprint.ts';
import type { Guard } from '../lake/catalog.ts';
import { HISTORY_SUFFIX } from '../lake/current.ts';
import { DamagedTables } from '../lake/damaged-tables.ts';
import type { Head, Pin } from '../lake/head.ts';
import type { Lake } from '../lake/lake.ts';
import { snapshotOfFiles } from '../lake/listed.ts';
import type { ServedFile, Snapshot } from '../lake/snapshot.ts';
import { historySnapshot, snapshotState, storedSnapshot } from '../lake/stored.ts';
import type { Table, TableView } from '../lake/table.ts';
import { currentRoot, pinRoot } from '../publish/locations.ts';
import { writeManifests } from '../publish/symlink/manifests.ts';
import { planFiles } from '../query/plan.ts';
import { listAll, ObjectChangedError, ObjectMissingError } from '../store/store.ts';
import { pathBelow } from '../store/url.ts';
import { copySizes } from './copies.ts';

const REQUESTS_IN_FLIGHT = 16;

/** Why a pin is written. For a purge, the sources that are served in place are not checked. */
type Purpose = 'create' | 'repair' | 'purge';

export interface PinRequest {
  snapshot?: string;
  root?: string;
  where?: string;
  isHistory?: boolean;
  /** Copy the sources that are served in place, so that the pin outlives them. */
  copy?: boolean;
}

/** Writes a snapshot's manifests. The pin is recorded first, so that clean-up never takes what they name. */
export async function createPin(table: Table, request: PinRequest): Promise<{ pin: Pin; dataFileCount: number }> {
  const seen = await table.read();
  const { sequence, root } = (await snapshotState(table, seen, request.snapshot)).snapshot;
  // A table that is being dropped has a snapshot with no index, which history cannot keep.
  if (sequence === 0 || root === null) {
    throw new RefusedError(`Table ${table.name} has no snapshot to pin yet`, 'Pin it once a file has been published.');
  }
  const ownRoot = pinRoot(request.isHistory ? table.url + HISTORY_SUFFIX : table.url, String(sequence));
  const location = request.root ?? ownRoot;
  checkLocation(table, location, ownRoot);
  const earlier = seen.body.pins.find((other) => other.location === location);
  const isRepeat = earlier?.sequence === sequence && earlier.where === request.where;
  const hasCopies = request.copy || (isRepeat && earlier.copies !== undefined);
  const pin: Pin = {
    location,
    sequence,
    createdMs: isRepeat ? earlier.createdMs : table.lake.clock.now(),
    ...(request.isHistory && { isHistory: true }),
    ...(request.where !== undefined && { where: request.where }),
    ...(hasCopies && { copies: `pinned/${fingerprint([location, sequence, request.where])}` }),
  };

  // Until its manifests are replaced, the earlier pin at this location stays too.
  await table.update(async (latest) => {
    await snapshotState(table, latest, String(sequence));
    return latest.body.pins.some((other) => isSamePin(other, pin))
      ? undefined
      : { ...latest.body, pins: [...latest.body.pins, { ...pin, isUnsettled: true }] };
  }, seen);
  try {
    const dataFileCount = await writePin(table, pin, 'create');
    await changePins(table, (other) => (other.location !== location ? other : isSamePin(other, pin) ? pin : undefined));
    return { pin, dataFileCount };
  } catch (error) {
    if (error instanceof RefusedError && !(earlier && isSamePin(earlier, pin)))
      await changePins(table, (other) => (isSamePin(other, pin) ? undefined : other));
    throw error;
  }
}

/** Two tables' pins at one root would overwrite each other, at every repair too. */
export async function refuseOthersRoot(lake: Lake, table: Table, location: string): Promise<void> {
  const others = lake.tableNames.filter((name) => name !== table.name);
  await new DamagedTables().map(others, async (name) => {
    if (!(await lake.table(name).read()).body.pins.some((pin) => pin.location === location)) return;
    throw new RefusedError(
      `${location} holds a pin of table ${name}`,
      `Choose another root, or first run "landfall unpin ${name} ${location}".`,
    );
  });
}

/** Removes the manifests, then the record: the other way round, they could outlive their files. */
export async function releasePin(table: Table, { location, isUnsettled }: Pin): Promise<void> {
  await changePins(table, (other) => (other.location === location ? { ...other, isUnsettled: true } : other));
  const nothing = snapshotOfFiles({ table: table.name, id: '0', columns: [], partitionKeys: [] }, []);
  await writeManifests(table.lake.store, location, nothing, { isOwn: !isUnsettled });
  await changePins(table, (other) => (other.location === location ? undefined : other));
}

/** Whether the pin is still recorded, and no command has begun work at its location and not finished. */
export function isSettled({ pins }: Head, pin: Pin): boolean {
  const here = pins.filter(({ location }) => location === pin.location);
  return here.length === 1 && isSamePin(here[0], pin) && !here[0].isUnsettled;
}

/** The files that a pin's manifests name. */
export async function pinnedSnapshot(table: Table, view: TableView, pin: Pin): Promise<Snapshot> {
  const chosen = await chosenFiles(table, view, pin);
  if (!pin.copies) return chosen;
  const files = (await collect(chosen.files())).map((file) =>
    isInPlace(table, file) ? { ...file, url: pinnedCopyUrl(table, pin, file), etag: undefined } : file,
  );
  return snapshotOfFiles(chosen, files);
}

/**
 * Makes a pin's copies and manifests match its snapshot, and gives the number of files. A purge can take files out of
 * that snapshot meanwhile. What was written or refused is then out of date, so it starts again.
 */
export function writePin(table: Table, pin: Pin, purpose: Purpose): Promise<number> {
  const isRecorded = ({ body }: TableView): boolean => body.pins.some((other) => isSamePin(other, pin));
  return holdingOffCleanUp(table, async (seen, guard) => {
    if (!isRecorded(seen)) return 0;
    for (let view = seen; ; ) {
      const { snapshot } = await snapshotState(table, view, String(pin.sequence));
      const written = writePinOnce(table, view, pin, purpose, guard);
      await Promise.allSettled([written]);
      view = await table.read();
      if (!isRecorded(view)) return written;
      if (servesTheSame(snapshot, (await snapshotState(table, view, String(pin.sequence))).snapshot)) return written;
    }
  });
}

async function writePinOnce(table: Table, view: TableView, pin: Pin, purpose: Purpose, guard: Guard): Promise<number> {
  const { store } = table.lake;
  const files = await collect((await chosenFiles(table, view, pin)).files());
  const inPlace = files.filter((file) => isInPlace(table, file));
  if (purpose === 'create') await requireCopies(table, pin, files);
  if (purpose !== 'purge') await mapConcurrently(inPlace, REQUESTS_IN_FLIGHT, (file) => secure(table, pin, file));
  // A pin that was never finished may have a root that was never checked, so nothing is deleted there unchecked.
  const isOwn = purpose !== 'create' && !pin.isUnsettled;
  const { dataFileCount } = await writeManifests(store, pin.location, await pinnedSnapshot(table, view, pin), {
    isOwn,
    guard,
  });
  if (pin.copies) await deleteCopies(table, pin, new Set(inPlace.map((file) => pinnedCopyUrl(table, pin, file))));
  return dataFileCount;
}

/** A manifest that names a lost copy fails every query. */
async function requireCopies(table: Table, pin: Pin, files: readonly ServedFile[]): Promise<void> {
  const copies = files.filter((file) => !isInPlace(table, file));
  if (copies.length === 0) return;
  const sizes = await copySizes(table);
  const lost = copies.find(({ url, size }) => sizes.get(url) !== size);
  if (!lost) return;
  throw new RefusedError(
    `Snapshot ${pin.sequence} serves the copy ${lost.url}, which is missing or damaged`,
    'Restore that file, or scan and pin the current snapshot.',
  );
}

/** Checks that a source which is served in place is still the version in the snapshot, and copies it if asked. */
async function secure(table: Table, pin: Pin, file: ServedFile): Promise<void> {
  const { store } = table.lake;
  try {
    const url = pin.copies ? pinnedCopyUrl(table, pin, file) : file.url;
    const found = await store.stat(url);
    if (pin.copies && found?.size !== file.size) await store.write(url, store.stream(file.url, { ifMatch: file.etag }));
    else if (!pin.copies && (!found || found.etag !== (file.etag ?? found.etag))) throw new ObjectChangedError(url);
  } catch (error) {
    if (!(error instanceof ObjectChangedError || error instanceof ObjectMissingError)) throw error;
    throw new RefusedError(
      `Snapshot ${pin.sequence} serves ${file.url} in place, and that file has since been changed or deleted`,
      'Scan, and pin the current snapshot. With --copy, or "serve: copy" in the config, a pin outlives its sources.',
    );
  }
}

async function chosenFiles(table: Table, view: TableView, pin: Pin): Promise<Snapshot> {
  const state = await snapshotState(table, view, String(pin.sequence));
  const snapshot = pin.isHistory ? historySnapshot(table, state) : storedSnapshot(table, state);
  return pin.where === undefined ? snapshot : (await planFiles(snapshot, pin.where)).pruned;
}

/** Drops the pins of which `change` makes nothing, and their copies. */
async function changePins(table: Table, change: (pin: Pin) => Pin | undefined): Promise<void> {
  const dropped: Pin[] = [];
  const { body } = await table.update(async ({ body: head }) => {
    dropped.push(...head.pins.filter((pin) => !change(pin)));
    const pins = head.pins.flatMap((pin) => change(pin) ?? []);
    return isDeepStrictEqual(pins, head.pins) ? undefined : { ...head, pins };
  });
  for (const pin of dropped) {
    if (pin.copies && !body.pins.some(({ copies }) => copies === pin.copies)) await deleteCopies(table, pin, new Set());
  }
}

async function deleteCopies(table: Table, pin: Pin, except: ReadonlySet<string>): Promise<void> {
  const { store } = table.lake;
  const urls = (await collect(listAll(store, `${table.url}/${pin.copies}/`)))
    .map(({ url }) => url)
    .filter((url) => !except.has(url));
  if (urls.length > 0) await store.delete(urls);
}

function checkLocation(table: Table, location: string, ownRoot: string): void {
  const inLake = location === table.lake.url ? '' : pathBelow(table.lake.url, location);
  const isOwnArea =
    inLake !== undefined && /^$|^_landfall(\/|$)|^[^/]+\/(_landfall|_spectrum_manifest|data|pinned)(\/|$)/.test(inLake);
  const isOthersRoot =
    /^[^/]+\/_symlink_format_manifest($|\/(current|\d+)(\/|$))/.test(inLake ?? '') && location !== ownRoot;
  // Any folder at the top can become a table's, unless it starts with an underscore.
  const isTableFolder = /^[^_/][^/]*$/.test(inLake ?? '');
  if (isOwnArea || isOthersRoot || isTableFolder) {
    throw new RefusedError(
      `${location} is a place that the lake keeps for itself, as it does ${currentRoot(table.url)}`,
      `Choose a root that holds nothing else, such as a folder below ${table.lake.url}/_manifests.`,
    );
  }
}

function isInPlace(table: Table, file: ServedFile): boolean {
  return pathBelow(table.dataUrl, file.url) === undefined;
}

function pinnedCopyUrl(table: Table, pin: Pin, file: ServedFile): string {
  return `${table.url}/${pin.copies}/${fingerprint(file.partitionPath)}/${fingerprint([file.url, file.etag])}.parquet`;
}

function isSamePin(a: Pin, b: Pin): boolean {
  return (
    a.location === b.location &&
    a.sequence === b.sequence &&
    a.where === b.where &&
    a.copies === b.copies &&
    a.isHistory === b.isHistory
  );
}
