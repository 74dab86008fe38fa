/**
 * Writes dist/cli. Each entry point is one function in one script, with its bytecode, which cli/launcher.ts loads.
 * That starts faster than modules do, and also runs faster: V8 checks a module's functions at each call, in case they
 * have been replaced, but knows that those inside a function have not.
 */
import { chmod, rm, writeFile } from 'node:fs/promises';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { bytecodePath } from '../cli/bytecode.ts';
import { tuneEngine } from '../cli/engine.ts';

/** Large, and not needed to scan a folder. They are required from node_modules when a command reaches them. */
const EXTERNAL = ['@aws-sdk/*', '@duckdb/*', '@hono/*', 'hono', 'numfmt', 'saxes', 'tar-stream', 'yaml'];

const FOR_NODE: BuildOptions = { bundle: true, platform: 'node', target: 'node20.19' };

/** string-width reads Unicode's tables as it loads, and only text that is not ASCII needs it. */
const lazyStringWidth: Plugin = {
  name: 'lazy-string-width',
  setup(plugin) {
    plugin.onResolve({ filter: /^string-width$/, namespace: 'file' }, ({ path }) => ({ path, namespace: 'lazy' }));
    plugin.onLoad({ filter: /^/, namespace: 'lazy' }, ({ path }) => ({
      contents: `export default (text) => require('${path}').default(text);`,
      resolveDir: '.',
    }));
  },
};

export async function buildCli(): Promise<void> {
  await rm('dist/cli', { recursive: true, force: true });
  await buildEntryPoint('dist/cli/main', 'cli/main.ts');
  await chmod('dist/cli/main.js', 0o755);
  // V8 takes bytecode only under the flags with which it was saved, and a thread starts once they have been changed.
  tuneEngine();
  await buildEntryPoint('dist/cli/ingest-thread', 'shared/ingest/threads/ingest-thread.ts');
}

async function buildEntryPoint(stem: string, source: string): Promise<void> {
  await build({ ...FOR_NODE, entryPoints: ['cli/launcher.ts'], outfile: `${stem}.js`, format: 'esm' });
  const script = await scriptOf(source);
  await writeFile(`${stem}.script.js`, script);
  await writeFile(bytecodePath(stem), bytecodeOf(script, `${stem}.script.js`));
}

/** What is imported lazily is in the script too, but still runs only on first use. */
async function scriptOf(entryPoint: string): Promise<string> {
  const { outputFiles } = await build({
    ...FOR_NODE,
    entryPoints: [entryPoint],
    write: false,
    format: 'cjs',
    external: EXTERNAL,
    plugins: [lazyStringWidth],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'entryUrl', 'import.meta.resolve': 'undefined' },
    // Among other things, it puts numbers in the place of their names.
    minifySyntax: true,
  });
  return `(function (require, entryUrl) {${outputFiles[0].text.replace(/^#!.*/, '')}})`;
}

/** Of every function, and not only of those that V8 expects to run at once. */
function bytecodeOf(source: string, filename: string): Buffer {
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  setFlagsFromString('--lazy');
  return script.createCachedData();
}
