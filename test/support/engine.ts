import { onTestFinished } from 'vitest';
import { createEngine } from '../../src/index.js';

export const ORDER_CONTRACT = {
  id: 'orders.v1',
  schema: {
    type: 'object',
    required: ['id', 'amount'],
    properties: { id: { type: 'string' }, amount: { type: 'number', minimum: 0 }, email: { type: 'string' } },
  },
};

/** A person's rule for a sender who counts in cents. */
export const CENTS = [
  { to: '/amount', from: '/amount', scale: 0.01 },
  { to: '/id', from: '/id' },
];

export const json = (value) => ({ body: JSON.stringify(value), mediaType: 'application/json' });

/** An engine for one contract that lasts for one test, with the events that it has emitted. */
export async function startEngine({ contract = ORDER_CONTRACT, ...options } = {}) {
  const events = [];
  const engine = await createEngine({ contracts: [contract], onEvent: (event) => events.push(event), ...options });
  onTestFinished(() => engine.close());
  return {
    engine,
    events,
    send: (value, input) => engine.process(contract.id, { ...json(value), ...input }),
    write: (value, fields, rule) => engine.addRule(contract.id, { sample: json(value), fields, actor: 'ada', ...rule }),
    /** The data of the events whose type ends so. */
    emitted: (type) => events.filter((event) => event.type.endsWith(type)).map(({ data }) => data),
  };
}
