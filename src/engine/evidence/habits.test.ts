import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { copying, repeat } from '../../../test/support/copying.js';

const digest = (seed) => createHash('md5').update(String(seed)).digest('hex');
/** The same seed always gives the same one of so many. */
const pick = (seed, count) => Number.parseInt(digest(seed).slice(0, 8), 16) % count;
const NAMES = ['Smith', 'Meyer', 'Rossi', 'Tanaka', 'Dubois', 'Novak', 'Silva', 'Khan'];

const order = (n) => ({
  id: `ord_${digest(n).slice(0, 12)}1`,
  amount: (500 + pick(`amount ${n}`, 30_000)) / 100,
  email: `buyer${n}@example.com`,
  street: `${NAMES[n % 8]} Street ${1 + n}`,
  country: ['DE', 'FR', 'US', 'GB'][pick(`country ${n}`, 4)],
  status: ['paid', 'open', 'failed'][pick(`status ${n}`, 3)],
  link: `https://example.com/${digest(`link ${n}`)}`,
  created: new Date(1.79e12 + n * 1_000_003).toISOString(),
});
const orders = (from, to, change = (_record, _n) => ({})) =>
  repeat(to - from, (n) => ({ ...order(from + n), ...change(order(from + n), from + n) }));

async function afterHistory() {
  const started = await copying(order(0));
  expect(await started.deliver(orders(0, 60))).toHaveLength(60);
  return started;
}

const FORMS = [
  ['form', 'an address is hashed', ({ email }) => ({ email: digest(email) })],
  ['form', 'an address is masked', ({ email }) => ({ email: `b***${email.slice(6)}` })],
  ['form', 'a time loses its zone', ({ created }) => ({ created: created.slice(0, 19) })],
  ['form', 'a country gets a third letter', ({ country }) => ({ country: `${country}X` })],
  ['prefix', 'an id gets another prefix', ({ id }) => ({ id: id.replace('ord', 'evt') })],
  ['spelling', 'a street loses its number to a new key', ({ street }) => ({ street: street.split(/ \d/)[0], zq: 1 })],
];

describe.each([2, 5])('a change in one payload of %d is stopped, and the others go on:', (every) => {
  test.each(FORMS)('%s, as %s', async (kind, _, change) => {
    const { engine, deliver } = await afterHistory();
    const mixed = orders(60, 140, (record, n) => (n % every === 0 ? change(record) : {}));
    const [first, ...others] = await deliver(mixed);
    const ordinary = mixed.filter((_, n) => n % every > 0);
    expect(first.id === ordinary[0].id ? [first, ...others] : others).toEqual(ordinary);
    expect(await engine.listChanges()).toMatchObject([{ kind, state: 'stopped' }]);
  });
});

describe('a change in all payloads is stopped, and can be accepted:', () => {
  const shifted = (time) => new Date(Date.parse(time) + 7_200_000).toISOString();
  const lessFee = (amount) => Math.round(amount * 97.1 - 30) / 100;

  test.each([
    ['spelling', 'streets are in capitals', 60, ({ street }) => ({ street: street.toUpperCase() })],
    ['spelling', 'streets lose their numbers', 60, ({ street }) => ({ street: street.split(/ \d/)[0] })],
    ['size', 'sums become their fees', 60, ({ amount }) => ({ amount: Math.round(amount / 4 + 10) / 100 })],
    ['size', 'sums lose their cents', 60, ({ amount }) => ({ amount: Math.floor(amount) })],
    ['form', 'words become ids', 60, (_, n) => ({ status: `state_1${digest(n % 3).slice(0, 8)}` })],
    ['vocabulary', 'a new version has other words', 60, ({ status }) => ({ status: `un${status}`, zq: 1 })],
    ['rewritten', 'the same records have other addresses', 0, (_, n) => ({ email: `seller${n}@example.com` })],
    ['rewritten', 'the same records have sums less a fee', 0, ({ amount }) => ({ amount: lessFee(amount) })],
    ['zone', 'the same records have local times', 0, ({ created }) => ({ created: shifted(created) })],
  ])('%s, as %s', async (kind, _, from, change) => {
    const { engine, deliver } = await afterHistory();
    expect((await deliver(orders(from, from + 30, change))).length).toBeLessThanOrEqual(2);
    const changes = await engine.listChanges();
    expect(changes).toMatchObject([{ kind, state: 'stopped' }]);
    await engine.acceptChange(changes[0].id, 'ada');
    expect(await deliver(orders(from, from + 60, change))).toHaveLength(60);
  });

  test('sums that lose their cents, though some were round before', async () => {
    const whole = ({ amount }) => ({ amount: Math.floor(amount) });
    const { deliver } = await copying(order(0));
    await deliver(orders(0, 90, (record, n) => (n % 15 === 7 ? whole(record) : {})));
    expect((await deliver(orders(90, 120, whole))).length).toBeLessThanOrEqual(2);
  });

  test('other links, in records that kept coming again with the same', async () => {
    const { engine, deliver } = await afterHistory();
    for (const round of [1, 2]) await deliver(orders(0, 60, () => ({ round })));
    const relinked = orders(0, 30, (_, n) => ({ round: 3, link: order(n + 100).link }));
    expect((await deliver(relinked)).length).toBeLessThanOrEqual(2);
    expect(await engine.listChanges()).toMatchObject([{ kind: 'rewritten', state: 'stopped' }]);
  });

  test('a factor, after a rename that healed at once', async () => {
    const { deliver } = await afterHistory();
    const respelt = ({ amount }) => ({ amount: undefined, Amount: amount });
    expect(await deliver(orders(60, 70, respelt))).toHaveLength(10);
    const gross = ({ amount }) => respelt({ amount: Math.round(amount * 119) / 100 });
    expect(await deliver(orders(0, 30, gross))).toHaveLength(1);
  });
});

test.each([
  ['refunds in one payload of ten', 60, ({ amount }, n) => (n % 10 === 3 ? { amount: -amount } : {})],
  ['a longer status', 60, (_, n) => ({ status: n % 2 ? 'partially_refunded' : 'waiting_for_pickup' })],
  ['customers from other countries', 60, ({ country }) => ({ country: `${country[0]}Q` })],
  ['a street without a number now and then', 60, (_, n) => (n % 9 === 3 ? { street: `${NAMES[n % 8]} Lodge` } : {})],
  ['the same records with a new link each', 0, (_, n) => ({ link: `https://example.com/${digest(`new ${n}`)}` })],
  ['the same records, paid later', 0, (_, n) => ({ status: 'paid', created: order(n + 7).created })],
  ['the same records, some with a new address', 0, (_, n) => (n % 3 ? { sent: true } : { email: `b${n}@example.com` })],
  ['the same records with sums that have grown', 0, ({ amount }, n) => ({ amount: amount + 1 + pick(n, 40) })],
])('it is no change: %s', async (_, from, change) => {
  const { engine, deliver } = await afterHistory();
  await deliver(orders(from, from + 40, change));
  await deliver(orders(200, 210));
  expect(await deliver(orders(from, from + 40, change))).toHaveLength(40);
  expect(await engine.listChanges()).toEqual([]);
});

test('an order with many lines at one price is not frozen', async () => {
  const lines = (n, count, price) =>
    repeat(count, (at) => ({ sku: `S${n}-${at}`, price: price ?? order(n + at).amount }));
  const basket = (n) => ({ id: `cart_${n}`, lines: n === 60 ? lines(n, 24, 19.99) : lines(3 * n, 2) });
  const { engine, send } = await copying(basket(0), { price: '/lines/0/price' });
  for (const payload of repeat(62, basket)) await send(payload);
  expect(await engine.listChanges()).toEqual([]);
});

test('cents in a third of the records of a page are stopped', async () => {
  const page = (from, change) => ({ id: `page_${from}`, data: orders(from, from + 60, change) });
  const { send } = await copying(page(0), { first: '/data/0/amount' });
  expect((await send(page(0))).status).toBe('translated');
  const mixed = page(60, ({ amount }, n) => (n % 3 === 0 ? { amount: Math.round(amount * 100) } : {}));
  expect((await send(mixed)).status).toBe('held');
});
