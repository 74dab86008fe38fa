import type { Publisher } from '../publisher.ts';
import { manifestsMatch } from '../symlink/publisher.ts';
import { checkIcebergPointer, registerIceberg } from './iceberg.ts';
import { Registration } from './registration.ts';

/** Keeps the catalog's tables and partitions pointing at the manifests. Without a catalog it does nothing. */
export const gluePublisher: Publisher = {
  begin(publication) {
    const { target, snapshot, partitions, guard, keepsDefinition, soleChange } = publication;
    const { catalog } = target;
    if (!catalog) return {};
    const registration = new Registration(catalog, target, snapshot, guard, publication);
    const keepsTable = soleChange?.keepsCatalogTable === true;
    return {
      prepare: keepsTable ? undefined : () => registration.prepare(keepsDefinition),
      remove: () => registration.removePartitions(publication.leaving),
      async complete() {
        const { iceberg } = publication;
        if (iceberg) await registration.attempt(() => registerIceberg(catalog, publication, iceberg));
        const isWhole = partitions === 'all';
        if (!(keepsTable && (await registration.recount(publication.written)))) {
          await registration.complete(
            { partitions: publication.written, isWhole },
            async () => isWhole || manifestsMatch(target, snapshot),
          );
        }
        publication.warnings.push(...registration.warnings);
        if (registration.wasDenied) publication.wasDenied = true;
      },
    };
  },

  check: async (target, { table }) => (target.catalog ? checkIcebergPointer(target.catalog, target, table) : []),
};
