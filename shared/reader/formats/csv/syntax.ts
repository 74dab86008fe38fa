import { groupBy, sumOf } from '../../../collections.ts';
import { isSpaceDelimited } from '../../detect/text-shape.ts';
import type { ReadOptions } from '../../options.ts';
import type { Escapes } from './escapes.ts';
import { countTitles } from './preamble.ts';
import { isTyped, kindOf, type Sample, takeSample } from './sample.ts';
import type { Lines } from './scanner.ts';

/** A tie goes to the earlier, which is the rarer inside values. The first is Hive's. */
const DELIMITERS = ['\x01', '\t', ';', '|', ','];

/** These count only where no usual delimiter does, or where they hold one. */
const RARE_DELIMITERS = ['~|~', '|~|', '|^|', '||', '\x1f', '~', '^', '¦'];
const SPACED_SAMPLE_BYTES = 16 * 1024;

/** Samples the text under the delimiter and quote that suit it best. */
export function sampleBestSyntax(
  text: Lines,
  delimiter: string | undefined,
  escapes: Escapes,
  { limits, quote }: ReadOptions,
): Sample {
  const window = text.data.subarray(text.start, text.end);
  const hasByte = (character: string): boolean => window.includes(character.charCodeAt(0));
  function sampleBy(candidate: string): Sample {
    const sample = takeSample(text, { delimiter: candidate, quote: quote ?? '"', escapes }, limits);
    if (quote || !hasByte("'") || sample.records.some((record) => record.quoted > 0)) return sample;
    const singleQuoted = takeSample(text, { ...sample.syntax, quote: "'" }, limits);
    return isQuotedThroughout(singleQuoted) ? singleQuoted : sample;
  }
  if (delimiter !== undefined) return sampleBy(delimiter);

  const samples = DELIMITERS.filter(hasByte).map(sampleBy);
  let best = samples.at(0);
  for (const sample of samples.slice(1)) if (best && isBetter(sample, best)) best = sample;
  if (!best?.records.some((record) => record.cells.length > 1)) {
    best = takeSample(text, { delimiter: ',', quote: quote ?? '"', escapes }, limits);
  }
  const rare = rareDelimiter(best);
  const rival = rare === undefined ? undefined : sampleBy(rare);
  if (rival && isSteady(rival)) return rival;
  const starts = best.records.slice(0, 5).map(({ cells }) => cells[0]);
  const maySpace = starts.some((cell) => cell.includes(' ')) && !starts.some(isTyped);
  const isWhole = window.length <= SPACED_SAMPLE_BYTES;
  return maySpace && isSpaceDelimited(window.toString('latin1', 0, SPACED_SAMPLE_BYTES), isWhole)
    ? sampleBy(' ')
    : best;
}

/** One that parts the first line, where the usual delimiter does not or is only ever a piece of it. */
function rareDelimiter({ records, syntax }: Sample): string | undefined {
  const line = records.at(0)?.cells.join(syntax.delimiter);
  return RARE_DELIMITERS.find(
    (rare) => line?.slice(1, -1).includes(rare) && !line.replaceAll(rare, '').includes(syntax.delimiter),
  );
}

/** Every row is as wide as the first, which is full and names its columns, or is one of several columns of data. */
function isSteady({ records, error }: Sample): boolean {
  const [first] = records;
  if (error || records.some(({ cells }) => cells.length !== first.cells.length)) return false;
  if (first.cells.length < 2 || first.filled < first.cells.length) return false;
  return first.cells.length > 2 || !first.cells.some(isTyped);
}

/** Apostrophes open values too (`'t Zand`, `'007`), so they are quotes only if every row bears that out. */
function isQuotedThroughout({ records, hasStrayQuotes, error }: Sample): boolean {
  if (error || hasStrayQuotes || records.length < 2) return false;
  return records[0].quoted > 1 || records.slice(1).every((record) => record.quoted > 0 && record.cells.length > 1);
}

/** Only the lines above a fault are compared, so that a damaged file is held, not handed to a wrong delimiter. */
function isBetter(sample: Sample, other: Sample): boolean {
  const endLine = Math.min(...[sample, other].map(({ error, nextLine }) => (error ? nextLine : Infinity)));
  const flaws = ({ error, hasStrayQuotes }: Sample): number => Number(error !== undefined) + Number(hasStrayQuotes);
  const lead = regularity(sample, endLine) - regularity(other, endLine);
  return (lead || flaws(other) - flaws(sample) || typedShare(sample) - typedShare(other)) > 0;
}

/** Counts the records that are split at all, and again those that are split alike. */
function regularity({ records }: Sample, endLine: number): number {
  const split = records.filter(({ cells, line }) => line < endLine && cells.length > 1 && !cells[0].startsWith('# '));
  const alike = [...groupBy(split, (record) => record.cells.length).values()].map((group) => group.length);
  return split.length + Math.max(0, ...alike);
}

function typedShare({ records }: Sample): number {
  const cells = records.slice(0, 10).flatMap((record) => record.cells);
  return sumOf(cells, (cell) => Number(isTyped(cell))) / Math.max(1, cells.length);
}

/** Whether, under a first line that the delimiter does not split, the delimiter is only part of some values. */
export function isOneColumn({ syntax, records }: Sample, start: number): boolean {
  const rows = records.slice(start + 1);
  const split = rows.filter((record) => record.cells.length > 1);
  if (records[start].cells.length > 1 || split.length === 0) return false;
  if (split.some((record) => record.quoted > 0)) return false;
  const hasTitle = countTitles(records.slice(start)) > 0;
  if (syntax.delimiter !== ',') {
    const isTable = rows.every(({ cells }) => cells.length === rows[0].cells.length && cells.some(isTyped));
    return !hasTitle && !isTable;
  }
  const isProse = split.every((record) => record.isSpaced && record.filled > 1 && !record.cells.every(isTyped));
  if (isProse) return !(hasTitle && split.some((record) => record.cells.some(isTyped)));
  return split.every((record) => isTyped(record.cells.join(',')) && kindOf(record.cells[0]) !== 'date');
}
