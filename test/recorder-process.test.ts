import { execFile } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { startStubEndpoint } from './support/recorder.js';
import { scratch } from './support/scratch.js';

/**
 * Runs a program against a copy of the built recorder that has no node_modules within reach. The recorder's own
 * time-outs are ten minutes, so a process that it kept alive would be killed.
 */
function run(endpoint, program) {
  const dir = scratch({
    'package.json': { type: 'module' },
    'main.js': `
      import { createRecorder } from './recorder/index.js';
      const recorder = createRecorder({
        endpoint: '${endpoint}', apiKey: 'wsk_test', serviceName: 'job', environment: 'production',
        batchSize: 2, flushIntervalMs: 600_000, requestTimeoutMs: 600_000,
      });
      const journey = recorder.startJourney({ entity: { type: 'customer', id: 'cus_42' } });
      ${program}`,
  });
  for (const folder of ['recorder', 'capture', 'json']) {
    cpSync(new URL(`../dist/${folder}`, import.meta.url), join(dir, folder), { recursive: true });
  }
  return promisify(execFile)(process.execPath, ['main.js'], { cwd: dir, timeout: 30_000 });
}

test.each([
  ['an event is queued', () => 500, 'journey.finish();'],
  ['a request gets no answer', () => undefined, 'journey.finish(); journey.finish();'],
  ['a send is being retried', () => 500, 'journey.finish(); journey.finish(); setTimeout(() => {}, 50);'],
  ['a connection is idle', undefined, 'journey.finish(); await recorder.flush();'],
])('a process exits by itself while %s', async (_, respond, program) => {
  const stub = await startStubEndpoint(respond);
  expect(await run(stub.url, `${program} console.log('done');`)).toEqual({ stdout: 'done\n', stderr: '' });
});

test('a process exits while a connection that was used before gets no answer', async () => {
  const stub = await startStubEndpoint(() => (stub.requests.length === 1 ? [] : undefined));
  const program = 'journey.finish(); await recorder.flush(); journey.finish(); journey.finish(); console.log(1);';
  expect((await run(stub.url, program)).stdout).toBe('1\n');
});

test.each([
  ['flush()', () => 500, { sent: 0, transportErrors: 1 }],
  ['shutdown({ timeoutMs: 600_000 })', undefined, { sent: 1 }],
  ['shutdown({ timeoutMs: 100 })', () => undefined, { dropped: 1 }],
])('a process stays for as long as it awaits %s', async (call, respond, counters) => {
  const stub = await startStubEndpoint(respond);
  const program = `journey.finish(); await recorder.${call}; console.log(JSON.stringify(recorder.counters()));`;
  expect(JSON.parse((await run(stub.url, program)).stdout)).toMatchObject(counters);
});

test('a rejection that the host leaves unhandled is not hidden', async () => {
  const stub = await startStubEndpoint();
  const program = "journey.persist('save', 1, () => Promise.reject(new Error('forgotten')));";
  await expect(run(stub.url, program)).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining('forgotten') });
});
