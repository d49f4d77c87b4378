import { z } from 'zod';
import { MAX_LENGTH as MAX, MAX_DURATION_MS, OPERATIONS, PROTOCOL_VERSION } from '../capture/event.js';
import { MAX_BATCH_EVENTS, MAX_KEYS } from '../capture/limits.js';
import { isJsonObject, type Json } from '../json/json.js';

/** Zod counts a string's length in code points, as the protocol does. */
function text(min: number, max: number): z.ZodString {
  return min === 0 ? z.string().max(max) : z.string().min(min).max(max);
}

/** Stands in for `z.record`, which neither keeps nor validates a key named `__proto__`. */
function dictionary<Value>(key: z.ZodString, value: z.ZodType<Value>): z.ZodType<Record<string, Value>> {
  const { $schema: _, ...documentation } = z.toJSONSchema(z.record(key, value));
  const checked = z.unknown().check(({ value: input, issues }) => {
    const refuse = (path: string[], message: string): number => issues.push({ code: 'custom', input, path, message });
    if (!isJsonObject(input)) return void refuse([], 'Invalid input: expected object');
    for (const name of Object.keys(input)) {
      const issue = (key.safeParse(name).error ?? value.safeParse(input[name]).error)?.issues[0];
      if (issue) refuse([name], issue.message);
    }
  });
  return checked.meta(documentation) as z.ZodType<Record<string, Value>>;
}

export const anyJson = z.unknown() as z.ZodType<Json>;

export const timestampSchema = z.iso.datetime({
  offset: true,
  error: 'must be a date and time with a zone, such as 2026-01-31T09:30:00Z',
});

/** The Unix milliseconds of a valid timestamp. A finer fraction is cut off, not rounded. */
export function millisecondsOf(timestamp: string): number {
  return Date.parse(timestamp.replace(/(\.\d{3})\d+/, '$1'));
}

const errorSchema = z.object({
  type: text(0, MAX.error.type).optional(),
  message: text(1, MAX.error.message),
  code: text(0, MAX.error.code).optional(),
  stack: text(0, MAX.error.stack).optional(),
  fields: z.array(text(1, 200)).min(1).max(20).optional(),
});

const sdkSchema = z.object({
  name: text(1, MAX.runtime.sdk.name),
  version: text(1, MAX.runtime.sdk.version),
  commit: text(1, MAX.runtime.sdk.commit).optional(),
});

const runtimeSchema = z.object({
  language: text(0, MAX.runtime.language).optional(),
  version: text(0, MAX.runtime.version).optional(),
  hostname: text(0, MAX.runtime.hostname).optional(),
  processId: z.int().min(0).optional(),
  sdk: sdkSchema.optional(),
});

const deploymentSchema = z.object({
  gitCommit: text(0, MAX.deployment.gitCommit).optional(),
  version: text(0, MAX.deployment.version).optional(),
  image: text(0, MAX.deployment.image).optional(),
});

export const eventSchema = z.object({
  id: text(1, MAX.id),
  journeyId: text(1, MAX.journeyId),
  environment: text(1, MAX.environment),
  service: text(1, MAX.service),
  entity: z.object({ type: text(1, MAX.entity.type), id: text(1, MAX.entity.id) }),
  operation: z.enum(OPERATIONS),
  name: text(1, MAX.name),
  timestamp: timestampSchema,
  aliases: dictionary(text(0, MAX.aliasType), text(0, MAX.aliasValue)).optional(),
  displayableAliases: z.array(text(0, MAX.aliasType)).max(MAX_KEYS).optional(),
  journeyLabel: text(1, MAX.journeyLabel).optional(),
  durationMs: z.int().min(0).max(MAX_DURATION_MS).optional(),
  parentEventId: text(0, MAX.parentEventId).optional(),
  traceId: text(0, MAX.traceId).optional(),
  spanId: text(0, MAX.spanId).optional(),
  messageId: text(0, MAX.messageId).optional(),
  correlationId: text(0, MAX.correlationId).optional(),
  input: anyJson.optional(),
  output: anyJson.optional(),
  error: errorSchema.optional(),
  runtime: runtimeSchema.optional(),
  deployment: deploymentSchema.optional(),
  metadata: dictionary(text(0, MAX.metadataKey), anyJson).optional(),
});

/** An event that passed its schema, without the fields that the protocol does not define. */
export type ValidEvent = z.output<typeof eventSchema>;

/** What is read of an envelope before its version is known. */
export const anyEnvelopeSchema = z.object({
  protocolVersion: text(1, MAX.protocolVersion),
  event: z.unknown().optional(),
});

export const envelopeSchema = z.object({ protocolVersion: z.literal(PROTOCOL_VERSION), event: eventSchema });

export const batchSchema = z.object({ events: z.array(envelopeSchema).max(MAX_BATCH_EVENTS) });
