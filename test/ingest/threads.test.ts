import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Worker, WorkerOptions } from 'node:worker_threads';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { zipSync } from 'fflate';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { BadContainerError, DeadlineError, RefusedError, UsageError } from '../../shared/errors.ts';
import { MemoryStore, type Progress, rebuild, type ScanResult, scan } from '../../shared/index.ts';
import type { ParseTask } from '../../shared/ingest/parse/tasks.ts';
import { Backlog } from '../../shared/ingest/threads/backlog.ts';
import { packError, unpackError } from '../../shared/ingest/threads/messages.ts';
import { ThreadPool } from '../../shared/ingest/threads/pool.ts';
import { FolderStore } from '../../shared/store/folder.ts';
import { OverlayStore } from '../../shared/store/overlay.ts';
import { ObjectChangedError, ObjectMissingError } from '../../shared/store/store.ts';
import { REPO, tempFolder, writeFiles } from '../support/files.ts';
import { filesBelow, manifestLines, newLake, servedRows } from '../support/lake.ts';

const MIB = 1024 * 1024;

const launches = vi.hoisted(() => ({ workers: [] as Worker[], options: (): WorkerOptions => ({}) }));

vi.mock('../../shared/ingest/threads/launch.ts', async (original) => {
  const { launch } = await original<typeof import('../../shared/ingest/threads/launch.ts')>();
  return {
    launch(options: WorkerOptions) {
      const worker = launch({ ...options, ...launches.options() });
      launches.workers.push(worker);
      return worker;
    },
  };
});

afterEach(() => {
  vi.restoreAllMocks();
  const survivors = launches.workers.splice(0).filter(({ threadId }) => threadId !== -1);
  launches.options = () => ({});
  if (survivors.length > 0) throw new Error('A thread outlived its operation');
});

function taskOf(key: string, size: number, finish: ParseTask['conclude'] = async () => {}): ParseTask {
  const object = { url: `file:///${key}`, size, etag: '', modifiedMs: 0 };
  return { request: { step: 'read', key, object, known: [] }, onRead() {}, finish };
}

function startHelpersForAnyWork() {
  vi.spyOn(Backlog.prototype, 'helpersWorthStarting', 'get').mockImplementation(function (this: Backlog) {
    return this.helpersUsable;
  });
}

/** Keeps the main thread waiting on an empty footer, so that helpers do all the parsing. */
function leaveAllToHelpers() {
  startHelpersForAnyWork();
  const { run } = ThreadPool.prototype;
  vi.spyOn(ThreadPool.prototype, 'run').mockImplementation(function (this: ThreadPool, context, tasks) {
    const watched: ParseTask[] = [];
    const ends = tasks.map(
      (task) =>
        new Promise<void>((resolve, reject) => {
          const finish: ParseTask['conclude'] = (outcome) => {
            const end = task.finish(outcome);
            end.then(resolve, reject);
            return end;
          };
          watched.push({ request: task.request, onRead: (bytes) => task.onRead(bytes), finish });
        }),
    );
    const gate = taskOf('gate.parquet', 0, async () => void (await Promise.all(ends)));
    return run.call(this, context, [...watched, gate]);
  });
}

/** Has each helper run `script` before anything else. */
function preload(script: string, options: WorkerOptions = {}) {
  const path = join(writeFiles(tempFolder(), { 'preload.cjs': script }), 'preload.cjs');
  launches.options = () => ({ ...options, execArgv: ['--require', path] });
}

const onRequest = (step: string, key: string, action: string) => `
  require('node:worker_threads').parentPort?.on('message', ({ requests }) => {
    if (requests?.some((request) => request.step === '${step}' && request.key === '${key}')) { ${action} }
  });`;

const numbered = (count: number, entry: (index: number) => [string, string]) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));
const csvs = (count: number) => numbered(count, (index) => [`t/${index}.csv`, `id\n${index}\n`]);
const zipOf = (files: Record<string, string>) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])));
const parquetOf = (data: unknown[]) => new Uint8Array(parquetWriteBuffer({ columnData: [{ name: 'Word', data }] }));

const MIXED = {
  ...numbered(30, (index) => [`orders/day=${index % 3}/${index}.csv`, `id,total\n${index},${index}.5\n`]),
  'orders/day=0/late.csv.gz': gzipSync('id,total,note\n99,1,é\n'),
  'orders/day=0/torn.csv': 'id,total\n1,"2\n',
  'orders/day=0/empty.csv': '',
  'orders/_SUCCESS': '',
  'events/a.jsonl': '{"at":"2026-01-01T00:00:00Z","tags":["x"],"__proto__":{"n":9007199254740993}}\n',
  'events/b.jsonl': '{"at":',
  'packed/many.zip': zipOf(numbered(120, (index) => [`${index}.csv`, `n\n${index}\n`])),
  'packed/cut.zip': zipOf({ 'a.csv': 'n\n1\n' }).subarray(0, 50),
  'words/a.parquet': parquetOf(['a', 'b']),
  'words/000000_0': parquetOf(['c', 'd']),
  'words/b.parquet.gz': gzipSync(parquetOf(['e'])),
};

/** A result, less what differs between any two lakes. */
const comparable = (result: ScanResult, lake: string) =>
  JSON.parse(JSON.stringify(result, (key, value) => (/_at$/.test(key) ? undefined : value)).replaceAll(lake, 'LAKE'));

describe('a scan on several threads', () => {
  it('gives the tables, rows and verdicts that one thread does, in a dry run and a rebuild too', async () => {
    const { source, lake: alone, scan: scanAlone } = newLake(MIXED);
    const expected = await scanAlone({ threads: 1 });
    expect(expected.held.map(({ path }) => path).sort()).toEqual([
      'events/b.jsonl',
      'orders/day=0/torn.csv',
      'packed/cut.zip',
    ]);
    const rebuilt = await rebuild('orders', { lake: alone, threads: 1 });
    expect(launches.workers).toHaveLength(0);

    leaveAllToHelpers();
    const lake = join(tempFolder(), 'lake');
    const adopt = vi.spyOn(OverlayStore.prototype, 'adopt');
    const dry = await scan(source, { lake, threads: 2, dryRun: true });
    expect(comparable(dry, lake)).toEqual(comparable(expected, alone));
    expect(adopt).toHaveBeenCalled();
    expect(filesBelow(lake)).toEqual([]);

    const progress: Progress[] = [];
    const result = await scan(source, { lake, threads: 3, onProgress: (event) => progress.push(event) });
    expect(comparable(result, lake)).toEqual(comparable(expected, alone));
    for (const [index, table] of result.tables.entries()) {
      expect(await servedRows(table)).toEqual(await servedRows(expected.tables[index]));
    }
    const ids = result.tables.flatMap(({ location }) =>
      manifestLines(location).map(({ url }) => url.split('-').at(-1)),
    );
    expect(new Set(ids).size).toBe(ids.length);
    for (const step of ['read', 'copy']) {
      const events = progress.filter((event) => event.step === step);
      expect(new Set(events.map(({ done }) => done)).size).toBeGreaterThan(30);
      expect(events.at(-1)?.done).toBe(events.at(-1)?.total);
    }

    expect(comparable(await rebuild('orders', { lake, threads: 2 }), lake)).toEqual(comparable(rebuilt, alone));
    expect(launches.workers).toHaveLength(4);
  });

  it('looks again at a file that vanishes before a helper reads it', async () => {
    leaveAllToHelpers();
    const { source, scan } = newLake(csvs(3));
    launches.options = () => {
      rmSync(join(source, 't/1.csv'));
      return {};
    };
    const { tables, held } = await scan({ threads: 2 });
    expect(held).toEqual([]);
    expect(await servedRows(tables[0])).toEqual(['0', '2']);
  });

  it('fails as one thread does when the lake cannot be written', async () => {
    const failureOn = async (threads: number) => {
      const { lake, put, scan } = newLake(csvs(1));
      const { tables } = await scan({ threads: 1 });
      const dataFolder = join(manifestLines(tables[0].location)[0].url.replace('file://', ''), '..');
      const { length } = filesBelow(lake);
      writeFiles(join(dataFolder, '..'), { '.landfall-tmp': 'in the way' });
      put({ 't/a.csv': 'id\n1\n', 't/b.csv': 'id\n2\n' });
      const error = await scan({ threads }).catch((failure) => failure);
      expect(filesBelow(lake)).toHaveLength(length + 1);
      return [error.constructor, error.name, error.remedy];
    };
    const expected = await failureOn(1);
    expect(expected[2]).toBeTypeOf('string');
    leaveAllToHelpers();
    expect(await failureOn(2)).toEqual(expected);
  });

  it.each([
    ['read', 'process.exit(7);', /exited with code 7/],
    ['copy', 'for (const all = []; ; ) all.push(new Array(1e5).fill(0));', /ran out of memory/],
  ])('holds only the file that kills its thread in the %s step, until the next scan', async (step, action, reason) => {
    leaveAllToHelpers();
    preload(onRequest(step, 't/7.csv', action), { resourceLimits: { maxOldGenerationSizeMb: 96 } });
    const { scan } = newLake(csvs(8));
    const { tables, held } = await scan({ threads: 2 });
    expect(held).toMatchObject([{ path: 't/7.csv', reason: expect.stringMatching(reason) }]);
    expect(await servedRows(tables[0])).toEqual(['0', '1', '2', '3', '4', '5', '6']);
    expect(await scan({ threads: 1 })).toMatchObject({ published: 8, held: [] });
  });

  it('does the work itself when a thread dies and no other can start', async () => {
    leaveAllToHelpers();
    preload(onRequest('read', 't/7.csv', 'process.exit(7);'));
    const first = launches.options;
    launches.options = () => {
      if (launches.workers.length === 0) return first();
      // From here on the main thread must be free to work.
      vi.restoreAllMocks();
      throw new Error('No more threads');
    };
    expect(await newLake(csvs(8)).scan({ threads: 2 })).toMatchObject({ published: 8, held: [] });
  });

  it.each([
    ['fails', 'throw new Error("cannot load");'],
    ['never ends', 'for (;;);'],
  ])('goes on alone when the start of a thread %s', async (_, script) => {
    startHelpersForAnyWork();
    preload(script);
    expect(await newLake(csvs(8)).scan({ threads: 2 })).toMatchObject({ published: 8, held: [] });
    expect(launches.workers).toHaveLength(1);
  });

  it("starts none for a little work, or with the caller's store", async () => {
    await newLake(csvs(8)).scan({ threads: 4 });
    startHelpersForAnyWork();
    await newLake(csvs(8)).scan({ threads: 4, store: new FolderStore() });
    expect(launches.workers).toHaveLength(0);
  });

  it.each([0, -1, 1.5, Number.NaN])('refuses %s threads', async (threads) => {
    await expect(scan('s3://b/in', { lake: 's3://b/lake', store: new MemoryStore(), threads })).rejects.toThrow(
      UsageError,
    );
  });
});

describe('the backlog', () => {
  const files = (count: number, extension: string, size: number) =>
    Array.from({ length: count }, (_, index) => taskOf(`t/${index}.${extension}`, size));

  it.each([
    ['one large file', files(1, 'csv', 2000 * MIB), 0],
    ['one large file among a few small ones', [...files(1, 'csv', 2000 * MIB), ...files(20, 'json', 1000)], 0],
    ['10,000 footers', files(10_000, 'parquet', MIB), 0],
    ['a few hundred small files', files(300, 'csv', 10_000), 0],
    ['two large files', files(2, 'csv', 500 * MIB), 1],
    ['two compressed files', files(2, 'csv.gz', 5 * MIB), 1],
    ['40 files of 5 MiB', files(40, 'csv', 5 * MIB), 11],
    ['50,000 tiny files', files(50_000, 'csv', 1000), 0],
    ['5,000 small files', files(5000, 'csv', 12_000), 1],
  ])('finds %s worth the right number of helpers', (_, tasks, helpers) => {
    expect(new Backlog(tasks, {}).helpersWorthStarting).toBe(helpers);
  });

  it('hands out each source once: large ones first and alone, then small ones in shrinking batches', () => {
    const tasks = [...files(3000, 'json', 1000), ...files(2, 'csv', 9 * MIB)];
    const backlog = new Backlog(tasks, {});
    const batches: ParseTask[][] = [];
    while (!backlog.isEmpty) batches.push(backlog.take(2));
    const sizes = batches.map(({ length }) => length);
    expect(sizes.slice(0, 3)).toEqual([1, 1, 512]);
    expect(sizes.slice(2)).toEqual(sizes.slice(2).sort((a, b) => b - a));
    expect(batches.flat()).toHaveLength(tasks.length);
    expect(new Set(batches.flat()).size).toBe(tasks.length);
  });
});

it.each([
  new ObjectChangedError('s3://b/k'),
  new ObjectMissingError('s3://b/k'),
  new BadContainerError('It is cut short', 'Deliver it again.'),
  new DeadlineError('Time ran out'),
  new RefusedError('Access is denied', 'Allow it.', { cause: new Error('403') }),
  new RangeError('a bug'),
])('a $name crosses between threads intact', (error) => {
  const arrived = unpackError(structuredClone(packError(error)));
  expect(arrived).toStrictEqual(error);
  expect(arrived).toMatchObject({ constructor: error.constructor, stack: error.stack });
});

it('no Lambda function carries the pool', async () => {
  const { metafile } = await build({
    absWorkingDir: REPO,
    entryPoints: ['functions/*.ts'],
    outdir: tempFolder(),
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    metafile: true,
    write: false,
  });
  const inputs = Object.keys(metafile.inputs);
  expect(inputs).toContain('shared/ingest/parse/tasks.ts');
  expect(inputs.filter((path) => path.includes('threads'))).toEqual([]);
});
