import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import type { Keyring } from '../../keyring/keyring.js';
import type { Database } from '../database/database.js';
import { prepareDatabase, storedSecret } from '../database/encryption.js';
import { openPostgres } from '../database/postgres.js';
import { openSqlite } from '../database/sqlite.js';
import { journeysSchema } from './schema.js';

export interface JourneyDatabaseOptions {
  /** Of PostgreSQL. Without it, journeys have a SQLite file of their own, so that a batch never holds up intake. */
  readonly url?: string;
  readonly dataDir: string;
  readonly keyring: Keyring;
  readonly statementTimeoutMs: number;
}

export interface JourneyDatabase {
  readonly database: Database;
  /** They key the search tokens and the verifiers of API keys, which so outlive a change of `ENCRYPTION_KEY`. */
  readonly secrets: { readonly tokens: Buffer; readonly verifiers: Buffer };
}

export async function openJourneyDatabase(options: JourneyDatabaseOptions): Promise<JourneyDatabase> {
  const { url, dataDir, keyring, statementTimeoutMs } = options;
  if (url) {
    // Start-up has a connection of its own, so that the time-out which is meant for ingestion cannot stop it.
    const setUp = openPostgres(url);
    const secrets = await prepare(setUp, keyring).finally(() => setUp.close());
    return { database: openPostgres(url, { statementTimeoutMs }), secrets };
  }

  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const database = openSqlite(join(dataDir, 'journeys.db'));
  try {
    const secrets = await prepare(database, keyring);
    await tuneSqlite(database, statementTimeoutMs);
    return { database, secrets };
  } catch (error) {
    await database.close();
    throw error;
  }
}

async function prepare(database: Database, keyring: Keyring): Promise<JourneyDatabase['secrets']> {
  await prepareDatabase(database, keyring, [journeysSchema]);
  return {
    tokens: await storedSecret(database, keyring, 'journey-tokens'),
    verifiers: await storedSecret(database, keyring, 'journey-key-verifiers'),
  };
}

async function tuneSqlite(database: Database, statementTimeoutMs: number): Promise<void> {
  // Labels and displayable aliases are stored in the clear, and should not linger in free pages once deleted.
  await sql`pragma secure_delete = on`.execute(database.sql);
  if (statementTimeoutMs > 0) await sql`pragma busy_timeout = ${sql.lit(statementTimeoutMs)}`.execute(database.sql);
}
