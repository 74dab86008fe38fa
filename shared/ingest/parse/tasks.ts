/** The two steps that parse a source, as plain data that can be sent to another thread. */
import { extended } from '../../compact.ts';
import { fitToMemory, Mutex, mapConcurrently } from '../../concurrency.ts';
import type { Runtime } from '../../lake/lake.ts';
import type { ObjectInfo } from '../../store/store.ts';
import { type CopyRequest, type CopyResult, copySource } from './copy-source.ts';
import { type ProfileRequest, profileSource, type SourceProfile } from './profile-source.ts';
import type { ParseContext } from './source-access.ts';

/** Small sources mostly wait for the network, so many run at once. Large ones keep the processor busy, and run alone. */
const SMALL_SOURCES_IN_FLIGHT = 16;
export const LARGE_SOURCE_BYTES = 8 * 1024 * 1024;
/** How far small sources expand side by side. One that waits there keeps a few times this much. */
const SHARED_EXPANSION_BYTES = 2 * 1024 * 1024;

export type ParseRequest =
  ({ step: 'read' } & ProfileRequest) | { step: 'copy'; key: string; object: ObjectInfo; files: CopyRequest[] };

export interface Outcomes {
  read: SourceProfile;
  copy: CopyResult;
}

export type Outcome = Outcomes[keyof Outcomes];

/** A request, with the callbacks that receive its progress and its result. */
export interface ParseTask {
  request: ParseRequest;
  onRead(bytes: number): void;
  /** Called once. If it throws, the tasks that have not begun are given up. */
  finish(outcome: Promise<Outcome>): Promise<void>;
}

/** Does what `runParseTasks` does, with the help of other threads. */
export interface ParserPool {
  run(context: ParseContext, tasks: readonly ParseTask[]): Promise<void>;
}

export function isLarge({ request }: ParseTask): boolean {
  return request.object.size >= LARGE_SOURCE_BYTES;
}

/** How long one source may take over a step: a share of the time that is left, up to a limit. */
export interface Turn {
  share: number;
  maxMs: number;
}

/** Runs tasks on this thread. A small source that expands into a large one waits there until no other such is read. */
export async function runParseTasks(context: ParseContext, tasks: readonly ParseTask[], turn?: Turn): Promise<void> {
  const expanded = new Mutex();
  const { config, sourceUrl } = context;
  async function run(task: ParseTask): Promise<void> {
    const runtime = extended(context.runtime, { deadlineMs: endOfTurn(context.runtime, turn) });
    let release: Promise<() => void> | undefined;
    async function onExpanded(bytes: number): Promise<void> {
      if (bytes < SHARED_EXPANSION_BYTES || release) return;
      release = expanded.acquire();
      await release;
      runtime.deadlineMs = endOfTurn(context.runtime, turn);
    }
    const onRead = (bytes: number): void => task.onRead(bytes);
    const outcome = perform({ config, sourceUrl, runtime, onRead, onExpanded }, task.request);
    await task.finish(outcome.finally(() => release?.then((unlock) => unlock())));
  }
  const small = tasks.filter((task) => !isLarge(task));
  await mapConcurrently(small, fitToMemory(SMALL_SOURCES_IN_FLIGHT), run);
  await mapConcurrently(tasks.filter(isLarge), 1, run);
}

function endOfTurn({ clock, deadlineMs }: Runtime, turn: Turn | undefined): number | undefined {
  if (deadlineMs === undefined || !turn) return deadlineMs;
  const nowMs = clock.now();
  return Math.min(deadlineMs, nowMs + Math.min(turn.maxMs, (deadlineMs - nowMs) * turn.share));
}

function perform(context: ParseContext, request: ParseRequest): Promise<Outcome> {
  return request.step === 'read'
    ? profileSource(context, request)
    : copySource(context, request.key, request.object, request.files);
}
