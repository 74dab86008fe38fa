import { unique } from '../collections.ts';
import type { TypeCheck } from './bad-rows.ts';
import type { ReadOptions } from './options.ts';

/** All that is asked of one column's values. */
export interface ColumnCheck {
  column: string;
  isRequired: boolean;
  typed?: TypeCheck;
}

/** One for each column that `required` or `typeChecks` names. */
export function columnChecks({ required = [], typeChecks = [] }: ReadOptions): ColumnCheck[] {
  return unique([...required, ...typeChecks.map(({ column }) => column)]).map((column) => ({
    column,
    isRequired: required.includes(column),
    typed: typeChecks.findLast((check) => check.column === column),
  }));
}
