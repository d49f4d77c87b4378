import type { Json, JsonObject } from '../json/json.js';

export const PROTOCOL_VERSION = '0.1';

export const OPERATIONS = [
  'received',
  'identified',
  'transformed',
  'validated',
  'persisted',
  'published',
  'consumed',
  'delivered',
  'failed',
  'retried',
  'completed',
] as const;

export type Operation = (typeof OPERATIONS)[number];

/** The record that a journey is about. */
export type Entity = { type: string; id: string };

export type EventError = { message: string; type?: string; code?: string; stack?: string };

export type Runtime = {
  language?: string;
  version?: string;
  hostname?: string;
  processId?: number;
  sdk?: { name: string; version: string; commit?: string };
};

export type Deployment = { gitCommit?: string; version?: string; image?: string };

/** One step of a journey, as it is sent. */
export type JourneyEvent = {
  id: string;
  journeyId: string;
  environment: string;
  service: string;
  entity: Entity;
  operation: Operation;
  name: string;
  timestamp: string;
  aliases?: Record<string, string>;
  displayableAliases?: string[];
  journeyLabel?: string;
  durationMs?: number;
  parentEventId?: string;
  traceId?: string;
  spanId?: string;
  messageId?: string;
  correlationId?: string;
  input?: Json;
  output?: Json;
  error?: EventError;
  runtime?: Runtime;
  deployment?: Deployment;
  metadata?: JsonObject;
};

export type Envelope = { protocolVersion: string; event: JourneyEvent };

/** The longest that each field may be, in code points. */
export const MAX_LENGTH = {
  protocolVersion: 16,
  id: 128,
  journeyId: 128,
  environment: 64,
  service: 128,
  entity: { type: 128, id: 512 },
  name: 256,
  aliasType: 128,
  aliasValue: 512,
  journeyLabel: 200,
  parentEventId: 128,
  traceId: 128,
  spanId: 128,
  messageId: 256,
  correlationId: 256,
  error: { type: 256, message: 4096, code: 256, stack: 16_384 },
  runtime: { language: 64, version: 64, hostname: 256, sdk: { name: 128, version: 64, commit: 128 } },
  deployment: { gitCommit: 128, version: 128, image: 512 },
  metadataKey: 128,
} as const;

export const MAX_DURATION_MS = 2_147_483_647;
