import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { createRecorder } from '../../src/recorder/index.js';

export const CUSTOMER = { type: 'customer', id: 'cus_42' };
export const ACCEPTED = { status: 'accepted', duplicate: false };

export const refusal = (httpStatus, code = 'some_code') => ({ status: 'rejected', error: { code, httpStatus } });

/**
 * A stand-in for the batch route. `stub.respond(events, response)` gives the results, or a status, or a promise of
 * either. If it gives nothing, it has answered by itself or never will.
 */
export async function startStubEndpoint(respond = (events) => events.map(() => ACCEPTED)) {
  const stub = { url: '', respond, requests: [], events: () => stub.requests.flatMap(({ events }) => events) };
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const events = JSON.parse(body).events.map(({ event }) => event);
    stub.requests.push({ url: request.url, headers: request.headers, body, events });
    const answer = await stub.respond(events, response);
    if (Array.isArray(answer)) response.writeHead(202).end(JSON.stringify({ data: { results: answer } }));
    else if (typeof answer === 'number') response.writeHead(answer).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  stub.url = `http://127.0.0.1:${server.address().port}`;
  return stub;
}

/** A recorder that lasts for one test, with what it reported. Its time-outs are long, as machines can be slow. */
export function openRecorder(endpoint, options = {}) {
  const diagnostics = [];
  const recorder = createRecorder({
    endpoint,
    apiKey: 'wsk_test',
    serviceName: 'billing',
    environment: 'production',
    flushIntervalMs: 600_000,
    requestTimeoutMs: 30_000,
    onDiagnostic: (diagnostic) => diagnostics.push(diagnostic),
    ...options,
  });
  onTestFinished(() => recorder.shutdown({ timeoutMs: 0 }));
  const codes = () => diagnostics.map(({ code }) => code).filter((code) => code !== 'first_delivery');
  return { recorder, diagnostics, codes };
}

/** A recorder on a stub endpoint, and a journey of it. `sent()` flushes, and gives every event that arrived. */
export async function startRecording({ respond, ...options } = {}) {
  const stub = await startStubEndpoint(respond);
  const opened = openRecorder(stub.url, options);
  const sent = () => opened.recorder.flush().then(stub.events);
  return { ...opened, stub, sent, journey: opened.recorder.startJourney({ entity: CUSTOMER }) };
}
