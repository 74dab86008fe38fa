import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { snappyUncompressor } from 'hysnappy';
import { expect, it } from 'vitest';
import { ByteBuffer } from '../../shared/writer/byte-buffer.ts';
import { writeSnappy } from '../../shared/writer/snappy.ts';

const uncompress = snappyUncompressor();

/** Returns the compressed size, having checked that another's decoder gives the bytes back. */
function roundTrip(bytes, isText) {
  const out = new ByteBuffer();
  writeSnappy(out, bytes, isText);
  expect(Buffer.compare(uncompress(out.contents(), bytes.length), bytes)).toBe(0);
  return out.length;
}

const noise = (length, seed = '') => createHash('shake128', { outputLength: length }).update(`${seed}`).digest();

it.each([0, 1, 60, 61, 256, 257, 512, 513, 65_536, 65_537, 2 ** 20, 2 ** 20 + 1])(
  'keeps %i bytes of noise',
  (length) => {
    expect(roundTrip(noise(length), false)).toBeLessThan(length + 16 + length / 1000);
  },
);

it.each([1, 3, 4, 2047, 2048, 65_535])('shortens what repeats every %i bytes', (period) => {
  const bytes = Buffer.alloc(2_000_000, Buffer.alloc(period).fill(noise(period), 0, Math.min(period, 64)));
  for (const isText of [false, true]) expect(roundTrip(bytes, isText)).toBeLessThan(bytes.length / 10);
});

it.each([65_536, 65_537, 131_072])('copies nothing from %i bytes back, which is too far to say', (period) => {
  const bytes = Buffer.alloc(4 * period, Buffer.alloc(period).fill(noise(64), 0, 64));
  expect(roundTrip(bytes, false)).toBeLessThan(bytes.length / 10);
});

it('keeps any mix of repeats and new bytes', () => {
  const piece = fc.tuple(fc.oneof(fc.nat(14), fc.nat(300), fc.nat(70_000)), fc.nat(5));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), fc.boolean(), (pieces, isText) => {
      roundTrip(Buffer.concat(pieces.map(([length, seed]) => noise(length, seed))), isText);
    }),
  );
});
