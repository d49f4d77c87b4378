// What even one earlier payload has to say of a value. It can refute, and put candidates in order.
import { type Name, natureOf, unitsOf } from '../propose/names.js';
import { type Column, isTelling } from './column.js';
import { formOf, IMPOSSIBLE_DATE, isDate, isNumber, KINDS, type Kind, type Mark, STEPS_PER_DECADE } from './marks.js';

/** What a field's names say of it: that it is an id, a sum of money, a number with a unit, or none of these. */
export type Role = 'id' | 'money' | 'unit' | 'other';

export function roleOf(names: readonly Name[], type: 'number' | 'string', description?: Name): Role {
  const natures = names.map((name) => natureOf(name, [type]));
  const hasUnit = natures.includes('time') || [...names, description].some((name) => name && unitsOf(name).length > 0);
  return natures.find((nature) => nature === 'id' || nature === 'money') ?? (hasUnit ? 'unit' : 'other');
}

/** Why a source's values cannot be what the old ones were, if most of them cannot. */
export type Surprise = (past: Column, marks: readonly Mark[], role: Role) => string | undefined;

/**
 * How far a number may lie outside the sizes seen, in tenths of a power of ten. Cents are a hundredfold, and the next
 * sum may be three times smaller. Ids grow, but one series does not gain four digits.
 */
const GAPS = { moved: { id: 40, money: 15, unit: 15, other: 15 }, kept: { money: 19, unit: 27 } };
/** It may lie this much less far if it gained or lost its decimals, or lies on the other side of 1. */
const TELLTALE = 5;
/** Kinds that no value has by chance. */
const UNMISTAKABLE: readonly Kind[] = ['email', 'url', 'uuid', 'zonedTime', 'localTime', 'date'];
const CASES: readonly Kind[] = ['upperWord', 'lowerWord'];
/** One value in several that is out of place is an odd value, and no change. */
const MOST = 0.6;
const WELL_KNOWN = 50;

export const surpriseInMoved: Surprise = (past, marks, role) =>
  inMost(past, marks, (mark) => {
    const only = past.kinds.size === 1 ? past.kinds.commonest : undefined;
    const isRespelt =
      only && only !== mark.kind && CASES.includes(only) && (role === 'id' || CASES.includes(mark.kind));
    // What stands between dates or links, such as "none", does not show that any text may.
    const isOtherFiller = UNMISTAKABLE.some((kind) => past.kinds.has(kind)) && !past.kinds.has(mark.kind);
    if (!past.forms.has(formOf(mark)) || isRespelt || isOtherFiller) return otherKind(past, mark);
    if (mark.kind === 'prefixed' && !past.details.has(mark.detail)) return 'an id with another prefix than before';
    if (isDate(mark)) return otherOrder(past, mark);
    if (!isNumber(mark) || past.sizes.size === 0) return undefined;
    if (past.values >= WELL_KNOWN && mark.detail < 0 && Math.min(...past.details.keys()) >= 0)
      return 'fractional, where it was whole';
    return past.kinds.has(mark.kind) ? otherSize(past, mark, GAPS.moved[role]) : otherKind(past, mark);
  });

/** A source that stayed while the shape changed is only held to its unit, and to a look that it always had. */
export const surpriseInKept: Surprise = (past, marks, role) =>
  inMost(past, marks, (mark) => {
    const only = past.forms.size === 1 ? past.forms.commonest : undefined;
    const isTelltale = only && (UNMISTAKABLE.includes(only) || (only !== 'text' && UNMISTAKABLE.includes(mark.kind)));
    if (isTelltale && only !== formOf(mark)) return otherKind(past, mark);
    if (isDate(mark)) return otherOrder(past, mark);
    if (!isNumber(mark) || past.sizes.size === 0 || (role !== 'money' && role !== 'unit')) return undefined;
    const isFraction = mark.size < 0 !== Math.max(...past.sizes.keys()) < 0;
    return otherSize(past, mark, isFraction ? GAPS.kept.money : GAPS.kept[role]);
  });

/** How much a value looks like a column's, from 0 to 1. */
export function resemblanceOf(past: Column, mark: Mark | undefined): number | undefined {
  if (!mark || past.filled === 0) return undefined;
  if (past.hashes.has(mark.hash)) return isTelling(mark) ? 1 : 0.9;
  if (!past.forms.has(formOf(mark))) return 0;
  const isNear = [...past.sizes.keys()].some((size) => Math.abs(size - mark.size) <= STEPS_PER_DECADE);
  return 0.3 + 0.18 * [past.kinds.has(mark.kind), past.details.has(mark.detail), isNear].filter(Boolean).length;
}

function inMost(past: Column, marks: readonly Mark[], judge: (mark: Mark) => string | undefined): string | undefined {
  const reasons = past.filled === 0 ? [] : marks.flatMap((mark) => judge(mark) ?? []);
  return reasons.length >= MOST * marks.length ? reasons[0] : undefined;
}

function otherKind(past: Column, { kind }: Mark): string {
  return `${KINDS[kind]}, where it was ${KINDS[past.kinds.commonest ?? kind]}`;
}

function otherOrder({ sizes, details }: Column, { size, detail }: Mark): string | undefined {
  const [wasMonthFirst, wasDayFirst] = [sizes.has(IMPOSSIBLE_DATE), details.has(IMPOSSIBLE_DATE)];
  const isExchanged = wasMonthFirst !== wasDayFirst && (wasMonthFirst ? detail : size) === IMPOSSIBLE_DATE;
  return isExchanged ? 'a date whose day and month have changed places' : undefined;
}

function otherSize({ sizes, details }: Column, { size, detail }: Mark, gap: number): string | undefined {
  const [least, most] = [Math.min(...sizes.keys()), Math.max(...sizes.keys())];
  const hadDecimals = Math.min(...details.keys()) < 0;
  const isLarger = size > most;
  const isTelltale = isLarger ? hadDecimals && detail >= 0 : (!hadDecimals && detail < 0) || (size < 0 && least > 0);
  if (Math.max(size - most, least - size) < gap - (isTelltale ? TELLTALE : 0)) return undefined;
  return `far ${isLarger ? 'larger' : 'smaller'} than any before`;
}
