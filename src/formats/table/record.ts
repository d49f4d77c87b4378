import { DriftgateError, type ErrorCode } from '../../json/error.js';

/** One record of a delimited file, or one row of a sheet, before any is taken for the header. */
export interface TableRecord {
  /** The line on which it starts, from 1. In a sheet, the row's number. */
  readonly line: number;
  readonly cells: string[];
  /** In a sheet, the indexes of the cells that are stored as numbers or dates, and so have one reading only. */
  readonly stored?: readonly number[];
  readonly fault?: Fault;
  /** In a file of refused rows that has come back, the line that the row had in its first file. */
  readonly mends?: number;
}

/** Why something cannot be read. The message says what the file's author can do, and holds no cell's value. */
export interface Fault {
  readonly code: ErrorCode;
  readonly message: string;
}

export interface TableProblem extends Fault {
  readonly line: number;
  readonly column?: string;
}

/** By a fault's code, what the receiver of a file can do about it. A partner is never told, as they have no settings. */
const SETTINGS = new Map([
  ['invalid_encoding', 'Or name its encoding, such as windows-1252, in the `encoding` setting (--encoding).'],
  ['ambiguous_sheet', 'Or name one in the `sheet` setting (--sheet).'],
  ['sheet_not_found', 'Or correct the `sheet` setting (--sheet).'],
  ['footer_row', 'To drop a last row, set `footerRows` (--footer-rows) to 1. If it is a record, set it to 0.'],
  ['ambiguous_number', 'To say how numbers are written, set `numberFormat` (--number-format).'],
  ['ambiguous_date', 'To say how dates are written, set `dateFormat` (--date-format).'],
]);

export function settingFor(code: string | undefined): string | undefined {
  return SETTINGS.get(code ?? '');
}

/** A fault that spoils the whole file. Its `message` is for the receiver, and its `fault` for the file's author. */
export class TableError extends DriftgateError {
  readonly fault: Fault;
  readonly line: number | undefined;

  constructor(code: ErrorCode, message: string, line?: number) {
    super(code, [message, settingFor(code)].join(' ').trim());
    this.fault = { code, message };
    this.line = line;
  }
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
