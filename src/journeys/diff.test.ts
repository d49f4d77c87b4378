import { expect, it } from 'vitest';
import { diffPayloads } from './diff.js';

it('lists changes depth first, with the keys of the input before those that only the output has', () => {
  const input = { items: [{ sku: 'a' }, { sku: 'b' }], note: null, tags: [], same: { a: 1 } };
  const output = { constructor: { x: 1 }, items: [{ sku: 'c' }], tags: {}, same: { a: 1 } };
  expect(diffPayloads(input, output)).toEqual({
    truncated: false,
    changes: [
      { path: 'items[0].sku', kind: 'changed', before: 'a', after: 'c' },
      { path: 'items[1]', kind: 'removed', before: { sku: 'b' } },
      { path: 'note', kind: 'removed', before: null },
      { path: 'tags', kind: 'changed', before: [], after: {} },
      { path: 'constructor', kind: 'added', after: { x: 1 } },
    ],
  });
});

it('gives the root the empty path', () => {
  expect(diffPayloads(null, 0).changes).toEqual([{ path: '', kind: 'changed', before: null, after: 0 }]);
  expect(diffPayloads([], [1]).changes).toEqual([{ path: '[0]', kind: 'added', after: 1 }]);
});

it.each([
  [499, 499, false],
  [500, 500, true],
  [501, 500, true],
])('of %i changes gives %i, and truncated is %s', (count, given, truncated) => {
  const diff = diffPayloads([], Array(count).fill(0));
  expect([diff.changes.length, diff.truncated]).toEqual([given, truncated]);
});
