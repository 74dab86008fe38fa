/** The races that the protocol once lost, each as one plain schedule. */
import { expect, test } from 'vitest';
import { systemClock } from '../../shared/clock.ts';
import { collect } from '../../shared/collections.ts';
import { commit } from '../../shared/commit/commit.ts';
import { CLAIM_MS } from '../../shared/commit/guard.ts';
import { syncUntilStable } from '../../shared/commit/until-stable.ts';
import { RefusedError, TransientError } from '../../shared/errors.ts';
import { ingest } from '../../shared/ingest/ingest.ts';
import { Lake } from '../../shared/lake/lake.ts';
import { SOURCES } from '../../shared/lake/table-index.ts';
import { dropTable } from '../../shared/maintain/drop-table.ts';
import { collectGarbage } from '../../shared/maintain/gc.ts';
import { optimize } from '../../shared/maintain/optimize.ts';
import { createPin, releasePin } from '../../shared/maintain/pins.ts';
import { purge } from '../../shared/maintain/purge.ts';
import { verify } from '../../shared/maintain/verify.ts';
import { statusOf } from '../../shared/operations/status.ts';
import { rowsToBatch } from '../../shared/schema/batch.ts';
import { MemoryStore } from '../../shared/store/memory.ts';
import type { Store } from '../../shared/store/store.ts';
import { rebuild } from '../../shared/sync/rebuild.ts';
import { scan } from '../../shared/sync/scan.ts';
import { encodeParquet } from '../../shared/writer/parquet.ts';
import { FakeGlue } from '../publish/fake-glue.ts';
import { Chance } from './chance.ts';
import { LAKE, SOURCE } from './world.ts';

/** A lake in memory, in which something can be made to happen ahead of a chosen write. */
class Stage extends MemoryStore {
  writes = 0;
  elapsedMs = 0;
  glue: FakeGlue | undefined;
  #cue: { url: RegExp; action: () => Promise<unknown> } | undefined;

  beforeWriting(url: RegExp, action: () => Promise<unknown>): void {
    this.#cue = { url, action };
  }

  async failAtManifest(work: () => Promise<unknown>): Promise<void> {
    this.beforeWriting(/manifest$/, () => Promise.reject(new Error('Killed')));
    await expect(work()).rejects.toThrow('Killed');
  }

  override async write(...[url, body, options]: Parameters<Store['write']>) {
    const cue = this.#cue;
    if (cue?.url.test(url)) {
      this.#cue = undefined;
      await cue.action();
    }
    this.writes++;
    return super.write(url, body, options);
  }

  async put(key: string, text = `id,n\n${key},1\n`): Promise<void> {
    await this.write(`${SOURCE}/${key}`, Buffer.from(text));
  }

  open(): Promise<Lake> {
    const sleep = async (ms: number) => {
      this.elapsedMs += Math.ceil(ms);
    };
    const clock = { ...systemClock, sleep, now: () => Date.now() + this.elapsedMs };
    return Lake.watching({ store: this, clock, catalog: this.glue?.catalog }, LAKE, SOURCE);
  }
}

async function scanned(...keys: string[]) {
  const stage = new Stage();
  for (const key of keys) await stage.put(key);
  const lake = await stage.open();
  await scan(lake);
  return { stage, lake, table: lake.table('t') };
}

test('a manifest write that outlasts its claim is made again under a new one', async () => {
  const { stage, lake } = await scanned();
  await stage.put('t/a.csv');
  stage.beforeWriting(/manifest$/, () => {
    stage.elapsedMs += CLAIM_MS;
    return Promise.reject(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
  });
  await scan(lake);
  expect(await verify(lake)).toEqual([]);
});

test("once a dead worker's commit is published, scans write nothing, before or after its claim expires", async () => {
  const { stage, lake } = await scanned('t/a.csv');
  await stage.put('t/b.csv');
  await stage.failAtManifest(() => scan(lake));
  await scan(lake);
  const { writes } = stage;
  await scan(lake);
  stage.elapsedMs += CLAIM_MS;
  await scan(lake);
  expect([stage.writes, await verify(lake)]).toEqual([writes, []]);
});

test("a scan registers a dead worker's commit in Glue, and the next writes nothing", async () => {
  const stage = new Stage();
  stage.glue = new FakeGlue();
  const lake = await stage.open();
  await stage.put('t/day=1/a.csv');
  await scan(lake);
  await stage.put('t/day=2/b.csv');
  stage.glue.before = (action) => action === 'BatchCreatePartition' && Promise.reject(new Error('Killed'));
  await expect(scan(lake)).rejects.toThrow('Killed');
  stage.glue.before = () => {};
  await scan(lake);
  const { writes } = stage;
  await scan(lake);
  expect([stage.writes, stage.glue.partitions('t').length]).toEqual([writes, 2]);
});

test('optimize finishes the publishing of a run that died after its swap', async () => {
  const { stage, lake, table } = await scanned('t/a.csv', 't/b.csv');
  await stage.failAtManifest(() => optimize(lake, table, {}));
  await optimize(lake, table, {});
  expect(await verify(lake)).toEqual([]);
});

test('a dry run of optimize leaves even an expired claim alone', async () => {
  const { stage, lake, table } = await scanned('t/a.csv', 't/b.csv');
  await stage.failAtManifest(() => optimize(lake, table, {}));
  stage.elapsedMs += CLAIM_MS;
  const { writes } = stage;
  await optimize(lake, table, { dryRun: true });
  expect(stage.writes).toBe(writes);
});

test('a rebuild keeps the columns of a file that was committed while it ran', async () => {
  const { stage, lake, table } = await scanned('t/a.csv');
  stage.beforeWriting(/HEAD$/, async () => {
    await stage.put('t/b.csv', 'id,n,extra\nb,2,2.5\n');
    await scan(await stage.open());
  });
  await rebuild(lake, table);
  const { generation, columns } = (await table.read()).body.state.schema;
  expect([generation, columns.map(({ name }) => name)]).toEqual([1, ['id', 'n', 'extra']]);
});

test('a rebuild that fails because a wider value was committed meanwhile leaves no file pending', async () => {
  const { stage, lake, table } = await scanned('t/a.csv');
  stage.beforeWriting(/HEAD$/, async () => {
    await stage.put('t/b.csv', 'id,n\nb,2.5\n');
    await scan(await stage.open());
  });
  await expect(rebuild(lake, table)).rejects.toThrow(/cannot be copied again/);
  expect(await statusOf(lake)).toMatchObject({ published: 2, pending: 0 });
  await rebuild(lake, table);
  expect([(await table.read()).body.state.schema.generation, await verify(lake)]).toEqual([1, []]);
});

test('a table that has no snapshot yet cannot be pinned', async () => {
  const { lake, table } = await scanned();
  await lake.register(['t']);
  await expect(createPin(table, {})).rejects.toThrow(RefusedError);
});

test('a scan does not bring back the manifests of a pin that is being released', async () => {
  const { stage, lake, table } = await scanned('t/a.csv');
  const { pin } = await createPin(table, {});
  const remove = stage.delete.bind(stage);
  stage.delete = async (urls) => {
    await remove(urls);
    await scan(lake);
  };
  await releasePin(table, pin);
  expect((await stage.list(`${pin.location}/`)).objects).toEqual([]);
});

test('a pin that was cut short is reported until its command is run again', async () => {
  const { stage, lake, table } = await scanned('t/a.csv');
  await stage.failAtManifest(() => createPin(table, {}));
  expect(await verify(lake)).toMatchObject([{ remedy: 'Run that command again.' }]);
  await createPin(table, {});
  expect(await verify(lake)).toEqual([]);
});

test('a file with no rows is recorded once, though one worker saw it before its table existed', async () => {
  const { stage, lake } = await scanned();
  await stage.put('t/README.md');
  const { proposals } = await ingest(lake, [{ key: 't/README.md' }]);
  await stage.put('t/a.csv');
  await scan(await stage.open());
  await syncUntilStable(lake, (await commit(lake, proposals[0].table, proposals)).again);
  expect((await statusOf(lake)).ignored).toMatchObject([{ path: 't/README.md' }]);
});

test.each([
  ['other rows', 'id,n\nnew,2\n'],
  ['the same bytes', undefined],
])('a source that comes back with %s while it is purged stays in its table', async (_, text) => {
  const { stage, lake } = await scanned('t/a.csv', 't/b.csv');
  await stage.delete([`${SOURCE}/t/a.csv`]);
  stage.beforeWriting(/HEAD$/, async () => {
    await stage.put('t/a.csv', text);
    await scan(lake);
  });
  await purge(lake, 't/a.csv').catch((error) => expect(error).toBeInstanceOf(RefusedError));
  expect([(await statusOf(lake)).published, await verify(lake)]).toEqual([2, []]);
});

test('a purge also erases what a slow commit brings in before the sweep', async () => {
  const { stage, lake } = await scanned();
  await stage.put('t/a.csv');
  const { proposals } = await ingest(lake, [{ key: 't/a.csv' }]);
  await scan(lake);
  await stage.delete([`${SOURCE}/t/a.csv`]);
  const remove = stage.delete.bind(stage);
  // The first thing that it deletes is the manifest of the table that it has emptied.
  stage.delete = async (urls) => {
    stage.delete = remove;
    await remove(urls);
    await commit(lake, 't', proposals);
  };
  await purge(lake, 't/a.csv');
  expect([(await statusOf(lake)).published, (await stage.list(`${LAKE}/t/data/`)).objects]).toEqual([0, []]);
});

test("clean-up spares what a pin's manifests name until a purge has rewritten them", async () => {
  const { stage, lake, table } = await scanned('t/a.csv', 't/b.csv');
  const manifest = `${(await createPin(table, {})).pin.location}/manifest`;
  const named = async () =>
    Buffer.from((await stage.read(manifest)).bytes)
      .toString()
      .trimEnd()
      .split('\n');
  const before = await named();
  await stage.delete([`${SOURCE}/t/a.csv`]);
  let during: string[] = [];
  stage.beforeWriting(new RegExp(manifest), async () => {
    await collectGarbage(lake, table, { retainMs: 0, graceMs: 0 });
    during = before.filter((url) => stage.objects.has(url));
  });
  await purge(lake, 't/a.csv');
  expect(during).toEqual(before);
  expect(before.filter((url) => stage.objects.has(url))).toEqual(await named());
});

test.each([
  ['before it checks its copies', 'list', `${LAKE}/t/data/`],
  ['before it writes its manifest', 'write', 's3://bucket/pin/manifest'],
] as const)('a pin that a purge overtakes %s ends up with the rows that are left', async (_, method, url) => {
  const { stage, lake, table } = await scanned('t/a.csv', 't/b.csv');
  await stage.delete([`${SOURCE}/t/a.csv`]);
  const original = stage[method].bind(stage);
  stage[method] = async (...request) => {
    if (request[0] === url) {
      stage[method] = original;
      await purge(await stage.open(), 't/a.csv');
    }
    return original(...request);
  };
  const { dataFileCount } = await createPin(table, { root: 's3://bucket/pin' });
  expect([dataFileCount, await verify(lake)]).toEqual([1, []]);
});

test('a reader that clean-up overtakes is told to try again, and only a shard that is really lost is damage', async () => {
  const { stage, lake, table } = await scanned('t/a.csv');
  const readSources = async () => (await (await stage.open()).table('t').read()).tableIndex.range(SOURCES);
  const overtaken = await readSources();
  await stage.put('t/b.csv');
  await scan(lake);
  await collectGarbage(lake, table, { retainMs: 0, graceMs: 0 });
  await expect(collect(overtaken)).rejects.toThrow(TransientError);

  await stage.delete([table.tree.urlOf(String((await table.read()).tableIndex.root))]);
  await expect(collect(await readSources())).rejects.toThrow(/is damaged: it is missing/);
});

test('the same rows give the same side file, whatever was compressed in between', () => {
  const chance = new Chance(1);
  const someRows = () => Array.from({ length: 200 }, () => [BigInt(chance.between(0, 100_000))]);
  const encode = (rows: bigint[][]) => encodeParquet([{ name: 'n', type: { kind: 'bigint' } }], [rowsToBatch(rows, 1)]);
  const files = Array.from({ length: 20 }, someRows);
  expect(files.toReversed().map(encode).reverse()).toEqual(files.map(encode));
});

test.each([
  ['comes back', false, 1],
  ['goes', true, 0],
])('a marker that %s while a commit is on its way is not missed', async (_, isThereAtFirst, published) => {
  const stage = new Stage();
  const lake = await Lake.watching({ store: stage, clock: systemClock }, LAKE, SOURCE, () => ({
    completeWhen: '_SUCCESS',
  }));
  const setMarker = (isThere: boolean) =>
    isThere ? stage.put('t/_SUCCESS', '') : stage.delete([`${SOURCE}/t/_SUCCESS`]);
  await stage.put('t/a.csv');
  await setMarker(!isThereAtFirst);
  await scan(lake);
  await setMarker(isThereAtFirst);
  stage.beforeWriting(/\/t\/_landfall\/HEAD$/, () => setMarker(!isThereAtFirst));
  await syncUntilStable(lake, [{ key: 't/a.csv' }]);
  expect(await statusOf(lake)).toMatchObject({ published, pending: 1 - published });
});

test('a publisher that a change of mode overtakes leaves no manifest in the old place', async () => {
  const { stage, lake } = await scanned('t/day=1/a.csv');
  await stage.put('t/day=1/b.csv');
  const runtime = { store: stage, clock: systemClock };
  stage.beforeWriting(/day=1\/manifest$/, async () =>
    scan(await Lake.watching(runtime, LAKE, SOURCE, () => ({ mode: 'merge', key: ['id'] }))),
  );
  await syncUntilStable(lake, [{ key: 't/day=1/b.csv' }]);
  expect(await verify(await stage.open())).toEqual([]);
});

test('optimize says so when its sort column is renamed under it', async () => {
  const { stage, lake, table } = await scanned('t/a.csv', 't/b.csv');
  const runtime = { store: stage, clock: systemClock };
  stage.beforeWriting(/\/data\//, async () =>
    scan(await Lake.watching(runtime, LAKE, SOURCE, () => ({ rename: { n: 'count' } }))),
  );
  await expect(optimize(lake, table, { sortBy: ['n'] })).rejects.toThrow('lost its column n');
  expect(await verify(await stage.open())).toEqual([]);
});

test('a stalled publisher cannot bring back an Iceberg table that has been withdrawn', async () => {
  const { stage } = await scanned();
  const configured = (config) => Lake.watching({ store: stage, clock: systemClock }, LAKE, SOURCE, () => config);
  const hint = () => Buffer.from(stage.objects.get(`${LAKE}/t/_iceberg/metadata/version-hint.text`).bytes).toString();
  await stage.put('t/a.csv');
  stage.beforeWriting(/version-hint/, async () => {
    await scan(await configured({}));
    expect(hint()).toBe('2');
  });
  await syncUntilStable(await configured({ iceberg: true }), [{ key: 't/a.csv' }]);
  expect([hint(), [...stage.objects.keys()].filter((url) => url.endsWith('.metadata.json'))]).toEqual(['2', []]);
  expect(await verify(await stage.open())).toEqual([]);
});

test('a table whose drop was cut short has nothing to pin', async () => {
  const { stage, lake, table } = await scanned('t/a.csv');
  await stage.delete([`${SOURCE}/t/a.csv`]);
  await scan(lake);
  stage.beforeWriting(/lake\.json$/, () => Promise.reject(new Error('Killed')));
  await expect(dropTable(lake, table, false)).rejects.toThrow('Killed');
  await expect(createPin(table, {})).rejects.toThrow('no snapshot to pin');
});

test('a rebuild that fails to read a source starts again, and infers from all of them', async () => {
  const { stage, lake, table } = await scanned('t/a.csv');
  await stage.put('t/b.csv', 'id,n\nb,many\n');
  await scan(lake);
  const read = stage.read.bind(stage);
  let faults = 1;
  stage.read = async (url, options) => {
    if (url.endsWith('b.csv') && faults-- > 0) throw new TransientError('Slow down');
    return read(url, options);
  };
  await rebuild(lake, table);
  expect([faults < 0, await statusOf(lake)]).toMatchObject([true, { published: 2, held: [] }]);
});

test('clean-up waits while a pin is being written', async () => {
  const { stage, lake, table } = await scanned('t/a.csv');
  let collected: unknown;
  stage.beforeWriting(/manifest$/, async () => {
    collected = await collectGarbage(lake, table, { retainMs: 0, graceMs: 0 });
  });
  await createPin(table, {});
  expect([collected, (await table.read()).body.claims]).toMatchObject([{ isDone: false }, []]);
});

test('rejects that come late, after a rebuild has published their rows, are withdrawn', async () => {
  const stage = new Stage();
  const lake = await Lake.watching({ store: stage, clock: systemClock }, LAKE, SOURCE, () => ({ badRows: 1 }));
  await stage.put('t/a.csv');
  await scan(lake);
  await stage.put('t/b.csv', 'id,n\nb,1\nc,2\nd,many\n');
  const { proposals } = await ingest(lake, [{ key: 't/b.csv' }]);
  const [own, late] = ['t', 't__rejects'].map((name) => proposals.filter(({ table }) => table === name));
  await commit(lake, 't', own);
  await rebuild(lake, lake.table('t'));
  await syncUntilStable(lake, (await commit(lake, 't__rejects', late)).again);
  const rowsOf = async (name: string) => (await lake.table(name).read()).body.state.snapshot.totals.rowCount;
  expect([await rowsOf('t'), await rowsOf('t__rejects')]).toEqual([4, 0]);
});

test('an overtaken publisher does not bring a new Glue table online with only the partitions that it knows', async () => {
  const stage = new Stage();
  stage.glue = new FakeGlue();
  const lake = await stage.open();
  await stage.put('t/day=1/a.csv');
  stage.beforeWriting(/manifest$/, async () => {
    await stage.put('t/day=2/b.csv');
    await syncUntilStable(await stage.open(), [{ key: 't/day=2/b.csv' }]);
    await stage.glue.catalog.deleteTable('t', async () => new AbortController().signal);
  });
  await syncUntilStable(lake, [{ key: 't/day=1/a.csv' }]);
  expect(stage.glue.partitions('t').length).toBe(2);
});

test('a drop that finishes an earlier one makes no further snapshot', async () => {
  const { stage, lake, table } = await scanned('t/a.csv');
  await stage.delete([`${SOURCE}/t/a.csv`]);
  stage.beforeWriting(/lake\.json$/, () => Promise.reject(new Error('Killed')));
  await expect(dropTable(lake, table, false)).rejects.toThrow('Killed');
  const { snapshot } = (await table.read()).body.state;
  await dropTable(lake, table, false);
  expect([(await table.read()).body.state.snapshot, lake.tableNames]).toEqual([snapshot, []]);
});

test('a file whose table is dropped while it is being copied founds that table again', async () => {
  const { stage, lake } = await scanned('t/a.csv');
  await stage.delete([`${SOURCE}/t/a.csv`]);
  await scan(lake);
  await stage.put('t/b.csv');
  stage.beforeWriting(/\/data\//, async () => {
    const other = await stage.open();
    await dropTable(other, other.table('t'), false);
    await lake.refresh();
  });
  await syncUntilStable(lake, [{ key: 't/b.csv' }]);
  const after = await stage.open();
  expect([after.tableNames, (await after.table('t').read()).body.state.counts.published]).toEqual([['t'], 1]);
  expect(await verify(after)).toEqual([]);
});
