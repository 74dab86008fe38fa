import { sumOf } from '../../shared/collections.ts';
import { CountingStore, type Request } from '../support/counting-store.ts';
import { parquetUpload } from '../support/data.ts';
import { count, type Figure } from '../support/figure.ts';
import type { Run } from '../support/run.ts';
import { buildTable, parquetKey } from '../support/synthetic-table.ts';
import { handleUploads } from '../support/workers.ts';

const FILES_PER_PARTITION = 100;
/** Single uploads, spread over the table. Their mean is taken, over enough of them to fill the journal. */
const UPLOADS = 60;
const WARM_UP_UPLOADS = 20;

export async function* million(run: Run): AsyncGenerator<Figure> {
  const upload = await run.inFolder(parquetUpload);
  const [files, fewFiles] = [run.scaled(1_000_000), run.scaled(10_000)];
  const partitionsOf = (total: number): number => Math.ceil(total / FILES_PER_PARTITION);
  // Or the baseline alone would pay for compiling the code, and flatter the ratio of times.
  await uploadCost(upload, FILES_PER_PARTITION, 1, WARM_UP_UPLOADS);
  const baseline = await uploadCost(upload, fewFiles, partitionsOf(fewFiles), UPLOADS);
  function* compare(label: string, cost: Cost, limit?: number): Generator<Figure> {
    const name = `at ${count(fewFiles)} files`;
    const { requests, kilobytes, ms } = baseline;
    yield { label: `${label}: requests`, value: cost.requests, unit: '', beside: { name, value: requests }, limit };
    yield { label: `${label}: bytes`, value: cost.kilobytes, unit: 'kB', beside: { name, value: kilobytes }, limit };
    yield { label: `${label}: time`, value: cost.ms, unit: 'ms', beside: { name, value: ms } };
  }

  const label = `One more into ${count(files)} files`;
  const partitions = partitionsOf(files);
  yield* compare(`${label}, ${count(partitions)} partitions`, await uploadCost(upload, files, partitions, UPLOADS), 2);
  const { requests, kilobytes, ms } = await uploadCost(upload, files, 1, UPLOADS);
  yield { label: `${label}, 1 partition: requests`, value: requests, unit: '' };
  yield { label: `${label}, 1 partition: bytes`, value: kilobytes / 1000, unit: 'MB', limit: 20 };
  yield { label: `${label}, 1 partition: time`, value: ms, unit: 'ms' };
}

interface Cost {
  requests: number;
  kilobytes: number;
  /** With the store in memory. */
  ms: number;
}

async function uploadCost(upload: Buffer, files: number, partitions: number, uploads: number): Promise<Cost> {
  const store = new CountingStore();
  const site = { store, sourceUrl: 's3://bucket/landing', lakeUrl: 's3://bucket/lake' };
  await buildTable(site, upload, { files, partitions });
  let made: Request[] = [];
  let ms = 0;
  for (let index = 0; index < uploads; index++) {
    const key = parquetKey(Math.floor(((index + 0.5) / uploads) * partitions), files + index);
    await store.write(`${site.sourceUrl}/${key}`, upload);
    const started = performance.now();
    made = made.concat(await store.during(() => handleUploads(site, [key])));
    ms += performance.now() - started;
  }
  const kilobytes = sumOf(made, ({ bytes }) => bytes) / 1000;
  return { requests: made.length / uploads, kilobytes: kilobytes / uploads, ms: ms / uploads };
}
