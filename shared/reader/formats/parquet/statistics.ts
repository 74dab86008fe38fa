/** Which of a footer's statistics can be trusted. Whatever is in doubt is left unknown. */
import { rememberingLast } from '../../../compact.ts';
import { compareScalars } from '../../../schema/order.ts';
import type { ColumnStats } from '../../../schema/stats.ts';
import type { Scalar } from '../../../schema/types.ts';
import { utf8 } from '../binary/scalars.ts';
import type { Chunk, Footer, Statistics } from './footer.ts';
import type { Leaf } from './schema.ts';

const [TYPE_ORDER, IEEE_754_TOTAL_ORDER, INT96_TIMESTAMP_ORDER] = [1, 2, 3];

/** What a file's writer is known to get wrong. */
export interface WriterFaults {
  /** PARQUET-251: bounds of byte arrays may be garbage. */
  corruptsBytes: boolean;
  /** It compared everything as signed numbers or signed bytes. */
  comparesSigned: boolean;
}

export const faultsOf = rememberingLast((createdBy: string): WriterFaults => {
  const match = /^(.{1,200}?)\s+version\s*(?:(\d+)\.(\d+)(\S*))?/.exec(createdBy);
  if (!match) return { corruptsBytes: true, comparesSigned: false };
  const [, writer, major = '0', minor = '0', rest = ''] = match;
  const isBefore = (name: string, minorOfVersion1: number): boolean =>
    writer === name && (+major < 1 || (+major === 1 && +minor < minorOfVersion1));
  const clouderaMinor = `${major}.${minor}` === '1.5' ? /^\.0-cdh5\.(\d+)/.exec(rest)?.[1] : undefined;
  return {
    corruptsBytes: isBefore('parquet-mr', 8) && !(Number(clouderaMinor) >= 5),
    comparesSigned: isBefore('parquet-mr', 10) || isBefore('parquet-cpp', 3),
  };
});

export interface LeafSummary {
  /** For a nested leaf, `nullCount` also counts null and empty ancestors. */
  stats: ColumnStats;
  allNull: boolean;
}

export function summarizeLeaf(footer: Footer, leaf: Leaf, faults: WriterFaults): LeafSummary {
  const order = footer.columnOrders[leaf.index];
  let nullCount: number | undefined = 0;
  let bounds: Bounds | 'none' | undefined = 'none';
  let allNull = true;
  let nanFree = true;
  for (const { chunks } of footer.rowGroups) {
    const chunk = chunks[leaf.index];
    const nulls = nullsOf(chunk, leaf);
    nullCount = nulls === undefined || nullCount === undefined ? undefined : nullCount + nulls;
    if (nulls === chunk.valueCount) continue;
    allNull = false;
    const statistics = chunk.statistics ?? {};
    const nans = isFloating(leaf) ? statistics.nanCount : undefined;
    nanFree &&= nans === 0;
    if (nans !== undefined && nans + (nulls ?? 0) === chunk.valueCount) continue;
    bounds = bounds && widen(bounds, boundsOf(statistics, leaf, order, faults));
  }
  const stats: ColumnStats =
    typeof bounds === 'object' ? { min: bounds.min, max: bounds.max, nullCount } : { nullCount };
  if (nanFree && isFloating(leaf)) stats.nanFree = true;
  return { stats, allNull };
}

interface Bounds {
  min: Scalar;
  max: Scalar;
}

function isFloating({ type }: Leaf): boolean {
  return type.kind === 'float' || type.kind === 'double';
}

function nullsOf({ statistics = {}, valueCount }: Chunk, leaf: Leaf): number | undefined {
  if (leaf.type.kind === 'unknown') return valueCount;
  if (leaf.maxDefinition === 0) return 0;
  const nulls = statistics.nullCount;
  if (nulls === undefined || nulls < 0 || nulls > valueCount) return undefined;
  const isContradicted = nulls === valueCount && (statistics.max ?? statistics.legacyMax)?.length;
  return isContradicted ? undefined : nulls;
}

function widen(known: Bounds | 'none', next: Bounds | undefined): Bounds | undefined {
  if (known === 'none' || next === undefined) return next;
  return {
    min: compareScalars(next.min, known.min) < 0 ? next.min : known.min,
    max: compareScalars(next.max, known.max) > 0 ? next.max : known.max,
  };
}

/** A zero may hide a zero of the other sign, which does no harm: `compareScalars` holds the two equal. */
function boundsOf(
  statistics: Statistics,
  leaf: Leaf,
  order: number | undefined,
  faults: WriterFaults,
): Bounds | undefined {
  const isBytes = leaf.physical === 'BYTE_ARRAY' || leaf.physical === 'FIXED';
  const sortsSigned = leaf.order === 'signed' && !isBytes && leaf.physical !== 'INT96';
  if (leaf.order === 'none' || (isBytes && faults.corruptsBytes) || (!sortsSigned && faults.comparesSigned)) {
    return undefined;
  }
  const isOrderKnown =
    leaf.physical === 'INT96'
      ? order === INT96_TIMESTAMP_ORDER
      : order === TYPE_ORDER || (order === IEEE_754_TOTAL_ORDER && isFloating(leaf));
  const isLegacy = !isOrderKnown || statistics.min === undefined;
  if (isLegacy && !sortsSigned) return undefined;
  const min = decodeBound(isLegacy ? statistics.legacyMin : statistics.min, leaf, 0n);
  const max = decodeBound(isLegacy ? statistics.legacyMax : statistics.max, leaf, 1n);
  if (min === undefined || max === undefined || Number.isNaN(min) || Number.isNaN(max)) return undefined;
  return compareScalars(min, max) <= 0 ? { min, max } : undefined;
}

/** `roundingStep` is added to a timestamp that was rounded down, which keeps a maximum above its values. */
function decodeBound(bytes: Uint8Array | undefined, leaf: Leaf, roundingStep: bigint): Scalar | undefined {
  if (!bytes || (leaf.physical !== 'BYTE_ARRAY' && bytes.length !== Math.max(leaf.width, 1))) return undefined;
  try {
    const stored = storedValue(bytes, leaf);
    if (!leaf.convert) return leaf.type.kind === 'string' ? utf8(bytes) : stored === bytes ? bytes.slice() : stored;
    let isRounded = false;
    const value = leaf.convert(stored, () => {
      isRounded = true;
    });
    return isRounded ? (value as bigint) + roundingStep : value;
  } catch {
    // A bound need not be a value: text may be cut inside a character.
    return undefined;
  }
}

function storedValue(bytes: Uint8Array, { physical }: Leaf): Scalar {
  switch (physical) {
    case 'BOOLEAN':
      return bytes[0] !== 0;
    case 'INT32':
      return inScratch(bytes).getInt32(0, true);
    case 'INT64':
      return inScratch(bytes).getBigInt64(0, true);
    case 'FLOAT':
      return inScratch(bytes).getFloat32(0, true);
    case 'DOUBLE':
      return inScratch(bytes).getFloat64(0, true);
    default:
      return bytes;
  }
}

const scratch = new DataView(new ArrayBuffer(8));

/** Cheaper than a view of its own for each bound. */
function inScratch(bytes: Uint8Array): DataView {
  for (let index = 0; index < bytes.length; index++) scratch.setUint8(index, bytes[index]);
  return scratch;
}
