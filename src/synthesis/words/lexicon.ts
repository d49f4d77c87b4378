import lexicon from './lexicon.json' with { type: 'json' };

const list = (text: string): string[] => text.split(', ');
const setOf = (...texts: string[]): ReadonlySet<string> => new Set(texts.flatMap(list));

/** For each word, the other words of its groups. */
function neighbours(pairs: Iterable<[string[], string[]]>): ReadonlyMap<string, ReadonlySet<string>> {
  const result = new Map<string, Set<string>>();
  for (const [words, others] of pairs) {
    for (const word of words) {
      result.set(word, new Set([...(result.get(word) ?? []), ...others.filter((other) => other !== word)]));
    }
  }
  return result;
}

/** Spellings, abbreviations, translations and phrases, each with the words that stand for it in every comparison. */
export const CANONICAL: ReadonlyMap<string, readonly string[]> = new Map(
  lexicon.same.map(list).flatMap((group) => group.map((entry) => [entry, (group[0] ?? entry).split(' ')] as const)),
);

/** Words that often, but not always, name the same thing: `price` and `cost`. */
export const SYNONYMS = neighbours(lexicon.synonyms.map(list).map((group) => [group, group]));

/** Words close enough for a guess, and never for more: `ship` and `deliver`. Synonyms are among them. */
export const RELATED = neighbours([...lexicon.synonyms, ...lexicon.related].map(list).map((group) => [group, group]));

/** Words that never name the same thing: `net` and `gross`. */
export const OPPOSITES = neighbours(
  lexicon.contrasts.flatMap((contrast) => {
    const sides = contrast.split(' | ').map((side) => side.split(' '));
    return sides.map((side): [string[], string[]] => [side, sides.filter((other) => other !== side).flat()]);
  }),
);

/** Keys that only hold a record, and say nothing of what is in it. */
export const WRAPPERS = setOf(lexicon.wrappers);
export const FILLERS = setOf(lexicon.fillers);
export const UNITS = setOf(lexicon.units.stated);
/** Units only at the end of a quantity's name, as in `weight_g`. */
export const UNIT_LETTERS = setOf(lexicon.units.letters);

export const ID_WORDS = setOf(lexicon.natures.id);
export const TIME_WORDS = setOf(lexicon.natures.time);
export const MONEY_WORDS = setOf(lexicon.natures.money);

const QUALIFIERS = setOf(...lexicon.qualifiers);
const IMPLIED = new Map(Object.entries(lexicon.implied).map(([word, beside]) => [word, setOf(beside)]));

/** How much a word of form counts beside a word of substance, which counts 1. `payment_id` is mostly `payment`. */
const FORM_WEIGHTS: ReadonlyMap<string, number> = new Map([
  ...list(lexicon.forms.carrier).map((word) => [word, 0.12] as const),
  ...list(lexicon.forms.caption).map((word) => [word, 0.3] as const),
  ...list(lexicon.forms.notation).map((word) => [word, 0.42] as const),
]);
const CARRIERS = setOf(lexicon.forms.carrier);
const UNIT_WEIGHT = 0.3;

/** Every single word that the lexicon knows, for finding stems and taking compounds apart. */
export const KNOWN_WORDS: ReadonlySet<string> = new Set(
  [CANONICAL.keys(), RELATED.keys(), OPPOSITES.keys(), FORM_WEIGHTS.keys(), QUALIFIERS, WRAPPERS, UNITS, FILLERS]
    .flatMap((words) => [...words])
    .concat([...ID_WORDS, ...MONEY_WORDS], list(lexicon.plain))
    .flatMap((entry) => entry.split(' ')),
);

export function weightOf(word: string): number {
  return FORM_WEIGHTS.get(word) ?? (UNITS.has(word) || word.length === 1 ? UNIT_WEIGHT : 1);
}

/** Whether the word says how a thing is given (`id`, `name`, `time`) and not which thing it is. */
export function isForm(word: string): boolean {
  return FORM_WEIGHTS.has(word);
}

/** Whether the word adds nothing beside the others: `value` beside any, `type` beside `event`. */
export function isImplied(word: string, others: readonly string[]): boolean {
  return CARRIERS.has(word) || others.some((other) => IMPLIED.get(word)?.has(other));
}

/** Whether adding the word to a name makes it the name of something else: `refunded`, `previous`, `billing`. */
export function isQualifier(word: string): boolean {
  return !isForm(word) && (QUALIFIERS.has(word) || OPPOSITES.has(word) || /^\d+$/.test(word));
}
