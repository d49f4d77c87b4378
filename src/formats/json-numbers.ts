import { exactNumber } from '../json/decimal.js';
import type { Json } from '../json/json.js';
import { type Clues, isDigitOrPoint, LONG_NUMBER, parseJson } from './json.js';
import { readJsonCarefully } from './json-reader.js';

/** A parsed document. Its numbers are doubles, as that is quick, and nearly always changes none of them. */
export interface Parsed {
  readonly value: Json;
  /** The value with a bigint or a `Decimal` for each number that a double changed. If none did, `value` itself. */
  exact(): Json;
  /** Whether this number of `value` may differ from the one that was written. It is left out if none can. */
  isRounded?(number: number): boolean;
}

const EXPONENT = /[eE][+-]?\d+/y;
/** Near zero a double has fewer digits, and for 1.5e-400 none. */
const TINY = /-?[\d.]{1,15}e-\d{3,}/gi;

export function readJson(text: string, maxDepth: number): Parsed {
  const clues = { mayHaveLongNumber: false, mayHaveTinyNumber: false };
  const value = parseJson(text, maxDepth, clues);
  if (!clues.mayHaveLongNumber && !clues.mayHaveTinyNumber) return { value, exact: () => value };
  const reread = (): Json => readJsonCarefully(text, maxDepth, exactNumber);
  return withExactNumbers(value, () => roundedNumbers(text, clues), reread);
}

/** Each function is called at most once, and only when its answer is needed. */
export function withExactNumbers(value: Json, findRounded: () => ReadonlySet<number>, reread: () => Json): Parsed {
  let rounded: ReadonlySet<number> | undefined;
  let exact: Json | undefined;
  return {
    value,
    exact() {
      rounded ??= findRounded();
      exact ??= rounded.size === 0 ? value : reread();
      return exact;
    },
    isRounded(number) {
      rounded ??= findRounded();
      return rounded.size > 0 && rounded.has(number);
    },
  };
}

/**
 * The doubles that stand for other numbers in this JSON. A long number covers one of every 16 characters, so only
 * those are looked at. Digits in a string may be taken for a number, which costs only time.
 */
function roundedNumbers(text: string, { mayHaveTinyNumber }: Clues): Set<number> {
  const literals: string[] = (mayHaveTinyNumber && text.match(TINY)) || [];
  for (let at = LONG_NUMBER - 1; at < text.length; at += LONG_NUMBER) {
    if (!isDigitOrPoint(text.charCodeAt(at))) continue;
    let start = at;
    while (isDigitOrPoint(text.charCodeAt(start - 1))) start--;
    while (isDigitOrPoint(text.charCodeAt(at))) at++;
    if (at - start < LONG_NUMBER) continue;
    if (text[start - 1] === '-') start--;
    if (text[start - 1] === '"') continue;
    EXPONENT.lastIndex = at;
    literals.push(text.slice(start, at) + (EXPONENT.exec(text)?.[0] ?? ''));
  }
  return new Set(literals.filter((literal) => typeof exactNumber(literal) !== 'number').map(Number));
}
