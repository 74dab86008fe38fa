/** In the inner loops, `| 0` spares V8 a check for overflow. */

export const TAB = 0x09;
export const LF = 0x0a;
export const CR = 0x0d;
export const SPACE = 0x20;
export const BACKSLASH = 0x5c;

/** `findStop` reads up to three bytes past a line end, and a file's last line may lack one. */
export const SPARE_BYTES = 4;

/** A byte four times over, for `findStop`. */
export function fourOf(byte: number): number {
  return Math.imul(byte, 0x01010101);
}

/**
 * The next position of a control character up to CR, or of the byte that `wanted` repeats. Testing four bytes at a
 * time halves the cost of a scan: a subtraction borrows from the top bit of just those bytes that are too small.
 */
export function findStop(view: DataView, from: number, wanted: number): number {
  for (let position = from; ; position = (position + 4) | 0) {
    const word = view.getInt32(position, true);
    const difference = word ^ wanted;
    const stops = (((difference - 0x01010101) & ~difference) | ((word - 0x0e0e0e0e) & ~word)) & 0x80808080;
    if (stops !== 0) return (position + firstMarked(stops)) | 0;
  }
}

/** The next position of a byte that is not a digit, found four bytes at a time. */
export function skipDigits(view: DataView, from: number): number {
  for (let position = from; ; position = (position + 4) | 0) {
    const values = view.getInt32(position, true) ^ 0x30303030;
    const stops = (values | (values + 0x06060606)) & 0xf0f0f0f0;
    if (stops !== 0) return (position + firstMarked(stops)) | 0;
  }
}

/** Which of a little-endian word's four bytes is the first that is not zero, or 4. */
export function firstMarked(word: number): number {
  return (32 - Math.clz32(~word & (word - 1))) >> 3;
}

/** The position after the line end (LF, CR or CRLF) that starts at `position`. */
export function pastLineEnd(data: Uint8Array, position: number, end: number): number {
  return data[position] === CR && position + 1 < end && data[position + 1] === LF ? position + 2 : position + 1;
}

/** Tabs pad a value as spaces do. */
export function isSpace(byte: number): boolean {
  return byte === SPACE || byte === TAB;
}

export function skipSpaces(data: Uint8Array, start: number, end: number): number {
  let position = start;
  while (position < end && isSpace(data[position])) position++;
  return position;
}

/** Where `data[start..end]` ends without its trailing spaces. */
export function trimSpaces(data: Uint8Array, start: number, end: number): number {
  let position = end;
  while (position > start && isSpace(data[position - 1])) position--;
  return position;
}

/** Nothing but spaces and line ends. */
export function isBlank(data: Uint8Array, start: number, end: number): boolean {
  for (let position = start; position < end; position++) {
    if (!isSpace(data[position]) && data[position] !== LF && data[position] !== CR) return false;
  }
  return true;
}

export function isAsciiRange(data: Uint8Array, start: number, end: number): boolean {
  let bits = 0;
  for (let position = start; position < end; position++) bits |= data[position];
  return bits < 0x80;
}

export function hasBytesAt(data: Uint8Array, position: number, end: number, bytes: Uint8Array): boolean {
  if (position + bytes.length > end) return false;
  for (let index = 0; index < bytes.length; index++) {
    if (data[position + index] !== bytes[index]) return false;
  }
  return true;
}

/** Whether the bytes at `position` spell `word`, which is lower-case letters, in any case. */
export function hasWordAt(data: Uint8Array, position: number, end: number, word: string): boolean {
  if (position + word.length > end) return false;
  for (let index = 0; index < word.length; index++) {
    if ((data[position + index] | 0x20) !== word.charCodeAt(index)) return false;
  }
  return true;
}

/** Less the runs of NUL that fill a value to a fixed width, which would make text look binary. */
export function withoutNulPadding(bytes: Buffer): Buffer {
  if (!bytes.includes(0)) return bytes;
  const text = bytes.toString('latin1');
  const isPadding = (end: number): boolean => /[,;|\t\r\n"]/.test(text[end] ?? '');
  const rest = text.replace(/\0+/g, (run, at: number) => (isPadding(at + run.length) ? '' : run));
  // A sample can end inside such a run, and a file of lines can be padded to the end of a block.
  const isPadded = rest.length < text.length || /[\r\n]/.test(text);
  let end = rest.length;
  while (isPadded && rest[end - 1] === '\0') end--;
  return Buffer.from(rest.slice(0, end), 'latin1');
}
