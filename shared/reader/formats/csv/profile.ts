/** Chooses between the ways to read a file: the one that leaves its rows even. */
import { withinBudget } from '../../bad-rows.ts';
import type { ReadOptions } from '../../options.ts';
import type { Content, FileProfile } from '../format.ts';
import { type Attempt, attempt } from './attempt.ts';
import type { Escapes } from './escapes.ts';

/** Assumes UTF-8 and standard quoting, and starts again where the bytes prove otherwise. */
export async function profileCsv(content: Content, options: ReadOptions): Promise<FileProfile> {
  const attemptWith = (escapes: Escapes): Promise<Attempt> =>
    attempt(content, options, { encoding: options.encoding, escapes });
  let best = await attemptWith(options.escape === 'backslash' ? 'all' : 'none');
  const guessesEscapes = options.escape === undefined;

  if (guessesEscapes && faultCount(best) > 0 && best.backslashes.mayEscapeQuotes()) {
    const escaped = await attemptWith('quotes');
    // The reading that got further is the likelier, so its fault is the one to mend.
    const gotFurther = 'fault' in escaped && 'fault' in best && escaped.fault.line > best.fault.line;
    if (gotFurther || faultCount(escaped) < faultCount(best)) best = escaped;
  }
  if (guessesEscapes && (faultCount(best) > 0 || hasShortRows(best)) && best.backslashes.mayEscapeBreaks()) {
    const escaped = await attemptWith('all');
    const isEvener = faultCount(escaped) < faultCount(best) + Number(hasShortRows(best));
    if (isEvener && !hasShortRows(escaped)) {
      const warning = 'backslashes were read as escapes, which evens the rows; set "escape" to settle it';
      return profileOf(escaped, options, warning);
    }
  }
  if (options.quote === undefined && ('fault' in best || best.mayHaveJoinedRows)) {
    const escapes = options.escape === 'backslash' ? 'all' : 'none';
    const unquoted = await attempt(content, options, { encoding: options.encoding, escapes, quotesNothing: true });
    if (isBetterUnquoted(unquoted, best)) {
      return profileOf(
        unquoted,
        options,
        'quotes were read as part of their values, which evens the rows; set "quote" to none to settle it',
      );
    }
  }
  if (!guessesEscapes || !best.backslashes.lookLikeDump()) return profileOf(best, options);
  return profileOf(best, options, 'backslashes may be escapes, as in a database dump; set "escape" to settle it');
}

/** Every line is a full row, nothing suggests that the writer quotes values, and no column loses its type. */
function isBetterUnquoted(unquoted: Attempt, quoted: Attempt): boolean {
  if ('fault' in unquoted || faultCount(unquoted) > 0 || unquoted.hasShortRows || unquoted.quotesValues) return false;
  const textColumns = ({ columns }: FileProfile): number => columns.filter(({ type }) => type.kind === 'string').length;
  return 'fault' in quoted || textColumns(unquoted.profile) <= textColumns(quoted.profile);
}

/** Its malformed rows. Infinite where the text does not split into rows at all. */
function faultCount(attempted: Attempt): number {
  return 'fault' in attempted ? Number.POSITIVE_INFINITY : attempted.badRows.malformed;
}

function hasShortRows(attempted: Attempt): boolean {
  return !('fault' in attempted) && attempted.hasShortRows;
}

function profileOf(attempted: Attempt, { badRows }: ReadOptions, warning?: string): FileProfile {
  if ('fault' in attempted) throw attempted.fault;
  if (warning) attempted.profile.warnings.push(warning);
  return withinBudget(attempted.profile, attempted.badRows, badRows);
}
