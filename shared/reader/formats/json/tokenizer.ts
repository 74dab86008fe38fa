import type { Limits } from '../../options.ts';
import { firstMarked, skipDigits } from '../../text/ascii.ts';
import { deepNestingError, longRecordError, longStringError, syntaxError } from './errors.ts';
import {
  ARRAY,
  closeToken,
  ESCAPED_STRING,
  FALSE,
  FRACTION,
  INTEGER,
  NON_FINITE,
  NULL,
  OBJECT,
  SCIENTIFIC,
  STEP,
  STRING,
  type Tape,
  TRUE,
  writeToken,
} from './tape.ts';
import { codeUnitAt, ESCAPED_BYTES, HEX_VALUES, isSurrogate } from './text.ts';
import type { Window } from './window.ts';

// Byte values are written as numbers, with the character beside them: these are the reader's innermost loops.

/** Thrown inside the tokenizer when the window ends before the record does. */
const UNFINISHED = Symbol('unfinished');
/** Whatever the limits allow, the call stack of those who walk the tokens must hold it. */
const MAX_DEPTH = 500;
/** A value takes far more room in memory than in the file, so a record's values are limited too. */
const BYTES_PER_VALUE = 16;
const MIN_VALUE_LIMIT = 1024 * 1024;
const NO_CONTAINER = -1;

const WORD_KINDS = {
  null: NULL,
  true: TRUE,
  false: FALSE,
  NaN: NON_FINITE,
  Infinity: NON_FINITE,
  '-Infinity': NON_FINITE,
};
/** By first byte. */
const WORDS = new Array<{ letters: number[]; kind: number } | undefined>(256).fill(undefined);
for (const [word, kind] of Object.entries(WORD_KINDS))
  WORDS[word.charCodeAt(0)] = { letters: [...Buffer.from(word)], kind };

export function skipSpace(bytes: Uint8Array, from: number): number {
  let at = from;
  for (let byte = bytes[at]; byte <= 0x20; byte = bytes[++at]) {
    if (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09) break;
  }
  return at;
}

function isDigit(byte: number): boolean {
  return (byte - 0x30) >>> 0 <= 9;
}

/** The next quote, backslash or control character, found four bytes at a time: its top bit is set in `stops`. */
function findStop(view: DataView, from: number): number {
  for (let at = from; ; at = (at + 4) | 0) {
    const word = view.getInt32(at, true);
    const stops = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
    if (stops !== 0) return (at + firstMarked(stops)) | 0;
  }
}

/**
 * Checks one record's syntax and writes its tokens. A comma before a closing bracket is allowed, as it leaves no doubt.
 */
export class Tokenizer {
  private readonly tape: Tape;
  private readonly window: Window;
  private readonly maxDepth: number;
  private readonly maxStringBytes: number;
  private readonly maxValues: number;
  /** How many of the last string's escapes were of surrogates. */
  private surrogates = 0;

  constructor(tape: Tape, limits: Limits) {
    this.tape = tape;
    this.window = tape.window;
    this.maxDepth = Math.min(limits.maxNesting, MAX_DEPTH);
    this.maxStringBytes = limits.maxFieldBytes;
    this.maxValues = Math.max(MIN_VALUE_LIMIT, Math.floor(limits.maxRecordBytes / BYTES_PER_VALUE));
  }

  /** Returns where the record ends, or undefined, having written nothing, if the window ends first. */
  record(start: number): number | undefined {
    try {
      return this.tokens(start);
    } catch (error) {
      if (error !== UNFINISHED) throw error;
      return undefined;
    }
  }

  /**
   * Each turn takes a key if one is due, a value or an opening bracket, and the marks after it. One loop keeps its state
   * in registers, and is twice as fast as functions that call each other. An open container's detail is its parent.
   */
  private tokens(start: number): number {
    const { tape, window } = this;
    const { view } = window;
    let { cells, length } = tape;
    const maxLength = length + this.maxValues * STEP;
    let container = NO_CONTAINER;
    let closer = 0;
    let depth = 0;
    for (let at = start; ; ) {
      if (length + 2 * STEP > cells.length) cells = tape.grow();
      if (closer === 0x7d /* } */) {
        if (view.getUint8(at) !== 0x22 /* " */) this.fail(at, 'a key in double quotes');
        at = this.string(view, at + 1, cells, length);
        length += STEP;
        if (view.getUint8(at) !== 0x3a /* : */) at = this.colon(at);
        at = this.pastSpace(view, at + 1);
      }

      const byte = view.getUint8(at);
      const opens = (byte | 0x20) === 0x7b; /* { or [ */
      if (byte === 0x22) at = this.string(view, at + 1, cells, length);
      else if (isDigit(byte)) at = this.number(view, at, at, cells, length);
      else if (!opens) at = this.signedOrWord(at, cells, length);
      else {
        if (++depth > this.maxDepth) throw deepNestingError(window.placeOf(at), this.maxDepth);
        writeToken(cells, length, byte === 0x7b ? OBJECT : ARRAY, at++, 0, container);
        container = length;
        closer = byte + 2;
      }
      length += STEP;

      for (let needsComma = !opens; ; needsComma = true) {
        if (container === NO_CONTAINER) {
          tape.length = length;
          return at;
        }
        at = this.pastSpace(view, at);
        if (needsComma && view.getUint8(at) === 0x2c) {
          if (length > maxLength) this.failForValues(start);
          at = this.pastSpace(view, at + 1);
        } else if (needsComma && view.getUint8(at) !== closer)
          this.fail(at, `a comma or ${String.fromCharCode(closer)}`);
        if (view.getUint8(at) !== closer) break;
        container = closeToken(cells, container, ++at, length);
        closer = container !== NO_CONTAINER && cells[container] === OBJECT ? 0x7d : 0x5d /* ] */;
        depth--;
      }
    }
  }

  private pastSpace(view: DataView, at: number): number {
    return view.getUint8(at) > 0x20 ? at : skipSpace(this.window.bytes, at);
  }

  private colon(from: number): number {
    const at = skipSpace(this.window.bytes, from);
    if (this.window.bytes[at] !== 0x3a) this.fail(at, 'a colon');
    return at;
  }

  /** Like `number` and `signedOrWord`, it writes a token and returns the position after it. */
  private string(view: DataView, start: number, cells: Int32Array, token: number): number {
    let end = findStop(view, start);
    let kind = STRING;
    let surrogates = 0;
    if (view.getUint8(end) !== 0x22) {
      end = this.closingQuote(end);
      kind = ESCAPED_STRING;
      surrogates = this.surrogates;
    }
    if (end - start > this.maxStringBytes) throw longStringError(this.window.placeOf(start - 1), this.maxStringBytes);
    writeToken(cells, token, kind, start, end, surrogates);
    return end + 1;
  }

  private closingQuote(firstEscape: number): number {
    const { view } = this.window;
    let at = firstEscape;
    this.surrogates = 0;
    while (view.getUint8(at) !== 0x22) at = findStop(view, this.escape(at));
    return at;
  }

  private escape(at: number): number {
    const { bytes } = this.window;
    if (bytes[at] !== 0x5c /* \ */) this.fail(at, 'a closing quote, or a backslash escape for a control character');
    if (ESCAPED_BYTES[bytes[at + 1]] !== 0) return at + 2;
    if (bytes[at + 1] !== 0x75 /* u */) this.fail(at + 1, 'one of " \\ / b f n r t u after the backslash');
    const unit = codeUnitAt(bytes, at);
    if (unit < 0) {
      let digit = at + 2;
      while (HEX_VALUES[bytes[digit]] >= 0) digit++;
      this.fail(digit, 'four hexadecimal digits after \\u');
    }
    if (isSurrogate(unit)) this.surrogates++;
    return at + 6;
  }

  private number(view: DataView, start: number, firstDigit: number, cells: Int32Array, token: number): number {
    const wholeEnd = this.digits(view, firstDigit);
    if (view.getUint8(firstDigit) === 0x30 && wholeEnd > firstDigit + 1)
      this.fail(start, 'a number with no leading zero');
    let kind = INTEGER;
    let at = wholeEnd;
    if (view.getUint8(at) === 0x2e /* . */) {
      kind = FRACTION;
      at = this.digits(view, at + 1);
    }
    if ((view.getUint8(at) | 0x20) === 0x65 /* e or E */) {
      kind = SCIENTIFIC;
      at = this.exponent(view, at + 1);
    }
    writeToken(cells, token, kind, start, at, wholeEnd);
    return at;
  }

  private exponent(view: DataView, start: number): number {
    const isSigned = view.getUint8(start) === 0x2b /* + */ || view.getUint8(start) === 0x2d; /* - */
    return this.digits(view, isSigned ? start + 1 : start);
  }

  private digits(view: DataView, start: number): number {
    const end = skipDigits(view, start);
    if (end === start) this.fail(start, 'a digit');
    return end;
  }

  private signedOrWord(start: number, cells: Int32Array, token: number): number {
    const { bytes, view, length } = this.window;
    const first = bytes[start];
    if (first === 0x2d && bytes[start + 1] !== 0x49 /* I */) return this.number(view, start, start + 1, cells, token);
    const word = WORDS[first];
    if (word === undefined) this.fail(start, 'a value');
    const { letters, kind } = word;
    for (let index = 1; index < letters.length; index++) {
      if (bytes[start + index] !== letters[index]) this.fail(start + index < length ? start : length, 'a value');
    }
    writeToken(cells, token, kind, start, start + letters.length, 0);
    return start + letters.length;
  }

  private fail(at: number, expected: string): never {
    throw at >= this.window.length ? UNFINISHED : syntaxError(this.window, at, expected);
  }

  private failForValues(recordStart: number): never {
    throw longRecordError(this.window.placeOf(recordStart), `holds more than ${this.maxValues} keys and values`);
  }
}
