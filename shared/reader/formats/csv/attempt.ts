/** One pass over a file, which finds its rows and their types. */
import { nameColumns } from '../../../schema/names.ts';
import type { BadRows } from '../../bad-rows.ts';
import type { ReadOptions } from '../../options.ts';
import { EncodingError, looksWestern } from '../../text/encoding.ts';
import { ColumnInference, parsersFor } from '../../text/inference.ts';
import type { DecimalMark } from '../../text/number.ts';
import type { Content, FileProfile, ProfileColumn } from '../format.ts';
import { Backslashes } from './backslashes.ts';
import { cellChecksFor, rowChecker } from './checks.ts';
import type { Dialect } from './dialect.ts';
import type { Escapes } from './escapes.ts';
import { SyntaxFault, unclosedQuote } from './faults.ts';
import { Footer, type FooterFinding } from './footer.ts';
import { oftenQuotesNothing, Quoting } from './quoting.ts';
import { Rows } from './rows.ts';
import { sniff } from './sniff.ts';
import { TextBuffer } from './text-buffer.ts';

/** What no sample can prove, because the first sign of it may come on the last line. */
interface Assumptions {
  encoding: string | undefined;
  escapes: Escapes;
  /** Nothing is quoted, though no setting says so. */
  quotesNothing?: boolean;
  footerLine?: number;
}

interface Reading {
  profile: FileProfile;
  hasShortRows: boolean;
  /** A quoted value spans lines that would each make a row. */
  mayHaveJoinedRows: boolean;
  /** Under `quotesNothing`: the file shows that its writer does quote values. */
  quotesValues: boolean;
  badRows: BadRows;
  footer?: FooterFinding;
}

export type Attempt = (Reading | { fault: SyntaxFault }) & { backslashes: Backslashes };

/** A footer only shows at the end, by when it has had a say in the types, so the rows above it are read again. */
export async function attempt(content: Content, options: ReadOptions, assumed: Assumptions): Promise<Attempt> {
  const whole = await decodeAndProfile(content, options, assumed);
  if ('fault' in whole || !whole.footer) return whole;
  const { line, warning } = whole.footer;
  const result = line === undefined ? whole : await attempt(content, options, { ...assumed, footerLine: line });
  if ('profile' in result) result.profile.warnings.push(warning);
  return result;
}

async function decodeAndProfile(content: Content, options: ReadOptions, assumed: Assumptions): Promise<Attempt> {
  const text = new TextBuffer(content, assumed.encoding, options.skipFooterRows ?? 0, options.limits);
  const backslashes = new Backslashes();
  text.onLines = (lines) => backslashes.add(lines);
  let fault: unknown;
  try {
    return { backslashes, ...(await profileText(text, assumed, options)) };
  } catch (error) {
    fault = error;
  } finally {
    await text.close();
  }

  if (fault instanceof SyntaxFault) return { fault, backslashes };
  if (!(fault instanceof EncodingError) || assumed.encoding || text.input.hasByteOrderMark) throw fault;
  if (!(await looksWestern(content.stream()))) throw fault;
  const western = await decodeAndProfile(content, options, { ...assumed, encoding: 'windows-1252' });
  const warning = `${fault.message}, so the file was read as Windows-1252; set "encoding" if it is not`;
  if ('profile' in western) western.profile.warnings.unshift(warning);
  return western;
}

async function profileText(text: TextBuffer, assumed: Assumptions, options: ReadOptions): Promise<Reading> {
  const { escapes, quotesNothing, footerLine } = assumed;
  const { rowFormat, names, warnings, firstRow } = await sniff(
    text,
    escapes,
    quotesNothing ? { ...options, quote: 'none' } : options,
  );
  rowFormat.footerLine = footerLine;
  const quoting = quotesNothing ? new Quoting(rowFormat.width) : undefined;
  if (quoting && !oftenQuotesNothing(rowFormat.delimiter)) throw unclosedQuote(rowFormat.firstDataLine);
  const parsers = parsersFor(options);
  const inferences = names.map((name, column) => new ColumnInference(column, name, parsers, options.decimalMark));
  const checks = cellChecksFor(names, options);
  const rows = new Rows(text, rowFormat, options.limits, rowChecker(checks, options));
  rows.footer = new Footer(rowFormat);
  let valuesPerRow = 0;
  while (await rows.next()) {
    for (let row = 0; row < rows.count && valuesPerRow < names.length; row++) {
      valuesPerRow = Math.max(valuesPerRow, rows.scanner.cellCounts[row]);
    }
    quoting?.add(rows);
    for (const inference of inferences) inference.add(rows);
  }
  warnings.push(...rows.warnings());
  const isFooterSettled = footerLine !== undefined || options.skipFooterRows !== undefined;
  const footer = rows.footer.judge(rows.total + rows.badRows.count, isFooterSettled);

  // Delimiters before the first column or after the last make no columns.
  const isColumn = (name: string, position: number): boolean => name !== '' || !inferences[position].isEmpty();
  const first = rowFormat.header || rowFormat.isFramed ? names.findIndex(isColumn) : 0;
  const end = names.findLastIndex(isColumn) + 1;
  const fileMark = likelyMark(inferences, rowFormat.delimiter);
  const usual = new Map(Object.entries(options.conventions ?? {}));
  const dialect: Dialect = { rowFormat, encoding: text.input.encoding, checks, columns: [] };
  const columns = nameColumns(names.slice(first, end), options.rename).map((name, index): ProfileColumn => {
    const position = first + index;
    const inferred = inferences[position].inferred(fileMark, usual.get(name));
    const { type, why, isWarning, cautions = [], decimalMark, dateOrder, firstYear, conventions, needs } = inferred;
    dialect.columns.push({ position, decimalMark, dateOrder, firstYear });
    if (isWarning) warnings.push(`column ${name} is left as text: ${why}`);
    warnings.push(...cautions.map((caution) => `column ${name} ${caution}`));
    return { name, originalName: names[position] || `column_${index + 1}`, type, why, conventions, needs };
  });
  const profile: FileProfile = { format: 'csv', rowCount: rows.total, columns, warnings, firstRow, dialect };
  const isPositional = rowFormat.header === undefined || Array.isArray(options.header);
  if (isPositional && rows.total > 0) profile.valuesPerRow = Math.min(valuesPerRow - first, columns.length);
  const quotesValues = quoting?.isUsed() ?? false;
  return {
    profile,
    hasShortRows: rows.hasShortRows(),
    mayHaveJoinedRows: rows.mayHaveJoinedRows(),
    quotesValues,
    badRows: rows.badRows,
    footer,
  };
}

/** Semicolons part values where commas part fractions. */
function likelyMark(inferences: ColumnInference[], delimiter: string): DecimalMark | undefined {
  const proven = inferences.map((inference) => inference.provenMark());
  if (proven.includes(',')) return ',';
  if (proven.includes('.')) return '.';
  return delimiter === ';' ? ',' : undefined;
}
