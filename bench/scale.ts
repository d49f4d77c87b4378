// What growth does to a gateway on SQLite: larger payloads, more shapes, a longer history, a dead destination, a flood.
//   npx tsx bench/scale.ts [--messages 40000]
import { parseArgs } from 'node:util';
import { freePort } from '../test/support/free-port.js';
import { type Gateway, startGateway } from './gateway/contenders.js';
import { flood, INVOICE, invoice, latencies, Receiver, type Traffic, throughput } from './gateway/traffic.js';
import { interleave, percentile, report } from './measure.js';

const MESSAGES = Number(parseArgs({ options: { messages: { type: 'string', default: '40000' } } }).values.messages);
const TENTH = Math.round(MESSAGES / 10);
const RUN = 1000;
const ROUNDS = 3;
const MEMORY = { atMost: 300 };

const receiver = await Receiver.start();
const to = ({ url }: Gateway, more: Partial<Traffic> = {}): Traffic => ({ urls: [url], ...more });
const rateOf =
  (traffic: Traffic, count = RUN) =>
  async (): Promise<number> =>
    (await throughput(traffic, receiver, count)).rate;

/** An invoice with one more member, whose name makes its shape. */
function withMember(number: number, shape: number): string {
  const name = shape.toString(10).replace(/\d/g, (digit) => 'ghijklmnop'[Number(digit)] ?? '');
  return invoice(number).replace('{', `{"note_${name}":1,`);
}

async function measure(title: string, run: (start: typeof startGateway) => Promise<void>): Promise<void> {
  console.log(title);
  const started: Gateway[] = [];
  await run(async (destinations) => {
    started.push(await startGateway(destinations));
    return started.at(-1) as Gateway;
  });
  await Promise.all(started.map((gateway) => gateway.stop()));
}

await measure('Ten times the payload size', async (start) => {
  const gateway = await start({ bench: receiver.url });
  const large = JSON.parse(INVOICE);
  const { data: lines } = large.data.object.lines;
  while (JSON.stringify(large).length < 10 * INVOICE.length) lines.push(lines[lines.length % 4]);
  const text = JSON.stringify(large);
  await rateOf(to(gateway))();
  const rates = await interleave(
    { usual: rateOf(to(gateway)), large: rateOf(to(gateway, { body: (number) => invoice(number, text) }), RUN / 2) },
    ROUNDS,
  );
  report('Time for a payload, over the usual', rates.usual / rates.large, 'x', { atMost: 10 });
});

await measure('Ten times the known shapes: 100 beside 10', async (start) => {
  const inShapes = async (shapes: number): Promise<() => Promise<number>> => {
    const rate = rateOf(
      to(await start({ bench: receiver.url }), { body: (number) => withMember(number, number % shapes) }),
    );
    await rate();
    return rate;
  };
  const rates = await interleave({ few: await inShapes(10), many: await inShapes(100) }, ROUNDS);
  report('Rate over the usual', rates.many / rates.few, 'x', { atLeast: 0.8 });
});

await measure(`A history of ${MESSAGES.toLocaleString('en')} messages, beside a tenth of it`, async (start) => {
  const [short, long] = [await start({ bench: receiver.url }), await start({ bench: receiver.url })];
  await rateOf(to(short), TENTH)();
  const memory: number[] = [];
  while (memory.length < 10) {
    await rateOf(to(long), TENTH)();
    memory.push(await long.memory());
  }
  const rates = await interleave({ short: rateOf(to(short)), long: rateOf(to(long)) }, ROUNDS);
  report('Rate over the usual', rates.long / rates.short, 'x', { atLeast: 0.8 });
  report('Memory after the first tenth', memory[0] ?? Number.NaN, 'MB');
  report('Memory after the last', memory[9] ?? Number.NaN, 'MB');
  report('The most after any tenth', Math.max(...memory), 'MB', MEMORY);
});

await measure(
  `A healthy destination, while ${TENTH.toLocaleString('en')} messages wait on a dead one`,
  async (start) => {
    const destinations = { bench: receiver.url, dead: `http://127.0.0.1:${await freePort()}` };
    const [clear, burdened] = [await start(destinations), await start(destinations)];
    await rateOf(to(clear), TENTH)();
    await flood(to(burdened, { source: 'dead' }), TENTH);
    await rateOf(to(burdened))();
    const rates = await interleave({ clear: rateOf(to(clear)), burdened: rateOf(to(burdened)) }, ROUNDS);
    report('Rate over that with nothing waiting', rates.burdened / rates.clear, 'x', { atLeast: 0.8 });

    const median = (gateway: Gateway) => async (): Promise<number> =>
      percentile(await latencies(to(gateway), receiver, rates.clear / 10, 1), 50);
    const times = await interleave({ clear: median(clear), burdened: median(burdened) }, ROUNDS);
    report('Answer to delivery, p50, with nothing waiting', times.clear, 'ms');
    report('Answer to delivery, p50, beside the dead one', times.burdened, 'ms');
    report('Memory with nothing waiting', await clear.memory(), 'MB');
    report('Memory beside the dead one', await burdened.memory(), 'MB', MEMORY);
  },
);

await measure(`A flood of ${TENTH.toLocaleString('en')} payloads, each of a new shape`, async (start) => {
  const gateway = await start({ bench: receiver.url });
  const memory: number[] = [];
  while (memory.length < 10) {
    await rateOf(to(gateway, { body: (number) => withMember(number, number) }), TENTH / 10)();
    memory.push(await gateway.memory());
  }
  report('Memory halfway', memory[4] ?? Number.NaN, 'MB');
  report('Memory at the end', memory[9] ?? Number.NaN, 'MB');
  report('The most after any tenth', Math.max(...memory), 'MB', MEMORY);
});
