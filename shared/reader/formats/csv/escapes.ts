import { BACKSLASH, CR, LF } from '../../text/ascii.ts';

/**
 * What a backslash escapes. `quotes`: inside quotes, a quote or a backslash. `all`: as in database dumps, also a
 * delimiter or a line end, in quotes or not, and `\n` is a line break. A doubled quote is a quote in any case.
 */
export type Escapes = 'none' | 'quotes' | 'all';

/** The letters that PostgreSQL and MySQL put after a backslash. Others, such as the `N` of a null, stay as written. */
const CONTROLS = new Map(
  Object.entries({ n: LF, r: CR, t: 9, b: 8, f: 12, v: 11, 0: 0 }).map(([letter, byte]) => [
    letter.charCodeAt(0),
    byte,
  ]),
);
/** By the second byte of an escape, the byte that it stands for. */
const UNESCAPED = Uint8Array.from({ length: 256 }, (_, byte) => CONTROLS.get(byte) ?? byte);
const NO_POSITIONS = new Int32Array(0);

/** The escapes of one record. They are noted as it is scanned, and removed once it is known to be whole. */
export class EscapeList {
  count = 0;
  private positions = NO_POSITIONS;
  /** The first that has not been passed in removing. */
  private next = 0;
  private readonly escapes: Escapes;
  private readonly quote: number;
  private readonly delimiter: number;

  constructor(escapes: Escapes, quote: number, delimiter: number) {
    this.escapes = escapes;
    this.quote = quote;
    this.delimiter = delimiter;
  }

  clear(): void {
    this.count = this.next = 0;
  }

  /** Whether a backslash escapes this byte. */
  isEscapable(byte: number): boolean {
    if (this.escapes === 'none') return false;
    if (byte === this.quote || byte === BACKSLASH) return true;
    return this.escapes === 'all' && (byte === LF || byte === CR || byte === this.delimiter || CONTROLS.has(byte));
  }

  /** Takes the position of the first of an escape's two bytes. */
  add(position: number): void {
    if (this.count === this.positions.length) this.grow();
    this.positions[this.count++] = position;
  }

  /** Closes up a cell's text in place, and returns its new end. Cells must come in order, and have an escape. */
  remove(view: DataView, start: number, end: number): number {
    const { positions, count } = this;
    let index = this.next;
    while (positions[index] < start) index++;
    let written = positions[index];
    for (let position = written; position < end; ) {
      const until = ++index < count ? Math.min(positions[index], end) : end;
      view.setUint8(written, UNESCAPED[view.getUint8(position + 1)]);
      written = moveBack(view, written + 1, position + 2, until);
      position = until;
    }
    this.next = index;
    return written;
  }

  private grow(): void {
    const positions = new Int32Array(Math.max(16, 2 * this.count));
    positions.set(this.positions);
    this.positions = positions;
  }
}

/** Returns the end of the moved bytes. For so few, `copyWithin` costs more to call than this does to run. */
function moveBack(view: DataView, target: number, start: number, end: number): number {
  const count = end - start;
  if (count < 4) {
    for (let done = 0; done < count; done++) view.setUint8(target + done, view.getUint8(start + done));
  } else {
    const last = view.getInt32(end - 4, true);
    for (let done = 0; done < count - 4; done += 4)
      view.setInt32(target + done, view.getInt32(start + done, true), true);
    view.setInt32(target + count - 4, last, true);
  }
  return target + count;
}
