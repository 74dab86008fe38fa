// `npx tsx test/released/make-lake.ts` writes the fixture of a new format version. A released one is never made again.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { zipSync } from 'fflate';
import { systemClock } from '../../shared/clock.ts';
import { syncUntilStable } from '../../shared/commit/until-stable.ts';
import { MemoryStore, manifest, optimize, scan } from '../../shared/index.ts';
import { FORMAT_VERSION } from '../../shared/lake/documents.ts';
import { Lake } from '../../shared/lake/lake.ts';
import { answersOf, BUCKET, LAKE, SOURCE, UPLOADED_MS } from './bucket.ts';

const folder = `test/fixtures/lake-v${FORMAT_VERSION}`;
if (existsSync(folder)) throw new Error(`${folder} exists`);

const store = new MemoryStore(() => UPLOADED_MS);
const options = { lake: LAKE, store };
const config = {
  tables: {
    events: { onSourceDelete: 'keep' },
    prices: { columns: { price: 'decimal(20,2)' } },
    costs: { patterns: ['costs/{version}/*'], mode: 'replace', deliveryKey: 'version', completeWhen: '_SUCCESS' },
    returns: { badRows: 1, drop: ['card'] },
    stock: { iceberg: true, mode: 'merge', key: ['sku'], orderBy: ['seq'], deleteWhen: "op = 'D'" },
  },
};

async function deliver(files: Record<string, string | Uint8Array>) {
  for (const [key, content] of Object.entries(files)) await store.write(`${SOURCE}/${key}`, Buffer.from(content));
  await scan(SOURCE, { ...options, config });
}

await deliver({
  'orders/day=01/a.csv': 'id,amount\n3,30\n1,10\n',
  'orders/day=01/b.csv': 'id,amount\n2,20\n',
  'orders/_SUCCESS': '',
  'events/1.jsonl': '{"id":9007199254740993,"at":"2026-01-01T10:00:00Z","tags":["a"],"user":{"name":"Zoë"}}\n',
  'prices/list.csv': 'sku;price;since\n007;123456789012345678,90;31.01.2026\n',
  'costs/1/a.csv': 'id,cost\n1,10\n',
  'costs/1/_SUCCESS': '',
  'costs/2/a.csv': 'id,cost\n1,11\n',
  'costs/2/_SUCCESS': '',
  'costs/3/a.csv': 'id,cost\n1,12\n',
  'stock/1.csv': 'op,sku,seq\nI,a,1\nI,b,1\n',
  'stock/2.csv': 'op,sku,seq\nU,a,2\nD,b,2\n',
  'returns/a.csv': 'id,card\n1,4111\n2,4222,extra\n',
  'parts/a.xml': '<parts><part id="1"/><part id="2"/></parts>',
  'weeks/5.parquet': readFileSync('examples/landing/orders/month=2031-01/week-5.parquet'),
});
await manifest('orders', options);
await manifest('weeks', { ...options, copy: true });

await store.delete([`${SOURCE}/events/1.jsonl`]);
await deliver({
  'orders/day=02/late.zip': zipSync({ 'c.csv': Buffer.from('id,amount,note\n4,40.5,late\n') }, { mtime: '2026-01-01' }),
  'orders/day=02/broken.csv': 'id,amount\n5,"50\n',
});
await optimize('orders', { ...options, sortBy: ['id'], partitions: ['day=01'] });

// As the stack commits them: the first into shards, the next two into a journal that is saved, and the last into HEAD's.
for (const [tick, journal] of [0, 9999, 9999, 0, 9999].entries()) {
  const key = `ticks/${tick}.csv`;
  await store.write(`${SOURCE}/${key}`, Buffer.from(`id\n${tick}\n`));
  const shardSizes = { entries: 9999, children: 9999, journal };
  await syncUntilStable(await Lake.open({ store, clock: systemClock, shardSizes, sparesRequests: true }, LAKE), [
    { key },
  ]);
}

for (const [url, { bytes }] of store.objects) {
  const path = join(folder, 'bucket', url.slice(BUCKET.length));
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes);
}
writeFileSync(join(folder, 'answers.json'), `${JSON.stringify(await answersOf(store))}\n`);
