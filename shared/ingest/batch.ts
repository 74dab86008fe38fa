import { sumOf } from '../collections.ts';
import { parentOfRejects } from '../config/rejects-table.ts';
import { LandfallError } from '../errors.ts';
import type { Lake } from '../lake/lake.ts';
import type { Hold, TableSchema } from '../lake/records.ts';
import type { DamagedTableError } from '../lake/table.ts';
import { NO_TABLE } from '../lake/table.ts';
import type { Views } from '../lake/views.ts';
import { viewsOf } from '../lake/views.ts';
import { ObjectChangedError, ObjectMissingError } from '../store/store.ts';
import type { SourceInProgress } from './checkpoint.ts';
import { beginSource, saveCheckpoint } from './checkpoint.ts';
import type { ChangedSource } from './detect/detect-change.ts';
import { Markers } from './detect/markers.ts';
import type { Outcome, Outcomes, ParseRequest, ParserPool, ParseTask, Turn } from './parse/tasks.ts';
import { runParseTasks } from './parse/tasks.ts';
import type { SyncTask } from './proposal.ts';

export interface IngestOptions {
  /** The caller has listed the whole prefix, and so has seen every table format's metadata folder. */
  isListed?: boolean;
  /** Infer this table's schema afresh, from these tasks' sources and from the rows that only its copies have. */
  rebuild?: { table: string };
  /** Set when the sources have an invocation to themselves. Only then does running out of time count against them. */
  hasAllTheTime?: boolean;
  /** Limits each source's time, where others wait for it. */
  turn?: Turn;
  /** Holds the sources without reading them. */
  hold?: Hold;
  /** Without one, every source is parsed on this thread. */
  parserPool?: ParserPool;
}

/** Sources that go through the stages together, against one reading of each table. */
export class IngestBatch {
  readonly lake: Lake;
  readonly options: IngestOptions;
  readonly views: Views;
  readonly markers: Markers;
  /** The sources that are read: all but those in `unread`. One that a stage does not finish is taken out. */
  readonly sources = new Set<SourceInProgress>();
  /** Deleted sources, those that wait for a marker, and followed tables, whose own metadata describes their files. */
  readonly unread = new Set<ChangedSource>();
  /** Sources that changed while they were read, or ran out of time. */
  readonly again: SyncTask[] = [];
  /** Sources that met a fault of the store or the network. The rest went on without them. */
  readonly failed: { task: SyncTask; error: LandfallError }[] = [];
  /** By table: its schema with the conventions that its published sources show, where it had none on record. */
  readonly sampled = new Map<string, TableSchema>();

  constructor(lake: Lake, options: IngestOptions) {
    this.lake = lake;
    this.options = options;
    this.views = viewsOf(lake);
    this.markers = new Markers(lake, this.views);
  }

  async add(change: ChangedSource): Promise<void> {
    if (change.object && !change.followed && !change.waitsFor)
      this.sources.add(await beginSource(this.lake, change, change.object, this.options.hold));
    else this.unread.add(change);
  }

  /** Runs one source's step. If that fails for a reason of its own, the source is set aside and the batch goes on. */
  async attempt<Result>(task: SyncTask, step: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof LandfallError)) throw error;
      const hasChanged = error instanceof ObjectChangedError || error instanceof ObjectMissingError;
      if (hasChanged) this.again.push({ key: task.key, tables: task.tables });
      else this.failed.push({ task, error });
      return undefined;
    }
  }

  /** Fails the sources that have or bring files of a damaged table, which only reading an archive shows. */
  failSourcesOf(error: DamagedTableError): void {
    const { table } = error;
    const fed = parentOfRejects(table) ?? table;
    const isAffected = (source: ChangedSource | SourceInProgress): boolean =>
      source.home === table ||
      source.recorded.records.has(table) ||
      ('files' in source && source.files.some((file) => file.kind !== 'ignored' && file.table === fed));
    const affected = [...this.sources, ...this.unread].filter(isAffected);
    if (affected.length === 0) throw error;
    for (const source of affected) {
      if (!this.unread.delete(source)) this.sources.delete(source as SourceInProgress);
      this.failed.push({ task: source.task, error });
    }
  }

  /** Runs a parse request for each source, on other threads if there are any, and hands each result to `onResult`. */
  async parse<Request extends ParseRequest>(
    requests: ReadonlyMap<SourceInProgress, Request>,
    onResult: (source: SourceInProgress, result: Outcomes[Request['step']]) => void,
  ): Promise<void> {
    const { lake, options } = this;
    const { runtime, config, sourceUrl } = lake;
    const total = sumOf(requests.keys(), ({ object }) => object.size);
    let done = 0;
    const step: ParseStep = {
      onRead({ step }, bytes) {
        done += bytes;
        runtime.onProgress?.({ step, done, total });
      },
      finish: async (source, pending) => {
        const isFinished = await this.attempt(source.task, async () => {
          const result = (await pending) as Outcomes[Request['step']];
          onResult(source, result);
          if (result.isComplete) return true;
          const { body } = await this.views(NO_TABLE);
          this.again.push(await saveCheckpoint(lake, body, source, options.hasAllTheTime ?? false));
          return false;
        });
        if (!isFinished) this.sources.delete(source);
      },
    };
    const tasks = Array.from(requests, ([source, request]) => new SourceTask(step, source, request));
    const context = { runtime, config, sourceUrl };
    await (options.parserPool ? options.parserPool.run(context, tasks) : runParseTasks(context, tasks, options.turn));
  }
}

/** What the tasks of one step report to. */
interface ParseStep {
  onRead(request: ParseRequest, bytes: number): void;
  finish(source: SourceInProgress, outcome: Promise<Outcome>): Promise<void>;
}

/** A class, since closures for each of a scan's sources would weigh several times as much. */
class SourceTask implements ParseTask {
  readonly request: ParseRequest;
  readonly #step: ParseStep;
  readonly #source: SourceInProgress;
  #unreportedBytes: number;

  constructor(step: ParseStep, source: SourceInProgress, request: ParseRequest) {
    this.request = request;
    this.#step = step;
    this.#source = source;
    this.#unreportedBytes = source.object.size;
  }

  onRead(bytes: number): void {
    const fresh = Math.min(bytes, this.#unreportedBytes);
    this.#unreportedBytes -= fresh;
    this.#step.onRead(this.request, fresh);
  }

  async finish(outcome: Promise<Outcome>): Promise<void> {
    await this.#step.finish(this.#source, outcome);
    this.onRead(this.#unreportedBytes);
  }
}
