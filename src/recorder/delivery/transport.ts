import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isObject } from '../host.js';
import type { Server } from '../settings.js';

const MAX_ANSWER_BYTES = 4 * 1024 * 1024;
/** Under the five seconds after which a Node server closes an idle connection. */
const IDLE_MS = 4000;

/** The server's answer, with no results if its body could not be read; or why there was no answer. */
export type Answer = { status: number; results: readonly unknown[] } | { fault: string };

/** Posts batches. It uses `node:http` because the sockets of `fetch` keep a process alive. */
export class Transport {
  readonly endpoint: string;
  readonly #client: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #headers: Record<string, string>;
  readonly #timeoutMs: number;

  constructor({ endpoint, apiKey }: Server, timeoutMs: number) {
    this.endpoint = endpoint;
    this.#client = endpoint.startsWith('https:') ? https : http;
    this.#agent = new this.#client.Agent({ keepAlive: true, timeout: IDLE_MS });
    this.#headers = { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' };
    this.#timeoutMs = timeoutMs;
  }

  /** Never rejects. */
  async post(envelopes: readonly string[], stop: AbortSignal): Promise<Answer> {
    let timer: NodeJS.Timeout | undefined;
    try {
      const options = { method: 'POST', agent: this.#agent, headers: this.#headers, signal: stop };
      const request = this.#client.request(`${this.endpoint}/v1/events/batch`, options);
      const timeOut = (): unknown => request.destroy(Object.assign(new Error('Timed out.'), { code: 'ETIMEDOUT' }));
      timer = setTimeout(timeOut, this.#timeoutMs).unref();
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request.on('socket', (socket) => socket.unref());
        request.on('response', resolve).on('error', reject);
        request.on('close', () => reject(new Error('Closed without an answer.')));
        request.end(`{"events":[${envelopes.join(',')}]}`);
      });
      return { status: response.statusCode ?? 0, results: await readResults(response) };
    } catch (error) {
      return { fault: isObject(error) && typeof error.code === 'string' ? error.code : 'no answer' };
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    this.#agent.destroy();
  }
}

async function readResults(response: IncomingMessage): Promise<unknown[]> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of response) {
      bytes += chunk.length;
      if (bytes > MAX_ANSWER_BYTES) return [];
      chunks.push(chunk);
    }
    const { results } = JSON.parse(Buffer.concat(chunks).toString()).data;
    return Array.isArray(results) ? results : [];
  } catch {
    return [];
  }
}
