import { hasAppeared, type Job, type Need, natureOfNeed } from '../match/need.js';
import type { Fit } from '../match/rank.js';
import { isKey, type Source, sourcesOf } from '../paths/sources.js';
import { isSubtype } from '../paths/tree.js';
import { isForm, MEASURES, PARTS, RENDERINGS, SIGNS, TERMS, UNITS } from '../words/lexicon.js';
import { headOf, signatureOf } from '../words/name.js';
import { isMeasured, unitsOf } from '../words/nature.js';
import { type Finding, finding, shown } from './finding.js';

/** What the keys that appeared together with a source say of it. */
export function judgeCompany(job: Job, need: Need, fit: Fit): Finding[] {
  const { source } = fit;
  const company = fit.isSamePath ? [] : companyOf(job, need, source);
  const piece = company.find((other) => isOtherPiece(need, source, other) || isRemainder(need, source, other));
  const rendering = company.find((other) => isOtherRendering(need, source, other));
  const term = isMoneyBySynonym(need, fit) && findTerm(job, need, source);
  const measure = findMeasure(job, need, source);
  return [
    piece && finding('tossUp', `${shown(piece)} appeared with it, so the old value may have been split.`),
    rendering && finding('tossUp', `${shown(rendering)} gives the value another way, which may be the one wanted.`),
    term && finding('tossUp', `${shown(term)} stands beside it, so it may be only a part of the sum.`),
    measure && finding('tossUp', `${shown(measure)} says how to read it, and may say something else next time.`),
  ].filter((found) => typeof found === 'object');
}

/** A new key that gives a number's unit, scale or sign, and that the contract has no place for. */
export function findMeasure(job: Job, need: Need, source: Source): Source | undefined {
  if (!isMeasured(natureOfNeed(need))) return undefined;
  return companyOf(job, need, source).find(
    (other) => (isMeasureOf(need, source, other) || isSignOf(need, other)) && !isWanted(job, other),
  );
}

/** Something new beside a sum that may have to go into it: a `tax`, a list of `fees`, `shipping`, a `quantity`. */
function findTerm(job: Job, need: Need, source: Source): Source | undefined {
  return newcomersBeside(job, need, source).find(
    (other) => other.nature === 'money' || (TERMS.has(headOf(other.name) ?? '') && !isWanted(job, other)),
  );
}

function isWanted({ targets }: Job, { name }: Source): boolean {
  return targets.some((target) => headOf(target.name) === headOf(name));
}

/** Whether a sibling of the old source vanished too, for a key that differs from them as this one does from it. */
export function renamedAlike(job: Job, { previous }: Need, source: Source): boolean {
  if (job.before === undefined || previous === undefined) return false;
  const [was, is] = [previous.name.leaf, source.name.leaf];
  const [removed, added] = [was.filter((word) => !is.includes(word)), is.filter((word) => !was.includes(word))];
  const current = sourcesOf(job.record);
  const siblings = sourcesOf(job.before.record).byHolder.get(previous.holder) ?? [];
  return siblings.some((sibling) => {
    const { leaf } = sibling.name;
    if (!isKey(sibling) || current.byPath.has(sibling.path) || !removed.every((word) => leaf.includes(word)))
      return false;
    const signature = signatureOf({
      leaf: [...new Set([...leaf.filter((word) => !removed.includes(word)), ...added])],
    });
    const successors = signature === source.signature ? [] : (current.bySignature.get(signature) ?? []);
    return successors.some((other) => other.holder === source.holder && hasAppeared(job, other));
  });
}

function companyOf(job: Job, need: Need, source: Source): Source[] {
  return newcomersBeside(job, need, source).filter(({ node }) => node.children.size === 0);
}

/** The keys beside the source that had no namesake beside the old one. */
function newcomersBeside({ before, record }: Job, { previous }: Need, source: Source): Source[] {
  const old = before && sourcesOf(before.record).bySignature;
  const isNew = ({ signature }: Source): boolean =>
    !old?.get(signature)?.some(({ holder }) => holder === previous?.holder);
  const siblings = sourcesOf(record).byHolder.get(source.holder) ?? [];
  return siblings.filter((other) => other.signature !== source.signature && isNew(other));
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

/** A number became an object, in which a second number holds its small part: `{ value: 20, cents: 50 }`. */
function isRemainder(need: Need, source: Source, { name, node }: Source): boolean {
  const isUnitOnly = name.leaf.every((word) => UNITS.has(word));
  return isMeasured(natureOfNeed(need)) && source.node.segment === 'value' && node.types.includes('NUM') && isUnitOnly;
}

/** `created_at` became `date_created`, and `date_created_gmt` came with it. */
function isOtherRendering({ previous, target }: Need, { name }: Source, other: Source): boolean {
  const mayHaveChanged = previous
    ? previous.name.spelling !== name.spelling
    : target.nature === 'money' || name.leaf.every(isForm);
  if (!mayHaveChanged || !name.leaf.every((word) => other.name.leaf.includes(word))) return false;
  const added = other.name.leaf.filter((word) => !name.leaf.includes(word) && word !== 'tax' && word !== 'vat');
  return added.length > 0 && added.every((word) => RENDERINGS.has(word) || (previous !== undefined && UNITS.has(word)));
}

/** `weight_unit` beside `weight`, `tax_included` beside a sum, and `unit` or `exponent` beside any number that could change with it. */
function isMeasureOf({ target, previous }: Need, { name }: Source, other: Source): boolean {
  if (target.nature === 'money' && other.nature === 'flag') return other.name.leaf.some((word) => RENDERINGS.has(word));
  const measure = other.name.leaf.findLast((word) => !isForm(word)) ?? '';
  // A score is out of a maximum, and a sum is not.
  if (!MEASURES.has(measure) || (target.nature === 'money' && measure === 'maximum')) return false;
  const subject = other.name.leaf.filter((word) => !MEASURES.has(word) && !isForm(word) && word !== 'currency');
  if (subject.length > 0) return subject.every((word) => name.leaf.includes(word));
  if (!other.name.leaf.includes('unit')) return true;
  // In an order line, `unit` is the article's, and changes neither its count nor its price.
  const hasOwnObject =
    name.leaf.includes('value') || name.leaf.every((word) => isForm(word) || name.context[0]?.includes(word));
  return hasOwnObject || (target.nature !== 'money' && (previous !== undefined || unitsOf(target.name).length > 0));
}

/** A sum that gains a `direction` or a `credit_debit_indicator` has likely lost its own sign. */
function isSignOf(need: Need, { name, node }: Source): boolean {
  const isWord = node.types.includes('STR') && name.leaf.some((word) => SIGNS.has(word));
  const saysNoMore = name.leaf.every((word) => SIGNS.has(word) || isForm(word) || need.target.name.leaf.includes(word));
  return natureOfNeed(need) === 'money' && need.previous !== undefined && isWord && saysNoMore;
}

function isMoneyBySynonym(need: Need, { toPrevious, toTarget }: Fit): boolean {
  const isSwapped = ({ swaps }: Fit['toTarget']): boolean => swaps.some(([, other]) => other !== 'total');
  return natureOfNeed(need) === 'money' && isSwapped(toPrevious ?? toTarget);
}
