import { sumOf } from '../collections.ts';
import type { Batch } from '../schema/batch.ts';
import { type ColumnStats, mergeStats, NO_ROWS } from '../schema/stats.ts';
import type { Field } from '../schema/types.ts';
import { encodeFooter, MAGIC, pagesOf, type RowGroups, rowGroupMetadata } from './footer.ts';
import { RowGroupWriter } from './row-group.ts';
import { type SchemaElement, schemaElements } from './schema-elements.ts';
import { storedFields } from './stored-type.ts';

const ROW_GROUP_ROWS = 1024 * 1024;
const ROW_GROUP_MEMORY_BYTES = 16 * 1024 * 1024;
/** How many rows are taken between two looks at the limits. */
const STEP_ROWS = 2048;
/** Smaller pages are joined, so that a caller makes few writes. */
const MIN_OUTPUT_BYTES = 64 * 1024;

interface EncoderOptions {
  hasFieldIds?: boolean;
  /** Goes on with a file whose first `keptBytes` hold these row groups. */
  earlier?: RowGroups & { keptBytes: number };
}

/** Turns batches into a Parquet file, in bounded memory: v1 pages, Snappy, PLAIN or dictionary encoding. */
export class ParquetEncoder {
  private readonly schema: readonly SchemaElement[];
  private readonly rowGroups: Uint8Array[] = [];
  private readonly open: RowGroupWriter;
  private readonly earlier: RowGroups;
  private ready: Uint8Array[];
  private writtenBytes: number;
  private totalRows = 0;
  private totalStats: ColumnStats[];

  /** Batches are laid out by `fields`; what is written is `storedFields(fields)`. */
  constructor(fields: readonly Field[], { hasFieldIds = false, earlier }: EncoderOptions = {}) {
    this.earlier = earlier ?? { rowCount: 0, count: 0, metadata: [] };
    this.ready = earlier ? [] : [Buffer.from(MAGIC)];
    this.writtenBytes = earlier?.keptBytes ?? MAGIC.length;
    const stored = storedFields(fields);
    this.schema = schemaElements(stored, hasFieldIds);
    this.open = new RowGroupWriter(fields, stored);
    this.totalStats = fields.map(() => ({ ...NO_ROWS }));
  }

  get rowCount(): number {
    return this.totalRows;
  }

  /** The bytes given out, plus an estimate of what is buffered, once encoded. */
  get estimatedBytes(): number {
    return this.writtenBytes + Math.ceil(this.open.estimatedBytes);
  }

  /** After `finish`: for each field given, exact and uncut. */
  get stats(): ColumnStats[] {
    return this.totalStats;
  }

  /** Copies what it keeps of the batch. Returns the bytes that are ready, often none. */
  add(batch: Batch): Uint8Array[] {
    const groupCount = this.rowGroups.length;
    for (let from = 0; from < batch.rowCount; from += STEP_ROWS) {
      this.open.add(batch, from, Math.min(batch.rowCount, from + STEP_ROWS));
      if (this.open.rowCount >= ROW_GROUP_ROWS || this.open.memoryBytes >= ROW_GROUP_MEMORY_BYTES) this.closeRowGroup();
    }
    this.totalRows += batch.rowCount;
    return this.rowGroups.length > groupCount ? this.takeReady() : [];
  }

  /** The remaining bytes and the footer. */
  finish(): Uint8Array[] {
    this.closeRowGroup();
    const { earlier, rowGroups } = this;
    const all = {
      rowCount: earlier.rowCount + this.totalRows,
      count: earlier.count + rowGroups.length,
      metadata: [...earlier.metadata, ...rowGroups],
    };
    this.write(encodeFooter(this.schema, all));
    return this.takeReady();
  }

  private closeRowGroup(): void {
    const { rowCount } = this.open;
    if (rowCount === 0) return;
    const { chunks, stats } = this.open.finish();
    this.rowGroups.push(rowGroupMetadata(chunks, rowCount, this.writtenBytes));
    for (const page of chunks.flatMap(pagesOf)) this.write(page.bytes);
    this.totalStats = stats.map((own, index) => mergeStats(this.totalStats[index], own));
  }

  private write(bytes: Uint8Array): void {
    this.ready.push(bytes);
    this.writtenBytes += bytes.length;
  }

  private takeReady(): Uint8Array[] {
    const pieces = this.ready;
    this.ready = [];
    return joinSmall(pieces);
  }
}

function joinSmall(pieces: Uint8Array[]): Uint8Array[] {
  const joined: Uint8Array[] = [];
  let first = 0;
  let size = 0;
  for (const [index, piece] of pieces.entries()) {
    size += piece.length;
    if (size < MIN_OUTPUT_BYTES && index < pieces.length - 1) continue;
    joined.push(index === first ? piece : Buffer.concat(pieces.slice(first, index + 1)));
    first = index + 1;
    size = 0;
  }
  return joined;
}

/** A whole small file. The same rows always give the same bytes, so a stored one can be checked by comparing them. */
export function encodeParquet(fields: readonly Field[], batches: Iterable<Batch>): Uint8Array {
  const encoder = new ParquetEncoder(fields);
  const pieces: Uint8Array[][] = [];
  for (const batch of batches) pieces.push(encoder.add(batch));
  pieces.push(encoder.finish());
  // In a buffer of its own, since Parquet readers take `bytes.buffer`.
  const file = new Uint8Array(sumOf(pieces.flat(), (piece) => piece.length));
  let offset = 0;
  for (const piece of pieces.flat()) {
    file.set(piece, offset);
    offset += piece.length;
  }
  return file;
}
