// Writes and checks schemas/journeys/. After a change to the protocol: npx vitest run src/server/journeys/schemas --update
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { envelope, event, LONG_AGO, startOn } from '../../../test/support/journey-events.js';
import { PROTOCOL_VERSION } from '../../capture/event.js';
import { batchSchema, envelopeSchema, eventSchema } from '../../journeys/protocol.js';
import { batchResultSchema, singleResultSchema } from '../../journeys/results.js';
import { eventViewSchema, journeyViewSchema, listedViewSchema, stepViewSchema } from '../../journeys/views.js';
import { answers, answersPage } from '../http/answers.js';
import { errorBody } from '../http/refusal.js';

const FOLDER = fileURLToPath(new URL(`../../../schemas/journeys/${PROTOCOL_VERSION}/`, import.meta.url));
const SCHEMAS = {
  event: eventSchema,
  envelope: envelopeSchema,
  batch: batchSchema,
  'event-accepted': answers(singleResultSchema)[200],
  'batch-results': answers(batchResultSchema)[200],
  'stored-event': answers(eventViewSchema)[200],
  journey: answers(journeyViewSchema)[200],
  'timeline-page': answersPage(stepViewSchema)[200],
  'journey-page': answersPage(listedViewSchema)[200],
  error: errorBody,
};

const ajv = new Ajv2020({ validateFormats: false, allowUnionTypes: true });
const published = (name) => ajv.compile(JSON.parse(readFileSync(`${FOLDER}${name}.schema.json`, 'utf8')));
const onSqlite = async () => ({ env: {} });

it.each(Object.keys(SCHEMAS))('publishes %s as the zod schema gives it', async (name) => {
  // As input, an object may hold unknown keys. That is so for answers too, as new fields are a compatible change.
  const schema = z.toJSONSchema(SCHEMAS[name].meta({ title: name }), { io: 'input' });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(`${FOLDER}${name}.schema.json`);
});

it('publishes no other schema', () => {
  expect(readdirSync(FOLDER).sort()).toEqual(
    Object.keys(SCHEMAS)
      .map((name) => `${name}.schema.json`)
      .sort(),
  );
});

it('has a published envelope that accepts what the server accepts, and no more', async () => {
  const { api } = await startOn(onSqlite);
  const fields = [
    { unknown: 1, input: null, metadata: { a: null } },
    { id: '𝄞'.repeat(128) },
    { id: '𝄞'.repeat(129) },
    { service: undefined },
    { operation: 'exploded' },
    { timestamp: '2024-02-29T00:00:00.123456+02:00' },
    { timestamp: '2023-02-29T00:00:00Z' },
    { timestamp: '2024-01-01T00:00:00' },
    { aliases: { a: '' } },
    { aliases: { a: 1 } },
    { aliases: { ['k'.repeat(129)]: 'a' } },
    { metadata: [] },
    { durationMs: 1.5 },
    { error: {} },
    { traceId: null },
  ];
  const events = fields.map(envelope);
  const { results } = (await api.post('/v1/events/batch', { events })).data;
  expect(events.map((sent) => published('envelope')(sent))).toEqual(results.map(({ status }) => status === 'accepted'));
});

it('gives answers that match the published schemas', async () => {
  const { api } = await startOn(onSqlite);
  const sent = { id: 'evt_a', input: { a: 1 }, output: { a: 2, b: null }, aliases: { a: 'b' } };
  const given = {
    'batch-results': await api.post('/v1/events/batch?dryRun=true', { events: [envelope(sent), event()] }),
    'event-accepted': await api.post('/v1/events', envelope(sent)),
    'stored-event': await api.get('/v1/events/evt_a'),
    journey: await api.get('/v1/journeys/jrn_1'),
    'timeline-page': await api.get('/v1/journeys/jrn_1/events'),
    'journey-page': await api.get('/v1/journeys', { since: LONG_AGO }),
    error: await api.post('/v1/events', {}),
  };
  for (const [name, { data, error }] of Object.entries(given)) {
    const validate = published(name);
    validate({ data, error });
    expect(validate.errors, name).toBeNull();
  }
});
