import { z } from 'zod';
import { deletedSchema } from '../../journeys/deletion.js';
import { keyViewSchema } from '../../journeys/keys.js';
import { projectViewSchema } from '../../journeys/views.js';
import { answers, answersPage } from '../http/answers.js';
import type { App } from '../http/app.js';
import { idOf, type JourneyContext, projectHeader, projectOf } from './access.js';
import { dryRunQuery, noQuery } from './queries.js';

const tags = ['Journeys'];
const params = z.object({ id: z.string() });
const text = z
  .string()
  .trim()
  .min(1)
  .max(512)
  .regex(/^[^\0]*$/, 'must not hold a NUL');

const erasureSchema = z
  .strictObject({
    identifier: text.optional(),
    value: text.optional().describe('Another name for `identifier`.'),
    environment: text.optional(),
    dryRun: z.boolean().default(false),
  })
  .refine(({ identifier, value }) => (identifier === undefined) !== (value === undefined), {
    path: ['identifier'],
    message: 'must be given, once',
  });

const newKeySchema = z.strictObject({ project: text, environment: text, name: text.optional() });

export function adminRoutes(app: App, context: JourneyContext): void {
  app.addHook('onRequest', async (request) => {
    context.admin.require(request);
  });
  deletionRoutes(app, context);
  keyRoutes(app, context);
  projectRoutes(app, context);
}

function deletionRoutes(app: App, { journeys, admin }: JourneyContext): void {
  const common = { tags, headers: projectHeader };

  app.delete(
    '/v1/journeys/:id',
    {
      schema: {
        ...common,
        summary: 'Delete a journey',
        params,
        querystring: noQuery.strict(),
        response: answers(deletedSchema),
      },
    },
    async (request) => {
      const { actor } = admin.require(request);
      return { data: await journeys.deletion.deleteJourney(projectOf(request, journeys), idOf(request), actor) };
    },
  );

  app.post(
    '/v1/erasures',
    {
      schema: {
        ...common,
        summary: 'Delete every journey that a search for an identifier finds, or count them in a dry run',
        querystring: dryRunQuery.strict(),
        body: erasureSchema,
        response: answers(deletedSchema.extend({ dryRun: z.boolean() })),
      },
    },
    async (request) => {
      const { identifier, value = '', environment, ...body } = request.body;
      const project = projectOf(request, journeys);
      // A mistyped name would erase nothing, and look like success.
      if (environment !== undefined) journeys.environments.require({ project, environment });
      const dryRun = body.dryRun || request.query.dryRun === 'true';
      const erasure = { project, environment, identifier: identifier ?? value, dryRun };
      return { data: { dryRun, ...(await journeys.deletion.erase(erasure, admin.require(request).actor)) } };
    },
  );
}

function keyRoutes(app: App, { journeys: { keys }, admin }: JourneyContext): void {
  app.get(
    '/api/keys',
    { schema: { tags, summary: 'List the API keys', response: answersPage(keyViewSchema) } },
    async () => ({ data: { items: await keys.list(), nextCursor: null } }),
  );

  app.post(
    '/api/keys',
    {
      schema: {
        tags,
        summary: 'Create an API key, which is shown this once',
        body: newKeySchema,
        response: answers(keyViewSchema.extend({ key: z.string() })),
      },
    },
    async (request) => ({ data: await keys.create(request.body, admin.require(request).actor) }),
  );

  app.delete(
    '/api/keys/:id',
    { schema: { tags, summary: 'Revoke an API key', params, response: answers(keyViewSchema) } },
    async (request) => ({ data: await keys.revoke(idOf(request), admin.require(request).actor) }),
  );
}

function projectRoutes(app: App, { journeys: { environments } }: JourneyContext): void {
  const items = environments.projects.map((id) => ({
    id,
    environments: environments.of(id).map(({ scope, settings }) => ({
      name: scope.environment,
      captureMode: settings.captureMode,
      retentionMs: settings.retention,
    })),
  }));
  app.get(
    '/api/projects',
    { schema: { tags, summary: 'List the projects and their environments', response: answersPage(projectViewSchema) } },
    async () => ({ data: { items, nextCursor: null } }),
  );
}
