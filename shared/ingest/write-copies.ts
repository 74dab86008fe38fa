import { groupBy } from '../collections.ts';
import { rejectsTableOf } from '../config/rejects-table.ts';
import { isCondemned } from '../lake/epochs.ts';
import type { Lake } from '../lake/lake.ts';
import { formatPartitionPath } from '../lake/partition-path.ts';
import { copyOf } from '../lake/records.ts';
import { FORMATS } from '../reader/formats/registry.ts';
import type { IngestBatch } from './batch.ts';
import type { SourceInProgress } from './checkpoint.ts';
import type { Plans, TablePlan } from './copies/serving.ts';
import { planIfAccepted, servesInPlace } from './copies/serving.ts';
import type { CopyTarget, WrittenCopy } from './copies/writer.ts';
import type { CopyRequest, CopyResult } from './parse/copy-source.ts';
import type { DataFile } from './parse/profile-source.ts';
import type { ParseRequest } from './parse/tasks.ts';

/** Past this many members of an archive in one partition, the small ones share copies, which are called packs. */
const MAX_UNPACKED_MEMBERS = 100;
const MAX_PACKED_MEMBER_BYTES = 1024 * 1024;
/** A compressed member can be small and still hold too many rows to keep in memory. */
const MAX_PACKED_MEMBER_ROWS = 100_000;

/** Stage 4. Writes a Parquet copy of each accepted file that cannot be served in place. False if any had to be held. */
export async function writeCopies(batch: IngestBatch, plans: Plans): Promise<boolean> {
  const requests = new Map<SourceInProgress, ParseRequest & { step: 'copy' }>();
  const narrowed = new NarrowedTargets();
  for (const source of batch.sources) {
    const files = missingCopies(batch.lake, source, plans, narrowed);
    if (files.length > 0) requests.set(source, { step: 'copy', key: source.key, object: source.object, files });
  }
  let isWhole = true;
  await batch.parse(requests, (source, result) => {
    recordCopies(source, result, plans);
    isWhole &&= result.failures.length === 0 && result.sourceHold === undefined;
  });
  return isWhole;
}

/** Drops the copies that no longer suit the plans, and gives a request for each that is missing. */
function missingCopies(lake: Lake, source: SourceInProgress, plans: Plans, narrowed: NarrowedTargets): CopyRequest[] {
  const { files } = source;
  const planAt = (index: number): TablePlan | undefined =>
    files[index].kind === 'data' ? planIfAccepted(plans, files[index]) : undefined;
  const rejectsPlanAt = (index: number): TablePlan | undefined =>
    plans.get(rejectsTableOf((files[index] as DataFile).table));
  const isUsable = ({ record }: WrittenCopy, plan: TablePlan | undefined): boolean =>
    plan !== undefined && !isCondemned(copyOf(record) ?? '', plan.target.epoch);
  if (source.copies.length > 0)
    source.copies = source.copies.filter(
      (copy) =>
        copy.indexes.every((index) => planAt(index)?.fieldsId === copy.fieldsId && isUsable(copy, planAt(index))) &&
        (copy.rejects ?? []).every(([index, rejects]) => isUsable(rejects, rejectsPlanAt(index))),
    );

  const wanted = [...files.keys()].filter((index) => {
    const plan = planAt(index);
    return plan && !servesInPlace(lake, source, files[index] as DataFile, plan);
  });
  if (wanted.length === 0) return [];
  const copied = new Set(source.copies.flatMap((copy) => copy.indexes));
  const packed = packedAmong(wanted, files as DataFile[]);
  return wanted
    .filter((index) => !copied.has(index))
    .map((index) => {
      const file = files[index] as DataFile;
      const { target } = planAt(index) as TablePlan;
      const isPacked = packed.has(index);
      const rejectsTarget = file.profile.badRows && rejectsPlanAt(index)?.target;
      return { index, file, target: isPacked ? target : narrowed.of(target, file), rejectsTarget, isPacked };
    });
}

/** Which of the files at these indexes share copies. */
function packedAmong(indexes: readonly number[], files: readonly DataFile[]): Set<number> {
  if (indexes.length <= MAX_UNPACKED_MEMBERS) return new Set();
  const isSmall = ({ size, profile }: DataFile): boolean =>
    size <= MAX_PACKED_MEMBER_BYTES && profile.rowCount <= MAX_PACKED_MEMBER_ROWS;
  const groups = groupBy(indexes, (index) => `${files[index].table}/${formatPartitionPath(files[index].partition)}`);
  const crowded = [...groups.values()].filter((group) => group.length > MAX_UNPACKED_MEMBERS);
  return new Set(crowded.flat().filter((index) => isSmall(files[index])));
}

/** Engines read a missing column as nulls, so a copy costs what its file holds, however wide the table is. */
class NarrowedTargets {
  readonly #byColumns = new Map<string, CopyTarget>();

  /** Files with the same columns get the same target. */
  of(target: CopyTarget, { table, profile }: DataFile): CopyTarget {
    const names = profile.columns.map(({ name }) => name);
    const key = `${table}/${names.join()}`;
    const narrowed = this.#byColumns.get(key) ?? withOnly(target, new Set(names));
    this.#byColumns.set(key, narrowed);
    return narrowed;
  }
}

function withOnly(target: CopyTarget, names: ReadonlySet<string>): CopyTarget {
  const fields = target.fields.filter(({ name }) => names.has(name));
  return fields.length === target.fields.length ? target : { ...target, fields };
}

/** Records the copies that were made, and the holds of files that failed. */
function recordCopies(
  source: SourceInProgress,
  { copies, failures, warnings, sourceHold }: CopyResult,
  plans: Plans,
): void {
  if (sourceHold) {
    source.files = [{ kind: 'held', hold: sourceHold }];
    source.copies = [];
    return;
  }
  const { files } = source;
  const tableAt = (index: number): string => (files[index] as DataFile).table;
  source.copies = source.copies.concat(
    copies.map(({ record, fileSchema, indexes, rejects }) => {
      return { record, fileSchema, indexes, rejects, fieldsId: plans.get(tableAt(indexes[0]))?.fieldsId ?? '' };
    }),
  );
  for (const warning of warnings) source.warnings.push(warning);
  for (const [index, hold] of failures) {
    const file = files[index] as DataFile;
    files[index] = {
      kind: 'held',
      member: file.member,
      table: file.table,
      uncopied: FORMATS[file.profile.format].isBinary ? undefined : file,
      hold: { until: 'schema-changes', ...hold },
    };
  }
}
