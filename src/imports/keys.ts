import { type CryptoKey, calculateJwkThumbprint, exportJWK, generateKeyPair, importJWK } from 'jose';
import { z } from 'zod';
import { DriftgateError } from '../json/error.js';

export const ALGORITHM = 'ES256';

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

export async function toCryptoKey(key: PublicKey): Promise<CryptoKey> {
  try {
    return await importJWK({ ...key }, ALGORITHM);
  } catch {
    throw new DriftgateError('invalid_key', 'The key is damaged: its numbers are no P-256 key. Get a fresh copy.');
  }
}

async function publicHalf({ kty, crv, x, y }: z.output<typeof publicSchema>): Promise<PublicKey> {
  return { kty, crv, x, y, kid: await calculateJwkThumbprint({ kty, crv, x, y }), alg: ALGORITHM, use: 'sig' };
}
