import { BadDataError, excerpt } from '../../../errors.ts';
import { normalizeName } from '../../../schema/names.ts';
import type { ReadOptions } from '../../options.ts';
import { withoutNulPadding } from '../../text/ascii.ts';
import { ENCODING_REMEDY } from '../../text/encoding.ts';
import type { RowFormat } from './dialect.ts';
import type { Escapes } from './escapes.ts';
import { describeFirstRow, type FirstRow } from './first-row.ts';
import { fixedWidthFormat } from './fixed-width.ts';
import { unframe } from './frame.ts';
import { guessHeader, hasSecondHeader } from './header.ts';
import { countComments, countTitles, opensWithControlLine } from './preamble.ts';
import { oftenQuotesNothing } from './quoting.ts';
import { hasRowLabels } from './row-labels.ts';
import { type Sample, type SampleRecord, takeSample } from './sample.ts';
import type { Syntax } from './scanner.ts';
import { isOneColumn, sampleBestSyntax } from './syntax.ts';
import type { TextBuffer } from './text-buffer.ts';

export interface Sniffed {
  rowFormat: RowFormat;
  /** One for each cell of a row; empty where the file gives none. */
  names: string[];
  warnings: string[];
  /** Absent where the settings or the file say whether there is a header. */
  firstRow?: FirstRow;
}

const ENOUGH_RECORDS = 10;
const ENOUGH_BYTES = 1024 * 1024;

/** Works out a file's row format from its first records. It leaves `text` at or before the first row of data. */
export async function sniff(text: TextBuffer, escapes: Escapes, options: ReadOptions): Promise<Sniffed> {
  await text.extend();
  refuseBinary(text.window());
  await text.skipTo(1 + (options.skipRows ?? 0));
  if (options.format === 'fixed-width') return fixedWidthFormat(text, options);
  const declared = /^"?sep=([^\r\n])"?\1*[\r\n]/i.exec(text.window().toString('utf8', 0, 64))?.[1];
  if (declared) await text.skipTo(text.line + 1);
  const delimiter = options.delimiter ?? declared;

  let sample = sampleBestSyntax(text, delimiter, escapes, options);
  while (!text.isLast && !sample.error && isTooSmall(sample, text)) {
    if (sample.records.length === 0) await text.skipTo(sample.nextLine);
    await text.extend();
    sample = sampleBestSyntax(text, delimiter, escapes, options);
  }
  if (sample.error && sample.records.length === 0) throw sample.error;

  if (delimiter === undefined) refuseQuotedLines(sample.records);

  const unframed = unframe(sample);
  sample = unframed ?? sample;

  const warnings: string[] = [];
  const comments = countComments(sample.records);
  if (delimiter === undefined && sample.records.length > 0 && isOneColumn(sample, comments)) {
    const found = excerpt(sample.syntax.delimiter);
    warnings.push(`read as one column, though some lines hold ${found}; set "delimiter" if it parts values`);
    sample = takeSample(text, { ...sample.syntax, delimiter: '' }, options.limits);
  }
  if (delimiter === undefined && sample.syntax.delimiter === ' ') {
    warnings.push('spaces were taken to part the values; set "delimiter" to settle it');
  }
  // Whoever says where the table starts, or that it has no header, is believed.
  const seeksTitles = options.skipRows === undefined && (options.header ?? true) === true;
  const hasControlLine = options.skipRows === undefined && opensWithControlLine(sample.records.slice(comments));
  const top = comments + Number(hasControlLine);
  const skipped = top + (seeksTitles ? countTitles(sample.records.slice(top)) : 0);
  const records = sample.records.slice(skipped);
  // The bar that opens each row of a framed table makes a first cell, which is empty.
  const given = unframed && Array.isArray(options.header) ? ['', ...options.header, ''] : options.header;
  const header = given ?? declaredNames(sample.records.slice(0, comments), records, sample.syntax);
  if (skipped > 0 && records.length > 0 && header === given) {
    const first = excerpt(sample.records[0].cells.find((cell) => cell.trim() !== '') ?? '');
    warnings.push(`skipped what lies above line ${records[0].line}, from ${first}; set "skipRows" if that is wrong`);
  }

  const {
    names,
    cells,
    firstDataLine = sample.nextLine,
    warning,
  } = findHeader(records, { header, nullWords: options.nullWords }, sample.syntax, warnings);
  const guess = { isHeader: cells !== undefined, warning, followsTitle: skipped > comments };
  const firstRow = header === undefined && records.length > 0 ? describeFirstRow(records, guess) : undefined;
  const isSpaced =
    !unframed && names.length > 1 && records.length > 1 && records.every(isSpacedRow) && records[0].quoted === 0;
  if (isSpaced) warnings.push('a space follows every delimiter, and was taken as part of it');
  const { syntax } = sample;
  const rowFormat: RowFormat = {
    delimiter: syntax.delimiter,
    quote: syntax.quote,
    escapes,
    firstDataLine,
    header: cells,
    width: names.length,
    hasComments: comments > 0,
    hasPreamble: skipped > comments,
    isSpaced,
    isFramed: unframed !== undefined,
    doubtsQuotes: options.quote === undefined && escapes !== 'all' && oftenQuotesNothing(syntax.delimiter),
  };
  return { rowFormat, names, warnings, firstRow };
}

function isTooSmall({ records }: Sample, text: TextBuffer): boolean {
  return records.length < (text.end - text.start < ENOUGH_BYTES ? ENOUGH_RECORDS : 1);
}

/** Not so where values are padded on both sides, or to a width. */
function isSpacedRow({ cells, isSpaced, filled }: SampleRecord): boolean {
  return isSpaced && filled > 1 && cells.every((cell) => cell === ' ' || !/^ {2}| $/.test(cell));
}

/** The names in the `#Fields:` line of a W3C log, such as CloudFront's. */
function declaredNames(comments: SampleRecord[], rows: SampleRecord[], { delimiter }: Syntax): string[] | undefined {
  const line = comments.findLast(({ cells }) => cells[0].startsWith('#Fields:'))?.cells.join(delimiter);
  const names = line
    ?.slice('#Fields:'.length)
    .trim()
    .split(/[\s,]+/);
  return names && names.length === rows.at(0)?.cells.length ? names : undefined;
}

function findHeader(
  records: SampleRecord[],
  { header, nullWords }: Pick<ReadOptions, 'header' | 'nullWords'>,
  { delimiter }: Syntax,
  warnings: string[],
): { names: string[]; cells?: string[]; firstDataLine?: number; warning?: string } {
  if (records.length === 0) return { names: Array.isArray(header) ? header : [] };
  const [first, second] = records;
  if (Array.isArray(header)) {
    // Of a file that was split into parts, the first still has its header.
    const isNamed = header.every((name, column) => normalizeName(name) === normalizeName(first.cells[column] ?? ''));
    return { names: header, cells: header, firstDataLine: isNamed ? first.nextLine : first.line };
  }
  if (header !== false && hasRowLabels(records, delimiter)) {
    warnings.push(
      `line ${first.line} has one name too few, so each row was taken to start with a label; if not, set "skipRows" to ${first.nextLine - 1} and list the names under "header"`,
    );
    const cells = ['', ...first.cells];
    return { names: cells.map((cell) => cell.trim()), cells, firstDataLine: first.nextLine };
  }
  const { isHeader, isCertain } =
    header === undefined ? guessHeader(withNulls(records, nullWords)) : { isHeader: header, isCertain: true };
  const doubt = isHeader
    ? `line ${first.line} was taken as the header; set "header" if it is data`
    : `line ${first.line} looks like data, so the columns are numbered; set "header" to name them`;
  const warning = isCertain ? undefined : doubt;
  if (warning) warnings.push(warning);
  if (!isHeader) return { names: first.cells.map(() => ''), firstDataLine: first.line, warning };
  // SQL shells underline the header.
  const isUnderlined = second?.cells.every((cell) => /^\s*-{2,}(\+-+)*\s*$/.test(cell));
  if (!isUnderlined && hasSecondHeader(records)) {
    warnings.push(
      `line ${second.line} was read as data, though it may hold names or units; if so, set "skipRows" to ${second.nextLine - 1} and list the names under "header"`,
    );
  }
  const firstDataLine = (isUnderlined ? second : first).nextLine;
  return { names: first.cells.map((cell) => cell.trim()), cells: first.cells, firstDataLine, warning };
}

/** Spells the table's own null words as `NULL`, which is one that the guesses know. */
function withNulls(records: SampleRecord[], nullWords: readonly string[] = []): SampleRecord[] {
  if (nullWords.length === 0) return records;
  const words = new Set(nullWords.map((word) => word.trim().toLowerCase()).filter((word) => word !== ''));
  const respell = (cell: string): string => (words.has(cell.trim().toLowerCase()) ? 'NULL' : cell);
  return records.map((record) => ({ ...record, cells: record.cells.map(respell) }));
}

/** A spreadsheet that opened a file under the wrong delimiter saves it so. `"1,2"` would then pass for a fraction. */
function refuseQuotedLines(records: SampleRecord[]): void {
  if (records.length < 2 || records.some(({ cells, quoted }) => cells.length > 1 || quoted === 0)) return;
  const delimiter = /[,;](?=[^\s\d])/.exec(records[0].cells[0])?.[0];
  if (delimiter === undefined || !records.every(({ cells }) => cells[0].includes(delimiter))) return;
  throw new BadDataError(
    `line ${records[0].line} and those below it are each quoted as one value`,
    'Export the file again with its values in separate columns, or set "delimiter" if it has only one column.',
  );
}

function refuseBinary(window: Buffer): void {
  const head = withoutNulPadding(window.subarray(0, 4096));
  const { length } = head;
  let controls = 0;
  for (let position = 0; position < length; position++) {
    const byte = head[position];
    if (byte < 0x09 ? byte !== 0x01 : byte > 0x0d && byte < 0x1a) controls++;
  }
  if (controls > 2 && controls > length / 32) {
    throw new BadDataError('the file is not text: it is full of control characters', ENCODING_REMEDY);
  }
}
