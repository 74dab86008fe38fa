import { isDeepStrictEqual } from 'node:util';
import { collect } from '../collections.ts';
import { missingFromDeleteWhen, whyUnusable } from '../commit/current/usable.ts';
import { ownConfig, tableSettings } from '../config/settings.ts';
import { workbookTablesOf } from '../config/sheet-tables.ts';
import { currentSchema } from '../lake/current.ts';
import type { TableState } from '../lake/head.ts';
import type { Lake } from '../lake/lake.ts';
import type { TableSchema } from '../lake/records.ts';
import { NOTES, TableIndex } from '../lake/table-index.ts';

/** Why a table does not have its configured mode, and which deliveries it serves in place of newer ones. */
export async function modeWarnings(lake: Lake, table: string, { schema, snapshot }: TableState): Promise<string[]> {
  const { mode } = tableSettings(lake.config, table);
  const { current } = snapshot;
  const notes = await collect(new TableIndex(lake.table(table).tree, current?.root ?? null).range(NOTES));
  const warnings = notes.flatMap(([, messages]) => messages);
  if (schema.columns.length === 0) return warnings;
  if (!mode) return [...warnings, ...appendedSheetWarnings(lake, table)];
  if (schema.follows) return [`it follows another table format, so "mode: ${mode.kind}" does not apply`];
  const fault = whyUnusable(mode, schema);
  if (fault) {
    const effect = isDeepStrictEqual(mode, current?.mode) ? 'serves no rows' : 'keeps its earlier mode';
    return [...warnings, `it ${effect}, as "mode: ${mode.kind}" cannot be applied: ${fault}`];
  }
  const missing = mode.kind === 'merge' ? missingFromDeleteWhen(mode, currentSchema(schema, mode).columns) : [];
  return [
    ...warnings,
    ...missing.map((name) => `deleteWhen names ${name}, a column that no published file has; check its spelling`),
  ];
}

/** One sheet's key need not identify the rows of another, so `mode: merge` does not pass to a sheet's table. */
function appendedSheetWarnings({ config }: Lake, table: string): string[] {
  if (ownConfig(config, table).mode) return [];
  return workbookTablesOf(config, table)
    .filter((name) => tableSettings(config, name).mode)
    .map(
      (name) =>
        `it keeps the rows of every delivery, unlike its workbook's table ${name}, so they may repeat; set tables.${table}.mode to merge (with a key), replace or append`,
    );
}

/**
 * An `orderBy` column that is text only because of a doubt or a stray value picks the wrong rows. Text as such is no
 * sign of that, since log positions sort well. `fileWarnings` are those of the table's files.
 */
export function textOrderWarnings(
  lake: Lake,
  table: string,
  { columns }: TableSchema,
  fileWarnings: readonly { message: string }[],
): string[] {
  const { mode, columnTypes } = tableSettings(lake.config, table);
  if (mode?.kind !== 'merge') return [];
  const fellToText = new Set(fileWarnings.map(({ message }) => /^column (\S+) is (left as )?text/.exec(message)?.[1]));
  return columns
    .filter(({ name, type }) => type.kind === 'string' && mode.orderBy.includes(name) && !columnTypes.has(name))
    .filter(({ name, type }) => type.evidence?.settledBy !== undefined || fellToText.has(name))
    .map(
      ({ name }) =>
        `orderBy column ${name} is text, in which "9" comes after "10" and dates need not sort, so an older row may win; give it a type under tables.${table}.columns`,
    );
}
