import { excerpt } from '../../../errors.ts';
import { nameColumns, normalizeName } from '../../../schema/names.ts';
import type { DataType } from '../../../schema/types.ts';
import {
  type BadRows,
  countBadRow,
  nullFault,
  type OnBadRow,
  type RowFault,
  type TypeCheck,
  typeFault,
} from '../../bad-rows.ts';
import { type ColumnCheck, columnChecks } from '../../column-checks.ts';
import type { ReadOptions } from '../../options.ts';
import { cellTester } from '../../text/cell-tester.ts';
import { isZeroDate } from '../../text/date-time.ts';
import { type Parsers, parsersFor } from '../../text/inference.ts';
import { isEmpty } from './columns.ts';
import { type Element, jsonOf, type Row } from './elements.ts';
import { spellingOf, TEXT_KEY } from './shapes.ts';

/** Gives the first of a field's elements, or of their parts, that does not fit. */
type Tester = (elements: readonly Element[]) => Element | undefined;

/** Takes out the rows that fail `required` or `typeChecks`, so that neither the types nor the batches see them. */
export class RowFilter {
  readonly badRows: BadRows = { count: 0, malformed: 0, examples: [] };
  private readonly checks: (ColumnCheck & { test?: Tester })[];
  /** By key: the column that it feeds. */
  private readonly columns = new Map<string, string>();
  private readonly options: ReadOptions;
  private readonly parsers: Parsers;
  private readonly onBadRow: OnBadRow | undefined;

  constructor(options: ReadOptions, onBadRow?: OnBadRow) {
    this.options = options;
    this.parsers = parsersFor(options);
    this.onBadRow = onBadRow;
    this.checks = columnChecks(options).map((check) => {
      const { typed } = check;
      return { ...check, test: typed && this.tester(typed.type, typed.wider, typed) };
    });
  }

  /** A required column that no row has had. */
  missingColumn(): string | undefined {
    const seen = new Set(this.columns.values());
    return this.options.required?.find((column) => !seen.has(column));
  }

  good(rows: Row[]): Row[] {
    if (this.checks.length === 0) return rows;
    return rows.filter((row) => {
      const fault = this.faultOf(row);
      if (!fault) return true;
      countBadRow(this.badRows, row.line, fault);
      this.onBadRow?.({ ...fault, line: row.line, text: row.source ?? '' });
      return false;
    });
  }

  private faultOf(row: Row): RowFault | undefined {
    const parts = partsOf(row);
    const columns = parts.map(({ key }) => this.columnOf(key));
    for (const { column, isRequired, typed, test } of this.checks) {
      const elements = parts.filter((_, index) => columns[index] === column);
      const isText = !typed || typed.type.kind === 'string';
      if (isRequired && elements.every((each) => isEmpty(each) || (!isText && this.isNull(each)))) {
        return nullFault(column);
      }
      const misfit = test?.(elements);
      if (!typed || !misfit) continue;
      const isRepeat = typed.type.kind !== 'array' && misfit === elements[1];
      return typeFault(typed, isRepeat ? 'several elements' : excerpt(misfit.text || JSON.stringify(jsonOf(misfit))));
    }
    return undefined;
  }

  private columnOf(key: string): string {
    const column = this.columns.get(key) ?? nameColumns([spellingOf(key)], this.options.rename)[0];
    this.columns.set(key, column);
    return column;
  }

  private tester(type: DataType, wider: DataType | undefined, check: TypeCheck): Tester {
    if (type.kind === 'array') {
      const test = this.tester(type.element, wider?.kind === 'array' ? wider.element : undefined, check);
      return (elements) => elements.map((element) => test([element])).find(Boolean);
    }
    if (type.kind === 'struct') {
      const widerFields = wider?.kind === 'struct' ? wider.fields : [];
      const tests = type.fields.map(({ name, type: inner }, index): Tester => {
        const test = this.tester(inner, widerFields[index]?.type, check);
        return (parts) => test(parts.filter(({ key }) => normalizeName(spellingOf(key)) === name));
      });
      return ([first, second]) => second ?? (first && tests.map((test) => test(partsOf(first))).find(Boolean));
    }
    const fits = cellTester({ ...check, type, wider }, this.options.decimalMark, this.parsers);
    return ([first, second]) => {
      if (!fits || !first) return undefined;
      if (second || first.children.length > 0) return second ?? first;
      const data = cellOf(first);
      const isNoDate = (type.kind === 'date' || type.kind === 'timestamp') && isZeroDate(data, 0, data.length - 1);
      return this.isNull(first) || isNoDate || fits(data, 0, data.length - 1) ? undefined : first;
    };
  }

  private isNull(element: Element): boolean {
    const data = cellOf(element);
    return element.children.length === 0 && (data.length === 1 || this.parsers.nullWords.has(data, 0, data.length - 1));
  }
}

/** The parsers look one byte past the end. */
function cellOf({ text }: Element): Buffer {
  return Buffer.from(`${text.trim()}\n`);
}

function partsOf(element: Element): Element[] {
  return element.text === '' ? element.children : [...element.children, { ...element, key: TEXT_KEY, children: [] }];
}
