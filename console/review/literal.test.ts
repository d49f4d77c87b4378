import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readLiteral, writeLiteral } from './literal.js';

test.each([
  ['12', 'string', '12'],
  ['007', 'string', '007'],
  ['null', 'string', 'null'],
  ['""', 'string', ''],
  ['null', ['string', 'null'], null],
  ['12', 'number', 12],
  ['false', 'boolean', false],
  ['[]', 'array', []],
  ['9007199254740993', 'integer', '9007199254740993'],
  ['', 'string', undefined],
])('%s for a target of type %s is %j', (text, type, value) => {
  expect(readLiteral(text, { type })).toEqual(value);
});

test('a value that is shown and read back is unchanged', () => {
  const tricky = fc.constantFrom('', 'null', '12', '"a"', 'true');
  const value = fc.oneof(fc.string(), tricky, fc.integer(), fc.boolean(), fc.constant(null));
  fc.assert(
    fc.property(value, (value) => {
      const schema = typeof value === 'string' && value.length % 2 ? { type: 'string' } : {};
      expect(readLiteral(writeLiteral(value, schema), schema)).toBe(value);
    }),
    { seed: 7 },
  );
});
