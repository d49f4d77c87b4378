// What a field hardly ever did. A record that does it is a sign of a change, by how seldom that was.
import type { Column, Tally } from './column.js';
import {
  areEqual,
  type Cell,
  familyOf,
  formOf,
  hasSorts,
  isNumber,
  type Kind,
  type Mark,
  SMALL_LETTERS,
  SORTS,
  shiftOf,
} from './marks.js';
import { type Field, HABIT, HARDLY_EVER, MIN_PAST, NEVER, type Sign } from './signs.js';

export type Habit = 'gone' | 'form' | 'prefix' | 'sign' | 'size' | 'spelling' | 'vocabulary' | 'rewritten' | 'zone';

/** Whether a record breaks a habit, and how many of how many earlier ones did. */
type Trial = readonly [isBroken: boolean, count: number, of: number];

/** A text is often unlike the others for no reason, so the first such one waits only if it comes with a new key. */
const MOST: Partial<Record<Habit, number>> = { size: 1.8, spelling: 1.8, rewritten: 1.8, zone: 1.8 };
/** What a record that has not come before says of those that have. */
const NEW_RECORD = -0.4;
const OF_SAME_RECORDS = [{ kind: 'rewritten' }, { kind: 'zone' }] as const;
/** About 1%, in tenths of a power of ten. */
const LEAST_FEE = 0.04;
/** Twice or half as large, on the scale of sizes. */
const OTHER_SIZE = 3;
/** So few past values may lie further out. */
const OUTLIERS = 0.005;
/** One sum in a hundred is whole by chance, and some prices are round. */
const FEW_WHOLE = 0.1;
const FEW_CODES = 8;
const FEW_PREFIXES = 3;
/** A text that is about half as long as any before, or twice as long, on the scale of sizes. */
const OTHER_LENGTH = 8;

/** The signs in one cell. `old` is what the record had there, if it has come before. */
export function habitSigns(cell: Cell, old: Cell, field: Field): Sign[] {
  const { records, filled } = field.forecast.column;
  const trials: [Habit, Trial | undefined][] = [['gone', [cell.length === 0, records - filled, records]]];
  if (cell.length > 0 && filled >= MIN_PAST) {
    trials.push(
      ['form', form(cell, field)],
      ['prefix', prefix(cell, field)],
      ['sign', sign(cell, field)],
      ['size', size(cell, field)],
      ['spelling', spelling(cell, field)],
      ['vocabulary', vocabulary(cell, field)],
      ['rewritten', rewritten(cell, old, field)],
      ['zone', zone(cell, old)],
    );
  }
  const signs = trials.flatMap(([kind, trial]): Sign | [] =>
    trial ? { suspicion: { kind }, weight: weigh(kind, trial, field), mayRollOut: mayRollOut(kind, cell, field) } : [],
  );
  const rising = old.length > 0 ? [] : OF_SAME_RECORDS.filter((suspicion) => field.lengthOf(suspicion) > 0);
  return [...signs, ...rising.map((suspicion) => ({ suspicion, weight: NEW_RECORD }))];
}

/** Some records lack a value, some are edited or are refunds, and a postal code or a name is now a number and now a text. */
function mayRollOut(kind: Habit, [mark]: Cell, { forecast: { column } }: Field): boolean {
  if (kind !== 'form') return kind === 'prefix' || kind === 'spelling';
  const isPlain = (form?: Kind): boolean => form === 'text' || form === 'number';
  const usual = column.forms.commonest;
  return !mark || formOf(mark) === usual || !isPlain(usual) || !isPlain(familyOf(mark));
}

/** Each time that a rare thing happens, the next is less of a surprise (Laplace's rule). */
function weigh(kind: Habit, [isBroken, count, of]: Trial, { lengthOf, hasNewKey }: Field): number {
  if (!isBroken) return NEVER;
  if (of < HABIT || count > HARDLY_EVER * of) return 0;
  const length = lengthOf({ kind });
  return Math.min((!hasNewKey && MOST[kind]) || -NEVER, Math.log((of + length + 1) / (count + length + 0.5)));
}

function form(cell: Cell, { forecast: { column }, role }: Field): Trial {
  // A few short codes, such as IBM, do not show that the next one cannot be longer.
  const isLongerCode =
    cell[0]?.kind === 'upperWord' && column.kinds.has('threeLetters') && column.hashes.size < FEW_CODES;
  const isAnyText =
    role !== 'id' &&
    column.hashes.size > FEW_CODES &&
    column.forms.commonest === 'text' &&
    cell.every((one) => familyOf(one) === 'text');
  const [isBroken, count, of] = rareIn(column.forms, cell.map(formOf), column);
  return [isBroken && !isLongerCode && !isAnyText, count, of];
}

function prefix(cell: Cell, { forecast: { column } }: Field): Trial | undefined {
  // Words such as Gold_1 and Silver_2 only look like ids.
  if (column.kinds.of('prefixed') <= column.values / 2 || column.details.size > FEW_PREFIXES) return undefined;
  const prefixes = cell.map(({ detail }) => detail);
  return rareIn(column.details, prefixes, column);
}

/** Numbers other than sums, such as a temperature or a rate of growth, may run through zero. */
function sign(cell: Cell, { forecast: { column }, role }: Field): Trial | undefined {
  const counts = cell.filter(isNumber).map(({ kind }) => column.kinds.of(kind));
  const hasSums = column.values - column.kinds.of('zero') >= MIN_PAST / 2 && Math.max(...column.sizes.keys()) > 0;
  if (role !== 'money' || !hasSums || counts.length === 0) return undefined;
  return [counts.every((count) => count <= HARDLY_EVER * column.values), Math.max(...counts), column.values];
}

/** Sums that kept to one range, in any order, lie far outside it or have lost their decimals. */
function size(cell: Cell, { forecast: { column, isSteady }, role }: Field): Trial | undefined {
  if (role !== 'money' || !isSteady || column.hashes.size < HABIT || !cell.every(isNumber)) return undefined;
  // A rate that lies about zero may be named like a sum.
  if (Math.max(...column.sizes.keys()) <= 0 || column.values < 2 * HABIT) return undefined;
  const isRare = (tally: Tally<number>, test: (key: number) => boolean, share = OUTLIERS): boolean =>
    [...tally].reduce((sum, [key, count]) => (test(key) ? sum + count : sum), 0) <= share * column.values;
  const isOdd = (mark: Mark): boolean =>
    isRare(column.sizes, (other) => other > mark.size - OTHER_SIZE) ||
    isRare(column.sizes, (other) => other < mark.size + OTHER_SIZE) ||
    (mark.detail >= 0 && isRare(column.details, (last) => last >= 0, FEW_WHOLE));
  return [cell.every(isOdd), 0, column.values];
}

/**
 * A text lacks a sort of character that all had, as a street without its number does, or is far longer or shorter. A few
 * words, such as a status has, only show whether the next one has small letters.
 */
function spelling(cell: Cell, { forecast: { column } }: Field): Trial | undefined {
  if (!hasSorts({ kind: column.kinds.commonest ?? 'number' })) return undefined;
  if (cell.some((mark) => !hasSorts(mark) && !column.kinds.has(mark.kind))) return undefined;
  const isVaried = column.hashes.size > FEW_CODES;
  const lacking = SORTS.map((_, sort) => column.values - column.sorts.of(sort));
  const isHabit = (count: number, sort: number): boolean =>
    count <= HARDLY_EVER * column.values && (isVaried || sort === SMALL_LETTERS);
  const sizes = [...column.sizes.keys()];
  const isOdd = ({ detail, size }: Mark): boolean =>
    lacking.some((count, sort) => isHabit(count, sort) && !(detail & (1 << sort))) ||
    (isVaried && sizes.every((other) => Math.abs(size - other) >= OTHER_LENGTH));
  return [cell.every((mark) => hasSorts(mark) && isOdd(mark)), Math.max(0, ...lacking.filter(isHabit)), column.values];
}

/**
 * A field that went to and fro between a few words has others, in records with a new key. Without one, they may be
 * other customers or countries. A run of one word counts once.
 */
function vocabulary(cell: Cell, { forecast, role, hasNewKey }: Field): Trial | undefined {
  const { column, returns, latest } = forecast;
  if (returns < HABIT || column.hashes.size > FEW_CODES || role === 'id' || !cell.every(hasSorts)) return undefined;
  const isNew = hasNewKey && cell.every(({ hash }) => !column.hashes.has(hash));
  return isNew && cell[0]?.hash === latest?.hash ? [true, 0, 0] : [isNew, 0, returns];
}

/**
 * A record comes again with another sum, or another text or date of its own. A status may change in every record, a token
 * every time, and a sum may grow. Until a field has shown otherwise, words and addresses stay, and sums do not all shrink.
 */
function rewritten(cell: Cell, old: Cell, { forecast: { column }, role, edits }: Field): Trial | undefined {
  const [was] = old;
  const isOwn = was && column.hashes.size >= HABIT && (hasSorts(was) || was.kind === 'date');
  if (!was || !(isOwn || (role === 'money' && isNumber(was)))) return undefined;
  const [count, of] = [edits.of(true), edits.of(true) + edits.of(false)];
  if (isNumber(was) && of < HABIT)
    return [column.novelty >= 0.5 && (shiftOf(was, cell[0]) ?? 0) < -LEAST_FEE, count, of + HABIT];
  return [!areEqual(old, cell), count, of + (['text', 'email', 'phone'].includes(was.kind) ? HABIT : 0)];
}

/** A record comes again with a time that has moved by whole hours. An update's would not keep its minutes and seconds. */
function zone([mark]: Cell, [was]: Cell): Trial | undefined {
  return was?.phase === undefined ? undefined : [mark?.phase === was.phase && mark.core !== was.core, 0, HABIT];
}

function rareIn<Key>(tally: ReadonlyMap<Key, number>, keys: readonly Key[], { values }: Column): Trial {
  const isRare = (count = 0): boolean => count <= HARDLY_EVER * values;
  const count = [...tally.values()].filter(isRare).reduce((sum, one) => sum + one, 0);
  return [keys.every((key) => isRare(tally.get(key))), count, values];
}
