import { fingerprint } from '../fingerprint.ts';
import { DEFAULT_LIMITS, type Limits, type ReadOptions } from '../reader/options.ts';
import type { SourceOptions } from '../reader/source.ts';
import { type FieldTypes, normalizePath } from '../schema/field-types.ts';
import { normalizeName } from '../schema/names.ts';
import { type DataType, parseType } from '../schema/types.ts';
import { type Expectations, resolveExpectations } from './expectations.ts';
import { type Mode, modeOf } from './mode.ts';
import { compilePattern } from './pattern.ts';
import { presetOf, presetSettings } from './presets/index.ts';
import { parentOfRejects } from './rejects-table.ts';
import type { Config, TableConfig } from './schema.ts';
import { type LakeConfig, passedToSheets, workbookTablesOf } from './sheet-tables.ts';

export const DEFAULT_MAX_TABLES = 200;
/** Few enough to be copied within one Lambda invocation. */
const DEFAULT_MAX_REWRITE_BYTES = 1024 ** 3;

/** The keys that are no settings of one table. The compiler asks for any that is added at the top only. */
const LAKE_WIDE: Record<Exclude<keyof LakeConfig, keyof TableConfig> | 'patterns' | 'ignore', true> = {
  $schema: true,
  patterns: true,
  ignore: true,
  archives: true,
  presets: true,
  maxTables: true,
  limits: true,
  tables: true,
  sheetTables: true,
};

/** These are orders of columns or keys, so they replace those at the top or in a preset. Other mappings add to them. */
const WHOLE_MAPPINGS = new Set(['widths', 'partitionBy']);

/** The order in which lakes have hashed these read options. All others follow by name, so add none here. */
const FIRST_IN_FINGERPRINT = [
  'header',
  'delimiter',
  'encoding',
  'dateFormat',
  'decimalMark',
  'nullWords',
  'skipRows',
  'skipFooterRows',
  'rename',
];

/** One table's settings, with the defaults filled in. */
export interface TableSettings {
  read: ReadOptions;
  columnTypes: Map<string, DataType>;
  /** The names under `columns` that have dots, as paths. One may equally name a column: `ship.zip` is `ship_zip`. */
  fieldTypes: FieldTypes;
  /** The columns that never enter the lake, by their normalized names. */
  drop: string[];
  partitionTypes: Map<string, DataType>;
  inferPartitionTypes: boolean;
  servesInPlace: boolean;
  isFrozen: boolean;
  keepsDeleted: boolean;
  spectrum: boolean;
  /** No part of the fingerprint: files that do not suit it are copied from the lake, and their sources left alone. */
  iceberg: boolean;
  computeStats: boolean;
  maxRewriteBytes: number;
  expect: Expectations;
  /** Undefined where the lake's default holds. */
  compact: boolean | 'all' | undefined;
  sortBy: string[];
  mode: Mode | undefined;
  /** Whether a file of this name is one that `initialLoad` names, also where there is no `key` to merge by. */
  isInitialLoad: (name: string) => boolean;
  completeWhen: string | undefined;
  manifests: TableConfig['manifests'];
  /** The table's own patterns, then those at the top. */
  ignore: string[];
  partitionBy: TableConfig['partitionBy'];
  /** Differs whenever a published file would now be read or served differently. */
  fingerprint: string;
}

const resolved = new WeakMap<Config, Map<string, TableSettings>>();

export function tableSettings(config: LakeConfig, table: string): TableSettings {
  const byTable = resolved.get(config) ?? new Map<string, TableSettings>();
  resolved.set(config, byTable);
  const settings = byTable.get(table) ?? resolveTable(config, table);
  byTable.set(table, settings);
  return settings;
}

export function ownConfig(config: Config, table: string): TableConfig {
  return config.tables && Object.hasOwn(config.tables, table) ? config.tables[table] : {};
}

/** A table's own settings over those of its preset. Its own `ignore` adds to the preset's. */
export function withPreset(config: Config, table: string): TableConfig {
  const { preset: _, ...own } = ownConfig(config, table);
  const name = presetOf(config, table, ownConfig(config, table));
  if (name === undefined) return own;
  const preset = presetSettings(name, own);
  return { ...overlaid(preset, own), ignore: [...(preset.ignore ?? []), ...(own.ignore ?? [])] };
}

export function limitsOf(config: Config): Limits {
  return { ...DEFAULT_LIMITS, ...config.limits };
}

/** How to open a source, given the table that each of its files would feed. */
export function sourceOptions(config: Config, tableOf: (member: string | undefined) => string): SourceOptions {
  return {
    archives: config.archives ?? true,
    limits: limitsOf(config),
    settingsOf: (member) => tableSettings(config, tableOf(member)).read,
  };
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Settings speak of a feed's files and columns, so a table of rejects takes only those that say how rows are served. */
function resolveTable(config: LakeConfig, table: string): TableSettings {
  const parent = parentOfRejects(table);
  if (parent === undefined) return resolve(config, belowTop(config, table));
  const { onSourceDelete, spectrum } = inherited(config, belowTop(config, parent));
  return resolve({}, { onSourceDelete, spectrum });
}

/** A table's own settings, over any that come from its workbook's table. It cannot let a dropped column back in. */
function belowTop(config: LakeConfig, table: string): TableConfig {
  const above = workbookTablesOf(config, table).map((name) => passedToSheets(withPreset(config, name)));
  const levels = [...above, withPreset(config, table)];
  return { ...levels.reduce(overlaid), drop: levels.flatMap(({ drop = [] }) => drop) };
}

/** Every setting that is not taken out by name is a read option, so a new one reaches the readers and the fingerprint. */
function resolve(config: Config, own: TableConfig): TableSettings {
  const settings = inherited(config, own);
  const {
    columns = {},
    drop: ownDrop = [],
    partitionTypes: keyTypes = {},
    inferPartitionTypes = false,
    serve,
    schema,
    onSourceDelete,
    spectrum = false,
    iceberg = false,
    computeStats = false,
    maxRewriteBytes = DEFAULT_MAX_REWRITE_BYTES,
    expect: expected,
    compact,
    sortBy = [],
    mode,
    deliveryKey,
    deliveryOrder,
    key,
    orderBy,
    deleteWhen,
    completeWhen,
    initialLoad,
    badRows,
    ...read
  } = settings;
  const columnTypes = typesByName(columns);
  const byPath = Object.entries(columns).map(([path, type]) => [normalizePath(path), parseType(type)] as const);
  const declaredKinds = Object.fromEntries(byPath.map(([path, type]) => [path, type.kind]));
  const partitionTypes = typesByName(keyTypes);
  // A table's own list adds to the one at the top, so that it cannot let a column back in.
  const drop = [...new Set([...(config.drop ?? []), ...ownDrop].map(normalizeName))].sort();
  const keepsDeleted = onSourceDelete === 'keep';
  const expect = resolveExpectations(expected);
  // Only a copy can outlast the short delivery that overwrites its source.
  const servesInPlace = serve !== 'copy' && !expect.holdsShort && !keepsDeleted && !spectrum && drop.length === 0;
  const serving = [[...columnTypes], [...partitionTypes], servesInPlace, spectrum, computeStats];
  const loadPattern = initialLoad === undefined ? undefined : compilePattern(initialLoad);
  const required = mode === 'merge' ? [...(key ?? []), ...(orderBy ?? [])].map(normalizeName) : undefined;
  return {
    // `badRows` and limits decide whether a file can be read, and never what it says, so they are no part of the fingerprint.
    read: {
      ...read,
      ...(byPath.length > 0 && { declaredKinds }),
      ...(required && { required }),
      ...(badRows !== undefined && { badRows }),
      limits: limitsOf(config),
    },
    columnTypes,
    fieldTypes: new Map(byPath.filter(([path]) => path.includes('.'))),
    drop,
    partitionTypes,
    inferPartitionTypes,
    servesInPlace,
    isFrozen: schema === 'frozen',
    keepsDeleted,
    spectrum,
    iceberg,
    computeStats,
    maxRewriteBytes,
    expect,
    compact,
    sortBy: [sortBy].flat().map(normalizeName),
    mode: modeOf(settings),
    isInitialLoad: (name) => loadPattern?.match(name) !== undefined,
    completeWhen,
    manifests: read.manifests,
    ignore: [...(own.ignore ?? []), ...(config.ignore ?? [])],
    partitionBy: read.partitionBy,
    fingerprint: fingerprint([inStoredOrder({ ...read, required, ...(drop.length > 0 && { drop }) }), ...serving]),
  };
}

/** A table's own settings over those at the top. */
function inherited(config: Config, own: TableConfig): Omit<TableConfig, 'patterns' | 'ignore'> {
  return Object.fromEntries(Object.entries(overlaid(config, own)).filter(([name]) => !Object.hasOwn(LAKE_WIDE, name)));
}

function overlaid(general: Record<string, unknown>, own: TableConfig): TableConfig {
  const specific = Object.entries(own).map(([name, value]): [string, unknown] => {
    const above = general[name];
    return [
      name,
      !WHOLE_MAPPINGS.has(name) && isMapping(above) && isMapping(value) ? { ...above, ...value } : (value ?? above),
    ];
  });
  return Object.fromEntries([...Object.entries(general), ...specific]);
}

/** An option that is unset is undefined, which JSON leaves out, so a new option changes no lake's fingerprints. */
function inStoredOrder(read: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries([...FIRST_IN_FINGERPRINT, ...Object.keys(read).sort()].map((name) => [name, read[name]]));
}

function typesByName(spellings: Record<string, string>): Map<string, DataType> {
  return new Map(Object.entries(spellings).map(([name, type]) => [normalizeName(name), parseType(type)]));
}
