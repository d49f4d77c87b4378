import { type Columns, nameColumns } from './names.js';
import { TableError, type TableRecord } from './record.js';
import { dataRows, measureWidth } from './rows.js';
import { byteChunks, locateInText, type TableSource } from './text-table.js';
import { locateInWorkbook } from './xlsx/workbook.js';

const WORKBOOK_MARKS = [
  [0x50, 0x4b, 0x03, 0x04],
  [0xd0, 0xcf, 0x11, 0xe0],
];

export type TableFormat = 'csv' | 'tsv' | 'xlsx';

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
  /** Throws a `TableError` on reaching what spoils the file. */
  rows(): Iterable<TableRecord>;
}

export function openTable(source: TableSource, format: TableFormat, options: TableOptions = {}): OpenTable {
  const { head, records } =
    format === 'xlsx' || isWorkbook(source)
      ? locateInWorkbook(source, options)
      : locateInText(source, format === 'tsv' ? '\t' : ',', options);
  if (!head) {
    if (options.headerRow === undefined)
      return { headers: [], written: [], problems: [], warnings: [], headerLine: 1, rows: () => [] };
    throw new TableError('header_not_found', `No row starts on line ${options.headerRow}. Correct \`headerRow\`.`);
  }
  const { line, cells, fault } = head.header;
  if (fault) throw new TableError(fault.code, `Line ${line}: ${fault.message}`, line);
  const width = measureWidth(head);
  const written = cells.slice(0, width.columns);
  return {
    ...nameColumns({ line, cells: written }, options.expectedHeaders ?? []),
    written,
    headerLine: line,
    rows: () => dataRows(records(), head.header, width, options.footerRows),
  };
}

/** Whether a file starts as a workbook does, whatever its name: as a ZIP archive, or as an old or encrypted one. */
export function isWorkbook(source: TableSource): boolean {
  const [start = []] = typeof source === 'string' ? [] : byteChunks(source);
  return WORKBOOK_MARKS.some((mark) => mark.every((byte, index) => start[index] === byte));
}
