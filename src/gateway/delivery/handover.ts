import type { Translation } from '../context.js';
import type { Lease } from '../store.js';
import type { Lane } from './lane.js';

/** Takes a batch's deliveries to their lanes. Those that a lane has room for are stored leased, and need no claim. */
export class Handover {
  /** By delivery id. */
  readonly leases = new Map<string, Lease>();
  readonly #lanes: ReadonlyMap<string, Lane>;
  #hasReplay = false;

  constructor(lanes: ReadonlyMap<string, Lane>, translations: readonly Translation[]) {
    this.#lanes = lanes;
    const offers = new Map<string, ReturnType<Lane['offer']> | undefined>();
    for (const { job, settlement } of translations) {
      // A replay may bring back a delivery, whose attempts only the store knows.
      if (job.replays > 0) {
        this.#hasReplay = true;
        continue;
      }
      for (const { id, destination, parcel } of settlement.deliveries ?? []) {
        const offer = offers.get(destination) ?? lanes.get(destination)?.offer();
        offers.set(destination, offer);
        if (!offer || offer.count-- <= 0 || offer.bytes <= 0) continue;
        offer.bytes -= parcel.body.byteLength;
        this.leases.set(id, offer.lease);
      }
    }
  }

  complete(committed: readonly Translation[]): void {
    // A replay withdraws or renews earlier deliveries, and a lane may have one of those in hand.
    if (this.#hasReplay) for (const lane of this.#lanes.values()) lane.recall();
    for (const { job, settlement } of committed) {
      for (const { id, destination, parcel } of settlement.deliveries ?? []) {
        const lane = this.#lanes.get(destination);
        const lease = this.leases.get(id)?.token;
        if (!lease) lane?.wake();
        else
          lane?.take({
            id,
            messageId: job.id,
            lease,
            size: parcel.body.byteLength,
            attempts: 0,
            failures: 0,
            open: () => parcel,
          });
      }
    }
  }
}
