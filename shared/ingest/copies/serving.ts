import { extended } from '../../compact.ts';
import { tableSettings } from '../../config/settings.ts';
import { fingerprint } from '../../fingerprint.ts';
import type { Epoch } from '../../lake/epochs.ts';
import { fileSchemaId, fileSchemaOf, spellFields } from '../../lake/file-schemas.ts';
import type { Lake } from '../../lake/lake.ts';
import { formatPartitionPath } from '../../lake/partition-path.ts';
import type { FileSchema } from '../../lake/records.ts';
import { loadStats } from '../../lake/stored-stats.ts';
import { whyNotServable } from '../../publish/symlink/manifests.ts';
import type { FileProfile, ProfileColumn } from '../../reader/formats/format.ts';
import { conforms } from '../../schema/conform.ts';
import type { DataType, Field } from '../../schema/types.ts';
import type { SourceInProgress } from '../checkpoint.ts';
import type { ChangedSource } from '../detect/detect-change.ts';
import type { DataFile } from '../parse/profile-source.ts';
import type { SchemaDecision } from '../schema/decide-schema.ts';
import { staysInPlaceForIceberg } from './iceberg.ts';
import { type CopyTarget, storedKeys, type WrittenCopy } from './writer.ts';

/** A table's schema decision, with where and under which types its copies are written. */
export interface TablePlan extends SchemaDecision {
  target: CopyTarget;
  fieldsId: string;
  types: Map<string, DataType>;
}

export type Plans = Map<string, TablePlan>;

export function planTable(
  lake: Lake,
  table: string,
  decision: SchemaDecision,
  { epoch, condemnedBeforeMs }: Epoch,
): TablePlan {
  const fields = decision.schema.columns.map(({ name, type }) => ({ name, type }));
  const keys = storedKeys(lake.config, table, decision.schema);
  return {
    ...decision,
    target: { dataUrl: lake.table(table).dataUrl, fields, keys, epoch: { epoch, condemnedBeforeMs } },
    fieldsId: fingerprint(fileSchemaOf([...fields, ...(keys ?? [])])),
    types: new Map(fields.map(({ name, type }) => [name, type])),
  };
}

/** The plan of the table that accepted this file; undefined if it is held. */
export function planIfAccepted(plans: Plans, file: DataFile): TablePlan | undefined {
  const plan = plans.get(file.table);
  const outcome = plan?.outcomes.get(file);
  return outcome && !('reason' in outcome) ? plan : undefined;
}

export function servesInPlace(lake: Lake, source: SourceInProgress, file: DataFile, plan: TablePlan): boolean {
  const { types, target } = plan;
  const { servesInPlace: isAllowed, read } = tableSettings(lake.config, file.table);
  if (!file.isBareParquet || !isAllowed) return false;
  const nullCountOf = (index: number): number | null | undefined => file.stats?.[index][0];
  return (
    !source.object.isArchived &&
    !needsCopy(source, source.object.etag) &&
    whyNotServable(source.object.url) === undefined &&
    (!target.keys ||
      staysInPlaceForIceberg(
        source.object.url,
        profileWithStats(file),
        formatPartitionPath(file.partition),
        target.fields,
        target.keys,
      )) &&
    file.profile.columns.every(({ name, storedAs }, index) => {
      // Only copying it would show a null there.
      if (read.required?.includes(name) && nullCountOf(index) !== 0) return false;
      // A column that the table lacks is a partition key, which engines take from the path.
      const declared = types.get(name);
      return storedAs !== undefined && (declared === undefined || conforms(storedAs, declared));
    })
  );
}

function profileWithStats({ profile, stats }: DataFile): FileProfile {
  const columns = profile.columns.map((column, at) =>
    extended(column, { stats: stats && loadStats(stats[at], column.type) }),
  );
  return { ...profile, columns };
}

/** Whether this version of a source has failed to read while it was served in place. */
export function needsCopy({ recorded }: ChangedSource, etag: string): boolean {
  return [...recorded.records.values()].some((record) => record?.needsCopy && record.etag === etag);
}

export function describeInPlace(
  { key, object }: SourceInProgress,
  { profile, stats: ofAll = [] }: DataFile,
  { types, target }: TablePlan,
): WrittenCopy {
  const columns = profile.columns.filter(({ name }) => types.has(name));
  const { fileSchema, id } = fileSchemaInPlace(columns, target.keys);
  const { rowCount } = profile;
  const { etag, size, modifiedMs } = object;
  const stats = columns.length === ofAll.length ? ofAll : ofAll.filter((_, at) => types.has(profile.columns[at].name));
  const origins = [{ key, size, modifiedMs, rowCount }];
  return { fileSchema, record: { etag, size, rowCount, layout: id, stats, origins } };
}

let lastInPlace:
  | { columns: readonly ProfileColumn[]; keys?: readonly Field[]; fileSchema: FileSchema; id: string }
  | undefined;

/** Neighbouring files mostly store the same columns, and then share one file schema. */
function fileSchemaInPlace(
  columns: readonly ProfileColumn[],
  keys: CopyTarget['keys'],
): { fileSchema: FileSchema; id: string } {
  const isAlike = ({ name, storedAs }: ProfileColumn, index: number): boolean =>
    name === columns[index].name && storedAs === columns[index].storedAs;
  if (
    lastInPlace?.columns.length !== columns.length ||
    lastInPlace.keys !== keys ||
    !lastInPlace.columns.every(isAlike)
  ) {
    const fileSchema = fileSchemaOf(columns.map(({ name, storedAs }): Field => ({ name, type: storedAs as DataType })));
    if (keys) fileSchema.icebergKeys = spellFields(keys);
    lastInPlace = { columns, keys, fileSchema, id: fileSchemaId(fileSchema) };
  }
  return lastInPlace;
}
