import { MAX_VALUES } from '../limits.js';
import { TableError } from './record.js';

/** Each is checked by a quick count, before any row is built. */
export interface TableLimits {
  /** Blank ones and the header included. A line break inside a cell starts no line. */
  readonly lines: number;
  /** Rows and cells together, with each row as wide as the header. */
  readonly values: number;
  /** Of a workbook. */
  readonly unpackedBytes: number;
}

export const MAX_ROWS = 10_000_000;
export const MAX_COLUMNS = 4096;
export const MAX_FOOTER_ROWS = 20;
/** In characters. It bounds what an unclosed quote can make a reader of a large file hold in memory. */
export const MAX_RECORD_LENGTH = 4 * 1024 * 1024;

/** For a table that is read a row at a time. */
export const STREAMED: TableLimits = { lines: MAX_ROWS + 1, values: 500_000_000, unpackedBytes: 512 * 2 ** 20 };
/** For a table that is one payload, and so is held in memory. */
export const WHOLE: TableLimits = { lines: MAX_VALUES, values: MAX_VALUES, unpackedBytes: 32 * 2 ** 20 };

export function checkLines(count: number, { lines }: TableLimits): void {
  if (count > lines) throw tooLarge(`The file has over ${lines.toLocaleString('en')} lines.`);
}

export function checkValues(count: number, { values }: TableLimits): void {
  if (count > values) throw tooLarge(`The table has over ${values.toLocaleString('en')} rows and cells.`);
}

export function tooManyColumns(line: number): TableError {
  return new TableError('too_many_columns', `Line ${line} has over ${MAX_COLUMNS} columns. Remove some.`, line);
}

export function tooLarge(cause: string): TableError {
  return new TableError('payload_too_large', `${cause} Split it into smaller files.`);
}
