import { expect, test } from 'vitest';
import { openAtFirst, waysTo } from './json-outline.js';

const wide = (size, member) => Object.fromEntries(Array.from({ length: size }, (_, index) => [`k${index}`, member()]));

test('a small value is open throughout', () => {
  expect(openAtFirst({ a: [{ b: {} }] }, new Set()).size).toBe(4);
});

test('a large value opens only in part, but always on the way to a mark', () => {
  const value = wide(500, () => wide(50, () => ({ leaf: 1 })));
  const open = openAtFirst(value, waysTo(['/k400/k7/leaf']));
  expect(open.size).toBeLessThan(10);
  expect(open.has(value.k400) && open.has(value.k400.k7)).toBe(true);
});

test('a mark in every element of a long list does not open them all', () => {
  const value = Array.from({ length: 10_000 }, () => wide(50, () => 1));
  expect(openAtFirst(value, waysTo(['/~*/k1'])).size).toBeLessThan(15);
});
