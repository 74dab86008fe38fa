import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemClock } from '../../shared/clock.ts';
import * as landfall from '../../shared/index.ts';
import { rowsToBatch } from '../../shared/schema/batch.ts';
import { encodeParquet } from '../../shared/writer/parquet.ts';
import { writeFiles } from '../support/files.ts';
import { filesBelow, newLake } from '../support/lake.ts';

const SOURCE = 's3://b/in';
const SECRET = 'Zq7-private';

/** Stands for a process that is killed at a write or a delete: from then on, it changes nothing. */
class MortalStore extends landfall.MemoryStore {
  changesLeft = Number.POSITIVE_INFINITY;

  override async write(...call: Parameters<landfall.MemoryStore['write']>) {
    if (this.changesLeft-- <= 0) throw new Error('killed');
    return super.write(...call);
  }

  override async delete(...call: Parameters<landfall.MemoryStore['delete']>) {
    if (this.changesLeft-- <= 0) throw new Error('killed');
    return super.delete(...call);
  }
}

function newBucket() {
  const time = { now: Date.UTC(2031, 0, 1) };
  const clock = {
    ...systemClock,
    now: () => time.now++,
    async sleep(ms: number) {
      time.now += ms;
    },
  };
  const store = new MortalStore(clock.now);
  const options = { lake: 's3://b/lake', store, clock, threads: 1 };
  const holdersOfSecret = async () => {
    const holders: string[] = [];
    for (const { url } of (await store.list(`${options.lake}/`)).objects) {
      const bytes = Buffer.from((await store.read(url)).bytes);
      if (bytes.includes(SECRET) || (!/HEAD|shards/.test(url) && bytes.includes('gone.'))) holders.push(url);
    }
    return holders;
  };
  return { time, store, options, holdersOfSecret };
}

const unlessNotFound = (error: unknown) => expect(error).toBeInstanceOf(landfall.NotFoundError);

test.each([
  ['t/gone.csv', Buffer.from(`v\n${SECRET}\n`)],
  ['t/gone.parquet', encodeParquet([{ name: 'v', type: { kind: 'string' } }], [rowsToBatch([[SECRET]], 1)])],
])('purge leaves nothing of %s after a kill at any write', async (key, content) => {
  for (let writes = 0, wasKilled = true; wasKilled; writes++) {
    const { store, options, holdersOfSecret } = newBucket();
    const put = (name: string, bytes: Uint8Array) => landfall.MemoryStore.prototype.write.call(store, name, bytes);
    await put(`${SOURCE}/${key}`, content);
    store.changesLeft = writes;
    wasKilled = await (async () => {
      await landfall.scan(SOURCE, options);
      await put(`${SOURCE}/t/stays.csv`, Buffer.from('v\nother\n'));
      await landfall.scan(SOURCE, options);
      await landfall.gc({ ...options, graceMs: 0 });
      await landfall.manifest('t', { ...options, copy: true });
      await landfall.unpin('t', '2', options);
      await landfall.manifest('t', { ...options, copy: true });
      await landfall.optimize('t', options);
      await store.delete([`${SOURCE}/${key}`]);
      await landfall.purge(key, options);
    })().then(
      () => false,
      (error) => expect(error.message).toContain('killed') ?? true,
    );

    store.changesLeft = Number.POSITIVE_INFINITY;
    await store.delete([`${SOURCE}/${key}`]);
    await landfall.purge(key, options).catch(unlessNotFound);
    expect(await holdersOfSecret(), `killed at write ${writes}`).toEqual([]);
  }
});

test('purge deletes what a machine with a fast clock wrote', async () => {
  const { time, store, options, holdersOfSecret } = newBucket();
  await store.write(`${SOURCE}/t/gone.csv`, Buffer.from(`v\n${SECRET}\n`));
  await landfall.scan(SOURCE, options);
  time.now -= 600_000;
  await store.delete([`${SOURCE}/t/gone.csv`]);
  await landfall.purge('t/gone.csv', options);
  expect(await holdersOfSecret()).toEqual([]);
});

test('purge deletes the half-written files that a killed process left in a folder', async () => {
  const { lake, remove, scan } = newLake({ 't/gone.csv': `v\n${SECRET}\n` });
  await scan();
  writeFiles(lake, { 't/data/0a/.landfall-tmp/token/token/.body': SECRET });
  remove('t/gone.csv');
  await landfall.purge('t/gone.csv', { lake });
  expect(filesBelow(lake).filter((path) => readFileSync(join(lake, path)).includes(SECRET))).toEqual([]);
});

test("takes the source's path out of its table's recent deliveries", async () => {
  const { lake, scan, put, remove } = newLake({ 't/a.csv': 'id\n1\n' });
  await scan();
  put({ [`t/${SECRET}.csv`]: 'id\n2\n' });
  await scan();
  remove(`t/${SECRET}.csv`);
  await landfall.purge(`t/${SECRET}.csv`, { lake });
  expect(filesBelow(lake).filter((path) => readFileSync(join(lake, path)).includes(SECRET))).toEqual([]);
});
