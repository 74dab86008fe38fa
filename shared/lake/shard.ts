/** One node of a B-tree, and the searches and merges within it. */
import { compareText } from '../schema/order.ts';

export type Entry = [key: string, value: unknown];
/** The least key below a shard, and the shard's name. */
export type Child = [firstKey: string, name: string];
export type Shard = { entries: Entry[] } | { children: Child[] };

export function inKeyOrder(entries: Iterable<Entry>): Entry[] {
  return [...entries].sort(([a], [b]) => compareText(a, b));
}

/** The last item whose key is not after `key`, or else the first. */
export function floorIndex(items: readonly Entry[], key: string): number {
  let low = 0;
  let high = items.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (compareText(items[middle][0], key) <= 0) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** For each child, the changes that fall below it. */
export function shareOut(children: readonly Child[], changes: readonly Entry[]): Entry[][] {
  const shares = children.map((): Entry[] => []);
  for (const change of changes) shares[floorIndex(children, change[0])].push(change);
  return shares;
}

/** Both are in key order. A change with an undefined value deletes its key. */
export function merge(entries: readonly Entry[], changes: readonly Entry[]): Entry[] {
  const merged: Entry[] = [];
  let next = 0;
  for (const change of changes) {
    while (next < entries.length && compareText(entries[next][0], change[0]) < 0) merged.push(entries[next++]);
    if (entries[next]?.[0] === change[0]) next++;
    if (change[1] !== undefined) merged.push(change);
  }
  return merged.concat(entries.slice(next));
}
