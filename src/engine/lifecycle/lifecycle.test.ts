import { describe, expect, test } from 'vitest';
import { CENTS, ORDER_CONTRACT, startEngine } from '../../../test/support/engine.js';
import { createMemoryStore, fingerprint, toRuleDocument } from '../../index.js';
import { RULE_STATES } from '../rules/rule.js';
import { carryOver } from './carry-over.js';

const ORDER = { id: 'o1', amount: 100 };

test('any transition is permitted, and each names its actor', async () => {
  const { engine, send, events } = await startEngine();
  const { rule } = await send(ORDER);
  for (const from of RULE_STATES) {
    for (const to of RULE_STATES) {
      await engine.transition(rule.id, from, 'ada');
      expect((await engine.transition(rule.id, to, 'grace')).state).toBe(to);
      expect(events.at(-1).data).toMatchObject({ rule: rule.id, from, to, actor: 'grace' });
      expect((await engine.history(rule.id)).at(-1)).toMatchObject({ from, to, actor: 'grace' });
    }
  }
});

test('a paused rule holds its own shape, and those that it would absorb', async () => {
  const { engine, send, write } = await startEngine();
  const rule = await write(ORDER, CENTS);
  await engine.transition(rule.id, 'shadow', 'ada');
  for (const order of [ORDER, { ...ORDER, colour: 'red' }]) {
    expect(await send(order)).toMatchObject({ status: 'held', rule: { id: rule.id }, output: { amount: 1 } });
  }
});

test('a retired rule is kept, loses its aliases, and its mapping does not come back unattended', async () => {
  const { engine, send } = await startEngine();
  const { rule } = await send(ORDER);
  await send({ ...ORDER, colour: 'red' });
  await engine.transition(rule.id, 'retired', 'ada');
  const next = await send({ ...ORDER, colour: 'red' });
  expect(next).toMatchObject({ status: 'held', resolution: 'synthesized' });
  expect(next.rule.objections.join()).toContain(rule.id);
  expect((await engine.listRules({ states: ['retired'] })).items).toMatchObject([{ id: rule.id }]);

  await engine.transition(rule.id, 'active', 'ada');
  expect(await send({ ...ORDER, colour: 'red' })).toMatchObject({ status: 'translated', rule: { id: rule.id } });
});

test("a person's correction also reaches the shapes that the wrong rule absorbed or was repaired for", async () => {
  const { send, write } = await startEngine();
  const shapes = [ORDER, { ...ORDER, colour: 'red' }, { order_id: 'o1', amount: 100 }];
  for (const order of shapes) expect((await send(order)).output.amount).toBe(100);
  await write(ORDER, CENTS);
  for (const order of shapes) expect((await send(order)).output.amount).toBe(1);
});

test("an edited rule keeps refusing the fractions that the machine's cast refused", async () => {
  const contract = { id: 'stock', schema: { type: 'object', properties: { quantity: { type: 'integer' } } } };
  const { engine, send } = await startEngine({ contract });
  const { rule } = await send({ quantity: 1 });
  const edit = { replaces: rule.id, fields: rule.fields, actor: 'ada' };
  await engine.addRule('stock', edit);
  expect((await send({ quantity: 1.5 })).status).toBe('quarantined');
  await engine.addRule('stock', { ...edit, inferredCasts: [] });
  expect((await send({ quantity: 1.5 })).output).toEqual({ quantity: 2 });
});

test('a change needs a rule, a state and an actor', async () => {
  const { engine, write } = await startEngine();
  const { id } = await write(ORDER, CENTS);
  await expect(engine.transition('nope', 'active', 'ada')).rejects.toMatchObject({ code: 'rule_not_found' });
  await expect(engine.transition(id, 'on', 'ada')).rejects.toMatchObject({ code: 'invalid_state' });
  await expect(engine.transition(id, 'retired')).rejects.toMatchObject({ code: 'invalid_actor' });
  await expect(write(ORDER, [{ to: '/id', run: 'x' }])).rejects.toMatchObject({ code: 'invalid_rule' });
  await expect(write(ORDER, CENTS, { replaces: id, scope: 'other' })).rejects.toMatchObject({ code: 'invalid_rule' });
});

describe('rule documents', () => {
  const document = { contract: 'orders.v1', fields: CENTS, shape: fingerprint(ORDER).shape };
  const edited = { ...document, fields: [{ ...CENTS[0], scale: 0.1 }, CENTS[1]] };
  const startWith = async (store, file) => {
    const started = await startEngine({ store });
    return { ...started, rule: await started.engine.loadRule(file) };
  };

  test('give the same rule on every start, and in every store', async () => {
    const store = createMemoryStore();
    const first = await startWith(store, document);
    const second = await startWith(store, { ...document, shape: document.shape.toReversed() });
    expect([second.rule, second.events]).toEqual([first.rule, []]);
    expect((await startWith(createMemoryStore(), document)).rule.id).toBe(first.rule.id);
  });

  test('an edit replaces the rule, and a revert brings it back', async () => {
    const store = createMemoryStore();
    for (const [file, amount] of [
      [document, 1],
      [edited, 10],
      [document, 1],
    ]) {
      const { send, engine } = await startWith(store, file);
      expect((await send(ORDER)).output.amount).toBe(amount);
      expect((await engine.listRules({ states: ['active'] })).items).toHaveLength(1);
    }
  });

  test.each(['retired', 'shadow'])('never undo what a person made %s', async (state) => {
    const store = createMemoryStore();
    const first = await startWith(store, document);
    await first.engine.transition(first.rule.id, state, 'ada');
    for (const file of [document, { ...document, id: 'renamed' }]) {
      expect((await startWith(store, file)).rule).toMatchObject({ id: first.rule.id, state });
    }
  });

  test('an exported rule is recognised where it came from, and keeps its id elsewhere', async () => {
    const store = createMemoryStore();
    const { rule } = await (await startEngine({ store })).send(ORDER);
    for (const target of [store, createMemoryStore()]) {
      const { engine } = await startWith(target, toRuleDocument(rule));
      expect((await engine.listRules()).items).toMatchObject([{ id: rule.id, state: 'active', fields: rule.fields }]);
    }
  });

  test.each([
    ['a misspelt member', { ...document, feilds: [] }],
    ['no shape', { ...document, shape: undefined }],
    [
      'time under 0.1',
      { ...document, shiprtcl: '0.1', fields: [{ ...CENTS[1], time: { from: 'unix', to: 'rfc3339' } }] },
    ],
  ])('%s is refused', async (_, file) => {
    await expect(startWith(createMemoryStore(), file)).rejects.toMatchObject({ code: 'invalid_rule' });
  });
});

test('carrying a rule over lists what is open, changed and dropped, also inside lists', async () => {
  const lines = (properties) => ({ type: 'array', items: { type: 'object', properties } });
  const text = { type: 'string' };
  const { properties } = ORDER_CONTRACT.schema;
  const v1 = { id: 'v1', schema: { properties: { ...properties, note: text, lines: lines({ sku: text }) } } };
  const v2 = {
    id: 'v2',
    schema: {
      required: ['currency'],
      properties: {
        id: text,
        amount: { type: 'integer' },
        currency: text,
        note: text,
        lines: lines({ sku: text, size: text }),
      },
    },
  };
  const kept = [...CENTS, { to: '/lines', from: '/lines', each: [{ to: '/sku', from: '/sku' }] }];
  const { write } = await startEngine({ contract: v1 });
  const sample = { ...ORDER, email: 'a@b.co', currency: 'eur', lines: [{ sku: 's' }] };
  expect(carryOver(await write(sample, [...kept, { to: '/email', from: '/email' }]), v1, v2)).toEqual({
    fields: kept,
    open: [
      { target: '/currency', required: true, guess: '/currency' },
      { target: '/lines/~*/size', required: false, guess: null },
    ],
    changed: ['/amount'],
    dropped: ['/email'],
  });
});
