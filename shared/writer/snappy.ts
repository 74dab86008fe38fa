/** Snappy's format is a length and then commands: a literal gives bytes, and a copy repeats some from further back. */
import type { ByteBuffer } from './byte-buffer.ts';

const LITERAL = 0;
/** Of 4 to 11 bytes, from less than 2 kB back. */
const NEAR_COPY = 1;
const FAR_COPY = 2;
const MAX_SHORT_LITERAL = 60;
const MAX_COPY = 64;
/** The last bytes are left to a literal, so that whole words can be read without a look at the end. */
const MARGIN = 16;
/** A page this short is stored as it is, as it would save next to nothing. */
const MIN_SEARCHED_BYTES = 512;
/** The search takes longer steps after each so many misses, as a power of two. */
const PATIENCE = 3;
const HASH_BITS = 14;

/** By the hash of some bytes: the low half of the position at which they were last seen. */
const lastSeen = new Uint16Array(1 << HASH_BITS);

/**
 * In text, four bytes often repeat by chance. Such a match saves a byte or two, costs as much time as a long one, and
 * can hide one. So text is looked up by six bytes.
 */
export function writeSnappy(out: ByteBuffer, input: ByteBuffer, isText: boolean): void {
  const { length } = input;
  out.varint(length);
  out.reserve(length + (length >> 2) + 2 * MARGIN);
  const done = length > MIN_SEARCHED_BYTES ? writeMatches(out, input.view, length - MARGIN, isText ? 0xffff : 0) : 0;
  if (done === length) return;
  out.length = writeLiteralTag(out.view, out.length, length - done);
  out.copy(input.view, done, length);
}

/** Writes commands up to the end of the last match, and returns that position. The mask picks from bytes 5 to 8. */
function writeMatches(out: ByteBuffer, source: DataView, limit: number, mask: number): number {
  const target = out.view;
  const table = lastSeen.fill(0);
  let written = out.length;
  let done = 0;
  let misses = 0;
  for (let at = 1; at < limit; ) {
    const word = source.getInt32(at, true);
    const hash = Math.imul(word, 0x1e35a7bd) ^ Math.imul(source.getInt32(at + 4, true) & mask, 0x2c1b3c6d);
    const slot = hash >>> (32 - HASH_BITS);
    const offset = ((at - 1 - table[slot]) & 0xffff) + 1;
    table[slot] = at;
    if (source.getInt32(at - offset, true) !== word || offset > 0xffff) {
      at += 1 + (misses++ >> PATIENCE);
      continue;
    }
    const end = endOfMatch(source, at + 4, offset, limit);
    while (at > done && at > offset && source.getUint8(at - 1) === source.getUint8(at - 1 - offset)) at--;
    if (at > done) written = writeLiteral(target, written, source, done, at);
    written = writeCopy(target, written, offset, end - at);
    done = at = end;
    misses = 0;
    out.length = written;
  }
  return done;
}

function endOfMatch(source: DataView, from: number, offset: number, limit: number): number {
  let end = from;
  for (; end < limit; end += 4) {
    const difference = source.getInt32(end, true) ^ source.getInt32(end - offset, true);
    if (difference !== 0) return end + ((31 - Math.clz32(difference & (0 - difference))) >> 3);
  }
  return end;
}

/** Like the two below, it may write a little past the position that it returns. */
function writeLiteral(target: DataView, position: number, source: DataView, start: number, end: number): number {
  const count = end - start;
  const first = writeLiteralTag(target, position, count);
  for (let index = 0; index < count; index += 8) {
    target.setInt32(first + index, source.getInt32(start + index, true), true);
    target.setInt32(first + index + 4, source.getInt32(start + index + 4, true), true);
  }
  return first + count;
}

/** The tag holds a short literal's length, or else says how many bytes after it do. */
function writeLiteralTag(target: DataView, position: number, count: number): number {
  const lengthBytes = ((MAX_SHORT_LITERAL - count) >> 31) & ((39 - Math.clz32(count - 1)) >> 3);
  target.setUint8(position, LITERAL | ((Math.min(count, MAX_SHORT_LITERAL) - 1 + lengthBytes) << 2));
  target.setInt32(position + 1, count - 1, true);
  return position + 1 + lengthBytes;
}

function writeCopy(target: DataView, position: number, offset: number, count: number): number {
  let at = position;
  for (let left = count; left > 0; left -= MAX_COPY) {
    const length = Math.min(left, MAX_COPY);
    // All ones or all zeros. A branch here would be mispredicted half of the time.
    const isNear = ((3 - length) & (length - 12) & (offset - 2048)) >> 31;
    const nearTag = NEAR_COPY | ((length - 4) << 2) | ((offset >> 8) << 5);
    const farTag = FAR_COPY | ((length - 1) << 2);
    target.setInt32(at, (isNear & nearTag) | (~isNear & farTag) | (offset << 8), true);
    at += 3 + isNear;
  }
  return at;
}
