import { createHash, createHmac, createPublicKey, createSecretKey, type KeyObject, verify } from 'node:crypto';
import {
  decodeBase64,
  FIVE_MINUTES_MS,
  headerOf,
  hmac,
  isAmong,
  requireFresh,
  requireHeader,
  requireTimestamp,
  SignatureMismatch,
  secondsOf,
  signingKey,
  unusableSecret,
  withPrefix,
} from './checks.js';
import type { Provider, Scheme, SchemeOptions } from './provider.js';

export const SECRET_PREFIX = 'whsec_';
const PUBLIC_KEY_PREFIX = 'whpk_';
const ED25519_KEY_BYTES = 32;

/** Each Ed25519 check reads the whole body again, and a sender needs only one signature for each live key. */
const MAX_PUBLIC_KEY_SIGNATURES = 8;

/** What the three headers' names start with. */
type Family = 'webhook' | 'svix';

/** The key of a `whsec_` secret. */
export function standardKey(secret: string): KeyObject {
  const bytes = decodeAfter(SECRET_PREFIX, secret);
  if (bytes) return createSecretKey(bytes);
  throw unusableSecret(
    'A Standard Webhooks secret is whsec_ followed by base64. To make one: echo "whsec_$(openssl rand -base64 32)"',
  );
}

/** One entry of the `webhook-signature` header. */
export function standardSignature(
  key: KeyObject,
  id: string,
  timestampSeconds: number | string,
  body: string | Uint8Array,
): string {
  return `v1,${hmac(key, [`${id}.${timestampSeconds}.`, body], 'base64')}`;
}

export const standardWebhooks = standardProvider('webhook', 'svix');
export const svix = standardProvider('svix', 'webhook');

function standardProvider(usual: Family, other: Family): Provider {
  return {
    scheme: (options) => standardScheme(options, usual, other),
    options: ['tolerance', 'endpointId'],
    // In the order that `verify` looks, so that an added, unsigned header cannot stand in for the signed id.
    id: (view) => view.header(`${usual}-id`) ?? view.header(`${other}-id`),
    idHeader: `${usual}-id`,
    events: (view) => [view.field('/type')],
  };
}

export function standardScheme(options: SchemeOptions, usual: Family, other: Family = usual): Scheme {
  const { secret, endpointId, tolerance = FIVE_MINUTES_MS } = options;
  const isPublic = (text: string): boolean => text.startsWith(PUBLIC_KEY_PREFIX);
  const keys = secret.filter((text) => !isPublic(text)).map(standardKey);
  const rawPublicKeys = secret.filter(isPublic).map(publicKeyBytes);
  const publicKeys = rawPublicKeys.map((bytes) =>
    createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: bytes.toString('base64url') } }),
  );

  function isSignedByPublicKey(entries: readonly string[], head: string, body: Buffer): boolean {
    if (publicKeys.length === 0) return false;
    if (isSigned(publicKeys, withPrefix(entries, 'v1a,'), Buffer.concat([Buffer.from(head), body]))) return true;
    if (endpointId === undefined) return false;
    const digest = createHash('sha256').update(`${endpointId}.${head}`).update(body).digest();
    return isSigned(publicKeys, withPrefix(entries, 'v2a,'), digest);
  }

  function respondTo(challenge: string): string | undefined {
    if (keys[0]) return `v1,${challengeResponse(keys[0].export(), challenge)}`;
    if (!rawPublicKeys[0] || endpointId === undefined) return undefined;
    return `v2a,${challengeResponse(Buffer.concat([rawPublicKeys[0], Buffer.from(`.${endpointId}`)]), challenge)}`;
  }

  return {
    verify({ headers, body, now }) {
      const family = !headerOf(headers, `${usual}-id`) && headerOf(headers, `${other}-id`) ? other : usual;
      const entries = requireHeader(headers, `${family}-signature`).split(' ');
      const id = requireHeader(headers, `${family}-id`);
      const timestamp = requireTimestamp(requireHeader(headers, `${family}-timestamp`));
      const isAuthentic =
        keys.some((key) => isAmong(standardSignature(key, id, timestamp, body), entries)) ||
        isSignedByPublicKey(entries, `${id}.${timestamp}.`, body);
      if (!isAuthentic) throw new SignatureMismatch();
      requireFresh(Number(timestamp) * 1000, now, tolerance);
    },

    sign: ({ id, now, body }) => ({
      headers: {
        [`${usual}-id`]: id,
        [`${usual}-timestamp`]: String(secondsOf(now)),
        [`${usual}-signature`]: standardSignature(signingKey(keys), id, secondsOf(now), body),
      },
    }),

    unsignedHandshake({ headers }) {
      const challenge = headerOf(headers, 'webhook-challenge');
      const response = challenge && respondTo(challenge);
      return response ? { status: 204, headers: { 'webhook-challenge-response': response } } : undefined;
    },
  };
}

function decodeAfter(prefix: string, secret: string): Buffer | undefined {
  return secret.startsWith(prefix) ? decodeBase64(secret.slice(prefix.length).trimEnd()) : undefined;
}

function publicKeyBytes(text: string): Buffer {
  const bytes = decodeAfter(PUBLIC_KEY_PREFIX, text);
  if (bytes?.length === ED25519_KEY_BYTES) return bytes;
  throw unusableSecret('A Standard Webhooks public key is whpk_ followed by 32 bytes in base64. Copy it again.');
}

function isSigned(publicKeys: readonly KeyObject[], signatures: readonly string[], message: Buffer): boolean {
  return signatures.slice(0, MAX_PUBLIC_KEY_SIGNATURES).some((text) => {
    const signature = decodeBase64(text);
    return signature && publicKeys.some((key) => verify(null, message, key, signature));
  });
}

/** Made with a derived key, so anyone may be answered: a response never passes for a signature. */
function challengeResponse(key: Buffer, challenge: string): string {
  return createHmac('sha256', createHmac('sha256', key).update('wev-v1').digest()).update(challenge).digest('base64');
}
