/** Columns that a sheet stores as one kind of value, while its author most likely means another. */
import type { ProfileColumn } from '../format.ts';

/** The days from 1954 to 2064, as a spreadsheet counts them. */
const SERIAL = /^"[2-5]\d{4}([.,]\d+)?"/;
const NAMED_AS_DATE =
  /dat(e|um)|fecha|day|time|birth|expir|(^|_)(at|on|dob|dt|due|start|end|since|until|month|period|\w{2,}ed)$/;
const AMOUNT = /^"[-(]?(\p{Sc} ?-?\d[\d., ]*|\d[\d.,\s]*[\p{Sc}%])\)?"/u;

/** Goes by the one value that the column's type cites, as a sheet formats a column as a whole. */
export function disguiseWarnings({ name, type }: ProfileColumn): string[] {
  const witness = type.evidence?.witness ?? '';
  const warn = (finding: string, remedy: string): string[] => [
    `column ${name} ${finding}; ${remedy} in the workbook, or to keep it so, give it the type ${type.kind} under "columns"`,
  ];
  if (type.kind === 'string') {
    return AMOUNT.test(witness)
      ? warn(`is left as text: ${witness} is stored as text, with its sign`, 'store it as a number')
      : [];
  }
  return SERIAL.test(witness) && NAMED_AS_DATE.test(name)
    ? warn(`is read as numbers, but ${witness} may be a date that has lost its style`, 'style it as a date')
    : [];
}
