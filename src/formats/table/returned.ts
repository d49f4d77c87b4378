// Refused rows go out with two columns in front, `line` and `problem`, and may come back mended. The download holds
// all that is needed to read its rows as their first file was read, so pre-flight and the gateway agree on it too.
import { isAmbiguousDate } from './dates.js';
import { FOOTER } from './footers.js';
import type { Habits } from './habits.js';
import { type Head, takeTop } from './header.js';
import { foldHeader } from './names.js';
import { isAmbiguousNumber, isFragile, isMangled } from './numbers.js';
import { isBlank, isFilled, type TableRecord } from './record.js';
import { notesOf, type Row, type RowProblem } from './row.js';
import { BYTE_ORDER_MARK, escapeGuard, safeCsvLine, unguard } from './safe-csv.js';
import { type SheetRow, writeWorkbook } from './xlsx/write.js';

const ADDED_COLUMNS = ['line', 'problem'];
export const RETURNED_START = /^"?line"?([,;\t|])"?problem"?\1/i;

/** A spreadsheet drops an empty cell at the end of a row, and with it the sign that the row's cells have shifted. */
const EXTRA_CELL = '(one cell too many)';
const HABITS = new Map<string, Habits>([
  ['has a decimal point', { decimal: '.' }],
  ['has a decimal comma', { decimal: ',' }],
  ['has the day first', { first: 'day', dates: 'all' }],
  ['has the month first', { first: 'month', dates: 'all' }],
  ['holds dates', { dates: 'all' }],
]);
const HABIT_NOTE = new RegExp(`Column "((?:(?!Column ").){1,500}?)" (${[...HABITS.keys()].join('|')})\\.`, 'gs');
const VALUE_NOTE = /Column "((?:(?!Column ").){1,500}?)" was written as ([-+\d.,Ee]*\d)\./gs;
const FILE_NOTE = /\(File (msg_\w{1,64})\)/;

/** What the notes in a returned file say. */
export interface Returned {
  /** The id of the file that the rows were refused in. */
  file?: string;
  /** By a column's label, how the first file wrote it. */
  readonly habits: Map<string, Habits>;
}

export interface RefusedRow {
  readonly row: Row;
  readonly errors: readonly RowProblem[];
}

type RefusedRows = AsyncIterable<RefusedRow> | Iterable<RefusedRow>;

/** The download as CSV, in which no cell is a formula. `file` is the id of the file that the rows are from. */
export async function* refusedCsv(rows: RefusedRows, file: string): AsyncGenerator<string> {
  yield BYTE_ORDER_MARK;
  for await (const { cells } of refusedLines(rows, file, 'csv')) yield safeCsvLine(cells);
}

/** The download as a workbook, with the bad cells marked. */
export function refusedWorkbook(rows: RefusedRows, file: string): AsyncGenerator<Uint8Array> {
  return writeWorkbook(refusedLines(rows, file, 'xlsx'));
}

/** The header, and then each row. One that is wider than its header keeps its further cells at the end. */
async function* refusedLines(rows: RefusedRows, file: string, format: 'csv' | 'xlsx'): AsyncGenerator<SheetRow> {
  const write = (cell: string): string => (format === 'xlsx' ? escapeGuard(cell) : cell);
  let count = 0;
  for await (const { row, errors } of rows) {
    const { labels, cells, marked } = refusedLine(row, errors, file, format);
    if (count++ === 0) yield { cells: [...ADDED_COLUMNS, ...labels].map(write) };
    yield { cells: cells.map(write), marked };
  }
  if (count === 0) yield { cells: ADDED_COLUMNS };
}

function refusedLine(
  row: Row,
  problems: readonly RowProblem[],
  file: string,
  format: 'csv' | 'xlsx',
): SheetRow & { labels: string[] } {
  const headers = [...new Set([...(row.order ?? []), ...Object.keys(row.cells)])];
  const labels = headers.map((header) => notesOf(row, header).label ?? header);
  const cells = headers.map((header) => String(row.cells[header]));
  const columns = row.width ?? cells.length;
  if (cells.length > columns && cells.slice(columns).every(isBlank)) cells[columns] = EXTRA_CELL;

  const isBad = (index: number): boolean => problems.some(({ column }) => column === labels[index]);
  const notes = headers.slice(0, columns).flatMap((header, index) => {
    const habit = habitToNote(row, header, problems.find(({ column }) => column === labels[index])?.code);
    // A spreadsheet changes some cells on opening a CSV file. A bad cell is left to the partner, who is to change it.
    const cell = cells[index] ?? '';
    const value = format === 'csv' && isFragile(cell) && !isBad(index) && `was written as ${cell}`;
    return [habit, value].flatMap((note) => (note ? `Column "${labels[index]}" ${note}.` : []));
  });
  const problem = [...problems.map(({ message }) => message), ...notes, `(File ${file})`].join(' ');
  return {
    labels: labels.slice(0, columns),
    cells: [String(row.line), problem, ...cells],
    marked: [...cells.keys()].filter((index) => index >= columns || isBad(index)).map((index) => index + 2),
  };
}

/** What the other rows showed of how to read this cell. The download lacks those rows, so it has to say. */
function habitToNote(row: Row, header: string, code: string | undefined): string | undefined {
  const { decimal, hasBothMarks, first, hasBothOrders, dates } = notesOf(row, header);
  const text = String(row.cells[header]);
  if (isAmbiguousNumber(text) && !row.formats?.numberFormat) {
    const mark = row.stored?.includes(header) ? '.' : !hasBothMarks && decimal;
    return mark ? `has a decimal ${mark === '.' ? 'point' : 'comma'}` : undefined;
  }
  if (first && !hasBothOrders && dates !== 'some' && isAmbiguousDate(text)) return `has the ${first} first`;
  if (code === 'mixed_number_format' && decimal) return `has a decimal ${decimal === '.' ? 'point' : 'comma'}`;
  return code === 'invalid_date' && dates ? 'holds dates' : undefined;
}

/** The head of a file that starts as a download does, without the added columns. A partner's own may have such names. */
export function findReturnedHead(records: Iterable<TableRecord>, expected: readonly string[] = []): Head | undefined {
  const [header, ...below] = takeTop(records, 1);
  if (header?.line !== 1 || header.cells.slice(0, 2).map(foldHeader).join() !== ADDED_COLUMNS.join()) return undefined;
  const hasNotes = below.some(({ cells }) => FILE_NOTE.test(cells[1] ?? '') || /^Line \d+[,:]/.test(cells[1] ?? ''));
  const isUnwanted = expected.length > 0 && !expected.some((name) => ADDED_COLUMNS.includes(foldHeader(name)));
  const wasCleared = below.every(({ cells: [line = '', problem = ''] }) => /^\d*$/.test(line) && isBlank(problem));
  if (!hasNotes && !(isUnwanted && wasCleared)) return undefined;
  return { header: withoutAdded(header), below: below.map(withoutAdded), matches: 0, isReturned: true };
}

/** Gives a returned file's rows as their author wrote them, and gathers its notes on the way. */
export function readReturned(all: () => Iterable<TableRecord>): { records: typeof all; returned: Returned } {
  const returned: Returned = { habits: new Map() };
  function* records(): Generator<TableRecord> {
    let labels: string[] | undefined;
    for (const record of all()) {
      const [line = '', problem = ''] = record.cells;
      returned.file ??= FILE_NOTE.exec(problem)?.[1];
      for (const [, label = '', habit = ''] of unguard(problem).matchAll(HABIT_NOTE)) {
        returned.habits.set(label, { ...returned.habits.get(label), ...HABITS.get(habit) });
      }
      const own = withoutAdded(record);
      labels ??= own.cells;
      const row = withNotedValues(own, labels, unguard(problem));
      // A total is known by the rows above it, which the download lacks, so here its note decides.
      const isFooter = problem.includes(FOOTER.message) && row.cells.some(isFilled);
      yield { ...row, mends: Number(line) || undefined, fault: isFooter ? FOOTER : row.fault };
    }
  }
  return { records, returned };
}

/** Puts back the cells that a spreadsheet has changed, such as `007` where it saved `7`. */
function withNotedValues(record: TableRecord, labels: readonly string[], notes: string): TableRecord {
  let { cells, stored } = record;
  for (const [, label = '', written = ''] of notes.matchAll(VALUE_NOTE)) {
    const index = labels.indexOf(label);
    if (index === -1 || !isMangled(written, cells[index] ?? '')) continue;
    cells = cells.with(index, written);
    stored = stored?.filter((other) => other !== index);
  }
  return { ...record, cells, stored };
}

function withoutAdded({ cells, stored, ...record }: TableRecord): TableRecord {
  const { length } = ADDED_COLUMNS;
  return { ...record, cells: cells.slice(length).map(unguard), stored: stored?.map((index) => index - length) };
}
