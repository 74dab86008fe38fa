import { type BatchResponse, handleRecords, sqsRecordsOf } from '../shared/aws/batch.ts';
import { jobTasksOf } from '../shared/aws/messages.ts';
import { jobQueue, syncQueue } from '../shared/aws/queues.ts';
import { currentAlerts } from '../shared/maintain/alerts.ts';
import { runOptimizeJob } from '../shared/operations/maintenance.ts';
import type { JobDocument, JobTask } from '../shared/sync/jobs/job.ts';
import { type JobWorker, takeTurn } from '../shared/sync/jobs/worker.ts';
import type { Failure, Message } from '../shared/sync/queue.ts';
import { countHeldFiles, reconcile } from '../shared/sync/reconcile.ts';
import { catalog } from './runtime/catalog.ts';
import { type Invocation, openLake, optionalSetting, setting, watched } from './runtime/environment.ts';
import { sendEvents } from './runtime/events.ts';
import { count, describeError, logger, observed, reply } from './runtime/telemetry.ts';

/** Takes a batch from the job queue. Any other event is the schedule's. */
export const handler = observed(async (event: unknown, context?: Invocation): Promise<BatchResponse> => {
  const records = sqsRecordsOf(event);
  if (records)
    return reply(records, await handleRecords(records, jobTasksOf, (batch) => takeFirstTurn(batch, context)));

  const lake = await openLake(context, { catalog: catalog() });
  const { scan, maintained, failures } = await reconcile(lake, jobWorker());
  if (scan) logJob(scan);
  logger.info('Kept up', { tables: maintained, left: lake.indexNames.length - maintained.length });
  for (const { table, error } of failures) logger.error('Upkeep failed', { table, ...describeError(error) });
  await sendEvents(lake);
  count('HeldFiles', await countHeldFiles(lake));
  const alerts = await currentAlerts(lake);
  count('LateFeeds', alerts.filter(({ kind }) => kind === 'late').length);
  count('ShortDeliveries', alerts.filter(({ kind }) => kind === 'volume_dropped').length);
  if (alerts.length > 0) logger.warn('Alerts', { alerts: alerts.map(({ table, kind }) => ({ table, kind })) });
  if (failures.length > 0) throw failures[0].error;
  return { batchItemFailures: [] };
});

function jobWorker(): JobWorker {
  const ingestUrl = setting('LANDFALL_INGEST_QUEUE_URL');
  const jobsUrl = optionalSetting('LANDFALL_JOB_QUEUE_URL');
  return {
    ingest: syncQueue(ingestUrl),
    backfill: syncQueue(optionalSetting('LANDFALL_BACKFILL_QUEUE_URL') ?? ingestUrl),
    jobs: jobsUrl === undefined ? undefined : jobQueue(jobsUrl),
    optimize: (order, runtime) => runOptimizeJob(order, { ...runtime, lake: watched().lakeUrl }),
  };
}

/** A turn is owed a whole invocation, so any others of the batch go back to the queue. */
async function takeFirstTurn(messages: Message<JobTask>[], context: Invocation | undefined): Promise<Failure[]> {
  const worker = jobWorker();
  const [first, ...others] = messages.flatMap(({ tasks }) => tasks);
  if (others.length > 0) await jobQueue(setting('LANDFALL_JOB_QUEUE_URL')).send(others);
  try {
    const lake = await openLake(context, { catalog: catalog() });
    const job = await takeTurn(lake, worker, first);
    if (job) logJob(job);
    await sendEvents(lake);
    return [];
  } catch (error) {
    return [{ id: messages[0].id, error }];
  }
}

function logJob({ id, order, state, hops, progress }: JobDocument): void {
  logger[state === 'failed' ? 'error' : 'info']('Job', { job_id: id, kind: order.kind, state, hops, progress });
  if (state === 'failed') count('FailedJobs', 1);
}
