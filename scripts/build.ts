/** Writes dist/: the library with its types, the CLI, and the stack with its Lambda functions. */
import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { promisify } from 'node:util';
import { packageStack } from '../infra/package.ts';
import { buildCli } from './build-cli.ts';

async function buildLibrary(): Promise<void> {
  await rm('dist/shared', { recursive: true, force: true });
  await promisify(execFile)(process.execPath, ['node_modules/typescript/bin/tsc', '--project', 'tsconfig.build.json']);
}

await Promise.all([buildLibrary(), buildCli(), packageStack()]);
