// Changes of meaning are found by the test that guards a rule's fields. With no rule, every field counts, and to keep
// that test running for all of them would take too much memory. So it is run over the past of a field that looks odd.
import type { Column } from '../../healing/evidence/column.js';
import { type Cell, formOf, type Marks } from '../../healing/evidence/marks.js';
import { accountOf } from '../../healing/evidence/report.js';
import { HARDLY_EVER } from '../../healing/evidence/signs.js';
import { MIN_PAST, Watch } from '../../healing/evidence/watch.js';
import { isBelow } from './outline.js';
import { isField, type Past, parentOf, type Sighting } from './presence.js';
import type { Change } from './store.js';

const MAX_SIGHTINGS = 200;
const MAX_NEIGHBOURS = 8;
/** A change that was certain longer ago than this many payloads is no news. */
const NEWS = 10;
const RARE_SIZE = 0.01;
/** A field with fewer new values than this has a vocabulary. */
const FEW_NEW = 0.2;

/** Whether a field's value could be the first of a change. `column` is its past, without this value. */
export function looksOdd(cell: Cell, column: Column): boolean {
  const [mark] = cell;
  if (column.records < MIN_PAST) return false;
  if (!mark) return column.records - column.filled <= HARDLY_EVER * column.records;
  if (mark.kind === 'zero') return column.shareOf(mark) < FEW_NEW;
  if (mark.kind === 'group') return !column.kinds.has('group');
  if (column.novelty < FEW_NEW && !column.hashes.has(mark.hash)) return true;
  const isRare = (count: number): boolean => count <= HARDLY_EVER * column.values;
  return (
    column.chanceOfSize(mark.size) < RARE_SIZE ||
    isRare(column.kinds.of(mark.kind)) ||
    isRare(column.details.of(mark.detail))
  );
}

/** Gives the change that a field's latest values show, and says whether the next ones may yet show one. */
export function examine(path: string, { sightings, changedAt }: Past): { change?: Change; isOpen: boolean } {
  const from = changedAt(path);
  const own = sightings.filter(({ at, record }) => at >= from && record.has(path)).slice(-MAX_SIGHTINGS);
  const latest = own.at(-1) as Sighting;
  const holders = [...latest.record.keys()].filter((other) => isBelow(path, other));
  const paths = [...holders, path, ...neighboursOf(path, latest.record)];
  const readings = [{ key: path, source: path, target: path }];
  const watch = new Watch();

  for (const [index, { at, record }] of own.entries()) {
    const near = new Map(paths.flatMap((one) => (record.has(one) ? [[one, record.get(one) as Cell]] : [])));
    const entry = { id: String(at), payload: at, at };
    watch.see({ ...entry, records: [near], readings });
    const doubt = watch.doubts.find(({ state }) => state === 'stopped');
    if (!doubt) continue;
    const { kind, message, swappedWith: to } = accountOf(watch, doubt);
    // A run of one customer's events repeats their id, which is no change. A run of zeros is one.
    const isBurst = kind === 'frozen' && record.get(path)?.[0]?.kind !== 'zero';
    if (index >= own.length - NEWS && !isBurst)
      return { change: { kind, path, to, message, since: doubt.since, at: latest.at }, isOpen: false };
    watch.see({ ...entry, records: [], accepts: { key: path, since: doubt.since } });
  }
  return { isOpen: watch.isAlert() };
}

/** The fields that one could have changed places with, unnoticed: those beside it with values of the same form. */
function neighboursOf(path: string, record: Marks): string[] {
  const formAt = (one: string): string | undefined => record.get(one)?.map(formOf)[0];
  const isAlike = (other: string): boolean =>
    other !== path && parentOf(other) === parentOf(path) && formAt(other) === formAt(path) && isField(other);
  return [...record.keys()].filter(isAlike).slice(0, MAX_NEIGHBOURS);
}
