import { OK } from './answers.js';
import { withMembers } from './body-signing.js';
import { requireFresh, requireTimestamp } from './checks.js';
import { header, refined } from './fields.js';
import { hmacScheme } from './hmac.js';
import type { Provider, Scheme, SchemeOptions } from './provider.js';

const ONE_MINUTE_MS = 60_000;

export const linear: Provider = {
  scheme: linearScheme,
  options: ['tolerance'],
  id: header('linear-delivery'),
  idHeader: 'linear-delivery',
  events: (view) => refined(view.field('/type') ?? view.header('linear-event'), view.field('/action')),
  answer: OK,
};

/** The time of sending is read from the body, since the header that repeats it is not signed. */
function linearScheme(options: SchemeOptions): Scheme {
  const { tolerance = ONE_MINUTE_MS } = options;
  const signature = hmacScheme({ header: 'linear-signature', encoding: 'hex' }, options);
  return {
    verify(request) {
      signature.verify(request);
      if (tolerance === false) return;
      requireFresh(Number(requireTimestamp(request.view().field('/webhookTimestamp'))), request.now, tolerance);
    },

    sign(draft) {
      const body = withMembers(draft, { webhookTimestamp: draft.now });
      return { ...signature.sign({ ...draft, body }), body };
    },
  };
}
