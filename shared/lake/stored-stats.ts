import type { ColumnStats } from '../schema/stats.ts';
import type { DataType, Scalar } from '../schema/types.ts';

export type StoredScalar = boolean | number | string;

/** Null is unknown. The last is 1 for a float column without NaN, and the longest length in a text or binary one. */
export type StoredStats = [
  nullCount: number | null,
  min: StoredScalar | null,
  max: StoredScalar | null,
  extra?: number,
];

/** Longer bounds are cut, outwards, so that state stays small. */
const MAX_BOUND_LENGTH = 256;
const LAST_CHARACTER = '\u{10FFFF}';

export function storeStats(stats: ColumnStats | undefined, type: DataType): StoredStats {
  const { nullCount = null, min, max, nanFree, maxBytes } = stats ?? {};
  const hasBounds = min !== undefined && max !== undefined;
  const least = hasBounds ? storeScalar(cut(min, false)) : null;
  const greatest = hasBounds ? storeScalar(cut(max, true)) : null;
  const extra = hasLength(type) ? maxBytes : isFloating(type) && nanFree ? 1 : undefined;
  return extra === undefined ? [nullCount, least, greatest] : [nullCount, least, greatest, extra];
}

export function loadStats([nullCount, min, max, extra]: StoredStats, type: DataType): ColumnStats {
  return {
    min: min === null ? undefined : loadScalar(min, type),
    max: max === null ? undefined : loadScalar(max, type),
    nullCount: nullCount ?? undefined,
    nanFree: isFloating(type) ? extra === 1 : undefined,
    maxBytes: hasLength(type) ? extra : undefined,
  };
}

export function hasLength(type: DataType): boolean {
  return type.kind === 'string' || type.kind === 'binary';
}

function isFloating(type: DataType): boolean {
  return type.kind === 'float' || type.kind === 'double';
}

export function storeScalar(value: Scalar): StoredScalar {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  return typeof value === 'object' ? Buffer.from(value).toString('base64') : value;
}

/** Types that conform to one another store their values alike, so a table's type can read any of its files' bounds. */
export function loadScalar(stored: StoredScalar, type: DataType): Scalar {
  if (type.kind === 'bigint' || type.kind === 'decimal' || type.kind === 'timestamp') return BigInt(stored);
  if (type.kind === 'binary') return new Uint8Array(Buffer.from(stored as string, 'base64'));
  return isFloating(type) ? Number(stored) : stored;
}

function cut(bound: Scalar, isUpper: boolean): Scalar {
  if (typeof bound === 'string' && bound.length > MAX_BOUND_LENGTH) {
    let end = (bound.codePointAt(MAX_BOUND_LENGTH - 1) ?? 0) > 0xffff ? MAX_BOUND_LENGTH + 1 : MAX_BOUND_LENGTH;
    while (isUpper && bound.startsWith(LAST_CHARACTER, end)) end += LAST_CHARACTER.length;
    return bound.slice(0, end) + (isUpper ? LAST_CHARACTER : '');
  }
  if (typeof bound === 'object' && bound.length > MAX_BOUND_LENGTH) {
    let end = MAX_BOUND_LENGTH;
    while (isUpper && bound[end] === 0xff) end++;
    return Buffer.concat([bound.subarray(0, end), Uint8Array.from(isUpper ? [0xff] : [])]);
  }
  return bound;
}
