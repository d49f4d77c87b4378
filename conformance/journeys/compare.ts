// The comparison of section 9: a subset at the top level, and exact underneath. Each function lists the differences.
import { getOwn, isJsonObject } from '../../src/json/json.js';
import { ABSENT, Matches } from './expand.js';

/** Compares only the keys that are expected, as for `wire`, `stored.event` and a diagnostic's `detail`. */
export function compareSubset(expected, actual, path) {
  if (!isJsonObject(actual)) return [differs(path, 'an object', actual)];
  return Object.entries(expected).flatMap(([key, value]) => compareExact(value, getOwn(actual, key), `${path}.${key}`));
}

/** Compares the results of a batch, by position. */
export function compareResults(expected, actual) {
  if (expected.length !== actual.length) return [differs('the number of results', expected.length, actual.length)];
  return expected.flatMap(({ error, stored, ...rest }, index) => {
    const result = actual[index];
    const path = `results[${index}]`;
    const details = result.error?.details?.map(({ path }) => ({ path }));
    return [
      ...compareSubset(rest, result, path),
      ...compareParts({ error }, { error: result.error && { ...result.error, details } }, path),
      ...(stored === ABSENT
        ? compareExact(ABSENT, result.stored, `${path}.stored`)
        : compareParts(stored ?? {}, result.stored ?? {}, `${path}.stored`)),
    ];
  });
}

function compareParts(expected, actual, path) {
  return Object.entries(expected).flatMap(([name, part]) => {
    if (part === undefined) return [];
    return (part === ABSENT ? compareExact : compareSubset)(part, actual[name], `${path}.${name}`);
  });
}

function compareExact(expected, actual, path) {
  if (expected === ABSENT) return actual === undefined ? [] : [differs(path, 'nothing', actual)];
  if (expected instanceof Matches) {
    return typeof actual === 'string' && expected.pattern.test(actual) ? [] : [differs(path, expected.pattern, actual)];
  }
  if (Array.isArray(expected)) {
    if (actual?.length !== expected.length || !Array.isArray(actual)) {
      return [differs(path, `an array of ${expected.length}`, actual)];
    }
    return expected.flatMap((element, index) => compareExact(element, actual[index], `${path}[${index}]`));
  }
  if (isJsonObject(expected)) {
    const surplus = isJsonObject(actual) ? Object.keys(actual).filter((key) => !Object.hasOwn(expected, key)) : [];
    return compareSubset({ ...expected, ...Object.fromEntries(surplus.map((key) => [key, ABSENT])) }, actual, path);
  }
  return expected === actual ? [] : [differs(path, show(expected), actual)];
}

function differs(path, expected, actual) {
  return `${path}: expected ${expected}, but found ${show(actual)}`;
}

function show(value) {
  return JSON.stringify(value)?.slice(0, 300) ?? 'nothing';
}
