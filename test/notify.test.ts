import { CloudEvent } from 'cloudevents';
import { expect, test } from 'vitest';
import { ORDERS, startGateway } from './support/gateway.js';
import { orders } from './support/load.js';
import { startReceiver, until } from './support/receiver.js';

const REVIEW = { [ORDERS.id]: { firstContact: 'review' } };

async function notifying(channel, { policy, ...options } = {}) {
  const chat = await startReceiver();
  const config = { publicUrl: 'https://gw.example', policy, notify: [{ url: `${chat.url}/secret-path`, ...channel }] };
  return { chat, gateway: await startGateway({ source: { split: true }, config, ...options }) };
}

test('a flood of holds is one CloudEvent, with a count, an age and a link', async () => {
  const { chat, gateway } = await notifying({ events: ['payload.held', 'rule.activated'] }, { policy: REVIEW });
  await gateway.send(orders(50));
  const [post] = await chat.got(1);
  const { rule } = await gateway.sendUntil('held', { id: 'late', amount: 10 });

  expect(post.headers['content-type']).toBe('application/cloudevents+json');
  expect(new CloudEvent(post.json()).validate()).toBe(true);
  expect(post.json()).toMatchObject({
    type: 'org.shiprtcl.payload.held',
    subject: ORDERS.id,
    data: { count: 50, ageSeconds: expect.any(Number), link: `https://gw.example/review/${encodeURIComponent(rule)}` },
  });

  await gateway.api(`/api/rules/${rule}/transition`, { state: 'active' });
  const types = (await chat.got(2)).map((request) => request.json().type);
  expect(types).toEqual(['org.shiprtcl.payload.held', 'org.shiprtcl.rule.activated']);
});

test('Slack is reminded while payloads stay held, also after a restart', async () => {
  const { chat, gateway } = await notifying(
    { format: 'slack', events: 'payload.held', remind: '200ms' },
    { policy: REVIEW },
  );
  await gateway.send(orders(2));
  await chat.got(1);
  await gateway.stop();
  const before = chat.accepted.length;
  await gateway.start();
  expect((await chat.got(before + 1)).at(-1).json().text).toMatch(
    /^Driftgate: 2 payloads held for review on orders\.v1, the first \d+s ago\. <https:\/\/gw\.example\/review\/.+\|Review>$/,
  );
});

test('a post that fails is made again with its count, and the URL is never logged', async () => {
  const receiver = await startReceiver(() => 400);
  const { chat, gateway } = await notifying(
    { events: 'delivery.exhausted', every: '50ms', headers: { 'x-key': 'k' } },
    { receiver },
  );
  chat.respond = () => 500;
  await gateway.send(orders(3));
  await until(() => gateway.log.includes('a notification was not posted'));
  chat.respond = () => 200;

  await until(() => chat.accepted.reduce((sum, request) => sum + request.json().data.count, 0) === 3);
  expect(chat.accepted[0].headers['x-key']).toBe('k');
  expect(chat.accepted[0].json().data.link).toBe('https://gw.example/messages?status=quarantined');
  expect(gateway.log).not.toContain('secret-path');
});
