/** Each part of the protocol is needed, and the simulation is sharp enough to show it. */
import { afterEach, expect, test, vi } from 'vitest';
import type * as Claims from '../../shared/commit/claims.ts';
import type * as OnlyCopy from '../../shared/ingest/detect/only-copy.ts';
import type * as Epochs from '../../shared/lake/epochs.ts';
import type { Head } from '../../shared/lake/head.ts';
import type { Lake } from '../../shared/lake/lake.ts';
import type { SourceRecord } from '../../shared/lake/records.ts';
import type { Table } from '../../shared/lake/table.ts';

const RECHECK = '../../shared/commit/recheck.ts';
const CLAIMS = '../../shared/commit/claims.ts';
const EPOCHS = '../../shared/lake/epochs.ts';
const FOLLOWED_FILES = '../../shared/commit/followed-files.ts';
const ONLY_COPY = '../../shared/ingest/detect/only-copy.ts';
/** Far more than it takes, since any change to the pipeline's requests gives every seed another run. */
const MAX_SEEDS = 1000;

vi.setConfig({ testTimeout: 300_000 });

afterEach(() => {
  for (const path of [RECHECK, CLAIMS, EPOCHS, FOLLOWED_FILES, ONLY_COPY]) vi.doUnmock(path);
  vi.resetModules();
});

/** Only a failure of this kind counts: one that a query would meet. `firstSeed` is one that showed it, to save time. */
async function failsWith(kind: RegExp, firstSeed: number, feed = 'files', command?: string): Promise<boolean> {
  const { simulate } = await import('./simulate.ts');
  const focus = {
    feeds: [(await import(`./feeds/${feed}.ts`))[feed]],
    commands: command === undefined ? undefined : [(await import(`./commands/${command}.ts`))[command]],
  };
  for (let seed = firstSeed; seed < firstSeed + MAX_SEEDS; seed++) {
    if (kind.test(String((await simulate(seed, focus)).failure))) return true;
  }
  return false;
}

test('without the recheck, a slow commit outlives a later change', async () => {
  vi.doMock(RECHECK, () => ({ recheck: async () => [] }));
  expect(await failsWith(/The rows of .* are wrong/, 113)).toBe(true);
});

test('without claims, a slow publisher leaves a stale manifest', async () => {
  vi.doMock(CLAIMS, async (importOriginal) => {
    const original = await importOriginal<typeof Claims>();
    const { publishCurrent } = await import('../../shared/publish/current.ts');
    const { publishTarget } = await import('../../shared/commit/published-tables.ts');
    const { storedSnapshot } = await import('../../shared/lake/stored.ts');
    // The best that can be done with no claim: publish all of the very latest HEAD, at every opportunity.
    async function republish(lake: Lake, table: Table) {
      const view = await table.read();
      const snapshot = storedSnapshot(table, view.body.state);
      await publishCurrent(publishTarget(lake, table), snapshot, 'all', async () => new AbortController().signal);
      return view;
    }
    function ClaimHolder(lake: Lake, table: Table) {
      return { claim: (head: Head) => head, publish: () => republish(lake, table) };
    }
    return { ...original, ClaimHolder, republish };
  });
  expect(await failsWith(/The rows of .* are wrong/, 189)).toBe(true);
});

test('without epochs, a commit serves a copy that clean-up has deleted', async () => {
  vi.doMock(EPOCHS, async (importOriginal) => {
    const original = await importOriginal<typeof Epochs>();
    // Clean-up still picks its garbage as before, but HEAD no longer tells commits of it.
    return {
      ...original,
      isCondemned: (path: string, epoch: Epochs.Epoch) => !('state' in epoch) && original.isCondemned(path, epoch),
    };
  });
  expect(await failsWith(/names a missing copy/, 10, 'files', 'gc')).toBe(true);
});

test('without its file keys kept, a followed table loses the files that came before its log', async () => {
  vi.doMock(FOLLOWED_FILES, () => ({ followedFileKeys: async () => new Set() }));
  expect(await failsWith(/The rows of the Delta table are wrong/, 26, 'delta', 'subscribe')).toBe(true);
});

test('if only the present config keeps rows, a change of config erases those that only the lake has', async () => {
  vi.doMock(ONLY_COPY, async (importOriginal) => {
    const { tableSettings } = await import('../../shared/config/settings.ts');
    const outlivesSource = (lake: Lake, table: string, record?: SourceRecord) =>
      tableSettings(lake.config, table).keepsDeleted && Boolean(record?.served.length);
    return { ...(await importOriginal<typeof OnlyCopy>()), outlivesSource };
  });
  expect(await failsWith(/that only the lake had are lost/, 50, 'files', 'configure')).toBe(true);
});
