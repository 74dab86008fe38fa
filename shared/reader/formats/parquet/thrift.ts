/** Thrift's compact protocol, in which Parquet writes its footer and page headers. */
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { ByteCursor } from '../binary/cursor.ts';
import { damaged } from '../binary/damage.ts';

/** As hyparquet decodes it: the field with id 3 is `field_3`. */
export type Struct = Record<`field_${number}`, unknown>;

const [TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, STRUCT] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 12];
const MAX_DEPTH = 16;
const KEYS = Array.from({ length: 32 }, (_, id) => `field_${id}` as const);

/**
 * hyparquet allocates whatever length a list claims, at any depth, so a few damaged bytes could exhaust memory. The
 * struct is therefore stepped over first, which proves that all it claims is there.
 */
export function readStruct(input: ByteCursor): Struct {
  const offset = input.position;
  skipStruct(input, 0);
  return deserializeTCompactProtocol({ view: input.view, offset });
}

/**
 * Reads structs a field at a time, and makes nothing of the fields that are skipped. A footer has a struct for each
 * column of each row group, and decoding those whole with hyparquet takes several times as long.
 *
 * After `field`, call exactly one of the other methods. Each skips a value that is not of its type.
 */
export class FieldReader {
  readonly #input: ByteCursor;
  /** Of the value that comes next. */
  #type: number;

  constructor(input: ByteCursor, type = STRUCT) {
    this.#input = input;
    this.#type = type;
  }

  /** Whether the value is a struct. If so, `field(0)` gives its first field. */
  opensStruct(): boolean {
    if (this.#type === STRUCT) return true;
    this.skip();
    return false;
  }

  /** The id of the field that follows the one with this id; undefined at the struct's end. */
  field(previousId: number): number | undefined {
    const header = this.#input.byte();
    if (header === 0) return undefined;
    this.#type = header & 15;
    return header >> 4 ? previousId + (header >> 4) : this.#input.zigzag();
  }

  /** 64-bit integers become numbers too: Parquet uses them only for counts and offsets. */
  number(): number | undefined {
    const type = this.#type;
    return type === I64 || type === I32 || type === I16 ? this.#input.zigzag() : this.skip();
  }

  bytes(): Uint8Array | undefined {
    return this.#type === BINARY ? this.#input.take(this.#input.varint()) : this.skip();
  }

  /** `readItem` must take one value, as after `field`. */
  list<Item>(readItem: (input: FieldReader) => Item): Item[] | undefined {
    if (this.#type !== LIST) return this.skip();
    const header = this.#input.byte();
    const count = header >> 4 === 15 ? this.#input.varint() : header >> 4;
    // Unlike a field, a boolean in a list takes a byte.
    const type = (header & 15) === TRUE || (header & 15) === FALSE ? BYTE : header & 15;
    const items: Item[] = [];
    while (items.length < count) {
      this.#type = type;
      items.push(readItem(this));
    }
    return items;
  }

  /** The whole value, decoded, if it is a struct. */
  struct(): Struct | undefined {
    return this.opensStruct() ? readStruct(this.#input) : undefined;
  }

  /** The bytes that encode the value. They are not looked into if they are the same as `likely`, an earlier list's. */
  encodedList(likely: Uint8Array | undefined): Uint8Array | undefined {
    if (this.#type !== LIST) return this.skip();
    const { bytes, position } = this.#input;
    if (likely && Buffer.compare(likely, bytes.subarray(position, position + likely.length)) === 0) {
      this.#input.skip(likely.length);
      return likely;
    }
    this.skip();
    return bytes.subarray(position, this.#input.position);
  }

  skip(): undefined {
    if (this.#type !== TRUE && this.#type !== FALSE) skipValue(this.#input, this.#type, 0);
  }
}

/** What `encodedList` gave, as structs; undefined if it holds anything else. */
export function decodeStructs(encoded: Uint8Array): Struct[] | undefined {
  const items = new FieldReader(new ByteCursor(encoded), LIST).list((input) => input.struct());
  return items?.every((item) => item !== undefined) ? items : undefined;
}

function skipStruct(input: ByteCursor, depth: number): void {
  for (let header = input.byte(); header !== 0; header = input.byte()) {
    if (header >> 4 === 0) input.varint();
    const type = header & 15;
    // A boolean field's value is its type.
    if (type !== TRUE && type !== FALSE) skipValue(input, type, depth + 1);
  }
}

function skipValue(input: ByteCursor, type: number, depth: number): void {
  if (depth > MAX_DEPTH) damaged('the metadata nests too deeply');
  if (type === I32 || type === I64 || type === I16) input.varint();
  else if (type === BINARY) input.skip(input.varint());
  else if (type === STRUCT) skipStruct(input, depth);
  else if (type === LIST) {
    const header = input.byte();
    let left = header >> 4 === 15 ? input.varint() : header >> 4;
    while (left-- > 0) skipValue(input, header & 15, depth + 1);
  } else if (type === TRUE || type === FALSE || type === BYTE) input.byte();
  else if (type === DOUBLE) input.skip(8);
  else damaged('the metadata is malformed');
}

export function valueAt(struct: Struct, id: number): unknown {
  return struct[KEYS[id]];
}

export function numberAt(struct: Struct, id: number): number | undefined {
  const value = valueAt(struct, id);
  return typeof value === 'number' ? value : typeof value === 'bigint' ? Number(value) : undefined;
}

export function countAt(struct: Struct, id: number, what: string): number {
  return asCount(numberAt(struct, id), what);
}

/** A required size, count or offset. */
export function asCount(value: number | undefined, what: string): number {
  return value !== undefined && Number.isSafeInteger(value) && value >= 0 ? value : damaged(`${what} is not valid`);
}

export function bytesAt(struct: Struct, id: number): Uint8Array | undefined {
  const value = valueAt(struct, id);
  return value instanceof Uint8Array ? value : undefined;
}

export function structAt(struct: Struct, id: number): Struct | undefined {
  const value = valueAt(struct, id);
  return isStruct(value) ? value : undefined;
}

/** The id of a union's one field. */
export function memberOf(union: unknown): number | undefined {
  return isStruct(union) ? KEYS.findIndex((key) => key in union) : undefined;
}

function isStruct(value: unknown): value is Struct {
  return value?.constructor === Object;
}
