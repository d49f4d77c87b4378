import { expect, test } from 'vitest';
import { ORDERS, startGateway } from './support/gateway.js';
import { oneToOne, tally } from './support/load.js';
import { startReceiver, until } from './support/receiver.js';

const ORDER = { id: 'o1', amount: 4950 };
const IN_CENTS = [
  { to: '/id', from: '/id' },
  { to: '/amount', from: '/amount', scale: 0.01 },
];

/** Replaces the rule that delivered a message with one that reads cents. */
async function correct(gateway, { id, rule }) {
  await gateway.api(`/api/rules/${rule}/transition`, { state: 'retired' });
  const written = await gateway.api('/api/rules', {
    contract: ORDERS.id,
    scope: 'shop',
    message: id,
    fields: IN_CENTS,
    state: 'active',
  });
  expect(written.error).toBeUndefined();
}

test('a delivered message goes out again under the same id', async () => {
  const gateway = await startGateway();
  const { id } = await gateway.sendUntil('delivered', ORDER);
  expect((await gateway.api(`/api/messages/${id}/replay`, {})).data).toEqual({ count: 1 });
  const requests = await gateway.receiver.got(2);
  expect(tally(requests)).toEqual(oneToOne(1));
  expect(requests[1].headers).not.toHaveProperty('driftgate-supersedes');
});

test('a dry run shows a correction, which then gets a new id and names the old one', async () => {
  const gateway = await startGateway();
  const message = await gateway.sendUntil('delivered', ORDER);
  await correct(gateway, message);

  const dry = await gateway.cli('messages', 'replay', '--rule', message.rule, '--dry-run');
  expect(dry.stdout).toMatch(
    /to app under a new webhook-id\n {2}old .*4950.*\n {2}new .*49\.5.*\nWould replay 1 message\./,
  );
  expect(await gateway.outcome(message.id, 'delivered')).toMatchObject({ replays: 0, rule: message.rule });

  expect((await gateway.cli('messages', 'replay', '--rule', message.rule)).stdout).toBe('Replaying 1 message.\n');
  const [wrong, right] = await gateway.receiver.got(2);
  expect(right.json()).toEqual({ id: 'o1', amount: 49.5 });
  expect(right.headers['webhook-id']).not.toBe(wrong.headers['webhook-id']);
  expect(right.headers['driftgate-supersedes']).toBe(wrong.headers['webhook-id']);

  await gateway.outcome(message.id, 'delivered');
  await gateway.api(`/api/messages/${message.id}/replay`, {});
  const [, , again] = await gateway.receiver.got(3);
  for (const name of ['webhook-id', 'driftgate-supersedes']) expect(again.headers[name]).toBe(right.headers[name]);
});

test('a correction withdraws the wrong body that was still waiting', async () => {
  const receiver = await startReceiver((request) => (request.json().amount === 4950 ? 503 : 200));
  const gateway = await startGateway({ receiver, destination: { retry: ['1h'] } });
  const message = await gateway.sendUntil('pending', ORDER);
  await correct(gateway, message);
  await gateway.api(`/api/messages/${message.id}/replay`, {});
  const { deliveries } = await gateway.outcome(message.id, 'delivered');
  expect(deliveries.map(({ status }) => status)).toEqual(['withdrawn', 'delivered']);
});

test("an ignored message takes today's route", async () => {
  const gateway = await startGateway({ route: { event: 'paid' } });
  const { id } = await gateway.sendUntil('ignored', { ...ORDER, type: 'sent' });
  await gateway.stop();
  await gateway.start({
    config: { sources: { shop: { verify: 'none', routes: [{ contract: ORDERS.id, to: 'app' }] } } },
  });

  const { data } = await gateway.api('/api/messages/replay', { status: 'ignored', dryRun: true });
  expect(data).toMatchObject({ count: 1, items: [{ id, before: { status: 'ignored' }, to: ['app'] }] });
  expect((await gateway.api('/api/rules')).data.items).toEqual([]);

  await gateway.api('/api/messages/replay', { status: 'ignored' });
  expect((await gateway.outcome(id, 'delivered')).output).toEqual(ORDER);
});

test('a filter chooses by status, source and time, and must choose something', async () => {
  const source = { verify: 'none', routes: [{ to: 'app' }] };
  const gateway = await startGateway({
    receiver: await startReceiver(() => 400),
    config: { sources: { shop: source, other: source } },
  });
  const early = await gateway.sendUntil('quarantined', { id: 'early' });
  await until(() => Date.now() > Date.parse(early.receivedAt) + 1);
  const since = new Date().toISOString();
  await gateway.sendUntil('quarantined', { id: 'late' });
  await gateway.sendUntil('quarantined', { id: 'elsewhere' }, { source: 'other' });
  gateway.receiver.respond = () => 200;

  const replay = (filter) => gateway.api('/api/messages/replay', filter);
  expect((await replay({})).error.code).toBe('filter_required');
  expect((await replay({ state: 'quarantined' })).status).toBe(400);
  expect((await replay({ status: 'quarantined', source: 'shop', since })).data.count).toBe(1);
  await gateway.counted('delivered', 1);
  expect((await replay({ until: since })).data.count).toBe(1);
  await gateway.counted('delivered', 2);
  expect(gateway.receiver.accepted.map((request) => request.json().id)).toEqual(['late', 'early']);
  expect(await gateway.events('messages.replayed')).toMatchObject(
    Array(2).fill({ data: { count: 1, actor: 'admin' } }),
  );
});

test('the replay of a failed delivery leaves alone the destination that has it', async () => {
  const gateway = await startGateway({
    receiver: await startReceiver(({ url }) => (url === '/b' ? 400 : 200)),
    route: { to: ['a', 'b'] },
    config: ({ url }) => ({ destinations: { a: { url: `${url}/a` }, b: { url: `${url}/b` } } }),
  });
  const { id } = await gateway.sendUntil('quarantined', ORDER);
  await gateway.counted('pending', 0);
  gateway.receiver.respond = () => 200;
  await gateway.api('/api/messages/replay', { status: 'quarantined' });
  await gateway.outcome(id, 'delivered');
  expect(gateway.receiver.accepted.map(({ url }) => url)).toEqual(['/a', '/b']);
});

test('the command lists and shows messages, and refuses an unknown id', async () => {
  const gateway = await startGateway();
  const { id, deliveries } = await gateway.sendUntil('delivered', { ...ORDER, password: 'hunter2' });
  const [list, shown, revealed, unknown] = await Promise.all([
    gateway.cli('messages', 'list', '--status', 'delivered', '--since', '1h', '--json'),
    gateway.cli('messages', 'show', id),
    gateway.cli('messages', 'show', id, '--reveal'),
    gateway.cli('messages', 'replay', 'msg_0'),
  ]);
  expect(JSON.parse(list.stdout).items).toMatchObject([{ id, outcome: 'delivered' }]);
  expect(shown.stdout).toContain(`Delivery ${deliveries[0].id} to app: delivered`);
  expect([shown, revealed].map(({ stdout }) => stdout.includes('hunter2'))).toEqual([false, true]);
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('message_not_found') });
});
