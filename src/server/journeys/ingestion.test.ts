import { expect, it } from 'vitest';
import { describeEachDatabase } from '../../../test/support/databases.js';
import { envelope, event, LONG_AGO, startOn, verdict } from '../../../test/support/journey-events.js';

const BATCH = '/v1/events/batch';
const nest = (depth) => (depth === 0 ? 1 : [nest(depth - 1)]);
const twoEnvironments = { acme: { production: {}, staging: {} } };
const refusal = ({ status, error }) => `${status} ${error?.code}`;

describeEachDatabase((create) => {
  it('accepts one event, and answers its resend as a duplicate', async () => {
    const { api } = await startOn(create);
    const sent = envelope({ id: 'evt_a', input: { a: 1, b: [1, 2] } });
    const first = await api.post('/v1/events', sent);
    expect(first.status).toBe(202);
    expect(first.data).toEqual({ eventId: 'evt_a', journeyId: 'jrn_1', status: 'accepted', duplicate: false });

    const results = await api.send(
      { ...sent.event, input: { b: [1, 2], a: 1 }, unknown: true, entity: { ...sent.event.entity, unknown: true } },
      { ...sent.event, input: { a: 1, b: [2, 1] } },
      { ...sent.event, input: { a: '1', b: [1, 2] } },
      event({ id: 'evt_b', input: { password: 'one' } }),
      event({ id: 'evt_b', input: { password: 'one' } }),
      event({ id: 'evt_b', input: { password: 'two' } }),
      event({ id: 'evt_c', name: '\ud800' }),
      event({ id: 'evt_c', name: '\ud801' }),
    );
    const conflict = 'event_id_conflict';
    expect(results.map(verdict)).toEqual([
      'duplicate',
      conflict,
      conflict,
      'accepted',
      'duplicate',
      conflict,
      'accepted',
      conflict,
    ]);
    expect(results[0]).toEqual({ eventId: 'evt_a', status: 'accepted', duplicate: true });
    expect((await api.get('/v1/journeys/jrn_1')).data.eventCount).toBe(3);
  });

  it('refuses a request for its body, then its query, then its key, then its events', async () => {
    const { api, as, adminToken, key } = await startOn(create, { env: { MAX_EVENT_PAYLOAD_BYTES: '1000' } });
    const stranger = as('wsk_unknown');
    for (const path of ['/v1/events', BATCH]) {
      const answers = [
        await stranger.post(`${path}?x=1`, `"${'x'.repeat(100 * 1000 + 65_536 - 1)}"`),
        await stranger.post(`${path}?x=1`, '<a/>', { 'content-type': 'application/xml' }),
        await stranger.post(`${path}?x=1`, '{'),
        await stranger.post(`${path}?x=1`, ''),
        await stranger.post(`${path}?x=1`),
        await stranger.post(`${path}?x=1`, Buffer.of(0x22, 0xff, 0x22)),
        await stranger.post(`${path}?x=1`, `"${'x'.repeat(100 * 1000 + 65_536 - 2)}"`),
        await stranger.post(path, 'null'),
        await as(adminToken).post(path, {}),
        await as(`${key} more`).post(path, {}),
        await as(` ${key}`).post(path, {}),
        await as().post(path, {}),
        await as().post(path, 'null', { authorization: `bEARER ${key}` }),
        await api.post(path, JSON.stringify({ ...envelope(), events: [] }), { 'content-type': 'text/plain' }),
      ];
      expect(answers.map(refusal)).toEqual([
        '413 payload_too_large',
        '415 unsupported_media_type',
        ...Array(4).fill('400 malformed_json'),
        '400 invalid_query',
        ...Array(5).fill('401 unauthorized'),
        ...Array(2).fill('400 invalid_event'),
      ]);
      for (const { error } of answers) expect(error.requestId).toBeTypeOf('string');
    }
    expect(refusal(await api.post(BATCH, { events: Array(101).fill(null) }))).toBe('400 payload_too_large');
    expect(await api.post(BATCH, { events: [] })).toMatchObject({ status: 202, data: { results: [] } });
    expect((await api.post(BATCH, { events: Array(100).fill(null) })).data.results).toHaveLength(100);
  });

  it('leaves the refusal of oversize headers to Node', async () => {
    const { api } = await startOn(create);
    const answer = await api.post(BATCH, { events: [] }, { padding: 'x'.repeat(20_000) });
    expect([answer.status, answer.error]).toEqual([431, 'Request Header Fields Too Large']);
  });

  it('reads a body as JSON.parse does, whatever its keys are called', async () => {
    const { api } = await startOn(create);
    const input = '{"__proto__":{"a":1},"constructor":{"prototype":{}},"twice":1,"twice":2,"big":9007199254740993}';
    const body = JSON.stringify(envelope({ id: 'evt_a', input: '@' })).replace('"@"', input);
    await api.post('/v1/events', `\ufeff${body}`, { 'content-type': 'Application/JSON; charset=UTF-8' });
    expect(JSON.stringify((await api.get('/v1/events/evt_a')).data.inputPayload)).toBe(
      '{"__proto__":{"a":1},"constructor":{"prototype":{}},"twice":2,"big":9007199254740992}',
    );
  });

  it('takes dryRun only as true or false, once, on the batch route', async () => {
    const { api } = await startOn(create);
    for (const query of ['dryrun=true', 'dryRun=1', 'dryRun=', 'dryRun', 'dryRun=true&dryRun=true', '__proto__=1']) {
      const answer = await api.post(`${BATCH}?${query}`, { events: [envelope()] });
      expect(refusal(answer)).toBe('400 invalid_query');
      expect(answer.error.message).toContain(query.split('=')[0]);
    }
    expect(refusal(await api.post('/v1/events?dryRun=false', envelope()))).toBe('400 invalid_query');
    expect((await api.get('/v1/journeys/jrn_1')).status).toBe(404);
    expect((await api.post(`${BATCH}?dryRun=false`, { events: [envelope()] })).status).toBe(202);
  });

  it('accepts an event at each limit, and refuses one past it', async () => {
    const { api } = await startOn(create);
    const ofSize = (bytes) => {
      const sized = envelope({ input: [...Array(4).fill('é'.repeat(30_000)), ''] });
      sized.event.input[4] = 'x'.repeat(bytes - Buffer.byteLength(JSON.stringify(sized)));
      return sized.event;
    };
    const keys = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [index, 0]));
    const pairs = [
      ['payload_too_large', ofSize(262_144), ofSize(262_145)],
      ['max_depth_exceeded', event({ input: nest(30) }), event({ unknown: nest(31) })],
      ['max_keys_exceeded', event({ input: Array(1000).fill(0) }), event({ input: Array(1001).fill(0) })],
      ['max_keys_exceeded', event({ input: keys(1000) }), event({ input: keys(1001) })],
      ['max_string_length_exceeded', event({ input: '𝄞'.repeat(32_768) }), event({ input: `${'𝄞'.repeat(32_768)}x` })],
      ['invalid_event', event({ id: '𝄞'.repeat(128) }), event({ id: '𝄞'.repeat(129) })],
      ['invalid_event', event({ durationMs: 2 ** 31 - 1 }), event({ durationMs: 2 ** 31 })],
    ];
    const results = await api.send(...pairs.flatMap(([, within, past]) => [within, past]));
    expect(results.map(verdict)).toEqual(pairs.flatMap(([code]) => ['accepted', code]));
    expect(results[1]).toEqual({
      eventId: null,
      status: 'rejected',
      error: { code: 'payload_too_large', message: expect.any(String), httpStatus: 400 },
    });
    expect((await api.get(`/v1/events/${'𝄞'.repeat(128)}`)).status).toBe(200);
  });

  it('names each field that is not valid, once', async () => {
    const { api } = await startOn(create);
    const cases = [
      [7, ['event']],
      [{ event: event() }, ['event.protocolVersion']],
      [{ protocolVersion: '0.1' }, ['event']],
      [envelope({ id: undefined, entity: { type: '' } }), ['event.id', 'event.entity.type', 'event.entity.id']],
      [envelope({ aliases: JSON.parse('{"__proto__":{}}') }), ['event.aliases.__proto__']],
      [envelope({ aliases: [], metadata: null }), ['event.aliases', 'event.metadata']],
      [envelope({ metadata: { ['k'.repeat(129)]: 1 } }), [`event.metadata.${'k'.repeat(129)}`]],
      [envelope({ displayableAliases: ['a', 1] }), ['event.displayableAliases.1']],
      [
        envelope({ traceId: null, error: { fields: [] } }),
        ['event.traceId', 'event.error.message', 'event.error.fields'],
      ],
      [envelope({ durationMs: 1e20 }), ['event.durationMs']],
      ...['2023-02-29T00:00:00Z', '2024-01-01T00:00Z', '2024-01-01t00:00:00z', '2024-01-01T00:00:00+0100'].map(
        (timestamp) => [envelope({ timestamp }), ['event.timestamp']],
      ),
    ];
    const { data } = await api.post(BATCH, { events: cases.map(([sent]) => sent) });
    expect(data.results.map(({ error }) => error.details.map(({ path }) => path))).toEqual(
      cases.map(([, paths]) => paths),
    );
    expect((await api.post('/v1/events', envelope({ name: '' }))).error.details[0].path).toBe('event.name');
  });

  it('gives an event with several faults the first refusal in order, on both routes, and keeps no trace', async () => {
    const { api, as, createKey } = await startOn(create, { projects: twoEnvironments });
    await as(await createKey('acme', 'staging')).send(
      event({ id: 'taken', journeyId: 'theirs', environment: 'staging' }),
    );
    const faults = [
      ['400 max_depth_exceeded', { output: nest(31) }],
      ['400 payload_too_large', { metadata: { big: Array(5).fill('x'.repeat(60_000)) } }],
      ['400 unsupported_protocol_version', { version: '0.2' }],
      ['400 invalid_event', { operation: 'exploded' }],
      ['403 unauthorized_environment', { environment: 'staging' }],
      ['409 journey_environment_mismatch', { journeyId: 'theirs' }],
      ['400 unstorable_payload', { input: '\0' }],
      ['409 event_id_conflict', { id: 'taken', aliases: { order: 'ord_1' } }],
    ];
    const events = faults.map((_, index) => {
      const { version = '0.1', ...fields } = Object.assign({}, ...faults.slice(index).map(([, fault]) => fault));
      return { protocolVersion: version, event: event(fields) };
    });
    const expected = faults.map(([answer]) => answer);

    for (const path of [BATCH, `${BATCH}?dryRun=true`]) {
      const { results } = (await api.post(path, { events })).data;
      expect(results.map(({ error }) => `${error.httpStatus} ${error.code}`)).toEqual(expected);
      expect(results[5].error.message).not.toContain('staging');
    }
    expect((await Promise.all(events.map((sent) => api.post('/v1/events', sent)))).map(refusal)).toEqual(expected);
    expect((await api.get('/v1/journeys', { since: LONG_AGO })).data.items).toEqual([]);

    await api.send(events[7].event, events[6].event, event({ entity: { type: 'order', id: 'first-stored' } }));
    expect((await api.get('/v1/journeys/jrn_1')).data).toMatchObject({
      entity: { type: 'order', id: 'first-stored' },
      eventCount: 1,
      aliases: [],
    });
  });

  it('refuses a NUL wherever text is stored, and an unpaired surrogate in what is stored of a payload', async () => {
    const { api } = await startOn(create);
    const texts = 'id journeyId service name journeyLabel parentEventId traceId spanId messageId correlationId'.split(
      ' ',
    );
    const refused = [
      ...texts.map((field) => ({ [field]: 'a\0' })),
      { entity: { type: '\0', id: '1' } },
      { aliases: { '\0': 'a' } },
      ...['\0', '\udc00', '\\\ud800'].flatMap((text) => [
        { input: { [text]: 1 } },
        { output: [text] },
        { error: { message: text } },
        { runtime: { hostname: text } },
        { deployment: { image: text } },
        { metadata: { text } },
      ]),
    ];
    const accepted = [
      { input: ['\\u0000', '\\ud800', '𝄞', '\u0001'] },
      { input: { password: '\0' }, error: { message: 'failed', stack: '\0' }, unknown: '\0' },
      { journeyId: 'jrn_2', entity: { type: 'customer', id: 'a\0' }, aliases: { a: '\0' }, displayableAliases: ['\0'] },
    ];
    const results = await api.send(...[...refused, ...accepted].map(event));
    expect(results.map(verdict)).toEqual([
      ...refused.map(() => 'unstorable_payload'),
      ...accepted.map(() => 'accepted'),
    ]);
  });

  it('repairs an unpaired surrogate in text, and finds the repaired value', async () => {
    const { api } = await startOn(create);
    const [cut, repaired] = ['a\ud83d', 'a\ufffd'];
    const texts = { id: cut, journeyId: cut, service: cut, name: cut, journeyLabel: cut, traceId: cut };
    const sent = event({ ...texts, aliases: { [cut]: `${cut}!` }, displayableAliases: [cut] });
    const [{ stored }] = await api.dryRun(sent);
    await api.send(sent);
    const aliases = [{ type: repaired, displayValue: `${repaired}!`, displayable: true }];
    expect(stored.journey).toMatchObject({ label: repaired, lastStep: repaired, services: [repaired], aliases });
    expect((await api.get(`/v1/journeys/${repaired}`)).data).toEqual(stored.journey);
    expect((await api.get(`/v1/events/${repaired}`)).data).toMatchObject({ id: repaired, traceId: repaired, aliases });
    expect((await api.get('/v1/search', { q: `${repaired}!` })).data.items).toHaveLength(1);
  });

  it('previews in a dry run what a real send stores, and writes nothing but the use of the key', async () => {
    const { api, journeys } = await startOn(create);
    const first = event({ input: { a: 1, secret: 's' }, output: { a: 2 }, aliases: { order: 'order-12345' } });
    const events = [first, first, event({ name: '' })];
    const answer = await api.post(`${BATCH}?dryRun=true`, { events: events.map(envelope) });
    expect(answer).toMatchObject({ status: 200, data: { dryRun: true } });
    expect(answer.data.results.map((result) => 'stored' in result)).toEqual([true, false, false]);
    expect((await api.get('/v1/search', { q: 'cus_1' })).data.items).toEqual([]);
    expect(journeys.counts).toEqual({ accepted: 0, duplicate: 0, rejected: 0 });
    expect((await journeys.keys.list())[0].lastUsedAt).not.toBeNull();

    expect((await api.send(...events)).map(verdict)).toEqual(answer.data.results.map(verdict));
    const { receivedAt: _, ...read } = (await api.get(`/v1/events/${first.id}`)).data;
    expect(answer.data.results[0].stored).toEqual({ event: read, journey: (await api.get('/v1/journeys/jrn_1')).data });
    expect(journeys.counts).toEqual({ accepted: 1, duplicate: 1, rejected: 1 });
  });
});
