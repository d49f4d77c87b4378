import { z } from 'zod';
import { auditEvent } from '../../engine/events.js';
import { reencrypt } from '../../store/database/encryption.js';
import { journeysSchema } from '../../store/journeys/schema.js';
import { answers } from '../http/answers.js';
import type { App } from '../http/app.js';
import type { Services } from '../services.js';
import { SCHEMAS } from '../storage.js';

export function storeRoutes(
  api: App,
  { database, keyring, journeys, audit }: Pick<Services, 'database' | 'keyring' | 'journeys' | 'audit'>,
): void {
  const response = answers(z.object({ keyId: z.string(), count: z.int() }));
  api.post(
    '/store/reencrypt',
    {
      config: { permission: 'administer' },
      schema: { summary: 'Encrypt under ENCRYPTION_KEY all that is under the previous key', response },
    },
    async ({ actor }) => {
      // On PostgreSQL the journeys share this database, so its old key is in use until they have moved too.
      const schemas = database.kind === 'postgres' ? [...SCHEMAS, journeysSchema] : SCHEMAS;
      const { keyId } = keyring;
      const event = auditEvent('dev.driftgate.store.reencrypted', 'store', { keyId, actor });
      const run = async () => ({
        keyId,
        count: (await reencrypt(database, keyring, schemas)) + (await journeys.reencrypt()),
      });
      return { data: await audit.ahead(event, run, (data) => data) };
    },
  );
}
