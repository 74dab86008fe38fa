import { type SettingChange, settingChanges } from '../config/changes.ts';
import type { Config } from '../config/schema.ts';
import { asWritten, withSheetTables } from '../config/sheet-tables.ts';
import { RefusedError } from '../errors.ts';
import { versionToRestore } from '../lake/config-versions.ts';
import { Lake } from '../lake/lake.ts';
import { toUrl } from '../store/url.ts';
import { noteConfigChange } from './config-notes.ts';
import { type ConfigPreview, previewConfig } from './config-preview.ts';
import { type ConfigInput, loadConfig } from './load-config.ts';
import { type LakeOptions, lakeUrlOf, openLake, runtimeOf } from './options.ts';
import type { ThreadOptions } from './threads.ts';

export interface SetConfigOptions extends ThreadOptions {
  /** The watched prefix. A lake that is not founded yet needs it. */
  source?: string;
}

export interface ConfigVersionInfo {
  version: number;
  /** Null for the config that the lake was founded with. */
  set_at: string | null;
  current: boolean;
  /** For a version that an undo made: the one that it brought back. */
  restores: number | null;
  /** From the version before. For the oldest, from the defaults. */
  changes: SettingChange[];
  config: Config;
}

/** The config that is kept in the lake, which the CLI and the functions share. */
export async function getConfig(options: LakeOptions = {}): Promise<Config> {
  return asWritten((await openLake(options)).config);
}

/** Replaces the lake's config. New uploads follow it at once, and earlier files at the next scan or reconcile. */
export async function setConfig(
  input: ConfigInput,
  options: SetConfigOptions & { dryRun: true },
): Promise<ConfigPreview>;
export async function setConfig(input: ConfigInput, options?: SetConfigOptions): Promise<Config>;
export async function setConfig(
  input: ConfigInput,
  options: SetConfigOptions & { dryRun?: boolean } = {},
): Promise<Config | ConfigPreview> {
  const config = await loadConfig(input, options);
  const sourceUrl = options.source === undefined ? (await openLake(options)).sourceUrl : toUrl(options.source);
  if (options.dryRun) return previewConfig(config, sourceUrl, options);
  let earlier = config;
  const lake = await Lake.watching(await runtimeOf(options), lakeUrlOf(options), sourceUrl, (stored) => {
    earlier = stored;
    return config;
  });
  await noteConfigChange(lake, withSheetTables(earlier, lake.config.sheetTables));
  return asWritten(lake.config);
}

/** The lake's config and the twenty before it, oldest first. */
export async function configHistory(options: LakeOptions = {}): Promise<ConfigVersionInfo[]> {
  return historyOf(await openLake(options));
}

/** Brings back the config from before the last change, as a new version. Undoing again goes further back. */
export async function undoConfig(options: LakeOptions = {}): Promise<ConfigVersionInfo> {
  const lake = await openLake(options);
  const earlier = versionToRestore(lake.configVersions);
  if (!earlier) {
    throw new RefusedError(
      'The lake has no earlier config to go back to',
      '"landfall config history" lists those that it keeps.',
    );
  }
  const restored = await lake.restoreConfig(earlier);
  await noteConfigChange(restored, lake.config);
  return historyOf(restored)[restored.configVersions.length - 1];
}

function historyOf({ configVersions: versions }: Lake): ConfigVersionInfo[] {
  return versions.map(({ version, setMs, restores = null, config }, index) => ({
    version,
    set_at: setMs === undefined ? null : new Date(setMs).toISOString(),
    current: index === versions.length - 1,
    restores,
    changes: settingChanges(versions[index - 1]?.config, config),
    config,
  }));
}
