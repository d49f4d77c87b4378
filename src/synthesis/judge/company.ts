import { hasAppeared, type Job, type Need, natureOfNeed } from '../match/need.js';
import type { Fit } from '../match/rank.js';
import { isKey, type Source, sourcesOf } from '../paths/sources.js';
import { isSubtype } from '../paths/tree.js';
import { isForm, MEASURES, PARTS, RENDERINGS, UNITS } from '../words/lexicon.js';
import { isMeasured } from '../words/nature.js';
import { type Finding, finding, shown } from './finding.js';

/** What the keys that appeared together with a source say of it. */
export function judgeCompany(job: Job, need: Need, fit: Fit): Finding[] {
  const { source } = fit;
  const company = (sourcesOf(job.record).byHolder.get(source.holder) ?? []).filter(
    (other) => other.signature !== source.signature && other.node.children.size === 0 && isNew(job, need, other),
  );
  const piece = company.find((other) => isOtherPiece(need, source, other));
  const rendering = company.find((other) => isOtherRendering(need, source, other));
  const measure = isMeasured(natureOfNeed(need)) && company.find((other) => isMeasureOf(need, source, other));
  const summand = isMoneyBySynonym(need, fit) && company.find(({ nature }) => nature === 'money');
  return [
    piece && finding('tossUp', `${shown(piece)} appeared with it, so the old value may have been split.`),
    rendering && finding('tossUp', `${shown(rendering)} gives the value another way, which may be the old way.`),
    measure && finding('tossUp', `${shown(measure)} says how to read it, and may say something else next time.`),
    summand && finding('tossUp', `${shown(summand)} stands beside it, so it may be only a part of the sum.`),
  ].filter((found) => typeof found === 'object');
}

/** How many of the old source's siblings vanished too, for a key that differs from them as this one does from it. */
export function renamedAlike(job: Job, { previous }: Need, source: Source): number {
  if (job.before === undefined || previous === undefined) return 0;
  const [was, is] = [previous.name.leaf, source.name.leaf];
  const [removed, added] = [was.filter((word) => !is.includes(word)), is.filter((word) => !was.includes(word))];
  const current = sourcesOf(job.record);
  const siblings = sourcesOf(job.before.record).byHolder.get(previous.holder) ?? [];
  return siblings.filter((sibling) => {
    const { leaf } = sibling.name;
    if (!isKey(sibling) || current.byPath.has(sibling.path) || !removed.every((word) => leaf.includes(word)))
      return false;
    const signature = [...new Set([...leaf.filter((word) => !removed.includes(word)), ...added])].sort().join(' ');
    const successors = signature === source.signature ? [] : (current.bySignature.get(signature) ?? []);
    return successors.some((other) => other.holder === source.holder && hasAppeared(job, other));
  }).length;
}

/** Whether no key of this name stood beside the old source. */
function isNew({ before }: Job, { previous }: Need, { signature }: Source): boolean {
  const namesakes = before && sourcesOf(before.record).bySignature.get(signature);
  return !namesakes?.some(({ holder }) => holder === previous?.holder);
}

/** `phone` became `phone_number`, and `phone_prefix` came with it. */
function isOtherPiece({ previous }: Need, source: Source, other: Source): boolean {
  if (previous === undefined || previous.name.spelling === source.name.spelling) return false;
  const whole = previous.name.leaf;
  const added = other.name.leaf.filter((word) => !whole.includes(word));
  return (
    isSubtype(other.node.types, previous.types) &&
    whole.every((word) => other.name.leaf.includes(word) && source.name.leaf.includes(word)) &&
    added.some((word) => PARTS.has(word) && word !== 'name') &&
    added.every((word) => PARTS.has(word) || isForm(word))
  );
}

/** `created_at` became `date_created`, and `date_created_gmt` came with it. */
function isOtherRendering({ previous }: Need, { name }: Source, other: Source): boolean {
  const added = other.name.leaf.filter((word) => !name.leaf.includes(word));
  return (
    previous !== undefined &&
    previous.name.spelling !== name.spelling &&
    name.leaf.every((word) => other.name.leaf.includes(word)) &&
    added.some((word) => RENDERINGS.has(word) || UNITS.has(word))
  );
}

/** `unit` or `exponent` beside a bare `value`, and `weight_unit` beside `weight`. */
function isMeasureOf(need: Need, source: Source, { name: { leaf } }: Source): boolean {
  const subject = leaf.filter((word) => !MEASURES.has(word) && !isForm(word) && word !== 'currency');
  if (!MEASURES.has(leaf.findLast((word) => !isForm(word)) ?? '')) return false;
  if (subject.length > 0) return subject.every((word) => source.name.leaf.includes(word));
  // A count of items has no unit that could change, and a price is not given in its item's unit.
  const isOwnObject =
    source.name.leaf.every(isForm) || source.name.context[0]?.some((word) => source.name.leaf.includes(word));
  const statesUnit = need.target.name.leaf.some((word) => UNITS.has(word));
  return leaf.includes('unit') ? Boolean(isOwnObject) || statesUnit || need.previous !== undefined : true;
}

function isMoneyBySynonym(need: Need, { toPrevious, toTarget }: Fit): boolean {
  const isSwapped = ({ swaps }: Fit['toTarget']): boolean => swaps.some(([, other]) => other !== 'total');
  return natureOfNeed(need) === 'money' && isSwapped(toPrevious ?? toTarget);
}
