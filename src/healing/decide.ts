// Names propose, evidence decides. For each source of the rule that is repaired, this file settles whether it stays,
// has moved, or is not known yet.
import type { Json } from '../json/json.js';
import { redactPath } from '../json/keys.js';
import { WILDCARD } from '../json/pointer.js';
import { readsOf } from '../mapping/nodes.js';
import { mayHold } from './evidence/absence.js';
import { type Candidate, type Facts, Paths, Source } from './evidence/candidates.js';
import { type Column, isTelling } from './evidence/column.js';
import { conversionOf } from './evidence/history.js';
import { areEqual, type Cell, isFilled, type Marks, marksAt, recordsFor } from './evidence/marks.js';
import { type Finding, findingOf } from './evidence/report.js';
import { resemblanceOf, type Surprise, surpriseInKept, surpriseInMoved } from './evidence/surprise.js';
import { ENOUGH, MARGIN, PROOF } from './evidence/weigh.js';
import { nameOf } from './propose/names.js';
import { type KnownRule, type Link, LOOKALIKE, type Proposal } from './propose/proposal.js';
import { propose } from './propose/propose.js';

/** A payload in a shape that has no rule, and what is known of its sender. */
export interface Drift extends Facts {
  /** The rules that may be repaired, newest first. */
  readonly bases: readonly KnownRule[];
  /** Every active rule. */
  readonly active: readonly KnownRule[];
  readonly sample: Json;
  /** Other rows of the same file. */
  readonly peers?: readonly Json[];
}

export interface Decision {
  /** It may activate unattended if it has no objections. */
  readonly proposal: Proposal;
  /** More payloads may end an objection. */
  readonly waits: boolean;
  readonly findings: readonly Finding[];
}

/** What becomes of one source. */
interface Ruling {
  /** The path to read. Missing where the names' choice stands. */
  readonly chosen?: string;
  /** Why it is not settled. */
  readonly doubt?: string;
  readonly weighed?: Candidate;
}

interface Case extends Drift {
  readonly base: KnownRule;
  readonly paths: Paths;
  readonly sources: readonly Source[];
  /** How many of them the names find at another path. */
  readonly moved: number;
  /** For each active rule, the paths that it reads for each target. */
  readonly activeReads: readonly { readonly fields: KnownRule['fields']; readonly paths: Map<string, string[]> }[];
}

/** So many ordinary payloads after a new key show that the key is only a rare one. */
const GOES_ON = 3;
/** So many payloads show a habit, such as that a source no longer comes. */
const HABIT = 5;
/** With so many sources moved, the sender has a new version, in which an old path may have a new meaning. */
const NEW_VERSION = 3;
/** The confidence of a link that is in doubt. */
const UNSURE = 0.65;

export function decide(drift: Drift): Decision {
  const { shape, contract, bases, sample, peers, evidence, records } = drift;
  const options = {
    sample,
    peers,
    resemblance: (old: string, path: string) => resemblanceOf(evidence.past(old), marksAt(records, path)[0]),
  };
  const named = propose(shape, contract, bases, options);
  const base = bases.find(({ id }) => id === named.basedOn);
  if (!base) return { proposal: named, waits: false, findings: [] };

  const reads = readsOf(base.fields, base.shape).filter(({ kind }) => kind === 'copy');
  const paths = new Paths(drift);
  const sources = reads.map(
    ({ target, path }) => new Source(drift, paths, { target, path: asKnown(drift, path) }, named.open),
  );
  const activeReads = drift.active.map((rule) => ({ fields: rule.fields, paths: pathsByTarget(rule) }));
  const moved = sources.filter(({ open, isThere }) => open?.source && !isThere).length;
  const rulings = ruleOnAll({ ...drift, base, paths, sources, moved, activeReads });
  // The names know a map's keys as `~*`, and take their own word for a source to mean that it stays.
  const olds = new Map(named.links.map(({ target, previous }) => [target, previous]));
  const chosen = new Map(
    rulings.flatMap(([{ target, path }, { chosen }]) =>
      chosen ? [[target, chosen === path ? (olds.get(target) ?? path) : chosen]] : [],
    ),
  );
  const isNews = rulings.some(([{ path, open }, { chosen }]) => chosen && (chosen !== path || open?.doubts.length));
  return withRulings(isNews ? propose(shape, contract, [base], { ...options, chosen }) : named, rulings);
}

/** A model's choice takes the place of the names' for these targets, and the past may object to it as to theirs. */
export function vetChoices(facts: Facts, proposal: Proposal, isChosen: (link: Link) => boolean): Proposal {
  const objections = new Set(proposal.objections);
  for (const { target, source: path, previous } of proposal.links.filter(isChosen)) {
    if (path === null || previous === null || !facts.evidence.knows(previous)) continue;
    const source = new Source(facts, new Paths(facts), { target, path: previous });
    const chosen = source.weigh(path);
    for (const objection of objections) if (objection.startsWith(missing(previous))) objections.delete(objection);
    const objection = objectionTo(source, chosen, surpriseInMoved);
    if (objection) objections.add(objection);
    if (chosen.weight < -MARGIN)
      objections.add(`${redactPath(path)} does not have the values of ${redactPath(previous)}.`);
  }
  return { ...proposal, objections: [...objections] };
}

/** Where a list had become an object in the rule's own sample, its index reads as a key, which has no past. */
function asKnown({ evidence }: Facts, path: string): string {
  const inList = path.replaceAll(/\/\d+(?=\/|$)/g, `/${WILDCARD}`);
  return inList !== path && !evidence.knows(path) && evidence.knows(inList) ? inList : path;
}

function missing(path: string): string {
  return `${redactPath(path)} is missing`;
}

function ruleOnAll(known: Case): [Source, Ruling][] {
  const first = known.sources.map((source) => (source.isThere ? ruleOnPresent : ruleOnMoved)(known, source));
  // A path that is one source's successor is no longer a candidate for the others.
  const taken = known.sources.map(({ named, path, hasKey }, at) =>
    first[at]?.doubt ? undefined : (first[at]?.chosen ?? named ?? (hasKey ? path : undefined)),
  );
  return known.sources.map((source, at) => [source, first[at] ?? ruleOnMissing(known, source, taken)]);
}

function withRulings(proposal: Proposal, rulings: readonly [Source, Ruling][]): Decision {
  const findings: Finding[] = [];
  const objections = new Set(proposal.objections);
  const links = proposal.links.map((link) => ({ ...link }));
  const byTarget = new Map(links.map((link) => [link.target, link]));
  for (const [{ target, path, open }, { chosen = path, doubt, weighed }] of rulings) {
    const link = byTarget.get(target);
    const finding = weighed && findingOf(target, path, weighed, !doubt);
    if (finding) findings.push(finding);
    if (link && finding) link.reasons = [...link.reasons, ...finding.sentences];
    if (link && doubt && chosen !== path) link.confidence = Math.min(link.confidence, UNSURE);
    for (const objection of doubt ? [...(open?.doubts ?? []), doubt] : []) objections.add(objection);
    if (chosen !== path && link?.source !== chosen) {
      objections.add(`${redactPath(chosen)} may succeed ${redactPath(path)}, in a form that the target cannot take.`);
    }
  }
  const confidence = Math.min(proposal.confidence, ...links.map((link) => link.confidence));
  const needsPerson = proposal.vetoes.length > 0 || findings.some(({ conversion }) => conversion);
  // A source that has moved can only be proven against a past.
  const lacksPast = rulings.some(
    ([{ chances, isNeeded, named }, { doubt }]) => doubt && chances < ENOUGH / 2 && (isNeeded || named),
  );
  const waits = !needsPerson && !lacksPast && rulings.some(([, { doubt }]) => doubt);
  return { proposal: { ...proposal, links, objections: [...objections], confidence }, waits, findings };
}

/** A source that is still there stays, unless another path has its values, or names or values give cause for doubt. */
function ruleOnPresent(known: Case, source: Source): Ruling {
  const { path, open } = source;
  // With a longer past, the watch for changes of meaning does better than a look at one payload.
  const isYoung = source.chances < ENOUGH;
  if (!open && source.candidates.length === 0 && (!isYoung || source.past.filled === 0)) return {};
  const own = source.weigh(path);
  const { agreed, trials, weight } = own.records;
  const heir = (agreed < 0.3 * trials || known.evidence.isTakenOver(path)) && provenSuccessor(known, source);
  if (heir) return { chosen: heir.source, weighed: heir };
  if (weight >= PROOF || (!open && trials >= ENOUGH && agreed > 0.6 * trials)) return { chosen: path, weighed: own };

  const isChanged = open?.state === 'retyped' || (isYoung && known.moved >= NEW_VERSION);
  const surprise = isChanged ? surpriseInMoved : isYoung && !source.hasManyTypes ? surpriseInKept : undefined;
  const doubt = objectionTo(source, own, surprise);
  if (doubt) return { weighed: own, doubt };
  if (!open?.doubts.length) return {};
  if (isUnchanged(known, source, own)) return { chosen: path, weighed: own };
  return { weighed: own, doubt: `More payloads may show that ${redactPath(path)} means what it did.` };
}

/** A source has moved if another rule says so, if the evidence does, or if its name does and the past has no objection. */
function ruleOnMoved(known: Case, source: Source): Ruling | undefined {
  const isLike = (cell: Cell | undefined): boolean =>
    cell?.[0]
      ? (cell[0].kind === 'group') === source.past.kinds.has('group') || source.past.filled === 0
      : cell !== undefined && !source.isEmptied;
  const familiar = otherSources(known, source).find((path) => known.records.some((record) => isLike(record.get(path))));
  if (familiar) return { chosen: familiar };
  const heir = provenSuccessor(known, source);
  if (heir) return { chosen: heir.source, weighed: heir };
  if (source.named === undefined) return undefined;
  const weighed = source.candidate(source.named);
  // A path that has come beside the source, mostly with other values, is another field whatever its name.
  if (weighed && weighed.twice.agreed < weighed.twice.trials / 2 && !weighed.conversion) return undefined;
  return {
    weighed,
    doubt: weighed && (objectionTo(source, weighed, surpriseInMoved) ?? claimOn(known, source, weighed)),
  };
}

/** Another key that has gone had these values, as `language_codes` had those that are now in `languages`. */
function claimOn({ evidence, paths }: Case, { path, past }: Source, { source, after }: Candidate): string | undefined {
  const marks = after.flat().slice(-ENOUGH).filter(isTelling);
  const knownTo = ({ hashes }: Column): number => marks.filter(({ hash }) => hashes.has(hash)).length;
  const least = Math.max(marks.length / 2, 2 * knownTo(past));
  const other = paths.vanished.find((one) => one !== path && knownTo(evidence.past(one)) > least);
  return other && `${redactPath(source)} has the values of the old ${redactPath(other)}.`;
}

/** Any other missing source waits while some path may hold its value. If none can, it was only left out. */
function ruleOnMissing(known: Case, source: Source, taken: readonly (string | undefined)[]): Ruling {
  const { path, open } = source;
  const spellings = [path, ...otherSources(known, source)];
  const absence = {
    ...known,
    spellings,
    isNewVersion: known.paths.isNewVersion || known.sources.some((other) => otherSources(known, other).length > 0),
  };
  // An empty list has no elements that could lack a member.
  const hasNoElements = source.isEmptied && recordsFor(path, known.records).length === 0;
  const best = (hasNoElements ? [] : source.candidates).find(
    (other) =>
      !taken.includes(other.source) &&
      source.mayCarry(other.source) &&
      (source.isNeeded || mayHold(absence, source, other)),
  );
  if (!best) return ruleOnLeftOut(known, source);
  const doubt = `${missing(path)}, and may have become ${redactPath(best.source)}.`;
  // The names' guess stays in the draft until the evidence has a better one.
  const guess = source.candidate(open?.source);
  if (guess && guess.weight > best.weight - MARGIN) return { weighed: guess, doubt };
  const isGuess = best.conversion || best.weight > 0 || (source.isNeeded && !guess && source.chances >= ENOUGH / 2);
  return { chosen: isGuess ? best.source : undefined, weighed: best, doubt };
}

/** The names' doubts of a source with no possible successor end if it is one that comes and goes. */
function ruleOnLeftOut({ evidence }: Case, { path, open, hasVanished }: Source): Ruling {
  if (!open || (open.doubts.length === 0 && !open.required)) return { chosen: path };
  if ((open.required && open.state !== 'rivalled') || (open.rivals.length === 0 && !open.source)) return {};
  const first = evidence.records.findIndex((record) => evidence.waits(record) && !isFilled([record], path));
  const comesAndGoes = !hasVanished || isFilled(evidence.records.slice(first), path);
  return comesAndGoes ? { chosen: path } : { doubt: `${missing(path)}, and was always there.` };
}

/** The candidate that the evidence is enough for, if no rival comes near it and no other source has a claim to it. */
function provenSuccessor(known: Case, source: Source): Candidate | undefined {
  const { evidence, sources, paths } = known;
  const [best, second] = source.candidates;
  if (!best || !source.mayCarry(best.source)) return undefined;
  if (best.weight < PROOF || best.weight - Math.max(0, second?.weight ?? 0) < MARGIN) return undefined;
  // The same records prove more of a path that has come before only if it once had other values.
  const hasTakenOver = best.again.weight >= PROOF && !(best.isOld && best.twice.agreed === best.twice.trials);
  if (!source.isThere && evidence.knows(best.source) && !hasTakenOver) {
    if (!hasGivenWay(known, source, best)) return undefined;
    // What a rule reads for another target is that field's, unless the source was always there and always equal to it.
    const isRead = known.activeReads.some((reads) => [...reads.paths.values()].flat().includes(best.source));
    if (isRead && (best.records.agreed < best.records.trials || !source.hasVanished)) return undefined;
  }

  // Two old paths that were twins can both be proven. Without proof, a tie is a guess.
  const lead = best.records.weight >= PROOF ? -MARGIN : MARGIN;
  const rivals = sources.flatMap((other) => (other.path === source.path ? [] : (other.candidate(best.source) ?? [])));
  if (rivals.some(({ weight }) => weight > best.weight - lead)) return undefined;
  const [marks, { words }] = [best.after.flat().slice(-ENOUGH), nameOf(best.source)];
  const mayClaim = (path: string): boolean =>
    marks.filter(({ hash }) => evidence.past(path).hashes.has(hash)).length > marks.length / 3 ||
    (lead > 0 && nameOf(path).key.some((word) => words.includes(word)));
  const unread = paths.vanished.filter((path) => sources.every((other) => other.path !== path) && mayClaim(path));
  const claims = unread.map((path) => new Source(known, paths, { target: source.target, path }).weigh(best.source));
  return claims.some(({ weight }) => weight > best.weight - lead) ? undefined : best;
}

/** A twin takes over only once the source has stopped coming. An order without a billing country proves nothing. */
function hasGivenWay({ evidence, base }: Case, source: Source, twin: Candidate): boolean {
  if (source.hasKey && base.shape.some(({ path }) => path === twin.source)) return false;
  const since = evidence.records.length - 1 - evidence.records.indexOf(evidence.lastWith(source.path) as Marks);
  const least = twin.isOld && source.candidates.length > 1 ? 2 * ENOUGH : HABIT;
  return since >= least && evidence.absenceOf(source.path, 'value') >= (twin.isOld ? PROOF : 1);
}

/** Whether a source that the names doubt, for its new type or for a new key beside it, is what it was. */
function isUnchanged({ evidence, paths }: Case, source: Source, own: Candidate): boolean {
  const { open, isMeasured, past } = source;
  if (open?.state === 'retyped') return own.weight >= PROOF;
  // Old payloads also go on while a new version is rolled out, so they clear a new key only if nothing else has changed.
  const isAsBefore = !paths.isNewVersion && own.after.flat().every(({ detail }) => past.details.has(detail));
  const isHarmless = (path: string): boolean => {
    const both = evidence.records.filter((record) => isFilled([record], path));
    const isEqualIn = (record: Marks): boolean => areEqual(record.get(path) ?? [], record.get(source.path) ?? []);
    const isTwin = both.length >= (isMeasured ? HABIT : 1) && both.every(isEqualIn);
    const since = evidence.records.slice(evidence.records.indexOf(both[0] as Marks));
    const isRare = isAsBefore && since.filter((record) => !evidence.waits(record)).length >= GOES_ON;
    // A twin that has parted from the source is the likelier of the two to have kept the meaning.
    const delivered = both.filter((record) => !evidence.waits(record));
    return isTwin || (delivered.length > 0 ? !delivered.every(isEqualIn) : isRare);
  };
  const rivals = open?.rivals ?? [];
  if (rivals.length > 0 && rivals.every(isHarmless)) return true;
  if (own.after.length < ENOUGH || own.records.weight < -MARGIN) return false;
  // An envelope's id is spread as the record's own is, so a rival that looks the same leaves the question open.
  const isNoRival = (path: string): boolean =>
    (source.candidate(path)?.twice.weight ?? PROOF) >= PROOF || (!isMeasured && source.lookOf(path) < LOOKALIKE);
  const isSpreadAlike = isMeasured ? own.distribution > 0 : Math.min(own.distribution, own.vocabulary.weight) > -MARGIN;
  return isSpreadAlike && rivals.every(isNoRival);
}

/** What the past has against a path that the names are sure of. */
function objectionTo(source: Source, chosen: Candidate, surprise: Surprise | undefined): string | undefined {
  const subject = `The value of ${redactPath(source.target)}, read from ${redactPath(chosen.source)},`;
  const reason = surprise?.(source.past, chosen.after.flat(), source.role);
  if (reason) return `${subject} is ${reason}.`;
  // One record whose sum is ten times what it was may only have been changed.
  const { conversion, again } = chosen;
  // A key that is only respelt may well have new values. One with other words may be another measure.
  const isRespelt = nameOf(chosen.source).signature === nameOf(source.path).signature;
  const isTenfold = conversion?.kind === 'scale' && [10, 0.1].includes(conversion.scale);
  if (conversion && !(isTenfold && chosen.source === source.path && again.trials < GOES_ON))
    return `${subject} needs converting.`;
  if (!isRespelt && source.chances >= ENOUGH / 2 && again.agreed < again.trials / 2)
    return `${subject} is not what it was in the same records.`;
  const showing = ({ again, vocabulary }: Candidate): number => again.weight + vocabulary.weight;
  const isBetter = (other: Candidate): boolean =>
    other.after.flat().some(isTelling) && showing(other) > Math.max(0, showing(chosen) + MARGIN);
  const rival = source.candidates.find((other) => !(other.isOld && source.chances < ENOUGH / 2) && isBetter(other));
  return rival && `${subject} is not what it was, and ${redactPath(rival.source)} has the old values.`;
}

/** Where the other active rules read this target, with the same conversion. */
function otherSources({ base, activeReads }: Case, { target, path }: Source): string[] {
  return activeReads.flatMap(({ fields, paths }) => {
    const other = paths.get(target)?.find((read) => read !== path);
    return other && conversionOf(fields, target) === conversionOf(base.fields, target) ? other : [];
  });
}

function pathsByTarget({ fields, shape }: KnownRule): Map<string, string[]> {
  const paths = new Map<string, string[]>();
  for (const { target, path } of readsOf(fields, shape)) paths.set(target, [...(paths.get(target) ?? []), path]);
  return paths;
}
