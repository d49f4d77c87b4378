// All that is kept of a payload: for each path, a keyed hash of the value and a few coarse facts about its look.
import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { isScalar, type Json, type Scalar } from '../../json/json.js';
import { isEmailLike, looksLikeData } from '../../json/keys.js';
import { escapeKey, segmentsOf, WILDCARD } from '../../json/pointer.js';

/** Each kind of value, as a reviewer reads it. */
export const KINDS = {
  number: 'a number',
  negative: 'a negative number',
  zero: 'zero',
  flag: 'true or false',
  zonedTime: 'an ISO time with a zone',
  localTime: 'an ISO time without a zone',
  date: 'an ISO date',
  slashedDate: 'a date with slashes',
  dottedDate: 'a date with dots',
  email: 'an e-mail address',
  url: 'a URL',
  uuid: 'a UUID',
  phone: 'an international phone number',
  prefixed: 'an id with a prefix',
  twoLetters: 'a two-letter code',
  threeLetters: 'a three-letter code',
  upperWord: 'a word in capitals',
  lowerWord: 'a word in small letters',
  code: 'a code of letters and digits',
  masked: 'masked text',
  text: 'text',
  group: 'a list or an object',
} as const;

export type Kind = keyof typeof KINDS;

export interface Mark {
  /** Equal for equal values. A number and its spelling as text are equal. */
  readonly hash: number;
  readonly kind: Kind;
  /** On a scale of ten steps to a power of ten: a number's size, a date's distance from today, or a text's length. */
  readonly size: number;
  /**
   * For a number, the power of ten of its last digit that is not zero. For a date, its size with day and month
   * exchanged. For an id, a hash of its prefix. For other text, which sorts of character it has.
   */
  readonly detail: number;
  /** Equal for numbers with the same digits, and for one instant in any format. It shows a conversion. */
  readonly core?: number;
  /** For a number, its size on a fine scale that begins at a secret point. The difference of two is their ratio. */
  readonly level?: number;
  /** Equal for times that lie whole quarter hours apart, as one time in two zones does. */
  readonly phase?: number;
}

/** A path's values in one record. It is empty for null, blank text or an empty list, and a path in a list has several. */
export type Cell = readonly Mark[];

/** What a record had, and what it has now. */
export type Pair = readonly [old: Cell, current: Cell];

/** One record's cells, by shape path. A path that the record lacks has none. */
export type Marks = ReadonlyMap<string, Cell>;

export interface Marking {
  /** The secret that hashes are made with. */
  readonly key: string;
  /** Unix milliseconds. */
  readonly now: number;
  /** The paths of objects whose keys are data. */
  readonly maps: ReadonlySet<string>;
  /** Paths that are marked however large the record is, with all the paths on the way to them. */
  readonly wanted: ReadonlySet<string>;
  /** Gives a table's `1.234,50` as `1234.50`. */
  readonly readNumber?: (text: string) => string | undefined;
}

export const STEPS_PER_DECADE = 10;
const LEVELS_PER_STEP = 200;
export const IMPOSSIBLE_DATE = 60;

const EMPTY: Cell = [];
const MAX_ELEMENTS = 16;
const MAX_MARKS = 1000;
/** Longer text is hashed by its start and its length, and no pattern runs on it. */
const MAX_TEXT = 256;
const DAY_MS = 86_400_000;
const QUARTER_HOUR_MS = 900_000;

const NUMBER = /^([-+]?)(\d+)(?:\.(\d+))?(?:e([-+]\d+))?$/;
const ISO_TIME = /^(\d{4})-(\d\d)-(\d\d)([T ]\d\d:\d\d[\d:.]* ?(Z|UTC|[+-]\d\d:?(?:\d\d)?)?)?$/;
const LOCAL_DATE = /^(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?:$|[T ,])/;
const PREFIX = /^[A-Za-z]{1,8}[_-](?=\d[\dA-Za-z-]*$|(?=.*(?:\d|[a-z][A-Z]))[\dA-Za-z]+$)/;
const PATTERNS: readonly (readonly [Kind, RegExp])[] = [
  ['flag', /^(?:[Tt]rue|[Ff]alse|TRUE|FALSE|[Yy]es|[Nn]o)$/],
  ['uuid', /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i],
  ['url', /^[a-z][a-z\d+.-]*:\/\//i],
  ['phone', /^\+\d[\d ()-]{6,20}$/],
  ['prefixed', PREFIX],
  ['twoLetters', /^[A-Z]{2}$/],
  ['threeLetters', /^[A-Z]{3}$/],
  ['upperWord', /^[A-Z][A-Z_]+$/],
  ['lowerWord', /^[a-z][a-z_.-]+$/],
  ['code', /^(?=.*\d)\S+$/],
];
const MASK = /\*{3}|•{3}|x{4}|X{4}/;
/** The sorts of character that a text may have. Each is one bit of its `detail`. */
export const SORTS = [/[^\p{L}\d\s]/u, /\s/, /\d/, /\p{Ll}/u, /^\p{Lu}/u, /[^\p{Script=Latin}\P{L}]/u];
export const SMALL_LETTERS = 3;

const origins = new LRUCache<string, number>({ max: 100, memoMethod: (key) => keyedHash(key, 'level') % 1e9 });

/** Marks a record. `path` is where it lies in the payload, if it is one of several. */
export function markRecord(record: Json, marking: Marking, path = ''): Marks {
  const cells = new Map<string, Cell>();
  let room = MAX_MARKS;

  const visit = (value: Json, at: string): number => {
    if (--room < 0 && !marking.wanted.has(at)) return 0;
    if (!cells.has(at)) cells.set(at, EMPTY);
    const mark = isScalar(value) ? markValue(value, marking) : markGroup(value, at);
    const cell = cells.get(at) ?? EMPTY;
    // A list that grows by `push` would keep room for sixteen more.
    if (mark && cell.length < MAX_ELEMENTS) cells.set(at, cell.concat(mark));
    return mark?.hash ?? 0;
  };

  const markGroup = (group: Exclude<Json, Scalar>, at: string): Mark | undefined => {
    const [isList, isMap] = [Array.isArray(group), marking.maps.has(at)];
    // The sum begins at 1, so that a group of one is not equal to its member.
    let [count, sum] = [0, 1];
    for (const [key, member] of Array.isArray(group) ? group.slice(0, MAX_ELEMENTS).entries() : Object.entries(group)) {
      const name = String(key).slice(0, MAX_TEXT);
      const named = isList ? undefined : `${at}/${escapeKey(name.normalize('NFC'))}`;
      // A key that is only long, as a table's heading can be, is a name like any other.
      const keepsName = named !== undefined && (marking.wanted.has(named) || !(isMap || looksLikeData(name)));
      if (keepsName || count < MAX_ELEMENTS) sum += visit(member, keepsName ? named : `${at}/${WILDCARD}`);
      count++;
    }
    return count > 0 ? { hash: sum % 2 ** 48, kind: 'group', size: sizeOf(count), detail: 0 } : undefined;
  };

  visit(record, path);
  return cells;
}

/** The mark of a value, or nothing for null and blank text. */
export function markValue(value: Scalar, marking: Pick<Marking, 'key' | 'now' | 'readNumber'>): Mark | undefined {
  const { key, now, readNumber } = marking;
  const whole = value === null ? '' : String(value).trim();
  if (whole === '') return undefined;
  if (whole.length > MAX_TEXT) return markText(whole.slice(0, MAX_TEXT) + whole.length, 'text', whole.length, key);
  const text = (/^[-+]?\d.*[,.' ]/.test(whole) && readNumber?.(whole)) || whole;
  // A link whose secret is hidden is still a link.
  if (MASK.test(text) && !text.includes('://')) return markText(text, 'masked', text.length, key);
  const kind = isEmailLike(text) ? 'email' : (PATTERNS.find(([, pattern]) => pattern.test(text))?.[0] ?? 'text');
  if (kind === 'phone') return markText(text, kind, text.length, key);
  return markNumber(text, key) ?? markDate(text, key, now) ?? markText(text, kind, text.length, key);
}

/** The first 48 bits of a keyed SHA-256. */
export function keyedHash(key: string, text: string): number {
  return Number.parseInt(hash('sha256', key + text).slice(0, 12), 16);
}

export function isNumber({ kind }: Pick<Mark, 'kind'>): boolean {
  return kind === 'number' || kind === 'negative';
}

export function isDate({ kind }: Pick<Mark, 'kind'>): boolean {
  return /time|date/i.test(kind);
}

/** Whether it is a text whose `detail` tells its sorts of character. */
export function hasSorts(mark: Pick<Mark, 'kind'>): boolean {
  return !isNumber(mark) && !isDate(mark) && !['zero', 'flag', 'prefixed', 'group'].includes(mark.kind);
}

/** Kinds that one field's values wander between share a form. */
export function formOf({ kind }: Pick<Mark, 'kind'>): Kind {
  if (kind === 'zero' || kind === 'negative') return 'number';
  return kind === 'upperWord' || kind === 'lowerWord' || kind === 'code' ? 'text' : kind;
}

/** A few values do not show all the forms that a text can take, but they do tell it from a number, a flag or a date. */
export function familyOf(mark: Pick<Mark, 'kind'>): Kind {
  const form = formOf(mark);
  return form === 'twoLetters' || form === 'threeLetters' || form === 'prefixed' ? 'text' : form;
}

/** The records in which a path could be. An empty list has no elements that could lack a member. */
export function recordsFor(path: string, records: readonly Marks[]): Marks[] {
  const end = path.lastIndexOf(`/${WILDCARD}`);
  const holder = end < 0 ? '' : path.slice(0, end + 1 + WILDCARD.length);
  return records.filter((record) => record.has(holder));
}

export function isFilled(records: readonly Marks[], path: string): boolean {
  return records.some((record) => record.get(path)?.length);
}

export function cellsAt(records: readonly Marks[], path: string): Cell[] {
  return records.map((record) => record.get(path)).filter((cell) => cell !== undefined);
}

export function marksAt(records: readonly Marks[], path: string): Cell {
  // It runs for every path and source, and mostly on one record.
  return records.length === 1 ? (records[0]?.get(path) ?? []) : cellsAt(records, path).flat();
}

/** A path, and those on the way to it. */
export function pathsTo(path: string): string[] {
  return segmentsOf(path).map((_, index, segments) => `/${segments.slice(0, index + 1).join('/')}`);
}

/** How much a number has grown, in tenths of a power of ten. */
export function shiftOf(old: Mark | undefined, mark: Mark | undefined): number | undefined {
  if (old?.level === undefined || mark?.level === undefined || old.kind !== mark.kind) return undefined;
  return (mark.level - old.level) / LEVELS_PER_STEP;
}

/** The mark that a number would have times a power of ten. Its hash equals none. */
export function scaled({ kind, size, detail, core, level }: Mark, power: number, last = detail + power): Mark {
  const steps = power * STEPS_PER_DECADE;
  return {
    hash: Number.NaN,
    kind,
    size: size + steps,
    detail: last,
    core,
    level: level && level + steps * LEVELS_PER_STEP,
  };
}

/** How far rounding may have moved a number, on the same scale: little for 14.68, and much for 3. */
export function slackOf({ size, detail }: Mark): number {
  const lastDigit = 10 ** (Math.min(detail, 0) - size / STEPS_PER_DECADE);
  return 1 / LEVELS_PER_STEP + STEPS_PER_DECADE * Math.log10(1 + lastDigit / 2);
}

export function areEqual(a: Cell, b: Cell): boolean {
  return a.length === b.length && a.every((mark, index) => mark.hash === b[index]?.hash);
}

function markNumber(text: string, key: string): Mark | undefined {
  const [, sign, whole, fraction = '', exponent = 0] = NUMBER.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const padded = (whole + fraction).replace(/^0+/, '');
  const digits = padded.replace(/0+$/, '');
  if (digits === '') return { hash: keyedHash(key, '0'), kind: 'zero', size: 0, detail: 0 };
  const last = Number(exponent) - fraction.length + padded.length - digits.length;
  // Zeros in front belong to a code: 010 is not 10.
  const spelling = /^0\d/.test(whole) ? text : `${sign === '-' ? '-' : ''}${digits}e${last}`;
  const amount = Math.abs(Number(text));
  return {
    hash: keyedHash(key, spelling),
    kind: sign === '-' ? 'negative' : 'number',
    size: sizeOf(amount),
    detail: last,
    core: keyedHash(key, digits),
    level: origins.memo(key) + sizeOf(amount, LEVELS_PER_STEP),
  };
}

function markDate(text: string, key: string, now: number): Mark | undefined {
  const [iso, local] = [ISO_TIME.exec(text), LOCAL_DATE.exec(text)];
  const parts = iso?.slice(1, 4) ?? (local && [local[4]?.padStart(4, '20'), local[3], local[1]]);
  if (!parts) return undefined;
  const [year = 0, month = 0, day = 0] = parts.map(Number);
  const distance = (m: number, d: number): number =>
    m > 12 ? IMPOSSIBLE_DATE : sizeOf(1 + Math.abs(Date.UTC(year, m - 1, d, 12) - now) / DAY_MS);

  let kind: Kind = local?.[2] === '.' ? 'dottedDate' : 'slashedDate';
  if (iso) kind = iso[5] ? 'zonedTime' : iso[4] ? 'localTime' : 'date';
  const instant = iso ? Date.parse(kind === 'localTime' ? `${text}Z` : text) : Date.UTC(year, month - 1, day);
  const core = keyedHash(key, String(instant).replace(/0+$/, ''));
  const mark = { hash: keyedHash(key, text), kind, size: distance(month, day), detail: distance(day, month), core };
  // Appointments and daily runs begin on the quarter hour in any case.
  const rest = instant % QUARTER_HOUR_MS;
  return rest ? { ...mark, phase: keyedHash(key, `phase ${rest}`) % 1_000_000 } : mark;
}

function markText(text: string, kind: Kind, length: number, key: string): Mark {
  const detail =
    kind === 'prefixed'
      ? keyedHash(key, PREFIX.exec(text)?.[0] ?? '') % 1_000_000
      : SORTS.reduce((sorts, sort, bit) => sorts | (Number(sort.test(text)) << bit), 0);
  // Lengths differ less than numbers do, so their scale is three times as fine.
  const size = sizeOf(length ** 3);
  return { hash: keyedHash(key, kind === 'email' ? text.toLowerCase() : text), kind, size, detail };
}

function sizeOf(amount: number, fineness = 1): number {
  return Math.round(Math.max(-300, Math.min(300, Math.log10(amount) * STEPS_PER_DECADE)) * fineness);
}
