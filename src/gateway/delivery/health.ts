/** Counted over different deliveries, so that one payload which a receiver chokes on never stops the others. */
const FAILURES_UNTIL_DOWN = 10;
const FIRST_PROBE_MS = 250;
const LONGEST_PROBE_MS = 10_000;

/** Tells when a destination is down, and then when to send it the next single delivery as a probe. */
export class Health {
  readonly #failed = new Set<string>();
  #probes = 0;
  #nextProbeAt = 0;

  get down(): boolean {
    return this.#failed.size >= FAILURES_UNTIL_DOWN;
  }

  get msUntilProbe(): number {
    return Math.max(0, this.#nextProbeAt - Date.now());
  }

  /** Probes come from both ends of the queue in turn, in case it is only the oldest payloads that fail. */
  get probesNewest(): boolean {
    return this.#probes % 2 === 0;
  }

  probed(): void {
    this.#nextProbeAt = Date.now() + Math.min(FIRST_PROBE_MS * 2 ** this.#probes++, LONGEST_PROBE_MS);
  }

  answered(): void {
    this.#failed.clear();
    this.#probes = 0;
    this.#nextProbeAt = 0;
  }

  failed(deliveryId: string): void {
    if (!this.down) this.#failed.add(deliveryId);
  }
}
