import { sql } from 'kysely';
import type { KeyStore, KeyView } from '../../journeys/keys.js';
import { type Database, withTables } from '../database/database.js';
import type { Tables } from './schema.js';
import { rethrowTimeout } from './timeouts.js';

export function createKeyStore(untyped: Database): KeyStore {
  const { sql: writer, reader, now } = withTables<Tables>(untyped);
  const keys = reader.selectFrom('journey_keys').selectAll();

  return {
    async add(key, verifier) {
      const insert = writer.insertInto('journey_keys').values({ ...key, verifier, created_at: now });
      return toKey(await insert.returningAll().executeTakeFirstOrThrow());
    },

    async list() {
      return (await keys.orderBy('created_at').orderBy('id').execute()).map(toKey);
    },

    async findActive(verifier) {
      const active = keys.where('verifier', '=', verifier).where('revoked_at', 'is', null);
      const row = await active.executeTakeFirst().catch(rethrowTimeout);
      return row && toKey(row);
    },

    async markUsed(id) {
      await writer.updateTable('journey_keys').set({ last_used_at: now }).where('id', '=', id).execute();
    },

    async revoke(id) {
      const update = writer.updateTable('journey_keys').set({ revoked_at: sql`coalesce(revoked_at, ${now})` });
      const row = await update.where('id', '=', id).returningAll().executeTakeFirst();
      return row && toKey(row);
    },
  };
}

function toKey({ id, project, environment, name, prefix, ...row }: Tables['journey_keys']): KeyView {
  const time = (ms: number | null): string | null => (ms === null ? null : new Date(ms).toISOString());
  return {
    id,
    project,
    environment,
    name,
    prefix,
    createdAt: new Date(row.created_at).toISOString(),
    lastUsedAt: time(row.last_used_at),
    revokedAt: time(row.revoked_at),
  };
}
