import { createHmac, randomUUID } from 'node:crypto';
import { type Entity, MAX_LENGTH } from '../capture/event.js';
import { isText } from '../capture/text.js';
import { isObject } from './host.js';

/** Which journey, and which record it is about. */
export interface JourneyContext {
  readonly journeyId: string;
  readonly entity: Entity;
}

/** A context as it arrives from another service, which may have kept the entity to itself. */
export interface PropagatedContext {
  readonly journeyId: string;
  readonly entity?: Entity;
}

export const UNKNOWN_ENTITY: Entity = Object.freeze({ type: 'unknown', id: 'unknown' });

export function randomId(prefix: 'evt' | 'jrn'): string {
  return `${prefix}_${randomUUID()}`;
}

/** The same for one entity in every service that has the secret, and unpredictable without it. */
export function deriveJourneyId(secret: string, environment: string, { type, id }: Entity): string {
  const hmac = createHmac('sha256', secret);
  for (const part of ['journey-id/v1', environment, type, id]) {
    const length = Buffer.alloc(4);
    length.writeUInt32BE(Buffer.byteLength(part));
    hmac.update(length).update(part);
  }
  return `jrn_${hmac.digest('hex').slice(0, 32)}`;
}

export function asJourneyId(value: unknown): string | undefined {
  return isText(value, MAX_LENGTH.journeyId) ? value : undefined;
}

export function asEntity(value: unknown): Entity | undefined {
  if (!isObject(value)) return undefined;
  const { type, id } = value;
  const isValid = isText(type, MAX_LENGTH.entity.type) && isText(id, MAX_LENGTH.entity.id);
  return isValid ? Object.freeze({ type, id }) : undefined;
}

/** Reads a context, or asks a journey for its own. */
export function asContext(value: unknown): PropagatedContext | undefined {
  const context = isObject(value) && typeof value.context === 'function' ? value.context() : value;
  if (!isObject(context)) return undefined;
  const journeyId = asJourneyId(context.journeyId);
  return journeyId === undefined ? undefined : { journeyId, entity: asEntity(context.entity) };
}
