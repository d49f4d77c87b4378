import { DriftgateError } from '../../json/error.js';

/** PostgreSQL's cancelled statement and lock time-out, and SQLite's wait for another process that ran out. */
const TIMEOUT_CODES = new Set<unknown>(['57014', '55P03', 'SQLITE_BUSY']);

/** Throws a database's error on, as `query_timeout` where that is what it means. */
export function rethrowTimeout(error: unknown): never {
  if (!(error instanceof Error && 'code' in error && TIMEOUT_CODES.has(error.code))) throw error;
  throw new DriftgateError('query_timeout', 'The database took longer than DATABASE_STATEMENT_TIMEOUT_MS. Try again.', {
    cause: error,
  });
}
