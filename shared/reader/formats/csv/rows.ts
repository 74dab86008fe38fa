import { flatText } from '../../../compact.ts';
import { excerpt } from '../../../errors.ts';
import { type BadRows, countBadRow, type OnBadRow, type RowFault } from '../../bad-rows.ts';
import { isRule } from '../../detect/text-shape.ts';
import type { Limits } from '../../options.ts';
import { isBlank, SPACE, skipSpaces, trimSpaces } from '../../text/ascii.ts';
import type { TextRows } from '../../text/cells.ts';
import type { RowChecker } from './checks.ts';
import type { RowFormat } from './dialect.ts';
import { extraValues, PAST_WIDTHS, unclosedQuote } from './faults.ts';
import { type Footer, MAX_FOOTER_ROWS, type RowPlace } from './footer.ts';
import { Scanner } from './scanner.ts';
import type { TextBuffer } from './text-buffer.ts';

const BLOCK_CELLS = 65_536;
/** Each block has a cost for every column, so a wide file gets larger ones, of about this many rows. */
const BLOCK_ROWS = 512;
const MAX_BLOCK_CELLS = 8 * BLOCK_CELLS;
const USUAL_CELL_BYTES = 6;
const RULE_STARTS = Buffer.from('-=+:');
/** What SQL shells print below a result. */
const ROW_COUNT_LINE = /^\s*(\(\d+ rows?( affected)?\)|\d+ rows? selected\.?|\d+ rows? in set( \(.*\))?)\s*$/;

/** How often something was met, and on which line first. */
class Tally {
  count = 0;
  private line = 0;

  add(line: number): void {
    if (this.count++ === 0) this.line = line;
  }

  report(what: string): string[] {
    if (this.count === 0) return [];
    return [`line ${this.line}${this.count > 1 ? ` (and ${this.count - 1} more)` : ''} ${what}`];
  }
}

/** A file's good rows of data, a block at a time. */
export class Rows implements TextRows {
  readonly scanner: Scanner;
  count = 0;
  total = 0;
  readonly badRows: BadRows = { count: 0, malformed: 0, examples: [] };
  /** Is shown the last rows of each block, good or bad. */
  footer: Footer | undefined;

  private readonly text: TextBuffer;
  private readonly rowFormat: RowFormat;
  private readonly header: string[];
  /** Cells up to the last that has a name. */
  private readonly namedWidth: number;
  private readonly headerEnd: Buffer;
  private readonly short = new Tally();
  private readonly overlong = new Tally();
  private readonly repeatedHeaders = new Tally();
  private readonly notes = new Tally();
  private readonly blank = new Tally();
  private readonly swallowing = new Tally();
  private hasBlankBetweenRows = false;
  /** The last of this block's. */
  private rejected: RowPlace[] = [];
  private readonly checker: RowChecker | undefined;
  private readonly onBadRow: OnBadRow | undefined;
  /** For `onBadRow`: the block from `start` on as it was written, since scanning removes escapes in place. */
  private written: { bytes: Buffer; start: number } | undefined;

  constructor(text: TextBuffer, rowFormat: RowFormat, limits: Limits, checker?: RowChecker, onBadRow?: OnBadRow) {
    this.checker = checker;
    this.onBadRow = onBadRow;
    this.text = text;
    this.rowFormat = rowFormat;
    this.scanner = new Scanner(rowFormat, rowFormat.width, limits);
    this.header = (rowFormat.header ?? []).map((name) => name.trim());
    this.namedWidth = this.header.findLastIndex((name) => name !== '') + 1 || rowFormat.width;
    this.headerEnd = Buffer.from((rowFormat.isFramed ? this.header : rowFormat.header)?.[this.namedWidth - 1] ?? '');
  }

  /** Moves to the next block, if there is one. */
  async next(): Promise<boolean> {
    const { text, scanner } = this;
    if (text.line < this.rowFormat.firstDataLine) await text.skipTo(this.rowFormat.firstDataLine);
    const cells = Math.min(BLOCK_ROWS * this.rowFormat.width, MAX_BLOCK_CELLS);
    for (;;) {
      if (this.onBadRow) this.written = { bytes: Buffer.from(text.window()), start: text.start };
      scanner.scan(text, Math.max(cells, BLOCK_CELLS));
      this.keepRowsOfData();
      if (this.count > 0) return true;
      if (scanner.recordCount > 0) continue;
      if (text.isLast) return false;
      await text.extend(cells * USUAL_CELL_BYTES);
    }
  }

  witness(row: number, column: number): string {
    return flatText(
      excerpt(this.scanner.text(this.scanner.firstCells[row] + column)),
      ' on line ',
      this.scanner.lines[row],
    );
  }

  hasShortRows(): boolean {
    return this.short.count > 0;
  }

  mayHaveJoinedRows(): boolean {
    return this.swallowing.count > 0;
  }

  warnings(): string[] {
    const { strayQuoteLine } = this.scanner;
    const mayHideNulls = this.rowFormat.width === 1 && this.hasBlankBetweenRows;
    // A delimiter that ends every row is a habit. One that ends a few may have been meant as part of a value.
    const mayBeShifted = this.overlong.count < this.total;
    return [
      ...this.short.report('has fewer values than there are columns, and was padded with nulls'),
      ...(mayBeShifted ? this.overlong.report('has more delimiters than the other rows; check its values') : []),
      ...this.repeatedHeaders.report('repeats the header, and was skipped'),
      ...this.notes.report('is a comment or a count of rows, and was skipped'),
      ...this.swallowing.report('has a quoted value that may be parts of two rows; set "quote" to settle it'),
      ...(mayHideNulls ? this.blank.report('is blank, and was skipped rather than read as a null') : []),
      ...(strayQuoteLine ? [`line ${strayQuoteLine} has a stray quote inside a value, which was kept`] : []),
      ...(this.text.hasNul
        ? [
            'NUL characters were dropped from the ends of values, and kept inside them; if they are not padding, the file is damaged',
          ]
        : []),
    ];
  }

  private keepRowsOfData(): void {
    const { firstCells, cellCounts, lines, recordCount } = this.scanner;
    if (this.rowFormat.doubtsQuotes && recordCount > 0 && this.text.line - lines[0] > recordCount)
      this.checkQuotedLines();
    let kept = 0;
    const { footerLine } = this.rowFormat;
    for (let record = 0; record < recordCount; record++) {
      if (footerLine !== undefined && lines[record] >= footerLine) break;
      if (!this.isData(record, firstCells[record], cellCounts[record], lines[record])) continue;
      firstCells[kept] = firstCells[record];
      cellCounts[kept] = cellCounts[record];
      lines[kept++] = lines[record];
      if (this.blank.count > 0) this.hasBlankBetweenRows = true;
    }
    this.count = kept;
    this.total += kept;
    if (this.rowFormat.isSpaced) this.dropLeadingSpaces();
    this.footer?.add(this.scanner, this.lastRows());
    this.rejected = [];
  }

  /** Where nothing is quoted, `"Weird Al` and a later `12"` would make one value of all the rows between them. */
  private checkQuotedLines(): void {
    const { scanner } = this;
    const { delimiter, width } = this.rowFormat;
    for (let record = 0; record < scanner.recordCount; record++) {
      const line = scanner.lines[record];
      if ((record + 1 < scanner.recordCount ? scanner.lines[record + 1] : this.text.line) === line + 1) continue;
      const first = scanner.firstCells[record];
      const cells = Array.from({ length: scanner.cellCounts[record] }, (_, column) => scanner.text(first + column));
      const lines = cells.join(delimiter).split(/\r\n?|\n/);
      if (width < 2 || lines.some((text) => text.split(delimiter).length !== width)) continue;
      if (width > 2 && lines.length > 2) throw unclosedQuote(line);
      this.swallowing.add(line);
    }
  }

  private isData(record: number, first: number, count: number, line: number): boolean {
    const { width, isFramed } = this.rowFormat;
    if (this.firstFilled(first, first + count) < 0) {
      this.blank.add(line);
      return false;
    }
    if (isFramed && !this.trimFramed(first, count)) return false;
    if (count !== width && this.isNote(first, count)) {
      this.notes.add(line);
      return false;
    }
    if (count > width && this.hasExtraValues(first, count))
      return this.reject(record, this.rowFormat.widths ? PAST_WIDTHS : extraValues(count, width));
    if (this.repeatsHeader(first)) {
      this.repeatedHeaders.add(line);
      return false;
    }
    const fault = this.checker?.(this.scanner, first);
    if (fault) return this.reject(record, fault);
    if (count < this.namedWidth) this.short.add(line);
    if (count > width) this.overlong.add(line);
    return true;
  }

  private reject(record: number, fault: RowFault): false {
    const { lines, recordEnds } = this.scanner;
    if (this.rejected.push(this.placeOf(record)) > MAX_FOOTER_ROWS) this.rejected.shift();
    countBadRow(this.badRows, lines[record], fault);
    if (this.written) {
      const { bytes, start } = this.written;
      const text = bytes.toString(
        'utf8',
        record === 0 ? 0 : recordEnds[record - 1] - start,
        recordEnds[record] - start,
      );
      this.onBadRow?.({ ...fault, line: lines[record], text: text.replace(/(\r*\n|\r)$/, '') });
    }
    return false;
  }

  private hasExtraValues(first: number, count: number): boolean {
    const { starts, ends, data } = this.scanner;
    for (let cell = first + this.namedWidth; cell < first + count; cell++) {
      if (!isBlank(data, starts[cell], ends[cell])) return true;
    }
    return false;
  }

  private firstFilled(first: number, end: number): number {
    const { starts, ends, quoted, data } = this.scanner;
    for (let cell = first; cell < end; cell++) {
      if (skipSpaces(data, starts[cell], ends[cell]) < ends[cell] || quoted[cell]) return cell;
    }
    return -1;
  }

  /** As where files were joined end to end. In a single column, the name could as well be a value. */
  private repeatsHeader(first: number): boolean {
    const { scanner, headerEnd, namedWidth } = this;
    if (headerEnd.length === 0 || namedWidth < 2) return false;
    const start = scanner.starts[first + namedWidth - 1];
    if (scanner.ends[first + namedWidth - 1] - start !== headerEnd.length) return false;
    for (let index = 0; index < headerEnd.length; index++) {
      if (scanner.data[start + index] !== headerEnd[index]) return false;
    }
    // The later file's byte order mark hides the quotes of its first name from the scanner.
    const unmarked = (cell: number): string => scanner.text(cell).replace(/^\uFEFF"(.*)"$/, '$1');
    return this.header.every((name, column) => unmarked(first + column).trim() === name);
  }

  private isNote(first: number, count: number): boolean {
    const { scanner } = this;
    if (scanner.quoted[first]) return false;
    if (this.rowFormat.hasComments && /^#(\s|$)/.test(scanner.text(first))) return true;
    return count === 1 && ROW_COUNT_LINE.test(scanner.text(first));
  }

  private dropLeadingSpaces(): void {
    const { firstCells, starts, ends, quoted, data } = this.scanner;
    for (let row = 0; row < this.count; row++) {
      for (let cell = firstCells[row] + 1; cell < firstCells[row] + this.rowFormat.width; cell++) {
        if (!quoted[cell] && starts[cell] < ends[cell] && data[starts[cell]] === SPACE) starts[cell]++;
      }
    }
  }

  /** Drops the spaces that pad a framed row's values. False for a rule of the frame. */
  private trimFramed(first: number, count: number): boolean {
    const { starts, ends, data } = this.scanner;
    const opening = data[starts[this.firstFilled(first, first + count)]];
    if (RULE_STARTS.includes(opening) && isRule(data.toString('latin1', starts[first], ends[first + count - 1])))
      return false;
    for (let cell = first; cell < first + count; cell++) {
      starts[cell] = skipSpaces(data, starts[cell], ends[cell]);
      ends[cell] = trimSpaces(data, starts[cell], ends[cell]);
    }
    return true;
  }

  private lastRows(): RowPlace[] {
    const places = [...this.rejected];
    for (let row = Math.max(0, this.count - MAX_FOOTER_ROWS); row < this.count; row++) places.push(this.placeOf(row));
    return places.sort((a, b) => a.line - b.line).slice(-MAX_FOOTER_ROWS);
  }

  private placeOf(record: number): RowPlace {
    const { firstCells, cellCounts, lines } = this.scanner;
    return { firstCell: firstCells[record], cellCount: cellCounts[record], line: lines[record] };
  }
}
