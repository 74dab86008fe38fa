// Once a flag has changed, Node can no longer use the bytecode of its own modules. So those of a scan are loaded first.
import 'node:crypto';
import 'node:perf_hooks';
import 'node:worker_threads';
import 'node:zlib';
import { setFlagsFromString } from 'node:v8';
import type { Progress } from '../shared/index.ts';

/** Suits V8 to a program that streams files through a small heap. */
export function tuneEngine(): void {
  // Marking in steps starts whenever a few megabytes of used buffers have piled up, which costs a tenth of a scan.
  // Without it, the young generation's collector frees them.
  setFlagsFromString('--no-incremental-marking');
  // Node 20 optimises so soon that it spends more on the code around the loops than that code takes to run.
  if (process.versions.v8.startsWith('11.3.')) setFlagsFromString('--ticks-before-optimization=15');
}

/** By the number of listed files from which each pays. */
const FLAGS_FOR_MANY_FILES = new Map([
  // The work is then spread over hundreds of functions, and compiling them with all their callees costs more than it saves.
  [1000, '--max-inlined-bytecode-size-cumulative=150'],
  // Something of each file is kept to the end, and V8 would let the heap grow to four times that before it collects.
  [20_000, '--heap-growing-percent=10 --optimize-for-size'],
]);

let isTuned = false;

/** Only commands that stream files report progress. The others, such as `overlap`, would need twice the memory if tuned. */
export function tuneEngineFor({ step, done }: Progress): void {
  if (!isTuned) tuneEngine();
  isTuned = true;
  if (step !== 'list') return;
  for (const [files, flag] of FLAGS_FOR_MANY_FILES) {
    if (done >= files && FLAGS_FOR_MANY_FILES.delete(files)) setFlagsFromString(flag);
  }
}
