import { Window } from './window.ts';

export const NULL = 0;
export const FALSE = 1;
export const TRUE = 2;
export const INTEGER = 3;
/** A numeral with a point and no exponent. */
export const FRACTION = 4;
export const SCIENTIFIC = 5;
/** `NaN`, `Infinity` or `-Infinity`, as Python writes them. */
export const NON_FINITE = 6;
export const STRING = 7;
export const ESCAPED_STRING = 8;
export const ARRAY = 9;
export const OBJECT = 10;

/** From a token to the one after it; from a container to its first child; from a key to its value. */
export const STEP = 4;

/**
 * The whole records of a window, checked and flattened into tokens in the order of the text. A token is an index into
 * `cells`, which hold its kind, start, end and one detail. An object's children are its keys and values in turn.
 */
export class Tape {
  readonly window = new Window();
  cells = new Int32Array(256);
  length = 0;

  kind(token: number): number {
    return this.cells[token];
  }

  /** An offset in the window. A string's span leaves out its quotes. */
  start(token: number): number {
    return this.cells[token + 1];
  }

  end(token: number): number {
    return this.cells[token + 2];
  }

  /** Where a numeral's whole part ends. */
  wholeEnd(token: number): number {
    return this.cells[token + 3];
  }

  /** Whether a string has an escape for half of a surrogate pair. */
  hasSurrogates(token: number): boolean {
    return this.cells[token + 3] > 0;
  }

  /** The token after this one and all that it contains. */
  after(token: number): number {
    return this.cells[token] >= ARRAY ? this.cells[token + 3] : token + STEP;
  }

  placeOf(token: number): string {
    return this.window.placeOf(this.start(token) - Number(isString(this.kind(token))));
  }

  /** Returns the new `cells`. */
  grow(): Int32Array<ArrayBuffer> {
    const cells = new Int32Array(this.cells.length * 2);
    cells.set(this.cells);
    this.cells = cells;
    return cells;
  }
}

export function writeToken(
  cells: Int32Array,
  token: number,
  kind: number,
  start: number,
  end: number,
  detail: number,
): void {
  cells[token] = kind;
  cells[(token + 1) | 0] = start;
  cells[(token + 2) | 0] = end;
  cells[(token + 3) | 0] = detail;
}

/** Ends a container, whose children reach up to the token `after`. Returns the detail that it had while it was open. */
export function closeToken(cells: Int32Array, token: number, end: number, after: number): number {
  const detail = cells[token + 3];
  cells[token + 2] = end;
  cells[token + 3] = after;
  return detail;
}

export function isString(kind: number): boolean {
  return kind === STRING || kind === ESCAPED_STRING;
}
