// The first step. Each target of a record gets a slot, which says what has become of the source that the rule read.
import type { Scalar } from '../../json/json.js';
import { segmentsOf, WILDCARD } from '../../json/pointer.js';
import type { Field } from '../../mapping/fields.js';
import { bind, isConverted, isInput, isPlainCopy, nodeOf, outputOf, pointerOf } from '../../mapping/nodes.js';
import type { Marker } from '../../shape/shape.js';
import { WRAPPERS } from './lexicon.js';
import { type Name, type Nature, nameOf, natureOf } from './names.js';
import type { OpenState, ProposeOptions } from './proposal.js';
import {
  holderOf,
  isScalar,
  isSubtype,
  type PathNode,
  type Source,
  sourcesOf,
  type Trace,
  trace,
  valuesAt,
} from './sources.js';
import { canBecome, createTarget, isNative, NATIVE_TYPES, type Target } from './targets.js';

/** One field list to work out: the outermost, or that for the elements of a list. */
export interface Job {
  readonly targets: readonly Target[];
  /** The shape path, in the output, of the record that the list writes. */
  readonly path: string;
  /** What it reads in this payload. */
  readonly record: PathNode;
  /** The list that is being repaired, and what it read in the rule's own shape. Absent at first contact. */
  readonly before: { readonly fields: readonly Field[]; readonly record: PathNode } | undefined;
  /** Words for what the record is, from the contract's id and title and from the keys above it. */
  readonly topic: readonly string[];
  readonly options: ProposeOptions;
}

/** A job, with what it needs and what is on offer. */
export interface Survey extends Job {
  readonly slots: readonly Slot[];
  /** By their paths within the record. */
  readonly sources: ReadonlyMap<string, Source>;
  /** The sources that the contract itself names, if nearly all are. Each is then its own target's, and no other's. */
  readonly named: ReadonlySet<Source>;
  /** The sources with a new value, by the object that has them. */
  readonly added: ReadonlyMap<string, readonly Source[]>;
  /** The sources of the rule's own shape that this one lacks, by the words of their keys. */
  readonly lost: ReadonlyMap<string, readonly Source[]>;
}

/** A target, and all that is known of where its value came from. */
export interface Slot {
  readonly target: Target;
  readonly state: OpenState | 'kept';
  readonly nature: Nature;
  /** The record is invalid without a source for it: it is required, and has no default. */
  readonly isNeeded: boolean;
  readonly isList: boolean;
  readonly field?: Field;
  readonly previous?: Previous;
  /** Its own path within the record: the old source's or, if it had none, the target's. */
  readonly own: string;
  /** The object that has, or had, that path's key. */
  readonly holder: string;
  /** The whole shape path that the caller chose for it, or null for none. */
  readonly choice?: string | null;
  /** For a list, the paths that the caller chose for its members. */
  readonly inside: readonly string[];
}

/** The source that the repaired rule read. */
export interface Previous {
  /** Its pointer, followed in the rule's own shape and in this payload's. */
  readonly old: Trace;
  readonly now: Trace;
  readonly local: string;
  readonly name: Name;
  /** Empty if the rule never saw a value there. */
  readonly types: readonly Marker[];
}

/** Senders choose how often a key occurs, so only this many are looked at. */
const MAX_NAMESAKES = 64;

export function surveyOf(job: Job): Survey {
  const { targets, record, before } = job;
  const sources = sourcesOf(record, before?.record);
  const old = before ? [...sourcesOf(before.record).values()] : [];
  const { chosen = new Map<string, null>() } = job.options;
  const inLists = [...chosen].filter(([to]) => to.includes(WILDCARD));

  const slotOf = (target: Target, field?: Field, previous?: Previous): Slot => {
    const own = previous?.local ?? target.pointer.normalize('NFC');
    const isFixed = field && (nodeOf(field).kind === 'computed' || field.const !== undefined);
    // An id stays an id when the contract calls it `customer` and the sender `customer_id`.
    const isVague = target.nature === 'text' || target.nature === 'quantity';
    return {
      target,
      state: field && previous ? stateOf(target, field, previous) : isFixed ? 'kept' : 'unmapped',
      nature: previous && isVague ? natureOf(previous.name, target.types) : target.nature,
      isNeeded: target.isRequired && field?.default === undefined,
      isList: field && previous ? nodeOf(field).kind === 'list' : target.members !== undefined,
      field,
      previous,
      own,
      holder: holderOf(own),
      choice: chosen.get(target.path),
      inside: inLists.flatMap(([to, source]) => (source && to.startsWith(`${target.path}/${WILDCARD}/`) ? source : [])),
    };
  };
  const byPointer = new Map(targets.map((target) => [target.pointer, target]));
  const fields = before?.fields.flatMap((field) => spellOut(field, job, before.record)) ?? [];
  const mapped = fields.map((field) => {
    const pointer = pointerOf(field);
    const previous = before && pointer !== undefined ? previousOf(pointer, before.record, record) : undefined;
    return slotOf(byPointer.get(field.to) ?? undeclaredTarget(job, field, previous), field, previous);
  });
  const written = new Set(fields.map(({ to }) => to));
  const isWritten = (pointer: string): boolean =>
    written.has(pointer) || (pointer !== '' && isWritten(pointer.slice(0, pointer.lastIndexOf('/'))));
  const unmapped = targets.filter(({ pointer }) => !isWritten(pointer)).map((target) => slotOf(target));
  return {
    ...job,
    named: namedIn([...sources.values()], targets),
    slots: [...mapped, ...unmapped].sort((a, b) => (a.target.pointer < b.target.pointer ? -1 : 1)),
    sources,
    added: groupBy(sources.values(), ({ hasNewValue, holder }) => hasNewValue && holder),
    lost: groupBy(old, ({ local, name }) => !sources.has(local) && name.signature),
  };
}

function previousOf(pointer: string, oldRecord: PathNode, record: PathNode): Previous {
  const old = trace(oldRecord, pointer);
  const local = old.path.slice(oldRecord.path.length);
  const name = nameOf(nameOf(local).key.length > 0 ? local : old.path);
  const types = old.outcome === 'found' ? old.last.types : [];
  return { old, now: trace(record, pointer), local, name, types };
}

function stateOf(target: Target, field: Field, { old, now, types }: Previous): Slot['state'] {
  if (now.outcome === 'inMap') return 'kept';
  if (now.outcome === 'empty') return 'emptied';
  if (now.outcome === 'missing') {
    // No shape shows a map's keys, so a source in a map is gone only when the map is.
    const isMapGone = old.outcome === 'inMap' && segmentsOf(now.last.path).length < segmentsOf(old.last.path).length;
    return old.last.path === old.path || isMapGone ? 'gone' : 'unmapped';
  }
  const [found, isList] = [now.last.types, nodeOf(field).kind === 'list'];
  if (found.join() === 'ARR' && now.last.children.size === 0 && old.last.children.size > 0) return 'emptied';
  // A field that never saw a value takes any that it can read. So does one whose target allows several types.
  const isOpenToAny = types.length === 0 || (target.types.length > 1 && isPlainCopy(field));
  const canRead = field.cast || isConverted(field) ? found.every(isScalar) : isNative(found, target.types);
  if (isOpenToAny && !isList ? canRead : isSubtype(found, isOpenToAny ? ['ARR'] : types)) return 'kept';
  return found.every(isScalar) && types.every(isScalar) && !isList ? 'retyped' : 'gone';
}

/**
 * A field that copies a whole object would silently lose a member that was renamed inside it. When a member that the
 * contract names has gone and another key has come, the field is repaired as one field for each member.
 */
function spellOut(field: Field, { targets, record }: Job, oldRecord: PathNode): Field[] {
  const [to, pointer] = [field.to, pointerOf(field)];
  if (pointer === undefined || !isPlainCopy(field)) return [field];
  const inList = targets.find((target) => target.pointer === to)?.members?.map((member) => member.pointer);
  const members =
    inList ?? targets.flatMap((target) => (target.pointer.startsWith(`${to}/`) ? target.pointer.slice(to.length) : []));
  const isRenamed = (member: string): boolean => {
    const whole = pointer + (inList ? '/0' : '') + member;
    const parent = whole.slice(0, whole.lastIndexOf('/'));
    const [old, was, is] = [trace(oldRecord, whole), trace(oldRecord, parent), trace(record, parent)];
    const isGone = old.last.path === old.path && trace(record, whole).outcome === 'missing';
    return isGone && is.outcome === 'found' && [...is.last.children.keys()].some((key) => !was.last.children.has(key));
  };
  if (!members.some(isRenamed)) return [field];
  if (!inList) return members.map((member) => bind({ to: to + member }, { pointer: pointer + member }));
  return [bind(field, { inner: members.map((member) => bind({ to: member }, { pointer: member })) })];
}

/**
 * A person may copy a whole object, write a key that the contract does not name, or give an expression an input. An
 * input has the type of its old source, which is what the expression was written for.
 */
function undeclaredTarget({ targets, path }: Job, { to, cast }: Field, previous: Previous | undefined): Target {
  const within = targets.filter(({ pointer }) => `${pointer}/`.startsWith(`${outputOf(to)}/`));
  const isRequired = within.some((target) => target.isRequired);
  if (!isInput(to)) return createTarget(within.length > 0 ? { type: 'object' } : {}, path, to, isRequired);
  const type = cast ?? previous?.types.map((marker) => NATIVE_TYPES[marker]);
  return createTarget({ type }, path, to, isRequired && Boolean(previous?.types.length));
}

// What the later steps ask of a slot and a source

export function canTake({ target, field, previous, isList }: Slot, source: Source): boolean {
  if (isList) return isSubtype(source.types, ['ARR']) && canBecome(target, source);
  if (field && isConverted(field)) return source.types.every(isScalar);
  if (target.types.length === 0 && previous?.types.length) return isSubtype(source.types, previous.types);
  return canBecome(target, source);
}

/** Whether the source lies in more lists than the old one, whose first elements a person accepted. */
export function entersList({ previous }: Slot, { lists }: Source): boolean {
  return lists > 0 && lists > segmentsOf(previous?.local ?? '').filter((segment) => segment === WILDCARD).length;
}

/** Whether the source is another of the old keys than the slot's, respelt or moved. */
export function isOtherOldKey({ lost }: Survey, { previous, holder }: Slot, { name }: Source): boolean {
  const isIt = (old: Source): boolean =>
    old.types.length > 0 && ((previous && old.holder === holder) || old.name.parents.join() === name.parents.join());
  const namesakes = previous?.name.signature === name.signature ? undefined : lost.get(name.signature);
  return namesakes?.slice(0, MAX_NAMESAKES).some(isIt) ?? false;
}

/** Whether a new object's key only says that it holds the record: `data`, or `order` among orders. */
export function isEnvelope({ sources, topic }: Survey, holder: string): boolean {
  const object = sources.get(holder);
  return (
    !!object?.isNew && holder !== '' && object.name.key.every((word) => WRAPPERS.has(word) || topic.includes(word))
  );
}

/** The scalars that have appeared beside a key, other than old keys that were respelt or moved there. */
export function newcomersIn({ added, lost }: Survey, holder: string): Source[] {
  const isNewcomer = ({ isNew, types, name }: Source): boolean =>
    isNew && types.some(isScalar) && !lost.has(name.signature);
  return added.get(holder)?.filter(isNewcomer) ?? [];
}

/** The first values that the payload, or the rows of its file, have at a path. */
export function sampleAt({ sample, peers }: ProposeOptions, path: string, most?: number): Scalar[] {
  return valuesAt(peers?.length ? peers : [sample], path, most);
}

/** An item whose key is `false` is left out. */
export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string | false): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== false && !groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

function namedIn(sources: readonly Source[], targets: readonly Target[]): Set<Source> {
  const lineageOf = (path: string): string[] =>
    path === '' ? [''] : [path, ...lineageOf(path.slice(0, path.lastIndexOf('/')))];
  const isContainer = ({ types }: Target): boolean =>
    types.length === 0 || types.includes('object') || types.includes('array');
  const containers = new Set(targets.filter(isContainer).map(({ pointer }) => pointer.normalize('NFC')));
  const onTheWay = new Set(targets.flatMap(({ pointer }) => lineageOf(pointer.normalize('NFC'))));
  const named = sources.filter(
    ({ local }) => onTheWay.has(local) || lineageOf(local).some((each) => containers.has(each)),
  );
  return new Set(named.length >= 0.9 * sources.length ? named : []);
}
