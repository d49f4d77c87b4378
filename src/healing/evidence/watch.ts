// Notices a change of meaning: it hands each entry's signs to each reading's series, and says which entries are held.
import type { Column } from './column.js';
import type { Entry, Reading } from './history.js';
import { areEqual, type Cell, type Pair } from './marks.js';
import { Neighbours } from './neighbours.js';
import { RecordIndex, remember } from './records.js';
import { type Doubt, Series, type Step } from './series.js';
import { MIN_PAST, nameOf } from './signs.js';
import { type Known, stepOf } from './step.js';

export { type Doubt, MIN_PAST };

/** What has happened since a doubt began. */
export interface Report {
  /** How many payloads that spoke for it went out. */
  readonly slipped: number;
  readonly heldSince: number;
  readonly rules: string[];
  readonly past: Column;
  readonly before: readonly Cell[];
  readonly after: readonly Cell[];
  /** The old and the new number or time of each record that came again. */
  readonly pairs: readonly Pair[];
}

/** At these odds against a change, a payload goes out although others are held for it. */
const PLAINLY_NOT = -4;

/** Watches the readings of one sender and event type. It needs no contract and no rule, only entries. */
export class Watch implements Known {
  readonly index = new RecordIndex();
  neighbours = new Neighbours();
  readonly #series = new Map<string, Series>();

  get doubts(): Doubt[] {
    return [...this.#series.values()].flatMap(({ doubt }) => doubt ?? []);
  }

  /** Whether something has begun to look odd, so that no payload should pass unseen. */
  isAlert(readings?: readonly Reading[]): boolean {
    const all = readings?.map(({ key }) => this.#series.get(key)) ?? [...this.#series.values()];
    return all.some((series) => series?.run.length || series?.doubt);
  }

  columnOf(key: string): Column | undefined {
    return this.#series.get(key)?.forecast.column;
  }

  /** Weighs an entry that it has not seen, and learns from it if it is ordinary. One that has waited has `later` ones. */
  see(entry: Entry, later: readonly Entry[] = []): void {
    if (entry.accepts) this.#accept(entry.accepts.key, entry.accepts.since);
    const readings = entry.readings ?? [];
    const steps = readings.map((reading) => stepOf(this, entry, reading));
    for (const [index, reading] of readings.entries()) {
      const [series, step] = [this.seriesOf(reading.key), steps[index] as Step];
      series.advance(reading, step);
      if (series.isOutweighedBy(this.#stepsOf(later, reading))) series.endRun();
      step.isHeld = series.doubt && (series.doubt.state === 'waiting' || !isPlainlyOrdinary(step, series.doubt));
    }
    if (readings.length === 0) return;
    if (readings.every(({ key }) => this.seriesOf(key).learnt.has(entry.id))) this.neighbours.learn(entry);
    if (this.doubts.every(({ state }) => state === 'waiting')) this.neighbours.follow(entry);
    this.index.add(entry);
  }

  /** Takes up an entry from before a restart. It was found ordinary then, unless a change that is still open covers it. */
  recall(entry: Entry, open: readonly Doubt[]): void {
    this.see(entry);
    for (const { key } of entry.readings ?? []) {
      if (!open.some(({ reading, since }) => reading.key === key && since <= entry.at)) this.seriesOf(key).endRun();
    }
  }

  forget(entry: Entry): void {
    this.neighbours.forget(entry);
    if (entry.readings?.length) this.index.forget(entry);
    for (const { key } of entry.readings ?? []) {
      const series = this.#series.get(key);
      const step = series?.learnt.get(entry.id);
      if (series && step) series.learn(step, -1);
      else if (series) series.run = series.run.filter((other) => other.entry !== entry);
      if (series?.learnt.size === 0 && series.run.length === 0 && !series.doubt) this.#series.delete(key);
    }
  }

  /** Takes up a stop that was found elsewhere, or before a restart. */
  stop(doubt: Doubt): void {
    this.seriesOf(doubt.reading.key).doubt = doubt;
  }

  /** The doubt that keeps an entry from being delivered. One that is plainly as before is not kept back. */
  doubtAbout(entry: Entry, state?: Doubt['state']): Doubt | undefined {
    for (const reading of entry.readings ?? []) {
      const series = this.#series.get(reading.key);
      if (!series?.doubt || series.learnt.has(entry.id) || series.doubt.state !== (state ?? series.doubt.state))
        continue;
      const seen = series.run.find((step) => step.entry.id === entry.id);
      if (!isPlainlyOrdinary(seen ?? stepOf(this, entry, reading), series.doubt)) return series.doubt;
    }
    return undefined;
  }

  heldBy({ reading }: Doubt): number {
    return this.seriesOf(reading.key).run.filter(({ isHeld }) => isHeld).length;
  }

  report(doubt: Doubt): Report {
    const { run, learnt, forecast } = this.seriesOf(doubt.reading.key);
    const odd = run.filter((step) => (step.isHeld || step.entry.at >= doubt.since) && !isPlainlyOrdinary(step, doubt));
    const held = odd.filter(({ isHeld }) => isHeld);
    return {
      slipped: odd.length - held.length,
      heldSince: held[0]?.entry.at ?? doubt.since,
      rules: [...new Set(odd.flatMap(({ entry }) => entry.rule ?? []))],
      past: forecast.column,
      before: [...learnt.values()].flatMap(({ cells }) => cells),
      after: odd.flatMap(({ cells }) => cells),
      pairs: odd.flatMap(({ pairs }) => pairs),
    };
  }

  *#stepsOf(entries: readonly Entry[], reading: Reading): Iterable<Step> {
    for (const entry of entries) yield stepOf(this, { ...entry, readings: [reading] }, reading);
  }

  /** After a stop, what spoke for the change is the whole past. */
  #accept(key: string, since: number): void {
    const series = this.seriesOf(key);
    // An ordinary payload may have come in the very millisecond in which the change began.
    const held = new Set(series.run.map(({ entry }) => entry));
    series.endRun();
    if (since === 0) return;
    const anew = new Series();
    for (const lesson of series.learnt.values()) {
      if (lesson.entry.at < since || (lesson.entry.at === since && !held.has(lesson.entry))) continue;
      for (const cell of lesson.cells) anew.forecast.follow(cell);
      anew.learn(lesson);
    }
    this.#series.set(key, anew);
    this.neighbours = new Neighbours();
  }

  seriesOf(key: string): Series {
    return remember(this.#series, key, () => new Series());
  }
}

/** Whether a payload is as before, or has nothing that the change could have touched, as a zero has no unit. */
function isPlainlyOrdinary({ entry, signs, cells }: Step, { reading, suspicion, state }: Doubt): boolean {
  const sign = signs.get(nameOf(suspicion));
  if (sign) return sign.weight <= PLAINLY_NOT && sign.inSome <= 0 && (signs.get('factor')?.weight ?? 0) <= 0;
  if (suspicion.kind !== 'swap')
    return cells.flat().every(({ kind }) => kind === 'zero' && suspicion.kind !== 'frozen');
  if (state === 'waiting' && cells.flat().length === 0) return true;
  return entry.records.every((record) => areEqual(record.get(reading.source) ?? [], record.get(suspicion.other) ?? []));
}
