import { expect, test } from 'vitest';
import { commit } from '../../shared/commit/commit.ts';
import { syncUntilStable } from '../../shared/commit/until-stable.ts';
import { drop, manifest, setConfig, tables, verify } from '../../shared/index.ts';
import { ingest } from '../../shared/ingest/ingest.ts';
import { openLake } from '../../shared/operations/options.ts';
import { scanned } from '../cli/support.ts';
import { FakeGlue } from '../publish/fake-glue.ts';
import { filesBelow, imprint, newLake, servedRows } from '../support/lake.ts';

const FILES = { 't/day=1/a.csv': 'id,v\n1,a\n2,b\n', 'u/c.csv': 'k,n\nx,1\n' };
const namesOf = async (lake) => (await tables({ lake })).map(({ name }) => name);

test('is refused, even with --force, while a file feeds the table', async () => {
  const { lake, cli } = await scanned(FILES);
  const before = imprint(lake);
  expect(await cli('drop', 't', '--force')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('t/day=1/a.csv'),
  });
  expect(imprint(lake)).toEqual(before);
});

test.each(['deleted', 'ignored', 'sent elsewhere'])('needs no scan once its files are %s', async (how) => {
  const { lake, cli, remove, scan } = await scanned(FILES);
  if (how === 'deleted') remove('t');
  else await setConfig(how === 'ignored' ? { ignore: ['t/**'] } : { tables: { w: { patterns: ['t/**'] } } }, { lake });
  expect(await cli('drop', 't')).toMatchObject({ code: 0, stdout: 'Dropped table t.\n' });
  expect(filesBelow(`${lake}/t`)).toEqual(['_landfall/HEAD']);
  expect(await verify({ lake })).toEqual({ ok: true, problems: [] });
  expect((await scan()).warnings).toEqual([]);
  expect(await namesOf(lake)).toEqual(how === 'sent elsewhere' ? ['u', 'w'] : ['u']);
  expect(await verify({ lake })).toEqual({ ok: true, problems: [] });
});

test('leaves verify nothing to say of files that were ignored all along', async () => {
  const { lake, remove, scan } = newLake({ ...FILES, 't/empty.csv': '', 'u/README.md': 'Hello' });
  await scan();
  remove('t/day=1');
  await setConfig({ ignore: ['*.bak'] }, { lake });
  await drop('t', { lake });
  expect(await verify({ lake })).toEqual({ ok: true, problems: [] });
});

test('needs --force for kept rows and pins, and its name can then be used afresh', async () => {
  const { lake, cli, json, remove, scan, put } = await scanned(FILES);
  put({ 't/day=1/bad.csv': 'id,v\n3,c,extra\n' });
  await scan({ config: { onSourceDelete: 'keep', badRows: 1 } });
  await manifest('t', { lake });
  remove('t');
  expect(await cli('drop', 't')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Only the lake has 2 rows'),
  });
  expect(await json('drop', 't', '--force')).toMatchObject({ erased_rows: 2, released_pins: 1 });
  expect(filesBelow(`${lake}/t__rejects`)).toEqual(['_landfall/HEAD']);
  expect(filesBelow(`${lake}/t`)).toEqual(['_landfall/HEAD']);

  put({ 't/b.csv': 'other,columns\nx,1\n' });
  expect(await servedRows((await scan()).tables[0])).toEqual(['x|1']);
  expect(await verify({ lake })).toEqual({ ok: true, problems: [] });
});

test('takes its tables out of Glue, and does not leave them behind', async () => {
  const { lake, remove, scan } = newLake(FILES);
  const glue = new FakeGlue();
  await scan({ catalog: glue.catalog });
  remove('t');
  await expect(drop('t', { lake })).rejects.toThrow(/left behind/);
  const before = [...glue.tables.keys()];
  await drop('t', { lake, catalog: glue.catalog });
  expect(before).toContain('t');
  expect([...glue.tables.keys()]).toEqual(before.filter((name) => name.startsWith('u')));
});

test('loses no upload that was being read meanwhile', async () => {
  const { lake, remove, put } = await scanned(FILES);
  remove('t');
  put({ 't/day=2/b.csv': 'id,v\n3,c\n' });
  const worker = await openLake({ lake });
  const { proposals } = await ingest(worker, [{ key: 't/day=2/b.csv' }]);
  await drop('t', { lake });
  await syncUntilStable(worker, (await commit(worker, 't', proposals)).again);
  expect(await servedRows((await tables({ lake }))[0])).toEqual(['3|c|2']);
});
