/**
 * Manifests and the catalog cannot be swapped together with HEAD, so they follow it under claims.
 *
 * A commit swaps in a claim on the partitions that it touched. Its owner makes them match HEAD, and drops the claim
 * only if the snapshot is still the one that it published; else it publishes again. So whoever wrote a stale manifest
 * still has a claim open. Claims do not exclude each other. An owner stops writing before its claim expires, and the
 * next to come along adopts an expired one. With no claim open, everything matches HEAD, but for the catalog's entries
 * of the partitions that HEAD lists as `unregistered`. Every worker that has a catalog claims those too.
 */

import { isDeepStrictEqual } from 'node:util';
import { unique } from '../collections.ts';
import { tableSettings } from '../config/settings.ts';
import { TransientError } from '../errors.ts';
import { CatalogDeniedError } from '../lake/catalog.ts';
import type { Claim, Head, PartitionSet, TableState } from '../lake/head.ts';
import type { Lake } from '../lake/lake.ts';
import type { SnapshotRecord } from '../lake/records.ts';
import { MAX_SWAP_ATTEMPTS, type Table, type TableView } from '../lake/table.ts';
import type { Published } from '../publish/current.ts';
import { publishCurrent } from '../publish/current.ts';
import { appendEvents } from '../publish/events/log.ts';
import { awaitsManifests, flushOutbox, withoutEntries } from '../publish/events/outbox.ts';
import { keepsDefinition } from '../publish/glue/tables.ts';
import { foreignCommitWarning } from '../publish/iceberg/foreign-commit.ts';
import type { SoleChange } from '../publish/publisher.ts';
import { CLAIM_MS, guardOf, hasLapsed } from './guard.ts';
import { publishedTables } from './published-tables.ts';
import { soleChange } from './sole-change.ts';

/** Keeps HEAD small. */
const MAX_NAMED_PARTITIONS = 2000;
const PAUSES_FOR_OTHERS_MS = [50, 150, 600, 1200];

/** Holds one worker's claim on a table, and publishes under it. */
export class ClaimHolder {
  readonly #lake: Lake;
  readonly #table: Table;
  readonly #id: string;
  /** Every partition that it has tried to claim, because a swap that seemed to fail may have been written. */
  #partitions: PartitionSet | undefined;
  #keepsDefinition = true;

  constructor(lake: Lake, table: Table) {
    this.#lake = lake;
    this.#table = table;
    this.#id = lake.clock.uniqueId();
  }

  /**
   * This HEAD with a fresh claim that covers these partitions, and those of any claim that has expired. A commit that
   * may change the schema gives the state `before` it.
   */
  claim(head: Head, partitions: PartitionSet, before?: TableState): Head {
    const now = this.#lake.clock.now();
    // A table that takes up or gives up a mode moves its partitions' manifests. An open claim's owner may yet write one
    // in its old place, so it must then publish everything.
    const movesManifests = before && Boolean(before.snapshot.current) !== Boolean(head.state.snapshot.current);
    const others = head.claims
      .filter(({ id }) => id !== this.#id)
      .map((claim): Claim => (movesManifests ? { ...claim, partitions: 'all' } : claim));
    const expired = others.filter(({ expiresMs }) => expiresMs <= now);
    const owed = [this.#ownClaim(head), ...expired].map((claim) => claim?.partitions ?? []);
    this.#partitions = union([this.#partitions ?? [], partitions, ...owed]);
    const redefines = before !== undefined && this.#redefines(before, head.state);
    this.#keepsDefinition &&= !redefines && expired.every((claim) => claim.keepsDefinition);
    const own: Claim = { id: this.#id, partitions: this.#partitions, expiresMs: now + CLAIM_MS };
    if (this.#keepsDefinition) own.keepsDefinition = true;
    const { iceberg } = tableSettings(this.#lake.config, this.#table.name);
    const claims = [...others.filter((claim) => !expired.includes(claim)), own];
    return { ...head, claims, ...(iceberg && { hasIceberg: true }) };
  }

  /**
   * Publishes what it has claimed. `helps` also covers the partitions of live claims, whose owners may be dead: a worker
   * that finds its work already committed cannot tell whether it was published. Then it logs the table's events.
   * `atRest` is the state that the swap which gave `seen` replaced, if all was published then.
   */
  async publish(seen: TableView, helps: boolean, atRest?: TableState): Promise<TableView> {
    let view = await this.#publishClaimed(seen, helps, atRest);
    // The owner of another open claim may yet write a stale manifest, so events wait a moment for it to finish. If it
    // does not, it is taken for dead, and its partitions are published here.
    const mustWait = ({ body }: TableView): boolean => body.claims.length > 0 && awaitsManifests(body);
    for (const pauseMs of PAUSES_FOR_OTHERS_MS) {
      if (!mustWait(view)) break;
      await this.#lake.clock.sleep(pauseMs);
      view = await this.#table.read();
    }
    const { outbox = [] } = view.body;
    if (mustWait(view)) view = await this.#publishClaimed(view, true);
    const isCatalogBehind = this.#lake.runtime.catalog !== undefined && view.body.unregistered !== undefined;
    return flushOutbox(this.#table, view, isCatalogBehind ? [] : outbox);
  }

  async #publishClaimed(seen: TableView, helps: boolean, atRest?: TableState): Promise<TableView> {
    const now = this.#lake.clock.now();
    const open = seen.body.claims.filter(({ expiresMs }) => helps || expiresMs <= now);
    const owed = open.map((claim) => claim.partitions);
    if (this.#lake.runtime.catalog && seen.body.unregistered) owed.push(seen.body.unregistered);
    if (owed.length > 0) this.#partitions = union([this.#partitions ?? [], ...owed]);
    if (this.#partitions === undefined) return seen;
    await this.#lake.trackCatalog();

    let view = seen;
    for (let attempt = 0; attempt < MAX_SWAP_ATTEMPTS; attempt++) {
      view = await this.#table.update(
        async ({ body }) => (this.#isWellClaimed(body) ? undefined : this.claim(body, [])),
        view,
      );
      try {
        const isSole = atRest && attempt === 0 && view === seen && this.#partitions !== 'all';
        const sole = isSole ? soleChange(this.#lake, this.#table, atRest, view) : undefined;
        const [latest, isDone] = await this.#publishOnce(view, sole);
        if (isDone) return latest;
        view = latest;
      } catch (error) {
        if (error instanceof CatalogDeniedError) await this.#warn(`${error.message}. ${error.remedy}`);
        if (!hasLapsed(error)) throw error;
        view = await this.#table.read();
      }
    }
    throw new TransientError(`Table ${this.#table.name} keeps changing while it is published`, 'Try again.');
  }

  async #publishOnce(view: TableView, sole?: SoleChange): Promise<[latest: TableView, isDone: boolean]> {
    const { state } = view.body;
    const claim = this.#ownClaim(view.body) as Claim;
    const guard = guardOf(this.#table, claim);
    const options = {
      keepsDefinition: view.body.claims.every((open) => open.keepsDefinition),
      soleChange: sole,
      isOvertaken: async () => !servesTheSame((await this.#table.read()).body.state.snapshot, state.snapshot),
    };
    const published: Published = { warnings: [] };
    for (const { target, snapshot, partitions } of publishedTables(this.#lake, this.#table, state, claim.partitions)) {
      const { warnings, wasDenied, foreignCommit } = await publishCurrent(target, snapshot, partitions, guard, options);
      if (foreignCommit) this.#lake.runtime.onNote?.(foreignCommitWarning(snapshot.table, foreignCommit));
      published.warnings.push(...warnings);
      published.wasDenied ??= wasDenied;
    }
    // With no earlier publisher left to put back a stale manifest, one swap can end the claim and empty the outbox.
    const logged = (sole && !published.wasDenied && view.body.outbox) || [];
    if (logged.length > 0) await appendEvents(this.#table, view, logged);
    let isDone = false;
    const latest = await this.#table.update(async ({ body }) => {
      isDone = servesTheSame(body.state.snapshot, state.snapshot);
      if (!isDone || !this.#ownClaim(body)) return undefined;
      const claims = body.claims.filter(({ id }) => id !== this.#id);
      return {
        ...withoutEntries(body, logged),
        claims,
        ...(this.#lake.runtime.catalog && catalogNotes(body, claim.partitions, published)),
      };
    }, view);
    return [latest, isDone];
  }

  #redefines(before: TableState, after: TableState): boolean {
    if (before.snapshot.sequence === 0) return false;
    const [from, to] = [before, after].map((state) => publishedTables(this.#lake, this.#table, state, []));
    return to.some(
      ({ target, snapshot }, at) => at < from.length && !keepsDefinition(from[at].snapshot, snapshot, target.spectrum),
    );
  }

  /** Lets `status` say why the claim stays open. */
  async #warn(warning: string): Promise<void> {
    await this.#table.update(async ({ body }) =>
      body.warnings.includes(warning) ? undefined : { ...body, warnings: [warning] },
    );
  }

  #ownClaim(head: Head): Claim | undefined {
    return head.claims.find(({ id }) => id === this.#id);
  }

  #isWellClaimed(head: Head): boolean {
    const now = this.#lake.clock.now();
    const own = this.#ownClaim(head);
    // The set only grows, so its length tells whether the claim is up to date.
    const isWhole =
      own?.partitions === 'all' || (this.#partitions !== 'all' && own?.partitions.length === this.#partitions?.length);
    return own !== undefined && isWhole && head.claims.every(({ expiresMs }) => expiresMs > now);
  }
}

/** Publishes these partitions, and any that open claims name, whether or not anything was committed. */
export async function republish(lake: Lake, table: Table, partitions?: PartitionSet): Promise<TableView> {
  const claimHolder = new ClaimHolder(lake, table);
  const view = await table.update(async ({ body }) => (partitions ? claimHolder.claim(body, partitions) : undefined));
  return claimHolder.publish(view, true);
}

/** What HEAD says of the catalog after a publish of these partitions. */
function catalogNotes(
  head: Head,
  partitions: PartitionSet,
  { warnings, wasDenied }: Published,
): Pick<Head, 'warnings' | 'unregistered'> {
  const { unregistered = [] } = head;
  if (wasDenied) return { warnings, unregistered: union([unregistered, partitions]) };
  // Another publisher may have been denied meanwhile.
  const isCaughtUp = isDeepStrictEqual(union([partitions, unregistered]), partitions);
  return isCaughtUp ? { warnings, unregistered: undefined } : { warnings: head.warnings, unregistered };
}

/** Equal ids are not enough: a purge takes rows out of a snapshot and leaves its id. */
export function servesTheSame(a: SnapshotRecord, b: SnapshotRecord): boolean {
  return a.sequence === b.sequence && isDeepStrictEqual([a.totals, a.current], [b.totals, b.current]);
}

function union(sets: readonly PartitionSet[]): PartitionSet {
  if (sets.includes('all')) return 'all';
  const paths = unique(sets.flat());
  return paths.length > MAX_NAMED_PARTITIONS ? 'all' : paths;
}
