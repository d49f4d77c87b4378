import { splitAt, without } from './fields.js';
import { type HmacFormat, hmacScheme, SECRET_AND_URL } from './hmac.js';
import type { Provider, View } from './provider.js';

/** HubSpot decodes these twelve escapes, and no others, before it signs the URL. */
const DECODED_ESCAPES = /%(?:3A|2F|3F|40|21|24|27|28|29|2A|2C|3B)/g;

const FORMAT: HmacFormat = {
  header: 'x-hubspot-signature-v3',
  encoding: 'base64',
  timestamp: { header: 'x-hubspot-request-timestamp', unitMs: 1 },
  signed: ({ method, url, body }, timestamp) => [
    method + url.replace(DECODED_ESCAPES, decodeURIComponent),
    body,
    timestamp,
  ],
  suspects: SECRET_AND_URL,
};

export const hubspot: Provider = {
  scheme: (options) => hmacScheme(FORMAT, options),
  options: ['tolerance'],
  signsUrl: true,
  events: (view) => [view.field('/subscriptionType')],
  split: splitAt(''),
  elementId,
  // Even the joined id is shared, as by two properties of one contact that are saved together.
  identity: (view, id) => id && without(view.exact(), 'attemptNumber'),
};

/** `eventId` alone is not promised to be unique. */
function elementId(view: View): string | undefined {
  const parts = ['/eventId', '/portalId', '/subscriptionId', '/objectId', '/occurredAt'].map((at) => view.field(at));
  return parts[0] && parts.join(':');
}
