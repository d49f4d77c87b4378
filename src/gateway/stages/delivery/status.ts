// Whether a destination is up, down or paused. All waits here are monotonic, so setting the system's clock changes none.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AuditEvent } from '../../../engine/events.js';
import { type Audit, gatewayEvent } from '../../audit.js';
import type { Health } from '../../health.js';
import type { Answer } from '../../outputs/output.js';
import type { GatewayStore } from '../../store.js';
import { Pump } from '../../work/pump.js';
import type { Log } from '../../work/shared.js';
import type { ClaimOrder, LastAttempts } from './outbox.js';
import type { DeliveryTiming } from './pace.js';

export interface StatusParts {
  readonly store: Pick<GatewayStore, 'outbox' | 'signal'>;
  readonly audit: Audit;
  readonly log: Log;
}

/** Each node finds an outage for itself. A pause, the last success and the last error are shared through the store. */
export class DestinationStatus {
  readonly outage: Outage;
  /** Stores what this node has seen, and reads what the others have. */
  readonly sharing: Pump;
  readonly #parts: StatusParts;
  readonly #name: string;
  readonly #address: string;
  /** What this node has seen and not yet stored. */
  #unsaved: LastAttempts | undefined;
  #unsavedPause: { readonly until: number; readonly events: readonly AuditEvent[] } | undefined;
  /** Nothing is sent before the store has said whether there is a pause. */
  #pausedUntil = Infinity;

  constructor(
    parts: StatusParts,
    { name, address }: { name: string; address: string },
    timing: DeliveryTiming,
    on: { resumed(): void; error(error: unknown): void },
  ) {
    this.outage = new Outage(timing);
    this.#parts = parts;
    this.#name = name;
    this.#address = address;
    const share = async (): Promise<boolean> => {
      await this.save();
      if (await this.#readPause()) on.resumed();
      return false;
    };
    this.sharing = new Pump(share, on.error, timing.pollMs);
  }

  get isPaused(): boolean {
    return this.#pausedUntil > performance.now();
  }

  get isUp(): boolean {
    return !this.outage.isDown && !this.isPaused;
  }

  /** How long nothing may be sent. */
  get waitMs(): number {
    return Math.max(this.#pausedUntil - performance.now(), this.outage.waitMs);
  }

  /** Takes in the answer to an attempt that started at this monotonic time. */
  saw(deliveryId: string, { result, error, pauseMs }: Answer, startedAt: number): void {
    const { audit, log } = this.#parts;
    const destination = this.#name;
    const wasDown = this.outage.isDown;
    const seen = error === undefined ? { lastSuccessAt: Date.now() } : { lastErrorAt: Date.now(), lastError: error };
    this.#unsaved = Object.assign({}, this.#unsaved, seen);
    if (pauseMs !== undefined) {
      this.#pause(pauseMs, error ?? '');
      return;
    }

    if (result === 'delivered') this.outage.succeeded(startedAt);
    else this.outage.failed(deliveryId, result === 'refused');
    if (this.outage.isDown === wasDown) return;
    log.warn({ destination, error }, wasDown ? 'destination is back' : 'destination is down; probing');
    void audit(wasDown ? 'destination.up' : 'destination.down', destination, { destination });
  }

  async save(): Promise<void> {
    const { store } = this.#parts;
    const [last, pause] = [this.#unsaved, this.#unsavedPause];
    if (!last && !pause) return;
    const pauseMs = pause && Math.ceil(pause.until - performance.now());
    await store.outbox.destinations.write(this.#name, this.#address, { ...last, pauseMs }, pause?.events ?? []);
    if (this.#unsaved === last) this.#unsaved = undefined;
    if (this.#unsavedPause === pause) this.#unsavedPause = undefined;
    if (pause) store.signal(`recall:${this.#name}`);
  }

  async health(): Promise<Health & { readonly pausedUntil?: number }> {
    const unsaved = this.#unsaved;
    const { pauseMs, ...stored } = await this.#parts.store.outbox.destinations.read(this.#name, this.#address);
    const last = { ...stored, ...unsaved };
    const { lastSuccessAt = 0, lastErrorAt = 0 } = last;
    if (pauseMs !== undefined) return { ...last, status: 'paused', pausedUntil: Date.now() + pauseMs };
    if (lastErrorAt > lastSuccessAt) return { ...last, status: 'failing' };
    return { ...last, status: lastSuccessAt > 0 ? 'ok' : 'unknown' };
  }

  /** A pause is an outage whose first probe waits, so that one delivery and not a burst finds out whether it is over. */
  #pause(pauseMs: number, error: string): void {
    const until = performance.now() + pauseMs;
    if (until < this.#pausedUntil) return;
    const events = [...(this.#unsavedPause?.events ?? [])];
    if (!this.isPaused) {
      const data = { destination: this.#name, until: new Date(Date.now() + pauseMs).toISOString(), error };
      this.#parts.log.warn(data, 'destination is paused');
      events.push(gatewayEvent('destination.paused', this.#name, data));
    }
    this.#pausedUntil = until;
    this.#unsavedPause = { until, events };
    this.outage.begin();
    this.sharing.wake();
  }

  /** Says whether a pause has ended early. */
  async #readPause(): Promise<boolean> {
    const { pauseMs } = await this.#parts.store.outbox.destinations.read(this.#name, this.#address);
    if (this.#unsavedPause) return false;
    const hasEnded = this.isPaused && pauseMs === undefined;
    this.#pausedUntil = performance.now() + (pauseMs ?? 0);
    if (pauseMs !== undefined) this.outage.begin();
    if (hasEnded) this.outage.probeAtOnce();
    return hasEnded;
  }
}

/** Counted over different deliveries, so that one payload which a receiver chokes on never stops the others. */
const FAILURES_UNTIL_DOWN = 10;
const MAX_REMEMBERED_REFUSALS = 10_000;

/** Tells an outage from the failure of one delivery, and during one, when to send the next single delivery as a probe. */
class Outage {
  readonly #timing: DeliveryTiming;
  /** The deliveries that have failed since the last success. */
  #run = new Set<string>();
  /** Those of the run that were to be retried. */
  readonly #retried = new Set<string>();
  /** Deliveries whose refusal was put down to an outage. */
  readonly #excused = new Set<string>();
  #outages = 0;
  #downSince: number | undefined;
  #probes = 0;
  #nextProbeAt = 0;

  constructor(timing: DeliveryTiming) {
    this.#timing = timing;
  }

  get isDown(): boolean {
    return this.#downSince !== undefined;
  }

  get waitMs(): number {
    return this.#nextProbeAt - performance.now();
  }

  /**
   * Retries go first, but not while attempts fail: a few deliveries would use up their schedules before the outage was
   * seen. Probes come from both ends of the queue in turn, in case it is only the oldest payloads that fail.
   */
  get claimOrder(): ClaimOrder {
    if (this.isDown) return this.#probes % 2 === 0 ? 'newest' : 'oldest';
    return this.#run.size > 0 ? 'oldest' : 'retries';
  }

  probed(): void {
    const { firstProbeMs, longestProbeMs } = this.#timing;
    this.#nextProbeAt = performance.now() + Math.min(firstProbeMs * 2 ** this.#probes++, longestProbeMs);
  }

  probeAtOnce(): void {
    this.#probes = 0;
    this.#nextProbeAt = 0;
  }

  begin(): void {
    if (this.isDown) return;
    this.#downSince = performance.now();
    this.#outages++;
  }

  /** An attempt that started before the outage says nothing about its end. */
  succeeded(startedAt: number): void {
    if (this.#downSince !== undefined && startedAt < this.#downSince) return;
    if (this.#run.size > 0) this.#run = new Set();
    this.#retried.clear();
    this.#downSince = undefined;
    this.probeAtOnce();
  }

  failed(id: string, isRefusal: boolean): void {
    // Payloads that the receiver really refuses would otherwise make an outage each time that they are retried.
    if (this.isDown || (isRefusal && this.#excused.has(id))) return;
    if (!isRefusal) this.#retried.add(id);
    if (this.#run.add(id).size >= FAILURES_UNTIL_DOWN) this.begin();
  }

  /**
   * Whether a refusal is part of an outage, as when a proxy answers 404 while it restarts. The first refusals of a run
   * look like lone ones, so the answer waits for as long as the run grows.
   */
  async explains(id: string): Promise<boolean> {
    const [run, outagesBefore] = [this.#run, this.#outages];
    const failedWithOthers = this.#retried.has(id) && this.#retried.size > 1;
    const isOutage = (): boolean => failedWithOthers || this.isDown || this.#outages > outagesBefore;
    for (let size = -1; !isOutage() && run.size > size; await sleep(this.#timing.doubtMs)) size = run.size;
    if (!isOutage()) return false;
    if (this.#excused.size >= MAX_REMEMBERED_REFUSALS) this.#excused.clear();
    this.#excused.add(id);
    return true;
  }
}
