import { sumOf } from '../../collections.ts';
import { tableSettings } from '../../config/settings.ts';
import { DeadlineError } from '../../errors.ts';
import { formatPartitionPath } from '../../lake/partition-path.ts';
import type { Hold, OriginRecord } from '../../lake/records.ts';
import type { Content } from '../../reader/formats/format.ts';
import { SMALL_OBJECT_BYTES } from '../../reader/io/object-content.ts';
import type { Batch } from '../../schema/batch.ts';
import { statsOfColumn } from '../../schema/column-stats.ts';
import { type ColumnStats, mergeStats, NO_ROWS } from '../../schema/stats.ts';
import type { ObjectInfo } from '../../store/store.ts';
import { RejectsWriter } from '../copies/rejects-writer.ts';
import { type CopyTarget, CopyWriter, type WrittenCopy } from '../copies/writer.ts';
import { type DataFile, readOptionsOf } from './profile-source.ts';
import { refuseNulls } from './required.ts';
import {
  affectsWholeSource,
  checkDeadline,
  filesOf,
  holdFor,
  type ParseContext,
  smallContentOf,
} from './source-access.ts';
import { tableReader } from './table-reader.ts';

/**
 * A pack is one copy that holds several small members of an archive. Packs are built in memory, so all of a source's
 * unfinished packs together stay below this size.
 */
const MAX_PACKED_BYTES = 32 * 1024 * 1024;
const MAX_OPEN_PACKS = 256;

export interface CopyRequest {
  /** The file's position in its source. */
  index: number;
  file: DataFile;
  target: CopyTarget;
  /** Where its bad rows go, if it has any. */
  rejectsTarget?: CopyTarget;
  /** Whether it shares a copy with its neighbours. */
  isPacked: boolean;
}

export interface SourceCopy extends WrittenCopy {
  /** The positions of the files whose rows it holds. */
  indexes: number[];
  /** The copies of those files' bad rows. */
  rejects?: [index: number, copy: WrittenCopy][];
}

export interface CopyResult {
  copies: SourceCopy[];
  failures: [index: number, hold: Hold][];
  /** Set if the source as a whole could not be read. */
  sourceHold?: Hold;
  warnings: [index: number, message: string][];
  /** False if time ran out first. */
  isComplete: boolean;
}

interface Pack {
  writer: CopyWriter;
  members: { request: CopyRequest; origin: OriginRecord }[];
}

/** Copies files of one source, in one pass over it. A failure can leave its neighbours in a pack uncopied too. */
export async function copySource(
  context: ParseContext,
  key: string,
  object: ObjectInfo,
  requests: readonly CopyRequest[],
): Promise<CopyResult> {
  const copier = new Copier(context, key, object);
  try {
    // The first pass has told what such an object is.
    const isKnown = requests[0]?.file.isBare && object.size <= SMALL_OBJECT_BYTES;
    if (isKnown) await copier.copy(requests[0], await smallContentOf(context, object));
    else await copier.copyEach(requests);
  } catch (error) {
    if (error instanceof DeadlineError) copier.result.isComplete = false;
    else return { ...copier.result, sourceHold: holdFor(error) };
  }
  await copier.flushAll();
  return copier.result;
}

class Copier {
  readonly result: CopyResult = { copies: [], failures: [], warnings: [], isComplete: true };
  readonly #context: ParseContext;
  readonly #key: string;
  readonly #object: ObjectInfo;
  readonly #packs = new Map<string, Pack>();
  /** By the position of their file. */
  readonly #rejects = new Map<number, WrittenCopy>();

  constructor(context: ParseContext, key: string, object: ObjectInfo) {
    this.#context = context;
    this.#key = key;
    this.#object = object;
  }

  async copyEach(requests: readonly CopyRequest[]): Promise<void> {
    const remaining = new Map(requests.map((request) => [request.index, request]));
    for await (const [index, entry] of filesOf(this.#context, this.#object)) {
      const request = remaining.get(index);
      if (request && entry.kind === 'data') await this.copy(request, entry.content);
      remaining.delete(index);
      // Reading can stop after the last wanted file: the first pass has already checked the rest of the archive.
      if (remaining.size === 0) break;
    }
  }

  async copy(request: CopyRequest, content: Content): Promise<void> {
    checkDeadline(this.#context.runtime);
    try {
      if (request.isPacked) await this.#pack(request, content);
      else await this.#copyAlone(request, content);
    } catch (error) {
      if (affectsWholeSource(error)) throw error;
      this.result.failures.push([request.index, holdFor(error)]);
    }
  }

  async flushAll(): Promise<void> {
    for (const id of [...this.#packs.keys()]) await this.#flush(id);
  }

  async #copyAlone(request: CopyRequest, content: Content): Promise<void> {
    const writer = new CopyWriter(request.target, formatPartitionPath(request.file.partition), false);
    await writer.write(this.#context.runtime, this.#batches(request, content));
    this.#record({ writer, members: [{ request, origin: this.#origin(request, writer.rowCount) }] });
  }

  async #pack(request: CopyRequest, content: Content): Promise<void> {
    const { fields } = request.target;
    const partitionPath = formatPartitionPath(request.file.partition);
    const id = `${request.file.table}/${partitionPath}`;
    const pack = this.#packs.get(id) ?? { writer: new CopyWriter(request.target, partitionPath, true), members: [] };
    // Rows cannot be taken back out, so the pack is lost unless this file is read to its end.
    this.#packs.delete(id);
    let stats: ColumnStats[] = fields.map(() => NO_ROWS);
    let rowsRead = 0;
    for await (const batch of this.#batches(request, content)) {
      const { rowCount, columns } = batch;
      stats = fields.map(({ type }, index) => mergeStats(stats[index], statsOfColumn(columns[index], type, rowCount)));
      pack.writer.buffer(withOrigin(batch, pack.members.length, rowsRead));
      rowsRead += rowCount;
    }
    const origin = this.#origin(request, rowsRead);
    origin.stats = pack.writer.storeStats(stats);
    pack.members.push({ request, origin });
    this.#packs.set(id, pack);

    const bytesOf = ([, open]: [string, Pack]): number => open.writer.estimatedBytes;
    if (this.#packs.size > MAX_OPEN_PACKS || sumOf(this.#packs, bytesOf) > MAX_PACKED_BYTES) {
      await this.#flush([...this.#packs].reduce((a, b) => (bytesOf(b) > bytesOf(a) ? b : a))[0]);
    }
  }

  async #flush(id: string): Promise<void> {
    const pack = this.#packs.get(id) as Pack;
    this.#packs.delete(id);
    await pack.writer.write(this.#context.runtime);
    this.#record(pack);
  }

  #record({ writer, members }: Pack): void {
    const nullWords = new Set<string>();
    for (const { request } of members) {
      for (const { name, type } of request.file.profile.columns) if (type.evidence?.nullWords) nullWords.add(name);
    }
    const origins = members.map(({ origin }) => origin);
    const indexes = members.map(({ request }) => request.index);
    const rejects = indexes.flatMap((index): NonNullable<SourceCopy['rejects']> => {
      const copy = this.#rejects.get(index);
      return copy ? [[index, copy]] : [];
    });
    const { record, fileSchema } = writer.describe(origins, nullWords);
    this.result.copies.push({ record, fileSchema, indexes, rejects: rejects.length > 0 ? rejects : undefined });
  }

  #origin({ file: { member, size } }: CopyRequest, rowCount: number): OriginRecord {
    return { key: this.#key, member, size, modifiedMs: this.#object.modifiedMs, rowCount };
  }

  async *#batches(request: CopyRequest, content: Content): AsyncGenerator<Batch> {
    const { index, file, target, rejectsTarget, isPacked } = request;
    const { drop } = tableSettings(this.#context.config, file.table);
    const reader = await tableReader(file.profile.format, drop);
    const options = readOptionsOf(this.#context.config, file);
    const warn = (message: string): void => void this.result.warnings.push([index, message]);
    const rejects = rejectsTarget && new RejectsWriter(rejectsTarget, this.#origin(request, 0));
    const onBadRow = rejects?.add.bind(rejects);
    let isFirst = true;
    for await (const batch of reader.read(content, {
      profile: file.profile,
      fields: target.fields,
      options,
      warn,
      onBadRow,
    })) {
      refuseNulls(batch, target.fields, options.required);
      // A small file is always finished, since stopping inside one would cost its whole pack.
      if (!isFirst && !isPacked) checkDeadline(this.#context.runtime);
      isFirst = false;
      yield batch;
    }
    if (rejects) this.#rejects.set(index, await rejects.write(this.#context.runtime));
  }
}

function withOrigin({ rowCount, columns }: Batch, origin: number, firstRow: number): Batch {
  const origins = new Int32Array(rowCount).fill(origin);
  const rows = new BigInt64Array(rowCount);
  for (let row = 0; row < rowCount; row++) rows[row] = BigInt(firstRow + row);
  return {
    rowCount,
    columns: [
      ...columns,
      { layout: 'fixed', values: origins, valid: null },
      { layout: 'fixed', values: rows, valid: null },
    ],
  };
}
