import type { Content, RandomAccess } from '../formats/format.ts';

/** Bytes that may be read from any position, though going back or far ahead can be costly. */
export interface Bytes {
  /** Some of the bytes from `position` on; none only at the end. The caller must not change them. */
  chunkAt(position: number): Promise<Uint8Array>;
  /** Present when all of them are in memory. */
  whole?: Uint8Array;
  /** Present when any range is cheap to reach. */
  direct?: RandomAccess;
}

/** Up to this size a file is kept in memory, and of a larger one, this much of its start. */
export const IN_MEMORY_BYTES = 4 * 1024 * 1024;

export const NO_BYTES: Uint8Array = Buffer.alloc(0);

export function bytesInMemory(whole: Uint8Array): Required<Bytes> {
  return {
    whole,
    chunkAt: async (position) => whole.subarray(position),
    direct: { size: whole.length, read: async (start, end) => whole.subarray(start, end) },
  };
}

export function contentInMemory(whole: Uint8Array, name: string): Content {
  return { name, stream: () => inOneChunk(whole), randomAccess: async () => bytesInMemory(whole).direct };
}

async function* inOneChunk(whole: Uint8Array): AsyncGenerator<Uint8Array> {
  if (whole.length > 0) yield whole;
}

/** The bytes from `start` up to `end`, or as many as there are. */
export async function* streamOf(bytes: Bytes, start = 0, end = Infinity): AsyncGenerator<Uint8Array> {
  for (let position = start; position < end; ) {
    const chunk = await bytes.chunkAt(position);
    if (chunk.length === 0) return;
    yield chunk.length > end - position ? chunk.subarray(0, end - position) : chunk;
    position += chunk.length;
  }
}

/** The bytes from `start` up to `end`, or as many as there are, in one piece. */
export async function rangeOf(bytes: Bytes, start: number, end: number): Promise<Buffer> {
  if (end <= start) return asBuffer(NO_BYTES);
  const first = await bytes.chunkAt(start);
  if (bytes.whole || first.length >= end - start) return asBuffer(first).subarray(0, end - start);
  const chunks = [first];
  for await (const chunk of streamOf(bytes, start + first.length, end)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The index of the first byte that is not zero, or -1. */
export function firstNonZero(bytes: Uint8Array): number {
  for (let index = 0; index < bytes.length; index++) if (bytes[index] !== 0) return index;
  return -1;
}

/** The position of the first byte from `start` on that is not zero, or undefined if only padding is left. */
export async function skipZeros(bytes: Bytes, start: number): Promise<number | undefined> {
  let position = start;
  for await (const chunk of streamOf(bytes, start)) {
    const index = firstNonZero(chunk);
    if (index >= 0) return position + index;
    position += chunk.length;
  }
  return undefined;
}

/** A part of `bytes`, counted from its own start. */
export function sliceOf(bytes: Bytes, start: number, end: number): Bytes {
  return {
    chunkAt: async (position) =>
      start + position < end ? (await bytes.chunkAt(start + position)).subarray(0, end - start - position) : NO_BYTES,
  };
}
