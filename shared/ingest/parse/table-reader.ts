import type { Format, FormatReader } from '../../reader/formats/format.ts';
import { FORMATS, readerFor } from '../../reader/formats/registry.ts';
import { dropColumns } from './drop-columns.ts';
import { rejectingNulls } from './required.ts';

const readers = new WeakMap<readonly string[], Partial<Record<Format, FormatReader>>>();

/** A format's reader, less the rows and columns that a table keeps out. Both passes ask here, so that they agree. */
export async function tableReader(format: Format, drop: readonly string[]): Promise<FormatReader> {
  const known = readers.get(drop) ?? {};
  readers.set(drop, known);
  if (!known[format]) {
    const reader = await readerFor(format);
    known[format] = dropColumns(FORMATS[format].isBinary ? rejectingNulls(reader) : reader, drop);
  }
  return known[format];
}
