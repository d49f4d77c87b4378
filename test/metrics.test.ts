import { expect, test } from 'vitest';
import { ORDERS, startGateway } from './support/gateway.js';
import { startReceiver, until } from './support/receiver.js';

async function scrape(gateway) {
  const lines = (await gateway.api('/metrics')).text.split('\n').filter((line) => line.startsWith('driftgate_'));
  return Object.fromEntries(
    lines.map((line) => line.replace('driftgate_', '').split(' ')).map(([name, value]) => [name, Number(value)]),
  );
}

test('metrics count what happened, and measure what waits', async () => {
  const gateway = await startGateway({
    receiver: await startReceiver((request) => request.json().answer ?? 200),
    source: { routes: [{ event: 'order', contract: ORDERS.id, to: 'app' }, { to: 'app' }] },
    destination: { retry: ['1h'] },
    config: { policy: { [ORDERS.id]: { firstContact: 'review' } } },
  });
  const { rule } = await gateway.sendUntil('held', { type: 'order', id: 'o1', amount: 5 });
  await gateway.sendUntil('delivered', { answer: 200 });
  await gateway.send({ answer: 200 });
  await gateway.sendUntil('quarantined', { answer: 400 });
  await gateway.send({ answer: 503 });
  await until(async () => (await scrape(gateway))['delivery_duration_seconds_count{destination="app"}'] === 3);

  const metrics = await scrape(gateway);
  expect(metrics).toMatchObject({
    store_up: 1,
    'journey_events_total{outcome="accepted"}': 0,
    'messages_received_total{source="shop"}': 4,
    'duplicates_total{source="shop"}': 1,
    'translations_total{source="shop",status="translated"}': 3,
    'delivery_attempts_total{destination="app",result="delivered"}': 1,
    'delivery_attempts_total{destination="app",result="retry"}': 1,
    'messages_waiting{status="held"}': 1,
    'delivery_backlog{destination="app"}': 1,
    'deliveries_quarantined{destination="app"}': 1,
    'destination_up{destination="app"}': 1,
  });
  expect(metrics.oldest_hold_age_seconds).toBeGreaterThan(
    metrics['oldest_pending_delivery_age_seconds{destination="app"}'],
  );

  await gateway.api(`/api/rules/${rule}/transition`, { state: 'active' });
  await gateway.counted('delivered', 2);
  expect(await scrape(gateway)).toMatchObject({ oldest_hold_age_seconds: 0, 'messages_waiting{status="held"}': 0 });
});

test('health is open to anyone, metrics are not, and the log is JSON lines', async () => {
  const gateway = await startGateway();
  const answers = await Promise.all(['/healthz', '/readyz', '/metrics'].map((path) => fetch(gateway.url + path)));
  expect(answers.map(({ status }) => status)).toEqual([200, 200, 401]);
  const entries = gateway.log
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(entries).toContainEqual(expect.objectContaining({ level: 'info', route: '/metrics', status: 401 }));
});
