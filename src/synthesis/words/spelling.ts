import { isForm, KNOWN_WORDS } from './lexicon.js';

/** Shorter words are too often one letter away from another word. */
const MIN_MISSPELT = 7;

/**
 * Whether two words are one, written another way: without its vowels (`gtw`, `gateway`), with a slip of the hand
 * (`recieve`), or inflected. Two words that the lexicon knows are two words.
 */
export function isVariant(a: string, b: string): boolean {
  if (a[0] !== b[0] || (KNOWN_WORDS.has(a) && KNOWN_WORDS.has(b))) return false;
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  const [shortStem, longStem] = [uninflected(short), uninflected(long)];
  if (shortStem === longStem) return shortStem.length > 3;
  if (!KNOWN_WORDS.has(short) && /^\p{L}[b-df-hj-np-tv-z]{2,}$/u.test(short))
    return isSubsequence(short, `${long}d`) && /[aeiou]/.test(long.slice(1));
  return short.length >= MIN_MISSPELT && isSlip(shortStem, longStem);
}

/** An abbreviation or compound that the lexicon lacks: `humid` and `humidity`, `power` and `apower`. */
export function looksAlike(a: string, b: string): boolean {
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  if (short === 'id') return long.length === 3 && long.endsWith(short) && !KNOWN_WORDS.has(long);
  if (short.length < 3 || isForm(short)) return false;
  return long.startsWith(short) || (short.length > 3 && long.endsWith(short));
}

/** Variants and look-alikes nearly always have one of these keys in common, so that an index can find them. */
export function lookalikeKeys(word: string): string[] {
  if (/^.?id$/.test(word)) return ['-id'];
  if (word.length < 3 || isForm(word)) return [];
  const consonants = word.slice(1).replace(/[aeiou]/g, '');
  return [`${word.slice(0, 3)}-`, `-${word.slice(-4)}`, `${word[0]}${consonants.slice(0, 1)}.`];
}

function uninflected(word: string): string {
  return word.replace(/(?:ed|ing|e)$/, '');
}

function isSubsequence(short: string, long: string): boolean {
  let at = 0;
  for (const letter of long) if (letter === short[at]) at++;
  return at === short.length;
}

/** Two neighbouring letters changed places, or one was doubled. */
function isSlip(a: string, b: string): boolean {
  const at = [...a].findIndex((letter, index) => letter !== b[index]);
  const undoubled = (word: string): string => word.replace(/(\p{L})\1/gu, '$1');
  return undoubled(a) === undoubled(b) || (at >= 0 && `${a.slice(0, at)}${a[at + 1]}${a[at]}${a.slice(at + 2)}` === b);
}
