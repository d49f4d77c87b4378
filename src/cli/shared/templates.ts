import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SECRET_PREFIX } from '../../gateway/providers/standard-webhooks.js';
import { DriftgateError } from '../../json/error.js';

/** Copies a folder of the package's examples, and gives its files. It overwrites nothing. */
export function copyExample(name: string, target: string): string[] {
  const source = fileURLToPath(new URL(`../../../examples/${name}`, import.meta.url));
  const files = readdirSync(source, { recursive: true, encoding: 'utf8' })
    .filter((file) => statSync(join(source, file)).isFile())
    .sort();
  const taken = files.find((file) => existsSync(join(target, file)));
  if (taken) throw new DriftgateError('file_exists', `${join(target, taken)} exists already. Name another folder.`);
  mkdirSync(target, { recursive: true });
  cpSync(source, target, { recursive: true });
  return files;
}

/** Adds to a `.env` file, which only its owner may read. */
export function appendEnv(folder: string, variables: Readonly<Record<string, string | number>>): void {
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${value}\n`);
  appendLines(join(folder, '.env'), lines.join(''), 0o600);
}

export function appendLines(file: string, lines: string, mode?: number): void {
  writeFileSync(file, existsSync(file) ? `\n${lines}` : lines, { flag: 'a', mode });
}

export function newSigningSecret(): string {
  return SECRET_PREFIX + randomBytes(32).toString('base64');
}
