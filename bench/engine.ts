// The engine's fast path beside other ways to do the same mapping, and how it scales. Figures are CPU time.
//   npm ci --prefix bench && npx tsx bench/engine.ts
import assert from 'node:assert/strict';
import { Ajv2020 } from 'ajv/dist/2020.js';
import jsonata from 'jsonata';
import type { Contract } from '../dist/contract/contract.js';
import { createEngine } from '../dist/index.js';
import { computed } from './engine/computed.js';
import { invoice } from './engine/invoice.js';
import { pullRequest } from './engine/pull-request.js';
import { readInput, type Subject } from './engine/subject.js';
import { type Contender, interleave, report } from './measure.js';

type Translate = (body: string) => string | Promise<string>;
type Setup = { contract: Contract; fields: unknown };

const ROUNDS = 80;
const BYTES_A_ROUND = 1_000_000;
// The engine looks more closely at the first payloads of a scope. This measures it once it has settled.
const WARM_UP = 10_000;
const KNOWN_SHAPES = 100;
const mediaType = 'application/json';

/** Translates the bodies in turn, and gives the microseconds of CPU time for each. */
function timed(translate: Translate, bodies: readonly string[]): Contender {
  const count = Math.ceil(BYTES_A_ROUND / String(bodies[0]).length);
  let turn = 0;
  return async () => {
    const start = process.cpuUsage();
    for (let index = 0; index < count; index++) {
      const output = translate(bodies[turn++ % bodies.length] as string);
      // A peer that needs no promise does not pay for one.
      if (typeof output !== 'string') await output;
    }
    const { user, system } = process.cpuUsage(start);
    return (user + system) / count;
  };
}

function setupOf(name: string): Setup {
  return { contract: readInput(`${name}.contract.json`), fields: readInput(`${name}.fields.json`) };
}

/** The engine with a person's rule for the first body, once it knows the shapes of all. */
async function driftgate({ contract, fields }: Setup, bodies: readonly string[]): Promise<Translate> {
  const engine = await createEngine({ contracts: [contract], policy: { newShapesPerMinute: bodies.length } });
  const sample = { body: bodies[0] as string, mediaType };
  await engine.addRule(contract.id, { sample, fields, actor: 'bench' });
  for (let index = 0; index < WARM_UP; index++) {
    await engine.process(contract.id, { body: bodies[index % bodies.length] as string, mediaType });
  }
  return async (body) => {
    const { status, resolution, output } = await engine.process(contract.id, { body, mediaType });
    assert(status === 'translated' && resolution === 'hit');
    return JSON.stringify(output);
  };
}

async function compareWithPeers<Input>({ name, payload, copy, schema, expression }: Subject<Input>): Promise<void> {
  const body = JSON.stringify(payload);
  const mapping = jsonata(expression);
  const validate = new Ajv2020().compile(readInput<Contract>(`${name}.contract.json`).schema);
  const ways = {
    adapter: (text) => JSON.stringify(copy(JSON.parse(text))),
    zod: (text) => JSON.stringify(copy(schema.parse(JSON.parse(text)))),
    async jsonata(text) {
      const output = await mapping.evaluate(JSON.parse(text));
      assert(validate(output));
      return JSON.stringify(output);
    },
    engine: await driftgate(setupOf(name), [body]),
  } satisfies Record<string, Translate>;
  for (const translate of Object.values(ways)) assert.equal(await translate(body), ways.adapter(body));

  const time = await interleave(
    {
      adapter: timed(ways.adapter, [body]),
      engine: timed(ways.engine, [body]),
      zod: timed(ways.zod, [body]),
    },
    ROUNDS,
  );
  // Collecting JSONata's garbage slows whatever runs next, so it gets rounds of its own.
  const apart = await interleave(
    { adapter: timed(ways.adapter, [body]), jsonata: timed(ways.jsonata, [body]) },
    ROUNDS / 10,
  );
  console.log(`A known shape: ${name}, ${(body.length / 1000).toFixed(1)} KB`);
  report('hand-written adapter, with no checks', time.adapter, 'µs');
  report('Driftgate, over the adapter', time.engine / time.adapter, 'times', { atMost: 1.6 });
  report('hand-written zod, over the adapter', time.zod / time.adapter, 'times');
  report('JSONata with Ajv, over the adapter', apart.jsonata / apart.adapter, 'times');
}

async function compareExpressions(): Promise<void> {
  const { body, contract, expression } = computed;
  const mapping = jsonata(expression);
  const validate = new Ajv2020().compile(contract.schema);
  const peer: Translate = async (text) => {
    const output = await mapping.evaluate(JSON.parse(text));
    assert(validate(output));
    return JSON.stringify(output);
  };
  const engine = await driftgate(computed, [body]);
  assert.equal(await engine(body), await peer(body));
  const time = await interleave({ engine: timed(engine, [body]), jsonata: timed(peer, [body]) }, ROUNDS / 10);
  console.log(`Five expressions: an order, ${(body.length / 1000).toFixed(1)} KB`);
  report('Driftgate', time.engine, 'µs');
  report('JSONata with Ajv, over Driftgate', time.jsonata / time.engine, 'times', { atLeast: 1 });
}

/** The invoice with its lines repeated, to about this many bytes. */
function invoiceOfSize(bytes: number): string {
  const payload = structuredClone(invoice.payload);
  const lines = payload.data.object.lines.data;
  for (let index = 0; JSON.stringify(payload).length < bytes; index++) lines.push(...lines.slice(index, index + 1));
  return JSON.stringify(payload);
}

/** The invoice in this many shapes of one size, each with a member of its own. */
function invoicesOfShapes(count: number): string[] {
  const nameOf = (index: number): string => `extra${String(index).padStart(4, '0')}`;
  return Array.from({ length: count }, (_, index) => JSON.stringify({ ...invoice.payload, [nameOf(index)]: 1 }));
}

async function scale(): Promise<void> {
  const usual = JSON.stringify(invoice.payload);
  const large = invoiceOfSize(10 * usual.length);
  const [few, many] = [invoicesOfShapes(KNOWN_SHAPES), invoicesOfShapes(10 * KNOWN_SHAPES)];
  const translate = await driftgate(setupOf(invoice.name), [usual]);
  const time = await interleave(
    {
      usual: timed(translate, [usual]),
      large: timed(translate, [large]),
      few: timed(await driftgate(setupOf(invoice.name), few), few),
      many: timed(await driftgate(setupOf(invoice.name), many), many),
    },
    ROUNDS,
  );
  console.log('Ten times the size, and the known shapes');
  const perByte = time.large / large.length / (time.usual / usual.length);
  report('time a byte at ten times the size, over the usual', perByte, 'times', { atMost: 1.2 });
  report(`rate with ${many.length} shapes in turn, over that with ${few.length}`, time.few / time.many, 'times', {
    atLeast: 0.8,
  });
}

await compareWithPeers(invoice);
await compareWithPeers(pullRequest);
await compareExpressions();
await scale();
