// A large file beside webhooks: the gateway's peak memory, and the webhooks' answer times against their usual ones.
// It reads the peak from /proc, so it needs Linux. It follows the file's first seconds on each store, and gives the
// answer times from when its rows flow. With --whole it goes on until the last row is delivered, and checks that each arrived once.
//   npx tsx bench/files.ts [--rows 1000000] [--seconds 25] [--whole] [--key] [--store SQLite]
import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { request } from 'undici';
import { freePort } from '../test/support/free-port.js';
import { createPostgresDatabase, findPostgres, startPostgres } from '../test/support/postgres.js';
import { workbook } from '../test/support/workbook.js';
import { percentile, report, time } from './measure.js';

const { values } = parseArgs({
  options: {
    rows: { type: 'string', default: '1000000' },
    seconds: { type: 'string', default: '25' },
    whole: { type: 'boolean' },
    key: { type: 'boolean' },
    store: { type: 'string' },
  },
});
const [ROWS, SECONDS] = [Number(values.rows), Number(values.seconds)];
const WEBHOOK_EVERY_MS = 20;
/** The upload and the header take this long. That is a large part of a short run, and next to nothing of the whole. */
const OPENING_MS = 5000;
const TOKEN = randomBytes(16).toString('hex');
const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const CONTRACT = {
  id: 'products.v1',
  schema: {
    type: 'object',
    required: ['sku', 'price'],
    properties: { sku: { type: 'string' }, price: { type: 'number' }, quantity: { type: 'integer' } },
  },
};

const repeated = (text: (at: number) => string): string => Array.from({ length: ROWS }, (_, at) => text(at)).join('');
const BOOK = workbook(
  [
    ['sku', 'price', 'quantity'],
    ['S', 450.5, 25],
  ],
  {
    tail: repeated((at) => `<row r="${at + 3}" s="1" customFormat="1"><c r="A${at + 3}" s="1"/></row>`),
  },
);
const CSV = Buffer.from(`sku,price,quantity\n${repeated((at) => `S${at},${(at % 900) + 1}.${at % 10}5,${at % 50}\n`)}`);

interface FileView {
  readonly id: string;
  readonly done: boolean;
  readonly read: number;
  readonly outcomes: Record<string, number>;
}

const children: ChildProcess[] = [];
process.once('exit', () => {
  for (const child of children) child.kill();
});

/** Starts Node, and waits until it says that it listens. */
async function start(args: string[], options: { cwd?: string; env?: NodeJS.ProcessEnv } = {}): Promise<ChildProcess> {
  const child = spawn(process.execPath, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
  children.push(child);
  let output = '';
  await new Promise<void>((resolve, reject) => {
    child.stderr.on('data', (chunk) => {
      output = output.slice(-10_000) + chunk;
      if (output.includes('is listening')) resolve();
    });
    child.once('exit', () => reject(new Error(output)));
  });
  return child;
}

function peakMegabytes({ pid }: ChildProcess): number {
  return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1000;
}

async function measure(store: string, databaseUrl: string, receiverUrl: string): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'driftgate-bench-'));
  const port = await freePort();
  const routes = [{ contract: CONTRACT.id, to: 'app' }];
  const files = { verify: 'none', rows: true, key: values.key ? ['sku'] : undefined, routes };
  const config = {
    listen: { port },
    contracts: ['contract.json'],
    sources: { hooks: { verify: 'none', routes }, files },
    destinations: { app: { url: receiverUrl } },
  };
  writeFileSync(join(folder, 'contract.json'), JSON.stringify(CONTRACT));
  writeFileSync(join(folder, 'driftgate.yaml'), JSON.stringify(config));
  const env = {
    ...process.env,
    ADMIN_TOKEN: TOKEN,
    ENCRYPTION_KEY: randomBytes(32).toString('hex'),
    DATABASE_URL: databaseUrl,
  };
  const gateway = await start([CLI, 'serve'], { cwd: folder, env });

  async function call(path: string, body?: string | Uint8Array, type = 'application/json'): Promise<FileView> {
    const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': type };
    const answer = await request(`http://127.0.0.1:${port}${path}`, { method: body ? 'POST' : 'GET', headers, body });
    const text = await answer.body.text();
    assert(answer.statusCode < 300, text);
    return JSON.parse(text).data;
  }

  let sent = 0;
  /** Sends at a fixed rate, whatever the answers take, so that a stall counts against every webhook that meets it. */
  async function answerTimes(work: Promise<unknown>): Promise<number[]> {
    const answers: Promise<number>[] = [];
    const webhook = (): Promise<unknown> => call('/in/hooks', JSON.stringify({ sku: `W${sent++}`, price: 9.5 }));
    const timer = setInterval(() => answers.push(time(webhook)), WEBHOOK_EVERY_MS);
    await work.finally(() => clearInterval(timer));
    return Promise.all(answers);
  }

  async function drop(body: Uint8Array, deadline: number, everyMs: number): Promise<FileView> {
    const { id } = await call('/in/files', body, 'application/octet-stream');
    for (; ; await sleep(everyMs)) {
      const file = await call(`/api/files/${id}`);
      if ((file.done && !file.outcomes.pending) || Date.now() > deadline) return file;
    }
  }

  await answerTimes(sleep(2000));
  const usual = await answerTimes(sleep(Math.min(SECONDS * 1000, 10_000)));
  const started = Date.now();
  const dropping = drop(CSV, values.whole ? Infinity : started + SECONDS * 1000, values.whole ? 10_000 : 2000);
  const all = await answerTimes(dropping);
  const beside = values.whole ? all : all.slice(OPENING_MS / WEBHOOK_EVERY_MS);
  const { id, read, outcomes } = await dropping;
  const seconds = (Date.now() - started) / 1000;
  assert(!outcomes.quarantined && !outcomes.held);
  const arrived = await (await request(receiverUrl)).body.json();
  if (values.whole) assert.deepEqual(arrived, { rows: ROWS, deliveries: ROWS });
  const peak = peakMegabytes(gateway);

  if (!values.whole) await call(`/api/messages/${id}/discard`, JSON.stringify({ reason: 'measured' }));
  const bookMs = await time(async () => assert.deepEqual((await drop(BOOK, Infinity, 50)).outcomes, { delivered: 1 }));

  report(`${store}: a workbook with ${ROWS.toLocaleString('en')} empty formatted rows`, bookMs / 1000, 's', {
    atMost: 10,
  });
  report(
    `${store}: rows a second, in ${read.toLocaleString('en')} of ${ROWS.toLocaleString('en')}`,
    read / seconds,
    'rows/s',
  );
  if (values.whole) report(`${store}: until each row had arrived, once`, seconds, 's');
  report(`${store}: peak memory`, peak, 'MB', { atMost: 300 });
  report(`${store}: webhooks' p99, usually`, percentile(usual, 99), 'ms');
  report(`${store}: webhooks' p99, beside the file`, percentile(beside, 99), 'ms');
  report(`${store}: the ratio of the two`, percentile(beside, 99) / percentile(usual, 99), 'times', { atMost: 3 });
  report(`${store}: the slowest answer, the upload and the header included`, percentile(all, 100), 'ms');
  report(`${store}: peak memory, with the workbook too`, peakMegabytes(gateway), 'MB');
  gateway.kill();
  await once(gateway, 'exit');
  rmSync(folder, { recursive: true });
}

// A process of its own, so that taking deliveries does not delay the timing of answers. A GET takes its counts.
const receiverPort = await freePort();
const RECEIVER = `
  const seen = new Uint8Array(${ROWS});
  let counts = { rows: 0, deliveries: 0 };
  require('node:http').createServer((request, response) => {
    let body = '';
    request.on('data', (chunk) => (body += chunk)).on('end', () => {
      const row = /"S(\\d+)"/.exec(body)?.[1];
      if (row) counts = { rows: counts.rows + (seen[row]++ === 0), deliveries: counts.deliveries + 1 };
      if (request.method !== 'GET') return response.end();
      response.end(JSON.stringify(counts));
      seen.fill(0);
      counts = { rows: 0, deliveries: 0 };
    });
  }).listen(${receiverPort}, '127.0.0.1', () => console.error('is listening'))`;
await start(['-e', RECEIVER]);
const receiverUrl = `http://127.0.0.1:${receiverPort}/`;

if (values.store !== 'PostgreSQL') await measure('SQLite', '', receiverUrl);
if (values.store !== 'SQLite' && findPostgres()) {
  const postgres = await startPostgres();
  process.once('exit', () => postgres.remove());
  await measure('PostgreSQL', await createPostgresDatabase(postgres.url), receiverUrl);
}
process.exit();
