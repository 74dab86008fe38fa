/**
 * A workbook's further sheet has a table of its own, which takes its settings from the workbook's table. Its name cannot
 * tell that, as `orders_returns` may equally be a folder's, so the lake records it when the sheet is first read.
 */
import type { Config, TableConfig } from './schema.ts';

export type SheetTable = [table: string, workbookTable: string];

/** A config, with what its lake has learnt of the tables that it applies to. */
export type LakeConfig = Config & { sheetTables?: readonly SheetTable[] };

/** The same config, if it knows all of these already. */
export function withSheetTables(config: LakeConfig, found: readonly SheetTable[] = []): LakeConfig {
  const { sheetTables = [] } = config;
  const added = newSheetTables(sheetTables, found);
  return added.length > 0 ? { ...config, sheetTables: [...sheetTables, ...added] } : config;
}

/** Those that are not `known`, each once. */
export function newSheetTables(known: readonly SheetTable[], found: readonly SheetTable[]): SheetTable[] {
  const byName = new Map(found.filter(([table, above]) => table !== above).map((pair) => [String(pair), pair]));
  for (const pair of known) byName.delete(String(pair));
  return [...byName.values()];
}

/** The config as its user wrote it. */
export function asWritten({ sheetTables: _, ...config }: LakeConfig): Config {
  return config;
}

/** There are two where names collide: sheet `b_c` of table `a`, and sheet `c` of `a_b`. */
export function workbookTablesOf({ sheetTables = [] }: LakeConfig, table: string): string[] {
  return sheetTables.filter(([name]) => name === table).map(([, workbookTable]) => workbookTable);
}

/** Leaves out what is true of the first sheet alone: where its rows lie, how many there are, and what identifies one. */
export function passedToSheets(settings: TableConfig): TableConfig {
  const { patterns, ignore, sheets, skipRows, skipFooterRows, header, expect, key, manifests, mode, ...rest } =
    settings;
  return {
    ...rest,
    ...(mode && mode !== 'merge' && !manifests && { mode }),
    // Where `header` gives the names, `drop` would match nothing without it.
    ...(settings.drop && Array.isArray(header) && { header }),
  };
}
