import { unique } from '../collections.ts';
import { DEFAULT_MAX_TABLES } from '../config/settings.ts';
import { placePath } from '../lake/routing.ts';
import type { IngestBatch } from './batch.ts';
import type { SourceInProgress } from './checkpoint.ts';
import type { ProfiledFile, ProfileRequest, ReadOverrides } from './parse/profile-source.ts';
import type { ParseRequest } from './parse/tasks.ts';
import { tooManyTables } from './schema/holds.ts';
import { registerSheetTables } from './sheet-tables.ts';

type Again = NonNullable<ProfileRequest['again']>;

/** Stage 2. Reads each source through, to learn its files, the tables that they feed, and their columns' types. */
export async function profileSources(batch: IngestBatch): Promise<void> {
  const unprofiled = [...batch.sources].filter(({ isProfiled }) => !isProfiled);
  await profile(
    batch,
    new Map(unprofiled.map((source) => [source, source.header && [[0, { header: source.header }]]])),
  );
  await registerSheetTables(batch);
  await registerTables(batch);
}

/** Profiles some files again, with read options that their table calls for. Each is replaced in its source's `files`. */
export async function profileAgain(
  batch: IngestBatch,
  overrides: ReadonlyMap<ProfiledFile, ReadOverrides>,
): Promise<void> {
  const wanted = new Map<SourceInProgress, Again>();
  for (const source of batch.sources) {
    const again = source.files.flatMap((file, index): Again => {
      const added = overrides.get(file);
      return added ? [[index, { ...(file.kind === 'data' && file.overrides), ...added }]] : [];
    });
    if (again.length === 0) continue;
    wanted.set(source, again);
    const indexes = new Set(again.map(([index]) => index));
    source.copies = source.copies.filter((copy) => !copy.indexes.some((index) => indexes.has(index)));
    source.warnings = source.warnings.filter(([index]) => !indexes.has(index));
  }
  await profile(batch, wanted);
}

async function profile(batch: IngestBatch, wanted: ReadonlyMap<SourceInProgress, Again | undefined>): Promise<void> {
  const requests = new Map<SourceInProgress, ParseRequest & { step: 'read' }>();
  for (const [source, again] of wanted) {
    requests.set(source, { step: 'read', key: source.key, object: source.object, known: source.files, again });
  }
  await batch.parse(requests, (source, { files, isComplete }) =>
    Object.assign(source, { files, isProfiled: isComplete }),
  );
}

/** Adds the tables that the files feed to the lake. Files of a table for which `maxTables` leaves no room are held. */
async function registerTables({ lake, sources }: IngestBatch): Promise<void> {
  const files = [...sources].flatMap((source) => source.files);
  // A manifest can come before any of its files, and must be recorded in their table.
  const manifests = [...sources].filter(
    ({ key, files }) => files[0]?.kind !== 'data' && placePath(lake, key).isManifest,
  );
  await lake.register(unique(manifests.map(({ home }) => home)));
  await lake.register(unique(files.filter((file) => file.kind === 'data').map(({ table }) => table)));
  const limit = lake.config.maxTables ?? DEFAULT_MAX_TABLES;
  const tables = new Set(lake.tableNames);
  for (const { files } of sources) {
    for (const [index, file] of files.entries()) {
      if (file.kind !== 'data' || tables.has(file.table)) continue;
      files[index] = { kind: 'held', member: file.member, hold: tooManyTables(file.table, limit) };
    }
  }
}
