// Opens a CSV, TSV or XLSX file: finds its header, and gives the rows under it.
import type { TableFormat } from '../media-type.js';
import { FOOTER, Footers } from './footers.js';
import type { Head } from './header.js';
import { checkValues, MAX_FOOTER_ROWS, STREAMED, type TableLimits } from './limits.js';
import { type Columns, foldHeader, labelsOf, nameColumns } from './names.js';
import { extentOf, isFilled, TableError, type TableRecord } from './record.js';
import { type Returned, readReturned } from './returned.js';
import { byteChunks, locateInText, type TableSource } from './text-table.js';
import { locateInWorkbook } from './xlsx/workbook.js';

const WORKBOOK_MARKS = [
  [0x50, 0x4b, 0x03, 0x04],
  [0xd0, 0xcf, 0x11, 0xe0],
];

const NAME_LENGTH_PER_VALUE = 50;
/** An unquoted `1,250.00`, which has become two cells. */
const SPLIT_NUMBER = /(?:^|,)-?\d{1,3},\d{3}(?:\.\d+)?,/;
const EMPTY: OpenTable = {
  headers: [],
  written: [],
  labels: [],
  problems: [],
  warnings: [],
  headerLine: 1,
  rows: () => [],
};

export interface TableOptions {
  /** One character. By default, whichever of comma, semicolon, tab and `|` fits. */
  readonly delimiter?: string;
  readonly encoding?: string;
  /** The header's line, from 1. By default it is looked for under any title rows. */
  readonly headerRow?: number;
  /** How many rows at the end are not records. By default, one that looks like a total is reported. */
  readonly footerRows?: number;
  /** A sheet's name, or its place from 1. */
  readonly sheet?: string | number;
  /** An example, such as `1.234,56`. */
  readonly numberFormat?: string;
  /** A pattern, such as `DD.MM.YYYY`. */
  readonly dateFormat?: string;
  /** Help to find the header. One that differs from these only in case or spacing takes their spelling. */
  readonly expectedHeaders?: readonly string[];
}

/** A table whose header is known, and whose rows can be read one at a time, any number of times. */
export interface OpenTable extends Columns {
  readonly headerLine: number;
  /** The header's cells as the file has them. */
  readonly written: readonly string[];
  /** What to call each column when speaking to the file's author. */
  readonly labels: readonly string[];
  /** For a download of refused rows that has come back, what its notes say. It is whole once the rows have been read. */
  readonly returned?: Returned;
  /** About how many rows it has, where a quick count has told. */
  readonly roughRowCount?: number;
  /** Throws a `TableError` on reaching what spoils the file. */
  rows(): Iterable<TableRecord>;
}

export function openTable(
  source: TableSource,
  format: TableFormat,
  options: TableOptions = {},
  limits: TableLimits = STREAMED,
): OpenTable {
  const located =
    format === 'xlsx' || isWorkbook(source)
      ? locateInWorkbook(source, options, limits)
      : locateInText(source, format === 'tsv' ? '\t' : ',', options, limits);
  const { head, filledRows } = located;
  if (!head && options.headerRow === undefined) return EMPTY;
  if (!head) {
    const message = `The header must be on line ${options.headerRow}, and no row starts there. Move it to that line.`;
    throw new TableError('header_not_found', message);
  }
  const { line, cells, fault } = head.header;
  if (fault) throw new TableError(fault.code, `Line ${line}: ${fault.message}`, line);

  const width = measureWidth(head);
  const written = cells.slice(0, width.columns);
  const columns = nameColumns({ line, cells: written }, options.expectedHeaders ?? []);
  const roughRowCount = filledRows && filledRows - 1;
  // Each row repeats the header's names, so a long name weighs as several cells do.
  const rowWeight = 1 + Math.max(width.columns, Math.floor(written.join('').length / NAME_LENGTH_PER_VALUE));
  // A row that has a number such as `2024` for a name keeps those cells in a hash table, which takes much more memory.
  const numbered = columns.headers.filter((name) => /^\d+$/.test(name)).length;
  checkValues((roughRowCount ?? 0) * (rowWeight + (numbered && numbered + 4)), limits);
  const { records, returned } = head.isReturned ? readReturned(located.records) : { ...located, returned: undefined };
  return {
    ...columns,
    written,
    labels: labelsOf(columns.headers, written),
    headerLine: line,
    returned,
    roughRowCount,
    rows: () => dataRows(records(), head.header, width, returned ? 0 : options.footerRows),
  };
}

/** Whether a file starts as a workbook does, whatever its name: as a ZIP archive, or as an old or encrypted one. */
export function isWorkbook(source: TableSource): boolean {
  const [start = []] = typeof source === 'string' ? [] : byteChunks(source);
  return WORKBOOK_MARKS.some((mark) => mark.every((byte, index) => start[index] === byte));
}

/** How far a table's rows reach. */
interface Width {
  /** Its columns. Those that only trailing delimiters make are not among them. */
  readonly columns: number;
  /** The cells that a row may have, blank ones at the end included. */
  readonly cells: number;
}

function measureWidth({ header, below, isReturned }: Head): Width {
  // A download names every column, so a cell beyond them is one too many, however many rows have it.
  if (isReturned) return { columns: extentOf(header.cells), cells: header.cells.length };
  const fitting = below.filter(({ cells }) => cells.length <= header.cells.length);
  const columns = Math.max(...[header, ...fitting].map(({ cells }) => extentOf(cells)));
  // A blank cell too many is harmless only where every row has it. In one row it shows that the cells have shifted.
  const allTrail =
    below.every(({ cells }) => cells.length > header.cells.length) &&
    below.some(({ cells }) => extentOf(cells) <= columns && !SPLIT_NUMBER.test(cells.join()));
  return { columns, cells: allTrail ? Math.min(...below.map(({ cells }) => cells.length)) : header.cells.length };
}

/** The records under the header, less blank rows and repeats of the header. One that is not sound has a `fault`. */
function* dataRows(
  records: Iterable<TableRecord>,
  header: TableRecord,
  width: Width,
  footerRows?: number,
): Generator<TableRecord> {
  const isHeader = headerMatcher(header, width);
  // Rows that are footers if the file ends before an ordinary row comes.
  const tail: TableRecord[] = [];
  const footers = footerRows !== 0 && width.columns > 1 ? new Footers() : undefined;
  for (const record of records) {
    if (record.line <= header.line) continue;
    if (!record.fault && !record.cells.some(isFilled)) {
      footers?.seeGap();
      continue;
    }
    if (isHeader(record.cells)) continue;
    let row = fitToWidth(record, width);
    const kind = footers?.see(row.cells) ?? 'record';
    if (kind === 'total') row = { ...row, fault: FOOTER };
    if (footerRows || kind !== 'record') {
      if (tail.push(row) > (footerRows ?? MAX_FOOTER_ROWS)) yield tail.shift() as TableRecord;
    } else {
      if (tail.length > 0) yield* tail.splice(0);
      yield row;
    }
  }
  if (footerRows === undefined) yield* tail.map((row) => ({ ...row, fault: FOOTER }));
}

/** Files that were joined, or printed in pages, repeat their header. */
function headerMatcher(header: TableRecord, { columns }: Width): (cells: readonly string[]) => boolean {
  const names = header.cells.slice(0, columns);
  const last = extentOf(names) - 1;
  const folded = names.map(foldHeader).join();
  return (cells) =>
    last > 0 && cells[last] === names[last] && cells.slice(0, columns).map(foldHeader).join() === folded;
}

function fitToWidth(record: TableRecord, width: Width): TableRecord {
  const { cells, fault } = record;
  if (fault || cells.length <= width.columns) return record;
  if (cells.length <= width.cells && extentOf(cells) <= width.columns) {
    return { ...record, cells: cells.slice(0, width.columns) };
  }
  const message = `The row has ${cells.length} cells, but the header has ${width.columns}. Put quotes around a cell that holds the delimiter, or name the extra column.`;
  return { ...record, fault: { code: 'row_too_wide', message } };
}
