import { DriftgateError } from '../../json/error.js';
import { echo, OK } from './answers.js';
import { hmac, signingKey, textKeys } from './checks.js';
import { hmacScheme } from './hmac.js';
import type { Provider } from './provider.js';
import { v0Format } from './slack.js';

export const zoom: Provider = {
  scheme(options) {
    const key = signingKey(textKeys(options));
    return {
      ...hmacScheme(v0Format('x-zm-signature', 'x-zm-request-timestamp'), options),
      // The answer is made with the key that signs events, so only a verified request may get one.
      handshake(view) {
        if (view.field('/event') !== 'endpoint.url_validation') return undefined;
        const plainToken = view.field('/payload/plainToken');
        if (plainToken === undefined) {
          throw new DriftgateError('invalid_handshake', 'A URL validation needs payload.plainToken.');
        }
        return echo(JSON.stringify({ plainToken, encryptedToken: hmac(key, [plainToken], 'hex') }), 'application/json');
      },
    };
  },
  options: ['tolerance'],
  events: (view) => [view.field('/event')],
  answer: OK,
};
