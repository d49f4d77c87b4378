// Faults that users of other webhook products have reported, as a sender and a receiver would meet them.
// Those on signatures and batches are in providers.test.ts.
import { expect, test } from 'vitest';
import { startGateway } from './support/gateway.js';
import { gate, startReceiver, until } from './support/receiver.js';
import { preset } from './support/sources.js';

const XML = { headers: { 'content-type': 'application/xml' } };

function gatewayFor(properties, options) {
  const schema = { type: 'object', required: Object.keys(properties), properties };
  return startGateway({ contracts: [{ id: 'case.v1', schema }], ...options });
}

async function addXmlRule(gateway, body, fields) {
  const rule = { contract: 'case.v1', scope: 'shop', sample: { body, mediaType: 'application/xml' }, fields };
  expect((await gateway.api('/api/rules', { ...rule, state: 'active' })).error).toBeUndefined();
}

const bodiesOf = ({ receiver }) => receiver.requests.map((request) => request.json());

test('a field that moves into a nested list is held, and never guessed', async () => {
  const gateway = await gatewayFor({ id: { type: 'string' }, period_end: { type: 'integer' } });
  await gateway.sendUntil('delivered', { id: 's1', period_end: 1_800_000_000 });
  const items = (...ends) => ({ data: ends.map((end) => ({ period_end: end })) });
  await gateway.sendUntil('held', { id: 's2', items: items(1_800_000_000) });
  await gateway.sendUntil('held', { id: 's3', items: items(1_800_000_000, 1_900_000_000) });

  expect(bodiesOf(gateway)).toEqual([{ id: 's1', period_end: 1_800_000_000 }]);
  await until(async () => (await gateway.events('drift.detected')).length === 2);
});

test('a timestamp that changes its type gets a rule of its own, which gives the same instant', async () => {
  const gateway = await gatewayFor({ made: { type: 'integer' } });
  const first = await gateway.sendUntil('delivered', { made: 1_800_000_000 });
  const { id } = (await gateway.send({ made: '2027-01-15T08:00:00Z' })).data;
  const stopped = await until(async () => {
    const { data } = await gateway.api(`/api/messages/${id}`);
    return ['held', 'quarantined'].includes(data.outcome) && data;
  });

  const fields = [{ to: '/made', from: '/made', time: { from: 'rfc3339', to: 'unix-seconds' } }];
  expect(await gateway.api('/api/rules', { replaces: stopped.rule, fields })).toMatchObject({ error: undefined });
  expect((await gateway.outcome(id, 'delivered')).rule).not.toBe(first.rule);
  expect(bodiesOf(gateway)).toEqual([{ made: 1_800_000_000 }, { made: 1_800_000_000 }]);
});

test.each([
  ['integer', (digits) => `{"id":${digits}}`],
  ['string', (digits) => `{"id":"${digits}"}`],
])('big ids are distinct events, and keep every digit as %s', async (type, bodyOf) => {
  const gateway = await gatewayFor({ id: { type } }, { source: { id: '/id' } });
  const ids = ['9007199254740993', '9007199254740992', '1234567890123456789012'];
  for (const id of ids) await gateway.sendUntil('delivered', `{"id":${id}}`);
  expect(gateway.receiver.requests.map(({ body }) => body)).toEqual(ids.map(bodyOf));
  expect(gateway.receiver.requests.map(({ headers }) => headers['driftgate-sender-id'])).toEqual(ids);
});

test('a slow destination does not slow the answer, so a retry is one delivery', async () => {
  const { open, opened } = gate();
  const gateway = await startGateway({
    receiver: await startReceiver(() => opened),
    source: { verify: { scheme: 'slack', secret: 'demo-key' }, routes: [{ to: 'app' }] },
  });
  const { body, headers } = preset('slack').sign({ type: 'event_callback', event_id: 'Ev1' }, { now: Date.now() });
  expect((await gateway.send(body, { headers })).status).toBe(200);
  await until(() => gateway.receiver.requests.length === 1);
  expect((await gateway.send(body, { headers: { ...headers, 'x-slack-retry-num': '1' } })).status).toBe(200);

  open(200);
  await gateway.counted('delivered', 1);
  expect([(await gateway.api('/api/messages/count')).data.count, gateway.receiver.requests.length]).toEqual([1, 1]);
});

test('namespace prefixes make no difference', async () => {
  const gateway = await gatewayFor({ id: { type: 'string' } });
  await addXmlRule(gateway, '<o><id>1</id></o>', [{ to: '/id', from: '/o/id/0/#text' }]);
  await gateway.sendUntil('delivered', '<a:o xmlns:a="urn:demo"><a:id>7</a:id></a:o>', XML);
  await gateway.sendUntil('delivered', '<o xmlns="urn:demo"><id>7</id></o>', XML);
  expect(bodiesOf(gateway)).toEqual([{ id: '7' }, { id: '7' }]);
});

test('one child and several both give a list', async () => {
  const gateway = await gatewayFor({ line: { type: 'array', items: { type: 'string' } } });
  await addXmlRule(gateway, '<o><line>x</line></o>', [{ to: '/line', from: '/o/line', cast: 'string' }]);
  await gateway.sendUntil('delivered', '<o><line>A</line></o>', XML);
  await gateway.sendUntil('delivered', '<o><line>A</line><line>B</line></o>', XML);
  expect(bodiesOf(gateway)).toEqual([{ line: ['A'] }, { line: ['A', 'B'] }]);
});
