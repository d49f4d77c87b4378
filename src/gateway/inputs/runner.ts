// Runs the inputs that fetch. Every node asks for every input, and the store gives each turn to one of them.
import { createHmac } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeError } from '../../json/error.js';
import type { Audit } from '../audit.js';
import type { Health } from '../health.js';
import { newId } from '../ids.js';
import type { Arrival, Checkpoint, Input, InputRecord, InputStore, Run, Turn } from './input.js';
import { Overdue, Postponed, RATE_LIMITED } from './input.js';
import { endOfPeriod } from './schedule.js';

const LEASE_MS = 15_000;
/** How often a node asks whether an input has come due, as when the node that ran it has died. */
const ASK_EVERY_MS = 1000;
/** A failed run is tried again before its next turn, after a wait that doubles from the first to the longest. */
const FIRST_RETRY_MS = 5000;
const LONGEST_RETRY_MS = 3_600_000;

export interface RunnerParts {
  readonly store: InputStore;
  readonly secret: Uint8Array;
  commit(source: string, arrivals: readonly Arrival[], checkpoint: Checkpoint): Promise<unknown>;
  readonly audit: Audit;
  readonly log: Record<'warn' | 'error', (fields: object, message: string) => void>;
  readonly leaseMs?: number;
}

export interface InputState extends Pick<InputRecord, 'nextRunAt' | 'lastErrorMessage'> {
  readonly name: string;
  readonly kind: string;
  readonly health: Health;
}

export class InputRunner {
  readonly #inputs: ReadonlyMap<string, Input>;
  readonly #parts: RunnerParts;
  readonly #leaseMs: number;
  readonly #stopping = new AbortController();
  #loops: Promise<void>[] = [];

  /** The inputs are by the name of their source. */
  constructor(inputs: ReadonlyMap<string, Input>, parts: RunnerParts) {
    this.#inputs = inputs;
    this.#parts = parts;
    this.#leaseMs = parts.leaseMs ?? LEASE_MS;
  }

  start(): void {
    this.#loops = Array.from(this.#inputs, ([source, input]) => this.#loop(source, input));
  }

  /** Cuts runs short. What they have committed stands, and the next node to ask goes on from there. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#loops);
  }

  /** Makes an input due now, unless it is running. False if the source has no input that fetches. */
  async runSoon(source: string): Promise<boolean> {
    if (this.#inputs.has(source)) await this.#parts.store.makeDue(source);
    return this.#inputs.has(source);
  }

  /** How each input is doing, whichever node ran it last. */
  async states(): Promise<InputState[]> {
    const records = this.#inputs.size > 0 ? await this.#parts.store.list() : [];
    return Array.from(this.#inputs, ([name, { kind }]) => {
      const record = records.find(({ source }) => source === name);
      if (!record) return { name, kind, health: { status: 'unknown' } };
      const { source, failures, nextRunAt, lastErrorMessage, ...latest } = record;
      return { name, kind, nextRunAt, lastErrorMessage, health: { ...latest, status: statusOf(record) } };
    });
  }

  async #loop(source: string, input: Input): Promise<void> {
    const { store, log } = this.#parts;
    const { signal } = this.#stopping;
    let isRegistered = false;
    let isStoreDown = false;
    while (!signal.aborted) {
      let waitMs = ASK_EVERY_MS;
      try {
        if (!isRegistered) {
          const firstInMs = typeof input.period === 'number' ? 0 : untilNextTurn(input);
          await store.register(source, this.#digest(JSON.stringify(input.settings)), firstInMs);
          isRegistered = true;
        }
        const turn = await store.claim(source, this.#leaseMs);
        // A timer can fire just before the store's clock says that its time has come.
        if (turn) waitMs = Math.min(waitMs, (await this.#takeTurn(source, input, turn)) + 5);
        isStoreDown = false;
      } catch (error) {
        if (!isStoreDown) log.error({ source, cause: describeError(error) }, 'an input cannot reach the store');
        isStoreDown = true;
      }
      await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
  }

  /** Gives the milliseconds until the next turn. */
  async #takeTurn(source: string, input: Input, turn: Turn): Promise<number> {
    const { store, audit } = this.#parts;
    const ending = new AbortController();
    const end = (): void => ending.abort();
    this.#stopping.signal.addEventListener('abort', end);
    if (this.#stopping.signal.aborted) end();
    const renew = (): Promise<unknown> =>
      store.renew(source, turn.lease, this.#leaseMs).then(
        (isHeld) => isHeld || end(),
        () => {},
      );
    const heartbeat = setInterval(renew, this.#leaseMs / 3);

    let againInMs: number | undefined;
    try {
      againInMs = await input.run(this.#runOf(source, turn, ending.signal));
    } catch (error) {
      if (!ending.signal.aborted) return await this.#fail(source, input, turn, error);
      await store.release(source, turn.lease, 0);
      return 0;
    } finally {
      clearInterval(heartbeat);
      this.#stopping.signal.removeEventListener('abort', end);
    }
    const nextInMs = Math.min(againInMs ?? Infinity, untilNextTurn(input));
    if (turn.error && turn.error !== RATE_LIMITED) await audit('input.up', source, { source });
    await store.release(source, turn.lease, nextInMs, 'ok');
    return nextInMs;
  }

  /** The event is stored before the failure is, so a crash between them repeats an alert and never loses one. */
  async #fail(source: string, input: Input, turn: Turn, error: unknown): Promise<number> {
    const { store, audit, log } = this.#parts;
    const failure = describeError(error);
    const retryInMs = Math.min(FIRST_RETRY_MS * 2 ** turn.failures, LONGEST_RETRY_MS, untilNextTurn(input));
    const nextInMs = (error instanceof Postponed && error.waitMs) || retryInMs;
    if (failure.code !== turn.error) {
      log.warn({ source, ...failure }, 'an input failed');
      if (error instanceof Overdue) await audit('input.overdue', source, { source, since: error.since });
      else if (failure.code !== RATE_LIMITED) await audit('input.down', source, { source, ...failure });
    }
    await store.release(source, turn.lease, nextInMs, failure);
    return nextInMs;
  }

  #runOf(source: string, { lease, state }: Turn, signal: AbortSignal): Run {
    const { store, commit } = this.#parts;
    return {
      signal,
      state,
      digest: (data) => this.#digest(data),
      marks: (keys) => store.marks(source, keys),
      keepMarks: (keys) => store.keepMarks(source, keys),
      async commit(fetched, progress) {
        signal.throwIfAborted();
        const arrivals = fetched.map((one) => ({ ...one, identity: newId('msg'), identifiedBy: 'input' as const }));
        await commit(source, arrivals, { source, lease, ...progress });
      },
    };
  }

  #digest(data: string | Uint8Array): string {
    return createHmac('sha256', this.#parts.secret).update(data).digest().toString('base64url', 0, 16);
  }
}

function untilNextTurn({ period, settings }: Input): number {
  const now = Date.now();
  return endOfPeriod(period, settings.timezone, now) - now;
}

function statusOf({ failures, lastError, lastSuccessAt }: InputRecord): Health['status'] {
  if (failures > 0) return lastError === RATE_LIMITED ? 'paused' : 'failing';
  return lastSuccessAt === undefined ? 'unknown' : 'ok';
}
