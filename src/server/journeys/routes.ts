import { REFUSALS } from '../../journeys/results.js';
import { DriftgateError } from '../../json/error.js';
import type { App } from '../http/app.js';
import { Refusal } from '../http/refusal.js';
import type { JourneyContext } from './access.js';
import { adminRoutes } from './admin-routes.js';
import { ingestionRoutes } from './ingestion-routes.js';
import { readRoutes } from './read-routes.js';

/** Adds `/v1/...`, `/api/keys` and `/api/projects`, each with its own authentication. */
export function journeyRoutes(app: App, context: JourneyContext): void {
  app.register(async (journeys: App) => {
    journeys.setErrorHandler(passOnWithStatus);
    journeys.register(async (scope: App) => adminRoutes(scope, context));
    for (const routes of [ingestionRoutes, readRoutes]) {
      journeys.register(async (scope: App) => {
        // Here schemas only document. The protocol fixes the order of refusals, so each handler makes its own checks.
        scope.setValidatorCompiler(() => () => true);
        routes(scope, context);
      });
    }
  });
}

function passOnWithStatus(error: unknown): never {
  const isTimeout = error instanceof DriftgateError && error.code === 'query_timeout';
  throw isTimeout ? new Refusal(REFUSALS.query_timeout, error.code, error.message) : error;
}
