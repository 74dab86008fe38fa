import { TAIL_BYTES } from '../../io/object-content.ts';
import { ByteCursor, bufferOf } from '../binary/cursor.ts';
import { damaged, decoding, unreadable, unsupported } from '../binary/damage.ts';
import type { Range } from '../binary/range-reader.ts';
import type { RandomAccess } from '../format.ts';
import { type Leaf, lastEncodedSchema, type Schema, schemaOf } from './schema.ts';
import { asCount, FieldReader } from './thrift.ts';

export interface Footer {
  schema: Schema;
  /** The file's own claim, which its row groups may contradict. */
  claimedRowCount: number | undefined;
  /** Without those that have no rows. */
  rowGroups: RowGroup[];
  createdBy: string;
  /** For each leaf, the member of the `ColumnOrder` union. */
  columnOrders: (number | undefined)[];
}

export interface RowGroup {
  rowCount: number;
  chunks: Chunk[];
}

export interface Chunk extends Range {
  codec: number;
  encodings: unknown[];
  /** Nulls and empty lists included. */
  valueCount: number;
  statistics: Statistics | undefined;
}

/** As the writer claims them. */
export interface Statistics {
  min?: Uint8Array;
  max?: Uint8Array;
  /** The deprecated bounds, which are always in signed order. */
  legacyMin?: Uint8Array;
  legacyMax?: Uint8Array;
  nullCount?: number;
  nanCount?: number;
}

/** A row group and its chunks as they are stored, before they are checked. */
interface StoredRowGroup {
  rowCount?: number;
  chunks?: StoredChunk[];
}

interface StoredChunk {
  isElsewhere: boolean;
  metadata?: ChunkMetadata;
}

type ChunkMetadata = Pick<Chunk, 'encodings' | 'statistics'> &
  Record<'codec' | 'valueCount' | 'size' | 'firstDataPage' | 'dictionaryPage', number | undefined>;

const PLACE = 'the Parquet footer';
const MAGIC_BYTES = 4;
const TRAILER_BYTES = 4 + MAGIC_BYTES;
const MAX_FOOTER_BYTES = 128 * 1024 * 1024;
/** parquet-mr before 1.2.9 left the dictionary page's header out of a chunk's size. */
export const CHUNK_SLACK_BYTES = 100;

export async function readFooter(whole: RandomAccess): Promise<Footer> {
  if (whole.size < MAGIC_BYTES + TRAILER_BYTES) throw unreadable(PLACE, 'the file is too short to have one');
  const tailStart = Math.max(0, whole.size - TAIL_BYTES);
  const tail = await whole.read(tailStart, whole.size);
  const end = whole.size - TRAILER_BYTES;
  const trailer = bufferOf(tail.subarray(end - tailStart));
  const magic = trailer.toString('latin1', 4);
  if (magic === 'PARE') refuseEncrypted();
  if (magic !== 'PAR1') throw unreadable(PLACE, 'the file does not end in one, so it was probably truncated');
  const length = trailer.readUInt32LE(0);
  if (length > Math.min(end - MAGIC_BYTES, MAX_FOOTER_BYTES)) throw unreadable(PLACE, `it claims ${length} bytes`);
  const start = end - length;
  const bytes = start >= tailStart ? tail.subarray(start - tailStart, end - tailStart) : await whole.read(start, end);
  return decoding(PLACE, () => parseFooter(bytes, start));
}

function refuseEncrypted(): never {
  unsupported('the file uses Parquet encryption', 'without it; server-side encryption in S3 is fine');
}

/** The numbers here and below are the ids of fields in parquet.thrift. */
function parseFooter(bytes: Uint8Array, dataEnd: number): Footer {
  const input = new FieldReader(new ByteCursor(bytes));
  let encodedSchema: Uint8Array | undefined;
  let claimedRowCount: number | undefined;
  let groups: StoredRowGroup[] | undefined;
  let createdBy: Uint8Array | undefined;
  let orders: (number | undefined)[] | undefined;
  for (let id = input.field(0); id !== undefined; id = input.field(id)) {
    if (id === 2) encodedSchema = input.encodedList(lastEncodedSchema());
    else if (id === 3) claimedRowCount = input.number();
    else if (id === 4) groups = input.list(readRowGroup);
    else if (id === 6) createdBy = input.bytes();
    else if (id === 7) orders = input.list(readMember);
    else if (id === 8) refuseEncrypted();
    else input.skip();
  }
  const schema = schemaOf(encodedSchema ?? damaged('it has no schema'));
  return {
    schema,
    claimedRowCount,
    rowGroups: (groups ?? damaged('the row groups are missing'))
      .filter(({ rowCount }) => rowCount !== 0)
      .map((group) => checkRowGroup(group, schema.leaves, dataEnd)),
    createdBy: createdBy ? bufferOf(createdBy).toString() : '',
    columnOrders: orders?.length === schema.leaves.length ? orders : [],
  };
}

/** The id of a union's one field. */
function readMember(input: FieldReader): number | undefined {
  if (!input.opensStruct()) return undefined;
  const member = input.field(0);
  for (let id = member; id !== undefined; id = input.field(id)) input.skip();
  return member;
}

function readRowGroup(input: FieldReader): StoredRowGroup {
  if (!input.opensStruct()) damaged('the row groups are missing');
  const group: StoredRowGroup = { rowCount: undefined, chunks: undefined };
  for (let id = input.field(0); id !== undefined; id = input.field(id)) {
    if (id === 1) group.chunks = input.list(readChunk);
    else if (id === 3) group.rowCount = input.number();
    else input.skip();
  }
  return group;
}

function readChunk(input: FieldReader): StoredChunk {
  if (!input.opensStruct()) damaged("a row group's columns are missing");
  const chunk: StoredChunk = { isElsewhere: false, metadata: undefined };
  for (let id = input.field(0); id !== undefined; id = input.field(id)) {
    if (id === 1) chunk.isElsewhere = Boolean(input.bytes()?.length);
    else if (id === 3) chunk.metadata = readMetadata(input);
    else input.skip();
  }
  return chunk;
}

function readMetadata(input: FieldReader): ChunkMetadata | undefined {
  if (!input.opensStruct()) return undefined;
  let encodings: unknown[] | undefined;
  let codec: number | undefined;
  let valueCount: number | undefined;
  let size: number | undefined;
  let firstDataPage: number | undefined;
  let dictionaryPage: number | undefined;
  let statistics: Statistics | undefined;
  for (let id = input.field(0); id !== undefined; id = input.field(id)) {
    if (id === 2) encodings = input.list(readNumber);
    else if (id === 4) codec = input.number();
    else if (id === 5) valueCount = input.number();
    else if (id === 7) size = input.number();
    else if (id === 9) firstDataPage = input.number();
    else if (id === 11) dictionaryPage = input.number();
    else if (id === 12) statistics = readStatistics(input);
    else input.skip();
  }
  return { encodings: encodings ?? [], codec, valueCount, size, firstDataPage, dictionaryPage, statistics };
}

function readNumber(input: FieldReader): number | undefined {
  return input.number();
}

function readStatistics(input: FieldReader): Statistics | undefined {
  if (!input.opensStruct()) return undefined;
  const statistics: Statistics = {
    min: undefined,
    max: undefined,
    legacyMin: undefined,
    legacyMax: undefined,
    nullCount: undefined,
    nanCount: undefined,
  };
  for (let id = input.field(0); id !== undefined; id = input.field(id)) {
    if (id === 1) statistics.legacyMax = input.bytes();
    else if (id === 2) statistics.legacyMin = input.bytes();
    else if (id === 3) statistics.nullCount = input.number();
    else if (id === 5) statistics.max = input.bytes();
    else if (id === 6) statistics.min = input.bytes();
    else if (id === 9) statistics.nanCount = input.number();
    else input.skip();
  }
  return statistics;
}

function checkRowGroup(group: StoredRowGroup, leaves: readonly Leaf[], dataEnd: number): RowGroup {
  const rowCount = asCount(group.rowCount, "a row group's row count");
  const chunks = (group.chunks ?? damaged("a row group's columns are missing")).map((chunk) =>
    checkChunk(chunk, dataEnd),
  );
  if (chunks.length !== leaves.length) damaged("a row group's columns differ from the schema's");
  for (const { index, maxRepetition } of leaves) {
    const { valueCount } = chunks[index];
    if (maxRepetition === 0 ? valueCount !== rowCount : valueCount < rowCount) {
      damaged(`a row group of ${rowCount} rows has a column of ${valueCount} values`);
    }
  }
  return { rowCount, chunks };
}

function checkChunk({ isElsewhere, metadata }: StoredChunk, dataEnd: number): Chunk {
  if (isElsewhere) unsupported('the file keeps its columns in other files', 'as one whole file');
  if (!metadata) damaged('a column has no metadata');
  const firstDataPage = asCount(metadata.firstDataPage, "a column's offset");
  // Some writers say 0 for no dictionary.
  const { dictionaryPage = 0, encodings, statistics } = metadata;
  const start = dictionaryPage >= MAGIC_BYTES && dictionaryPage < firstDataPage ? dictionaryPage : firstDataPage;
  const end = start + asCount(metadata.size, "a column's size");
  if (start < MAGIC_BYTES || end > dataEnd) damaged("a column lies outside the file's data");
  return {
    start,
    end: Math.min(end + CHUNK_SLACK_BYTES, dataEnd),
    codec: asCount(metadata.codec, "a column's codec"),
    encodings,
    valueCount: asCount(metadata.valueCount, "a column's value count"),
    statistics,
  };
}
