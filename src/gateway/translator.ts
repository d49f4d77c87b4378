import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Payload } from '../formats/payload.js';
import { DriftgateError, describeError } from '../json/error.js';
import type { Context, Translation } from './context.js';
import type { Content } from './message.js';
import type { Job } from './store.js';
import { type Material, postponement, translate } from './translate.js';
import { persist } from './work/persist.js';
import { Pump } from './work/pump.js';

const CLAIM = { count: 256, bytes: 16 * 1024 * 1024, leaseMs: 30_000 };
const FRESH_BYTES = 4 * 1024 * 1024;
const LONGEST_TURN_MS = 10;
/** An error that Driftgate did not throw on purpose may be a store that is restarting, so it gets more tries. */
const TRIES_AFTER_UNEXPECTED_ERROR = 6;

export const TRANSLATE_TOPIC = 'translate';

/** Claims received messages, runs them through their routes, and settles them in batches. */
export class Translator {
  readonly #context: Context;
  readonly #onDeliveries: (destination: string) => void;
  readonly #pump: Pump;
  /** What intake has just parsed, so that the usual message is neither read back, decrypted nor parsed again. */
  readonly #fresh = new LRUCache<string, Material>({
    max: 4096,
    maxSize: FRESH_BYTES,
    sizeCalculation: ({ content }) => content.body.byteLength + 1,
  });

  constructor(context: Context, onDeliveries: (destination: string) => void) {
    this.#context = context;
    this.#onDeliveries = onDeliveries;
    this.#pump = new Pump(
      () => this.#step(),
      (error) => context.log.error({ cause: describeError(error) }, 'translation is waiting for the store'),
    );
  }

  start(): void {
    this.#pump.start();
  }

  wake(): void {
    this.#pump.wake();
  }

  stop(): Promise<void> {
    return this.#pump.stop();
  }

  remember(id: string, content: Content, payload?: Payload): void {
    this.#fresh.set(id, { content, payload });
  }

  forget(id: string): void {
    this.#fresh.delete(id);
  }

  async #step(): Promise<boolean> {
    const { store, engine } = this.#context;
    const { lease, jobs, ...claim } = await store.inbox.claim(CLAIM);
    if (jobs.length === 0) return false;
    if (jobs.length === CLAIM.count) store.signal(TRANSLATE_TOPIC);

    const stubbornly = <T>(work: () => Promise<T>): Promise<T> =>
      persist(work, CLAIM.leaseMs, () => this.#pump.stopped);
    const materials = await stubbornly(() => this.#load(jobs));
    // A rule that changes between the claim and the settle makes the whole batch go round again.
    for (let epoch = claim.epoch; ; ) {
      engine.sync(epoch);
      const translations = await this.#translateAll(jobs, materials);
      const settlements = translations.map(({ settlement }) => settlement);
      const settled = await stubbornly(() => store.inbox.settle(lease, epoch, settlements));
      if (settled instanceof Set) {
        this.#announce(translations.filter(({ job }) => settled.has(job.id)));
        return true;
      }
      epoch = settled.epoch;
    }
  }

  async #load(jobs: readonly Job[]): Promise<(id: string) => Material> {
    const fresh = new Map(jobs.map(({ id }) => [id, this.#fresh.peek(id)]));
    for (const id of fresh.keys()) this.#fresh.delete(id);
    const stored = await this.#context.store.archive.contents([...fresh.keys()].filter((id) => !fresh.get(id)));
    return (id) => {
      const material = fresh.get(id);
      if (material) return material;
      const open = stored.get(id);
      if (!open) throw new DriftgateError('corrupt_data', 'The payload is missing. Restore it from a backup.');
      return { content: open() };
    };
  }

  async #translateAll(jobs: readonly Job[], materialOf: (id: string) => Material): Promise<Translation[]> {
    const translations: Translation[] = [];
    let turnStarted = performance.now();
    for (const job of jobs) {
      try {
        translations.push(await translate(this.#context, job, materialOf(job.id)));
      } catch (error) {
        translations.push(this.#failure(job, error));
      }
      if (performance.now() - turnStarted > LONGEST_TURN_MS) {
        await nextTurn();
        turnStarted = performance.now();
      }
    }
    return translations;
  }

  #failure(job: Job, error: unknown): Translation {
    const { code, message } = describeError(error);
    const errors = [{ path: '', message }, ...(error instanceof DriftgateError ? error.details : [])];
    if (!(error instanceof DriftgateError) && job.postponed < TRIES_AFTER_UNEXPECTED_ERROR) {
      return { job, settlement: { id: job.id, status: 'received', errors, retryAfterMs: postponement(job, 500) } };
    }
    void this.#context.audit('message.failed', job.source, { message: job.id, code });
    return { job, settlement: { id: job.id, status: 'quarantined', errors } };
  }

  #announce(translations: readonly Translation[]): void {
    const destinations = new Set<string>();
    for (const translation of translations) {
      const { id, status, rule, retryAfterMs, deliveries = [] } = translation.settlement;
      for (const { destination } of deliveries) destinations.add(destination);
      if (retryAfterMs !== undefined) this.#pump.wakeIn(retryAfterMs);
      const level = (status === 'held' || status === 'quarantined') && retryAfterMs === undefined ? 'warn' : 'debug';
      this.#context.log[level]({ message: id, source: translation.job.source, rule }, `message ${status}`);
      this.#context.steps.emit('translated', translation);
    }
    destinations.forEach(this.#onDeliveries);
  }
}
