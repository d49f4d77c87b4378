import { appendFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { createInput, fetchingShape } from '../src/gateway/inputs/kinds.js';
import { ORDERS } from './support/gateway.js';
import { gatewayOver, ORIGINS } from './support/input-suite.js';
import { until } from './support/receiver.js';
import { scratch } from './support/scratch.js';

const ROWS = { rows: true, routes: [{ contract: ORDERS.id, to: 'app' }] };
const LIMITS = { maxBytes: 1000, maxDepth: 10 };

async function watching(folder, source, options) {
  const origin = ORIGINS.folder();
  const settings = { folder: { ...origin.source.folder, ...folder }, ...source };
  return { origin, gateway: await gatewayOver(origin, { source: settings, ...options }) };
}

test('a file is taken only once it has stopped growing', async () => {
  const { origin, gateway } = await watching({ settle: '300ms' });
  const file = join(origin.dir, 'slow.json');
  appendFileSync(file, '[0');
  // The writer's timer shares the gateway's event loop, so no load on the machine can make it the slower one.
  let count = 1;
  const writer = setInterval(() => appendFileSync(file, `,${count++}`), 10);
  await gateway.input('ok');
  clearInterval(writer);
  appendFileSync(file, ']');
  expect((await gateway.delivered(1))[0]).toHaveLength(count);
  expect((await gateway.api('/api/messages/count')).data.count).toBe(1);
});

test.each([
  ['orders.csv', 'id,amount,note\nb,5,"x, y"\na,12', '50,\n'],
  ['orders.tsv', `id\tamount\r\n${'b\t5\r\n'.repeat(816)}aaa\t1`, '250\r\n'],
  ['prices.csv', `id,amount\n${'b,5.00\nc,19.90\n'.repeat(5)}a,12`, '50.00\n'],
  ['cents.csv', `id;amount\n${'b;5,00\n'.repeat(10)}a;12,5`, '5\n'],
  ['dates.csv', `id,day\n${'b,2026-01-15\n'.repeat(10)}a,2026-01-1`, '7\n'],
  ['order.json', '{"id":', '"a"}'],
  ['order.xml', '<order><id>a</id>', '</order>'],
  ['order.yaml', `id: ${'a'.repeat(4080)}\namount: 125`, '0\n'],
])('%s, whose transfer breaks off and goes on later, is taken whole', async (name, start, rest) => {
  const { origin, gateway } = await watching();
  origin.write(name, start);
  expect(JSON.stringify(await gateway.input('failing'))).toContain('file_cut_off');
  expect((await gateway.api('/api/messages/count')).data.count).toBe(0);
  appendFileSync(join(origin.dir, name), rest);
  expect((await gateway.receiver.got(1))[0].body).toBe(start + rest);
});

test.each([
  ['id,amount\na,12', 12],
  ['id;amount\r\nb;1,5\r\na;12', 12],
  ['Orders\n\nid,amount\na,"1,250.00"', 1250],
  [`id,amount\n${'b,5.00\n'.repeat(10)}a,1250.00`, 1250],
  [`id,amount\n${'b,25\n'.repeat(10)}a,5`, 5],
  ['id,amount\na,12\n\nEnd of report', 12],
])('%j, a whole table with no final line end, is taken', async (text, amount) => {
  const { origin, gateway } = await watching({}, ROWS);
  origin.write('orders.csv', text);
  await until(() => gateway.receiver.accepted.some((request) => request.json().id === 'a'));
  expect(gateway.receiver.accepted.map((request) => request.json())).toContainEqual({ id: 'a', amount });
});

test('a writer that pauses in the last cell for longer than settle is waited for', async () => {
  const dir = scratch({ 'orders.csv': 'id,amount\na,12' });
  const input = await createInput(
    { folder: fetchingShape.folder.parse({ url: dir, settle: '50ms' }) },
    { ...LIMITS, dir },
  );
  const commit = vi.fn();
  const marks = async () => {
    // The folder has just been listed. Timers fire in the order of their ends, however loaded the machine is.
    setTimeout(() => appendFileSync(join(dir, 'orders.csv'), '50\n'), 75);
    return new Map();
  };
  await input.run({ signal: new AbortController().signal, digest: String, marks, commit });
  expect(commit).not.toHaveBeenCalled();
});

test('a table that seems cut off is taken only if the settings say that it is whole', async () => {
  const text = 'id,amount,note\na,12';
  const strict = await watching({}, ROWS);
  strict.origin.write('orders.dat', text);
  await strict.gateway.input('failing');
  for (const folder of [{ assumeWhole: true }, { marker: '.done' }]) {
    const { origin, gateway } = await watching({ match: '*.csv', ...folder }, ROWS);
    origin.write('orders.csv', text);
    origin.write('orders.csv.done', '');
    expect(await gateway.delivered(1)).toMatchObject([{ id: 'a', amount: 12 }]);
  }
});

test('a nightly file that comes again delivers only the rows that changed', async () => {
  const { origin, gateway } = await watching({}, { ...ROWS, key: ['id'] });
  origin.write('orders.csv', 'id,amount\na,1.50\nb,2.50\n');
  await gateway.delivered(2);
  origin.write('orders.csv.gz', gzipSync('id;amount\na;1.50\nb;3.50\n'));
  expect((await gateway.delivered(3)).at(-1)).toEqual({ id: 'b', amount: 3.5 });
});

test('a file that is unreadable or too large holds up no other, and a link is not followed', async () => {
  const routes = [{ contract: ORDERS.id, to: 'app' }];
  const { origin, gateway } = await watching({}, { routes }, { config: { limits: { maxBytes: 100 } } });
  symlinkSync(join(scratch({ 'secret.json': { id: 's', amount: 1 } }), 'secret.json'), join(origin.dir, 'link.json'));
  origin.write('broken.json', '{"id":');
  origin.write('large.json', ' '.repeat(101));
  origin.write('good.json', '{"id":"g","amount":1}');
  expect(await gateway.delivered(1)).toEqual([{ id: 'g', amount: 1 }]);
  await gateway.counted('quarantined', 1);
  expect((await gateway.input('failing')).lastErrorMessage).toMatch(/^large.json: .* over 100 bytes/);
  expect(await gateway.afterARun()).toBe(2);
});

test('the lines of a long file are taken once each, although the gateway stops between its commits', async () => {
  const { origin, gateway } = await watching({}, { routes: [] });
  origin.write('events.jsonl', '{"n":1}\n'.repeat(3500));
  await until(async () => (await gateway.api('/api/messages/count')).data.count > 0);
  await gateway.stop();
  await gateway.start();
  expect(await gateway.afterARun()).toBe(3500);
});

test.each(['200ms', '* * * * * *'])(
  'a file that is expected every %j and does not come raises one alert',
  async (period) => {
    const { origin, gateway } = await watching({ expect: period });
    expect((await gateway.input('failing')).health.lastError).toBe('file_overdue');
    await gateway.afterARun();
    expect(await gateway.events('input.overdue')).toHaveLength(1);
    let night = 0;
    await until(async () => {
      origin.write(`${night++}.json`, '{}');
      return (await gateway.events('input.up')).length > 0;
    });
  },
);

test('a relative path starts at the configuration', async () => {
  const source = { folder: { url: '.', match: 'drop.json', settle: '0s' } };
  const gateway = await gatewayOver({ source }, { files: { 'drop.json': { n: 1 } } });
  expect(await gateway.delivered(1)).toEqual([{ n: 1 }]);
});

test.each([
  [{ url: 'sftp://drop@host/out', password: 'p' }, 'hostKey'],
  [{ url: 'sftp://drop:p@host/out', password: 'p', hostKey: `SHA256:${'A'.repeat(43)}` }, 'url'],
  [{ url: 's3://bucket', accessKeyId: 'a' }, 'secretAccessKey'],
  [{ url: 'ftp://host' }, 'url'],
  [{ url: './in', region: 'eu-west-1' }, 'region'],
  [{ url: './in', moveTo: './' }, 'moveTo'],
  [{ url: './in', every: '1m', cron: '0 2 * * *' }, 'cron'],
  [{ url: './in', cron: 'nightly' }, 'cron'],
  [{ url: './in', timezone: 'Berlin' }, 'timezone'],
])('%j is refused at %s', (folder, path) => {
  expect(fetchingShape.folder.safeParse(folder).error.issues.map((issue) => issue.path.join('.'))).toEqual([path]);
});
