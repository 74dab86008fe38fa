/**
 * Writes dist/cli. Each entry point is one script with its bytecode, which cli/launcher.ts loads. That starts faster
 * than modules do, and also runs faster: V8 looks up a bundled module's functions and constants at each use, in case
 * they have changed, but knows that those inside a function have not.
 */
import { chmod, rm, writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { type BuildOptions, build, type Plugin, transformSync } from 'esbuild';
import { bytecodePath } from '../cli/bytecode.ts';
import { tuneEngine } from '../cli/engine.ts';

/** Large, and not needed to scan a folder. They are required from node_modules when a command reaches them. */
const EXTERNAL = ['@aws-sdk/*', '@duckdb/*', '@hono/*', 'hono', 'numfmt', 'saxes', 'tar-stream', 'yaml'];

const FOR_NODE: BuildOptions = { bundle: true, platform: 'node', format: 'esm', target: 'node20.19' };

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
  await build({ ...FOR_NODE, entryPoints: ['cli/launcher.ts'], outfile: `${stem}.js` });
  const script = await scriptOf(source);
  await writeFile(`${stem}.script.js`, script);
  await writeFile(bytecodePath(stem), bytecodeOf(script, `${stem}.script.js`));
}

/**
 * Each chunk becomes a function that runs on first use, so lazy imports stay lazy. esbuild can do that by itself, but
 * then it turns every constant into a variable.
 */
async function scriptOf(entryPoint: string): Promise<string> {
  const { outputFiles } = await build({
    ...FOR_NODE,
    entryPoints: { entry: entryPoint },
    outdir: '.',
    write: false,
    splitting: true,
    external: EXTERNAL,
    plugins: [lazyStringWidth],
    define: { 'import.meta.url': 'entryUrl', 'import.meta.resolve': 'undefined' },
  });
  const chunks = outputFiles.map(({ path, text }) => `'./${basename(path)}': () => {\n${bodyOf(text)}},\n`);
  return `(function (requirePackage, entryUrl) {
    'use strict';
    const loaded = {};
    const require = (name) => (loaded[name] ??= chunks[name] ? (chunks[name]() ?? {}) : requirePackage(name));
    const chunks = {${chunks.join('')}};
    require('./entry.js');
  })`;
}

/** Rewrites the few forms in which esbuild imports and exports. Any other is a syntax error, which fails the build. */
function bodyOf(chunk: string): string {
  const code = chunk
    .replace(/^#!.*/, '')
    .replace(/^import (".*");$/gm, 'require($1);')
    .replace(
      /^import (\{[^}]*\}) from (".*");$/gm,
      (_, names, from) => `const ${names.replaceAll(' as ', ': ')} = require(${from});`,
    )
    .replace(/^export (\{[^}]*\});$/m, (_, names) => `return ${names.replace(/(\S+) as ([\w$]+)/g, '$2: $1')};`);
  // This leaves no `import()`, which a script cannot use.
  return transformSync(code, { supported: { 'dynamic-import': false } }).code;
}

/** Of every function, and not only of those that V8 expects to run at once. */
function bytecodeOf(source: string, filename: string): Buffer {
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  setFlagsFromString('--lazy');
  return script.createCachedData();
}
