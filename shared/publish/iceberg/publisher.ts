import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { backOff, systemClock } from '../../clock.ts';
import { TransientError } from '../../errors.ts';
import type { Lineage, SnapshotMark } from '../../lake/snapshot.ts';
import { swapVersioned, type Versioned } from '../../lake/swap.ts';
import { MAX_SWAP_ATTEMPTS } from '../../lake/table.ts';
import type { Publication, Publisher, PublishTarget } from '../publisher.ts';
import { checkIceberg } from './check.ts';
import { foreignCommit } from './foreign-commit.ts';
import { metadataUrl, stateUrl } from './locations.ts';
import { type IcebergCommit, nextTable } from './next-table.ts';
import { writePointers } from './pointers.ts';
import { type IcebergState, readState } from './state.ts';

/**
 * Publishes each snapshot as Iceberg, over the same served files. Where that is turned off, or some file would be
 * misread, it withdraws the Iceberg table rather than leave it behind.
 */
export const icebergPublisher: Publisher = {
  begin: (publication) => ({
    async write() {
      const { lineage } = publication.snapshot;
      if (lineage && publication.soleChange?.hasIceberg !== false)
        publication.iceberg = await publishIceberg(publication, lineage);
    },
  }),
  check: checkIceberg,
};

async function publishIceberg(publication: Publication, lineage: Lineage): Promise<IcebergState | undefined> {
  const { target, snapshot, guard, partitions } = publication;
  const { store, tableUrl, clock = systemClock } = target;
  const commit: IcebergCommit = { store, clock, guard, tableUrl, snapshot, lineage };
  const swap = async (seen: Versioned<IcebergState | undefined>, state: IcebergState) =>
    swapVersioned(store, clock, stateUrl(tableUrl), { ...seen, body: state }, state, await guard());

  for (let attempt = 0; attempt < MAX_SWAP_ATTEMPTS; attempt++) {
    if (attempt > 0) await backOff(clock, attempt);
    const seen = await readState(store, tableUrl);
    const state = await nextState(commit, seen.body, await wantsIceberg(target, seen.body), partitions === 'all');
    if (!state) return undefined;
    const current = state === seen.body ? seen : await swap(seen, state);
    if (!current) continue;
    const taken = await writePointers(commit, state);
    if (!taken) return state;

    // If this swap wins, no later publisher has used that version. The next attempt goes past it.
    const isForeign = taken.isHinted && seen.body !== undefined;
    const report = isForeign ? foreignCommit(metadataUrl(tableUrl, taken.version), clock) : state.foreignCommit;
    const skipped = await swap(current, { ...state, version: taken.version + 1, foreignCommit: report });
    if (skipped && isForeign) publication.foreignCommit = report;
  }
  throw new TransientError(`Other writers keep changing the Iceberg table of ${snapshot.table}`, 'Try again.');
}

/** A worker that began under an earlier config must not undo a later one, by bringing a table back or withdrawing it. */
async function wantsIceberg({ iceberg = false, latestIceberg }: PublishTarget, state?: IcebergState): Promise<boolean> {
  const isChange = state !== undefined && iceberg !== (state.table !== undefined);
  return isChange && latestIceberg ? latestIceberg() : iceberg;
}

/** Gives `before` itself if there is nothing to change. */
async function nextState(
  commit: IcebergCommit,
  before: IcebergState | undefined,
  isWanted: boolean,
  isThorough: boolean,
): Promise<IcebergState | undefined> {
  const { lineage, clock } = commit;
  const { mark } = lineage;
  if (!before?.table && !isWanted) return before;
  // A later sequence than the table has reached is that of a table which was here before, or of a HEAD that was lost.
  if (before && isLater(before.mark, mark) && before.mark.sequence <= (await lineage.latestSequence())) return before;

  const version = (before?.version ?? 0) + 1;
  const table = isWanted ? await nextTable(commit, before?.table, version, isThorough) : undefined;
  if (before && isDeepStrictEqual([before.mark, before.table], [mark, table])) return before;
  return { ...before, uuid: before?.uuid ?? uuidOf(clock.uniqueId()), version, mark, table };
}

/** Of two states of one snapshot, the later is the one that a purge has taken more out of. */
function isLater(a: SnapshotMark, b: SnapshotMark): boolean {
  if (a.sequence !== b.sequence) return a.sequence > b.sequence;
  return a.committedMs === b.committedMs && a.delivered < b.delivered;
}

function uuidOf(uniqueId: string): string {
  return hash('sha256', uniqueId).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}
