// What a path is called, and how two names relate.
import { LRUCache } from 'lru-cache';
import type { SchemaType } from '../../contract/contract.js';
import { segmentsOf, unescapeKey, WILDCARD } from '../../json/pointer.js';
import {
  FILLERS,
  FORMS,
  ID_WORDS,
  KNOWN_WORDS,
  MONEY_WORDS,
  OPPOSITES,
  QUALIFIERS,
  RELATED,
  SPELLINGS,
  SYNONYMS,
  TIME_WORDS,
  UNITS,
  WRAPPERS,
} from './lexicon.js';
import type { Relation } from './proposal.js';

/** A path's words, whatever the format: `/buyer/email`, `buyer[email]` and `<Buyer><Email>` have one name. */
export interface Name {
  /** The words of the last key. */
  readonly key: readonly string[];
  /** The words of the keys above it, nearest first, without those of wrappers such as `data`. */
  readonly parents: readonly string[];
  /** The key's and the parents' words together, each word once. */
  readonly words: readonly string[];
  /** Equal for two names whose last keys have the same words. */
  readonly signature: string;
  /** The last key without case, accents and separators, so that `bikeid` equals `Bike ID`. */
  readonly spelling: string;
}

/** What sort of thing a field holds. */
export type Nature = 'flag' | 'id' | 'time' | 'money' | 'quantity' | 'text';

export const XML_TEXT = '#text';

/** Senders choose the names, so the work on one is bounded. What is cut off counts as a word that nothing equals. */
const MAX_LETTERS = 160;
const MAX_PARENT_WORDS = 16;
const CUT_OFF = '…';

const ENDINGS = [
  [/ie[sd]$/, 'y'],
  [/s$/, ''],
  [/es$/, ''],
  [/(?:ed|ing)$/, 'e'],
  [/(?:ed|ing)$/, ''],
  [/(.)\1(?:ed|ing)$/, '$1'],
] as const;

/** The words that a name of each nature may gain or lose and still say the same thing: `total` and `total_amount`. */
const IMPLIED: Readonly<Record<Nature, readonly string[]>> = {
  flag: ['flag'],
  id: ['id'],
  time: ['time', 'date', 'on'],
  money: ['amount'],
  quantity: ['count', 'number'],
  text: [],
};

type Level = Pick<Name, 'key' | 'spelling'>;

/** Forms and flattened exports spell nesting inside one key: `customer[address][city]`, `customer.address.city`. */
const levels = new LRUCache<string, Level[]>({
  max: 10_000,
  memoMethod: (key) =>
    (/\s/.test(key) ? [key] : key.split(/[[\]]|\.(?=[\p{L}\d])/u).filter(Boolean)).map((part) => ({
      key: wordsOf(part),
      spelling: tokensOf(part).join(''),
    })),
});

/** A sender's shapes share most of their paths. */
const names = new LRUCache<string, Name>({
  maxSize: 2_000_000,
  sizeCalculation: (_, path) => path.length + 100,
  memoMethod: readName,
});

export function nameOf(path: string): Name {
  return names.memo(path);
}

function readName(path: string): Name {
  const [last, ...above] = segmentsOf(path)
    .filter((segment) => segment !== WILDCARD && segment !== XML_TEXT)
    .flatMap((segment) => levels.memo(unescapeKey(segment).slice(0, MAX_LETTERS + 1)))
    .reverse();
  const telling = above.map(({ key }) => (key.every((word) => WRAPPERS.has(word)) ? [] : key));
  // `/price/value` is the price.
  const owner = last?.spelling === 'value' ? (telling.shift() ?? []) : [];
  const parents = telling.flat();
  if (parents.length > MAX_PARENT_WORDS) parents.splice(MAX_PARENT_WORDS, parents.length, CUT_OFF);
  const key = [...owner, ...(last?.key ?? [])];
  const spelling = owner.join('') + (last?.spelling ?? '');
  return { key, parents, words: [...new Set([...key, ...parents])], signature: key.toSorted().join(' '), spelling };
}

/** The words of a key or a sentence, in the lexicon's spelling: `Kunden-Nr.` and `custNo` give `customer number`. */
export function wordsOf(text: string): string[] {
  const tokens = tokensOf(text.slice(0, MAX_LETTERS)).flatMap(splitCompound).map(stem);
  const meant = tokens.filter((token) => !FILLERS.has(token));
  // A phrase may appear only once its words are respelt, as `email address` does in `mail_addr`.
  const words = respell(respell(meant.length > 0 ? meant : tokens));
  return [...new Set(text.length > MAX_LETTERS ? [...words, CUT_OFF] : words)];
}

function tokensOf(text: string): string[] {
  const spaced = text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/(?<=\p{Ll}|\d)(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}(?!s\b)\p{Ll})/gu, ' ')
    .toLowerCase()
    .replace(/ß/g, 'ss')
    .replace(/%/g, ' percent ')
    .replace(/#|\bn°/g, ' number ');
  return spaced.match(/[\p{L}\p{M}]+|\d+|\p{Sc}/gu) ?? [];
}

function knownStem(token: string): string | undefined {
  if (KNOWN_WORDS.has(token)) return token;
  return ENDINGS.map(([ending, instead]) => token.replace(ending, instead)).find(
    (word) => (word.length > 2 || word === 'id') && KNOWN_WORDS.has(word),
  );
}

function stem(token: string): string {
  return knownStem(token) ?? (token.length < 4 ? token : token.replace(/ies$/, 'y').replace(/(?<![sui])s$/, ''));
}

/** Takes apart two known words that were written as one: `starttime`, `Rechnungsnummer`. */
function splitCompound(token: string): string[] {
  for (let cut = token.length - 2; cut >= 3 && !knownStem(token); cut--) {
    const [head, tail] = [token.slice(0, cut), token.slice(cut)];
    if ((tail.length > 3 || tail === 'id') && knownStem(tail) && knownStem(head)) return [head, tail];
  }
  return [token];
}

/** Replaces the longest phrase that the lexicon has at each place. */
function respell(tokens: readonly string[]): string[] {
  const words: string[] = [];
  for (let at = 0; at < tokens.length; ) {
    const phraseOf = (length: number): string => tokens.slice(at, at + length).join(' ');
    const length = [3, 2].find((each) => SPELLINGS.has(phraseOf(each)) && at + each <= tokens.length) ?? 1;
    words.push(...(SPELLINGS.get(phraseOf(length)) ?? [phraseOf(length)]));
    at += length;
  }
  return words;
}

export function natureOf({ key }: Name, types: readonly SchemaType[]): Nature {
  if (types.includes('boolean')) return 'flag';
  const last = key.findLast((word) => !UNITS.has(word) && word !== 'utc') ?? '';
  if (ID_WORDS.has(last) || key[0] === 'id') return 'id';
  if (TIME_WORDS.has(last) || key[0] === 'date') return 'time';
  if (!types.includes('number') && !types.includes('integer')) return MONEY_WORDS.has(last) ? 'money' : 'text';
  return last !== 'count' && key.some((word) => MONEY_WORDS.has(word)) ? 'money' : 'quantity';
}

export function isMeasured(nature: Nature): boolean {
  return nature === 'money' || nature === 'quantity';
}

/** The units that a name states: `timeout_ms`, `/weight_kg/value`. */
export function unitsOf({ key }: Name): string[] {
  return key.filter((word) => UNITS.has(word)).sort();
}

/** How an offered name relates to the best of the wanted ones. `topic` has the words for the record itself. */
export function relationOf(wanted: readonly Name[], offered: Name, nature: Nature, topic: readonly string[]): Relation {
  const own = meaningOf(offered, nature, topic);
  const meanings = wanted.map((name) => meaningOf(name, nature, topic)).filter(({ length }) => length === own.length);
  const isRespelt = ({ spelling, parents }: Name): boolean =>
    spelling === offered.spelling && parents.join() === offered.parents.join();
  if (wanted.some(isRespelt) || meanings.some((meaning) => meaning.every((word) => own.includes(word)))) return 'same';
  const isMet = (word: string, others: readonly string[]): boolean =>
    others.some((other) => other === word || SYNONYMS.get(word)?.has(other));
  if (
    meanings.some((meaning) => meaning.every((word) => isMet(word, own)) && own.every((word) => isMet(word, meaning)))
  )
    return 'synonym';
  return wanted.some((name) => sharesPart(name, offered)) ? 'part' : 'fits';
}

/** A name's words without those that go without saying: among orders, `order_id` means `id`. Some word always stays. */
export function meaningOf({ words, key }: Name, nature: Nature, topic: readonly string[]): readonly string[] {
  const carriers = key.includes('event') ? ['value', 'type', 'name'] : ['value'];
  return [carriers, topic.filter((word) => !QUALIFIERS.has(word)), IMPLIED[nature]].reduce((kept, spare) => {
    const left = kept.filter((word) => !spare.includes(word));
    return left.length > 0 ? left : kept;
  }, words);
}

/** The words that a key has beyond another, if it has all of that one's. */
export function addedWords({ key: shorter }: Name, { key: longer }: Name): string[] | undefined {
  return shorter.every((word) => longer.includes(word)) ? longer.filter((word) => !shorter.includes(word)) : undefined;
}

/** Whether two keys have a word in common, or one is the other's initials, and no word parts them. */
export function sharesPart(first: Name, second: Name): boolean {
  const isShared = first.key.some((word) =>
    second.key.some((other) => word === other || looksAlike(word, other) || SYNONYMS.get(word)?.has(other)),
  );
  const isInitials = ({ spelling }: Name, { key }: Name): boolean =>
    key.length > 1 && spelling === key.map((word) => word[0]).join('');
  const isOtherThing = isQualified(first, second) || areOpposed(first, second);
  return (isShared || isInitials(first, second) || isInitials(second, first)) && !isOtherThing;
}

/** Whether one name has a word that makes it the name of something else, and the other lacks it. */
export function isQualified({ words: first }: Name, { words: second }: Name): boolean {
  return [...first, ...second].some((word) => QUALIFIERS.has(word) && first.includes(word) !== second.includes(word));
}

function areOpposed({ words: first }: Name, { words: second }: Name): boolean {
  const isOpposed = (word: string): boolean =>
    second.some((other) => OPPOSITES.get(word)?.has(other) && !first.includes(other));
  return first.some((word) => !second.includes(word) && isOpposed(word));
}

/** How much of a word is found in another. */
const CREDIT = { related: 0.75, lookalike: 0.65, expected: 0.8 };
/** What a word counts for. A word of substance in the key counts 1. */
const WEIGHT = { form: 0.55, parent: 0.5, parentOfForm: 0.8 };
/** What is left of the likeness of names in which a word stands in the place of its opposite, or of any other. */
const LEFT = { opposed: 0.4, replaced: 0.8 };

/**
 * How alike two names are, from 0 to 1: the share of the wanted words that the offered name has, lessened by the share of
 * its own words that nothing explains. The `expected` words, such as those of a description, are no surprise in it.
 */
export function likenessOf(wanted: Name, offered: Name, expected: readonly string[]): number {
  const found = (word: string): number => creditFor(word, offered.words);
  const explained = (word: string): number =>
    Math.max(creditFor(word, wanted.words), CREDIT.expected * creditFor(word, expected));
  if (!wanted.key.some(found) && !offered.key.some((word) => wanted.words.includes(word))) return 0;
  const isReplaced = !wanted.key.every(found) && !offered.key.every(explained);
  return (
    shareOf(wanted, found) ** 0.6 *
    shareOf(offered, explained) ** 0.4 *
    (isReplaced ? LEFT.replaced : 1) *
    (areOpposed(wanted, offered) ? LEFT.opposed : 1)
  );
}

/** The weighted mean of the credit that a name's words get. */
function shareOf({ words, key }: Name, creditOf: (word: string) => number): number {
  // A bare `id` or `name` takes its meaning from its parent.
  const byParent = key.every((word) => FORMS.has(word)) ? WEIGHT.parentOfForm : WEIGHT.parent;
  let [earned, total] = [0, 0];
  for (const word of words) {
    const isForm = FORMS.has(word) || UNITS.has(word) || word.length === 1;
    const weight = (isForm ? WEIGHT.form : 1) * (key.includes(word) ? 1 : byParent);
    earned += weight * creditOf(word);
    total += weight;
  }
  return earned / total;
}

function creditFor(word: string, others: readonly string[]): number {
  if (others.includes(word)) return 1;
  const related = RELATED.get(word);
  if (related && others.some((other) => related.has(other))) return CREDIT.related;
  return others.some((other) => looksAlike(word, other)) ? CREDIT.lookalike : 0;
}

/** Whether one word is the other's end, start, consonants or misspelling: `name` and `nickname`, `gtw` and `gateway`. */
export function looksAlike(first: string, second: string): boolean {
  const [short, long] = first.length < second.length ? [first, second] : [second, first];
  if ((short.length > 3 && long.endsWith(short)) || isMisspelt(short, long)) return true;
  if (short.length < 3 || short[0] !== long[0] || (KNOWN_WORDS.has(short) && KNOWN_WORDS.has(long))) return false;
  if (/[aeiou]/.test(short.slice(1))) return long.startsWith(short.slice(0, Math.max(5, short.length - 2)));
  return [...long].reduce((at, letter) => at + Number(letter === short[at]), 0) === short.length;
}

/** Whether two long words differ by one letter, or by the order of two: `reciever` and `receiver`. */
function isMisspelt(short: string, long: string): boolean {
  if (short.length < 6 || long.length > short.length + 1 || short[0] !== long[0]) return false;
  const at = [...long].findIndex((letter, index) => letter !== short[index]);
  const [ours, theirs] = [short.slice(at), long.slice(at)];
  return [theirs.slice(1), ours[0] + theirs.slice(1), `${theirs[1]}${theirs[0]}${theirs.slice(2)}`].includes(ours);
}
