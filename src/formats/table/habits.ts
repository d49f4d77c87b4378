// A cell such as `1.234` or `01/02/2026` means what the rest of its column shows. One pass over a file learns that.
import { DATE_SHAPED, dateReader, readDayFirst, readMonthFirst, SURE_DATE } from './dates.js';
import { checkLines, checkValues, STREAMED, type TableLimits } from './limits.js';
import { currencySignOf, isAmbiguousNumber, readWithComma, readWithPoint } from './numbers.js';
import type { OpenTable } from './open.js';
import { isBlank, type TableRecord } from './record.js';

export const ROWS_PER_PROGRESS = 2048;

/** How one column is written. It is plain JSON, and holds no cell. */
export interface Habits {
  /** The commoner decimal mark, among the cells that can be read one way only. */
  readonly decimal?: '.' | ',';
  readonly hasBothMarks?: true;
  readonly hasSeveralCurrencies?: true;
  /** What comes first in more of the dates that can be read one way only. */
  readonly first?: 'day' | 'month';
  readonly hasBothOrders?: true;
  /** How many of its filled cells are meant as dates, right or wrong. `all` needs them in most rows too. */
  readonly dates?: 'some' | 'half' | 'all';
}

export interface Survey {
  readonly rowCount: number;
  /** By a column's index. */
  readonly habits: readonly Habits[];
}

interface SurveyOptions {
  readonly dateFormat?: string;
  readonly limits?: TableLimits;
  /** Told each sound row. */
  onRecord?(record: TableRecord): void;
  onProgress?(rows: number): void;
}

/** Goes through a table once, so that whatever spoils it is known before any row is let pass. */
export function surveyTable(table: OpenTable, options: SurveyOptions = {}): Survey {
  const { dateFormat, limits = STREAMED, onRecord, onProgress } = options;
  const readDeclared = dateFormat === undefined ? undefined : dateReader(dateFormat);
  const tallies = table.headers.map(() => new Tally());
  let [rowCount, soundRows, values] = [0, 0, 0];
  for (const record of table.rows()) {
    const { cells, stored, fault } = record;
    values += Math.max(cells.length, tallies.length) + 1;
    checkValues(values, limits);
    checkLines(++rowCount, limits);
    if (rowCount % ROWS_PER_PROGRESS === 0) onProgress?.(rowCount);
    if (fault) continue;
    soundRows++;
    onRecord?.(record);
    for (let index = 0; index < cells.length; index++) {
      const text = cells[index] as string;
      if (!isBlank(text)) tallies[index]?.see(text, stored?.includes(index), readDeclared);
    }
  }
  const noted = (index: number): Habits | undefined => table.returned?.habits.get(table.labels[index] ?? '');
  const habits = tallies.map((tally, index) => tally.habits(soundRows, noted(index)));
  const decimal = tallies.some(({ hasGroupedFraction }) => hasGroupedFraction) && soleMarkOf(habits);
  return {
    rowCount,
    habits: habits.map((own, index) => (decimal && tallies[index]?.hasAmbiguous ? { ...own, decimal } : own)),
  };
}

/** The decimal mark of the columns that show one, if they all show the same. */
function soleMarkOf(habits: readonly Habits[]): Habits['decimal'] {
  const marks = new Set(habits.flatMap(({ decimal }) => decimal ?? []));
  return marks.size === 1 && !habits.some(({ hasBothMarks }) => hasBothMarks) ? [...marks][0] : undefined;
}

class Tally {
  /** A cell such as `1,249.50` shows how the whole file marks thousands. */
  hasGroupedFraction = false;
  /** A cell such as `1,500`. */
  hasAmbiguous = false;
  #filled = 0;
  #points = 0;
  #commas = 0;
  #dates = 0;
  #dayFirst = 0;
  #monthFirst = 0;
  readonly #currencies = new Set<string>();

  see(text: string, isStored: boolean | undefined, readDeclared: ((text: string) => unknown) | undefined): void {
    this.#filled++;
    // Most cells are plain in one of these ways, and need none of the slower readers.
    if (!readDeclared && /^(?:-?\d+|\D*|[A-Za-z]+[-_]?\d+)$/.test(text)) return;
    if (/^-?\d+\.\d\d?$/.test(text)) this.#points += Number(!isStored);
    else if (SURE_DATE.test(text)) this.#dates++;
    else if (DATE_SHAPED.test(text.trim()) || readDeclared?.(text)) this.#seeDate(text);
    else if (!isStored) this.#seeNumber(text);
  }

  #seeDate(text: string): void {
    const [isDayFirst, isMonthFirst] = [readDayFirst(text) !== undefined, readMonthFirst(text) !== undefined];
    this.#dates++;
    if (isDayFirst && !isMonthFirst) this.#dayFirst++;
    if (isMonthFirst && !isDayFirst) this.#monthFirst++;
  }

  #seeNumber(text: string): void {
    const [hasPoint, hasComma] = [readWithPoint(text) !== undefined, readWithComma(text) !== undefined];
    if (hasPoint && !hasComma) this.#points++;
    if (hasComma && !hasPoint) this.#commas++;
    if (hasPoint !== hasComma) this.hasGroupedFraction ||= text.includes('.') && text.includes(',');
    else if (hasPoint) this.hasAmbiguous ||= isAmbiguousNumber(text);
    const sign = hasPoint || hasComma ? currencySignOf(text) : undefined;
    if (sign) this.#currencies.add(sign);
  }

  /** What the notes of a returned file say of its first file counts as one more cell. */
  habits(rows: number, noted: Habits = {}): Habits {
    const points = this.#points + Number(noted.decimal === '.');
    const commas = this.#commas + Number(noted.decimal === ',');
    const dayFirst = this.#dayFirst + Number(noted.first === 'day');
    const monthFirst = this.#monthFirst + Number(noted.first === 'month');
    const dates = noted.dates ?? this.#shareOfDates(rows);
    return {
      ...(points !== commas && { decimal: points > commas ? '.' : ',' }),
      ...(points > 0 && commas > 0 && { hasBothMarks: true }),
      ...(this.#currencies.size > 1 && { hasSeveralCurrencies: true }),
      ...(dayFirst !== monthFirst && { first: dayFirst > monthFirst ? 'day' : 'month' }),
      ...(dayFirst > 0 && monthFirst > 0 && { hasBothOrders: true }),
      ...(dates && { dates }),
    };
  }

  #shareOfDates(rows: number): Habits['dates'] {
    if (this.#dates === 0) return undefined;
    if (this.#dates === this.#filled && this.#dates * 2 > rows) return 'all';
    return this.#dates * 2 >= this.#filled ? 'half' : 'some';
  }
}
