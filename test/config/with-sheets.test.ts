// A workbook's further sheets have tables of their own, which its path alone does not tell.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getConfig, inspect, setConfig, verify } from '../../shared/index.ts';
import { filesBelow, newLake, servedRows } from '../support/lake.ts';
import { workbookOf } from '../support/workbook.ts';

const sheet = [
  ['id', 'v'],
  [1, 'a'],
];
const book = () => workbookOf({ Orders: sheet, 'Stock Levels': sheet });

test.each([
  [{ maxTables: 50 }, []],
  [{ ignore: ['t/**'] }, ['t', 't_stock_levels']],
  [{ sheets: 'all' }, ['t_stock_levels']],
  [{ tables: { u: { patterns: ['t/*'] } } }, ['t', 't_stock_levels']],
])('%j warns of just the tables that it empties', async (config, emptied) => {
  const { lake, scan } = newLake({ 't/a.xlsx': book() });
  await scan();
  const notes = [];
  await setConfig(config, { lake, onNote: (note) => notes.push(note) });
  expect(notes.map((note) => /will empty table (\w+)/.exec(note)?.[1])).toEqual(emptied);
  const { tables } = await scan();
  expect(tables.filter((table) => table.row_count === 0).map(({ name }) => name)).toEqual(emptied);
});

test('deleting a workbook is not blamed on the config', async () => {
  const { scan, remove } = newLake({ 't/a.xlsx': book() });
  await scan();
  await scan({ config: { maxTables: 50 } });
  remove('t/a.xlsx');
  expect((await scan()).warnings).toEqual([]);
});

test.each([{ Orders: sheet }, { Orders: sheet, 'Stock Levels': [] }])(
  'expect.hold holds a workbook whose further sheet is missing or blank, until its remedy is followed',
  async (sheets) => {
    const { scan, put } = newLake({ 't/a.xlsx': book() });
    const config = { expect: { minRows: '50%', hold: true } };
    await scan({ config });
    put({ 't/a.xlsx': workbookOf(sheets) });
    const { held, tables, alerts } = await scan();
    expect(alerts).toMatchObject([{ table: 't_stock_levels', kind: 'volume_dropped' }]);
    expect(tables.map((table) => table.row_count)).toEqual([1, 1]);
    expect(held[0].remedy).toContain('tables.t_stock_levels.expect.minRows to 0');
    const after = await scan({ config: { ...config, tables: { t_stock_levels: { expect: { minRows: 0 } } } } });
    expect(after.alerts).toEqual([]);
    expect([after.held, after.tables.map((table) => table.row_count)]).toEqual([[], [1, 0]]);
  },
);

const staff = (id: number, heading = 'ssn') =>
  workbookOf({
    Now: [
      ['id', heading],
      [id, 'secret-a'],
    ],
    Left: [
      ['id', heading],
      [id + 10, 'secret-b'],
    ],
  });

test.each([
  ['ssn', {}],
  ['Social #', { rename: { 'Social #': 'ssn' } }],
])(
  "a sheet's table takes drop and replace from its workbook's table, and a folder's does not (%s)",
  async (heading, more) => {
    const { scan, put, lake, source } = newLake({ 't/1.xlsx': staff(1, heading), 't_other/a.csv': 'id,ssn\n5,open\n' });
    const config = { tables: { t: { drop: ['ssn'], mode: 'replace', ...more }, t_left: { drop: [] } } };
    await scan({ config });
    put({ 't/2.xlsx': staff(2, heading) });
    const { tables } = await scan();
    expect(await Promise.all(tables.map(servedRows))).toEqual([['2'], ['12'], ['5|open']]);
    expect(filesBelow(lake).filter((path) => readFileSync(join(lake, path)).includes('secret'))).toEqual([]);
    expect(JSON.stringify(await inspect(join(source, 't/1.xlsx'), { config, table: 't' }))).not.toContain('secret');
    expect(await getConfig({ lake })).toEqual(config);
    expect((await verify({ lake })).problems).toEqual([]);
  },
);

test("settings that come later reach a sheet's table, also the rows that only the lake has", async () => {
  const { scan, remove } = newLake({ 't/1.xlsx': staff(1) });
  await scan({ config: { tables: { t: { onSourceDelete: 'keep' } } } });
  remove('t/1.xlsx');
  await scan();
  const { tables } = await scan({ config: { tables: { t: { drop: ['ssn'] } } } });
  expect(await Promise.all(tables.map(servedRows))).toEqual([['1'], ['11']]);
});

test("the first sheet's key and skipRows are its own, and a sheet's table warns until it has a mode", async () => {
  const { scan } = newLake({ 't/a.xlsx': workbookOf({ Orders: [['Title'], ...sheet], Lines: [...sheet, [1, 'b']] }) });
  const t = { mode: 'merge', key: ['id'], skipRows: 1 };
  const { tables, warnings } = await scan({ config: { tables: { t } } });
  expect(await servedRows(tables[1])).toEqual(['1|a', '1|b']);
  expect(warnings).toEqual([{ path: 't_lines', message: expect.stringContaining('set tables.t_lines.mode') }]);
  expect((await scan({ config: { tables: { t, t_lines: { mode: 'append' } } } })).warnings).toEqual([]);
});

test('dates with no style and amounts with a sign give a warning, until their columns have a type', async () => {
  const rows = [
    ['salary', 'Order Date', 'shipped', 'price', 'share', 'note'],
    [47900, 47900, 47901.5, '$1.1', '5 %', '$ale'],
  ];
  const { scan } = newLake({ 't/a.xlsx': workbookOf({ S: rows }) });
  const { warnings } = await scan();
  expect(warnings.map(({ message }) => message.split(' ')[1]).sort()).toEqual([
    'order_date',
    'price',
    'share',
    'shipped',
  ]);
  const columns = { order_date: 'bigint', shipped: 'double', price: 'string', share: 'string' };
  expect((await scan({ config: { columns } })).warnings).toEqual([]);
});

test.each(['sheet', 'folder'])(
  "a %s whose table's name is taken is held, until the folder is sent elsewhere",
  async (second) => {
    const [workbook, folder] = [{ 't/1.xlsx': staff(1) }, { 't_left/a.csv': 'id,ssn\n5,open\n' }];
    const { scan, put } = newLake(second === 'sheet' ? folder : workbook);
    const t = { drop: ['ssn'], mode: 'replace' };
    await scan({ config: { tables: { t } } });
    put(second === 'sheet' ? workbook : folder);
    const rowsByTable = async ({ tables }) =>
      Object.fromEntries(await Promise.all(tables.map(async (table) => [table.name, await servedRows(table)])));
    const clashing = await scan();
    expect(clashing.held).toMatchObject([{ remedy: expect.stringContaining('another table with "patterns"') }]);
    expect(await rowsByTable(clashing)).toEqual({ t: ['1'], t_left: [second === 'sheet' ? '5|open' : '11'] });

    const mended = await scan({ config: { tables: { t, other: { patterns: ['t_left/*'] } } } });
    expect([mended.held, await rowsByTable(mended)]).toEqual([[], { other: ['5|open'], t: ['1'], t_left: ['11'] }]);
  },
);
