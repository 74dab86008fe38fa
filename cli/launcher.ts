#!/usr/bin/env node
/**
 * Each entry point in `dist/cli` is a copy of this, and runs the script that the build has put beside it. Node 20 keeps
 * no bytecode for modules, so they would be parsed at every start.
 */
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import { bytecodePath } from './bytecode.ts';

const require = createRequire(import.meta.url);
// An import would run the module's lazy getters, which load all of Node's streams.
const { existsSync, readFileSync } = require('node:fs') as typeof import('node:fs');

const stem = fileURLToPath(import.meta.url).replace(/\.js$/, '');
const filename = `${stem}.script.js`;
const cachedData = existsSync(bytecodePath(stem)) ? readFileSync(bytecodePath(stem)) : undefined;
new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext()(require, import.meta.url);
