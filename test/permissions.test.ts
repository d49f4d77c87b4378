import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { expect, onTestFinished, test } from 'vitest';
import { createApp } from '../src/server/http/app.js';
import { Guard } from '../src/server/http/guard.js';
import { startGateway } from './support/gateway.js';
import { addOperator, as } from './support/operators.js';

const ROLES = ['metrics', 'viewer', 'support', 'reviewer', 'admin'];

/** Every route, under the least role that may call it. `anyone` needs no operator, but may ask for a signature or key. */
const ROUTES = {
  anyone: `
    GET /healthz
    GET /readyz
    GET /.well-known/jwks.json
    GET /in/:source
    POST /in/:source
    GET /out/*
    POST /out/*
    PUT /out/*
    PATCH /out/*
    DELETE /out/*
    OPTIONS /out/*
    POST /v1/events
    POST /v1/events/batch
    POST /api/session
    DELETE /api/session
    GET /api/session/methods
    GET /api/session/oidc
    GET /api/session/oidc/callback`,
  metrics: `
    GET /metrics`,
  viewer: `
    GET /api/session
    GET /api/openapi.json
    GET /api/overview
    GET /api/traffic
    GET /api/events
    GET /api/contracts
    GET /api/contracts/:id
    GET /api/messages
    GET /api/messages/count
    GET /api/messages/:id
    GET /api/files/:id
    GET /api/files/:id/refused
    GET /api/rules
    GET /api/rules/:id
    GET /api/rules/:id/replay
    POST /api/rules/preview
    GET /api/changes
    GET /api/changes/:id
    GET /api/inputs
    GET /api/sources
    GET /api/sources/:source
    GET /api/sources/:source/fields
    GET /api/destinations
    GET /api/order/blocks
    GET /api/projects
    GET /v1/events/:id
    GET /v1/journeys
    GET /v1/journeys/:id
    GET /v1/journeys/:id/events`,
  support: `
    GET /api/messages/search
    GET /v1/search
    POST /api/messages/:id/reveal
    GET /api/files/:id/refused.csv
    GET /api/files/:id/refused.xlsx
    POST /api/messages/replay
    POST /api/messages/:id/replay
    POST /api/rules/:id/replay
    POST /api/files/:id/decision
    POST /api/inputs/:name/run
    POST /api/destinations/:name/resume
    POST /api/order/skip`,
  reviewer: `
    POST /api/rules
    POST /api/rules/:id/correct
    POST /api/rules/:id/transition
    POST /api/changes/:id/accept
    POST /api/sources/:source/learn
    POST /api/changes/:id/correct`,
  admin: `
    POST /api/messages/discard
    POST /api/messages/:id/discard
    POST /api/erase
    POST /v1/erasures
    DELETE /v1/journeys/:id
    POST /api/sources/:source/files
    POST /api/import-contracts
    POST /api/import-contracts/checker
    POST /api/destinations/:name/secret
    GET /api/operators
    POST /api/operators
    DELETE /api/operators/:name
    GET /api/keys
    POST /api/keys
    DELETE /api/keys/:id
    POST /api/store/reencrypt`,
};

/** The console's page and its assets, which hold no data. */
const PAGES = `/ /* /assets/* /sign-in /connections /activity /search /admin /files/:id /review /review/:id /messages
  /messages/:id /journeys /journeys/:id /sources /sources/:id /contracts /contracts/:id`
  .split(/\s+/)
  .map((path) => `GET ${path}`);

const LEAST_ROLES = new Map(
  Object.entries(ROUTES).flatMap(([role, routes]) =>
    routes
      .trim()
      .split(/\n +/)
      .map((route) => [route, role]),
  ),
);

/** A gateway with every optional route, and the routes as Fastify was given them. */
async function startAndListRoutes() {
  const routes = [];
  const collect = ({ fastify }) =>
    fastify.addHook('onRoute', ({ method, url }) => {
      for (const one of [method].flat()) if (one !== 'HEAD') routes.push(`${one} ${url}`);
    });
  subscribe('fastify.initialization', collect);
  onTestFinished(() => void unsubscribe('fastify.initialization', collect));
  const gateway = await startGateway({
    config: (receiver) => ({ auth: { oidc: { issuer: receiver.url, clientId: 'driftgate' } } }),
  });
  return { gateway, routes };
}

test('every route is in the table, and lets in just the roles that the table says', async () => {
  const { gateway, routes } = await startAndListRoutes();
  expect(routes.sort()).toEqual([...LEAST_ROLES.keys(), ...PAGES].sort());

  const callers = {
    nobody: (path, body, options) => gateway.api(path, body, { ...options, headers: { authorization: undefined } }),
  };
  for (const role of ROLES) callers[role] = as(gateway, await addOperator(gateway, `the ${role}`, role));
  for (const [route, least] of LEAST_ROLES) {
    if (least === 'anyone') continue;
    const [method, path] = route.split(' ');
    const outcomes = {};
    for (const [role, call] of Object.entries(callers)) {
      const { status } = await call(path.replace(/:\w+/g, 'x'), method === 'POST' ? {} : undefined, { method });
      outcomes[role] = status === 401 || status === 403 ? status : 'let in';
    }
    const expected = ROLES.map((role, rank) => [role, rank >= ROLES.indexOf(least) ? 'let in' : 403]);
    expect(outcomes, route).toEqual({ nobody: 401, ...Object.fromEntries(expected) });
  }
});

test('a route that names no permission cannot be added', () => {
  const app = createApp();
  new Guard(undefined).protect(app);
  expect(() => app.get('/api/new', () => 'open')).toThrow('names no permission');
});
