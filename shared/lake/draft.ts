import { isDeepStrictEqual } from 'node:util';
import { fingerprint } from '../fingerprint.ts';
import { spellType } from '../schema/types.ts';
import { type Epoch, newObjectName } from './epochs.ts';
import { fileSchemaFields, readFileSchema } from './file-schemas.ts';
import type { TableState } from './head.ts';
import {
  type CurrentRecord,
  type FileSchema,
  hasLostRows,
  type NeedsIngestRecord,
  partitionOfFileKey,
  type SchemaChange,
  type ServedRecord,
  type SnapshotRecord,
  type SourceRecord,
  type TableSchema,
} from './records.ts';
import { saveIndex } from './save-index.ts';
import type { Totals } from './snapshot.ts';
import { hasLength } from './stored-stats.ts';
import type { Table } from './table.ts';
import {
  FILE_SCHEMAS,
  HAS_ISSUES,
  HISTORY,
  historyKey,
  NEEDS_INGEST,
  PARTITIONS,
  SCHEMA,
  SERVED,
  type Section,
  SOURCES,
  TableIndex,
} from './table-index.ts';

/** A source's record in the base, and in the draft. */
export interface SourceEdit {
  key: string;
  before: SourceRecord | undefined;
  after: SourceRecord | undefined;
}

const NO_TOTALS: Totals = { fileCount: 0, rowCount: 0, totalBytes: 0 };

/** Names a schema by what queries see of it: evidence is left out. */
export function schemaId({ generation, columns, partitionKeys }: TableSchema): string {
  const spell = ({ name, type }: TableSchema['columns'][number]): string[] => [name, spellType(type)];
  return fingerprint([generation, columns.map(spell), partitionKeys.map(spell)]);
}

/** Edits to an index, in memory until saved. It keeps the totals, counts and indexes true to the records. */
export class Draft {
  readonly base: TableIndex;
  /** The partitions whose served files differ from the base's. */
  readonly touched = new Set<string>();
  /** By key. */
  readonly sourceEdits = new Map<string, SourceEdit>();
  schema: TableSchema;
  current: CurrentRecord | undefined;
  modeRevision: number | undefined;
  /** Set if the current rows, or their mode, differ from the base's. */
  hasNewCurrent = false;
  readonly #table: Table;
  readonly #before: TableState;
  readonly #changes = new Map<string, unknown>();
  readonly #counts: TableState['counts'];
  readonly #lengths: Map<string, number | null>;
  #totals: Totals;
  #hasOriginColumns: boolean;
  #filesAdded = 0;
  #filesRemoved = 0;

  constructor(table: Table, state: TableState) {
    this.#table = table;
    this.#before = state;
    this.base = new TableIndex(table.tree, state.snapshot.root);
    this.schema = state.schema;
    this.current = state.snapshot.current;
    this.modeRevision = state.modeRevision;
    this.#counts = { ...state.counts };
    this.#lengths = new Map(state.lengths);
    this.#totals = state.snapshot.totals;
    this.#hasOriginColumns = state.snapshot.hasOriginColumns;
  }

  get totals(): Totals {
    return this.#totals;
  }

  get isChanged(): boolean {
    const { schema, snapshot } = this.#before;
    return this.#changes.size > 0 || !isDeepStrictEqual([this.schema, this.current], [schema, snapshot.current]);
  }

  /** Whether queries would see a difference. */
  get isNewSnapshot(): boolean {
    return this.touched.size > 0 || this.hasNewCurrent || schemaId(this.schema) !== schemaId(this.#before.schema);
  }

  async get<Value>(section: Section<Value>, key: string): Promise<Value | undefined> {
    return this.isEdited(section, key)
      ? (this.#changes.get(section.prefix + key) as Value)
      : this.base.get(section, key);
  }

  isEdited(section: Section<unknown>, key: string): boolean {
    return this.#changes.has(section.prefix + key);
  }

  /** The keys of a section that have been set or removed. */
  editedKeys({ prefix }: Section<unknown>): string[] {
    return [...this.#changes.keys()].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  }

  /** The entries whose keys start with `prefix`, as edited. The edited ones come last. */
  async *range<Value>(section: Section<Value>, prefix = ''): AsyncGenerator<[string, Value]> {
    for await (const entry of this.base.range(section, prefix)) if (!this.isEdited(section, entry[0])) yield entry;
    for (const key of this.editedKeys(section)) {
      const value = this.#changes.get(section.prefix + key) as Value | undefined;
      if (value !== undefined && key.startsWith(prefix)) yield [key, value];
    }
  }

  /** For the sections that nothing is derived from. */
  set<Value>(section: Section<Value>, key: string, value: Value | undefined): void {
    this.#changes.set(section.prefix + key, value);
  }

  async fileSchema(id: string): Promise<FileSchema> {
    return (this.#changes.get(FILE_SCHEMAS.prefix + id) as FileSchema | undefined) ?? readFileSchema(this.base, id);
  }

  async setSource(key: string, record: SourceRecord | undefined): Promise<void> {
    const earlier = await this.get(SOURCES, key);
    if (!earlier && !record) return;
    for (const file of earlier?.files ?? []) this.#counts[file.verdict] = (this.#counts[file.verdict] ?? 0) - 1;
    for (const file of record?.files ?? []) this.#counts[file.verdict] = (this.#counts[file.verdict] ?? 0) + 1;
    this.set(SOURCES, key, record);
    this.sourceEdits.set(key, { key, before: earlier, ...this.sourceEdits.get(key), after: record });
    if (hasIssues(record) !== hasIssues(earlier)) this.set(HAS_ISSUES, key, hasIssues(record) || undefined);
  }

  async setNeedsIngest(key: string, mark: NeedsIngestRecord | undefined): Promise<void> {
    const earlier = this.#counts.due > 0 ? await this.get(NEEDS_INGEST, key) : undefined;
    if (isDeepStrictEqual(earlier, mark)) return;
    this.#counts.due += Number(mark !== undefined) - Number(earlier !== undefined);
    this.set(NEEDS_INGEST, key, mark);
  }

  async putServed(fileKey: string, served: ServedRecord, fileSchema: FileSchema): Promise<void> {
    if (isDeepStrictEqual(await this.get(SERVED, fileKey), served)) return;
    await this.removeServed(fileKey);
    if (!(await this.get(FILE_SCHEMAS, served.layout))) this.set(FILE_SCHEMAS, served.layout, fileSchema);
    this.set(SERVED, fileKey, served);
    await this.#count(fileKey, served, 1);
    this.#filesAdded++;
    this.#hasOriginColumns ||= 'copy' in served;
    for (const [index, { name, type }] of fileSchemaFields(fileSchema).entries()) {
      if (!hasLength(type)) continue;
      const [known, length] = [this.#lengths.get(name), served.stats[index][3]];
      this.#lengths.set(name, known === null || length === undefined ? null : Math.max(known ?? 0, length));
    }
  }

  async removeServed(fileKey: string): Promise<void> {
    const served = await this.get(SERVED, fileKey);
    if (!served) return;
    this.set(SERVED, fileKey, undefined);
    await this.#count(fileKey, served, -1);
    this.#filesRemoved++;
    if (this.#totals.fileCount === 0) this.#lengths.clear();
  }

  /** Saves the edits as the next snapshot, or under the same one if queries would see no difference. */
  async commit(
    epoch: Epoch,
    operation: SnapshotRecord['operation'],
    schemaChanges: SchemaChange[] = [],
    mayJournal = false,
  ): Promise<TableState> {
    if (!this.isNewSnapshot) return this.amend(epoch);
    const previous = this.#before.snapshot;
    const committedMs = this.#table.lake.clock.now();
    if (previous.sequence > 0)
      this.set(HISTORY, historyKey(previous.sequence), { ...previous, supersededMs: committedMs });
    // With no manifests, only the history in its shards can show that a table has lost its HEAD (see lost-head.ts).
    const hasManifests = (this.current?.totals ?? this.#totals).fileCount > 0;
    const state = await this.#save(epoch, mayJournal && hasManifests);
    const counts = { filesAdded: this.#filesAdded, filesRemoved: this.#filesRemoved };
    const sequence = previous.sequence + 1;
    return { ...state, snapshot: { ...state.snapshot, ...counts, sequence, committedMs, operation, schemaChanges } };
  }

  /** Saves the edits under the same snapshot id. */
  amend(epoch: Epoch): Promise<TableState> {
    return this.#save(epoch, false);
  }

  async #save(epoch: Epoch, mayJournal: boolean): Promise<TableState> {
    const { schema } = this;
    const lengths = [...this.#lengths];
    if (!isDeepStrictEqual([schema, lengths], [this.#before.schema, this.#before.lengths])) {
      this.set(SCHEMA, '', { schema, lengths });
    }
    const newName = (): string => newObjectName(epoch, this.#table.lake.clock);
    const { root, journal } = await saveIndex(this.#table, this.#before, this.#changes, { newName, mayJournal });
    const { current, modeRevision } = this;
    const { current: _, ...earlier } = this.#before.snapshot;
    const snapshot = {
      ...earlier,
      root,
      totals: this.#totals,
      hasOriginColumns: this.#hasOriginColumns,
      ...(current && { current }),
    };
    const optional = { ...(modeRevision !== undefined && { modeRevision }), ...(journal && { journal }) };
    return { snapshot, schema, lengths, counts: this.#counts, ...optional };
  }

  async #count(fileKey: string, served: ServedRecord, sign: 1 | -1): Promise<void> {
    const plus = ({ fileCount, rowCount, totalBytes }: Totals): Totals => ({
      fileCount: fileCount + sign,
      rowCount: rowCount + sign * served.rowCount,
      totalBytes: totalBytes + sign * served.size,
    });
    const path = partitionOfFileKey(fileKey);
    const totals = plus((await this.get(PARTITIONS, path)) ?? NO_TOTALS);
    this.set(PARTITIONS, path, totals.fileCount > 0 ? totals : undefined);
    this.#totals = plus(this.#totals);
    this.touched.add(path);
  }
}

function hasIssues(record: SourceRecord | undefined): boolean {
  if (!record) return false;
  return (
    hasLostRows(record) || record.files.some((file) => file.verdict !== 'published' || file.warnings !== undefined)
  );
}
