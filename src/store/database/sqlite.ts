import { existsSync, writeFileSync } from 'node:fs';
import { Kysely, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from 'kysely';
import type { Database } from './database.js';
import { SqliteThreadDriver } from './sqlite-driver.js';

/** Opens a SQLite file, creating it readable by its owner only. */
export function openSqlite(file: string): Database {
  if (!existsSync(file)) writeFileSync(file, '', { flag: 'a', mode: 0o600 });
  const connect = (readonly: boolean): Kysely<unknown> =>
    new Kysely({
      dialect: {
        createDriver: () => new SqliteThreadDriver({ file, readonly }),
        createAdapter: () => new SqliteAdapter(),
        createQueryCompiler: () => new SqliteQueryCompiler(),
        createIntrospector: (kysely) => new SqliteIntrospector(kysely),
      },
    });
  const writer = connect(false);
  const reader = connect(true);

  return {
    kind: 'sqlite',
    sql: writer,
    reader,
    now: sql<number>`cast(unixepoch('subsec') * 1000 as integer)`,
    types: { bytes: sql`blob`, key: sql`text` },
    // One process owns the store, so there is no other node to tell.
    signal() {},
    onSignal() {},
    async close() {
      await reader.destroy();
      await writer.destroy();
    },
  };
}
