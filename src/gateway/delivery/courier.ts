import type { KeyObject } from 'node:crypto';
import { type Dispatcher, Pool } from 'undici';
import type { Attempt, Parcel } from '../message.js';
import { standardKey, standardSignature } from '../providers/standard-webhooks.js';
import type { Destination } from './destination.js';

export interface Reply extends Attempt {
  readonly retryAfter?: string;
}

const MAX_ANSWER_BYTES = 64 * 1024;

/** Signs and posts parcels to one destination. It follows no redirect, and never throws. */
export class Courier {
  readonly #destination: Destination;
  readonly #pool: Pool;
  readonly #path: string;
  readonly #keys: readonly KeyObject[];

  constructor(destination: Destination) {
    const { origin, pathname, search } = new URL(destination.url);
    const { concurrency, timeout } = destination;
    this.#destination = destination;
    this.#pool = new Pool(origin, {
      connections: concurrency,
      connect: { timeout },
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    this.#path = pathname + search;
    this.#keys = destination.secret.map(standardKey);
  }

  post(id: string, parcel: Parcel): Promise<Reply> {
    const startedAt = Date.now();
    const request = {
      method: 'POST',
      path: this.#path,
      headers: this.#headers(id, parcel, startedAt),
      body: parcel.body,
    };

    return new Promise((resolve) => {
      let controller: Dispatcher.DispatchController | undefined;
      let answer: Pick<Reply, 'httpStatus' | 'retryAfter' | 'error'> | undefined;
      let bytes = 0;
      let finished = false;
      // Once the status is known it decides, whatever becomes of the answer's body.
      const finish = (error?: string): void => {
        finished = true;
        clearTimeout(timer);
        resolve({ startedAt, durationMs: Date.now() - startedAt, ...(answer ?? { error }) });
      };
      const hangUp = (): void => {
        finish('timeout');
        controller?.abort(new Error('hung up'));
      };
      const timer = setTimeout(hangUp, this.#destination.timeout);

      this.#pool.dispatch(request, {
        onRequestStart(started) {
          controller = started;
          if (finished) hangUp();
        },
        onResponseStart(_, httpStatus, headers) {
          if (httpStatus < 200) return;
          answer = { httpStatus, error: errorOf(httpStatus), retryAfter: headers['retry-after']?.toString() };
        },
        onResponseData(_, chunk) {
          bytes += chunk.length;
          if (bytes > MAX_ANSWER_BYTES) hangUp();
        },
        onResponseEnd: () => finish(),
        onResponseError: (_, error) => finish((error as NodeJS.ErrnoException).code ?? 'network_error'),
      });
    });
  }

  /** Ends the requests that are still in flight. */
  close(): Promise<void> {
    return this.#pool.destroy();
  }

  #headers(id: string, parcel: Parcel, now: number): Record<string, string> {
    const timestamp = Math.floor(now / 1000);
    const headers: Record<string, string> = {
      'user-agent': 'Driftgate',
      ...parcel.headers,
      ...this.#destination.headers,
      'webhook-id': id,
      'webhook-timestamp': String(timestamp),
    };
    const signatures = this.#keys.map((key) => standardSignature(key, id, timestamp, parcel.body));
    if (signatures.length > 0) headers['webhook-signature'] = signatures.join(' ');
    return headers;
  }
}

function errorOf(httpStatus: number): string | undefined {
  if (httpStatus < 300) return undefined;
  if (httpStatus < 400) return 'redirect';
  if (httpStatus === 429) return 'throttled';
  return httpStatus < 500 ? 'refused' : 'server_error';
}
