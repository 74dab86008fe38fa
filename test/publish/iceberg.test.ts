import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { collect } from '../../shared/collections.ts';
import { checkOptimizers } from '../../shared/doctor/iceberg.ts';
import {
  drop,
  files,
  gc,
  MemoryStore,
  optimize,
  purge,
  rows,
  scan,
  setConfig,
  status,
  verify,
} from '../../shared/index.ts';
import { Lake } from '../../shared/lake/lake.ts';
import { diffTrees } from '../../shared/lake/shard-diff.ts';
import { ShardTree } from '../../shared/lake/shard-tree.ts';
import { runtimeOf } from '../../shared/operations/options.ts';
import { lowerBound, upperBound } from '../../shared/publish/iceberg/bounds.ts';
import { rowsToBatch } from '../../shared/schema/batch.ts';
import { fieldId } from '../../shared/schema/field-ids.ts';
import { encodeParquet } from '../../shared/writer/parquet.ts';
import { avroBlock } from '../simulation/iceberg.ts';
import { parquetOf } from '../support/parquet-files.ts';

const [SOURCE, LAKE] = ['s3://b/in', 's3://b/lake'];
const ROOT = `${LAKE}/t/_iceberg`;
const parquet = (id: number) => encodeParquet([{ name: 'id', type: { kind: 'int' } }], [rowsToBatch([[id]], 1)]);

function newTable() {
  const store = new MemoryStore();
  const options = { store, lake: LAKE, threads: 1 };
  const text = (url: string) => Buffer.from(store.objects.get(url)?.bytes ?? []).toString();
  const metadata = () =>
    JSON.parse(text(`${ROOT}/metadata/v${text(`${ROOT}/metadata/version-hint.text`)}.metadata.json`));
  return {
    store,
    options,
    metadata,
    /** A null deletes the file. */
    async deliver(changes, config: object = { iceberg: true }, more = {}) {
      for (const [key, content] of Object.entries<string | Uint8Array | null>(changes)) {
        const url = `${SOURCE}/t/${key}`;
        await (content === null ? store.delete([url]) : store.write(url, Buffer.from(content)));
      }
      return scan(SOURCE, { ...options, config, ...more });
    },
    snapshots: () => metadata().snapshots.map((snapshot) => snapshot['snapshot-id']),
    ids: async (snapshot?: string) => (await collect(rows(ROOT, { store, snapshot }))).map(({ id }) => id).sort(),
    urls: () => [...store.objects.keys()].filter((url) => url.startsWith(ROOT)),
  };
}

it('serves in place only the sources that every engine reads right', async () => {
  const { deliver, options } = newTable();
  const row = (changed = '') =>
    `select * ${changed} from (select 1 as id, 'a' as k, now()::timestamp as t, 1.5::decimal(5,1) as d)`;
  const sources = {
    'k=a/plain.parquet': await parquetOf(row()),
    'k=a/ids.parquet': await parquetOf(row(), "field_ids 'auto'"),
    'k=a/case.parquet': await parquetOf(row('rename (id as "ID")')),
    'k=a/millis.parquet': await parquetOf(row('replace (t::timestamp_ms as t)')),
    'k=a/unsigned.parquet': await parquetOf(row('replace (id::usmallint as id)')),
    'k=a/digits.parquet': await parquetOf(row('replace (d::decimal(4,1) as d)')),
    'k=a/no key.parquet': await parquetOf(row('exclude (k)')),
    'k=a/what?.parquet': await parquetOf(row()),
    'k=b/other key.parquet': await parquetOf(row()),
  };
  await deliver(sources);
  const inPlace = (await collect(files('t', options))).filter((file) => file.served_in_place);
  expect(inPlace.map(({ path }) => path)).toEqual(['t/k=a/plain.parquet']);
});

it('copies what it must when turned on, from the lake, and a dry run says how much', async () => {
  const { deliver, options, store, ids, urls } = newTable();
  const keep = { onSourceDelete: 'keep' };
  await deliver({ 'k=a/1.csv': 'id\n1\n', 'k=b/2.parquet': parquet(2) }, keep);
  const { total_bytes: bytes } = (await deliver({ 'k=a/1.csv': null }, keep)).tables[0];
  const copies = [{ table: 't', file_count: 2, total_bytes: bytes }];
  const on = { ...keep, iceberg: true };
  expect((await deliver({}, on, { dryRun: true })).iceberg_copies).toEqual(copies);
  expect((await setConfig(on, { ...options, dryRun: true })).iceberg_copies).toEqual(copies);
  await setConfig(on, options);
  expect((await status(options)).warnings).toContainEqual({ path: 't', message: expect.stringContaining('Iceberg') });

  const read = vi.spyOn(store, 'read');
  const result = await deliver({}, on);
  expect(read.mock.calls.filter(([url]) => url.startsWith(SOURCE))).toEqual([]);
  expect(result.iceberg_copies).toEqual(copies);
  expect(urls()).toContain(result.tables[0].iceberg_metadata_location);
  expect(await ids()).toEqual([1, 2]);
  const write = vi.spyOn(store, 'write');
  await deliver({}, on);
  expect(write).not.toHaveBeenCalled();

  expect((await deliver({}, keep)).tables[0].iceberg_metadata_location).toBeUndefined();
  await expect(ids()).rejects.toThrow();
  await gc({ ...options, graceMs: 0 });
  expect([urls(), (await verify(options)).problems]).toEqual([[`${ROOT}/metadata/version-hint.text`], []]);
});

it('lists earlier snapshots for as long as they read right', async () => {
  const { deliver, options, snapshots, ids, metadata } = newTable();
  await deliver({ 'a.parquet': parquet(1) }, {});
  expect((await deliver({})).iceberg_copies).toBeUndefined();
  await deliver({ 'b.parquet': parquet(2) });
  await optimize('t', options);
  expect([snapshots(), await ids('3')]).toEqual([
    [2, 3, 4],
    [1, 2],
  ]);
  await deliver({ 'b.parquet': parquet(3) });
  expect([snapshots(), await ids()]).toEqual([
    [2, 4, 5],
    [1, 3],
  ]);
  expect(metadata()['snapshot-log'].map((entry) => entry['snapshot-id'])).toEqual([4, 5]);
  await gc({ ...options, graceMs: 0 });
  expect([snapshots(), await ids()]).toEqual([[5], [1, 3]]);
  await deliver({ 'c.csv': 'id\n4.5\n' });
  expect(snapshots()).toEqual([6]);
});

it('lets a purge erase the bounds in old manifests', async () => {
  const { deliver, options, store, urls, snapshots, ids } = newTable();
  const config = { iceberg: true, onSourceDelete: 'keep' };
  await deliver({ 'a.csv': 'id,name\n1,kept\n' }, config);
  await deliver({ 'b.csv': 'id,name\n2,secret\n' }, config);
  await deliver({ 'b.csv': null, 'c.csv': 'id,name\n3,kept\n' }, config);
  const manifests = () =>
    urls().flatMap((url) => (url.endsWith('.avro') ? avroBlock(store.objects.get(url).bytes) : []));
  expect(manifests().join()).toContain('secret');
  await purge('t/b.csv', options);
  expect(manifests().join()).not.toContain('secret');
  expect([snapshots(), await ids()]).toEqual([
    [1, 2 ** 32 + 3],
    [1, 3],
  ]);
});

it.each([
  ['the whole location is deleted', /_iceberg\//, null],
  ['a manifest is damaged', /\/m-2-/, 'junk'],
  ['an earlier list is deleted', /\/snap-1-/, null],
  ['the metadata file is overwritten', /v2\.metadata/, '{}'],
  ['an engine moves the hint on', /version-hint/, '7'],
  ["landfall's own record is damaged", /iceberg\.json/, 'junk'],
])('is found wanting by verify, and restored by a scan, when %s', async (_, pattern, content) => {
  const { deliver, options, store, ids, snapshots } = newTable();
  await deliver({ 'a.csv': 'id\n1\n' });
  await deliver({ 'b.csv': 'id\n2\n' });
  for (const url of [...store.objects.keys()].filter((url) => pattern.test(url))) {
    await (content === null ? store.delete([url]) : store.write(url, Buffer.from(content)));
  }
  expect((await verify(options)).ok).toBe(false);
  const { warnings } = await deliver({});
  expect(warnings).toHaveLength(content === '7' ? 1 : 0);
  expect([await ids(), (await verify(options)).problems]).toEqual([[1, 2], []]);
  for (const id of snapshots()) expect(await ids(String(id))).toContain(1);
});

it('rewrites only the manifests that a change touches, and merges short ones', async () => {
  const { deliver, store, metadata, options } = newTable();
  const keys = Array.from({ length: 2100 }, (_, index) => `${1000 + index}.parquet`);
  const file = parquet(1);
  const manifests = () =>
    avroBlock(store.objects.get(metadata().snapshots.at(-1)['manifest-list']).bytes).match(/\/m-\d+/g);
  await deliver(Object.fromEntries(keys.map((key) => [key, file])));
  await deliver({ 'z.parquet': file });
  expect(manifests()).toEqual(['/m-1', '/m-2']);
  await deliver(Object.fromEntries(keys.slice(0, 1000).map((key) => [key, null])));
  expect(manifests()).toEqual(['/m-3']);
  const pathsOf = async (target: string) => (await collect(files(target, options))).map((one) => one.served_url).sort();
  expect(await pathsOf(ROOT)).toEqual(await pathsOf('t'));
});

it('keeps a cut bound on the right side of its value', () => {
  const unit = fc.constantFrom('a', '\u{d7ff}', '\u{ffff}', '😀', '\u{10ffff}');
  const texts = fc.string({ unit, minLength: 60, maxLength: 70 });
  const blobs = fc
    .array(fc.constantFrom(0, 254, 255), { minLength: 60, maxLength: 70 })
    .map((bytes) => Buffer.from(bytes));
  const holds = (value: string | Buffer) => {
    const type = { kind: typeof value === 'string' ? 'string' : 'binary' } as const;
    expect(Buffer.compare(lowerBound(value, type), Buffer.from(value))).toBeLessThanOrEqual(0);
    expect(Buffer.compare(upperBound(value, type), Buffer.from(value))).toBeGreaterThanOrEqual(0);
  };
  fc.assert(fc.property(fc.oneof(texts, blobs), holds), { seed: 1 });
  expect(upperBound('\u{10ffff}'.repeat(65), { kind: 'string' })).toBeUndefined();
  const decimal = { kind: 'decimal', precision: 9, scale: 0 } as const;
  const hex = (value: bigint) => Buffer.from(lowerBound(value, decimal)).toString('hex');
  expect([0n, 127n, 128n, -128n, -129n].map(hex)).toEqual(['00', '7f', '0080', '80', 'ff7f']);
});

it('gives the field ids that copies already store', () => {
  expect([fieldId('id', { kind: 'int' }), fieldId('id', { kind: 'bigint' })]).toEqual([289015352, 289015352]);
});

it("holds a file whose new column would have another's id, until it is renamed", async () => {
  const { deliver, ids } = newTable();
  await deliver({ 'a.csv': 'id,c65858\n1,1\n' });
  const { held } = await deliver({ 'b.csv': 'id,c240367\n2,2\n' });
  expect([held, await ids()]).toMatchObject([[{ path: 't/b.csv', remedy: expect.stringContaining('c240367') }], [1]]);
  await deliver({}, { iceberg: true, tables: { t: { rename: { c240367: 'other' } } } });
  expect(await ids()).toEqual([1, 2]);
});

it('takes one of its own copies as a source, without the columns that it added', async () => {
  const { deliver, store, options } = newTable();
  await deliver({ 'a.csv': 'id\n1\n' });
  const [{ served_url: url }] = await collect(files('t', options));
  await deliver({ 'a.csv': null, 'b.parquet': store.objects.get(url).bytes });
  expect(await collect(rows('t', options))).toEqual([{ id: 1 }]);
});

it('finds what differs between two versions of an index', async () => {
  const edits = fc.array(fc.tuple(fc.stringMatching(/^[abc]\d\d$/), fc.option(fc.nat(3), { nil: undefined })), {
    size: 'large',
  });
  const agrees = async (first, second) => {
    const tree = new ShardTree(new MemoryStore(), 's3://b/shards', undefined, { entries: 40, children: 60 });
    let count = 0;
    const before = await tree.update(null, new Map(first), () => `s${count++}`);
    const after = await tree.update(before, new Map(second), () => `s${count++}`);
    const was = new Map(first);
    const expected = [...new Map<string, unknown>(second)]
      .filter(([key, value]) => key.startsWith('b') && value !== was.get(key))
      .map(([key, value]) => [key, was.get(key), value]);
    expect(await collect(diffTrees(tree, before, after, 'b'))).toEqual(expected.sort());
  };
  await fc.assert(fc.asyncProperty(edits, edits, agrees), { seed: 1, numRuns: 40 });
});

it("warns of Glue's optimizers", async () => {
  const { deliver, options } = newTable();
  await deliver({ 'a.csv': 'id\n1\n' });
  const lake = await Lake.open(await runtimeOf(options), LAKE);
  const catalog = { database: 'db', optimizers: async (table) => (table ? ['retention'] : ['compaction']) };
  expect((await checkOptimizers(catalog, lake)).map(({ status, message }) => `${status}: ${message}`)).toEqual([
    expect.stringMatching(/^warning: .*retention.*db\.t__iceberg/),
    expect.stringMatching(/^warning: .*every Iceberg table a compaction/),
  ]);
});

it('goes on with its versions when a dropped table is fed again', async () => {
  const { deliver, options, metadata, urls, ids } = newTable();
  await deliver({ 'a.parquet': parquet(1) });
  await deliver({ 'a.parquet': null });
  const last = metadata()['last-sequence-number'];
  await drop('t', options);
  expect(urls()).toEqual([`${ROOT}/metadata/version-hint.text`]);
  await deliver({ 'b.parquet': parquet(2) });
  expect(metadata()['last-sequence-number']).toBeGreaterThan(last);
  expect(await ids()).toEqual([2]);
});
