import { CompiledQuery, Kysely, PostgresDialect, sql } from 'kysely';
import pg from 'pg';
import type { Database, Step } from './database.js';
import { PostgresSignals } from './postgres-signals.js';

export interface PostgresOptions {
  /** A statement that runs longer is cancelled by the server. */
  readonly statementTimeoutMs?: number;
}

const POOL_SIZE = 8;
const CONNECT_TIMEOUT_MS = 5000;
/** The system's default is two hours, for which a query would wait on a server that has vanished. */
const KEEP_ALIVE_MS = 10_000;
/** A node that freezes or is cut off inside a transaction must not keep its locks from the others. */
const END_ABANDONED_TRANSACTIONS = "set idle_in_transaction_session_timeout = '60s'";

// Times and counts are `bigint` columns, and all far below 2^53.
const types: pg.CustomTypesConfig = {
  getTypeParser: (id, format) => (id === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(id, format)),
};

export function openPostgres(url: string, options: PostgresOptions = {}): Database {
  const settings: pg.ClientConfig = {
    connectionString: url,
    application_name: 'driftgate',
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    statement_timeout: options.statementTimeoutMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    types,
  };
  const connect = (): Kysely<unknown> => {
    const pool = new pg.Pool({ ...settings, max: POOL_SIZE, onConnect });
    // A lost connection also fails its query, which is where it is handled. Unheard, the event would end the process.
    pool.on('error', () => {});
    return new Kysely({ dialect: new PostgresDialect({ pool }) });
  };
  const writer = connect();
  const reader = connect();
  const signals = new PostgresSignals(settings);

  return {
    kind: 'postgres',
    sql: writer,
    reader,
    commit: (steps) => (steps.length === 1 ? run(writer, steps) : writer.transaction().execute((db) => run(db, steps))),
    now: sql<number>`(extract(epoch from statement_timestamp()) * 1000)::bigint`,
    types: { bytes: sql`bytea`, key: sql`text collate "C"` },
    signal: (topic) => signals.send(topic),
    onSignal: (listener) => signals.listen(listener),
    async close() {
      await Promise.all([signals.close(), reader.destroy(), writer.destroy()]);
    },
  };
}

async function run(db: Kysely<unknown>, steps: readonly Step[]): Promise<unknown[][]> {
  const results: unknown[][] = [];
  for (const step of steps) {
    const answers = [];
    for (const parameters of step.runs)
      answers.push(await db.executeQuery(CompiledQuery.raw(step.sql, [...parameters])));
    results.push(answers.flatMap(({ rows }) => rows));
  }
  return results;
}

async function onConnect(client: pg.ClientBase): Promise<void> {
  client.on('error', () => {});
  await client.query(END_ABANDONED_TRANSACTIONS);
}
