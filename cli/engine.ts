// Once a flag has changed, Node can no longer use the bytecode of its own modules. So those of a scan are loaded first.
import 'node:crypto';
import 'node:perf_hooks';
import 'node:worker_threads';
import 'node:zlib';
import { setFlagsFromString } from 'node:v8';

/** Suits V8 to a program that streams files through a small heap. */
export function tuneEngine(): void {
  // Marking in steps starts whenever a few megabytes of used buffers have piled up, which costs a tenth of a scan.
  // Without it, the young generation's collector frees them.
  setFlagsFromString('--no-incremental-marking');
  // Node 20 optimises so soon that it spends more on the code around the loops than that code takes to run.
  if (process.versions.v8.startsWith('11.3.')) setFlagsFromString('--ticks-before-optimization=15');
}
