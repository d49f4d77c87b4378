// Notices a change of meaning: it finds the signs in each entry, and hands them to each reading's series.
import { WILDCARD } from '../../json/pointer.js';
import { nameOf as pathName } from '../propose/names.js';
import type { Column } from './column.js';
import { Forecast } from './forecast.js';
import type { Entry, Reading } from './history.js';
import {
  areEqual,
  type Cell,
  isDate,
  isFilled,
  type Mark,
  type Marks,
  type Pair,
  recordsFor,
  shiftOf,
} from './marks.js';
import { RecordIndex, remember } from './records.js';
import { type Doubt, MOST_DOWN, Series, type Step } from './series.js';
import {
  checked,
  type Field,
  factorSign,
  frozenSign,
  MIN_PAST,
  nameOf,
  ratioOf,
  type Sign,
  type Suspicion,
  signsOf,
  swapSign,
} from './signs.js';
import { roleOf } from './surprise.js';

export { type Doubt, MIN_PAST };

/** Another path of the same record. */
type Neighbour = Parameters<typeof swapSign>[2];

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

/** The most that a payload can lift a sum, and one row of a file. */
const MOST_UP = { payload: 12, row: 4.5 };
/** At these odds against a change, a payload goes out although others are held for it. */
const PLAINLY_NOT = -4;
const MAX_NEIGHBOURS = 24;
const MAX_PATHS = 2000;

/** Watches the readings of one sender and event type. It needs no contract and no rule, only entries. */
export class Watch {
  readonly index = new RecordIndex();
  readonly #series = new Map<string, Series>();
  /** Every path's past, read or not, to tell whether two have changed places. */
  readonly #paths = new Map<string, Forecast>();
  readonly #inPaths = new Set<string>();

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
    const steps = readings.map((reading) => this.#stepOf(entry, reading));
    for (const [index, reading] of readings.entries()) {
      const [series, step] = [this.#seriesOf(reading.key), steps[index] as Step];
      series.advance(reading, step);
      if (series.isOutweighedBy(this.#stepsOf(later, reading))) series.endRun();
      step.isHeld = series.doubt && (series.doubt.state === 'waiting' || !isPlainlyOrdinary(step, series.doubt));
    }
    if (readings.length === 0) return;
    if (!this.isAlert(readings)) this.#learnPaths(entry, 1);
    if (this.doubts.every(({ state }) => state === 'waiting'))
      for (const [path, cell] of entry.records.flatMap((record) => [...record])) this.#paths.get(path)?.follow(cell);
    this.index.add(entry);
  }

  /** Takes up an entry from before a restart. It was found ordinary then, unless a change that is still open covers it. */
  recall(entry: Entry, open: readonly Doubt[]): void {
    this.see(entry);
    for (const { key } of entry.readings ?? []) {
      if (!open.some(({ reading, since }) => reading.key === key && since <= entry.at)) this.#seriesOf(key).endRun();
    }
  }

  forget(entry: Entry): void {
    if (this.#inPaths.has(entry.id)) this.#learnPaths(entry, -1);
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
    this.#seriesOf(doubt.reading.key).doubt = doubt;
  }

  /** The doubt that keeps an entry from being delivered. One that is plainly as before is not kept back. */
  doubtAbout(entry: Entry, state?: Doubt['state']): Doubt | undefined {
    for (const reading of entry.readings ?? []) {
      const series = this.#series.get(reading.key);
      if (!series?.doubt || series.learnt.has(entry.id) || series.doubt.state !== (state ?? series.doubt.state))
        continue;
      const seen = series.run.find((step) => step.entry.id === entry.id);
      if (!isPlainlyOrdinary(seen ?? this.#stepOf(entry, reading), series.doubt)) return series.doubt;
    }
    return undefined;
  }

  heldBy({ reading }: Doubt): number {
    return this.#seriesOf(reading.key).run.filter(({ isHeld }) => isHeld).length;
  }

  report(doubt: Doubt): Report {
    const { run, learnt, forecast } = this.#seriesOf(doubt.reading.key);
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
    for (const entry of entries) yield this.#stepOf({ ...entry, readings: [reading] }, reading);
  }

  #stepOf(entry: Entry, reading: Reading): Step {
    const { key, source, target } = reading;
    const series = this.#seriesOf(key);
    const { forecast } = series;
    const records = recordsFor(source, entry.records);
    const cells = records.map((record) => record.get(source) ?? []);
    const earliers = records.map((record) => this.#earlierOf(record, reading, series));
    const pairs = cells.flatMap((cell, index): Pair[] => {
      const old = earliers[index]?.get(source);
      return old?.[0] && (isDate(old[0]) || shiftOf(old[0], cell[0]) !== undefined) ? [[old, cell]] : [];
    });
    const signs = new Map<string, Sign>();
    if (forecast.column.records < MIN_PAST) return { entry, cells, pairs, signs };

    const role = roleOf([target, source].map(pathName), 'number');
    const isOrdered = records.length === 1;
    const seen = new Set(
      series.run.filter((step) => step.entry.id !== entry.id).map((step) => step.cells[0]?.[0]?.hash),
    );
    // A file's rows are compared with the middle one of their shifts.
    const middle = pairs.toSorted((a, b) => ratioOf(a).shift - ratioOf(b).shift)[pairs.length >> 1];
    const others = middle && pairs.length > 1 ? [middle] : series.factorPairs;
    for (const [index, record] of records.entries()) {
      const [cell, earlier] = [cells[index] as Cell, earliers[index]];
      const [mark] = cell;
      const field: Field = {
        forecast,
        isOrdered,
        role,
        lengthOf: (suspicion) => series.lengthOf(suspicion) + (suspicion.kind === 'unit' ? index : 0),
      };
      const found = signsOf(cell, field);
      // An id stays the same through a burst of events about one record.
      const previous = index > 0 ? cells[index - 1] : this.#frozenAt(series, entry, record);
      if (mark && previous && role !== 'id' && mark.kind !== 'date') found.push(frozenSign(cell, previous, field));
      const old = earlier?.get(source) ?? [];
      if (shiftOf(old[0], mark) !== undefined && role !== 'id' && series.revisions <= MIN_PAST)
        found.push(factorSign([old, cell], others));
      for (const other of mark && forecast.column.filled >= MIN_PAST ? this.#neighbours(record, reading, entry) : [])
        if (other.mark.hash !== mark?.hash) found.push(swapSign(mark as Mark, field, other));
      found.push(...series.suspicions.flatMap((suspicion) => this.#gapSign(suspicion, source, record) ?? []));
      // One odd price that comes again and again, as in the lines of an order, is one odd value and not many.
      const isRepeat = seen.size === seen.add(mark?.hash).size;
      for (const sign of found) {
        const { suspicion, weight, isEstimate } = earlier ? checked(sign, source, record, earlier) : sign;
        const name = nameOf(suspicion);
        const isSaid = isRepeat && (suspicion.kind === 'unit' || isEstimate);
        const most = isSaid ? 0 : MOST_UP[isOrdered ? 'payload' : 'row'];
        const sum = (signs.get(name)?.weight ?? 0) + Math.max(MOST_DOWN, Math.min(most, weight));
        signs.set(name, { suspicion, weight: sum, isEstimate });
      }
    }
    return { entry, cells, pairs, signs };
  }

  /** Two fields that change places take their gaps along, so a gap in its usual place speaks against a swap. */
  #gapSign(suspicion: Suspicion, source: string, record: Marks): Sign | undefined {
    if (suspicion.kind !== 'swap' || isFilled([record], source) === isFilled([record], suspicion.other))
      return undefined;
    const [own = 0, other = 0, records = 0] = [source, suspicion.other, ''].map(
      (path) => this.#paths.get(path)?.column.filled ?? 0,
    );
    const weight = Math.log((records - other + 0.5) / (records - own + 0.5)) * (isFilled([record], source) ? -1 : 1);
    return { suspicion, weight: Math.min(0, weight || 0) };
  }

  /** The record as it was when it was last found ordinary. */
  #earlierOf(record: Marks, { key, source }: Reading, { learnt }: Series): Marks | undefined {
    const isOrdinary = ({ id, readings = [] }: Entry): boolean =>
      learnt.has(id) && readings.some((other) => other.key === key && other.source === source);
    return this.index.earlier(record, record.get(source) ?? []).find(({ entry }) => isOrdinary(entry))?.record;
  }

  /** The value that a frozen field would repeat. Where most varied fields repeat, it is one record that came again. */
  #frozenAt(series: Series, { readings = [] }: Entry, record: Marks): Cell | undefined {
    if (series.doubt?.suspicion.kind === 'frozen') return series.run[0]?.cells[0] ?? series.previous;
    const repeats = readings.flatMap(({ key, source }) => {
      const { previous, forecast } = this.#seriesOf(key);
      return previous?.length && forecast.column.novelty > 0.5 ? areEqual(previous, record.get(source) ?? []) : [];
    });
    const repeating = repeats.filter(Boolean).length;
    return repeating > 1 && repeating > repeats.length / 2 ? undefined : series.previous;
  }

  /** The paths that a source could have changed places with: the other sources first, then its siblings. */
  #neighbours(record: Marks, { source }: Reading, { readings = [] }: Entry): Neighbour[] {
    const parent = source.slice(0, source.lastIndexOf('/') + 1);
    const siblings = [...record.keys()].filter((path) => path.startsWith(parent) && !path.includes('/', parent.length));
    const neighbours: Neighbour[] = [];
    for (const path of new Set([...readings.map((reading) => reading.source), ...siblings])) {
      const [mark, forecast] = [record.get(path)?.[0], this.#paths.get(path)];
      if (
        path === source ||
        path === parent + WILDCARD ||
        !mark ||
        mark.kind === 'group' ||
        !forecast ||
        forecast.column.filled < MIN_PAST
      )
        continue;
      if (neighbours.push({ path, mark, forecast }) === MAX_NEIGHBOURS) break;
    }
    return neighbours;
  }

  #learnPaths(entry: Entry, sign: 1 | -1): void {
    if (sign > 0) this.#inPaths.add(entry.id);
    else this.#inPaths.delete(entry.id);
    for (const [path, cell] of entry.records.flatMap((record) => [...record])) {
      if (sign > 0 && !this.#paths.has(path) && this.#paths.size < MAX_PATHS) this.#paths.set(path, new Forecast());
      const forecast = this.#paths.get(path);
      forecast?.learn(cell, sign);
      if (forecast && forecast.column.records <= 0) this.#paths.delete(path);
    }
  }

  /** After a stop, what spoke for the change is the whole past. */
  #accept(key: string, since: number): void {
    const series = this.#seriesOf(key);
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
    this.#paths.clear();
    this.#inPaths.clear();
  }

  #seriesOf(key: string): Series {
    return remember(this.#series, key, () => new Series());
  }
}

/** Whether a payload is as before, or has nothing that the change could have touched, as a zero has no unit. */
function isPlainlyOrdinary({ entry, signs, cells }: Step, { reading, suspicion, state }: Doubt): boolean {
  const { weight } = signs.get(nameOf(suspicion)) ?? {};
  if (weight !== undefined) return weight <= PLAINLY_NOT && (signs.get('factor')?.weight ?? 0) <= 0;
  if (suspicion.kind !== 'swap')
    return cells.flat().every(({ kind }) => kind === 'zero' && suspicion.kind !== 'frozen');
  if (state === 'waiting' && cells.flat().length === 0) return true;
  return entry.records.every((record) => areEqual(record.get(reading.source) ?? [], record.get(suspicion.other) ?? []));
}
