import type { Store } from '../../store/store.ts';
import { baseName } from '../../store/url.ts';
import type { Content, RandomAccess } from '../formats/format.ts';
import { NO_BYTES } from './bytes.ts';

interface StoredObject {
  url: string;
  size: number;
  etag?: string;
}

/** As much of an object's end as holds an ordinary footer. */
export const TAIL_BYTES = 64 * 1024;

/** Up to this size, one request for all of an object is cheaper than several for its parts. */
export const SMALL_OBJECT_BYTES = 1024 * 1024;

/** An object's bytes as they are. Given an ETag, every read is of that version or fails. */
export function objectContent(store: Store, object: StoredObject): Content {
  const ranges = objectRanges(store, object);
  return {
    name: baseName(object.url),
    stream: () => streamObject(store, object, ranges),
    randomAccess: async () => ranges,
  };
}

async function* streamObject(
  store: Store,
  { url, size, etag }: StoredObject,
  ranges: RandomAccess,
): AsyncGenerator<Uint8Array> {
  if (size > SMALL_OBJECT_BYTES) yield* store.stream(url, { ifMatch: etag });
  else if (size > 0) yield await ranges.read(0, size);
}

/** Ranged reads that fetch the object's tail only once, and likewise all of a small object. */
export function objectRanges(store: Store, { url, size, etag }: StoredObject): RandomAccess {
  const tailStart = Math.max(0, size - TAIL_BYTES);
  const kept = new Map<number, Promise<Uint8Array>>();

  async function fetch(start: number, end: number): Promise<Uint8Array> {
    return (await store.read(url, { range: { start, end }, ifMatch: etag })).bytes;
  }

  function keptFrom(start: number): Promise<Uint8Array> {
    let bytes = kept.get(start);
    if (!bytes) {
      bytes = fetch(start, size);
      kept.set(start, bytes);
      bytes.catch(() => kept.delete(start));
    }
    return bytes;
  }

  async function read(start: number, end: number): Promise<Uint8Array> {
    if (start >= Math.min(end, size)) return NO_BYTES;
    if (start < tailStart && size > SMALL_OBJECT_BYTES) return fetch(start, end);
    const from = start < tailStart || kept.has(0) ? 0 : tailStart;
    return (await keptFrom(from)).subarray(start - from, end - from);
  }

  return { size, read };
}
