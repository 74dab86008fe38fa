import { systemClock } from '../../shared/clock.ts';
import type { SyncTask } from '../../shared/ingest/proposal.ts';
import { Lake, type Runtime } from '../../shared/lake/lake.ts';
import { defaultStore } from '../../shared/store/default.ts';
import { commitMessages } from '../../shared/sync/commit-worker.ts';
import { ingestMessages } from '../../shared/sync/ingest-worker.ts';
import type { CommitTask } from '../../shared/sync/queue.ts';

/** Announces keys to the real workers, and runs them until their queues are empty. Gives the number of ingest runs. */
export async function announce(
  { source, lake }: { source: string; lake: string },
  keys: string[],
  runtimeFor = (): Partial<Runtime> => ({}),
) {
  const waiting = { ingest: keys.map((key): SyncTask => ({ key })), commit: [] as CommitTask[] };
  const queueOf = <Task>(tasks: Task[]) => ({
    send: async (sent: readonly Task[]) => void tasks.push(...JSON.parse(JSON.stringify(sent))),
  });
  const queues = { ingest: queueOf(waiting.ingest), commit: queueOf(waiting.commit) };
  const open = (runtime = {}) =>
    Lake.watching({ store: defaultStore(), clock: systemClock, ...runtime }, `file://${lake}`, `file://${source}`);
  let runs = 0;
  for (; waiting.ingest.length > 0; runs++) {
    if (runs > 100) throw new Error('The workers do not come to rest');
    const failures = await ingestMessages(await open(runtimeFor()), queues, [
      { id: 'i', tasks: waiting.ingest.splice(0) },
    ]);
    failures.push(
      ...(
        await commitMessages(await open({ sparesRequests: true }), queues, [
          { id: 'c', tasks: waiting.commit.splice(0) },
        ])
      ).failures,
    );
    if (failures.length > 0) throw failures[0].error;
  }
  return runs;
}
