// The journey events of the gateway's own steps. Their ids come from stored ids and counters, so a step that runs
// twice is recorded once.
import type { JourneyEvent } from '../../capture/event.js';
import type { JsonObject } from '../../json/json.js';
import type { Translation } from '../context.js';
import type { JourneyLink } from '../message.js';
import type { DeliveryResult } from '../store.js';
import { identifierAt } from './link.js';

type Step = Omit<JourneyEvent, 'journeyId' | 'environment' | 'service' | 'entity' | 'timestamp'> & { at: number };

export function translationEvents(link: JourneyLink, translation: Translation): JourneyEvent[] {
  const { job, settlement, input } = translation;
  const steps: Step[] = [];
  if (job.runs === 0) {
    steps.push({
      id: `${job.id}_received`,
      operation: 'received',
      name: `received from ${job.source}`,
      at: job.receivedAt,
      input,
    });
  }
  // A message that is put off again and again has been held once.
  if (settlement.retryAfterMs === undefined || job.postponed === 0) steps.push(verdictStep(link, translation));
  return steps.map((step) => toEvent(link, job.id, step));
}

function verdictStep(link: JourneyLink, { job, settlement, route, input, output }: Translation): Step {
  const { status, contract, rule, fingerprint, errors = [] } = settlement;
  const metadata = JSON.parse(JSON.stringify({ contract, rule, fingerprint })) as JsonObject;
  const step = { id: `${job.id}_run${job.runs + 1}`, at: Date.now(), metadata };
  const reasons = errors.map(({ path, message }) => `${path} ${message}`.trim());

  if (status === 'held')
    return { ...step, operation: 'validated', name: 'held for review', metadata: { ...metadata, reasons } };
  if (status !== 'translated') {
    return {
      ...step,
      operation: 'failed',
      name: 'quarantined',
      error: { code: 'quarantined', message: reasons.join('; ') || status },
    };
  }
  const aliases = Object.entries(route?.journey?.aliases ?? {}).flatMap(([type, pointer]) => {
    const value = identifierAt(output ?? input, pointer);
    return value === undefined ? [] : [[type, value] as const];
  });
  // A journey keeps the entity of its first event, which after an earlier run may have been the message itself.
  if (job.runs > 0 && link.entity.id !== job.id) aliases.push([link.entity.type, link.entity.id]);
  const named = { ...step, aliases: Object.fromEntries(aliases) };
  if (contract === undefined) return { ...named, operation: 'validated', name: 'forwarded unchanged' };
  return { ...named, operation: 'transformed', name: `translated to ${contract}`, input, output };
}

export function attemptEvents(link: JourneyLink, destination: string, result: DeliveryResult): JourneyEvent[] {
  const { job, attempt, status } = result;
  const number = job.attempts + 1;
  const { startedAt, durationMs, httpStatus, error: code } = attempt;
  const metadata = { destination, delivery: job.id, attempt: number, ...(httpStatus && { httpStatus }) };
  const error =
    code === undefined
      ? undefined
      : { code, message: `${destination} ${httpStatus ? `answered ${httpStatus}` : 'gave no answer'}.` };
  const id = `${job.id}_attempt${number}`;
  const steps: Step[] = [
    {
      id,
      operation: number === 1 ? 'delivered' : 'retried',
      name: `sent to ${destination}`,
      at: startedAt,
      durationMs,
      metadata,
      error,
    },
  ];
  const outcome = { id: `${id}_outcome`, at: startedAt + durationMs, metadata };
  if (status === 'delivered') steps.push({ ...outcome, operation: 'completed', name: `delivered to ${destination}` });
  if (status === 'quarantined')
    steps.push({ ...outcome, operation: 'failed', name: `gave up on ${destination}`, error });
  return steps.map((step) => toEvent(link, job.messageId, step));
}

function toEvent(
  { journeyId, environment, entity }: JourneyLink,
  messageId: string,
  { id, at, ...step }: Step,
): JourneyEvent {
  const timestamp = new Date(at).toISOString();
  return { ...step, id: `evt_${id}`, journeyId, environment, service: 'driftgate', entity, messageId, timestamp };
}
