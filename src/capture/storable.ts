import { types } from 'node:util';
import { type Json, type JsonObject, setOwn } from '../json/json.js';
import { MAX_DEPTH, MAX_KEYS, MAX_STRING_LENGTH } from './limits.js';
import { storableText } from './text.js';

const PAYLOAD_DEPTH = 2;

export type Excess = 'too_large' | 'too_deep' | 'too_wide';

/** Ends a walk that has met a limit. It is no `Error`, as nobody reads its stack. */
class LimitReached {
  constructor(readonly excess: Excess) {}
}

/**
 * Copies any value of the host as JSON that every store takes, or names the limit that it breaks. Strings are not yet
 * cut. Whatever a getter or a `toJSON` throws is passed on.
 */
export function toStorable(
  value: unknown,
  maxBytes: number,
): { value?: Json; excess?: Excess; hasLongString?: boolean } {
  const copier = new Copier(maxBytes);
  try {
    return { value: copier.copy(value, PAYLOAD_DEPTH), hasLongString: copier.hasLongString };
  } catch (error) {
    if (error instanceof LimitReached) return { excess: error.excess };
    throw error;
  }
}

export function isError(value: unknown): value is Error {
  return value instanceof Error || types.isNativeError(value);
}

class Copier {
  hasLongString = false;
  readonly #ancestors: object[] = [];
  #bytesLeft: number;

  constructor(maxBytes: number) {
    this.#bytesLeft = maxBytes;
  }

  copy(value: unknown, depth: number): Json | undefined {
    if (isOmitted(value)) return undefined;
    if (depth > MAX_DEPTH) throw new LimitReached('too_deep');
    if (typeof value !== 'object' || value === null) return this.#copyScalar(value);
    if (this.#ancestors.includes(value)) return this.#copyScalar('[CIRCULAR]');
    // A Buffer's own `toJSON` would first make an array of all its bytes.
    if (ArrayBuffer.isView(value) && 'length' in value) checkWidth(Number(value.length));

    this.#ancestors.push(value);
    const form = 'toJSON' in value && typeof value.toJSON === 'function' ? value.toJSON() : value;
    const copy = typeof form === 'object' && form !== null ? this.#copyObject(form, depth) : this.copy(form, depth);
    this.#ancestors.pop();
    return copy;
  }

  #copyScalar(value: unknown): Json {
    if (typeof value === 'string' || typeof value === 'bigint') {
      const text = storableText(String(value));
      if (text.length > MAX_STRING_LENGTH) this.hasLongString = true;
      this.#spend(Math.min(text.length, MAX_STRING_LENGTH) + 2);
      return text;
    }
    this.#spend(1);
    return typeof value === 'boolean' || Number.isFinite(value) ? (value as boolean | number) : null;
  }

  #copyObject(value: object, depth: number): Json | undefined {
    this.#spend(2);
    if (Array.isArray(value)) return this.#copyElements(value, value.length, depth);
    if (Object.getPrototypeOf(value) === Object.prototype) return this.#copyMembers(value, Object.keys(value), depth);
    if (types.isSet(value)) return this.#copyElements(value, value.size, depth);
    if (types.isRegExp(value)) return this.#copyScalar(String(value));
    if (types.isBoxedPrimitive(value)) return this.copy(value.valueOf(), depth);
    const members = isMapLike(value) ? membersOfMap(value) : value;
    return this.#copyMembers(members, isError(value) ? keysOfError(value) : Object.keys(members), depth);
  }

  #copyElements(elements: Iterable<unknown>, count: number, depth: number): Json[] {
    checkWidth(count);
    this.#spend(Math.max(count - 1, 0));
    const copy: Json[] = [];
    for (const element of elements) copy.push(this.copy(isOmitted(element) ? null : element, depth + 1) ?? null);
    return copy;
  }

  #copyMembers(object: object, keys: readonly string[], depth: number): JsonObject {
    checkWidth(keys.length);
    const copy: JsonObject = {};
    for (const key of keys) {
      const member = this.copy((object as Record<string, unknown>)[key], depth + 1);
      this.#spend(member === undefined ? 1 : key.length + 3);
      if (member !== undefined) setOwn(copy, storableText(key), member);
    }
    return copy;
  }

  /** Counts about the least that the JSON will take, so the work is bounded however often references are shared. */
  #spend(bytes: number): void {
    this.#bytesLeft -= bytes;
    if (this.#bytesLeft < 0) throw new LimitReached('too_large');
  }
}

function checkWidth(count: number): void {
  if (count > MAX_KEYS) throw new LimitReached('too_wide');
}

/** Goes by the tag, so that the `Headers` of any fetch library count. */
function isMapLike(value: object): value is Iterable<[unknown, unknown]> {
  return types.isMap(value) || /^\[object (?:Headers|URLSearchParams)\]$/.test(Object.prototype.toString.call(value));
}

function membersOfMap(entries: Iterable<[unknown, unknown]>): Record<string, unknown> {
  const members: Record<string, unknown> = {};
  let count = 0;
  let collided = 0;
  for (const [key, member] of entries) {
    checkWidth(++count);
    const name = nameOfKey(key);
    if (Object.hasOwn(members, name)) collided++;
    setOwn(members, name, member);
  }
  if (collided > 0) members['[COLLIDED_KEYS]'] = collided;
  return members;
}

function nameOfKey(key: unknown): string {
  if (typeof key === 'function') return '[function]';
  return typeof key === 'object' && key !== null ? '[object]' : String(key);
}

function keysOfError(error: Error): string[] {
  const hidden = ['cause', 'errors'].filter((key) => Object.hasOwn(error, key));
  return [...new Set(['name', 'message', ...Object.keys(error), ...hidden])].filter((key) => key !== 'stack');
}

function isOmitted(value: unknown): boolean {
  return value === undefined || typeof value === 'function' || typeof value === 'symbol';
}
