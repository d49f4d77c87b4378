// Finds the signs that one entry shows of one reading, and sums them over the entry's records.
import { nameOf as pathName } from '../propose/names.js';
import { habitSigns } from './habits.js';
import type { Entry, Reading } from './history.js';
import { areEqual, type Cell, isDate, type Marks, type Pair, recordsFor, shiftOf } from './marks.js';
import type { Neighbours } from './neighbours.js';
import type { RecordIndex } from './records.js';
import { MOST_DOWN, oddsInSome, type Series, type Signs, type Step } from './series.js';
import {
  checked,
  type Field,
  factorSign,
  frozenSign,
  MIN_PAST,
  nameOf,
  ratioOf,
  readingSigns,
  type Sign,
  swapSign,
} from './signs.js';
import { roleOf } from './surprise.js';

/** What is known of a sender when an entry comes. */
export interface Known {
  readonly index: RecordIndex;
  readonly neighbours: Neighbours;
  seriesOf(key: string): Series;
}

/** The most that a payload can lift a sum, and one row of a file. */
const MOST_UP = { payload: 12, row: 4.5 };
/** Fewer rows with one value may be the lines of an order, such as a shirt in all its sizes. */
const MANY_ROWS = 40;

export function stepOf(known: Known, entry: Entry, reading: Reading): Step {
  const { key, source, target } = reading;
  const series = known.seriesOf(key);
  const { forecast, run, edits } = series;
  const rows = recordsFor(source, entry.records).map((record) => {
    const earlier = earlierOf(known, record, reading);
    const [old, cell] = [earlier?.get(source) ?? [], record.get(source) ?? []];
    const isSure = earlier && old[0] && cell[0] && known.neighbours.areSame(record, earlier, source);
    return { record, earlier, old, cell, isSure };
  });
  const pairOf = ({ old, cell }: (typeof rows)[number]): Pair => [old, cell];
  const pairs = rows.map(pairOf).filter(([[old], [mark]]) => old && (isDate(old) || shiftOf(old, mark) !== undefined));
  const signs = new Map<string, Signs>();
  const cells = rows.map(({ cell }) => cell);
  const step = { entry, cells, pairs, sure: rows.filter(({ isSure }) => isSure).map(pairOf), signs };
  if (forecast.column.records < MIN_PAST) return step;

  const role = roleOf([target, source].map(pathName), 'number');
  const isOrdered = rows.length === 1;
  const seen = new Set(run.filter((other) => other.entry.id !== entry.id).map((other) => other.cells[0]?.[0]?.hash));
  const compared = new Set(run.flatMap(({ sure }) => sure.map(([old]) => old)));
  // A file's rows are compared with the middle one of their shifts.
  const middle = pairs.toSorted((a, b) => ratioOf(a).shift - ratioOf(b).shift)[pairs.length >> 1];
  const factors = middle && pairs.length > 1 ? [middle] : series.factorPairs;

  for (const [index, { record, earlier, old, cell, isSure }] of rows.entries()) {
    const [mark] = cell;
    const field: Field = {
      forecast,
      isOrdered,
      role,
      edits,
      hasNewKey: known.neighbours.hasNewKey(record),
      lengthOf: (suspicion) => series.lengthOf(suspicion) + (suspicion.kind === 'unit' ? index : 0),
    };
    // Many records that are taken for the same earlier one are one coincidence.
    const own = isSure && isFirst(compared, old) ? old : [];
    const found = [
      ...habitSigns(cell, own, field),
      ...readingSigns(cell, field),
      ...swapSigns(known, entry, reading, record, field),
    ];
    // An id stays the same through a burst of events about one record.
    const previous = index > 0 ? rows.length >= MANY_ROWS && cells[index - 1] : frozenAt(known, entry, record, series);
    if (mark && previous && role !== 'id' && mark.kind !== 'date') found.push(frozenSign(cell, previous, field));
    if (shiftOf(old[0], mark) !== undefined && role !== 'id' && series.revisions <= MIN_PAST)
      found.push(factorSign([old, cell], factors));

    // One odd price that comes again and again, as in the lines of an order, is one odd value and not many.
    const isRepeat = !isFirst(seen, mark?.hash);
    for (const one of found) {
      const sign = earlier ? checked(one, source, record, earlier) : one;
      const isSaid = isRepeat && (sign.suspicion.kind === 'unit' || sign.isEstimate);
      add(signs, sign, isSaid ? 0 : MOST_UP[isOrdered ? 'payload' : 'row']);
    }
  }
  return step;
}

function add(signs: Map<string, Signs>, sign: Sign, most: number): void {
  const name = nameOf(sign.suspicion);
  const odds = Math.max(MOST_DOWN, Math.min(most, sign.weight));
  const { weight = 0, inSome = 0 } = signs.get(name) ?? {};
  signs.set(name, { ...sign, weight: weight + odds, inSome: inSome + oddsInSome(odds, sign.mayRollOut) });
}

function isFirst<Value>(seen: Set<Value>, value: Value): boolean {
  return seen.size < seen.add(value).size;
}

function swapSigns(known: Known, { readings = [] }: Entry, reading: Reading, record: Marks, field: Field): Sign[] {
  const { key, source } = reading;
  const [mark] = record.get(source) ?? [];
  const gaps = known
    .seriesOf(key)
    .suspicions.flatMap((one) => (one.kind === 'swap' && known.neighbours.gapSign(source, one.other, record)) || []);
  if (!mark || field.forecast.column.filled < MIN_PAST) return gaps;
  const sources = readings.map((other) => other.source);
  const others = known.neighbours.of(source, record, sources).filter((other) => other.mark.hash !== mark.hash);
  return [...others.map((other) => swapSign(mark, field, other)), ...gaps];
}

/** The record as it was when it was last found ordinary, with the source under its present name. */
function earlierOf(known: Known, record: Marks, { key, source }: Reading): Marks | undefined {
  const { learnt } = known.seriesOf(key);
  const found = known.index.earlier(record, record.get(source) ?? []).find(({ entry }) => learnt.has(entry.id));
  const old = found?.entry.readings?.find((other) => other.key === key)?.source ?? source;
  return old === source ? found?.record : new Map(found?.record).set(source, found?.record.get(old) ?? []);
}

/** The value that a frozen field would repeat. Where most varied fields repeat, it is one record that came again. */
function frozenAt(known: Known, { readings = [] }: Entry, record: Marks, series: Series): Cell | undefined {
  if (series.doubt?.suspicion.kind === 'frozen') return series.run[0]?.cells[0] ?? series.previous;
  const repeats = readings.flatMap(({ key, source }) => {
    const { previous, forecast } = known.seriesOf(key);
    return previous?.length && forecast.column.novelty > 0.5 ? areEqual(previous, record.get(source) ?? []) : [];
  });
  const repeating = repeats.filter(Boolean).length;
  return repeating > 1 && repeating > repeats.length / 2 ? undefined : series.previous;
}
