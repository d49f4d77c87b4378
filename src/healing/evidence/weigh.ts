// How strongly the stream says that one path holds what another held. Weights are natural logarithms of odds.
import { WILDCARD } from '../../json/pointer.js';
import { Column, isTelling } from './column.js';
import { type Conversion, conversionOf } from './conversion.js';
import { areEqual, type Cell, cellsAt, type Mark, type Marks, type Pair, recordsFor } from './marks.js';
import type { Evidence } from './timeline.js';

/** How often two paths had the same value. `agreed` of `trials` counts only records in which one of them had any. */
export interface Agreement {
  readonly agreed: number;
  readonly trials: number;
  readonly weight: number;
}

export interface Weighing {
  readonly source: string;
  /** It has been there for as long as the old path. */
  readonly isOld: boolean;
  /** In payloads that had both paths. */
  readonly twice: Agreement;
  /** In records that had been delivered before. */
  readonly again: Agreement;
  /** In both together. */
  readonly records: Agreement;
  /** Of the values in new records, how many the old path had had. */
  readonly vocabulary: Agreement;
  /** Above zero if the new values are spread as the old ones were, and below if not. */
  readonly distribution: number;
  /** The old path had only a few values that other fields have too, as a flag does. */
  readonly isCommonplace: boolean;
  /** A record that had a value at the old path has come again, with one at the new path. */
  readonly isLoss: boolean;
  /** The old and the new value of each record that had both, or came again. */
  readonly pairs: readonly Pair[];
  readonly conversion?: Conversion;
  readonly before: readonly Cell[];
  readonly after: readonly Cell[];
}

/** Odds of a thousand to one, which a dozen records that agree will give. */
export const PROOF = 7;
/** A path must be twenty times as likely as its nearest rival. */
export const MARGIN = 3;
/** Below this many records, a vocabulary or a distribution says nothing. */
export const ENOUGH = 20;
/** So many records that agree are no chance, and so many are proof. */
const AGREEING = { few: 3, proof: 12 };

/**
 * The share of records in which a path copies the old one, and how often each share is met. A successor differs only
 * where a record was edited. Another field agrees by chance, or often, as one part of a sum does with the sum.
 */
const FIDELITY = {
  successor: { shares: [0.995, 0.9, 0.8], priors: [0.6, 0.3, 0.1] },
  other: { shares: [0, 0.3, 0.5, 0.65], priors: [0.88, 0.06, 0.05, 0.01] },
};
/** The chance that two fields have the same text, or the same long number. */
const RARE = 0.01;
/** Only so many of the latest payloads that had both paths count, so that the start of a rollout is forgotten. */
const LATEST_TWICE = 100;
const KNOWN_WORD = 2;
const MAX_VOCABULARY = 5;
const MAX_DISTRIBUTION = 4;
/** So few values, which so many paths have, look alike in any field. Their look counts for the `most` only. */
const COMMONPLACE = { values: 3, paths: 3, most: 2 };

/**
 * The one measure: what the records show and, while they do not contradict it, the name, vocabulary and distribution.
 * A lookalike has these three too, so they count only as the values come in that could tell it apart.
 */
export function weightOf(weighing: Weighing, name: number, chances: number): number {
  const { records, vocabulary, distribution, conversion, before, after } = weighing;
  if (conversion) return 0;
  if (records.weight < 0 && records.agreed < records.trials) return records.weight + name / 4;
  const filled = (cells: readonly Cell[]): number => cells.filter(({ length }) => length > 0).length;
  // Of a field that few records have, a third as many values as it ever had are all that is worth waiting for.
  const shareOf = (count: number, wanted: number): number =>
    Math.min(1, count / Math.min(wanted, filled(before) / 3) || 0, chances / wanted);
  // Records that agree outweigh a distribution that does not, as a growing series has. The first few show no more than
  // a like distribution does: that the two paths are no strangers.
  const look = Math.max(
    records.agreed >= AGREEING.few ? 0 : Number.NEGATIVE_INFINITY,
    Math.min(weighing.isCommonplace ? COMMONPLACE.most : Number.POSITIVE_INFINITY, vocabulary.weight + distribution),
  );
  const likeness = name + look - Math.max(0, Math.min(look, records.weight, MARGIN));
  const share = shareOf(Math.max(filled(after), records.agreed), 2 * ENOUGH);
  const proof =
    shareOf(records.trials, AGREEING.proof) < 1 ? Math.min(records.weight, records.agreed, PROOF - 2) : records.weight;
  return proof + Math.min(likeness, Math.max(name / 4, share * likeness));
}

/** Weighs `source` as the successor of `previous`. The two may be one path, to ask whether it is still itself. */
export function weigh(evidence: Evidence, previous: string, source: string): Weighing {
  const { records: all, delivered } = evidence;
  const [past, chances] = [evidence.past(previous), recordsFor(previous, delivered).length];
  const isOther = source !== previous;
  const isTakenOver = isOther && evidence.isTakenOver(previous);
  const oldOf = (record: Marks): Cell | undefined => {
    const cell = isOther ? evidence.cellOf(record, previous) : undefined;
    return isTakenOver && cell?.some(({ hash }) => !past.hashes.has(hash)) ? undefined : cell;
  };
  const hasOld = (record: Marks): boolean => Boolean(oldOf(record)?.length);
  // Where one value has become a list, the rule would read the first element.
  const newOf = (record: Marks): Cell =>
    record.get(source)?.slice(0, entersList(previous, source) ? 1 : undefined) ?? [];
  const isOld = evidence.knows(source) && cameWith(delivered.filter(hasOld).map((record) => record.has(source)));
  // A key may be sent empty for a long time before it takes over.
  const wasIdle = !evidence.knows(source) && delivered.some((record) => hasOld(record) && record.has(source));
  const first = all.findIndex(
    (record) => (wasIdle ? newOf(record).length > 0 : record.has(source)) && (isOther || evidence.waits(record)),
  );
  const since = recordsFor(source, first < 0 ? [] : all.slice(first));

  // While a new version is rolled out, each payload has one path or the other, and none has both.
  const overlap = since.slice(0, since.findLastIndex(hasOld) + 1).slice(-LATEST_TWICE);
  const hasBoth = overlap.some((record) => hasOld(record) && record.has(source));
  const both = hasBoth ? overlap.map((record): Pair => [oldOf(record) ?? [], newOf(record)]) : [];

  // Where the new path was empty, the payload lost nothing and went out. It still shows how often that is.
  const later = since.filter((record) =>
    evidence.waits(record) ? record.has(source) || !hasOld(record) : isOther && !isOld && !oldOf(record),
  );
  const olds = later.map((record) => evidence.earlierCell(record, source, previous));
  const found = later.flatMap((record, at): Pair[] => (olds[at] ? [[olds[at], newOf(record)]] : []));
  const unseen = later.filter((record, at) => !olds[at] && !hasOld(record));
  const sure = withoutFalseMatches(found, unseen.length, () => evidence.falseRate(previous));

  const agreementIn = (...pairs: Pair[][]): Agreement => agreementOf(pairs.flat(), past, chances);
  // Chance may excuse a difference, but only all the records together can prove anything.
  const withAgain = (pairs: Pair[]): Agreement => {
    const { weight, ...counts } = agreementIn(pairs, sure);
    return {
      ...counts,
      weight: Math.min(weight, Math.max(0, agreementIn(pairs).weight, agreementIn(pairs, found).weight)),
    };
  };
  const [twice, again] = [agreementIn(both), withAgain([])];
  let records = both.length > 0 ? withAgain(both) : again;
  if (twice.agreed < twice.trials) {
    // Two paths that differ are two fields, unless the one that was there before has lost its own values since.
    const elder = isOld ? source : previous;
    if (again.weight >= PROOF && evidence.weigh(elder, elder).again.agreed < (isOld ? 1 : 0.3) * again.agreed)
      records = again;
    else if (isOld) records = { ...records, weight: Math.min(records.weight, -PROOF) };
  }
  const after = later.filter((record) => record.has(source) && !hasOld(record)).map(newOf);
  const presence = gapInPresence(evidence, previous, source, first);
  return {
    source,
    isOld,
    twice,
    again,
    records,
    vocabulary: vocabularyOf(past, unseen.flatMap(newOf)),
    distribution: compare(past, new Column(after), presence, Math.min(chances, later.length)),
    isCommonplace: past.hashes.size <= COMMONPLACE.values && isShared(evidence.lastWith(previous), previous),
    isLoss: sure.some(([old, cell]) => old.length > 0 && cell.length > 0),
    pairs: [...both, ...found],
    conversion: conversionOf([...both, ...found]),
    before: cellsAt(delivered, previous),
    after,
  };
}

/** Whether a path was in nearly all records with the old one, or first came no later than its share of them explains. */
function cameWith(hasPath: readonly boolean[]): boolean {
  const [count, first] = [hasPath.filter(Boolean).length, hasPath.indexOf(true)];
  if (count > 0.9 * hasPath.length) return true;
  return count >= ENOUGH / 2 && (1 - count / (hasPath.length - first)) ** first > 0.05;
}

export function entersList(previous: string, source: string): boolean {
  return source.split(WILDCARD).length > previous.split(WILDCARD).length;
}

function isShared(record: Marks = new Map(), path: string): boolean {
  const cell = record.get(path) ?? [];
  return !cell.some(isTelling) || [...record.values()].filter((one) => areEqual(one, cell)).length >= COMMONPLACE.paths;
}

/** A new record may be taken for a like one, as often as the delivered ones were. That excuses as many differences. */
function withoutFalseMatches(found: Pair[], unseen: number, rateOf: () => number): Pair[] {
  const differing = found.filter((pair) => !areEqual(...pair));
  const rate = differing.length > 0 ? rateOf() : 0;
  const expected = (Math.max(1, unseen) * rate) / (1 - rate);
  const excused = new Set(differing.slice(0, Math.round(expected + 2 * Math.sqrt(expected))));
  return found.filter((pair) => !excused.has(pair));
}

/** An agreement counts by how unlikely it is by chance: two columns that are mostly zero agree on nothing. */
function agreementOf(pairs: readonly Pair[], past: Column, chances: number): Agreement {
  const present = new Column(pairs.map(([, cell]) => cell));
  const agreeing = pairs.filter((pair) => areEqual(...pair)).map(([[mark]]) => mark);
  const luck = agreeing.map((mark) => {
    const [then, now] = mark
      ? [past.hashes.of(mark.hash), present.hashes.of(mark.hash)]
      : [chances - past.filled, present.records - present.filled];
    const least = mark && isTelling(mark) ? RARE : 1 / (chances + 1);
    return Math.min(
      1,
      Math.max(least, (then - 1) / Math.max(1, chances - 1, past.values - 1), (now - 1) / pairs.length),
    );
  });
  // A few values that were removed say nothing of the others. Many show a path that holds only a part of the old one.
  const emptied = pairs.filter(([old, cell]) => old.length > 0 && cell.length === 0).length;
  const agreed = agreeing.filter(Boolean).length;
  const ofValues = oddsOf(luck, pairs.length - agreeing.length - emptied);
  const weight = emptied > 0 ? Math.min(ofValues, oddsOf(Array(agreed).fill(RARE), emptied)) : ofValues;
  return { agreed, trials: pairs.filter(([old, cell]) => old.length + cell.length > 0).length, weight };
}

/** The odds of a successor, given the chance of each agreement and the number of differences. */
function oddsOf(luck: readonly number[], differences: number): number {
  const [successor = 0, other = 0] = Object.values(FIDELITY).map(({ shares, priors }) => {
    const terms = shares.map(
      (share, at) =>
        Math.log(priors[at] as number) +
        differences * Math.log(1 - share) +
        luck.reduce((sum, chance) => sum + Math.log(1 - share + share / chance), 0),
    );
    const most = Math.max(...terms);
    return most + Math.log(terms.reduce((sum, term) => sum + Math.exp(term - most), 0));
  });
  return successor - other;
}

/**
 * Known words speak for a successor, unless there are fewer than the old path's own next values would have had. They
 * count in full where half of the values are known, since any two fields of short codes share a few.
 */
function vocabularyOf(past: Column, marks: readonly Mark[]): Agreement {
  const known = marks.filter(({ hash }) => past.hashes.has(hash));
  const expected = marks.length * (1 - past.novelty);
  const shortfall = 0.8 * expected - Math.sqrt(expected) - known.length;
  const words = new Set(known.filter(isTelling).map(({ hash }) => hash)).size;
  // Far more known values than that show that records have come again, and then nearly all should be known.
  const isPartial = known.length > 2 * expected + 3 && known.length < 0.8 * marks.length;
  const support = Math.min(MAX_VOCABULARY, KNOWN_WORD * words) * Math.min(1, (2 * known.length) / marks.length || 0);
  const weight = shortfall > 0 ? -shortfall : isPartial ? -MAX_VOCABULARY : support;
  return { agreed: known.length, trials: marks.length, weight };
}

/** How far the share of records with a value has moved since a path first came, in the units of `compare`. */
function gapInPresence(evidence: Evidence, previous: string, source: string, first: number): number {
  const before = recordsFor(previous, evidence.records.slice(0, Math.max(0, first)));
  // Where one value has become a list, a record with no element counts as one without the value.
  const after = recordsFor(entersList(previous, source) ? previous : source, evidence.records.slice(first));
  const shareIn = (records: Marks[], paths: string[]): number =>
    records.filter((record) => paths.some((path) => evidence.cellOf(record, path)?.length)).length / records.length;
  const gap = Math.abs(shareIn(before, [previous]) - shareIn(after, [previous, source]));
  return gap / Math.sqrt(1 / before.length + 1 / after.length) || 0;
}

/**
 * Compares presence, kinds, details and sizes by the largest gap between their shares (Kolmogorov and Smirnov). No gap
 * says more the more records there were to show one.
 */
function compare(past: Column, present: Column, presence: number, records: number): number {
  if (past.filled === 0 || present.filled === 0) return 0;
  const gap = (tally: 'kinds' | 'details' | 'sizes'): number => {
    const [a, b]: ReadonlyMap<string | number, number>[] = [past[tally], present[tally]];
    const keys = [...new Set([...(a?.keys() ?? []), ...(b?.keys() ?? [])])].sort((x, y) => Number(x) - Number(y));
    let [running, widest] = [0, 0];
    for (const key of keys) {
      const difference = (a?.get(key) ?? 0) / past.values - (b?.get(key) ?? 0) / present.values;
      running = tally === 'sizes' ? running + difference : difference;
      widest = Math.max(widest, Math.abs(running));
    }
    return widest;
  };
  const scale = Math.sqrt(1 / past.filled + 1 / present.filled);
  const excess = Math.max(presence, Math.max(gap('kinds'), gap('details'), gap('sizes')) / scale) - 1.2;
  const power = Math.min(MAX_DISTRIBUTION, records / 10, past.filled / 3, present.filled / 3);
  return power - 10 * Math.max(0, excess);
}
