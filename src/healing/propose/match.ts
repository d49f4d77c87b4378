// The second step. Each slot's candidates are put in order by name, place, type and values, and the best is taken if it
// convinces. All of this is guessing: what may activate without evidence is for doubts.ts to say.
import { typesOf } from '../../contract/contract.js';
import { segmentsOf, WILDCARD } from '../../json/pointer.js';
import { isConverted, nodeOf, readsOf } from '../../mapping/nodes.js';
import { VARIANTS, WRAPPERS } from './lexicon.js';
import {
  addedWords,
  isQualified,
  likenessOf,
  meaningOf,
  type Name,
  type Nature,
  nameOf,
  natureOf,
  relationOf,
  sharesPart,
} from './names.js';
import type { Relation } from './proposal.js';
import {
  canTake,
  entersList,
  groupBy,
  isEnvelope,
  isOtherOldKey,
  newcomersIn,
  type Slot,
  type Survey,
  sampleAt,
} from './slots.js';
import { elementsAt, holderOf, isScalar, isSubtype, type Source, sourcesOf, textsOf, trace } from './sources.js';
import { isNative } from './targets.js';

export interface Match {
  readonly slot: Slot;
  /** The object that most of the slot's siblings are in now. */
  readonly home: string | undefined;
  /** Best first. */
  readonly candidates: readonly Fit[];
  readonly chosen?: Fit;
}

/** How well a source fits a slot. */
export interface Fit {
  readonly source: Source;
  readonly relation: Relation;
  /** How alike the names are, from 0 to 1. */
  readonly likeness: number;
  /** The likeness, weighed by place, type and values. */
  readonly score: number;
}

/** From this likeness on, a name is close enough to count where it has no other support. */
const CLOSE = 0.6;
/** From this one on, a new key may be the successor of the one beside it. */
const ALIKE = 0.45;
/** The score from which a candidate convinces. For a required target, any value among its siblings is worth a guess. */
const CONVINCING = { atHome: 0.1, needed: 0.18, optional: 0.4 };
/** What is left of a score for each flaw. A `stale` source was there beside the old one. */
const LEFT = {
  nameless: 0.15,
  farAway: 0.45,
  stale: 0.6,
  otherOldKey: 0.45,
  otherType: 0.8,
  otherThing: 0.6,
  unlikePast: 0.4,
};
/** What a score is multiplied by, for what the contract says of the source's values. */
const VALUES = { listed: 2.5, asDescribed: 1.25, strange: 0.5, invalid: 0.15 };
/** For a list, the share of its score that its members earn. */
const MEMBERS = 0.65;
/** Senders choose how large a shape is, so the work on one slot is bounded. */
const MAX = { alwaysCompared: 150, compared: 600, values: 10, namesakes: 8 };

/** Of equals, the shorter path is the plainer name. */
const byScore = (a: Fit, b: Fit): number => b.score - a.score || a.source.local.length - b.source.local.length;

/** Gives each slot at most one source, and each source to one slot, the surest pairs first. */
export function match(survey: Survey): Match[] {
  const poolOf = poolsIn(survey);
  const named = new Map(survey.slots.map((slot) => [slot, compareNames(survey, slot, poolOf(slot))]));
  const homeOf = homesIn(survey, named);
  const ranked = [...named].map(([slot, fits]): Match => {
    const home = homeOf(slot);
    const rival = findSuccessor(survey, slot, home);
    if (rival) return { slot: { ...slot, state: 'rivalled' }, home, candidates: [rival], chosen: rival };
    const candidates = fits.map((fit) => weigh(survey, slot, fit, home)).sort(byScore);
    const isSettled = slot.choice !== undefined || slot.inside.length > 0;
    return { slot, home, candidates, chosen: isSettled ? candidates[0] : undefined };
  });

  const chosen = new Map(ranked.map(({ slot, chosen }) => [slot, chosen]));
  const owners = new Map(ranked.map(({ slot, chosen }) => [chosen?.source, slot]));
  // Fields that shared a source may share its successor.
  const isFree = (slot: Slot, { source }: Fit): boolean => (owners.get(source) ?? slot).own === slot.own;
  const pairs = ranked.flatMap((each) =>
    each.candidates.filter((fit) => convinces(survey, each, fit)).map((fit) => ({ ...each, fit })),
  );
  for (const { slot, fit, candidates } of pairs.sort((a, b) => byScore(a.fit, b.fit))) {
    if (chosen.get(slot) || !isFree(slot, fit)) continue;
    // Of two values with no like name, neither is taken by chance.
    const isAsGood = (other: Fit): boolean => other !== fit && other.score >= fit.score && isFree(slot, other);
    if (fit.likeness === 0 && candidates.some(isAsGood)) continue;
    chosen.set(slot, fit);
    owners.set(fit.source, slot);
  }
  return ranked.map((each) => ({ ...each, chosen: chosen.get(each.slot) }));
}

// Which sources are compared

function poolsIn({ slots, sources, named, added, topic, before, record }: Survey): (slot: Slot) => Source[] {
  // A source at a slot's own path is no other's. A first one counts so only if few values lie in unknown objects, since
  // it may otherwise be the envelope's.
  const holders = new Set(slots.map(({ holder }) => holder));
  const isBare = [...added].flatMap(([holder, inIt]) => (holders.has(holder) ? [] : inIt)).length < sources.size / 10;
  const hasOwn = (slot: Slot): boolean => {
    const { state, previous, choice, isList } = slot;
    if (previous) return state === 'kept' && (choice ?? previous.old.path) === previous.old.path;
    const own = sources.get(slot.own);
    return state === 'unmapped' && isBare && !isList && !!own?.hasNewValue && canTake(slot, own);
  };
  const taken = new Set(slots.filter(hasOwn).map(({ own }) => own));
  const free = [...sources.values()].filter((source) => !taken.has(source.local) && !named.has(source));
  const news = free.filter(({ hasNewValue }) => hasNewValue).slice(0, MAX.compared);

  // In a large record, new sources that say the same thing leave no need to compare the others.
  const indexes = new Map<Nature, Map<string, Source[]>>();
  const narrow = ({ previous, target, nature }: Slot): Source[] => {
    const keyOf = ({ name }: { name: Name }): string => meaningOf(name, nature, topic).toSorted().join();
    const index = indexes.get(nature) ?? groupBy(free, keyOf);
    indexes.set(nature, index);
    const same = index.get(keyOf(previous ?? target))?.slice(0, MAX.compared) ?? [];
    if (same.some(({ hasNewValue, local }) => hasNewValue && local !== target.pointer)) return same;
    return free.length <= MAX.compared ? free : [...new Set([...same, ...news])];
  };

  return (slot) => {
    const { target, previous, state, choice, inside } = slot;
    if (previous && choice === previous.old.path && state !== 'retyped') return [];
    if (choice !== undefined) return [...sources.values()].filter((it) => it.path === choice && canTake(slot, it));
    if (!previous && hasOwn(slot)) return [sources.get(slot.own) ?? []].flat();

    // A list must hold the sources that were chosen for its members.
    const holdsChoices = (list: string): boolean => inside.every((it) => it.startsWith(`${list}/${WILDCARD}`));
    if (state === 'kept' && (!previous || holdsChoices(previous.now.path))) return [];
    // A target whose own path lies under a null is null too, and borrows nothing from its neighbours.
    const { outcome, last, path } = trace(record, target.pointer);
    if (!previous && outcome === 'empty' && last.path !== path) return [];

    // A source that is null, or was never there, has a successor only among what is new or beside it.
    const isQuiet = before !== undefined && (state === 'emptied' || state === 'unmapped');
    const isEligible = (it: Source): boolean => !isQuiet || it.hasNewValue || it.holder === slot.holder;
    const eligible = isQuiet ? free.filter(isEligible) : free;
    const pool = eligible.length > MAX.alwaysCompared ? narrow(slot).filter(isEligible) : eligible;
    const own = [slot.own, target.pointer]
      .flatMap((local) => (taken.has(local) && local !== slot.own ? [] : (sources.get(local) ?? [])))
      .filter((it) => named.has(it));
    return [...new Set([...own, ...pool])].filter((it) => canTake(slot, it) && holdsChoices(it.path));
  };
}

/** A source that is still there may have lost its meaning to a new one, which is then the only candidate. */
function findSuccessor(survey: Survey, slot: Slot, home: string | undefined): Fit | undefined {
  const { previous, state, nature, holder, target } = slot;
  const isThere = state === 'kept' || state === 'retyped';
  if (!isThere || slot.choice !== undefined || !previous?.types.length) return undefined;
  const inner = home?.startsWith(`${holder}/`) ? (survey.added.get(home) ?? []) : [];
  const others = [...inner, ...newcomersIn(survey, holder)].filter(
    (source) => !survey.named.has(source) && canTake(slot, source),
  );
  const isMoreExact = (word: string): boolean =>
    VARIANTS.has(word) || (nature === 'id' && WRAPPERS.has(word) && word !== 'event');
  return compareNames(survey, slot, others).find(({ source, likeness }) => {
    const added = addedWords(previous.name, source.name)?.filter((word) => !survey.topic.includes(word));
    // The record has moved into an envelope, which has an `id` too.
    if (source.holder !== holder) return added?.length === 0;
    if (likeness < ALIKE) return false;
    // The old key is left blank or zero beside a like name.
    const values = sampleAt(survey.options, previous.now.path);
    if (values.length > 0 && values.every((value) => value === '' || value === 0)) return true;
    // The object has lost keys and gained a better name: `entity_id` beside `id`, `gross_amount` beside `amount`.
    const isMoreLikeTarget =
      isSubtype(source.types, previous.types) &&
      sharesPart(target.name, source.name) &&
      likenessOf(target.name, source.name, []) > likenessOf(target.name, previous.name, []);
    const isBetter = added?.every(isMoreExact) || isMoreLikeTarget;
    return isBetter && [...survey.lost.values()].flat().some((old) => old.holder === holder);
  });
}

// Their order

/** A relation is to the old source's name, which is the sender's own word for the thing, or else to the contract's. */
function compareNames({ topic }: Survey, { target, previous, nature }: Slot, sources: readonly Source[]): Fit[] {
  const expected = [...topic, ...target.described, ...target.name.words, ...(previous?.name.words ?? [])];
  // A `customer` that has become an object was its id. A contract's bare `project` is more often its name.
  if (nature === 'text' || nature === 'id') expected.push(previous || nature === 'id' ? 'id' : 'name');
  return sources.map((source) => {
    const toTarget = Math.max(...target.names.map((name) => likenessOf(name, source.name, expected)));
    const toPrevious = previous ? likenessOf(previous.name, source.name, expected) : toTarget;
    const likeness = 0.8 * Math.max(toPrevious, toTarget) + 0.2 * Math.min(toPrevious, toTarget);
    const relation = relationOf(previous ? [previous.name] : target.names, source.name, nature, topic);
    return { source, relation, likeness: Math.max(likeness, relation === 'same' ? 0.9 : 0), score: likeness };
  });
}

/** Senders move fields together, so each key votes for the object that it seems to be in now. */
function homesIn(survey: Survey, named: ReadonlyMap<Slot, readonly Fit[]>): (slot: Slot) => string | undefined {
  /** For each old object, the objects that its keys are in now, with those keys. */
  const votes = new Map<string, Map<string, Set<string>>>();
  const vote = (key: string, { holder }: Source): void => {
    const places = votes.get(holderOf(key)) ?? new Map<string, Set<string>>();
    votes.set(holderOf(key), places.set(holder, (places.get(holder) ?? new Set<string>()).add(key)));
  };
  for (const source of survey.sources.values()) if (!source.isNew && source.local !== '') vote(source.local, source);
  const news = groupBy(survey.sources.values(), ({ isNew, name }) => isNew && name.signature);
  for (const { local, name } of [...survey.lost.values()].flat()) {
    // A key that occurs in many places, as `id` does, says nothing of where its siblings went.
    const namesakes = news.get(name.signature) ?? [];
    if (namesakes.length <= MAX.namesakes) for (const source of namesakes) vote(local, source);
  }
  for (const [{ own }, fits] of named) {
    const best = Math.max(CLOSE, ...fits.map(({ likeness }) => likeness));
    for (const { source, likeness } of fits) if (likeness >= best && source.isNew) vote(own, source);
  }
  return ({ holder, own, previous }) => {
    // The contract's objects say nothing of the places in a rule's shape.
    const places = previous || !survey.before ? [...(votes.get(holder) ?? [])] : [];
    const counts = places.map(([place, keys]) => ({ place, count: keys.size - Number(keys.has(own)) }));
    // An envelope wins a tie, so that it is rather suspected than missed.
    const rank = ({ place, count }: (typeof counts)[number]): number => count + Number(isEnvelope(survey, place)) / 2;
    return counts.filter(({ count }) => count > 0).sort((a, b) => rank(b) - rank(a))[0]?.place;
  };
}

function weigh(survey: Survey, slot: Slot, fit: Fit, home = slot.holder): Fit {
  const { source, likeness, relation } = fit;
  const { target, previous, holder, nature } = slot;
  const between = (least: number, share: number): number => least + (1 - least) * share;
  const nearness = Math.max(nearnessOf(home, source.holder), 0.6 * nearnessOf(holder, source.holder));
  const hasType = previous?.types.length
    ? isSubtype(source.types, previous.types)
    : isNative(source.types, target.types);
  const past = previous && survey.options.resemblance?.(previous.old.path, source.path);
  const isStale = !source.isNew && !source.hasNewValue && source.local !== slot.own;
  // A `total` or a `created_at` is no street, and an `amount_refunded` is not the `amount`.
  const isOtherThing =
    (nature === 'text' && ['money', 'time'].includes(natureOf(source.name, []))) ||
    [previous ?? target, target].every(({ name }) => isQualified(name, source.name));
  const values = byValues(slot, textsOf(sampleAt(survey.options, source.path, MAX.values)));
  const score =
    between(LEFT.nameless, likeness) *
    between(LEFT.farAway, nearness) *
    (hasType ? 1 : LEFT.otherType) *
    (isOtherThing ? LEFT.otherThing : 1) *
    // A bad value under the right name is no reason to look for another source, which might get round a limit.
    (relation === 'same' ? Math.max(values, 1) : values) *
    // The closer the name, the less it matters that the values look different: ids often take a new form.
    (past === undefined ? 1 : between(LEFT.unlikePast + 0.3 * likeness, 2 * past)) *
    (isStale ? LEFT.stale : 1) *
    (isOtherOldKey(survey, slot, source) ? LEFT.otherOldKey : 1);
  return slot.isList ? weighList(survey, slot, { ...fit, score }) : { ...fit, score };
}

/** From 0 to 1. Each level between two objects takes 30%. */
function nearnessOf(first: string, second: string): number {
  const [a = [], b = []] = [first, second].map((path) => segmentsOf(path).filter((segment) => segment !== WILDCARD));
  const parting = a.findIndex((segment, at) => segment !== b[at]);
  return 0.7 ** (a.length + b.length - 2 * (parting < 0 ? a.length : parting));
}

/** What the contract alone says of a source's values. Comparing them with the past is evidence. */
function byValues({ target, field }: Slot, texts: readonly string[]): number {
  if (texts.length === 0 || (field && isConverted(field))) return 1;
  const most = (is: (text: string) => boolean): boolean => texts.filter(is).length >= texts.length / 2;
  const { types, look, schema } = target;
  const { enum: listed, minimum = -Infinity, maximum = Infinity } = schema;
  if (listed) return most((text) => listed.map(String).includes(text)) ? VALUES.listed : VALUES.invalid;
  const isFlag = (text: string): boolean => /^(?:true|false|yes|no|[01yn])$/i.test(text);
  const isNumber = (text: string): boolean =>
    !/\p{L}{2}|\d[-:/]\d|^\p{L}$/u.test(text) && !(Number(text) < minimum || Number(text) > maximum);
  if (!isNative(['STR'], types) && !most(types.includes('boolean') ? isFlag : isNumber)) return VALUES.invalid;
  if (!look || look.word === 'id') return 1;
  return most((text) => look.has.test(text)) ? VALUES.asDescribed : VALUES.strange;
}

/** A list is known by its members' names, in the contract or in the rule, more than by its own. */
function weighList({ topic }: Survey, { target, previous, field }: Slot, fit: Fit): Fit {
  const { source, relation, likeness, score } = fit;
  const offered = [...sourcesOf(elementsAt(source.path, source)).values()]
    .filter(({ types, lists }) => lists === 0 && types.every(isScalar))
    .slice(0, MAX.compared);
  const expected = [...topic, ...target.name.key, ...source.name.key];
  const bestFor = (name: Name): number => Math.max(0, ...offered.map((it) => likenessOf(name, it.name, expected)));
  const shareFound = (names: readonly Name[]): number => names.reduce((sum, it) => sum + bestFor(it) / names.length, 0);
  const node = field && nodeOf(field);
  const read = node?.kind === 'list' ? readsOf(node.members).map(({ path }) => nameOf(path)) : [];
  const found = Math.max(shareFound(target.members?.map(({ name }) => name) ?? []), shareFound(read));
  // A list with no name of its own, such as a table's rows or `data`, is whatever its elements are.
  const words = [...source.name.words, ...(previous?.name.words ?? [])];
  const isUnnamed = words.every((word) => WRAPPERS.has(word) || word === 'item');
  return {
    source,
    relation: isUnnamed && found > 0 ? 'same' : relation,
    likeness: Math.max(likeness, found),
    score: MEMBERS * found + (1 - MEMBERS) * score,
  };
}

// Whether the best convinces

function convinces(survey: Survey, { slot, home }: Match, fit: Fit): boolean {
  const { state, isNeeded } = slot;
  const { source, relation, likeness, score } = fit;
  if (state === 'emptied' || (state === 'unmapped' && survey.before && !isNeeded)) return takesOver(survey, slot, fit);
  if (source.types.length === 0) return relation === 'same';
  // Senders keep an old key beside its successor for a time, and then drop that one key.
  if (!source.hasNewValue && !isNeeded)
    return likeness >= CLOSE && isWhole(slot, source) && (relation === 'same' || survey.lost.size === 1);
  const isAtHome = source.holder === home || (state === 'gone' && source.holder === slot.holder);
  const whenNeeded = isAtHome ? CONVINCING.atHome : CONVINCING.needed;
  return relation === 'same' || score >= (isNeeded ? whenNeeded : CONVINCING.optional);
}

/** Nothing is amiss when a source is null, or an optional target has none. So only a close name can take it over. */
function takesOver(survey: Survey, slot: Slot, { source, relation, likeness }: Fit): boolean {
  const { state, previous, target } = slot;
  const { hasNewValue, isNew, holder, name, local } = source;
  if (previous && !isWhole(slot, source)) return false;
  if (state === 'unmapped') {
    // A rule that saw a value and left it unread meant to.
    if (hasNewValue) return likeness >= CLOSE && !isOtherOldKey(survey, slot, source);
    return isNew && local === slot.own && typesOf(target.schema).includes('null');
  }
  if (source.types.length === 0 || local === slot.own) return false;
  if (holder === slot.holder) return hasNewValue ? likeness >= CLOSE : relation === 'same';
  // Elsewhere it has the old name in an object that was there before, or the target's own, telling name. So a null
  // `closed_at` has no successor in a new `milestone`.
  if (name.signature === previous?.name.signature) return isNew && !survey.sources.get(holder)?.hasNewValue;
  return hasNewValue && name.key.length > 1 && name.signature === target.name.signature;
}

/** One value often becomes a list of such values, and seldom a member of a list's records. */
function isWhole(slot: Slot, source: Source): boolean {
  return !entersList(slot, source) || source.local.endsWith(WILDCARD);
}
