// The one judge of cells. Pre-flight, the checker, `translate` and file drops all read a cell here.
import {
  DATE_SHAPED,
  dateReader,
  isAmbiguousDate,
  isDate,
  readDayFirst,
  readIsoDate,
  readMonthFirst,
  readUnmistakable,
  SURE_DATE,
} from './dates.js';
import type { Habits } from './habits.js';
import {
  currencySignOf,
  declaredNumberReader,
  isAmbiguousNumber,
  readEvidentNumber,
  readWithComma,
  readWithPoint,
} from './numbers.js';
import { type Fault, isBlank } from './record.js';

/** The formats that the receiver has declared. */
export interface Formats {
  readonly numberFormat?: string;
  readonly dateFormat?: string;
}

/** What a column's cells are to become. */
export interface Wanted {
  /** `text` is read as dates where `datesTest` says so, and a `word` never is. A `time` is left to a rule's pattern. */
  readonly kind: 'number' | 'date' | 'text' | 'word' | 'time';
  /** What the contract calls the column, which may show that it holds dates. */
  readonly names?: readonly string[];
  /** Spellings that are taken in any letter case, before anything else is tried. */
  readonly options?: readonly string[];
  /** Whether an empty cell gives empty text. Otherwise it gives nothing. */
  readonly keepsEmpty?: boolean;
  /** Whether a date must have no time of day. Midnight is then left out, as databases add it to every date. */
  readonly isDay?: boolean;
}

/** A cell as the mapper takes it: numbers plain, dates in ISO form, and `undefined` for nothing. */
export type Reading = string | Fault | undefined;

/** `isStored` says that a workbook stores the cell as a number or a date, so that it has one reading only. */
export type CellReader = (text: string, isStored: boolean, habits: Habits, formats: Formats) => Reading;

// These do not use the matcher's lexicon, because that grows, and the meaning of a signed contract must not change.
const NAMED_DATE = /\b(?:date|dob|birth(?:day|date)|deadline)$|^date(?: of\b|$)|datum$/i;
const NAMED_LIKE_DATE =
  /\b(?:date|day|time|timestamp|at|on|due|born|birth(?:day|date)?|dob|since|until|start|end|expir[ey]s?|created|updated)\b|datum\b/i;
/** A year or a Unix time, as in `2026-W05`. A spreadsheet's day count, such as `46083`, is neither. */
const HAS_YEAR = /(?<!\d)(?:19|20)\d\d(?:\d\d){0,5}(?!\d)|\d{9}/;
const FORMULA_ERROR = /^#(?:N\/A|(?:REF|VALUE|DIV\/0|NUM|NULL|SPILL|CALC)!|NAME\?|#{3,})$/;
const MIDNIGHT = /[T ]0?0:00(?::00(?:\.0+)?)?$/;
/** LibreOffice writes three digits in an exponent. */
const SHORTENED = /^\d[.,]\d+E\+0?[1-9]\d$/;
/** A spreadsheet keeps 15 digits of a number, and stores zeros for the rest. */
const ZERO_FILLED = /^\d{15}0+$/;

const FAULTS = {
  formula: {
    code: 'spreadsheet_error',
    message: "The cell holds a spreadsheet's error instead of a value. Mend the formula, or type the value.",
  },
  shortened: {
    code: 'shortened_number',
    message:
      'A spreadsheet has cut this long number to the form 1.23E+15. Format the column as text, and enter it again.',
  },
  notANumber: { code: 'invalid_number', message: 'The cell is not a number. Write it in digits, with no unit.' },
  ambiguousNumber: {
    code: 'ambiguous_number',
    message:
      'The dot or comma could mark decimals or thousands. Write the number without thousands marks, and add a 0 after three decimals.',
  },
  otherMark: {
    code: 'mixed_number_format',
    message: 'The column has both decimal points and decimal commas. Use one of them throughout.',
  },
  currencies: {
    code: 'mixed_currencies',
    message: 'The column has several currency signs, and only the number is taken. Use one currency, or no signs.',
  },
  notADate: { code: 'invalid_date', message: 'The cell is not a date that exists. Write it as YYYY-MM-DD.' },
  shortYear: { code: 'invalid_date', message: 'The year has only two digits. Write the date as YYYY-MM-DD.' },
  ambiguousDate: {
    code: 'ambiguous_date',
    message: 'The column does not show whether the day or the month comes first. Write dates as YYYY-MM-DD.',
  },
} satisfies Record<string, Fault>;

const numberReaderOf = remembered(declaredNumberReader);
const dateReaderOf = remembered(dateReader);

export function cellReader(wanted: Wanted): CellReader {
  const { kind, options, keepsEmpty, isDay } = wanted;
  const optionOf = options && speller(options);
  const isDated = datesTest(wanted);
  const isNamedDate = kind === 'text' && isNamed(wanted, NAMED_DATE);
  return (text, isStored, habits, formats) => {
    const option = optionOf?.(text);
    if (option !== undefined) return option;
    if (isBlank(text)) return keepsEmpty ? '' : undefined;
    if (text[0] === '#' && FORMULA_ERROR.test(text)) return FAULTS.formula;
    if (kind === 'number') return readNumber(text, isStored, habits, formats);
    if (isDated(habits, formats)) {
      const date = readDate(text, isStored, habits, formats);
      return isDay && typeof date === 'string' && date.length > 10 ? date.replace(MIDNIGHT, '') : date;
    }
    if (isNamedDate && !HAS_YEAR.test(text)) return FAULTS.notADate;
    return (isStored ? ZERO_FILLED : SHORTENED).test(text) ? FAULTS.shortened : text;
  };
}

/**
 * Whether a column holds dates: its contract says so, its name says so and its cells agree, or it holds nothing else
 * in most rows. So a date in a column of notes stays as it is.
 */
export function datesTest(wanted: Wanted): (habits: Habits, formats: Formats) => boolean {
  const isMostly = ({ dates }: Habits): boolean => dates === 'half' || dates === 'all';
  if (wanted.kind === 'time') return (habits, { dateFormat }) => dateFormat !== undefined && isMostly(habits);
  if (wanted.kind !== 'text') return () => wanted.kind === 'date';
  if (isNamed(wanted, NAMED_DATE)) return ({ dates }) => dates !== undefined;
  return isNamed(wanted, NAMED_LIKE_DATE) ? isMostly : ({ dates }) => dates === 'all';
}

function isNamed({ names = [] }: Wanted, pattern: RegExp): boolean {
  return names.some((name) => pattern.test(name.replace(/[_.]|(?<=[a-z])(?=[A-Z])/g, ' ').trim()));
}

/** In a column that shows both decimal marks, only the cells that plainly have the commoner one are read. */
export function readNumber(text: string, isStored: boolean, habits: Habits, { numberFormat }: Formats): string | Fault {
  const { decimal, hasBothMarks, hasSeveralCurrencies } = habits;
  if (hasSeveralCurrencies && currencySignOf(text)) return FAULTS.currencies;
  if (numberFormat !== undefined) {
    const message = `The cell is not a number in the format ${numberFormat}. Correct it.`;
    return numberReaderOf(numberFormat)(text) ?? { code: 'invalid_number', message };
  }
  if (isStored) return readWithPoint(text) ?? FAULTS.notANumber;
  if (hasBothMarks && isAmbiguousNumber(text)) return FAULTS.ambiguousNumber;
  const usual = decimal && (decimal === '.' ? readWithPoint(text) : readWithComma(text));
  if (usual) return usual;

  const evident = readEvidentNumber(text);
  if (evident !== undefined) {
    return (decimal || hasBothMarks) && readWithPoint(text) !== readWithComma(text) ? FAULTS.otherMark : evident;
  }
  if (SHORTENED.test(text)) return FAULTS.shortened;
  return isAmbiguousNumber(text) ? FAULTS.ambiguousNumber : FAULTS.notANumber;
}

/** In a column that shows both orders, only the cells that plainly have the commoner one are read. */
export function readDate(text: string, isStored: boolean, habits: Habits, { dateFormat }: Formats): string | Fault {
  if (isStored) return readIsoDate(text) ?? FAULTS.notADate;
  if (dateFormat !== undefined) {
    // An ISO date has one reading, unless the format itself puts the day right after the year.
    const iso = /^Y+-D/i.test(dateFormat) ? undefined : readIsoDate(text) && text.trim();
    const message = `The cell is not a date in the format ${dateFormat}. Correct it.`;
    return dateReaderOf(dateFormat)(text) ?? iso ?? { code: 'invalid_date', message };
  }
  if (SURE_DATE.test(text)) return text;
  const date = readUnmistakable(text);
  // A sender's own ISO timestamp is delivered as it was written.
  if (date) return text.startsWith(date.slice(0, 10)) ? text.trim() : date;
  if (!isDate(text)) return DATE_SHAPED.test(text) && !/\d{4}/.test(text) ? FAULTS.shortYear : FAULTS.notADate;

  const { first, hasBothOrders } = habits;
  const [dayFirst, monthFirst] = [readDayFirst(text), readMonthFirst(text)];
  if (isAmbiguousDate(text) && (hasBothOrders || !first)) return FAULTS.ambiguousDate;
  if (first) return (first === 'day' ? dayFirst : monthFirst) ?? FAULTS.ambiguousDate;
  return (hasBothOrders && dayFirst !== monthFirst ? undefined : (dayFirst ?? monthFirst)) ?? FAULTS.ambiguousDate;
}

/** Finds the one option that a cell spells, whatever its letter case and the spaces around it. */
function speller(options: readonly string[]): (text: string) => string | undefined {
  const fold = (text: string): string => text.trim().normalize('NFKC').toLowerCase();
  const exact = new Set(options);
  const folded = new Map<string, string | undefined>();
  for (const option of exact) folded.set(fold(option), folded.has(fold(option)) ? undefined : option);
  return (text) => (exact.has(text) ? text : folded.get(fold(text)));
}

/** Formats come from settings, so there are few. */
function remembered<Reader>(compile: (format: string) => Reader): (format: string) => Reader {
  const readers = new Map<string, Reader>();
  return (format) => readers.get(format) ?? (readers.set(format, compile(format)).get(format) as Reader);
}
