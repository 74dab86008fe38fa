import { extract, type Header } from 'tar-stream';
import { extended } from '../../compact.ts';
import { excerpt } from '../../errors.ts';
import { type Held, held, type Ignored, ignored } from '../detect/verdict.ts';
import { type Bytes, bytesInMemory, firstNonZero, IN_MEMORY_BYTES, rangeOf, skipZeros, streamOf } from '../io/bytes.ts';
import type { Damage, Layer } from '../io/layer.ts';
import { Replay } from '../io/replay.ts';
import type { Resources } from '../io/resources.ts';
import { decodeName, type Member, normalize, SYMBOLIC_LINK } from './archive.ts';
import { BLOCK_BYTES, isTarHeader, octalAt, standardHeader } from './tar-header.ts';

interface TarHeader {
  name: string;
  size: number;
  /** The header's type flag, or `S` for any sparse file. */
  type: string;
  linkName: string;
}

const MAX_EXTENSION_BYTES = 1024 * 1024;
/** tar-stream takes these, but its types leave them out. Latin-1 keeps a name's bytes for `decodeName`. */
const PARSER_OPTIONS: object = { allowUnknownFormat: true, filenameEncoding: 'latin1' };

/** Headers that describe other entries: GNU's long names, and pax headers for the next entry or for all. */
const EXTENSION_TYPES = 'LKxg';
/** Folders, GNU's listings of them, and volume labels. */
const NON_FILE_TYPES = '5DV';
/** Links, devices, folders and pipes have no body, whatever their size field says. */
const BODILESS_TYPES = '123456';

const SPECIAL_FILE = ignored('a device or pipe, not a file');
const REFUSAL_BY_TYPE = new Map<string, Held | Ignored>([
  ['2', SYMBOLIC_LINK],
  ['3', SPECIAL_FILE],
  ['4', SPECIAL_FILE],
  ['6', SPECIAL_FILE],
  ['S', held('It is stored as a sparse file', 'Make the archive again without --sparse.')],
]);

/**
 * Lists a tar by reading it to its end. That costs a pass, but only the whole list shows which of two members of one
 * name counts, or that a folder is a table with a log; and a damaged archive is held before any work is spent on it.
 */
export async function listTar(bytes: Bytes, { damage, budget }: Layer): Promise<Member[]> {
  const open = memberOpener(bytes);
  const members: Member[] = [];
  const byName = new Map<string, Member>();
  for await (const { name, size, type, linkName, offset } of readEntries(bytes, damage)) {
    if (NON_FILE_TYPES.includes(type) || (name.endsWith('/') && size === 0)) continue;
    budget.addMember();
    const target = type === '1' ? byName.get(normalize(linkName)) : undefined;
    if (target) budget.addBytes(target.size);
    const member: Member = target
      ? { ...target, name }
      : { name, size, offset, refusal: refusalOf(type, linkName), open: (resources) => open(offset, size, resources) };
    members.push(member);
    byName.set(normalize(name), member);
  }
  return members;
}

function refusalOf(type: string, linkName: string): Held | Ignored | undefined {
  if (type === '0' || type === '7') return undefined;
  const problem =
    type === '1'
      ? `It is a hard link to ${excerpt(linkName)}, which is not in the archive`
      : `It is a tar entry of type ${excerpt(type)}, which landfall cannot read`;
  return REFUSAL_BY_TYPE.get(type) ?? held(problem, 'Make the archive again, in one volume, from plain files.');
}

function memberOpener(bytes: Bytes): (offset: number, size: number, resources: Resources) => Promise<Bytes> {
  // Hard links are read straight after their target, and must not each send a compressed archive back to its start.
  let last: { offset: number; bytes: Bytes } | undefined;
  return async (offset, size, resources) => {
    if (size > IN_MEMORY_BYTES) {
      return resources.add(new Replay((start) => streamOf(bytes, offset + start, offset + size), { canSeek: true }));
    }
    if (last?.offset !== offset) last = { offset, bytes: bytesInMemory(await rangeOf(bytes, offset, offset + size)) };
    return last.bytes;
  };
}

/**
 * Steps from header to header, and gives tar-stream only those to decode. Given the whole archive, it would miss
 * truncation between members, lose its place after a sparse file, and download large bodies just to pass them.
 */
async function* readEntries(bytes: Bytes, damage: Damage): AsyncGenerator<TarHeader & { offset: number }> {
  /** The extension headers since the last entry, each with its body, by type. */
  const extensions = new Map<string, Buffer>();
  let place = 'at its start';
  let position = 0;
  for (;;) {
    const block = await rangeOf(bytes, position, position + BLOCK_BYTES);
    if (block.length < BLOCK_BYTES) throw damage(`The tar archive is truncated ${place}`);
    if (firstNonZero(block) < 0) {
      // The end mark. Archives that were joined end to end go on after it.
      const next = await skipZeros(bytes, position + BLOCK_BYTES);
      if (next === undefined) return;
      position = next - (next % BLOCK_BYTES);
      if (next !== position) throw damage(`The tar archive has stray bytes after its end mark, at byte ${next}`);
      continue;
    }

    const corrupt = (): Error => damage(`The tar archive has a corrupt header at byte ${position}`);
    if (!isTarHeader(block)) throw corrupt();
    // `X` is Solaris's flag for a pax header.
    const type = block[156] === 0 ? '0' : String.fromCharCode(block[156]).replace('X', 'x');
    const header = standardHeader(block, type);
    const offset = await bodyStart(bytes, position, type === 'S' && block[482] === 1);

    if (EXTENSION_TYPES.includes(type)) {
      const size = octalAt(block, 124, 136);
      if (!(size >= 0 && size <= MAX_EXTENSION_BYTES)) throw corrupt();
      const body = await rangeOf(bytes, offset, offset + padded(size));
      if (type === 'x' && body.length >= size && !isPax(body.subarray(0, size))) throw corrupt();
      if (type !== 'g' && size > 0) extensions.set(type, Buffer.concat([header, body]));
      position = offset + padded(size);
    } else {
      const entry = await decodeHeader(Buffer.concat([...extensions.values(), header]), type);
      if (!entry || !Number.isSafeInteger(entry.size)) throw corrupt();
      yield extended(entry, { offset });
      extensions.clear();
      place = `in or after ${excerpt(entry.name)}`;
      position = offset + padded(entry.size);
    }
  }
}

function padded(size: number): number {
  return Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
}

/** Decodes an entry's header together with the extension headers before it. Undefined if they are corrupt. */
async function decodeHeader(blocks: Buffer, type: string): Promise<TarHeader | undefined> {
  const header = await new Promise<Header | undefined>((resolve) => {
    const parser = extract(PARSER_OPTIONS);
    parser.on('entry', resolve);
    parser.on('error', () => resolve(undefined));
    parser.on('finish', () => resolve(undefined));
    parser.end(blocks);
  });
  if (!header) return undefined;
  const pax = (header.pax ?? {}) as Record<string, string | undefined>;
  // tar-stream reads pax values as UTF-8, and would turn different names in another encoding into one.
  const paxName = (key: string): string | undefined =>
    pax[key]?.includes('\uFFFD')
      ? nameOf(blocks.toString('latin1').split(` ${key}=`).at(-1)?.split('\n')[0] ?? '')
      : pax[key];
  return {
    name: paxName('GNU.sparse.name') || paxName('path') || nameOf(header.name),
    linkName: paxName('linkpath') || nameOf(header.linkname ?? ''),
    size: BODILESS_TYPES.includes(type) ? 0 : header.size,
    type: 'GNU.sparse.major' in pax || 'GNU.sparse.size' in pax ? 'S' : type,
  };
}

function nameOf(latin1: string): string {
  return latin1 && decodeName(Buffer.from(latin1, 'latin1'), (byte) => String.fromCharCode(byte));
}

/** Whether each `LENGTH key=value\n` record ends where it says. tar-stream takes a wrong length on trust. */
function isPax(body: Buffer): boolean {
  for (let start = 0, end = 0; start < body.length && body[start] !== 0; start = end) {
    end = start + Number(/^(\d+) [^=]*=/.exec(body.toString('latin1', start, body.indexOf('=', start) + 1))?.[1]);
    if (!(end > body.indexOf('=', start)) || body[end - 1] !== 0x0a) return false;
  }
  return true;
}

/** In GNU's own dialect, a sparse file's map of holes can run on into further blocks before its body. */
async function bodyStart(bytes: Bytes, headerStart: number, mapRunsOn: boolean): Promise<number> {
  let position = headerStart + BLOCK_BYTES;
  for (let runsOn = mapRunsOn; runsOn; position += BLOCK_BYTES) {
    runsOn = (await rangeOf(bytes, position, position + BLOCK_BYTES))[504] === 1;
  }
  return position;
}
