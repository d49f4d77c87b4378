import { expect, it } from 'vitest';
import { describeEachDatabase } from '../../../test/support/databases.js';
import { at, event, LONG_AGO, startOn } from '../../../test/support/journey-events.js';
import { startJourneyServer } from '../../../test/support/journey-server.js';

const R = '[REDACTED]';

describeEachDatabase((create) => {
  it('keeps what the capture mode says, and never a built-in secret', async () => {
    const settings = { redactionPaths: ['user.ssn', 'image'], allowlist: ['user'] };
    const modes = ['metadata-only', 'allowlisted-fields', 'redacted-payload', 'full-payload'];
    const projects = {
      acme: Object.fromEntries(modes.map((captureMode) => [captureMode, { ...settings, captureMode }])),
    };
    const plain = await startOn(create, { projects });
    const allowing = await startOn(create, { projects, env: { ALLOW_FULL_PAYLOAD_CAPTURE: 'true' } });
    const payload = { user: { ssn: '1', 'API-Key': 'k' }, total: 2 };
    const sent = {
      input: payload,
      output: { ...payload, total: 3 },
      metadata: payload,
      deployment: { image: 'app:1' },
      error: { message: 'no postgres://app:hunter2@db/app', stack: 'at password=hunter2' },
    };
    const stored = async (server, environment) => {
      const api = server.as(await server.createKey('acme', environment));
      await api.send(event({ ...sent, id: environment, journeyId: environment, environment }));
      return (await api.get(`/v1/events/${environment}`)).data;
    };

    const redacted = { user: { ssn: R, 'API-Key': R }, total: 2 };
    const whole = { user: { ssn: '1', 'API-Key': R }, total: 2 };
    const error = { message: `no postgres://${R}@db/app` };
    const changes = [{ path: 'total', kind: 'changed', before: 2, after: 3 }];
    const always = { customMetadata: redacted, deploymentMetadata: { image: R }, error };
    const usual = { ...always, inputPayload: redacted, payloadDiff: { changes, truncated: false } };
    const cases = [
      [
        plain,
        'metadata-only',
        { ...always, inputPayload: null, outputPayload: null, payloadDiff: null, hasInput: false },
      ],
      [
        plain,
        'allowlisted-fields',
        { ...always, inputPayload: { user: redacted.user }, payloadDiff: { changes: [], truncated: false } },
      ],
      [plain, 'full-payload', usual],
      [allowing, 'redacted-payload', usual],
      [
        allowing,
        'full-payload',
        { inputPayload: whole, customMetadata: whole, error: { ...error, stack: `at password=${R}` } },
      ],
    ];
    for (const [server, mode, expected] of cases) {
      expect(await stored(server, mode)).toEqual(expect.objectContaining(expected));
    }
  });

  it('reads an event back with every key, its time in UTC and cut to milliseconds', async () => {
    const { api } = await startOn(create);
    await api.send(
      event({ id: 'bare', timestamp: '2024-03-01T01:30:00.9999999999+02:00', input: null, unknown: 1, traceId: '' }),
      event({ id: 'early', timestamp: '0001-01-01T00:00:00.5Z', runtime: { hostname: 'web-1', unknown: 1 } }),
    );
    const nulls = `parentEventId durationMs spanId messageId correlationId inputPayload outputPayload payloadDiff error
      runtimeMetadata deploymentMetadata customMetadata recordedHost`.split(/\s+/);
    expect((await api.get('/v1/events/bare')).data).toEqual({
      ...Object.fromEntries(nulls.map((key) => [key, null])),
      id: 'bare',
      journeyId: 'jrn_1',
      protocolVersion: '0.1',
      operation: 'received',
      name: 'receive',
      service: 'billing',
      eventTimestamp: '2024-02-29T23:30:00.999Z',
      receivedAt: expect.stringMatching(/\.\d{3}Z$/),
      traceId: '',
      hasInput: true,
      hasOutput: false,
      hasError: false,
      aliases: [],
    });
    const early = (await api.get('/v1/events/early')).data;
    expect([early.eventTimestamp, early.runtimeMetadata, early.recordedHost]).toEqual([
      '0001-01-01T00:00:00.500Z',
      { hostname: 'web-1' },
      'web-1',
    ]);
  });

  it('moves the status in the order of arrival, in one batch as in many', async () => {
    const { api } = await startOn(create);
    const error = { message: 'no' };
    const steps = [
      ['received', 10, {}, { status: 'active', completedAt: null }],
      ['completed', 9, {}, { status: 'active', completedAt: null, startedAt: at(9), lastEventAt: at(10) }],
      ['delivered', 8, { error }, { status: 'failed', failedStep: 'step 2', lastStep: 'step 0' }],
      ['failed', 7, {}, { status: 'failed', failedStep: 'step 2' }],
      ['retried', 9, {}, { status: 'failed' }],
      ['retried', 10, {}, { status: 'active', failedStep: null, lastStep: 'step 5' }],
      ['completed', 11, { error }, { status: 'failed', failedStep: 'step 6', completedAt: null }],
      ['completed', 12, {}, { status: 'completed', failedStep: null, completedAt: at(12) }],
      ['retried', 13, {}, { status: 'completed' }],
      ['failed', 1, {}, { status: 'failed', failedStep: 'step 9', completedAt: at(12), eventCount: 10 }],
    ];
    const eventsOf = (journeyId) =>
      steps.map(([operation, second, more], index) =>
        event({ journeyId, operation, name: `step ${index}`, timestamp: at(second), ...more }),
      );
    for (const [index, sent] of eventsOf('many').entries()) {
      await api.send(sent);
      expect((await api.get('/v1/journeys/many')).data).toMatchObject(steps[index][3]);
    }
    await api.send(...eventsOf('one'));
    expect((await api.get('/v1/journeys/one')).data).toEqual({
      ...(await api.get('/v1/journeys/many')).data,
      journeyId: 'one',
    });
  });

  it('takes the label and last step from the end of the timeline, and by id in a dry run', async () => {
    const { api } = await startOn(create);
    const named = (id, second) => event({ id, name: id, journeyLabel: id, timestamp: at(second) });
    // By bytes the astral id is the larger; by UTF-16 units it would be the smaller.
    const tied = [named('𝄞', 5), named('\uffee', 5)];
    await api.send(named('\u{10ffff}', 5));
    expect((await api.dryRun(...tied))[1].stored.journey).toMatchObject({ label: '𝄞', lastStep: '𝄞' });

    await api.send(...tied, named('late', 4), tied[0]);
    expect((await api.get('/v1/journeys/jrn_1')).data).toMatchObject({ label: '\uffee', lastStep: '\uffee' });
    await api.send(event({ name: 'unlabelled', timestamp: at(9) }));
    await api.send(named('between', 7));
    expect((await api.get('/v1/journeys/jrn_1')).data).toMatchObject({ label: 'between', lastStep: 'unlabelled' });
  });

  it('shows an alias while every event lists it, and masks it for good once one does not', async () => {
    const { api } = await startOn(create);
    const stating = (aliases, ...displayableAliases) => event({ aliases, displayableAliases });
    const found = async (q) => (await api.get('/v1/journeys', { since: LONG_AGO, q })).data.items;
    const first = stating({ company: 'Acme Corporation', code: '12345678', nul: 'with\0nul' }, 'company', 'nul');
    await api.send(
      first,
      stating({ company: ' Acme Corporation ' }, 'company'),
      stating({ other: 'Other Ltd' }, 'other'),
      stating({ other: 'Other Ltd' }),
    );
    expect((await api.get('/v1/journeys/jrn_1')).data.aliases).toEqual([
      { type: 'code', displayValue: '…', displayable: false },
      { type: 'company', displayValue: 'Acme Corporation', displayable: true },
      { type: 'nul', displayValue: 'with\0nul', displayable: true },
      { type: 'other', displayValue: 'Othe…Ltd', displayable: false },
    ]);
    expect((await found('corp'))[0].displayableAliases).toEqual([{ type: 'company', value: 'Acme Corporation' }]);
    expect([await found('with'), await found('Other')]).toEqual([[], []]);

    await api.send(stating({ company: 'Acme Corporation' }));
    await api.send(stating({ company: 'Acme Corporation' }, 'company'));
    expect(await found('corp')).toEqual([]);
    const { aliases } = (await api.get(`/v1/events/${first.id}`)).data;
    expect(aliases.map(({ displayValue }) => displayValue)).toEqual(['…', 'Acme…ion', 'with\0nul']);
  });

  it('holds no payload, id, masked alias or key in the clear', async () => {
    const { api, key, journeys } = await startOn(create);
    const hidden = { input: 'hidden-in', output: 'hidden-out', error: { message: 'hidden' }, metadata: { hidden: 1 } };
    const entity = { type: 'customer', id: 'hidden-id' };
    await api.send(
      event({ ...hidden, entity, traceId: 'hidden', aliases: { a: 'hidden-alias' }, displayableAliases: ['a'] }),
    );
    await api.send(event({ aliases: { a: 'hidden-alias' }, journeyLabel: 'public label' }));

    const { reader } = journeys.database;
    const tables = (await reader.introspection.getTables()).filter(({ name }) => name.startsWith('journey'));
    const rows = await Promise.all(tables.map(({ name }) => reader.selectFrom(name).selectAll().execute()));
    const cells = rows.flat().flatMap(Object.values);
    const dump = cells.map((cell) => (cell instanceof Uint8Array ? Buffer.from(cell) : cell)).join();
    expect(dump).toContain('public label');
    expect(dump).not.toContain('hidden');
    expect(dump).not.toContain(key);
  });

  it('dedupes across a key rotation until the old key is removed, while keys and searches keep working', async () => {
    const [OLD, NEW] = ['11'.repeat(32), '22'.repeat(32)];
    const { api, key, dataDir, env, close } = await startOn(create, { env: { ENCRYPTION_KEY: OLD } });
    const sent = event({ input: { a: 1 }, aliases: { order: 'order-12345' } });
    await api.send(sent);
    const before = (await api.get(`/v1/events/${sent.id}`)).data;
    await close();

    const both = await startJourneyServer({
      dataDir,
      env: { ...env, ENCRYPTION_KEY: NEW, ENCRYPTION_KEY_PREVIOUS: OLD },
    });
    const [same, other] = await both.as(key).send(sent, { ...sent, name: 'other' });
    expect([same.duplicate, other.error.code]).toEqual([true, 'event_id_conflict']);
    await both.journeys.reencrypt();
    await both.close();

    const after = (await startJourneyServer({ dataDir, env: { ...env, ENCRYPTION_KEY: NEW } })).as(key);
    expect((await after.send(sent))[0].error.code).toBe('event_id_conflict');
    expect((await after.get(`/v1/events/${sent.id}`)).data).toEqual(before);
    expect((await after.get('/v1/search', { q: 'order-12345' })).data.items[0].entity.id).toBe('cus_1');
  });
});
