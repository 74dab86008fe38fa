import type { BytesColumn, Column, FixedColumn } from '../../../schema/batch.ts';
import type { DataType, Value } from '../../../schema/types.ts';
import { quickDouble } from './numbers.ts';
import { FRACTION, INTEGER, type Tape, TRUE } from './tape.ts';
import { decodeText, needsDecoding } from './text.ts';
import { DATE_LENGTH, MICROS_PER_DAY } from './times.ts';
import { type Convert, quickInteger } from './values.ts';

/** In place of a token, where a row has null or lacks the key. */
export const NO_VALUE = -1;

/** Makes a column from one token per row. It is good until the next call. */
export type BuildColumn = (tape: Tape, tokens: Int32Array) => Column;

/** A column's arrays, which are used again for each batch, and the general way to make one of its values. */
interface Room<Values> {
  values: Values;
  valid: Uint8Array;
  convert: Convert;
}

/** The usual spellings of the usual types go straight into typed arrays; `convert` takes all others. */
export function columnBuilder(type: DataType, convert: Convert, maxRows: number): BuildColumn {
  const valid = new Uint8Array(maxRows);
  const roomFor = <Values>(values: Values): Room<Values> => ({ values, valid, convert });
  switch (type.kind) {
    case 'string': {
      const [starts, ends] = [new Uint32Array(maxRows), new Uint32Array(maxRows)];
      return (tape, tokens) =>
        fillText({ layout: 'bytes', data: tape.window.bytes, starts, ends, valid }, tape, tokens);
    }
    case 'bigint':
    case 'timestamp': {
      const room = roomFor(new BigInt64Array(maxRows));
      return (tape, tokens) => fillInt64(room, tape, tokens, type.kind === 'timestamp');
    }
    case 'double':
      return fillDoubles.bind(null, roomFor(new Float64Array(maxRows)));
    case 'date':
      return fillDates.bind(null, roomFor(new Int32Array(maxRows)));
    case 'boolean':
      return fillBooleans.bind(null, roomFor(new Uint8Array(maxRows)));
    default:
      return (tape, tokens) => {
        const values: Value[] = [];
        for (const token of tokens) values.push(token === NO_VALUE ? null : convert(tape, token));
        return { layout: 'values', values };
      };
  }
}

function fillText(column: BytesColumn & { valid: Uint8Array }, tape: Tape, tokens: Int32Array): BytesColumn {
  const { starts, ends, valid } = column;
  const { window } = tape;
  for (let row = 0; row < tokens.length; row++) {
    const token = tokens[row];
    valid[row] = Number(token !== NO_VALUE);
    if (token === NO_VALUE) continue;
    const isDecoded = needsDecoding(tape.kind(token));
    starts[row] = tape.start(token) + (isDecoded ? window.shadow : 0);
    ends[row] = isDecoded ? decodeText(tape, token) : tape.end(token);
  }
  return column;
}

function fillInt64(
  { values, valid, convert }: Room<BigInt64Array>,
  tape: Tape,
  tokens: Int32Array,
  isTime: boolean,
): FixedColumn {
  const words = new Int32Array(values.buffer);
  for (let row = 0; row < tokens.length; row++) {
    const token = tokens[row];
    valid[row] = Number(token !== NO_VALUE);
    if (token === NO_VALUE) continue;
    const quick = quickInteger(tape, token, isTime);
    if (Number.isNaN(quick)) {
      const value = convert(tape, token);
      if (value === null) valid[row] = 0;
      else values[row] = value as bigint;
    } else {
      words[2 * row] = quick | 0;
      words[2 * row + 1] = Math.floor(quick * 2 ** -32);
    }
  }
  return { layout: 'fixed', values, valid };
}

function fillDoubles({ values, valid, convert }: Room<Float64Array>, tape: Tape, tokens: Int32Array): FixedColumn {
  const { bytes } = tape.window;
  for (let row = 0; row < tokens.length; row++) {
    const token = tokens[row];
    valid[row] = Number(token !== NO_VALUE);
    if (token === NO_VALUE) continue;
    const isPlain = tape.kind(token) === FRACTION || tape.kind(token) === INTEGER;
    values[row] = isPlain ? quickDouble(bytes, tape.start(token), tape.end(token)) : Number.NaN;
    if (Number.isNaN(values[row])) store(values, valid, row, convert(tape, token));
  }
  return { layout: 'fixed', values, valid };
}

function fillDates({ values, valid, convert }: Room<Int32Array>, tape: Tape, tokens: Int32Array): FixedColumn {
  for (let row = 0; row < tokens.length; row++) {
    const token = tokens[row];
    valid[row] = Number(token !== NO_VALUE);
    if (token === NO_VALUE) continue;
    const isDay = tape.end(token) - tape.start(token) === DATE_LENGTH;
    const micros = isDay ? quickInteger(tape, token, true) : Number.NaN;
    if (Number.isNaN(micros)) store(values, valid, row, convert(tape, token));
    else values[row] = micros / MICROS_PER_DAY;
  }
  return { layout: 'fixed', values, valid };
}

function fillBooleans({ values, valid, convert }: Room<Uint8Array>, tape: Tape, tokens: Int32Array): FixedColumn {
  for (let row = 0; row < tokens.length; row++) {
    const token = tokens[row];
    valid[row] = Number(token !== NO_VALUE);
    if (token === NO_VALUE) continue;
    if (tape.kind(token) > TRUE) store(values, valid, row, convert(tape, token));
    else values[row] = Number(tape.kind(token) === TRUE);
  }
  return { layout: 'fixed', values, valid };
}

function store(values: Float64Array | Int32Array | Uint8Array, valid: Uint8Array, row: number, value: Value): void {
  if (value === null) valid[row] = 0;
  else values[row] = Number(value);
}
