import type { ColumnStats } from '../schema/stats.ts';
import type { DataType } from '../schema/types.ts';
import type { ByteBuffer } from './byte-buffer.ts';
import { type Physical, readScalar } from './physical.ts';

/** Where the least and the greatest value start, found without making a value of any other. */
interface Extremes {
  minAt: number;
  maxAt: number;
  maxBytes?: number;
  nanFree?: boolean;
}

const TOP_BIT = -0x80000000;

/** The stats of some PLAIN values (a byte for each boolean). */
export function statsOfPlain(plain: ByteBuffer, type: DataType, physical: Physical): ColumnStats {
  if (plain.length === 0) return {};
  const { minAt, maxAt, maxBytes, nanFree } = findExtremes(plain, physical);
  if (minAt < 0) return { nanFree };
  const valueAt = (at: number): Uint8Array =>
    physical.width > 0
      ? plain.bytes.subarray(at, at + physical.width)
      : plain.bytes.subarray(at + 4, at + 4 + plain.view.getInt32(at, true));
  const min = readScalar(valueAt(minAt), type);
  return { min, max: maxAt === minAt ? min : readScalar(valueAt(maxAt), type), maxBytes, nanFree };
}

function findExtremes(plain: ByteBuffer, { kind, width }: Physical): Extremes {
  const { buffer, byteOffset } = plain.bytes;
  switch (kind) {
    case 'boolean':
      return { minAt: Math.max(0, plain.contents().indexOf(0)), maxAt: Math.max(0, plain.contents().indexOf(1)) };
    case 'int32':
      return numberExtremes(plain.words());
    case 'float':
      return numberExtremes(new Float32Array(buffer, byteOffset, plain.length / width));
    case 'double':
      return numberExtremes(new Float64Array(buffer, byteOffset, plain.length / width));
    case 'int64':
      return int64Extremes(plain.words());
    case 'int128':
      return int128Extremes(plain, width);
    case 'bytes':
      return bytesExtremes(plain);
  }
}

function numberExtremes(values: Int32Array | Float32Array | Float64Array): Extremes {
  let min = Number.POSITIVE_INFINITY;
  let max = Number.NEGATIVE_INFINITY;
  let least = -1;
  let greatest = -1;
  let nanFree = true;
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    if (value > min && value < max) continue;
    if (Number.isNaN(value)) nanFree = false;
    if (value <= min) {
      min = value;
      least = index;
    }
    if (value >= max) {
      max = value;
      greatest = index;
    }
  }
  return { minAt: least * values.BYTES_PER_ELEMENT, maxAt: greatest * values.BYTES_PER_ELEMENT, nanFree };
}

function int64Extremes(words: Int32Array): Extremes {
  let least = 0;
  let greatest = 0;
  for (let index = 2; index < words.length; index += 2) {
    if (isLess(words, greatest, index)) greatest = index;
    if (isLess(words, index, least)) least = index;
  }
  return { minAt: least * 4, maxAt: greatest * 4 };
}

/** With its top bit flipped, a low word can be compared as a signed one. */
function isLess(words: Int32Array, a: number, b: number): boolean {
  const isLowLess = (words[a] ^ TOP_BIT) < (words[b] ^ TOP_BIT);
  return words[a + 1] < words[b + 1] || (words[a + 1] === words[b + 1] && isLowLess);
}

function int128Extremes({ view, length }: ByteBuffer, width: number): Extremes {
  const compare = (a: number, b: number): number =>
    view.getInt8(a) - view.getInt8(b) || compareBytes(view, a, b, width);
  let minAt = 0;
  let maxAt = 0;
  for (let at = width; at < length; at += width) {
    if (compare(at, minAt) < 0) minAt = at;
    else if (compare(at, maxAt) > 0) maxAt = at;
  }
  return { minAt, maxAt };
}

function bytesExtremes({ view, length }: ByteBuffer): Extremes {
  let minAt = 0;
  let maxAt = 0;
  let maxBytes = 0;
  let minHead = headOf(view, 0);
  let maxHead = minHead;
  for (let at = 0; at < length; ) {
    const size = view.getInt32(at, true);
    const head = headOf(view, at);
    maxBytes = Math.max(maxBytes, size);
    if (head >= maxHead && comparePrefixed(view, at, maxAt) > 0) {
      maxAt = at;
      maxHead = head;
    } else if (head <= minHead && comparePrefixed(view, at, minAt) < 0) {
      minAt = at;
      minHead = head;
    }
    at += 4 + size;
  }
  return { minAt, maxAt, maxBytes };
}

/** A value's first three bytes, filled up with zeros. They settle most comparisons. */
function headOf(view: DataView, at: number): number {
  const size = Math.min(view.getInt32(at, true), 3);
  return (view.getInt32(at + size) << (24 - 8 * size)) & 0xffffff;
}

function comparePrefixed(view: DataView, a: number, b: number): number {
  const sizeOfA = view.getInt32(a, true);
  const sizeOfB = view.getInt32(b, true);
  return compareBytes(view, a + 4, b + 4, Math.min(sizeOfA, sizeOfB)) || sizeOfA - sizeOfB;
}

function compareBytes(view: DataView, a: number, b: number, count: number): number {
  let done = 0;
  while (done + 4 <= count && view.getInt32(a + done, true) === view.getInt32(b + done, true)) done += 4;
  for (; done < count; done++) {
    const difference = view.getUint8(a + done) - view.getUint8(b + done);
    if (difference !== 0) return difference;
  }
  return 0;
}
