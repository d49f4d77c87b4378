import type { Choice } from '../match/choose.js';
import type { Fit } from '../match/rank.js';
import { isForm, isQualifier } from '../words/lexicon.js';
import { type Finding, finding, quoted } from './finding.js';
import { natureOfNeed } from './names.js';

/** What the source's place in the payload says: its parents, its siblings, and its past. */
export function judgePlace(choice: Choice, fit: Fit): Finding[] {
  const findings = [judgeParents(choice, fit)];
  if (!fit.isFresh)
    findings.push(finding('tossUp', 'It was there beside the old source, so it may mean something else.'));
  if (fit.isSpokenFor) findings.push(finding('guess', 'It has the name of another key that the payload used to have.'));
  if (isInEnvelope(choice, fit)) {
    findings.push(
      finding('plausible', 'Its siblings lie deeper, so it may belong to the envelope and not to the record.'),
    );
  }
  return findings;
}

function judgeParents({ need }: Choice, fit: Fit): Finding {
  const { previous, target } = need;
  const { source, support } = fit;
  const { lost, strangers } = fit.setting;
  const say = (words: readonly string[]): string => quoted(words, source.node.path, previous?.then.path);
  const siblings = support > 0 ? `, with ${support} of its siblings` : '';
  if (source.holder === previous?.holder) return finding('certain', 'It is in the same object as the old source.');
  if (lost.length === 0 && strangers.length === 0)
    return finding('sameWords', `It is in the expected place${siblings}.`);

  const where = [
    ...(strangers.length > 0 ? [`under ${say(strangers)}`] : []),
    ...(lost.length > 0 ? [`not under ${say(lost)}`] : []),
  ].join(', ');
  const { leaf } = previous?.name ?? target.name;
  // `id` and `name` mean nothing without their parent; `tracking_number` means the same anywhere.
  const needsParent = leaf.every(isForm);
  const standsAlone = !needsParent && leaf.length > 1;
  const isQualified = [...lost, ...strangers].some(isQualifier);

  let isSound: boolean;
  if (lost.length > 0 && strangers.length > 0) isSound = !isQualified && !needsParent && support > 0;
  else if (lost.length > 0)
    isSound = previous ? support > (isQualified ? 1 : 0) || (standsAlone && !isQualified) : !needsParent;
  else
    isSound =
      isQualified || needsParent
        ? support > 1 || (support > 0 && fit.nearness > 0.75 && !isQualified)
        : support > 0 || standsAlone;
  return isSound
    ? finding('sameThing', `It is ${where}${siblings}.`)
    : finding('plausible', `It is ${where}, which may make it something else's.`);
}

/** Envelopes have an id, a type and a time of their own. */
function isInEnvelope({ need, home }: Choice, { source, support }: Fit): boolean {
  const nature = natureOfNeed(need);
  const isOfEnvelopes = nature === 'time' || source.name.leaf.every(isForm);
  if (!isOfEnvelopes || home === undefined || home.support < 2 || support >= home.support) return false;
  return home.holder.startsWith(`${source.holder}/`);
}
