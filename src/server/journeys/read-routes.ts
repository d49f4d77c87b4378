import { z } from 'zod';
import type { Access } from '../../journeys/store.js';
import { eventViewSchema, journeyViewSchema, listedViewSchema, stepViewSchema } from '../../journeys/views.js';
import { answers, answersPage } from '../http/answers.js';
import type { App } from '../http/app.js';
import { idOf, type JourneyContext, projectHeader, requireReader } from './access.js';
import { listQuery, noQuery, pageQuery, parseQuery, searchQuery } from './queries.js';

const common = { tags: ['Journeys'], headers: projectHeader };
const byId = { ...common, params: z.object({ id: z.string() }) };

export function readRoutes(app: App, context: JourneyContext): void {
  const { reader } = context.journeys;

  app.get(
    '/v1/events/:id',
    {
      schema: {
        ...byId,
        summary: 'Read an event, with its payloads and their diff',
        response: answers(eventViewSchema),
      },
    },
    async (request) => {
      const access = await requireReader(request, context);
      parseQuery(noQuery, request.query);
      return { data: await reader.event(access, idOf(request)) };
    },
  );

  app.get(
    '/v1/journeys/:id',
    { schema: { ...byId, summary: 'Read a journey', response: answers(journeyViewSchema) } },
    async (request) => {
      const access = await requireReader(request, context);
      parseQuery(noQuery, request.query);
      return { data: await reader.journey(access, idOf(request)) };
    },
  );

  app.get(
    '/v1/journeys/:id/events',
    {
      schema: {
        ...byId,
        summary: "Read a journey's timeline",
        querystring: pageQuery,
        response: answersPage(stepViewSchema),
      },
    },
    async (request) => {
      const access = await requireReader(request, context);
      const paging = parseQuery(pageQuery, request.query);
      return { data: await reader.timeline(access, idOf(request), paging) };
    },
  );

  app.get(
    '/v1/journeys',
    {
      schema: {
        ...common,
        summary: 'List journeys, the latest first',
        querystring: listQuery,
        response: answersPage(listedViewSchema),
      },
    },
    async (request) => {
      const access = await requireReader(request, context);
      const { limit, cursor, environment, q, ...filter } = parseQuery(listQuery, request.query);
      return { data: await reader.list(narrow(access, environment), { ...filter, text: q }, { limit, cursor }) };
    },
  );

  app.get(
    '/v1/search',
    {
      schema: {
        ...common,
        summary: 'Find journeys by any id',
        querystring: searchQuery,
        response: answersPage(listedViewSchema),
      },
    },
    async (request) => {
      const access = await requireReader(request, context);
      const { limit, cursor, environment, q, ...filter } = parseQuery(searchQuery, request.query);
      return { data: await reader.search(narrow(access, environment), q, filter, { limit, cursor }) };
    },
  );
}

function narrow(access: Access, environment: string | undefined): Access {
  if (environment === undefined) return access;
  return { ...access, environments: access.environments.filter((name) => name === environment) };
}
