import { describe, expect, inject, test } from 'vitest';
import { fingerprint } from '../src/index.js';
import { CENTS } from './support/engine.js';
import { startGateway } from './support/gateway.js';
import { deferred, startModel } from './support/model.js';
import { createPostgresDatabase } from './support/postgres.js';
import { until } from './support/receiver.js';

const ORDER = { id: 'o1', amount: 100 };
const STRANGE = { id: 'SECRET', zorp: 31337, blick: 6 };
const ANSWER = [{ to: '/amount', from: '/zorp' }];

const ruleOf = (gateway, id) => until(async () => (await gateway.api(`/api/messages/${id}`)).data.rule);

test('a rule file is in force once the gateway is ready, and does not revive its retired rule', async () => {
  const files = { 'rule.json': { contract: 'orders.v1', fields: CENTS, shape: fingerprint(ORDER).shape } };
  const gateway = await startGateway({ files, config: { rules: ['rule.json'] } });
  const { rule, output } = await gateway.outcome((await gateway.send(ORDER)).data.id, 'delivered');
  expect(output).toEqual({ id: 'o1', amount: 1 });
  await gateway.api(`/api/rules/${rule}/transition`, { state: 'retired' });
  await gateway.stop();
  await gateway.start();
  expect((await gateway.api('/api/rules')).data.items).toMatchObject([{ id: rule, state: 'retired' }]);
});

test('while a model thinks, other messages are delivered; its answer then reaches those that waited', async () => {
  const answer = deferred();
  const model = await startModel(() => answer.promise);
  const gateway = await startGateway({ config: { model: model.settings } });
  const { id } = (await gateway.send(STRANGE)).data;
  await until(() => model.requests.length > 0);
  await gateway.outcome((await gateway.send(ORDER)).data.id, 'delivered');

  answer.resolve(ANSWER);
  await gateway.api(`/api/rules/${await ruleOf(gateway, id)}/transition`, { state: 'active' });
  expect((await gateway.outcome(id, 'delivered')).output).toEqual({ id: 'SECRET', amount: 31337 });
  expect(model.requests).toHaveLength(1);
  expect(model.requests[0].raw + gateway.log).not.toContain('SECRET');
});

test('messages past the limit on waiting rules are kept, and go on when there is room', async () => {
  const gateway = await startGateway({
    config: { policy: { 'orders.v1': { review: ['/amount'], maxWaitingRules: 1 } } },
  });
  const rule = await ruleOf(gateway, (await gateway.send(ORDER)).data.id);
  const { id } = (await gateway.send({ order: ORDER })).data;
  expect((await gateway.outcome(id, 'held')).rule).toBeNull();
  expect((await gateway.api('/api/events?type=dev.driftgate.shape.flood')).data.items).toHaveLength(1);
  await gateway.api(`/api/rules/${rule}/transition`, { state: 'active' });
  expect(await ruleOf(gateway, id)).not.toBe(rule);
});

const server = inject('postgresUrl');

describe.skipIf(!server)('on PostgreSQL', () => {
  test('two nodes ask the model once, and neither uses the rule once it is retired', async () => {
    const env = { DATABASE_URL: await createPostgresDatabase(server) };
    const model = await startModel(() => ANSWER);
    const config = { model: model.settings, policy: { 'orders.v1': { modelRules: 'auto' } } };
    const first = await startGateway({ env, config });
    const nodes = [first, await startGateway({ env, config, receiver: first.receiver })];
    const sendAll = (round) =>
      Promise.all(Array.from({ length: 20 }, (_, n) => nodes[n % 2].send({ ...STRANGE, id: `${round}-${n}` })));

    await sendAll('before');
    const [{ headers }] = await first.receiver.got(20);
    expect(model.requests).toHaveLength(1);
    expect((await first.api('/api/rules')).data.items).toHaveLength(1);

    await first.api(`/api/rules/${headers['shiprtcl-rule']}/transition`, { state: 'retired' });
    await sendAll('after');
    await first.counted('held', 20);
    expect(first.receiver.accepted).toHaveLength(20);
  });
});
