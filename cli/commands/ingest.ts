import type { Command } from 'commander';
import { UsageError } from '../../shared/errors.ts';
import type { LakeEvent } from '../../shared/lake/events.ts';
import type { Progress } from '../../shared/lake/lake.ts';
import type { ScanOptions, ScanResult } from '../../shared/operations/scan.ts';
import type { Status } from '../../shared/operations/status.ts';
import { execForEvent } from '../exec.ts';
import { examples, type GlueFlags, glueOption, parseDuration, parseInterval, threadsOption } from '../flags.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { jsonLines } from '../print/contents.ts';
import { eventLines } from '../print/events.ts';
import { fileStatusLines } from '../print/file-status.ts';
import type { Line } from '../print/output.ts';
import { statusLines, warningLines } from '../print/status.ts';
import { icebergCopyLines, tableList } from '../print/tables.ts';
import { alertLines, fileEventLines } from '../print/watch.ts';

interface ListFlags {
  all?: boolean;
}

type ScanFlags = Pick<ScanOptions, 'config' | 'dryRun' | 'computeStats' | 'threads'> & GlueFlags & ListFlags;
type WatchFlags = Pick<ScanOptions, 'config' | 'threads'> &
  GlueFlags &
  ListFlags & { settle?: number; poll?: number; exec?: string };
type RebuildFlags = Pick<ScanOptions, 'threads'> & GlueFlags & ListFlags;

const ALL = 'list every ignored file and warning';

export function addIngestCommands(program: Command, cli: Invocation): void {
  program
    .command('scan')
    .summary('Bring the lake in step with a folder or an S3 prefix')
    .description(
      'Bring the lake in step with a folder or an S3 prefix. With nothing new, it writes nothing. It exits with 3 while files are held.',
    )
    .argument('<source>', 'folder or s3:// URL where files land')
    .option('--config <file>', "YAML or JSON config, which replaces the lake's")
    .option('--dry-run', 'report what would happen, and change nothing')
    .option('--compute-stats', 'read Parquet files whose footers lack statistics, from now on')
    .addOption(threadsOption())
    .addOption(glueOption())
    .option('--all', ALL)
    .addHelpText(
      'after',
      examples(
        'scan ./landing',
        'scan ./landing --config landfall.yaml --dry-run',
        'scan s3://acme/landing --lake s3://acme/lake --glue-database raw',
      ),
    )
    .action(async (source: string, flags: ScanFlags) => {
      const { scan } = await import('../../shared/operations/scan.ts');
      const result = await scan(source, cli.options(flags));
      if (result.held.length > 0) cli.exitCode ||= EXIT.held;
      await showStatus(cli, result, flags);
      if (flags.dryRun) cli.note('This was a dry run: nothing was written.');
    });

  program
    .command('watch')
    .summary('Scan, then publish each file as it lands')
    .description(
      'Scan a folder or an S3 prefix, then publish each file as it lands, until Ctrl-C. It also compacts quiet partitions. With --json, each line is JSON.',
    )
    .argument('<source>', 'folder or s3:// URL where files land')
    .option('--config <file>', "YAML or JSON config, which replaces the lake's")
    .option('--settle <time>', 'read a file once it has not changed for this long (default: 1s)', parseDuration)
    .option('--poll <time>', 'look this often when no change is reported (default: 30s)', parseInterval)
    .option('--exec <command>', 'run this for each event, with its JSON on standard input, until it exits with 0')
    .addOption(threadsOption())
    .addOption(glueOption())
    .option('--all', ALL)
    .addHelpText(
      'after',
      examples(
        'watch ./landing',
        'watch /mnt/sftp --settle 1m --poll 10s --json',
        'watch ./landing --exec ./on-event.sh',
      ),
    )
    .action((source: string, flags: WatchFlags) => watchFolder(cli, source, flags));

  program
    .command('status')
    .summary('Tell what became of every file, or of one file or folder')
    .description(
      'Tell what became of every file: published, pending, held or ignored. With a path, tell the story of that file or folder: its verdict, table, rows, times and served files. It exits with 3 while files are held.',
    )
    .argument('[path]', 'a file or folder below the watched prefix, or its URL')
    .option('--all', ALL)
    .addHelpText('after', examples('status', 'status orders/2031-01-25.csv', "status --json | jq -r '.held[].path'"))
    .action(async (path: string | undefined, flags: ListFlags) => {
      if (path !== undefined) return showFileStatus(cli, path, flags);
      const { status } = await import('../../shared/operations/status.ts');
      const result = await status(cli.options({}));
      if (result.held.length > 0) cli.exitCode ||= EXIT.held;
      await showStatus(cli, result, flags);
    });

  program
    .command('events')
    .description('List recent events, oldest first')
    .option('--since <id>', 'only those after this one')
    .option('--table <name>', "only this table's")
    .addHelpText('after', examples('events', 'events --table orders --since 1927065600000000 --json'))
    .action(async (flags: { since?: string; table?: string }) => {
      const { events } = await import('../../shared/operations/events.ts');
      await cli.showEach(events(cli.options(flags)), eventLines);
    });

  program
    .command('rebuild')
    .summary("Infer a table's schema afresh")
    .description(
      "Read all of a table's sources again, held ones too, and infer its schema afresh. Its types may change under the queries that use it.",
    )
    .argument('<table>', "a table's name")
    .addOption(threadsOption())
    .addOption(glueOption())
    .option('--all', ALL)
    .addHelpText('after', examples('rebuild orders'))
    .action(async (name: string, flags: RebuildFlags) => {
      const { rebuild } = await import('../../shared/operations/scan.ts');
      await showStatus(cli, await rebuild(name, cli.options(flags)), flags);
    });
}

async function watchFolder(cli: Invocation, source: string, flags: WatchFlags): Promise<void> {
  const { watch } = await import('../../shared/operations/watch.ts');
  const { exec } = flags;
  // It would take every event, and do nothing with it.
  if (exec?.trim() === '')
    throw new UsageError('--exec is empty', 'Check that any shell variable in the command is set.');
  const onEvent = exec === undefined ? undefined : (event: LakeEvent) => execForEvent(cli, exec, event);
  const options = { ...flags, onEvent, quietMs: flags.settle, pollMs: flags.poll, signal: cli.host.stopSignal() };
  // A scan that finds nothing yields nothing, so nothing would take its progress bar away again.
  let isFirstScan = true;
  const watchOptions = cli.options(options);
  const onProgress = (progress: Progress): void => void (isFirstScan && watchOptions.onProgress?.(progress));
  for await (const event of watch(source, { ...watchOptions, onProgress })) {
    isFirstScan = false;
    if (event.event === 'failed') cli.complain(event.message, event.remedy);
    else if (cli.wantsJson) await cli.stdout.data(jsonLines([event]));
    else if (event.event === 'alert') await cli.stdout.print(alertLines(event, new Date()));
    else if (event.event !== 'ready') await cli.stdout.print(fileEventLines(event, new Date()));
    else {
      await showStatus(cli, event, flags);
      cli.stderr.say(['', `Watching ${source}. Ctrl-C stops.`]);
    }
  }
}

async function showFileStatus(cli: Invocation, path: string, { all }: ListFlags): Promise<void> {
  const { fileStatus } = await import('../../shared/operations/file-status.ts');
  const files = await fileStatus(path, cli.options({}));
  if (files.some(({ verdict }) => verdict === 'held')) cli.exitCode ||= EXIT.held;
  await cli.show(files, (_, width) => fileStatusLines(files, width, all));
}

function showStatus(cli: Invocation, result: Status | ScanResult, { all, dryRun }: ScanFlags): Promise<void> {
  cli.stderr.say(warningLines(result, all));
  return cli.show(result, async function* (_, width): AsyncGenerator<Line> {
    if ('tables' in result) {
      yield* tableList(result.tables, width);
      yield* ['', ...icebergCopyLines(result, dryRun)];
    }
    yield* statusLines(result, all);
  });
}
