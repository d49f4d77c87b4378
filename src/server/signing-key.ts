import { createECDH } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { parse } from '../formats/parse.js';
import { checkSignature, type KeyPair, type PublicKey, readKeyPair } from '../imports/keys.js';
import type { OwnContract } from '../imports/verify.js';
import { DriftgateError, describeError } from '../json/error.js';
import { storedSecret } from '../store/database/encryption.js';
import type { Services } from './services.js';

/** The key that signs import contracts: `importContracts.key`, or else one that is made once and kept in the store. */
export async function loadSigningKey({
  config,
  database,
  keyring,
}: Pick<Services, 'config' | 'database' | 'keyring'>): Promise<KeyPair> {
  const file = config.importContracts.key;
  if (!file) return readKeyPair(jwkOf(await storedSecret(database, keyring, 'import-contract-key')));
  try {
    return await readKeyPair(parse(readFileSync(file), 'application/json'));
  } catch (cause) {
    const fix = 'Name the private.jwk.json that `driftgate import-contract keygen` writes.';
    throw new DriftgateError('invalid_config', `importContracts.key: ${file} is no private P-256 key. ${fix}`, {
      cause,
    });
  }
}

/**
 * Stops start-up for a source's import contract that was changed after this gateway signed it, or that another key than
 * `importContracts.key` signed. Without that setting, a contract that was minted elsewhere has no key to be checked by.
 */
export async function checkOwnContracts(
  { config, log }: Pick<Services, 'config' | 'log'>,
  key: PublicKey,
): Promise<void> {
  for (const [name, source] of Object.entries(config.sources)) {
    const envelope = (source.importContract as OwnContract | undefined)?.envelope;
    if (!envelope) continue;
    if (!config.importContracts.key && envelope.keyId !== key.kid && envelope.contract.issuer.keyId !== key.kid) {
      log.warn(
        { source: name },
        'another key signed this import contract: name it in importContracts.key to have it verified',
      );
      continue;
    }
    await checkSignature(envelope, [key]).catch((cause) => {
      const message = `sources.${name}.importContract: ${describeError(cause).message} Mint it again with this gateway's key.`;
      throw new DriftgateError('invalid_config', message, { cause });
    });
  }
}

/** The P-256 key whose private number is these 32 random bytes. */
function jwkOf(secret: Buffer): Record<string, string> {
  const curve = createECDH('prime256v1');
  curve.setPrivateKey(secret);
  const point = curve.getPublicKey();
  const [x, y] = [point.toString('base64url', 1, 33), point.toString('base64url', 33)];
  return { kty: 'EC', crv: 'P-256', x, y, d: secret.toString('base64url') };
}
