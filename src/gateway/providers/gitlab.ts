import { headerOf } from './checks.js';
import { refined } from './fields.js';
import { tokenScheme } from './generic.js';
import type { Provider, Scheme, SchemeOptions } from './provider.js';
import { SECRET_PREFIX, standardScheme } from './standard-webhooks.js';

const TOKEN_HEADER = 'x-gitlab-token';

export const gitlab: Provider = {
  scheme: gitlabScheme,
  options: ['tolerance'],
  id: (view) => view.header('webhook-id') ?? view.header('idempotency-key'),
  idHeader: 'webhook-id',
  events: (view) => [
    ...refined(view.field('/object_kind'), view.field('/object_attributes/action')),
    view.header('x-gitlab-event'),
  ],
  eventHeader: 'x-gitlab-event',
};

/** A signing token starts with `whsec_`, and any other secret is a secret token. A source may list both kinds. */
function gitlabScheme(options: SchemeOptions): Scheme {
  const signingTokens = options.secret.filter((secret) => secret.startsWith(SECRET_PREFIX));
  const secretTokens = options.secret.filter((secret) => !secret.startsWith(SECRET_PREFIX));
  const byToken = tokenScheme(TOKEN_HEADER, secretTokens);
  if (signingTokens.length === 0) return byToken;
  const bySignature = standardScheme({ ...options, secret: signingTokens }, 'webhook');
  return {
    verify(request) {
      const usesToken = secretTokens.length > 0 && !headerOf(request.headers, 'webhook-signature');
      (usesToken ? byToken : bySignature).verify(request);
    },
    sign: bySignature.sign,
  };
}
