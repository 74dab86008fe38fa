import { mapConcurrently } from '../concurrency.ts';
import { rejectsTableOf } from '../config/rejects-table.ts';
import { readRecorded } from '../ingest/detect/detect-change.ts';
import { statSource } from '../ingest/detect/followed.ts';
import { Markers, recordsWait } from '../ingest/detect/markers.ts';
import type { SourceChange } from '../ingest/proposal.ts';
import type { Lake } from '../lake/lake.ts';
import { placePath } from '../lake/routing.ts';
import { type Views, viewsOf } from '../lake/views.ts';
import { ObjectUnavailableError } from '../store/store.ts';

const STATS_IN_FLIGHT = 32;

/**
 * The keys that no longer hold what was just committed, or whose marker has come or gone. Their events may have been
 * handled while the commit was on its way, and found nothing to do: without this look after the swap, a slow add would
 * outlive a delete.
 */
export async function recheck(lake: Lake, table: string, committed: readonly SourceChange[]): Promise<string[]> {
  if (committed.length === 0) return [];
  await lake.refresh();
  const views = viewsOf(lake);
  const markers = new Markers(lake, views);
  const isOutdated = await mapConcurrently(committed, STATS_IN_FLIGHT, async (change) => {
    if (await isRecordedTwice(lake, views, table, change)) return true;
    try {
      const object = await statSource(lake, change.key);
      if (!object || object.etag !== change.etag) return (object?.etag ?? null) !== change.etag;
      const recorded = { records: new Map([[table, change.record]]) };
      return !recordsWait(recorded, await markers.awaitedBy(change.key, object, recorded));
    } catch (error) {
      // One key that cannot even be listed must not fail the others' commit.
      if (error instanceof ObjectUnavailableError) return false;
      throw error;
    }
  });
  return committed.filter((_, index) => isOutdated[index]).map(({ key }) => key);
}

/**
 * Two readings of one version can go to different tables, and no swap stops them; but the later of the two sees both.
 * A file that brings no rows goes to its table if that exists, and else to the lake's own index. A row is rejected
 * under one schema, and published under the next.
 */
async function isRecordedTwice(
  lake: Lake,
  views: Views,
  table: string,
  { key, record }: SourceChange,
): Promise<boolean> {
  if (!record?.etag) return false;
  const mayBeElsewhere = record.feeds !== undefined || lake.tableNames.includes(rejectsTableOf(table));
  if (!mayBeElsewhere && record.files.some(({ verdict }) => verdict === 'published')) return false;
  const feeds = record.feeds ?? [table];
  const { records } = await readRecorded(lake, views, { key }, placePath(lake, key).table);
  return [...records].some(
    ([name, other]) =>
      other?.etag === record.etag && !(feeds.includes(name) && (other.feeds ?? [name]).includes(table)),
  );
}
