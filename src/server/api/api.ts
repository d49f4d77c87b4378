import type { AdminAuth } from '../http/admin-auth.js';
import type { App } from '../http/app.js';
import type { Services } from '../services.js';
import { contractRoutes } from './contracts.js';
import { eventRoutes } from './events.js';
import { fileRoutes } from './files.js';
import { importContractRoutes } from './import-contracts.js';
import { messageRoutes } from './messages.js';
import { overviewRoutes } from './overview.js';
import { ruleRoutes } from './rules.js';
import { type SignInCodes, sessionRoutes } from './session.js';
import { storeRoutes } from './store.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Under `/api`, the name that the audit trail gives the caller. */
    actor: string;
  }
}

const ROUTES = [
  ruleRoutes,
  eventRoutes,
  overviewRoutes,
  messageRoutes,
  fileRoutes,
  contractRoutes,
  importContractRoutes,
  storeRoutes,
];

/** The admin API. The check stands on the whole scope, so no route can forget it, and runs before a body is read. */
export function apiRoutes(app: App, services: Services, admin: AdminAuth, codes: SignInCodes): void {
  sessionRoutes(app, services, admin, codes);
  app.register(
    async (api: App) => {
      api.decorateRequest('actor', '');
      api.addHook('onRequest', async (request, reply) => {
        reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
        request.actor = admin.require(request).actor;
      });
      api.get('/openapi.json', { schema: { hide: true } }, () => api.swagger());
      for (const addRoutes of ROUTES) addRoutes(api, services);
    },
    { prefix: '/api' },
  );
}
