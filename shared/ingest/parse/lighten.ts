/**
 * A batch keeps every file's profile until their types are decided together. A feed's files are much alike, so each
 * keeps only what it does not have in common with the one before it.
 */
import { sharedWith } from '../../compact.ts';
import { type StoredStats, storeStats } from '../../lake/stored-stats.ts';
import type { FileProfile } from '../../reader/formats/format.ts';
import type { ParquetColumn } from '../../reader/formats/parquet/iceberg.ts';

let last: FileProfile | undefined;

/** For a file that will be copied, and get its statistics from that. Its columns must not be changed afterwards. */
export function lighten(profile: FileProfile): void {
  forgetValues(profile);
  profile.columns = sharedWith(profile.columns, last?.columns);
  profile.dialect &&= sharedWith(profile.dialect, last?.dialect);
  profile.firstRow &&= sharedWith(profile.firstRow, last?.firstRow);
  last = profile;
}

/** The same for one that may be served in place. Gives its columns' statistics, as the table would store them. */
export function lightenParquet(profile: FileProfile): StoredStats[] {
  const stats = profile.columns.map((column) => storeStats(column.stats, column.type));
  forgetValues(profile);
  profile.columns = profile.columns.map((column, index) => {
    const earlier = last?.columns[index];
    return earlier && isSameColumn(column, earlier) ? earlier : column;
  });
  last = profile;
  return stats;
}

/** Only `inspect` tells why a column has its type, and that often quotes a value. */
function forgetValues({ columns }: FileProfile): void {
  for (const column of columns) {
    column.why = '';
    column.stats &&= undefined;
  }
}

/** Files with one Parquet schema share their types, so these need no deep comparison. */
function isSameColumn(a: ParquetColumn, b: ParquetColumn): boolean {
  return (
    a.type === b.type &&
    a.name === b.name &&
    a.originalName === b.originalName &&
    a.storedAs === b.storedAs &&
    a.suitsIceberg === b.suitsIceberg
  );
}
