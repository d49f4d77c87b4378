// Payloads delivered a second in order by key, over the same without order.
//   npx tsx bench/gateway/order.ts [--rounds 3] [--count 2500]
import { parseArgs } from 'node:util';
import { createPostgresDatabase, findPostgres, startPostgres } from '../../test/support/postgres.js';
import { interleave, report } from '../measure.js';
import { startGateway } from './contenders.js';
import { invoice, Receiver, throughput } from './traffic.js';

const { values } = parseArgs({
  options: { rounds: { type: 'string', default: '3' }, count: { type: 'string', default: '2500' } },
});
const KEYS = 1000;

const receiver = await Receiver.start();
const postgres = findPostgres() && (await startPostgres());
process.once('exit', () => postgres?.remove());

console.log(`Payloads delivered a second, with ${KEYS} keys in turn`);
for (const store of postgres ? ['SQLite', 'PostgreSQL'] : ['SQLite']) {
  const runs: Record<string, () => Promise<number>> = {};
  const gateways = [];
  for (const [name, route] of Object.entries({ unordered: {}, ordered: { orderBy: '/data/object/id' } })) {
    const databaseUrl = postgres && store === 'PostgreSQL' ? await createPostgresDatabase(postgres.url) : '';
    const gateway = await startGateway({ bench: receiver.url }, databaseUrl, route);
    const traffic = { urls: [gateway.url], body: (number: number) => invoice(number % KEYS) };
    runs[name] = async () => (await throughput(traffic, receiver, Number(values.count))).rate;
    await runs[name]();
    gateways.push(gateway);
  }
  const { ordered = 0, unordered = 0 } = await interleave(runs, Number(values.rounds));
  report(`${store}, unordered`, unordered, '/s');
  report(`${store}, ordered`, ordered, '/s');
  report(`${store}, ordered over unordered`, ordered / unordered, 'x', { atLeast: 0.7 });
  await Promise.all(gateways.map((gateway) => gateway.stop()));
}
