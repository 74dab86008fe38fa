import { extended } from '../../compact.ts';
import { type Conventions, isDayFirst } from '../../schema/conventions.ts';
import type { TextRows } from './cells.ts';
import { type DateOrder, type DateTimeParser, isZeroDate, NO_DAY } from './date-time.ts';
import { storeDates, storeTimestamps } from './fast-paths.ts';
import { asText, asTextInDoubt, type InferredType } from './inferred.ts';
import { ISO_DATE, yearLast } from './plain-times.ts';

/** What a column's values come to as dates and times. Each witness is the first of its kind. */
export class DateEvidence {
  private mayBeDayFirst = true;
  private mayBeMonthFirst = true;
  private separator = 0;
  private mixesSeparators = false;
  private ambiguous: string | undefined;
  private shortYear: string | undefined;
  private time: string | undefined;
  private tooFine: string | undefined;
  private zoned: string | undefined;
  private local: string | undefined;
  private zero: string | undefined;
  private hasDate = false;
  private earliestYear = 9999;
  private latestYear = 0;
  private readonly column: number;
  private readonly dateTime: DateTimeParser;

  constructor(column: number, dateTime: DateTimeParser) {
    this.column = column;
    this.dateTime = dateTime;
  }

  add(data: Buffer, start: number, end: number, rows: TextRows, row: number): boolean {
    const { dateTime, column } = this;
    if (isZeroDate(data, start, end)) {
      this.zero ??= rows.witness(row, column);
      return true;
    }
    if (!dateTime.parse(data, start, end)) return false;
    this.hasDate = true;
    if (dateTime.hasTime) this.time ??= rows.witness(row, column);
    if (dateTime.hasZone) this.zoned ??= rows.witness(row, column);
    else if (dateTime.hasTime) this.local ??= rows.witness(row, column);
    if (dateTime.isTooFine) this.tooFine ??= rows.witness(row, column);
    if (dateTime.hasShortYear) this.shortYear ??= rows.witness(row, column);
    else this.addYear(dateTime.year);
    if (dateTime.orderSeparator === 0) return true;
    this.separator ||= dateTime.orderSeparator;
    if (dateTime.orderSeparator !== this.separator) this.mixesSeparators = true;
    if (dateTime.dayFirst === NO_DAY) this.mayBeDayFirst = false;
    else if (dateTime.monthFirst === NO_DAY) this.mayBeMonthFirst = false;
    else if (dateTime.dayFirst !== dateTime.monthFirst) this.ambiguous ??= rows.witness(row, column);
    return this.mayBeDayFirst || this.mayBeMonthFirst;
  }

  addPlain(rows: TextRows, from: number, column: number): number {
    if (this.dateTime.hasFormat() || !this.hasDate) return from;
    const order = this.provenOrder();
    // A day up to the 12th could be the first that is ambiguous, which needs a witness.
    const layout = order ? yearLast(order, this.separator, this.ambiguous ? 1 : 13) : ISO_DATE;
    const next = this.time
      ? storeTimestamps(rows, column, from, layout, undefined, this.zoned && this.local ? undefined : !this.local)
      : storeDates(rows, column, from, layout);
    const { data, view, starts, firstCells } = rows.scanner;
    for (let row = from, lastDigits = 0; row < next; row++) {
      const start = starts[firstCells[row] + column] + layout.yearAt;
      const digits = view.getInt32(start);
      if (digits === lastDigits) continue;
      lastDigits = digits;
      this.addYear(
        1000 * (data[start] & 15) + 100 * (data[start + 1] & 15) + 10 * (data[start + 2] & 15) + (digits & 15),
      );
    }
    return next;
  }

  inferred(_fileMark: unknown, usual: Conventions = {}): InferredType {
    const { zero, zoned, local, earliestYear, latestYear } = this;
    const inferred = this.inferType(usual);
    if (earliestYear <= latestYear)
      inferred.conventions = extended(inferred.conventions ?? {}, {
        years: [earliestYear, latestYear] as [number, number],
      });
    // A configured format is no evidence of how the feed is written, and overrules what is.
    if (this.dateTime.hasFormat()) inferred.conventions = inferred.needs = undefined;
    if (inferred.type.kind === 'string') return inferred;
    inferred.cautions ??= [];
    if (zero) inferred.cautions.push(`has ${zero}, which as a date is null; add it to "nullWords" if that is right`);
    if (zoned && local) {
      inferred.cautions.push(
        `has an offset in ${zoned} but none in ${local}, which was taken as UTC; to keep them as written, make it a string under "columns"`,
      );
    }
    return inferred;
  }

  private addYear(year: number): void {
    if (!isOrdinaryYear(year)) return;
    if (year < this.earliestYear) this.earliestYear = year;
    if (year > this.latestYear) this.latestYear = year;
  }

  private inferType(usual: Conventions): InferredType {
    if (!this.hasDate) {
      return { type: { kind: 'unknown', evidence: { nullWords: true } }, why: 'it holds only zero dates' };
    }
    const { shortYear, ambiguous, tooFine, time } = this;
    const separator = String.fromCharCode(this.separator);
    // `25.01.2031` says nothing of the order in `04/05/2031`, whether in this file or in another.
    const usualFormat = usual.dateFormats?.find((format) => format[2] === separator);
    const dateOrder = this.provenOrder() ?? (ambiguous && usualFormat ? orderOf(usualFormat) : undefined);
    const firstYear = shortYear && usual.years ? centuryAround(usual.years) : undefined;
    const mayBeYearFirst = shortYear !== undefined && dateOrder === 'day-first' && usualFormat === undefined;
    // With dashes, `31-01-25` is as likely a shortened ISO date.
    if (shortYear && (firstYear === undefined || (mayBeYearFirst && separator === '-'))) {
      return { ...asTextInDoubt('has a year of two digits', shortYear, 'dateFormat'), needs: ['years', 'dateFormats'] };
    }
    if (ambiguous && (!dateOrder || this.mixesSeparators)) {
      return {
        ...asTextInDoubt('may have its day or its month first', ambiguous, 'dateFormat'),
        needs: ['dateFormats'],
      };
    }
    if (tooFine) return asText(`${tooFine} is finer than a microsecond`, tooFine, true);
    const why = `every value is a date${dateOrder ? ` (${dateOrder})` : ''}`;
    const inferred: InferredType = time
      ? { type: { kind: 'timestamp', evidence: { witness: time } }, why: `${why}, and ${time} has a time` }
      : { type: { kind: 'date' }, why };
    if (dateOrder && !this.mixesSeparators) {
      const parts = dateOrder === 'day-first' ? ['DD', 'MM', 'YYYY'] : ['MM', 'DD', 'YYYY'];
      inferred.conventions = { dateFormats: [parts.join(separator)] };
    }
    if (mayBeYearFirst) {
      inferred.cautions = [`has ${shortYear}, which was read with its year last; set "dateFormat" if that comes first`];
    }
    return extended(inferred, { dateOrder, firstYear });
  }

  private provenOrder(): DateOrder | undefined {
    if (this.mayBeDayFirst === this.mayBeMonthFirst) return undefined;
    return this.mayBeDayFirst ? 'day-first' : 'month-first';
  }
}

function orderOf(dateFormat: string): DateOrder {
  return isDayFirst(dateFormat) ? 'day-first' : 'month-first';
}

/** Not one of those that databases and spreadsheets write for "always" and "never". */
function isOrdinaryYear(year: number): boolean {
  return year > 1900 ? year < 2099 : year >= 1500 && year < 1899 && year !== 1753;
}

/** The first of the hundred years that lie nearest to these; undefined if they span more. */
function centuryAround([earliest, latest]: [number, number]): number | undefined {
  return latest - earliest < 100 ? Math.floor((earliest + latest) / 2) - 49 : undefined;
}
