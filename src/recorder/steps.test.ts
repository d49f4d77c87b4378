import { context, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CUSTOMER, startRecording } from '../../test/support/recorder.js';

function fail(error = new Error('no')) {
  throw error;
}

test('a wrapper stays synchronous, returns the same value, and records the input as it was', async () => {
  const { journey, sent } = await startRecording();
  const order = { total: 1 };
  expect(journey.transform('double', order, (given) => Object.assign(given, { total: 2 }))).toBe(order);
  order.total = 3;
  const [event] = await sent();
  expect(event).toMatchObject({
    operation: 'transformed',
    entity: CUSTOMER,
    input: { total: 1 },
    output: { total: 2 },
  });
  expect(event).not.toHaveProperty('metadata');
});

test('an asynchronous step is recorded when it ends, under the time at which it began', async () => {
  const { journey, sent } = await startRecording();
  vi.useFakeTimers({ toFake: ['Date', 'performance'], now: 0 });
  onTestFinished(() => vi.useRealTimers());
  const result = await journey.publish('announce', 1, async () => {
    vi.advanceTimersByTime(250);
    return 2;
  });
  expect(result).toBe(2);
  const timing = { timestamp: '1970-01-01T00:00:00.000Z', durationMs: 250 };
  expect(await sent()).toMatchObject([{ operation: 'published', output: 2, ...timing }]);
});

test('a lazy thenable runs once', async () => {
  const { journey } = await startRecording();
  const then = vi.fn((resolve) => resolve('row'));
  expect(await journey.persist('query', {}, () => ({ then }))).toBe('row');
  expect(then).toHaveBeenCalledOnce();
});

test('what is thrown passes through, and is recorded masked and without a stack or an output', async () => {
  const { journey, sent } = await startRecording();
  const error = Object.assign(new RangeError('password=hunter2'), { code: 'E1' });
  expect(() => journey.persist('save', 1, () => fail(error))).toThrow(error);
  await expect(journey.deliver('send', 1, () => Promise.reject(error))).rejects.toBe(error);
  await expect(journey.deliver('send', 1, () => Promise.reject(undefined))).rejects.toBeUndefined();
  journey.fail('parse', Object.create(null), { metadata: { line: 3 } });
  journey.fail('parse', new Error(''));

  const events = await sent();
  const recorded = { type: 'RangeError', code: 'E1', message: 'password=[REDACTED]' };
  expect(events.map(({ operation, error, output }) => [operation, error, output])).toEqual([
    ['persisted', recorded, undefined],
    ['delivered', recorded, undefined],
    ['delivered', { message: 'undefined' }, undefined],
    ['failed', { message: '[UNCAPTURABLE]' }, undefined],
    ['failed', { type: 'Error', message: '(no message)' }, undefined],
  ]);
  expect(events[3].metadata).toEqual({ line: 3 });
});

test.each([
  [false, undefined],
  [true, { code: 'result_failed', message: 'charge reported a failed result.' }],
  ['declined', { code: 'result_failed', message: 'declined' }],
  [{ code: 'card' }, { code: 'card', message: 'charge reported a failed result.' }],
])('isFailure answers %j', async (answer, error) => {
  const { journey, sent } = await startRecording();
  journey.deliver('charge', 1, () => 402, { isFailure: (status) => status === 402 && answer });
  const [event] = await sent();
  expect([event.output, event.error]).toEqual([402, error]);
});

test.each([
  [{ attempt: 1 }, 'delivered', undefined],
  [{ attempt: 3 }, 'retried', { attempt: 3 }],
  [{ metadata: { a: 1 } }, 'delivered', { a: 1, attempt: 1 }],
  [{ metadataFrom: (status) => ({ status, secret: 's' }) }, 'delivered', { status: 200, secret: '[REDACTED]' }],
  [{ metadata: { a: 1 }, metadataFrom: () => fail() }, 'delivered', { a: 1, attempt: 1 }],
  [{ metadata: { a: 1 }, metadataFrom: async () => fail() }, 'delivered', { a: 1, attempt: 1 }],
  [{ metadata: { ...Array(1000).fill(0) } }, 'delivered', undefined],
])('writes the metadata of options %#', async (options, operation, metadata) => {
  const { journey, sent } = await startRecording();
  journey.deliver('send', 1, () => 200, options);
  const [event] = await sent();
  expect([event.operation, event.metadata]).toEqual([operation, metadata]);
});

test('a projection that throws or is asynchronous costs only its own field', async () => {
  const { journey, sent, codes } = await startRecording();
  const options = { captureInput: async () => fail(), captureOutput: () => fail(), isFailure: () => fail() };
  expect(journey.transform('map', 1, () => 2, options)).toBe(2);
  expect(await sent()).toMatchObject([{ input: '[UNCAPTURABLE]', output: '[UNCAPTURABLE]' }]);
  expect(codes()).toEqual(['unexpected_error', 'projection_failed', 'projection_failed']);
});

test('a group runs its step once, and each journey gets an event with its own label and projection', async () => {
  const { recorder, journey, sent, codes } = await startRecording();
  const other = { journeyId: 'jrn_other', entity: { type: 'customer', id: 'cus_7' } };
  const group = recorder.across(new Set([journey, other, journey.context(), 'nonsense']));
  journey.label('Ada');
  const write = vi.fn(() => ({ cus_42: 'a', cus_7: 'b' }));
  group.persist('digest', null, write, { captureOutput: (lines, { entity }) => lines[entity.id] });

  const [first, second] = await sent();
  expect(write).toHaveBeenCalledOnce();
  expect(group.journeys()).toEqual([journey.context(), other]);
  expect(first).toMatchObject({ journeyLabel: 'Ada', input: null, output: 'a' });
  expect(second).toEqual({ ...first, ...other, id: expect.any(String), journeyLabel: undefined, output: 'b' });
  expect(codes()).toEqual(['not_a_journey']);
  expect(recorder.across([]).transform('alone', 1, () => 2)).toBe(2);
});

test('aliases, labels and the end of a journey', async () => {
  const { recorder, sent, codes } = await startRecording();
  const aliases = { crm: 'c-1', number: 7 };
  const journey = recorder.startJourney({ entity: CUSTOMER, aliases, displayableAliases: ['crm'], label: 'Ada' });
  journey.label(' ');
  journey.identify({ erp: 'e-1' }, { name: 'match' });
  journey.finish();
  journey.finish({ status: 'failed' });
  expect(await sent()).toMatchObject([
    { operation: 'identified', name: 'identify', aliases: { crm: 'c-1' }, displayableAliases: ['crm'] },
    { name: 'match', journeyLabel: 'Ada' },
    { operation: 'completed', name: 'finish' },
    { operation: 'failed', name: 'finish' },
  ]);
  expect(codes()).toEqual(['alias_invalid', 'label_invalid']);
});

test('metadata-only sends no payload and runs no projection', async () => {
  const { journey, sent } = await startRecording({ captureMode: 'metadata-only' });
  const captureInput = vi.fn();
  journey.transform('map', 1, () => 2, { attempt: 2, metadata: { a: 1 }, captureInput });
  const [{ input, output, metadata, operation }] = await sent();
  expect({ input, output, metadata, operation }).toEqual({ operation: 'retried' });
  expect(captureInput).not.toHaveBeenCalled();
});

test('warns of a secret-looking name that is sent, unless it is redacted or known to be safe', async () => {
  const { journey, diagnostics } = await startRecording({ redact: ['**.otp'], knownSafeNames: ['share-token'] });
  const output = { otp: '1', shareToken: 's', 'ada@example.com': [{ jwt: 'j', JWT: 'j' }] };
  journey.record({ operation: 'received', name: 'receive', output });
  const detail = { field: 'output', name: 'jwt', path: 'output.~redacted[*].jwt' };
  expect(diagnostics).toMatchObject([{ kind: 'unredacted_secret_name', detail }]);

  const input = Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`a${at}Token`, 't']));
  journey.record({ operation: 'received', name: 'receive', input });
  expect(diagnostics).toHaveLength(100);
});

test("events carry the ids of OpenTelemetry's active span", async () => {
  const { journey, sent } = await startRecording();
  const ids = { traceId: 'ab'.repeat(16), spanId: 'cd'.repeat(8) };
  let active = trace.setSpanContext(ROOT_CONTEXT, { ...ids, traceFlags: 1 });
  context.setGlobalContextManager({ active: () => active, disable() {} });
  onTestFinished(() => context.disable());
  journey.persist('save', 1, () => {
    active = ROOT_CONTEXT;
  });
  journey.finish();
  const [inside, outside] = await sent();
  expect(inside).toMatchObject(ids);
  expect(outside).not.toHaveProperty('traceId');
});
