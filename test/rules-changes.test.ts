import { expect, test } from 'vitest';
import { convert, suggestFor } from '../src/engine/rules/conversions.js';
import { startGateway } from './support/gateway.js';
import { payment, sendPayments, switchToCents } from './support/payments.js';
import { PAYMENTS, payments, renamed } from './support/stream.js';

const amounts = (gateway) =>
  new Map(gateway.receiver.accepted.map((request) => [request.json().id, request.json().amount]));

test('a switch to cents is shown, and corrected by command from where it began', async () => {
  const gateway = await startGateway();
  const { id, held, slipped, correction } = await switchToCents(gateway);
  expect([held + slipped, slipped > 0, correction]).toEqual([12, true, 'multiply by 0.01']);
  const { stdout } = await gateway.cli('changes', 'show', id);
  expect(stdout).toMatch(/100 times larger[\s\S]*Began[\s\S]*before +after\n.*#+ \d+\n[\s\S]*changes correct/);

  expect((await gateway.cli('changes', 'correct', id)).stdout).toContain(`Released ${held} messages`);
  const [rule] = (await gateway.api('/api/rules?state=active')).data.items;
  expect((await gateway.api(`/api/rules/${rule.id}/replay`, {})).data).toMatchObject({
    count: slipped,
    compared: slipped,
  });
  await gateway.receiver.got(72 + slipped);
  for (let n = 0; n < 72; n++) expect(amounts(gateway).get(payment(n).id)).toBe(payment(n).amount);
  expect((await gateway.api('/api/changes')).data.items).toEqual([]);
});

test('an edit by hand answers the change, also after an edit of another field, and is not tried on what came before it', async () => {
  const gateway = await startGateway();
  const { id, slipped, rule: first } = await switchToCents(gateway);
  await gateway.api('/api/rules', {
    replaces: first,
    fields: [
      { to: '/id', from: '/id' },
      { to: '/amount', from: '/amount' },
    ],
  });
  const { rule } = (await gateway.api(`/api/changes/${id}`)).data;
  const fields = [
    { to: '/id', from: '/id' },
    { to: '/amount', from: '/amount', scale: 0.01 },
  ];
  expect((await gateway.api('/api/rules/preview', { rule, fields })).data.delivered.tried).toBe(slipped);
  expect((await gateway.api('/api/rules', { replaces: rule, fields })).data.replay.compared).toBe(slipped);
});

test('no replay spoils what came before the change, unless a person says that it began earlier', async () => {
  const gateway = await startGateway();
  const { id, rule, slipped } = await switchToCents(gateway);
  const { fields, id: corrected } = (await gateway.api(`/api/changes/${id}/correct`, {})).data;
  const edited = (await gateway.api('/api/rules', { replaces: corrected, fields: fields.toReversed() })).data;
  const { items } = (
    await gateway.api('/api/messages/replay', { rule, status: 'translated', dryRun: true, limit: 100 })
  ).data;
  expect(items.filter(({ changed }) => changed)).toHaveLength(slipped);
  expect(JSON.stringify(items.at(-1).after.errors)).toContain('before the change of meaning');

  const since = (await gateway.api(`/api/messages/${items[slipped + 2].id}`)).data.receivedAt;
  const earlier = (await gateway.api('/api/rules', { replaces: edited.id, fields, since })).data;
  expect(earlier.replay.count).toBe(slipped + 3);
});

test('a change that is accepted releases its messages as they are', async () => {
  const gateway = await startGateway();
  const { id, held } = await switchToCents(gateway);
  expect((await gateway.api(`/api/changes/${id}/accept`, { reason: 'Larger orders.' })).data.released).toBe(held);
  await gateway.receiver.got(72);
  expect(amounts(gateway).get(payment(71).id)).toBe(payment(71, { factor: 100 }).amount);
  expect(await gateway.api(`/api/changes/${id}/accept`, {})).toMatchObject({
    status: 404,
    error: { code: 'change_not_found' },
  });
});

test('a held rule shows its evidence, with the conversion that the same records suggest', async () => {
  const gateway = await startGateway();
  await sendPayments(gateway, 0, 30);
  await sendPayments(gateway, 0, 12, { key: 'sum', factor: 100 });
  const [{ id }] = (await gateway.api('/api/rules?state=shadow,proposed')).data.items;
  expect((await gateway.api(`/api/rules/${id}`)).data.findings).toMatchObject([
    { target: '/amount', source: '/sum', isProven: false, conversion: { kind: 'scale', scale: 0.01 } },
  ]);
});

test('new codes are offered as a table, which one command applies', async () => {
  const gateway = await startGateway({ contracts: [PAYMENTS] });
  const numbers = { settled: 10, pending: 20, refunded: 30, disputed: 40 };
  for (const payload of payments(0, 30)) await gateway.send(payload);
  await gateway.counted('delivered', 30);
  const [active] = (await gateway.api('/api/rules?state=active')).data.items;
  expect(await gateway.api(`/api/rules/${active.id}/correct`, {})).toMatchObject({ error: { code: 'no_correction' } });
  const coded = renamed('status', 'zq', (status) => `S${numbers[status]}`);
  for (const payload of payments(0, 30, coded)) await gateway.send(payload);
  await gateway.counted('received', 0);

  const [{ id }] = (await gateway.api('/api/rules?state=shadow,proposed')).data.items;
  expect((await gateway.cli('rules', 'show', id)).stdout).toMatch(/"S10" stands for "settled"[\s\S]*rules correct/);
  expect(JSON.stringify((await gateway.api('/api/events?limit=1000')).data)).not.toMatch(/S10|settled/);
  await gateway.cli('rules', 'correct', id);
  await gateway.receiver.got(60);
  const delivered = gateway.receiver.accepted.slice(30).map((request) => request.json());
  expect(delivered.sort((a, b) => a.id.localeCompare(b.id))).toEqual(payments(0, 30));
});

test('a conversion builds on what the field does already', () => {
  const time = (from) => ({ time: { from, to: 'rfc3339' } });
  const scale = (by) => ({ kind: 'scale', scale: by });
  expect(convert({ to: '/a', scale: 0.01 }, scale(100)).changes).toEqual({ scale: undefined });
  expect(convert({ to: '/a', ...time('unix-seconds') }, scale(0.001)).changes).toEqual(time('unix-milliseconds'));
  expect(convert({ to: '/a', ...time('unix-seconds') }, scale(0.01))).toBeUndefined();
  expect(convert({ to: '/a' }, { kind: 'time', was: 'an ISO time with a zone', is: 'Unix seconds' }).changes).toEqual(
    time('unix-seconds'),
  );

  const codes = { kind: 'codes', codes: 2, table: { S1: 'paid', S2: 'open' } };
  expect(convert({ to: '/a', enum: { paid: 'done' } }, codes).changes.enum).toEqual({ S1: 'done', S2: 'open' });

  const lines = (net, tax) => [
    {
      to: '/lines',
      from: '/l',
      each: [
        { to: '/net', ...net },
        { to: '/tax', ...tax },
      ],
    },
  ];
  const change = { target: '/lines/~*/net', source: '/l/~*/n' };
  const fields = lines({ from: '/n' }, { from: '/t' });
  expect(suggestFor({ ...change, swappedWith: '/l/~*/t' }, fields).fields).toEqual(
    lines({ from: '/t' }, { from: '/n' }),
  );
  expect(suggestFor({ ...change, conversion: scale(-1) }, fields).fields).toEqual(
    lines({ from: '/n', scale: -1 }, { from: '/t' }),
  );
});
