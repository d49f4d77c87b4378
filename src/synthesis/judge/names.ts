import { isEssential, type Need } from '../match/need.js';
import type { Fit } from '../match/rank.js';
import type { Likeness } from '../words/compare.js';
import { isForm, isQualifier, SYNONYMS, TIME_WORDS, UNITS } from '../words/lexicon.js';
import { type Nature, natureOf } from '../words/nature.js';
import { type Finding, finding, GRADE, quoted } from './finding.js';

/** The words of form that a name of each nature may gain or lose and still name the same thing. */
const HARMLESS_FORMS: Readonly<Record<Nature, readonly string[]>> = {
  id: ['id', 'number', 'code'],
  time: ['time', 'date', 'on', 'iso', 'utc', 'epoch', 'unix'],
  money: ['amount'],
  quantity: ['count', 'number', 'amount'],
  flag: ['flag'],
  text: ['name', 'text'],
};

/** An id stays an id when the contract calls it `customer` and the sender `customer_id`. */
export function natureOfNeed({ target, previous }: Need): Nature {
  if (previous === undefined || (target.nature !== 'text' && target.nature !== 'quantity')) return target.nature;
  return natureOf(previous.name, target.types);
}

/** What the source's own key says. A finding of the grade `likely` stands only if the source has no rival. */
export function judgeName(need: Need, fit: Fit): Finding {
  const { toPrevious, toTarget, opposites } = fit;
  const say = (words: readonly string[]): string => quoted(words, fit.source.node.path, need.previous?.then.path);
  if (opposites)
    return finding('contradicted', `Its name says ${say([opposites[1]])} where ${say([opposites[0]])} is wanted.`);
  if (toPrevious === undefined) return judgeLikeness(need, fit, toTarget, "the target's", say);

  const byPrevious = judgeLikeness(need, fit, toPrevious, "the old source's", say);
  const byTarget = judgeLikeness(need, fit, toTarget, "the target's", say);
  const losesMeaning = toPrevious.missing.some(isQualifier) || natureOfNeed(need) === 'flag';
  const swapsId =
    natureOfNeed(need) === 'id' && (toPrevious.swaps.length > 0 || toPrevious.missing.some((word) => !isForm(word)));
  if (byPrevious.confidence >= GRADE.likely || byTarget.confidence < GRADE.sameThing || losesMeaning || swapsId) {
    return byPrevious;
  }
  return finding('likely', "It has the target's own name, though not the old source's.");
}

function judgeLikeness(
  need: Need,
  fit: Fit,
  likeness: Likeness,
  whose: string,
  say: (words: readonly string[]) => string,
): Finding {
  if (likeness.score === 0) return finding('guess', `Its name has nothing in common with ${whose}.`);
  const nature = natureOfNeed(need);
  const isHarmless = (word: string): boolean => HARMLESS_FORMS[nature].includes(word);
  // Units have a check of their own.
  const counts = (word: string): boolean => !(UNITS.has(word) && nature !== 'text' && nature !== 'id');
  const [missing, extra] = [likeness.missing.filter(counts), likeness.extra.filter(counts)];
  const swaps = likeness.swaps.filter((pair) => !(nature === 'time' && pair.every(isHarmless)));
  const differences = [...missing, ...extra];
  const isOneSided = missing.length === 0 || extra.length === 0;
  const difference = [
    ...swaps.map(([wanted, offered]) => `has ${say([offered])} for ${say([wanted])}`),
    ...(missing.length > 0 ? [`lacks ${say(missing)}`] : []),
    ...(extra.length > 0 ? [`adds ${say(extra)}`] : []),
  ].join(' and ');
  const described = `Beside ${whose} name, it ${difference}`;

  if (differences.length === 0 && swaps.length === 0)
    return finding('sameWords', `Its name has the same words as ${whose}.`);
  // A bare `customer` may be a name, an id or an address. Only an earlier rule's values can tell which.
  const isFormal = isOneSided && differences.every(isHarmless);
  if (isFormal && swaps.length === 0) return finding('sameThing', `${described}, which changes no meaning.`);

  const qualifiers = differences.filter(isQualifier);
  if (qualifiers.length > 0) return finding('tossUp', `${described}, and ${say(qualifiers)} makes it another thing.`);
  const isStrict = nature === 'id' || nature === 'flag';
  if (isFormal && swaps.every(([wanted, offered]) => isSynonym(wanted, offered, nature))) {
    return isEssential(need) && nature !== 'flag'
      ? finding('likely', `${described}, a synonym.`)
      : finding('plausible', `${described}. A synonym is not enough for a flag or an optional target.`);
  }
  if (
    swaps.length === 0 &&
    isOneSided &&
    !isStrict &&
    replacesInPlace(
      need,
      fit,
      likeness,
      differences.filter((word) => !isHarmless(word)),
    )
  ) {
    return finding('likely', `${described}, and it appeared just where the old source vanished.`);
  }
  return finding(likeness.score >= 0.6 ? 'plausible' : 'guess', `${described}.`);
}

/** One id or time in the place of another is the commonest way to be wrong, so no synonym will do for their forms. */
function isSynonym(wanted: string, offered: string, nature: Nature): boolean {
  if (nature === 'id' && isForm(wanted)) return false;
  return SYNONYMS.get(wanted)?.has(offered) === true && !TIME_WORDS.has(wanted);
}

/** A key that was only shortened or lengthened, by words of substance, in the object that the old one left. */
function replacesInPlace({ state, previous }: Need, fit: Fit, likeness: Likeness, words: readonly string[]): boolean {
  if (state !== 'removed' || previous === undefined || likeness !== fit.toPrevious) return false;
  const keepsHead = !likeness.missing.includes(previous.name.leaf.at(-1) ?? '');
  return fit.source.holder === previous.holder && keepsHead && !words.some(isForm);
}
