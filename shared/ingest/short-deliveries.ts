import { groupBy, sumOf } from '../collections.ts';
import { tableSettings } from '../config/settings.ts';
import { describeShortfall, medianRows, recentDeliveries, shortfallOf, withDelivery } from '../lake/deliveries.ts';
import { deliveredRows, deliversInParts, heldParts } from '../lake/delivery-parts.ts';
import type { Lake } from '../lake/lake.ts';
import { formatPartitionPath } from '../lake/partition-path.ts';
import type { Hold, Shortfall } from '../lake/records.ts';
import { logicalPath, placePath } from '../lake/routing.ts';
import type { IngestBatch } from './batch.ts';
import type { SourceInProgress } from './checkpoint.ts';
import { hasRowsInTable, outlivesSource } from './detect/only-copy.ts';
import type { ProfiledFile } from './parse/profile-source.ts';

/** A file that brings a table rows, or says that it has none. */
interface Arrival {
  source: SourceInProgress;
  /** Absent where an archive no longer has any file for a table that it fed. */
  index?: number;
  table: string;
  rows: number;
  /** Set where its delivery is the whole of this partition, and not its source. */
  partition?: string;
  shortfall?: Shortfall;
}

/**
 * Under `expect.hold`, holds each delivery that has too few rows. An archive is held whole, as publishing any of it
 * would replace all that it brought before. A version that has been published is never taken back.
 */
export async function holdShortDeliveries(batch: IngestBatch): Promise<void> {
  const { lake, sources } = batch;
  const holds = (table: string): boolean => tableSettings(lake.config, table).expect.holdsShort;
  if (!lake.tableNames.some(holds)) return;
  const arrivals = [...sources].filter((source) => !wasPublished(source)).flatMap((source) => arrivalsOf(lake, source));
  for (const [table, own] of groupBy(arrivals, (arrival) => arrival.table)) {
    if (holds(table)) await findShortfalls(batch, table, own);
  }
  for (const [source, own] of groupBy(arrivals, (arrival) => arrival.source)) {
    const cause = own.find(({ shortfall }) => shortfall);
    if (!cause) continue;
    for (const arrival of own) {
      if (arrival.index === undefined) continue;
      const { member } = source.files[arrival.index];
      const hold = holdOf(lake, arrival, arrival.shortfall ? arrival : cause, member);
      source.files[arrival.index] = { kind: 'held', member, table: arrival.table, hold };
    }
  }
}

/** Judges deliveries in the order of their paths, each against those before it. */
async function findShortfalls({ lake, views }: IngestBatch, table: string, arrivals: Arrival[]): Promise<void> {
  const settings = tableSettings(lake.config, table);
  const view = await views(table);
  const held = deliversInParts(settings) ? await heldParts(view.tableIndex) : [];
  const arriving = new Set(arrivals.map(({ source }) => source.key));
  let recent = await recentDeliveries(view, settings.expect);
  for (const [key, files] of groupBy(arrivals, ({ partition, source }) => partition ?? source.key)) {
    let rows = sumOf(files, (file) => file.rows);
    if (deliversInParts(settings)) {
      rows += await deliveredRows(view.tableIndex, held, key, arriving);
      recent = recent.filter((delivery) => delivery.key !== key);
    }
    const shortfall = shortfallOf(settings.expect, { rows, medianRows: medianRows(recent) });
    if (!shortfall) recent = withDelivery(recent, { key, rows, receivedMs: 0 });
    for (const file of files) file.shortfall = shortfall;
  }
}

function wasPublished({ recorded, object }: SourceInProgress): boolean {
  return [...recorded.records.values()].some(
    (record) => record?.etag === object.etag && record.files.some(hasRowsInTable),
  );
}

function arrivalsOf(lake: Lake, source: SourceInProgress): Arrival[] {
  const arrivals: Arrival[] = source.files.flatMap((file: ProfiledFile, index) => {
    if (file.kind === 'held' || (file.kind === 'ignored' && file.cause !== 'no-rows')) return [];
    const { table, partition } = file.kind === 'data' ? file : placePath(lake, logicalPath(source.key, file.member));
    if (!lake.tableNames.includes(table)) return [];
    const rows = file.kind === 'data' ? file.profile.rowCount : 0;
    const isPart = deliversInParts(tableSettings(lake.config, table));
    return { source, index, table, rows, ...(isPart && { partition: formatPartitionPath(partition) }) };
  });
  if (!arrivals.some(({ index }) => index !== undefined && source.files[index].member !== undefined)) return arrivals;
  const leftOut = [...source.recorded.records].filter(
    ([table, record]) =>
      record?.served.length &&
      !arrivals.some((arrival) => arrival.table === table) &&
      !deliversInParts(tableSettings(lake.config, table)),
  );
  return [...arrivals, ...leftOut.map(([table]) => ({ source, table, rows: 0 }))];
}

function holdOf(lake: Lake, { source, rows, partition, shortfall }: Arrival, cause: Arrival, member?: string): Hold {
  const { table } = cause;
  const missed = cause.shortfall as Shortfall;
  const ofSource = member === undefined ? 'it has' : `its archive gives table ${table}`;
  const subject = cause.partition === undefined ? ofSource : `the delivery ${cause.partition} has`;
  const isOverwrite = [...source.recorded.records].some(
    ([name, record]) => record?.served.length && !outlivesSource(lake, name, record),
  );
  const action = isOverwrite
    ? 'Deliver it in full: deleting it would also remove the rows of the version that it overwrote.'
    : 'Deliver it in full, or delete it.';
  return {
    reason: `${subject} ${describeShortfall(tableSettings(lake.config, table).expect, missed)}`,
    remedy:
      `${action} If it is right as it is, set tables.${table}.expect.minRows to ` +
      `${missed.rows} in the config and scan; it stays published when you set that back.`,
    ...(shortfall && { shortfall: { ...shortfall, ...(partition !== undefined && { part: { partition, rows } }) } }),
    ...(!shortfall && cause.index === undefined && { shortfall: { ...missed, table } }),
  };
}
