// An optional source is missing, and the payload has a path that the rule does not read. Was the source left out, or
// does it live on there? To deliver the payload decides this for every payload of its shape, so even odds make it wait.
import { splitPointer } from '../../mapping/access.js';
import { nameOf } from '../propose/names.js';
import { LOOKALIKE } from '../propose/proposal.js';
import { type Candidate, type Facts, NAMES, type Paths, type Source } from './candidates.js';
import { isTelling } from './column.js';
import { areEqual, cellsAt, isFilled, type Marks, marksAt, pathsTo, recordsFor } from './marks.js';
import { resemblanceOf } from './surprise.js';
import type { Evidence } from './timeline.js';
import { ENOUGH, MARGIN, PROOF } from './weigh.js';

export interface Absence extends Facts {
  /** The source, and the paths at which other active rules read its target. */
  readonly spellings: readonly string[];
  readonly paths: Paths;
  /** The sender has renamed other keys. */
  readonly isNewVersion: boolean;
}

/** The odds of a rename before anything is seen, raised since a loss is worse than a wait, and what each sign adds. */
const ODDS = { prior: -5, besideIt: 2.5, newVersion: 3, hadValue: 4, saysNone: -2, cameBack: -5 };
/** What one value can say by its look, and the most that values can say against a rename, which may change them too. */
const VALUES = { alike: 1.5, unlike: -3.5, spread: -2, most: -5 };
/**
 * A rollout shows after a `past` of so many records, of which so few `sorts` brought a new key, in values of this `look`.
 * The keys that came in so many records before its `start` are taken for its own.
 */
const ROLLOUT = { past: 50, look: 0.75, start: 10, sorts: 5 };
const SELDOM = 0.1;

export function mayHold(absence: Absence, source: Source, candidate: Candidate): boolean {
  const { evidence, records: own, spellings } = absence;
  const { open, path } = source;
  const { source: other, isOld, relation, twice, records, vocabulary, distribution } = candidate;
  if (!isOld && isTwin(candidate)) return true;
  const isBeside = splitPointer(path).parent === splitPointer(other).parent || other.startsWith(`${path}/`);
  // A payload that lacks the likely successor has lost nothing, even while that is not proven.
  const [best] = source.candidates as [Candidate];
  const isOutdone = best.weight > Math.max(0, candidate.weight + MARGIN) && !source.mayCarry(best.source);
  const isStranger = relation === 'fits' && !isBeside && best.relation !== 'fits';
  const isRefuted = best.records.weight > MARGIN && records.weight < 0 && relation !== 'same';
  if (isOutdone && (isStranger || isRefuted)) return false;
  if (mayBeRolledOut(evidence, source, candidate)) return true;

  const least = Number(isFilled(own, other));
  const has = (record: Marks, at: string): boolean => (evidence.cellOf(record, at)?.length ?? -1) >= least;
  const first = evidence.records.findIndex((record) => has(record, other));
  const alone = evidence.records.findIndex((record) => has(record, other) && !has(record, path));
  const isBack = spellings.some(
    (one) => one !== other && evidence.records.findLastIndex((record) => has(record, one)) > alone,
  );
  const before = recordsFor(path, evidence.records.slice(0, first));
  const had = before.filter((record) => has(record, path)).length;
  // While a new version is rolled out, old payloads still come, and none has both paths.
  const wasAlways = before.length >= ENOUGH && had === before.length;
  if (isBack && (twice.trials > 0 || !wasAlways)) return false;

  // A short past cannot tell a rename from a rare key, and leaves that to the names. A required value is seldom blank.
  const isSuspected = Boolean(open?.doubts.length && [open.source, ...open.rivals].includes(other));
  if (source.chances < ENOUGH / 2) {
    const isBlank = source.chances > 0 && source.isRequired && source.hasKey && source.hasVanished;
    return isSuspected || (isBlank && !isOld && (relation !== 'fits' || records.agreed > 0 || isBeside));
  }
  // A null is the sender's word that there is no value. Among many new keys, one that has the old value is another record's.
  const isNullAmongFewNewKeys = source.isEmptied && !absence.paths.hasManyNewKeys;
  const hasMoved = isNullAmongFewNewKeys && records.agreed > 0;
  const earlier = cellsAt(evidence.records.slice(0, evidence.firstWith(other)), path);
  const wasNeverNull =
    isNullAmongFewNewKeys && earlier.length >= ENOUGH / 2 && earlier.every(({ length }) => length > 0);
  if (source.isEmptied && !(isBeside || isSuspected || wasAlways || wasNeverNull || hasMoved)) return false;
  // With no value on one side, only a name or a place can tie two keys together.
  const isValueless = source.past.filled === 0 || candidate.after.every(({ length }) => length === 0);
  if (isValueless && !(isBeside || isSuspected || relation === 'same' || relation === 'synonym')) return false;
  const resemblance = resemblanceOf(source.past, marksAt(own, other)[0]);
  const look = resemblance === undefined ? 0 : VALUES.unlike + (VALUES.alike - VALUES.unlike) * resemblance;
  // A source that seldom comes would keep any new key waiting for long, so there the values have their full say.
  const mayHaveChanged = !isOld && !source.isEmptied && source.past.filled >= SELDOM * source.chances;
  // Values that look as the old ones did may be spread otherwise, as links are when their host is renamed too.
  const isLookalike = isBeside && !isOld && !source.isEmptied && (resemblance ?? 0) >= LOOKALIKE;
  const spread = Math.max(isLookalike ? VALUES.spread : Number.NEGATIVE_INFINITY, vocabulary.weight + distribution);
  const absenceOf = (one: string): number => evidence.absenceOf(one, source.hasKey ? 'value' : 'key');
  const odds = [
    ODDS.prior,
    evidence.noveltyOf(other, first),
    isBack ? ODDS.cameBack + Math.log(had) : Math.min(...spellings.filter((one) => one !== other).map(absenceOf)),
    NAMES.text[relation],
    isBeside && ODDS.besideIt,
    absence.isNewVersion && ODDS.newVersion,
    candidate.isLoss && ODDS.hadValue,
    source.isEmptied && !wasNeverNull && ODDS.saysNone,
    Math.max(mayHaveChanged ? VALUES.most : Number.NEGATIVE_INFINITY, records.weight + spread + look),
  ];
  return odds.reduce<number>((sum, term) => sum + Number(term), 0) > 0;
}

/** Whether a path has had the source's value in most payloads, or in all in which the source had one. */
function isTwin({ twice: { agreed, trials, weight }, pairs }: Candidate): boolean {
  if (agreed > trials / 2 && (weight > MARGIN || agreed >= ENOUGH / 2)) return true;
  const filled = pairs.filter(([old]) => old.length > 0);
  return agreed > 0 && filled.every((pair) => areEqual(...pair)) && filled.some(([old]) => old.some(isTelling));
}

/**
 * While a rename is rolled out, old payloads still bring the source, and new ones a key that never comes with it. So does
 * a rare sort of record. So the values must look alike, and few of the sender's earlier records have brought a new key.
 */
function mayBeRolledOut(
  evidence: Evidence,
  source: Source,
  { source: path, records, distribution }: Candidate,
): boolean {
  const newKey = pathsTo(path).find((outer) => evidence.firstWith(outer) >= ROLLOUT.past);
  if (!newKey || records.weight < -PROOF || source.lookOf(path) < ROLLOUT.look) return false;
  if (source.isEmptied && distribution < -PROOF) return false;
  if (evidence.records.some((record) => record.has(newKey) && isFilled([record], source.path))) return false;
  const olds = [...evidence.pathsIn('delivered')];
  // It may be another old key, respelt.
  const isOthers = (old: string): boolean =>
    old !== path &&
    splitPointer(old).parent === splitPointer(path).parent &&
    nameOf(old).spelling === nameOf(path).spelling;
  if (!isOthers(source.path) && olds.some(isOthers)) return false;
  const first = evidence.firstWith(newKey);
  const firsts = olds.map((old) => evidence.firstWith(old));
  return new Set(firsts.filter((at) => at < first - ROLLOUT.start)).size <= ROLLOUT.sorts;
}
