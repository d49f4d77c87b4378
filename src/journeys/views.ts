// What the read routes answer. Every key is always there, and what is missing is null.
import { z } from 'zod';
import { PROTOCOL_VERSION } from '../capture/event.js';
import { CAPTURE_MODES } from './capture-policy.js';
import { payloadDiffSchema } from './diff.js';
import { anyJson, eventSchema } from './protocol.js';
import { STATUSES } from './summary.js';

const time = z.string().meta({ format: 'date-time' });
const optionalText = z.string().nullable();

const aliasViewSchema = z.object({ type: z.string(), displayValue: z.string(), displayable: z.boolean() });

export const stepViewSchema = z.object({
  id: z.string(),
  operation: eventSchema.shape.operation,
  name: z.string(),
  service: z.string(),
  eventTimestamp: time,
  receivedAt: time,
  durationMs: z.int().nullable(),
  hasInput: z.boolean(),
  hasOutput: z.boolean(),
  hasError: z.boolean(),
});

export const eventViewSchema = stepViewSchema.extend({
  journeyId: z.string(),
  protocolVersion: z.literal(PROTOCOL_VERSION),
  parentEventId: optionalText,
  traceId: optionalText,
  spanId: optionalText,
  messageId: optionalText,
  correlationId: optionalText,
  inputPayload: anyJson,
  outputPayload: anyJson,
  payloadDiff: payloadDiffSchema.nullable(),
  error: anyJson,
  runtimeMetadata: anyJson,
  deploymentMetadata: anyJson,
  customMetadata: anyJson,
  recordedHost: optionalText,
  aliases: z.array(aliasViewSchema),
});

const headlineSchema = z.object({
  journeyId: z.string(),
  environment: z.string(),
  entity: z.object({ type: z.string(), id: z.string() }),
  status: z.enum(STATUSES),
  label: optionalText,
  lastStep: z.string(),
  failedStep: optionalText,
  eventCount: z.int(),
  startedAt: time,
  lastEventAt: time,
});

export const journeyViewSchema = headlineSchema.extend({
  completedAt: time.nullable(),
  aliases: z.array(aliasViewSchema),
  services: z.array(z.string()),
});

export const listedViewSchema = headlineSchema.extend({
  displayableAliases: z.array(z.object({ type: z.string(), value: z.string() })),
});

export const projectViewSchema = z.object({
  id: z.string(),
  environments: z.array(z.object({ name: z.string(), captureMode: z.enum(CAPTURE_MODES), retentionMs: z.int() })),
});

export type ProjectView = z.output<typeof projectViewSchema>;
export type AliasView = z.output<typeof aliasViewSchema>;
export type StepView = z.output<typeof stepViewSchema>;
export type EventView = z.output<typeof eventViewSchema>;
export type Headline = z.output<typeof headlineSchema>;
export type JourneyView = z.output<typeof journeyViewSchema>;
export type ListedView = z.output<typeof listedViewSchema>;
