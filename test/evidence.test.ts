import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { createKeyring } from '../src/keyring/keyring.js';
import { openSqlite } from '../src/store/database/sqlite.js';
import { describeEachDatabase } from './support/databases.js';
import { ENCRYPTION_KEY, startGateway } from './support/gateway.js';
import { startModel } from './support/model.js';
import { until } from './support/receiver.js';
import { inCents, PAYMENTS, payments, renamed } from './support/stream.js';

describeEachDatabase((create, kind) => {
  /** A gateway that has delivered forty payments, and has been restarted since. On PostgreSQL it has a second node. */
  async function afterHistory() {
    const database = await create();
    const env = database.env;
    const first = await startGateway({ contracts: [PAYMENTS], env });
    for (const payload of payments(0, 40)) await first.send(payload);
    await first.counted('delivered', 40);
    await first.stop();
    await first.start();
    const second =
      kind === 'postgres' ? await startGateway({ contracts: [PAYMENTS], env, receiver: first.receiver }) : first;
    const received = () => first.receiver.requests.slice(40).map(({ body }) => JSON.parse(body));
    return { database, first, second, received };
  }

  const byId = (a, b) => a.id.localeCompare(b.id);

  test('a rename heals on evidence from before a restart, and what waited goes out by itself', async () => {
    const { database, first, second, received } = await afterHistory();
    for (const payload of payments(0, 20, renamed('amount', 'zq'))) await second.send(payload);
    await first.counted('delivered', 60);
    expect(received().sort(byId)).toEqual(payments(0, 20));

    const told = JSON.stringify([(await first.api('/api/events?limit=1000')).data, first.log, second.log]);
    expect(told).not.toContain('marker');
    if (kind === 'sqlite') return;
    const { rows } = await sql`select body from evidence_entries`.execute(database.open().sql);
    const keyring = createKeyring(ENCRYPTION_KEY);
    expect(rows.length).toBeGreaterThanOrEqual(40);
    expect(rows.map(({ body }) => keyring.open(body)).join()).not.toMatch(/marker|pay_|settled/);
  });

  test('an odd value waits for the next payloads, and a switch to cents is stopped on every node', async () => {
    const { first, second, received } = await afterHistory();
    const odd = await first.sendUntil('held', { ...payments(40, 41)[0], amount: 12_537 });
    for (const payload of payments(41, 44)) await first.send(payload);
    await first.outcome(odd.id, 'delivered');
    await first.counted('delivered', 44);

    for (const payload of payments(44, 52, inCents)) await first.sendUntil('held', payload);
    await first.stop();
    await first.start();
    for (const payload of payments(52, 54, inCents)) await second.sendUntil('held', payload);
    expect(received()).toHaveLength(4);
    expect(await first.events('value.drift')).toMatchObject([{ data: { target: '/amount' } }]);
  });
});

test("no value is in SQLite's files, in the evidence when it is decrypted, or in a request to the model", async () => {
  const model = await startModel(() => []);
  const gateway = await startGateway({ contracts: [PAYMENTS], config: { model: model.settings } });
  for (const payload of payments(0, 30)) await gateway.send(payload);
  await gateway.counted('delivered', 30);
  for (const { id, amount, email, status } of payments(0, 3)) await gateway.send({ zq: [[id, amount, email, status]] });
  await until(() => model.requests.length > 0);
  await gateway.stop();

  const markers = /marker\d|pay_10|refunded/;
  expect(model.requests.map(({ raw }) => raw).join() + gateway.log).not.toMatch(markers);
  const files = readdirSync(gateway.dir, { recursive: true })
    .filter((name) => /\.(?:db|sqlite)/.test(name))
    .map((name) => join(gateway.dir, name))
    .sort();
  for (const file of files) expect(markers.exec(readFileSync(file, 'latin1'))?.[0]).toBeUndefined();

  const database = openSqlite(files[0]);
  onTestFinished(() => database.close());
  const { rows } = await sql`select body from evidence_entries`.execute(database.sql);
  const keyring = createKeyring(ENCRYPTION_KEY);
  expect(rows.length).toBeGreaterThanOrEqual(30);
  expect(rows.map(({ body }) => keyring.open(body)).join()).not.toMatch(markers);
});
