import { createHash } from 'node:crypto';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { errorOf } from '../../test/support/errors.js';
import { diffShapes } from './diff.js';
import { fingerprint } from './fingerprint.js';
import { ShapeRecognizer } from './recognizer.js';
import { normalizeShape, shapeOf } from './shape.js';

const DYNAMIC = [
  /^[0-9]+$/,
  /^[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{12}$/,
  /^[^\s@]+@[^\s@]+\.[^\s@]+$/,
  /^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:.+\-Z]*)?$/,
  /^[0-9a-fA-F]{16,}$/,
  /^[A-Za-z]{2,8}_(?=[A-Za-z0-9]*[0-9])[A-Za-z0-9]{8,}$/,
];

/** Sections 4.3 to 4.6, word for word. */
function bySpecification(root, hints = []) {
  const markers = new Map();
  const add = (marker, path) => markers.set(path, (markers.get(path) ?? new Set()).add(marker));
  const walk = (value, path) => {
    if (value === null) return add('NULL', path);
    if (typeof value !== 'object') return add({ string: 'STR', number: 'NUM', boolean: 'BOOL' }[typeof value], path);
    const members = Object.entries(value).map(([key, member]) => [key.normalize('NFC'), member]);
    const allDynamic = members.length > 0 && members.every(([key]) => DYNAMIC.some((pattern) => pattern.test(key)));
    const marker = Array.isArray(value)
      ? 'ARR'
      : hints.includes(path) || allDynamic || members.length > 256
        ? 'MAP'
        : 'OBJ';
    add(marker, path);
    for (const [key, member] of members) {
      walk(member, `${path}/${marker === 'OBJ' ? key.replaceAll('~', '~0').replaceAll('/', '~1') : '~*'}`);
    }
  };
  walk(root, '');
  const paths = [...markers.keys()].sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  const canonical = JSON.stringify(paths.map((path) => [path, [...markers.get(path)].sort().join('|')]));
  return { canonical, id: `sr1:sha256:${createHash('sha256').update(canonical).digest('hex')}` };
}

const key = fc.constantFrom(
  ...['a', 'b', 'a!', '', 'a/b', '~', '~*', '~1', '__proto__', 'constructor'],
  ...['caf\u00e9', 'cafe\u0301', '\uff5e', '\u{1f600}'],
  ...['7', '12', 'jo@example.test', '2026-01-05', 'cus_12345678', '\u212aus_12345678'],
);
const scalar = fc.oneof(fc.string({ maxLength: 3 }), fc.integer(), fc.boolean(), fc.constant(null));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, scalar, fc.array(tie('value'), { maxLength: 3 }), {
    weight: 3,
    arbitrary: fc.array(fc.tuple(key, tie('value')), { maxLength: 4 }).map(Object.fromEntries),
  }),
}));
const hints = fc.subarray(['', '/a', '/~*', '/a/b', '/caf\u00e9', '/a~1b', '/~0*'], { maxLength: 2 });
const check = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 400 });

function rebuild(input, change) {
  const { scalar = (same) => same, elements = (same) => same, members = (same) => same } = change;
  if (Array.isArray(input)) return elements(input.map((element) => rebuild(element, change)));
  if (input === null || typeof input !== 'object') return scalar(input);
  return Object.fromEntries(members(Object.entries(input).map(([name, member]) => [name, rebuild(member, change)])));
}

const keyed = (count, name) => Object.fromEntries(Array.from({ length: count }, (_, index) => [name(index), 1]));
const markerOf = (input, mapHints) => shapeOf(input, mapHints)[0].types.join();

describe('a fingerprint (4.1)', () => {
  const isUnchangedBy = (change) =>
    check(value, hints, (input, mapHints) => {
      expect(fingerprint(rebuild(input, change), { mapHints })).toEqual(fingerprint(input, { mapHints }));
    });

  test('does not depend on values', () => {
    isUnchangedBy({ scalar: (old) => ({ string: `${old}12`, number: old + 0.5, boolean: !old })[typeof old] ?? null });
  });

  test('does not depend on the order of members', () => {
    isUnchangedBy({ members: (members) => members.toReversed() });
  });

  test('does not depend on the length of an array, unless it is empty', () => {
    isUnchangedBy({ elements: (elements) => [...elements.toReversed(), ...elements] });
    expect(fingerprint([]).canonical).toBe('[["","ARR"]]');
  });

  test('is the same, byte for byte, as that of another implementation', () => {
    check(value, hints, (input, mapHints) => {
      expect(fingerprint(input, { mapHints })).toMatchObject(bySpecification(input, mapHints));
    });
  });

  test('is that of the example in 4.6', () => {
    const example = { event: 'e', customer: { email: 'u', id: 9812 }, amount: 49.5, items: ['sku_1', 'sku_2'] };
    expect(fingerprint(example).id).toBe('sr1:sha256:687cb54f1c77c419347a344b75fb970457eca760500bfec3f3d326c88171b0ae');
  });
});

describe('maps (4.4)', () => {
  test('an object is one from 257 keys on', () => {
    expect(markerOf(keyed(256, (index) => `key${index}`))).toBe('OBJ');
    expect(markerOf(keyed(257, (index) => `key${index}`))).toBe('MAP');
  });

  test('every key must be dynamic, each in its own way', () => {
    expect(markerOf({ 7: 1, '123e4567-e89b-12d3-a456-426614174000': 1, '0123456789abcdef': 1 })).toBe('MAP');
    expect(markerOf({ 7: 1, total: 1 })).toBe('OBJ');
    expect(markerOf({ '7\n': 1 })).toBe('OBJ');
  });

  test('an empty object is one only if hinted', () => {
    expect([markerOf({}), markerOf({}, [''])]).toEqual(['OBJ', 'MAP']);
  });

  // A pattern that backtracked would need hours for these.
  test.each([
    ['dots', `a@${'.'.repeat(2e6)} `],
    ['digits', `${'1'.repeat(2e6)}!`],
    ['letters', `ab_${'a'.repeat(2e6)}`],
    ['a time', `2026-01-05T${'0'.repeat(2e6)}!`],
  ])('a key of two million characters is classified: %s', (_, long) => {
    expect(markerOf({ [long]: 1 })).toBe('OBJ');
  });
});

test.each([
  [
    'too many paths',
    () => keyed(256, String.fromCharCode),
    (leaf) => Object.fromEntries(Object.keys(leaf).map((name) => [name, { a: leaf, b: leaf }])),
  ],
  ['a long key above many paths', () => keyed(200, (index) => `k${index}`), (leaf) => ({ ['k'.repeat(50_000)]: leaf })],
  ['endless accents', () => 1, (leaf) => ({ [`a${'\u0301\u0323'.repeat(500_000)}`]: leaf })],
  ['endless nesting', () => 1, (leaf) => Array.from({ length: 50_000 }).reduce((inner) => [inner], leaf)],
])('a shape with %s is refused', (_, leaf, wrap) => {
  expect(errorOf(() => shapeOf(wrap(leaf()))).code).toBe('shape_too_large');
});

describe('the recognizer', () => {
  test.each([
    ['with room for every shape', undefined],
    ['while it keeps forgetting', 5000],
  ])("equals section 4's algorithm on any run of payloads, %s", (_, maxBytes) => {
    const reordered = (input) => rebuild(input, { members: (members) => members.toReversed() });
    const retyped = (input) => rebuild(input, { scalar: (old) => (typeof old === 'number' ? 'text' : old) });
    const thinned = (input) => rebuild(input, { members: (members) => members.slice(0, 2) });
    check(fc.array(value, { maxLength: 5 }), hints, (inputs, mapHints) => {
      const recognizer = new ShapeRecognizer(mapHints, maxBytes);
      for (const input of [...inputs.flatMap((one) => [one, reordered(one), retyped(one), thinned(one)]), ...inputs]) {
        const { id, canonical } = recognizer.identify(input);
        expect({ id, canonical }).toEqual(bySpecification(input, mapHints));
      }
    });
  });

  test('keeps a shape that comes again, whatever the order of keys', () => {
    const recognizer = new ShapeRecognizer();
    recognizer.identify({ a: 0, b: [{ c: 'w' }] });
    const first = recognizer.identify({ a: 1, b: [{ c: 'x' }] });
    recognizer.identify({ a: 'other' });
    expect(recognizer.identify({ b: [{ c: 'y' }, { c: 'z' }], a: 2 })).toBe(first);
  });

  test('is right again after a payload that it refused', () => {
    const recognizer = new ShapeRecognizer();
    const first = recognizer.identify({ a: 1 });
    expect(() => recognizer.identify({ a: { [`e${'\u0301'.repeat(300)}`]: 1 } })).toThrow('combining marks');
    expect(recognizer.identify({ a: 2 })).toEqual(first);
  });

  test.each([
    ['new keys', (round) => keyed(20, (index) => `key ${round} ${index}`)],
    ['new nested objects', (round) => ({ [`a${round}`]: { b: { c: { d: { e: [] } } } } })],
    ['long keys', (round) => ({ [`${round}`.padEnd(2000, '\u4e00')]: 1 })],
    [
      'new types under old keys',
      (round) => Object.fromEntries([...'abcdefghijklmn'].map((name, bit) => [name, round & (1 << bit) ? 1 : null])),
    ],
  ])('stays within its memory under a flood of %s', (_, payload) => {
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc');
    const heap = () => {
      // V8 keeps the hidden classes of dead objects, and so their keys, through two collections.
      for (let pass = 0; pass < 3; pass++) collect();
      return process.memoryUsage().heapUsed;
    };
    const maxBytes = 2 ** 20;
    const recognizer = new ShapeRecognizer([], maxBytes);
    const before = heap();
    for (let round = 1; round <= 5000; round++) {
      recognizer.identify(payload(round));
      recognizer.identify(payload(round));
      if (round % 2500 === 0) expect(heap() - before).toBeLessThan(2 * maxBytes);
    }
  });
});

test('edited entries are put back in canonical form', () => {
  const edited = [
    { path: '/cafe\u0301', types: ['STR'] },
    { path: '', types: ['OBJ'] },
    { path: '/caf\u00e9', types: ['NULL'] },
  ];
  expect(normalizeShape(edited)).toEqual(shapeOf({ 'caf\u00e9': null, 'cafe\u0301': '' }));
});

test('a difference lists what came, went and changed type', () => {
  expect(diffShapes(shapeOf({ a: 1, b: 1, c: 1 }), shapeOf({ a: 1, b: '1', d: 1 }))).toEqual({
    added: ['/d'],
    removed: ['/c'],
    retyped: [{ path: '/b', from: ['NUM'], to: ['STR'] }],
  });
});
