/** The exports that AWS delivers, which replace or change earlier ones. */
import type { TableConfig } from '../schema.ts';
import { typed } from './logs.ts';

const PERIOD = '????????-????????';
const DMS_CHANGES = '????????-?????????.{csv,csv.gz,parquet}';

export const EXPORT_PRESETS = {
  cur: {
    // AWS names every file of a report after it, which tells them from anyone else's folders of periods.
    patterns: [
      `**/{report}/{billing_period:${PERIOD}}/**/{report}-*.{csv,csv.gz,csv.zip,snappy.parquet,json,sql,yml}`,
      '**/{report}/{data,metadata}/{BILLING_PERIOD,billing_period}=*/**/{report}-*',
      '**/{report}/year=*/month=*/{report}-?????.snappy.parquet',
      '**/cost_and_usage_data_status/*',
    ],
    ignore: [
      '*-Manifest.json',
      '*-RedshiftManifest.json',
      '*-QuickSightManifest.json',
      '*.sql',
      '*.yml',
      'cost_and_usage_data_status',
    ],
    partitionBy: { report: '{report}', billing_period: ['{billing_period}', '{year}-{month}'] },
    mode: 'replace',
    manifests: {
      patterns: [`**/${PERIOD}/*-Manifest.json`, '**/metadata/{BILLING_PERIOD,billing_period}=*/*-Manifest.json'],
      files: ['reportKeys', 'dataFiles'],
    },
    snakeCase: true,
    // These hold digits one month and words the next.
    textColumns: ['product*', 'resource_tags*', 'cost_category*', '*_id', '*_code', '*_description', '*_arn'],
  },
  s3_inventory: {
    patterns: [
      '**/{source_bucket}/{configuration}/data/????????-????-????-????-????????????.{csv.gz,orc,parquet}',
      '**/*/*/????-??-??T??-??Z/manifest.{json,checksum}',
      '**/hive/dt=????-??-??-??-??/symlink.txt',
    ],
    ignore: ['symlink.txt'],
    partitionBy: { source_bucket: '{source_bucket}', configuration: '{configuration}' },
    mode: 'replace',
    manifests: { patterns: ['**/????-??-??T??-??Z/manifest.json'], files: ['files.key'], header: 'fileSchema' },
    snakeCase: true,
    textColumns: ['bucket', 'key', 'version_id', 'e_tag', 'object_owner'],
    columns: typed({ bigint: 'size' }),
  },
  dynamodb: {
    patterns: ['**/{folder}/AWSDynamoDB/**', 'AWSDynamoDB/**'],
    ignore: ['manifest-summary.json'],
    partitionBy: {},
    mode: 'replace',
    manifests: { patterns: ['**/manifest-files.json'], files: ['dataFileS3Key'] },
    format: 'dynamodb',
    records: '.',
  },
  dms: {
    patterns: [
      '**/{schema}/{source_table}/LOAD????????.{csv,csv.gz,parquet}',
      `**/{schema}/{source_table}/????/??/??/**/${DMS_CHANGES}`,
      `**/{schema}/{source_table}/${DMS_CHANGES}`,
    ],
    partitionBy: {},
    opColumn: 'op',
    mode: 'merge',
    initialLoad: 'LOAD*',
    deleteWhen: "op = 'D'",
  },
} satisfies Record<string, TableConfig>;

/** Under `presets: true`, these give a table for each value of some captures: `dms_hr_staff`. */
export const TABLE_CAPTURES: Partial<Record<string, string[]>> = {
  dms: ['schema', 'source_table'],
  dynamodb: ['folder'],
};
