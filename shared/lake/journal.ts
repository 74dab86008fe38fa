/**
 * A commit of one file would write three shards or more. Instead it can add its changes to a journal in HEAD, which it
 * writes anyway. The commit that finds the journal full applies it to the tree, and saves it beside the shards for the
 * sake of the snapshots that it made.
 *
 * Readers see none of this. A version in a journal has a name like any other, which loads as the base's root with the
 * changes applied:
 *
 *     #<id>            the version after the commit with this id, while the journal is in HEAD
 *     <name>#<id>      the same, once the journal is saved under that name
 *     <version>#2#0    the first child of its third child, if its commit changed that
 *
 * A child is named after the last commit that changed it, so that later versions share it as they would a stored shard.
 */
import { compareText } from '../schema/order.ts';
import { type Child, type Entry, inKeyOrder, merge, type Shard, shareOut } from './shard.ts';

const SEPARATOR = '#';

export interface Journal {
  /** The root shard that the first commit changed. */
  base: string;
  /** Oldest first. A null value deletes its key. */
  entries: [id: string, changes: Entry[]][];
}

/** A stored shard, and the changes that fall below it. */
interface Patch {
  shard: string;
  changes: Entry[];
  /** The id of the latest commit that made one of these changes. */
  lastCommitOf(changes: readonly Entry[]): string;
}

/** Whether this names a version in a journal, or a part of one, rather than a stored shard. */
export function isJournaled(name: string): boolean {
  return name.includes(SEPARATOR);
}

/** Whether this version is in the journal that HEAD holds. Once that is saved, its name goes before the version's. */
export function isInHead(version: string): boolean {
  return version.startsWith(SEPARATOR);
}

/** False for a journal that is damaged. */
export function hasVersion(journal: Partial<Journal> | undefined, version: string): journal is Journal {
  const [, id] = version.split(SEPARATOR);
  return typeof journal?.base === 'string' && journal.entries?.some((entry) => entry[0] === id) === true;
}

/** The journal with one more commit, and the name of the version after it. */
export function withCommit(
  { base, entries }: Journal,
  id: string,
  changes: Iterable<Entry>,
): { journal: Journal; root: string } {
  const stored = [...changes].map(([key, value]): Entry => [key, value ?? null]);
  return { journal: { base, entries: [...entries, [id, stored]] }, root: SEPARATOR + id };
}

export function changedKeys({ entries }: Journal): string[] {
  return entries.flatMap(([, changes]) => changes.map(([key]) => key));
}

export class JournalReader {
  readonly #load: (name: string) => Promise<Shard>;
  readonly #damage: (name: string, problem: string) => Promise<Error>;
  /** By the id of each commit in them. */
  readonly #inHead = new Map<string, Journal>();

  constructor(load: (name: string) => Promise<Shard>, damage: (name: string, problem: string) => Promise<Error>) {
    this.#load = load;
    this.#damage = damage;
  }

  /** Makes the versions in a HEAD's journal readable. */
  learn(journal: Journal): void {
    for (const [id] of journal.entries) this.#inHead.set(id, journal);
  }

  async journalOf(name: string): Promise<Journal> {
    const [saved, id] = name.split(SEPARATOR);
    const journal = saved ? ((await this.#load(saved)) as Partial<Journal>) : this.#inHead.get(id);
    if (hasVersion(journal, name)) return journal;
    if (!saved) throw new Error(`Version ${name} was not read from this table's HEAD`);
    throw await this.#damage(saved, 'it lacks part of its journal');
  }

  async read(name: string): Promise<Shard> {
    const patch = await this.#patchOf(name);
    const shard = await this.#load(patch.shard);
    if ('entries' in shard) return { entries: merge(shard.entries, patch.changes) };
    const [saved, , ...path] = name.split(SEPARATOR);
    const children = shareOut(shard.children, patch.changes).map((share, index): Child => {
      if (share.length === 0) return shard.children[index];
      const [[firstKey], [firstChanged]] = [shard.children[index], share[0]];
      const child = [saved, patch.lastCommitOf(share), ...path, index].join(SEPARATOR);
      return [compareText(firstChanged, firstKey) < 0 ? firstChanged : firstKey, child];
    });
    return { children };
  }

  /** The stored shard, and the saved journal if any, that `read` makes this one from. */
  async storedParts(name: string): Promise<string[]> {
    const { shard } = await this.#patchOf(name);
    return isInHead(name) ? [shard] : [shard, name.split(SEPARATOR)[0]];
  }

  async #patchOf(name: string): Promise<Patch> {
    const [, id, ...path] = name.split(SEPARATOR);
    const { base, entries } = await this.journalOf(name);
    const commits = entries.slice(0, entries.findIndex(([other]) => other === id) + 1);
    const latest = new Map(commits.flatMap(([, changes]) => changes));
    const lastChanged = new Map(commits.flatMap(([, changes], at) => changes.map(([key]) => [key, at])));
    let patch: Patch = {
      shard: base,
      changes: inKeyOrder(latest).map(([key, value]) => [key, value ?? undefined]),
      lastCommitOf: (changes) => commits[Math.max(...changes.map(([key]) => lastChanged.get(key) as number))][0],
    };
    for (const index of path.map(Number)) {
      const { children } = (await this.#load(patch.shard)) as { children: Child[] };
      patch = { ...patch, shard: children[index][1], changes: shareOut(children, patch.changes)[index] };
    }
    return patch;
  }
}
