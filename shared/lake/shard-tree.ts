import { chunk, sumOf } from '../collections.ts';
import { mapConcurrently } from '../concurrency.ts';
import { compareText } from '../schema/order.ts';
import { ObjectMissingError, type Store } from '../store/store.ts';
import { DamagedStateError, damaged, decodeDocument, encodeDocument, FIRST_FORMAT_VERSION } from './documents.ts';
import { changedKeys, isJournaled, type Journal, JournalReader } from './journal.ts';
import { type Child, type Entry, floorIndex, inKeyOrder, merge, type Shard, shareOut } from './shard.ts';
import type { ShardCache } from './shard-cache.ts';

/** The size in bytes past which a leaf, and a branch, is split. Trees of any sizes are read alike. */
export interface ShardSizes {
  entries: number;
  children: number;
  /** The size past which a journal is applied to the tree. */
  journal?: number;
}

/** Gives the error to throw for a shard that cannot be used. */
type ExplainDamage = (damage: DamagedStateError, isMissing: boolean) => Promise<Error>;

/** One change rewrites a leaf and the branches above it, so both are kept small. */
const DEFAULT_SIZES: ShardSizes = { entries: 64 * 1024, children: 16 * 1024 };
const CACHED_SHARDS = 128;
const REQUESTS_IN_FLIGHT = 8;
/** Their text is all in memory at once. */
const ENTRIES_SAVED_TOGETHER = 4096;

/**
 * Sorted maps over immutable shards: a copy-on-write B-tree. A version is the name of its root, or null when empty,
 * and shares every shard that a change did not touch with the version before.
 */
export class ShardTree {
  readonly journals = new JournalReader(
    (name) => this.load(name),
    (name, problem) => this.damage(name, problem),
  );
  readonly #store: Store;
  readonly #folderUrl: string;
  readonly #explain: ExplainDamage;
  readonly #sizes: ShardSizes;
  readonly #kept: ShardCache | undefined;
  readonly #cache = new Map<string, Promise<Shard>>();

  constructor(
    store: Store,
    folderUrl: string,
    explain: ExplainDamage = async (damage) => damage,
    sizes = DEFAULT_SIZES,
    kept?: ShardCache,
  ) {
    this.#kept = kept;
    this.#store = store;
    this.#folderUrl = folderUrl;
    this.#explain = explain;
    this.#sizes = sizes;
  }

  urlOf(name: string): string {
    return `${this.#folderUrl}/${name}.json`;
  }

  /** The error for a version whose shards can be read, but whose entries do not agree. */
  async damage(root: string | null, problem: string): Promise<Error> {
    const [url] = await this.urlsOf(String(root));
    return this.#explain(damaged(url, problem), false);
  }

  async get(root: string | null, key: string): Promise<unknown> {
    if (root === null) return undefined;
    const shard = await this.load(root);
    if ('children' in shard) return this.get(shard.children[floorIndex(shard.children, key)][1], key);
    const entry = shard.entries[floorIndex(shard.entries, key)];
    return entry?.[0] === key ? entry[1] : undefined;
  }

  /** Whether this version is read from a journal which, or whose base, has some value of the key. */
  async hasInJournal(root: string, key: string): Promise<boolean> {
    if (!isJournaled(root)) return false;
    const journal = await this.journals.journalOf(root);
    return changedKeys(journal).includes(key) || (await this.get(journal.base, key)) !== undefined;
  }

  /** The objects that a shard is read from. */
  async urlsOf(name: string): Promise<string[]> {
    return (isJournaled(name) ? await this.journals.storedParts(name) : [name]).map((part) => this.urlOf(part));
  }

  /** The entries whose keys start with `prefix`, from the key `from` on, a leaf's worth at a time. */
  async *range(root: string | null, prefix: string, from = prefix): AsyncGenerator<Entry[]> {
    if (root === null) return;
    const shard = await this.load(root);
    if ('entries' in shard) {
      yield shard.entries
        .slice(floorIndex(shard.entries, from))
        .filter(([key]) => key.startsWith(prefix) && compareText(key, from) >= 0);
      return;
    }
    const wanted = shard.children
      .slice(floorIndex(shard.children, from))
      .filter(([firstKey], index) => index === 0 || firstKey.startsWith(prefix));
    for (const [index, [, name]] of wanted.entries()) {
      // A reader that is past its first shard will likely go on.
      if (index > 0) for (const [, ahead] of wanted.slice(index, index + REQUESTS_IN_FLIGHT)) this.load(ahead);
      yield* this.range(name, prefix, from);
    }
  }

  /** Adds the shards of this version to `seen`, and gives the entries of those that were not there yet. */
  async *visit(root: string | null, seen: Set<string>): AsyncGenerator<Entry[]> {
    if (root === null || seen.has(root)) return;
    seen.add(root);
    const shard = await this.load(root);
    if ('entries' in shard) yield shard.entries;
    else for (const [, name] of shard.children) yield* this.visit(name, seen);
  }

  /** Writes the version that has these changes, in which an undefined value deletes its key. It needs no journal. */
  async update(root: string | null, changes: Map<string, unknown>, newName: () => string): Promise<string | null> {
    if (changes.size === 0 && (root === null || !isJournaled(root))) return root;
    let level = await this.#rewrite(root, inKeyOrder(changes), newName);
    while (level.length > 1) level = await this.#save('children', level, newName);
    return level[0]?.[1] ?? null;
  }

  async saveJournal(name: string, journal: Journal): Promise<void> {
    await this.#write(name, encodeDocument(journal), journal);
  }

  async #rewrite(name: string | null, changes: Entry[], newName: () => string): Promise<Child[]> {
    const shard = name === null ? { entries: [] } : await this.load(name);
    if ('entries' in shard) return this.#saveLeaves(merge(shard.entries, changes), newName);
    const shares = shareOut(shard.children, changes);
    const rewritten = await mapConcurrently(shard.children, REQUESTS_IN_FLIGHT, async (child, index) =>
      shares[index].length === 0 && !isJournaled(child[1]) ? [child] : this.#rewrite(child[1], shares[index], newName),
    );
    const children = rewritten.flat();
    return children.length > 1 ? this.#save('children', children, newName) : children;
  }

  async #saveLeaves(entries: Entry[], newName: () => string): Promise<Child[]> {
    const leaves: Child[][] = [];
    for (const some of chunk(entries, ENTRIES_SAVED_TOGETHER)) leaves.push(await this.#save('entries', some, newName));
    return leaves.flat();
  }

  #save(kind: 'entries' | 'children', items: Entry[], newName: () => string): Promise<Child[]> {
    const texts = items.map((item) => JSON.stringify(item));
    const pieces = split(texts, this.#sizes[kind], kind === 'children' ? 2 : 1);
    return mapConcurrently(pieces, REQUESTS_IN_FLIGHT, async ([start, end]): Promise<Child> => {
      const name = newName();
      const text = `{"formatVersion":${FIRST_FORMAT_VERSION},"${kind}":[\n${texts.slice(start, end).join(',\n')}\n]}`;
      await this.#write(name, Buffer.from(text), { [kind]: items.slice(start, end) } as Shard);
      return [items[start][0], name];
    });
  }

  async #write(name: string, bytes: Uint8Array, shard: Shard): Promise<void> {
    const url = this.urlOf(name);
    await this.#store.write(url, bytes, { isUnique: true });
    this.#kept?.set(url, bytes);
    this.#remember(name, Promise.resolve(shard));
  }

  load(name: string): Promise<Shard> {
    let shard = this.#cache.get(name);
    if (!shard) {
      shard = isJournaled(name) ? this.journals.read(name) : this.#fetch(this.urlOf(name));
      shard.catch(() => this.#cache.delete(name));
    }
    this.#remember(name, shard);
    return shard;
  }

  async #fetch(url: string): Promise<Shard> {
    try {
      const bytes = this.#kept?.get(url) ?? (await this.#store.read(url)).bytes;
      const shard = decodeDocument<Shard>(bytes, url);
      if (!Array.isArray('children' in shard ? shard.children : shard.entries)) throw damaged(url, 'it has no entries');
      this.#kept?.set(url, bytes);
      return shard;
    } catch (error) {
      if (error instanceof ObjectMissingError) throw await this.#explain(damaged(url, 'it is missing'), true);
      throw error instanceof DamagedStateError ? await this.#explain(error, false) : error;
    }
  }

  #remember(name: string, shard: Promise<Shard>): void {
    this.#cache.delete(name);
    this.#cache.set(name, shard);
    if (this.#cache.size > CACHED_SHARDS) this.#cache.delete(this.#cache.keys().next().value as string);
  }
}

/** Ranges of about equal size. Equal, so that each has room to grow; an outsize item gets one to itself. */
function split(texts: readonly string[], maxBytes: number, minItems: number): [start: number, end: number][] {
  const total = sumOf(texts, (text) => text.length);
  const target = total / Math.ceil(total / maxBytes);
  const pieces: [number, number][] = [];
  let start = 0;
  let bytes = 0;
  for (const [index, text] of texts.entries()) {
    if (index - start >= minItems && (bytes >= target || text.length > maxBytes)) {
      pieces.push([start, index]);
      start = index;
      bytes = 0;
    }
    bytes += text.length;
  }
  if (start < texts.length) pieces.push([start, texts.length]);
  return pieces;
}
