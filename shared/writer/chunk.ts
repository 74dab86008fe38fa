import type { ScalarColumn } from '../schema/batch.ts';
import { type ColumnStats, mergeStats, NO_ROWS } from '../schema/stats.ts';
import type { DataType, Scalar } from '../schema/types.ts';
import { ByteBuffer } from './byte-buffer.ts';
import type { Dictionary } from './dictionary.ts';
import { dataPage, dictionaryPage, ENCODING, type Page } from './page.ts';
import { endOfRun, PageValues } from './page-values.ts';
import type { Physical } from './physical.ts';
import { statsOfPlain } from './plain-stats.ts';
import { bitWidth, writeHybrid, writePacked, writeRun } from './rle.ts';

/** A scalar at the end of a path through the schema: what Parquet calls a column. */
export interface Leaf {
  path: string[];
  type: DataType;
  physical: Physical;
  maxDefinition: number;
  maxRepetition: number;
}

/** One leaf's share of a row group, encoded. */
export interface Chunk {
  leaf: Leaf;
  dictionaryPage: Page | undefined;
  dataPages: Page[];
  hasPlainPages: boolean;
  levelCount: number;
  stats: ColumnStats;
}

const PAGE_BYTES = 256 * 1024;
const PAGE_LEVELS = 32 * 1024;
const MAX_DICTIONARY_BYTES = 4 * 1024 * 1024;
const MAX_DICTIONARY_ENTRIES = 64 * 1024;
/** Fewer values than this do not earn back a second page's header. */
const MIN_DICTIONARY_VALUES = 16;
/** A column whose dictionary did not pay tries another only this often. */
const DICTIONARY_RETRY_CHUNKS = 8;

const body = new ByteBuffer();

/** Encodes one leaf's values, a row group at a time. */
export class ChunkWriter {
  private chunk: Chunk;
  private readonly values: PageValues;
  private readonly definitions = new ByteBuffer();
  private readonly repetitions = new ByteBuffer();
  private readonly isText: boolean;
  private pagedValues = 0;
  private pagedBytes = 0;
  private pagedRawBytes = 0;
  private chunkCount = 0;

  constructor(leaf: Leaf) {
    this.chunk = emptyChunk(leaf);
    this.values = new PageValues(leaf.physical);
    this.isText = leaf.physical.kind === 'bytes';
  }

  get memoryBytes(): number {
    const { dictionary, ids, plain } = this.values;
    const levels = this.definitions.length + this.repetitions.length;
    return this.pagedBytes + levels + ids.length + plain.length + (dictionary?.memoryBytes ?? 0);
  }

  /** Takes it that what is still open compresses as the closed pages did. */
  get estimatedBytes(): number {
    const { dictionary, plain, count } = this.values;
    const open = dictionary ? dictionary.entries.length + (count * bitWidth(dictionary.count)) / 8 : plain.length;
    return this.pagedBytes + open * (this.pagedBytes > 0 ? this.pagedBytes / this.pagedRawBytes : 0.7);
  }

  /** With no value after them, they stand for a null or an empty list or map, `definition` levels down the path. */
  addLevels(repetition: number, definition: number): void {
    this.definitions.byte(definition);
    if (this.chunk.leaf.maxRepetition > 0) this.repetitions.byte(repetition);
  }

  addScalar(repetition: number, value: Scalar): void {
    this.addLevels(repetition, this.chunk.leaf.maxDefinition);
    this.values.addScalar(value);
  }

  /** Some rows of a top-level column. */
  addColumn(column: ScalarColumn, from: number, to: number): void {
    const valid = column.valid && endOfRun(column.valid, from, to) < to ? column.valid : null;
    if (valid) this.definitions.append(valid.subarray(from, to));
    else this.definitions.repeat(1, to - from);
    this.addValues(column, from, to, valid);
  }

  /** The values of some rows whose levels have been added. */
  addValues(column: ScalarColumn, from: number, to: number, valid = column.valid): void {
    if (column.layout === 'fixed') this.values.addFixed(column.values, valid, from, to);
    else this.values.addBytes(column, valid, from, to);
  }

  /** Says that a row has ended, as a page now may. A dictionary has `trialEntries` in which to show repeats. */
  endRow(trialEntries: number): void {
    const { dictionary, plain, count } = this.values;
    if (dictionary && isOutgrown(dictionary, this.pagedValues + count, trialEntries)) {
      this.closeDictionary(dictionary);
    }
    if (plain.length >= PAGE_BYTES || this.definitions.length >= PAGE_LEVELS) this.closePage();
  }

  /** Ends the row group, and starts the next. */
  finish(): Chunk {
    if (this.values.dictionary) this.closeDictionary(this.values.dictionary);
    this.closePage();
    const { chunk, pagedValues } = this;
    chunk.stats = { ...chunk.stats, nullCount: chunk.levelCount - pagedValues };
    this.chunk = emptyChunk(chunk.leaf);
    this.pagedValues = this.pagedBytes = this.pagedRawBytes = 0;
    const isRetry = ++this.chunkCount % DICTIONARY_RETRY_CHUNKS === 0;
    if (chunk.dictionaryPage || pagedValues < MIN_DICTIONARY_VALUES || isRetry) this.values.startDictionary();
    return chunk;
  }

  private closeDictionary(dictionary: Dictionary): void {
    const { chunk, values } = this;
    const hasFewRepeats = dictionary.count > values.count * 0.8;
    const isSmall = values.count < MIN_DICTIONARY_VALUES && dictionary.entries.length < 1024;
    if (this.pagedValues > 0 || !(hasFewRepeats || isSmall)) {
      this.closePage();
      chunk.dictionaryPage = this.counted(dictionaryPage(dictionary.entries.contents(), this.isText, dictionary.count));
      this.includeInStats(dictionary.entries);
    }
    values.dropDictionary();
  }

  private closePage(): void {
    const { chunk, values, definitions, repetitions } = this;
    if (definitions.length === 0) return;
    body.length = 0;
    if (chunk.leaf.maxRepetition > 0) writeLevels(repetitions, chunk.leaf.maxRepetition, false);
    writeLevels(definitions, chunk.leaf.maxDefinition, values.count === definitions.length);
    const encoding = this.writeValues();
    const isText = this.isText && encoding === ENCODING.plain;
    chunk.dataPages.push(this.counted(dataPage(body.contents(), isText, definitions.length, encoding)));
    chunk.levelCount += definitions.length;
    this.pagedValues += values.count;
    definitions.clear();
    repetitions.clear();
    values.clear();
  }

  /** Returns the encoding that it used. A page of nulls is PLAIN, as the chunk may end up with no dictionary. */
  private writeValues(): number {
    const { dictionary, ids, plain, count } = this.values;
    if (dictionary && count > 0) {
      const width = Math.max(1, bitWidth(dictionary.count - 1));
      body.byte(width);
      writeHybrid(body, ids.words(), width);
      return ENCODING.dictionary;
    }
    if (this.chunk.leaf.physical.kind === 'boolean') writePacked(body, plain.contents(), 0, count, 1);
    else body.append(plain.contents());
    this.includeInStats(plain);
    this.chunk.hasPlainPages = true;
    return ENCODING.plain;
  }

  private includeInStats(plain: ByteBuffer): void {
    const { leaf, stats } = this.chunk;
    this.chunk.stats = mergeStats(stats, statsOfPlain(plain, leaf.type, leaf.physical));
  }

  private counted(page: Page): Page {
    this.pagedBytes += page.bytes.length;
    this.pagedRawBytes += page.uncompressedSize;
    return page;
  }
}

function isOutgrown({ count, entries }: Dictionary, valueCount: number, trialEntries: number): boolean {
  if (count >= MAX_DICTIONARY_ENTRIES || entries.length >= MAX_DICTIONARY_BYTES) return true;
  return count >= trialEntries && count > valueCount * 0.9;
}

function writeLevels(levels: ByteBuffer, maxLevel: number, areAllMax: boolean): void {
  const start = body.length;
  body.int32(0);
  if (areAllMax) writeRun(body, maxLevel, levels.length, bitWidth(maxLevel));
  else writeHybrid(body, levels.contents(), bitWidth(maxLevel));
  body.view.setInt32(start, body.length - start - 4, true);
}

function emptyChunk(leaf: Leaf): Chunk {
  return { leaf, dictionaryPage: undefined, dataPages: [], hasPlainPages: false, levelCount: 0, stats: NO_ROWS };
}
