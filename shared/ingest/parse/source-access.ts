import { sourceOptions } from '../../config/settings.ts';
import { BadContainerError, BadDataError, DeadlineError, messageOf } from '../../errors.ts';
import type { Runtime } from '../../lake/lake.ts';
import type { Hold } from '../../lake/records.ts';
import { placeFile, type RoutingContext } from '../../lake/routing.ts';
import { withoutCompression } from '../../reader/detect/extensions.ts';
import type { Content } from '../../reader/formats/format.ts';
import { contentInMemory } from '../../reader/io/bytes.ts';
import { openSource, type SourceEntry } from '../../reader/source.ts';
import { type ObjectInfo, ObjectUnavailableError, type ReadOptions, type Store } from '../../store/store.ts';
import { baseName } from '../../store/url.ts';

/** A file that expands to less is finished whatever the time: it may share a copy, which would be lost with it. */
const UNINTERRUPTED_BYTES = 8 * 1024 * 1024;

/** All that reading and copying one source needs. It holds no state of the lake, so it can run on any thread. */
export interface ParseContext extends RoutingContext {
  runtime: Runtime;
  /** Told of each chunk that is streamed from the source. */
  onRead?: (bytes: number) => void;
  /** Told how far a compressed file has been expanded. Reading waits for it. */
  onExpanded?: (bytes: number) => Promise<void>;
}

/**
 * Marks an error as coming from the source object. The same error from the lake's own objects is no reason to hold the
 * file.
 */
class SourceUnavailableError extends ObjectUnavailableError {}

export function checkDeadline({ clock, deadlineMs }: Runtime): void {
  if (deadlineMs !== undefined && clock.now() >= deadlineMs) throw new DeadlineError('Time ran out');
}

/** A source's files, with their positions. Reading stops, with `DeadlineError`, at the first chunk past the deadline. */
export async function* filesOf(context: ParseContext, object: ObjectInfo): AsyncGenerator<[number, SourceEntry]> {
  const key = object.url.slice(context.sourceUrl.length + 1);
  const options = sourceOptions(context.config, (member) => placeFile(context, key, { member }).table);
  let index = 0;
  for await (const entry of openSource(sourceStore(context), object, options)) {
    const isWrapped = entry.kind === 'data' && !entry.isBare;
    yield [index++, isWrapped ? { ...entry, content: paced(context, entry.content) } : entry];
  }
}

/** A small object that is itself a data file. */
export async function smallContentOf(context: ParseContext, { url, size, etag }: ObjectInfo): Promise<Content> {
  const { bytes } = await sourceStore(context).read(url, { range: { start: 0, end: size }, ifMatch: etag });
  return contentInMemory(bytes, withoutCompression(baseName(url)));
}

/** One stored chunk can expand a thousandfold, so time and memory are watched after decompression too. */
function paced(context: ParseContext, content: Content): Content {
  return { ...content, stream: () => pacedChunks(context, content) };
}

async function* pacedChunks({ runtime, onExpanded }: ParseContext, content: Content): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of content.stream()) {
    bytes += chunk.length;
    await onExpanded?.(bytes);
    if (bytes > UNINTERRUPTED_BYTES) checkDeadline(runtime);
    yield chunk;
  }
}

/** Whether an error casts doubt on a whole source, rather than on the one file that was being read. */
export function affectsWholeSource(error: unknown): boolean {
  return error instanceof BadContainerError || error instanceof SourceUnavailableError;
}

/** The hold that an error calls for. An error that says nothing of the file is thrown on. */
export function holdFor(error: unknown): Hold {
  if (error instanceof BadDataError) return { reason: error.message, remedy: error.remedy };
  if (error instanceof SourceUnavailableError) {
    return { reason: error.message, remedy: error.remedy ?? 'Make it readable, then scan.', until: 'next-scan' };
  }
  // A reader's bug must cost one file, not its whole batch.
  if (error instanceof TypeError || error instanceof RangeError) return holdForBug(error);
  throw error;
}

export function holdForBug(error: unknown): Hold {
  const reason = `landfall failed while reading it: ${messageOf(error)}`;
  return { reason, remedy: 'Please report this as a bug in landfall.', until: 'next-scan' };
}

export function sourceStore(context: ParseContext): Store {
  const { runtime } = context;
  const { store } = runtime;
  return {
    stat: (url) => store.stat(url),
    list: (prefix, options) => store.list(prefix, options),
    write: (url, body, options) => store.write(url, body, options),
    delete: (urls, options) => store.delete(urls, options),
    async read(url, options) {
      checkDeadline(runtime);
      return store.read(url, options).catch(rethrow);
    },
    stream: (url, options) => streamSource(context, url, options),
  };
}

async function* streamSource(
  { runtime, onRead }: ParseContext,
  url: string,
  options?: ReadOptions,
): AsyncGenerator<Uint8Array> {
  try {
    for await (const chunk of runtime.store.stream(url, options)) {
      checkDeadline(runtime);
      onRead?.(chunk.length);
      yield chunk;
    }
  } catch (error) {
    rethrow(error);
  }
}

function rethrow(error: unknown): never {
  throw error instanceof ObjectUnavailableError ? new SourceUnavailableError(error.message, error.remedy) : error;
}
