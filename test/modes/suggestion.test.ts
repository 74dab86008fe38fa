import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { advise, init } from '../../shared/index.ts';
import { newLake } from '../support/lake.ts';

const csv = (first, count, nameOf = (id) => `name ${id}`) =>
  `id,name\n${Array.from({ length: count }, (_, row) => `${first + row},${nameOf(first + row)}\n`).join('')}`;

test.each([
  ['by name', (day) => `t_2031-01-0${day}.csv`],
  ['by partition', (day) => `t/region=eu/day=${day}/all.csv`],
])('daily snapshots %s get a mode that counts each row once', async (_, pathOf) => {
  const { scan, lake, source } = newLake(Object.fromEntries([1, 2, 3].map((day) => [pathOf(day), csv(day, 20 + day)])));
  expect((await init(source, { lake })).text).toContain('# mode: replace');
  await scan();
  const { suggested_mode } = await advise('t', { lake });
  expect((await scan({ config: parse(suggested_mode.setting) })).tables[0].row_count).toBe(23);
  expect(await advise('t', { lake })).not.toHaveProperty('suggested_mode');
});

test.each([
  ['new ids', (day) => csv(20 * day, 20)],
  ['rows numbered from 1', (day) => csv(1, 20, (id) => `sale ${day}.${id}`)],
  ["one day's figures for the same ids", (day) => csv(500, 20, () => `2031-01-0${day}`)],
])('files of %s get none', async (_, contentOf) => {
  const { scan, lake } = newLake(Object.fromEntries([1, 2, 3].map((day) => [`t/${day}.csv`, contentOf(day)])));
  await scan();
  expect(await advise('t', { lake })).not.toHaveProperty('suggested_mode');
});

test('snapshots whose values all change from day to day get one too', async () => {
  const stock = (day) => [`t/${day}.csv`, csv(500, 20, (id) => day * id)];
  const { scan, lake } = newLake(Object.fromEntries([1, 2, 3].map(stock)));
  await scan();
  expect((await advise('t', { lake })).suggested_mode.setting).toBe('tables: { t: { mode: replace } }');
});

const readings = (site) =>
  `taken_at,celsius\n${[1, 2, 3].map((hour) => `2031-01-01 0${hour}:00:00,${site}.${hour}\n`).join('')}`;

test.each([
  ['the same times', { 't/site=1/a.csv': readings(1), 't/site=2/a.csv': readings(2) }],
  ['the same ids', { 't/shop=leeds/a.csv': csv(500, 20), 't/shop=lyon/a.csv': csv(500, 20) }],
])('places that report on %s get none, as it would serve only one of them', async (_, files) => {
  const { scan, lake } = newLake(files);
  await scan();
  expect(await advise('t', { lake })).not.toHaveProperty('suggested_mode');
});
