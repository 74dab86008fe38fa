import { expect, test } from 'vitest';
import { type Footer, readFooter, type Statistics } from '../../../shared/reader/formats/parquet/footer.ts';
import { profileOf } from '../../../shared/reader/formats/parquet/profile.ts';
import { DEFAULT_LIMITS } from '../../../shared/reader/options.ts';
import { contentOf } from '../../support/content.ts';
import { byName, fixture } from '../binary/checks.ts';

/** The profile of a file of two row groups, after a change to its footer. */
async function profileAfter(change: (footer: Footer) => unknown, name = 'none.parquet') {
  const footer = await readFooter(await contentOf(fixture(name)).randomAccess());
  change(footer);
  return profileOf(footer, { limits: DEFAULT_LIMITS });
}

async function statsAfter(name: string, change: (first: Statistics, second: Statistics) => unknown) {
  const profile = await profileAfter(({ schema, rowGroups }) => {
    const [first, second] = rowGroups.map(({ chunks }) => chunks[schema.names.indexOf(name)].statistics ?? {});
    change(first, second);
  });
  return byName(profile)[name].stats;
}

async function boundedAfter(change: (footer: Footer) => unknown) {
  const columns = byName(await profileAfter(change));
  return ['id', 'word', 'money'].filter((name) => columns[name].stats?.min !== undefined).join();
}

test.each([
  ['parquet-mr version 1.13.1 (build abc)', 'id,word,money'],
  ['parquet-mr version 1.10.0', 'id,word,money'],
  ['parquet-mr version 1.9.0 (build abc)', 'id'],
  ['parquet-mr version 1.7.0', 'id'],
  ['parquet-mr', 'id'],
  ['parquet-cpp version 1.2.0', 'id'],
  ['parquet-cpp version 1.3.0', 'id,word,money'],
  ['', 'id'],
])('from the writer "%s", trusts the bounds of %s', async (createdBy, expected) => {
  expect(await boundedAfter((footer) => Object.assign(footer, { createdBy }))).toBe(expected);
});

test.each([[[]], [new Array(20).fill(9)]])(
  'without a known order, trusts only deprecated signed bounds',
  async (columnOrders) => {
    const withLegacy = (isKept: boolean) => (footer: Footer) => {
      footer.columnOrders = columnOrders;
      for (const { statistics = {} } of footer.rowGroups.flatMap((group) => group.chunks)) {
        [statistics.legacyMin, statistics.legacyMax] = isKept ? [statistics.min, statistics.max] : [];
      }
    };
    expect(await boundedAfter(withLegacy(true))).toBe('id');
    expect(await boundedAfter(withLegacy(false))).toBe('');
  },
);

const NO_BOUNDS = { min: undefined, max: undefined, legacyMin: undefined, legacyMax: undefined };

test.each([
  ['a row group has none', 'id', NO_BOUNDS],
  ['one is NaN', 'real', { max: new Uint8Array(Float64Array.of(Number.NaN).buffer) }],
  ['one is cut inside a character', 'word', { max: Uint8Array.of(0xf0, 0x9f) }],
  ['one has the wrong size', 'id', { max: Uint8Array.of(1) }],
  ['they are reversed', 'id', { max: new Uint8Array(4) }],
])('bounds are unknown when %s', async (_, name, change) => {
  const stats = await statsAfter(name, (_, second) => Object.assign(second, change));
  expect(Object.keys(stats ?? {})).not.toContain('min');
  expect(stats?.nullCount).toBeDefined();
});

test('a row group of only nulls needs no bounds', async () => {
  const stats = await statsAfter('id', (_, second) => Object.assign(second, NO_BOUNDS, { nullCount: 100 }));
  expect(stats).toEqual({ min: 0, max: 199, nullCount: 100 });
});

test.each([undefined, -1, 101, 100])('a null count of %s beside bounds on 100 rows is unknown', async (count) => {
  expect(await statsAfter('id', (_, second) => Object.assign(second, { nullCount: count }))).toEqual({
    min: 0,
    max: 299,
  });
});

test('only a NaN count of zero in every row group proves that there are none', async () => {
  const nanFree = async (...counts: (number | undefined)[]) => {
    const stats = await statsAfter('real', (first, second) => {
      [first.nanCount, second.nanCount] = counts;
    });
    return stats?.nanFree;
  };
  expect([await nanFree(0, 0), await nanFree(0, 1), await nanFree(0, undefined)]).toEqual([true, undefined, undefined]);
});

test.each([
  [1, undefined],
  [3, 0n],
])('under order %s, an INT96 minimum is %s', async (order, min) => {
  const epoch = new Uint8Array(Int32Array.of(0, 0, 2_440_588).buffer);
  const profile = await profileAfter(({ schema, rowGroups, columnOrders }) => {
    const index = schema.names.indexOf('at');
    columnOrders[index] = order;
    rowGroups[0].chunks[index].statistics = { min: epoch, max: epoch };
  }, 'encodings.parquet');
  expect(byName(profile).at.stats?.min).toBe(min);
});

test("a footer's wrong row count is reported, not used, and not shown to engines", async () => {
  const profile = await profileAfter((footer) => Object.assign(footer, { claimedRowCount: 0 }));
  expect(profile.rowCount).toBe(300);
  expect(profile.warnings).toEqual(['the footer says 0 rows, but the row groups hold 300']);
  expect(profile.columns.filter((column) => column.storedAs)).toEqual([]);
});
