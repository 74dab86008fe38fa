/** Adds a commit's deliveries to its table's recent ones, and tells of those that are short. */
import { groupBy, sumOf } from '../collections.ts';
import { tableSettings } from '../config/settings.ts';
import { medianRows, RECENT_DELIVERIES, recentDeliveries, shortfallOf, withDelivery } from '../lake/deliveries.ts';
import { deliveredRows, deliversInParts, heldParts } from '../lake/delivery-parts.ts';
import type { Draft, SourceEdit } from '../lake/draft.ts';
import { eventHeading, type NewEvent } from '../lake/events.ts';
import type { Lake } from '../lake/lake.ts';
import { type DeliveryRecord, type FileRecord, HAS_NO_ROWS } from '../lake/records.ts';
import { NO_TABLE, type TableView } from '../lake/table.ts';
import { type FileOf, filesOf, newFiles } from './source-edits.ts';

type Brought = Pick<DeliveryRecord, 'key' | 'rows' | 'medianRows' | 'isHeld'> & {
  paths: string[];
  /** Whether this version was held for being short until now, which has been told. */
  wasHeld?: boolean;
};

/** The short deliveries that are held make one event, and so do the others. Each has the figures of its shortest. */
export async function recordDeliveries(
  lake: Lake,
  table: string,
  before: TableView,
  draft: Draft,
): Promise<{ deliveries?: DeliveryRecord[]; events: NewEvent[] }> {
  if (table === NO_TABLE) return { events: [] };
  const settings = tableSettings(lake.config, table);
  const { expect } = settings;
  const inParts = deliversInParts(settings);
  const edits = [...draft.sourceEdits.values()];
  const receivedMs = lake.clock.now();
  let deliveries = before.body.deliveries && markWithdrawn(before.body.deliveries, edits, inParts);
  const short: (DeliveryRecord & { paths: string[] })[] = [];
  const all = inParts ? await partitionsOf(draft) : edits.flatMap((edit) => sourceOf(table, edit));
  // With nothing to check, a large commit need only go through those that stay in the list, and give their medians.
  for (const { paths, wasHeld, ...brought } of expect.minRows ? all : all.slice(-2 * RECENT_DELIVERIES)) {
    deliveries ??= await recentDeliveries(before, expect);
    const soFar: DeliveryRecord | undefined = inParts ? deliveries.find(({ key }) => key === brought.key) : undefined;
    const others: DeliveryRecord[] = deliveries.filter((other) => other !== soFar);
    const delivery = { receivedMs, medianRows: medianRows(others), ...brought };
    deliveries = withDelivery(others, delivery);
    const isNews = !wasHeld && !(soFar && !soFar.isWithdrawn && shortfallOf(expect, soFar));
    if (isNews && shortfallOf(expect, delivery)) short.push({ ...delivery, paths });
  }
  const events = [...groupBy(short, ({ isHeld }) => isHeld === true)].map(([held, alike]): NewEvent => {
    const shortest = alike.reduce((a, b) => (b.rows < a.rows ? b : a));
    const paths = alike.flatMap((delivery) => delivery.paths);
    return {
      kind: 'volume_dropped',
      ...eventHeading(table, receivedMs, paths),
      rows: shortest.rows,
      min_rows: shortfallOf(expect, shortest)?.minRows ?? 0,
      median_rows: shortest.medianRows ?? null,
      held,
    };
  });
  return { deliveries, events };
}

/** A new version of a source, or one that was held, that the table takes or holds for being short. */
function sourceOf(table: string, edit: SourceEdit): Brought[] {
  const { key, before, after } = edit;
  const paths = [key];
  const isShort = ({ shortfall }: FileOf<'held'>): boolean =>
    shortfall !== undefined && (shortfall.table ?? table) === table;
  const shortfall = newFiles(edit, 'held').find(isShort)?.shortfall;
  if (shortfall) return [{ key, paths, rows: shortfall.rows, medianRows: shortfall.medianRows, isHeld: true }];
  const isEmpty = newFiles(edit, 'ignored').some(({ reason }) => reason === HAS_NO_ROWS);
  if (!isEmpty && newFiles(edit, 'published').length === 0) return [];
  const wasHeld = before?.etag === after?.etag && filesOf(key, before?.files, 'held').some(isShort);
  return [{ key, paths, wasHeld, rows: sumOf(filesOf(key, after?.files, 'published'), ({ rowCount }) => rowCount) }];
}

/** Under `deliveryKey`: the partitions that have new files, each with all the rows that it has so far. */
async function partitionsOf(draft: Draft): Promise<Brought[]> {
  const files = [...draft.sourceEdits.values()].flatMap((edit) => [
    ...newFiles(edit, 'published'),
    ...newFiles(edit, 'held'),
  ]);
  const held = files.length > 0 ? await heldParts(draft) : [];
  const brought: Brought[] = [];
  for (const [key, own] of groupBy(files, partitionOf)) {
    if (key === undefined) continue;
    const isHeld = own.every(({ verdict }) => verdict === 'held');
    const rows = await deliveredRows(draft, held, key);
    brought.push({ key, rows, paths: own.map(({ path }) => path), ...(isHeld && { isHeld }) });
  }
  return brought;
}

function partitionOf(file: FileRecord): string | undefined {
  if (file.verdict === 'published') return file.partition;
  return file.verdict === 'held' ? file.shortfall?.part?.partition : undefined;
}

/** Under `onSourceDelete: keep`, a published delivery stays when its source goes. */
function markWithdrawn(recent: readonly DeliveryRecord[], edits: SourceEdit[], inParts: boolean): DeliveryRecord[] {
  const keysOf = (some: SourceEdit[]): Set<string | undefined> =>
    new Set(some.flatMap(({ key, before }) => (inParts ? (before?.files.map(partitionOf) ?? []) : [key])));
  const removed = keysOf(edits.filter(({ after }) => after === undefined));
  const kept = keysOf(edits.filter(({ after }) => after?.etag === null));
  return recent.map((delivery) =>
    removed.has(delivery.key) || (delivery.isHeld && kept.has(delivery.key))
      ? { ...delivery, isWithdrawn: true }
      : delivery,
  );
}
