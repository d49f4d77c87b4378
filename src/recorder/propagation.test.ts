import { expect, test } from 'vitest';
import { CUSTOMER, startRecording } from '../../test/support/recorder.js';

const CONTEXT = { journeyId: 'jrn_1', entity: CUSTOMER };
const ID = 'x-wayscribe-journey-id';
const TYPE = 'x-wayscribe-entity-type';
const ENTITY = 'x-wayscribe-entity-id';

test.each([
  ['journey-only', { [ID]: 'jrn_1' }, { journeyId: 'jrn_1' }],
  [undefined, { [ID]: 'jrn_1', [TYPE]: 'customer' }, { journeyId: 'jrn_1' }],
  ['full', { [ID]: 'jrn_1', [TYPE]: 'customer', [ENTITY]: 'cus_42' }, CONTEXT],
])('at the level %s every carrier takes the same parts, and drops stale ones', async (propagation, written, read) => {
  const { recorder } = await startRecording({ propagation });
  const stale = Object.freeze({ traceparent: 't', 'X-Wayscribe-Entity-Id': 'old' });
  for (const given of [stale, new Headers(stale)]) {
    expect(recorder.injectHttpHeaders(given, CONTEXT)).toEqual({ traceparent: 't', ...written });
  }
  for (const headers of [written, new Headers(written)]) expect(recorder.extractHttpContext(headers)).toEqual(read);

  const attributes = recorder.injectSqsAttributes({ wayscribeEntityId: 'old' }, CONTEXT);
  expect(attributes.wayscribeJourneyId).toEqual({ DataType: 'String', StringValue: 'jrn_1' });
  expect(recorder.extractSqsContext(attributes)).toEqual(read);

  const envelope = recorder.injectPayload([1], CONTEXT);
  expect(Object.values(envelope._wayscribe)).toEqual(Object.values(written));
  expect(recorder.extractPayload(envelope)).toEqual({ context: read, data: [1] });
});

test('reads the forms in which carriers arrive', async () => {
  const { recorder } = await startRecording();
  const context = { journeyId: 'jrn_1' };
  expect(recorder.extractHttpContext({ 'X-Wayscribe-Journey-Id': ['jrn_1'] })).toEqual(context);
  for (const wayscribeJourneyId of ['jrn_1', { stringValue: 'jrn_1' }, { Type: 'String', Value: 'jrn_1' }]) {
    expect(recorder.extractSqsContext({ wayscribeJourneyId })).toEqual(context);
  }
  expect(recorder.extractPayload({ data: 1 })).toEqual({ data: { data: 1 } });
});

test.each(['1', 'jrn_a b', 'jrn_a\r\nx: 1', 'jrn_1\n', 'jrn_é', `jrn_${'a'.repeat(253)}`])(
  'the journey id %j neither leaves nor arrives',
  async (journeyId) => {
    const { recorder, codes } = await startRecording();
    expect(recorder.extractHttpContext({ [ID]: journeyId, [TYPE]: 'a', [ENTITY]: 'b' })).toBeUndefined();
    expect(recorder.injectHttpHeaders({ [ID]: 'jrn_old' }, { journeyId })).toEqual({});
    expect(codes()).toHaveLength(1);
  },
);

test('an entity id that is no header value stays behind', async () => {
  const { recorder } = await startRecording({ propagation: 'full' });
  const headers = recorder.injectHttpHeaders({}, { journeyId: 'jrn_1', entity: { type: 'customer', id: 'Zoë\n' } });
  expect(headers).toEqual({ [ID]: 'jrn_1', [TYPE]: 'customer' });
});
