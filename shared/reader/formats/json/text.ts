import { firstMarked } from '../../text/ascii.ts';
import { ARRAY, ESCAPED_STRING, isString, type Tape } from './tape.ts';
import type { Window } from './window.ts';

const BACKSLASH = 0x5c;
const QUOTE = 0x22;
const LETTER_U = 0x75;

/** By the byte after a backslash, the byte that the two stand for; else 0. */
export const ESCAPED_BYTES = Uint8Array.from({ length: 256 }, (_, byte) =>
  '"\\/\b\f\n\r\t'.charCodeAt('"\\/bfnrt'.indexOf(String.fromCharCode(byte))),
);
export const HEX_VALUES = Int8Array.from({ length: 256 }, (_, byte) =>
  '0123456789abcdef'.indexOf(String.fromCharCode(byte).toLowerCase()),
);

/** Whether a token's text differs from its bytes in the window. */
export function needsDecoding(kind: number): boolean {
  return kind >= ESCAPED_STRING;
}

/**
 * Writes the text of such a token in the window's shadow, and returns where it ends. That of a
 * container is its JSON with no space between tokens. Neither is longer than its spelling.
 */
export function decodeText(tape: Tape, token: number): number {
  const { window } = tape;
  const decode = tape.kind(token) >= ARRAY ? compact : resolveEscapes;
  return decode(window, tape.start(token), tape.end(token), tape.start(token) + window.shadow);
}

/** A value as text: a string's content, a number's own spelling, a container's JSON. */
export function textOf(tape: Tape, token: number): string {
  const { window } = tape;
  return needsDecoding(tape.kind(token))
    ? window.copyText(tape.start(token) + window.shadow, decodeText(tape, token))
    : window.text(tape.start(token), tape.end(token));
}

/** The start of a value as the file spells it, on one line, for messages. */
export function spellingOf(tape: Tape, token: number): string {
  const quotes = Number(isString(tape.kind(token)));
  const start = tape.start(token) - quotes;
  const text = tape.window.copyText(start, Math.min(tape.end(token) + quotes, start + 256)).replace(/[\t\r\n]\s*/g, '');
  return text.length > 60 ? `${text.slice(0, 57).replace(/[\ud800-\udbff]$/, '')}...` : text;
}

/** Whether an escaped string holds half of a surrogate pair, which no UTF-8 can. */
export function hasLoneSurrogate(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) {
    if (bytes[at] !== BACKSLASH || bytes[++at] !== LETTER_U) continue;
    const point = codePointAt(bytes, at - 1);
    if (isSurrogate(point)) return true;
    at += point > 0xffff ? 10 : 4;
  }
  return false;
}

function resolveEscapes({ bytes, view }: Window, start: number, end: number, target: number): number {
  let out = target;
  for (let at = start; at < end; ) {
    if (bytes[at] !== BACKSLASH && at + 4 > end) {
      bytes[out++] = bytes[at++];
    } else if (bytes[at] !== BACKSLASH) {
      // Four bytes are written, and those before any backslash are kept.
      const word = view.getInt32(at, true);
      const backslashes = ((word ^ 0x5c5c5c5c) - 0x01010101) & ~word & 0x80808080;
      const count = firstMarked(backslashes);
      view.setInt32(out, word, true);
      out += count;
      at += count;
    } else if (bytes[at + 1] !== LETTER_U) {
      bytes[out++] = ESCAPED_BYTES[bytes[at + 1]];
      at += 2;
    } else {
      const point = codePointAt(bytes, at);
      if (isSurrogate(point)) {
        // It stays as spelled: a replacement character would lose it.
        bytes[out++] = bytes[at++];
      } else {
        out = writeUtf8(bytes, out, point);
        at += point > 0xffff ? 12 : 6;
      }
    }
  }
  return out;
}

/** Reads `\uXXXX`, or two of them that make a pair. */
function codePointAt(bytes: Uint8Array, at: number): number {
  const first = codeUnitAt(bytes, at);
  if (first >> 10 !== 0xd800 >> 10 || bytes[at + 6] !== BACKSLASH || bytes[at + 7] !== LETTER_U) return first;
  const second = codeUnitAt(bytes, at + 6);
  return second >> 10 === 0xdc00 >> 10 ? 0x10000 + ((first & 0x3ff) << 10) + (second & 0x3ff) : first;
}

/** Negative unless four hexadecimal digits follow the `\u`. */
export function codeUnitAt(bytes: Uint8Array, at: number): number {
  const high = (HEX_VALUES[bytes[at + 2]] << 4) | HEX_VALUES[bytes[at + 3]];
  return (high << 8) | (HEX_VALUES[bytes[at + 4]] << 4) | HEX_VALUES[bytes[at + 5]];
}

export function isSurrogate(point: number): boolean {
  return point >= 0xd800 && point <= 0xdfff;
}

function writeUtf8(bytes: Uint8Array, at: number, point: number): number {
  const trailing = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  bytes[at] = trailing === 0 ? point : (0xff80 >> trailing) | (point >> (6 * trailing));
  for (let index = 1; index <= trailing; index++)
    bytes[at + index] = 0x80 | ((point >> (6 * (trailing - index))) & 0x3f);
  return at + 1 + trailing;
}

function compact({ bytes }: Window, start: number, end: number, target: number): number {
  let out = target;
  let inString = false;
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte <= 0x20 && !inString) continue;
    bytes[out++] = byte;
    if (byte === QUOTE) inString = !inString;
    else if (byte === BACKSLASH) bytes[out++] = bytes[++at];
  }
  return out;
}
