/** Most commits find everything published and nobody else at work. Their publishers need not ask what is out there. */
import { isDeepStrictEqual } from 'node:util';
import { schemaId } from '../lake/draft.ts';
import type { TableState } from '../lake/head.ts';
import type { Lake } from '../lake/lake.ts';
import { type Addition, type NamedFile, namedFile } from '../lake/listed.ts';
import { fileKeyOf } from '../lake/records.ts';
import { diffTrees } from '../lake/shard-diff.ts';
import { storedSnapshot } from '../lake/stored.ts';
import type { Table, TableView } from '../lake/table.ts';
import { PARTITIONS, SERVED, TableIndex } from '../lake/table-index.ts';
import type { SoleChange } from '../publish/publisher.ts';

/** In a smaller partition, reading the records of all its files costs little. */
const MIN_FILES_TO_APPEND = 10_000;
/** A table's counts in the catalog only guide query plans, for which a hundredth makes no difference. */
const COUNT_STEP = 1.01;

/** Whether all that engines see matches this HEAD, with nothing left to say about it. */
export function isAtRest({ body }: TableView): boolean {
  return body.claims.length === 0 && body.unregistered === undefined && body.warnings.length === 0;
}

/** `swapped` is the HEAD that a commit made of one at rest, whose state was `before`. */
export function soleChange(lake: Lake, table: Table, before: TableState, swapped: TableView): SoleChange {
  return {
    hasIceberg: swapped.body.hasIceberg === true,
    keepsCatalogTable: lake.runtime.sparesRequests === true && isAboutTheSame(before, swapped.body.state),
    additionTo: (path) => additionTo(lake, table, before, swapped.body.state, path),
    isStillSole: async () => (await table.read()).etag === swapped.etag,
  };
}

/** Counts are compared on a fixed scale, so that many small changes cannot add up unseen. */
function isAboutTheSame(before: TableState, after: TableState): boolean {
  const outline = ({ schema, lengths, snapshot: { totals, hasOriginColumns, current } }: TableState): unknown[] => {
    const steps = Object.values(totals).map((count) => Math.floor(Math.log(count) / Math.log(COUNT_STEP)));
    return [schemaId(schema), lengths, hasOriginColumns, current, steps];
  };
  return isDeepStrictEqual(outline(before), outline(after));
}

async function additionTo(
  lake: Lake,
  table: Table,
  before: TableState,
  after: TableState,
  path: string,
): Promise<Addition | undefined> {
  if (before.snapshot.current || after.snapshot.current) return undefined;
  const { root } = before.snapshot;
  const earlier = await new TableIndex(table.tree, root).get(PARTITIONS, path);
  if (!earlier || earlier.fileCount < (lake.runtime.minFilesToAppend ?? MIN_FILES_TO_APPEND)) return undefined;
  const { lineage } = storedSnapshot(table, after);
  const files: NamedFile[] = [];
  const prefix = SERVED.prefix + fileKeyOf(path, '');
  for await (const [key, replaced] of diffTrees(table.tree, root, after.snapshot.root, prefix)) {
    if (replaced || !lineage) return undefined;
    for await (const [, file] of lineage.filesFrom(key.slice(SERVED.prefix.length))) {
      files.push(namedFile(file));
      break;
    }
  }
  return files.length > 0 ? { earlier, files } : undefined;
}
