import { expect, onTestFinished, test, vi } from 'vitest';
import { CENTS, startEngine } from '../../../test/support/engine.js';

const ORDER = { id: 'o1', amount: 100 };
const word = (n) => `k${[...String(n)].map((digit) => 'qwxzjvkyuh'[digit]).join('')}`;

test('synthesis is limited per contract, and a postponed payload gets its rule a minute later', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const { send, emitted } = await startEngine({ policy: { synthesesPerMinute: 2 } });
  for (const scope of ['a', 'b']) await send(ORDER, { scope });

  const postponed = await send(ORDER, { scope: 'c' });
  expect(postponed).toMatchObject({ status: 'held', rule: null, retryAfterMs: 60_000 });
  expect(postponed.errors[0].message).toContain('synthesesPerMinute');
  expect(emitted('shape.flood')).toMatchObject([{ limit: 'synthesesPerMinute' }]);
  expect((await send(ORDER, { scope: 'a' })).status).toBe('translated');
  expect((await send({ ...ORDER, colour: 'red' }, { scope: 'a' })).status).toBe('translated');

  vi.setSystemTime(Date.now() + postponed.retryAfterMs);
  expect((await send(ORDER, { scope: 'c' })).status).toBe('translated');
});

test('a flood of harmless shapes is delivered, raises one alert, and is not stored', async () => {
  const { engine, send, write, emitted } = await startEngine({ policy: { newShapesPerMinute: 10 } });
  await write(ORDER, CENTS);
  for (let n = 0; n < 200; n++)
    expect((await send({ ...ORDER, [word(n)]: true })).output).toEqual({ id: 'o1', amount: 1 });
  expect(emitted('shape.flood')).toMatchObject([{ limit: 'newShapesPerMinute' }]);
  expect(emitted('drift.absorbed')).toHaveLength(10);
  expect((await engine.listRules()).items).toHaveLength(1);
});

test('a scope binds no more than maxShapes', async () => {
  const { send, emitted } = await startEngine({ policy: { maxShapes: 3 } });
  for (let n = 0; n < 6; n++) expect((await send({ ...ORDER, [word(n)]: true })).status).toBe('translated');
  expect(emitted('drift.absorbed')).toHaveLength(2);
  expect(emitted('shape.flood')).toMatchObject([{ limit: 'maxShapes' }]);
});

test('a full review queue postpones new rules until a person decides', async () => {
  const { engine, send } = await startEngine({ policy: { maxWaitingRules: 1, review: ['/amount'] } });
  const { rule } = await send(ORDER);
  const other = { order: ORDER };
  expect(await send(other)).toMatchObject({ status: 'held', rule: null });
  await engine.transition(rule.id, 'retired', 'ada');
  expect(await send(other)).toMatchObject({ status: 'held', rule: { state: 'shadow' } });
});

test('junk of many shapes waits behind one rule', async () => {
  const { engine, send } = await startEngine();
  for (let n = 0; n < 150; n++) expect((await send({ [word(n)]: { x: true } })).status).not.toBe('translated');
  expect((await engine.listRules()).items).toHaveLength(1);
  expect((await send(ORDER)).status).toBe('translated');
});
