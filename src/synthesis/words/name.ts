import { segmentsOf, unescapeKey, WILDCARD } from '../../json/pointer.js';
import { isForm, UNITS } from './lexicon.js';
import { spellingOf, wordsOf } from './split.js';

/** What a path is called, whatever the format: `/buyer/email`, `buyer[email]` and `<Buyer><Email>` are one name. */
export interface Name {
  /** The words of the last key. */
  readonly leaf: readonly string[];
  /** The words of each key above it within its record, nearest first. */
  readonly context: readonly (readonly string[])[];
  /** The words of the keys above its record: `order` and `item` for a field of `/order/items/~*`. */
  readonly outer: readonly string[];
  /** The last key, without case, accents and separators. */
  readonly spelling: string;
}

export const XML_TEXT = '#text';

/** Levels beyond this are read as one, so that a comparison stays short however deep the path is. */
const MAX_LEVELS = 8;
const MAX_CACHED_KEYS = 10_000;

interface Level {
  readonly words: readonly string[];
  readonly spelling: string;
}

const levelsByKey = new Map<string, readonly Level[]>();

/** The name of a path, given relative to the record that holds it, whose own path is `outerPath`. */
export function nameOf(path: string, outerPath = ''): Name {
  const outer = levelsOfPath(outerPath);
  // A bare element of an array has no key of its own, and goes by the array's.
  const [leaf = outer.at(-1), ...above] = withoutCarrier(levelsOfPath(path).reverse());
  const context = above.map((level) => level.words);
  if (context.length > MAX_LEVELS) context.push([...new Set(context.splice(MAX_LEVELS).flat())]);
  return {
    leaf: leaf?.words ?? [],
    context,
    outer: outer.flatMap((level) => level.words),
    spelling: leaf?.spelling ?? '',
  };
}

export function allWords(name: Name): string[] {
  return [...name.leaf, ...name.context.flat(), ...name.outer];
}

/** Equal for two names whose last keys have the same words. */
export function signatureOf(name: Name): string {
  return name.leaf.toSorted().join(' ');
}

/** English puts last what a thing is: `work_email` is an e-mail address, and `email_domain` is not. */
export function headOf({ leaf }: Name): string | undefined {
  return leaf.findLast((word) => !isForm(word) && !UNITS.has(word));
}

/** The path of the object that has the path's last key. */
export function holderOf(path: string): string {
  const segments = segmentsOf(path);
  return segments
    .slice(0, Math.max(0, segments.findLastIndex(isNamed)))
    .map((segment) => `/${segment}`)
    .join('');
}

/** `/price/value` is the price. */
function withoutCarrier(levels: Level[]): Level[] {
  const [last, parent, ...above] = levels;
  if (last?.spelling !== 'value' || parent === undefined) return levels;
  return [
    { words: [...new Set([...parent.words, ...last.words])], spelling: parent.spelling + last.spelling },
    ...above,
  ];
}

function isNamed(segment: string): boolean {
  return segment !== WILDCARD && segment !== XML_TEXT;
}

function levelsOfPath(path: string): Level[] {
  return segmentsOf(path).filter(isNamed).flatMap(levelsOfKey);
}

/** Forms and flattened exports spell nesting inside one key: `customer[address][city]`, `customer.address.city`. */
function levelsOfKey(segment: string): readonly Level[] {
  let levels = levelsByKey.get(segment);
  if (levels === undefined) {
    const key = unescapeKey(segment);
    const parts = /\s/.test(key) ? [key] : key.split(/[[\]]|\.(?=[\p{L}\d])/u).filter(Boolean);
    levels = parts.map((part) => ({ words: wordsOf(part), spelling: spellingOf(part) }));
    if (levelsByKey.size >= MAX_CACHED_KEYS) levelsByKey.clear();
    if (segment.length <= 256) levelsByKey.set(segment, levels);
  }
  return levels;
}
