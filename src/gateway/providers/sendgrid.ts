import { createPublicKey, createVerify, type KeyObject } from 'node:crypto';
import {
  cannotSign,
  decodeBase64,
  requireFresh,
  requireHeader,
  requireTimestamp,
  SignatureMismatch,
  unusableSecret,
} from './checks.js';
import { field, splitAt } from './fields.js';
import type { Provider, Scheme, SchemeOptions } from './provider.js';

export const sendgrid: Provider = {
  scheme: sendgridScheme,
  options: ['tolerance'],
  events: (view) => [view.field('/event')],
  split: splitAt(''),
  elementId: field('/sg_event_id'),
};

/** Freshness is not checked unless asked for: SendGrid retries for a day, and may not sign a retry afresh. */
function sendgridScheme({ secret, tolerance = false }: SchemeOptions): Scheme {
  const keys = secret.map(verificationKey);
  return {
    verify({ headers, body, now }) {
      const signature = decodeBase64(requireHeader(headers, 'x-twilio-email-event-webhook-signature'));
      const timestamp = requireTimestamp(requireHeader(headers, 'x-twilio-email-event-webhook-timestamp'));
      const isAuthentic =
        signature && keys.some((key) => createVerify('sha256').update(timestamp).update(body).verify(key, signature));
      if (!isAuthentic) throw new SignatureMismatch("the source's verification key");
      requireFresh(Number(timestamp) * 1000, now, tolerance);
    },

    sign() {
      throw cannotSign(
        'This source has only a public key, which verifies but cannot sign. Send a test event from SendGrid instead.',
      );
    },
  };
}

function verificationKey(text: string): KeyObject {
  const der = Buffer.from(text.replace(/-----[A-Z ]+-----/g, ''), 'base64');
  try {
    const key = createPublicKey({ key: der, format: 'der', type: 'spki' });
    if (key.asymmetricKeyType === 'ec') return key;
  } catch {
    // OpenSSL's reason says less than the message below.
  }
  throw unusableSecret(
    "For sendgrid, the secret is the Signed Event Webhook's verification key (base64, starting MFkw), not an API key.",
  );
}
