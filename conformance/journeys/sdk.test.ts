import { expect } from 'vitest';
import { startRecording } from '../../test/support/recorder.js';
import { startCaseServer } from './case-server.js';
import { itEachCase } from './cases.js';
import { compareResults, compareSubset } from './compare.js';
import { expandArguments, expandExpectation } from './expand.js';

const ENTITY = { type: 'customer', id: '0018Z00002ABC' };
// One send at a time, so that results come in the order of the calls.
const SETTINGS = { serviceName: 'customer-integration', environment: 'conformance', maxConcurrentSends: 1 };

itEachCase('sdk', async ({ setup, recorder: settings, calls, expect: expectation }) => {
  const { wire, results, diagnostics: expected, absentFromDiagnostics } = expandExpectation(expectation);
  const { recorder, stub, sent, diagnostics } = await startRecording({ ...SETTINGS, ...settings });
  const start = () => recorder.startJourney({ entity: ENTITY });
  const journey = start();
  for (const { repeat = 1, journeys, ...call } of calls) {
    const on = journeys ? recorder.across([journey, ...Array.from({ length: journeys - 1 }, start)]) : journey;
    for (let made = 0; made < repeat; made++) await make(call, on);
  }

  const events = await sent();
  if (wire) expect(compareSubset(wire, events[0], 'wire')).toEqual([]);
  expect(new Set(events.map(({ id }) => id)).size, 'each event has its own id').toBe(events.length);
  if (expected) expectDiagnostics(expected, diagnostics);
  if (absentFromDiagnostics) expectAbsent(absentFromDiagnostics, diagnostics);

  const api = await startCaseServer(setup);
  const answers = [];
  for (const { body } of stub.requests) answers.push(await api.post('/v1/events/batch?dryRun=true', body));
  const actual = answers.flatMap(({ data }) => data.results);
  expect(compareResults(results, actual)).toEqual([]);
});

function make({ call, name, args: written = {} }, on) {
  const args = expandArguments(written);
  switch (call) {
    case 'record':
      return on.record({ name, ...args });
    case 'identify':
      return on.identify(args.aliases, args.options);
    case 'label':
      return on.label(args.text);
    case 'fail':
      return on.fail(name, args.error, args.options);
    case 'finish':
      return on.finish(args.options ?? args);
    default:
      return on[call](name, args.input, () => args.output, args.options);
  }
}

function expectDiagnostics(expected, reported) {
  const kinds = expected.map(({ kind }) => kind);
  const compared = reported.filter(({ kind }) => kinds.includes(kind));
  expect(compared.map(({ kind }) => kind)).toEqual(kinds);
  expect(expected.flatMap(({ detail = {} }, at) => compareSubset(detail, compared[at].detail, 'detail'))).toEqual([]);
}

function expectAbsent(strings, reported) {
  expect(reported.filter(({ kind }) => kind !== 'delivered_first')).not.toEqual([]);
  const text = JSON.stringify(reported, (_, value) => (value instanceof Error ? value.stack : value));
  expect(strings.filter((string) => text.includes(string))).toEqual([]);
}
