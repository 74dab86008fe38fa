/**
 * A sheet's table takes its workbook's settings, such as `drop` and `mode`. They must not reach the files of a folder
 * that happens to have the same name, so whichever comes second is held. In one batch the folder comes first.
 */
import { newSheetTables, type SheetTable, workbookTablesOf } from '../config/sheet-tables.ts';
import { placePath } from '../lake/routing.ts';
import { SOURCES } from '../lake/table-index.ts';
import type { IngestBatch } from './batch.ts';
import type { ProfiledFile } from './parse/profile-source.ts';
import { folderOfSheetName, sheetOfFolderName } from './schema/holds.ts';

/** Records the tables of the batch's sheets in the lake. */
export async function registerSheetTables(batch: IngestBatch): Promise<void> {
  const { lake, sources } = batch;
  const found = newSheetTables(
    lake.config.sheetTables ?? [],
    [...sources].flatMap(({ files }) => files.flatMap(sheetTableOf)),
  );
  const taken = new Set<string>();
  for (const [table] of found) {
    if (!isSharedOnPurpose(batch, table) && (await hasOwnSources(batch, table))) taken.add(table);
  }
  await lake.registerSheetTables(found.filter(([table]) => !taken.has(table)));
  if (taken.size === 0 && !lake.config.sheetTables) return;

  for (const { files } of sources) {
    for (const [index, file] of files.entries()) {
      if (file.kind !== 'data' || isSharedOnPurpose(batch, file.table)) continue;
      const { member, table, workbookTable } = file;
      const [owner] = workbookTablesOf(lake.config, table);
      if (workbookTable !== undefined && taken.has(table)) {
        files[index] = { kind: 'held', member, table, hold: sheetOfFolderName(table, workbookTable) };
      } else if (workbookTable === undefined && owner !== undefined) {
        files[index] = { kind: 'held', member, table, hold: folderOfSheetName(table, owner) };
      }
    }
  }
}

function sheetTableOf(file: ProfiledFile): SheetTable[] {
  return file.kind !== 'ignored' && file.table && file.workbookTable ? [[file.table, file.workbookTable]] : [];
}

function isSharedOnPurpose({ lake }: IngestBatch, table: string): boolean {
  return lake.config.tables?.[table]?.patterns !== undefined;
}

/** Whether some source's own path leads to this table. */
async function hasOwnSources({ lake, views, sources }: IngestBatch, table: string): Promise<boolean> {
  if ([...sources].some(({ home }) => home === table)) return true;
  if (!lake.tableNames.includes(table)) return false;
  for await (const [key] of (await views(table)).tableIndex.range(SOURCES)) {
    if (placePath(lake, key).table === table) return true;
  }
  return false;
}
