/** Tells an append table whose every file is a snapshot of the whole feed, so that its rows are counted many times. */
import { groupBy, sumOf } from '../collections.ts';
import { parsePartitionPath } from '../lake/partition-path.ts';
import type { ServedFile, Snapshot } from '../lake/snapshot.ts';
import { readServedFile } from '../query/served-file.ts';
import { batchToRows } from '../schema/batch.ts';
import { compareText, naturalKey } from '../schema/order.ts';
import { type Field, isNested } from '../schema/types.ts';
import type { Store } from '../store/store.ts';
import { countOf, formatCount } from '../wording.ts';

export interface SuggestedMode {
  reason: string;
  /** The line of config. */
  setting: string;
}

const DELIVERIES_COMPARED = 3;
const FEWEST_ROWS = 3;
/** A larger delivery is judged by its first rows. */
const MOST_ROWS = 100_000;
const MOST_COLUMNS = 8;
const ID_NAME = /(^|_)(id|key|code|sku|no|number)$/;

/** By id: the row's other values. */
type Rows = Map<string, string[]>;

export async function suggestMode(store: Store, snapshot: Snapshot): Promise<SuggestedMode | undefined> {
  const plain = snapshot.columns.filter(({ type }) => !isNested(type) && type.kind !== 'unknown');
  const id = plain.find(({ name }) => ID_NAME.test(name)) ?? plain.at(0);
  const deliveries = id ? await latestDeliveries(snapshot) : [];
  if (!id || deliveries.length < 2) return undefined;
  const fields = [id, ...plain.filter((column) => column !== id).slice(0, MOST_COLUMNS)];
  let earlier: Rows | undefined;
  let shared = 0;
  for (const files of deliveries) {
    const rows = await rowsById(store, files, fields);
    if (!rows) return undefined;
    if (earlier) shared = repeatedRows(earlier, rows, id);
    if (earlier && shared < 0.8 * Math.max(earlier.size, rows.size)) return undefined;
    earlier = rows;
  }
  const [before, last] = deliveries.slice(-2).map(([{ partitionPath }]) => parsePartitionPath(partitionPath));
  const changing = last.filter(([, value], index) => value !== before[index][1]);
  // A day or a version names a delivery. A word, as in `site=lyon`, names a part of the table that no other replaces.
  if (changing.length > 1 || changing.some(([, value]) => !/\d/.test(value ?? ''))) return undefined;
  const deliveryKey = changing.map(([key]) => `, deliveryKey: ${key}`).join('');
  return {
    reason:
      `Its last ${countOf(deliveries.length, 'file')} each have nearly the same ids (${formatCount(shared)} values of ` +
      `${id.name} are in both of the last two), so it looks like a feed of snapshots, and counts each row many times`,
    setting: `tables: { ${snapshot.table}: { mode: replace${deliveryKey} } }`,
  };
}

/** The files of the last few sources by name, oldest first. */
async function latestDeliveries(snapshot: Snapshot): Promise<ServedFile[][]> {
  const sourceOf = ({ origins: [{ archiveUrl, url }] }: ServedFile): string => naturalKey(archiveUrl ?? url);
  const latest = (files: ServedFile[]): ServedFile[][] =>
    [...groupBy(files, sourceOf)]
      .sort(([a], [b]) => compareText(a, b))
      .slice(-DELIVERIES_COMPARED)
      .map(([, own]) => own);
  let files: ServedFile[] = [];
  let room = 1000;
  for await (const file of snapshot.files()) {
    if (file.origins.length === 1 && files.push(file) > room) {
      files = latest(files).flat();
      room = files.length + 1000;
    }
  }
  const found = latest(files);
  return found.every((own) => sumOf(own, ({ rowCount }) => rowCount) >= FEWEST_ROWS) ? found : [];
}

/** Undefined if an id repeats, so that it is none. */
async function rowsById(
  store: Store,
  files: readonly ServedFile[],
  fields: readonly Field[],
): Promise<Rows | undefined> {
  const rows: Rows = new Map();
  for (const file of files) {
    for await (const batch of readServedFile(store, file, fields)) {
      for (const [id, ...others] of batchToRows(batch, fields).map((row) => row.map(String))) {
        if (rows.has(id)) return undefined;
        if (rows.set(id, others).size === MOST_ROWS) return rows;
      }
    }
  }
  return rows;
}

/**
 * Files also share their ids if they merely number their rows, measure at the same times, or give each day's figures
 * under that day's date. There, half of a row's other values must be the same too.
 */
function repeatedRows(earlier: Rows, later: Rows, { type }: Field): number {
  const isSeries =
    type.kind === 'timestamp' ||
    type.kind === 'date' ||
    [earlier, later].every(isNumbered) ||
    hasNewStamp(earlier, later);
  if (!isSeries) return sumOf(later.keys(), (id) => Number(earlier.has(id)));
  return sumOf(later, ([id, values]) => {
    const before = earlier.get(id);
    return Number(
      before !== undefined && 2 * sumOf(values.keys(), (at) => Number(values[at] === before[at])) >= values.length,
    );
  });
}

function isNumbered(rows: Rows): boolean {
  const ids = [...rows.keys()].map(Number);
  return ids[0] <= 1 && ids.every((id, index) => id === ids[0] + index);
}

/** Whether some column has one value throughout a file, and another throughout the next. */
function hasNewStamp(earlier: Rows, later: Rows): boolean {
  const [before, after] = [[...earlier.values()], [...later.values()]];
  const isConstant = (rows: string[][], at: number): boolean => rows.every((row) => row[at] === rows[0][at]);
  return before[0].some((value, at) => value !== after[0][at] && isConstant(before, at) && isConstant(after, at));
}
