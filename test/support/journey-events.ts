import { startJourneyServer } from './journey-server.js';

export const LONG_AGO = '2000-01-01T00:00:00Z';

let made = 0;

/** A valid event, with an id of its own. */
export function event(fields = {}) {
  return {
    id: `evt_${++made}`,
    journeyId: 'jrn_1',
    environment: 'production',
    service: 'billing',
    entity: { type: 'customer', id: 'cus_1' },
    operation: 'received',
    name: 'receive',
    timestamp: at(0),
    ...fields,
  };
}

export function envelope(fields) {
  return { protocolVersion: '0.1', event: event(fields) };
}

/** A time so many seconds into one fixed day. */
export function at(seconds) {
  return new Date(Date.UTC(2024, 2, 1, 0, 0, seconds)).toISOString();
}

/** A result in one word. */
export function verdict(result) {
  return result.error?.code ?? (result.duplicate ? 'duplicate' : 'accepted');
}

/** A server on an empty database, and `api`, a client with a key for acme's production. */
export async function startOn(createDatabase, { env, ...options } = {}) {
  const database = await createDatabase();
  const server = await startJourneyServer({ ...options, env: { ...database.env, ...env } });
  const key = await server.createKey();
  return { ...server, env: database.env, key, api: server.as(key) };
}
