import type { Json } from '../json/json.js';
import { Refusal } from './error.js';

/** How the cells of one table are read. */
export interface CellRules {
  /** The cell as a plain decimal, or `undefined` if it is no number in the table's format. */
  readNumber(text: string): string | undefined;
}

export type Numeric = number | bigint;

const BOOLEANS = new Map<Json, boolean>([
  ...[true, 1, 'true', '1', 'yes'].map((form) => [form, true] as const),
  ...[false, 0, 'false', '0', 'no'].map((form) => [form, false] as const),
]);

export function castToString(value: Json): string {
  if (typeof value === 'object') throw cannotCast(value, 'string');
  return String(value);
}

export function castToBoolean(value: Json, cells: CellRules | undefined): boolean {
  const form = typeof value === 'string' ? (cells ? value.trim() : value).toLowerCase() : value;
  const flag = BOOLEANS.get(form);
  if (flag === undefined) throw new Refusal('expected true, false, yes, no, 1 or 0');
  return flag;
}

export function castToNumber(value: Json, cells: CellRules | undefined): Numeric {
  if (isNumeric(value)) return value;
  if (typeof value !== 'string') throw cannotCast(value, 'number');
  const text = cells ? cells.readNumber(value) : value.trim();
  if (text === undefined) {
    throw new Refusal('is not a number, or can be read two ways: correct it, or set numberFormat (--number-format)');
  }
  const number = text === '' ? Number.NaN : Number(text);
  if (!Number.isFinite(number)) throw new Refusal('is not a number');
  if (!isLarge(number)) return number;
  const [, whole, fraction = ''] = /^([+-]?\d+)(?:\.(\d*))?$/.exec(text) ?? [];
  if (whole === undefined) return number;
  if (/[1-9]/.test(fraction)) throw new Refusal('has a fraction and is beyond 2^53, so it would lose digits');
  return narrow(BigInt(whole));
}

/** Step 8 of 6.3. An integer beyond 2^53 is multiplied exactly instead of being rounded to 15 digits. */
export function scaleBy(value: Json, factor: number): Numeric {
  if (!isNumeric(value)) throw new Refusal(`cannot scale ${kindOf(value)}: add "cast": "number"`);
  const product = Number((Number(value) * factor).toPrecision(15));
  if (!Number.isFinite(product)) throw new Refusal('is too large once scaled');
  const isLargeInteger = typeof value === 'bigint' || (isLarge(value) && Math.abs(value) < 1e21);
  return isLargeInteger ? scaleExactly(BigInt(String(value)), factor) : product;
}

function scaleExactly(value: bigint, factor: number): Numeric {
  const { digits, exponent } = decimalOf(factor);
  const product = value * digits;
  if (exponent >= 0) return narrow(product * 10n ** BigInt(exponent));
  const divisor = 10n ** BigInt(-exponent);
  if (product % divisor === 0n) return narrow(product / divisor);
  const nearest = Number(`${product}e${exponent}`);
  const printed = decimalOf(nearest);
  const shift = printed.exponent - exponent;
  if (shift >= 0 && printed.digits * 10n ** BigInt(shift) === product) return nearest;
  throw new Refusal('is beyond 2^53 and would lose digits when scaled');
}

/** The decimal that a double prints as: `digits` times ten to the `exponent`. */
function decimalOf(number: number): { digits: bigint; exponent: number } {
  const [mantissa = '', power] = number.toExponential().split('e');
  const [whole, fraction = ''] = mantissa.split('.');
  return { digits: BigInt(`${whole}${fraction}`), exponent: Number(power) - fraction.length };
}

/** Step 9 of 6.3. */
export function roundToInteger(value: Json, mayRound: boolean): Json {
  if (typeof value !== 'number' || Number.isInteger(value)) return value;
  if (!mayRound) throw new Refusal('has a fraction, and only an integer cast that a person wrote may round it');
  return Math.round(value) || 0;
}

/** Whether a double is so large that it may stand for several integers. */
export function isLarge(number: number): boolean {
  return Math.abs(number) > Number.MAX_SAFE_INTEGER;
}

function narrow(integer: bigint): Numeric {
  const double = Number(integer);
  return String(double) === String(integer) ? double : integer;
}

function isNumeric(value: Json): value is Numeric {
  return typeof value === 'number' || typeof value === 'bigint';
}

export function kindOf(value: Json): string {
  if (value === null) return 'null';
  if (typeof value === 'object') return Array.isArray(value) ? 'an array' : 'an object';
  return isNumeric(value) ? 'a number' : `a ${typeof value}`;
}

function cannotCast(value: Json, type: string): Refusal {
  return new Refusal(`cannot cast ${kindOf(value)} to a ${type}`);
}
