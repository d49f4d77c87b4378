// The ways in which a field can change its meaning under the same shape, and how strongly one record speaks for each.
import type { Column, Tally } from './column.js';
import { digitOf, type Forecast } from './forecast.js';
import type { Habit } from './habits.js';
import {
  areEqual,
  type Cell,
  formOf,
  isDate,
  isNumber,
  type Mark,
  type Marks,
  type Pair,
  STEPS_PER_DECADE,
  scaled,
  shiftOf,
  slackOf,
} from './marks.js';
import type { Role } from './surprise.js';

export type Suspicion =
  | { readonly kind: 'unit'; readonly factor: number }
  | { readonly kind: 'swap'; readonly other: string }
  | { readonly kind: 'factor' | 'frozen' | 'dayAndMonth' | Habit };

export interface Sign {
  readonly suspicion: Suspicion;
  /** The natural logarithm of how much likelier the record is after this change than without it. */
  readonly weight: number;
  /** It rests on estimates of how two fields differ, which a short past exaggerates. */
  readonly isEstimate?: boolean;
  /** Ordinary records never mix the two ways, so it is a change even if it comes in only some. */
  readonly mayRollOut?: boolean;
}

/** A field as the next record finds it. */
export interface Field {
  readonly forecast: Forecast;
  /** A file's rows are a sample, whose order says nothing. */
  readonly isOrdered: boolean;
  /** What its names say that it holds. */
  readonly role: Role;
  /** The record has a key that no ordinary one had. */
  readonly hasNewKey: boolean;
  /** How many records that came again had another value, and how many had the same. */
  readonly edits: Tally<boolean>;
  /** For how many records a suspicion has been rising. */
  readonly lengthOf: (suspicion: Suspicion) => number;
}

/** Another path of the same record. */
export interface Neighbour {
  readonly path: string;
  readonly mark: Mark;
  readonly forecast: Forecast;
}

/** Nothing is suspected of a field with a shorter past. */
export const MIN_PAST = 8;
/** What "always" leaves room for: one record in forty. */
export const HARDLY_EVER = 0.025;
/** A record that rules a change out. */
export const NEVER = -100;
/** It takes so many records to show that something hardly ever happens. */
export const HABIT = 19;

const POWERS = [2, 3, 6, -2, -3, -6];
/** A number in a new unit keeps its digits, as 49.50 does in 4950. This is the chance that it is rounded anew. */
const ROUNDED = { measure: 0.3, other: 0.01 };
/** The sizes of a Unix time, in seconds and in milliseconds. Its last digits say nothing. */
const UNIX_SIZES = [91, 92, 93, 121, 122, 123];
/** How much more one of two texts may say for a swap than the other does. */
const TEXT_LEEWAY = 4;
/** Any count may be below ten for a while, so two such say no more than this. */
const SMALL_COUNTS = 1.5;
/** One side that says less than this settles it. */
const RULED_OUT = -5;
/** Equal values come in bursts, so each says little. */
const REPEAT = 1.5;
/** A factor counts from 4%, in tenths of a power of ten. Exchange rates move prices by less than that every day. */
const LEAST_SHIFT = 0.17;
/** Of a record that comes again. The second with one factor makes a payload wait, as does the second with a swap. */
const AGAIN = { factor: 2.2, otherFactor: -2.5, swap: 2.5 };

export function nameOf(suspicion: Suspicion): string {
  if (suspicion.kind === 'unit') return `unit ${suspicion.factor}`;
  return suspicion.kind === 'swap' ? `swap ${suspicion.other}` : suspicion.kind;
}

/** Whether a date or a number would be likelier if it were read in another way. */
export function readingSigns(cell: Cell, field: Field): Sign[] {
  const { column } = field.forecast;
  const [first] = cell;
  if (!first || column.filled < MIN_PAST) return [];
  if (isDate(first))
    return [{ suspicion: { kind: 'dayAndMonth' }, weight: weighFlip(first, column), mayRollOut: true }];
  const numbers = cell.filter((mark, at) => isNumber(mark) && cell.findIndex(({ hash }) => hash === mark.hash) === at);
  return numbers.length > 0 && column.values - column.kinds.of('zero') >= MIN_PAST / 2 ? unitSigns(numbers, field) : [];
}

/** Whether numbers would be likelier in another unit. A large order moves only the size, and cents the last digit too. */
function unitSigns(numbers: Cell, { forecast, isOrdered, role, lengthOf }: Field): Sign[] {
  const [latest, ordinary] = isOrdered ? [forecast.latest, forecast.ordinary] : [];
  const isClock = UNIX_SIZES.includes(forecast.ordinary?.size ?? 0);
  const { details } = forecast.column;
  const rounded = ROUNDED[role === 'unit' ? 'measure' : 'other'];
  const asSent = numbers.map((mark) => forecast.chanceOf(mark, ordinary, latest));
  return POWERS.map((power) => {
    const suspicion = { kind: 'unit', factor: 10 ** power } as const;
    const hasBegun = lengthOf(suspicion) > 0;
    const previous = hasBegun && latest ? scaled(latest, -power) : ordinary;
    const chanceOf = (mark: Mark, last?: number): number =>
      forecast.chanceOf(scaled(mark, -power, last), ordinary, previous, digitOf(mark));
    const weights = numbers.map((mark, at) => {
      // A number of decimals that the past never had, in either unit, counts only where the size does not speak against it.
      const isRoundedAnew = mark.detail < 0 && !details.has(mark.detail) && !details.has(mark.detail - power);
      const chance =
        isClock || isRoundedAnew
          ? chanceOf(mark, forecast.ordinary?.detail)
          : (1 - rounded) * chanceOf(mark) + rounded * chanceOf(mark, mark.detail);
      const weight = Math.log(chance / (asSent[at] as number));
      if (!isRoundedAnew) return weight;
      const usual = { ...mark, detail: forecast.ordinary?.detail ?? mark.detail };
      const bySize = Math.log(chance / forecast.chanceOf(usual, ordinary, latest, digitOf(mark)));
      return bySize > -1 ? weight : bySize;
    });
    // The values of one list hang together, so they count for less than as many records.
    return {
      suspicion,
      weight: weights.reduce((sum, weight) => sum + weight) / Math.sqrt(numbers.length),
      mayRollOut: true,
    };
  });
}

/** Whether each of two paths has what the other used to have. */
export function swapSign(mark: Mark, field: Field, other: Neighbour): Sign {
  const suspicion = { kind: 'swap', other: other.path } as const;
  const hasBegun = field.lengthOf(suspicion) > 0;
  const side = (value: Mark, at: Forecast, from: Forecast): number => {
    const chanceIn = (forecast: Forecast, latest?: Mark): number =>
      field.isOrdered ? forecast.chanceOf(value, forecast.ordinary, latest) : forecast.chanceOf(value);
    const weight = Math.log(chanceIn(from, hasBegun ? at.latest : undefined) / chanceIn(at, at.latest));
    // A value that has not moved did not come from elsewhere, and a count that has dwindled to zero stays there.
    const isStill = value.hash === at.ordinary?.hash || (value.kind === 'zero' && at.latest?.kind === 'zero');
    return isStill ? Math.min(0, weight) : weight;
  };
  // One side proves little: a series that grows passes through the sizes of another, which does not come down to meet it.
  const leeway = formOf(mark) === 'number' && formOf(other.mark) === 'number' ? 0 : TEXT_LEEWAY;
  const own = side(mark, field.forecast, other.forecast);
  const far = own < RULED_OUT ? own : side(other.mark, other.forecast, field.forecast);
  const isSmall =
    leeway === 0 && [mark, other.mark].every(({ size, detail }) => size < STEPS_PER_DECADE && detail === 0);
  return {
    suspicion,
    weight: Math.min(isSmall ? SMALL_COUNTS : -NEVER, own + far, 2 * Math.min(own, far) + leeway),
    isEstimate: true,
  };
}

/** Whether a field that changed from record to record stands still. Zeros say much where there were none, nor ones. */
export function frozenSign(cell: Cell, previous: Cell, { forecast, lengthOf }: Field): Sign {
  const suspicion = { kind: 'frozen' } as const;
  const { kinds, sizes, details, values, hashes } = forecast.column;
  if (!areEqual(cell, previous)) return { suspicion, weight: NEVER };
  const commonest = Math.max(forecast.repeats, hashes.of(cell[0]?.hash ?? 0) / values);
  if (lengthOf(suspicion) === 0 && (values < HABIT || commonest > 4 * HARDLY_EVER)) return { suspicion, weight: 0 };
  const [mark] = cell as [Mark];
  // Counts that dwindle reach zero and stay there.
  const doubts = Number(kinds.of('zero') > 1) + Number(sizes.has(0) && Math.min(...details.keys()) >= 0);
  if (mark.kind === 'zero' && doubts === 0) return { suspicion, weight: Math.log(2 * values) };
  const most = mark.kind === 'zero' ? REPEAT * (1 - doubts / 2) : REPEAT;
  return { suspicion, weight: Math.min(most, -Math.log(forecast.chanceOf(mark, mark))) };
}

function weighFlip({ size, detail }: Mark, column: Column): number {
  const chanceOf = (asSent: number, exchanged: number): number =>
    column.chanceNear(column.sizes, asSent) * column.chanceNear(column.details, exchanged);
  return Math.log(chanceOf(detail, size) / chanceOf(size, detail));
}

// A record that comes again shows what no spread of values can: a factor of 1.19, or two like fields changing places.

/**
 * Whether a number has been multiplied by the same factor as those before it. It counts by how exactly the factor is
 * known, and once for each old value, so a counter that goes from 1 to 2 in every record shows nothing.
 */
export function factorSign(pair: Pair, before: readonly Pair[]): Sign {
  const sign = (weight: number): Sign => ({ suspicion: { kind: 'factor' }, weight });
  if (areEqual(...pair)) return sign(NEVER);
  const { shift, slack } = ratioOf(pair);
  if (before.map(ratioOf).some((other) => Math.abs(other.shift - shift) > other.slack + slack))
    return sign(AGAIN.otherFactor);
  const isNews = Math.abs(shift) >= Math.max(LEAST_SHIFT, 3 * slack) && !before.some(([old]) => areEqual(old, pair[0]));
  return sign(isNews ? Math.max(0, Math.min(AGAIN.factor, -Math.log(slack))) : 0);
}

export function ratioOf([[old], [mark]]: Pair): { shift: number; slack: number } {
  return { shift: shiftOf(old, mark) ?? 0, slack: mark ? slackOf(mark) : 0 };
}

/** A sign of a unit or a swap, as the record's own earlier values bear it out or rule it out. */
export function checked(sign: Sign, source: string, record: Marks, earlier: Marks): Sign {
  const { suspicion, weight } = sign;
  const has = (path: string, old: string): boolean => areEqual(record.get(path) ?? [], earlier.get(old) ?? []);
  const shift = shiftOf(earlier.get(source)?.[0], record.get(source)?.[0]);
  if (suspicion.kind === 'swap' && has(source, suspicion.other) && has(suspicion.other, source))
    return { suspicion, weight: AGAIN.swap };
  if (suspicion.kind !== 'swap' && suspicion.kind !== 'unit') return sign;
  if (has(source, source)) return { suspicion, weight: NEVER };
  if (shift === undefined) return sign;
  const isRefuted =
    suspicion.kind === 'swap'
      ? Math.abs(shift) < 1
      : Math.abs(shift - STEPS_PER_DECADE * Math.log10(suspicion.factor)) >= STEPS_PER_DECADE;
  return isRefuted ? { suspicion, weight: Math.min(0, weight) } : sign;
}
