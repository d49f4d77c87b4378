import type { z } from 'zod';
import { PROTOCOL_VERSION } from '../capture/event.js';
import { checkLimits } from '../capture/limits.js';
import { anyEnvelopeSchema, eventSchema, type ValidEvent } from './protocol.js';
import { type Rejected, rejected } from './results.js';

/** Makes the checks that need no store, in the protocol's order. */
export function admit(envelope: unknown, environment: string, maxEventBytes: number): ValidEvent | Rejected {
  const violation = checkLimits(envelope, maxEventBytes);
  if (violation) return rejected(violation.code, violation.message);

  const outer = anyEnvelopeSchema.safeParse(envelope);
  if (!outer.success) return invalid(outer.error);
  if (outer.data.protocolVersion !== PROTOCOL_VERSION) {
    return rejected('unsupported_protocol_version', `This protocol version is not served. Send "${PROTOCOL_VERSION}".`);
  }

  const event = eventSchema.safeParse(outer.data.event);
  if (!event.success) return invalid(event.error);
  if (event.data.environment !== environment) {
    return rejected('unauthorized_environment', `This key can only record events of the environment ${environment}.`);
  }
  return event.data;
}

function invalid({ issues }: z.ZodError): Rejected {
  const byField = new Map(issues.map(({ path, message }) => [['event', ...path].join('.'), message]));
  const details = Array.from(byField, ([path, message]) => ({ path, message }));
  return rejected('invalid_event', `The event does not match protocol ${PROTOCOL_VERSION}.`, details);
}
