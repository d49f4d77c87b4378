// One sender's records in order of arrival, and what they show of when each path came and went.
import { Column, Tally } from './column.js';
import type { Entry } from './history.js';
import { areEqual, type Cell, cellsAt, isFilled, type Marks, marksAt, pathsTo, recordsFor } from './marks.js';
import { type RecordIndex, remember } from './records.js';
import { ENOUGH, type Weighing, weigh } from './weigh.js';

const MAX_COLUMNS = 1000;
const MAX_PATHS = 5000;
/** The rate of false matches is taken from so many of the latest records. */
const MAX_TRIED = 60;
/** So many records that came again are enough to point at a successor. */
const MAX_POINTING = 10;
const FEW_NEW = 0.1;

/** The records that were delivered, and those that wait for a rule. It does not change, and remembers its answers. */
export class Evidence {
  readonly records: readonly Marks[];
  readonly delivered: readonly Marks[];
  readonly waiting: readonly Marks[];
  readonly #isDelivered: ReadonlySet<Marks>;
  readonly #index: RecordIndex;
  #columns: Map<string, Column>;
  readonly #weighings = new Map<string, Weighing>();
  readonly #falseRates = new Map<string, number>();
  readonly #paths = new Map<readonly Marks[], Set<string>>();
  readonly #heirs = new Map<string, Tally<string>>();
  readonly #waitingAt = new Map<string, Cell>();
  readonly #earlier = new Map<Marks, Marks[]>();
  readonly #lasts = new Map<string, Marks | undefined>();
  readonly #firsts = new Map<string, number>();

  /** Takes entries, oldest first. Those that no rule reads are the ones that wait. */
  constructor(entries: readonly Entry[], index: RecordIndex, earlier?: Evidence) {
    this.records = entries.flatMap(({ records }) => records);
    this.delivered = entries.flatMap(({ readings, records }) => (readings ? records : []));
    this.waiting = entries.flatMap(({ readings, records }) => (readings ? [] : records));
    this.#isDelivered = new Set(this.delivered);
    this.#index = index;
    // The past changes by a record or two at a time, so what was worked out of it is brought up to date.
    this.#columns = earlier ? earlier.#handColumnsTo(this) : new Map();
  }

  /** The paths at which the delivered records, or those that wait, have had a single value. */
  pathsIn(side: 'delivered' | 'waiting'): ReadonlySet<string> {
    return remember(this.#paths, this[side], () => {
      const paths = new Set<string>();
      for (const record of this[side]) {
        for (const [path, cell] of record)
          if (cell[0] && cell[0].kind !== 'group' && paths.size < MAX_PATHS) paths.add(path);
      }
      return paths;
    });
  }

  waitingAt(path: string): Cell {
    return remember(this.#waitingAt, path, () => marksAt(this.waiting, path));
  }

  /** For each path, in what share of the waiting records that had a value at `previous` before it has that value now. */
  heirsOf(previous: string): ReadonlyMap<string, number> {
    return remember(this.#heirs, previous, () => {
      const earlierOf = (record: Marks): Marks[] => this.#index.earlier(record, []).map((found) => found.record);
      const pairs = this.waiting
        .map((record) => ({ record, old: remember(this.#earlier, record, () => earlierOf(record))[0]?.get(previous) }))
        .filter(({ old }) => old?.length)
        .slice(-MAX_POINTING);
      const heirs = new Tally<string>();
      for (const { record, old = [] } of pairs) {
        for (const [path, cell] of record) if (areEqual(cell, old)) heirs.add(path, 1 / pairs.length);
      }
      return heirs;
    });
  }

  waits(record: Marks): boolean {
    return !this.#isDelivered.has(record);
  }

  /** A path's delivered values, in the records that had its key. */
  past(path: string): Column {
    return remember(this.#columns, path, () => new Column(cellsAt(this.delivered, path)));
  }

  /** Whether any delivered record had a value at the path. */
  knows(path: string): boolean {
    return isFilled(this.delivered, path);
  }

  /** A record's cell, if it has the key. Where a text has become an object, the text's key is gone. */
  cellOf(record: Marks, path: string): Cell | undefined {
    const cell = record.get(path);
    if (cell?.[0]?.kind !== 'group') return cell;
    const { values, kinds } = this.past(path);
    return kinds.of('group') >= values / 2 ? cell : undefined;
  }

  /** Whether a path that kept to its words has had only others in the records that wait, as an envelope's `type` has. */
  isTakenOver(path: string): boolean {
    const { hashes, novelty, forms } = this.past(path);
    const latest = this.waitingAt(path).slice(-ENOUGH / 2);
    const isNew = latest.length === ENOUGH / 2 && latest.every(({ hash }) => !hashes.has(hash));
    return isNew && novelty < FEW_NEW && forms.size === 1 && !forms.has('number');
  }

  weigh(previous: string, source: string): Weighing {
    return remember(this.#weighings, JSON.stringify([previous, source]), () => weigh(this, previous, source));
  }

  /** What `previous` held when a record was delivered before, unless two deliveries that could be it differ there. */
  earlierCell(record: Marks, source: string, previous: string): Cell | undefined {
    const [best, ...others] = this.#index.earlier(record, record.get(source) ?? []).flatMap(({ record: earlier }) => {
      const old = this.cellOf(earlier, previous);
      return this.waits(earlier) || (!old && source !== previous && earlier.has(source)) ? [] : [old ?? []];
    });
    return best && others.every((other) => areEqual(other, best)) ? best : undefined;
  }

  /** How often a delivered record was taken for an earlier one that differs at this path. */
  falseRate(path: string): number {
    return remember(this.#falseRates, path, () => {
      const tried = this.delivered.filter((record) => record.has(path)).slice(-MAX_TRIED);
      const wrong = tried.filter((record) => {
        const cell = record.get(path) ?? [];
        return !areEqual(this.earlierCell(record, path, path) ?? cell, cell);
      });
      return (wrong.length + 1) / (tried.length + 2);
    });
  }

  /** How many records came before the first that had a path's key. */
  firstWith(path: string): number {
    return remember(this.#firsts, path, () => this.records.findIndex((record) => record.has(path)));
  }

  /** The latest record with a value at a path. */
  lastWith(path: string): Marks | undefined {
    return remember(this.#lasts, path, () => this.records.findLast((record) => this.cellOf(record, path)?.length));
  }

  /**
   * How unlikely a new key was in its place, when it first came. An object that keeps bringing keys which no other
   * record has, such as one with a key for each language, will bring more (Good and Turing).
   */
  noveltyOf(path: string, first: number): number {
    const before = this.records.slice(0, first);
    const holder =
      pathsTo(path).findLast(
        (outer) => outer !== path && before.some((record) => record.get(outer)?.[0]?.kind === 'group'),
      ) ?? '';
    const counts = new Map<string, number>();
    for (const record of before) {
      for (const key of record.keys()) {
        if (key.lastIndexOf('/') === holder.length && key.startsWith(holder))
          counts.set(key, (counts.get(key) ?? 0) + 1);
      }
    }
    const firsts = (keys: Iterable<string>): number => new Set([...keys].map((key) => this.firstWith(key))).size;
    const once = firsts([...counts.keys()].filter((key) => counts.get(key) === 1));
    const ever = (firsts(counts.keys()) - 1) / Math.log(first + 2);
    return Math.log((first + 0.5) / (Math.max(once, ever) + 0.1));
  }

  /**
   * How unlikely it is by chance that the latest records all lack a path's value, or its key. Records come in groups,
   * so it goes by how often the path has left, and how often it has come back (Laplace's rule).
   */
  absenceOf(path: string, wants: 'key' | 'value'): number {
    const has = (record: Marks): boolean => (this.cellOf(record, path)?.length ?? -1) >= (wants === 'key' ? 0 : 1);
    const end = this.records.findLastIndex(has) + 1;
    const before = recordsFor(path, this.records.slice(0, end)).map(has);
    const had = before.filter(Boolean).length;
    const returns = before.filter((isThere, at) => isThere && before[at - 1] === false).length;
    let weight = 0;
    for (let step = 0; step < this.records.length - end && end > 0; step++) {
      const lacked = before.length - had + step;
      weight += step === 0 ? Math.log((had + 1) / (returns + 0.5)) : Math.log(lacked / (lacked - returns - 0.5));
    }
    return weight;
  }

  #handColumnsTo(next: Evidence): Map<string, Column> {
    const columns = this.#columns.size > MAX_COLUMNS ? new Map<string, Column>() : this.#columns;
    this.#columns = new Map();
    const gone = this.delivered.filter((record) => next.waits(record));
    const added = next.delivered.filter((record) => this.waits(record));
    for (const [path, column] of columns) {
      for (const cell of cellsAt(gone, path)) column.add(cell, -1);
      for (const cell of cellsAt(added, path)) column.add(cell);
    }
    return columns;
  }
}
