// Payloads delivered a second, beside a pass-through relay and Node-RED, how a node's CPU time is spread over its
// threads, and the time from answer to delivery.
//   npx tsx bench/gateway.ts [--rounds 3]
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import { createPostgresDatabase, findPostgres, startPostgres } from '../test/support/postgres.js';
import { type Contender, type Gateway, startGateway, startPeer } from './gateway/contenders.js';
import { INVOICE, latencies, Receiver, type Traffic, throughput } from './gateway/traffic.js';
import { percentile, report } from './measure.js';

const ROUNDS = Number(parseArgs({ options: { rounds: { type: 'string', default: '3' } } }).values.rounds);
const SECONDS = { run: 2.5, latency: 2 };
/** V8 compiles each thread's code in its first thousands of payloads, and shrinks its heap while others take turns. */
const WARM_UP = { first: 6000, eachRound: 1000 };

/** `cpu` is in microseconds a payload, and `share` is the busiest thread's. Both are of the first node. */
type Run = Record<'rate' | 'backlog' | 'cpu' | 'share' | 'cpuWithIndex' | 'shareWithIndex', number>;

const receiver = await Receiver.start();
const postgres = findPostgres() && (await startPostgres());
process.once('exit', () => postgres?.remove());
const gateways = async (count: number, databaseUrl?: string): Promise<Gateway[]> => {
  const nodes = [];
  while (nodes.length < count) nodes.push(await startGateway({ bench: receiver.url }, databaseUrl));
  return nodes;
};
const stores: Record<string, Gateway[]> = {
  SQLite: await gateways(1),
  ...(postgres && {
    'PostgreSQL, one node': await gateways(1, await createPostgresDatabase(postgres.url)),
    'PostgreSQL, two nodes': await gateways(2, await createPostgresDatabase(postgres.url)),
  }),
};
const contenders: Record<string, Contender[]> = {
  'Pass-through relay': [await startPeer('relay', receiver.url)],
  'Node-RED': [await startPeer('node-red', receiver.url)],
  ...stores,
};
const names = Object.keys(contenders);
const trafficTo = (name: string): Traffic => ({ urls: (contenders[name] ?? []).map(({ url }) => url) });

async function run(name: string, count: number): Promise<Run> {
  const [node] = contenders[name] as [Contender];
  const spentSince = (before: Map<string, number>, payloads: number): [cpu: number, share: number] => {
    const times = Array.from(node.threads(), ([id, time]) => time - (before.get(id) ?? 0));
    const total = times.reduce((sum, time) => sum + time, 0);
    return [total / payloads, Math.max(...times) / total];
  };
  const atRest = node.threads();
  await throughput(trafficTo(name), receiver, WARM_UP.eachRound);
  const warm = node.threads();
  const { rate, backlog } = await throughput(trafficTo(name), receiver, count);
  const [cpu, share] = spentSince(warm, count);
  // The index is written behind the traffic, and would otherwise take the cores from the next contender.
  await stores[name]?.[0]?.caughtUp();
  const [cpuWithIndex, shareWithIndex] = spentSince(atRest, WARM_UP.eachRound + count);
  return { rate, backlog, cpu, share, cpuWithIndex, shareWithIndex };
}

const counts = new Map<string, number>();
const outputs: unknown[] = [];
for (const name of names) {
  await throughput({ ...trafficTo(name), body: () => INVOICE }, receiver, 1);
  outputs.push(JSON.parse(receiver.lastBody));
  await throughput(trafficTo(name), receiver, WARM_UP.first);
  counts.set(name, Math.round((await throughput(trafficTo(name), receiver, WARM_UP.eachRound)).rate * SECONDS.run));
  await stores[name]?.[0]?.caughtUp();
}
const [relayed, ...mapped] = outputs;
assert.deepEqual(relayed, JSON.parse(INVOICE));
for (const output of mapped) assert.deepEqual(output, mapped[0]);

// In turns, so that a busy machine slows all alike.
const runs = new Map(names.map((name): [string, Run[]] => [name, []]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, count] of counts) runs.get(name)?.push(await run(name, count));
}
const figures = (name: string, figure: keyof Run): number[] => (runs.get(name) ?? []).map((one) => one[figure]);
const median = (name: string, figure: keyof Run): number => percentile(figures(name, figure), 50);
const ratio = (a: string, b: string): number => median(a, 'rate') / median(b, 'rate');

console.log('Payloads delivered a second: 1.4 KB over 64 connections. Driftgate verifies, encrypts, fsyncs and signs');
for (const name of names) report(name, median(name, 'rate'), '/s');
report('SQLite over the relay', ratio('SQLite', 'Pass-through relay'), 'x', { atLeast: 0.4 });
report('SQLite over Node-RED', ratio('SQLite', 'Node-RED'), 'x', { atLeast: 3 });
if (postgres) {
  report('PostgreSQL, one node, over SQLite', ratio('PostgreSQL, one node', 'SQLite'), 'x', { atLeast: 0.5 });
  report('PostgreSQL, two nodes, over SQLite', ratio('PostgreSQL, two nodes', 'SQLite'), 'x');
} else {
  console.log('  PostgreSQL is left out: its initdb was not found.');
}

if (median('SQLite', 'cpu') > 0) {
  console.log("CPU time for each payload, without a database server's, and the busiest thread's share of it");
  for (const name of names.filter((one) => contenders[one]?.length === 1)) {
    report(name, median(name, 'cpu'), 'µs');
    report(`${name}, share`, median(name, 'share'), '', name === 'SQLite' ? { atMost: 0.45 } : undefined);
  }
  report('SQLite, until the search index has caught up', median('SQLite', 'cpuWithIndex'), 'µs');
  report('SQLite, until the search index has caught up, share', median('SQLite', 'shareWithIndex'), '');
}

console.log('The most payloads that were acknowledged and not yet delivered');
for (const name of Object.keys(stores)) report(name, Math.max(...figures(name, 'backlog')), 'payloads');

console.log('From answer to delivery, at a tenth of full load');
for (const name of Object.keys(stores)) {
  const times = await latencies(trafficTo(name), receiver, median(name, 'rate') / 10, SECONDS.latency);
  for (const percent of [50, 99]) report(`${name}, p${percent}`, percentile(times, percent), 'ms');
}

await Promise.all(Object.values(contenders).flatMap((nodes) => nodes.map((node) => node.stop())));
