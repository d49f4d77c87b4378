import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { SIGNING_SECRET, startGateway } from './support/gateway.js';
import { oneToOne, orders, tally } from './support/load.js';
import { gate, NEVER, startReceiver, until } from './support/receiver.js';

const ORDER = { id: 'o1', amount: 5 };

/** A gateway whose receiver gives these answers in turn, and then 200. */
async function answering(answers, destination) {
  return startGateway({ receiver: await startReceiver(() => answers.shift() ?? 200), destination });
}

const historyOf = ({ deliveries: [{ history }] }) => history.map(({ httpStatus, error }) => [httpStatus, error]);

test('a delivery is signed with each secret, and says where it came from', async () => {
  const next = `whsec_${btoa('the next secret, just as long...')}`;
  const gateway = await startGateway({
    destination: { secret: [SIGNING_SECRET, next], headers: { 'X-Api-Key': 'k' } },
  });
  const message = await gateway.sendUntil('delivered', { ...ORDER, type: 'paid' }, { headers: { 'webhook-id': 'm1' } });

  const [{ body, headers }] = gateway.receiver.requests;
  for (const secret of [SIGNING_SECRET, next]) expect(new Webhook(secret).verify(body, headers)).toEqual(ORDER);
  expect(headers).toMatchObject({
    'content-type': 'application/json',
    'x-api-key': 'k',
    'webhook-id': message.deliveries[0].id,
    'driftgate-message-id': message.id,
    'driftgate-source': 'shop',
    'driftgate-event': 'paid',
    'driftgate-sender-id': 'm1',
    'driftgate-received-at': message.receivedAt,
    'shiprtcl-fingerprint': message.fingerprint,
    'shiprtcl-rule': message.rule,
  });
});

test('failures are retried on the schedule under one id, and each attempt is recorded', async () => {
  const gateway = await answering([500, 429, 503], { retry: ['20ms', '100ms', '200ms'] });
  const message = await gateway.sendUntil('delivered', ORDER);
  expect(historyOf(message)).toEqual([
    [500, 'server_error'],
    [429, 'throttled'],
    [503, 'server_error'],
    [200, null],
  ]);

  const { requests } = gateway.receiver;
  expect(tally(requests)).toEqual(oneToOne(1));
  expect(requests[3].at - requests[2].at).toBeGreaterThanOrEqual(199);
});

test('Retry-After puts the next attempt off, also through a restart', async () => {
  const gateway = await answering([{ status: 429, headers: { 'retry-after': '3600' } }]);
  const { id } = (await gateway.send(ORDER)).data;
  const nextAttempt = async () => (await gateway.outcome(id, 'pending')).deliveries[0].nextAttemptAt;
  const planned = await until(nextAttempt);
  expect(Date.parse(planned) - gateway.receiver.requests[0].at).toBeGreaterThanOrEqual(3_599_999);

  await gateway.stop();
  await gateway.start();
  await gateway.sendUntil('delivered', { id: 'o2', amount: 5 });
  expect([await nextAttempt(), gateway.receiver.requests.length]).toEqual([planned, 2]);
});

test('a destination that hangs is given up on at the time-out, and tried again', async () => {
  const gateway = await answering([NEVER], { timeout: '1s', retry: Array(20).fill('20ms') });
  const message = await gateway.sendUntil('delivered', ORDER);
  expect(historyOf(message)[0]).toEqual([null, 'timeout']);
  expect(tally(gateway.receiver.requests)).toEqual(oneToOne(1));
});

test('a redirect is a failure and is not followed, and the last failure ends in quarantine', async () => {
  const gateway = await answering([302, 307, 308].map((status) => ({ status, headers: { location: '/login' } })));
  const message = await gateway.sendUntil('quarantined', ORDER);
  expect(historyOf(message)).toEqual([302, 307, 308].map((status) => [status, 'redirect']));
  expect(gateway.receiver.requests.map(({ url }) => url)).toEqual(['/hooks', '/hooks', '/hooks']);

  const event = await until(async () => (await gateway.events('delivery.exhausted'))[0]);
  expect(event).toMatchObject({ subject: 'orders.v1', data: { message: message.id, attempts: 3, error: 'redirect' } });
});

test('a payload that the destination refuses blocks no other, and can be replayed', async () => {
  const gateway = await answering([400]);
  const refused = await gateway.sendUntil('quarantined', ORDER);
  await gateway.sendUntil('delivered', { id: 'o2', amount: 5 });
  await gateway.api(`/api/messages/${refused.id}/replay`, {});
  expect(historyOf(await gateway.outcome(refused.id, 'delivered'))).toEqual([
    [400, 'refused'],
    [200, null],
  ]);
});

test('a success counts, however large its body', async () => {
  const gateway = await answering([{ status: 200, body: Buffer.alloc(4 * 2 ** 20) }]);
  expect(historyOf(await gateway.sendUntil('delivered', ORDER))).toEqual([[200, null]]);
});

test('no more requests are in flight than the concurrency allows', async () => {
  const { open, opened } = gate();
  const gateway = await startGateway({
    receiver: await startReceiver(() => opened),
    destination: { concurrency: 3, timeout: '5m' },
  });
  await Promise.all(orders(12).map((order) => gateway.send(order)));
  await gateway.counted('pending', 12);
  await until(() => gateway.receiver.requests.length >= 3);
  await gateway.sendUntil('pending', { id: 'last', amount: 10 });
  expect(gateway.receiver.requests).toHaveLength(3);

  open(200);
  await gateway.counted('delivered', 13);
  expect(gateway.receiver.requests).toHaveLength(13);
});
