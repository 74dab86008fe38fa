import { Argument, type Command } from 'commander';
import { PRESET_NAMES, type PresetName } from '../../shared/config/presets/names.ts';
import { examples, sourceOption } from '../flags.ts';
import type { Invocation } from '../invocation.ts';
import { configHistoryLines, previewLines } from '../print/config.ts';
import { findingsLine, warningLines } from '../print/status.ts';
import { saveAndShow } from '../save.ts';

const TAKES_EFFECT = 'New uploads follow it at once, and earlier files at the next scan.';

export function addConfigCommands(program: Command, cli: Invocation): void {
  program
    .command('init')
    .summary('Write a commented config from what a scan finds')
    .description(
      'Write a commented config from what a dry run finds: tables, types, doubts and the settings that decide them. As it stands, it changes nothing.',
    )
    .argument('[source]', "folder or s3:// URL where files land (default: the lake's)")
    .option('--out <file>', 'where to write it; - is standard output', 'landfall.yaml')
    .option('--force', 'replace the file if there is one')
    .addHelpText('after', examples('init ./landing', 'scan ./landing --config landfall.yaml'))
    .action(async (source: string | undefined, { out, force = false }: { out: string; force?: boolean }) => {
      const { init } = await import('../../shared/operations/init.ts');
      await saveAndShow(cli, { out, mayReplace: force }, async () => {
        const { text, found } = await init(source, cli.options({}));
        cli.stderr.say([findingsLine(found)]);
        return text;
      });
    });

  const config = program
    .command('config')
    .description('Show, replace or undo the config that is kept in the lake')
    .addHelpText('after', examples('config', 'config set landfall.yaml', 'config schema > landfall.schema.json'));

  config
    .command('show', { isDefault: true })
    .description("Print the lake's config")
    .addHelpText('after', examples('config show > landfall.yaml'))
    .action(async () => {
      const { getConfig } = await import('../../shared/operations/config.ts');
      const { stringify } = await import('yaml');
      const stored = await getConfig(cli.options({}));
      if (cli.wantsJson) return cli.showJson(stored);
      await cli.stdout.data([
        Object.keys(stored).length > 0 ? stringify(stored, { lineWidth: 0 }) : '# Every setting has its default.\n',
      ]);
    });

  config
    .command('set')
    .description("Replace the lake's config")
    .argument('<file>', 'YAML or JSON file')
    .option('--dry-run', 'show the files and rows that each table would gain, hold or lose, and change nothing')
    .addOption(sourceOption())
    .addHelpText(
      'after',
      examples(
        'config set landfall.yaml --dry-run',
        'config set landfall.yaml --lake s3://acme/lake --source s3://acme/landing',
      ),
    )
    .action(async (file: string, { source, dryRun }: { source?: string; dryRun?: boolean }) => {
      const { setConfig } = await import('../../shared/operations/config.ts');
      if (!dryRun) return cli.show(await setConfig(file, cli.options({ source })), () => [`Saved. ${TAKES_EFFECT}`]);
      const preview = await setConfig(file, { ...cli.options({ source }), dryRun });
      await cli.show(preview, previewLines);
      cli.stderr.say(warningLines(preview));
      cli.note('This was a dry run: nothing was written.');
    });

  config
    .command('history')
    .description("List the lake's configs, and what each changed")
    .addHelpText('after', examples('config history', "config history --json | jq '.[0].config'"))
    .action(async () => {
      const { configHistory } = await import('../../shared/operations/config.ts');
      await cli.show(await configHistory(cli.options({})), configHistoryLines);
    });

  config
    .command('undo')
    .summary('Go back to the config before the last change')
    .description('Go back to the config before the last change. Run it again to go further back.')
    .addHelpText('after', examples('config undo'))
    .action(async () => {
      const { undoConfig } = await import('../../shared/operations/config.ts');
      await cli.show(await undoConfig(cli.options({})), ({ restores }) => [
        `Version ${restores} is the config again. ${TAKES_EFFECT}`,
      ]);
    });

  config
    .command('preset')
    .description("Print a preset's settings, any of which a table can override")
    .addArgument(new Argument('<name>', 'the AWS feed').choices(PRESET_NAMES))
    .addHelpText('after', examples('config preset alb'))
    .action(async (name: PresetName) => {
      const { preset } = await import('../../shared/operations/presets.ts');
      const { stringify } = await import('yaml');
      await (cli.wantsJson
        ? cli.showJson(preset(name))
        : cli.stdout.data([stringify(preset(name), { aliasDuplicateObjects: false, lineWidth: 0 })]));
    });

  config
    .command('schema')
    .description('Print the JSON Schema of the config')
    .addHelpText('after', examples('config schema > landfall.schema.json'))
    .action(async () => {
      const { toJsonSchema } = await import('@valibot/to-json-schema');
      const { configSchema } = await import('../../shared/config/schema.ts');
      // Checks that are code, such as of a pattern's syntax, have no form in JSON Schema.
      await cli.showJson({ title: 'landfall config', ...toJsonSchema(configSchema, { ignoreActions: ['check'] }) });
    });
}
