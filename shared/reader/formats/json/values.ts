import { BadDataError, excerpt } from '../../../errors.ts';
import { parseScalar } from '../../../schema/cast.ts';
import { normalizeName } from '../../../schema/names.ts';
import { type DataType, type Field, formatType, type Value } from '../../../schema/types.ts';
import { EXACT_DIGITS } from '../../text/number.ts';
import type { ParseString } from '../../text/parse-string.ts';
import { type KeyEntry, KeyIndex } from './key-index.ts';
import { doubleOf, quickDouble } from './numbers.ts';
import { type KeyTree, repeatedKeyWarning } from './shapes.ts';
import { ARRAY, FALSE, INTEGER, isString, NON_FINITE, NULL, OBJECT, STEP, type Tape, TRUE } from './tape.ts';
import { spellingOf, textOf } from './text.ts';
import { quickMicros } from './times.ts';

/** Makes a value of one type from a token. */
export type Convert = (tape: Tape, token: number) => Value;
/** The same for a token that is not null; undefined if it does not fit. */
type Attempt = (tape: Tape, token: number) => Value | undefined;

/** Where in the table a value goes. */
export interface Target {
  path: string;
  /** Absent where the file has no objects with fields. */
  tree: KeyTree | undefined;
  warn: (message: string) => void;
  parseString: ParseString;
}

export function converter(type: DataType, target: Target): Convert {
  const attempt = attempter(type, target);
  return (tape, token) => {
    if (tape.kind(token) === NULL) return null;
    const value = attempt(tape, token);
    if (value !== undefined) return value;
    throw misfit(type, target, tape, token);
  };
}

export function misfit(type: DataType, { path }: Target, tape: Tape, token: number): BadDataError {
  return new BadDataError(
    `${path} holds ${spellingOf(tape, token)} at ${tape.placeOf(token)}, which does not fit ${formatType(type, 'null')}`,
    `Correct the value, or give the column a wider type under "columns" in the table's config.`,
  );
}

function attempter(type: DataType, target: Target): Attempt {
  const parse: Attempt = (tape, token) => {
    const kind = tape.kind(token);
    if (kind >= ARRAY) return undefined;
    const text = textOf(tape, token);
    return isString(kind) ? target.parseString(text, type) : parseScalar(text, type);
  };
  switch (type.kind) {
    case 'string':
      return textOf;
    case 'binary':
      return (tape, token) => parseScalar(textOf(tape, token), type);
    case 'array':
      return arrayAttempter(converter(type.element, within(target, '[]', target.tree?.items)));
    case 'map':
      return mapAttempter(type.key, type.value, target);
    case 'struct':
      return structAttempter(type.fields, target);
    case 'boolean':
      return (tape, token) =>
        tape.kind(token) === TRUE ? true : tape.kind(token) === FALSE ? false : parse(tape, token);
    case 'double':
      return (tape, token) =>
        tape.kind(token) >= INTEGER && tape.kind(token) <= NON_FINITE ? doubleOf(tape, token) : parse(tape, token);
    case 'bigint':
    case 'timestamp':
      return (tape, token) => {
        const quick = quickInteger(tape, token, type.kind === 'timestamp');
        return Number.isNaN(quick) ? parse(tape, token) : BigInt(quick);
      };
    case 'unknown':
      // A column of nothing but `{}` gives way to one that has no type yet.
      return (tape, token) => (tape.kind(token) === OBJECT && tape.after(token) === token + STEP ? null : undefined);
    default:
      return parse;
  }
}

/** A whole number, or a time in microseconds, where a double holds it and it is spelled the usual way; else NaN. */
export function quickInteger(tape: Tape, token: number, isTime: boolean): number {
  const start = tape.start(token);
  const end = tape.end(token);
  if (isTime) return isString(tape.kind(token)) ? quickMicros(tape.window.view, start, end) : Number.NaN;
  const isShort = tape.kind(token) === INTEGER && end - start <= EXACT_DIGITS;
  return isShort ? quickDouble(tape.window.bytes, start, end) : Number.NaN;
}

export function within(target: Target, step: string, tree: KeyTree | undefined): Target {
  return { ...target, path: target.path + step, tree };
}

function arrayAttempter(convertElement: Convert): Attempt {
  return (tape, token) => {
    if (tape.kind(token) !== ARRAY) return undefined;
    const elements: Value[] = [];
    const end = tape.after(token);
    for (let item = token + STEP; item < end; item = tape.after(item)) elements.push(convertElement(tape, item));
    return elements;
  };
}

function mapAttempter(keyType: DataType, valueType: DataType, target: Target): Attempt {
  const convertKey = converter(keyType, within(target, ' (its keys)', undefined));
  const convertValue = converter(valueType, within(target, '[]', target.tree?.items));
  // Where this file shows a struct, each of its fields has its own keys further down.
  const byKey = new Map(
    target.tree?.fields?.flatMap(({ keys, inner }) =>
      inner ? keys.map((key) => [key, converter(valueType, within(target, '[]', inner))] as const) : [],
    ),
  );
  // The first pass has warned of a struct's repeated keys, but not of a map's, nor of two spellings of one number.
  let hasWarned = target.tree?.fields !== undefined && keyType.kind === 'string';
  return (tape, token) => {
    if (tape.kind(token) !== OBJECT) return undefined;
    const entries = new Map<Value, Value>();
    const end = tape.after(token);
    for (let at = token + STEP; at < end; at = tape.after(at + STEP)) {
      const key = convertKey(tape, at);
      if (key === null) return undefined;
      const { size } = entries;
      const convert = (byKey.size > 0 && byKey.get(textOf(tape, at))) || convertValue;
      entries.set(key, convert(tape, at + STEP));
      if (entries.size === size && !hasWarned) {
        target.warn(repeatedKeyWarning(textOf(tape, at), target.path, tape.window.lineOf(tape.start(at))));
        hasWarned = true;
      }
    }
    return [...entries];
  };
}

/** The position of the field that each key feeds, or -1. */
export function fieldIndex(fields: readonly Field[], tree: KeyTree): KeyIndex<number> {
  const positions = new Map(fields.map(({ name }, position) => [name, position]));
  const byKey = new Map(
    tree.fields?.flatMap(({ name, keys }) => keys.map((key) => [key, positions.get(name)] as const)),
  );
  return new KeyIndex((key) => byKey.get(key) ?? -1);
}

/** Where each field's values go, in order. */
export function fieldTargets(fields: readonly Field[], target: Target, separator: string): Target[] {
  const trees = new Map(target.tree?.fields?.map(({ name, inner }) => [name, inner]));
  return fields.map(({ name }) => within(target, separator + name, trees.get(name) ?? target.tree?.items));
}

function structAttempter(fields: readonly Field[], target: Target): Attempt {
  const converters = fieldTargets(fields, target, '.').map((inner, index) => converter(fields[index].type, inner));
  const index = target.tree?.fields && fieldIndex(fields, target.tree);
  // Where this file shows a map, its keys have been given no names yet.
  const positions = new Map(index ? [] : fields.map(({ name }, position) => [name, position]));
  const warnOfKey = strayKeyWarner(target);
  return (tape, token) => {
    if (tape.kind(token) !== OBJECT) return undefined;
    const values = new Array<Value>(fields.length);
    for (let position = 0; position < values.length; position++) values[position] = null;
    const end = tape.after(token);
    let entry: KeyEntry<number> | undefined;
    for (let key = token + STEP; key < end; key = tape.after(key + STEP)) {
      entry = index?.find(tape, key, entry);
      const position = entry ? entry.item : (positions.get(normalizeName(textOf(tape, key))) ?? -1);
      if (position >= 0) {
        if (!index && values[position] !== null) return undefined;
        values[position] = converters[position](tape, key + STEP);
      } else warnOfKey(tape, key);
    }
    return values;
  };
}

/** Warns of the first key that has a value, but no field in its struct. */
export function strayKeyWarner(target: Target): (tape: Tape, key: number) => void {
  let hasWarned = false;
  return (tape, key) => {
    if (hasWarned || tape.kind(key + STEP) === NULL) return;
    target.warn(`${target.path} has no field for the key ${excerpt(textOf(tape, key))} at ${tape.placeOf(key)}`);
    hasWarned = true;
  };
}
