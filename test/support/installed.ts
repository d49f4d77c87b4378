import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scratch } from './scratch.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/**
 * A user's empty project after `npm install driftgate`: the files that the package publishes, the packages that it
 * depends on, and any others that are named. It asks no registry.
 */
export function projectWithDriftgate(...others) {
  const { files, bin, dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const project = scratch({ 'package.json': { private: true, type: 'module' } });
  const modules = join(project, 'node_modules');
  const link = (target, name) => {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(target, join(modules, name));
  };
  for (const name of ['package.json', ...files])
    cpSync(join(ROOT, name), join(modules, 'driftgate', name), { recursive: true });
  for (const name of new Set([...Object.keys(dependencies), ...others])) link(join(ROOT, 'node_modules', name), name);
  link(join(modules, 'driftgate', bin.driftgate), '.bin/driftgate');
  return project;
}
