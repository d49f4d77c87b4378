import { join } from 'node:path';
import { describe, inject, onTestFinished } from 'vitest';
import { openPostgres } from '../../src/store/database/postgres.js';
import { openSqlite } from '../../src/store/database/sqlite.js';
import { createPostgresDatabase } from './postgres.js';
import { scratch } from './scratch.js';

/**
 * Runs a suite on SQLite and on PostgreSQL. In a test, `create()` makes an empty database: `open()` connects to it,
 * as often as there are nodes, and `env` points a server at it.
 */
export function describeEachDatabase(suite) {
  const server = inject('postgresUrl');
  describe('on SQLite', () =>
    suite(async () => {
      const file = join(scratch(), 'test.db');
      return { env: {}, open: () => closeAfterTest(openSqlite(file)) };
    }, 'sqlite'));
  describe.skipIf(!server)('on PostgreSQL', () =>
    suite(async () => {
      const url = await createPostgresDatabase(server);
      return { env: { DATABASE_URL: url }, open: () => closeAfterTest(openPostgres(url)) };
    }, 'postgres'),
  );
}

function closeAfterTest(database) {
  onTestFinished(() => database.close());
  return database;
}
