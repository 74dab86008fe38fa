/** Follows every HEAD and manifest as it is written, to know what each event may say, and from when. */
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { systemClock } from '../../shared/clock.ts';
import { collect, groupBy } from '../../shared/collections.ts';
import type { LakeEvent, NewEvent } from '../../shared/lake/events.ts';
import type { Head } from '../../shared/lake/head.ts';
import { storedSnapshot } from '../../shared/lake/stored.ts';
import { type LakePlace, Table } from '../../shared/lake/table.ts';
import type { Engine } from './engine.ts';
import { LAKE, SOURCE, type World } from './world.ts';

const HEAD = /^s3:\/\/bucket\/lake\/(\w+)\/_landfall\/HEAD$/;
const MANIFEST = /^s3:\/\/bucket\/lake\/(\w+)\/_symlink_format_manifest\/current\//;

interface History {
  /** Each state that HEAD has had, in order: by partition, its served files. */
  states: Map<string, string[]>[];
  root?: string | null;
  /** By partition: the latest state that its manifest has ever shown. */
  shown: Map<string, number>;
}

export class EventWatcher {
  /** Its requests take no time, and never fail. */
  readonly place: LakePlace;
  /** As `table snapshot`: those that changed what a query sees. */
  readonly snapshots = new Set<string>();
  readonly #world: World;
  readonly #engine: Engine;
  readonly #histories = new Map<string, History>();
  /** By event: the state that it came with. */
  readonly #madeAt = new Map<string, number>();
  #lastId = '';

  constructor(world: World, engine: Engine) {
    this.#world = world;
    this.#engine = engine;
    const clock = { ...systemClock, now: () => world.timeline.now };
    this.place = { store: world.store, clock, url: LAKE, sourceUrl: SOURCE };
  }

  async watch(url: string): Promise<void> {
    const read = () => JSON.parse(Buffer.from(this.#world.store.objects.get(url).bytes).toString());
    const [, table] = HEAD.exec(url) ?? MANIFEST.exec(url) ?? [];
    if (HEAD.test(url)) await this.#noteHead(table, read());
    if (this.#histories.has(table)) this.#noteManifests(table);
    if (url.endsWith('/events/latest.json')) for (const event of read().events) this.#checkLogged(event);
  }

  async #noteHead(name: string, { state, outbox = [] }: Head): Promise<void> {
    const history: History = this.#histories.get(name) ?? { states: [new Map()], shown: new Map() };
    this.#histories.set(name, history);
    const { root, sequence, operation } = state.snapshot;
    if (root !== history.root) {
      history.root = root;
      const table = new Table(this.place, name);
      if (state.journal) table.tree.journals.learn(state.journal);
      if (state.journal?.entries.length > 1) this.#world.count('journal of several commits');
      const files = await collect(storedSnapshot(table, state).files());
      const byPartition = [...groupBy(files, (file) => file.partitionPath)];
      history.states.push(new Map(byPartition.map(([path, own]) => [path, own.map(({ url }) => url).sort()])));
    }
    if (sequence > 0 && operation !== 'optimize') this.snapshots.add(`${name} ${sequence}`);
    for (const { event } of outbox) {
      if (!this.#madeAt.has(nameOf(event))) this.#madeAt.set(nameOf(event), history.states.length - 1);
    }
  }

  #noteManifests(table: string): void {
    const { states, shown } = this.#histories.get(table);
    for (const path of new Set(states.flatMap((state) => [...state.keys()]))) {
      const url = `${LAKE}/${table}/_symlink_format_manifest/current/${path && `${path}/`}manifest`;
      const lines = (this.#engine.manifests.get(url) ?? []).filter((line) => !line.includes('/empty/')).sort();
      const latest = states.findLastIndex((state) => isDeepStrictEqual(state.get(path) ?? [], lines));
      shown.set(path, Math.max(shown.get(path) ?? 0, latest));
    }
  }

  #checkLogged(event: LakeEvent): void {
    if (event.id <= this.#lastId) return;
    this.#lastId = event.id;
    this.#world.count(`${event.kind} event`);
    if (!('snapshot_id' in event)) return;
    const madeAt = this.#madeAt.get(nameOf(event));
    const { states, shown } = this.#histories.get(event.table);
    for (const path of new Set(states.slice(0, madeAt + 1).flatMap((state) => [...state.keys()]))) {
      assert.ok(shown.get(path) >= madeAt, `Event ${nameOf(event)} precedes the manifest of partition "${path}"`);
    }
  }
}

function nameOf({ kind, table, time }: NewEvent): string {
  return `${kind} ${table} ${time}`;
}
