import { tableSettings } from '../../config/settings.ts';
import { asWritten } from '../../config/sheet-tables.ts';
import { fingerprint } from '../../fingerprint.ts';
import { type FileRecord, HAS_NO_ROWS } from '../../lake/records.ts';
import { logicalPath, placePath, type RoutingContext, routingRules } from '../../lake/routing.ts';

/** Raise this in a release that can publish files which an earlier one held: each lake then judges them again, once. */
const HOLDS_REVISION = 2;

/**
 * A fingerprint of as little of the config as these verdicts depend on, so that editing it sends back only the sources
 * that it could affect. Any setting may be the remedy for a held file.
 */
export function configHashOf(
  context: RoutingContext,
  table: string,
  key: string,
  files: readonly FileRecord[],
): string {
  const { config } = context;
  if (files.some((file) => file.verdict === 'held')) return fingerprint([HOLDS_REVISION, asWritten(config)]);
  const isPlainData = files.length === 1 && files[0].member === undefined && files[0].verdict === 'published';
  const routing = isPlainData ? placePath(context, key) : routingRules(config);
  const settings = tableSettings(config, table);
  // Only a file that has bad rows could be held under another budget.
  const budget = files.some((file) => file.verdict === 'published' && file.rejected) ? [settings.read.badRows] : [];
  // Only `mode: replace` publishes a file that has neither rows nor columns.
  const mode = files
    .filter((file) => file.verdict === 'ignored' && file.reason === HAS_NO_ROWS)
    .map(({ member }) => tableSettings(config, placePath(context, logicalPath(key, member)).table).mode?.kind)
    .filter((kind) => kind === 'replace');
  return fingerprint([settings.fingerprint, routing, ...budget, ...mode]);
}
