import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DriftgateError } from '../json/error.js';
import { createKeyring, type Keyring } from '../keyring/keyring.js';
import type { Address } from './config/load.js';

const FILES = { ENCRYPTION_KEY: 'encryption-key', ADMIN_TOKEN: 'admin-token' } as const;

type Name = keyof typeof FILES;
type Place = Pick<Address, 'dataDir' | 'env'>;

/** From the environment. On SQLite, what is unset there is made once and kept in `dataDir`. */
export function loadSecrets(place: Place, env = place.env): { keyring: Keyring; adminToken: string } {
  const load = (name: Name): string => findSecret({ ...place, env }, name) ?? makeSecret({ ...place, env }, name);
  return {
    keyring: createKeyring(load('ENCRYPTION_KEY'), env.ENCRYPTION_KEY_PREVIOUS),
    adminToken: load('ADMIN_TOKEN'),
  };
}

export function findSecret({ dataDir, env }: Place, name: Name): string | undefined {
  const file = join(dataDir, FILES[name]);
  return env[name]?.trim() || (!env.DATABASE_URL && existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined);
}

function makeSecret({ dataDir, env }: Place, name: Name): string {
  if (env.DATABASE_URL) {
    const fix = 'Make one with `openssl rand -hex 32`, and give every node the same.';
    throw new DriftgateError('missing_secret', `${name} is required with DATABASE_URL. ${fix}`);
  }
  const secret = randomBytes(32).toString('hex');
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  // Flushed: a payload is only as durable as the key that it is encrypted under.
  writeFileSync(join(dataDir, FILES[name]), `${secret}\n`, { mode: 0o600, flag: 'wx', flush: true });
  return secret;
}
