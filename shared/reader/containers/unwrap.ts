import type { ObjectInfo, Store } from '../../store/store.ts';
import { baseName } from '../../store/url.ts';
import type { Compression } from '../codecs/registry.ts';
import type { FormatSettings } from '../detect/configured.ts';
import { detect, HEAD_BYTES, heldIfCutShort } from '../detect/detect.ts';
import { extensionOf, withoutCompression } from '../detect/extensions.ts';
import type { Data, Held, Ignored } from '../detect/verdict.ts';
import type { Content, RandomAccess } from '../formats/format.ts';
import { FORMATS, formatWithExtension } from '../formats/registry.ts';
import { asBuffer, type Bytes, bytesInMemory, contentInMemory, NO_BYTES, rangeOf, streamOf } from '../io/bytes.ts';
import type { Layer } from '../io/layer.ts';
import { objectContent, SMALL_OBJECT_BYTES } from '../io/object-content.ts';
import { Replay } from '../io/replay.ts';
import type { Resources } from '../io/resources.ts';
import { makeDirect } from '../io/spill.ts';
import type { Container } from './registry.ts';

export interface DataFile extends Data {
  content: Content;
  isCompressed: boolean;
}

export interface ArchiveFile {
  kind: 'archive';
  container: Container;
  name: string;
  bytes: Bytes;
}

type Unwrapped = DataFile | ArchiveFile | Held | Ignored;

/** Tells what a stored object is, at the cost of no request that reading it would not make anyway. */
export async function unwrapObject(
  store: Store,
  object: ObjectInfo,
  layer: Layer,
  settings: FormatSettings,
): Promise<Unwrapped> {
  const { url, size, etag } = object;
  const content = objectContent(store, object);
  const direct = await content.randomAccess();
  // Where the extension and the footer agree, the file's start need not be fetched.
  const format = formatWithExtension(extensionOf(url));
  if (format && FORMATS[format].footer?.recognises(await lastBytes(direct))) {
    return { kind: 'data', format, content, isCompressed: false };
  }
  if (size <= SMALL_OBJECT_BYTES)
    return unwrap(bytesInMemory(await direct.read(0, size)), content.name, layer, settings);

  const open = (start: number): AsyncIterable<Uint8Array> =>
    store.stream(url, { range: { start, end: size }, ifMatch: etag });
  const replay = layer.resources.add(new Replay(open, { canSeek: true }));
  const chunkAt = async (position: number): Promise<Uint8Array> =>
    position < size ? replay.chunkAt(position) : NO_BYTES;
  return unwrap({ chunkAt, direct }, baseName(url), layer, settings);
}

/** Takes off a file's compression, and tells what is inside. */
export async function unwrap(
  delivered: Bytes,
  deliveredName: string,
  layer: Layer,
  settings: FormatSettings,
): Promise<Unwrapped> {
  const name = withoutCompression(deliveredName);
  let bytes = delivered;
  for (let depth = 1; ; depth++) {
    const head = await headOf(bytes);
    const detected = detect(head, name, settings);
    const found = heldIfCutShort(detected, head, depth === 1 ? deliveredName : name) ?? detected;
    if (found.kind === 'archive') return { kind: 'archive', container: found.container, name, bytes };
    if (found.kind === 'held' || found.kind === 'ignored') return found;
    if (found.kind === 'data') {
      const refusal = bytes.direct && FORMATS[found.format].footer?.checkEnd?.(await lastBytes(bytes.direct));
      if (refusal) return refusal;
      const content = bytes.whole ? contentInMemory(bytes.whole, name) : contentOf(bytes, name, layer.resources);
      return { kind: 'data', format: found.format, content, isCompressed: bytes !== delivered };
    }
    if (depth > 1) layer.budget.checkDepth(depth, 'layers of compression');
    bytes = decompress(bytes, found.compression, layer);
  }
}

/** A long run of white space says nothing, so the head is then taken from after it. */
async function headOf(bytes: Bytes): Promise<Buffer> {
  for (let start = 0; ; start += HEAD_BYTES) {
    const head = await rangeOf(bytes, start, start + HEAD_BYTES);
    if (head.length < HEAD_BYTES || head[0] > 0x20 || /[^\t\n\r ]/.test(head.toString('latin1'))) return head;
  }
}

function decompress(input: Bytes, compression: Compression, { damage, budget, resources }: Layer): Bytes {
  const small = input.whole && compression.decodeSmall?.(input.whole);
  if (small) {
    budget.addBytes(small.length);
    return bytesInMemory(small);
  }

  // Bytes count against the budget once, however often they are read.
  let counted = 0;
  async function* open(): AsyncGenerator<Uint8Array> {
    let position = 0;
    for await (const chunk of compression.decode(input, damage)) {
      position += chunk.length;
      budget.addBytes(Math.max(0, position - counted));
      counted = Math.max(counted, position);
      yield chunk;
    }
  }
  return resources.add(new Replay(open));
}

async function lastBytes(file: RandomAccess): Promise<string> {
  return asBuffer(await file.read(Math.max(0, file.size - 4), file.size)).toString('latin1');
}

function contentOf(bytes: Bytes, name: string, resources: Resources): Content {
  let direct: Promise<RandomAccess> | undefined;
  return {
    name,
    stream: () => streamOf(bytes),
    randomAccess() {
      direct ??= makeDirect(bytes, resources).then((spilled) => spilled.direct);
      return direct;
    },
  };
}
