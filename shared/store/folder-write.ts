import {
  type BigIntStats,
  closeSync,
  existsSync,
  fstatSync,
  fsync,
  futimesSync,
  openSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { promisify } from 'node:util';
import { Draft, LockLostError, removeIfEmpty, UniqueDraft } from './folder-draft.ts';
import { folderError, hasCode, pathOf } from './folder-path.ts';
import { etagOf, statFile } from './folder-read.ts';
import { ObjectChangedError, ObjectExistsError, type WriteOptions } from './store.ts';
import { folderOf } from './url.ts';

const flush = promisify(fsync);

type Body = Uint8Array | AsyncIterable<Uint8Array>;

/** Carries an error of the body itself past the handling of the disk's errors. */
class BodyFailure extends Error {}

export async function writeFile(
  url: string,
  body: Body,
  options: WriteOptions,
): Promise<{ etag: string; size: number }> {
  const path = pathOf(url);
  let newFolders: string[] = [];
  for (;;) {
    try {
      newFolders = missingFoldersAbove(path);
      const stats = await replace(url, body, options);
      if (options.ifAbsent || options.ifMatch !== undefined) {
        for (const entry of [path, ...newFolders]) await flushFolder(`${folderOf(entry)}/`);
      }
      return { etag: etagOf(stats), size: Number(stats.size) };
    } catch (error) {
      if (error instanceof LockLostError && body instanceof Uint8Array) continue;
      for (const folder of newFolders) removeIfEmpty(folder);
      throw error instanceof BodyFailure ? error.cause : folderError(error, 'write', url);
    }
  }
}

async function replace(url: string, body: Body, options: WriteOptions): Promise<BigIntStats> {
  const path = pathOf(url);
  const draft = options.isUnique ? new UniqueDraft(path) : new Draft(path);
  let opened: number | undefined;
  try {
    const descriptor = draft.open();
    opened = descriptor;
    await fill(descriptor, body, options.signal);
    // Every write is flushed, or a power cut could leave a durable document that names an empty file.
    await flush(descriptor);
    options.signal?.throwIfAborted();
    return await draft.locked(() => {
      const previous = options.isUnique ? undefined : statFile(path);
      checkConditions(url, previous, options);
      if (!options.isUnique) stampAfter(descriptor, previous);
      draft.replaceFile();
      return fstatSync(descriptor, { bigint: true });
    }, options.signal);
  } finally {
    if (opened !== undefined) closeSync(opened);
    draft.discard();
  }
}

async function fill(descriptor: number, body: Body, signal?: AbortSignal): Promise<void> {
  let isWriting = false;
  try {
    for await (const chunk of body instanceof Uint8Array ? [body] : body) {
      isWriting = true;
      signal?.throwIfAborted();
      writeFileSync(descriptor, chunk);
      isWriting = false;
    }
  } catch (cause) {
    throw isWriting ? cause : new BodyFailure('The body failed', { cause });
  }
}

function checkConditions(url: string, previous: BigIntStats | undefined, { ifAbsent, ifMatch }: WriteOptions): void {
  if (ifAbsent && previous) throw new ObjectExistsError(url);
  if (ifMatch !== undefined && ifMatch !== (previous && etagOf(previous))) throw new ObjectChangedError(url);
}

/** Inodes are reused and a file system's clock may tick only every few milliseconds, so an ETag could come back. */
function stampAfter(descriptor: number, previous: BigIntStats | undefined): void {
  const nowMs = Date.now() + (performance.now() % 1);
  const justAfterMs = Number(previous?.mtimeNs ?? 0) / 1e6 + 0.01;
  const seconds = (justAfterMs > nowMs && justAfterMs < nowMs + 1000 ? justAfterMs : nowMs) / 1000;
  futimesSync(descriptor, seconds, seconds);
}

/** Deepest first. */
function missingFoldersAbove(path: string): string[] {
  const missing: string[] = [];
  for (let folder = folderOf(path); folder !== '' && !existsSync(folder); folder = folderOf(folder))
    missing.push(folder);
  return missing;
}

async function flushFolder(folder: string): Promise<void> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(folder, 'r');
    await flush(descriptor);
  } catch (error) {
    // The folder has been pruned since, or this system cannot flush folders.
    if (!hasCode(error, 'ENOENT', 'EINVAL', 'ENOTSUP', 'EPERM', 'EISDIR')) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export async function deleteFile(url: string, signal?: AbortSignal): Promise<void> {
  const path = pathOf(url);
  if (!statFile(path)) return;
  const draft = new Draft(path);
  try {
    draft.begin();
    await draft.locked(() => statFile(path) && draft.removeFile(), signal);
  } catch (error) {
    if (error instanceof LockLostError && existsSync(path)) return await deleteFile(url, signal);
    // A full disk has no room for a lock, and deleting is the way out of that.
    if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
    rmSync(path, { force: true });
  } finally {
    draft.discard();
    pruneAbove(path);
  }
}

/** As in S3, a folder lasts only while it holds something. Removal fails by itself if a writer got there first. */
function pruneAbove(path: string): void {
  const kept = ['', process.cwd(), homedir(), tmpdir()];
  let folder = folderOf(path);
  while (!kept.includes(folder) && removeIfEmpty(folder)) folder = folderOf(folder);
}
