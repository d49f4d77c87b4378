// The issuer's keys, and the signature that they put on an import contract.
import {
  type CryptoKey,
  calculateJwkThumbprint,
  decodeProtectedHeader,
  exportJWK,
  FlattenedSign,
  flattenedVerify,
  generateKeyPair,
  importJWK,
  type ProtectedHeaderParameters,
} from 'jose';
import { z } from 'zod';
import { DriftgateError, type ErrorCode } from '../json/error.js';
import { canonicalBytes, contentAddress, type Envelope, type ImportContract } from './envelope.js';

const ALGORITHM = 'ES256';

/** A P-256 key as a JWK. Its `kid` is its RFC 7638 thumbprint. */
export interface PublicKey {
  readonly kty: 'EC';
  readonly crv: 'P-256';
  readonly x: string;
  readonly y: string;
  readonly kid: string;
  readonly alg: typeof ALGORITHM;
  readonly use: 'sig';
}

export interface PrivateKey extends PublicKey {
  readonly d: string;
}

export interface KeyPair {
  readonly privateKey: PrivateKey;
  readonly publicKey: PublicKey;
}

const publicSchema = z.object({
  kty: z.literal('EC'),
  crv: z.literal('P-256'),
  x: z.string().min(1),
  y: z.string().min(1),
});
const privateSchema = publicSchema.extend({ d: z.string() });
const keySetSchema = z.object({ keys: z.array(z.unknown()) });

export async function generateKeys(): Promise<KeyPair> {
  const { privateKey } = await generateKeyPair(ALGORITHM, { extractable: true });
  return readKeyPair(await exportJWK(privateKey));
}

/** Checks a private JWK, and gives it with its public half. */
export async function readKeyPair(jwk: unknown): Promise<KeyPair> {
  const { data } = privateSchema.safeParse(jwk);
  if (!data) {
    const fix = 'Use the private.jwk.json that `driftgate import-contract keygen` writes.';
    throw new DriftgateError('invalid_key', `The signing key is not a private P-256 key in JWK form. ${fix}`);
  }
  const publicKey = await publicHalf(data);
  const privateKey = { ...publicKey, d: data.d };
  await toCryptoKey(privateKey);
  return { privateKey, publicKey };
}

/** The P-256 keys of a JWK or a JWKS, without any private part. */
export async function readPublicKeys(jwkOrSet: unknown): Promise<PublicKey[]> {
  const given = keySetSchema.safeParse(jwkOrSet).data?.keys ?? [jwkOrSet];
  const usable = given.flatMap((jwk) => publicSchema.safeParse(jwk).data ?? []);
  if (usable.length > 0) return Promise.all(usable.map(publicHalf));
  const fix = "Use the issuer's public.jwk.json, or a saved copy of their /.well-known/jwks.json.";
  throw new DriftgateError('invalid_key', `The key is not a P-256 key in JWK form, or a set with one. ${fix}`);
}

async function toCryptoKey(key: PublicKey): Promise<CryptoKey> {
  try {
    return await importJWK({ ...key }, ALGORITHM);
  } catch {
    throw new DriftgateError('invalid_key', 'The key is damaged: its numbers are no P-256 key. Get a fresh copy.');
  }
}

async function publicHalf({ kty, crv, x, y }: z.output<typeof publicSchema>): Promise<PublicKey> {
  return { kty, crv, x, y, kid: await calculateJwkThumbprint({ kty, crv, x, y }), alg: ALGORITHM, use: 'sig' };
}

/** Gives a document its content address, then signs it: a detached JWS with an unencoded payload (RFC 7797). */
export async function seal(document: Omit<ImportContract, 'id'>, key: PrivateKey): Promise<Envelope> {
  const { contractVersion, ...members } = document;
  const contract = { contractVersion, id: contentAddress({ ...document, id: undefined }), ...members };
  const jws = await new FlattenedSign(canonicalBytes(contract))
    .setProtectedHeader({ alg: ALGORITHM, b64: false, crit: ['b64'], kid: key.kid })
    .sign(await toCryptoKey(key));
  return { contract, signature: { protected: jws.protected as string, signature: jws.signature }, keyId: key.kid };
}

export function checkContentAddress(contract: ImportContract): void {
  if (contract.id === contentAddress(contract)) return;
  throw refusal('content_address_mismatch', "The contract's id is not the hash of its content: it has been changed.");
}

/** Only `trusted` keys count: never one that the envelope brings or points to. */
export async function checkSignature(envelope: Envelope, trusted: readonly PublicKey[]): Promise<void> {
  const { contract, signature, keyId } = envelope;
  const header = headerOf(signature);
  if (header.alg !== ALGORITHM) {
    throw refusal('unsupported_algorithm', `The signature's algorithm is not ${ALGORITHM}, the only one accepted.`);
  }
  if (header.b64 !== false || !Array.isArray(header.crit) || !header.crit.includes('b64')) {
    throw refusal('invalid_signature_header', "The signature's header does not declare an unencoded payload.");
  }
  if (keyId !== contract.issuer?.keyId || keyId !== (header.kid ?? keyId)) {
    throw refusal('key_id_mismatch', 'The envelope, the contract and the signature do not name the same key.');
  }
  const key = trusted.find(({ kid }) => kid === keyId);
  if (!key) {
    const given = trusted.map(({ kid }) => kid).join(', ');
    const message = `The contract was signed with another key than the one given (${given}). Ask the issuer for their public key.`;
    throw new DriftgateError('untrusted_key', message);
  }
  const jws = { ...signature, payload: canonicalBytes(contract) };
  await flattenedVerify(jws, await toCryptoKey(key), { algorithms: [ALGORITHM] }).catch(() => {
    throw refusal('signature_mismatch', 'The signature does not match the contract: one of them has been changed.');
  });
}

function headerOf(signature: Envelope['signature']): ProtectedHeaderParameters {
  try {
    return decodeProtectedHeader(signature);
  } catch {
    throw refusal('invalid_signature_header', "The signature's header cannot be read.");
  }
}

function refusal(code: ErrorCode, cause: string): DriftgateError {
  return new DriftgateError(code, `${cause} Ask the issuer for a fresh copy.`);
}
