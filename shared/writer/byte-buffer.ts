const NO_BYTES = Buffer.alloc(0);
const NO_VIEW = new DataView(NO_BYTES.buffer);
const MIN_CAPACITY = 64;
/** Past this length a call into the runtime beats a loop. */
const LONG_COPY = 192;

export function viewOf(bytes: ArrayBufferView): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** Bytes that grow at their end. `bytes` and `view` are replaced as they do, and start on an 8-byte boundary. */
export class ByteBuffer {
  bytes: Buffer = NO_BYTES;
  view: DataView = NO_VIEW;
  length = 0;

  /** Makes room for `count` more bytes. */
  reserve(count: number): void {
    if (this.length + count > this.bytes.length) this.grow(this.length + count);
  }

  private grow(needed: number): void {
    const bytes = Buffer.allocUnsafe(Math.max(MIN_CAPACITY, needed, this.bytes.length * 2));
    if (this.length > 0) bytes.set(this.contents());
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  /** Empties it, and keeps its room only if much of that was in use: no column holds on to what it once needed. */
  clear(): void {
    if (this.bytes.length > 3 * this.length + MIN_CAPACITY) {
      this.bytes = NO_BYTES;
      this.view = NO_VIEW;
    }
    this.length = 0;
  }

  /** Valid until the next write. */
  contents(): Uint8Array {
    return new Uint8Array(this.bytes.buffer, this.bytes.byteOffset, this.length);
  }

  /** The contents as 32-bit words. */
  words(): Int32Array {
    return new Int32Array(this.bytes.buffer, this.bytes.byteOffset, this.length >> 2);
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.length++] = value;
  }

  repeat(value: number, count: number): void {
    this.reserve(count);
    this.bytes.fill(value, this.length, this.length + count);
    this.length += count;
  }

  int32(value: number): void {
    this.reserve(4);
    this.view.setInt32(this.length, value, true);
    this.length += 4;
  }

  varint(value: number): void {
    this.reserve(8);
    let rest = value;
    for (; rest > 0x7f; rest = Math.floor(rest / 0x80)) this.bytes[this.length++] = (rest & 0x7f) | 0x80;
    this.bytes[this.length++] = rest;
  }

  append(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** Appends part of `source`, without making an object for a short one. */
  copy(source: DataView, start: number, end: number): void {
    const count = end - start;
    if (count > LONG_COPY) {
      this.append(new Uint8Array(source.buffer, source.byteOffset + start, count));
      return;
    }
    this.reserve(count);
    const { view, length } = this;
    if (count < 8) {
      for (let done = 0; done < count; done++) view.setUint8(length + done, source.getUint8(start + done));
    } else {
      // The last eight bytes may overlap those before them.
      for (let done = 0; done < count; done += 8) {
        const at = Math.min(done, count - 8);
        view.setInt32(length + at, source.getInt32(start + at, true), true);
        view.setInt32(length + at + 4, source.getInt32(start + at + 4, true), true);
      }
    }
    this.length = length + count;
  }

  text(value: string): void {
    this.reserve(value.length > LONG_COPY ? Buffer.byteLength(value) : value.length * 3);
    const { bytes, length } = this;
    let ascii = 0;
    if (value.length <= 24) {
      for (; ascii < value.length; ascii++) {
        const code = value.charCodeAt(ascii);
        if (code >= 0x80) break;
        bytes[length + ascii] = code;
      }
    }
    this.length += ascii === value.length ? ascii : bytes.write(value, length);
  }
}
