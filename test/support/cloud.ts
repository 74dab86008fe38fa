import { systemClock } from '../../shared/clock.ts';
import { type Catalog, MemoryStore, optimize, status } from '../../shared/index.ts';
import type { SyncTask } from '../../shared/ingest/proposal.ts';
import { Lake } from '../../shared/lake/lake.ts';
import { queuedJobs } from '../../shared/operations/queued-jobs.ts';
import type { ListOptions, ReadOptions } from '../../shared/store/store.ts';
import { commitMessages } from '../../shared/sync/commit-worker.ts';
import { ingestMessages } from '../../shared/sync/ingest-worker.ts';
import type { JobTask } from '../../shared/sync/jobs/job.ts';
import { type JobWorker, takeTurn } from '../../shared/sync/jobs/worker.ts';
import type { CommitTask } from '../../shared/sync/queue.ts';
import { reconcile } from '../../shared/sync/reconcile.ts';

export const [SOURCE, LAKE] = ['s3://b/in', 's3://b/lake'];
export const MINUTE_MS = 60_000;

/** Lists the watched prefix five keys at a time, and tells of each request. */
class ShortPagedStore extends MemoryStore {
  onRequest = (_url: string): void => {};

  override async list(prefix: string, options?: ListOptions) {
    this.onRequest(prefix);
    return super.list(prefix, prefix.startsWith(SOURCE) ? { limit: 5, ...options } : options);
  }

  override async read(url: string, options?: ReadOptions) {
    this.onRequest(url);
    return super.read(url, options);
  }
}

/** The workers over a store and queues in memory, with a clock that moves only when told. */
export function newCloud(catalog?: Catalog) {
  const time = { now: Date.UTC(2031, 0, 1) };
  const clock = { ...systemClock, now: () => time.now, sleep: async () => {} };
  const store = new ShortPagedStore(clock.now);
  const waiting = {
    ingest: [] as SyncTask[],
    backfill: [] as SyncTask[],
    commit: [] as CommitTask[],
    jobs: [] as JobTask[],
  };
  const queueOf = <Task>(tasks: Task[]) => ({
    send: async (sent: readonly Task[]) => void tasks.push(...JSON.parse(JSON.stringify(sent))),
  });
  const queues = { ingest: queueOf(waiting.ingest), commit: queueOf(waiting.commit) };
  const options = { lake: LAKE, store, clock };
  const worker: JobWorker = {
    ingest: queues.ingest,
    backfill: queueOf(waiting.backfill),
    jobs: queueOf(waiting.jobs),
    optimize: (order, runtime) => optimize(order.table, { ...order, ...runtime, lake: LAKE }),
  };
  const open = (allowedMs = 10 * MINUTE_MS) =>
    Lake.watching({ store, clock, catalog, deadlineMs: time.now + allowedMs }, LAKE, SOURCE);

  async function ingest() {
    const tasks = [...waiting.ingest.splice(0), ...waiting.backfill.splice(0)];
    for (const { error } of await ingestMessages(await open(), queues, [{ id: 'i', tasks }])) throw error;
  }

  async function commit() {
    const lake = await Lake.watching({ ...(await open()).runtime, sparesRequests: true }, LAKE, SOURCE);
    const { failures } = await commitMessages(lake, queues, [{ id: 'c', tasks: waiting.commit.splice(0) }]);
    for (const { error } of failures) throw error;
  }

  /** Delivers each waiting job message once. */
  async function turn(allowedMs?: number) {
    for (const task of waiting.jobs.splice(0)) await takeTurn(await open(allowedMs), worker, task);
  }

  return {
    time,
    store,
    waiting,
    worker,
    options,
    open,
    ingest,
    commit,
    turn,
    jobs: queuedJobs({ ...options, source: SOURCE, queueUrl: '', queue: worker.jobs }),
    status: () => status(options),
    schedule: async (allowedMs?: number) => reconcile(await open(allowedMs), worker),

    async put(keys: string[], content = 'id\n1\n') {
      for (const key of keys) await store.write(`${SOURCE}/${key}`, Buffer.from(content));
    },

    async drain() {
      for (let round = 0; Object.values(waiting).some((tasks) => tasks.length > 0); round++) {
        if (round > 20) throw new Error('The workers do not come to rest');
        await turn();
        await ingest();
        await commit();
      }
    },
  };
}

export const keysIn = (folder: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${folder}/${String(index).padStart(2, '0')}.csv`);
