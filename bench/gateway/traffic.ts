// Both ends of a benchmark: a vendor that signs and posts invoices, and a receiver that counts what arrives.
import assert from 'node:assert/strict';
import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';

const KEY = randomBytes(32);
export const SECRET = `whsec_${KEY.toString('base64')}`;
export const INVOICE = JSON.stringify(
  JSON.parse(readFileSync(new URL('../inputs/invoice.json', import.meta.url), 'utf8')),
);
const INVOICE_ID = 'in_5Hd8Np3YcB6sUe';
const SENDERS = 64;
let lastNumber = 0;

export class Receiver {
  url = '';
  count = 0;
  lastBody = '';
  onBody: ((body: string) => void) | undefined;
  #waiter: { count: number; resolve(): void } | undefined;

  readonly #server = createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      this.lastBody = chunks.join('');
      this.onBody?.(this.lastBody);
      response.writeHead(204).end();
      if (++this.count === this.#waiter?.count) this.#waiter.resolve();
    });
  });

  static async start(): Promise<Receiver> {
    const receiver = new Receiver();
    receiver.#server.keepAliveTimeout = 0;
    await once(receiver.#server.listen(0, '127.0.0.1').unref(), 'listening');
    receiver.url = `http://127.0.0.1:${(receiver.#server.address() as AddressInfo).port}`;
    return receiver;
  }

  async reach(count: number): Promise<void> {
    if (this.count >= count) return;
    await new Promise<void>((resolve) => {
      this.#waiter = { count, resolve };
    });
  }
}

export interface Traffic {
  /** The nodes, which take the payloads in turn. */
  readonly urls: readonly string[];
  readonly source?: string;
  /** The body that stands for the nth payload. */
  readonly body?: (number: number) => string;
}

/** Posts signed payloads over 64 connections, each as soon as the one before it is acknowledged. */
export async function flood(traffic: Traffic, count: number, onAnswer?: () => void): Promise<void> {
  const vendor = connect(traffic);
  let sent = 0;
  const sender = async (): Promise<void> => {
    while (sent++ < count) {
      await vendor.post(++lastNumber);
      onAnswer?.();
    }
  };
  await Promise.all(Array.from({ length: SENDERS }, sender));
  await vendor.close();
}

/** Deliveries a second, from the first request to the last arrival, and the most that were acknowledged and owed. */
export async function throughput(
  traffic: Traffic,
  receiver: Receiver,
  count: number,
): Promise<{ rate: number; backlog: number }> {
  const start = performance.now();
  const total = receiver.count + count;
  let acknowledged = receiver.count;
  let backlog = 0;
  await flood(traffic, count, () => {
    backlog = Math.max(backlog, ++acknowledged - receiver.count);
  });
  await receiver.reach(total);
  return { rate: (count / (performance.now() - start)) * 1000, backlog };
}

/** Posts at a steady rate, and gives each payload's milliseconds from its answer to its delivery. */
export async function latencies(
  traffic: Traffic,
  receiver: Receiver,
  rate: number,
  seconds: number,
): Promise<number[]> {
  const vendor = connect(traffic);
  const arrivedAt = new Map<number, number>();
  receiver.onBody = (body) => arrivedAt.set(Number(/"in_(\d+)"/.exec(body)?.[1]), performance.now());
  const count = Math.round(rate * seconds);
  const total = receiver.count + count;
  const start = performance.now();
  const answers: Promise<[number, number]>[] = [];
  while (answers.length < count) {
    const wait = start + (answers.length / rate) * 1000 - performance.now();
    if (wait > 0) await sleep(wait);
    const number = ++lastNumber;
    answers.push(vendor.post(number).then(() => [number, performance.now()]));
  }
  const answered = await Promise.all(answers);
  await Promise.all([receiver.reach(total), vendor.close()]);
  receiver.onBody = undefined;
  return answered.map(([number, at]) => Math.max(0, (arrivedAt.get(number) ?? Number.NaN) - at));
}

export function invoice(number: number, text = INVOICE): string {
  return text.replace(INVOICE_ID, `in_${String(number).padStart(14, '0')}`);
}

function connect({ urls, source = 'bench', body: bodyOf = invoice }: Traffic): {
  post(number: number): Promise<void>;
  close(): Promise<unknown>;
} {
  const pools = urls.map((url) => new Pool(url, { connections: SENDERS }));
  return {
    async post(number) {
      const [id, time, body] = [`msg_${number}`, String(Math.floor(Date.now() / 1000)), bodyOf(number)];
      const signature = createHmac('sha256', KEY).update(`${id}.${time}.${body}`).digest('base64');
      const headers = {
        'content-type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': time,
        'webhook-signature': `v1,${signature}`,
      };
      const pool = pools[number % pools.length] as Pool;
      // Without streams, so that the vendor takes as little as it can of the cores that it shares.
      const status = await new Promise((resolve, reject) => {
        let statusCode = 0;
        pool.dispatch(
          { method: 'POST', path: `/in/${source}`, headers, body },
          {
            onRequestStart() {},
            onResponseStart(_, code) {
              statusCode = code;
            },
            onResponseEnd: () => resolve(statusCode),
            onResponseError: (_, error) => reject(error),
          },
        );
      });
      assert.equal(status, 202);
    },
    close: () => Promise.all(pools.map((pool) => pool.close())),
  };
}
