/** Guesses how much parsing a request takes, in bytes of plain text. A wrong guess costs time, never a result. */
import { sumOf } from '../../collections.ts';
import type { Config } from '../../config/schema.ts';
import {
  ARCHIVE_EXTENSIONS,
  COMPRESSION_EXTENSIONS,
  extensionOf,
  PARQUET_EXTENSIONS,
} from '../../reader/detect/extensions.ts';
import type { ParseRequest } from '../parse/tasks.ts';

/**
 * Opening an archive's member and copying it takes about as long as parsing this much. A source has no such cost: what
 * a helper would save on it goes on messages, and on compiling the same code again.
 */
const COST_PER_MEMBER = 8 * 1024;
const USUAL_COMPRESSION_RATIO = 4;

/** Zero if only a footer is read, which is as quickly done as sent between threads. */
export function costOf(request: ParseRequest, config: Config): number {
  if (request.step === 'copy') {
    return sumOf(request.files, ({ file }) =>
      file.member === undefined
        ? costOfFile(request.key, file.size)
        : COST_PER_MEMBER + costOfFile(file.member, file.size),
    );
  }
  return hasFooter(extensionOf(request.key)) && !config.computeStats ? 0 : costOfFile(request.key, request.object.size);
}

function costOfFile(path: string, size: number): number {
  const extension = extensionOf(path);
  const isCompressed =
    hasFooter(extension) ||
    COMPRESSION_EXTENSIONS.has(extension) ||
    (ARCHIVE_EXTENSIONS.has(extension) && extension !== 'tar');
  return isCompressed ? size * USUAL_COMPRESSION_RATIO : size;
}

function hasFooter(extension: string): boolean {
  return PARQUET_EXTENSIONS.has(extension) || extension === 'orc';
}
