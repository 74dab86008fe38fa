/** Snappy's format is a length and then commands: a literal gives bytes, and a copy repeats some from further back. */
import { type ByteBuffer, viewOf } from './byte-buffer.ts';

const LITERAL = 0;
/** Of 4 to 11 bytes, from less than 2 kB back. */
const NEAR_COPY = 1;
const FAR_COPY = 2;
const MAX_SHORT_LITERAL = 60;
const MAX_COPY = 64;
const MAX_OFFSET = 0xffff;
/** Most pages are one block. */
const BLOCK_BYTES = 1024 * 1024;
/** No match starts in a block's last bytes, so that whole words can be read without a look at its end. */
const MARGIN = 16;
/** A block this short is stored as it is, as it would save next to nothing. */
const MIN_SEARCHED_BYTES = 512;
/** The search takes longer steps after each so many misses, as a power of two. */
const PATIENCE = 3;
const HASH_BITS = 15;

const compressBlock = blockCompressor();

/**
 * In text, four bytes often repeat by chance. Such a match saves a byte or two, costs as much time as a long one, and
 * can hide one. So text is looked up by six bytes.
 */
export function writeSnappy(out: ByteBuffer, input: Uint8Array, isText: boolean): void {
  out.varint(input.length);
  for (let start = 0; start < input.length; start += BLOCK_BYTES) {
    out.append(compressBlock(input.subarray(start, start + BLOCK_BYTES), isText ? 0xffff : 0));
  }
}

/**
 * Its result is valid until the next call. Blocks are copied into arrays that never change, which V8 then need not
 * check at every turn of a loop: that is a fifth faster than working in place.
 */
function blockCompressor(): (block: Uint8Array, mask: number) => Uint8Array {
  const input = new Uint8Array(BLOCK_BYTES + MARGIN);
  const output = new Uint8Array(2 * BLOCK_BYTES);
  const source = viewOf(input);
  const target = viewOf(output);
  /** By the hash of some bytes: the low half of the position at which they were last seen. */
  const lastSeen = new Uint16Array(1 << HASH_BITS);

  /** The hash is of four bytes, and of what `mask` keeps of the next four. Like the others, it returns where it ends. */
  function writeCommands(length: number, mask: number): number {
    const limit = length - MARGIN;
    let written = 0;
    let done = 0;
    let misses = 0;
    for (let at = 1; at < limit; ) {
      const word = source.getInt32(at, true);
      const hash = Math.imul(word, 0x1e35a7bd) ^ Math.imul(source.getInt32(at + 4, true) & mask, 0x2c1b3c6d);
      const slot = hash >>> (32 - HASH_BITS);
      const offset = ((at - 1 - lastSeen[slot]) & MAX_OFFSET) + 1;
      lastSeen[slot] = at;
      if (source.getInt32(at - offset, true) !== word || offset > MAX_OFFSET) {
        at += 1 + (misses++ >> PATIENCE);
        continue;
      }
      const end = endOfMatch(at + 4, offset, limit);
      if (at > done) written = writeLiteral(written, done, at);
      written = writeCopy(written, offset, end - at);
      done = at = end;
      misses = 0;
    }
    return writeLiteral(written, done, length);
  }

  function endOfMatch(from: number, offset: number, limit: number): number {
    let end = from;
    for (; end < limit; end += 8) {
      const low = source.getInt32(end, true) ^ source.getInt32(end - offset, true);
      const high = source.getInt32(end + 4, true) ^ source.getInt32(end + 4 - offset, true);
      if ((low | high) !== 0) return end + zeroBytes(low) + (zeroBytes(high) & (0 - (zeroBytes(low) >> 2)));
    }
    return end;
  }

  /** The tag holds a short literal's length, or else says how many bytes after it do. */
  function writeLiteral(position: number, start: number, end: number): number {
    const count = end - start;
    const lengthBytes = ((MAX_SHORT_LITERAL - count) >> 31) & ((39 - Math.clz32(count - 1)) >> 3);
    const tag = LITERAL | ((Math.min(count, MAX_SHORT_LITERAL) - 1 + lengthBytes) << 2);
    target.setInt32(position, tag | ((count - 1) << 8), true);
    const first = position + 1 + lengthBytes;
    for (let index = 0; index < count; index += 8) {
      target.setInt32(first + index, source.getInt32(start + index, true), true);
      target.setInt32(first + index + 4, source.getInt32(start + index + 4, true), true);
    }
    return first + count;
  }

  function writeCopy(position: number, offset: number, count: number): number {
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

  return (block, mask) => {
    input.set(block);
    if (block.length <= MIN_SEARCHED_BYTES) return output.subarray(0, writeLiteral(0, 0, block.length));
    lastSeen.fill(0);
    return output.subarray(0, writeCommands(block.length, mask));
  };
}

/** How many of a little-endian word's bytes are zero before the first that is not. */
function zeroBytes(word: number): number {
  return (32 - Math.clz32(~word & (word - 1))) >> 3;
}
