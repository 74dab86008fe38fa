import { kindOf, type SampleRecord } from './sample.ts';

/** A first row that was guessed to be a header or data, described so that the file's table can overrule the guess. */
export interface FirstRow {
  cells: string[];
  isHeader: boolean;
  /** Absent if the guess is a safe one. */
  warning?: string;
  /** By cell: whether it is neither null nor a number, a date or a boolean. */
  isWord: boolean[];
  /** Some cell has no digit, and stands above values that all have one. */
  hasLabel: boolean;
  followsTitle: boolean;
}

/** `records` start at that row. */
export function describeFirstRow(
  [first, ...rows]: readonly SampleRecord[],
  guess: Pick<FirstRow, 'isHeader' | 'warning' | 'followsTitle'>,
): FirstRow {
  const cells = first.cells.map((cell) => cell.trim());
  const isWord = cells.map((cell) => kindOf(cell) === 'text');
  const isLabel = (cell: string, column: number): boolean =>
    isWord[column] && !/\d/.test(cell) && rows.every((row) => /\d/.test(row.cells[column] ?? ''));
  return { cells, isWord, hasLabel: rows.length > 1 && cells.some(isLabel), ...guess };
}
