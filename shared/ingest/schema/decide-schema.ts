import type { Config } from '../../config/schema.ts';
import type { TableSettings } from '../../config/settings.ts';
import { RefusedError } from '../../errors.ts';
import { fitsKeyType } from '../../lake/partition-path.ts';
import { filePath, type Hold, type TableSchema } from '../../lake/records.ts';
import { logicalPath } from '../../lake/routing.ts';
import type { PartitionKey } from '../../lake/snapshot.ts';
import type { TableIndex } from '../../lake/table-index.ts';
import { compareText } from '../../schema/order.ts';
import type { DataType } from '../../schema/types.ts';
import type { DataFile } from '../parse/profile-source.ts';
import type { Proposal } from '../proposal.ts';
import { nameTaken, unfitKeyValue } from './holds.ts';
import { type Accepted, type FileColumns, SchemaBuilder } from './schema-builder.ts';
import { whyShifted, widestFirst } from './shifted.ts';
import { RuleFitter } from './split-off.ts';

export interface IncomingFile {
  key: string;
  file: DataFile;
  /** Whether the table publishes this very version already. */
  isPublished: boolean;
  /** Whether it does, or did under an earlier config. */
  wasPublished: boolean;
}

/** What a table makes of the files that arrive together. */
export interface SchemaDecision extends Pick<Proposal, 'schema' | 'causes'> {
  /** The schema that the files were joined onto. */
  published: TableSchema;
  outcomes: Map<DataFile, Accepted | Hold>;
}

/** Adds files to a table's schema in path order, so that the first founds a new table. `kept` are served rows that cannot be read again. */
export function decideSchema(
  table: string,
  published: TableSchema,
  settings: TableSettings,
  incomingFiles: readonly IncomingFile[],
  kept: readonly FileColumns[] = [],
): SchemaDecision {
  const ordered = widestFirst(inPathOrder(incomingFiles), ({ file }) => file.profile);
  const decision = addInOrder(table, published, settings, ordered, kept);
  const isEvicted = ({ file, isPublished }: IncomingFile): boolean => isPublished && isHeld(decision, file);
  if (published.columns.length > 0 || !ordered.some(isEvicted)) return decision;
  // In a rebuild, a stray file that sorts first must not take the table from the files that it serves.
  const ownFirst = ordered.sort((a, b) => Number(b.isPublished) - Number(a.isPublished));
  return addInOrder(table, published, settings, ownFirst, kept);
}

/** Makes the rules in a decision's remedies suit the files that the table has. */
export async function fitRemedies(
  table: string,
  config: Config,
  tableIndex: TableIndex,
  incomingFiles: readonly IncomingFile[],
  decision: SchemaDecision,
): Promise<void> {
  const pathOf = ({ key, file }: IncomingFile): string => logicalPath(key, file.member);
  let acceptedPaths: string[] | undefined;
  const fitter = new RuleFitter(table, config, tableIndex, () => {
    acceptedPaths ??= incomingFiles.filter(({ file }) => !isHeld(decision, file)).map(pathOf);
    return acceptedPaths;
  });
  for (const incoming of incomingFiles) {
    const outcome = decision.outcomes.get(incoming.file);
    if (outcome && 'reason' in outcome)
      decision.outcomes.set(incoming.file, await fitter.fit(outcome, pathOf(incoming)));
  }
}

function isHeld({ outcomes }: Pick<SchemaDecision, 'outcomes'>, file: DataFile): boolean {
  return 'reason' in (outcomes.get(file) ?? {});
}

function addInOrder(
  table: string,
  published: TableSchema,
  settings: TableSettings,
  incomingFiles: readonly IncomingFile[],
  kept: readonly FileColumns[],
): SchemaDecision {
  const builder = new SchemaBuilder(table, published, settings);
  const keyType = keyTypes(published, settings, incomingFiles);
  const outcomes = new Map<DataFile, Accepted | Hold>();
  const paths = new Map<string, string>();

  function add({ key, file, isPublished, wasPublished }: IncomingFile): Accepted | Hold {
    const path = logicalPath(key, file.member);
    if (published.follows) return nameTaken(table, path, `the table at ${published.follows}`);
    const { columns } = file.profile;
    const partitionKeys = file.partition.map(
      ([name]): PartitionKey => ({ name, type: keyType(name), inData: columns.some((column) => column.name === name) }),
    );
    for (const [index, [, value]] of file.partition.entries()) {
      if (value !== null && !fitsKeyType(value, partitionKeys[index].type)) {
        return unfitKeyValue(table, partitionKeys[index], value);
      }
    }
    const mayBeShifted = file.profile.valuesPerRow !== undefined && !wasPublished;
    const shifted = mayBeShifted && whyShifted(table, builder.schema, settings, file.profile);
    if (shifted) return shifted;
    const dataColumns = columns.filter(({ name }) => !partitionKeys.some((partitionKey) => partitionKey.name === name));
    if (file.member !== undefined) paths.set(path, filePath(key, file.member));
    else paths.delete(path);
    return builder.add({
      path,
      columns: dataColumns,
      hasHeader: (file.profile.firstRow?.isHeader && !file.profile.firstRow.warning) || undefined,
      partitionKeys,
      isOwn: isPublished && published.columns.length > 0,
      isReread: wasPublished && published.columns.length > 0,
    });
  }

  let waiting = incomingFiles;
  // A file that shared too few columns may share enough with the table that later files make.
  for (let before = Number.POSITIVE_INFINITY; waiting.length < before; ) {
    before = waiting.length;
    for (const incoming of waiting) outcomes.set(incoming.file, add(incoming));
    waiting = waiting.filter(({ file }) => isHeld({ outcomes }, file));
  }
  for (const file of kept) {
    const partitionKeys = file.partitionKeys.map((key) => ({ ...key, type: keyType(key.name) }));
    const outcome = builder.add({ ...file, partitionKeys });
    // Kept rows with other partition keys are left for the commit to refuse. If they do not fit for any other reason,
    // going on would drop columns whose values only the lake has.
    if ('reason' in outcome && keyNames(file) === keyNames(builder.schema)) {
      throw new RefusedError(
        `Table ${table} cannot be rebuilt with the rows that it keeps of ${file.path}: ${outcome.reason}`,
        outcome.remedy,
      );
    }
  }
  const causes = [...builder.causes].map(([column, path]) => ({ column, cause: paths.get(path) ?? path }));
  return { schema: builder.schema, causes, published, outcomes };
}

function keyNames({ partitionKeys }: Pick<FileColumns, 'partitionKeys'>): string {
  return partitionKeys.map(({ name }) => name).join('/');
}

function inPathOrder(incomingFiles: readonly IncomingFile[]): IncomingFile[] {
  return incomingFiles
    .map((incoming) => ({ incoming, path: filePath(incoming.key, incoming.file.member) }))
    .sort((a, b) => compareText(a.path, b.path))
    .map(({ incoming }) => incoming);
}

function keyTypes(
  published: TableSchema,
  settings: TableSettings,
  incomingFiles: readonly IncomingFile[],
): (key: string) => DataType {
  const types = new Map([
    ...published.partitionKeys.map(({ name, type }) => [name, type] as const),
    ...settings.partitionTypes,
  ]);
  function infer(key: string): DataType {
    const values = incomingFiles.flatMap(({ file }) => file.partition.find(([name]) => name === key)?.[1] ?? []);
    const fits = (type: DataType): boolean => values.length > 0 && values.every((value) => fitsKeyType(value, type));
    if (fits({ kind: 'date' })) return { kind: 'date' };
    const isPadded = values.some((value) => /^(-0|0\d)/.test(value));
    return !isPadded && fits({ kind: 'bigint' }) ? { kind: 'bigint' } : { kind: 'string' };
  }
  return (key) => {
    const type = types.get(key) ?? (settings.inferPartitionTypes ? infer(key) : { kind: 'string' });
    types.set(key, type);
    return type;
  };
}
