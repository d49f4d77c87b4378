import { typeFactor } from '../paths/casts.js';
import { type Source, sourcesOf } from '../paths/sources.js';
import { isSubtype } from '../paths/tree.js';
import { allWords, nameOf } from '../words/name.js';
import type { Candidate } from './candidates.js';
import type { Draft } from './draft.js';
import type { Moves } from './moves.js';
import { isFresh, type Job, type Need } from './need.js';

/** A candidate with all the evidence on it. The score only orders candidates: `judge/` says how sure the best one is. */
export interface Fit extends Candidate {
  readonly score: number;
  /** How near it is to where the need's siblings are, from 0 to 1, and how many of them are right beside it. */
  readonly nearness: number;
  readonly support: number;
  /** Whether it is at the old path or, for a target that had none, at the target's own. */
  readonly isSamePath: boolean;
  readonly isFresh: boolean;
  /** Whether it carries on another of the old shape's keys. */
  readonly isSpokenFor: boolean;
  /** Whether it lies in a list that the old source did not. */
  readonly entersList: boolean;
  /** For a list, the fields for its elements. */
  readonly inner: Draft | undefined;
}

/** A score is the agreement of the names, times the sum of these shares, times each factor that applies. */
const SHARES = { granted: 0.4, setting: 0.28, nearness: 0.32 };
const FACTORS = {
  opposed: 0.3,
  /** It was there beside the old source, so it was something else then. */
  stale: 0.6,
  spokenFor: 0.45,
  entersList: 0.85,
  otherType: 0.85,
  alwaysNull: 0.8,
};
/** What a newcomer in the old source's place gets when its name says nothing. */
const NAMELESS = 0.18;
/** For a list, the share of its contents beside its name. */
const CONTENTS = 0.65;

export function weigh(job: Job, need: Need, moves: Moves): (candidate: Candidate, inner?: Draft) => Fit {
  const nearnessOf = moves.nearness(need);
  const samePath = need.previous?.path ?? need.target.pointer.normalize('NFC');
  return (candidate, inner) => {
    const { source, setting, opposites } = candidate;
    const evidence = {
      nearness: nearnessOf(source.holder),
      support: moves.support(need, source),
      isSamePath: source.path === samePath,
      isFresh: isFresh(job, source),
      isSpokenFor: isSpokenFor(job, need, source),
      entersList: entersList(need, source),
    };
    const named =
      need.state === 'removed' && evidence.isFresh ? NAMELESS + (1 - NAMELESS) * candidate.naming : candidate.naming;
    const score =
      (inner ? CONTENTS * inner.quality + (1 - CONTENTS) * named : named) *
      (SHARES.granted + SHARES.setting * setting.score + SHARES.nearness * evidence.nearness) *
      typeSuitability(need, source) *
      (opposites ? FACTORS.opposed : 1) *
      (evidence.isFresh || evidence.isSamePath ? 1 : FACTORS.stale) *
      (evidence.isSpokenFor ? FACTORS.spokenFor : 1) *
      (evidence.entersList ? FACTORS.entersList : 1);
    return { ...candidate, ...evidence, inner, score };
  };
}

function typeSuitability({ target, field, previous }: Need, { node }: Source): number {
  if (node.types.length === 0) return FACTORS.alwaysNull;
  if (!previous?.types.length) return field?.enum || field?.time ? 1 : typeFactor(target, node);
  return isSubtype(node.types, previous.types) ? 1 : FACTORS.otherType * (typeFactor(target, node) || 1);
}

function isSpokenFor({ before, record }: Job, { previous }: Need, source: Source): boolean {
  if (before === undefined) return false;
  const [old, current] = [sourcesOf(before.record), sourcesOf(record)];
  const namesakes = old.bySignature.get(source.signature) ?? [];
  if (namesakes.some(({ path }) => path === previous?.path)) return false;
  return namesakes.some(
    ({ path, holder, node }) =>
      node.types.length > 0 &&
      !previous?.path.startsWith(`${path}/`) &&
      (holder === source.holder || holder === previous?.holder) &&
      !current.byPath.has(path),
  );
}

/** A person who read the first element of a list accepted that for this list, under whatever name or wrapper. */
function entersList({ previous }: Need, { lists }: Source): boolean {
  if (lists.length === 0) return false;
  const accepted = (previous?.path ?? '').split('/~*').slice(0, -1);
  const words = accepted.map((path) => nameOf(path).leaf.join(' '));
  return lists.some((list) => !words.includes(allWords(nameOf(`/${list.segment}`)).join(' ')));
}
