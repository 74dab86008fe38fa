import { backOff } from '../clock.ts';
import { chunk } from '../collections.ts';
import { type LandfallError, TransientError } from '../errors.ts';
import type { IngestOptions } from '../ingest/batch.ts';
import { ingest } from '../ingest/ingest.ts';
import type { SyncTask } from '../ingest/proposal.ts';
import { DamagedTables } from '../lake/damaged-tables.ts';
import type { Lake } from '../lake/lake.ts';
import { commit } from './commit.ts';

/** How many sources are ingested together, which keeps their profiles in memory together. */
const BATCH_SIZE = 50_000;
const MAX_ROUNDS = 50;
const MAX_FAILED_ROUNDS = 3;

export interface SyncOptions extends IngestOptions {
  /** Collects the damaged tables that are met. Without it, one fails the run once the other tables are done. */
  damagedTables?: DamagedTables;
}

/** Ingests and commits in this process until these sources, and any that they affect, match the bucket. */
export async function syncUntilStable(
  lake: Lake,
  tasks: readonly SyncTask[],
  options: SyncOptions = {},
): Promise<void> {
  const { damagedTables = new DamagedTables() } = options;
  let outstanding = tasks;
  let failedRounds = 0;
  let { rebuild } = options;
  for (let round = 0; outstanding.length > 0; round++) {
    if (round === MAX_ROUNDS) {
      throw new TransientError(
        `${outstanding[0].key} keeps changing as it is read`,
        'Scan again once it has been written.',
      );
    }
    const next: SyncTask[][] = [];
    let failure: LandfallError | undefined;
    for (const batch of chunk(outstanding, rebuild ? outstanding.length : BATCH_SIZE)) {
      const { proposals, again, failed } = await ingest(lake, batch, { ...options, rebuild });
      const retried = failed.filter(({ error }) => !damagedTables.absorb(error));
      failure ??= retried[0]?.error;
      // A rebuild infers from all sources at once, so it starts again if one could not be read.
      if (rebuild && failure) {
        next.push(batch);
        continue;
      }
      rebuild = undefined;
      next.push(
        again,
        retried.map(({ task: { key, tables } }) => ({ key, tables })),
      );
      for (const [done, proposal] of proposals.entries()) {
        lake.runtime.onProgress?.({ step: 'publish', done, total: proposals.length });
        const committed = await damagedTables.attempt(proposal.table, () => commit(lake, proposal.table, [proposal]));
        next.push(committed?.again ?? []);
      }
    }
    if (failure && ++failedRounds === MAX_FAILED_ROUNDS) throw failure;
    outstanding = next.flat();
    if (round > 0 && outstanding.length > 0) await backOff(lake.clock, round);
  }
  if (!options.damagedTables) damagedTables.throwIfAny('scanned');
}
