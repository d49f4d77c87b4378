import type { Json, JsonObject } from '../json/json.js';
import { isEscaped, readJsonCarefully } from './json-reader.js';

/** What the counts notice on their way. It spares most documents a search for numbers that a double changed. */
export interface Clues {
  mayHaveLongNumber: boolean;
  /** Such as 1.5e-400. */
  mayHaveTinyNumber?: boolean;
}

/** A double keeps any 15 digits. */
export const LONG_NUMBER = 16;

const MINUS = 0x2d;
const QUOTE = 0x22;
const SPACE = 0x20;
// Inside `for...in`, V8 answers this at no cost, which it does not do for `Object.hasOwn`.
const isOwn = Object.prototype.hasOwnProperty;

/**
 * Parses with `JSON.parse`, which keeps the last of two equal keys and accepts any depth and 1e999. Two cheap counts
 * prove that none of that happened. Where they cannot, the careful reader decides, and says where the fault is.
 */
export function parseJson(text: string, maxDepth: number, clues: Clues = { mayHaveLongNumber: false }): Json {
  try {
    const value: Json = JSON.parse(text);
    if (typeof value === 'number') noteUnseen(value, clues);
    if (countMembers(value, maxDepth, clues) === countPossibleKeys(text, clues)) return value;
  } catch {
    // The careful reader finds the same fault.
  }
  clues.mayHaveLongNumber = true;
  clues.mayHaveTinyNumber = true;
  return readJsonCarefully(text, maxDepth, Number);
}

/** For a number whose text `countPossibleKeys` does not see, as it follows no colon. */
function noteUnseen(number: number, clues: Clues): void {
  clues.mayHaveLongNumber = true;
  if (Math.abs(number) < 1e-300) clues.mayHaveTinyNumber = true;
}

/** The members of all objects in the value, or NaN if it is too deep or holds an infinite number. */
function countMembers(value: Json, levelsLeft: number, clues: Clues): number {
  if (typeof value === 'number') return Number.isFinite(value) ? 0 : Number.NaN;
  if (typeof value !== 'object' || value === null) return 0;
  if (levelsLeft <= 0) return Number.NaN;
  let count = 0;
  if (Array.isArray(value)) {
    for (const element of value) {
      if (typeof element === 'number') noteUnseen(element, clues);
      count += countMembers(element, levelsLeft - 1, clues);
    }
  } else {
    for (const key in value) {
      if (!isOwn.call(value, key)) continue;
      const member = (value as JsonObject)[key] as Json;
      count += typeof member === 'string' ? 1 : 1 + countMembers(member, levelsLeft - 1, clues);
    }
  }
  return count;
}

/** The colons that follow an unescaped quote: one for every key, and one for a string that starts with a colon. */
function countPossibleKeys(text: string, clues: Clues): number {
  let count = 0;
  for (let colon = text.indexOf(':'); colon !== -1; colon = text.indexOf(':', colon + 1)) {
    let before = colon - 1;
    while (text.charCodeAt(before) <= SPACE) before--;
    if (text.charCodeAt(before) !== QUOTE || isEscaped(text, before)) continue;
    count++;
    if (text.charCodeAt(colon + 1) !== QUOTE) noteNumberAt(text, colon + 1, clues);
  }
  return count;
}

function noteNumberAt(text: string, offset: number, clues: Clues): void {
  let start = offset;
  while (text.charCodeAt(start) <= SPACE || text.charCodeAt(start) === MINUS) start++;
  let end = start;
  while (isDigitOrPoint(text.charCodeAt(end))) end++;
  if (end - start >= LONG_NUMBER) clues.mayHaveLongNumber = true;
  // The minus of an exponent.
  else if (text.charCodeAt(end + 1) === MINUS) clues.mayHaveTinyNumber = true;
}

export function isDigitOrPoint(code: number): boolean {
  return code <= 0x39 && (code >= 0x30 || code === 0x2e);
}
