import { mapConcurrently } from '../../concurrency.ts';
import { RefusedError } from '../../errors.ts';
import type { Guard } from '../../lake/catalog.ts';
import { type NamedFile, namedFiles } from '../../lake/listed.ts';
import type { Snapshot } from '../../lake/snapshot.ts';
import { readIfPresent, type Store } from '../../store/store.ts';
import { baseName } from '../../store/url.ts';
import { manifestPartition, manifestUrl, whyNotPublishable } from '../locations.ts';
import { digestOf } from './append.ts';
import { refuseUnsafeRoot } from './manifest-root.ts';
import type { PartitionObjects, PublishProblem } from './partition-objects.ts';
import { checkPartitionObjects, holdsBytes, listRoot, PARTITION_CONCURRENCY, strayUrls } from './partition-objects.ts';

/** Why a manifest cannot name this URL, so that the file must be served through a copy. */
export function whyNotServable(url: string): string | undefined {
  if (/[\r\n]/.test(url)) return 'its key holds a line break, which would split its line in a manifest';
  if (/\p{Cc}/u.test(url)) return 'its key holds a control character, which S3 cannot list to an engine';
  if (/\s$/.test(url)) return 'its key ends with a space, which engines do not accept';
  if (/^[_.]/.test(baseName(url))) return 'its name starts with "_" or ".", which engines take for hidden';
  return /(^|\/)\.{0,2}(\/|$)/.test(url.replace(/^[a-z0-9]+:\/\/\/?/, ''))
    ? 'its key has an empty, "." or ".." part, which engines would resolve to another key'
    : undefined;
}

export function symlinkManifests(root: string): PartitionObjects {
  return {
    root,
    noun: 'manifest',
    urlOf: (partitionPath) => manifestUrl(root, partitionPath),
    partitionOf: (url) => manifestPartition(root, url),
    render: renderManifest,
    tailFor: async (_, { size }, { files }) => ({ keptBytes: size, bytes: renderManifest(files) }),
    async lists(bytes, files) {
      const lines = Buffer.from(bytes).toString().split('\n');
      return lines.pop() === '' && digestOf(lines) === digestOf(files.map(({ url }) => url));
    },
  };
}

function renderManifest(files: readonly NamedFile[]): Uint8Array {
  const urls = new Set<string>();
  for (const { url } of files) {
    const fault = urls.has(url) ? 'it is listed twice, which would double its rows' : whyNotServable(url);
    if (fault !== undefined) {
      throw new RefusedError(`No manifest can name ${JSON.stringify(url)}: ${fault}`, 'Rewrite it under a plain key.');
    }
    urls.add(url);
  }
  return Buffer.from(`${[...urls].join('\n')}\n`);
}

/**
 * Makes `root` hold the snapshot's manifests and no others. Every check comes before the first write, so a refusal
 * changes nothing. An empty table has no manifest, which engines read as no rows. In a root that `isOwn`, a manifest is
 * replaced whatever it holds, and other objects are left alone.
 */
export async function writeManifests(
  store: Store,
  root: string,
  snapshot: Snapshot,
  { isOwn = false, guard }: { isOwn?: boolean; guard?: Guard } = {},
): Promise<{ dataFileCount: number }> {
  const manifests = symlinkManifests(root);
  const existing = await listRoot(store, root);
  if (!isOwn) await refuseUnsafeRoot(store, root, snapshot, [...existing.values()]);

  const paths = (await snapshot.partitions()).map(({ path }) => path);
  let dataFileCount = 0;
  const isCurrent = await mapConcurrently(paths, PARTITION_CONCURRENCY, async (path) => {
    const fault = whyNotPublishable(path);
    if (fault !== undefined) {
      throw new RefusedError(`No manifest can be written: ${fault}`, 'Partition the table by shorter, plain values.');
    }
    const files = await namedFiles(snapshot, path);
    dataFileCount += files.length;
    const bytes = renderManifest(files);
    const url = manifests.urlOf(path);
    return existing.get(url)?.size === bytes.length && (await holdsBytes(store, url, bytes));
  });

  // Stale ones go first: after a change of partition keys they name the same files as the new ones.
  const stale = strayUrls(manifests, existing.keys(), paths).filter((url) => manifests.partitionOf(url) !== undefined);
  if (stale.length > 0) await store.delete(stale, { signal: await guard?.() });
  const changed = paths.filter((_, index) => !isCurrent[index]);
  // Rendered again rather than kept, so that memory follows a partition's size and not the table's.
  await mapConcurrently(changed, PARTITION_CONCURRENCY, async (path) =>
    store.write(manifests.urlOf(path), renderManifest(await namedFiles(snapshot, path)), { signal: await guard?.() }),
  );
  return { dataFileCount };
}

export function checkManifests(store: Store, root: string, snapshot: Snapshot): Promise<PublishProblem[]> {
  return checkPartitionObjects(store, [symlinkManifests(root)], snapshot);
}

/** What the manifests under `root` name, whether or not they match a snapshot. */
export async function* urlsInManifests(store: Store, root: string): AsyncGenerator<string> {
  for (const url of (await listRoot(store, root)).keys()) {
    const found = manifestPartition(root, url) === undefined ? undefined : await readIfPresent(store, url);
    if (found) yield* new TextDecoder().decode(found.bytes).trimEnd().split('\n');
  }
}
