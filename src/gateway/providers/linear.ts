import { OK } from './answers.js';
import { FIVE_MINUTES_MS, requireFresh, requireTimestamp, withMembers } from './checks.js';
import { header, refined, without } from './fields.js';
import { hmacScheme } from './hmac.js';
import type { Provider, Scheme, SchemeOptions } from './provider.js';

const ONE_DAY_MS = 86_400_000;

export const linear: Provider = {
  scheme: linearScheme,
  options: ['tolerance'],
  id: header('linear-delivery'),
  idHeader: 'linear-delivery',
  // The header is not signed. The body is, and by `createdAt` it differs from every other event's.
  identity: (view) => view.field('/createdAt') && without(view.exact(), 'webhookTimestamp'),
  events: (view) => refined(view.field('/type') ?? view.header('linear-event'), view.field('/action')),
  answer: OK,
};

/**
 * The time of sending is read from the body, since the header that repeats it is not signed. A retry may keep its first
 * time for six hours, so a request is fresh for as long as a second copy of it would be recognised.
 */
function linearScheme(options: SchemeOptions): Scheme {
  const { tolerance, dedupeWindow = ONE_DAY_MS } = options;
  const signature = hmacScheme({ header: 'linear-signature', encoding: 'hex' }, options);
  return {
    async verify(request) {
      await signature.verify(request);
      if (tolerance === false) return;
      const sentAt = Number(requireTimestamp((await request.view()).field('/webhookTimestamp')));
      requireFresh(sentAt, request.now, tolerance ?? (sentAt > request.now ? FIVE_MINUTES_MS : dedupeWindow));
    },

    sign(draft) {
      const body = withMembers(draft, { webhookTimestamp: draft.now });
      return { ...signature.sign({ ...draft, body }), body };
    },
  };
}
