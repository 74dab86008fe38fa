import type { Config } from '../config/schema.ts';
import { sourceOptions, type TableSettings, tableSettings } from '../config/settings.ts';
import { withSheetTables } from '../config/sheet-tables.ts';
import { sheetTableName } from '../config/table-name.ts';
import { BadContainerError, BadDataError, NotFoundError } from '../errors.ts';
import { dropColumns } from '../ingest/parse/drop-columns.ts';
import { checksOfTable } from '../ingest/schema/type-checks.ts';
import { filePath, NO_SCHEMA } from '../lake/records.ts';
import { type FileInSource, logicalPath, placePath } from '../lake/routing.ts';
import { pastBudgetError, rejectedWarning } from '../reader/bad-rows.ts';
import { completeStats } from '../reader/formats/compute-stats.ts';
import type { Format } from '../reader/formats/format.ts';
import { readerFor } from '../reader/formats/registry.ts';
import { openSource, type SourceEntry } from '../reader/source.ts';
import { withFieldTypes } from '../schema/field-types.ts';
import { type JsonValue, toJsonValue } from '../schema/json.ts';
import { formatType } from '../schema/types.ts';
import { baseName, folderOf, toUrl } from '../store/url.ts';
import type { ConfigInput } from './load-config.ts';
import { type LakeOptions, storeOf } from './options.ts';

export interface InspectOptions extends LakeOptions {
  config?: ConfigInput;
  /** The table in `config` whose settings apply. By default the one named by the file's folder, or else by the file. */
  table?: string;
}

export interface InspectedColumn {
  name: string;
  original_name: string;
  type: string;
  /** Why it got that type. */
  why: string;
  min: JsonValue;
  max: JsonValue;
  null_count: number | null;
}

export interface InspectedFile {
  path: string;
  /** Null, as is `row_count`, for a member that cannot be read. */
  format: Format | null;
  row_count: number | null;
  columns: InspectedColumn[];
  warnings: string[];
  /** The rows that are left out of `row_count` and the columns; absent if there are none. */
  bad_rows?: number;
  /** Why a scan would hold it. */
  held?: { reason: string; remedy: string };
}

/** The types and statistics of a file, or of each member of an archive. Writes nothing. */
export async function inspect(file: string, options: InspectOptions = {}): Promise<InspectedFile[]> {
  const config =
    options.config === undefined ? {} : await (await import('./load-config.ts')).loadConfig(options.config, options);
  const store = storeOf(options);
  const url = toUrl(file);
  const object = await store.stat(url);
  if (!object)
    throw new NotFoundError(
      `There is no file ${file}`,
      'Name a file or an archive. For a folder, use "landfall scan --dry-run".',
    );

  const tableOf = (member: string | undefined): string => options.table ?? tableFor(config, url, member);
  const settingsOf = ({ member, sheet }: FileInSource): TableSettings => {
    const table = tableOf(member);
    if (sheet?.tableSuffix === undefined) return tableSettings(config, table);
    const own = sheetTableName(table, sheet.tableSuffix);
    return tableSettings(withSheetTables(config, [[own, table]]), own);
  };
  const inspected: InspectedFile[] = [];
  try {
    for await (const entry of openSource(store, object, sourceOptions(config, tableOf))) {
      const path = filePath(baseName(url), entry.member);
      if (entry.kind === 'ignored') options.onNote?.(`${path} is ignored: ${entry.reason}`);
      else inspected.push(await inspectEntry(entry, path, settingsOf(entry)));
    }
  } catch (error) {
    throw error instanceof BadDataError ? new BadDataError(`${file}: ${error.message}`, error.remedy) : error;
  }
  return inspected;
}

function tableFor(config: Config, url: string, member: string | undefined): string {
  const sourceUrl = folderOf(url);
  const folders = sourceUrl.split('/').reverse();
  const byFolder = folders.find((folder) => config.tables && Object.hasOwn(config.tables, folder));
  return byFolder ?? placePath({ config, sourceUrl }, logicalPath(baseName(url), member)).table;
}

async function inspectEntry(
  entry: Exclude<SourceEntry, { kind: 'ignored' }>,
  path: string,
  settings: TableSettings,
): Promise<InspectedFile> {
  try {
    if (entry.kind === 'held') throw new BadDataError(entry.reason, entry.remedy);
    const { read, columnTypes, fieldTypes, drop } = settings;
    const typeChecks = checksOfTable(NO_SCHEMA, settings);
    const options = { ...read, typeChecks, badRows: '100%', isInitialLoad: settings.isInitialLoad(entry.content.name) };
    const reader = dropColumns(await readerFor(entry.format), drop);
    const inferred = await reader.profile(entry.content, options);
    const typed = inferred.columns.map((column) => {
      const type = columnTypes.get(column.name);
      return type
        ? { ...column, type, why: 'set in the config', stats: undefined }
        : { ...column, type: withFieldTypes(column.type, column.name, fieldTypes) };
    });
    const warnings = new Set(inferred.warnings);
    const warn = (message: string): void => void warnings.add(message);
    const profile = await completeStats(reader, entry.content, { profile: inferred, options, warn }, typed);
    const columns = profile.map(({ name, originalName, type, why, stats }) => ({
      name,
      original_name: originalName,
      type: formatType(type),
      why,
      min: toJsonValue(stats?.min, type),
      max: toJsonValue(stats?.max, type),
      null_count: stats?.nullCount ?? null,
    }));
    const { rowCount, badRows } = inferred;
    const past = badRows && pastBudgetError(badRows, rowCount, read.badRows);
    // The hold says what the warning would, and no row of a held file is rejected.
    if (past) warnings.delete(rejectedWarning(badRows, rowCount));
    return {
      path,
      format: entry.format,
      row_count: rowCount,
      ...(badRows && { bad_rows: badRows.count }),
      columns,
      warnings: [...warnings],
      ...(past && { held: { reason: past.message, remedy: past.remedy } }),
    };
  } catch (error) {
    if (!(error instanceof BadDataError) || error instanceof BadContainerError || entry.member === undefined)
      throw error;
    const held = { reason: error.message, remedy: error.remedy };
    return { path, format: null, row_count: null, columns: [], warnings: [], held };
  }
}
