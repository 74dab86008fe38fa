import fc from 'fast-check';
import { expect, it } from 'vitest';
import { BadDataError } from '../../../shared/errors.ts';
import { quickDouble } from '../../../shared/reader/formats/json/numbers.ts';
import { quickMicros } from '../../../shared/reader/formats/json/times.ts';
import { survivesAs } from '../../../shared/schema/cast.ts';
import { stringifyJson, toJsonValue } from '../../../shared/schema/json.ts';
import { parseTimestamp } from '../../../shared/schema/text.ts';
import { type DataType, spellType } from '../../../shared/schema/types.ts';
import { viewOf } from '../../../shared/writer/byte-buffer.ts';
import { types, valuesOf } from '../../writer/tables.ts';
import { readJson } from './support.ts';

const chunkSizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1, maxLength: 5 });
const asciiOnly = (json: string): string =>
  json.replace(/[\x7f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
const arrangements = fc.constantFrom<(records: unknown[]) => string>(
  (records) => records.map((record) => stringifyJson(record)).join('\n'),
  (records) => records.map((record) => stringifyJson(record, '  ')).join(''),
  (records) => stringifyJson(records, '\t'),
  (records) => asciiOnly(stringifyJson(records)),
);

/** JSON has no bytes, and no one spelling for a 32-bit float. */
const isJsonType = (type: DataType): boolean => !/binary|float/.test(spellType(type));

it('reads random typed tables back equal, however they are arranged and cut', async () => {
  const tables = fc
    .array(types(3).filter(isJsonType), { minLength: 1, maxLength: 4 })
    .chain((all) => fc.tuple(fc.constant(all), fc.array(fc.tuple(...all.map(valuesOf)), { maxLength: 12 })));
  const property = fc.asyncProperty(tables, arrangements, chunkSizes, async ([all, table], arrange, chunkSizes) => {
    const rows = table.map((row) => row.map((value, index) => toJsonValue(value, all[index])));
    const text = arrange(rows.map((row) => Object.fromEntries(row.map((value, index) => [`C${index}`, value]))));
    const as = Object.fromEntries(all.map((type, index) => [`c${index}`, spellType(type)]));
    expect((await readJson(text, { as, chunkSizes })).rows).toEqual(rows.map((row) => stringifyJson(row)));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

it('reads any JSON under the types that it infers, whatever the chunks', async () => {
  const key = fc.constantFrom('a', 'A', 'b', 'b ', '', '1', '2', 'é');
  const { object } = fc.letrec<{ value: unknown; object: unknown }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.jsonValue({ maxDepth: 0 }),
      fc.bigInt(),
      fc.array(tie('value'), { maxLength: 3 }),
      tie('object'),
    ),
    object: fc.dictionary(key, tie('value'), { maxKeys: 3 }),
  }));
  const property = fc.asyncProperty(
    fc.array(object, { maxLength: 5 }),
    arrangements,
    chunkSizes,
    async (records, arrange, chunkSizes) => {
      const whole = await readJson(arrange(records));
      expect(whole.rows).toHaveLength(records.length);
      expect(await readJson(arrange(records), { chunkSizes })).toEqual(whole);
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 300 });
});

const TRAILING_COMMA = /(?<![[{,\\]\s*),(?=\s*[\]}])/g;

it('refuses damaged input exactly when JSON.parse does, trailing commas apart', async () => {
  const sound = Buffer.from('{"a":[1.5e3,-20,true,null],"b":{"c":"x\\n\\u00e9é","d":[]},"e":"2031-01-25"}');
  const edits = fc.array(
    fc.tuple(fc.nat(sound.length - 1), fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('"\\{}[],:0-.e ')))),
    { minLength: 1, maxLength: 2 },
  );
  const property = fc.asyncProperty(edits, chunkSizes, async (changes, chunkSizes) => {
    const damaged = Buffer.from(sound);
    for (const [at, byte] of changes) damaged[at] = byte;
    const data = Buffer.concat([Buffer.from('[ '), damaged, Buffer.from(']')]);
    const outcome = (read: () => unknown, fault: new (...all: never[]) => Error) =>
      (async () => read())().then(
        () => 'read',
        (error) => (error instanceof fault ? 'refused' : error),
      );
    expect(await outcome(() => readJson(data, { chunkSizes }), BadDataError)).toBe(
      await outcome(
        () => JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(data).replace(TRAILING_COMMA, '')),
        Error,
      ),
    );
  });
  await fc.assert(property, { seed: 3, numRuns: 1000 });
});

it('takes the quick way to a double only where the slow way agrees', () => {
  const numerals = fc.oneof(
    fc
      .tuple(fc.bigInt(-(10n ** 19n), 10n ** 19n), fc.nat(18))
      .map(([digits, scale]) => String(digits).replace(new RegExp(`(?<=\\d)(?=\\d{${scale + 1}}$)`), '.')),
    fc.tuple(fc.integer(), fc.integer({ min: 1, max: 99_999 })).map(([top, bottom]) => String(top / bottom)),
  );
  let quickCount = 0;
  const property = fc.property(numerals, (numeral) => {
    const quick = quickDouble(Buffer.from(numeral), 0, numeral.length);
    if (!Number.isNaN(quick)) quickCount++;
    return Number.isNaN(quick) || (quick === Number(numeral) && survivesAs(numeral, quick));
  });
  fc.assert(property, { seed: 4, numRuns: 20_000 });
  expect(quickCount).toBeGreaterThan(10_000);
});

it('takes the quick way to a time only where the slow way agrees', () => {
  const quickMicrosOf = (text) => quickMicros(viewOf(Buffer.from(`${text}"`)), 0, text.length);
  const spellings = fc.constantFrom('2031-01-25', '1969-12-31T23:59:59.123456Z', '2032-02-29 10:00:09.5-18:30');
  const property = fc.property(
    spellings,
    fc.nat(30),
    fc.constantFrom(...'0123569+-:.TZ x', ''),
    fc.nat(12),
    (sound, at, put, cut) => {
      const text = (sound.slice(0, at) + put + sound.slice(at + 1)).slice(0, 30 - cut);
      const quick = quickMicrosOf(text);
      return Number.isNaN(quick) || BigInt(quick) === parseTimestamp(text);
    },
  );
  fc.assert(property, { seed: 5, numRuns: 20_000 });
  expect(quickMicrosOf('1970-01-01T01:00:01.5+01:00')).toBe(1_500_000);
});
