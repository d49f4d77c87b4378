import { CloudEvent } from 'cloudevents';
import { expect, test } from 'vitest';
import { describeEachDatabase } from './support/databases.js';
import { startGateway } from './support/gateway.js';

const REVIEW = { policy: { 'orders.v1': { review: ['/amount'] } } };
const CENTS = [
  { to: '/id', from: '/id' },
  { to: '/amount', from: '/amount', scale: 0.01 },
];

async function holding(bodies, options = {}) {
  const gateway = await startGateway({ config: REVIEW, ...options });
  const ids = [];
  for (const body of bodies) ids.push((await gateway.send(body)).data.id);
  await gateway.counted('received', 0);
  const [rule] = (await gateway.api('/api/rules')).data.items;
  return { gateway, ids, rule };
}

const delivered = async (gateway, count) =>
  (await gateway.receiver.got(count)).map((request) => request.json()).sort((a, b) => a.id.localeCompare(b.id));

describeEachDatabase((create) => {
  test('shapes with one mapping wait behind one rule, and one approval releases them all', async () => {
    const bodies = ['red', 'green', 'blue'].map((key, n) => ({ id: `o${n}`, amount: n, [key]: true }));
    const { gateway, rule } = await holding(bodies, { env: (await create()).env });
    expect((await gateway.api('/api/rules?state=shadow,proposed')).data.items).toMatchObject([
      { id: rule.id, scope: 'shop', state: 'shadow', waiting: 3 },
    ]);

    const headers = { 'driftgate-actor': 'ada' };
    const change = { state: 'active', reason: 'Checked.' };
    const moved = await gateway.api(`/api/rules/${rule.id}/transition`, change, { headers });
    expect(moved.data).toMatchObject({ state: 'active', released: 3 });
    expect(await delivered(gateway, 3)).toEqual(bodies.map(({ id, amount }) => ({ id, amount })));
    expect((await gateway.api(`/api/rules/${rule.id}`)).data.history).toMatchObject([
      { from: null, to: 'shadow', actor: 'policy' },
      { from: 'shadow', to: 'active', actor: 'ada', reason: 'Checked.' },
    ]);
  });

  test('events are filtered and paged, and each is a CloudEvent', async () => {
    const { gateway, rule } = await holding([{ id: 'o1', amount: 1 }], { env: (await create()).env });
    const types = async (query) => (await gateway.api(`/api/events?${query}`)).data.items.map(({ type }) => type);
    expect(await types(`rule=${rule.id}`)).toEqual(['org.shiprtcl.payload.held', 'org.shiprtcl.rule.created']);
    expect(await types('type=org.shiprtcl.drift.detected&since=1h')).toHaveLength(1);
    expect(await types('subject=other')).toEqual([]);
    expect(await types('since=2999-01-01')).toEqual([]);

    const first = (await gateway.api('/api/events?subject=orders.v1&limit=2')).data;
    expect(await types(`subject=orders.v1&cursor=${first.nextCursor}`)).toEqual(['org.shiprtcl.drift.detected']);
    for (const event of first.items) expect(new CloudEvent(event).validate()).toBe(true);
  });
});

test("a person's rule is previewed, and then takes the waiting rule's place", async () => {
  const { gateway, rule } = await holding([
    { id: 'o1', amount: 4950 },
    { id: 'o2', amount: -100 },
    { id: 'o3', amount: 100, note: 'gift' },
  ]);
  const preview = (await gateway.api('/api/rules/preview', { rule: rule.id, fields: CENTS, limit: 2 })).data;
  expect(preview.totals).toEqual({ tried: 3, passed: 2, failed: 1, waiting: 3 });
  expect(preview.items).toMatchObject([
    { status: 'quarantined', payload: { id: 'o2' }, errors: [{ path: '/amount' }] },
    { status: 'translated', output: { id: 'o3', amount: 1 } },
  ]);
  const few = await gateway.api('/api/rules/preview', { rule: rule.id, tries: 1 });
  expect(few.data.totals).toMatchObject({ tried: 1, waiting: 3 });
  expect((await gateway.api('/api/rules')).data.items).toHaveLength(1);

  const added = (await gateway.api('/api/rules', { replaces: rule.id, fields: CENTS })).data;
  expect(added).toMatchObject({ state: 'active', scope: 'shop', released: 3, provenance: { method: 'human' } });
  expect(await delivered(gateway, 2)).toEqual([
    { id: 'o1', amount: 49.5 },
    { id: 'o3', amount: 1 },
  ]);
  expect((await gateway.api(`/api/rules/${added.id}`)).data).toMatchObject({
    previous: { id: rule.id, state: 'retired' },
    diff: { shape: { added: [], removed: [] }, fields: [{ target: '/amount', after: { scale: 0.01 } }] },
  });
});

test('a preview masks secrets, also under the name that a rule gives them', async () => {
  const { gateway, ids } = await holding([{ id: 'o1', amount: 1, password: 'hunter2' }]);
  const fields = [...CENTS, { to: '/email', from: '/password' }];
  const answer = await gateway.api('/api/rules/preview', { contract: 'orders.v1', messages: ids, fields });
  expect(answer.data.items[0]).toMatchObject({ payload: { password: '[MASKED]' }, output: { email: '[MASKED]' } });
  expect(answer.text).not.toContain('hunter2');
});

test('a rule is added for a message or a sample, in the scope that the routes use', async () => {
  const { gateway, ids } = await holding([{ id: 'o1', amount: 100 }]);
  expect((await gateway.api('/api/rules', { message: ids[0], fields: CENTS })).data.released).toBe(1);

  const sample = { body: '{"ref":"x","cents":1}' };
  const fields = [
    { to: '/id', from: '/ref' },
    { to: '/amount', from: '/cents', scale: 0.01 },
  ];
  expect((await gateway.api('/api/rules', { contract: 'orders.v1', sample, fields })).data.scope).toBe('shop');
  await gateway.send({ ref: 'o2', cents: 250 });
  expect((await delivered(gateway, 2)).map(({ amount }) => amount)).toEqual([1, 2.5]);
});

test('bad requests are refused with their cause', async () => {
  const { gateway, rule } = await holding([{ id: 'o1', amount: 1 }]);
  const sample = { body: '{"id":"x"}' };
  const refusals = [
    ['/api/rules/nope', undefined, 404, 'rule_not_found'],
    ['/api/rules/nope/transition', { state: 'active' }, 404, 'rule_not_found'],
    ['/api/rules', { fields: CENTS }, 400, 'contract_required'],
    ['/api/rules', { contract: 'nope', sample, fields: CENTS }, 404, 'contract_not_found'],
    ['/api/rules', { contract: 'orders.v1', fields: CENTS }, 400, 'invalid_rule'],
    ['/api/rules', { contract: 'orders.v1', scope: 'shpo', sample, fields: CENTS }, 400, 'invalid_scope'],
    ['/api/rules', { replaces: rule.id, fields: [{ to: '/id', code: 'x' }] }, 400, 'invalid_rule'],
    ['/api/rules/preview', { rule: rule.id, fields: [{ to: 'id' }] }, 400, 'invalid_rule'],
    ['/api/rules/preview', { contract: 'orders.v1' }, 400, 'messages_required'],
  ];
  for (const [path, body, status, code] of refusals) {
    expect(await gateway.api(path, body), `${path} ${code}`).toMatchObject({ status, error: { code } });
  }
  expect((await gateway.api(`/api/rules/${rule.id}/transition`, { state: 'on' })).status).toBe(400);
  expect((await gateway.api('/api/rules?state=on')).status).toBe(400);
});
