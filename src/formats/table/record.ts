import { DriftgateError } from '../../json/error.js';

export const MAX_COLUMNS = 4096;

/** One record of a delimited file, or one row of a sheet, before any is taken for the header. */
export interface TableRecord {
  /** The line on which it starts, from 1. In a sheet, the row's number. */
  readonly line: number;
  readonly cells: string[];
  /** In a sheet, the indexes of the cells that are stored as numbers or dates, and so have one reading only. */
  readonly stored?: readonly number[];
  readonly fault?: Fault;
}

/** Why something cannot be read. The message names the cause and the fix, and holds no cell's value. */
export interface Fault {
  readonly code: string;
  readonly message: string;
}

export interface TableProblem extends Fault {
  readonly line: number;
  readonly column?: string;
}

/** A fault that spoils the whole file. */
export class TableError extends DriftgateError {
  readonly line: number | undefined;

  constructor(code: string, message: string, line?: number) {
    super(code, message);
    this.line = line;
  }
}

export function tooManyColumns(line: number): TableError {
  return new TableError('too_many_columns', `Line ${line} has over ${MAX_COLUMNS} columns. Remove some.`, line);
}

export function isBlank(cell: string): boolean {
  // Most cells start with a visible ASCII character, and need no trimming to tell.
  return cell === '' || (!(cell.charCodeAt(0) > 0x20 && cell.charCodeAt(0) < 0x7f) && cell.trim() === '');
}

export function isFilled(cell: string): boolean {
  return !isBlank(cell);
}

/** The number of cells up to the last that holds something. */
export function extentOf(cells: readonly string[]): number {
  return cells.findLastIndex(isFilled) + 1;
}
