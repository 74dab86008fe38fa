import { DAYS_BEFORE_1970, dayAt, ISO_DATE, NO_OFFSET, offsetAt, secondAt } from '../../text/plain-times.ts';

export const DATE_LENGTH = 10;
export const MICROS_PER_DAY = 86_400_000_000;
const TIME_LENGTH = 19;
const POINT = 0x2e;
const SPACE = 0x20;
const LETTER_T = 0x54;

/**
 * The usual spellings of an ISO date or time from 1900 to 2099, as microseconds, straight from the bytes. NaN for any
 * other text: `parseTimestamp` has the last word on that.
 */
export function quickMicros(view: DataView, start: number, end: number): number {
  const day = end - start < DATE_LENGTH ? -1 : dayAt(view, start, ISO_DATE);
  if (day < 0) return Number.NaN;
  const midnight = (day - DAYS_BEFORE_1970) * MICROS_PER_DAY;
  return end - start === DATE_LENGTH ? midnight : midnight + microsOfDay(view, start, end);
}

function microsOfDay(view: DataView, start: number, end: number): number {
  const mark = view.getUint8(start + DATE_LENGTH);
  if (end - start < TIME_LENGTH || (mark !== LETTER_T && mark !== SPACE)) return Number.NaN;
  const second = secondAt(view, start + DATE_LENGTH + 1);
  let micros = 0;
  let at = start + TIME_LENGTH;
  if (view.getUint8(at) === POINT) {
    for (let unit = 100_000; ++at < end && (view.getUint8(at) ^ 0x30) <= 9; unit = (unit / 10) | 0) {
      if (unit === 0) return Number.NaN;
      micros += (view.getUint8(at) ^ 0x30) * unit;
    }
    if (at === start + TIME_LENGTH + 1) return Number.NaN;
  }
  const offset = at === end ? 0 : offsetAt(view, at, end);
  return second < 0 || offset === NO_OFFSET ? Number.NaN : (second - offset) * 1_000_000 + micros;
}
