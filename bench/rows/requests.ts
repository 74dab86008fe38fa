import { sumOf } from '../../shared/collections.ts';
import { mapConcurrently } from '../../shared/concurrency.ts';
import { ShardCache } from '../../shared/lake/shard-cache.ts';
import { deliverEvents } from '../../shared/publish/events/subscribers.ts';
import { FakeGlue } from '../../test/publish/fake-glue.ts';
import { DUMMY_AWS_ENV } from '../../test/support/servers/endpoints.ts';
import { CountingStore, isWrite, type Request } from '../support/counting-store.ts';
import { parquetUpload } from '../support/data.ts';
import type { Figure } from '../support/figure.ts';
import type { Run } from '../support/run.ts';
import { buildTable, parquetKey } from '../support/synthetic-table.ts';
import { handleUploads, openLake, type Site } from '../support/workers.ts';

/** As the stack's commit function gathers them on a busy queue. */
const FULL_BATCH = 100;
const LONE_UPLOADS = 200;
const TABLE_SHAPE = { files: 10_000, partitions: 100 };

interface Cost {
  made: Request[];
  sending: Request[];
  glueCalls: unknown[];
}

export async function* requests(run: Run): AsyncGenerator<Figure> {
  Object.assign(process.env, DUMMY_AWS_ENV);
  const upload = await run.inFolder(parquetUpload);
  yield* batch(upload, FULL_BATCH, 1);
  yield* batch(upload, FULL_BATCH, 10);
  yield* batch(upload, 10, 1);
  yield* alone(upload);
}

/** Uploads one after another. Now and then one fills the journal or a page of events, so the mean is above the median. */
async function* alone(upload: Buffer): AsyncGenerator<Figure> {
  const [store, glue] = [new CountingStore(), new FakeGlue()];
  const site: Site = { store, catalog: glue.catalog, sourceUrl: 's3://bucket/landing', lakeUrl: 's3://bucket/lake' };
  await buildTable(site, upload, TABLE_SHAPE);
  const subscriber = { name: 'bus', batchSize: 10, leaseMs: 60_000, send: async (): Promise<void> => {} };
  const lake = await openLake(site);
  let file = TABLE_SHAPE.files;
  async function uploadOne(): Promise<Cost> {
    const key = parquetKey(TABLE_SHAPE.partitions - 1, file++);
    await store.write(`${site.sourceUrl}/${key}`, upload);
    const made = await store.during(() => handleUploads(site, [key]));
    const sending = await store.during(async () => void (await deliverEvents(lake, subscriber)));
    return { made, sending, glueCalls: glue.calls.splice(0) };
  }
  async function uploadSeveral(): Promise<Cost[]> {
    await uploadOne();
    return mapConcurrently(Array.from({ length: LONE_UPLOADS }), 1, uploadOne);
  }
  function figure(what: string, costs: Cost[], part: (cost: Cost) => unknown[], limit?: number): Figure {
    const counts = costs.map((cost) => part(cost).length).sort((a, b) => a - b);
    const mean = (sumOf(counts, (count) => count) / counts.length).toFixed(2);
    return { label: `One upload alone: ${what} (mean ${mean})`, value: counts[counts.length >> 1], unit: '', limit };
  }

  const cold = await uploadSeveral();
  site.warm = { ingest: new ShardCache(), commit: new ShardCache() };
  const warm = await uploadSeveral();
  yield figure('S3 requests', warm, ({ made }) => made, 14);
  yield figure('S3 writes', warm, ({ made }) => made.filter(isWrite), 5);
  yield figure('Glue calls', warm, ({ glueCalls }) => glueCalls, 2);
  yield figure('S3 requests, in cold functions', cold, ({ made }) => made);
  yield figure('more requests to send its event', warm, ({ sending }) => sending);
  yield figure('of those, writes', warm, ({ sending }) => sending.filter(isWrite));
}

async function* batch(upload: Buffer, size: number, partitions: number): AsyncGenerator<Figure> {
  const [store, glue] = [new CountingStore(), new FakeGlue()];
  const site = { store, catalog: glue.catalog, sourceUrl: 's3://bucket/landing', lakeUrl: 's3://bucket/lake' };
  await buildTable(site, upload, TABLE_SHAPE);
  const keys = Array.from({ length: size }, (_, index) =>
    parquetKey(TABLE_SHAPE.partitions - 1 - (index % partitions), TABLE_SHAPE.files + index),
  );
  for (const key of keys) await store.write(`${site.sourceUrl}/${key}`, upload);
  glue.calls.length = 0;
  const made = await store.during(() => handleUploads(site, keys));

  const label = `${size} to ${partitions === 1 ? '1 partition' : `${partitions} partitions`}, per upload`;
  const perUpload = (what: string, total: number, limit?: number): Figure => ({
    label: `${label}: ${what}`,
    value: total / size,
    unit: '',
    limit,
  });
  const readsSource = ({ method, url }: Request): boolean => method === 'GET' && url.startsWith(`${site.sourceUrl}/`);
  yield perUpload('GETs of the file', made.filter(readsSource).length, 1);
  yield perUpload('S3 requests', made.length, 4);
  yield perUpload('S3 writes', made.filter(isWrite).length, 0.2);
  yield perUpload('Glue calls', glue.calls.length);
}
