// Wires the inputs that fetch, and shows how they are doing.
import { Gauge, type Registry } from 'prom-client';
import { z } from 'zod';
import type { Input, ReadOptions } from '../gateway/inputs/input.js';
import { createInput } from '../gateway/inputs/kinds.js';
import type { InputRunner } from '../gateway/inputs/runner.js';
import { onlyForwards } from '../gateway/route.js';
import { DriftgateError, describeError } from '../json/error.js';
import { healthSchema, healthView, timeView } from './api/health-view.js';
import type { Config } from './config/load.js';
import { answers } from './http/answers.js';
import type { App } from './http/app.js';

const CHECK_TIMEOUT_MS = 60_000;

/** By the name of their source. Throws when one's settings cannot work, or its client is not installed. */
export async function createInputs({ sources, limits, dir }: Config): Promise<Map<string, Input>> {
  const inputs = new Map<string, Input>();
  for (const [name, source] of Object.entries(sources)) {
    const input = await createInput(source, { ...readOptionsOf(source, limits), dir }).catch((error) =>
      Promise.reject(inSource(name, error)),
    );
    if (input) inputs.set(name, input);
  }
  return inputs;
}

/** How a source's bodies are read, whether they are sent or fetched. */
export function readOptionsOf(source: Config['sources'][string], limits: Config['limits']): ReadOptions {
  return { ...limits, table: source.table, opaque: source.rows, onlyForwards: onlyForwards.bind(null, source) };
}

/** Names the source in an error about its settings. */
export function inSource(name: string, error: unknown): unknown {
  return error instanceof DriftgateError ? new DriftgateError(error.code, `sources.${name}: ${error.message}`) : error;
}

/** Tries each input, and takes nothing. */
export async function checkInputs(config: Config): Promise<{ name: string; kind: string; error?: DriftgateError }[]> {
  return Promise.all(
    Array.from(await createInputs(config), async ([name, input]) => {
      try {
        await input.check(AbortSignal.timeout(CHECK_TIMEOUT_MS));
        return { name, kind: input.kind };
      } catch (cause) {
        const { code, message } = describeError(cause);
        return { name, kind: input.kind, error: new DriftgateError(code, message, { cause }) };
      }
    }),
  );
}

const inputSchema = z.object({
  name: z.string().describe("Its source's name."),
  kind: z.string().describe('poll, folder, sftp or s3.'),
  health: healthSchema,
  lastErrorMessage: z.string().nullable().describe('The cause of the last error, and its fix.'),
  nextRunAt: z.string().nullable().describe('Null while it runs.'),
});

export function inputRoutes(api: App, { inputs }: { inputs: InputRunner }): void {
  const tags = ['Inputs'];
  const response = answers(z.object({ items: z.array(inputSchema) }));
  api.get(
    '/inputs',
    { config: { permission: 'read' }, schema: { tags, summary: 'The polls and folders, and their health', response } },
    async () => {
      const items = (await inputs.states()).map(({ name, kind, health, lastErrorMessage = null, nextRunAt }) => ({
        name,
        kind,
        health: healthView(health),
        lastErrorMessage,
        nextRunAt: nextRunAt === undefined ? null : timeView(Math.max(nextRunAt, Date.now())),
      }));
      return { data: { items } };
    },
  );

  api.post(
    '/inputs/:name/run',
    {
      config: { permission: 'replay' },
      schema: { tags, summary: 'Run a poll or a folder now', params: z.object({ name: z.string() }) },
    },
    async ({ params: { name } }, reply) => {
      if (await inputs.runSoon(name)) return reply.code(202).send({ data: { name } });
      throw new DriftgateError('input_not_found', 'No source of this name has a poll or a folder.');
    },
  );
}

/** Gives the function that reads the gauges anew, from the store. */
export function inputGauges(registry: Registry, inputs: InputRunner): () => Promise<void> {
  const gauge = (name: string, help: string): Gauge =>
    new Gauge({ name: `driftgate_input_${name}`, help, labelNames: ['source'], registers: [registry] });
  const up = gauge('up', '0 while the runs of a poll or a folder fail.');
  const lastSuccess = gauge('last_success_timestamp_seconds', 'When a run last succeeded, or 0.');
  const lastError = gauge('last_error_timestamp_seconds', 'When a run last failed, or 0.');
  return async () => {
    for (const { name: source, health } of await inputs.states()) {
      up.set({ source }, health.status === 'failing' ? 0 : 1);
      lastSuccess.set({ source }, (health.lastSuccessAt ?? 0) / 1000);
      lastError.set({ source }, (health.lastErrorAt ?? 0) / 1000);
    }
  };
}
