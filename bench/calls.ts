// What a known shape costs a call: through `createFetch` beside plain `fetch`, and through the proxy beside a relay.
//   npx tsx bench/calls.ts [--rounds 5] [--calls 2500]
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { Pool } from 'undici';
import { createFetch } from '../dist/calls/index.js';
import { createEngine, toRuleDocument } from '../dist/index.js';
import { start } from './gateway/contenders.js';
import { INVOICE } from './gateway/traffic.js';
import { interleave, report, time } from './measure.js';

const { values } = parseArgs({
  options: { rounds: { type: 'string', default: '5' }, calls: { type: 'string', default: '2500' } },
});
const [ROUNDS, CALLS] = [Number(values.rounds), Number(values.calls)];
const CONNECTIONS = 64;
const TOKEN = 'the-token-of-the-benchmark';
const ROUTE = { contract: 'invoices.v1', match: { path: '/invoices/{id}' } };

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));
const [contract, fields] = ['contract', 'fields'].map((name) =>
  JSON.parse(readFileSync(pathOf(`inputs/invoice.${name}.json`), 'utf8')),
);
const engine = await createEngine({ contracts: [contract] });
const sample = { body: INVOICE, mediaType: 'application/json' };
const rule = await engine.addRule(ROUTE.contract, { sample, fields, actor: 'bench' });
const { output } = await engine.process(ROUTE.contract, sample);
const vendor = await start((port) => [pathOf('calls/peer.js'), String(port)]);

/** The CPU time of one call and its `json()`, in microseconds. The vendor is another process. */
async function cpuOf(call: typeof fetch, expected: unknown): Promise<number> {
  const before = process.cpuUsage();
  let last: unknown;
  for (let count = 0; count < CALLS; count++) last = await (await call(`${vendor.url}/invoices/in_1`)).json();
  const { user, system } = process.cpuUsage(before);
  assert.deepEqual(last, expected);
  return (user + system) / CALLS;
}

const healing = createFetch({ engine, routes: [{ ...ROUTE, match: { ...ROUTE.match, upstream: vendor.url } }] });
const fetches = { plain: () => cpuOf(fetch, JSON.parse(INVOICE)), healing: () => cpuOf(healing, output) };
await interleave(fetches, 1);
const cpu = await interleave(fetches, ROUNDS);
console.log('CPU time of a call for 1.4 KB, one at a time');
report('fetch and json()', cpu.plain, 'µs');
report('createFetch and json()', cpu.healing, 'µs');
report('createFetch over fetch', cpu.healing / cpu.plain, 'x', { atMost: 1.25 });

const relay = await start((port) => [pathOf('calls/peer.js'), String(port), vendor.url]);
const proxy = await start(
  (port, folder) => {
    const config = {
      listen: { port },
      contracts: [pathOf('inputs/invoice.contract.json')],
      rules: ['rule.json'],
      upstreams: { vendor: { url: vendor.url, token: TOKEN, routes: [ROUTE] } },
    };
    writeFileSync(join(folder, 'rule.json'), JSON.stringify(toRuleDocument(rule)));
    writeFileSync(join(folder, 'driftgate.yaml'), JSON.stringify(config));
    return [pathOf('../dist/cli/main.js'), 'serve'];
  },
  { DATABASE_URL: '' },
);

/** Answers a second. */
async function rateOf(url: string, expected: unknown): Promise<number> {
  const pool = new Pool(url, { connections: CONNECTIONS });
  const request = { method: 'GET', path: '/out/vendor/invoices/in_1', headers: { 'driftgate-token': TOKEN } };
  const total = 4 * CALLS;
  let [left, last] = [total, ''];
  const caller = async (): Promise<void> => {
    while (left-- > 0) {
      const { statusCode, body } = await pool.request(request);
      last = await body.text();
      assert.equal(statusCode, 200);
    }
  };
  const ms = await time(() => Promise.all(Array.from({ length: CONNECTIONS }, caller)));
  await pool.close();
  assert.deepEqual(JSON.parse(last), expected);
  return (1000 * total) / ms;
}

const proxies = { relay: () => rateOf(relay.url, JSON.parse(INVOICE)), proxy: () => rateOf(proxy.url, output) };
await interleave(proxies, 1);
const rates = await interleave(proxies, ROUNDS);
console.log(`Calls a second, over ${CONNECTIONS} connections`);
report('Pass-through relay', rates.relay, '/s');
report('The proxy', rates.proxy, '/s');
report('The proxy over the relay', rates.proxy / rates.relay, 'x', { atLeast: 0.6 });

await Promise.all([proxy.stop(), relay.stop(), vendor.stop(), engine.close()]);
