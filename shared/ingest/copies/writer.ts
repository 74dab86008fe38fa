import type { Clock } from '../../clock.ts';
import { extended } from '../../compact.ts';
import type { Config } from '../../config/schema.ts';
import { tableSettings } from '../../config/settings.ts';
import { currentSchema } from '../../lake/current.ts';
import type { Epoch } from '../../lake/epochs.ts';
import { fileSchemaId, fileSchemaOf, spellFields } from '../../lake/file-schemas.ts';
import { valuesOfKeys } from '../../lake/partition-path.ts';
import type { FileSchema, OriginRecord, ServedRecord, TableSchema } from '../../lake/records.ts';
import { ORIGIN_FIELDS } from '../../lake/snapshot.ts';
import { type StoredStats, storeStats } from '../../lake/stored-stats.ts';
import { newCopyPath } from '../../lake/table.ts';
import type { Batch, Column } from '../../schema/batch.ts';
import type { ColumnStats } from '../../schema/stats.ts';
import type { Field, Value } from '../../schema/types.ts';
import type { Store } from '../../store/store.ts';
import { ParquetEncoder } from '../../writer/parquet.ts';
import { storedFields } from '../../writer/stored-type.ts';

/** Where a table's copies go, and under which types and epoch. */
export interface CopyTarget {
  dataUrl: string;
  fields: Field[];
  /** Set for a table that is published as Iceberg: its partition keys, whose values its copies store. */
  keys?: readonly Field[];
  epoch: Epoch;
}

export function storedKeys(config: Config, table: string, schema: TableSchema): CopyTarget['keys'] {
  const { iceberg, mode } = tableSettings(config, table);
  // A merged table serves none of its delivered files.
  return iceberg && mode?.kind !== 'merge' ? (mode ? currentSchema(schema, mode) : schema).partitionKeys : undefined;
}

export interface WrittenCopy {
  record: ServedRecord;
  fileSchema: FileSchema;
}

const ROW_FIELD = ORIGIN_FIELDS[1];

/** What all the copies for one target have in common. */
interface CopyColumns {
  /** Those of each batch. */
  given: readonly Field[];
  written: readonly Field[];
  /** The table's columns that are written, and where each is among them all. */
  stored: Field[];
  storedAt: number[];
  described: { fileSchema: FileSchema; id: string };
}

const columnsByTarget = new WeakMap<CopyTarget, CopyColumns[]>();

function columnsOf(target: CopyTarget, hasOriginColumns: boolean): CopyColumns {
  const known = columnsByTarget.get(target) ?? [];
  columnsByTarget.set(target, known);
  known[Number(hasOriginColumns)] ??= deriveColumns(target, hasOriginColumns);
  return known[Number(hasOriginColumns)];
}

function deriveColumns(target: CopyTarget, hasOriginColumns: boolean): CopyColumns {
  const { fields, keys = [] } = target;
  const given = hasOriginColumns ? [...fields, ...ORIGIN_FIELDS] : fields;
  const undeclared = [...keys, ...(hasOriginColumns ? ORIGIN_FIELDS : [ROW_FIELD])];
  const written = [...fields, ...undeclared];
  const stored = storedFields(written).slice(0, -undeclared.length);
  const positions = new Map(fields.map(({ name }, index) => [name, index]));
  const storedAt = stored.map(({ name }) => positions.get(name) ?? -1);
  return { given, written, stored, storedAt, described: describeColumns(stored, target, []) };
}

function describeColumns(stored: Field[], { keys = [] }: CopyTarget, withNullWords: Field[]): CopyColumns['described'] {
  const names = withNullWords.map(({ name }) => name);
  const fileSchema = extended(fileSchemaOf(stored, names), { icebergKeys: spellFields(keys) });
  return { fileSchema, id: fileSchemaId(fileSchema) };
}

/**
 * One Parquet copy in the making, and the record that will describe it. It stores the table's columns, any `keys`, and
 * then the origin columns or else each row's position, since SQL has no other way to give `row_index`.
 */
export class CopyWriter {
  /** What each batch must have: the table's columns, then the origin columns if this copy has them. */
  readonly fields: readonly Field[];
  readonly #target: CopyTarget;
  readonly #partitionPath: string;
  readonly #hasOriginColumns: boolean;
  readonly #encoder: ParquetEncoder;
  readonly #keyValues: Value[];
  readonly #columns: CopyColumns;
  readonly #buffered: Uint8Array[] = [];
  #written: { copy: string; size: number } | undefined;

  constructor(target: CopyTarget, partitionPath: string, hasOriginColumns: boolean) {
    this.#columns = columnsOf(target, hasOriginColumns);
    this.fields = this.#columns.given;
    this.#target = target;
    this.#partitionPath = partitionPath;
    this.#hasOriginColumns = hasOriginColumns;
    this.#encoder = new ParquetEncoder(this.#columns.written, { hasFieldIds: true });
    this.#keyValues = target.keys ? valuesOfKeys(partitionPath, target.keys) : [];
  }

  get rowCount(): number {
    return this.#encoder.rowCount;
  }

  get estimatedBytes(): number {
    return this.#encoder.estimatedBytes;
  }

  /** Adds rows ahead of `write`, keeping them in memory. */
  buffer(batch: Batch): void {
    for (const bytes of this.#add(batch)) this.#buffered.push(bytes);
  }

  /** Writes what was buffered, then streams `batches` after it. */
  async write(
    { store, clock }: { store: Store; clock: Clock },
    batches: AsyncIterable<Batch> | Batch[] = [],
  ): Promise<void> {
    const copy = newCopyPath(this.#partitionPath, this.#target.epoch, clock);
    const { size } = await store.write(`${this.#target.dataUrl}/${copy}`, this.#bytes(batches), { isUnique: true });
    this.#written = { copy, size };
  }

  /** Stats in the order of the table's columns, as a record stores them. */
  storeStats(stats: readonly ColumnStats[]): StoredStats[] {
    const { stored, storedAt } = this.#columns;
    return stored.map(({ type }, index) => storeStats(stats[storedAt[index]], type));
  }

  /**
   * `nullWords` names the columns in which the source files hold words such as `NA`. If such a column has no type yet
   * and later becomes text, those words are values, and the sources must be read again.
   */
  describe(origins: OriginRecord[], nullWords: ReadonlySet<string>): WrittenCopy {
    if (!this.#written) throw new Error('A copy cannot be described before it is written');
    const untyped = this.#target.fields.filter(({ name, type }) => type.kind === 'unknown' && nullWords.has(name));
    const { fileSchema, id } =
      untyped.length === 0 ? this.#columns.described : describeColumns(this.#columns.stored, this.#target, untyped);
    const { copy, size } = this.#written;
    const stats = this.storeStats(this.#encoder.stats);
    const record: ServedRecord = { copy, size, rowCount: this.rowCount, layout: id, stats, origins };
    if (this.#hasOriginColumns) record.hasOriginColumns = true;
    return { record, fileSchema };
  }

  async *#bytes(batches: AsyncIterable<Batch> | Batch[]): AsyncGenerator<Uint8Array> {
    for (const bytes of this.#buffered.splice(0)) yield bytes;
    for await (const batch of batches) for (const bytes of this.#add(batch)) yield bytes;
    for (const bytes of this.#encoder.finish()) yield bytes;
  }

  #add({ rowCount, columns }: Batch): Uint8Array[] {
    const count = this.#target.fields.length;
    const keys = this.#keyValues.map((value): Column => ({ layout: 'values', values: Array(rowCount).fill(value) }));
    const last = this.#hasOriginColumns ? columns.slice(count) : [rowIndexes(this.rowCount, rowCount)];
    return this.#encoder.add({ rowCount, columns: [...columns.slice(0, count), ...keys, ...last] });
  }
}

/** Written as halves, which spares making a bigint for each row. */
export function rowIndexes(first: number, count: number): Column {
  const values = new BigInt64Array(count);
  const halves = new Uint32Array(values.buffer);
  for (let row = 0; row < count; row++) {
    halves[2 * row] = first + row;
    halves[2 * row + 1] = (first + row) / 2 ** 32;
  }
  return { layout: 'fixed', values, valid: null };
}
