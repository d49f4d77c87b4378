import { expect } from 'vitest';
import { startJourneyServer } from '../../test/support/journey-server.js';
import { expandBody } from './expand.js';

/**
 * A server as a case's `setup` describes it, with the case's earlier events stored. Gives a client with a key for the
 * environment `conformance`. `env` chooses the store, which is a new SQLite one by default.
 */
export async function startCaseServer(setup = {}, env = {}) {
  const { environment: { allowFullPayload = false, ...settings } = {}, existing, otherEnvironment } = expandBody(setup);
  const server = await startJourneyServer({
    env: { ...env, ALLOW_FULL_PAYLOAD_CAPTURE: String(allowFullPayload) },
    projects: { conformance: { conformance: settings, 'conformance-other': {} } },
  });
  const clientOf = async (environment) => server.as(await server.createKey('conformance', environment));

  const api = await clientOf('conformance');
  if (existing) await store(api, existing);
  if (otherEnvironment) await store(await clientOf('conformance-other'), otherEnvironment);
  return api;
}

async function store(api, events) {
  const { data } = await api.post('/v1/events/batch', { events });
  expect(data.results.filter(({ status }) => status !== 'accepted')).toEqual([]);
}
