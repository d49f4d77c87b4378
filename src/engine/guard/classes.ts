import { createHash } from 'node:crypto';
import type { Scalar } from '../../json/json.js';
import { isEmailLike } from '../../json/keys.js';

/** Each class of value, as a reviewer reads it. */
export const KINDS = {
  email: 'an e-mail address',
  url: 'a URL',
  urn: 'a resource name',
  uuid: 'a UUID',
  ip: 'an IP address',
  phone: 'an international phone number',
  zonedTime: 'an ISO time with a zone',
  localTime: 'an ISO time without a zone',
  date: 'an ISO date',
  dottedDate: 'a date with dots',
  dayFirstDate: 'a date with the day first',
  monthFirstDate: 'a date with the month first',
  slashedDate: 'a date with slashes',
  otherDate: 'a date in another form than ISO',
  unixSeconds: 'a number the size of Unix seconds',
  unixMillis: 'a number the size of Unix milliseconds',
  whole: 'a whole number',
  fraction: 'a fractional number',
  prefixed: 'an id with a prefix',
  hex: 'a hexadecimal string',
  token: 'a code of letters and digits',
  twoLetters: 'a two-letter code',
  threeLetters: 'a three-letter code',
  upperWord: 'a word in capitals',
  lowerWord: 'a word in small letters',
  markup: 'markup',
  text: 'text',
  flag: 'true or false',
} as const;

export type Kind = keyof typeof KINDS;

/** All that is ever kept of a value. */
export interface ValueClass {
  readonly kind: Kind;
  /** For a number other than zero: its sign, and its size in half powers of ten (1 to 3 is 0, 4 to 9 is 1). */
  readonly sign?: 'positive' | 'negative';
  readonly size?: number;
  /** For an id with a prefix, a hash of the prefix. */
  readonly prefix?: string;
}

export const SIZES_PER_DECADE = 2;

/** Longer strings are text, unless they start as a URL or markup does, so no pattern runs on a large value. */
const MAX_PATTERN_LENGTH = 256;
const MAX_SIZE = 60;

const PATTERNS: readonly (readonly [Kind, RegExp])[] = [
  ['uuid', /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i],
  ['zonedTime', /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]* ?(?:Z|UTC|[+-]\d\d:?(?:\d\d)?)$/],
  ['localTime', /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*$/],
  ['date', /^\d{4}-\d\d-\d\d$/],
  ['ip', /^\d{1,3}(?:\.\d{1,3}){3}$|^(?=.*::|(?:.*:){7})[0-9a-f:]{3,39}$/i],
  ['dottedDate', /^\d\d?\.\d\d?\.\d{4}\b/],
  ['dayFirstDate', /^(?:1[3-9]|[23]\d)[/-]\d\d?[/-]\d\d(?:\d\d)?\b/],
  ['monthFirstDate', /^\d\d?[/-](?:1[3-9]|[23]\d)[/-]\d\d(?:\d\d)?\b/],
  ['slashedDate', /^\d\d?[/-]\d\d?[/-]\d\d(?:\d\d)?\b/],
  [
    'otherDate',
    /^\d\d?[/.-][A-Z][a-z]{2}[/.-]\d{4}\b|^\d{4}\/\d\d?\/\d\d?\b|^[A-Z][a-z]{2},? .*\b\d{4}\b.*\d:\d\d|^\/Date\(/,
  ],
  ['phone', /^\+\d[\d ()-]{6,20}$/],
  ['urn', /^[a-z][a-z\d+.-]*:\/\/|^(?:urn|arn):|^\/?[\w.-]+(?:\/[\w.:-]+){3,}$/],
  ['prefixed', /^[A-Za-z]{2,8}_(?=.*[\dA-Z])(?=.*[\da-z])[A-Za-z\d]+$/],
  ['hex', /^[0-9a-f]{16,}$/i],
  ['twoLetters', /^[A-Z]{2}$/],
  ['threeLetters', /^[A-Z]{3}$/],
  ['upperWord', /^[A-Z][A-Z_]+$/],
  ['lowerWord', /^[a-z][a-z_.-]+$/],
  ['token', /^(?=.*\d)\S+$/],
];

/** The class of a value, or nothing for one that says nothing: null, or a blank string. */
export function classify(value: Scalar): ValueClass | undefined {
  if (value === null || value === '') return undefined;
  if (typeof value === 'boolean') return { kind: 'flag' };
  if (typeof value !== 'string') return classifyNumber(Number(value), Number.isInteger(Number(value)));
  if (/^https?:\/\//i.test(value)) return { kind: 'url' };
  if (/^<(?:[a-z]+\d?[ >]|!doctype)/i.test(value.slice(0, MAX_PATTERN_LENGTH))) return { kind: 'markup' };
  if (value.length > MAX_PATTERN_LENGTH) return { kind: 'text' };
  // Digits with a leading zero are a code, and have no size.
  if (/^0\d+$/.test(value)) return { kind: 'whole' };
  if (/^-?\d+(?:\.\d+)?$/.test(value)) return classifyNumber(Number(value), !value.includes('.'));
  if (isEmailLike(value)) return { kind: 'email' };
  const kind = PATTERNS.find(([, pattern]) => pattern.test(value))?.[0] ?? 'text';
  return kind === 'prefixed' ? { kind, prefix: hashOf(value.slice(0, value.indexOf('_'))) } : { kind };
}

function classifyNumber(value: number, isWhole: boolean): ValueClass {
  let kind: Kind = isWhole ? 'whole' : 'fraction';
  if (value === 0) return { kind };
  // The years 2001 to 2100.
  if (value >= 1e9 && value < 4.1e9) kind = 'unixSeconds';
  if (value >= 1e12 && value < 4.1e12) kind = 'unixMillis';
  const size = Math.floor(Math.log10(Math.abs(value)) * SIZES_PER_DECADE);
  return { kind, sign: value < 0 ? 'negative' : 'positive', size: Math.max(-MAX_SIZE, Math.min(MAX_SIZE, size)) };
}

function hashOf(prefix: string): string {
  return createHash('sha256').update(prefix).digest('hex').slice(0, 8);
}
