/**
 * One run, all of which follows from its seed. It has a few rounds: a storm of deliveries, commands and faults, then
 * calm, then the checks. To extend it, add a file to `feeds/`, `commands/` or `checks/`, and a line to the `index.ts`
 * there.
 */
import assert from 'node:assert/strict';
import { Lake } from '../../shared/lake/lake.ts';
import { statusOf } from '../../shared/operations/status.ts';
import { CHECKS } from './checks/index.ts';
import type { Command, CommandKind } from './commands/command.ts';
import { someConfig } from './commands/configure.ts';
import { COMMANDS } from './commands/index.ts';
import { scan } from './commands/scan.ts';
import type { Feed, FeedKind } from './feeds/feed.ts';
import { FEEDS } from './feeds/index.ts';
import { Glue } from './glue.ts';
import { IcebergReader } from './iceberg.ts';
import { Process } from './process.ts';
import type { DeclaredTypes } from './rows.ts';
import { Scene } from './scene.ts';
import { warmUp } from './warm-up.ts';
import { LAKE, NO_FAULTS, SOURCE, World } from './world.ts';

/** Two or three records to a leaf, three or four leaves to a branch, and two or three commits to a journal. */
const SMALL_SHARDS = { entries: 800, children: 150, journal: 3000 };

export interface Run {
  trace: string[];
  tally: Map<string, number>;
  /** Absent if every check held. */
  failure?: unknown;
}

/** Narrows a run to these kinds, so that a fault in one of them shows within a few seeds. */
export interface Focus {
  feeds?: FeedKind[];
  commands?: CommandKind[];
}

export async function simulate(seed: number, focus: Focus = {}): Promise<Run> {
  await warmUp();
  const world = new World(seed);
  const { trace, tally } = world;
  try {
    await new Simulation(world, focus).run();
    return { trace, tally };
  } catch (failure) {
    return { trace, tally, failure };
  }
}

class Simulation {
  readonly #world: World;
  readonly #scene: Scene;
  /** Each is listed as many times as its weight, and so are the commands. */
  readonly #feeds: Feed[];
  readonly #commands: Command[];
  #changes = 0;

  constructor(world: World, { feeds, commands = COMMANDS }: Focus) {
    const { chance } = world;
    const scene = new Scene(world);
    this.#world = world;
    this.#scene = scene;
    if (chance.happens(0.3)) world.glue = new Glue(world);
    if (chance.happens(0.25)) world.shardSizes = SMALL_SHARDS;
    const start = <Part>(kind: { weight: number; start(scene: Scene): Part }): Part[] =>
      Array(kind.weight).fill(kind.start(scene));
    this.#feeds = (feeds ?? FEEDS.filter(({ share }) => chance.happens(share))).flatMap(start);
    this.#commands = commands.filter(({ isScan }) => !isScan || scene.dropRate > 0).flatMap(start);
    const watchers = [scene.engine, scene.events, new IcebergReader(world)];
    world.onChange = (url) => {
      this.#changes++;
      for (const watcher of watchers) watcher.watch(url).catch((error) => world.fail(error));
      for (const feed of new Set(this.#feeds)) feed.checkManifest?.(url).catch((error) => world.fail(error));
    };
  }

  async run(): Promise<void> {
    const world = this.#world;
    const scene = this.#scene;
    const runtime = { store: world.store, clock: new Process(world, 'check').runtime.clock };
    const open = () => Lake.open(runtime, LAKE);
    const config = someConfig(world.chance);
    await Lake.watching(runtime, LAKE, SOURCE, () => config);
    const { glue, shardSizes } = world;
    world.log('plan', JSON.stringify({ config, hasGlue: Boolean(glue), shardSizes, dropRate: scene.dropRate }));

    for (let rounds = world.chance.pick([1, 2, 3]); rounds > 0; rounds--) {
      scene.beginRound((await open()).config);
      this.#planStorm();
      await world.comeToRest();

      // A scan is also the stated remedy for a file that ran out of time too often.
      const { held } = await statusOf(await open());
      if (scene.round.needsScan || held.some(({ reason }) => reason.includes('time limit'))) await this.#scan();
      else world.count('converged by events alone');
      await this.#check(await open());
    }

    const before = this.#changes;
    await this.#scan();
    assert.equal(this.#changes, before, 'A scan with nothing new wrote something');
  }

  #planStorm(): void {
    const world = this.#world;
    const { workers } = this.#scene;
    const { chance } = world;
    const faults = {
      error: chance.upTo(0.015),
      kill: chance.upTo(0.01),
      stall: chance.upTo(0.01),
      lag: chance.upTo(0.1),
    };
    const mishaps = { duplicate: chance.upTo(0.3), delay: chance.upTo(0.3), deadline: chance.upTo(0.3) };
    const gapMs = chance.pick([300, 1500, 6000, 40_000]);
    world.count('storm');
    world.faults = faults;
    workers.mishaps = mishaps;
    world.log('storm', JSON.stringify({ faults, mishaps, gapMs }));

    let atMs = 0;
    for (let left = chance.between(2, 5); left > 0; left--) {
      atMs += chance.between(0, gapMs);
      world.schedule(atMs, () => chance.pick(this.#feeds).change(world.count('change')));
      if (chance.happens(0.7)) {
        world.schedule(atMs + chance.between(0, chance.pick([1500, 99_000])), () => chance.pick(this.#commands).run());
      }
    }
    world.timeline.after(atMs + chance.pick([2000, 100_000]), () => {
      world.faults = NO_FAULTS;
      workers.mishaps = { duplicate: 0, delay: 0, deadline: 0 };
    });
  }

  async #scan(): Promise<void> {
    this.#world.schedule(0, async () => assert.ok(await scan.start(this.#scene).run(), 'A scan fails in calm'));
    await this.#world.comeToRest();
  }

  async #check(lake: Lake): Promise<void> {
    const scene = this.#scene;
    const types: DeclaredTypes = new Map();
    for (const name of lake.tableNames) {
      const table = lake.table(name);
      const { body, tableIndex } = await table.read();
      types.set(name, new Map(body.state.schema.columns.map(({ name, type }) => [name, type.kind])));
      if (body.state.snapshot.current) types.set(`${name}__history`, types.get(name) as Map<string, string>);
      const shards = new Set<string>();
      for await (const _ of table.tree.visit(tableIndex.root, shards));
      if (shards.size > 1) this.#world.count('table of several shards');
    }
    const rest = {
      scene,
      feeds: [...new Set(this.#feeds)],
      lake,
      types,
      served: await scene.engine.currentRows(types),
    };
    for (const check of CHECKS) await check(rest);
    for (const command of new Set(this.#commands)) await command.check?.();
  }
}
