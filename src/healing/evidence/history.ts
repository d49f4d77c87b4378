import canonicalize from 'canonicalize';
import type { Field } from '../../mapping/fields.js';
import { flatten, outputOf } from '../../mapping/nodes.js';
import type { Marks } from './marks.js';

/** One thing that is read from each payload, and whose values are expected to stay as they were. */
export interface Reading {
  /** Readings with one key share their past: a source that was renamed keeps it, and one that a person converts does not. */
  readonly key: string;
  /** A shape path in the payload. */
  readonly source: string;
  /** What it feeds. Without a rule, that is the source itself. */
  readonly target: string;
}

/** One payload, or one file, as evidence. */
export interface Entry {
  /** Names the payload and its readings, so that one which is offered again counts once. */
  readonly id: string;
  /** The same for the same payload, whatever reads it. */
  readonly payload: number;
  /** When it arrived, in Unix milliseconds. */
  readonly at: number;
  readonly records: readonly Marks[];
  /** Missing while no active rule reads the payload. */
  readonly readings?: readonly Reading[];
  readonly rule?: string;
  /** In place of a payload, a person's word: this reading's values are right, and its past before `since` is void. */
  readonly accepts?: { readonly key: string; readonly since: number };
}

/** The most that is kept of payloads that were read, and of those that wait for a rule. */
export const LIMITS = {
  read: { records: 600, marks: 60_000 },
  unread: { records: 300, marks: 30_000 },
};

/** The entries of one sender and event type, oldest first, within the limits. */
export class History {
  readonly #entries = new Map<number, Entry>();
  readonly #sizes = { read: { records: 0, marks: 0 }, unread: { records: 0, marks: 0 } };

  get entries(): Entry[] {
    return [...this.#entries.values()];
  }

  get marks(): number {
    return this.#sizes.read.marks + this.#sizes.unread.marks;
  }

  get unread(): number {
    return this.#sizes.unread.records;
  }

  of(payload: number): Entry | undefined {
    return this.#entries.get(payload);
  }

  /** The payloads that came after one that is offered again, as when it has waited for a rule. */
  after(payload: number): Entry[] {
    const entry = this.of(payload);
    return entry ? this.entries.slice(this.entries.indexOf(entry) + 1) : [];
  }

  /** Adds an entry in the place of an earlier one for its payload, and gives those that had to go. */
  add(entry: Entry): Entry[] {
    const earlier = this.of(entry.payload);
    const dropped = earlier ? [earlier] : [];
    if (earlier) this.#count(earlier, -1);
    this.#entries.set(entry.payload, entry);
    this.#count(entry, 1);
    const side = sideOf(entry);
    const [size, limit] = [this.#sizes[side], LIMITS[side]];
    while (size.records > limit.records || size.marks > limit.marks) {
      const others = this.entries.filter((other) => other !== entry && sideOf(other) === side);
      const spare = side === 'read' ? mostCrowded(others, entry.at) : others[0];
      if (!spare) break;
      dropped.push(this.remove(spare));
    }
    return dropped;
  }

  remove(entry: Entry): Entry {
    this.#entries.delete(entry.payload);
    this.#count(entry, -1);
    return entry;
  }

  #count(entry: Entry, step: 1 | -1): void {
    const size = this.#sizes[sideOf(entry)];
    size.records += step * Math.max(1, entry.records.length);
    for (const record of entry.records) size.marks += step * countMarks(record);
  }
}

/** Equal for two rules that give a target's source the same meaning, wherever they read it. */
export function conversionOf(fields: readonly Field[], target: string): string {
  const own = flatten(fields).filter((flat) => flat.target === target || flat.target === outputOf(target));
  return canonicalize(own.map(({ field }) => [field.enum, field.scale, field.time, field.expr, field.default])) ?? '';
}

export function countMarks(record: Marks): number {
  let marks = 0;
  for (const cell of record.values()) marks += Math.max(1, cell.length);
  return marks;
}

function sideOf({ readings, accepts }: Entry): keyof typeof LIMITS {
  return readings || accepts ? 'read' : 'unread';
}

/**
 * The entry that lies nearest to the next, for its age. Dropping it thins the past out instead of cutting it off, so a
 * busy hour does not push out what nights and weekends look like. A person's word stays until all before it have gone.
 */
function mostCrowded(entries: readonly Entry[], now: number): Entry | undefined {
  let best = { entry: entries[0], gap: Number.POSITIVE_INFINITY };
  for (const [index, entry] of entries.entries()) {
    const gap = (Math.abs((entries[index + 1]?.at ?? now) - entry.at) + 1) / (Math.max(0, now - entry.at) + 1);
    if (gap < best.gap && (!entry.accepts || index === 0)) best = { entry, gap };
  }
  return best.entry;
}
