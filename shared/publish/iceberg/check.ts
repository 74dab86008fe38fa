import { isDeepStrictEqual } from 'node:util';
import type { Snapshot } from '../../lake/snapshot.ts';
import type { PublishTarget } from '../publisher.ts';
import { holdsBytes, type PublishProblem } from '../symlink/partition-objects.ts';
import { FOREIGN_COMMIT_PROBLEM } from './foreign-commit.ts';
import { hintUrl, icebergRoot, metadataUrl } from './locations.ts';
import { renderMetadata } from './metadata.ts';
import { isPublishable } from './next-table.ts';
import { readHint } from './pointers.ts';
import { findDamage, withoutExpired } from './retention.ts';
import { readState } from './state.ts';

/** How the Iceberg table's files differ from what a publish of this snapshot would leave. Reads only. */
export async function checkIceberg(target: PublishTarget, snapshot: Snapshot): Promise<PublishProblem[]> {
  const { store, tableUrl } = target;
  const { lineage } = snapshot;
  if (!lineage) return [];
  const problemAt = (url: string, problem: string): PublishProblem[] => [{ partitionPath: undefined, url, problem }];
  const { body: state } = await readState(store, tableUrl);
  const hint = state && (await readHint(store, tableUrl));
  const root = icebergRoot(tableUrl);
  if (!state?.table) {
    if (target.iceberg && (await isPublishable(snapshot, lineage)))
      return problemAt(root, 'the Iceberg table is missing');
    const isLeft = hint !== undefined && hint.version !== state?.version;
    return isLeft ? problemAt(root, 'the Iceberg table was withdrawn, but is still there') : [];
  }

  const { table, version } = state;
  const url = metadataUrl(tableUrl, version);
  if (!target.iceberg) return problemAt(root, 'the Iceberg table is no longer wanted, but is still there');
  if (!isDeepStrictEqual(state.mark, lineage.mark))
    return problemAt(url, 'the Iceberg table is not at the current snapshot');
  if (hint && hint.version > version) return problemAt(metadataUrl(tableUrl, hint.version), FOREIGN_COMMIT_PROBLEM);
  const problems = [...new Set((await findDamage(store, tableUrl, table)).values())].flatMap((damaged) =>
    problemAt(damaged, 'the Iceberg manifest or manifest list is missing or damaged'),
  );
  if (!(await holdsBytes(store, url, renderMetadata(tableUrl, state, table)))) {
    problems.push(...problemAt(url, 'the Iceberg metadata file is missing or damaged'));
  }
  if (hint?.version !== version) problems.push(...problemAt(hintUrl(tableUrl), 'the version hint is missing or stale'));
  if (!isDeepStrictEqual(await withoutExpired(store, lineage, table), table)) {
    problems.push(...problemAt(url, 'the Iceberg table lists an earlier snapshot whose files are no longer kept'));
  }
  return problems;
}
