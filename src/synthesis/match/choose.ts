import { groupBy, type Source } from '../paths/sources.js';
import { isSubtype, trace } from '../paths/tree.js';
import { findDouble, findUsurper } from '../repair/displaced.js';
import { isQualifier } from '../words/lexicon.js';
import { assign } from './assign.js';
import { type Candidate, CandidateSearch } from './candidates.js';
import type { Draft } from './draft.js';
import { Moves } from './moves.js';
import { hasAppeared, isEssential, isList, type Job, type Need } from './need.js';
import { type Fit, isOfOtherNature, weigh } from './rank.js';

/** A need, its candidates from the best down, and the one that it got. */
export interface Choice {
  readonly need: Need;
  readonly fits: readonly Fit[];
  readonly chosen: Fit | undefined;
  /** The object that most of its siblings are in. */
  readonly home: { readonly holder: string; readonly support: number } | undefined;
}

/** Works out the fields for the elements, if this source fed the need's list. */
export type ListDrafter = (need: Need, source: Source) => Draft | undefined;

/** The agreement of names that a candidate needs: to be a witness, and to be guessed for each kind of target. */
const NAMING = { witness: 0.7, essential: 0.2, optional: 0.45, stale: 0.6 };
/** Names that agree this nearly as well as the best are witnesses too. */
const NEARLY = 0.9;
/** The quality that a list's contents need, where its name does not convince. */
const MIN_CONTENTS = 0.3;
/** Outweighs any score, so that the exact path always wins. */
const EXACT_WORTH = 2;

/** Finds a source for every need that wants one, over the whole record at once. */
export function choose(job: Job, surveyed: readonly Need[], draftList: ListDrafter): Choice[] {
  const moves = new Moves(job, surveyed);
  const usurpers = new Map(surveyed.map((need) => [need, findUsurper(job, need)]));
  const staying = surveyed.filter((need) => need.state === 'present' && !usurpers.get(need));
  const taken = new Set(staying.flatMap(({ previous }) => previous?.path ?? []));
  for (const need of staying) if (need.previous) moves.witness(need, need.previous.holder);

  const searches = surveyed.map((need) => {
    const search = new CandidateSearch(job, need, taken);
    const named = isSearching(job, need) ? search.byName() : [];
    for (const source of witnessesAmong(job, named)) moves.witness(need, source.holder);
    return { need, search, named };
  });

  const ranked = searches.map(({ need: surveyedNeed, search, named }) => {
    const double = usurpers.get(surveyedNeed) ?? findDouble(job, surveyedNeed, moves);
    const need: Need = double ? { ...surveyedNeed, state: 'displaced' } : surveyedNeed;
    const candidates = double ? [search.compare(double)] : [...named, ...unnamed(job, need, search, moves)];
    const weighOne = weigh(job, need, moves);
    const distinct = new Map(candidates.map((candidate) => [candidate.source, candidate]));
    const fits = [...distinct.values()].map((candidate) => weighOne(candidate, draftList(need, candidate.source)));
    return { need, home: moves.home(need), fits: fits.sort((a, b) => b.score - a.score) };
  });

  // Fields that shared a source may share its successor.
  const sharers = groupBy(ranked, ({ need }) => [need.previous?.path ?? `contract:${need.target.pointer}`]);
  const won = assign(
    ranked.map((entry) => {
      const { need, fits } = entry;
      const copy = Math.max(0, sharers.get(need.previous?.path ?? '')?.indexOf(entry) ?? 0);
      const worth = (fit: Fit): number => (isExact(need, fit) ? EXACT_WORTH : fit.score ** 2);
      const offers = fits.filter((fit) => isWorthGuessing(need, fit, fits));
      return offers.map((fit) => ({ lot: `${copy}${fit.source.path}`, worth: worth(fit), fit }));
    }),
  );
  return ranked.map((entry, at) => ({ ...entry, chosen: won[at]?.fit }));
}

export function isExact({ state }: Need, { isSamePath }: Fit): boolean {
  return isSamePath && (state === 'unmatched' || state === 'unfilled');
}

function isSearching({ record }: Job, { state, target, previous }: Need): boolean {
  if (state === 'present' || state === 'unobserved') return false;
  if (previous !== undefined) return true;
  // A target whose own path lies under a null is null too, and borrows nothing from its neighbours.
  const { outcome, last, path } = trace(record, target.pointer);
  return outcome !== 'empty' || last.path === path;
}

/** The new paths that could well be a need's source by their names alone. */
function witnessesAmong(job: Job, named: readonly Candidate[]): Source[] {
  const likely = named.filter(
    ({ source, naming, opposites }) => naming >= NAMING.witness && !opposites && hasAppeared(job, source),
  );
  const leastLost = Math.min(...likely.map(({ setting }) => setting.lost.length));
  const best = Math.max(...likely.map(({ naming }) => naming));
  return likely
    .filter(({ setting, naming }) => setting.lost.length === leastLost && naming >= best * NEARLY)
    .map(({ source }) => source);
}

/** The candidates that no name points to: any list for a list, and what stands where the source is missed. */
function unnamed(job: Job, need: Need, search: CandidateSearch, moves: Moves): Candidate[] {
  const { state, target, previous } = need;
  if (state === 'emptied' || !isSearching(job, need)) return [];
  if (isList(need)) return search.lists();
  if (state !== 'removed' && !(state === 'unmatched' && isEssential(need))) return [];
  const homes = [moves.home(need), isEssential(need) ? moves.home({ target, state }) : undefined];
  return search.newcomers([previous, ...homes].flatMap((place) => place?.holder ?? []));
}

function isWorthGuessing(need: Need, fit: Fit, fits: readonly Fit[]): boolean {
  const { naming, inner, opposites, isFresh, isSpokenFor, isSamePath, toPrevious, toTarget, setting, source } = fit;
  if (isSamePath || need.state === 'displaced') return true;
  const { missing, extra, swaps } = toPrevious ?? toTarget;
  const strangers = setting.strangers.filter((word) => !swaps.some(([, other]) => other === word));
  const isSomethingElse = opposites !== undefined || isSpokenFor || [...extra, ...strangers].some(isQualifier);
  if (need.state === 'emptied') {
    const isBeside = setting.strangers.length === 0 && setting.lost.length === 0;
    return isBeside && missing.length === 0 && !isSomethingElse && naming >= (isFresh ? NAMING.stale : 0.9);
  }
  if (!isFresh) return naming >= NAMING.stale && (isEssential(need) || (!isSomethingElse && missing.length === 0));
  if (inner && inner.quality >= MIN_CONTENTS) return isEssential(need) || !isSomethingElse;
  if (isEssential(need))
    return need.state === 'removed' || naming >= NAMING.essential || source.nature === need.target.nature;
  if (opposites !== undefined || isSpokenFor || (!inner && isOfOtherNature(need, source))) return false;
  if (source.node.types.length === 0) return missing.length === 0 && extra.length === 0 && !isSomethingElse;
  if (need.state === 'unfilled' && isSomethingElse) return false;
  const hasOtherType = need.previous?.types.length && !isSubtype(source.node.types, need.previous.types);
  if (
    need.state === 'removed' &&
    source.holder !== need.previous?.holder &&
    (isSomethingElse || (hasOtherType && missing.length > 0))
  )
    return false;
  const isNewcomer = (other: Fit): boolean => other.isFresh && other.source.holder === need.previous?.holder;
  const isOnlyNewcomer = need.state === 'removed' && isNewcomer(fit) && fits.filter(isNewcomer).length === 1;
  return naming >= NAMING.optional || isOnlyNewcomer;
}
