// From stored records to what a reader sees.
import { PROTOCOL_VERSION } from '../capture/event.js';
import { isJsonObject } from '../json/json.js';
import type { Keyring } from '../keyring/keyring.js';
import { diffPayloads } from './diff.js';
import { maskIdentifier } from './identifiers.js';
import { aliasKey, type EventBody } from './prepare.js';
import type {
  AliasRecord,
  EventRecord,
  JourneyDetails,
  JourneyRecord,
  ListedJourney,
  Receipt,
  StepRecord,
} from './store.js';
import type { AliasView, EventView, Headline, JourneyView, ListedView, StepView } from './views.js';

export function presentStep(step: StepRecord & Receipt): StepView {
  return {
    id: step.id,
    operation: step.operation,
    name: step.name,
    service: step.service,
    eventTimestamp: isoTime(step.timestamp),
    receivedAt: isoTime(step.receivedAt),
    durationMs: step.durationMs,
    hasInput: step.hasInput,
    hasOutput: step.hasOutput,
    hasError: step.hasError,
  };
}

/** The diff is taken here, between the payloads as they were stored, so it can hold nothing that they do not. */
export function presentEvent(keyring: Keyring, event: EventRecord & Receipt, journey: JourneyDetails): EventView {
  const body: EventBody = JSON.parse(keyring.open(event.sealedBody).toString());
  const { input, output, runtime } = body;
  const stated = new Set(body.aliases);
  return {
    ...presentStep(event),
    journeyId: event.journeyId,
    protocolVersion: PROTOCOL_VERSION,
    parentEventId: body.parentEventId ?? null,
    traceId: body.traceId ?? null,
    spanId: body.spanId ?? null,
    messageId: body.messageId ?? null,
    correlationId: body.correlationId ?? null,
    inputPayload: input ?? null,
    outputPayload: output ?? null,
    payloadDiff: input === undefined || output === undefined ? null : diffPayloads(input, output),
    error: body.error ?? null,
    runtimeMetadata: runtime ?? null,
    deploymentMetadata: body.deployment ?? null,
    customMetadata: body.metadata ?? null,
    recordedHost: isJsonObject(runtime) && typeof runtime.hostname === 'string' ? runtime.hostname : null,
    aliases: journey.aliases
      .filter((alias) => stated.has(aliasKey(alias)))
      .map((alias) => presentAlias(keyring, alias)),
  };
}

export function presentJourney(keyring: Keyring, journey: JourneyDetails): JourneyView {
  const { completedAt } = journey.summary;
  return {
    ...presentHeadline(keyring, journey),
    completedAt: completedAt === null ? null : isoTime(completedAt),
    aliases: journey.aliases.map((alias) => presentAlias(keyring, alias)),
    services: journey.services,
  };
}

export function presentListed(keyring: Keyring, journey: ListedJourney): ListedView {
  return { ...presentHeadline(keyring, journey), displayableAliases: journey.displayableAliases };
}

function presentHeadline(keyring: Keyring, journey: JourneyRecord): Headline {
  const { summary } = journey;
  return {
    journeyId: journey.id,
    environment: journey.environment,
    entity: { type: journey.entityType, id: keyring.open(journey.sealedEntityId).toString() },
    status: summary.status,
    label: summary.label?.text ?? null,
    lastStep: summary.lastStep.text,
    failedStep: summary.failedStep?.text ?? null,
    eventCount: summary.eventCount,
    startedAt: isoTime(summary.startedAt),
    lastEventAt: isoTime(summary.lastStep.at),
  };
}

function presentAlias(keyring: Keyring, { type, sealedValue, displayable }: AliasRecord): AliasView {
  const value = keyring.open(sealedValue).toString();
  return { type, displayValue: displayable ? value : maskIdentifier(value), displayable };
}

function isoTime(ms: number): string {
  return new Date(ms).toISOString();
}
