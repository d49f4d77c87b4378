import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Keyring } from '../../keyring/keyring.js';
import type { Database } from '../database/database.js';
import { prepareDatabase, storedSecret } from '../database/encryption.js';
import { openSqlite } from '../database/sqlite.js';
import { journeysSchema } from './schema.js';

export interface JourneyDatabaseOptions {
  /** Of PostgreSQL. Without it, journeys have a SQLite file of their own, so that a batch never holds up intake. */
  readonly url?: string;
  readonly dataDir: string;
  readonly keyring: Keyring;
  readonly statementTimeoutMs?: number;
}

export interface JourneyDatabase {
  readonly database: Database;
  /** They key the search tokens and the verifiers of API keys, which so outlive a change of `ENCRYPTION_KEY`. */
  readonly secrets: { readonly tokens: Buffer; readonly verifiers: Buffer };
}

const PRAGMAS = [
  // Labels and displayable aliases are stored in the clear, and should not linger in free pages once deleted.
  'secure_delete = on',
  // Ids are random, so every batch rewrites about a page of an index for each. A longer log copies each page less often.
  'wal_autocheckpoint = 10000',
  'cache_size = -24000',
];

export async function openJourneyDatabase(options: JourneyDatabaseOptions): Promise<JourneyDatabase> {
  // Start-up has a connection of its own. So the time-out that is meant for ingestion cannot stop it, and a gateway that
  // records no journey keeps no thread for them.
  const setUp = await connect({ ...options, statementTimeoutMs: undefined });
  const secrets = await prepare(setUp, options.keyring).finally(() => setUp.close());
  return { database: await connect(options), secrets };
}

async function connect({ url, dataDir, statementTimeoutMs }: JourneyDatabaseOptions): Promise<Database> {
  if (url) return (await import('../database/postgres.js')).openPostgres(url, { statementTimeoutMs });
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const timeout = statementTimeoutMs ? [`busy_timeout = ${statementTimeoutMs}`] : [];
  return openSqlite(join(dataDir, 'journeys.db'), [...PRAGMAS, ...timeout]);
}

async function prepare(database: Database, keyring: Keyring): Promise<JourneyDatabase['secrets']> {
  await prepareDatabase(database, keyring, [journeysSchema]);
  return {
    tokens: await storedSecret(database, keyring, 'journey-tokens'),
    verifiers: await storedSecret(database, keyring, 'journey-key-verifiers'),
  };
}
