import { randomBytes } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { Credentials } from '../../src/auth/credentials.js';
import { Threads } from '../../src/gateway/work/threads.js';
import { createKeyring } from '../../src/keyring/keyring.js';
import { createApp } from '../../src/server/http/app.js';
import { Guard } from '../../src/server/http/guard.js';
import { openJourneys } from '../../src/server/journeys/open.js';
import { journeyRoutes } from '../../src/server/journeys/routes.js';
import { journeysSettingsSchema } from '../../src/server/journeys/settings.js';
import { scratch } from './scratch.js';

const DEFAULT_KEY = 'a1'.repeat(32);
const NO_OPERATORS = { listOperators: async () => [] };

/**
 * A listening server with the journey routes alone, which lasts for one test. `projects` is written as in the
 * configuration. Servers with the same `dataDir` and `env` share their store.
 */
export async function startJourneyServer({
  env = {},
  projects = { acme: { production: {} } },
  dataDir = scratch(),
} = {}) {
  const adminToken = randomBytes(32).toString('hex');
  const audited = [];
  const logged = [];
  const journeys = await openJourneys({
    settings: journeysSettingsSchema.parse({ projects }),
    env,
    dataDir,
    keyring: createKeyring(env.ENCRYPTION_KEY ?? DEFAULT_KEY, env.ENCRYPTION_KEY_PREVIOUS),
    threads: new Threads(2),
    log: { error: (entry) => logged.push(entry) },
    audit: {
      async ahead({ type, subject, data }, act, outcome) {
        const result = await act();
        audited.push({ type, subject, data: { ...data, ...outcome?.(result) } });
        return result;
      },
    },
  });
  const app = createApp();
  new Guard(new Credentials(adminToken, NO_OPERATORS)).protect(app);
  journeyRoutes(app, journeys);
  const url = await app.listen({ host: '127.0.0.1', port: 0 });

  let closed: Promise<void> | undefined;
  const close = () => {
    app.server.closeAllConnections();
    closed ??= app.close().then(() => journeys.close());
    return closed;
  };
  onTestFinished(close);

  /** Makes a key, by default for the first environment of the first project. */
  async function createKey(project = Object.keys(projects)[0], environment = Object.keys(projects[project])[0]) {
    return (await journeys.keys.create({ project, environment }, 'test')).key;
  }

  return {
    url,
    adminToken,
    createKey,
    as: (token, headers) => client(url, token, headers),
    journeys,
    dataDir,
    audited,
    logged,
    close,
  };
}

/** Calls the server under one credential. Each call gives `{ status, headers, data, error }`. */
function client(url, token, defaults = {}) {
  async function call(method, path, body, headers) {
    const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    const response = await fetch(url + path, {
      method,
      body: isRaw ? body : JSON.stringify(body),
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...defaults,
        ...headers,
      },
    });
    return { status: response.status, headers: response.headers, ...(await response.json()) };
  }
  const batch = async (path, events) =>
    (await call('POST', path, { events: events.map((event) => ({ protocolVersion: '0.1', event })) })).data.results;

  return {
    get: (path, query) => call('GET', query ? `${path}?${new URLSearchParams(query)}` : path),
    post: (path, body, headers) => call('POST', path, body, headers),
    delete: (path) => call('DELETE', path),
    /** Sends events as one batch, and gives its results. */
    send: (...events) => batch('/v1/events/batch', events),
    dryRun: (...events) => batch('/v1/events/batch?dryRun=true', events),
  };
}
