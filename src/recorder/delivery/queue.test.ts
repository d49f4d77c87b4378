import { expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../../../test/support/receiver.js';
import { ACCEPTED, refusal, startRecording } from '../../../test/support/recorder.js';

const acceptAll = (events) => events.map(() => ACCEPTED);
const never = () => undefined;

async function start(options) {
  const recording = await startRecording(options);
  const record = (names, input) => {
    for (const name of names) recording.journey.record({ operation: 'received', name, input });
  };
  const batches = () => recording.stub.requests.map(({ events }) => events.map(({ name }) => name).join(''));
  return { ...recording, record, batches };
}

/** Gives the function that moves the recorder's clock. Its timers stay real. */
function freezeClock() {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  return (ms) => vi.advanceTimersByTime(ms);
}

test('a full batch goes at once, to the batch route and under the key', async () => {
  const { record, stub, batches } = await start({ batchSize: 2 });
  record('abc');
  await until(() => stub.requests.length > 0);
  expect(batches()).toEqual(['ab']);
  expect(stub.requests[0]).toMatchObject({ url: '/v1/events/batch', headers: { authorization: 'Bearer wsk_test' } });
});

test('the timer sends a batch that is not full, and sends it again after an outage', async () => {
  const { record, recorder, stub, codes } = await start({ flushIntervalMs: 10, respond: () => 502 });
  record('a');
  await until(() => codes().includes('request_failed'));
  stub.respond = acceptAll;
  await until(() => recorder.counters().sent === 1);
  expect(new Set(stub.requests.map(({ body }) => body)).size).toBe(1);
});

test('large events go in smaller batches', async () => {
  const { record, recorder, batches } = await start({ maxConcurrentSends: 1 });
  record('abcdef', Array(4).fill('x'.repeat(60_000)));
  await recorder.flush();
  expect(batches()).toEqual(['abcd', 'ef']);
});

test('only an event that is refused with 500 or more is sent again, and alone', async () => {
  const verdicts = [ACCEPTED, refusal(409), refusal(503), refusal(undefined), refusal(599, 'new_code'), 'nonsense'];
  const { record, recorder, batches, codes } = await start({
    respond: (events) => (events.length === 7 ? verdicts : acceptAll(events)),
  });
  record('abcdefg');
  await recorder.flush();
  expect(batches()).toEqual(['abcdefg', 'ce']);
  expect(codes()).toEqual(['event_refused', 'event_refused', 'no_verdict', 'no_verdict']);
  expect(recorder.counters()).toMatchObject({ recorded: 7, sent: 3, rejected: 2, dropped: 2 });
});

test('a refused event is given up after ten sends', async () => {
  freezeClock();
  const { record, recorder, batches, codes } = await start({ respond: () => [refusal(500)] });
  record('a');
  await recorder.shutdown({ timeoutMs: 30_000 });
  expect(batches()).toHaveLength(10);
  expect(codes()).toEqual([...Array(3).fill('refused_for_now'), 'retry_budget', 'refused_for_now']);
});

test('a refused event is given up 30 seconds after its first refusal', async () => {
  const advance = freezeClock();
  const { record, recorder, batches, codes } = await start({ respond: () => [refusal(503)] });
  record('a');
  for (const ms of [60_000, 29_999, 1]) {
    advance(ms);
    await recorder.flush();
  }
  expect(batches()).toHaveLength(6);
  expect(codes()).toContain('retry_budget');
});

test.each([
  ['no JSON', (response) => response.end('<html>')],
  ['no results', (response) => response.end('{"data":{}}')],
  ['too much', (response) => response.end(JSON.stringify({ data: { results: [ACCEPTED] } }).padEnd(5_000_000))],
  ['half a body', (response) => response.write('{"data":', () => response.socket.end())],
])('an event is not sent again after a 202 with %s', async (_, answer) => {
  const { record, recorder, batches, codes } = await start({
    respond: (_, response) => void answer(response.writeHead(202)),
  });
  record('a');
  await recorder.shutdown({ timeoutMs: 30_000 });
  expect([batches(), codes()]).toEqual([['a'], ['no_verdict']]);
});

test.each([307, 401, 413, 429])(
  'a request that is answered %i is not repeated, and never pauses sending',
  async (status) => {
    const { record, recorder, batches } = await start({ batchSize: 2, maxConcurrentSends: 1, respond: () => status });
    record('abcdefghijkl');
    await recorder.flush();
    expect(batches()).toHaveLength(6);
    expect(recorder.counters()).toMatchObject({ rejected: 12, breakerOpened: 0 });
  },
);

test.each([
  ['a 500', { respond: () => 500 }, 'status 500'],
  ['a cut connection', { respond: (_, response) => void response.destroy() }, 'ECONNRESET'],
  ['silence', { respond: never, requestTimeoutMs: 50 }, 'ETIMEDOUT'],
])('after %s the events stay queued', async (_, options, cause) => {
  const { record, recorder, diagnostics } = await start(options);
  record('ab');
  await recorder.flush();
  const reason = expect.stringContaining(cause);
  expect(diagnostics).toMatchObject([{ code: 'request_failed', reason, detail: { unsent: 2, abandoned: 0 } }]);
  expect(await recorder.shutdown({ timeoutMs: 0 })).toMatchObject({ recorded: 2, dropped: 2 });
});

test('five failed sends pause sending for 30 seconds, and the queue keeps its newest events in order', async () => {
  const advance = freezeClock();
  const { record, recorder, stub, batches, diagnostics } = await start({ maxBufferedEvents: 3, respond: () => 503 });
  record('ab');
  for (let count = 0; count < 6; count++) await recorder.flush();
  expect(batches()).toEqual(Array(15).fill('ab'));
  expect(diagnostics.at(-1)).toMatchObject({ kind: 'breaker_opened', detail: { failures: 5, cooldownMs: 30_000 } });

  stub.respond = acceptAll;
  record('cd');
  expect(diagnostics.at(-1)).toMatchObject({ code: 'queue_full', detail: { name: 'a' } });
  advance(30_000);
  await recorder.flush();
  expect(batches().slice(15)).toEqual(['bcd']);
});

test('no more sends run at once than are allowed, and shutdown cuts them off at its time-out', async () => {
  const { record, recorder, stub, codes } = await start({ batchSize: 1, maxConcurrentSends: 2, respond: never });
  record('abc');
  await until(() => stub.requests.length === 2);
  const flushed = recorder.flush();
  expect(await recorder.shutdown({ timeoutMs: 50 })).toMatchObject({ recorded: 3, dropped: 3, transportErrors: 0 });
  await flushed;
  record('d');
  expect(stub.requests).toHaveLength(2);
  expect(codes()).toEqual(['shutdown', 'shutdown', 'shutdown', 'after_shutdown']);
});

test('a flush ends although the host keeps recording', async () => {
  const { record, recorder, stub, batches } = await start({ batchSize: 1, maxConcurrentSends: 1 });
  stub.respond = (events) => {
    record('z');
    return acceptAll(events);
  };
  record('ab');
  await recorder.flush();
  expect(batches()).toEqual(['a', 'b']);
});

test('with a server that fails at random, every event is counted once and none is stored twice', async () => {
  let turn = 0;
  const stored = [];
  const judge = ({ id }) => {
    if (++turn % 7 < 2) return refusal(turn % 7 === 0 ? 503 : 400);
    stored.push(id);
    return ACCEPTED;
  };
  const respond = (events) => (++turn % 5 === 0 ? 500 : events.map(judge));
  const { record, recorder } = await start({ batchSize: 10, maxBufferedEvents: 150, respond });
  record('x'.repeat(200));
  const { recorded, sent, rejected, dropped } = await recorder.shutdown({ timeoutMs: 30_000 });
  expect([recorded, sent + rejected + dropped]).toEqual([200, 200]);
  expect([stored.length, new Set(stored).size]).toEqual([sent, sent]);
});
