import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { DriftgateError } from '../../json/error.js';

/** Copies each SQLite file of a store as it is at one moment, while a gateway may be writing. Gives the new files. */
export function backUpSqlite(dataDir: string, target: string): string[] {
  const names = existsSync(dataDir) ? readdirSync(dataDir).filter((name) => name.endsWith('.db')) : [];
  if (names.length === 0) throw new DriftgateError('store_not_found', `${dataDir} holds no SQLite store yet.`);
  if (names.some((name) => existsSync(join(target, name)))) {
    throw new DriftgateError('backup_exists', `${target} already holds a backup. Name a new folder.`);
  }
  mkdirSync(target, { recursive: true, mode: 0o700 });
  try {
    return names.map((name) => copy(join(dataDir, name), join(target, name)));
  } catch (cause) {
    // Half a backup must not be taken for a whole one.
    for (const name of names) rmSync(join(target, name), { force: true });
    throw new DriftgateError('backup_failed', `No backup was written: ${(cause as Error).message}.`, { cause });
  }
}

function copy(from: string, to: string): string {
  const database = new Sqlite(from, { readonly: true });
  try {
    writeFileSync(to, '', { mode: 0o600 });
    database.prepare('vacuum into ?').run(to);
    return to;
  } finally {
    database.close();
  }
}
