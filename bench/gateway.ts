// Payloads delivered a second, beside a pass-through relay and Node-RED, and the time from answer to delivery.
//   npx tsx bench/gateway.ts [--rounds 5]
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import { createPostgresDatabase, findPostgres, startPostgres } from '../test/support/postgres.js';
import { type Contender, startGateway, startPeer } from './gateway/contenders.js';
import { INVOICE, latencies, Receiver, throughput } from './gateway/traffic.js';
import { interleave, percentile, report } from './measure.js';

const ROUNDS = Number(parseArgs({ options: { rounds: { type: 'string', default: '5' } } }).values.rounds);
const SECONDS_PER_RUN = 5;
const WARM_UP = 5000;

const receiver = await Receiver.start();
const postgres = findPostgres() && (await startPostgres());
process.once('exit', () => postgres?.remove());
const gateways = async (count: number, databaseUrl?: string): Promise<Contender[]> => {
  const nodes = [];
  while (nodes.length < count) nodes.push(await startGateway({ bench: receiver.url }, databaseUrl));
  return nodes;
};
const contenders: Record<string, Contender[]> = {
  'Pass-through relay': [await startPeer('relay', receiver.url)],
  'Node-RED': [await startPeer('node-red', receiver.url)],
  SQLite: await gateways(1),
  ...(postgres && {
    'PostgreSQL, one node': await gateways(1, await createPostgresDatabase(postgres.url)),
    'PostgreSQL, two nodes': await gateways(2, await createPostgresDatabase(postgres.url)),
  }),
};
const trafficTo = (name: string): { urls: string[] } => ({ urls: (contenders[name] ?? []).map(({ url }) => url) });

const backlogs: Record<string, number> = {};
const outputs: unknown[] = [];
const runs: Record<string, () => Promise<number>> = {};
for (const name of Object.keys(contenders)) {
  await throughput({ ...trafficTo(name), body: () => INVOICE }, receiver, 1);
  outputs.push(JSON.parse(receiver.lastBody));
  await throughput(trafficTo(name), receiver, WARM_UP);
  const count = Math.round((await throughput(trafficTo(name), receiver, WARM_UP)).rate * SECONDS_PER_RUN);
  runs[name] = async () => {
    const { rate, backlog } = await throughput(trafficTo(name), receiver, count);
    backlogs[name] = Math.max(backlogs[name] ?? 0, backlog);
    return rate;
  };
}
const [relayed, ...mapped] = outputs;
assert.deepEqual(relayed, JSON.parse(INVOICE));
for (const output of mapped) assert.deepEqual(output, mapped[0]);

console.log('Payloads delivered a second: 1.4 KB over 64 connections. Driftgate verifies, encrypts, fsyncs and signs');
const rates = await interleave(runs, ROUNDS);
const ratio = (a: string, b: string): number => (rates[a] ?? Number.NaN) / (rates[b] ?? Number.NaN);
for (const [name, rate] of Object.entries(rates)) report(name, rate, '/s');
report('SQLite over the relay', ratio('SQLite', 'Pass-through relay'), 'x', { atLeast: 0.3 });
report('SQLite over Node-RED', ratio('SQLite', 'Node-RED'), 'x', { atLeast: 3 });
if (postgres) {
  report('PostgreSQL, one node, over SQLite', ratio('PostgreSQL, one node', 'SQLite'), 'x', { atLeast: 0.5 });
  report('PostgreSQL, two nodes, over SQLite', ratio('PostgreSQL, two nodes', 'SQLite'), 'x');
} else {
  console.log('  PostgreSQL is left out: its initdb was not found.');
}

const stores = Object.keys(contenders).slice(2);
console.log('The most payloads that were acknowledged and not yet delivered');
for (const name of stores) report(name, backlogs[name] ?? Number.NaN, 'payloads');

console.log('From answer to delivery, at a tenth of full load');
for (const name of stores) {
  const times = await latencies(trafficTo(name), receiver, (rates[name] ?? 0) / 10, 10);
  for (const percent of [50, 99]) report(`${name}, p${percent}`, percentile(times, percent), 'ms');
}

await Promise.all(Object.values(contenders).flatMap((nodes) => nodes.map((node) => node.stop())));
