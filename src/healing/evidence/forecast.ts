// How likely a field's next value is. A change of meaning is a way of reading the values that makes them far likelier.
import { Column, isTelling } from './column.js';
import { type Cell, isNumber, type Mark, STEPS_PER_DECADE, shiftOf } from './marks.js';

/** How far a number lies from the one before it, in tenths of a power of ten: from a clock's step to a daily count's. */
const STRIDES = [0.02, 0.2, 1, 4];
/** What each way counts for before a field has shown any: a value like the past's, like none, a repeat, and the strides. */
const PRIOR = [1, 0.5, 0.1, ...STRIDES.map(() => 0.1)];
const [LIKE_PAST, LIKE_NONE, REPEAT] = [0, 1, 2];
/** A jump, a repeat and the two finest strides, and the share of them from which a field's values hang together. */
const UNSTEADY = { ways: [LIKE_NONE, REPEAT, REPEAT + 1, REPEAT + 2], share: 0.4 };
/** A habit fades over some 300 values. */
const FADE = 0.997;
/** The chance of a kind with a size, and of a last digit, of which nothing is known. */
const ANY = { size: 1 / 60, detail: 0.15, kind: 0.1 };
/** How often a number that follows another ends in the same place, whatever the past's numbers did. */
const SAME_DETAIL = 0.25;

/**
 * A value repeats the one before it, lies a stride from it, is like the past's, or is like nothing before. Each field
 * shows how often it does which, so a jump is a surprise in a steady series and none in records that come in groups.
 */
export class Forecast {
  /** The values that were found ordinary. */
  readonly column = new Column();
  /** The latest value, and the latest that was found ordinary. */
  latest: Mark | undefined;
  ordinary: Mark | undefined;
  /** How often in a row the field has gone from one value to another that it knew. A sorted one never does. */
  returns = 0;
  #habits = [...PRIOR];
  #total = PRIOR.reduce((sum, count) => sum + count);

  get repeats(): number {
    return this.#habit(REPEAT) / this.#total;
  }

  /** Whether its values are mostly like the past's, and neither follow each other nor jump. */
  get isSteady(): boolean {
    return UNSTEADY.ways.reduce((sum, way) => sum + this.#habit(way), 0) < UNSTEADY.share * this.#total;
  }

  learn(cell: Cell, step: 1 | -1 = 1): void {
    const [mark] = cell;
    if (step > 0 && mark && mark.hash !== this.ordinary?.hash)
      this.returns = this.column.hashes.has(mark.hash) ? this.returns + 1 : 0;
    this.column.add(cell, step);
    if (step > 0) this.ordinary = mark ?? this.ordinary;
  }

  /** Takes the next value, ordinary or not, and counts each way by how well it explains the value. */
  follow([mark]: Cell): void {
    if (!mark) return;
    if (this.latest) {
      const [digit, latest] = [digitOf(mark), this.latest];
      const likePast = this.#likePast(mark, digit);
      const chances = this.#habits.map((count, way) => count * (this.#after(way, mark, latest, digit) ?? likePast));
      const sum = chances.reduce((total, chance) => total + chance);
      this.#habits = PRIOR.map(
        (prior, way) => prior + (this.#habit(way) - prior) * FADE + (chances[way] as number) / sum,
      );
      this.#total = this.#habits.reduce((total, count) => total + count);
    }
    this.latest = mark;
  }

  /** The chance of a value after the likeliest of those that may have come before it. After none, order says nothing. */
  chanceOf(mark: Mark, previous?: Mark, other = previous, digit = digitOf(mark)): number {
    const likePast = this.#likePast(mark, digit);
    const after = (one: Mark | undefined): number =>
      this.#habits.reduce((sum, count, way) => sum + count * (this.#after(way, mark, one, digit) ?? likePast), 0);
    return (other === previous ? after(previous) : Math.max(after(previous), after(other))) / this.#total;
  }

  #habit(way: number): number {
    return this.#habits[way] as number;
  }

  #likePast(mark: Mark, digit: number): number {
    const { column } = this;
    const kind = (column.kinds.of(mark.kind) + ANY.kind) / (column.values + 1);
    if (mark.kind === 'zero') return kind;
    const look = kind * column.chanceOfSize(mark.size) * column.chanceOfDetail(mark.detail) * digit;
    // Counts and measures meet each other's values by chance, so only their look counts.
    return isNumber(mark) ? look : (1 - column.novelty) * column.shareOf(mark) + column.novelty * look;
  }

  /** The chance of a value in one way, or nothing where that way can only go by the past. */
  #after(way: number, mark: Mark, previous: Mark | undefined, digit: number): number | undefined {
    if (way === LIKE_NONE) return mark.kind === 'zero' ? ANY.kind : ANY.size * ANY.detail * digit;
    if (way === LIKE_PAST || !previous) return undefined;
    const shift = shiftOf(previous, mark);
    if (way === REPEAT)
      return Number(shift === undefined ? previous.hash === mark.hash : shift === 0 && previous.core === mark.core);
    if (shift === undefined) return undefined;
    const stride = STRIDES[way - REPEAT - 1] as number;
    const detail =
      SAME_DETAIL * Number(previous.detail === mark.detail) +
      (1 - SAME_DETAIL) * this.column.chanceOfDetail(mark.detail);
    return (Math.exp(-Math.abs(shift) / stride) / Math.max(2 * stride, digit)) * detail * digit;
  }
}

/** The step from a number to the next with as many digits, on the scale of sizes. It turns a density into a chance. */
export function digitOf(mark: Mark): number {
  if (!isNumber(mark)) return isTelling(mark) ? 0.01 : 1;
  return Math.max(1e-6, STEPS_PER_DECADE * Math.log10(1 + 10 ** (mark.detail - mark.size / STEPS_PER_DECADE)));
}
