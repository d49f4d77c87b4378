import Stripe from 'stripe';
import { expect, test } from 'vitest';
import { ORDERS, startGateway } from './support/gateway.js';

/** A gateway with these routes, whose destinations `a`, `b` and `c` are paths of its one receiver. */
function routed(routes, source = {}) {
  return startGateway({
    source: { routes, ...source },
    config: ({ url }) => ({
      destinations: Object.fromEntries([...'abc'].map((name) => [name, { url: `${url}/${name}` }])),
    }),
  });
}

test('the first route that matches wins, and a message with none is kept', async () => {
  const gateway = await routed([
    { event: 'order.paid', to: 'a' },
    { event: ['order.*', '*.refund.*'], to: 'b' },
  ]);
  for (const type of ['order.paid', 'order.paid.late', 'card.refund.made'])
    await gateway.sendUntil('delivered', { type });
  for (const type of ['orders', 'Order.paid', 'refund', undefined]) await gateway.sendUntil('ignored', { type });
  expect(gateway.receiver.requests.map(({ url, headers }) => [url, headers['driftgate-event']])).toEqual([
    ['/a', 'order.paid'],
    ['/b', 'order.paid.late'],
    ['/b', 'card.refund.made'],
  ]);
});

test('a refund with the shape of a payment never meets the rule for payments', async () => {
  const gateway = await routed([{ event: 'payment', contract: ORDERS.id, to: 'a' }]);
  await gateway.sendUntil('delivered', { type: 'payment', id: '1', amount: 50 });
  await gateway.sendUntil('ignored', { type: 'refund', id: '2', amount: 50, reason: 'returned' });
  expect(gateway.receiver.requests.map((request) => request.json())).toEqual([{ id: '1', amount: 50 }]);
});

test('each of several destinations has its own delivery and fate', async () => {
  const gateway = await routed([{ contract: ORDERS.id, to: ['a', 'b', 'c'] }]);
  gateway.receiver.respond = ({ url }) => (url === '/b' ? 400 : 200);
  const { data } = await gateway.send({ id: 'o1', amount: 1 });
  await gateway.outcome(data.id, 'quarantined');
  await gateway.counted('pending', 0);

  const { deliveries } = await gateway.outcome(data.id, 'quarantined');
  expect(deliveries).toMatchObject([
    { destination: 'a', status: 'delivered' },
    { destination: 'b', status: 'quarantined' },
    { destination: 'c', status: 'delivered' },
  ]);
  const sent = gateway.receiver.requests.map(({ headers }) => headers['webhook-id']);
  expect(sent.sort()).toEqual(deliveries.map(({ id }) => id));
});

test('each element of a batch has its own route and fate', async () => {
  const gateway = await routed([{ event: 'order', contract: ORDERS.id, to: 'a' }], { split: '/events', id: '/id' });
  const order = (id, amount) => ({ type: 'order', id, amount });
  const { data } = await gateway.send({
    events: [order('1', 5), order('2', -5), { type: 'ping', id: '3' }, order('1', 5)],
  });
  const [good, bad, other, repeat] = data.messages;

  await gateway.outcome(good.id, 'delivered');
  await gateway.outcome(bad.id, 'quarantined');
  await gateway.outcome(other.id, 'ignored');
  expect(repeat).toEqual({ id: good.id, duplicate: true });
  expect(gateway.receiver.requests.map((request) => request.json())).toEqual([{ id: '1', amount: 5 }]);
});

test('a route without a contract forwards the bytes, with only the headers that it names', async () => {
  const routes = [
    { event: 'other', to: 'b', headers: ['X-Other'] },
    { to: 'a', headers: ['X-Vendor-Signature', 'X-Absent'] },
  ];
  const gateway = await routed(routes);
  const bytes = Buffer.from('name\r\nJos\xe9 \r\n', 'latin1');
  const headers = {
    'content-type': 'text/csv; charset=windows-1252',
    'x-vendor-signature': 't=1,v1=abc',
    'x-other': 'for another route',
    authorization: 'Bearer of-the-sender',
  };
  await gateway.sendUntil('delivered', bytes, { headers });

  const [request] = gateway.receiver.requests;
  expect(request.bytes).toEqual(bytes);
  expect(Object.keys(headers).map((name) => request.headers[name])).toEqual([
    headers['content-type'],
    't=1,v1=abc',
    undefined,
    undefined,
  ]);
  expect(request.headers).not.toHaveProperty('x-absent');
});

test("a Stripe handler's own check passes behind a forwarding route", async () => {
  const secret = 'whsec_demo';
  const gateway = await routed([{ to: 'a', headers: ['Stripe-Signature'] }], { verify: { scheme: 'stripe', secret } });
  const payload = '{\n  "id": "evt_1",\n  "type": "invoice.paid"\n}';
  const signature = Stripe.webhooks.generateTestHeaderString({ payload, secret });
  await gateway.sendUntil('delivered', payload, { headers: { 'stripe-signature': signature } });

  const [{ bytes, headers }] = gateway.receiver.requests;
  const check = (...rest) => Stripe.webhooks.constructEvent(bytes, headers['stripe-signature'], secret, ...rest);
  expect(check().id).toBe('evt_1');
  const tomorrow = Date.now() + 86_400_000;
  expect(() => check(undefined, undefined, tomorrow)).toThrow('tolerance');
  expect(check(30 * 86_400, undefined, tomorrow).id).toBe('evt_1');
});

test("a sender's text stays text in a header", async () => {
  const gateway = await routed([{ to: 'a' }], { id: '/id' });
  await gateway.sendUntil('delivered', { id: '50% \u{1F331}', type: 'größe' });
  expect(gateway.receiver.requests[0].headers).toMatchObject({
    'driftgate-sender-id': '50%25 %F0%9F%8C%B1',
    'driftgate-event': 'gr%C3%B6%C3%9Fe',
  });
});
