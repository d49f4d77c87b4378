import { describe, expect, test } from 'vitest';
import { ORDERS } from '../support/gateway.js';
import { gatewayOver } from '../support/input-suite.js';
import { startReceiver, until } from '../support/receiver.js';

const json = (body, headers, status = 200) => ({
  status,
  headers: { 'content-type': 'application/json', ...headers },
  body: typeof body === 'string' ? body : JSON.stringify(body),
});
const queryOf = ({ url }) => Object.fromEntries(new URL(url, 'http://x').searchParams);
const ids = (...names) => names.map((id) => ({ id }));

/** A vendor's API that answers as `respond` says, and a gateway that polls it. */
async function polling(respond, settings, source, options) {
  const api = await startReceiver(respond);
  const given = typeof settings === 'function' ? settings(api) : settings;
  const poll = { url: `${api.url}/v1?key=s3cr3t`, every: '20ms', items: '/data', key: '/id', ...given };
  return { api, gateway: await gatewayOver({ source: { poll } }, { source, ...options }) };
}

describe('pages', () => {
  test.each([
    [
      'a Link header',
      { items: undefined },
      ({ p }) =>
        p ? json(ids('c')) : json(ids('a', 'b'), { link: '</x>; rel="prev", <?p=1,2>; title="a, b"; rel="last next"' }),
    ],
    [
      'a next URL that the last page leaves out',
      { next: '/links/next' },
      ({ p }) =>
        json(p ? { data: ids('c'), links: { prev: '/v1?q' } } : { data: ids('a', 'b'), links: { next: '?p=2' } }),
    ],
    [
      'a cursor',
      { cursor: { param: 'c', from: '/cursor' } },
      ({ c }) => json(c === 'x+/=' ? { data: ids('c'), cursor: '' } : { data: ids('a', 'b'), cursor: 'x+/=' }),
    ],
    [
      "the last record's id",
      { cursor: { param: 'after', fromRecord: '/id' }, more: '/has_more' },
      ({ after }) => json({ data: after === 'b' ? ids('c') : ids('a', 'b'), has_more: !after }),
    ],
  ])('are followed by %s', async (_, settings, page) => {
    const { gateway } = await polling((request) => page(queryOf(request)), settings);
    expect(await gateway.afterARun()).toBe(3);
    expect((await gateway.input('ok')).health.lastError).toBeNull();
  });

  test.each([
    ['a next link', (url) => json({ data: [], next: url })],
    ['a redirect', (url) => ({ status: 302, headers: { location: url } })],
    ['a link with no scheme', (url) => json({ data: [], next: url.replace('http:', '') })],
  ])('%s to another origin is not followed', async (_, answer) => {
    const other = await startReceiver();
    const { gateway } = await polling(() => answer(other.url), { next: '/next', headers: { 'x-key': 's3cr3t' } });
    const input = await gateway.input('failing');
    expect([input.health.lastError, other.requests]).toEqual(['foreign_origin', []]);
    expect(JSON.stringify(input) + gateway.log).not.toContain('s3cr3t');
  });

  test('that lead in a circle are an error', async () => {
    const { gateway } = await polling(() => json({ data: ids('a'), next: '?p=2' }), { next: '/next' });
    expect((await gateway.input('failing')).health.lastError).toBe('endless_pages');
  });
});

test.each([
  ['items', { results: ids('b'), next: null }, 'items_not_found'],
  ['items, as an object', { data: { list: ids('b') }, next: null }, 'items_not_found'],
  ['key', { data: [{ sku: 'b' }], next: null }, 'item_key_not_found'],
  ['next', { data: ids('a'), next_url: '?p=2' }, 'next_not_found'],
  ['next, to a name that tells nothing', { data: ids('a'), forward: 'abc' }, 'next_not_found'],
  ['next, to a number', { data: ids('a'), page: 2 }, 'next_not_found'],
  ['next, as an object', { data: ids('a'), next: { href: '?p=2' } }, 'next_not_found'],
])('a renamed %s raises one alert', async (_, renamed, code) => {
  const before = (request) => json(queryOf(request).p ? { data: [] } : { data: ids('a'), next: '?p=2' });
  const { api, gateway } = await polling(before, { next: '/next' });
  await gateway.input('ok');
  api.respond = (request) => json(queryOf(request).p ? { data: [] } : renamed);
  await gateway.input('failing');
  expect(await gateway.afterARun()).toBe(1);
  expect((await gateway.events('input.down')).map(({ data }) => data.code)).toEqual([code]);
});

test.each([
  ['nextSyncToken', { since: { param: 'syncToken', from: '/nextSyncToken' } }, 'abc'],
  ['next_position', { since: { param: 'position', from: '/next_position' } }, 'abc'],
  ['@odata.deltaLink', {}, '/v1?$deltatoken=abc'],
])('a last page that has %s is not taken for one whose cursor was renamed', async (name, settings, value) => {
  const cursor = { param: 'pageToken', from: '/nextPageToken' };
  const { gateway } = await polling(() => json({ data: ids('a'), [name]: value }), { cursor, ...settings });
  await gateway.afterARun();
  expect((await gateway.input('ok')).health.lastError).toBeNull();
});

test('an answer that is a web page is named as one', async () => {
  const { gateway } = await polling(() => json('<html></html>', { 'content-type': 'text/html' }));
  expect((await gateway.input('failing')).lastErrorMessage).toContain('such as a web page');
});

describe('a record', () => {
  test('is unchanged whatever the order of its keys, and keeps its digits', async () => {
    const { api, gateway } = await polling(() => json('{"data":[{"id":9007199254740993,"n":1.123456789012345678}]}'));
    await gateway.input('ok');
    api.respond = () => json('{"data":[{"n":1.123456789012345678,"id":9007199254740993}]}');
    expect(await gateway.afterARun()).toBe(1);
    const [{ body, headers }] = await gateway.receiver.got(1);
    expect([body, headers['driftgate-sender-id']]).toEqual([
      '{"id":9007199254740993,"n":1.123456789012345678}',
      '9007199254740993',
    ]);
  });

  test.each([
    ['a list with no key', { key: undefined }, (n) => ({ data: [{ n }] })],
    ['a whole answer', { key: undefined, items: undefined }, (n) => ({ n })],
    ['a feed', { since: { param: 't', from: '/token' } }, (n) => ({ data: [{ id: 1, n }], token: 'x' })],
  ])('of %s that is 5, 0 and 5 is three deliveries', async (_, settings, answer) => {
    const { api, gateway } = await polling(() => json(answer(5)), settings);
    for (const [index, n] of [5, 0, 5].entries()) {
      api.respond = () => json(answer(n));
      expect(await gateway.afterARun()).toBe(index + 1);
    }
    expect((await gateway.delivered(3)).map(({ n }) => n)).toEqual([5, 0, 5]);
  });

  test('that shares its key with another is taken once, as the other is', async () => {
    const { gateway } = await polling(() => json({ data: [1, 2, 1].map((n) => ({ id: 'a', n })) }));
    await gateway.afterARun();
    expect(await gateway.afterARun()).toBe(2);
  });

  test('goes through its contract, from CSV too', async () => {
    const csv = { status: 200, headers: { 'content-type': 'text/csv' }, body: 'id,amount\no1,5.50\n' };
    const { gateway } = await polling(
      () => csv,
      { items: undefined },
      { routes: [{ contract: ORDERS.id, to: 'app' }] },
    );
    expect(await gateway.delivered(1)).toEqual([{ id: 'o1', amount: 5.5 }]);
  });
});

test('the incremental cursor outlives a restart, and passes no change that was made while it paged', async () => {
  const times = { a: 1, b: 2, c: 3 };
  const respond = (request) => {
    const { since, p } = queryOf(request);
    // While the second page is asked for, a record of the first changes, and then one of the second.
    if (p && times.a === 1) Object.assign(times, { a: 9, c: 10 });
    const data = (p ? ['c'] : ['a', 'b']).map((id) => ({ id, at: times[id] })).filter(({ at }) => at >= Number(since));
    return json({ data, next: p ? null : `?since=${since}&p=2` });
  };
  const { api, gateway } = await polling(respond, {
    next: '/next',
    since: { param: 'since', fromRecord: '/at', start: 0 },
  });
  expect(await gateway.delivered(4)).toContainEqual({ id: 'a', at: 9 });
  await gateway.afterARun();
  await gateway.stop();
  api.requests.length = 0;
  await gateway.start();
  expect(await gateway.afterARun()).toBe(4);
  expect(api.requests.find(({ url }) => url.includes('key')).url).toBe('/v1?key=s3cr3t&since=10');
});

test('an ETag is sent back only for an answer of one page', async () => {
  let next = null;
  const respond = (request) => {
    if (request.headers['if-none-match'] === `"${next}"`) return 304;
    return json(queryOf(request).p ? { data: [], next: null } : { data: ids('a'), next }, { etag: `"${next}"` });
  };
  const { api, gateway } = await polling(respond, { next: '/next' });
  expect(await gateway.afterARun()).toBe(1);
  expect(api.requests.at(-1).headers['if-none-match']).toBe('"null"');
  next = '?p=2';
  await gateway.afterARun();
  await gateway.afterARun();
  expect(api.requests.slice(-2).map(({ headers }) => headers['if-none-match'])).toEqual([undefined, undefined]);
});

test('Retry-After pauses the poll, also over a restart, and it goes on at the page where it stopped', async () => {
  const { api, gateway } = await polling(
    (request) =>
      queryOf(request).p ? json({}, { 'retry-after': '3600' }, 429) : json({ data: ids('a'), next: '?p=2' }),
    { next: '/next' },
  );
  expect(Date.parse((await gateway.input('paused')).nextRunAt)).toBeGreaterThan(Date.now() + 3_500_000);
  await gateway.stop();
  await gateway.start();
  expect(Date.parse((await gateway.input('paused')).nextRunAt)).toBeGreaterThan(Date.now() + 3_500_000);

  api.respond = () => json({ data: ids('b'), next: null });
  expect((await gateway.api('/api/inputs/shop/run', {})).status).toBe(202);
  expect(await gateway.delivered(2)).toEqual(ids('a', 'b'));
  expect(api.requests.slice(1, 3).map(({ url }) => url)).toEqual(['/v1?p=2', '/v1?p=2']);
  expect(await gateway.events('input.down')).toEqual([]);
});

test('an OAuth token is used until it is refused, and then made anew', async () => {
  let issued = 0;
  let valid = 't1';
  const { api, gateway } = await polling(
    ({ url, headers }) => {
      if (url === '/token') return json({ access_token: `t${++issued}`, expires_in: 3600 });
      return headers.authorization === `Bearer ${valid}` ? json({ data: ids(valid) }) : 401;
    },
    ({ url }) => ({ oauth: { tokenUrl: `${url}/token`, clientId: 'me', clientSecret: 'a:b', scope: 'read' } }),
  );
  await gateway.afterARun();
  valid = 't2';
  expect(await gateway.delivered(2)).toEqual(ids('t1', 't2'));
  expect([issued, (await gateway.input('ok')).health.lastError]).toEqual([2, null]);
  expect(api.requests[0]).toMatchObject({
    body: 'grant_type=client_credentials&scope=read',
    headers: { authorization: `Basic ${btoa('me:a%3Ab')}` },
  });
});

test('a cron line waits for its time, in its zone', async () => {
  const { api, gateway } = await polling(() => 500, { every: undefined, cron: '30 2 1 7 *', timezone: 'Asia/Tokyo' });
  const { nextRunAt } = await until(async () => gateway.input('unknown').then((input) => input.nextRunAt && input));
  expect([nextRunAt.slice(4, 16), api.requests]).toEqual(['-06-30T17:30', []]);
});

test.each([
  ['too large', () => json({ data: ['x'.repeat(2000)] }), 'payload_too_large'],
  [
    'a login page',
    () => ({ status: 200, headers: { 'content-type': 'text/html' }, body: '<p>' }),
    'unsupported_media_type',
  ],
  ['silent', () => new Promise(() => {}), 'timeout'],
  ['a refusal', () => 403, 'http_403'],
])('an answer that is %s is an error', async (_, respond, code) => {
  const timeout = code === 'timeout' ? '50ms' : '30s';
  const { gateway } = await polling(respond, { timeout }, {}, { config: { limits: { maxBytes: 1000 } } });
  expect((await gateway.input('failing')).health.lastError).toBe(code);
});
