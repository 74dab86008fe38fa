/**
 * A function that runs out of memory cannot say which source did it. So when a message comes again, each of its sources
 * is read alone, under a note in the lake that is emptied afterwards, since ingest may not delete. A note that still
 * has content tells of a death.
 */
import { collect } from '../collections.ts';
import { asWritten } from '../config/sheet-tables.ts';
import { fingerprint } from '../fingerprint.ts';
import type { ChangedSource } from '../ingest/detect/detect-change.ts';
import { encodeDocument } from '../lake/documents.ts';
import { type Epoch, newObjectName, parseObjectName } from '../lake/epochs.ts';
import type { Lake } from '../lake/lake.ts';
import type { Hold } from '../lake/records.ts';
import { NO_TABLE } from '../lake/table.ts';
import { listAll } from '../store/store.ts';

/** One death can be chance. */
export const MAX_DEATHS = 2;
const LONGEST_INVOCATION_MS = 15 * 60_000;

export const KILLS_ITS_FUNCTION: Hold = {
  reason: "reading it twice ran past the function's memory or time limit",
  remedy:
    'Run "landfall scan" on this lake, on a machine with more memory, or deliver the data as smaller files or records.',
  until: 'no-deadline',
};

/** The notes that there were when an invocation began. Clean-up takes old ones, like any work in flight. */
export class Attempts {
  readonly #lake: Lake;
  readonly #epoch: Epoch;
  readonly #urls: readonly string[];

  private constructor(lake: Lake, epoch: Epoch, urls: readonly string[]) {
    this.#lake = lake;
    this.#epoch = epoch;
    this.#urls = urls;
  }

  static async read(lake: Lake, epoch: Epoch): Promise<Attempts> {
    const notes = await collect(listAll(lake.store, folderOf(lake)));
    return new Attempts(
      lake,
      epoch,
      notes.filter(({ size }) => size > 0).map(({ url }) => url),
    );
  }

  /** How often a function has died while it read this version of this source, and no other. */
  deaths(source: ChangedSource, messageId: string): number {
    return this.#abandoned(source, messageId).length;
  }

  /** Runs `work` under a note. Whether it returns or throws, the function has lived, so it empties earlier notes too. */
  async noting(source: ChangedSource, messageId: string, work: () => Promise<void>): Promise<void> {
    const { store, clock } = this.#lake;
    const name = [newObjectName(this.#epoch, clock), this.#subjectOf(source), fingerprint(messageId)].join('.');
    const url = `${folderOf(this.#lake)}${name}.json`;
    try {
      await store.write(url, encodeDocument({}));
      await work();
    } finally {
      for (const note of [url, ...this.#abandoned(source, messageId)]) await store.write(note, new Uint8Array());
    }
  }

  /** A recent note from another message may be that of a function which is still at work. */
  #abandoned(source: ChangedSource, messageId: string): string[] {
    const [subject, message] = [this.#subjectOf(source), fingerprint(messageId)];
    const endedBeforeMs = this.#lake.clock.now() - LONGEST_INVOCATION_MS;
    return this.#urls
      .filter((url) => url.includes(`.${subject}.`))
      .filter((url) => url.includes(`.${message}.`) || (parseObjectName(url)?.madeMs ?? 0) < endedBeforeMs);
  }

  #subjectOf({ key, object }: ChangedSource): string {
    return fingerprint([key, object?.etag, asWritten(this.#lake.config)]);
  }
}

function folderOf(lake: Lake): string {
  return `${lake.table(NO_TABLE).scratchUrl}/attempts/`;
}
