/** Where a commit's changes to an index go: into HEAD's journal, or into new shards. See journal.ts. */
import type { TableState } from './head.ts';
import { changedKeys, isInHead, type Journal, withCommit } from './journal.ts';
import type { HistoryRecord } from './records.ts';
import type { Table } from './table.ts';
import { HISTORY } from './table-index.ts';

/** Room for about fifty files of twenty columns. Every commit writes HEAD twice, and every worker reads it. */
const MAX_JOURNAL_BYTES = 96 * 1024;
/** A commit of more changes shares its shards among enough files. */
const MAX_JOURNALED_CHANGES = 64;

interface Saving {
  newName(): string;
  mayJournal: boolean;
}

export async function saveIndex(
  { tree, lake }: Table,
  { snapshot: { root }, journal }: TableState,
  changes: Map<string, unknown>,
  { newName, mayJournal }: Saving,
): Promise<{ root: string | null; journal?: Journal }> {
  if (journal && changes.size === 0) return { root, journal };
  if (mayJournal && root !== null && changes.size <= MAX_JOURNALED_CHANGES) {
    const next = withCommit(journal ?? { base: root, entries: [] }, lake.clock.uniqueId(), changes);
    if (JSON.stringify(next.journal).length <= (lake.shardSizes?.journal ?? MAX_JOURNAL_BYTES)) {
      tree.journals.learn(next.journal);
      return next;
    }
  }
  if (!journal) return { root: await tree.update(root, changes, newName) };

  // The journal leaves HEAD, so the snapshots that it made must name the object that it becomes.
  const name = newName();
  const renamed = new Map<string, HistoryRecord>();
  for (const key of [...changedKeys(journal), ...changes.keys()].filter((key) => key.startsWith(HISTORY.prefix))) {
    const past = (changes.has(key) ? changes.get(key) : await tree.get(root, key)) as HistoryRecord | undefined;
    if (past?.root && isInHead(past.root)) renamed.set(key, { ...past, root: name + past.root });
  }
  if (renamed.size > 0) await tree.saveJournal(name, journal);
  return { root: await tree.update(root, new Map([...changes, ...renamed]), newName) };
}
