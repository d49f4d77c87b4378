// Finds the earlier deliveries of a record by its values, under whatever names they come.
import type { Entry } from './history.js';
import { type Cell, isNumber, type Marks } from './marks.js';

export interface Delivery {
  readonly entry: Entry;
  readonly record: Marks;
}

interface Match {
  /** A number, so that a record which has gone is not kept in memory by those that matched it. */
  readonly delivery: number;
  /** The rarity of the values that the two records share, and of all that they could have shared. */
  readonly shared: number;
  readonly possible: number;
  /** How many records the index held at the time, and the number that the next one was to get. */
  readonly among: number;
  readonly before: number;
}

/** A value that more records have does not help to find one. */
const MAX_HOLDERS = 100;
const MAX_MATCHES = 6;
/** Two records are one if they share this much of what tells either from the others. */
const SHARED = 0.5;
/** Numbers change more often than texts do, so one that is not shared counts for this little. */
const CHANGED_NUMBER = 0.25;
/** A second record that comes this near to the best one could be the right one too. */
const NEAR = 2;

export class RecordIndex {
  readonly #deliveries = new Map<number, Delivery>();
  readonly #holders = new Map<number, number[]>();
  readonly #matches = new WeakMap<Marks, Match[]>();
  #added = 0;

  add(entry: Entry): void {
    // A record is matched with those before it, and so never with its own file's.
    for (const record of entry.records) this.#matchesOf(record);
    for (const record of entry.records) {
      const id = this.#added++;
      this.#deliveries.set(id, { entry, record });
      for (const hash of valuesOf(record).keys()) {
        if (!this.#holders.get(hash)?.push(id)) this.#holders.set(hash, [id]);
      }
    }
  }

  forget({ id: entryId }: Entry): void {
    for (const [id, { entry, record }] of this.#deliveries) {
      if (entry.id !== entryId) continue;
      this.#deliveries.delete(id);
      for (const hash of valuesOf(record).keys()) {
        const holders = this.#holders.get(hash) ?? [];
        holders.splice(holders.indexOf(id), 1);
        if (holders.length === 0) this.#holders.delete(hash);
      }
    }
  }

  /** The deliveries that may be this record's, the likeliest first. `cell` is to be compared with them, so it has no say. */
  earlier(record: Marks, cell: Cell): Delivery[] {
    const found = this.#matchesOf(record).flatMap(({ delivery: id, shared, possible, among, before }) => {
      for (const mark of new Map(cell.map((one) => [one.hash, one])).values()) {
        const holders = this.#holders.get(mark.hash)?.filter((holder) => holder < before) ?? [];
        const [rarity, isShared] = [rarityOf(holders, among), holders.includes(id)];
        possible -= isShared || !isNumber(mark) ? rarity : CHANGED_NUMBER * rarity;
        if (isShared) shared -= rarity;
      }
      const delivery = this.#deliveries.get(id);
      return delivery && shared >= Math.max(SHARED * possible, Math.log(among / 2), 0.1) ? { delivery, shared } : [];
    });
    found.sort((a, b) => b.shared - a.shared);
    return found.flatMap(({ delivery, shared }) => (shared > (found[0]?.shared ?? 0) - NEAR ? delivery : []));
  }

  #matchesOf(record: Marks): Match[] {
    return remember(this.#matches, record, () => {
      const among = this.#deliveries.size;
      const sums = new Map<number, { shared: number; possible: number }>();
      let least = 0;
      for (const [hash, isNumeric] of valuesOf(record)) {
        const holders = this.#holders.get(hash) ?? [];
        const rarity = rarityOf(holders, among);
        const unshared = isNumeric ? CHANGED_NUMBER * rarity : rarity;
        least += unshared;
        for (const id of rarity > 0 ? holders : []) {
          const sum = remember(sums, id, () => ({ shared: 0, possible: 0 }));
          sum.shared += rarity;
          sum.possible += rarity - unshared;
        }
      }
      // Of equals, the latest comes first.
      const best = [...sums].sort((a, b) => b[1].shared - a[1].shared || b[0] - a[0]).slice(0, MAX_MATCHES);
      return best.flatMap(([delivery, { shared, possible }]) => {
        if (shared < Math.log(among / 2)) return [];
        // A record that has gained fields can share no more than the earlier one had.
        const earlier = [...valuesOf((this.#deliveries.get(delivery) as Delivery).record).keys()];
        const most = earlier.reduce((sum, hash) => sum + rarityOf(this.#holders.get(hash) ?? [], among), 0);
        return { delivery, shared, possible: Math.min(least + possible, most), among, before: this.#added };
      });
    });
  }
}

/** How unlikely it is that a record has a value by chance, as a logarithm. */
function rarityOf({ length }: readonly number[], among: number): number {
  return length > MAX_HOLDERS ? 0 : Math.log((among + 1) / Math.max(1, length));
}

/** The hash of each value, and whether it is a number. */
function valuesOf(record: Marks): Map<number, boolean> {
  const values = new Map<number, boolean>();
  for (const cell of record.values()) {
    for (const mark of cell) if (mark.kind !== 'group') values.set(mark.hash, isNumber(mark));
  }
  return values;
}

interface Cache<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

export function remember<Key, Value>(cache: Cache<Key, Value>, key: Key, compute: () => Value): Value {
  const known = cache.get(key);
  if (known !== undefined) return known;
  const value = compute();
  cache.set(key, value);
  return value;
}
