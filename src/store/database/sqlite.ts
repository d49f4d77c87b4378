import { existsSync, writeFileSync } from 'node:fs';
import { Kysely, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from 'kysely';
import { Batcher } from '../../gateway/work/batcher.js';
import type { Database, Step } from './database.js';
import { SqliteThreadDriver } from './sqlite-driver.js';

/** Opens a SQLite file, creating it readable by its owner only. Each connection's thread starts with its first query. */
export function openSqlite(file: string, pragmas?: readonly string[]): Database {
  if (!existsSync(file)) writeFileSync(file, '', { flag: 'a', mode: 0o600 });
  const driver = new SqliteThreadDriver({ file, readonly: false, pragmas });
  const writer = connect(driver);
  const reader = connect(new SqliteThreadDriver({ file, readonly: true }));
  const commits = new Batcher(async (batches: (readonly Step[])[]) => {
    const results = await driver.commit(batches.flat().filter((step) => step !== undefined));
    return batches.map((steps) => steps.map((step) => (step && results.shift()) ?? []));
  }, Infinity);

  return {
    kind: 'sqlite',
    sql: writer,
    reader,
    commit: (steps) => commits.add(steps),
    now: sql<number>`cast(steady_now() as integer)`,
    types: { bytes: sql`blob`, key: sql`text` },
    // One process owns the store, so there is no other node to tell.
    signal() {},
    onSignal() {},
    async close() {
      await commits.idle();
      await reader.destroy();
      await driver.destroy();
    },
  };
}

function connect(driver: SqliteThreadDriver): Kysely<unknown> {
  return new Kysely({
    dialect: {
      createDriver: () => driver,
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (kysely) => new SqliteIntrospector(kysely),
    },
  });
}
