import { OK } from './answers.js';
import { header } from './fields.js';
import { hmacScheme } from './hmac.js';
import type { Provider, Received } from './provider.js';

const SIGNATURE = 'x-wc-webhook-signature';
const PING = /^webhook_id=\d+$/;
const MAX_PING_BYTES = 32;

export const woocommerce: Provider = {
  scheme: (options) => ({
    ...hmacScheme({ header: SIGNATURE, encoding: 'base64' }, options),
    unsignedHandshake: (request) => (isPing(request) ? OK : undefined),
  }),
  signsBodyAlone: true,
  id: header('x-wc-webhook-delivery-id'),
  idHeader: 'x-wc-webhook-delivery-id',
  // The id is a hash of the webhook and the second, so all the events of one second share it.
  identity: (view, id) => id && [id, view.exact()],
  events: (view) => [view.header('x-wc-webhook-topic')],
  eventHeader: 'x-wc-webhook-topic',
  answer: OK,
};

/** Saving a webhook sends this, unsigned, and shows an error unless the answer is 200. */
function isPing({ method, body }: Received): boolean {
  return method === 'POST' && body.length <= MAX_PING_BYTES && PING.test(body.toString());
}
