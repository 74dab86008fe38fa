import type { Watched } from '../../shared/aws/events.ts';
import { commitQueue, syncQueue } from '../../shared/aws/queues.ts';
import { systemClock } from '../../shared/clock.ts';
import { messageOf, UsageError } from '../../shared/errors.ts';
import { Lake, type Runtime } from '../../shared/lake/lake.ts';
import { S3Store } from '../../shared/store/s3.ts';
import { toUrl } from '../../shared/store/url.ts';
import type { Queues } from '../../shared/sync/queue.ts';

/** As much of Lambda's context as is used. A caller other than Lambda may give none of it. */
export interface Invocation {
  awsRequestId?: string;
  getRemainingTimeInMillis?: () => number;
}

/** The function is set up wrongly. Its message is about settings alone, and so is fit for a log. */
export class SetupError extends UsageError {}

const MARGIN_SHARE = 0.2;
const MAX_MARGIN_MS = 60_000;

export const store = new S3Store();

export function optionalSetting(name: string): string | undefined {
  return process.env[name] || undefined;
}

export function setting(name: string): string {
  const value = optionalSetting(name);
  if (value === undefined) throw new SetupError(`The environment variable ${name} is not set`);
  return value;
}

function s3Setting(name: string): string {
  const value = setting(name);
  if (!/^s3:\/\/[^/]/.test(value)) throw new SetupError(`${name} is ${value}, which is not an s3://bucket URL`);
  return toUrl(value);
}

export function watched(): Watched {
  return { sourceUrl: s3Setting('LANDFALL_SOURCE'), lakeUrl: s3Setting('LANDFALL_LAKE') };
}

export function pipelineQueues(): Queues {
  return {
    ingest: syncQueue(setting('LANDFALL_INGEST_QUEUE_URL')),
    commit: commitQueue(setting('LANDFALL_COMMIT_QUEUE_URL')),
  };
}

/** When long work must stop, to leave time for a checkpoint and the messages that take it up again. */
export function deadlineOf(context: Invocation | undefined): number | undefined {
  const remainingMs = context?.getRemainingTimeInMillis?.();
  if (remainingMs === undefined || !Number.isFinite(remainingMs)) return undefined;
  return systemClock.now() + remainingMs - Math.min(MAX_MARGIN_MS, remainingMs * MARGIN_SHARE);
}

/** Opened afresh by each invocation, so that a change of config takes effect at once. */
export async function openLake(
  context: Invocation | undefined,
  options: Pick<Runtime, 'catalog' | 'shardCache' | 'sparesRequests'> = {},
): Promise<Lake> {
  const { sourceUrl, lakeUrl } = watched();
  const runtime = { store, clock: systemClock, ...options, deadlineMs: deadlineOf(context) };
  try {
    return await Lake.watching(runtime, lakeUrl, sourceUrl);
  } catch (error) {
    // No data has been read yet, and only the message tells a wrong bucket from a missing permission.
    throw new SetupError(`The lake cannot be opened: ${messageOf(error)}`, undefined, { cause: error });
  }
}
