import { type BatchResponse, handleRecords, sqsRecordsOf } from '../shared/aws/batch.ts';
import { type FullerBatchOptions, inFullerBatch } from '../shared/aws/fuller-batch.ts';
import { commitTasksOf, MalformedMessageError } from '../shared/aws/messages.ts';
import { sumOf } from '../shared/collections.ts';
import { tableSettings } from '../shared/config/settings.ts';
import type { Head } from '../shared/lake/head.ts';
import type { Lake } from '../shared/lake/lake.ts';
import { filePath } from '../shared/lake/records.ts';
import { ShardCache } from '../shared/lake/shard-cache.ts';
import { SOURCES, TableIndex } from '../shared/lake/table-index.ts';
import { volumeAlerts } from '../shared/maintain/alerts.ts';
import { commitMessages } from '../shared/sync/commit-worker.ts';
import type { CommitTask, Failure, Message, Queues } from '../shared/sync/queue.ts';
import { catalog } from './runtime/catalog.ts';
import { type Invocation, openLake, optionalSetting, pipelineQueues, setting } from './runtime/environment.ts';
import { sendEvents } from './runtime/events.ts';
import { count, describeError, logger, observed, reply } from './runtime/telemetry.ts';

/** An archive can hold more members than a log line should. */
const MAX_LOGGED_PATHS = 100;

const shardCache = new ShardCache();

export const handler = observed(async (event: unknown, context?: Invocation): Promise<BatchResponse> => {
  const queues = pipelineQueues();
  const records = sqsRecordsOf(event);
  if (!records) throw new MalformedMessageError('The event did not come from SQS');
  const failures = await inFullerBatch(records, batchOptions(), (batch) =>
    handleRecords(batch, commitTasksOf, async (messages) =>
      commit(await openLake(context, { catalog: catalog(), shardCache, sparesRequests: true }), queues, messages),
    ),
  );
  return reply(records, failures);
});

function batchOptions(): FullerBatchOptions {
  return {
    queueUrl: setting('LANDFALL_COMMIT_QUEUE_URL'),
    size: Number(optionalSetting('LANDFALL_COMMIT_BATCH_SIZE')) || 0,
    onError: (error) => logger.warn('The commit queue failed', describeError(error)),
  };
}

async function commit(lake: Lake, queues: Queues, messages: Message<CommitTask>[]): Promise<Failure[]> {
  const { failures, heads } = await commitMessages(lake, queues, messages);
  const tasks = messages.flatMap((message) => message.tasks);
  for (const [table, head] of heads) {
    await logCommit(lake, table, head, tasks.filter((task) => task.table === table).flatMap(keysOf));
  }
  const held = sumOf(heads.values(), ({ state }) => state.counts.held);
  if (heads.size > 0) count('HeldFiles', held);
  const short = [...heads].flatMap(([table, { deliveries: recent = [] }]) =>
    volumeAlerts({ table, expect: tableSettings(lake.config, table).expect, recent }),
  );
  if (short.length > 0) count('ShortDeliveries', short.length);
  await sendEvents(lake);
  return failures;
}

function keysOf(task: CommitTask): string[] {
  return 'keys' in task ? task.keys : task.proposal.deliveries.map(({ key }) => key);
}

async function logCommit(lake: Lake, table: string, { state, warnings }: Head, keys: readonly string[]): Promise<void> {
  const { snapshot, counts } = state;
  logger.info('Committed', { table, snapshot_id: String(snapshot.sequence), sources: keys.length, files: counts });
  count('SourcesCommitted', keys.length);
  if (warnings.length > 0) logger.warn('Glue is incomplete', { table, warnings: warnings.length });
  if (counts.held === 0) return;
  const tableIndex = new TableIndex(lake.table(table).tree, snapshot.root);
  for (const key of keys) {
    const held = (await tableIndex.get(SOURCES, key))?.files.filter(({ verdict }) => verdict === 'held') ?? [];
    const paths = held.slice(0, MAX_LOGGED_PATHS).map(({ member }) => filePath(key, member));
    if (held.length > 0) logger.warn('Held', { table, held: held.length, paths });
  }
}
