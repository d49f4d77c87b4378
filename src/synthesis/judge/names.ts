import { isEssential, isList, type Job, type Need, natureOfNeed } from '../match/need.js';
import type { Fit } from '../match/rank.js';
import type { Likeness } from '../words/compare.js';
import { ENTITIES, ID_WORDS, isForm, isQualifier, SUBJECTS, SYNONYMS, TIME_WORDS, UNITS } from '../words/lexicon.js';
import { headOf, type Name } from '../words/name.js';
import type { Nature } from '../words/nature.js';
import { isVariant } from '../words/spelling.js';
import { renamedAlike } from './company.js';
import { type Finding, finding, GRADE, quoted } from './finding.js';

const TIME_FORMS = ['time', 'date', 'on', 'iso', 'utc', 'epoch', 'unix'];

/** The words of form that a name of each nature may gain or lose and still name the same thing. */
const HARMLESS_FORMS: Readonly<Record<Nature, readonly string[]>> = {
  id: ['id', 'number', 'code'],
  time: TIME_FORMS,
  money: ['amount'],
  quantity: ['count', 'number', 'amount'],
  flag: ['flag', 'enable'],
  text: ['name', 'text'],
};

/** A name that differs from the wanted one in words of substance is a guess below this likeness. */
const PLAUSIBLE_LIKENESS = 0.6;

/** How a source's name differs from a wanted one, leaving out units and harmless forms. */
interface Difference {
  readonly job: Job;
  readonly need: Need;
  readonly fit: Fit;
  readonly wanted: Name;
  readonly nature: Nature;
  readonly missing: readonly string[];
  readonly extra: readonly string[];
  readonly swaps: Likeness['swaps'];
}

/** The accounts under which a name that differs is still `likely` the same thing. Each gives its reason if it holds. */
const ACCOUNTS: readonly ((difference: Difference) => string | false)[] = [
  bySpelling,
  bySynonym,
  byTopic,
  bySubject,
  byShortening,
  bySiblings,
];

/** What the source's own key says. A finding of the grade `likely` stands only if the source has no rival. */
export function judgeName(job: Job, need: Need, fit: Fit): Finding {
  const { toPrevious, toTarget, opposites } = fit;
  const say = (word: string): string => quoted([word], fit.source.node.path, need.previous?.then.path);
  if (opposites)
    return finding('contradicted', `Its name says ${say(opposites[1])} where ${say(opposites[0])} is wanted.`);
  const byTarget = judgeLikeness(job, need, fit, need.target.name, toTarget);
  if (toPrevious === undefined || need.previous === undefined) return byTarget;

  const byPrevious = judgeLikeness(job, need, fit, need.previous.name, toPrevious);
  if (byPrevious.confidence >= GRADE.likely || byTarget.confidence < GRADE.sameThing) return byPrevious;
  // The sender's word may have been more exact than the contract's: `net_amount` for `amount`, `order_number` for `orderId`.
  const isVague = fit.source.name.leaf.every(isForm) && toPrevious.missing.some((word) => !isForm(word));
  const swapsId = toPrevious.swaps.some((pair) => pair.every((word) => ID_WORDS.has(word) || word === 'number'));
  const isNarrowed = toPrevious.missing.some(isQualifier) && (toPrevious.score > 0 || natureOfNeed(need) === 'money');
  return isVague || swapsId || isNarrowed
    ? byPrevious
    : finding('likely', "It has the target's own name, though not the old source's.");
}

function judgeLikeness(job: Job, need: Need, fit: Fit, wanted: Name, likeness: Likeness): Finding {
  const whose = wanted === need.target.name ? "the target's" : "the old source's";
  if (likeness.score === 0) return finding('guess', `Its name has nothing in common with ${whose}.`);
  const say = (words: readonly string[]): string => quoted(words, fit.source.node.path, need.previous?.then.path);
  const changes = [
    ...likeness.swaps.map(([word, other]) => `has ${say([other])} for ${say([word])}`),
    ...(likeness.missing.length > 0 ? [`lacks ${say(likeness.missing)}`] : []),
    ...(likeness.extra.length > 0 ? [`adds ${say(likeness.extra)}`] : []),
  ];
  if (changes.length === 0) return finding('sameWords', `Its name has the same words as ${whose}.`);

  const described = `Beside ${whose} name, it ${changes.join(' and ')}`;
  const difference = { job, need, fit, wanted, ...substanceOf(need, wanted, likeness) };
  const { missing, extra, swaps } = difference;
  if (missing.length + extra.length + swaps.length === 0)
    return finding('sameThing', `${described}, which changes no meaning.`);
  const qualifiers = [...missing, ...extra].filter((word) => isQualifier(word) && !job.topic.includes(word));
  if (qualifiers.length > 0) return finding('tossUp', `${described}, and ${say(qualifiers)} makes it another thing.`);
  for (const account of ACCOUNTS) {
    const reason = account(difference);
    if (reason) return finding('likely', `${described}, ${reason}.`);
  }
  return finding(likeness.score >= PLAUSIBLE_LIKENESS ? 'plausible' : 'guess', `${described}.`);
}

function substanceOf(
  need: Need,
  wanted: Name,
  likeness: Likeness,
): Pick<Difference, 'nature' | keyof Omit<Likeness, 'score'>> {
  const nature = natureOfNeed(need);
  const isHarmless = (word: string): boolean =>
    HARMLESS_FORMS[nature].includes(word) ||
    (nature === 'text' && !wanted.leaf.some(isForm) && TIME_FORMS.includes(word));
  // Units have a check of their own.
  const isUnit = (word: string): boolean => UNITS.has(word) && nature !== 'text' && nature !== 'id';
  const [missing, extra] = [likeness.missing, likeness.extra].map((words) => words.filter((word) => !isUnit(word))) as [
    string[],
    string[],
  ];
  // One form in the place of another, as a code for a name, is no mere gain or loss.
  const isOneSided = !missing.some(isForm) || !extra.some(isForm);
  const counts = (word: string): boolean => !(isOneSided && isHarmless(word));
  const swaps = likeness.swaps.filter((pair) => !(nature === 'time' && pair.every(isHarmless)));
  return { nature, missing: missing.filter(counts), extra: extra.filter(counts), swaps };
}

function bySpelling({ missing, extra, swaps }: Difference): string | false {
  return missing.length + extra.length === 0 && swaps.every((pair) => isVariant(...pair)) && 'another way to write it';
}

/** An optional target may simply have lost its source, so it takes no synonym unattended. */
function bySynonym({ need, nature, missing, extra, swaps }: Difference): string | false {
  // One id or time in the place of another is the commonest way to be wrong, so no synonym will do for their forms.
  const isSynonym = ([word, other]: readonly [string, string]): boolean =>
    isVariant(word, other) ||
    (SYNONYMS.get(word)?.has(other) === true && !TIME_WORDS.has(word) && !(nature === 'id' && isForm(word)));
  return (
    missing.length + extra.length === 0 &&
    swaps.every(isSynonym) &&
    isEssential(need) &&
    nature !== 'flag' &&
    'a synonym'
  );
}

/** In a contract about orders, `status` is `order_status`. */
function byTopic(difference: Difference): string | false {
  const { job, need, fit, wanted, nature, missing, extra } = difference;
  const topic = job.path === '' || wanted.outer.length === 0 ? job.topic : wanted.outer;
  const words = [...missing, ...extra];
  const isHandle = words.includes('user') && wanted.leaf.includes('name');
  // A bare `id` or `time` may be the envelope's, unless it took the old source's very place.
  const mayBeEnvelopes =
    missing.length > 0 && fit.source.name.leaf.every(isForm) && (nature === 'id' || nature === 'time');
  return (
    isOneSided(difference) &&
    need.target.name.context.length === 0 &&
    words.every((word) => topic.includes(word) && (nature !== 'money' || ENTITIES.has(word))) &&
    !isHandle &&
    (!mayBeEnvelopes || isInPlace(difference)) &&
    'which only says what the record is'
  );
}

/** A record with one e-mail address may call it `email` or `customer_email`. */
function bySubject(difference: Difference): string | false {
  const { need, fit, wanted, nature, missing, extra } = difference;
  const shorter = missing.length > 0 ? fit.source.name : wanted;
  return (
    isOneSided(difference) &&
    [...missing, ...extra].every((word) => SUBJECTS.has(word)) &&
    keepsHead(difference) &&
    !shorter.leaf.every(isForm) &&
    (nature === 'text' || nature === 'id') &&
    (isEssential(need) || isInPlace(difference)) &&
    'which only says whose it is'
  );
}

/** `profile_image_url` became `image_url`. What is left must still say what the value is, and all that the target does. */
function byShortening(difference: Difference): string | false {
  const { need, fit, nature, missing } = difference;
  const targetWords = [...need.target.name.words, ...need.target.described];
  return (
    isOneSided(difference) &&
    missing.length > 0 &&
    isInPlace(difference) &&
    keepsHead(difference) &&
    !missing.some((word) => isForm(word) || targetWords.includes(word)) &&
    !fit.source.name.leaf.every(isForm) &&
    nature !== 'id' &&
    nature !== 'flag' &&
    'and it appeared just where the old source vanished'
  );
}

/** `build_id` became `job_id` as `build_name` became `job_name`. An unrelated word may name another thing. */
function bySiblings(difference: Difference): string | false {
  const { job, need, fit, missing, extra, swaps } = difference;
  if (!isInPlace(difference) || [...missing, ...extra, ...swaps.flat()].some(isForm)) return false;
  if (missing.length > 0 && extra.length > 0) return false;
  const count = renamedAlike(job, need, fit.source);
  return count > 0 && `and ${count} of its siblings changed in the same way`;
}

function isOneSided({ missing, extra, swaps }: Difference): boolean {
  return swaps.length === 0 && (missing.length === 0 || extra.length === 0);
}

/** Whether the name is measured against the old source's, which left just where this one appeared. */
function isInPlace({ need, fit, wanted }: Difference): boolean {
  const { state, previous } = need;
  return (
    state === 'removed' &&
    wanted === previous?.name &&
    fit.isFresh &&
    fit.source.holder === previous.holder &&
    !isList(need)
  );
}

function keepsHead({ fit, wanted }: Difference): boolean {
  return headOf(wanted) === headOf(fit.source.name);
}
