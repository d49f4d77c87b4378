import { expect, test } from 'vitest';
import { ORDERS, startGateway } from './support/gateway.js';
import { gate, startReceiver, until } from './support/receiver.js';

test('a discarded message keeps its reason, and is released only by a replay that names it', async () => {
  const gateway = await startGateway({ config: { policy: { [ORDERS.id]: { firstContact: 'review' } } } });
  const { id, rule } = await gateway.sendUntil('held', { id: 'test', amount: 5 });
  const real = await gateway.sendUntil('held', { id: 'real', amount: 5 });
  expect((await gateway.api(`/api/messages/${id}/discard`, { reason: ' ' })).status).toBe(400);
  const { stdout } = await gateway.cli('messages', 'discard', id, '--reason', 'a test order', '--actor', 'ada');
  expect(stdout).toBe('Discarded 1 message.\n');
  expect(await gateway.events('messages.discarded')).toMatchObject([{ data: { count: 1, actor: 'ada' } }]);

  await gateway.api(`/api/rules/${rule}/transition`, { state: 'active' });
  await gateway.outcome(real.id, 'delivered');
  for (const dryRun of [true, false]) {
    expect((await gateway.api('/api/messages/replay', { source: 'shop', dryRun })).data.count).toBe(1);
  }
  expect((await gateway.outcome(id, 'discarded')).reason).toBe('a test order');

  await gateway.api(`/api/messages/${id}/replay`, {});
  expect((await gateway.outcome(id, 'delivered')).reason).toBeNull();
});

test('a discard ends the retries of a delivery in flight, and leaves what was delivered', async () => {
  const { open, opened } = gate();
  const gateway = await startGateway({
    receiver: await startReceiver((request) => (request.json().id === 'stuck' ? opened : 200)),
  });
  const delivered = await gateway.sendUntil('delivered', { id: 'fine', amount: 5 });
  const { id } = await gateway.sendUntil('pending', { id: 'stuck', amount: 5 });
  await until(() => gateway.receiver.requests.length === 2);
  expect((await gateway.api('/api/messages/discard', { source: 'shop', reason: 'moved' })).data.count).toBe(1);

  open(503);
  const delivery = await until(async () =>
    (await gateway.outcome(id, 'discarded')).deliveries.find(({ history }) => history.length > 0),
  );
  expect(delivery).toMatchObject({ status: 'withdrawn', nextAttemptAt: null });
  await gateway.outcome(delivered.id, 'delivered');
});
