import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { collect } from '../../shared/collections.ts';
import { checkConfig } from '../../shared/config/parse.ts';
import { PRESET_NAMES } from '../../shared/config/presets/names.ts';
import { init, preset, rebuild, rejects, rows, verify } from '../../shared/index.ts';
import { imprint, newLake } from '../support/lake.ts';
import { ANSWERS, albLine, BUCKET, CONFIG, s3Line, spell } from './bucket.ts';

const only = (pattern) => Object.fromEntries(Object.entries(BUCKET).filter(([key]) => pattern.test(key)));
const selected = async (lake, table, select) =>
  (await collect(rows(table, { lake, select: select.split(', ') }))).map((row) => spell(Object.values(row))).sort();

async function expectAnswers(lake, tables) {
  for (const table of tables) {
    const [select, ...expected] = ANSWERS[table];
    expect(await selected(lake, table, select), table).toEqual(expected);
  }
}

test('presets: true gives each feed its table', async () => {
  const { scan, lake } = newLake(BUCKET);
  const { tables, held, pending, warnings } = await scan({ config: CONFIG });
  expect({ held, pending }).toEqual({ held: [], pending: 0 });
  expect(tables.map(({ name }) => name)).toEqual(Object.keys(ANSWERS));
  expect(warnings).toEqual([
    { path: 'cdc/hr/sites/LOAD00000001.csv', message: expect.stringContaining('all start with I') },
    { path: 's3_inventory', message: expect.stringMatching(/serves the files of .*01-21T.*01-28T.* has not arrived/) },
  ]);
  await expectAnswers(lake, Object.keys(ANSWERS));
  const before = imprint(lake);
  await scan();
  expect(imprint(lake)).toEqual(before);
  expect(await verify({ lake })).toEqual({ ok: true, problems: [] });
});

test.each(['in order', 'in reverse'])(
  'exports that arrive a file at a time, %s, give the same tables',
  async (order) => {
    const files = Object.entries(only(/^(bills|lists|AWSDynamoDB|cdc)/));
    const { scan, put, lake } = newLake();
    for (const [key, content] of order === 'in order' ? files : files.reverse()) {
      put({ [key]: content });
      await scan({ config: CONFIG });
    }
    await rebuild('s3_inventory', { lake });
    await expectAnswers(lake, ['cur', 's3_inventory', 'dynamodb', 'dms_hr_staff']);
  },
);

test('an inventory file waits for the manifest that names its columns', async () => {
  const { waiting } = await newLake(only(/1\.csv\.gz$/)).scan({ config: CONFIG });
  expect(waiting).toEqual([{ path: expect.stringContaining('lists/'), waits_for: 'a manifest that lists it' }]);
});

test('without presets the routing stays, and scan and init suggest them', async () => {
  const { scan, source, lake } = newLake(only(/CloudTrail\/|^cdc/));
  expect((await init(source, { lake })).text).toContain('set "presets" to true');
  const { tables, warnings } = await scan();
  expect(tables.map(({ name }) => name)).toEqual(['cdc', 'logs']);
  expect(warnings.filter(({ message }) => message.includes('"presets"'))).toHaveLength(2);
  expect(
    (await scan({ config: { presets: false } })).warnings.filter(({ message }) => message.includes('"presets"')),
  ).toEqual([]);
});

test('a preset is ordinary settings, which a table can take under any name and override', async () => {
  for (const name of PRESET_NAMES)
    checkConfig({ tables: { t: { ...preset(name), ...(name === 'dms' && { key: ['id'] }) } } });
  const { scan, lake } = newLake({
    ...only(/_app\./),
    'own/a.log': `${albLine('192.0.2.2:1', ' T "-" "-" "-" - "-" "-" "new" 7')}\n`,
  });
  const tables = {
    web: { ...preset('alb') },
    own: { preset: 'alb', patterns: ['own/*'], columns: { client_port: 'string' } },
  };
  const { warnings } = await scan({ config: { tables } });
  expect(await selected(lake, 'web', 'client_port')).toEqual(['443', '5000']);
  expect(await collect(rows('own', { lake, select: ['client_port', 'sent_bytes'] }))).toEqual([
    { client_port: '1', sent_bytes: 300 },
  ]);
  expect(warnings).toEqual([
    { path: 'own/a.log', message: expect.stringContaining('fields at its end that have no name') },
  ]);
});

test('a line of an access log that can be read in two ways, or in none, is rejected', async () => {
  const lines = [
    s3Line('a', 'b'),
    s3Line('a', 'b" "c'),
    s3Line('a', 'b').slice(0, 90),
    s3Line('a', 'b').replace(' 200 ', ' OK '),
  ];
  const { scan, lake } = newLake({
    't/a': Buffer.concat([Buffer.from(`${lines.join('\r\n')}\n`), Buffer.from(s3Line('\xff', 'b'), 'latin1')]),
  });
  expect((await scan({ config: { tables: { t: { preset: 's3_access' } } } })).held).toEqual([]);
  expect(await selected(lake, 't', 'referrer, useragent')).toEqual(['a|b']);
  expect((await rejects('t', { lake })).map(({ line }) => line)).toEqual([2, 3, 4, 5]);
});

test("DynamoDB's incremental export is held, and displaces nothing", async () => {
  const { scan, lake } = newLake({
    ...only(/^AWSDynamoDB/),
    'AWSDynamoDB/data/x.json.gz': gzipSync('{"Metadata":{},"Keys":{"id":{"N":"1"}},"NewImage":{"id":{"N":"1"}}}\n'),
    'AWSDynamoDB/01927200000000-c/manifest-files.json': '{"dataFileS3Key":"AWSDynamoDB/data/x.json.gz"}\n',
  });
  expect((await scan({ config: CONFIG })).held).toMatchObject([
    { reason: expect.stringContaining('incremental export') },
  ]);
  await expectAnswers(lake, ['dynamodb']);
});

test.each([
  ['no header', '1,Ely\n2,Rye\n', 'U,1,Bath\nD,2,\n', { header: ['id', 'city'] }],
  ['no header, and Op in the load', 'I,1,Ely\nI,2,Rye\n', 'U,1,Bath\nD,2,\n', { header: ['id', 'city'] }],
  [
    'headers, also named in the config',
    'id,city\n1,Ely\n2,Rye\n',
    'Op,id,city\nU,1,Bath\nD,2,\n',
    { header: ['id', 'city'] },
  ],
  ['headers, and Op in the load', 'Op,id,city\nI,1,Ely\nI,2,Rye\n', 'Op,id,city\nU,1,Bath\nD,2,\n', {}],
])('DMS with %s', async (_, load, changes, settings) => {
  const { scan, lake } = newLake({ 'hr/staff/LOAD00000001.csv': load, 'hr/staff/20310125-101500123.csv': changes });
  await scan({ config: { tables: { staff: { preset: 'dms', key: ['id'], ...settings } } } });
  expect(await selected(lake, 'staff', 'id, city')).toEqual(['1|Bath']);
});

test.each([
  ['LF', '\n'],
  ['CRLF', '\r\n'],
  ['CR', '\r'],
])('logs and DynamoDB items are read with %s line ends', async (_, end) => {
  const { scan, lake } = newLake({
    'flows/a.log': ['srcport bytes', '443 5', '22 7', ''].join(end),
    'items/a.json': ['{"Item":{"id":{"N":"1"}}}', '{"Item":{"id":{"N":"2"}}}', ''].join(end),
  });
  await scan({ config: { tables: { flows: { format: 'log' }, items: { format: 'dynamodb' } } } });
  expect(await selected(lake, 'flows', 'srcport, bytes')).toEqual(['22|7', '443|5']);
  expect(await selected(lake, 'items', 'id')).toEqual(['1', '2']);
});

test.each([
  ['an array', '[\n{"Item":{"id":{"N":"1"}}},\n{"Item":{"id":{"N":"2"}}}\n]\n'],
  ['trailing commas', '{"Item":{"id":{"N":"1"}}},\n{"Item":{"id":{"N":"2"}}},\n'],
  ['indented records', JSON.stringify({ Item: { id: { N: '1' } } }, null, 2)],
])('DynamoDB items saved as %s are held, and no tag becomes a column', async (_, text) => {
  const { scan } = newLake({ 'items/a.json': text });
  const { held } = await scan({ config: { tables: { items: { format: 'dynamodb' } } } });
  expect(held).toMatchObject([{ path: 'items/a.json', reason: expect.stringContaining('line 1') }]);
});

test("a DMS load whose own first value is D has no Op, and a change's quoted lines are no records", async () => {
  const { scan, lake } = newLake({
    'hr/lands/LOAD00000001.csv': 'D,Bonn\nF,Paris\nE,Vigo\n',
    'hr/lands/20310125-101500123.csv': 'U,F,"a\nb\nc"\n',
  });
  await scan({ config: { tables: { lands: { preset: 'dms', key: ['code'], header: ['code', 'city'] } } } });
  expect(await selected(lake, 'lands', 'code, city')).toEqual(['D|Bonn', 'E|Vigo', 'F|a\nb\nc']);
});

test.each([
  ['I,a\nU,b\nD,c\n', ['code', 'note'], ['D|c', 'I|a', 'U|b']],
  ['I,"a,\nb"\n', ['code', 'note'], ['I|a,\nb']],
  ['I,a\nD,c\n', ['op', 'code', 'note'], ['D|c', 'I|a']],
  ['I,I,a\nI,D,c\n', ['op', 'code', 'note'], ['D|c', 'I|a']],
])('the DMS load %j keeps its own column of I, U and D under the header %j', async (load, header, loaded) => {
  const { scan, lake } = newLake({ 'hr/t/LOAD00000001.csv': load, 'hr/t/20310125-101500123.csv': 'I,X,z\n' });
  await scan({ config: { tables: { t: { preset: 'dms', key: ['code'], header } } } });
  expect(await selected(lake, 't', 'code, note')).toEqual([...loaded, 'X|z']);
});

test('with no names, only a DMS load that is all I is taken to have Op, with a warning', async () => {
  const { scan, lake } = newLake({ 'hr/a/LOAD00000001.csv': 'I,1\nU,2\n', 'hr/b/LOAD00000001.csv': 'I,1\nI,2\n' });
  const { warnings } = await scan({ config: { presets: true } });
  expect(await selected(lake, 'dms_hr_a', 'column_1, column_2')).toEqual(['I|1', 'U|2']);
  expect(await selected(lake, 'dms_hr_b', 'op, column_1')).toEqual(['I|1', 'I|2']);
  expect(warnings.filter(({ message }) => message.includes('start with I'))).toMatchObject([
    { path: 'hr/b/LOAD00000001.csv' },
  ]);
});

test.each([
  'sales/20310101-20310201/orders.csv',
  'sales/20310101-20310201/part-1.csv',
  'sales/data/billing_period=2031-01/part-1.csv',
])('a folder named after a period is not enough to make %s part of a cost report', async (path) => {
  const { tables } = await newLake({ [path]: 'id,n\n1,2\n' }).scan({ config: CONFIG });
  expect(tables.map(({ name }) => name)).toEqual(['sales']);
});
