import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_LENGTH } from './event.js';
import { fitEvent } from './fit.js';
import { checkLimits, DEFAULT_MAX_EVENT_BYTES } from './limits.js';

const EVENT = {
  id: 'evt_1',
  journeyId: 'jrn_1',
  environment: 'production',
  service: 'billing',
  entity: { type: 'customer', id: 'cus_1' },
  operation: 'received',
  name: 'receive',
  timestamp: '2024-03-01T00:00:00.000Z',
};
const TOO_LARGE = '[PAYLOAD_TOO_LARGE]';

const fitted = (fields, maxBytes = DEFAULT_MAX_EVENT_BYTES) =>
  JSON.parse(fitEvent({ ...EVENT, ...fields }, maxBytes)).event;
const text = (length) => 'x'.repeat(length);

test.each([
  ['nothing that fits', [200, 200, 200], []],
  ['the larger payload first', [400, 500, 10], ['output']],
  ['the input when they are equal', [450, 450, 10], ['input']],
  ['both payloads before the metadata', [300, 300, 600], ['input', 'output']],
  ['the metadata last', [300, 300, 900], ['input', 'output', 'metadata']],
  ['only the metadata when it could never fit', [300, 300, 2000], ['metadata']],
])('omits %s', (_, [input, output, metadata], omitted) => {
  const event = fitted({ input: text(input), output: text(output), metadata: { a: text(metadata) } }, 1000);
  expect(['input', 'output', 'metadata'].filter((field) => (event[field] ?? TOO_LARGE) === TOO_LARGE)).toEqual(omitted);
});

test('an event of exactly the limit is kept whole, counted in bytes', () => {
  const input = 'é'.repeat(100);
  const bytes = Buffer.byteLength(fitEvent({ ...EVENT, input }, Infinity));
  expect([fitted({ input }, bytes).input, fitted({ input }, bytes - 1).input]).toEqual([input, TOO_LARGE]);
});

test('keeps the first aliases when all of them would not fit', () => {
  const aliases = Object.fromEntries(Array.from({ length: 1500 }, (_, at) => [`type${at}`, text(512)]));
  const event = fitted({ aliases });
  expect(checkLimits({ event }, DEFAULT_MAX_EVENT_BYTES)).toBeUndefined();
  expect(event.aliases.type300).toBe(text(512));
});

test('an error is masked even where the cut falls inside the secret', () => {
  for (let start = 4060; start < 4100; start++) {
    const { message } = fitted({ error: { message: `${text(start)} postgres://app:hunter2@db/${text(50)}` } }).error;
    expect(message).toMatch(/\[TRUNCATED]$/);
    expect(message).not.toMatch(/app:|hunt/);
    expect(message.length).toBeLessThanOrEqual(MAX_LENGTH.error.message);
  }
});

test('whatever the payloads hold, the result is within the limits and storable', () => {
  const all = { withBigInt: true, withDate: true, withMap: true, withSet: true, withTypedArray: true };
  const value = fc.anything({
    ...all,
    withBoxedValues: true,
    withNullPrototype: true,
    stringUnit: fc.constantFrom('a', '\0', '\ud800', '😀', '"'),
  });
  fc.assert(
    fc.property(value, value, value, fc.integer({ min: 300, max: 2000 }), (input, output, metadata, maxBytes) => {
      const envelope = fitEvent({ ...EVENT, input, output, metadata }, maxBytes);
      expect(checkLimits(JSON.parse(envelope), maxBytes)).toBeUndefined();
      expect(envelope).not.toMatch(/\\u0000|\\ud800/);
    }),
    { seed: 5, numRuns: 300 },
  );
});
