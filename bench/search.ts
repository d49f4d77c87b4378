// Search and the overview's traffic as the store grows, and what the index costs the gateway. On SQLite.
//   npx tsx bench/search.ts [--messages 1000000] [--rounds 3]
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import Sqlite from 'better-sqlite3';
import { type Gateway, startGateway } from './gateway/contenders.js';
import { Receiver, throughput } from './gateway/traffic.js';
import { interleave, report, time } from './measure.js';

const { values } = parseArgs({
  options: { messages: { type: 'string', default: '1000000' }, rounds: { type: 'string', default: '3' } },
});
const [MESSAGES, ROUNDS] = [Number(values.messages), Number(values.rounds)];
const RUN = Math.min(3000, MESSAGES);
const TERMS_PER_COPY = 4;
const DAY_MS = 86_400_000;

const receiver = await Receiver.start();
const start = (): Promise<Gateway> => startGateway({ bench: receiver.url });
const send = ({ url }: Gateway, count: number): ReturnType<typeof throughput> =>
  throughput({ urls: [url] }, receiver, count);
const search = async (gateway: Gateway, text: string): Promise<{ items: unknown[]; unindexed: number }> =>
  JSON.parse(await gateway.call(`/api/messages/search?q=${text}`)).data;

function inStore({ folder }: Gateway, statements: string): void {
  new Sqlite(join(folder, '.driftgate', 'driftgate.db')).exec(statements).close();
}

/** A gateway with a few real messages, and copies of one that are spread over the last day, with random terms. */
async function withHistory(count: number): Promise<{ gateway: Gateway; id: string }> {
  const gateway = await start();
  await send(gateway, 100);
  const { id } = JSON.parse(receiver.lastBody).invoice;
  await gateway.caughtUp();
  inStore(
    gateway,
    `pragma cache_size = -400000;
    begin;
    with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${count}),
      times (n, at) as (select n, ${Date.now() - DAY_MS} + n * ${DAY_MS - 60_000} / ${count} from numbers)
    insert into messages (id, source, status, received_at, size, envelope)
      select printf('msg_%012x%018x', at, n), 'bench', 'translated', at, 0, (select envelope from messages) from times;
    insert into search_terms select abs(random() >> 15), message_id
      from unindexed, json_each('${JSON.stringify(Array(TERMS_PER_COPY).fill(0))}');
    delete from unindexed;
    commit;`,
  );
  return { gateway, id };
}

async function measureGrowth(): Promise<void> {
  console.log(`At ${MESSAGES.toLocaleString('en')} messages, and at a tenth of that`);
  const stores = { small: await withHistory(MESSAGES / 10), large: await withHistory(MESSAGES) };
  const asks: Record<string, (store: typeof stores.small) => Promise<unknown>> = {
    'A search': async ({ gateway, id }) => assert.equal((await search(gateway, id)).items.length, 1),
    "The day's traffic": ({ gateway }) => gateway.call('/api/traffic?span=24h'),
  };
  for (const [name, ask] of Object.entries(asks)) {
    const times = await interleave(
      { small: () => time(() => ask(stores.small)), large: () => time(() => ask(stores.large)) },
      20 * ROUNDS,
    );
    report(name, times.large, 'ms');
    report(`${name}, over that at a tenth`, times.large / times.small, 'x', { atMost: 2 });
  }
  await Promise.all(Object.values(stores).map(({ gateway }) => gateway.stop()));
}

async function measureCost(): Promise<void> {
  console.log('At full load');
  const [indexing, plain] = [await start(), await start()];
  inStore(plain, 'drop trigger to_index');
  for (const gateway of [indexing, plain]) await send(gateway, RUN);
  await indexing.caughtUp();
  let catchUpMs = 0;
  const rates = await interleave(
    {
      async indexing() {
        const { rate } = await send(indexing, RUN);
        // Otherwise the catching up would slow the other gateway's run.
        catchUpMs += await time(() => indexing.caughtUp());
        return rate;
      },
      plain: async () => (await send(plain, RUN)).rate,
    },
    ROUNDS,
  );
  report('Rate with the index, over that without', rates.indexing / rates.plain, 'x', { atLeast: 0.85 });
  report('Time to catch up, for each second of full load', catchUpMs / 1000 / ((ROUNDS * RUN) / rates.indexing), 's');
  await Promise.all([indexing.stop(), plain.stop()]);
}

await measureGrowth();
await measureCost();
