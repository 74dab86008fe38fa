import { BadContainerError, BadDataError } from '../errors.ts';
import type { ObjectInfo, Store } from '../store/store.ts';
import { baseName } from '../store/url.ts';
import type { Member } from './containers/archive.ts';
import { asDocument, isWorkbook, type PlacedMember, placeMembers } from './containers/member-paths.ts';
import { type ArchiveFile, type DataFile, unwrap, unwrapObject } from './containers/unwrap.ts';
import type { FormatSettings } from './detect/configured.ts';
import { extensionOf, WORKBOOK_EXTENSIONS } from './detect/extensions.ts';
import { foreignByExtension } from './detect/foreign-formats.ts';
import { DELIVER_AGAIN, type Held, held, type Ignored, ignored } from './detect/verdict.ts';
import type { Content, Format } from './formats/format.ts';
import type { ListedSheet } from './formats/xlsx/sheets.ts';
import { Budget } from './io/budget.ts';
import type { Damage, Layer } from './io/layer.ts';
import { lazy } from './io/lazy.ts';
import { Resources } from './io/resources.ts';
import type { Limits } from './options.ts';

const loadSheets = lazy(() => import('./formats/xlsx/sheets.ts'));

export interface SourceOptions {
  archives: boolean;
  limits: Limits;
  /** What the config says of a file, which may settle its format. */
  settingsOf?: (member: string | undefined) => FormatSettings;
}

/**
 * One file of a source. Its `content` may be left unread or half read, and is valid until the source is advanced.
 *
 * Damage to a member's own compression holds that member alone: it comes as `held`, or its content throws a plain
 * `BadDataError`. A nested archive is verified to its end before any of its members is given, so a damaged one comes
 * as a single `held` entry, and nothing ever has to be taken back.
 */
export type SourceEntry = {
  /**
   * Undefined for a plain source. Else the cleaned path inside the archive, nested archives joined by `!/`:
   * `in/b.zip!/day=1/a.csv`. Unique within a source: where names repeat, all but the last get `~` and a number.
   */
  member?: string;
  /** Set for a sheet of a workbook, whose name ends `member`. */
  sheet?: Pick<ListedSheet, 'tableSuffix'>;
  /** As delivered. */
  size: number;
  /** The source's. */
  modifiedMs: number;
} & (
  | {
      kind: 'data';
      format: Format;
      content: Content;
      /** The stored object itself is this file: no compression, no archive. */
      isBare: boolean;
    }
  | Ignored
  | Held
);

type Place = Pick<SourceEntry, 'member' | 'sheet' | 'size' | 'modifiedMs'>;

interface Walk extends Required<SourceOptions> {
  budget: Budget;
  modifiedMs: number;
}

/** A listed archive, with its members in reading order. */
interface Listing {
  kind: 'listing';
  members: PlacedMember[];
}

interface Sheets {
  kind: 'sheets';
  sheets: ListedSheet[];
}

type Found = DataFile | Listing | Sheets | Held | Ignored;

const UNEXPANDED = ignored('an archive, and archives is set to false');

const sourceDamage: Damage = (message, remedy = DELIVER_AGAIN) => new BadContainerError(message, remedy);
const memberDamage: Damage = (message, remedy = DELIVER_AGAIN) => new BadDataError(message, remedy);

/**
 * The files of a source, always in the same order. Damage to the source's own archive or compression, or a limit
 * passed, throws `BadContainerError`, from here or from a content. This ends normally only once an archive has been
 * verified to its end. The path rules of `ignoredByPath` are applied to members, but not to the source's own key.
 */
export async function* openSource(
  store: Store,
  object: ObjectInfo,
  options: SourceOptions,
): AsyncGenerator<SourceEntry> {
  const { size, modifiedMs } = object;
  const { archives, limits, settingsOf = () => ({}) } = options;
  const budget = new Budget(limits, size);
  const layer: Layer = { damage: sourceDamage, budget, resources: new Resources() };
  try {
    const walk: Walk = { archives, limits, settingsOf, budget, modifiedMs };
    const settings = walk.settingsOf(undefined);
    const file = await unwrapObject(store, object, layer, settings);
    const found = file.kind === 'archive' ? await list(file, layer, 1, walk, settings) : file;
    if (found.kind === 'data') yield entryOf(found, { size, modifiedMs });
    else yield* entriesOf(found, { size, modifiedMs }, 1, walk);
  } finally {
    await layer.resources.close();
  }
}

async function* entriesOf(found: Found, place: Place, depth: number, walk: Walk): AsyncGenerator<SourceEntry> {
  const prefix = place.member === undefined ? '' : `${place.member}!/`;
  if (found.kind === 'listing') yield* walkMembers(found, prefix, depth, walk);
  else if (found.kind !== 'sheets') yield entryOf(found, place);
  else {
    for (const { name, size, tableSuffix, found: sheet } of found.sheets) {
      yield entryOf(sheet, { ...place, member: prefix + name, size, sheet: { tableSuffix } });
    }
  }
}

async function* walkMembers(listing: Listing, prefix: string, depth: number, walk: Walk): AsyncGenerator<SourceEntry> {
  for (const { member, path, refusal } of listing.members) {
    const place = { member: prefix + path, size: member.size, modifiedMs: walk.modifiedMs };
    const layer: Layer = { damage: memberDamage, budget: walk.budget, resources: new Resources() };
    try {
      const found = refusal ?? (await openMember(member, place.member, layer, depth, walk));
      yield* entriesOf(found, place, depth + 1, walk);
      await member.verify?.();
    } finally {
      await layer.resources.close();
    }
  }
}

async function openMember(member: Member, path: string, layer: Layer, depth: number, walk: Walk): Promise<Found> {
  try {
    const settings = walk.settingsOf(path);
    const file = await unwrap(await member.open(layer.resources), baseName(path), layer, settings);
    if (file.kind !== 'archive') return file;
    const found = await list(file, layer, depth + 1, walk, settings);
    if (found.kind === 'listing') for (const inner of found.members) await inner.member.verify?.();
    return found;
  } catch (error) {
    if (error instanceof BadDataError && !(error instanceof BadContainerError))
      return held(error.message, error.remedy);
    throw error;
  }
}

async function list(
  archive: ArchiveFile,
  layer: Layer,
  depth: number,
  { archives, limits }: Walk,
  { sheets }: FormatSettings,
): Promise<Found> {
  const extension = extensionOf(archive.name);
  if (!archives && !WORKBOOK_EXTENSIONS.has(extension)) return foreignByExtension(extension) ?? UNEXPANDED;
  const members = await archive.container.list(archive.bytes, layer);
  if (isWorkbook(members, extension)) {
    const { listSheets } = await loadSheets();
    return { kind: 'sheets', sheets: await listSheets(members, sheets, limits, layer.resources) };
  }
  const document = archives ? asDocument(members, extension) : foreignByExtension(extension);
  if (document) return document;
  layer.budget.checkDepth(depth, 'archives');
  return members.length > 0 ? { kind: 'listing', members: placeMembers(members) } : ignored('an archive with no files');
}

function entryOf(found: DataFile | Held | Ignored, place: Place): SourceEntry {
  if (found.kind !== 'data') return { ...place, ...found };
  const { format, content, isCompressed } = found;
  return { kind: 'data', format, content, isBare: place.member === undefined && !isCompressed, ...place };
}
