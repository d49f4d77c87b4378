import { createHmac } from 'node:crypto';
import { MAX_LENGTH } from '../../capture/event.js';
import { ENTITY_TYPE_HEADER, isPropagatable, JOURNEY_ID_HEADER } from '../../capture/propagation.js';
import { isText } from '../../capture/text.js';
import type { Json } from '../../json/json.js';
import { resolvePointer } from '../../json/pointer.js';
import type { JourneyLink } from '../message.js';
import type { RouteJourney } from '../route.js';
import type { Job } from '../store.js';

/** The same on every node and every retry, and not to be guessed from the message's id. */
export function journeyIdOf(secret: Uint8Array, messageId: string): string {
  return `jrn_${createHmac('sha256', secret).update(`journey\0${messageId}`).digest('hex').slice(0, 32)}`;
}

/** Until a message has an output, it is itself the entity of its journey. */
export function linkJourney(
  secret: Uint8Array,
  job: Pick<Job, 'id'>,
  settings: RouteJourney,
  output?: Json,
): JourneyLink {
  const { project, environment, entity } = settings;
  const id = identifierAt(output, entity.id) ?? job.id;
  return { project, environment, journeyId: journeyIdOf(secret, job.id), entity: { type: entity.type, id } };
}

export function identifierAt(output: Json | undefined, pointer: string): string | undefined {
  const value = output === undefined ? undefined : resolvePointer(output, pointer);
  const text = typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint' ? String(value) : '';
  return isText(text, MAX_LENGTH.entity.id) ? text : undefined;
}

/** As the recorder propagates by default: the entity's id, which may be personal, stays out of headers. */
export function journeyHeaders({ journeyId, entity }: JourneyLink): Record<string, string> {
  return { [JOURNEY_ID_HEADER]: journeyId, ...(isPropagatable(entity.type) && { [ENTITY_TYPE_HEADER]: entity.type }) };
}
