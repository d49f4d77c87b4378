// The third step. A source activates at once only if its name says the same thing and nothing here speaks against it.
// Evidence or a person clears a doubt, and only a person a veto.
import { redactPath } from '../../json/keys.js';
import { WILDCARD } from '../../json/pointer.js';
import { isConverted } from '../../mapping/nodes.js';
import { CONVENTIONS, FORMS, MEASURES, MONEY_WORDS, PIECES, SORTS, UNITS, VARIANTS } from './lexicon.js';
import type { Fit, Match } from './match.js';
import { addedWords, isMeasured, type Name, natureOf, unitsOf } from './names.js';
import { LOOKALIKE, type Relation } from './proposal.js';
import { entersList, isEnvelope, isOtherOldKey, newcomersIn, type Slot, type Survey, sampleAt } from './slots.js';
import { isScalar, isSubtype, type Source, textsOf } from './sources.js';
import { isNative } from './targets.js';

export interface Judgement extends Match {
  /** That of the chosen source. */
  readonly relation: Relation | undefined;
  readonly doubts: readonly string[];
  readonly vetoes: readonly string[];
  /** The other paths that the doubts name. */
  readonly rivals: readonly string[];
}

/** What the matches of one record show together. */
interface Overview extends Survey {
  /** The new values that nothing reads. */
  readonly unread: ReadonlySet<Source>;
  /** Every source is at its own path. Such a sender is taken to mean what the contract does. */
  readonly usesOwnPaths: boolean;
  /** The sender's names are neither the contract's nor the old rule's, so any of them might be anything. */
  readonly isForeign: boolean;
  /** No source is at its own path. */
  readonly isWholesale: boolean;
}

/** A sentence, where it applies. */
type Reason = string | false | undefined;

/** Fewer new names than this are no wholesale change. */
const WHOLESALE = 3;
/** A sender that wrote for this contract, or only renamed a key, would not add so many values. */
const MANY_UNREAD = 8;
/** An unread value whose name is this alike may be the one that an empty target is after. */
const SUSPECT_LIKENESS = 0.35;
/** The share of the best score from which another candidate is a rival. */
const RIVAL_SHARE = { same: 0.75, other: 0.9 };
/** Among many values, a few odd ones are for validation to refuse, and say nothing of the source. */
const ODD_SHARE = 0.1;

const shown = ({ path }: { path: string }): string => redactPath(path) || 'the payload';
const said = (reasons: readonly Reason[]): string[] => reasons.filter((reason) => typeof reason === 'string');

export function judge(survey: Survey, matches: readonly Match[]): Judgement[] {
  const overview = overviewOf(survey, matches);
  return matches.map((match) => {
    const { slot, chosen } = match;
    const { previous, state, choice, target } = slot;
    const relation = chosen && (isSole(overview, slot, chosen) ? 'sole' : chosen.relation);
    const source = chosen?.source ?? (state === 'kept' && previous ? survey.sources.get(slot.own) : undefined);
    const bearing = source && findMeasure(overview, slot, source);
    // A new maximum changes nothing unless the values change too, so evidence can clear it.
    const measure = bearing?.name.key.includes('maximum') ? undefined : bearing;
    const piece = source && (findPiece(overview, slot, source) ?? (measure ? undefined : bearing));
    const rival = chosen ? findRival(overview, match, chosen) : findSuspect(overview, match);

    const ofChoice = chosen ? choiceDoubts(survey, slot, chosen.source, relation, rival) : [lossDoubt(slot, rival)];
    const double = source && findDouble(overview, match, source);
    const ofPlace =
      source &&
      (double || mayBeEnvelopes(survey, match, source)) &&
      `For ${shown(target)}, ${shown(source)} lies apart from the other sources, so it may be the envelope's.`;
    const ofReading = [
      ...(chosen ? [...changeDoubts(slot, chosen.source), ...firstSourceDoubts(overview, slot, chosen.source)] : []),
      piece &&
        `${shown(piece)} has appeared beside the source of ${shown(target)}, and may hold a part or another form of it.`,
    ];
    const isProven = choice !== undefined && !survey.options.isUnproven;
    return {
      ...match,
      relation,
      doubts: said([...(choice === undefined ? [...ofChoice, ofPlace] : []), ...(isProven ? [] : ofReading)]),
      vetoes: said([
        chosen && unitVeto(slot, chosen.source),
        measure &&
          `${shown(measure)} has appeared beside the source of ${shown(target)}, and may change how to read it.`,
      ]),
      rivals: [rival, piece, double, state === 'rivalled' ? source : undefined].flatMap((each) => each?.path ?? []),
    };
  });
}

function overviewOf(survey: Survey, matches: readonly Match[]): Overview {
  const { before, record, path, sources } = survey;
  const read = new Set(
    matches.flatMap(
      ({ slot, chosen }) => chosen?.source.local ?? (slot.state === 'kept' && slot.previous ? slot.own : []),
    ),
  );
  const isRead = (local: string): boolean =>
    read.has(local) || (local !== '' && isRead(local.slice(0, local.lastIndexOf('/'))));
  const refused = new Set(matches.flatMap(({ slot, chosen }) => (chosen || before ? [] : slot.own)));
  const unread = [...sources.values()].filter(
    (source) => source.hasNewValue && !isRead(source.local) && (!survey.named.has(source) || refused.has(source.local)),
  );
  const moved = matches.flatMap(({ slot, chosen }) =>
    chosen && chosen.source.local !== slot.own ? { slot, ...chosen } : [],
  );
  const hasManyExtras = unread.filter(({ types }) => types.some(isScalar)).length >= Math.max(MANY_UNREAD, read.size);
  const isStrange = ({ slot, source: { holder, name } }: (typeof moved)[number]): boolean =>
    slot.previous ? holder !== slot.holder : holder !== '' || name.spelling !== slot.target.name.spelling;
  return {
    ...survey,
    unread: new Set(unread),
    usesOwnPaths: moved.length === 0 && [path, `/${WILDCARD}`].includes(record.path),
    isForeign: (!before && hasManyExtras) || moved.some(isStrange),
    isWholesale: moved.length >= Math.max(WHOLESALE, read.size),
  };
}

// Is it the right source?

/** The case of SHIPRTCL's Appendix A, in which `subtotal` is the only number left for a required `amount`. */
function isSole({ isWholesale, unread }: Overview, { isNeeded }: Slot, { relation, source }: Fit): boolean {
  const isOfItsType = ({ types }: Source): boolean => types.some((marker) => source.types.includes(marker));
  return relation === 'synonym' && isWholesale && isNeeded && ![...unread].some(isOfItsType);
}

function choiceDoubts(survey: Survey, slot: Slot, source: Source, relation?: Relation, rival?: Source): Reason[] {
  const [target, offered, wanted] = [
    shown(slot.target),
    shown(source),
    slot.previous ? shown(slot.previous.old) : 'the contract',
  ];
  if (slot.state === 'rivalled')
    return [`The source of ${target} is still there, but ${offered} may now hold what it held.`];
  const isOld = source.types.length > 0 && (!source.hasNewValue || isOtherOldKey(survey, slot, source));
  return [
    relation === 'synonym' && `is named differently from ${wanted}, so it may mean something else`,
    (relation === 'part' || relation === 'fits') && `is a guess: its name does not say what ${wanted} says`,
    rival && `fits, and ${shown(rival)} fits about as well`,
    isOld && source.local !== slot.own && 'was there beside the old source, so it may mean something else',
  ].map((doubt) => doubt && `For ${target}, ${offered} ${doubt}.`);
}

/** Another source that might as well be the right one. The slot's own path, among its siblings, has none. */
function findRival(overview: Overview, { slot, candidates, home }: Match, best: Fit): Source | undefined {
  const { local, holder } = best.source;
  if (local === slot.own && holder === (home ?? holder)) return undefined;
  const isRival = ({ source, relation, score }: Fit): boolean => {
    if (source.local === slot.own) return local !== slot.own && slot.state !== 'emptied';
    const isClose = score >= best.score * RIVAL_SHARE[relation === 'same' ? 'same' : 'other'];
    const isOffered = overview.unread.has(source) && !isOtherOldKey(overview, slot, source);
    return isOffered && (isClose || source.local === slot.target.pointer);
  };
  return candidates.find(isRival)?.source;
}

/** Envelopes have an id, a type and a time of their own, so such a name counts only among its siblings. */
function mayBeEnvelopes(survey: Survey, { slot, home }: Match, { name, holder }: Source): boolean {
  if (!isGeneric(slot, name) || home === undefined || home === holder) return false;
  if (slot.state === 'kept' || slot.state === 'retyped')
    return home.startsWith(`${holder}/`) && isEnvelope(survey, home);
  return !holder.startsWith(`${home}/`) || name.parents.length === 0;
}

/** Where such a source has stayed outside the object that its siblings moved into, a value there that looks like its own. */
function findDouble({ added, unread, options }: Overview, { slot, home }: Match, source: Source): Source | undefined {
  const { state, previous } = slot;
  if (state !== 'kept' || !previous || !home?.startsWith(`${source.holder}/`) || !isGeneric(slot, source.name)) return;
  const isDouble = ({ path }: Source): boolean => (options.resemblance?.(previous.old.path, path) ?? 0) >= LOOKALIKE;
  return added.get(home)?.find((other) => unread.has(other) && isDouble(other));
}

function isGeneric({ nature, isList, target }: Slot, { key }: Name): boolean {
  return !isList && !target.name.key.includes('event') && (nature === 'time' || key.every((word) => FORMS.has(word)));
}

// Is anything lost if the target stays empty?

function lossDoubt({ state, previous, isNeeded, target }: Slot, suspect: Source | undefined): Reason {
  const subject = `The source of ${shown(target)}`;
  const isLost = state === 'gone' || state === 'retyped';
  if (isLost && previous?.now.outcome === 'found') return `${subject} now holds something that it cannot take.`;
  if (!suspect) return isLost && isNeeded && `${subject} is gone, and nothing convinces as its successor.`;
  return previous
    ? `${subject} is gone, and ${shown(suspect)} has appeared, which may be its successor.`
    : `${shown(target)} is left empty, and its value may be in a path that nothing reads, such as ${shown(suspect)}.`;
}

/** An unread value that may be the empty target's after all. */
function findSuspect(overview: Overview, { slot, candidates }: Match): Source | undefined {
  const { state, target, previous, nature } = slot;
  const { before, record, options, unread, isForeign } = overview;
  if (state !== 'gone' && before) return undefined;
  const added = new Set([...unread].filter((source) => source.isNew && !isOtherOldKey(overview, slot, source)));
  const named = candidates.find(({ source, likeness }) => likeness >= SUSPECT_LIKENESS && added.has(source));
  if (named) return named.source;
  return [...added].find((source) => {
    const { path, local, types, name, holder } = source;
    // The own path holds what the target cannot take. Only `false` means that there is none.
    if (!previous && local === slot.own) return sampleAt(options, path)[0] !== false;
    if (overview.named.has(source)) return false;
    if (!previous) return isForeign && (isNative(types, target.types) || (types.includes('STR') && !target.members));
    // A flag often becomes a word, when it needs a third value, and a number is often put in quotes.
    const isQuoted = previous.types.includes('NUM') && /^-?[\d.]+$/.test(String(sampleAt(options, path, 1)));
    const hasType = isSubtype(types, previous.types) || (types.includes('STR') && (nature === 'flag' || isQuoted));
    // Where many keys come and go, as between the kinds of one event, only the old source's neighbours are suspects.
    if (record.path + holder !== previous.now.last.path) return hasType && (isForeign || added.size <= MANY_UNREAD);
    return (
      hasType ||
      name.key.some((word) => !FORMS.has(word) && [...previous.name.words, ...target.name.key].includes(word))
    );
  });
}

// Can it be read as the old source was, or as the contract wants?

function changeDoubts(slot: Slot, source: Source): Reason[] {
  const { previous, field, nature } = slot;
  const [target, offered] = [shown(slot.target), shown(source)];
  const [before, after] = [previous?.types ?? [], source.types];
  const isRetyped = before.length > 0 && !isSubtype(after, before);
  const isRenamed = previous !== undefined && previous.name.signature !== source.name.signature;
  const known = [...(previous ?? slot.target).name.key, ...slot.target.described];
  const units = isMeasured(nature) ? unitsOf(source.name).filter((unit) => !known.includes(unit)) : [];
  return [
    entersList(slot, source) &&
      `${target} would read only the first element of a list, at ${offered}, and there may be more.`,
    isRetyped &&
      nature !== 'id' &&
      nature !== 'flag' &&
      `The source of ${target} changed type from ${before.join('|')} to ${after.join('|')}, and its unit or form may have changed with it.`,
    isMeasured(nature) && after.length > 1 && `${offered} has values of several types.`,
    units.length > 0 && `${offered} states the unit "${units.join(' ')}", which ${target} may not be in.`,
    field &&
      isConverted(field) &&
      (isRetyped || isRenamed) &&
      `${target} has a conversion that a person wrote, which may not suit its new source.`,
  ];
}

/** A target's first source has no past to be compared with, so it is held to the contract's words. */
function firstSourceDoubts(overview: Overview, slot: Slot, source: Source): Reason[] {
  const { options, sources, unread, usesOwnPaths, isForeign } = overview;
  const { target, previous, field, nature } = slot;
  if (previous?.types.length || (field && isConverted(field))) return [];
  const { types, look, described, name } = target;
  const values = sampleAt(options, source.path);
  const texts = textsOf(values);
  const count = (pattern: Pick<RegExp, 'test'>): number => texts.filter((text) => pattern.test(text)).length;

  // A count or an id has no smaller unit, and spreadsheets often write it as `3.0`.
  const isCount = nature === 'id' || name.key.includes('quantity') || name.key.includes('count');
  const mayBeScaled = nature === 'money' || !(isCount || usesOwnPaths);
  const hasDecimals = count(/\d[.,]\d\d?$/) > ODD_SHARE * texts.length && count(/\d[.,]00?$|^-?\d+$/) > 0;
  // The contract itself refuses a value outside its `enum`, and only that record.
  const odd = look && !usesOwnPaths && !target.schema.enum ? texts.length - count(look.has) : 0;
  // Many payment APIs count in cents and say so nowhere. Text is more often written for people, in major units.
  const isLarge = values.some((value) => Math.abs(Number(value)) >= (typeof value === 'string' ? 1000 : 100));
  const isWholeSum = nature === 'money' && !name.key.includes('cent') && count(/^-?\d+$/) === texts.length;
  const isPayment = (): boolean =>
    source.holder !== '' ||
    /major|decimal|cent/.test(described.join()) ||
    [...sources.values()].some((each) => each.name.key.includes('currency'));
  // A description may say that a number needs more than copying: "in grams", "net of tax".
  const unmet = described.filter(
    (word) => (UNITS.has(word) || CONVENTIONS.has(word)) && !source.name.words.includes(word),
  );
  const bearsOnSum = (other: Source): boolean =>
    other.name.key.some((word) => MONEY_WORDS.has(word) || word === 'type');

  return [
    types.includes('integer') &&
      !types.includes('number') &&
      mayBeScaled &&
      hasDecimals &&
      'is written with decimals, and the contract wants a whole number, which may count a smaller unit',
    odd > Math.max(ODD_SHARE * texts.length, Number(texts.length > 1)) &&
      `is not ${look?.called}, which the contract suggests`,
    types.includes('number') &&
      isWholeSum &&
      isLarge &&
      (!usesOwnPaths || described.includes('major')) &&
      isPayment() &&
      'is a large whole number, which may count minor units',
    isMeasured(nature) &&
      unmet.length > 0 &&
      (isForeign || [...unread].some(bearsOnSum)) &&
      `may not be what the contract describes with "${unmet.join(' ')}"`,
    nature === 'text' &&
      !isNative(source.types, types) &&
      types.join() === 'string' &&
      source.local !== slot.own &&
      'is a number, and the contract wants text',
  ].map((doubt) => doubt && `The value of ${shown(target)}, read from ${shown(source)}, ${doubt}.`);
}

/** Only a person may convert a unit. */
function unitVeto({ target, previous, nature }: Slot, source: Source): Reason {
  const [wanted, offered] = [(previous ?? target).name, source.name].map((name) => unitsOf(name).join(' '));
  if (nature === 'text' || !wanted || !offered || wanted === offered) return undefined;
  return `For ${shown(target)}, ${previous ? 'the old source' : 'the contract'} states "${wanted}" and ${shown(source)} states "${offered}".`;
}

/** A new, unread key that gives a number's unit, scale or sign: an `exponent`, a `weight_unit`, a `tax_included`. */
function findMeasure(
  overview: Overview,
  { nature, previous, target, state }: Slot,
  { holder, name }: Source,
): Source | undefined {
  // Where the rule's sample lacked the number itself, all that comes with it is new.
  if (!isMeasured(nature) || (state === 'kept' && previous?.old.outcome === 'missing')) return undefined;
  // A `discount_type`, or a `type` inside the `discount`, may say that the number is now a percentage.
  const own = [...name.key, ...(previous ?? target).name.key].filter((word) => !SORTS.has(word));
  const isItsType = ({ key, words }: Name): boolean =>
    key.some((word) => SORTS.has(word)) && own.some((word) => words.includes(word));
  // A `max_rating` gives a rating's scale, and a `max_amount` is only a limit.
  const isMeasure = (word: string): boolean => MEASURES.has(word) && !(word === 'maximum' && nature === 'money');
  return newcomersIn(overview, holder).find((other) => {
    if (!overview.unread.has(other)) return false;
    const added = other.name.key.filter((word) => !name.key.includes(word) && !FORMS.has(word) && word !== 'currency');
    if (other.types.includes('BOOL')) return nature === 'money' && added.some((word) => VARIANTS.has(word));
    return isItsType(other.name) || (added.length > 0 && added.every(isMeasure));
  });
}

/** A new, unread key that holds a piece of the value, as `last_name` does, or the whole in another form. */
function findPiece(overview: Overview, { nature, previous }: Slot, { holder, name }: Source): Source | undefined {
  const others = newcomersIn(overview, holder).filter((source) => overview.unread.has(source));
  const piece = PIECES.get(previous?.name.key.at(-1) ?? '');
  const pieces = others.filter((other) => piece?.test(other.name.key.join(' ')));
  // With both a first and a last name beside it, a `name` is still the whole.
  if (pieces.length === 1) return pieces[0];
  if (previous ? previous.name.spelling === name.spelling : nature !== 'money') return undefined;
  const isOtherForm = (other: Name): boolean =>
    addedWords(name, other)?.some((word) => VARIANTS.has(word) || UNITS.has(word)) ?? false;
  // A sum that was renamed as a `tax` appeared may no longer include it.
  const isOtherSum = (other: Name): boolean => !!previous && nature === 'money' && natureOf(other, []) === 'money';
  return others.find((other) => isOtherForm(other.name) || isOtherSum(other.name));
}
