import type { Keyring } from '../keyring/keyring.js';
import type { ValidEvent } from './protocol.js';

/** A keyed hash of the event as it was received, as `h1.<key id>.<hex>`. The order of keys does not change it. */
export function contentHash(keyring: Keyring, event: ValidEvent, keyId = keyring.keyId): string {
  const text = canonical(event);
  // UTF-8 would turn every unpaired surrogate into the same character.
  const digest = keyring.hash('journey-content', text.isWellFormed() ? text : JSON.stringify(text), keyId);
  return `h1.${keyId}.${digest?.toString('hex')}`;
}

/** Compares under the key that the stored hash names. Once that key is gone, nothing is the same any more. */
export function hasContent(keyring: Keyring, storedHash: string, event: ValidEvent): boolean {
  const keyId = keyring.keyIds.find((id) => storedHash.startsWith(`h1.${id}.`));
  return keyId !== undefined && contentHash(keyring, event, keyId) === storedHash;
}

/** Strings are written behind their length, which is as unambiguous as escaping them and much quicker. */
function canonical(value: unknown): string {
  if (typeof value === 'string') return `"${value.length}:${value}`;
  if (typeof value !== 'object' || value === null) return `${value},`;
  let members = '';
  if (Array.isArray(value)) {
    for (const element of value) members += canonical(element);
    return `[${members}]`;
  }
  for (const key of Object.keys(value).sort()) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined) members += `${key.length}:${key}${canonical(member)}`;
  }
  return `{${members}}`;
}
