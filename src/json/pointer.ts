import { getOwn, isJsonObject, type Json, type JsonObject } from './json.js';

/** The shape path segment for every element of an array, or every value of a map (SHIPRTCL 4.3). */
export const WILDCARD = '~*';

/** The most code units that one of text in NFC can be spelt with (UAX #15, section 9). */
const MAX_DECOMPOSITION = 4;

export function escapeKey(key: string): string {
  return key.replaceAll('~', '~0').replaceAll('/', '~1');
}

export function unescapeKey(segment: string): string {
  return segment.replaceAll('~1', '/').replaceAll('~0', '~');
}

/** Whether the text is an RFC 6901 pointer. A shape path with a wildcard is not. */
export function isPointer(text: string): boolean {
  return (text === '' || text.startsWith('/')) && !/~(?![01])/.test(text);
}

/** The segments of a pointer or shape path, still escaped, so that a wildcard differs from a key named `~*`. */
export function segmentsOf(path: string): string[] {
  return path.split('/').slice(1);
}

/** The keys that a pointer names, unescaped. */
export function keysOf(pointer: string): string[] {
  return segmentsOf(pointer).map(unescapeKey);
}

export function isIndex(key: string): boolean {
  return /^(?:0|[1-9][0-9]*)$/.test(key);
}

/** The value that a pointer names, or `undefined`. Keys compare in NFC, as they do in shapes. */
export function resolvePointer(root: Json, pointer: string): Json | undefined {
  let value: Json | undefined = root;
  for (const key of keysOf(pointer.normalize('NFC'))) {
    if (Array.isArray(value)) value = isIndex(key) ? value[Number(key)] : undefined;
    else value = isJsonObject(value) ? getNormalized(value, key) : undefined;
  }
  return value;
}

/** The member whose key, in NFC, is the given one. */
export function getNormalized(object: JsonObject, nfcKey: string): Json | undefined {
  const direct = getOwn(object, nfcKey);
  if (direct !== undefined) return direct;
  const spelling = Object.keys(object).find((key) => isSpellingOf(key, nfcKey));
  return spelling === undefined ? undefined : object[spelling];
}

/** Whether a key, in NFC, is the given one. A long key is not normalized, as that can take quadratic time. */
export function isSpellingOf(key: string, nfcKey: string): boolean {
  return key.length <= MAX_DECOMPOSITION * nfcKey.length && key.normalize('NFC') === nfcKey;
}
