// The paths that one source of a rule may have moved to, and the odds of each, as natural logarithms.
import type { Contract } from '../../contract/contract.js';
import { escapeKey, segmentsOf, WILDCARD } from '../../json/pointer.js';
import { splitPointer } from '../../mapping/access.js';
import type { Read } from '../../mapping/nodes.js';
import type { Marker, Shape } from '../../shape/shape.js';
import { FORMS, KNOWN_WORDS } from '../propose/lexicon.js';
import { addedWords, looksAlike, type Name, nameOf, natureOf, relationOf } from '../propose/names.js';
import type { OpenTarget, Relation } from '../propose/proposal.js';
import { allTargets, type Target, targetsOf } from '../propose/targets.js';
import type { Column } from './column.js';
import { areEqual, type Cell, isFilled, type Marks, marksAt, pathsTo, recordsFor } from './marks.js';
import { remember } from './records.js';
import { type Role, resemblanceOf, roleOf } from './surprise.js';
import type { Evidence } from './timeline.js';
import { ENOUGH, entersList, PROOF, type Weighing, weightOf } from './weigh.js';

/** A payload's own records, and the evidence in which they are among those that wait. */
export interface Facts {
  readonly contract: Contract;
  readonly shape: Shape;
  readonly records: readonly Marks[];
  readonly evidence: Evidence;
}

export interface Candidate extends Weighing {
  readonly relation: Relation;
  /** The odds that it is the successor, if the source has ended. */
  readonly weight: number;
}

/** What a name is worth beside a distribution that agrees. Numbers that look alike are often other measures. */
export const NAMES = {
  text: { same: 5, sole: 5, synonym: 5, part: 4, fits: 0 },
  measured: { same: 5, sole: 3, synonym: 3, part: 1, fits: 0 },
};
const MAX_CANDIDATES = 4;
const MANY_KEYS = 30;
/** The least share of records that must agree. Two sums often do in most, as a total with and without tax does. */
const UNCHANGED = { values: 0.8, sums: 0.95 };
/** So many other keys make a pattern. */
const PATTERN = 2;
/** So few numbers that come again and again are codes, which another measure does not have by chance. */
const CODES = { count: 12, novelty: 0.1 };
const TARGETS = new WeakMap<Contract, Map<string, Target>>();

/** How a payload's paths differ from those that came before. It is worked out once for all the sources of a rule. */
export class Paths {
  readonly all: readonly string[];
  /** The paths that delivered records had, and that the payload lacks. */
  readonly vanished: readonly string[];
  /** One of them had a value in each of the latest. */
  readonly isNewVersion: boolean;
  /** So many that it may be another sort of record. */
  readonly hasManyNewKeys: boolean;
  /** The paths of other payloads that wait, but for those that were there from the start. */
  readonly elsewhere: readonly string[];
  readonly #evidence: Evidence;
  readonly #types: ReadonlyMap<string, readonly Marker[]>;
  readonly #newIn = new Map<string, string[]>();
  readonly #oldKeys = new Map<string, string[]>();
  readonly #newNames: ReadonlySet<string>;

  constructor({ records, shape, evidence }: Facts) {
    this.#evidence = evidence;
    this.#types = new Map(shape.map(({ path, types }) => [path, types]));
    const own = new Set(records.flatMap((record) => [...record.keys()]));
    const old = evidence.pathsIn('delivered');
    const latest = evidence.delivered.slice(-ENOUGH);
    this.all = [...own];
    this.vanished = [...old].filter((path) => !records.some((record) => evidence.cellOf(record, path)));
    this.isNewVersion = this.vanished.some((path) => latest.every((record) => record.get(path)?.length));
    this.elsewhere = [...evidence.pathsIn('waiting')].filter((path) => !own.has(path) && evidence.firstWith(path) > 0);
    const news = this.all.filter((path) => !evidence.knows(path));
    this.hasManyNewKeys = news.length >= MANY_KEYS;
    this.#newNames = new Set(
      [...news, ...this.elsewhere.filter((path) => !old.has(path))].map((path) => nameOf(path).words.toSorted().join()),
    );
    // Where other keys have vanished, any path may have a new meaning.
    for (const path of this.isNewVersion ? this.all : news)
      remember(this.#newIn, splitPointer(path).parent, () => []).push(path);
    for (const path of old) remember(this.#oldKeys, keyAndDepthOf(path), () => []).push(path);
  }

  is(path: string, marker: Marker): boolean {
    return this.#types.get(path)?.includes(marker) ?? false;
  }

  newBeside(path: string): readonly string[] {
    return this.#newIn.get(splitPointer(path).parent) ?? [];
  }

  /** Whether a key is one that many objects have, as each language has a `name`. Then it says nothing of a rename. */
  isCommonKey(path: string): boolean {
    return (this.#oldKeys.get(keyAndDepthOf(path))?.length ?? 0) > PATTERN;
  }

  /** Whether other keys have lost and gained the same words, as when each `currency_…` becomes `iso_currency_…`. */
  followsPattern(previous: string, path: string): boolean {
    const [was, is] = [nameOf(previous).words, nameOf(path).words];
    const [lost, gained] = [was.filter((word) => !is.includes(word)), is.filter((word) => !was.includes(word))];
    const alike = this.vanished.filter((other) => {
      const { words } = nameOf(other);
      const kept = words.filter((word) => !lost.includes(word));
      if (other === previous || kept.length === 0 || kept.length !== words.length - lost.length) return false;
      // Rare keys that came together are also left out together.
      const isApart = this.isNewVersion || this.#evidence.firstWith(other) !== this.#evidence.firstWith(previous);
      return isApart && this.#newNames.has([...kept, ...gained].sort().join());
    });
    return alike.length >= PATTERN;
  }
}

/** Under a key that many objects have, such as `text`, the objects' own names must tell. */
function holdersRelation(previous: string, path: string): Relation {
  const [was, is] = [previous, path].map((one) => nameOf(splitPointer(one).parent)) as [Name, Name];
  if (was.signature === is.signature && was.parents[0] === is.parents[0]) return 'synonym';
  return addedWords(was, is) || addedWords(is, was) ? 'part' : 'fits';
}

function keyAndDepthOf(path: string): string {
  return `${segmentsOf(path).length} ${nameOf(path).signature}`;
}

/** One source of the rule that is repaired: what is known of it, and where it may be now. */
export class Source {
  readonly target: string;
  readonly path: string;
  /** What the names make of it, unless they keep it as it is. */
  readonly open: OpenTarget | undefined;
  readonly past: Column;
  /** How many delivered records could have had it. */
  readonly chances: number;
  /** The payload has a value for it. */
  readonly isThere: boolean;
  /** The payload has its key, with or without a value. */
  readonly hasKey: boolean;
  /** The sender says that there is no value: it, or what it lies in, is null, blank or an empty list. */
  readonly isEmptied: boolean;
  readonly isRequired: boolean;
  /** The contract expects it to be now of one type, and now of another. */
  readonly hasManyTypes: boolean;
  readonly role: Role;
  /** It is a number or a time, of which a payload has many that look alike. */
  readonly isMeasured: boolean;
  readonly #facts: Facts;
  readonly #paths: Paths;
  readonly #allOpen: readonly OpenTarget[];
  #candidates: readonly Candidate[] | undefined;

  constructor(
    facts: Facts,
    paths: Paths,
    { target, path }: Pick<Read, 'target' | 'path'>,
    open: readonly OpenTarget[] = [],
  ) {
    const { contract, evidence, records } = facts;
    this.#facts = facts;
    this.#paths = paths;
    this.#allOpen = open;
    this.target = target;
    this.path = path;
    this.open = open.find((other) => other.target === target);
    this.past = evidence.past(path);
    this.chances = recordsFor(path, evidence.delivered).length;
    const cells = records.map((record) =>
      this.open?.state === 'gone' ? evidence.cellOf(record, path) : record.get(path),
    );
    this.isThere = cells.some((cell) => cell?.length);
    this.hasKey = cells.some((cell) => cell !== undefined);
    // An object is also left empty when its last member moves out, and a page's list when its records are taken out.
    const isEmpty = (outer: string): boolean =>
      records.some((record) => record.get(outer)?.length === 0) &&
      !records.some((record) => record.has(`${outer}/${WILDCARD}`)) &&
      (outer === path || !paths.is(outer, 'OBJ'));
    this.isEmptied = !this.isThere && pathsTo(path).some(isEmpty);

    const wanted = remember(
      TARGETS,
      contract,
      () => new Map(allTargets(targetsOf(contract)).map((other) => [other.path, other])),
    ).get(target);
    const type = this.past.forms.has('number') ? 'number' : 'string';
    this.role = roleOf([target, path].map(nameOf), type, nameOf(`/${escapeKey(wanted?.schema.description ?? '')}`));
    this.isMeasured = this.role !== 'id' && natureOf(nameOf(target), [type]) !== 'text';
    this.hasManyTypes = (wanted?.types.length ?? 0) > 1;
    this.isRequired = this.open?.required ?? wanted?.isRequired ?? false;
  }

  /** Best first. Some may be in other payloads only. */
  get candidates(): readonly Candidate[] {
    if (this.#candidates) return this.#candidates;
    const weighed = this.#shortlist().map((other) => this.weigh(other));
    // A path that has always been the source's twin gives way to a new one that has the values too.
    const hasHeir = weighed.some(({ isOld, records }) => !isOld && records.agreed > records.trials / 2);
    this.#candidates = weighed.filter(({ isOld }) => !(isOld && hasHeir)).sort((a, b) => b.weight - a.weight);
    return this.#candidates;
  }

  /** The other path that the names have no doubt of. */
  get named(): string | undefined {
    const source = this.open?.doubts.length === 0 ? this.open.source : null;
    return source && source !== this.path ? source : undefined;
  }

  /** Whether the payload is invalid without it. A required member of a list that may be left out is not needed. */
  get isNeeded(): boolean {
    return Boolean(this.open?.required && this.open.doubts.length > 0 && this.open.state !== 'rivalled');
  }

  /** Whether it cannot just have been left out: every record had a value, or had the key that this one lacks. */
  get hasVanished(): boolean {
    const { records, filled } = this.past;
    const hasList = (record: Marks): boolean => record.has(this.path.split(`/${WILDCARD}`)[0] ?? '');
    const isListLeftOut = !this.#facts.records.some(hasList) && !this.#facts.evidence.delivered.every(hasList);
    return !this.isThere && !isListLeftOut && records === this.chances && (filled === records || !this.hasKey);
  }

  candidate(path: string | null | undefined): Candidate | undefined {
    return this.candidates.find(({ source }) => source === path);
  }

  /** Whether a payload of this shape can have a value at a path. Blank text has the shape of any text, and null has its own. */
  mayCarry(path: string): boolean {
    return isFilled(this.#facts.records, path) || (!this.hasKey && this.#paths.is(path, 'STR'));
  }

  /** How much a path's latest values look like the source's, from 0 to 1. */
  lookOf(path: string): number {
    const marks = this.#facts.evidence.waitingAt(path).slice(-ENOUGH);
    return marks.reduce((sum, mark) => sum + (resemblanceOf(this.past, mark) ?? 0), 0) / marks.length || 0;
  }

  weigh(path: string): Candidate {
    const weighing = this.#facts.evidence.weigh(this.path, path);
    const relation = this.#relationTo(path, weighing.isOld);
    const { hashes, novelty, kinds, values } = this.past;
    const isCode = hashes.size <= CODES.count && novelty < CODES.novelty && kinds.of('zero') < values / 2;
    const name = NAMES[this.isMeasured && !isCode ? 'measured' : 'text'][relation];
    const weight = weightOf(weighing, relation !== 'same' && this.#mayBeOtherId(path) ? 0 : name, this.chances);
    // A text may have been split into a list, which the records that had only one part do not show.
    const seen = weighing.after.flat().length + weighing.twice.agreed;
    const isEarly =
      entersList(this.path, path) && seen < ENOUGH && weighing.again.agreed < Math.max(values, ENOUGH / 2);
    const { agreed, trials } = weighing.records;
    const least = this.role !== 'money' ? UNCHANGED.values : trials < 2 * ENOUGH ? 1 : UNCHANGED.sums;
    return { ...weighing, relation, weight: isEarly || agreed < least * trials ? Math.min(weight, PROOF - 1) : weight };
  }

  /** A payload has many ids, and all UUIDs look alike. So `customer_id` or `/request/id` is not taken for `id` by name. */
  #mayBeOtherId(path: string): boolean {
    const added = nameOf(path).words.filter((word) => !nameOf(this.path).words.includes(word) && !FORMS.has(word));
    return this.role === 'id' && added.some((word) => KNOWN_WORDS.has(word) || this.past.kinds.has('uuid'));
  }

  /** What the names say, or more if the key has only moved in or out of an object, or other keys have changed alike. */
  #relationTo(path: string, isOld: boolean): Relation {
    const [was, is] = [nameOf(this.path), nameOf(path)];
    const offered = this.open?.candidates.find(({ source }) => source === path);
    const isYoung = this.chances < ENOUGH / 2;
    const relation = offered?.relation ?? (isYoung ? 'fits' : relationOf([was], is, 'text', []));
    // A sum with a new one beside it may have lost a part to that, which its distribution would not show.
    if (path !== this.path && this.role === 'money' && this.open?.rivals.length && relation !== 'fits') return 'part';
    if (path === this.path || relation === 'same') return 'same';
    if (isOld || isYoung) return relation;
    if (this.#paths.isCommonKey(path))
      return was.signature === is.signature ? holdersRelation(this.path, path) : 'fits';
    if (this.#paths.followsPattern(this.path, path)) return 'same';
    const isNested = was.parents.every((word) => is.words.includes(word)) || is.parents.length === 0;
    if (was.signature === is.signature && isNested) return 'synonym';
    const isOpened = was.key.every((word) => is.parents.some((parent) => parent === word || looksAlike(word, parent)));
    return relation === 'fits' && isOpened ? 'part' : relation;
  }

  /** The paths worth weighing: those that the names offer, and the few whose values are most like the source's. */
  #shortlist(): string[] {
    const { open, isThere } = this;
    const related = open?.candidates.filter(({ relation }) => relation !== 'fits').slice(0, MAX_CANDIDATES) ?? [];
    const offered = [open?.source ?? [], open?.rivals ?? [], related.map(({ source }) => source)].flat();
    const isPressing = isThere || this.isNeeded || this.named !== undefined;
    const named = offered.filter((path) => this.mayCarry(path) && (isPressing || this.#isPossible(path)));
    const settled = isThere ? [] : this.#allOpen.filter((other) => other !== open && other.doubts.length === 0);
    const spokenFor = new Set([this.path, ...settled.map(({ source }) => source)]);
    const best = (paths: readonly string[], count: number): string[] =>
      paths
        .filter((path) => !spokenFor.has(path) && this.#isPossible(path) && this.#fits(path))
        .map((path) => ({ path, rank: this.#rank(path) }))
        .sort((a, b) => b.rank - a.rank)
        .slice(0, count)
        .map(({ path }) => path);
    const here = [...named, ...best(isThere ? this.#paths.newBeside(this.path) : this.#paths.all, MAX_CANDIDATES)];
    const elsewhere = isPressing || here.length === 0 ? [] : best(this.#paths.elsewhere, MAX_CANDIDATES / 2);
    return [...new Set([...here, ...elsewhere])].filter((path) => path !== this.path);
  }

  /** A path's values in this payload, or, if it has none here, in the others that wait. */
  #marksOf(path: string): Cell {
    const own = marksAt(this.#facts.records, path);
    return own.length > 0 ? own : this.#facts.evidence.waitingAt(path);
  }

  #fits(path: string): boolean {
    const marks = this.#marksOf(path);
    return marks.length > 0
      ? marks.some(({ kind }) => (kind === 'group') === this.past.kinds.has('group'))
      : this.mayCarry(path);
  }

  /** A path that has been delivered without the source is another field, unless it has the source's values. */
  #isPossible(path: string): boolean {
    const { evidence, records } = this.#facts;
    const hasKnownValue = (): boolean => marksAt(records, path).some(({ hash }) => this.past.hashes.has(hash));
    if (this.isThere)
      return (
        hasKnownValue() && records.some((record) => !areEqual(record.get(path) ?? [], record.get(this.path) ?? []))
      );
    if (this.hasVanished && (evidence.firstWith(path) > 0 || hasKnownValue())) return true;
    const cameAlone = evidence.delivered.some((record) => record.get(path)?.length && !record.get(this.path)?.length);
    return !cameAlone || this.#wasTwin(path);
  }

  /** Whether the last record that had a value for the source had the same one at this path. */
  #wasTwin(path: string): boolean {
    const last = this.#facts.evidence.lastWith(this.path);
    return last !== undefined && areEqual(last.get(this.path) ?? [], last.get(path) ?? []);
  }

  #rank(path: string): number {
    const { evidence } = this.#facts;
    const signs = [
      evidence.firstWith(path) > 0,
      nameOf(this.path).key.every((word) => nameOf(path).words.includes(word)),
      this.#wasTwin(path),
    ];
    return 3 * (this.lookOf(path) + (evidence.heirsOf(this.path).get(path) ?? 0)) + signs.filter(Boolean).length;
  }
}
