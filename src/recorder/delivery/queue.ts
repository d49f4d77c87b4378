import { setMaxListeners } from 'node:events';
import type { Diagnostics } from '../diagnostics.js';
import { LONGEST_TIMER_MS, type Settings } from '../settings.js';
import { drop, type QueuedEvent, Send, type SendResult } from './send.js';
import { Transport } from './transport.js';

const PAUSE = { failures: 5, cooldownMs: 30_000 };
/** Fifty of the largest events would outlast the time-out on every try, and proxies often refuse more than this. */
const MAX_BATCH_BYTES = 1_000_000;

/** The bounded queue of events, and the schedule on which they are sent. */
export class Queue {
  readonly #settings: Settings;
  readonly #diagnostics: Diagnostics;
  readonly #transport: Transport | undefined;
  readonly #stop = new AbortController();
  readonly #waiting: QueuedEvent[] = [];
  /** The sends under way, each with the number of its first event. */
  readonly #sends = new Map<Promise<void>, number>();
  /** Events up to this number go out without waiting for a full batch. */
  #due = 0;
  #timer: NodeJS.Timeout | undefined;
  #failuresInARow = 0;
  #pausedUntil = 0;
  #hasDelivered = false;
  #closing: Promise<void> | undefined;

  constructor(settings: Settings, diagnostics: Diagnostics) {
    this.#settings = settings;
    this.#diagnostics = diagnostics;
    this.#transport = settings.server && new Transport(settings.server, settings.requestTimeoutMs);
    setMaxListeners(0, this.#stop.signal);
  }

  add(envelope: string, step: QueuedEvent['step']): void {
    const event = { number: ++this.#diagnostics.counters.recorded, envelope, step };
    if (this.#closing) {
      drop(this.#diagnostics, 'after_shutdown', [event]);
      return;
    }
    this.#waiting.push(event);
    this.#shed();
    this.#startSends();
    this.#schedule();
  }

  async flush(): Promise<void> {
    // The host waits for this, and would exit in mid-await if nothing but the recorder's sockets were left.
    const keepAlive = setInterval(() => {}, LONGEST_TIMER_MS);
    const last = this.#makeAllDue();
    for (;;) {
      const sends = [...this.#sends].filter(([, first]) => first <= last).map(([send]) => send);
      if (sends.length === 0) break;
      await Promise.race(sends);
    }
    clearInterval(keepAlive);
  }

  close(timeoutMs: number): Promise<void> {
    this.#closing ??= Promise.resolve().then(() => this.#close(timeoutMs));
    return this.#closing;
  }

  async #close(timeoutMs: number): Promise<void> {
    clearTimeout(this.#timer);
    const deadline = setTimeout(() => this.#stop.abort(), timeoutMs);
    // This is the events' last chance, and the server may be back.
    this.#pausedUntil = 0;
    do await this.flush();
    while (this.#waiting.length > 0 && this.#maySend());
    clearTimeout(deadline);
    this.#transport?.close();
    drop(this.#diagnostics, 'shutdown', this.#waiting.splice(0));
  }

  #maySend(): boolean {
    return this.#transport !== undefined && !this.#stop.signal.aborted && performance.now() >= this.#pausedUntil;
  }

  #makeAllDue(): number {
    this.#due = this.#diagnostics.counters.recorded;
    this.#startSends();
    return this.#due;
  }

  #schedule(): void {
    if (this.#timer || this.#closing || !this.#transport || this.#waiting.length === 0) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#makeAllDue();
      this.#schedule();
    }, this.#settings.flushIntervalMs).unref();
  }

  #shed(): void {
    const excess = this.#waiting.length - this.#settings.maxBufferedEvents;
    if (excess > 0) drop(this.#diagnostics, 'queue_full', this.#waiting.splice(0, excess));
  }

  #startSends(): void {
    const { batchSize, maxConcurrentSends } = this.#settings;
    while (this.#transport && this.#sends.size < maxConcurrentSends) {
      const first = this.#waiting[0]?.number;
      if (first === undefined || (first > this.#due && this.#waiting.length < batchSize) || !this.#maySend()) return;
      const { endpoint } = this.#transport;
      const send = new Send(this.#takeBatch(), this.#transport, this.#diagnostics);
      // It starts once it is counted, since a listener to its diagnostics may record and so come back here.
      const running: Promise<void> = Promise.resolve()
        .then(() => send.run(this.#stop.signal))
        .then((result) => {
          this.#sends.delete(running);
          this.#afterSend(result, endpoint);
        });
      this.#sends.set(running, first);
    }
  }

  #takeBatch(): QueuedEvent[] {
    let bytes = 0;
    let count = 0;
    for (const { envelope } of this.#waiting.slice(0, this.#settings.batchSize)) {
      bytes += Buffer.byteLength(envelope);
      if (count > 0 && bytes > MAX_BATCH_BYTES) break;
      count++;
    }
    return this.#waiting.splice(0, count);
  }

  #afterSend({ stored, failed, unsent }: SendResult, endpoint: string): void {
    this.#waiting.unshift(...unsent);
    this.#shed();
    if (stored > 0) this.#countSuccess(endpoint, stored);
    if (failed) this.#countFailure();
    else this.#startSends();
    this.#schedule();
  }

  #countSuccess(endpoint: string, accepted: number): void {
    this.#failuresInARow = 0;
    if (this.#hasDelivered) return;
    this.#hasDelivered = true;
    this.#diagnostics.report({ kind: 'delivered_first', code: 'first_delivery', detail: { endpoint, accepted } });
  }

  #countFailure(): void {
    // What came back waits for the timer, or for the next full batch.
    this.#due = 0;
    if (!this.#maySend() || ++this.#failuresInARow < PAUSE.failures) return;
    this.#failuresInARow = 0;
    this.#pausedUntil = performance.now() + PAUSE.cooldownMs;
    this.#diagnostics.report({ kind: 'breaker_opened', code: 'consecutive_failures', detail: { ...PAUSE } });
  }
}
