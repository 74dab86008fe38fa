import { isUtf8 } from 'node:buffer';
import { BadDataError } from '../../../errors.ts';
import type { Limits } from '../../options.ts';
import type { RecordFilter } from './checks.ts';
import { cutOffError, longRecordError, syntaxError } from './errors.ts';
import { STRING, Tape } from './tape.ts';
import { skipSpace, Tokenizer } from './tokenizer.ts';
import type { Window } from './window.ts';
import { WrapperWalker } from './wrapper.ts';

/** Small enough to stay in the processor's cache while it is tokenized and converted. */
export const WINDOW_BYTES = 256 * 1024;
/** Long records get a larger window, up to this size, since each batch has a cost for every column. */
const MAX_WINDOW_BYTES = 8 * WINDOW_BYTES;
const WINDOW_RECORDS = 128;
/**
 * The last few records wait for the next bytes, so that the tokenizer seldom meets the window's end. V8 compiles it
 * again for each new place at which it does.
 */
const MAX_DEFERRED_BYTES = 16 * 1024;
const COMMA = 0x2c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const CLOSING_MARKS = [0x7d /* } */, CLOSE_ARRAY, 0x22 /* " */];
/** JSON text sequences start each record with this. */
const RECORD_SEPARATOR = 0x1e;
const BYTE_ORDER_MARK = 0xefbbbf;

/** What may come next at the top of the file. */
type Expecting = 'record' | 'record or comma' | 'element' | 'comma or end';

/**
 * Finds the records of a file of UTF-8: the values at its top, or the elements of those that are arrays; or, given a
 * path, the rows that lie there in each wrapper.
 */
export class RecordScanner {
  /** How many arrays have been split into records. */
  arrayCount = 0;
  private readonly tape = new Tape();
  private readonly window = this.tape.window;
  private readonly tokenizer: Tokenizer;
  private readonly limits: Limits;
  private readonly splitArrays: boolean;
  private readonly filter: RecordFilter;
  private expecting: Expecting = 'record';
  private readonly wrapper: WrapperWalker | undefined;
  private lastRecordBytes = 0;
  private isLast = false;

  constructor(limits: Limits, splitArrays: boolean, filter: RecordFilter, path?: string) {
    this.filter = filter;
    this.limits = limits;
    this.splitArrays = splitArrays;
    this.tokenizer = new Tokenizer(this.tape, limits);
    const reader = { value: (at: number) => this.value(at), row: (at: number) => this.row(at) };
    this.wrapper = path === undefined ? undefined : new WrapperWalker(path, this.tape, reader, limits);
  }

  /** Gives the same tape again and again, each time with the next whole records. */
  async *scan(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Tape> {
    const { window } = this;
    let wanted = 1;
    let received = 0;
    for await (const chunk of chunks) {
      for (let start = 0; start < chunk.length; start += WINDOW_BYTES) {
        window.append(chunk.subarray(start, start + WINDOW_BYTES));
        if (window.length < wanted) continue;
        received += window.length;
        yield* this.drain();
        // An unfinished record is scanned again from its start, so waiting for twice as much keeps the work linear.
        const retryAt = Math.min(2 * window.length, this.limits.maxRecordBytes + 1);
        const roomy = Math.min(Math.max(WINDOW_BYTES, WINDOW_RECORDS * this.lastRecordBytes), MAX_WINDOW_BYTES);
        wanted = Math.max(retryAt, Math.min(received, roomy));
      }
    }
    this.isLast = true;
    yield* this.drain();
    if (window.length > 0) throw cutOffError(window, `the record that starts at ${window.placeOf(0)}`);
    if (!this.isAtTop()) throw cutOffError(window, 'its top-level array');
    if (this.wrapper?.isInside()) throw cutOffError(window, 'the wrapper around its rows');
  }

  /** Takes every whole record out of the window, which after a long record can take several tapes. */
  private *drain(): Iterable<Tape> {
    const { tape, window } = this;
    for (let used = MAX_WINDOW_BYTES; used >= MAX_WINDOW_BYTES && window.length > 0; window.drop(used)) {
      used = this.fillTape();
      if (tape.length > 0) yield tape;
    }
  }

  /** Returns how many bytes it is done with. */
  private fillTape(): number {
    const { window } = this;
    this.tape.length = 0;
    let at = skipSpace(window.bytes, 0);
    while (at < window.length && at < MAX_WINDOW_BYTES) {
      const end = this.step(at);
      if (end === undefined) break;
      at = skipSpace(window.bytes, end);
      if (window.length - at < Math.min(4 * this.lastRecordBytes, MAX_DEFERRED_BYTES) && !this.isLast) break;
    }
    checkUtf8(window, at);
    return at;
  }

  private isAtTop(): boolean {
    return this.expecting === 'record' || this.expecting === 'record or comma';
  }

  /** Takes one record or one mark between records. Returns its end, or undefined if more bytes are needed. */
  private step(at: number): number | undefined {
    const { window, expecting, wrapper, isLast } = this;
    if (wrapper?.isInside()) return wrapper.step(at);
    const byte = window.bytes[at];
    if (this.isAtTop()) {
      if (byte === OPEN_ARRAY && this.splitArrays && !wrapper) {
        this.arrayCount++;
        return this.move(at + 1, 'element');
      }
      if (byte === RECORD_SEPARATOR || (byte === COMMA && expecting !== 'record')) return this.move(at + 1, 'record');
      // Files that were joined end to end keep their marks.
      if (window.view.getUint32(at) >>> 8 === BYTE_ORDER_MARK) return at + 3;
      if (byte === BYTE_ORDER_MARK >> 16 && at + 3 > window.length && !isLast) return undefined;
    } else if (byte === CLOSE_ARRAY) {
      return this.move(at + 1, 'record or comma');
    } else if (expecting === 'comma or end') {
      if (byte !== COMMA) throw syntaxError(window, at, 'a comma or ]');
      return this.move(at + 1, 'element');
    }
    if (!wrapper) return this.record(at);
    this.expecting = 'record or comma';
    return wrapper.step(at);
  }

  private record(start: number): number | undefined {
    const { window } = this;
    const end = this.row(start);
    if (end === undefined) return undefined;
    if (!this.isAtTop()) return this.move(end, 'comma or end');
    // `1,5` is not two records.
    const isBare = !CLOSING_MARKS.includes(window.bytes[end - 1]);
    if (isBare && window.bytes[end] > 0x20) throw syntaxError(window, end, 'the end of the line');
    return this.move(end, isBare ? 'record' : 'record or comma');
  }

  private row(start: number): number | undefined {
    const token = this.tape.length;
    const end = this.value(start);
    if (end === undefined) return undefined;
    this.lastRecordBytes = end - start;
    this.filter.check(this.tape, token, start, end);
    return end;
  }

  private value(start: number): number | undefined {
    const { tape, window } = this;
    const token = tape.length;
    const end = this.tokenizer.record(start);
    if ((end ?? window.length) - start > this.limits.maxRecordBytes) {
      throw longRecordError(window.placeOf(start), `is longer than ${this.limits.maxRecordBytes} bytes`);
    }
    // A bare number or word has no closing mark, so it may go on in the next chunk.
    if (end !== window.length || this.isLast || tape.kind(token) >= STRING) return end;
    tape.length = token;
    return undefined;
  }

  private move(to: number, expecting: Expecting): number {
    this.expecting = expecting;
    return to;
  }
}

export function checkUtf8(window: Window, end: number, start = 0): void {
  const bytes = window.bytes.subarray(start, end);
  if (isUtf8(bytes)) return;
  const mended = Buffer.from(bytes.toString());
  let offset = bytes.findIndex((byte, index) => byte !== mended[index]);
  while ((mended[offset] & 0xc0) === 0x80) offset--;
  throw new BadDataError(
    `the text at ${window.placeOf(start + offset)} is not valid UTF-8`,
    `Deliver it as UTF-8, or name its encoding in the table's config, for example "encoding: windows-1252".`,
  );
}
