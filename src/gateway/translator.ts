import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Payload } from '../formats/payload.js';
import { DriftgateError, describeError } from '../json/error.js';
import type { Context, Translation } from './context.js';
import { Splitter } from './files/splitter.js';
import type { Content } from './message.js';
import { isFile } from './route.js';
import type { Claim, Job } from './store.js';
import { journeyOf, type Material, postponement, translate } from './translate.js';
import { persist } from './work/persist.js';
import { Pump } from './work/pump.js';

const CLAIM = { count: 256, bytes: 16 * 1024 * 1024, leaseMs: 30_000 };
const FRESH_BYTES = 4 * 1024 * 1024;
const LONGEST_TURN_MS = 10;
/** These may pass: the store may be restarting, or during an upgrade another node may have the new key or source. */
const PASSING_ERRORS = new Set(['internal_error', 'wrong_key', 'source_not_found']);
const TRIES_AFTER_PASSING_ERROR = 8;

type Run = (job: Job, material: Material) => Promise<Translation>;

export const TRANSLATE_TOPIC = 'translate';

/** Claims received messages, runs them through their routes, and settles them in batches. */
export class Translator {
  readonly #context: Context;
  readonly #onDeliveries: (destination: string) => void;
  readonly #pump: Pump;
  readonly #splitter: Splitter;
  /** What intake has just parsed, so that the usual message is neither read back, decrypted nor parsed again. */
  readonly #fresh = new LRUCache<string, Material>({
    max: 4096,
    maxSize: FRESH_BYTES,
    sizeCalculation: ({ content }) => content.body.byteLength + 1,
  });

  constructor(context: Context, onDeliveries: (destination: string) => void) {
    this.#context = context;
    this.#onDeliveries = onDeliveries;
    this.#splitter = new Splitter(context, () => this.wake());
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

  async stop(): Promise<void> {
    await this.#pump.stop();
    await this.#splitter.stop();
  }

  remember(id: string, content: Content, payload?: Payload): void {
    this.#fresh.set(id, { content, payload });
  }

  forget(id: string): void {
    this.#fresh.delete(id);
  }

  async #step(): Promise<boolean> {
    const { store, sources } = this.#context;
    const claim = await store.inbox.claim(CLAIM);
    if (claim.jobs.length === CLAIM.count) store.signal(TRANSLATE_TOPIC);

    for (const file of claim.jobs.filter((job) => isFile(sources, job))) {
      const split: Run = (job, { content }) => this.#splitter.split(job, content);
      this.#splitter.enqueue(file.id, claim.lease, CLAIM.leaseMs, () => this.#work({ ...claim, jobs: [file] }, split));
    }
    const jobs = claim.jobs.filter((job) => !isFile(sources, job));
    if (jobs.length > 0)
      await this.#work({ ...claim, jobs }, (job, material) => translate(this.#context, job, material));
    return claim.jobs.length > 0;
  }

  async #work({ lease, jobs, ...claim }: Claim, run: Run): Promise<void> {
    const { store, engine } = this.#context;
    const stubbornly = <T>(work: () => Promise<T>): Promise<T> =>
      persist(work, CLAIM.leaseMs, () => this.#pump.stopped);
    const materialOf = await stubbornly(() => this.#load(jobs));
    // A rule that changes between the claim and the settle makes the whole batch go round again.
    for (let epoch = claim.epoch; ; ) {
      engine.sync(epoch);
      const translations = await this.#runAll(jobs, materialOf, run);
      const settlements = translations.map(({ settlement }) => settlement);
      const settled = await stubbornly(() => store.inbox.settle(lease, epoch, settlements));
      if (settled instanceof Set) return this.#announce(translations.filter(({ job }) => settled.has(job.id)));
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

  async #runAll(jobs: readonly Job[], materialOf: (id: string) => Material, run: Run): Promise<Translation[]> {
    const translations: Translation[] = [];
    let turnStarted = performance.now();
    for (const job of jobs) {
      let material: Material | undefined;
      try {
        material = materialOf(job.id);
        translations.push(await run(job, material));
      } catch (error) {
        translations.push(this.#failure(job, material, error));
      }
      if (performance.now() - turnStarted > LONGEST_TURN_MS) {
        await nextTurn();
        turnStarted = performance.now();
      }
    }
    return translations;
  }

  #failure(job: Job, material: Material | undefined, error: unknown): Translation {
    const { code, message } = describeError(error);
    const errors = [{ path: '', message }, ...(error instanceof DriftgateError ? error.details : [])];
    if (PASSING_ERRORS.has(code) && job.postponed < TRIES_AFTER_PASSING_ERROR) {
      return { job, settlement: { id: job.id, status: 'received', errors, retryAfterMs: postponement(job, 500) } };
    }
    void this.#context.audit('message.failed', job.source, { message: job.id, code });
    const journey = material && journeyOf(this.#context, job, material.content.envelope);
    return { job, settlement: { id: job.id, status: 'quarantined', errors }, journey };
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
