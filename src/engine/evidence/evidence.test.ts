import { describe, expect, test } from 'vitest';
import { json, startEngine } from '../../../test/support/engine.js';
import { inCents, PAYMENTS, payment, payments, renamed } from '../../../test/support/stream.js';
import { createMemoryStore } from '../memory-store.js';

const FIELDS = Object.keys(payment(0)).map((key) => ({ to: `/${key}`, from: `/${key}` }));

/** An engine with a person's rule, which has delivered these payloads. */
async function afterHistory(history = payments(0, 50), options = {}, fields = FIELDS) {
  const started = await startEngine({ contract: PAYMENTS, ...options });
  const sendAll = async (payloads, input) => {
    const results = [];
    for (const payload of payloads) results.push(await started.send(payload, input));
    return results;
  };
  const rule = await started.write(history[0], fields);
  await sendAll(history);
  return { ...started, sendAll, rule };
}

const delivered = (results) => results.flatMap(({ status, output }) => (status === 'translated' ? output : []));

describe('a rename to an unrelated name', () => {
  test('waits, and heals when the same records have come again', async () => {
    const { engine, sendAll } = await afterHistory();
    const changed = payments(0, 20, renamed('amount', 'zq'));
    const results = await sendAll(changed);
    expect(results[0]).toMatchObject({ status: 'held', waiting: true, output: payment(0) });
    expect(results.at(-1)).toMatchObject({ status: 'translated', output: payment(19) });
    expect(delivered(await sendAll(changed))).toEqual(payments(0, 20));
    const [finding] = await engine.findings(results.at(-1).rule.id);
    expect(finding).toMatchObject({ target: '/amount', previous: '/amount', source: '/zq', isProven: true });
    expect(finding.sentences[0]).toMatch(/^\/zq is equal to the old \/amount in (\d+) of \1 records seen before\.$/);
  });

  test('heals on new records if they have the same vocabulary, or if the field was written twice', async () => {
    const { sendAll } = await afterHistory(payments(0, 50).concat(payments(50, 70, (p) => ({ ...p, zq: p.amount }))));
    const changed = payments(70, 120, (p) => renamed('status', 'k7')(renamed('amount', 'zq')(p)));
    await sendAll(changed);
    expect(delivered(await sendAll(changed))).toEqual(payments(70, 120));
  });

  test('of an optional field loses no value', async () => {
    const sparse = ({ email, ...rest }, n) => (n % 3 === 0 ? { ...rest, email } : rest);
    const { sendAll } = await afterHistory(payments(0, 60, sparse));
    const changed = payments(0, 60, sparse).map((p) => (p.email ? renamed('email', 'zq')(p) : p));
    const first = await sendAll(changed);
    expect(first[0]).toMatchObject({ status: 'held', waiting: true });
    expect(delivered(await sendAll(changed))).toEqual(payments(0, 60, sparse));
  });

  test('counts a payload once, however often it is offered', async () => {
    const { sendAll } = await afterHistory();
    expect(delivered(await sendAll(Array(30).fill(renamed('amount', 'zq')(payment(1)))))).toEqual([]);
  });

  test.each([
    ['another measure', (p) => renamed('amount', 'cost', (amount) => Math.round(amount * 83) / 100)(p)],
    ['one part of the sum', (p, n) => renamed('amount', 'zq', (amount) => (n % 2 ? amount : amount - 3))(p)],
  ])('is not taken for %s', async (_, change) => {
    const { sendAll } = await afterHistory();
    expect(delivered(await sendAll(payments(0, 50, change)))).toEqual([]);
  });

  test('offers a conversion, which only a person activates', async () => {
    const { engine, sendAll } = await afterHistory();
    const results = await sendAll(payments(0, 30, (p) => renamed('amount', 'zq')(inCents(p))));
    expect(delivered(results)).toEqual([]);
    expect(await engine.findings(results.at(-1).rule.id)).toMatchObject([
      { conversion: { kind: 'scale', scale: 0.01 } },
    ]);
  });

  test.each([
    ['translated', (amount) => amount],
    ['held', (amount) => amount * 1000],
  ])("is %s when a trusted model's choice meets the past", async (status, convert) => {
    const synthesizer = { synthesize: () => [{ to: '/amount', from: '/zq' }] };
    const { send } = await afterHistory(undefined, { synthesizer, policy: { modelRules: 'auto' } });
    expect(await send(renamed('amount', 'zq', convert)(payment(50)))).toMatchObject({ status });
  });

  test('never overrides a review', async () => {
    const { sendAll } = await afterHistory(undefined, { policy: { review: ['/amount'] } });
    const results = await sendAll(payments(0, 30, renamed('amount', 'zq')));
    expect(results.map(({ status, waiting }) => [status, waiting])).toEqual(Array(30).fill(['held', undefined]));
  });

  test("takes no evidence from another scope's payloads", async () => {
    const { sendAll, write } = await afterHistory();
    await write(payment(0), FIELDS, { scope: 'other' });
    await sendAll(payments(100, 110), { scope: 'other' });
    expect(delivered(await sendAll(payments(0, 30, renamed('amount', 'zq')), { scope: 'other' }))).toEqual([]);
  });

  test("heals a table's column on the first file", async () => {
    const properties = { rows: { type: 'array', items: PAYMENTS.schema } };
    const contract = { id: 'files.v1', schema: { type: 'object', required: ['rows'], properties } };
    const { engine } = await startEngine({ contract });
    const send = (rows) => {
      const body = [Object.keys(rows[0]), ...rows.map(Object.values)].join('\n');
      return engine.process(contract.id, { body, mediaType: 'text/csv' });
    };
    expect(await send(payments(0, 40))).toMatchObject({ status: 'translated' });
    const healed = await send(payments(5, 45, renamed('amount', 'zq')));
    expect(healed).toMatchObject({ status: 'translated', output: { rows: payments(5, 45) } });
    const cents = await send(payments(50, 90, (p) => renamed('amount', 'zq')(inCents(p))));
    expect(cents).toMatchObject({ status: 'held', change: expect.any(String) });
  });
});

test('one page of a list is enough to prove a rename', async () => {
  const properties = { data: { type: 'array', items: PAYMENTS.schema } };
  const { send } = await startEngine({ contract: { id: 'pages.v1', schema: { type: 'object', properties } } });
  expect(await send({ object: 'list', data: payments(0, 20) })).toMatchObject({ status: 'translated' });
  const healed = await send({ object: 'list', data: payments(0, 20, renamed('amount', 'zq')) });
  expect(healed).toMatchObject({ status: 'translated', output: { data: payments(0, 20) } });
});

describe('a change of meaning', () => {
  test.each([
    ['unit', inCents, 0],
    ['swap', (p) => ({ ...p, status: p.email, email: p.status }), 0],
    ['gone', ({ email: _, ...rest }) => rest, 0],
    ['gone', (p) => ({ ...p, email: null }), 0],
    ['frozen', (p) => ({ ...p, amount: 0 }), 1],
    ['prefix', (p, n) => ({ ...p, id: `txn_${n}` }), 0],
    ['dayAndMonth', (p) => ({ ...p, paidOn: p.paidOn.replace(/(\d+)\/(\d+)/, '$2/$1') }), 2],
  ])('stops delivery, and is told once: %s', async (kind, change, slipped) => {
    const { engine, sendAll, emitted } = await afterHistory();
    const changed = payments(50, 80, change);
    const results = await sendAll(changed);
    expect(delivered(results).length).toBeLessThanOrEqual(slipped);
    expect(results.at(-1)).toMatchObject({ status: 'held', change: expect.any(String) });
    expect(delivered(await sendAll(changed)).length).toBeLessThanOrEqual(slipped);
    expect(emitted('value.drift')).toHaveLength(1);
    expect(await engine.listChanges()).toMatchObject(Array(kind === 'swap' ? 2 : 1).fill({ kind, state: 'stopped' }));
  });

  const times = (factor) => renamed('amount', 'amount', (amount) => Math.round(amount * factor * 1000) / 1000);

  test.each([
    [2.20462, 0.45359237],
    [1.60934, 1 / 1.609344],
    [10, 0.1],
    [1.19, 1 / 1.19],
    [1.07, 1 / 1.07],
    [0.91743, 1.09],
    [1.08421, undefined],
  ])('is found in the same records, by a factor of %d', async (factor, scale) => {
    const { engine, sendAll } = await afterHistory();
    const changed = payments(0, 30, times(factor));
    expect(delivered(await sendAll(changed))).toHaveLength(1);
    const [change] = await engine.listChanges();
    expect(change).toMatchObject({ kind: 'factor', state: 'stopped', slipped: 1 });
    expect(change.conversion?.scale).toEqual(scale && expect.closeTo(scale, 8));
    await engine.acceptChange(change.id, 'ada');
    expect(delivered(await sendAll(payments(0, 50, times(factor))))).toHaveLength(50);
  });

  test('is found in the same records, when two fields that look alike change places', async () => {
    const named = (p, n) => ({ ...p, status: `Name ${(n * 37) % 997}x`, email: `Name ${(n * 53) % 991}y` });
    const { engine, sendAll } = await afterHistory(payments(0, 50, named));
    const changed = payments(0, 30, named).map((p) => ({ ...p, status: p.email, email: p.status }));
    expect(delivered(await sendAll(changed)).length).toBeLessThanOrEqual(1);
    expect(await engine.listChanges()).toMatchObject(Array(2).fill({ kind: 'swap', state: 'stopped' }));
  });

  test('is not the same records with sums that follow an exchange rate, or changed each in its own way', async () => {
    const { sendAll } = await afterHistory();
    expect(delivered(await sendAll(payments(0, 50, times(1.02))))).toHaveLength(50);
    const edited = payments(0, 50, (p, n) => ({ ...p, amount: payment(n + 100).amount }));
    expect(delivered(await sendAll(edited))).toHaveLength(50);
  });

  test('is not the next group of a sorted series', async () => {
    const sizes = [27_657_204, 7_323_194, 910_465_317, 4_111_873];
    const sorted = payments(0, 44, (p, n) => {
      const group = Math.floor(n / 11);
      return { ...p, status: `land ${group}`, amount: Math.round(sizes[group] * 1.03 ** (n % 11)) };
    });
    const { sendAll } = await afterHistory(sorted.slice(0, 1));
    // The third group begins a hundred times above the end of the second, so its first records wait for the next.
    await sendAll(sorted);
    expect(delivered(await sendAll(sorted))).toEqual(sorted);
  });

  test('is not one odd value, which goes out after the next ones', async () => {
    const { engine, send, sendAll, emitted } = await afterHistory();
    const large = { ...payment(50), amount: 12_537 };
    expect(await send(large)).toMatchObject({ status: 'held', waiting: true });
    expect(await send(large)).toMatchObject({ status: 'held', waiting: true });
    expect(delivered(await sendAll(payments(51, 54)))).toEqual(payments(51, 54));
    expect([emitted('evidence.gathered').length, emitted('value.drift').length]).toEqual([1, 0]);
    expect(await send(large)).toMatchObject({ status: 'translated' });
    expect(await engine.listChanges()).toEqual([]);
  });

  test('is not growth, nor the first few payloads of a newcomer', async () => {
    const { sendAll } = await afterHistory([payment(0)]);
    const amounts = [5, 5000, 0.5, ...Array.from({ length: 150 }, (_, n) => Math.round(1.08 ** n * 1000) / 100)];
    expect(delivered(await sendAll(amounts.map((amount, n) => ({ ...payment(n + 1), amount }))))).toHaveLength(153);
  });

  test('is found in the input of a computed field, and behind a default', async () => {
    const fields = [
      { to: '/id', from: '/id' },
      { to: '/status', from: '/status', default: 'settled' },
      { to: '/amount', expr: 'sum + 1.0', with: [{ to: '/sum', from: '/amount' }] },
    ];
    const { sendAll } = await afterHistory(undefined, {}, fields);
    expect(delivered(await sendAll(payments(50, 56, inCents)))).toEqual([]);
    expect(delivered(await sendAll(payments(56, 62, ({ status: _, ...rest }) => rest)))).toEqual([]);
  });

  test('is stopped for a busy sender too, most of whose payloads only get a glance', async () => {
    const { sendAll } = await afterHistory(payments(0, 1100));
    expect(delivered(await sendAll(payments(1100, 1120, inCents)))).toEqual([]);
  });

  test('ends when a person accepts it, and the way back is a change again', async () => {
    const { engine, sendAll, emitted } = await afterHistory();
    const cents = payments(50, 90, inCents);
    const { change } = (await sendAll(cents)).at(-1);
    expect(await engine.acceptChange(change, 'ada')).toMatchObject({ conversion: { scale: 0.01 }, slipped: 0 });
    expect(delivered(await sendAll(cents))).toEqual(cents);
    expect(emitted('change.accepted')).toMatchObject([{ change, actor: 'ada' }]);
    await expect(engine.acceptChange(change, 'ada')).rejects.toMatchObject({ code: 'change_not_found' });
    expect(delivered(await sendAll(payments(90, 100)))).toEqual([]);
  });

  test('ends when a person corrects the rule', async () => {
    const { engine, sendAll, rule } = await afterHistory();
    const cents = payments(50, 60, inCents);
    await sendAll(cents);
    const fields = FIELDS.map((field) => (field.to === '/amount' ? { ...field, scale: 0.01 } : field));
    await engine.addRule(PAYMENTS.id, { replaces: rule.id, fields, actor: 'ada' });
    expect(delivered(await sendAll(cents))).toEqual(payments(50, 60));
    expect(await engine.listChanges()).toEqual([]);
  });

  test('keeps holding what it held when the sender goes back, and when its past has expired', async () => {
    const store = createMemoryStore();
    const { engine, sendAll } = await afterHistory(undefined, { store });
    await sendAll(payments(50, 60, inCents));
    expect(delivered(await sendAll(payments(60, 70))).length).toBeGreaterThan(5);
    await engine.pruneEvidence(Date.now() + 1);
    const restarted = await startEngine({ contract: PAYMENTS, store });
    expect(await restarted.send(inCents(payment(51)))).toMatchObject({ status: 'held' });
  });

  test('shows in a preview, which keeps nothing', async () => {
    const { engine, sendAll } = await afterHistory();
    for (const payload of payments(50, 60, inCents)) await engine.preview(PAYMENTS.id, json(payload));
    expect(await engine.listChanges()).toEqual([]);
    await sendAll(payments(50, 60, inCents));
    expect(await engine.preview(PAYMENTS.id, json(inCents(payment(61))))).toMatchObject({ status: 'held' });
  });
});

test("one person's payloads can be erased, and then prove nothing", async () => {
  const { engine, send } = await afterHistory();
  expect(await engine.eraseEvidence(['Marker7@example.com'])).toBe(1);
  const { rule } = await send(renamed('amount', 'zq')(payment(7)));
  expect(JSON.stringify(await engine.findings(rule.id))).not.toContain('in 1 of 1 records seen before');
});

test('a required object that is sent empty is delivered empty, and is not taken for a change', async () => {
  const meta = { type: 'object', properties: { note: { type: 'string' } } };
  const schema = { type: 'object', required: ['id', 'meta'], properties: { id: { type: 'string' }, meta } };
  const { send } = await startEngine({ contract: { id: 'notes.v1', schema } });
  for (const [n, sent] of [{}, { note: 'Gift' }, {}].entries()) {
    const payload = { id: `n${n}`, meta: sent };
    expect(await send(payload)).toMatchObject({ status: 'translated', output: payload });
  }
});
