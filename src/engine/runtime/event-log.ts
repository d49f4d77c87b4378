import type { Page } from '../../json/page.js';
import type { AuditEvent, EventFilter, EventStore } from '../events.js';

export type EventListener = (event: AuditEvent) => unknown;

const FLUSH_DELAY_MS = 100;
const RETRY_DELAY_MS = 2000;
const MAX_UNSAVED = 20_000;

/** Tells the listener of each event at once, and stores events in batches. */
export class EventLog {
  readonly #store: EventStore;
  readonly #listener: EventListener | undefined;
  #unsaved: AuditEvent[] = [];
  #saving: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;

  constructor(store: EventStore, listener?: EventListener) {
    this.#store = store;
    this.#listener = listener;
  }

  emit(event: AuditEvent): void {
    if (this.#unsaved.length < MAX_UNSAVED) this.#unsaved.push(event);
    this.#timer ??= this.#flushIn(FLUSH_DELAY_MS);
    this.announce(event);
  }

  /** For an event that is stored already. The listener gets a copy, and its failure is its own affair. */
  announce(event: AuditEvent): void {
    if (!this.#listener) return;
    try {
      Promise.resolve(this.#listener(structuredClone(event))).catch(() => {});
    } catch {}
  }

  async list(filter: EventFilter): Promise<Page<AuditEvent>> {
    await this.flush();
    return this.#store.list(filter);
  }

  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const saved = this.#saving.then(() => this.#save());
    this.#saving = saved.catch(() => {});
    return saved;
  }

  async #save(): Promise<void> {
    const batch = this.#unsaved.splice(0);
    try {
      if (batch.length > 0) await this.#store.append(batch);
    } catch (error) {
      this.#unsaved = batch.concat(this.#unsaved).slice(0, MAX_UNSAVED);
      this.#timer ??= this.#flushIn(RETRY_DELAY_MS).unref();
      throw error;
    }
  }

  #flushIn(delayMs: number): NodeJS.Timeout {
    return setTimeout(() => this.flush().catch(() => {}), delayMs);
  }
}
