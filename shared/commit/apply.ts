import { isDeepStrictEqual } from 'node:util';
import { collect } from '../collections.ts';
import { extended } from '../compact.ts';
import type { TableSettings } from '../config/settings.ts';
import type { Proposal, SourceChange } from '../ingest/proposal.ts';
import { isNamedAlike, type MovedSchema, withDropped } from '../ingest/schema/column-moves.ts';
import { remembersMore, remembersOtherwise } from '../ingest/schema/memory.ts';
import { SchemaBuilder } from '../ingest/schema/schema-builder.ts';
import { schemaId } from '../lake/draft.ts';
import { isCondemned } from '../lake/epochs.ts';
import { fileListsOf } from '../lake/file-lists.ts';
import type { Head } from '../lake/head.ts';
import { copyOf, type FileRecord, type Hold, type SourceRecord, type TableSchema } from '../lake/records.ts';
import type { Table } from '../lake/table.ts';
import { HAS_ISSUES, SERVED, SOURCES } from '../lake/table-index.ts';
import { fitOf } from './conformance.ts';
import { followedFileKeys } from './followed-files.ts';
import { TableEdit } from './table-edit.ts';

/** What came of trying proposals on one HEAD. */
export interface Applied {
  edit: TableEdit;
  /** In the draft now. */
  accepted: SourceChange[];
  /** In the table already. */
  replayed: SourceChange[];
  /** Overtaken, or copied under a schema or epoch that the table has left: to be ingested again. */
  stale: SourceChange[];
}

interface Entry {
  proposal: Proposal;
  change: SourceChange;
}

/** Stage 6. Applies proposals to a draft of this HEAD. A change that would retype a `blocked` column is held. */
export async function applyProposals(
  table: Table,
  head: Head,
  settings: TableSettings,
  proposals: readonly Proposal[],
  blocked: ReadonlyMap<string, (change: SourceChange) => SourceChange>,
  moved?: MovedSchema,
): Promise<Applied> {
  const edit = new TableEdit(table, head.state, moved);
  const { draft } = edit;
  const published = draft.schema;
  const applied: Applied = { edit, accepted: [], replayed: [], stale: [] };
  const current = await currentChanges(applied, head, proposals, blocked);

  const joined = new Set<Proposal>();
  for (const proposal of new Set(current.filter(bringsSchema).map((entry) => entry.proposal))) {
    const schema = joinSchema(table.name, draft.schema, settings, proposal.schema);
    if (!schema || retypesAny(published, schema, [...blocked.keys()])) continue;
    draft.schema = withDropped(schema, proposal.schema.dropped);
    joined.add(proposal);
  }

  const suits = suitability(draft.schema, settings);
  const followed = current.find(({ change }) => change.key === draft.schema.follows);
  const takenOver = await followedFileKeys(draft, followed?.change);
  for (const entry of current) {
    if (bringsSchema(entry) && !(joined.has(entry.proposal) && suits(entry))) applied.stale.push(entry.change);
    else await applyChange(applied, entry, takenOver, table.lake.clock.now());
  }
  // A followed table cannot share its name with loose files. If some were committed after it was proposed, it is
  // ingested again, which holds it with that cause.
  if (followed && draft.totals.fileCount > followed.change.served.length) {
    const rest = proposals.map((proposal) => ({
      ...proposal,
      deliveries: proposal.deliveries.filter((other) => other !== followed.change),
    }));
    const without = await applyProposals(table, head, settings, rest, blocked, moved);
    return { ...without, stale: [...without.stale, followed.change] };
  }
  for (const { key, etag } of proposals.flatMap(({ expects = [] }) => expects)) {
    if ((await draft.get(SOURCES, key))?.etag !== etag) await edit.markNeedsIngest(key, { isExpected: true });
  }
  if (settings.manifests?.header !== undefined) await markListedFilesForIngest(edit);
  await markHeldFilesForIngest(applied, head.state.schema, current);
  return applied;
}

/** The hold of a whole change that was fit to publish, but that its table cannot take. */
export function asHeld(change: SourceChange, hold: Hold, configHashFor: (files: FileRecord[]) => string): SourceChange {
  const record = change.record as SourceRecord;
  const files = record.files.map(
    (file): FileRecord =>
      file.verdict === 'published'
        ? { ...(file.member !== undefined && { member: file.member }), verdict: 'held', ...hold }
        : file,
  );
  return { ...change, record: { ...record, files, stamp: configHashFor(files) }, served: [], keepsEarlier: true };
}

/** Sets aside replayed and overtaken changes, and gives the rest: at most one for each key. */
async function currentChanges(
  applied: Applied,
  head: Head,
  proposals: readonly Proposal[],
  blocked: ReadonlyMap<string, (change: SourceChange) => SourceChange>,
): Promise<Entry[]> {
  const current = new Map<string, Entry>();
  for (const proposal of proposals) {
    for (const change of proposal.deliveries) {
      const recorded = (await applied.edit.draft.get(SOURCES, change.key))?.revision ?? null;
      const isCollectable = change.served.some(({ record }) => isCondemned(copyOf(record) ?? '', head));
      const hold = change.widens?.map((column) => blocked.get(column)).find(Boolean);
      if (recorded === change.record?.revision) applied.replayed.push(change);
      else if (recorded !== change.replaces || isCollectable || current.has(change.key)) applied.stale.push(change);
      else current.set(change.key, { proposal, change: hold ? hold(change) : change });
    }
  }
  return [...current.values()];
}

function bringsSchema({ proposal, change }: Entry): boolean {
  const isFollowedAndServable = change.key === proposal.schema.follows && change.record?.files[0].verdict !== 'held';
  return change.served.length > 0 || (change.record !== undefined && isFollowedAndServable);
}

/** The table's schema after a proposal's, or undefined if they have grown apart. */
function joinSchema(
  table: string,
  current: TableSchema,
  settings: TableSettings,
  proposed: TableSchema,
): TableSchema | undefined {
  if (proposed.follows) return (current.follows ?? proposed.follows) === proposed.follows ? proposed : undefined;
  if (current.follows || !isNamedAlike(proposed, current, settings.drop)) return undefined;
  if (proposed.generation !== current.generation)
    return proposed.generation > current.generation ? proposed : undefined;
  if (remembersOtherwise(current, proposed)) return undefined;
  const builder = new SchemaBuilder(table, current, settings);
  return 'reason' in builder.add({ path: '', ...proposed }) ? undefined : builder.schema;
}

function retypesAny(before: TableSchema, after: TableSchema, names: readonly string[]): boolean {
  const only = (schema: TableSchema): string =>
    schemaId({ ...before, columns: schema.columns.filter(({ name }) => names.includes(name)) });
  return names.length > 0 && only(before) !== only(after);
}

/** Whether a change's served files can go into a table of this schema. */
function suitability(schema: TableSchema, { spectrum }: TableSettings): (entry: Entry) => boolean {
  const byFileSchema = new Map<string, boolean>();
  return ({ proposal, change }) => {
    if (schema.follows) return change.key === schema.follows;
    if (proposal.schema.generation !== schema.generation) return false;
    return change.served.every(({ record: { layout: id } }) => {
      if (!byFileSchema.has(id)) {
        const { misread, needsSourceText } = fitOf(proposal.layouts[id], schema, spectrum);
        byFileSchema.set(id, misread.length === 0 && !needsSourceText);
      }
      return byFileSchema.get(id);
    });
  };
}

async function applyChange(
  { edit, accepted, replayed }: Applied,
  { proposal, change }: Entry,
  takenOver: ReadonlySet<string>,
  committedMs: number,
): Promise<void> {
  const { draft } = edit;
  const { key, record, served, keepsEarlier } = change;
  const earlier = await draft.get(SOURCES, key);
  const fileKeys = new Set(served.map(({ slot }) => slot));
  for (const fileKey of earlier?.served ?? []) {
    if (fileKeys.has(fileKey) || takenOver.has(fileKey)) continue;
    const file = keepsEarlier ? await draft.get(SERVED, fileKey) : undefined;
    // A file that was served in place is only still there if the version is the same.
    if (file && ('copy' in file || (file.etag === change.etag && change.widens))) fileKeys.add(fileKey);
    else await edit.withdraw(key, fileKey);
  }
  for (const entry of served) await draft.putServed(entry.slot, entry.record, proposal.layouts[entry.record.layout]);
  await draft.setNeedsIngest(key, undefined);
  if (!record && draft.schema.follows === key) {
    const { follows: _, ...schema } = draft.schema;
    draft.schema = schema;
  }

  const next = record && extended(record, { committedMs, served: [...fileKeys] });
  const undated = (some?: SourceRecord): unknown => some && { ...some, revision: '', committedMs: 0 };
  const isRepeat = served.length === 0 && isDeepStrictEqual(undated(next), undated(earlier));
  if (!isRepeat) await draft.setSource(key, next);
  (isRepeat ? replayed : accepted).push(change);
}

/** A pending file can be read once a manifest lists it, whichever of the two was committed first. */
async function markListedFilesForIngest(edit: TableEdit): Promise<void> {
  const { draft } = edit;
  const listed = new Set([...(await fileListsOf(draft)).values()].flatMap(({ keys }) => keys));
  for (const [key] of await collect(draft.range(HAS_ISSUES))) {
    const isPending = (await draft.get(SOURCES, key))?.files.some(({ verdict }) => verdict === 'pending');
    if (isPending && listed.has(key)) await edit.markNeedsIngest(key);
  }
}

/** A file that was held for not fitting the schema is tried again once the table's columns or conventions change. */
async function markHeldFilesForIngest(
  { edit }: Applied,
  before: TableSchema,
  current: readonly Entry[],
): Promise<void> {
  const { draft } = edit;
  const finalId = schemaId(draft.schema);
  const isOutdated = (schema: TableSchema): boolean =>
    schemaId(schema) !== finalId || remembersMore(draft.schema, schema);
  const fresh = new Set(
    [...new Set(current.map(({ proposal }) => proposal))].filter(({ schema }) => !isOutdated(schema)),
  );
  const decided = new Set(current.filter(({ proposal }) => fresh.has(proposal)).map(({ change }) => change.key));
  const keys = new Set(current.filter(({ change }) => change.widens === undefined).map(({ change }) => change.key));
  if (isOutdated(before)) for await (const [key] of draft.base.range(HAS_ISSUES)) keys.add(key);
  for (const key of keys) {
    if (decided.has(key)) continue;
    const { files = [] } = (await draft.get(SOURCES, key)) ?? {};
    if (files.some((file) => file.verdict === 'held' && file.until === 'schema-changes'))
      await edit.markNeedsIngest(key);
  }
}
