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

/** Opening an archive's member and copying it takes about as long as parsing this much. */
const COST_PER_MEMBER = 8 * 1024;
/** A helper saves nothing on a source this small, whose messages take as much CPU and more memory. */
const COST_OF_SENDING = 4 * 1024;
const USUAL_COMPRESSION_RATIO = 4;

/** Zero if only a footer is read, which is as quickly done as sent between threads. */
export function costOf(request: ParseRequest, config: Config): number {
  const isFooterOnly = request.step === 'read' && hasFooter(extensionOf(request.key)) && !config.computeStats;
  return isFooterOnly ? 0 : Math.max(1, costOfParsing(request) - COST_OF_SENDING);
}

function costOfParsing(request: ParseRequest): number {
  if (request.step === 'read') return costOfFile(request.key, request.object.size);
  return sumOf(request.files, ({ file: { member, size } }) =>
    member === undefined ? costOfFile(request.key, size) : COST_PER_MEMBER + costOfFile(member, size),
  );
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
