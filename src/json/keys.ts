import { segmentsOf, unescapeKey } from './pointer.js';
import { holdsSecret } from './secrets.js';

/** Stands in a path for a key that may itself be data (SHIPRTCL 8.2). */
export const REDACTED = '~redacted';

/** An object with more keys is a map (4.4). */
export const MAX_OBJECT_KEYS = 256;

const MAX_PLAIN_KEY_LENGTH = 64;

/** A long number, a telephone number or an e-mail address, anywhere in a key. */
const HOLDS_DATA = /[0-9]{7}|\+[0-9](?:[ ()./-]{0,2}[0-9]){6}|\w@[\w-]+\.[a-z]{2}/i;

const DYNAMIC_KEY = new RegExp(
  `^(?:${[
    '[0-9]+',
    '[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{12}',
    '[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.+\\-Z]*)?',
    '[0-9a-fA-F]{16}[0-9a-fA-F]*',
    '[A-Za-z]{2,8}_(?=[A-Za-z]*[0-9])[A-Za-z0-9]{8}[A-Za-z0-9]*',
  ].join('|')})$`,
);

/** Equal to the specification's `^[^\s@]+@[^\s@]+\.[^\s@]+$`, which takes quadratic time on a run of dots. */
export function isEmailLike(text: string): boolean {
  const at = text.indexOf('@');
  if (at < 1 || text.includes('@', at + 1)) return false;
  const dot = text.indexOf('.', at + 2);
  return dot !== -1 && dot < text.length - 1 && !/\s/.test(text);
}

/** Whether a key, in NFC, is data rather than schema: a number, UUID, e-mail address, date, hash or id (4.4). */
export function isDynamicKey(key: string): boolean {
  return DYNAMIC_KEY.test(key) || isEmailLike(key);
}

/** Whether a key must stay out of events, notes, errors and prompts (8.2): it may be data, or a secret. */
export function isSensitiveKey(key: string): boolean {
  return key.length > MAX_PLAIN_KEY_LENGTH || looksLikeData(key);
}

export function looksLikeData(key: string): boolean {
  return HOLDS_DATA.test(key) || isDynamicKey(key) || holdsSecret(key);
}

/** A pointer or shape path with each sensitive key replaced by `~redacted`. */
export function redactPath(path: string): string {
  return segmentsOf(path)
    .map((segment) => `/${isSensitiveKey(unescapeKey(segment)) ? REDACTED : segment}`)
    .join('');
}
