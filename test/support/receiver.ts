import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';

/**
 * A destination on loopback. `receiver.respond(request)` gives each answer: a status, `{ status, headers, body }`,
 * or a promise of one, which may never resolve. `requests` holds all that came, and `accepted` those answered with a 2xx.
 */
export async function startReceiver(respond = () => 200) {
  const receiver = { url: '', respond, requests: [], accepted: [] };
  const server = createServer(async (incoming, response) => {
    const bytes = await buffer(incoming).catch(() => undefined);
    if (!bytes) return;
    const body = bytes.toString();
    const { url, method, headers } = incoming;
    const request = { url, method, headers, bytes, body, at: Date.now(), json: () => JSON.parse(body) };
    receiver.requests.push(request);
    const answer = await receiver.respond(request);
    const status = answer.status ?? answer;
    if (status < 300) receiver.accepted.push(request);
    response.writeHead(status, answer.headers).end(answer.body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  receiver.url = `http://127.0.0.1:${server.address().port}`;
  /** Waits until this many were accepted, and gives them. */
  receiver.got = (count) => until(() => receiver.accepted.length >= count && receiver.accepted);
  return receiver;
}

/** Waits until the check gives something true, and gives that. */
export function until(check, timeout = 30_000) {
  return vi.waitUntil(check, { timeout, interval: 20 });
}

/** An answer that waits: `opened` resolves with what `open` is given. */
export function gate() {
  let open = null;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const NEVER = new Promise(() => {});
