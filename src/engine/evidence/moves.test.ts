import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copying, repeat } from '../../../test/support/copying.js';

const digest = (seed) => createHash('md5').update(seed).digest('hex');
const pick = (seed, count) => Number.parseInt(digest(seed).slice(0, 8), 16) % count;

const VALUES = {
  reference: (seed) => `ref_${digest(seed).slice(0, 9)}1`,
  email: (seed) => `buyer${pick(seed, 9999)}@example.com`,
  link: (seed) => `https://example.com/${digest(seed).slice(0, 8)}`,
  time: (seed) => new Date(1.79e12 + pick(seed, 1e9)).toISOString(),
  country: (seed) => ['DE', 'FR', 'US', 'GB'][pick(seed, 4)],
};
const KEYS = ['coupon', 'gate', 'memo', 'carrier'];

/** Where a path is after each change. All but the last two move only the first field. */
const MOVES = {
  rename: (path, at) => (at > 0 ? path : path.replace(/\w+$/, 'zq')),
  intoObject: (path, at) => (at > 0 ? path : '/extra/zq'),
  intoList: (path, at) => (at > 0 ? path : '/things/0/coupon'),
  listIntoObject: (path) => path.replace('/lines/', '/lines/entries/'),
  intoEnvelope: (path) => `/zq${path}`,
};

/** The number of each payload's record after 60 ordinary ones, and whether it has the new shape. */
const PLAYS = {
  again: (n) => [n, true],
  fresh: (n) => [60 + n, true],
  rollout: (n) => [60 + n, pick(`new ${n}`, 2) === 0],
};

const field = fc.record({
  kind: fc.constantFrom(...Object.keys(VALUES)),
  home: fc.constantFrom('', '/customer/address', '/lines/0'),
  percent: fc.constantFrom(100, 60, 25, 10),
  none: fc.constantFrom(undefined, null, ''),
});

function put(record, path, value) {
  const keys = path.split('/').slice(1);
  let holder = record;
  for (const [at, key] of keys.slice(0, -1).entries()) {
    holder[key] ??= keys[at + 1] === '0' ? [] : {};
    holder = holder[key];
  }
  holder[keys.at(-1)] = value;
}

test('however sparse fields move, what is delivered has their values', async () => {
  const [moves, plays] = [MOVES, PLAYS].map((table) => fc.constantFrom(...Object.keys(table)));
  const property = fc.asyncProperty(fc.array(field, { minLength: 2, maxLength: 4 }), moves, plays, isRightAfter);
  await fc.assert(property, { seed: 12, numRuns: 30, endOnFailure: true });
}, 60_000);

async function isRightAfter(fields, move, play) {
  const paths = fields.map(({ home }, at) => `${home}/${KEYS[at]}`);
  // The first record has every value, since the rule is written for it.
  const valuesOf = (n) =>
    fields.map(({ kind, percent, none }, at) =>
      n === 0 || pick(`has ${n} ${at}`, 100) < percent ? VALUES[kind](`${n} ${at}`) : none,
    );
  const payloadOf = (n, isNew) => {
    const payload = { id: `order_${n}` };
    for (const [at, value] of valuesOf(n).entries())
      if (value !== undefined) put(payload, isNew ? MOVES[move](paths[at], at) : paths[at], value);
    return payload;
  };
  const { deliver } = await copying(payloadOf(0), Object.fromEntries(paths.map((path, at) => [KEYS[at], path])));
  const history = await deliver(repeat(60, (n) => payloadOf(n)));
  expect(history.length).toBeGreaterThan(55);
  for (const output of [...history, ...(await deliver(repeat(60, (n) => payloadOf(...PLAYS[play](n)))))]) {
    const right = valuesOf(Number(output.id.slice(6)));
    expect(fields.map((_, at) => output[KEYS[at]] || null)).toEqual(right.map((value) => value || null));
  }
}
