import { remembered } from '../json/remembered.js';

/** What stands in the place of a secret, as evidence that there was one. */
export const REDACTED = '[REDACTED]';

/** The form in which names are compared. */
export const foldName: (name: string) => string = remembered((name) => name.toLowerCase().replace(/[-_]/g, ''));

const BUILT_IN = new Set(
  [
    'authorization',
    'proxy-authorization',
    'cookie',
    'set-cookie',
    'x-api-key',
    'password',
    'access_token',
    'refresh_token',
    'client_secret',
    'api_key',
    'secret',
    'stripe-signature',
    'x-hub-signature',
    'x-hub-signature-256',
    'x-slack-signature',
    'x-hubspot-signature',
    'x-hubspot-signature-v3',
    'x-twilio-signature',
    'x-shopify-hmac-sha256',
    'card_number',
    'credit_card_number',
    'cc_number',
  ].map(foldName),
);

/** Whether the name is one of those that are redacted everywhere, whatever the configuration says. */
export function isSecretName(name: string): boolean {
  return BUILT_IN.has(foldName(name));
}

/** Matches a folded name that has one of these endings, and perhaps a version such as `256` or `v3` after it. */
function endingIn(...endings: string[]): RegExp {
  return new RegExp(`(?:${endings.join('|')})(?:v?\\d+)?$`);
}

const SECRET_LIKE = endingIn(
  'token|secret|password|passwd|passphrase|passcode|credentials?|authorization|auth|bearer|cookies?|signature',
  'jwt|otp|cvv|cvc|dsn|sessionid|sessid|secretstring|secretvalue|codeverifier|clientassertion',
  'connectionstring|databaseurl|passwordconfirmation',
  '(?:api|access|secret|private|signing|encryption|master|session|auth|hmac|shared|subscription)key',
  '(?:auth|authorization|otp|mfa|recovery)code',
  '(?:db|user|admin|root|database)pwd',
  '(?:card|atm|user|account|security|login|new|old|current)pin',
  '^pin|^hmac',
);
const HARMLESS = endingIn(
  'emailsignature',
  '(?:page|next|continuation|pagination|sync|client|clientrequest|idempotency|resume|cancel|cursor)token',
  '(?:start|stop|bos|eos|pad|unk|sep|cls|mask)token',
);
const AUTH = endingIn('auth');
const MIN_AUTH_LENGTH = 8;
const SETTING_WORD = /^(?:true|false|none|basic|bearer|oauth|required|optional)$/i;

/** Whether the name suggests a secret. The list is too wide to redact by, and serves to warn. */
export function looksSecret(name: string): boolean {
  const folded = foldName(name);
  return SECRET_LIKE.test(folded) && !HARMLESS.test(folded);
}

/** Whether the value, under a name that looks secret, could be the secret itself and not a setting. */
export function couldBeSecret(name: string, value: string | number): boolean {
  if (typeof value === 'number') return true;
  if (value === '' || value === REDACTED || SETTING_WORD.test(value)) return false;
  return value.length >= MIN_AUTH_LENGTH || !AUTH.test(foldName(name));
}
