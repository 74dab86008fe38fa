import { type BigIntStats, closeSync, constants, fstatSync, openSync, read, readSync, statSync } from 'node:fs';
import { promisify } from 'node:util';
import { isAbsence, pathOf, pathOnDisk } from './folder-path.ts';
import {
  ObjectChangedError,
  type ObjectInfo,
  ObjectMissingError,
  ObjectUnavailableError,
  type ReadOptions,
} from './store.ts';

const readAsync = promisify(read);

/** Up to this size, a blocking read costs less than a trip to the thread pool. */
const BLOCKING_READ_BYTES = 256 * 1024;
const MAX_READ_BYTES = 1024 ** 3;

/** What is at `path`, with links followed. */
export function statPath(path: string): BigIntStats | undefined {
  try {
    return statSync(pathOnDisk(path), { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
}

/** Only regular files are objects: opening a FIFO or a device could block, or disturb whoever uses it. */
export function statFile(path: string): BigIntStats | undefined {
  const stats = statPath(path);
  return stats?.isFile() ? stats : undefined;
}

/** The change time is included because, unlike the modification time, no program can set it back. */
export function etagOf({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return [ino.toString(36), size.toString(36), mtimeNs.toString(36), ctimeNs.toString(36)].join('-');
}

export function infoOf(url: string, stats: BigIntStats): ObjectInfo {
  return { url, size: Number(stats.size), etag: etagOf(stats), modifiedMs: Number(stats.mtimeMs) };
}

/** A range of one version of a file, open for reading from its start to its end. */
export class FileReader {
  readonly etag: string;
  readonly #url: string;
  readonly #descriptor: number;
  readonly #opened: BigIntStats;
  readonly #end: number;
  #position: number;

  constructor(url: string, { range, ifMatch }: ReadOptions) {
    this.#url = url;
    this.#descriptor = openFile(url, ifMatch !== undefined);
    try {
      this.#opened = fstatSync(this.#descriptor, { bigint: true });
      if (!this.#opened.isFile()) throw new ObjectMissingError(url);
      this.etag = etagOf(this.#opened);
      if (ifMatch !== undefined && ifMatch !== this.etag) throw new ObjectChangedError(url);
    } catch (error) {
      this.close();
      throw error;
    }
    this.#position = range?.start ?? 0;
    this.#end = Math.min(range?.end ?? Infinity, Number(this.#opened.size));
  }

  get remaining(): number {
    return Math.max(0, this.#end - this.#position);
  }

  /** The next bytes, checked after they are read, so that none of another version is ever handed out. */
  async next(limit: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(Buffer.allocUnsafeSlow(Math.min(limit, this.remaining)).buffer);
    for (let filled = 0; filled < bytes.length; ) {
      const length = Math.min(bytes.length - filled, MAX_READ_BYTES);
      const count =
        length <= BLOCKING_READ_BYTES
          ? readSync(this.#descriptor, bytes, filled, length, this.#position)
          : (await readAsync(this.#descriptor, bytes, filled, length, this.#position)).bytesRead;
      if (count === 0) throw new ObjectChangedError(this.#url);
      filled += count;
      this.#position += count;
    }
    if (this.#wasChangedInPlace()) throw new ObjectChangedError(this.#url);
    return bytes;
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #wasChangedInPlace(): boolean {
    const now = fstatSync(this.#descriptor, { bigint: true });
    const opened = this.#opened;
    // Being replaced or deleted moves the change time too, yet leaves the open file as it was.
    const touched = now.ctimeNs !== opened.ctimeNs && now.nlink > 0n;
    return touched || now.size !== opened.size || now.mtimeNs !== opened.mtimeNs;
  }
}

function openFile(url: string, wasSeenAsFile: boolean): number {
  const path = pathOf(url);
  try {
    if (!wasSeenAsFile && !statFile(path)) throw new ObjectMissingError(url);
    // No manifest or query could name such a file.
    if (pathOnDisk(path) !== path) throw new ObjectUnavailableError(`The name of ${url} is not UTF-8`, 'Rename it.');
    return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    throw isAbsence(error) ? new ObjectMissingError(url) : error;
  }
}
