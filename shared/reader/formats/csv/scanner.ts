import type { Limits } from '../../options.ts';
import {
  BACKSLASH,
  CR,
  findStop,
  fourOf,
  hasBytesAt,
  isSpace,
  LF,
  pastLineEnd,
  SPACE,
  skipSpaces,
  trimSpaces,
} from '../../text/ascii.ts';
import { EscapeList, type Escapes } from './escapes.ts';
import { pastLimit, unclosedQuote } from './faults.ts';

export interface Syntax {
  /** Empty for a file of one column. */
  delimiter: string;
  quote: '"' | "'" | 'none';
  escapes: Escapes;
  /** For fixed-width text: each cell's characters. */
  widths?: number[];
  /** Its lines are padded to their full width, so one that has that many bytes was measured in bytes. */
  mayCountBytes?: boolean;
}

/** Whole lines: `data[start..end]` ends with a line end, and `data` has `SPARE_BYTES` from there on. */
export interface Lines {
  data: Buffer;
  start: number;
  end: number;
  line: number;
  isLast: boolean;
  /** Whether the text so far has a NUL, so that a value may be padded with them. */
  hasNul: boolean;
}

const QUOTED = 1;
const ESCAPED = 2;
const UNFINISHED = -1;
const NO_DATA: Buffer = Buffer.alloc(0);
const NO_POSITIONS = new Int32Array(0);
const NO_VIEW: DataView = new DataView(NO_DATA.buffer);

/**
 * Finds records and their cells, as positions in the input: cell i is `data[starts[i]..ends[i]]`, less its quotes and
 * escapes.
 */
export class Scanner {
  data = NO_DATA;
  view = NO_VIEW;
  starts: Int32Array = NO_POSITIONS;
  ends: Int32Array = NO_POSITIONS;
  /** Non-zero for a cell that was in quotes. */
  quoted: Uint8Array = new Uint8Array(0);
  recordCount = 0;
  /** By record: its first cell, how many cells it had before padding, and the line on which it starts. */
  readonly firstCells: number[] = [];
  readonly cellCounts: number[] = [];
  readonly lines: number[] = [];
  /** By record: the position after its line end. */
  readonly recordEnds: number[] = [];
  /** The first line on which a quoted value held a quote that was not escaped. */
  strayQuoteLine: number | undefined;

  private line = 0;
  private hasStrayQuote = false;
  private readonly delimiter: Buffer;
  /** The delimiter's first byte. A line feed stands in for that of a file of one column. */
  private readonly delimiterStart: number;
  private readonly quote: number;
  private readonly escapes: EscapeList;
  private readonly backslashEscapes: boolean;
  private readonly escapesAll: boolean;
  private readonly syntax: Syntax;
  private readonly width: number;
  private readonly limits: Limits;

  /** Records are padded with empty cells up to `width`. */
  constructor(syntax: Syntax, width: number, limits: Limits) {
    this.delimiter = Buffer.from(syntax.delimiter);
    this.delimiterStart = this.delimiter[0] ?? LF;
    this.quote = syntax.quote === 'none' ? -1 : syntax.quote.charCodeAt(0);
    this.escapes = new EscapeList(syntax.escapes, this.quote, this.delimiterStart);
    this.backslashEscapes = syntax.escapes !== 'none';
    this.escapesAll = syntax.escapes === 'all';
    this.syntax = syntax;
    this.width = width;
    this.limits = limits;
  }

  /** Scans whole records until they come to `maxCells`, and moves `input` past them. Escapes are removed in place. */
  scan(input: Lines, maxCells: number): void {
    if (this.data !== input.data) this.view = new DataView(input.data.buffer, input.data.byteOffset, input.data.length);
    this.data = input.data;
    this.line = input.line;
    this.recordCount = 0;
    const { widths } = this.syntax;
    let cell = 0;
    while (input.start < input.end && cell < maxCells) {
      const next = widths
        ? this.scanFixed(input.start, input.end, cell, widths)
        : this.scanRecord(input.start, input.end, cell);
      if (next === UNFINISHED) {
        if (input.isLast) throw unclosedQuote(this.line);
        if (input.end - input.start > this.limits.maxRecordBytes)
          throw pastLimit(input.line, 'maxRecordBytes', this.limits);
        return;
      }
      this.recordEnds[this.recordCount] = next;
      if (input.hasNul) this.dropNulPadding(cell);
      cell = this.finishRecord(cell, next - input.start, input.line);
      input.start = next;
      input.line = ++this.line;
    }
  }

  text(cell: number): string {
    return this.data.toString('utf8', this.starts[cell], this.ends[cell]);
  }

  /** Whether the cell's bytes have been changed, by removing escapes. */
  hadEscapes(cell: number): boolean {
    return this.quoted[cell] === ESCAPED;
  }

  /** The hot loop: takes the run of cells that have no quotes or padding, up to the line's end. Returns the next. */
  private scanPlainCells(from: number, firstCell: number, delimiter: number): number {
    const { view, quote, starts, ends, quoted } = this;
    const delimiters = fourOf(delimiter);
    let cell = firstCell | 0;
    for (let start = from | 0; cell < starts.length; ) {
      const first = view.getUint8(start);
      if (first === quote || (first <= SPACE && first !== delimiter)) break;
      const end = findStop(view, start, delimiters);
      const stop = view.getUint8(end);
      if (stop !== delimiter && stop !== LF && stop !== CR) break;
      starts[cell] = start;
      ends[cell] = end;
      quoted[cell++] = 0;
      if (stop !== delimiter) break;
      start = end + 1;
    }
    return cell;
  }

  /** It needs no check for the end of the input, which is a line end. */
  private scanRecord(from: number, end: number, firstCell: number): number {
    const { data, view, quote, escapesAll } = this;
    const delimiterLength = this.delimiter.length;
    const delimiter = this.delimiterStart;
    const delimiters = fourOf(delimiter);
    const quotes = fourOf(quote);
    let position = from;
    let cell = firstCell;
    this.escapes.clear();
    for (;;) {
      if (delimiterLength === 1 && !escapesAll && data[position] !== quote) {
        const next = this.scanPlainCells(position, cell, delimiter);
        if (next > cell) {
          cell = next;
          position = this.ends[cell - 1];
          if (data[position] !== delimiter) break;
          position++;
        }
      }
      if (cell === this.starts.length) this.grow(cell - firstCell);
      const start = position;
      let byte = data[position];
      if (byte === quote || (byte <= SPACE && byte !== delimiter && data[this.pastSpaces(position)] === quote)) {
        const first = (byte === quote ? start : this.pastSpaces(start)) + 1;
        position = this.backslashEscapes ? first : findStop(view, first, quotes);
        // Most values in quotes hold nothing that needs a closer look.
        if (data[position] === quote && data[position + 1] === delimiter && delimiterLength === 1)
          this.setCell(cell, first, position++, QUOTED);
        else position = this.scanQuoted(first, position, end, cell);
        if (position === UNFINISHED) return UNFINISHED;
        byte = data[position];
      } else if (escapesAll) {
        position = this.scanEscaped(start, end, cell);
        if (position === UNFINISHED) return UNFINISHED;
        byte = data[position];
      } else {
        for (; ; position++) {
          position = findStop(view, position, delimiters);
          byte = data[position];
          if ((byte === delimiter && delimiterLength === 1) || this.endsCell(position, end)) break;
        }
        this.setCell(cell, start, position, 0);
      }
      cell++;
      if (byte === LF || byte === CR) break;
      position += delimiterLength;
    }
    this.cellCounts[this.recordCount] = cell - firstCell;
    return pastLineEnd(data, position, end);
  }

  /** Cells lose their padding. Whatever follows the last is one more cell, which makes the row a bad one. */
  private scanFixed(from: number, end: number, firstCell: number, widths: readonly number[]): number {
    const { data } = this;
    let lineEnd = from;
    while (data[lineEnd] !== LF && data[lineEnd] !== CR) lineEnd++;
    const countsBytes = this.syntax.mayCountBytes && lineEnd - from === widths.reduce((sum, width) => sum + width);
    let count = 0;
    for (let position = from; position < lineEnd || count === 0; count++) {
      const start = position;
      const width = widths[count] ?? lineEnd - start;
      if (countsBytes) position = Math.min(start + width, lineEnd);
      else for (let left = width; left > 0 && position < lineEnd; left--) position = pastCharacter(data, position);
      position = pastCharacter(data, position - 1);
      const first = skipSpaces(data, start, position);
      if (count === widths.length && first === position) break;
      if (firstCell + count === this.starts.length) this.grow(count);
      this.setCell(firstCell + count, first, trimSpaces(data, first, position), 0);
    }
    this.cellCounts[this.recordCount] = count;
    return pastLineEnd(data, lineEnd, end);
  }

  /** A cell that is not in quotes, and may hold escapes. Returns as `scanQuoted` does. */
  private scanEscaped(start: number, end: number, cell: number): number {
    let flags = 0;
    for (let position = start; position < end; position++) {
      if (this.endsCell(position, end)) {
        this.setCell(cell, start, position, flags);
        return position;
      }
      if (this.data[position] !== BACKSLASH || !this.escapes.isEscapable(this.data[position + 1])) continue;
      flags = ESCAPED;
      this.escapes.add(position);
      if (this.data[++position] === LF) this.line++;
    }
    return UNFINISHED;
  }

  /** Goes on at `from` with a value that starts at `start`. Returns the position of the delimiter or line end after it. */
  private scanQuoted(start: number, from: number, end: number, cell: number): number {
    const { data, view, quote, escapes } = this;
    const quotes = fourOf(quote);
    let lineEnds = 0;
    let flags = QUOTED;
    for (let position = from; position < end; position++) {
      if (!this.backslashEscapes) position = findStop(view, position, quotes);
      const byte = data[position];
      if (byte === LF || byte === CR) {
        position = pastLineEnd(data, position, end) - 1;
        lineEnds++;
      } else if (
        byte === quote ? data[position + 1] === quote : byte === BACKSLASH && escapes.isEscapable(data[position + 1])
      ) {
        flags = ESCAPED;
        escapes.add(position);
        if (data[++position] === LF) lineEnds++;
      } else if (byte === quote) {
        const after = this.pastSpaces(position + 1);
        if (this.endsCell(after, end)) {
          this.setCell(cell, start, position, flags);
          this.line += lineEnds;
          return after;
        }
        // Past a line end, this is more likely the next row's opening quote; past a backslash, an escape.
        if (lineEnds > 0 || data[position - 1] === BACKSLASH) throw unclosedQuote(this.line);
        return this.scanStrayQuotes(start - 1, position, end, cell);
      }
    }
    return UNFINISHED;
  }

  /** Either `"a "big" box"`, whose writer escaped nothing, or `"Big" box`, whose writer quoted nothing. */
  private scanStrayQuotes(opening: number, stray: number, end: number, cell: number): number {
    const { data, quote } = this;
    let isPaired = true;
    let position = stray + 1;
    for (; !(this.endsCell(position, end) && (isPaired || data[position - 1] === quote)); position++) {
      if (data[position] === LF || data[position] === CR) throw unclosedQuote(this.line);
      if (data[position] === quote) isPaired = !isPaired;
    }
    const opensWithQuotation = isPaired && data[stray - 1] !== SPACE && data[stray + 1] === SPACE;
    if (data[position - 1] === quote && !opensWithQuotation) this.setCell(cell, opening + 1, position - 1, QUOTED);
    else this.setCell(cell, opening, position, 0);
    this.hasStrayQuote = true;
    this.strayQuoteLine ??= this.line;
    return position;
  }

  private dropNulPadding(firstCell: number): void {
    const { data, starts, ends } = this;
    for (let cell = firstCell; cell < firstCell + this.cellCounts[this.recordCount]; cell++) {
      while (ends[cell] > starts[cell] && data[ends[cell] - 1] === 0) ends[cell]--;
    }
  }

  /** Returns the next record's first cell. */
  private finishRecord(firstCell: number, byteLength: number, line: number): number {
    const count = this.cellCounts[this.recordCount];
    const { limits } = this;
    if (count > limits.maxColumns) throw pastLimit(line, 'maxColumns', limits);
    if (byteLength > limits.maxRecordBytes) throw pastLimit(line, 'maxRecordBytes', limits);
    if (this.hasStrayQuote && count < this.width) throw unclosedQuote(line);
    let cell = firstCell + count;
    if (this.escapes.count > 0 || byteLength > limits.maxFieldBytes) this.finishCells(firstCell, cell, line);
    for (; cell < firstCell + this.width; cell++) {
      if (cell === this.starts.length) this.grow(0);
      this.setCell(cell, 0, 0, 0);
    }
    this.hasStrayQuote = false;
    this.firstCells[this.recordCount] = firstCell;
    this.lines[this.recordCount++] = line;
    return cell;
  }

  /** Only once a record is whole, since an unfinished one is scanned again. */
  private finishCells(firstCell: number, endCell: number, line: number): void {
    const { starts, ends } = this;
    for (let cell = firstCell; cell < endCell; cell++) {
      if (this.quoted[cell] === ESCAPED) ends[cell] = this.escapes.remove(this.view, starts[cell], ends[cell]);
      if (ends[cell] - starts[cell] > this.limits.maxFieldBytes) {
        throw pastLimit(line, 'maxFieldBytes', this.limits);
      }
    }
  }

  private endsCell(position: number, end: number): boolean {
    const byte = this.data[position];
    if (byte === LF || byte === CR) return true;
    const { delimiter } = this;
    return byte === this.delimiterStart && (delimiter.length === 1 || hasBytesAt(this.data, position, end, delimiter));
  }

  private pastSpaces(from: number): number {
    let position = from;
    const { data, delimiterStart } = this;
    for (let byte = data[position]; (isSpace(byte) || byte === 0) && byte !== delimiterStart; ) byte = data[++position];
    return position;
  }

  private setCell(cell: number, start: number, end: number, flags: number): void {
    this.starts[cell] = start;
    this.ends[cell] = end;
    this.quoted[cell] = flags;
  }

  private grow(cellsInRecord: number): void {
    if (cellsInRecord > this.limits.maxColumns) {
      throw pastLimit(this.line, 'maxColumns', this.limits);
    }
    const { starts, ends, quoted } = this;
    const size = Math.max(128, 2 * starts.length);
    // From Node's pool where it is small, which counts in an archive of many little files.
    const { buffer, byteOffset } = Buffer.allocUnsafe(9 * size);
    this.starts = new Int32Array(buffer, byteOffset, size);
    this.ends = new Int32Array(buffer, byteOffset + 4 * size, size);
    this.quoted = new Uint8Array(buffer, byteOffset + 8 * size, size);
    this.starts.set(starts);
    this.ends.set(ends);
    this.quoted.set(quoted);
  }
}

function pastCharacter(utf8: Uint8Array, start: number): number {
  let position = start + 1;
  while ((utf8[position] & 0xc0) === 0x80) position++;
  return position;
}
