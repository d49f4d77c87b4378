import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkLimits } from './limits.js';

test('a value passes at exactly its size in bytes, and not at one less', () => {
  const worst = [[{ '\u0001': '\u0001' }], [-0.0000012345678901234567], [-Number.MAX_VALUE], [[[], {}]], ['']];
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 4, stringUnit: 'binary' }), (value) => {
      const bytes = Buffer.byteLength(JSON.stringify(value));
      expect([checkLimits(value, bytes), checkLimits(value, bytes - 1)?.code]).toEqual([
        undefined,
        'payload_too_large',
      ]);
    }),
    { seed: 5, numRuns: 300, examples: worst },
  );
});

test('structure is judged before size, and the first fault wins', () => {
  const [long, wide] = ['x'.repeat(65_537), Array(1001).fill(0)];
  expect(checkLimits([long, wide], 1)?.code).toBe('max_string_length_exceeded');
  expect(checkLimits([wide, long], 1)?.code).toBe('max_keys_exceeded');
});
