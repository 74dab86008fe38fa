import { groupBy, unique } from '../../collections.ts';
import { rememberingLast } from '../../compact.ts';
import type { Lake } from '../../lake/lake.ts';
import { formatPartitionPath } from '../../lake/partition-path.ts';
import type { FileRecord, SourceRecord } from '../../lake/records.ts';
import { fileKeyOf, filePath } from '../../lake/records.ts';
import { NO_TABLE } from '../../lake/table.ts';
import { SOURCES } from '../../lake/table-index.ts';
import type { Views } from '../../lake/views.ts';
import type { SourceInProgress } from '../checkpoint.ts';
import type { Plans } from '../copies/serving.ts';
import { describeInPlace, needsCopy, planIfAccepted, servesInPlace } from '../copies/serving.ts';
import { configHashOf } from '../detect/config-hash.ts';
import type { ChangedSource } from '../detect/detect-change.ts';
import { followedAt } from '../detect/followed.ts';
import { filesOfDeleted, isOnlyCopy, isPublished, outlivesSource } from '../detect/only-copy.ts';
import type { ProfiledFile } from '../parse/profile-source.ts';
import type { Proposal, SourceChange } from '../proposal.ts';
import type { Accepted } from '../schema/schema-builder.ts';
import type { TableFiles } from './reread.ts';
import { holdIfConfigMisreads } from './reread.ts';

/** Gathers sources' changes into one proposal for each table. */
export class Proposals {
  readonly #lake: Lake;
  readonly #views: Views;
  readonly #byTable = new Map<string, Proposal>();

  constructor(lake: Lake, views: Views) {
    this.#lake = lake;
    this.#views = views;
  }

  get all(): Proposal[] {
    return [...this.#byTable.values()].filter(({ deliveries }) => deliveries.length > 0);
  }

  /** Sets the schema that a table's changes were made under, which is otherwise the published one. */
  async setSchema(table: string, { schema, causes }: Pick<Proposal, 'schema' | 'causes'>): Promise<void> {
    Object.assign(await this.#proposal(table), { schema, causes });
  }

  async addAbsent(source: ChangedSource): Promise<void> {
    const lake = this.#lake;
    const { key, recorded } = source;
    for (const [table, earlier] of recorded.records) {
      const keepsEarlier = keepsRowsOfAbsent(lake, table, source);
      const record = earlier && keepsEarlier ? keptRecord(lake, table, key, earlier) : undefined;
      const change = { key, etag: null, replaces: earlier?.revision ?? null, record, served: [], keepsEarlier };
      (await this.#proposal(table)).deliveries.push(change);
    }
  }

  /** Its table is founded for it, since under `mode: replace` the table must know that its delivery is not whole. */
  async addPending(source: ChangedSource, etag: string, waitsFor: string): Promise<void> {
    await this.#lake.register([source.home]);
    const tableFiles: TableFiles = { files: [{ verdict: 'pending', waitsFor }], served: [], widens: [] };
    await this.addPresent(source, etag, new Map([[indexFor(this.#lake, source.home), tableFiles]]));
  }

  /** Proposes a source's files to the tables that they feed, and withdraws the source from any other that has it. */
  async addPresent(source: ChangedSource, etag: string, byTable: Map<string, TableFiles>): Promise<void> {
    const { key, recorded } = source;
    const keeping = source.followed ? [] : tablesThatKeepEarlier(this.#lake, source, etag, byTable);
    const verdicts = [...byTable.values()].flatMap(({ files }) => files);
    const cause = verdicts.find(({ verdict }) => verdict === 'held') ?? verdicts[0];
    for (const table of keeping)
      if (!byTable.has(table)) byTable.set(table, { files: [cause], served: [], widens: [] });

    for (const table of unique([...byTable.keys(), ...recorded.records.keys()])) {
      const proposal = await this.#proposal(table);
      const earlier = recorded.records.get(table) ?? (await (await this.#views(table)).tableIndex.get(SOURCES, key));
      const change: SourceChange = { key, etag, replaces: earlier?.revision ?? null, record: undefined, served: [] };
      proposal.deliveries.push(change);
      const tableFiles = byTable.get(table);
      if (!tableFiles) continue;
      const { files, served, widens } = tableFiles;
      const stamp = configHashOf(this.#lake, table, key, files);
      // An array that has grown has room to spare, and a copy of it has none.
      change.record = { revision: this.#lake.clock.uniqueId(), etag, stamp, files: files.slice() };
      if (byTable.size > 1) change.record.feeds = [...byTable.keys()].sort();
      const keepEnded = this.#lake.timesKeepEnded(table);
      if (keepEnded > 0) change.record.keepEnded = keepEnded;
      if (needsCopy(source, etag)) change.record.needsCopy = true;
      change.served = served.map(({ fileKey, record }) => ({ slot: fileKey, record }));
      if (keeping.includes(table)) change.keepsEarlier = true;
      if (widens.length > 0) change.widens = unique(widens);
      for (const { record, fileSchema } of served) proposal.layouts[record.layout] = fileSchema;
    }
  }

  async #proposal(table: string): Promise<Proposal> {
    const { schema } = (await this.#views(table)).body.state;
    const proposal = this.#byTable.get(table) ?? { table, schema, causes: [], layouts: {}, deliveries: [] };
    this.#byTable.set(table, proposal);
    return proposal;
  }
}

/** The table in whose index a verdict is recorded: the first of these that exists, or else the lake's own index. */
export function indexFor(lake: Lake, ...tables: (string | undefined)[]): string {
  return tables.find((table) => table !== undefined && lake.hasListed(table)) ?? NO_TABLE;
}

const pathOfPartition = rememberingLast(formatPartitionPath);

export function filesByTable(lake: Lake, source: SourceInProgress, plans: Plans): Map<string, TableFiles> {
  const copyStartingAt = new Map(source.copies.map((copy) => [copy.indexes[0], copy]));
  const copyWarnings = groupBy(source.warnings, ([index]) => index);
  const byTable = new Map<string, TableFiles>();
  for (const [index, file] of source.files.entries()) {
    const table = indexFor(lake, file.kind === 'ignored' ? undefined : file.table, source.home);
    const tableFiles = byTable.get(table) ?? { files: [], served: [], widens: [] };
    byTable.set(table, tableFiles);
    if (file.kind === 'ignored' && file.cause === 'no-rows') tableFiles.saysNoRows = true;
    const plan = file.kind === 'data' ? planIfAccepted(plans, file) : undefined;
    if (file.kind !== 'data' || !plan) {
      tableFiles.files.push(withMember(file, unpublished(file, plans)));
      continue;
    }
    const accepted = plan.outcomes.get(file) as Accepted;
    const partition = pathOfPartition(file.partition);
    const fromCopy = copyWarnings.get(index)?.map(([, message]) => message) ?? [];
    const warnings = unique([...file.profile.warnings, ...accepted.warnings, ...fromCopy]);
    const { rowCount, badRows } = file.profile;
    const published: FileRecord = { verdict: 'published', partition, rowCount };
    if (badRows) published.rejected = badRows.count;
    if (warnings.length > 0) published.warnings = warnings;
    tableFiles.files.push(withMember(file, published));
    tableFiles.widens.push(...accepted.widens);
    const served = servesInPlace(lake, source, file, plan)
      ? describeInPlace(source, file, plan)
      : copyStartingAt.get(index);
    if (!served) continue;
    const { record, fileSchema } = served;
    tableFiles.served.push({ record, fileSchema, fileKey: fileKeyOf(partition, filePath(source.key, file.member)) });
  }
  return holdIfConfigMisreads(lake, source, byTable);
}

function withMember({ member }: ProfiledFile, record: FileRecord): FileRecord {
  return member === undefined ? record : { member, ...record };
}

function unpublished(file: ProfiledFile, plans: Plans): FileRecord {
  if (file.kind === 'ignored')
    return { verdict: 'ignored', reason: file.reason, ...(file.lists && { lists: file.lists }) };
  const outcome = file.kind === 'held' ? file.hold : plans.get(file.table)?.outcomes.get(file);
  if (!outcome || !('reason' in outcome))
    throw new Error(`A file of table ${file.table} was neither accepted nor held`);
  return { verdict: 'held', ...outcome };
}

/**
 * The tables in which a source's earlier rows stay. They stay when nothing of a redelivery can be published, and when
 * new read settings make the same version unreadable. They leave when that version fails a column type or partition key
 * that the config declares. When a source is now ignored, only rows that it no longer has itself stay.
 */
export function tablesThatKeepEarlier(
  lake: Lake,
  { recorded, waitsFor }: ChangedSource,
  etag: string,
  byTable: Map<string, TableFiles>,
): string[] {
  const files = [...byTable.values()].flatMap((tableFiles) => tableFiles.files);
  const holds = files.filter((file) => file.verdict === 'held');
  if (files.some(isPublished)) return [];
  if (holds.length === 0) {
    if ([...byTable.values()].some((tableFiles) => tableFiles.saysNoRows)) return [];
    const stays = ([table, earlier]: [string, SourceRecord | undefined]): boolean =>
      isOnlyCopy(earlier) || (waitsFor !== undefined && outlivesSource(lake, table, earlier));
    return [...recorded.records].filter(stays).map(([table]) => table);
  }
  const isPassing = holds.some(({ until }) => until !== undefined && until !== 'schema-changes');
  const keeps = (earlier: SourceRecord): boolean =>
    earlier.served.length > 0 && (isPassing || earlier.etag !== etag || !earlier.files.some(isPublished));
  return [...recorded.records].filter(([, earlier]) => earlier && keeps(earlier)).map(([table]) => table);
}

export function keepsRowsOfAbsent(
  lake: Lake,
  table: string,
  { key, recorded, followed, mustLeave }: ChangedSource,
): boolean {
  if (followed || mustLeave) return false;
  const earlier = recorded.records.get(table);
  return followedAt(lake, key) ? isOnlyCopy(earlier) : outlivesSource(lake, table, earlier);
}

/** A held file inside a followed table only counts as absent, so its record stays as it is. */
function keptRecord(lake: Lake, table: string, key: string, earlier: SourceRecord): SourceChange['record'] {
  const revision = lake.clock.uniqueId();
  if (earlier.etag !== null && followedAt(lake, key)) return { ...earlier, revision };
  return { revision, etag: null, stamp: '', files: filesOfDeleted(lake, table) };
}
