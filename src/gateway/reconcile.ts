import { isDeepStrictEqual } from 'node:util';
import { readPayload } from '../formats/payload.js';
import type { Json } from '../json/json.js';
import type { Delivery, Parcel } from './message.js';
import { SUPERSEDES_HEADER } from './parcel.js';
import type { NewDelivery, Settlement } from './store.js';

type Earlier = Delivery & { readonly parcel: Parcel };

/**
 * Sets a replay's deliveries against the earlier ones. The same data goes out again under its old id, so an idempotent
 * receiver drops it. Corrected data gets a new id, so that the receiver takes it, and names the id that it supersedes.
 */
export function reconcile(
  earlier: readonly Earlier[],
  wanted: readonly NewDelivery[],
): Pick<Settlement, 'deliveries' | 'withdrawn'> {
  const lastTo = (destination: string): Earlier | undefined =>
    earlier.findLast((one) => one.destination === destination);
  const all = wanted.map((delivery) => follow(lastTo(delivery.destination), delivery));
  const withdrawn = earlier.filter(({ id }) => !all.some((delivery) => delivery.id === id)).map(({ id }) => id);

  // To mend one destination's failure is no reason to repeat what the others have taken.
  const owed = all.filter(({ id }) => !earlier.some((one) => one.id === id && one.status === 'delivered'));
  return { deliveries: owed.length > 0 ? owed : all, withdrawn };
}

function follow(last: Earlier | undefined, next: NewDelivery): NewDelivery {
  if (!last) return next;
  const same = carrySameData(last.parcel, next.parcel);
  const before = last.parcel.headers[SUPERSEDES_HEADER];
  // A receiver cannot know the id of a delivery that was never attempted.
  const supersedes = same ? before : last.attempts === 0 ? (before ?? last.id) : last.id;
  const headers = { ...next.parcel.headers, ...(supersedes && { [SUPERSEDES_HEADER]: supersedes }) };
  const { id, parcel } = same ? last : next;
  return { ...next, id, parcel: { ...next.parcel, headers, body: parcel.body } };
}

// Two rules can write the same members in another order. That is no correction, and must not be processed twice.
function carrySameData(a: Parcel, b: Parcel): boolean {
  if (Buffer.compare(a.body, b.body) === 0) return true;
  if (a.contract === undefined || b.contract === undefined) return false;
  const read = ({ body }: Parcel): Json => readPayload(body, 'application/json', { maxBytes: Infinity }).exact();
  return isDeepStrictEqual(read(a), read(b));
}
