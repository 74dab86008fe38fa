// Files that reach the stack one at a time: what each costs, and that the savings change no answer.
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { systemClock } from '../../shared/clock.ts';
import { collect } from '../../shared/collections.ts';
import { syncUntilStable } from '../../shared/commit/until-stable.ts';
import { gc, manifest, purge, rows, scan, verify } from '../../shared/index.ts';
import { Lake } from '../../shared/lake/lake.ts';
import { rowsToBatch } from '../../shared/schema/batch.ts';
import { encodeParquet } from '../../shared/writer/parquet.ts';
import { FakeGlue } from '../publish/fake-glue.ts';
import * as released from '../released/bucket.ts';
import { LAKE, newCloud, SOURCE } from '../support/cloud.ts';
import { REPO } from '../support/files.ts';

const SOUND = { ok: true, problems: [] };
const parquetOf = (name: string) =>
  encodeParquet([{ name: 'name', type: { kind: 'string' } }], [rowsToBatch([[name]], 1)]);

function newFeed(glue?: FakeGlue) {
  const cloud = newCloud(glue?.catalog);
  const { store, options } = cloud;
  const put = (key: string, name: string) => store.write(`${SOURCE}/${key}`, parquetOf(name));
  async function announce(key: string) {
    cloud.time.now += 1000;
    cloud.waiting.ingest.push({ key });
    await cloud.drain();
  }
  return {
    ...cloud,
    put,
    announce,
    async upload(name: string, key = `t/${name}.parquet`) {
      await put(key, name);
      await announce(key);
    },
    names: async (snapshot?: string) =>
      (await collect(rows('t', { ...options, snapshot }))).map(({ name }) => name).sort(),
    holding: (text: string) =>
      [...store.objects].flatMap(([url, { bytes }]) => (Buffer.from(bytes).includes(text) ? url : [])),
  };
}

describe("the index's journal", () => {
  it('leaves one upload five writes', async () => {
    const { store, put, upload, announce } = newFeed();
    for (const name of 'ab') await upload(name);
    await put('t/c.parquet', 'c');
    const write = vi.spyOn(store, 'write');
    await announce('t/c.parquet');
    expect(write.mock.calls.map(([url]) => url.replace(`${LAKE}/`, '').replace(/[0-9a-f]{32}$/, ''))).toEqual([
      't/_landfall/HEAD',
      't/_landfall/files/',
      't/_symlink_format_manifest/current/manifest',
      '_landfall/events/latest.json',
      't/_landfall/HEAD',
    ]);
  });

  it('stays small, and keeps every snapshot readable through clean-up', async () => {
    const { store, options, upload, names } = newFeed();
    const uploaded = Array.from({ length: 100 }, (_, index) => String(index).padStart(3, '0'));
    for (const name of uploaded) await upload(name, `t/${name.padEnd(200, 'x')}.parquet`);
    expect(store.objects.get(`${LAKE}/t/_landfall/HEAD`).bytes.length).toBeLessThan(110_000);
    for (const id of ['2', '50', '99']) expect(await names(id)).toEqual(uploaded.slice(0, Number(id)));

    await manifest('t', { ...options, snapshot: '3' });
    await gc({ ...options, graceMs: 0 });
    await expect(names('50')).rejects.toThrow('no snapshot 50');
    expect([await names('3'), await names(), await verify(options)]).toEqual([uploaded.slice(0, 3), uploaded, SOUND]);
  });

  it.each(['first', 'second', 'third'])(
    'is purged of the %s file, in the snapshots before and after it',
    async (name) => {
      const { store, options, put, upload, announce, names, holding } = newFeed();
      for (const other of ['first', 'second', 'third']) {
        await put(`t/${other}.parquet`, other === name ? 'secret' : other);
        await announce(`t/${other}.parquet`);
      }
      await store.delete([`${SOURCE}/t/${name}.parquet`]);
      await announce(`t/${name}.parquet`);
      await upload('last');
      expect(holding('secret')).not.toEqual([]);
      await purge(`t/${name}.parquet`, options);
      expect([holding('secret'), (await names()).length, await verify(options)]).toEqual([[], 3, SOUND]);
    },
  );

  it("does not hide the loss of an emptied table's HEAD, which would let clean-up delete a pin's rows", async () => {
    const { store, options, announce } = newFeed();
    await store.write(`${SOURCE}/t/a.csv`, Buffer.from('name\na\n'));
    await announce('t/a.csv');
    await manifest('t', options);
    await store.delete([`${SOURCE}/t/a.csv`]);
    await announce('t/a.csv');
    await store.delete([`${LAKE}/t/_landfall/HEAD`]);
    expect(await gc({ ...options, graceMs: 0 })).toMatchObject({
      deleted_objects: 0,
      damaged_tables: [{ table: 't' }],
    });
  });

  describe.each([
    ['its base', (journal) => delete journal.base],
    ['its last commit', (journal) => journal.entries.pop()],
  ])('that lacks %s', (_, damage) => {
    it.each(['in HEAD', 'saved'])('is damage when %s, and nothing is deleted', async (place) => {
      const { store, options, upload, announce, names, holding } = newFeed();
      for (const name of 'abc') await upload(name);
      await manifest('t', options);
      if (place === 'saved') {
        await store.write(`${SOURCE}/t/wider.csv`, Buffer.from('name,more\nd,1\n'));
        await announce('t/wider.csv');
      }
      const [url] = holding('"base"');
      const document = JSON.parse(Buffer.from(store.objects.get(url).bytes).toString());
      damage(place === 'saved' ? document : document.state.journal);
      await store.write(url, Buffer.from(JSON.stringify(document)));

      await expect(names('3')).rejects.toThrow(`${url} is part of the lake's state, and is damaged`);
      expect(await gc({ ...options, graceMs: 0 })).toMatchObject({
        deleted_objects: 0,
        damaged_tables: [{ table: 't' }],
      });
    });
  });

  it('raises the format version, and is not kept in a lake that release 0.1.0 founded', async () => {
    const versionOf = ({ objects }, lake: string) =>
      JSON.parse(Buffer.from(objects.get(`${lake}/_landfall/lake.json`).bytes).toString()).formatVersion;
    const feed = newFeed();
    await feed.upload('a');
    expect(versionOf(feed.store, LAKE)).toBe(1);
    await feed.upload('b');
    expect(versionOf(feed.store, LAKE)).toBe(2);

    const store = await released.loadBucket(join(REPO, 'test/fixtures/lake-v1/bucket'));
    const key = 'orders/day=01/new.csv';
    await store.write(`${released.SOURCE}/${key}`, Buffer.from('id,amount\n9,90\n'));
    const lake = await Lake.open({ store, clock: systemClock, sparesRequests: true }, released.LAKE);
    await syncUntilStable(lake, [{ key }]);
    const { state } = (await lake.table('orders').read()).body;
    expect([state.snapshot.filesAdded, state.journal, versionOf(store, released.LAKE)]).toEqual([1, undefined, 1]);
  });
});

describe("a large table's entry in Glue", () => {
  /** No count of a table of this many files reaches its next hundredth with one more, whatever a file's size. */
  const step = (count: number) => Math.floor(Math.log(count) / Math.log(1.01));
  const FILES = [401, 402, 403, 404].find((files) =>
    [1, parquetOf('a').length].every((each) => step(files * each) === step((files + 1) * each)),
  );

  async function largeTable() {
    const glue = new FakeGlue();
    const feed = newFeed(glue);
    for (let file = 0; file < FILES; file++) await feed.put(`t/day=1/${file}.parquet`, 'a');
    await scan(SOURCE, { ...feed.options, catalog: glue.catalog });
    glue.calls.length = 0;
    const counts = () => [glue.table('t'), ...glue.partitions('t')].map(({ Parameters }) => Number(Parameters.numRows));
    return { ...feed, glue, counts };
  }

  it("takes two calls for an upload, and the table's counts lag by under a hundredth until reconcile", async () => {
    const { glue, upload, counts, schedule, drain } = await largeTable();
    await upload('b', 't/day=1/b.parquet');
    expect(glue.calls.map(({ action }) => action)).toEqual(['BatchGetPartition', 'BatchUpdatePartition']);
    expect(counts()).toEqual([FILES, FILES + 1]);
    for (let file = FILES + 2; file < 412; file++) {
      await upload('b', `t/day=1/${file}.parquet`);
      expect(counts()[0]).toBeGreaterThan(file / 1.01);
    }
    await schedule();
    await drain();
    expect(counts()).toEqual([411, 411]);
  });

  it('gains a new partition at once', async () => {
    const { upload, counts } = await largeTable();
    await upload('b', 't/day=2/b.parquet');
    expect(counts()).toEqual([FILES + 1, FILES, 1]);
  });

  it('is created again if someone has dropped it', async () => {
    const { glue, upload, counts } = await largeTable();
    await glue.catalog.deleteTable('t', async () => new AbortController().signal);
    await upload('b', 't/day=1/b.parquet');
    expect(counts()).toEqual([FILES + 1, FILES + 1]);
  });
});
