// What a rule and a payload are to the evidence: readings, and marked records.
import type { Payload } from '../../formats/payload.js';
import { readEvidentNumber } from '../../formats/table/numbers.js';
import { conversionOf, countMarks, LIMITS, type Reading } from '../../healing/evidence/history.js';
import { type Marks, markRecord, pathsTo } from '../../healing/evidence/marks.js';
import { MAX_RECORDS, RecordSample } from '../../healing/evidence/sample.js';
import { isJsonObject, type Json, type JsonObject } from '../../json/json.js';
import { isSensitiveKey } from '../../json/keys.js';
import { escapeKey, WILDCARD } from '../../json/pointer.js';
import { readsOf } from '../../mapping/nodes.js';
import type { Shape } from '../../shape/shape.js';
import { digestOf } from '../rules/mappings.js';
import type { StoredRule } from '../rules/rule.js';

/** A payload, or a file's rows. */
export interface Subject {
  readonly payload: Payload;
  readonly receivedAt?: number;
  readonly peers?: readonly Payload[];
  readonly fingerprint: { readonly shape: Shape };
}

type Part = readonly [value: Json, path: string];

const MAX_READINGS = 200;
/** A page is an object with few members, of which one is a list of many records. */
const PAGE = { members: 8, records: 8 };

/** Each single value that a rule reads, the inputs of its computed fields too. */
export function readingsOf(stored: StoredRule, rules: readonly StoredRule[]): Reading[] {
  const { fields, shape } = stored.rule;
  const origins = originsOf(stored, rules);
  const reads = readsOf(fields, shape).filter(({ kind }) => kind === 'copy');
  return reads.slice(0, MAX_READINGS).map(({ target, path }) => {
    const own = fields.filter(({ to }) => target.startsWith(to));
    const meaning = [target, origins.get(target) ?? path, conversionOf(own, target)];
    return { key: digestOf(meaning).slice(0, 16), source: path, target };
  });
}

/** Where the last rule that a person saw read each target. A machine's repair only renames, so the past still holds. */
function originsOf(stored: StoredRule, rules: readonly StoredRule[]): Map<string, string> {
  const base = stored.reviewed ? undefined : rules.find(({ rule }) => rule.id === stored.rule.basedOn);
  const own = readsOf(stored.rule.fields, stored.rule.shape).map(({ target, path }) => [target, path] as const);
  return new Map([...own.reverse(), ...(base ? originsOf(base, rules) : [])]);
}

/** A file's rows, and the elements of a payload that is a list or a page, are records of their own. */
export function recordsOf(subject: Subject, readings: readonly Reading[], key: string, now: number): Marks[] {
  const { payload, peers = [], fingerprint } = subject;
  const marking = {
    key,
    now,
    maps: new Set(fingerprint.shape.flatMap(({ path, types }) => (types.includes('MAP') ? path : []))),
    wanted: new Set(readings.flatMap(({ source }) => pathsTo(source))),
    readNumber: payload.table?.cells.readNumber ?? (payload.row && readEvidentNumber),
  };
  const records: Marks[] = [];
  let room = LIMITS.unread.marks;
  const parts =
    peers.length > 0 ? peers.slice(0, MAX_RECORDS).map(({ value }): Part => [value, '']) : partsOf(payload.value);
  for (const [value, path] of parts) {
    const record = markRecord(value, marking, path);
    room -= countMarks(record);
    if (room < 0 && records.length > 0) break;
    records.push(record);
  }
  return records;
}

function partsOf(value: Json): Part[] {
  const elements = (list: readonly Json[], path: string): Part[] =>
    sampled(list).map((one) => [one, `${path}/${WILDCARD}`]);
  if (Array.isArray(value) && value.length > 0) return elements(value, '');
  const members = isJsonObject(value) ? Object.entries(value) : [];
  const lists = members.filter(
    ([, member]) => Array.isArray(member) && member.length >= PAGE.records && isJsonObject(member[0]),
  );
  const [[key, list] = []] = lists;
  if (lists.length !== 1 || members.length > PAGE.members || key === undefined || isSensitiveKey(key))
    return [[value, '']];
  const envelope = { ...(value as JsonObject), [key]: [] };
  return [[envelope, ''], ...elements(list as Json[], `/${escapeKey(key.normalize('NFC'))}`)];
}

function sampled(list: readonly Json[]): Json[] {
  const sample = new RecordSample<Json>();
  for (const element of list) sample.add(isJsonObject(element) ? element : {}, element);
  return sample.items;
}
