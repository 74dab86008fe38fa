/** The metadata file and the version hint, by which readers with no catalog find the table. Both follow the state. */
import { collect } from '../../collections.ts';
import { listAll, ObjectChangedError, ObjectExistsError, readIfPresent, type Store } from '../../store/store.ts';
import { holdsBytes } from '../symlink/partition-objects.ts';
import { hintUrl, metadataFolder, metadataUrl, metadataVersion } from './locations.ts';
import { renderMetadata } from './metadata.ts';
import type { IcebergCommit } from './next-table.ts';
import type { IcebergState } from './state.ts';

type Writer = Pick<IcebergCommit, 'store' | 'guard' | 'tableUrl'>;

/** A version that someone else has used: an engine, a later publisher, or whoever damaged its file. */
export interface Taken {
  version: number;
  isHinted: boolean;
}

/**
 * Writes the state's metadata file, and moves the hint forward to it. A table that is withdrawn loses its metadata
 * files, and its hint names a version that has none. Were the hint deleted, a stalled publisher could put an old one back.
 */
export async function writePointers(writer: Writer, state: IcebergState): Promise<Taken | undefined> {
  const { store, tableUrl } = writer;
  const { version, table } = state;
  for (;;) {
    const hint = await readHint(store, tableUrl);
    if (hint && hint.version > version) return { version: hint.version, isHinted: true };
    if (table) {
      const [url, bytes] = [metadataUrl(tableUrl, version), renderMetadata(tableUrl, state, table)];
      const isWritten = hint?.version === version && (await holdsBytes(store, url, bytes));
      if (!isWritten && !(await replace(writer, url, bytes)) && !(await holdsBytes(store, url, bytes))) {
        return { version, isHinted: false };
      }
    } else await removeMetadata(writer, version);
    if (hint?.version === version) return undefined;
    if (await replace(writer, hintUrl(tableUrl), Buffer.from(String(version)), hint?.etag)) return undefined;
  }
}

/** A hint that is no number counts as version 0. */
export async function readHint(store: Store, tableUrl: string): Promise<{ version: number; etag: string } | undefined> {
  const found = await readIfPresent(store, hintUrl(tableUrl));
  if (!found) return undefined;
  const text = Buffer.from(found.bytes).toString().trim();
  return { version: /^\d{1,15}$/.test(text) ? Number(text) : 0, etag: found.etag };
}

/** Replaces this version of an object, or with no `etag` creates it. False if another write came first. */
async function replace({ store, guard }: Writer, url: string, bytes: Uint8Array, etag?: string): Promise<boolean> {
  try {
    await store.write(url, bytes, { ...(etag ? { ifMatch: etag } : { ifAbsent: true }), signal: await guard() });
    return true;
  } catch (error) {
    if (error instanceof ObjectExistsError || error instanceof ObjectChangedError) return false;
    throw error;
  }
}

/** Some readers take the highest version in the folder, so all go. */
async function removeMetadata({ store, guard, tableUrl }: Writer, lastVersion: number): Promise<void> {
  const listed = await collect(listAll(store, `${metadataFolder(tableUrl)}/v`));
  const urls = listed.flatMap(({ url }) => ((metadataVersion(tableUrl, url) ?? Infinity) <= lastVersion ? url : []));
  if (urls.length > 0) await store.delete(urls, { signal: await guard() });
}
