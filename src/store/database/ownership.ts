import Sqlite from 'better-sqlite3';
import { DriftgateError } from '../../json/error.js';

/**
 * Makes this process the one owner of a SQLite store, and gives the function that ends that. The lock is SQLite's own
 * on an empty file, so the operating system frees it however the process ends.
 */
export function takeOwnership(lockFile: string): () => void {
  const lock = new Sqlite(lockFile, { timeout: 2000 });
  try {
    lock.pragma('journal_mode = MEMORY');
    lock.exec('begin exclusive');
    return () => lock.close();
  } catch (cause) {
    lock.close();
    if ((cause as { code?: string }).code !== 'SQLITE_BUSY') throw cause;
    const fix = 'Stop it, or set DATABASE_URL to run several nodes on PostgreSQL.';
    throw new DriftgateError('store_in_use', `Another Driftgate is using this dataDir. ${fix}`, { cause });
  }
}
