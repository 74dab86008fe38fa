/**
 * Nearly all cells are spelled the plainest way, and these loops take them at several times the speed of `NumberParser` and
 * `DateTimeParser`. Each runs down a column from row `from`, and returns the first row that it leaves to those two.
 */
import type { TextRows } from './cells.ts';
import { divideLong, EXACT_DIGITS, POWERS_OF_TEN } from './number.ts';
import { DAYS_BEFORE_1970, type DateLayout, dayAt, NO_OFFSET, offsetAt, secondAt } from './plain-times.ts';

/** In place of a mark that a numeral may not have. */
export const NO_MARK = -1;
export const MAX_FRACTION_DIGITS = POWERS_OF_TEN.length - 1;

/** The bytes before a numeral's fraction, and between its groups of three digits. */
export interface Marks {
  decimal: number;
  group: number;
}

/** The most digits seen before and after the point. */
export interface Widths {
  wholeDigits: number;
  fractionDigits: number;
  /** Bit n is set if some fraction has n digits. */
  fractionLengths: number;
  /** Some fraction of several digits ends in a zero. */
  hasTrailingZero: boolean;
}

const scratch = new Float64Array(1);

/** Like `-12` or `-1,234.50`: not zero-padded, and held exactly by a double. Empty cells are passed over. */
export function measureNumbers(rows: TextRows, column: number, from: number, marks: Marks, widths: Widths): number {
  const { data, starts, ends, firstCells } = rows.scanner;
  const { decimal, group } = marks;
  const { count } = rows;
  let { wholeDigits, fractionDigits, fractionLengths } = widths;
  let trailingZeros = 0;
  let row = from;
  for (; row < count; row++) {
    const cell = firstCells[row] + column;
    const end = ends[cell];
    if (starts[cell] === end) continue;
    const start = starts[cell] + Number(data[starts[cell]] === 0x2d);
    let point = skipDigits(data, start, end);
    let whole = point - start;
    if (whole === 0 || (data[start] === 0x30 && (whole > 1 || data[point] === group))) break;
    if (whole <= 3) for (; isGroupAt(data, point, end, group); point += 4) whole += 3;
    if (whole > EXACT_DIGITS) break;
    if (point < end) {
      const length = end - point - 1;
      if (data[point] !== decimal || length === 0) break;
      const isShort = whole + length <= EXACT_DIGITS;
      if (isShort ? skipDigits(data, point + 1, end) < end : !storeDouble(data, start, end, marks, scratch, 0)) break;
      fractionDigits = Math.max(fractionDigits, length);
      fractionLengths |= 1 << length;
      trailingZeros |= Number(data[end - 1] === 0x30) & Number(length > 1);
    }
    wholeDigits = Math.max(wholeDigits, whole);
  }
  widths.wholeDigits = wholeDigits;
  widths.fractionDigits = fractionDigits;
  widths.fractionLengths = fractionLengths;
  widths.hasTrailingZero ||= trailingZeros !== 0;
  return row;
}

function isGroupAt(data: Uint8Array, position: number, end: number, mark: number): boolean {
  return data[position] === mark && skipDigits(data, position + 1, end) === position + 4;
}

function skipDigits(data: Uint8Array, start: number, end: number): number {
  let position = start;
  while (position < end && (data[position] ^ 0x30) <= 9) position++;
  return position;
}

export function storeIntegers(rows: TextRows, column: number, from: number, words: Int32Array): number {
  const { data, starts, ends, firstCells } = rows.scanner;
  for (let row = from; row < rows.count; row++) {
    const cell = firstCells[row] + column;
    const end = ends[cell];
    const isNegative = data[starts[cell]] === 0x2d;
    let position = isNegative ? starts[cell] + 1 : starts[cell];
    if (position >= end || end - position > 15) return row;
    let value = 0;
    for (; position < end; position++) {
      const digit = data[position] ^ 0x30;
      if (digit > 9) return row;
      value = value * 10 + digit;
    }
    storeLong(words, row, isNegative ? 0 - value : value, 1, 0);
  }
  return rows.count;
}

export function storeDoubles(rows: TextRows, column: number, from: number, marks: Marks, values: Float64Array): number {
  const { data, starts, ends, firstCells } = rows.scanner;
  for (let row = from; row < rows.count; row++) {
    const cell = firstCells[row] + column;
    const isNegative = Number(data[starts[cell]] === 0x2d);
    if (!storeDouble(data, starts[cell] + isNegative, ends[cell], marks, values, row)) return row;
    values[row] *= 1 - 2 * isNegative;
  }
  return rows.count;
}

/** A numeral with no sign. False unless it is certain that the double prints as that numeral. */
function storeDouble(
  data: Uint8Array,
  start: number,
  end: number,
  marks: Marks,
  values: Float64Array,
  row: number,
): boolean {
  let head = 0;
  let position = start;
  for (; position < end && (data[position] ^ 0x30) <= 9; position++) head = head * 10 + (data[position] ^ 0x30);
  if (position === start) return false;
  if (position - start <= 3 && data[start] !== 0x30) {
    for (; isGroupAt(data, position, end, marks.group); position += 4) {
      head = head * 1000 + (data[position + 1] & 15) * 100 + (data[position + 2] & 15) * 10 + (data[position + 3] & 15);
    }
  }
  if (head >= 1e15 || (position < end && (data[position] !== marks.decimal || ++position === end))) return false;
  const scale = end - position;
  let tail = 0;
  let tailDigits = 0;
  for (; position < end; position++) {
    const digit = data[position] ^ 0x30;
    if (digit > 9) return false;
    if (head < 1e14) head = head * 10 + digit;
    else {
      tail = tail * 10 + digit;
      tailDigits++;
    }
  }
  if (scale > MAX_FRACTION_DIGITS || tailDigits > 4) return false;
  // With no tail both are exact, so the quotient is the nearest double.
  const divisor = POWERS_OF_TEN[scale];
  values[row] = tailDigits === 0 ? head / divisor : divideLong(head, POWERS_OF_TEN[tailDigits], tail, divisor);
  return tailDigits === 0 || !Number.isNaN(values[row]);
}

/** Without `values`, it only checks; so do the two below. */
export function storeBooleans(rows: TextRows, column: number, from: number, values?: Uint8Array): number {
  const { view, starts, ends, firstCells } = rows.scanner;
  for (let row = from; row < rows.count; row++) {
    const cell = firstCells[row] + column;
    const length = ends[cell] - starts[cell];
    if (length >> 1 !== 2) return row;
    // The first and the last four letters, in lower case: "true" and "true", or "fals" and "alse".
    const isFalse = length & 1;
    const first = view.getInt32(starts[cell]) | 0x20202020;
    const last = view.getInt32(ends[cell] - 4) | 0x20202020;
    if (first !== BOOLEAN_WORDS[isFalse] || last !== BOOLEAN_WORDS[2 * isFalse]) return row;
    if (values) values[row] = 1 - isFalse;
  }
  return rows.count;
}

const BOOLEAN_WORDS = Int32Array.from(['true', 'fals', 'alse'], (letters) => Buffer.from(letters).readInt32BE());

export function storeDates(
  rows: TextRows,
  column: number,
  from: number,
  layout: DateLayout,
  values?: Int32Array,
): number {
  const { view, starts, ends, firstCells } = rows.scanner;
  for (let row = from; row < rows.count; row++) {
    const cell = firstCells[row] + column;
    const day = ends[cell] - starts[cell] === 10 ? dayAt(view, starts[cell], layout) : -1;
    if (day < 0) return row;
    if (values) values[row] = day - DAYS_BEFORE_1970;
  }
  return rows.count;
}

/**
 * A date, a space or a `T`, and `15:04:05`; then perhaps up to six digits of fraction, and a zone: `Z`, `+01` or
 * `+01:00`. Given `hasZone`, it takes only the values that have one, or only those that do not.
 */
export function storeTimestamps(
  rows: TextRows,
  column: number,
  from: number,
  layout: DateLayout,
  words?: Int32Array,
  hasZone?: boolean,
): number {
  const { data, view, starts, ends, firstCells } = rows.scanner;
  for (let row = from; row < rows.count; row++) {
    const cell = firstCells[row] + column;
    const start = starts[cell];
    const end = ends[cell];
    if (end - start < 19 || (data[start + 10] !== 0x20 && data[start + 10] !== 0x54)) return row;
    const day = dayAt(view, start, layout);
    const second = secondAt(view, start + 11);
    if (day < 0 || second < 0) return row;
    let position = start + 19;
    let micros = 0;
    if (position < end && data[position] === 0x2e) {
      for (const last = Math.min(end, start + 26); ++position < last && (data[position] ^ 0x30) <= 9; ) {
        micros = micros * 10 + (data[position] ^ 0x30);
      }
      if (position === start + 20) return row;
      micros *= MICROS_PER_UNIT[position - start - 20];
    }
    if (hasZone !== undefined && hasZone !== position < end) return row;
    const offset = position === end ? 0 : offsetAt(view, position, end);
    if (offset === NO_OFFSET) return row;
    if (words) storeLong(words, row, (day - DAYS_BEFORE_1970) * 86_400 + second - offset, 1_000_000, micros);
  }
  return rows.count;
}

/** By the number of digits in a fraction of a second. */
const MICROS_PER_UNIT = Int32Array.of(0, 100_000, 10_000, 1000, 100, 10, 1);

/** Writes `head * scale + tail` as two 32-bit words, since a BigInt for each cell would be slow. */
export function storeLong(words: Int32Array, row: number, head: number, scale: number, tail: number): void {
  const headHigh = Math.floor(head * 2 ** -32);
  const low = (head - headHigh * 2 ** 32) * scale + tail;
  words[2 * row] = low;
  words[2 * row + 1] = headHigh * scale + Math.floor(low * 2 ** -32);
}
