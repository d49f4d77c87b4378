// The retry rule of section 4 of the ingestion contract.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Diagnostics, DropCode } from '../diagnostics.js';
import { isObject } from '../host.js';
import type { Transport } from './transport.js';

const ATTEMPTS = 3;
const FIRST_BACKOFF_MS = 100;
const RETRY_BUDGET = { sends: 10, ms: 30_000 };

export interface QueuedEvent {
  /** Its place in the order of recording, from 1. */
  readonly number: number;
  readonly envelope: string;
  readonly step: { name: string; operation: string };
  /** From the server's first "not now" on: when that was, and the requests that have carried the event. */
  refusal?: { readonly at: number; sends: number };
}

export interface SendResult {
  readonly stored: number;
  /** Nothing was stored, for a reason that may pass. */
  readonly failed: boolean;
  /** The events to send again later. */
  readonly unsent: QueuedEvent[];
}

export function drop(diagnostics: Diagnostics, code: DropCode, events: readonly QueuedEvent[]): void {
  for (const { step } of events) diagnostics.report({ kind: 'dropped', code, detail: step });
}

/** One batch, in up to three requests. Each event ends counted as sent, rejected or dropped, or is handed back. */
export class Send {
  readonly #transport: Transport;
  readonly #diagnostics: Diagnostics;
  #unsent: QueuedEvent[];
  #stored = 0;
  #abandoned = 0;
  /** Why the last request failed as a whole, if it did. */
  #fault: string | undefined;

  constructor(batch: QueuedEvent[], transport: Transport, diagnostics: Diagnostics) {
    this.#unsent = batch;
    this.#transport = transport;
    this.#diagnostics = diagnostics;
  }

  async run(stop: AbortSignal): Promise<SendResult> {
    for (let attempt = 0; attempt < ATTEMPTS && this.#unsent.length > 0; attempt++) {
      if (attempt > 0) await backOff(attempt, stop);
      this.#abandonOverBudget();
      if (this.#unsent.length > 0 && !stop.aborted) await this.#request(stop);
      this.#abandonOverBudget();
    }
    const detail = { unsent: this.#unsent.length, abandoned: this.#abandoned };
    const isIncomplete = detail.unsent + detail.abandoned > 0 && !stop.aborted;
    if (isIncomplete) {
      const code = this.#fault ? 'request_failed' : 'refused_for_now';
      this.#diagnostics.report({ kind: 'transport_error', code, detail }, this.#fault);
    }
    return { stored: this.#stored, failed: isIncomplete && this.#stored === 0, unsent: this.#unsent };
  }

  async #request(stop: AbortSignal): Promise<void> {
    const events = this.#unsent;
    for (const { refusal } of events) if (refusal) refusal.sends++;
    const envelopes = events.map(({ envelope }) => envelope);
    const answer = await this.#transport.post(envelopes, stop);
    if ('fault' in answer || answer.status >= 500) {
      this.#fault = 'fault' in answer ? answer.fault : `status ${answer.status}`;
      return;
    }
    this.#fault = undefined;
    if (answer.status < 300) {
      this.#unsent = events.filter((event, index) => !this.#settle(event, answer.results[index]));
      return;
    }
    // A redirect is refused too: following it would hand the API key to another address.
    this.#unsent = [];
    const detail = { events: events.length, httpStatus: answer.status };
    this.#diagnostics.report({ kind: 'rejected', code: 'request_refused', detail }, `status ${answer.status}`);
  }

  /** Counts the server's verdict on one event, and tells whether it is final. */
  #settle(event: QueuedEvent, result: unknown): boolean {
    const { status, error: serverError } = isObject(result) ? result : { status: undefined, error: undefined };
    if (status === 'accepted') {
      this.#stored++;
      this.#diagnostics.counters.sent++;
    } else if (status === 'rejected') {
      const { code, httpStatus } = isObject(serverError) ? serverError : { code: undefined, httpStatus: undefined };
      if (typeof httpStatus === 'number' && httpStatus >= 500) {
        event.refusal ??= { at: performance.now(), sends: 1 };
        return false;
      }
      const particulars = typeof code === 'string' && /^\w{1,64}$/.test(code) ? code : undefined;
      this.#diagnostics.report({ kind: 'rejected', code: 'event_refused', detail: { serverError } }, particulars);
    } else {
      drop(this.#diagnostics, 'no_verdict', [event]);
    }
    return true;
  }

  #abandonOverBudget(): void {
    const now = performance.now();
    const isSpent = ({ refusal }: QueuedEvent): boolean =>
      refusal !== undefined && (refusal.sends >= RETRY_BUDGET.sends || now - refusal.at >= RETRY_BUDGET.ms);
    const spent = this.#unsent.filter(isSpent);
    this.#unsent = this.#unsent.filter((event) => !isSpent(event));
    this.#abandoned += spent.length;
    drop(this.#diagnostics, 'retry_budget', spent);
  }
}

async function backOff(attempt: number, stop: AbortSignal): Promise<void> {
  const ms = FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (0.5 + Math.random() / 2);
  await sleep(ms, undefined, { ref: false, signal: stop }).catch(() => {});
}
