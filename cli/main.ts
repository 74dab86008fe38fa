#!/usr/bin/env node
import { constants } from 'node:os';
import { tuneEngineFor } from './engine.ts';
import { EXIT } from './invocation.ts';
import { run } from './run.ts';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

// A failed write also reaches its callback, which is where it is dealt with.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

let stopping: AbortController | undefined;

for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(name, () => {
    if (stopping?.signal.aborted === false) return stopping.abort();
    if (process.stderr.isTTY) process.stderr.write('\n');
    // Unlike death by the signal, this runs the exit listeners that remove temporary files.
    process.exit(128 + constants.signals[name]);
  });
}

// Until the command ends. Setting the code, rather than exiting, lets the last of the output drain.
process.exitCode = EXIT.failed;
void run(process.argv.slice(2), {
  stdout: process.stdout,
  stderr: process.stderr,
  env: process.env,
  onProgress: tuneEngineFor,
  stopSignal() {
    stopping ??= new AbortController();
    return stopping.signal;
  },
}).then((code) => {
  process.exitCode = code;
});
