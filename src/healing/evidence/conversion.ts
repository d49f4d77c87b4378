// Where the same records have other values than before, finds the one conversion that explains them.
import type { Scalar } from '../../json/json.js';
import { Tally } from './column.js';
import { isDate, isNumber, KINDS, type Mark, type Pair, STEPS_PER_DECADE, shiftOf, slackOf } from './marks.js';
import { remember } from './records.js';

/** What would turn the new values into the old ones. Only a person activates it. */
export type Conversion =
  | { readonly kind: 'scale'; readonly scale: number }
  | { readonly kind: 'time'; readonly was: string; readonly is: string }
  /** No code is kept, so `table` has only those that were found in payloads which the caller gave. */
  | { readonly kind: 'codes'; readonly codes: number; readonly table?: Readonly<Record<string, Scalar>> };

interface Change {
  readonly old: Mark;
  readonly mark: Mark;
}

/** A conversion must explain this share of the values. The others may have been edited. */
const MOST = 0.8;
/** Pounds, ounces, miles, feet, inches, gallons, kibibytes, minutes and hours. */
const UNIT_FACTORS = [0.45359237, 28.349523125, 1.609344, 0.3048, 2.54, 3.785411784, 1024, 60, 3600];
/** So many different numbers give a factor to 0.03%, which is this many tenths of a power of ten. */
const EXACT = { numbers: 8, slack: 0.0013 };

export function conversionOf(pairs: readonly Pair[]): Conversion | undefined {
  const filled = pairs.flatMap(([[old], [mark]]) => (old && mark && old.kind !== 'zero' ? [{ old, mark }] : []));
  const changed = filled.filter(({ old, mark }) => old.hash !== mark.hash);
  const least = MOST * filled.length;
  if (changed.length <= least) return undefined;
  return sameDigits(changed, least) ?? sameFactor(changed, least) ?? tableOfCodes(changed, least);
}

/** One instant in another format, or a number with its point or its sign moved. */
function sameDigits(changed: readonly Change[], least: number): Conversion | undefined {
  const alike = changed.filter(({ old, mark }) => old.core !== undefined && old.core === mark.core);
  const [first] = alike;
  if (!first || alike.length <= least) return undefined;
  if (isDate(first.old) || isDate(first.mark)) return { kind: 'time', was: timeOf(first.old), is: timeOf(first.mark) };
  const power = first.old.detail - first.mark.detail;
  if (alike.filter(({ old, mark }) => old.detail - mark.detail === power).length <= least) return undefined;
  return { kind: 'scale', scale: (first.old.kind === first.mark.kind ? 1 : -1) * Number(`1e${power}`) };
}

/** A factor is only measured, so it is offered if it is that of a known unit, or as round as a rate of tax. */
function sameFactor(changed: readonly Change[], least: number): Conversion | undefined {
  const ratios = changed
    .flatMap(({ old, mark }) => {
      const shift = shiftOf(mark, old);
      return shift === undefined ? [] : { shift, slack: slackOf(mark), hash: old.hash };
    })
    .sort((a, b) => a.shift - b.shift);
  const middle = ratios[ratios.length >> 1];
  const alike = ratios.filter(({ shift, slack }) => middle && Math.abs(shift - middle.shift) <= slack + middle.slack);
  if (alike.length <= least || new Set(alike.map(({ hash }) => hash)).size < EXACT.numbers) return undefined;

  const total = (term: (shift: number) => number): number =>
    alike.reduce((sum, { shift, slack }) => sum + term(shift) / slack ** 2, 0);
  const shift = total((one) => one) / total(() => 1);
  const measured = 10 ** (shift / STEPS_PER_DECADE);
  const known = UNIT_FACTORS.flatMap((factor) => [factor, 1 / factor]);
  const round = [1 / rounded(1 / measured), rounded(measured)];
  const scale = [...known, ...round].find((one) => Math.abs(STEPS_PER_DECADE * Math.log10(one) - shift) <= EXACT.slack);
  return scale === undefined || scale === 1 ? undefined : { kind: 'scale', scale: Number(scale.toPrecision(10)) };
}

/** To a whole percent, or from 2 on to two digits. */
function rounded(factor: number): number {
  return Number(factor.toPrecision(factor > 1 && factor < 2 ? 3 : 2));
}

/** New codes in the place of old ones. The old ones in another order come from records that were taken for each other. */
function tableOfCodes(changed: readonly Change[], least: number): Conversion | undefined {
  const table = codesOf(changed.map(({ old, mark }) => [[old], [mark]]));
  const olds = new Set(table.values());
  const news = [...table.keys()].filter((code) => !olds.has(code));
  const isTable = olds.size > 1 && table.size <= changed.length / 3 && news.length >= table.size / 2;
  const fits = changed.filter(({ old, mark }) => table.get(mark.hash) === old.hash);
  return isTable && fits.length > least ? { kind: 'codes', codes: table.size } : undefined;
}

/** For the hash of each new value, that of the old one which most of its records had. */
export function codesOf(pairs: readonly Pair[]): Map<number, number> {
  const olds = new Map<number, Tally<number>>();
  for (const [[old], [mark]] of pairs) if (old && mark) remember(olds, mark.hash, () => new Tally()).add(old.hash);
  return new Map([...olds].map(([code, tally]) => [code, tally.commonest as number]));
}

function timeOf(mark: Mark): string {
  if (!isNumber(mark)) return KINDS[mark.kind];
  return mark.size > 110 ? 'Unix milliseconds' : 'Unix seconds';
}
