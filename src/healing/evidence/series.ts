// One reading's past, and for each suspicion a running sum of the records' weights that never falls below zero (Page's
// CUSUM test). One odd value lifts a sum, and the ordinary ones after it lower it.
import { Tally } from './column.js';
import { Forecast } from './forecast.js';
import type { Entry, Reading } from './history.js';
import { areEqual, type Cell, type Pair } from './marks.js';
import { nameOf, type Sign, type Suspicion } from './signs.js';

/** A change of meaning that is suspected, or confirmed. */
export interface Doubt {
  readonly reading: Reading;
  readonly suspicion: Suspicion;
  /** Later payloads can end a wait. Only a person ends a stop. */
  readonly state: 'waiting' | 'stopped';
  /** When the first payload that spoke for it came, in Unix milliseconds. */
  readonly since: number;
}

/** One suspicion's signs, summed over an entry's records. */
export interface Signs extends Sign {
  /** The weight of a change in only some records. */
  readonly inSome: number;
}

/** What one entry showed of one reading. */
export interface Step {
  readonly entry: Entry;
  readonly cells: readonly Cell[];
  /** The old and the new number or time of each record that came again. */
  readonly pairs: readonly Pair[];
  /** The old and the new value of each record that its keys show to have come again. */
  readonly sure: readonly Pair[];
  /** By the suspicion's name. */
  readonly signs: ReadonlyMap<string, Signs>;
  isHeld?: boolean;
}

/** What is kept of a step that was found ordinary. */
type Lesson = Pick<Step, 'entry' | 'cells' | 'sure'>;

interface Sum {
  readonly suspicion: Suspicion;
  readonly weight: number;
  /** When it last rose from zero, and how many records have had a say since. */
  readonly since: number;
  readonly length: number;
}

/** Payloads wait from odds of 30 to 1. They are stopped from 8,000 to 1, once enough records have had a say. */
const WAIT = 3.4;
const STOP = 9;
/** A wait costs little and a stop costs a person's time, so what ordinary data also does for a while may last longer. */
const PATIENCE: Partial<Record<Suspicion['kind'], number>> = {
  gone: 8,
  factor: 10,
  swap: 12,
  size: 12,
  spelling: 12,
  vocabulary: 12,
  rewritten: 12,
  frozen: 14,
};
const USUAL_PATIENCE = 5;
/** The most that one record can lower a sum, so that it takes two to outweigh a very odd one. */
export const MOST_DOWN = -4.5;
/**
 * Each record lowers a sum a little, so that one which nothing feeds runs out. That goes faster once it should have been
 * confirmed, and for an estimate, since two fields that look alike drift towards each other by chance.
 */
const DECAY = { always: 0.1, estimate: 0.5, lingering: 0.7 };
/** What is assumed of an estimate before ordinary payloads have tried it. */
const UNTRIED = { count: 3, sum: -3, squares: 15 };
/**
 * A sender that rolls a change out sends it in only some payloads, each of which looks like one odd value. So a second
 * sum asks whether this `share` of them have it. It begins with a payload that gives the `least`. None gives more than
 * the `most`, so the second odd one waits, and it takes four to `stop`. One without a value lowers it by the `decay`.
 */
const ROLLOUT = { share: 0.15, least: 0.5, most: 2.5, stop: 7.6, decay: 0.03 };
/** A factor is compared with so many before it. */
const MAX_PAIRS = 3;

export class Series {
  readonly forecast = new Forecast();
  /** The entries that were found ordinary. They are kept, so that they can be taken back. */
  readonly learnt = new Map<string, Lesson>();
  /** The steps since a sum began to rise. They are not learnt until it falls, or the change would soon look usual. */
  run: Step[] = [];
  doubt: Doubt | undefined;
  /** The latest record's cell. */
  previous: Cell | undefined;
  /** How much more often a record came again with another number than with the same, as a running total does. */
  revisions = 0;
  /** How many records that surely came again had another value, and how many had the same. */
  readonly edits = new Tally<boolean>();
  /** For each estimate, the sums of the weights that ordinary payloads got, and of their squares. */
  readonly #ordinary = new Map<string, typeof UNTRIED>();
  readonly #sums = new Map<string, Sum>();
  readonly #rollouts = new Map<string, Sum>();

  lengthOf(suspicion: Suspicion): number {
    return this.#sums.size > 0 ? (this.#sums.get(nameOf(suspicion))?.length ?? 0) : 0;
  }

  /** The suspicions that are rising. */
  get suspicions(): Suspicion[] {
    return [...this.#sums.values()].map(({ suspicion }) => suspicion);
  }

  /** The first records that spoke for the factor that is suspected. */
  get factorPairs(): Pair[] {
    const { since = Number.POSITIVE_INFINITY } = this.#sums.get('factor') ?? {};
    const steps = this.run.filter(({ entry, signs }) => entry.at >= since && (signs.get('factor')?.weight ?? 0) > 0);
    return steps.slice(0, MAX_PAIRS).flatMap(({ pairs }) => pairs.slice(0, 1));
  }

  advance(reading: Reading, step: Step): void {
    this.previous = step.cells.at(-1) ?? this.previous;
    this.run.push(step);
    if (this.doubt?.state === 'stopped') return;
    for (const cell of step.cells) this.forecast.follow(cell);
    const sums = update(this.#sums, step, (sum, sign) => this.#raised(sum, sign, step));
    const rollouts = update(this.#rollouts, step, (sum, sign) => this.#rolledOut(sum, sign, step));
    const isCertain = sums.some((sum) => sum.weight >= STOP && sum.length >= patienceFor(sum));
    const stop = (isCertain ? sums : rollouts).find(({ weight }) => weight >= (isCertain ? STOP : ROLLOUT.stop));
    const { suspicion, since = 0 } = stop ?? [...sums, ...rollouts].find(({ weight }) => weight >= WAIT) ?? {};
    if (suspicion) this.doubt = { reading, suspicion, state: stop ? 'stopped' : 'waiting', since };
    else if (sums.every(({ weight }) => weight < (this.doubt ? WAIT / 2 : 1))) this.#release();
  }

  /** Whether the steps that follow would end the wait, or look as odd as it does and were found ordinary all the same. */
  isOutweighedBy(steps: Iterable<Step>): boolean {
    const name = this.doubt?.state === 'waiting' ? nameOf(this.doubt.suspicion) : '';
    let sum = this.#sums.get(name);
    for (const step of sum ? steps : []) {
      const sign = step.signs.get(name);
      sum = this.#raised(sum, sign, step);
      if (!sum || sum.weight < 1 || (sign && sign.weight > 1 && this.learnt.has(step.entry.id))) return true;
    }
    return false;
  }

  endRun(): void {
    this.#rollouts.clear();
    this.#release();
  }

  /** Ends the wait, and learns the run. What may be the start of a rollout goes out too, but is not learnt yet. */
  #release(): void {
    for (const step of this.run.splice(0)) {
      step.isHeld = false;
      if ([...this.#rollouts.keys()].some((name) => (step.signs.get(name)?.inSome ?? 0) >= ROLLOUT.least)) {
        this.run.push(step);
        continue;
      }
      this.learn(step);
      for (const [name, { weight, isEstimate }] of step.cells.length === 1 ? step.signs : []) {
        const { count, sum, squares } = this.#ordinary.get(name) ?? UNTRIED;
        if (isEstimate)
          this.#ordinary.set(name, { count: count + 1, sum: sum + weight, squares: squares + weight ** 2 });
      }
      for (const pair of step.pairs)
        this.revisions = Math.max(-20, Math.min(20, this.revisions + (areEqual(...pair) ? -1 : 1)));
    }
    this.#sums.clear();
    this.doubt = undefined;
  }

  learn({ entry, cells, sure }: Lesson, step: 1 | -1 = 1): void {
    for (const pair of sure) this.edits.add(!areEqual(...pair), step);
    for (const cell of cells) this.forecast.learn(cell, step);
    if (step > 0) this.learnt.set(entry.id, { entry, cells, sure });
    else this.learnt.delete(entry.id);
  }

  #rolledOut(sum: Sum | undefined, sign: Signs | undefined, { entry, cells }: Step): Sum | undefined {
    const suspicion = sign?.suspicion ?? sum?.suspicion;
    const gain = sign?.inSome ?? -ROLLOUT.decay;
    // What comes in a row is for the first sum to judge.
    if (!suspicion || (gain > 0 && cells.length === 1 && this.lengthOf(suspicion) > 1)) return sum;
    const weight = (sum?.weight ?? 0) + gain;
    return weight >= (sum ? 0 : ROLLOUT.least)
      ? { suspicion, weight, since: sum?.since ?? entry.at, length: 0 }
      : undefined;
  }

  /** True odds of a change give ordinary records a mean weight of half their variance below zero. An estimate is cut to fit. */
  #trustIn({ suspicion, isEstimate }: Sign): number {
    if (!isEstimate) return 1;
    const { count, sum, squares } = this.#ordinary.get(nameOf(suspicion)) ?? UNTRIED;
    return Math.max(0, Math.min(1, (-2 * sum) / (squares - sum ** 2 / count)));
  }

  #raised(sum: Sum | undefined, sign: Sign | undefined, { entry, cells }: Step): Sum | undefined {
    const suspicion = sign?.suspicion ?? sum?.suspicion;
    // One value shows that a field is not gone.
    if (!suspicion || (suspicion.kind === 'gone' && sign && sign.weight < 0)) return undefined;
    const mayBeUnit = suspicion.kind === 'unit' && sign && sign.weight > -1;
    const isLingering = sum && sign && !mayBeUnit && sum.length >= 2 * patienceFor(sum);
    const decay = DECAY[isLingering ? 'lingering' : sign?.isEstimate ? 'estimate' : 'always'] * cells.length;
    const weight = (sum?.weight ?? 0) + (sign ? sign.weight * this.#trustIn(sign) : 0) - decay;
    const length = (sum?.length ?? 0) + (sign ? cells.length : 0);
    return weight > 0 ? { suspicion, weight, since: sum?.since ?? entry.at, length } : undefined;
  }
}

/** What a record's odds of a change say of one that is rolled out. */
export function oddsInSome(weight: number, mayRollOut = false): number {
  const odds = Math.log(1 + ROLLOUT.share * Math.expm1(weight));
  return Math.min(mayRollOut ? ROLLOUT.most : 0, odds);
}

/** Moves each sum on by a step, and gives those that are left, the strongest first. */
function update(sums: Map<string, Sum>, { signs }: Step, next: (sum?: Sum, sign?: Signs) => Sum | undefined): Sum[] {
  for (const name of new Set([...sums.keys(), ...signs.keys()])) {
    const sum = next(sums.get(name), signs.get(name));
    if (sum) sums.set(name, sum);
    else sums.delete(name);
  }
  // A swap also shows as a new form or unit, and explains them.
  const rank = ({ suspicion, weight }: Sum): number => (suspicion.kind === 'swap' ? 1.5 * weight : weight);
  return [...sums.values()].sort((a, b) => rank(b) - rank(a));
}

function patienceFor({ suspicion }: Sum): number {
  return PATIENCE[suspicion.kind] ?? USUAL_PATIENCE;
}
