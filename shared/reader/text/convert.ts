import { BadDataError } from '../../errors.ts';
import { type BytesColumn, type Column, type FixedColumn, nullColumn } from '../../schema/batch.ts';
import { parseScalar } from '../../schema/cast.ts';
import { type DataType, type Field, formatType, type Value } from '../../schema/types.ts';
import { skipSpaces, trimSpaces } from './ascii.ts';
import type { TextRows } from './cells.ts';
import { type DateOrder, type DateTimeParser, isZeroDate, NO_DAY } from './date-time.ts';
import { storeBooleans, storeDates, storeDoubles, storeIntegers, storeLong, storeTimestamps } from './fast-paths.ts';
import type { Parsers } from './inference.ts';
import type { Spelling } from './inferred.ts';
import { COMMA, NumberParser, POINT, parseNonFinite } from './number.ts';
import { type DateLayout, ISO_DATE, yearLast } from './plain-times.ts';
import { asNullWord, nullWordsWith, parseBoolean } from './words.ts';

/** Makes one column of each block of rows. It reuses its arrays from block to block. */
export type Converter = (rows: TextRows) => Column;

/** Stores a trimmed cell that is not null; false if it does not fit. */
type Store = (data: Buffer, start: number, end: number, row: number) => boolean;

/** Room for some rows of one type, and the way to fill it. */
export interface Target {
  values: FixedColumn['values'] | Value[];
  store: Store;
  /** Stores as many rows from `from` as a fast loop can, and returns the next. */
  storePlain?: (rows: TextRows, column: number, from: number) => number;
}

export function converterFor(
  field: Field,
  source: (Spelling & { position: number }) | undefined,
  parsers: Parsers,
): Converter {
  const { kind } = field.type;
  if (!source || kind === 'unknown') return (rows) => nullColumn(rows.count);
  if (kind === 'string' || kind === 'binary') return textConverter(source.position);

  const isDate = kind === 'date' || kind === 'timestamp';
  let target: Target | undefined;
  let valid = new Uint8Array(0);
  return (rows) => {
    if (!target || valid.length < rows.count) {
      valid = new Uint8Array(roomFor(rows));
      target = targetFor(field.type, valid.length, source, parsers.dateTime);
    }
    const { values, store } = target;
    if (Array.isArray(values)) values.fill(null);
    const { data, starts, ends, firstCells } = rows.scanner;
    const { nullWords } = parsers;
    const { position } = source;
    const storePlain = nullWords.mayLookTyped ? undefined : target.storePlain;
    let hasNulls = false;
    valid.fill(1);
    for (let row = 0; row < rows.count; row++) {
      let cell = firstCells[row] + position;
      if (storePlain && starts[cell] < ends[cell]) {
        row = storePlain(rows, position, row);
        if (row === rows.count) break;
        cell = firstCells[row] + position;
      }
      const start = skipSpaces(data, starts[cell], ends[cell]);
      const end = trimSpaces(data, start, ends[cell]);
      if (start === end || nullWords.has(data, start, end) || (isDate && isZeroDate(data, start, end))) {
        valid[row] = 0;
        hasNulls = true;
      } else if (!store(data, start, end, row)) {
        const word = asNullWord(data, start, end);
        throw misfit(field, rows.witness(row, position), word && nullWordsWith(word, nullWords.list));
      }
    }
    if (Array.isArray(values)) return { layout: 'values', values };
    return { layout: 'fixed', values, valid: hasNulls ? valid : null };
  };
}

/** Blocks vary a little, and a small file has only one. */
function roomFor(rows: TextRows): number {
  return rows.total === rows.count ? rows.count : 2 * rows.count;
}

function textConverter(position: number): Converter {
  let starts = new Uint32Array(0);
  let ends = starts;
  let valid = new Uint8Array(0);
  return (rows): BytesColumn => {
    if (valid.length < rows.count) {
      valid = new Uint8Array(roomFor(rows));
      starts = new Uint32Array(valid.length);
      ends = new Uint32Array(valid.length);
    }
    const { data, firstCells, quoted, starts: cellStarts, ends: cellEnds } = rows.scanner;
    let hasNulls = false;
    for (let row = 0; row < rows.count; row++) {
      const cell = firstCells[row] + position;
      starts[row] = cellStarts[cell];
      ends[row] = cellEnds[cell];
      const isNull = cellStarts[cell] === cellEnds[cell] && quoted[cell] === 0;
      valid[row] = isNull ? 0 : 1;
      hasNulls ||= isNull;
    }
    return { layout: 'bytes', data, starts, ends, valid: hasNulls ? valid : null };
  };
}

export function targetFor(type: DataType, size: number, spelling: Spelling, dateTime: DateTimeParser): Target {
  switch (type.kind) {
    case 'boolean':
      return booleans(new Uint8Array(size));
    case 'bigint':
      return longs(new BigInt64Array(size), spelling);
    case 'int':
      return ints(new Int32Array(size), spelling);
    case 'double':
      return doubles(new Float64Array(size), spelling);
    case 'float':
      return floats(new Float32Array(size), spelling);
    case 'decimal':
      return decimals(new Array<Value>(size), type, spelling);
    case 'date':
      return dates(new Int32Array(size), spelling, dateTime);
    case 'timestamp':
      return timestamps(new BigInt64Array(size), spelling, dateTime);
    default:
      return { values: new Array<Value>(size), store: () => false };
  }
}

const numeral = new NumberParser();

/** Where the mark is in doubt, only a numeral with neither mark is read. */
function parseNumber(data: Buffer, start: number, end: number, { decimalMark }: Spelling): boolean {
  if (!numeral.parse(data, start, end, decimalMark === ',' ? COMMA : POINT)) return false;
  return decimalMark !== undefined || (!numeral.hasMark && numeral.groupMark !== COMMA);
}

/** The slow, general way, for the numeral just parsed. */
function storeExactly(values: { [row: number]: unknown }, row: number, type: DataType): boolean {
  const value = parseScalar(numeral.toString(), type);
  if (value !== undefined) values[row] = value;
  return value !== undefined;
}

function storeNonFinite(values: Float32Array | Float64Array, row: number, value: number | undefined): boolean {
  if (value !== undefined) values[row] = value;
  return value !== undefined;
}

function booleans(values: Uint8Array): Target {
  const store: Store = (data, start, end, row) => {
    const value = parseBoolean(data, start, end);
    values[row] = value;
    return value >= 0;
  };
  return { values, store, storePlain: (rows, column, from) => storeBooleans(rows, column, from, values) };
}

function longs(values: BigInt64Array, spelling: Spelling): Target {
  const words = new Int32Array(values.buffer);
  const store: Store = (data, start, end, row) => {
    if (!parseNumber(data, start, end, spelling)) return false;
    if (numeral.fractionDigits !== numeral.exponent || !numeral.isSafeLong()) {
      return storeExactly(values, row, { kind: 'bigint' });
    }
    const sign = numeral.isNegative ? -1 : 1;
    storeLong(words, row, sign * numeral.head, numeral.tailScale, sign * numeral.tail);
    return true;
  };
  return { values, store, storePlain: (rows, column, from) => storeIntegers(rows, column, from, words) };
}

function ints(values: Int32Array, spelling: Spelling): Target {
  const store: Store = (data, start, end, row) => {
    if (!parseNumber(data, start, end, spelling)) return false;
    if (numeral.fractionDigits !== numeral.exponent || numeral.head >= 2 ** 31) {
      return storeExactly(values, row, { kind: 'int' });
    }
    values[row] = numeral.isNegative ? -numeral.head : numeral.head;
    return true;
  };
  return { values, store };
}

function doubles(values: Float64Array, spelling: Spelling): Target {
  const store: Store = (data, start, end, row) => {
    if (!parseNumber(data, start, end, spelling)) return storeNonFinite(values, row, parseNonFinite(data, start, end));
    values[row] = numeral.toDouble();
    return !Number.isNaN(values[row]);
  };
  if (spelling.decimalMark === undefined) return { values, store };
  const marks = spelling.decimalMark === '.' ? { decimal: POINT, group: COMMA } : { decimal: COMMA, group: POINT };
  return { values, store, storePlain: (rows, column, from) => storeDoubles(rows, column, from, marks, values) };
}

function floats(values: Float32Array, spelling: Spelling): Target {
  const store: Store = (data, start, end, row) =>
    parseNumber(data, start, end, spelling)
      ? storeExactly(values, row, { kind: 'float' })
      : storeNonFinite(values, row, parseNonFinite(data, start, end));
  return { values, store };
}

function decimals(values: Value[], type: DataType, spelling: Spelling): Target {
  const store: Store = (data, start, end, row) =>
    parseNumber(data, start, end, spelling) && storeExactly(values, row, type);
  return { values, store };
}

function dates(values: Int32Array, { dateOrder, firstYear }: Spelling, dateTime: DateTimeParser): Target {
  let layout = ISO_DATE;
  const store: Store = (data, start, end, row) => {
    if (!dateTime.parse(data, start, end, firstYear)) return false;
    layout = lastLayout(dateTime, dateOrder);
    values[row] = dateTime.days(dateOrder);
    return values[row] !== NO_DAY && dateTime.seconds === 0 && dateTime.micros === 0 && !dateTime.isTooFine;
  };
  if (dateTime.hasFormat()) return { values, store };
  return { values, store, storePlain: (rows, column, from) => storeDates(rows, column, from, layout, values) };
}

function timestamps(values: BigInt64Array, { dateOrder, firstYear }: Spelling, dateTime: DateTimeParser): Target {
  const words = new Int32Array(values.buffer);
  let layout = ISO_DATE;
  const store: Store = (data, start, end, row) => {
    if (!dateTime.parse(data, start, end, firstYear)) return false;
    layout = lastLayout(dateTime, dateOrder);
    const days = dateTime.days(dateOrder);
    storeLong(words, row, days * 86_400 + dateTime.seconds, 1_000_000, dateTime.micros);
    return days !== NO_DAY && !dateTime.isTooFine;
  };
  if (dateTime.hasFormat()) return { values, store };
  return { values, store, storePlain: (rows, column, from) => storeTimestamps(rows, column, from, layout, words) };
}

/** The layout of the date just parsed, which those after it are likely to share. */
function lastLayout({ orderSeparator }: DateTimeParser, order: DateOrder | undefined): DateLayout {
  return order && orderSeparator !== 0 ? yearLast(order, orderSeparator) : ISO_DATE;
}

/** `nullWords` is the setting's value under which the cell would be null, if it could stand for that. */
function misfit({ name, type }: Field, witness: string, nullWords: string | undefined): BadDataError {
  const spelling = type.kind === 'date' || type.kind === 'timestamp' ? '"dateFormat"' : '"decimalMark"';
  const settings = type.kind === 'boolean' ? '"nullWords"' : `${spelling} or "nullWords"`;
  const setting = nullWords ? `"nullWords" to ${nullWords} if it stands for null` : settings;
  return new BadDataError(
    `column ${name} holds ${witness}, which does not fit ${formatType(type)}`,
    `Correct the value; or, in the table's config, set ${setting}, or give ${name} a wider type under "columns".`,
  );
}
