import { expect, onTestFinished, test } from 'vitest';
import { startReceiver, until } from '../../../test/support/receiver.js';
import { auditEvent } from '../../engine/events.js';
import { ALERTS } from './notice.js';
import { Notifier } from './notifier.js';

/** A notifier on a store that gives each turn once, and holds what the test puts in `waiting`. */
async function slackNotifier() {
  const chat = await startReceiver();
  const [turns, waiting] = [new Set(), []];
  const store = {
    takeTurn: async (name) => !turns.has(name) && Boolean(turns.add(name)),
    reports: { waiting: async () => [...waiting] },
  };
  const channel = { url: chat.url, format: 'slack', events: ALERTS, every: 1e6, remind: 1e6, headers: {} };
  const notifier = new Notifier(channel, store, () => 'https://gw.example', console);
  onTestFinished(() => notifier.stop());
  const texts = async (count) =>
    (await chat.got(count)).map((request) => request.json().text.replace(/, the first.*/, ''));
  return { notifier, turns, waiting, texts };
}

test('a hold is told although its turn came before its message was settled', async () => {
  const { notifier, turns, waiting, texts } = await slackNotifier();
  notifier.see(auditEvent('org.shiprtcl.payload.held', 'orders.v1', {}));
  notifier.start();
  await until(() => turns.size === 1);
  waiting.push({ status: 'held', contract: 'orders.v1', rule: 'r1', count: 3, oldestAt: Date.now() });
  expect(await texts(1)).toEqual(['Driftgate: 3 payloads held for review on orders.v1']);
});

test("a destination's last word is its present state, and a subject is no markup", async () => {
  const { notifier, texts } = await slackNotifier();
  for (const state of ['down', 'up', 'down']) notifier.see(auditEvent(`dev.driftgate.destination.${state}`, 'app', {}));
  notifier.see(auditEvent('org.shiprtcl.drift.detected', '<!channel>', {}));
  notifier.start();
  expect(await texts(2)).toEqual([
    'Driftgate: The destination app is down',
    'Driftgate: 1 new payload shape for &lt;!channel&gt;',
  ]);
});
