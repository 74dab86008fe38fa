import { systemClock } from '../../shared/clock.ts';
import { chunk } from '../../shared/collections.ts';
import type { SyncTask } from '../../shared/ingest/proposal.ts';
import { Lake, type Runtime } from '../../shared/lake/lake.ts';
import type { ShardCache } from '../../shared/lake/shard-cache.ts';
import { commitMessages } from '../../shared/sync/commit-worker.ts';
import { ingestMessages } from '../../shared/sync/ingest-worker.ts';
import type { CommitTask, Failure, Queue } from '../../shared/sync/queue.ts';

export interface Site extends Pick<Runtime, 'store' | 'catalog'> {
  sourceUrl: string;
  lakeUrl: string;
  /** What each function keeps between invocations. Without it, each is cold. */
  warm?: Record<'ingest' | 'commit', ShardCache>;
}

export function openLake({ store, catalog, sourceUrl, lakeUrl }: Site, shardCache?: ShardCache): Promise<Lake> {
  return Lake.watching({ store, catalog, shardCache, sparesRequests: true, clock: systemClock }, lakeUrl, sourceUrl);
}

/** As the stack's ingest function takes them. */
const INGEST_BATCH = 10;

/** Invocations of ingest with a message for each key, then one of commit. As on Lambda, each opens the lake anew. */
export async function handleUploads(site: Site, keys: readonly string[]): Promise<void> {
  const again: SyncTask[] = [];
  const proposed: CommitTask[] = [];
  const queues = { ingest: queueInto(again), commit: queueInto(proposed) };
  const uploads = keys.map((key) => ({ id: key, tasks: [{ key }] }));
  const failures: Failure[] = [];
  for (const batch of chunk(uploads, INGEST_BATCH))
    failures.push(...(await ingestMessages(await openLake(site, site.warm?.ingest), queues, batch)));
  const report = await commitMessages(await openLake(site, site.warm?.commit), queues, [
    { id: 'commit', tasks: proposed },
  ]);
  for (const { error } of [...failures, ...report.failures]) throw error;
  const isPublished = [...report.heads.values()].some(
    ({ state: { counts }, claims }) => counts.held + counts.ignored + counts.due + claims.length === 0,
  );
  if (again.length > 0 || !isPublished) throw new Error(`${keys[0]} and its batch were not published in one round`);
}

function queueInto<Task>(tasks: Task[]): Queue<Task> {
  return { send: async (sent) => void tasks.push(...JSON.parse(JSON.stringify(sent))) };
}
