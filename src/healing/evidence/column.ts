import {
  type Cell,
  formOf,
  hasSorts,
  IMPOSSIBLE_DATE,
  isDate,
  isNumber,
  KINDS,
  type Mark,
  SORTS,
  STEPS_PER_DECADE,
} from './marks.js';

/** One bar of a small plot. */
export interface Bar {
  readonly label: string;
  readonly before: number;
  readonly after: number;
}

/** How much a size says about those near it: a bell curve, a quarter of a power of ten wide. */
const BELL = [0.16, 0.147, 0.116, 0.078, 0.044, 0.022, 0.009, 0.003];
/** The chance of a size that nothing speaks for. */
const ANY_SIZE = 0.005;
const ANY_DETAIL = 0.1;
/** A short past has gaps between its sizes, so one bell curve over all of them counts as so many more values. */
const SMOOTH = { values: 20, variance: 6 };

/** Counts by key, which can be taken back. */
export class Tally<Key> extends Map<Key, number> {
  of(key: Key): number {
    return this.get(key) ?? 0;
  }

  add(key: Key, step = 1): void {
    if (step === 0) return;
    const count = this.of(key) + step;
    if (count > 0) this.set(key, count);
    else this.delete(key);
  }

  get commonest(): Key | undefined {
    return [...this].sort((a, b) => b[1] - a[1])[0]?.[0];
  }
}

/** What one path's values have been like, and so how likely the next one is. */
export class Column {
  /** How many records it has seen, and how many of them had a value. */
  records = 0;
  filled = 0;
  values = 0;
  readonly hashes = new Tally<number>();
  readonly kinds = new Tally<Mark['kind']>();
  readonly forms = new Tally<Mark['kind']>();
  readonly sizes = new Tally<number>();
  readonly details = new Tally<number>();
  /** How many texts had each sort of character. */
  readonly sorts = new Tally<number>();
  #sized = 0;
  #sum = 0;
  #squares = 0;
  #singletons = 0;

  constructor(cells: Iterable<Cell> = []) {
    for (const cell of cells) this.add(cell);
  }

  /** Counts one record's cell, or with a step of -1 forgets it. */
  add(cell: Cell, step: 1 | -1 = 1): void {
    this.records += step;
    if (cell.length > 0) this.filled += step;
    for (const mark of cell) {
      this.values += step;
      const seen = this.hashes.of(mark.hash);
      this.#singletons += Number(seen + step === 1) - Number(seen === 1);
      this.hashes.add(mark.hash, step);
      this.kinds.add(mark.kind, step);
      this.forms.add(formOf(mark), step);
      if (mark.kind === 'zero') continue;
      this.#sized += step;
      this.#sum += step * mark.size;
      this.#squares += step * mark.size ** 2;
      this.sizes.add(mark.size, step);
      this.details.add(mark.detail, step);
      for (const sort of hasSorts(mark) ? SORTS.keys() : []) this.sorts.add(sort, step * ((mark.detail >> sort) & 1));
    }
  }

  /** The chance that the next value is one never seen: the share of those that were seen just once (Good and Turing). */
  get novelty(): number {
    return (this.#singletons + 1) / (this.values + 2);
  }

  shareOf({ hash }: Mark): number {
    return this.hashes.of(hash) / Math.max(1, this.values);
  }

  chanceOfSize(size: number): number {
    const count = this.#sized;
    const mean = this.#sum / count || 0;
    const variance = Math.max(SMOOTH.variance, this.#squares / count - mean ** 2 || 0);
    const bell = Math.exp(-((size - mean) ** 2) / 2 / variance) / Math.sqrt(2 * Math.PI * variance);
    const share = Math.min(count, SMOOTH.values) / (count + SMOOTH.values);
    return (1 - share) * this.chanceNear(this.sizes, size) + share * bell;
  }

  chanceOfDetail(detail: number): number {
    // One number in ten ends in a zero, and so a place further to the left.
    const { details } = this;
    const count = Math.max(details.of(detail), details.of(detail - 1) / 10, details.of(detail - 2) / 100);
    return (count + ANY_DETAIL) / (this.#sized + 1);
  }

  chanceNear(tally: Tally<number>, size: number): number {
    let near = 0;
    for (let step = 1 - BELL.length; step < BELL.length; step++) {
      near += tally.of(size + step) * (BELL[Math.abs(step)] ?? 0);
    }
    return (near + ANY_SIZE) / (this.#sized + 1);
  }
}

/** Whether two fields are unlikely to share this value by chance, as they do flags, dates and small numbers. */
export function isTelling(mark: Mark): boolean {
  if (isNumber(mark)) return mark.size / STEPS_PER_DECADE - mark.detail >= 4;
  return !isDate(mark) && mark.kind !== 'flag' && mark.kind !== 'zero' && mark.size > 0;
}

/** Two sets of cells as a small plot: numbers by size, other values by kind. */
export function plot(before: readonly Cell[], after: readonly Cell[]): Bar[] {
  const bars = new Map<string, { label: string; order: number; before: number; after: number }>();
  for (const [side, cells] of [['before', before] as const, ['after', after] as const]) {
    for (const [mark] of cells) {
      const [label, order] = barOf(mark);
      const bar = bars.get(label) ?? { label, order, before: 0, after: 0 };
      bars.set(label, { ...bar, [side]: bar[side] + 1 });
    }
  }
  return [...bars.values()].sort((a, b) => a.order - b.order).map(({ order: _, ...bar }) => bar);
}

function barOf(mark: Mark | undefined): [label: string, order: number] {
  if (!mark) return ['empty', -1000];
  if (isDate(mark) && mark.size === IMPOSSIBLE_DATE) return ['a date with the day in the middle', 1000];
  if (mark.kind !== 'number') return [KINDS[mark.kind], Object.keys(KINDS).indexOf(mark.kind) - 100];
  const decade = Math.floor(mark.size / STEPS_PER_DECADE);
  const [from, to] = [decade, decade + 1].map((power) => powerOfTen(power));
  return [`${from} to ${to}`, decade];
}

export function powerOfTen(power: number): string {
  const text = String(Number(`1e${power}`));
  return power > 0 ? text.replace(/\B(?=(?:000)+$)/g, ',') : text;
}
