import { Refusal } from './error.js';
import { fromWallClock, toWallClock } from './time-zone.js';

export interface TimePattern {
  readonly hasOffset: boolean;
  read(text: string): { wallClock: number; offset: string | undefined };
  write(instant: number, offset: number): string;
}

/** The first seven are the parts of a wall clock, in its order. */
const PARTS = ['year', 'month', 'day', 'hour', 'minute', 'second', 'millisecond', 'meridiem', 'offset'] as const;
type Part = (typeof PARTS)[number];

interface Token {
  readonly part: Part;
  readonly syntax: string;
  /** Takes the value of its part. A meridiem's is the hour. */
  write(value: number): string;
}

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const SHORT_MONTHS = MONTHS.map((name) => name.slice(0, 3));
const MAX_PATTERN_LENGTH = 100;

const TOKENS = new Map<string, Token>([
  ['YYYY', digits('year', 4)],
  ['MMMM', { part: 'month', syntax: MONTHS.join('|'), write: (month) => String(MONTHS[month - 1]) }],
  ['MMM', { part: 'month', syntax: SHORT_MONTHS.join('|'), write: (month) => String(SHORT_MONTHS[month - 1]) }],
  ['MM', digits('month', 2)],
  ['M', digits('month', 1)],
  ['DD', digits('day', 2)],
  ['D', digits('day', 1)],
  ['HH', digits('hour', 2)],
  ['H', digits('hour', 1)],
  ['hh', { part: 'hour', syntax: '0[1-9]|1[0-2]', write: (hour) => pad(hour % 12 || 12, 2) }],
  ['h', { part: 'hour', syntax: '0?[1-9]|1[0-2]', write: (hour) => String(hour % 12 || 12) }],
  ['mm', digits('minute', 2)],
  ['ss', digits('second', 2)],
  ['SSS', digits('millisecond', 3)],
  ['A', { part: 'meridiem', syntax: 'AM|PM', write: (hour) => (hour < 12 ? 'AM' : 'PM') }],
  ['Z', { part: 'offset', syntax: 'Z|[+-]\\d\\d(?::?\\d\\d)?', write: writeOffset }],
]);

/** Compiles a pattern such as `DD.MM.YYYY HH:mm`. Text in square brackets, and `T`, stand for themselves. */
export function compilePattern(pattern: string): TimePattern {
  if (pattern.length > MAX_PATTERN_LENGTH) throw unusable(`is longer than ${MAX_PATTERN_LENGTH} characters`);
  const words = pattern.match(/\[[^\]]*\]|([A-Za-z])\1*|./gs) ?? [];
  const pieces = words.map((word) => TOKENS.get(word) ?? literal(word));
  const parts = pieces.filter((piece) => typeof piece !== 'string').map((token) => token.part);
  checkPattern(words, parts);
  const syntax = new RegExp(`^${pieces.map(syntaxOf).join('')}$`, 'i');
  return {
    hasOffset: parts.includes('offset'),
    read(text) {
      const found = syntax.exec(text)?.groups;
      if (!found) throw new Refusal(`is not a time written as ${pattern}`);
      return { wallClock: readWallClock(found), offset: found.offset };
    },
    write(instant, offset) {
      const wallClock = toWallClock(instant + offset);
      const values = [...wallClock, wallClock[PARTS.indexOf('hour')], offset];
      return pieces
        .map((piece) => (typeof piece === 'string' ? piece : piece.write(values[PARTS.indexOf(piece.part)] ?? 0)))
        .join('');
    },
  };
}

function literal(word: string): string {
  if (word.length > 1 && word.startsWith('[')) return word.slice(1, -1);
  if (word !== 'T' && /[A-Za-z]/.test(word)) throw unusable(`has the unknown token "${word}"`);
  return word;
}

function checkPattern(words: readonly string[], parts: readonly Part[]): void {
  if (new Set(parts).size < parts.length) throw unusable('has a part twice (MM is the month, mm the minute)');
  if (!PARTS.slice(0, 3).every((part) => parts.includes(part))) throw unusable('lacks the year, month or day');
  if (words.some((word) => word === 'h' || word === 'hh') !== parts.includes('meridiem')) {
    throw unusable('must have both or neither of a 12-hour clock (h, hh) and A');
  }
  const isNumber = (word: string | undefined): boolean => /^(?:YYYY|MM?|DD?|HH?|hh?|mm|ss|SSS)$/.test(word ?? '');
  const runsOn = words.some(
    (word, at) => /^[MDHh]$/.test(word) && (isNumber(words[at - 1]) || isNumber(words[at + 1])),
  );
  if (runsOn) throw unusable('is ambiguous, as M, D, H or h touches another number');
}

function syntaxOf(piece: Token | string): string {
  return typeof piece === 'string' ? piece.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&') : `(?<${piece.part}>${piece.syntax})`;
}

function readWallClock(found: Partial<Record<Part, string>>): number {
  const { year, month = '', day, hour = 0, minute = 0, second = 0, millisecond = 0, meridiem } = found;
  const namedMonth = SHORT_MONTHS.findIndex((name) => month.toLowerCase().startsWith(name.toLowerCase())) + 1;
  const hourOfDay = meridiem ? (Number(hour) % 12) + (/^p/i.test(meridiem) ? 12 : 0) : hour;
  return fromWallClock([year, namedMonth || month, day, hourOfDay, minute, second, millisecond].map(Number));
}

function digits(part: Part, width: number): Token {
  return { part, syntax: width === 1 ? '\\d\\d?' : `\\d{${width}}`, write: (value) => pad(value, width) };
}

function writeOffset(offset: number): string {
  const minutes = Math.abs(offset) / 60_000;
  if (!Number.isInteger(minutes)) throw new Refusal('is a time when the offset of the zone was no whole minute');
  return `${offset < 0 ? '-' : '+'}${pad(Math.floor(minutes / 60), 2)}:${pad(minutes % 60, 2)}`;
}

function pad(value: number, width: number): string {
  return String(value).padStart(width, '0');
}

function unusable(fault: string): Refusal {
  const formats = `unix-seconds, unix-milliseconds, rfc3339, or a pattern of ${[...TOKENS.keys()].join(' ')}`;
  return new Refusal(`has a format that ${fault}: use ${formats}`);
}
