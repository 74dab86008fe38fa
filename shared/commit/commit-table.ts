/** The one way in which a table's files change: ingest, optimize, repair and purge all commit through here. */

import { isDeepStrictEqual } from 'node:util';
import { type Draft, schemaId } from '../lake/draft.ts';
import type { TableState } from '../lake/head.ts';
import type { Lake } from '../lake/lake.ts';
import type { SchemaChange, SnapshotRecord } from '../lake/records.ts';
import type { Table, TableView } from '../lake/table.ts';
import { ClaimHolder } from './claims.ts';
import { schemaChanges } from './conformance.ts';
import { deriveCurrent, modeToCommit } from './current/derive.ts';
import { withChange } from './events.ts';
import { asCurrentPartition } from './published-tables.ts';
import { isAtRest } from './sole-change.ts';

export interface CommitOptions {
  /** What the table's history calls it. A purge amends the current snapshot instead of adding one. */
  operation: SnapshotRecord['operation'] | 'purge';
  /** By column: the path of the file that changed its type. */
  causes?: ReadonlyMap<string, string | undefined>;
  /** Asked after the swap: whether to also publish what other workers have claimed, as they may have died. */
  helps?: () => boolean;
  /** Asked after `edit`: whether a file of the current rows is lost, so that they must be derived afresh. */
  hasLostCurrent?: () => boolean;
  /** Keeps the table's `mode` although the config has changed it, and leaves that switch to the next commit. */
  putsOffSwitch?: boolean;
}

/** What a commit changed. */
export interface Committed {
  before: TableState;
  /** The table once it is published, which may show later commits too. */
  view: TableView;
  partitions: string[];
  schemaChanges: SchemaChange[];
}

/**
 * Stage 7. Swaps in the draft that `edit` makes of the latest HEAD, together with a claim on the partitions that it
 * touched, and then publishes those. `edit` is called again each time that another writer comes first.
 */
export async function commitTable(
  lake: Lake,
  table: Table,
  { operation, causes = new Map(), helps = () => false, hasLostCurrent, putsOffSwitch }: CommitOptions,
  edit: (view: TableView) => Promise<Draft>,
): Promise<Committed> {
  const claimHolder = new ClaimHolder(lake, table);
  let changed!: Omit<Committed, 'view'>;
  // A swap that seemed lost may have landed, so this stays set.
  let hasTriedSwap = false;
  let atRest: TableState | undefined;
  const swapped = await table.update(async (view) => {
    atRest = undefined;
    const head = view.body;
    const before = head.state;
    const draft = await edit(view);
    const mode = operation === 'purge' ? draft.current?.mode : modeToCommit(lake, table, before, draft, putsOffSwitch);
    const current = await deriveCurrent(lake, table, before, draft, {
      mode,
      epoch: head,
      isAfresh: hasLostCurrent?.(),
    });
    const changes = schemaChanges(lake, table.name, before.schema, draft.schema, causes);
    changed = { before, partitions: [...draft.touched], schemaChanges: changes };
    if (!draft.isChanged) return undefined;
    hasTriedSwap = true;
    const isRebuild = draft.schema.generation !== before.schema.generation;
    // A journal keeps its base alive, and with it the statistics of a column that has been dropped.
    const mayJournal = lake.keepsJournals && schemaId(draft.schema) === schemaId(before.schema);
    const state = await (operation === 'purge'
      ? draft.amend(head)
      : draft.commit(head, isRebuild ? 'rebuild' : operation, changes, mayJournal));
    if (state.journal) await lake.raiseFormatVersion();
    const hasNewMode = !isDeepStrictEqual(mode, before.snapshot.current?.mode);
    // An optimize only moves rows between files, unless it is the first commit under another mode.
    const next =
      operation === 'optimize' && !hasNewMode
        ? { ...head, state }
        : await withChange(lake, { table: table.name, before: view, after: state, draft, causes });
    if (!draft.isNewSnapshot) return next;
    if (isAtRest(view)) atRest = before;
    const isWhole = isRebuild || hasNewMode || hasLostCurrent?.();
    return claimHolder.claim(
      next,
      isWhole ? 'all' : [...changed.partitions, ...current.map(asCurrentPartition)],
      before,
    );
  });
  return { ...changed, view: hasTriedSwap || helps() ? await claimHolder.publish(swapped, helps(), atRest) : swapped };
}
