import type { Conventions } from '../schema/conventions.ts';
import type { DataType } from '../schema/types.ts';
import type { BadRowBudget, TypeCheck } from './bad-rows.ts';

/** `csv` is any delimited text, and `json` any arrangement of JSON records. */
export type Format = 'parquet' | 'orc' | 'avro' | 'csv' | 'json' | 'xml' | 'xlsx' | 'fixed-width' | 'log' | 'dynamodb';

/** Past any of these a file is held, so that no input can exhaust memory or time. */
export interface Limits {
  maxFieldBytes: number;
  maxRecordBytes: number;
  maxColumns: number;
  maxNesting: number;
  maxArchiveDepth: number;
  /** Over a whole source, nested archives included. */
  maxMembers: number;
  /** Over a whole source, after decompression. */
  maxExpandedBytes: number;
  /** Of a workbook's distinct texts, which stay in memory. */
  maxSharedStringBytes: number;
}

const MIB = 1024 * 1024;

export const DEFAULT_LIMITS: Readonly<Limits> = {
  maxFieldBytes: 16 * MIB,
  // Athena reads no larger row.
  maxRecordBytes: 32 * MIB,
  maxColumns: 10_000,
  maxNesting: 64,
  maxArchiveDepth: 4,
  maxMembers: 250_000,
  maxExpandedBytes: 256 * 1024 * MIB,
  maxSharedStringBytes: 256 * MIB,
};

/** A table's reading settings, under their config names. Whatever is absent is detected. */
export interface ReadOptions {
  /** For a file that has no binary format's signature. */
  format?: Format;
  /** Where the rows are: in JSON, keys joined by dots; in XML, an element's name, or several joined by dots. */
  records?: string;
  /** The sheets of a workbook that feed its table. Without it, each sheet after the first feeds a table of its own. */
  sheets?: 'all' | string[];
  /** The columns of fixed-width text, in order. */
  widths?: Record<string, number>;
  /** The kinds that `columns` declares, by path. What JSON or XML nests under a `string` is one value. */
  declaredKinds?: Record<string, DataType['kind']>;
  /** No setting: for the text that stands for a sheet, in which a quoted value is text whatever it spells. */
  quotesMarkText?: boolean;
  /** Whether the first row names the columns, or the names for a file that has no such row. */
  header?: boolean | string[];
  delimiter?: string;
  quote?: '"' | "'" | 'none';
  /** `backslash` is for database dumps, which write `\n`, `\t`, and a backslash before a delimiter or a line end. */
  escape?: 'backslash' | 'none';
  /** A WHATWG encoding label, such as `utf-8`, `utf-16le` or `windows-1252`. */
  encoding?: string;
  /** A pattern such as `DD/MM/YYYY`. A time of day may follow it in the data. */
  dateFormat?: string | string[];
  decimalMark?: '.' | ',';
  /** Replaces the default words. */
  nullWords?: string[];
  skipRows?: number;
  skipFooterRows?: number;
  rename?: Record<string, string>;
  /** See `formats/log/line-format.ts`. */
  logFormat?: string;
  /** These six are applied by `transforms/`, to any format. */
  opColumn?: string;
  unnest?: string;
  ignoreRows?: Record<string, string>;
  snakeCase?: boolean;
  textColumns?: string[];
  epoch?: Record<string, 'seconds' | 'milliseconds' | 'microseconds'>;
  /** No setting: for a file that `initialLoad` names. */
  isInitialLoad?: boolean;
  /** By column: how its feed is written, for what the file itself leaves in doubt. It is no key of the config. */
  conventions?: Record<string, Conventions>;
  /** How many of a text file's rows may be bad, and so left out, before the file is held. By default none. */
  badRows?: BadRowBudget;
  /** Columns in which a null makes a row of text bad. A file that lacks one of them is held. */
  required?: string[];
  /** Columns in which a value of another type makes a row of text bad. Of two for a column, the later holds. */
  typeChecks?: TypeCheck[];
  limits: Limits;
}
