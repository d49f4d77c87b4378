import { redactPath } from '../../json/keys.js';
import { isIndex, segmentsOf, WILDCARD } from '../../json/pointer.js';
import type { Field } from '../../mapping/fields.js';
import { GRADE, shown } from '../judge/finding.js';
import { Judge, type Verdict } from '../judge/link.js';
import { LossCheck } from '../judge/losses.js';
import { conversionObjection, objectionsTo } from '../judge/objections.js';
import { castFor, isNative } from '../paths/casts.js';
import type { Source } from '../paths/sources.js';
import { elementsAt, type PathNode } from '../paths/tree.js';
import type { Link } from '../proposal.js';
import { survey } from '../repair/survey.js';
import { type Choice, choose } from './choose.js';
import { type Draft, mergeDrafts, NOTHING } from './draft.js';
import { frameOf, isEssential, isList, type Job, type Need } from './need.js';
import type { Fit } from './rank.js';

/** The drafts for lists so far. Nested lists meet the same pair of target and array by many ways. */
type ListDrafts = Map<string, Draft>;

/** Works out one field list: keeps what still holds, and finds sources for the rest. */
export function draftRecord(job: Job, lists: ListDrafts = new Map()): Draft {
  const draftList = (need: Need, { node }: Source): Draft | undefined =>
    draftElements(job, need, elementsAt({ path: node.path, last: node }), lists);
  const choices = choose(job, survey(job), draftList);
  const judge = new Judge(job, choices);
  const losses = new LossCheck(job, choices, judge);

  return mergeDrafts(
    choices.map((choice) => {
      const { need, chosen } = choice;
      if (chosen) return fill(need, chosen, judge.verdict(choice, chosen), !losses.isForeign);
      const inner = need.previous && draftElements(job, need, elementsAt(need.previous.now), lists);
      const draft = need.field ? keep(need, need.field, inner) : { ...NOTHING, unresolved: [need.target.path] };
      const suspect = losses.suspect(choice);
      return suspect ? doubt(draft, choice, suspect, judge) : draft;
    }),
  );
}

function draftElements(job: Job, need: Need, record: PathNode, lists: ListDrafts): Draft | undefined {
  const { target, field, previous } = need;
  if (!isList(need)) return undefined;
  const key = JSON.stringify([target.path, record.path]);
  const before = field?.each && previous && { fields: field.each, record: elementsAt(previous.then) };
  const path = `${target.path}/${WILDCARD}`;
  const draft =
    lists.get(key) ??
    draftRecord(
      { targets: target.members ?? [], path, record, before, topic: job.topic, frame: frameOf(field?.each ?? []) },
      lists,
    );
  lists.set(key, draft);
  return draft;
}

/** A field with a new source, and all else that a person wrote on it. */
function fill(need: Need, fit: Fit, verdict: Verdict, trustsPath: boolean): Draft {
  const { target, field, previous } = need;
  const { source, inner = NOTHING } = fit;
  const cast = field?.cast ?? newCast(need, source);
  const change = previous === undefined ? 'added' : source.node.path === previous.then.path ? 'retyped' : 'moved';
  const link = {
    target: target.path,
    source: source.node.path,
    previous: previous?.then.path ?? null,
    change,
    ...verdict,
  } as const;
  return {
    fields: [
      {
        ...field,
        to: target.pointer,
        from: pointerTo(source, field),
        ...(cast && { cast }),
        ...(fit.inner && { each: inner.fields }),
      },
    ],
    links: [link, ...inner.links],
    unresolved: inner.unresolved,
    objections: [...objectionsTo(need, fit, trustsPath), ...inner.objections],
    quality: fit.score,
  };
}

/** A field as it was. One whose source is gone stays too: it writes its default, and the source may come back. */
function keep(need: Need, field: Field, inner: Draft | undefined): Draft {
  const { target, state, previous } = need;
  const isGone = state === 'removed' || state === 'retyped';
  // Only by moving the list around it does an unchanged field get another source.
  const hasMoved =
    state === 'present' &&
    previous !== undefined &&
    segmentsOf(previous.now.path).join() !== segmentsOf(previous.then.path).join();
  const link: Link = {
    target: target.path,
    source: isGone ? null : (previous?.now.path ?? null),
    previous: previous?.then.path ?? null,
    change: isGone ? 'dropped' : hasMoved ? 'moved' : 'kept',
    confidence: isGone && isEssential(need) ? 0 : GRADE.certain,
    reasons: [
      isGone
        ? 'Its source is gone, and nothing took its place.'
        : hasMoved
          ? 'It moved with its list.'
          : 'It is unchanged.',
    ],
    runnersUp: [],
  };
  const objections = [
    hasMoved && conversionObjection(need),
    previous?.now.outcome === 'found' &&
      isGone &&
      `The source of ${redactPath(target.path)} changed to a type that it cannot take.`,
  ];
  return {
    fields: [inner ? { ...field, each: inner.fields } : field],
    links: [link, ...(inner?.links ?? [])],
    unresolved: [...(isGone && field.default === undefined ? [target.path] : []), ...(inner?.unresolved ?? [])],
    objections: [...objections.filter((objection) => typeof objection === 'string'), ...(inner?.objections ?? [])],
    quality: state === 'present' ? 1 : 0,
  };
}

/** Marks an empty target whose value may be in the payload after all. */
function doubt(draft: Draft, choice: Choice, suspect: Source, judge: Judge): Draft {
  const { target, previous } = choice.need;
  const reason = previous
    ? `The source of ${redactPath(target.path)} is gone, and ${shown(suspect)} has appeared, which may be its successor.`
    : `${redactPath(target.path)} is left empty, and its value may be in a path that nothing reads, such as ${shown(suspect)}.`;
  const links = draft.links.map((link) => {
    if (link.target !== target.path) return link;
    const confidence = Math.min(link.confidence, GRADE.tossUp);
    return { ...link, confidence, reasons: [reason], runnersUp: judge.runnersUp(choice, choice.fits, GRADE.tossUp, 1) };
  });
  return { ...draft, links, objections: [...draft.objections, reason] };
}

function newCast({ target, field }: Need, { node }: Source): Field['cast'] {
  if (field?.enum || field?.time) return undefined;
  if (field?.scale !== undefined) return node.types.includes('STR') ? 'number' : undefined;
  return field && node.types.every((marker) => isNative(marker, target.types))
    ? undefined
    : castFor(target, node.types);
}

/** Reads the first element of each array on the way, or the ones that the old pointer read if it had as many. */
function pointerTo({ path }: Source, field: Field | undefined): string {
  const [first = '', ...rest] = path.split(`/${WILDCARD}`);
  const old = segmentsOf(field?.from ?? '').filter(isIndex);
  return first + rest.map((part, at) => `/${old.length === rest.length ? old[at] : 0}${part}`).join('');
}
