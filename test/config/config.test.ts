import { expect, test } from 'vitest';
import { parseConfig } from '../../shared/config/parse.ts';
import { configSchema } from '../../shared/config/schema.ts';
import { tableSettings } from '../../shared/config/settings.ts';

test.each([
  ['on_source_delete: keep', 'on_source_delete is not a setting (did you mean onSourceDelete?)'],
  ['tables: {t: {colums: {}}}', 'tables.t.colums is not a setting (there are columns, rename'],
  ['limits: {maxRows: 1}', 'limits.maxRows is not a setting (there are maxFieldBytes'],
  ['serve: always', 'serve must be ("in-place" | "copy"), not "always"'],
  ['tables: {t: {columns: {a: money}}}', 'tables.t.columns.a: "money" is not a type'],
  ['encoding: klingon', '"klingon" is not an encoding'],
  ['patterns: [logs/**]', 'must capture {table}'],
  ['ignore: ["a{b"]', 'unmatched brace'],
  ['tables: {My Orders: {}}', 'use my_orders'],
  ['rename: {ssn: null}', 'rename.ssn must be string, not null'],
  ['tables: {t: {columns: {zip: }}}', 'tables.t.columns.zip must be string, not null'],
  ['partitionTypes: {day: ~}', 'partitionTypes.day must be'],
  ['rename: {ssn: ""}', 'rename.ssn: "" cannot name a column'],
  ['rename: {ssn: "-"}', 'rename.ssn: "-" cannot name a column'],
  ['expect: {every: daily}', 'expect.every: "daily" is not a time'],
  ['expect: {minRows: 150%}', 'is neither a count nor a share'],
  ['tables: {t: {expect: {min_rows: 5}}}', 'tables.t.expect.min_rows is not a setting (did you mean minRows?)'],
  ['tables: {t: {expect: {hold: true}}}', 'tables.t.expect.hold needs minRows'],
  ['a: [1', 'c.yaml is not valid YAML or JSON'],
])('%s is refused with its place and a way out', async (text, message) => {
  await expect(parseConfig(text, 'c.yaml')).rejects.toThrow(message);
});

test('a file of comments, or keys above nothing but comments, is valid', async () => {
  expect(await parseConfig('# nothing', 'c.yaml')).toEqual({});
  expect(await parseConfig('tables:\n  t:\n    # columns: {}\n  u:\n    columns:\n', 'c.yaml')).toEqual({
    tables: { t: {}, u: {} },
  });
});

test("a table's settings override those at the top", async () => {
  const config = await parseConfig(
    '{"delimiter": ";", "columns": {"A": "int"}, "tables": {"t": {"delimiter": "|", "columns": {"b": "date"}}}}',
    'c.json',
  );
  expect(tableSettings(config, 't').read.delimiter).toBe('|');
  expect([...tableSettings(config, 't').columnTypes.keys()]).toEqual(['a', 'b']);
  expect(tableSettings(config, 'constructor').read.delimiter).toBe(';');
});

test('every setting of a table is in its fingerprint, but for those that leave published files as they are', () => {
  const samples = {
    drop: ['a'],
    preset: 'alb',
    ignore: ['a'],
    sortBy: ['a'],
    expect: { every: '1h', minRows: 5 },
    columns: { a: 'int' },
    partitionTypes: { a: 'int' },
    serve: 'copy',
    onSourceDelete: 'keep',
    initialLoad: 'LOAD*',
  };
  const fingerprintOf = (own) => tableSettings({ tables: { t: own } }, 't').fingerprint;
  const settings = Object.keys(configSchema.entries.tables.wrapped.value.entries);
  expect(settings.filter((key) => fingerprintOf({ [key]: samples[key] ?? true }) === fingerprintOf({})).sort()).toEqual(
    [
      ...['badRows', 'iceberg', 'ignore', 'inferPartitionTypes', 'maxRewriteBytes', 'patterns', 'schema'],
      ...['mode', 'deliveryKey', 'deliveryOrder', 'key', 'orderBy', 'deleteWhen', 'completeWhen', 'initialLoad'],
      ...['expect', 'compact', 'sortBy'],
    ].sort(),
  );
});
