import fc from 'fast-check';
import { expect, test } from 'vitest';
import { collect } from '../../shared/collections.ts';
import { isJournaled, withCommit } from '../../shared/lake/journal.ts';
import { diffTrees } from '../../shared/lake/shard-diff.ts';
import { ShardTree } from '../../shared/lake/shard-tree.ts';
import { MemoryStore } from '../../shared/store/memory.ts';

let count = 0;
const newName = () => String(count++);
const SIZES = { entries: 40, children: 40 };

test('every version in a journal reads as the sorted map that it was, in HEAD, saved, or written as shards', async () => {
  const key = fc.nat(60).map((n) => `k${n}`);
  const edits = fc.array(fc.tuple(key, fc.option(fc.nat(9), { nil: undefined, freq: 2 })), { maxLength: 25 });
  const first = fc.array(fc.tuple(key, fc.nat(9)), { minLength: 1, maxLength: 50, size: 'max' });
  await fc.assert(
    fc.asyncProperty(first, fc.array(edits, { minLength: 1, maxLength: 4 }), key, async (entries, commits, probe) => {
      const store = new MemoryStore();
      const open = () => new ShardTree(store, 's3://b/s', undefined, SIZES);
      const base = await open().update(null, new Map(entries), newName);
      const versions = [{ root: base, model: new Map(entries) }];
      let journal = { base, entries: [] };
      for (const changes of commits) {
        const next = withCommit(journal, newName(), new Map(changes));
        journal = JSON.parse(JSON.stringify(next.journal));
        const model = [...new Map([...versions.at(-1).model, ...changes])].filter(([, value]) => value !== undefined);
        versions.push({ root: next.root, model: new Map(model) });
      }
      await open().saveJournal('saved', journal);
      const tree = open();
      tree.journals.learn(journal);

      for (const [index, { root, model }] of [...versions.entries()].slice(1)) {
        const written = await tree.update(root, new Map(), newName);
        for (const [reader, name] of [
          [tree, root],
          [open(), `saved${root}`],
          [open(), written],
        ]) {
          expect((await collect(reader.range(name, ''))).flat()).toEqual(
            [...model].sort(([a], [b]) => (a < b ? -1 : 1)),
          );
          expect(await reader.get(name, probe)).toBe(model.get(probe));
        }
        const shards = new Set<string>();
        await collect(tree.visit(written, shards));
        expect([...shards].filter(isJournaled)).toEqual([]);

        const earlier = versions[index - 1];
        const keys = [...new Set([...earlier.model.keys(), ...model.keys()])].sort();
        expect(await collect(diffTrees(tree, earlier.root, root, ''))).toEqual(
          keys.map((name) => [name, earlier.model.get(name), model.get(name)]).filter(([, from, to]) => from !== to),
        );
      }
    }),
    { seed: 5, numRuns: 60 },
  );
});

test("a journal's versions share the shards that a commit left alone, so that a walk of them all reads each few times", async () => {
  const store = new MemoryStore();
  const open = () => new ShardTree(store, 's3://b/s', undefined, { entries: 40, children: 400 });
  const keyOf = (n: number) => `k${String(n).padStart(4, '0')}`;
  const base = await open().update(null, new Map(Array.from({ length: 1500 }, (_, n) => [keyOf(n), 0])), newName);
  let journal = { base, entries: [] };
  const roots = Array.from({ length: 50 }, (_, commit) => {
    const changes = [0, 500, 1000].map((start): [string, number] => [keyOf(start + commit * 10), 1]);
    const next = withCommit(journal, newName(), changes);
    journal = next.journal;
    return `saved${next.root}`;
  });
  await open().saveJournal('saved', journal);

  let reads = 0;
  const read = store.read.bind(store);
  store.read = (...request) => {
    reads++;
    return read(...request);
  };
  const [tree, seen] = [open(), new Set<string>()];
  for (const root of [base, ...roots]) await collect(tree.visit(root, seen));
  expect(reads).toBeLessThan(2 * store.objects.size);
});
