import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { copying, repeat } from '../../../test/support/copying.js';
import { startEngine } from '../../../test/support/engine.js';
import { inCents, PAYMENTS, payment, payments, renamed } from '../../../test/support/stream.js';

const uuid = (seed) =>
  createHash('md5')
    .update(seed)
    .digest('hex')
    .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
const charge = (n) => ({ ...payment(n), id: uuid(`charge ${n}`) });
const charges = (from, to) => repeat(to - from, (n) => charge(from + n));

async function afterHistory(history) {
  const started = await copying(history[0]);
  await started.deliver(history);
  return started;
}

describe.each([
  ['an envelope', (record, id) => ({ id, data: record })],
  ['an envelope with an unknown name', (record, id) => ({ id, zq: record })],
  ['an envelope, with the id renamed', ({ id: ref, ...rest }, id) => ({ id, zq: { ref, ...rest } })],
  ['an event', ({ id: own, status, ...rest }, id) => ({ id, entity_id: own, state: status, ...rest })],
])('the record moves into %s, whose id looks the same:', (_, wrap) => {
  const wrapped = (record) => wrap(record, uuid(`event ${record.id}`));

  test('new records are held', async () => {
    const { deliver } = await afterHistory(charges(0, 40));
    expect(await deliver(charges(40, 90).map(wrapped))).toEqual([]);
  });

  test('they are held while old payloads still come', async () => {
    const { deliver } = await afterHistory(charges(0, 40));
    const mixed = charges(40, 90).map((record, n) => (n % 2 ? record : wrapped(record)));
    expect(await deliver(mixed)).toEqual(mixed.filter((_, n) => n % 2));
  });

  test('the same records show which id is theirs', async () => {
    const { deliver } = await afterHistory(charges(0, 40));
    expect(await deliver(charges(0, 40).map(wrapped))).toEqual(charges(0, 40));
  });
});

test("a type that was written twice is not taken from the envelope once the record's other keys have gone", async () => {
  const records = charges(0, 140).map(({ status, ...rest }) => ({ ...rest, type: status }));
  const { deliver } = await afterHistory(records.slice(0, 40));
  await deliver(records.slice(40, 80).map((record) => ({ ...record, properties: record })));
  expect(await deliver(records.slice(80).map((properties) => ({ type: 'Feature', properties })))).toEqual(
    records.slice(80),
  );
});

test.each([
  ['event_id', (id) => ({ event_id: id })],
  ['tenant_id', (id) => ({ tenant_id: id })],
  ['request/id', (id) => ({ request: { id } })],
])('%s is not taken for a missing id because it looks the same', async (_, spell) => {
  const { deliver } = await afterHistory(charges(0, 50));
  expect(await deliver(charges(50, 100).map(({ id, ...rest }) => ({ ...rest, ...spell(uuid(id)) })))).toEqual([]);
});

describe('an optional value is not lost', () => {
  const order = (n, spell = (coupon) => coupon && { coupon }) => ({
    id: `order_${n}`,
    ...spell(n % 4 === 1 ? `SAVE${(n * 37) % 101}` : undefined),
  });
  const orders = (from, to, spell) => repeat(to - from, (n) => order(from + n, spell));
  const lossesIn = (outputs) => outputs.filter(({ id, coupon }) => coupon !== order(Number(id.slice(6))).coupon);

  test.each([
    ['it is renamed', (zq) => zq && { zq }],
    ['it moves into a list', (code) => ({ discounts: code ? [{ code }] : [] })],
    ['its key turns null', (code) => ({ coupon: null, promo: { code: code ?? null } })],
    ['its new key is long', (code) => code && { [`${'Which of our coupons did you use '.repeat(2)}today?`]: code }],
  ])('when the first rule was made without it, and %s', async (_, spell) => {
    const properties = { id: { type: 'string' }, coupon: { type: 'string' } };
    const { send } = await startEngine({ contract: { id: 'orders.v1', schema: { required: ['id'], properties } } });
    const results = [];
    for (const payload of [...orders(0, 60), ...orders(60, 110, spell)]) results.push(await send(payload));
    const outputs = results.flatMap(({ status, output }) => (status === 'translated' ? output : []));
    expect(outputs.length).toBeGreaterThan(90);
    expect(lossesIn(outputs)).toEqual([]);
  });

  test.each([null, undefined])('after both names came for a while, the old one at times %s', async (none) => {
    const spell = (coupon = none) => ({ coupon });
    const { deliver } = await afterHistory(orders(1, 60, spell));
    const renewed = (n) => (n % 4 === 1 ? order(n).coupon : n % 8 === 0 ? `NEW${n}` : none);
    await deliver(orders(60, 130, spell).map((record, n) => ({ ...record, zq: renewed(60 + n) })));
    expect(lossesIn(await deliver(orders(130, 160, (zq = none) => ({ zq }))))).toEqual([]);
  });

  test.each([
    ['its rename', (zq) => ({ zq })],
    ['its move into a list', (code) => ({ discounts: code ? [{ code }] : [] })],
    ['its move into an object', (code) => ({ coupon: null, promo: { code: code ?? null } })],
  ])('while %s is rolled out', async (_, spell) => {
    const { deliver } = await afterHistory(orders(1, 60));
    const outputs = await deliver(repeat(60, (n) => order(60 + n, n % 8 < 2 ? spell : undefined)));
    expect(outputs.length).toBeGreaterThan(45);
    expect(lossesIn(outputs)).toEqual([]);
  });
});

test('cents in one payload of five are stopped at the fourth, and euros go on', async () => {
  const { engine, send } = await startEngine({ contract: PAYMENTS });
  const results = [];
  for (const payload of payments(0, 100, (p, n) => (n >= 60 && n % 5 === 0 ? inCents(p) : p)))
    results.push(await send(payload));
  expect(await engine.listChanges()).toMatchObject([{ kind: 'unit', state: 'stopped', slipped: 1 }]);
  expect(results.slice(75).map(({ status }) => status)).toEqual(repeat(25, (n) => (n % 5 ? 'translated' : 'held')));
});

test.each([
  ['a long heading', 'Total of all that was paid, in the currency of the order, before any refunds', 0],
  ['the same word, spelt right', 'receiver', 50],
])('a key heals when it is renamed to %s', async (_, key, from) => {
  const { deliver } = await afterHistory(payments(0, 50, renamed('email', 'reciever')));
  expect(await deliver(payments(from, from + 50, renamed('email', key)))).toEqual(
    payments(from, from + 50, renamed('email', 'reciever')),
  );
});

test('a count that takes off as another dies out is no swap', async () => {
  const wave = (day) => Math.round(90 * Math.exp(-(day ** 2) / 60));
  const days = repeat(70, (n) => ({
    id: `day_${n}`,
    fading: wave(n - 22),
    rising: wave(n - 62),
  }));
  expect(await (await copying(days[0])).deliver(days)).toEqual(days);
});

test('a new unit is stopped although its numbers are rounded anew', async () => {
  const rate = (n) => 1 + Math.sin(n / 9) / 7;
  const { deliver } = await afterHistory(repeat(100, (n) => ({ id: `day_${n}`, rate: rate(n + 1) })));
  const percents = repeat(30, (n) => ({ id: `day_${100 + n}`, rate: Number((100 * rate(101 + n)).toFixed(4)) }));
  expect(await deliver(percents)).toEqual([]);
});
