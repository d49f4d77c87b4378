// Ingestion against a bare insert, and reads at two sizes of the store.
//   npx tsx bench/journeys.ts [--events 1000000]
// Reads are timed at that many events and at a tenth of it. It runs on SQLite, or with DATABASE_URL in that PostgreSQL
// database, which must be empty.
import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { sql } from 'kysely';
import { Pool } from 'undici';
import { createKeyring } from '../dist/keyring/keyring.js';
import { AdminAuth } from '../dist/server/http/admin-auth.js';
import { createApp } from '../dist/server/http/app.js';
import { openJourneys } from '../dist/server/journeys/open.js';
import { journeyRoutes } from '../dist/server/journeys/routes.js';
import { journeysSettingsSchema } from '../dist/server/journeys/settings.js';
import { interleave, report, time } from './measure.js';

const LARGE = Number(parseArgs({ options: { events: { type: 'string', default: '1000000' } } }).values.events);
assert(LARGE >= 50_000, '--events must be 50000 or more');
const BATCH = 100;
const STEPS = ['received', 'transformed', 'persisted', 'published', 'completed'];
/** These first journeys alone have the rare status, service and type, so a scan from the newest would read all. */
const RARE = 30;
const START = Date.UTC(2024, 0, 1);

function journey(number) {
  const [journeyId, traceId] = [`jrn_${randomUUID()}`, randomBytes(16).toString('hex')];
  const isRare = number < RARE;
  const input = {
    id: `in_${number}`,
    customer: { id: `cus_${number}`, name: 'Dana Whitfield', email: 'dana@example.com', api_key: 'redact me' },
    lines: [1, 2, 3].map((line) => ({ sku: `SKU-${line}`, description: 'One seat, monthly', amount: 1200 * line })),
    currency: 'usd',
    status: 'open',
  };
  return STEPS.map((operation, step) => ({
    protocolVersion: '0.1',
    event: {
      id: `evt_${randomUUID()}`,
      journeyId,
      traceId,
      environment: 'production',
      service: isRare ? 'importer' : ['gateway', 'billing'][step % 2],
      entity: { type: isRare ? 'refund' : 'customer', id: `cus_${number}` },
      operation: isRare ? 'failed' : operation,
      name: `${operation}-invoice`,
      timestamp: new Date(START + number * 1000 + step).toISOString(),
      ...(step === 0 && {
        journeyLabel: `${isRare ? 'Disputed' : 'Invoice'} ${number}`,
        aliases: { invoice: input.id, tenant: 'acme' },
      }),
      input,
      output: { ...input, status: 'paid' },
    },
  }));
}

let journeysMade = 0;

function nextBatch() {
  return Array.from({ length: BATCH / STEPS.length }, () => journey(journeysMade++)).flat();
}

const dataDir = mkdtempSync(join(tmpdir(), 'driftgate-bench-'));
const scope = { project: 'bench', environment: 'production' };
const journeys = await openJourneys({
  settings: journeysSettingsSchema.parse({ projects: { bench: { production: {} } } }),
  env: { DATABASE_URL: process.env.DATABASE_URL },
  dataDir,
  keyring: createKeyring(randomBytes(32).toString('hex')),
  log: console,
  audit: async () => {},
});
const { database } = journeys;
const app = createApp();
journeyRoutes(app, { journeys, admin: new AdminAuth(randomUUID()) });
app.post('/bare', async ({ body: { events } }) => {
  await insertBare(toRows(events));
  return { data: events.length };
});
const client = new Pool(await app.listen({ host: '127.0.0.1', port: 0 }));
const { key } = await journeys.keys.create(scope, 'bench');
const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };

async function call(request) {
  const { data } = await (await client.request({ method: 'GET', headers, ...request })).body.json();
  return data;
}

function assertStored(results) {
  assert.equal(results.filter(({ duplicate }) => duplicate === false).length, BATCH);
}

/** Events a second. Bodies are made before the clock starts. */
async function rate(senders, encode, send) {
  const batches = Array.from({ length: 20 }, () => encode(nextBatch()));
  const events = batches.length * BATCH;
  const sender = async () => {
    while (batches.length > 0) await send(batches.shift());
  };
  return (events * 1000) / (await time(() => Promise.all(Array.from({ length: senders }, sender))));
}

const toBody = (events) => Buffer.from(JSON.stringify({ events }));
const toRows = (events) => events.map((envelope) => ({ body: Buffer.from(JSON.stringify(envelope)) }));

/** On the connection that ingestion uses, so with the same durability: a synchronous commit for each batch. */
function insertBare(rows) {
  return database.sql.insertInto('bare').values(rows).execute();
}

async function measureIngestion(senders) {
  const post = (path, body) => call({ method: 'POST', path, body });
  const rates = await interleave(
    {
      ingested: () =>
        rate(senders, toBody, async (body) => assertStored((await post('/v1/events/batch', body)).results)),
      bareRoute: () => rate(senders, toBody, async (body) => assert.equal(await post('/bare', body), BATCH)),
      bare: () => rate(senders, toRows, insertBare),
    },
    7,
  );
  console.log(`Batches of ${BATCH}, ${senders} at a time`);
  report('ingested, over HTTP', rates.ingested, 'events/s');
  report('the same requests to a route that only inserts them', rates.bareRoute, 'events/s');
  report('the same bytes inserted directly, without HTTP or parsing', rates.bare, 'events/s');
  report('ingestion over the bare route', rates.ingested / rates.bareRoute, 'x', { atLeast: 0.2 });
  report('ingestion over the direct insert', rates.ingested / rates.bare, 'x', { atLeast: 0.2 });
}

async function growTo(events) {
  const { rows } = await sql`select count(*) as stored from journey_events`.execute(database.reader);
  let missing = events - rows[0].stored;
  const sender = async () => {
    while (missing > 0) {
      missing -= BATCH;
      assertStored(await journeys.ingest(scope, nextBatch()));
    }
  };
  await Promise.all([sender(), sender()]);
  // What autovacuum would do within a minute.
  if (database.kind === 'postgres') await sql`vacuum analyze`.execute(database.sql);
}

const list = (query) => ({ path: '/v1/journeys', query: { since: new Date(START).toISOString(), ...query } });
const search = (q) => ({ path: '/v1/search', query: { q } });

/** Each read, and the number of items that it must give. */
const READS = {
  'search for one customer': [search('cus_40'), 1],
  'search for an alias of every journey': [search('acme'), 25],
  'search without a hit': [search('nobody'), 0],
  list: [list({}), 25],
  'list of the oldest': [list({ until: new Date(START + 60_000).toISOString() }), 25],
  'list by a rare status': [list({ status: 'failed' }), 25],
  'list by a rare service': [list({ service: 'importer' }), 25],
  'list by a rare entity type': [list({ entityType: 'refund' }), 25],
  'list by common text': [list({ q: 'invoice' }), 25],
  'list by common text, in a short window': [list({ q: 'invoice', until: new Date(START + 40_000).toISOString() }), 10],
  'list by rare text': [list({ q: 'disputed' }), 25],
  'list by text without a hit': [list({ q: 'nothing' }), 0],
};

function measureReads() {
  const contenders = Object.entries(READS).map(([name, [request, count]]) => [
    name,
    () => time(async () => assert.equal((await call(request)).items.length, count, name)),
  ]);
  return interleave(Object.fromEntries(contenders), 101);
}

/** The first pass only warms the caches. */
async function readsAt(events) {
  await growTo(events);
  await measureReads();
  return measureReads();
}

try {
  console.log(`Journeys on ${database.kind}, ${JSON.stringify(journey(RARE)[1]).length} bytes an event`);
  const small = await readsAt(LARGE / 10);
  await sql`create table bare (body ${database.types.bytes} not null)`.execute(database.sql);
  await measureIngestion(1);
  await measureIngestion(4);
  const large = await readsAt(LARGE);
  console.log(`Reads at ${LARGE.toLocaleString('en')} events, over the time at a tenth of that`);
  for (const name of Object.keys(READS)) {
    report(`${name} (${large[name].toFixed(1)} ms)`, large[name] / small[name], 'x', { atMost: 2 });
  }
} finally {
  await client.close();
  await app.close();
  await journeys.close();
  rmSync(dataDir, { recursive: true });
}
