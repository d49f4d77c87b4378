import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { DEFAULT_MAX_EVENT_BYTES, MAX_STRING_LENGTH } from './limits.js';
import { capturePayload } from './payload.js';
import { createRedactor } from './redact.js';

const capture = (value) => capturePayload(value, DEFAULT_MAX_EVENT_BYTES, createRedactor());
const nest = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);

function fail() {
  throw new Error('no');
}

test.each([
  ['a date', new Date(0), '1970-01-01T00:00:00.000Z'],
  ['an invalid date', new Date(Number.NaN), null],
  ['a bigint', 2n ** 64n, '18446744073709551616'],
  ['numbers that JSON lacks', [Number.NaN, -Infinity], [null, null]],
  ['what JSON omits', { a: undefined, b: fail, c: Symbol(), d: [undefined, fail] }, { d: [null, null] }],
  ['a sparse array', Array(2), [null, null]],
  ['boxed values', [Object('a'), Object(1), Object(1n)], ['a', 1, '1']],
  ['a set and a pattern', new Set([1, /a/g]), [1, '/a/g']],
  ['headers', new Headers({ Cookie: 'a=1', Accept: '*/*' }), { accept: '*/*', cookie: '[REDACTED]' }],
  ['a query', new URLSearchParams('a=1&a=2'), { a: '2', '[COLLIDED_KEYS]': 1 }],
  [
    'a map',
    new Map([{}, {}, fail, 7].map((key, at) => [key, at])),
    { '[object]': 1, '[function]': 2, 7: 3, '[COLLIDED_KEYS]': 1 },
  ],
  ['a map of another realm', runInNewContext('new Map([["a", 1]])'), { a: 1 }],
  ['a buffer', Buffer.from('a'), { type: 'Buffer', data: [97] }],
  ['a secret behind toJSON', { toJSON: () => ({ password: 'x' }) }, { password: '[REDACTED]' }],
  ['text that no store takes', { 'k\0\ud800': 'v\0\udc00' }, { 'k\ufffd': 'v\ufffd' }],
  ['a secret name split by a NUL', { 'pass\0word': 'x' }, { password: '[REDACTED]' }],
  [
    'an error, without its stack',
    Object.assign(new AggregateError([new TypeError('b')], 'a', { cause: 1 }), { code: 'E' }),
    { name: 'AggregateError', message: 'a', code: 'E', cause: 1, errors: [{ name: 'TypeError', message: 'b' }] },
  ],
  ['30 levels', nest(30), nest(30)],
  ['1,000 elements', Array(1000).fill(0), Array(1000).fill(0)],
])('copies %s', (_, value, expected) => {
  expect(capture(value).value).toStrictEqual(expected);
});

test('marks where a cycle closes, and expands what is only shared', () => {
  const shared = { a: 1 };
  const value = { x: shared, y: shared, map: new Map(), wrapped: { toJSON: () => ({ value }) } };
  value.map.set('back', value);
  const cyclic = { map: { back: '[CIRCULAR]' }, wrapped: { value: '[CIRCULAR]' } };
  expect(capture(value).value).toEqual({ x: shared, y: shared, ...cyclic });
});

test('keeps __proto__ as a key, also when it cuts or redacts beneath it', () => {
  const { value } = capture(JSON.parse(`{"__proto__":{"secret":1,"__proto__":"${'a'.repeat(70_000)}"}}`));
  expect(JSON.stringify(value)).toMatch(/^{"__proto__":{"secret":"\[REDACTED]","__proto__":"a+\[TRUNCATED/);
});

const revoked = Proxy.revocable({}, {});
revoked.revoke();
const endless = () => ({ toJSON: () => ({ next: endless() }) });

test.each(
  [
    ['a getter that throws', Object.defineProperty({}, 'a', { enumerable: true, get: fail }), 'unserialisable'],
    ['a toJSON that throws', [{ toJSON: fail }], 'unserialisable'],
    ['a revoked proxy', revoked.proxy, 'unserialisable'],
    ['31 levels', nest(31), 'too_deep'],
    ['100,000 levels', nest(100_000), 'too_deep'],
    ['a value without end', endless(), 'too_deep'],
    ['1,001 elements', Array(1001).fill(0), 'too_wide'],
    ['four billion holes', Array(2 ** 32 - 1), 'too_wide'],
    ['1,001 keys', { ...Array(1001).fill(0) }, 'too_wide'],
    ['a large buffer', Buffer.alloc(50_000_000), 'too_wide'],
    ['10^27 shared leaves', Array.from({ length: 9 }).reduce((inner) => Array(1000).fill(inner), 0), 'too_large'],
  ].map(([name, value, omitted]) => [name, omitted, () => value]),
)('gives up on %s as %s', (_, omitted, get) => {
  const captured = capture(get());
  expect([captured.omitted, captured.value]).toEqual([omitted, undefined]);
});

test.each([65_537, 65_599, 65_600, 66_499, 66_500, 66_501, 75_499, 75_500, 5_000_000])(
  'cuts a string of %i to the limit exactly, and counts what went',
  (length) => {
    const { value, cuts } = capture('a'.repeat(length));
    const [, kept, removed] = /^(a+)\[TRUNCATED: (\d+) characters removed]$/.exec(value);
    expect([value.length, kept.length + Number(removed)]).toEqual([MAX_STRING_LENGTH, length]);
    expect(cuts).toEqual({ strings: 1, charactersRemoved: Number(removed) });
  },
);

test('a cut leaves no half of a character', () => {
  for (const start of ['', 'a']) expect(capture(start + '😀'.repeat(40_000)).value.isWellFormed()).toBe(true);
});
