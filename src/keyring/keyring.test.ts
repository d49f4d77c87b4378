import { expect, test } from 'vitest';
import { createKeyring } from './keyring.js';

const OLD = 'a'.repeat(64);
const NEW = 'b'.repeat(64);

test('what is sealed opens, hides its text, and never repeats', () => {
  const keyring = createKeyring(OLD);
  const sealed = Array.from({ length: 1200 }, () => keyring.seal('card 4111'));
  expect(new Set(sealed.map((bytes) => bytes.toString('hex'))).size).toBe(1200);
  expect(sealed[0].includes('4111')).toBe(false);
  expect(keyring.open(sealed[0]).toString()).toBe('card 4111');
  expect(keyring.open(keyring.seal('')).length).toBe(0);
});

test('the previous key still opens and hashes, and a removed one is named', () => {
  const old = createKeyring(OLD);
  const sealed = old.seal('kept');
  const rotating = createKeyring(NEW, OLD);
  expect(rotating.open(sealed).toString()).toBe('kept');
  expect(rotating.hash('content', 'x', old.keyId)).toEqual(old.hash('content', 'x'));
  expect(rotating.hash('content', 'x')).not.toEqual(old.hash('content', 'x'));
  expect(createKeyring(NEW).hash('content', 'x', old.keyId)).toBeUndefined();
  expect(() => createKeyring(NEW).open(sealed)).toThrow(old.keyId);
});

test('a changed byte is noticed', () => {
  const keyring = createKeyring(OLD);
  const sealed = keyring.seal('amount 10');
  sealed[20] ^= 1;
  expect(() => keyring.open(sealed)).toThrow(expect.objectContaining({ code: 'corrupt_data' }));
});

test('a malformed key is refused without being shown', () => {
  expect(() => createKeyring('hunter2')).toThrow(/^ENCRYPTION_KEY must be 64 hex digits/);
});
