import { type BatchResponse, handleRecords, sqsRecordsOf } from '../shared/aws/batch.ts';
import { tasksOfEvent } from '../shared/aws/events.ts';
import { ShardCache } from '../shared/lake/shard-cache.ts';
import { ingestMessages } from '../shared/sync/ingest-worker.ts';
import { type Invocation, openLake, pipelineQueues, watched } from './runtime/environment.ts';
import { count, logger, observed, reply } from './runtime/telemetry.ts';

const shardCache = new ShardCache();

/** Takes a batch from the ingest or backfill queue, or an event straight from S3, SNS or EventBridge. */
export const handler = observed(async (event: unknown, context?: Invocation): Promise<BatchResponse> => {
  const [places, queues] = [watched(), pipelineQueues()];
  const queued = sqsRecordsOf(event);
  const records = queued ?? [{ messageId: 'direct', body: JSON.stringify(event) }];
  const failures = await handleRecords(
    records,
    (body) => tasksOfEvent(body, places),
    async (messages) => {
      for (const { id, tasks } of messages)
        logger.info('Ingesting', { message_id: id, paths: tasks.map(({ key }) => key) });
      count('SourcesReceived', messages.flatMap(({ tasks }) => tasks).length);
      return ingestMessages(await openLake(context, { shardCache }), queues, messages);
    },
  );
  // Only a throw makes Lambda try a direct event again.
  if (!queued && failures.length > 0) throw failures[0].error;
  return reply(records, failures);
});
