import { setTimeout } from 'node:timers/promises';
import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { describeEachDatabase } from '../../../test/support/databases.js';
import { at, envelope, event, startOn, verdict } from '../../../test/support/journey-events.js';
import { startJourneyServer } from '../../../test/support/journey-server.js';

const HURRIED = { DATABASE_STATEMENT_TIMEOUT_MS: '500' };
const range = (length) => Array.from({ length }, (_, index) => index);
const count = (results, wanted) => results.filter((result) => verdict(result) === wanted).length;

describeEachDatabase((create, kind) => {
  it('counts each event once when batches on two nodes share journeys and ids in opposite orders', async () => {
    const { api, key, env, dataDir, logged } = await startOn(create);
    const other = await startJourneyServer({ env, dataDir });
    const nodes = [api, other.as(key)];

    for (const round of range(3)) {
      // Half of the journeys are new in each round, and half are stored.
      const inJourney = (n, fields) =>
        event({ journeyId: `jrn_${round * 5 + (n % 10)}`, timestamp: at(n), aliases: { a: `${n % 3}` }, ...fields });
      const shared = range(30).map((n) => inJourney(n));
      const batches = range(12).map((sender) => {
        const contested = range(10).map((n) =>
          event({ id: `contested_${round}_${n}`, journeyId: `own_${sender}`, name: `by ${sender}` }),
        );
        const batch = [...shared, ...range(20).map((n) => inJourney(n, { service: `s${sender}` })), ...contested];
        return sender % 4 < 2 ? batch : batch.toReversed();
      });
      const dryRuns = batches.slice(0, 3).map((batch) => api.dryRun(...batch));
      const results = (await Promise.all(batches.map((batch, sender) => nodes[sender % 2].send(...batch)))).flat();
      await Promise.all(dryRuns);
      expect(['accepted', 'duplicate', 'event_id_conflict'].map((wanted) => count(results, wanted))).toEqual([
        30 + 12 * 20 + 10,
        11 * 30,
        11 * 10,
      ]);
    }

    for (const n of range(20)) {
      const expected = (n < 5 || n >= 15 ? 1 : 2) * (3 + 12 * 2);
      expect((await api.get(`/v1/journeys/jrn_${n}`)).data.eventCount).toBe(expected);
      expect((await api.get(`/v1/journeys/jrn_${n}/events?limit=100`)).data.items).toHaveLength(expected);
    }
    expect([...logged, ...other.logged]).toEqual([]);
  });

  it('gives a new journey to one of two environments that race for it', async () => {
    const { api, as, createKey } = await startOn(create, { projects: { acme: { production: {}, staging: {} } } });
    const staging = as(await createKey('acme', 'staging'));
    const batch = (environment) => range(50).map((n) => event({ journeyId: `jrn_${n}`, environment }));
    const [ours, theirs] = await Promise.all([
      api.send(...batch('production')),
      staging.send(...batch('staging').reverse()),
    ]);
    for (const n of range(50)) {
      expect([verdict(ours[n]), verdict(theirs[49 - n])].sort()).toEqual(['accepted', 'journey_environment_mismatch']);
    }
  });

  it('keeps the counts right while the journeys that batches extend are being erased', async () => {
    const { api, as, adminToken, logged } = await startOn(create);
    const batch = () => range(40).map((n) => event({ journeyId: `jrn_${n % 20}` }));
    const rounds = await Promise.all(
      range(6).map(async (round) => {
        const results = await api.send(...(round % 2 ? batch() : batch().reverse()));
        const erased = round % 2 ? 0 : (await as(adminToken).post('/v1/erasures', { identifier: 'cus_1' })).data.events;
        return count(results, 'accepted') - erased;
      }),
    );
    let left = 0;
    for (const { journeyId, eventCount } of (await api.get('/v1/search?q=cus_1')).data.items) {
      expect((await api.get(`/v1/journeys/${journeyId}/events`)).data.items).toHaveLength(eventCount);
      left += eventCount;
    }
    expect([left, logged]).toEqual([rounds.reduce((sum, kept) => sum + kept), []]);
  });

  it('gives each of many requests that wait together its own results', async () => {
    const { api } = await startOn(create);
    const batches = range(9).map((sender) =>
      range(70).map((n) => event({ id: `${sender}_${n}`, name: n === sender ? '\0' : 'step' })),
    );
    const results = await Promise.all(batches.map((batch) => api.send(...batch)));
    expect(results.map((some) => some.map(({ eventId }) => eventId))).toEqual(
      batches.map((batch) => batch.map(({ id, name }) => (name === 'step' ? id : null))),
    );
  });

  it('answers query_timeout, and stores nothing, when it waits too long for a lock', async () => {
    const { api, key, env, dataDir, journeys } = await startOn(create);
    await api.send(event());
    const hurried = (await startJourneyServer({ dataDir, env: { ...env, ...HURRIED } })).as(key);

    const [results, single] = await journeys.database.sql.transaction().execute(async (transaction) => {
      await sql`update journeys set label = null`.execute(transaction);
      return Promise.all([hurried.send(event(), event({ name: '' })), hurried.post('/v1/events', envelope())]);
    });
    expect(results.map(({ error }) => [error.code, error.httpStatus])).toEqual([
      ['query_timeout', 503],
      ['invalid_event', 400],
    ]);
    expect([single.status, single.error.code]).toEqual([503, 'query_timeout']);
    expect((await api.get('/v1/journeys/jrn_1')).data.eventCount).toBe(1);
  });

  if (kind === 'sqlite') {
    it('answers query_timeout to the events that it reaches after their deadline', async () => {
      const { api, journeys } = await startOn(create, { env: { DATABASE_STATEMENT_TIMEOUT_MS: '10' } });
      const { late } = await journeys.database.sql.transaction().execute(async () => {
        const late = journeys.ingest({ project: 'acme', environment: 'production' }, [envelope()]);
        await setTimeout(30);
        return { late };
      });
      expect((await late).map(verdict)).toEqual(['query_timeout']);
      expect((await api.get('/v1/journeys/jrn_1')).status).toBe(404);
    });
  }

  if (kind === 'postgres') {
    it('answers query_timeout to a read that waits too long', async () => {
      const { key, env, journeys } = await startOn(create);
      const hurried = await startJourneyServer({ env: { ...env, ...HURRIED } });
      await journeys.database.sql.transaction().execute(async (transaction) => {
        await sql`lock table journeys`.execute(transaction);
        expect(await hurried.as(key).get('/v1/search?q=a')).toMatchObject({
          status: 503,
          error: { code: 'query_timeout' },
        });
      });
    });
  }

  it('answers storage_error, and stores nothing, when a write fails midway', async () => {
    const { api, journeys, logged } = await startOn(create);
    await sql`drop table journey_tokens`.execute(journeys.database.sql);
    expect(await api.send(event())).toMatchObject([{ error: { code: 'storage_error', httpStatus: 500 } }]);
    expect(await api.post('/v1/events', envelope())).toMatchObject({ status: 500, error: { code: 'internal_error' } });
    expect((await api.get('/v1/journeys/jrn_1')).status).toBe(404);
    expect(logged).toHaveLength(2);
  });

  it('stores and masks more aliases than one statement takes', async () => {
    const { api } = await startOn(create);
    const aliasesOf = (n) => Object.fromEntries(range(1000).map((type) => [`t${type}`, `value ${n}`]));
    const events = (displayable) =>
      range(6).map((n) =>
        event({ aliases: aliasesOf(n), displayableAliases: displayable ? Object.keys(aliasesOf(n)) : [] }),
      );
    for (const displayable of [true, false]) {
      await api.send(...events(displayable));
      const { aliases } = (await api.get('/v1/journeys/jrn_1')).data;
      expect(aliases.filter((alias) => alias.displayable === displayable)).toHaveLength(6000);
    }
  });
});
