import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  hkdfSync,
  type KeyObject,
  randomFillSync,
} from 'node:crypto';
import { DriftgateError } from '../json/error.js';

/** Encrypts and hashes under the current key, and still reads what the previous key wrote. */
export interface Keyring {
  /** The current key's name: eight hex digits that tell nothing about the key. */
  readonly keyId: string;
  /** The names of all keys at hand, the current one first. */
  readonly keyIds: readonly string[];
  /** AES-256-GCM, laid out as format (1 byte), key name (4), nonce (12), ciphertext, tag (16). */
  seal(plain: Uint8Array | string): Buffer;
  /** For `seal` in another thread. */
  readonly sealingKey: SealingKey;
  open(sealed: Uint8Array): Buffer;
  /** For `keyringOf` in another thread. */
  readonly secrets: KeyringSecrets;
  /** HMAC-SHA256 under a subkey for this purpose. `undefined` when the named key is not at hand. */
  hash(purpose: string, data: Uint8Array | string, keyId?: string): Buffer | undefined;
}

type KeyringSecrets = readonly [current: KeyObject, ...previous: KeyObject[]];

export interface SealingKey {
  readonly prefix: Uint8Array;
  readonly key: KeyObject;
}

interface Key {
  readonly id: string;
  subkey(purpose: string): KeyObject;
}

const FORMAT = 1;
const NONCE_START = 5;
const HEADER_BYTES = NONCE_START + 12;
const TAG_BYTES = 16;

/** Takes keys of 64 hex digits, as `ENCRYPTION_KEY` and `ENCRYPTION_KEY_PREVIOUS` hold them. */
export function createKeyring(currentKey: string, previousKey?: string): Keyring {
  const current = readSecret(currentKey, 'ENCRYPTION_KEY');
  return keyringOf(previousKey ? [current, readSecret(previousKey, 'ENCRYPTION_KEY_PREVIOUS')] : [current]);
}

export function keyringOf(secrets: KeyringSecrets): Keyring {
  const keys = secrets.map(keyOf);
  const current = keys[0] as Key;
  const byId = new Map(keys.map((key) => [key.id, key]));
  const sealingKey = { prefix: sealedPrefix(current.id), key: current.subkey('encryption') };

  return {
    keyId: current.id,
    keyIds: [...byId.keys()],

    secrets,
    sealingKey,
    seal: (plain) => seal(sealingKey, plain),

    open(sealed) {
      const bytes = Buffer.from(sealed.buffer, sealed.byteOffset, sealed.byteLength);
      const keyId = bytes.toString('hex', 1, NONCE_START);
      const key = byId.get(keyId);
      if (!key) throw missingKey(keyId);
      try {
        const nonce = bytes.subarray(NONCE_START, HEADER_BYTES);
        const decipher = createDecipheriv('aes-256-gcm', key.subkey('encryption'), nonce, { authTagLength: TAG_BYTES });
        const plain = decipher.setAuthTag(bytes.subarray(-TAG_BYTES)).update(bytes.subarray(HEADER_BYTES, -TAG_BYTES));
        decipher.final();
        return plain;
      } catch {
        throw new DriftgateError('corrupt_data', 'A stored value was changed or damaged. Restore it from a backup.');
      }
    },

    hash(purpose, data, keyId = current.id) {
      const key = byId.get(keyId);
      return key && createHmac('sha256', key.subkey(purpose)).update(data).digest();
    },
  };
}

export function seal({ prefix, key }: SealingKey, plain: Uint8Array | string): Buffer {
  const nonce = nextNonce();
  const cipher = createCipheriv('aes-256-gcm', key, nonce);
  return Buffer.concat([prefix, nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/** The bytes that everything sealed under the named key starts with. */
export function sealedPrefix(keyId: string): Buffer {
  return Buffer.concat([Buffer.of(FORMAT), Buffer.from(keyId, 'hex')]);
}

export function missingKey(keyId: string): DriftgateError {
  return new DriftgateError(
    'wrong_key',
    `The store holds data encrypted under key ${keyId}, which is not at hand. Set that key as ENCRYPTION_KEY, or as ` +
      'ENCRYPTION_KEY_PREVIOUS until `driftgate store reencrypt` has finished.',
  );
}

function readSecret(hex: string, variable: string): KeyObject {
  if (!/^[0-9a-f]{64}$/i.test(hex)) {
    throw new DriftgateError('invalid_key', `${variable} must be 64 hex digits. Make one with: openssl rand -hex 32`);
  }
  return createSecretKey(hex, 'hex');
}

function keyOf(secret: KeyObject): Key {
  const derive = (purpose: string): Buffer => Buffer.from(hkdfSync('sha256', secret, '', `driftgate/${purpose}`, 32));
  const subkeys = new Map<string, KeyObject>();
  return {
    id: derive('key-id').toString('hex', 0, 4),
    subkey(purpose) {
      const subkey = subkeys.get(purpose) ?? createSecretKey(derive(purpose));
      subkeys.set(purpose, subkey);
      return subkey;
    },
  };
}

// A call for random bytes costs about as much as encrypting a small payload, so nonces are drawn many at a time.
const nonces = Buffer.alloc(12 * 512);
let nonceOffset = nonces.length;

function nextNonce(): Buffer {
  if (nonceOffset === nonces.length) {
    randomFillSync(nonces);
    nonceOffset = 0;
  }
  nonceOffset += 12;
  return nonces.subarray(nonceOffset - 12, nonceOffset);
}
