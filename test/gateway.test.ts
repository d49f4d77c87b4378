import { CloudEvent } from 'cloudevents';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { APPENDIX_A } from './support/appendix-a.js';
import { describeEachDatabase } from './support/databases.js';
import { SIGNING_SECRET, startGateway } from './support/gateway.js';
import { until } from './support/receiver.js';

describeEachDatabase((create) => {
  test("gives Appendix A's rule and output, signed, and tells of it in CloudEvents", async () => {
    const { contract, payload, fields, output } = APPENDIX_A;
    const gateway = await startGateway({ contracts: [contract], env: (await create()).env });
    expect((await gateway.send(payload)).status).toBe(202);

    const [{ body, headers }] = await gateway.receiver.got(1);
    expect(new Webhook(SIGNING_SECRET).verify(body, headers)).toEqual(output);
    const { data: rule } = await gateway.api(`/api/rules/${headers['shiprtcl-rule']}`);
    expect(rule).toMatchObject({ state: 'active', source: headers['shiprtcl-fingerprint'] });
    expect(rule.fields).toEqual(fields);

    const events = await until(async () => {
      const { items } = (await gateway.api('/api/events')).data;
      return items.length >= 3 && items;
    });
    expect(events.map(({ type }) => type).reverse()).toEqual([
      'org.shiprtcl.drift.detected',
      'org.shiprtcl.rule.created',
      'org.shiprtcl.payload.translated',
    ]);
    for (const event of events) expect(new CloudEvent(event).validate()).toBe(true);
  });

  test('keeps the rules of two sources apart, unless their routes name one scope', async () => {
    const source = (scope) => ({ verify: 'none', routes: [{ contract: 'orders.v1', to: 'app', scope }] });
    const sources = { one: source(), two: source(), three: source('one') };
    const gateway = await startGateway({ config: { sources }, env: (await create()).env });
    const rules = [];
    for (const name of Object.keys(sources)) {
      const { data } = await gateway.send({ id: 'a', amount: 1 }, { source: name });
      rules.push((await gateway.outcome(data.id, 'delivered')).rule);
    }
    expect(rules[1]).not.toBe(rules[0]);
    expect(rules[2]).toBe(rules[0]);
  });
});

test('describes its routes in OpenAPI', async () => {
  const gateway = await startGateway();
  const { paths } = JSON.parse((await gateway.api('/api/openapi.json')).text);
  expect(Object.keys(paths)).toEqual(
    expect.arrayContaining([
      '/in/{source}',
      '/api/rules/{id}/transition',
      '/api/messages',
      '/api/files/{id}',
      '/v1/events',
    ]),
  );
});

test('masks a secret that a rule has renamed, in a message and in a dry run, until it is revealed', async () => {
  const gateway = await startGateway();
  const payload = { id: 'a', amount: 1, password: 'hunter2' };
  const fields = [
    { to: '/id', from: '/password' },
    { to: '/amount', from: '/amount' },
  ];
  const sample = { body: JSON.stringify(payload), mediaType: 'application/json' };
  await gateway.api('/api/rules', { contract: 'orders.v1', scope: 'shop', sample, fields });
  const { id, output } = await gateway.sendUntil('delivered', payload);

  expect(output).toEqual({ id: '[MASKED]', amount: 1 });
  expect((await gateway.api(`/api/messages/${id}/replay`, { dryRun: true })).text).not.toContain('hunter2');
  expect((await gateway.api(`/api/messages/${id}/reveal`, {})).data.output.id).toBe('hunter2');
});
