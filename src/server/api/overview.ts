import { z } from 'zod';
import { OUTCOMES } from '../../gateway/message.js';
import { answers } from '../http/answers.js';
import type { App } from '../http/app.js';
import type { Services } from '../services.js';
import { destinationSchema, destinationView } from './destinations.js';

const MINUTE_MS = 60_000;
const SPANS = {
  '1h': { buckets: 60, bucketMs: MINUTE_MS },
  '24h': { buckets: 48, bucketMs: 30 * MINUTE_MS },
  '7d': { buckets: 56, bucketMs: 180 * MINUTE_MS },
} as const;

const text = z.string().nullable();
const waitingSchema = z.object({
  status: z.enum(['received', 'held', 'quarantined']),
  source: z.string(),
  contract: text,
  rule: text,
  waiting: z.boolean().describe('Whether they wait for evidence, and may go out by themselves.'),
  change: text.describe('The id of the change of meaning that holds them.'),
  count: z.int(),
  oldestAt: z.string(),
});
const sourceSchema = z.object({
  name: z.string(),
  scheme: z.string(),
  rows: z.boolean().describe('Whether each row of a file becomes a message.'),
  routes: z.array(
    z.object({ event: z.array(z.string()).readonly().nullable(), contract: text, to: z.array(z.string()).readonly() }),
  ),
});
const overviewSchema = z.object({
  publicUrl: text,
  waiting: z.array(waitingSchema),
  destinations: z.array(destinationSchema),
  sources: z.array(sourceSchema),
});
const trafficSchema = z.object({
  bucketMs: z.int(),
  buckets: z.array(z.object({ start: z.string(), counts: z.partialRecord(z.enum(OUTCOMES), z.int()) })),
});

export type Overview = z.output<typeof overviewSchema>;
export type Traffic = z.output<typeof trafficSchema>;

export function overviewRoutes(api: App, services: Pick<Services, 'config' | 'gateway'>): void {
  api.get(
    '/overview',
    {
      config: { permission: 'read' },
      schema: { summary: 'What waits, and the state of each destination', response: answers(overviewSchema) },
    },
    async () => ({ data: await overview(services) }),
  );

  const querystring = z.strictObject({ span: z.enum(['1h', '24h', '7d']).default('24h') });
  api.get(
    '/traffic',
    {
      config: { permission: 'read' },
      schema: { summary: 'Messages by outcome over time', querystring, response: answers(trafficSchema) },
    },
    async ({ query }) => ({ data: await traffic(services, SPANS[query.span]) }),
  );
}

async function overview({ config, gateway }: Pick<Services, 'config' | 'gateway'>): Promise<Overview> {
  const [waiting, destinations] = await Promise.all([gateway.reports.waiting(), gateway.delivery.states()]);
  return {
    publicUrl: config.publicUrl ?? null,
    waiting: waiting.map((group) => ({ ...group, oldestAt: new Date(group.oldestAt).toISOString() })),
    destinations: destinations.map(destinationView),
    sources: Object.entries(config.sources).map(([name, { verify, poll, rows, routes }]) => ({
      name,
      scheme: verify?.scheme ?? (poll ? 'poll' : 'folder'),
      rows,
      routes: routes.map(({ event = null, contract = null, to }) => ({ event, contract, to })),
    })),
  };
}

async function traffic(
  { gateway }: Pick<Services, 'gateway'>,
  { buckets, bucketMs }: { buckets: number; bucketMs: number },
): Promise<Traffic> {
  const first = (Math.floor(Date.now() / bucketMs) - buckets + 1) * bucketMs;
  const rows = await gateway.reports.traffic(first, bucketMs);
  const starts = Array.from({ length: buckets }, (_, index) => first + index * bucketMs);
  return {
    bucketMs,
    buckets: starts.map((start) => ({
      start: new Date(start).toISOString(),
      counts: Object.fromEntries(
        rows.filter((row) => row.start === start).map(({ outcome, count }) => [outcome, count]),
      ),
    })),
  };
}
