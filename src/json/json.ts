/**
 * A JSON value. A `bigint` stands only for an integer whose digits a double would change; write such values with
 * `stringify`, since `JSON.stringify` refuses them.
 */
export type Json = Scalar | Json[] | JsonObject;
export type Scalar = string | number | bigint | boolean | null;
export type JsonObject = { [key: string]: Json };

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a member that the object really has, so that `constructor` and `toString` are ordinary keys. */
export function getOwn<T>(object: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Writes a member, also when it is named `__proto__`, which plain assignment would take for the prototype. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key === '__proto__') {
    Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  } else {
    object[key] = value;
  }
}

export function cloneJson(value: Json): Json {
  if (Array.isArray(value)) return value.map(cloneJson);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, cloneJson(member)]));
}

/** `JSON.stringify`, but an integer beyond 2^53 is written with all its digits. */
export function stringify(value: Json): string {
  try {
    return JSON.stringify(value);
  } catch {
    return stringifyExact(value);
  }
}

function stringifyExact(value: Json): string {
  if (typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return `[${value.map(stringifyExact).join(',')}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => `${JSON.stringify(key)}:${stringifyExact(member)}`);
  return `{${members.join(',')}}`;
}
