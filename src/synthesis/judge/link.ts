import { redactPath } from '../../json/keys.js';
import { type Choice, isExact } from '../match/choose.js';
import { isEssential } from '../match/need.js';
import type { Fit } from '../match/rank.js';
import { isNative } from '../paths/casts.js';
import type { Source } from '../paths/sources.js';
import type { Link } from '../proposal.js';
import { isQualifier, WRAPPERS } from '../words/lexicon.js';
import { confidenceOf, type Finding, finding, GRADE, shown } from './finding.js';
import { judgeName, natureOfNeed } from './names.js';
import { judgePlace } from './place.js';

/** Who got each source. */
export type Owners = ReadonlyMap<Source, Choice>;

/** A candidate is a rival from this share of the winner's score. A winner that is merely `likely` must stand alone. */
const RIVAL_SHARE = { usual: 0.85, convincing: 0.7, money: 0.65, ofLikely: 0.5 };
const MAX_RUNNERS_UP = 3;

/** How sure it is that the chosen source is the right one, and why. */
export function judgeLink(
  choice: Choice,
  fit: Fit,
  owners: Owners,
  all: readonly Choice[],
): Pick<Link, 'confidence' | 'reasons' | 'runnersUp'> {
  const own = judgeAlone(choice, fit);
  const others = choice.fits.filter((other) => other !== fit && !isBetterUsed(other, owners));
  const rival = others.find((other) => isRival(choice, fit, confidenceOf(own), other));
  const claimant = isExact(choice.need, fit)
    ? undefined
    : all.find((other) => other !== choice && claims(other, choice, fit));
  const findings = [
    ...own,
    ...(rival ? [finding('tossUp', `${shown(rival.source)} fits about as well.`)] : []),
    ...(claimant ? [finding('tossUp', `It fits ${redactPath(claimant.need.target.path)} about as well.`)] : []),
  ];
  const confidence = confidenceOf(findings);
  return {
    confidence,
    reasons: findings.map(({ reason }) => reason),
    runnersUp: runnersUp(choice, others, confidence, fit.score),
  };
}

/** The chances of the candidates that lost: they share what the winner leaves, by their scores. */
export function runnersUp(choice: Choice, others: readonly Fit[], confidence: number, best: number): Link['runnersUp'] {
  const listed = others.slice(0, MAX_RUNNERS_UP);
  const total = Math.max(
    best,
    listed.reduce((sum, { score }) => sum + score, 0),
  );
  return listed.map((fit) => {
    const chance = Math.min(confidenceOf(judgeAlone(choice, fit)), ((1 - confidence) * fit.score) / total, confidence);
    return { source: fit.source.node.path, confidence: Math.round(chance * 100) / 100 };
  });
}

/** Whether another target has the source, and a clearly better claim to it. */
export function isBetterUsed(fit: Fit, owners: Owners): boolean {
  const owner = owners.get(fit.source);
  if (owner?.chosen === undefined) return false;
  return isExact(owner.need, owner.chosen) || owner.chosen.score * RIVAL_SHARE.usual > fit.score;
}

function judgeAlone(choice: Choice, fit: Fit): Finding[] {
  const { need } = choice;
  if (isExact(need, fit))
    return [finding('certain', need.previous ? 'Its path is unchanged.' : "It has the target's own path.")];
  if (fit.isSamePath) return [finding('sameThing', 'Its path is unchanged, and its type is not.')];
  if (need.state === 'displaced') {
    return [
      finding('tossUp', 'The old path is still there, but its siblings moved to an object that has the same key.'),
    ];
  }
  if (fit.inner) return judgeList(choice, fit);
  return [judgeName(need, fit), ...judgePlace(choice, fit), ...judgeType(choice, fit)];
}

/** A list is known by its contents, unless its name says that they are other things of the same make. */
function judgeList(choice: Choice, fit: Fit): Finding[] {
  const { source, inner, setting, opposites, toPrevious, toTarget } = fit;
  const byName = judgeName(choice.need, fit);
  if (byName.confidence >= GRADE.sameThing)
    return [
      byName,
      ...judgePlace(choice, fit).filter(
        ({ confidence }) => confidence < GRADE.plausible || setting.strangers.some(isQualifier),
      ),
    ];
  const isAnonymous = source.name.leaf.every((word) => WRAPPERS.has(word));
  const isOther =
    opposites !== undefined || [...(toPrevious ?? toTarget).extra, ...setting.strangers].some(isQualifier);
  const isExpected = isEssential(choice.need) && (choice.need.state === 'unmatched' || isAnonymous);
  const hasContents = inner !== undefined && inner.links.length > 0;
  if (source.path === '' || (!isOther && fit.isFresh && hasContents && (isExpected || fit.naming >= 0.6))) {
    return [
      finding(isAnonymous ? 'sameThing' : 'likely', 'It is the list whose elements have the fields that are wanted.'),
    ];
  }
  return [
    finding(
      'plausible',
      'Its elements have some of the fields that are wanted, but its name does not say that it is this list.',
    ),
  ];
}

function judgeType({ need }: Choice, { source }: Fit): Finding[] {
  const nature = natureOfNeed(need);
  const { types } = source.node;
  if (need.previous?.types.length || nature !== 'text' || types.every((marker) => isNative(marker, need.target.types)))
    return [];
  return [finding('plausible', 'It is not text, and the target is.')];
}

function isRival(choice: Choice, fit: Fit, confidence: number, other: Fit): boolean {
  const { need } = choice;
  if (isExact(need, fit))
    return other.support > fit.support && other.naming >= 0.9 && other.setting.lost.length === 0 && !other.entersList;
  const share = other.score / fit.score;
  if (confidence === GRADE.likely) return share >= RIVAL_SHARE.ofLikely;
  if (share >= (natureOfNeed(need) === 'money' ? RIVAL_SHARE.money : RIVAL_SHARE.usual)) return true;
  return share >= RIVAL_SHARE.convincing && confidenceOf(judgeAlone(choice, other)) >= GRADE.sameThing;
}

/** Whether another target wanted this source about as much, and got nothing better. */
function claims(other: Choice, { need }: Choice, fit: Fit): boolean {
  if (other.need.previous !== undefined && other.need.previous.path === need.previous?.path) return false;
  const wish = other.fits.find(({ source }) => source === fit.source);
  if (wish === undefined || (other.chosen && isExact(other.need, other.chosen))) return false;
  return wish.score >= fit.score * RIVAL_SHARE.usual && wish.score >= (other.chosen?.score ?? 0);
}
