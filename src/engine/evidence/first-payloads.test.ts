import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { createEngine } from '../engine.js';
import { createMemoryStore } from '../memory-store.js';

const repeat = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** An engine with a contract of one target, which the sender has under the same key at the root or in `data`. */
async function sender(key, type, store = createMemoryStore()) {
  const schema = { type: 'object', required: [key], properties: { [key]: { type } } };
  const alerts = [];
  const onEvent = (event) => event.type === 'dev.driftgate.value.drift' && alerts.push(event.data);
  const engine = await createEngine({ contracts: [{ id: 'things.v1', schema }], store, onEvent });
  const send = (body, scope) =>
    engine.process('things.v1', { body: JSON.stringify(body), mediaType: 'application/json', scope });
  return {
    engine,
    alerts,
    async sendAll(values, scope) {
      for (const value of values) expect((await send({ [key]: value }, scope)).status).toBe('translated');
    },
    async statusesOf(values) {
      const statuses = new Set();
      for (const value of values) statuses.add((await send({ [key]: value })).status);
      return [...statuses];
    },
    sendMoved: (value, scope) => send({ data: { [key]: value } }, scope),
  };
}

async function afterMove(key, values, moved) {
  const { sendAll, sendMoved } = await sender(key, typeof moved);
  await sendAll(values);
  return sendMoved(moved);
}

describe('a source that moved', () => {
  test.each([
    ['contact', 'ann@example.com', 'https://example.com/ann', 'is a URL, where it was an e-mail address'],
    ['created', 1700000000, 1700000000000, 'far larger'],
    ['created', '2024-01-05T10:00:00Z', '2024-01-05T10:00:00', 'without a zone'],
    ['date', '01/25/2024', '25/01/2024', 'day and month have changed places'],
    ['customer_id', 'cus_9Zy8Xw', 'acct_7Vu6Ts', 'another prefix'],
    ['order_id', '88120', '7d41b0e9-3a6c-4c63-a8f1-77b3e2d90c45', 'is a UUID'],
    ['order_id', 88120, 881200012345, 'far larger'],
    ['amount', 20.5, -20.5, 'is a negative number'],
    ['amount', 49.5, 4950, 'far larger'],
    ['amount', 49.5, 950, 'far larger'],
    ['amount', 4950, 49.5, 'far smaller'],
    ['duration', 45, 45000, 'far larger'],
  ])('is held when %s goes from %s to %s', async (key, before, after, reason) => {
    const { status, rule } = await afterMove(key, [before], after);
    expect([status, rule.state]).toEqual(['held', 'shadow']);
    expect(rule.objections).toEqual([expect.stringContaining(reason)]);
    // Ids and times have digits of their own.
    const told = JSON.stringify(rule).replaceAll(/rule_\w+|sha256:\w+|T[\d:]+\.\d+Z/g, '');
    expect(told).not.toContain(String(after));
  });

  test.each([
    ['amount', 20.5, 75],
    ['quantity', 2, 40],
    ['customer_id', 'cus_9Zy8Xw', 'cus_7Vu6Ts'],
    ['date', '01/25/2024', '02/03/2024'],
    ['title', 'Printer on fire', 'refund'],
  ])('is delivered when %s goes from %s to %s', async (key, before, after) => {
    expect((await afterMove(key, [before], after)).status).toBe('translated');
  });

  test('is judged more strictly by a longer past', async () => {
    expect((await afterMove('quantity', [2], 2.5)).status).toBe('translated');
    expect(
      (
        await afterMove(
          'quantity',
          repeat(60, (at) => 1 + at),
          2.5,
        )
      ).status,
    ).toBe('held');
  });

  test("is judged by its own scope's past", async () => {
    const { sendAll, sendMoved } = await sender('amount', 'number');
    await sendAll([49.5], 'dollars');
    await sendAll([4950], 'cents');
    expect((await sendMoved(5200, 'cents')).status).toBe('translated');
    expect((await sendMoved(5200, 'dollars')).status).toBe('held');
  });

  test('is judged by evidence from before a restart, which holds no value', async () => {
    const store = createMemoryStore();
    const saved = [];
    const first = await sender('customer_id', 'string', {
      ...store,
      evidence: {
        ...store.evidence,
        write: (...what) => saved.push(inspect(what, { depth: 9 })) && store.evidence.write(...what),
      },
    });
    await first.sendAll(['cust_9Zy8Xw']);
    await first.engine.close();
    expect(saved).toEqual([expect.not.stringMatching(/'cust'|cust_|9Zy8Xw/)]);
    expect((await (await sender('customer_id', 'string', store)).sendMoved('acct_7Vu6Ts')).status).toBe('held');
  });
});

describe('under an unchanged shape', () => {
  const dollars = (at) => 5.25 + ((at * 37) % 190);

  test.each([
    ['dollars become cents', 'amount', dollars, (at) => dollars(at) * 100, /about \d+ times larger/],
    ['sums turn negative', 'amount', dollars, (at) => -dollars(at), /a negative number/],
    [
      'seconds become milliseconds',
      'created',
      (at) => 1700000000 + at,
      (at) => 1700000000000 + at,
      /1,000 times larger/,
    ],
    ['ids get another prefix', 'customer_id', (at) => `cus_A${at}b`, (at) => `acct_A${at}b`, /another prefix/],
    ['addresses become ids', 'contact', (at) => `u${at}@example.com`, (at) => `usr_A${at}b`, /was an e-mail address/],
  ])('one alert is raised, and delivery stops, when %s', async (_, key, before, after, message) => {
    const { sendAll, statusesOf, alerts } = await sender(key, typeof before(0));
    await sendAll(repeat(100, before));
    expect(alerts).toEqual([]);
    expect(await statusesOf(repeat(100, after))).toEqual(['held']);
    expect(alerts).toMatchObject([{ target: `/${key}`, message: expect.stringMatching(message) }]);
  });

  test.each([
    ['a wide spread', repeat(600, (at) => Math.round(10 ** (((at * 37) % 50) / 10)) + 0.5)],
    [
      'one odd batch',
      [...repeat(100, dollars), ...repeat(3, (at) => 90000 + at), ...repeat(100, (at) => dollars(at) + 0.25)],
    ],
    ['steady growth', repeat(600, (at) => 10 + at)],
    ['a change before there is a past', [...repeat(5, dollars), ...repeat(40, () => 9000)]],
  ])('no alert is raised by %s', async (_, values) => {
    const { sendAll, statusesOf, alerts } = await sender('amount', 'number');
    await statusesOf(values);
    await sendAll(values);
    expect(alerts).toEqual([]);
  });
});
