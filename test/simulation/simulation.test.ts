import { expect, test } from 'vitest';
import { messageOf } from '../../shared/errors.ts';
import { simulate } from './simulate.ts';

const SEEDS = 150;

test(`every promise holds in ${SEEDS} storms, which between them have every kind of trouble`, async () => {
  const failures: string[] = [];
  const seen = new Set<string>();
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { failure, tally } = await simulate(seed);
    if (failure) failures.push(`npx tsx test/simulation/run.ts ${seed}: ${messageOf(failure)}`);
    for (const kind of tally.keys()) seen.add(kind);
  }
  expect(failures).toEqual([]);
  const troubles = ['kill', 'stall', 'error', 'lost reply', 'duplicate', 'delete', 'restore', 'corrupt'];
  const work = [
    'compacted',
    'published event',
    'held event',
    'schema_changed event',
    'volume_dropped event',
    'optimized',
    'collected',
    'pin',
    'release',
    'reconcile',
    'converged by events alone',
  ];
  const commands = ['configure', 'rebuilt', 'purged'];
  const states = [
    'rows kept of a deleted source',
    'rows kept of a held source',
    'table of several shards',
    'journal of several commits',
  ];
  const others = [
    'delta commit',
    'rejected row',
    'glue table',
    'iceberg table',
    'time travel',
    'glue conflict',
    'manifest of stock',
    'manifest of costs',
  ];
  expect([...troubles, ...work, ...commands, ...states, ...others].filter((kind) => !seen.has(kind))).toEqual([]);
}, 300_000);

test('a seed gives the same trace, whatever ran before it', async () => {
  const seeds = [1, 2, 3, 4, 5, 6, 7, 8];
  const traces = new Map<number, string[]>();
  for (const seed of seeds) traces.set(seed, (await simulate(seed)).trace);
  for (const seed of seeds.reverse()) expect((await simulate(seed)).trace).toEqual(traces.get(seed));
  expect(traces.get(1)).not.toEqual(traces.get(2));
});
