import { type Json, stringify } from '../json/json.js';

export const DEFAULT_MAX_EVENT_BYTES = 262_144;
export const MAX_BATCH_EVENTS = 100;
/** The envelope is at depth 0, so a payload, at depth 2, has 30 levels of its own. */
export const MAX_DEPTH = 32;
/** Of one object or array. */
export const MAX_KEYS = 1000;
/** In UTF-16 code units. */
export const MAX_STRING_LENGTH = 65_536;

const LONGEST_NUMBER = '-0.0000012345678901234567'.length;

export function maxRequestBytes(maxEventBytes: number): number {
  return MAX_BATCH_EVENTS * maxEventBytes + 65_536;
}

export interface LimitViolation {
  readonly code: 'max_depth_exceeded' | 'max_keys_exceeded' | 'max_string_length_exceeded' | 'payload_too_large';
  readonly message: string;
}

const TOO_DEEP: LimitViolation = {
  code: 'max_depth_exceeded',
  message: `The event is nested deeper than ${MAX_DEPTH} levels. Flatten its payloads.`,
};
const TOO_WIDE: LimitViolation = {
  code: 'max_keys_exceeded',
  message: `An object or array has more than ${MAX_KEYS} members. Send a summary of it.`,
};
const TOO_LONG: LimitViolation = {
  code: 'max_string_length_exceeded',
  message: `A string is longer than ${MAX_STRING_LENGTH} UTF-16 code units. Cut it before sending.`,
};

/** The first limit that a parsed envelope breaks: of its structure, depth first, and then of its size. */
export function checkLimits(envelope: unknown, maxBytes: number): LimitViolation | undefined {
  const atMost = measure(envelope, 0);
  if (typeof atMost !== 'number') return atMost;
  // Most events are so far under the limit that they need not be written out to be measured.
  if (atMost <= maxBytes) return undefined;
  const bytes = Buffer.byteLength(stringify((envelope ?? null) as Json));
  if (bytes <= maxBytes) return undefined;
  return {
    code: 'payload_too_large',
    message: `The event has ${bytes} bytes, and the limit is ${maxBytes}. Send less, or raise MAX_EVENT_PAYLOAD_BYTES.`,
  };
}

/** The most bytes that the value can take as JSON, or the first limit of structure that it breaks. */
function measure(value: unknown, depth: number): number | LimitViolation {
  if (depth > MAX_DEPTH) return TOO_DEEP;
  if (typeof value === 'string') return value.length > MAX_STRING_LENGTH ? TOO_LONG : mostBytesOf(value);
  if (typeof value === 'bigint') return String(value).length;
  if (typeof value !== 'object' || value === null) return LONGEST_NUMBER;
  const members = Array.isArray(value) ? value : Object.values(value);
  if (members.length > MAX_KEYS) return TOO_WIDE;
  let bytes = 2 + 2 * members.length;
  if (members !== value) for (const key of Object.keys(value)) bytes += mostBytesOf(key);
  for (const member of members) {
    const size = measure(member, depth + 1);
    if (typeof size !== 'number') return size;
    bytes += size;
  }
  return bytes;
}

/** Its quotes, and an escape such as `\u0001` for every code unit. */
function mostBytesOf(text: string): number {
  return 2 + 6 * text.length;
}
