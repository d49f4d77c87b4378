// Proposes a rule for a shape. Each record takes three steps, a file each: slots.ts says what has become of the sources,
// match.ts guesses the new ones, and doubts.ts says which guesses need evidence. This file builds the rule from them.
import { type Contract, plainSchema } from '../../contract/contract.js';
import { isIndex, segmentsOf, WILDCARD } from '../../json/pointer.js';
import type { Cast, Field } from '../../mapping/fields.js';
import { bind, foldInputs, isConverted, nodeOf, pointerOf, readsOf, unfoldInputs } from '../../mapping/nodes.js';
import type { Shape } from '../../shape/shape.js';
import { type Judgement, judge } from './doubts.js';
import { match } from './match.js';
import { nameOf, wordsOf } from './names.js';
import type { KnownRule, Link, OpenTarget, Proposal, ProposeOptions } from './proposal.js';
import { type Job, type Slot, surveyOf } from './slots.js';
import { elementsAt, type PathNode, type Source, treeOf } from './sources.js';
import { castFor, holdsTexts, isNative, targetsOf } from './targets.js';

/** A field list that has been worked out, or a part of one. */
type Draft = Pick<Proposal, 'fields' | 'links' | 'unresolved' | 'open' | 'vetoes'>;

/** How a link came about. Its confidence is a grade, and no measured chance: the default policy asks for 0.8. */
const GRADES = {
  kept: [1, 'It is unchanged.'],
  withList: [1, 'It moved with its list.'],
  dropped: [1, 'Its source is gone, and nothing took its place.'],
  own: [1, "It has the target's own path."],
  retyped: [0.95, 'Its path is unchanged, and its type is not.'],
  same: [0.95, 'Its name says the same thing.'],
  sole: [0.85, 'Its name is a synonym, and no other value of its type is left.'],
  chosen: [0.85, 'It was not chosen by its name.'],
  synonym: [0.5, 'Its name is a synonym.'],
  part: [0.5, 'Its name has a part of the wanted one.'],
  fits: [0.3, 'It fits best by its name, place and type.'],
} as const;
/** The most confidence of a link that is in doubt. */
const DOUBTED = 0.65;
/** Trying a rule costs as much as repairing it, so a new shape meets only the closest few. */
const MAX = { rulesTried: 3, candidates: 8, runnersUp: 3 };

/** Repairs the closest active rule and matches what that leaves open, or, with no rule, matches every target. */
export function propose(
  shape: Shape,
  contract: Contract,
  activeNewestFirst: readonly KnownRule[],
  options: ProposeOptions = {},
): Proposal {
  const [base] = closestFirst(shape, activeNewestFirst);
  const record = treeOf(shape);
  const before = base && { fields: base.fields, record: treeOf(base.shape) };
  const topic = [
    // The 1 of `orders.v1` is no word for the record, or `amount1` would say the same as `amount`.
    ...wordsOf(contract.id.replace(/[._-]v\d+$/i, '')),
    ...wordsOf(plainSchema(contract).title ?? ''),
    // The root element of an XML document is the record itself.
    ...[record, before?.record].flatMap((it) => (it?.isXml ? nameOf(`/${[...it.children.keys()][0]}`).key : [])),
  ];
  const root: Job = { targets: targetsOf(contract), path: '', record, before, topic, options };
  const draft = draftRecord(root, root);
  const { links, open, vetoes } = draft;
  return {
    ...draft,
    basedOn: base?.id ?? null,
    confidence: links.reduce((least, link) => Math.min(least, link.confidence), links.length > 0 ? 1 : 0),
    objections: [...new Set([...vetoes, ...open.flatMap(({ doubts }) => doubts)])],
  };
}

/** The rules that can take a shape as they are, with nothing to mend and nothing to doubt. The closest comes first. */
export function absorbingRules<Rule extends KnownRule>(
  shape: Shape,
  contract: Contract,
  activeNewestFirst: readonly Rule[],
  options: ProposeOptions = {},
): Rule[] {
  const absorbs = (rule: Rule): boolean => {
    const { links, objections } = propose(shape, contract, [rule], options);
    return objections.length === 0 && links.every(({ change }) => change === 'kept' || change === 'dropped');
  };
  return closestFirst(shape, activeNewestFirst).slice(0, MAX.rulesTried).filter(absorbs);
}

/** First the rule that finds most values in the shape. Of equals, the one with the most similar keys, then the newest. */
function closestFirst<Rule extends KnownRule>(shape: Shape, newestFirst: readonly Rule[]): readonly Rule[] {
  if (newestFirst.length < 2) return newestFirst;
  const keysIn = (each: Shape): Set<string> => new Set(each.map(({ path }) => path.slice(path.lastIndexOf('/') + 1)));
  const keys = keysIn(shape);
  const filled = new Set(shape.flatMap(({ path, types }) => (types.some((type) => type !== 'NULL') ? path : [])));
  const measured = withoutOutgrown(newestFirst).map((rule) => {
    const own = keysIn(rule.shape);
    const shared = [...own].filter((key) => keys.has(key)).length;
    const found = readsOf(rule.fields).filter(({ path }) => filled.has(path)).length;
    return { rule, found, overlap: shared / (own.size + keys.size - shared) };
  });
  return measured.sort((a, b) => b.found - a.found || b.overlap - a.overlap).map(({ rule }) => rule);
}

/**
 * A rule is outgrown once another has all its fields, and more for keys that its own sample lacked. It would take a
 * payload in which such a key was renamed for one that has no such value.
 */
function withoutOutgrown<Rule extends KnownRule>(rules: readonly Rule[]): Rule[] {
  const spelt = rules.map((rule) => ({
    rule,
    reads: new Map(
      readsOf(rule.fields, rule.shape).map((read) => [JSON.stringify([read.target, read.field]), read.path]),
    ),
  }));
  return spelt.flatMap(({ rule, reads }) => {
    const outgrows = (other: Map<string, string>): boolean =>
      other.size > reads.size &&
      [...reads.keys()].every((field) => other.has(field)) &&
      [...other].every(([field, source]) => reads.has(field) || rule.shape.every(({ path }) => path !== source));
    return spelt.some((other) => outgrows(other.reads)) ? [] : rule;
  });
}

/** Works out one field list. The inputs of computed fields are repaired beside the others, and then put back. */
function draftRecord(job: Job, root: Job): Draft {
  const { before, targets } = job;
  if (!before || !root.before) return draftFields(job, root);
  const fields = unfoldInputs(before.fields);
  // Inside a list, a field marked `root` reads the whole payload.
  const rooted = fields.filter((field) => job !== root && field.root);
  const isRooted = ({ pointer }: { pointer: string }): boolean =>
    rooted.some(({ to }) => `${pointer}/`.startsWith(`${to}/`));
  const own = { fields: fields.filter((field) => !rooted.includes(field)), record: before.record };
  const jobs = [{ ...job, targets: targets.filter((target) => !isRooted(target)), before: own }];
  const whole = { fields: rooted, record: root.before.record };
  if (rooted.length > 0) jobs.push({ ...root, path: job.path, targets: targets.filter(isRooted), before: whole });
  const draft = merge(jobs.map((each) => draftFields(each, root)));
  return { ...draft, fields: fields.length > before.fields.length ? foldInputs(draft.fields) : draft.fields };
}

function draftFields(job: Job, root: Job): Draft {
  const survey = surveyOf(job);
  const drafts = judge(survey, match(survey)).flatMap((judgement) => {
    const { slot, chosen } = judgement;
    const list = chosen ? { path: chosen.source.path, last: chosen.source } : slot.previous?.now;
    if (!list || !slot.isList) return draftField(judgement);
    const members = draftRecord(jobForElements(job, slot, elementsAt(list.path, list.last)), root);
    return [draftField(judgement, members.fields), { ...members, fields: [] }];
  });
  return merge(drafts);
}

function jobForElements({ topic, options }: Job, { target, field, previous }: Slot, record: PathNode): Job {
  const node = field && nodeOf(field);
  const old = previous && elementsAt(previous.old.path, previous.old.last);
  return {
    targets: target.members ?? [],
    path: `${target.path}/${WILDCARD}`,
    record,
    before: old && node?.kind === 'list' ? { fields: node.members, record: old } : undefined,
    topic: [...topic, ...nameOf(target.path).key, ...nameOf(record.path).key],
    options,
  };
}

/** One target's field, and the account of it. A field whose source is gone stays: the source may come back. */
function draftField(judgement: Judgement, inner?: Field[]): Draft {
  const { slot, candidates, chosen, relation, doubts, vetoes, rivals } = judgement;
  const { target, field, previous, state, isNeeded } = slot;
  const [change, grade] = gradeOf(judgement);
  const [confidence, reason] = GRADES[grade];
  const source = chosen?.source.path ?? (previous && change !== 'dropped' ? previous.now.path : null);
  const objections = [...vetoes, ...doubts];
  const link: Link = {
    target: target.path,
    source,
    previous: previous?.old.path ?? null,
    change,
    confidence: change === 'dropped' && isNeeded ? 0 : Math.min(confidence, objections.length > 0 ? DOUBTED : 1),
    reasons: [reason, ...objections],
    runnersUp: candidates
      .filter((fit) => fit.source.path !== source && (doubts.length > 0 || fit.relation !== 'fits'))
      .slice(0, MAX.runnersUp)
      .map((fit) => ({ source: fit.source.path, confidence: Math.ceil(30 * Math.min(1, fit.score)) / 100 })),
  };
  const open: OpenTarget = {
    target: target.path,
    required: isNeeded,
    previous: link.previous,
    state: state !== 'kept' ? state : change === 'moved' ? 'gone' : 'rivalled',
    source: chosen || state === 'kept' ? source : null,
    candidates: candidates
      .slice(0, MAX.candidates)
      .map((fit) => ({ source: fit.source.path, relation: (fit === chosen && relation) || fit.relation })),
    doubts,
    rivals,
  };
  // Senders write `false` for "none", and one approval must not deliver that as a text.
  const isFlagForText = state === 'retyped' && field?.cast === 'string' && previous?.now.last.types.includes('BOOL');
  const binding = chosen && { pointer: pointerTo(chosen.source, field), cast: castOf(slot, chosen.source) };
  const bound =
    (binding || field) &&
    bind(field ?? { to: target.pointer }, { ...(isFlagForText && { cast: undefined }), ...binding, inner });
  return {
    fields: bound ? [bound] : [],
    links: bound ? [link] : [],
    unresolved: !bound || (change === 'dropped' && bound.default === undefined) ? [target.path] : [],
    open: state === 'kept' && change === 'kept' && objections.length === 0 ? [] : [open],
    vetoes: [...vetoes],
  };
}

function gradeOf({ slot, chosen, relation }: Judgement): [Link['change'], keyof typeof GRADES] {
  const { previous, state, own, choice } = slot;
  if (!chosen && (state === 'gone' || state === 'retyped')) return ['dropped', 'dropped'];
  if (!chosen || !relation || (state === 'kept' && chosen.source.local === own))
    return state === 'kept' && previous?.now.path !== previous?.old.path ? ['moved', 'withList'] : ['kept', 'kept'];
  const change = !previous ? 'added' : chosen.source.path === previous.old.path ? 'retyped' : 'moved';
  if (choice !== undefined && relation !== 'same') return [change, 'chosen'];
  return [change, chosen.source.local !== own ? relation : previous ? 'retyped' : 'own'];
}

function castOf({ target, field }: Slot, source: Source): Cast | undefined {
  if (field?.cast) return field.cast;
  if (field && isConverted(field))
    return field.scale !== undefined && source.types.includes('STR') ? 'number' : undefined;
  return field && !holdsTexts(source) && isNative(source.types, target.types) ? undefined : castFor(target, source);
}

/** Reads the first element of each list on the way, or the ones that the old pointer read if it had as many. */
function pointerTo({ local }: Source, field: Field | undefined): string {
  const [first = '', ...rest] = local.split(`/${WILDCARD}`);
  const old = segmentsOf((field && pointerOf(field)) ?? '').filter(isIndex);
  return first + rest.map((part, at) => `/${old.length === rest.length ? old[at] : 0}${part}`).join('');
}

function merge(drafts: readonly Draft[]): Draft {
  const byTarget = (a: { target: string }, b: { target: string }): number => (a.target < b.target ? -1 : 1);
  return {
    fields: drafts.flatMap(({ fields }) => fields).sort((a, b) => (a.to < b.to ? -1 : 1)),
    links: drafts.flatMap(({ links }) => links).sort(byTarget),
    unresolved: drafts.flatMap(({ unresolved }) => unresolved).sort(),
    open: drafts.flatMap(({ open }) => open).sort(byTarget),
    vetoes: drafts.flatMap(({ vetoes }) => vetoes),
  };
}
