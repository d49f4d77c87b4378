import { redactPath } from '../../json/keys.js';
import { type Choice, isExact } from '../match/choose.js';
import type { Verdict } from '../match/draft.js';
import { isEssential, type Job, type Need, natureOfNeed } from '../match/need.js';
import type { Fit } from '../match/rank.js';
import { isNative } from '../paths/casts.js';
import type { Source } from '../paths/sources.js';
import type { Link } from '../proposal.js';
import { isWrappedWhole } from '../repair/displaced.js';
import { isForm, isQualifier, PAST, WRAPPERS } from '../words/lexicon.js';
import { signatureOf } from '../words/name.js';
import { judgeCompany } from './company.js';
import { confidenceOf, type Finding, finding, GRADE, shown } from './finding.js';
import { judgeName } from './names.js';
import { judgePlace } from './place.js';

/**
 * The share of the winner's score from which another candidate is a rival: whatever its name, if its name would
 * convince too, and if the winner's own name is merely `likely`.
 */
const RIVAL_SHARE = { any: 0.95, convincing: 0.75, ofLikely: 0.6 };
/** The share of a winner's score from which another target has as good a claim to its source. */
const CLAIM_SHARE = 0.85;
/** How many times more siblings the winner needs beside it, to rule out a namesake in each kind of place. */
const OUTNUMBERED = { stranger: 2, envelope: 4 };
const MAX_RUNNERS_UP = 3;

/** Says how sure it is that the sources chosen for one record are the right ones, and why. */
export class Judge {
  readonly #job: Job;
  readonly #owners = new Map<Source, Choice>();
  /** For each source, all who wanted it. */
  readonly #wishes = new Map<Source, { choice: Choice; score: number }[]>();

  constructor(job: Job, choices: readonly Choice[]) {
    this.#job = job;
    for (const choice of choices) {
      if (choice.chosen) this.#owners.set(choice.chosen.source, choice);
      for (const { source, score } of choice.fits) {
        const wishes = this.#wishes.get(source) ?? [];
        this.#wishes.set(source, wishes);
        wishes.push({ choice, score });
      }
    }
  }

  verdict(choice: Choice, fit: Fit): Verdict {
    const { need } = choice;
    const own = [...this.#alone(choice, fit), ...(fit.inner ? [] : judgeCompany(this.#job, need, fit))];
    const others = choice.fits.filter((other) => other !== fit && !this.isBetterUsed(other));
    const rival = others.find(this.#rivalry(need, fit));
    const claimant = isExact(need, fit) ? undefined : this.#claimant(choice, fit);
    const findings = [
      ...own,
      ...(rival ? [finding('tossUp', `${shown(rival.source)} fits about as well.`)] : []),
      ...(claimant ? [finding('tossUp', `It fits ${redactPath(claimant.need.target.path)} about as well.`)] : []),
    ];
    const confidence = confidenceOf(findings);
    return {
      confidence,
      reasons: findings.map(({ reason }) => reason),
      runnersUp: this.runnersUp(choice, others, confidence, fit.score),
    };
  }

  /** The chances of the candidates that lost: they share what the winner leaves, by their scores. */
  runnersUp(choice: Choice, others: readonly Fit[], confidence: number, best: number): Link['runnersUp'] {
    const listed = others.slice(0, MAX_RUNNERS_UP);
    const total = listed.reduce((sum, { score }) => sum + score, 0);
    return listed.map((fit) => {
      const share = ((1 - confidence) * fit.score) / Math.max(best, total);
      const own = share > GRADE.contradicted ? confidenceOf(this.#alone(choice, fit)) : 1;
      const chance = Math.min(own, share, confidence);
      return { source: fit.source.node.path, confidence: Math.round(chance * 100) / 100 };
    });
  }

  /** Whether another target has the source, and a clearly better claim to it. */
  isBetterUsed({ source, score }: Fit): boolean {
    const owner = this.#owners.get(source);
    if (owner?.chosen === undefined) return false;
    return isExact(owner.need, owner.chosen) || owner.chosen.score * RIVAL_SHARE.any > score;
  }

  /** What can be said of a candidate without looking at the others. */
  #alone(choice: Choice, fit: Fit): Finding[] {
    const { need } = choice;
    if (isExact(need, fit))
      return [finding('certain', need.previous ? 'Its path is unchanged.' : "It has the target's own path.")];
    if (fit.isSamePath) return [finding('sameThing', 'Its path is unchanged, and its type is not.')];
    if (need.state === 'displaced') {
      if (isWrappedWhole(this.#job, need, fit.source))
        return [finding('sameThing', 'The whole record has moved into an envelope.')];
      return [finding('tossUp', 'The old path is still there, but in this new version it may hold something else.')];
    }
    const findings = [judgeName(this.#job, need, fit), ...judgePlace(this.#job, choice, fit)];
    return fit.inner ? judgeList(need, fit, findings) : [...findings, ...judgeType(need, fit)];
  }

  #rivalry(need: Need, fit: Fit): (other: Fit) => boolean {
    const standing = (candidate: Fit): number => judgeName(this.#job, need, candidate).confidence;
    if (isExact(need, fit)) {
      // The record lies deeper, and has such a key too: the exact path may be its envelope's.
      return (other) =>
        other.support > fit.support &&
        !other.setting.strangers.some(isQualifier) &&
        other.setting.lost.length === 0 &&
        !other.entersList &&
        standing(other) >= GRADE.likely;
    }
    const isWeak = standing(fit) <= GRADE.likely;
    // `title` for `name` says so little that any other new key may be the one.
    const isVague =
      isWeak && !isNamesake(need, fit) && fit.source.name.leaf.every(isForm) && Boolean(fit.toPrevious?.swaps.length);
    return (other) => {
      if (isVague && other.isFresh && !other.isSpokenFor && other.source.holder === fit.source.holder) return true;
      const share = other.score / fit.score;
      if (
        isSpeltAlike(need, fit) &&
        !isSpeltAlike(need, other) &&
        other.source.holder === fit.source.holder &&
        need.previous === undefined
      )
        return false;
      if (isPast(other) && !isPast(fit)) return false;
      if (fit.isFresh && !other.isFresh && standing(other) < GRADE.likely) return false;
      if (isElsewhere(need, fit, other)) return false;
      if (share >= RIVAL_SHARE.any && (isNamesake(need, other) || !isNamesake(need, fit))) return true;
      if (isWeak)
        return share >= RIVAL_SHARE.ofLikely && (standing(other) >= GRADE.tossUp || share >= RIVAL_SHARE.convincing);
      if (share < RIVAL_SHARE.convincing || (isNamesake(need, fit) && !isNamesake(need, other))) return false;
      return standing(other) >= GRADE.likely;
    };
  }

  /** Another target that wanted this source about as much, and got nothing better. */
  #claimant(choice: Choice, fit: Fit): Choice | undefined {
    return this.#wishes.get(fit.source)?.find(({ choice: other, score }) => {
      const isSharer = other.need.previous !== undefined && other.need.previous.path === choice.need.previous?.path;
      if (other === choice || isSharer || (other.chosen && isExact(other.need, other.chosen))) return false;
      return score >= fit.score * CLAIM_SHARE && score >= (other.chosen?.score ?? 0);
    })?.choice;
  }
}

/** Whether the other lies where the winner's place makes it something else's, however well its name fits. */
function isElsewhere({ previous }: Need, fit: Fit, other: Fit): boolean {
  const { strangers } = other.setting;
  if (strangers.some(isQualifier) && fit.setting.strangers.length + fit.setting.lost.length === 0) return true;
  if (strangers.length > 0) return other.support * OUTNUMBERED.stranger < fit.support;
  // An envelope's `id` is no rival for one that always lay inside a record.
  return Boolean(previous?.holder) && (other.support + 1) * OUTNUMBERED.envelope <= fit.support;
}

function isSpeltAlike({ target }: Need, { source }: Fit): boolean {
  return source.name.spelling === target.name.spelling;
}

function isPast({ setting }: Fit): boolean {
  return setting.strangers.some((word) => PAST.has(word));
}

/** Whether the key has just the words of the old source's, or of the target's. */
function isNamesake({ previous, target }: Need, { source }: Fit): boolean {
  return [previous?.name, target.name, ...target.aliases].some(
    (name) => name && signatureOf(name) === source.signature,
  );
}

/** A list is known by its contents, unless its name says that they are other things of the same make. */
function judgeList(need: Need, fit: Fit, [byName, ...byPlace]: readonly Finding[]): Finding[] {
  const { source, inner, setting, opposites, toPrevious, toTarget } = fit;
  const isQualified = [...setting.lost, ...setting.strangers].some(isQualifier);
  if (byName && byName.confidence >= GRADE.sameThing) {
    return [byName, ...byPlace.filter(({ confidence }) => confidence < GRADE.plausible || isQualified)];
  }
  const { missing, extra } = toPrevious ?? toTarget;
  const isOther =
    opposites !== undefined || isQualified || extra.some(isQualifier) || (toPrevious && missing.some(isQualifier));
  const isAnonymous = source.name.leaf.every((word) => WRAPPERS.has(word));
  const isExpected = isEssential(need) && (need.state === 'unmatched' || isAnonymous);
  const isNamed = (byName?.confidence ?? 0) >= GRADE.likely || missing.length + extra.length === 0;
  const hasContents = inner !== undefined && inner.links.length > 0;
  return source.path === '' || (!isOther && fit.isFresh && hasContents && (isExpected || isNamed))
    ? [finding(isAnonymous ? 'sameThing' : 'likely', 'It is the list whose elements have the fields that are wanted.')]
    : [
        finding(
          'plausible',
          'Its elements have some of the wanted fields, but its name does not say that it is this list.',
        ),
      ];
}

function judgeType(need: Need, { source }: Fit): Finding[] {
  const isText = source.node.types.every((marker) => isNative(marker, need.target.types));
  return need.previous?.types.length || natureOfNeed(need) !== 'text' || isText
    ? []
    : [finding('plausible', 'It is not text, and the target is.')];
}
