/** The parts of a date or a time that is spelled the plainest way, read several bytes at a time. */
import { daysFromCivil } from '../../schema/text.ts';
import { fourOf } from './ascii.ts';
import type { DateOrder } from './date-time.ts';

/** Where the parts of a date of ten characters lie. Its two separators are three apart. */
export interface DateLayout {
  yearAt: number;
  monthAt: number;
  dayAt: number;
  separatorAt: number;
  separator: number;
  /** Earlier days of the month are left to the general parser. */
  minDay: number;
}

export const ISO_DATE: DateLayout = { yearAt: 0, monthAt: 5, dayAt: 8, separatorAt: 4, separator: 0x2d, minDay: 1 };

/** As in `25.01.2031` or `01/25/2031`. */
export function yearLast(order: DateOrder, separator: number, minDay = 1): DateLayout {
  const dayAt = order === 'day-first' ? 0 : 3;
  return { yearAt: 6, monthAt: 3 - dayAt, dayAt, separatorAt: 2, separator, minDay };
}

export const NO_OFFSET = -1;

/** `Z`, `+01` or `-03:30` in seconds. */
export function offsetAt(view: DataView, start: number, end: number): number {
  const sign = view.getUint8(start);
  if (end - start === 1) return sign === 0x5a ? 0 : NO_OFFSET;
  const hasMinutes = end - start === 6 && view.getUint8(start + 3) === 0x3a;
  if ((sign !== 0x2b && sign !== 0x2d) || !(hasMinutes || end - start === 3)) return NO_OFFSET;
  const hh = view.getUint16(start + 1) ^ 0x3030;
  const mm = hasMinutes ? view.getUint16(start + 4) ^ 0x3030 : 0;
  if ((nonDigits(hh) | nonDigits(mm)) !== 0 || lastTwoDigits(hh) > 18 || lastTwoDigits(mm) > 59) return NO_OFFSET;
  const seconds = (lastTwoDigits(hh) * 60 + lastTwoDigits(mm)) * 60;
  return sign === 0x2b ? seconds : 0 - seconds;
}

export const DAYS_BEFORE_1970 = 25_567;
/** The day, counted from 1900, on which each month up to 2100 starts. */
const MONTH_STARTS = Int32Array.from(
  { length: 200 * 12 + 1 },
  (_, month) => (daysFromCivil(1900 + Math.floor(month / 12), (month % 12) + 1, 1) ?? 0) + DAYS_BEFORE_1970,
);

/** A date in days since 1900, or -1. An XOR with zeros leaves a digit's value in each byte. */
export function dayAt(view: DataView, start: number, layout: DateLayout): number {
  const yyyy = view.getInt32(start + layout.yearAt) ^ 0x30303030;
  const mm = view.getUint16(start + layout.monthAt) ^ 0x3030;
  const dd = view.getUint16(start + layout.dayAt) ^ 0x3030;
  const separators = (view.getInt32(start + layout.separatorAt) ^ fourOf(layout.separator)) & 0xff0000ff;
  if ((nonDigits(yyyy) | nonDigits((mm << 16) | dd) | separators) !== 0) return -1;
  const month = lastTwoDigits(mm);
  const day = lastTwoDigits(dd);
  const index = (lastTwoDigits(yyyy >> 16) * 100 + lastTwoDigits(yyyy) - 1900) * 12 + month - 1;
  if (month < 1 || month > 12 || index < 0 || index >= 200 * 12 || day < layout.minDay) return -1;
  return MONTH_STARTS[index] + day <= MONTH_STARTS[index + 1] ? MONTH_STARTS[index] + day - 1 : -1;
}

/** `HH:MM:SS` in seconds, or -1. The XOR is with `00:0` and `0:00`. */
export function secondAt(view: DataView, start: number): number {
  const front = view.getInt32(start) ^ 0x30303a30;
  const back = view.getInt32(start + 4) ^ 0x303a3030;
  if ((nonDigits(front) | nonDigits(back) | (front & 0xff00) | (back & 0xff0000)) !== 0) return -1;
  const hour = lastTwoDigits(front >> 16);
  const minute = (front & 15) * 10 + (back >> 24);
  const second = lastTwoDigits(back);
  return hour > 23 || minute > 59 || second > 59 ? -1 : (hour * 60 + minute) * 60 + second;
}

/** Zero if all four bytes are at most 9. */
function nonDigits(word: number): number {
  return (word | (word + 0x06060606)) & 0xf0f0f0f0;
}

function lastTwoDigits(word: number): number {
  return ((word >> 8) & 15) * 10 + (word & 15);
}
