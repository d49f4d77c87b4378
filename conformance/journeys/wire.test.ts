import { expect } from 'vitest';
import { describeEachDatabase } from '../../test/support/databases.js';
import { startCaseServer } from './case-server.js';
import { itEachCase } from './cases.js';
import { compareResults } from './compare.js';
import { expandBody, expandExpectation } from './expand.js';

describeEachDatabase((createDatabase) => {
  itEachCase('wire', async ({ setup, send, expect: expectation }) => {
    const api = await startCaseServer(setup, (await createDatabase()).env);
    const body = JSON.stringify(expandBody(send));
    const { request, results } = expandExpectation(expectation);
    const listJourneys = async () => (await api.get('/v1/journeys', { since: '0001-01-01T00:00:00Z' })).data.items;
    const before = await listJourneys();

    const dryRun = await api.post('/v1/events/batch?dryRun=true', body);
    expect(await listJourneys(), 'a dry run stores nothing').toEqual(before);
    const real = await api.post('/v1/events/batch', body);

    if (request) {
      for (const { status, error } of [dryRun, real]) expect({ status, code: error?.code }).toEqual(request);
      expect(await listJourneys(), 'a refused request stores nothing').toEqual(before);
    } else {
      expect([dryRun.status, real.status]).toEqual([200, 202]);
      expect(compareResults(results, dryRun.data.results), 'as a dry run').toEqual([]);
      expect(compareResults(results, await readBack(api, real.data.results)), 'for real').toEqual([]);
    }
  });
});

/** Adds to each new event's result what the read routes give. */
async function readBack(api, results) {
  const read = async (kind, id) => (await api.get(`/v1/${kind}/${encodeURIComponent(id.toWellFormed())}`)).data;
  for (const result of results.filter(({ duplicate }) => duplicate === false)) {
    const event = await read('events', result.eventId);
    result.stored = { event, journey: await read('journeys', event.journeyId) };
  }
  return results;
}
