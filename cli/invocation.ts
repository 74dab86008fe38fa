import type { LakeOptions } from '../shared/operations/options.ts';
import { stringifyJson } from '../shared/schema/json.ts';
import { type Env, type Lines, Output, paragraphs, type Stream } from './print/output.ts';
import { ProgressBar } from './print/progress.ts';

export const EXIT = { done: 0, failed: 1, usage: 2, held: 3 } as const;

/** What the CLI uses of its process. */
export interface Host {
  stdout: Stream;
  stderr: Stream;
  env: Env;
  /** Once this is called, the first Ctrl-C aborts the signal and no longer ends the process. */
  stopSignal(): AbortSignal;
  onProgress?: LakeOptions['onProgress'];
}

interface GlobalFlags {
  lake?: string;
  json?: boolean;
}

/** One run of one command: where it prints, in which form, and how it ends. */
export class Invocation {
  readonly host: Host;
  readonly stdout: Output;
  readonly stderr: Output;
  readonly progress: ProgressBar;
  exitCode: number = EXIT.done;
  readonly #globals: () => GlobalFlags;

  constructor(host: Host, globals: () => GlobalFlags) {
    this.host = host;
    this.#globals = globals;
    this.progress = new ProgressBar(host.stderr, host.env);
    this.stdout = new Output(host.stdout, host.env, () => this.progress.clear());
    this.stderr = new Output(host.stderr, host.env, () => this.progress.clear());
  }

  get wantsJson(): boolean {
    return this.#globals().json === true;
  }

  /** A command's flags, with what every operation takes. */
  options<Flags extends object>(flags: Flags): Flags & LakeOptions {
    return {
      ...flags,
      lake: this.#globals().lake,
      onProgress: (progress) => {
        this.host.onProgress?.(progress);
        this.progress.update(progress);
      },
      onNote: (note) => this.note(note),
      onDamage: ({ table, reason, remedy }) => {
        this.complain(`Table ${table} is left out: ${reason}`, remedy);
        this.exitCode = EXIT.failed;
      },
    };
  }

  /** Prints a result as JSON, or else as `describe` puts it for people. */
  show<Result>(result: Result, describe: (result: Result, width: number) => Lines): Promise<void> {
    return this.wantsJson ? this.showJson(result) : this.stdout.print(describe(result, this.stdout.width));
  }

  showJson(result: unknown): Promise<void> {
    return this.stdout.data([`${stringifyJson(result, '  ')}\n`]);
  }

  /** As `show`, for a list that need not fit in memory. */
  showEach<Item>(
    items: AsyncIterable<Item> | Item[],
    describe: (items: AsyncIterable<Item> | Item[], width: number) => Lines,
  ): Promise<void> {
    return this.wantsJson ? this.stdout.data(jsonArray(items)) : this.stdout.print(describe(items, this.stdout.width));
  }

  note(message: string): void {
    this.stderr.say(paragraphs(message, { tone: 'doubtful' }));
  }

  complain(message: string, remedy = ''): void {
    this.stderr.say([...paragraphs(`error: ${message}`, { tone: 'bad' }), ...(remedy ? paragraphs(remedy) : [])]);
  }
}

async function* jsonArray(items: AsyncIterable<unknown> | unknown[]): AsyncGenerator<string> {
  let isEmpty = true;
  for await (const item of items) {
    yield `${isEmpty ? '[' : ','}\n  ${stringifyJson(item)}`;
    isEmpty = false;
  }
  yield isEmpty ? '[]\n' : '\n]\n';
}
