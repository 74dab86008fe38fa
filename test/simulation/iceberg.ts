/** Follows each table's version hint as an Iceberg reader would, down to the URLs of its files. */
import assert from 'node:assert/strict';
import { inflateRawSync } from 'node:zlib';
import { LAKE, type World } from './world.ts';

const HINT = '/_iceberg/metadata/version-hint.text';

export interface IcebergTable {
  metadataUrl: string;
  fields: { name: string; type: string }[];
  /** Oldest first. */
  snapshots: { dataFiles: string[] }[];
}

export class IcebergReader {
  readonly #world: World;
  /** By the URL of a hint: the highest version that it has named. */
  readonly #versions = new Map<string, number>();

  constructor(world: World) {
    this.#world = world;
  }

  /** Called at every change: a hint only moves forward, and no snapshot that it leads to ever lacks a file of the lake. */
  async watch(changed: string): Promise<void> {
    const { objects } = this.#world.store;
    const table = changed.startsWith(`${LAKE}/`) ? changed.slice(LAKE.length + 1).split('/')[0] : undefined;
    const isHint = changed.endsWith(HINT);
    // The metadata files of a table that is being withdrawn go one by one.
    if (!table || (objects.has(changed) && !isHint) || changed.endsWith('.metadata.json')) return;
    const version = this.#version(table);
    if (version === undefined) return;
    assert.ok(version >= (this.#versions.get(table) ?? 0), `The version hint of ${table} went back to ${version}`);
    this.#versions.set(table, version);
    const state = objects.get(`${LAKE}/${table}/_landfall/iceberg.json`);
    const isWithdrawing = !state || !JSON.parse(Buffer.from(state.bytes).toString()).table;
    if ((!isHint || isWithdrawing) && !objects.has(metadataUrl(table, version))) return;
    for (const { dataFiles } of this.read(table)?.snapshots ?? []) {
      for (const url of dataFiles.filter((file) => file.startsWith(LAKE))) this.#bytes(url);
    }
  }

  read(table: string): IcebergTable | undefined {
    const version = this.#version(table);
    if (version === undefined || this.#isWithdrawn(table)) return undefined;
    const metadata = JSON.parse(this.#bytes(metadataUrl(table, version)).toString());
    return {
      metadataUrl: metadataUrl(table, version),
      fields: metadata.schemas.find((schema) => schema['schema-id'] === metadata['current-schema-id']).fields,
      snapshots: metadata.snapshots.map(({ 'manifest-list': list }) => {
        const manifests = this.#find(list, /s3:\/\/.*?\.avro/gs);
        const dataFiles = manifests.flatMap((url) => this.#find(url, /s3:\/\/.*?(?=.PARQUET)/gs));
        return { dataFiles };
      }),
    };
  }

  #version(table: string): number | undefined {
    const hint = this.#world.store.objects.get(`${LAKE}/${table}${HINT}`);
    return hint && Number(Buffer.from(hint.bytes).toString());
  }

  /** Its hint stays, but no reader finds a version to open. */
  #isWithdrawn(table: string): boolean {
    const folder = `${LAKE}/${table}/_iceberg/metadata/`;
    return ![...this.#world.store.objects.keys()].some(
      (url) => url.startsWith(folder) && url.endsWith('.metadata.json'),
    );
  }

  #find(url: string, pattern: RegExp): string[] {
    return avroBlock(this.#bytes(url)).match(pattern) ?? [];
  }

  #bytes(url: string): Buffer {
    const object = this.#world.store.objects.get(url);
    assert.ok(object, `An Iceberg table names ${url}, which is missing`);
    return Buffer.from(object.bytes);
  }
}

function metadataUrl(table: string, version: number): string {
  return `${LAKE}/${table}/_iceberg/metadata/v${version}.metadata.json`;
}

/** The records of an Avro file of one deflated block, as text in which its strings can be found. */
export function avroBlock(file: Uint8Array): string {
  const bytes = Buffer.from(file);
  const marker = bytes.subarray(-16);
  let at = bytes.indexOf(marker) + marker.length;
  if (at === bytes.length) return '';
  // Past the count of records and the block's length.
  for (let numbers = 2; numbers > 0; at++) if (bytes[at] < 0x80) numbers--;
  return inflateRawSync(bytes.subarray(at, -16)).toString();
}
