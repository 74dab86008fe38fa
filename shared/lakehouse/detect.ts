import type { TableFormat } from '../lake/lake.ts';
import type { Store } from '../store/store.ts';

export const FORMAT_NAMES: Record<TableFormat, string> = { iceberg: 'Iceberg', delta: 'Delta', hudi: 'Hudi' };

export interface TableMarker {
  format: TableFormat;
  /** The outermost table's folder; empty at the top. */
  root: string;
  /** Whether this object can change the table's current state. */
  isCommit: boolean;
}

export const ICEBERG_METADATA_NAME = /\.metadata\.json(?:\.gz)?$/;
export const ICEBERG_VERSION_HINT = 'version-hint.text';

const DELTA_COMMIT = /^\d{20}\.(?:json|checkpoint\.(?:[^/]+\.)?(?:parquet|json))$/;
const HUDI_COMMIT =
  /^(?:hoodie\.properties|(?:timeline\/)?\d+(?:_\d+)?\.(?:commit|deltacommit|replacecommit|rollback|restore))$/;

/** From a key alone: whether it lies in a table's metadata folder. */
export function tableMarker(key: string): TableMarker | undefined {
  if (!/(_delta_log|\.hoodie|metadata)\//.test(key)) return undefined;
  const segments = key.split('/');
  for (let index = 0; index < segments.length - 1; index++) {
    const kind = markerIn(segments[index], segments.slice(index + 1).join('/'));
    if (kind) return { ...kind, root: segments.slice(0, index).join('/') };
  }
  return undefined;
}

function markerIn(folder: string, path: string): Omit<TableMarker, 'root'> | undefined {
  if (folder === '_delta_log') return { format: 'delta', isCommit: DELTA_COMMIT.test(path) };
  if (folder === '.hoodie') return { format: 'hudi', isCommit: HUDI_COMMIT.test(path) };
  return folder === 'metadata' && isIcebergMarker(path) ? { format: 'iceberg', isCommit: true } : undefined;
}

function isIcebergMarker(path: string): boolean {
  return !path.includes('/') && (path === ICEBERG_VERSION_HINT || ICEBERG_METADATA_NAME.test(path));
}

/** The format in which the table whose root is this folder is read. */
export async function probeTableFormat(store: Store, rootUrl: string): Promise<TableFormat | undefined> {
  return (await probeTableFormats(store, rootUrl)).at(0);
}

/**
 * The formats whose metadata this folder holds, by three small listings at once. Where there are several, as after
 * Delta's UniForm or XTable, the first is taken to be the one that the others are derived from.
 */
export async function probeTableFormats(store: Store, rootUrl: string): Promise<TableFormat[]> {
  const holdsAnything = async (folder: string): Promise<boolean> =>
    (await store.list(`${rootUrl}/${folder}/`, { limit: 1 })).objects.length > 0;
  const isThere = await Promise.all([
    holdsAnything('_delta_log'),
    holdsAnything('.hoodie'),
    holdsIcebergMetadata(store, `${rootUrl}/metadata/`),
  ]);
  return (['delta', 'hudi', 'iceberg'] as const).filter((_, index) => isThere[index]);
}

/** `00001-….metadata.json` sorts near the start and `v1.metadata.json` at the end, with any number of manifests between. */
async function holdsIcebergMetadata(store: Store, folder: string): Promise<boolean> {
  let startAfter: string | undefined;
  do {
    const page = await store.list(folder, { startAfter });
    if (page.objects.some(({ url }) => isIcebergMarker(url.slice(folder.length)))) return true;
    // A folder of ordinary data that happens to be called `metadata` is not worth listing to its end.
    const mayBeIceberg = page.objects.some(({ url }) => url.endsWith('.avro'));
    startAfter = mayBeIceberg ? page.next : undefined;
  } while (startAfter !== undefined);
  return false;
}
