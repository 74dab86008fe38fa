import { BadDataError } from '../../../errors.ts';
import { parseScalar } from '../../../schema/cast.ts';
import { nameColumns } from '../../../schema/names.ts';
import { type BadRows, countBadRow, nullFault, type OnBadRow, type RowFault, typeFault } from '../../bad-rows.ts';
import { type ColumnCheck, columnChecks } from '../../column-checks.ts';
import type { ReadOptions } from '../../options.ts';
import { type ParseString, stringParser } from '../../text/parse-string.ts';
import { type KeyEntry, KeyIndex } from './key-index.ts';
import { isString, NULL, OBJECT, STEP, type Tape } from './tape.ts';
import { spellingOf } from './text.ts';
import { type Convert, converter } from './values.ts';

interface KeyCheck extends ColumnCheck {
  /** One for each type that a value may have. */
  converters: Convert[];
}

const ABSENT = -1;

/** Inference types no string as anything but a date or a time, so no other published type takes one. */
const parseTime: ParseString = (text, type) =>
  type.kind === 'date' || type.kind === 'timestamp' ? parseScalar(text, type) : undefined;

/** Takes bad records off the tape as they are scanned, so that neither the types nor the rows see them. */
export class RecordFilter {
  readonly badRows: BadRows = { count: 0, malformed: 0, examples: [] };
  private readonly checks: KeyCheck[];
  /** The position in `checks` that each key feeds, or -1. */
  private readonly index: KeyIndex<number>;
  /** By check: its value in the record at hand. */
  private readonly tokens: number[];
  private readonly seenColumns = new Set<string>();
  private readonly onBadRow: OnBadRow | undefined;

  constructor(options: ReadOptions, onBadRow?: OnBadRow) {
    const { rename } = options;
    this.onBadRow = onBadRow;
    this.checks = columnChecks(options).map((check) => ({
      ...check,
      converters: convertersFor(check, options),
    }));
    this.tokens = this.checks.map(() => ABSENT);
    this.index = new KeyIndex((key) => {
      const [name] = nameColumns([key], rename);
      const position = this.checks.findIndex(({ column, typed }) =>
        typed?.originalName === undefined ? column === name : typed.originalName.toLowerCase() === key.toLowerCase(),
      );
      if (position >= 0) this.seenColumns.add(this.checks[position].column);
      return position;
    });
  }

  /** A required column that no record has had a key for. */
  missingColumn(): string | undefined {
    return this.checks.find(({ column, isRequired }) => isRequired && !this.seenColumns.has(column))?.column;
  }

  /** Checks the tape's last record, which starts at `record` and is written from `start` to `end`. */
  check(tape: Tape, record: number, start: number, end: number): void {
    const fault = this.checks.length > 0 ? this.faultOf(tape, record) : undefined;
    if (fault) this.reject(tape, record, start, end, fault);
  }

  /** Drops the tokens from `token` on. */
  reject(tape: Tape, token: number, start: number, end: number, fault: RowFault): void {
    const { window } = tape;
    const line = window.lineOf(start);
    tape.length = token;
    countBadRow(this.badRows, line, fault);
    this.onBadRow?.({ ...fault, line, text: window.copyText(start, end) });
  }

  private faultOf(tape: Tape, record: number): RowFault | undefined {
    const { checks, tokens } = this;
    tokens.fill(ABSENT);
    const end = tape.kind(record) === OBJECT ? tape.after(record) : record;
    let entry: KeyEntry<number> | undefined;
    for (let key = record + STEP; key < end; key = tape.after(key + STEP)) {
      entry = this.index.find(tape, key, entry);
      if (entry.item >= 0) tokens[entry.item] = key + STEP;
    }
    for (let position = 0; position < checks.length; position++) {
      const fault = valueFault(checks[position], tape, tokens[position]);
      if (fault) return fault;
    }
    return undefined;
  }
}

function convertersFor({ typed }: ColumnCheck, options: ReadOptions): Convert[] {
  if (!typed) return [];
  const { column, type, wider, isDeclared } = typed;
  const parseString = isDeclared ? stringParser(options) : parseTime;
  const target = { path: column, tree: undefined, warn: () => {}, parseString };
  return (wider ? [wider, type] : [type]).map((allowed) => converter(allowed, target));
}

function valueFault(
  { column, isRequired, typed, converters }: KeyCheck,
  tape: Tape,
  token: number,
): RowFault | undefined {
  const isEmpty = token !== ABSENT && isString(tape.kind(token)) && tape.start(token) === tape.end(token);
  if (token === ABSENT || tape.kind(token) === NULL || (isRequired && isEmpty)) {
    return isRequired ? nullFault(column) : undefined;
  }
  for (const convert of converters) {
    try {
      return convert(tape, token) === null && isRequired ? nullFault(column) : undefined;
    } catch (error) {
      if (!(error instanceof BadDataError)) throw error;
    }
  }
  return typed && typeFault(typed, spellingOf(tape, token));
}
