/** A source that outlasts one invocation of a function is saved, and a later invocation goes on with it. */

import { extended } from '../compact.ts';
import { asWritten } from '../config/sheet-tables.ts';
import { fingerprint } from '../fingerprint.ts';
import { decodeDocument, encodeDocument } from '../lake/documents.ts';
import type { Epoch } from '../lake/epochs.ts';
import { newObjectName } from '../lake/epochs.ts';
import type { Lake } from '../lake/lake.ts';
import type { Hold } from '../lake/records.ts';
import { NO_TABLE } from '../lake/table.ts';
import type { ObjectInfo } from '../store/store.ts';
import { readIfPresent } from '../store/store.ts';
import type { ChangedSource } from './detect/detect-change.ts';
import type { SourceCopy } from './parse/copy-source.ts';
import type { ProfiledFile, SourceProfile } from './parse/profile-source.ts';
import type { Resume, SyncTask } from './proposal.ts';

/** With Lambda's 15 minutes for each invocation, this gives one source about six hours. */
const MAX_INVOCATIONS = 24;
const MAX_INVOCATIONS_WITHOUT_PROGRESS = 2;

const TOO_SLOW: Hold = {
  reason: "it cannot be read within the function's time limit",
  remedy: 'Run "landfall scan" on this lake, which has no time limit, or deliver the data as smaller files.',
  until: 'no-deadline',
};

/** A changed source, with what the stages have made of it so far. */
export interface SourceInProgress extends ChangedSource {
  object: ObjectInfo;
  /** In the order in which they are read. Copies and warnings refer to a file by its index here. */
  files: ProfiledFile[];
  isProfiled: boolean;
  /** Each with a fingerprint of the types that it was made under. */
  copies: (SourceCopy & { fieldsId: string })[];
  warnings: [index: number, message: string][];
  resume: Resume | undefined;
  /** How much of the source was done when this invocation began, as `amountDone` measures it. */
  doneBefore: number;
}

type Checkpoint = Pick<SourceInProgress, 'copies' | 'warnings'> & { survey: SourceProfile };

/** Starts on a source, from its checkpoint if that is of this version and was made under this config. */
export async function beginSource(
  lake: Lake,
  change: ChangedSource,
  object: ObjectInfo,
  given?: Hold,
): Promise<SourceInProgress> {
  const offered = change.task.resume;
  const resume = offered && offered.of === subjectOf(lake, object) ? offered : undefined;
  const saved = resume && (await load(lake, resume));
  const { survey = { files: [], isComplete: false }, copies = [], warnings = [] } = saved ?? {};
  const { files, isComplete: isProfiled } = survey;
  const doneBefore = amountDone({ files, isProfiled, copies });
  const source = extended(change, { object, files, isProfiled, copies, warnings, resume, doneBefore });
  const hold = resume && isHopeless(resume) ? TOO_SLOW : given;
  return hold ? { ...source, files: [{ kind: 'held', hold }], isProfiled: true, copies: [] } : source;
}

/** Saves a source for which time has run out, and gives the task that takes it up again. */
export async function saveCheckpoint(
  lake: Lake,
  epoch: Epoch,
  source: SourceInProgress,
  hadAllTheTime: boolean,
): Promise<SyncTask> {
  const { key, task, object, files, isProfiled, copies, warnings } = source;
  let { hops = 0, stalls = 0, checkpoint } = source.resume ?? {};
  // A Parquet file's footer is read as quickly as a checkpoint would be.
  const hasFooterStats = files.some((file) => file.kind === 'data' && file.isBareParquet);
  const hasProgressed = amountDone(source) > source.doneBefore && !hasFooterStats;
  if (hasProgressed) {
    checkpoint = newObjectName(epoch, lake.clock);
    const saved: Checkpoint = { survey: { files, isComplete: isProfiled }, copies, warnings };
    await lake.store.write(checkpointUrl(lake, checkpoint), encodeDocument(saved));
  }
  hops += Number(hadAllTheTime);
  stalls = hasProgressed ? 0 : stalls + Number(hadAllTheTime);
  return { key, tables: task.tables, resume: { of: subjectOf(lake, object), hops, stalls, checkpoint } };
}

function amountDone({ files, isProfiled, copies }: Pick<SourceInProgress, 'files' | 'isProfiled' | 'copies'>): number {
  const profiledAgain = files.filter((file) => file.kind === 'data' && file.overrides !== undefined);
  return files.length + profiledAgain.length + Number(isProfiled) + copies.length;
}

function isHopeless({ hops, stalls }: Resume): boolean {
  return hops >= MAX_INVOCATIONS || stalls >= MAX_INVOCATIONS_WITHOUT_PROGRESS;
}

async function load(lake: Lake, resume: Resume): Promise<Checkpoint | undefined> {
  if (resume.checkpoint === undefined) return undefined;
  const url = checkpointUrl(lake, resume.checkpoint);
  const found = await readIfPresent(lake.store, url);
  return found ? decodeDocument<Checkpoint>(found.bytes, url) : undefined;
}

function subjectOf(lake: Lake, { url, etag }: ObjectInfo): string {
  return fingerprint([url, etag, asWritten(lake.config)]);
}

function checkpointUrl(lake: Lake, name: string): string {
  return `${lake.table(NO_TABLE).scratchUrl}/${name}.json`;
}
