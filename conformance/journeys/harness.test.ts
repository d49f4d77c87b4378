// A harness that passes everything proves nothing, so it is tested too.
import { expect, it } from 'vitest';
import { compareResults, compareSubset } from './compare.js';
import { expandArguments, expandBody, expandExpectation } from './expand.js';

const differences = (expected, actual) => compareSubset(expandExpectation(expected), actual, 'wire').length;

it('expands the builders, and leaves a literal alone', () => {
  const body = expandBody({
    text: { $concat: ['a', { $string: { char: 'x', count: 2 } }] },
    list: { $array: { value: { $nest: { depth: 2, leaf: 1 } }, count: 2 } },
    data: { $literal: { $date: 1 } },
  });
  expect(body).toEqual({ text: 'axx', list: [{ n: { n: 1 } }, { n: { n: 1 } }], data: { $date: 1 } });
  expect(body.list[0]).not.toBe(body.list[1]);
});

it('refuses a host value in a request body', () => {
  expect(() => expandBody({ at: { $date: '2026-01-02' } })).toThrow('$date is not allowed at #/at');
});

it('makes host values', () => {
  const { input, error, project } = expandArguments({
    input: {
      map: { $map: { a: { $bigint: '1' } } },
      again: { $ref: '#/input/map' },
      set: { $set: [{ $number: '-Infinity' }, { $utf16: [55296] }] },
      self: { $cycle: '#/input' },
      broken: { $throwingGetter: 'no' },
    },
    error: { $error: { name: 'Refused', message: 'no', code: 'E1' } },
    project: { $projection: '/length' },
  });
  expect([input.map, input.set]).toEqual([new Map([['a', 1n]]), new Set([-Infinity, '\ud800'])]);
  expect([input.again === input.map, input.self === input]).toEqual([true, true]);
  expect(() => input.broken).toThrow('no');
  expect([String(error), Object.keys(error)]).toEqual(['Refused: no', ['code']]);
  expect(project(Buffer.from('abc'))).toBe(3);
});

it.each([
  ['a key that is not listed', { a: 1 }, { a: 1, b: 2 }, 0],
  ['a surplus key underneath', { a: { b: 1 } }, { a: { b: 1, c: 2 } }, 1],
  ['a dropped key underneath', { a: { b: null } }, { a: {} }, 1],
  ['a dropped __proto__', JSON.parse('{"a":{"__proto__":{}}}'), { a: {} }, 1],
  ['a longer array', { a: [1] }, { a: [1, 2] }, 1],
  ['a match', { a: [{ $matches: '^e' }] }, { a: ['evt'] }, 0],
  ['a match against a number', { a: { $matches: '1' } }, { a: 1 }, 1],
  ['an absent key', { a: { b: { $absent: true } } }, { a: {} }, 0],
  ['null for an absent key', { a: { $absent: true } }, { a: null }, 1],
  ['a literal that looks like a matcher', { a: { $literal: { $matches: 'x' } } }, { a: 'x' }, 1],
])('compares %s', (_, expected, actual, count) => {
  expect(differences(expected, actual)).toBe(count);
});

it("compares a refusal's details by path alone, and stored parts as subsets", () => {
  const refused = { error: { code: 'invalid_event', details: [{ path: 'event.id', message: 'any' }] } };
  const accepted = { stored: { event: { id: 'a', name: 'b' } } };
  const expected = (path, id) => [{ error: { details: [{ path }] } }, { stored: { event: { id } } }];
  expect(compareResults(expected('event.id', 'a'), [refused, accepted])).toEqual([]);
  expect(compareResults(expected('event.name', 'b'), [refused, accepted])).toHaveLength(2);
  expect(compareResults(expected('event.id', 'a'), [accepted, refused])).toHaveLength(2);
});
