/** What people are told when a file and its table disagree. Each remedy works when followed to the letter. */

import { excerpt } from '../../errors.ts';
import type { Hold } from '../../lake/records.ts';
import { extensionOf, WORKBOOK_EXTENSIONS, withoutCompression } from '../../reader/detect/extensions.ts';
import { nullWordsWith } from '../../reader/text/words.ts';
import type { Contradiction } from '../../schema/conventions.ts';
import type { Clash } from '../../schema/join.ts';
import { type DataType, type Field, formatType } from '../../schema/types.ts';
import { splitOff } from './split-off.ts';

function untilSchemaChanges(reason: string, remedy: string): Hold {
  return { reason, remedy, until: 'schema-changes' };
}

function rebuild(table: string): string {
  return `run "landfall rebuild ${table}"`;
}

/** `nullWords` are those that the table has been given, if any. */
export function typeClash(table: string, column: string, clash: Clash, nullWords?: readonly string[]): Hold {
  const { path, established, incoming } = clash;
  const { witness, settledBy, word } = incoming.evidence ?? {};
  if (settledBy && established.kind !== 'boolean') {
    return untilSchemaChanges(
      `column ${path} is published as ${formatType(established)}, but how to read ${witness} is in doubt`,
      `Set tables.${table}.${settledBy} in the config${choicesFor(settledBy, witness)}.`,
    );
  }
  const asNull = word
    ? `If ${excerpt(word)} stands for null, set tables.${table}.nullWords to ${nullWordsWith(word, nullWords)}. Otherwise correct`
    : 'Correct';
  return untilSchemaChanges(
    `column ${path} is published as ${formatType(established)}, which cannot hold this file's ${formatType(incoming)}` +
      (witness ? `: ${witness}` : ''),
    `${asNull} the file, or set tables.${table}.columns.${column} to string in the config, or ${rebuild(table)} to infer the types afresh.`,
  );
}

/** The values of a setting that would read this witness. */
function choicesFor(setting: string, witness = ''): string {
  if (setting === 'decimalMark') return ', to "." or ","';
  const [, separator, year] = /^"\d\d?([./-])\d\d?\1(\d+)/.exec(witness) ?? [];
  if (year === undefined) return '';
  const pattern = (...parts: string[]): string => [...parts, 'Y'.repeat(year.length)].join(separator);
  return `, to ${pattern('DD', 'MM')} or ${pattern('MM', 'DD')}; if earlier files write dates another way, to a list that has their format too`;
}

export function frozenSchema(table: string, column: string, from: DataType | undefined, to: DataType): Hold {
  const change = from
    ? `change column ${column} from ${formatType(from)} to ${formatType(to)}`
    : `add column ${column}`;
  return untilSchemaChanges(
    `it would ${change}, and the schema of ${table} is frozen`,
    `Set tables.${table}.columns.${column} to ${formatType(to)} in the config, or set tables.${table}.schema to evolve.`,
  );
}

function fewColumns(shared: number, width: number): string {
  return shared === 0 ? 'none of its columns' : `only ${shared} of its ${width} columns`;
}

export function anotherFeed(table: string, path: string, shared: number, width: number): Hold {
  const bySheet = WORKBOOK_EXTENSIONS.has(extensionOf(withoutCompression(path)))
    ? `If another of its workbook's sheets has the table's rows, name that one under tables.${table}.sheets. `
    : '';
  return untilSchemaChanges(
    `it looks like another feed: table ${table} has ${fewColumns(shared, width)}`,
    `${bySheet}${splitOff(table, path)} If the table's columns are meant to change, remove its earlier files and ${rebuild(table)}.`,
  );
}

export function readsAsAnotherFeed(table: string, shared: number, width: number): Hold {
  return untilSchemaChanges(
    `under this config it reads as another feed: table ${table} has ${fewColumns(shared, width)}`,
    `If the table's columns are meant to change, ${rebuild(table)}.`,
  );
}

/** The hold of a file that was published until the config changed. */
export function causedByConfig({ reason, remedy }: Hold): Hold {
  const undo = 'It was published under an earlier config: if the change was not meant for it, undo that and scan.';
  return { reason, remedy: `${undo} ${remedy}`, until: 'config-changes' };
}

export function noRowsLeft(table: string, finding: string): Hold {
  return {
    reason: `under this config it is not read as data: ${finding}`,
    remedy: `To take its rows out of table ${table}, delete the file or name it under "ignore".`,
  };
}

export function heldWithMember(member: string | undefined): Hold {
  return {
    reason: `it is held with ${member}, so that the rows which the archive gave under an earlier config can stay`,
    remedy: `Follow the remedy for ${member}.`,
    until: 'config-changes',
  };
}

/** A file as wide as its table that shares no name with it may be a later part of an export. */
export function lacksHeader(hold: Hold, table: string, names: readonly string[], hasDrop: boolean): Hold {
  // The table does not know where its dropped columns stood, and a list without them would publish their values.
  const header = hasDrop ? `the names of all its columns, also those under "drop",` : JSON.stringify(names);
  const remedy = `If it only lacks the header row, set tables.${table}.header to ${header} in the config.`;
  return { ...hold, remedy: `${remedy} ${hold.remedy}` };
}

export function otherSpelling(table: string, column: string, earlier: string, original: string): string {
  const rename = (name: string): string => `{${JSON.stringify(original)}: ${JSON.stringify(name)}}`;
  return (
    `column ${column} is ${excerpt(original)} here, but ${excerpt(earlier)} in an earlier file. To keep them apart, set ` +
    `tables.${table}.rename to ${rename(`${column}_other`)}; if they are the same, to ${rename(column)}`
  );
}

export function contradicts(table: string, column: string, { setting, earlier, later }: Contradiction): string {
  const spell = (value: string): string =>
    setting === 'dateFormat' ? `dates as ${value}` : `the decimal mark "${value}"`;
  return (
    `column ${column} has ${spell(later)}, and was read so, but an earlier file has ${spell(earlier)}. Files that could ` +
    `be either are now held: set tables.${table}.${setting}, or correct the file that is wrong and ${rebuild(table)}`
  );
}

export function guessedOtherMark(table: string, column: string): string {
  return (
    `column ${column} has points that group digits, but in an earlier file they were taken for decimal points; ` +
    `to read that one likewise, set tables.${table}.decimalMark to ","`
  );
}

function keyList(keys: readonly Field[]): string {
  return keys.length > 0 ? keys.map(({ name }) => name).join(', ') : 'nothing';
}

export function changedKeys(table: string, offered: readonly Field[], keys: readonly Field[]): Hold {
  return untilSchemaChanges(
    `the config now partitions it by ${keyList(offered)}, but table ${table} is partitioned by ${keyList(keys)}, so its rows have left the table`,
    `To give the table the new keys, ${rebuild(table)}. To keep the old ones, undo the change to the patterns and scan.`,
  );
}

export function otherKeys(table: string, path: string, offered: readonly Field[], keys: readonly Field[]): Hold {
  return untilSchemaChanges(
    `its path is partitioned by ${keyList(offered)}, but table ${table} by ${keyList(keys)}`,
    `${splitOff(table, path)} Or deliver it under the table's keys. If the keys have changed for all files, ${rebuild(table)}.`,
  );
}

export function unfitKeyValue(table: string, key: Field, value: string): Hold {
  return untilSchemaChanges(
    `its partition value ${excerpt(value)} does not fit ${formatType(key.type)}, the type of key ${key.name} of table ${table}`,
    `Deliver it under a valid value, or set tables.${table}.partitionTypes.${key.name} to string in the config.`,
  );
}

export function tooWide(table: string, maxColumns: number): Hold {
  return untilSchemaChanges(
    `table ${table} would have more than ${maxColumns} columns`,
    'Raise limits.maxColumns in the config.',
  );
}

export function tooManyTables(table: string, maxTables: number): Hold {
  return {
    reason: `it would found table ${table}, and the lake has its limit of ${maxTables} tables`,
    remedy: 'Raise maxTables in the config, or add patterns that send such files to one table.',
  };
}

export function nameTaken(table: string, path: string, holder: string): Hold {
  return { reason: `the name ${table} is taken by ${holder}`, remedy: splitOff(table, path), until: 'next-scan' };
}

export function rewriteTooLarge(table: string, columns: readonly string[], bytes: number): Hold {
  return untilSchemaChanges(
    `it changes the type of ${columns.join(', ')}, so ${bytes} bytes of table ${table} would have to be copied again`,
    `Raise tables.${table}.maxRewriteBytes to ${bytes} or more in the config, or ${rebuild(table)}.`,
  );
}

/** The message quotes no value of `owner`, the other file: it would still be in the lake after that file is purged. */
export function rewriteFailed(
  table: string,
  columns: readonly string[],
  owner: string,
  configured: string | undefined,
): Hold {
  return untilSchemaChanges(
    `it changes the type of ${columns.join(', ')}, which the published rows of ${owner} cannot follow`,
    configured === undefined
      ? `Correct the file, or ${rebuild(table)} to read all files afresh.`
      : `Set tables.${table}.columns.${configured} in the config to a type that holds those rows too, such as string.`,
  );
}

export function moveTooLarge(table: string, columns: readonly string[], bytes: number): Hold {
  return untilSchemaChanges(
    `the config renames or drops ${columns.join(', ')}, so ${bytes} bytes of table ${table} must first be copied again`,
    `Raise tables.${table}.maxRewriteBytes to ${bytes} or more in the config, or ${rebuild(table)}.`,
  );
}

/** It quotes none of `owner`'s values, which would outlive a purge. */
export function moveFailed(columns: readonly string[], owner: string): Hold {
  return untilSchemaChanges(
    `the config renames or drops ${columns.join(', ')}, which the published rows of ${owner} cannot follow`,
    'If two columns would get one name, give them different names under "rename" in the config.',
  );
}

export function becameText({ path, established, incoming }: Clash): string {
  const witness = established.kind === 'string' ? undefined : incoming.evidence?.witness;
  return (
    `column ${path} is text, as it is ${formatType(incoming)} here and ${formatType(established)} in an earlier file` +
    (witness ? ` (this file has ${witness})` : '')
  );
}

export function madeText(path: string, witness: string): string {
  return `column ${path} is text for other files too, as this file has ${witness}`;
}

export function columnsLeftBehind(table: string): string {
  return `it now has other columns, which were added to table ${table}; to drop the earlier ones, ${rebuild(table)}`;
}

/** `setting` is one that must first settle the doubt which made the column text. */
export function staysText(table: string, column: string, type: DataType, setting?: string): string {
  const first = setting ? `set tables.${table}.${setting} and ` : '';
  return `column ${column} reads as ${formatType(type)}, but stays text as it was published; to retype it, ${first}${rebuild(table)}`;
}

export function sheetOfFolderName(table: string, workbookTable: string): Hold {
  return {
    reason: `this sheet's table would be ${table}, which other files already feed`,
    remedy: `Send those files to another table with "patterns", or leave the sheet out with tables.${workbookTable}.sheets.`,
  };
}

export function folderOfSheetName(table: string, workbookTable: string): Hold {
  return {
    reason: `table ${table} is that of a sheet in the workbooks of ${workbookTable}, whose settings it takes`,
    remedy: `Send this file to another table with "patterns". To put it in this one, match it in tables.${table}.patterns.`,
  };
}
