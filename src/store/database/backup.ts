import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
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
  return names.map((name) => {
    const copy = join(target, name);
    const database = new Sqlite(join(dataDir, name), { readonly: true });
    try {
      writeFileSync(copy, '', { mode: 0o600 });
      database.prepare('vacuum into ?').run(copy);
      return copy;
    } finally {
      database.close();
    }
  });
}
