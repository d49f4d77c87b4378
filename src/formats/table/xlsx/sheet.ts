import { extentOf, type Fault, MAX_COLUMNS, TableError, type TableRecord, tooManyColumns } from '../record.js';
import { type Archive, notAWorkbook } from './archive.js';
import { type Attributes, readPart, unescapeText, type Visitor } from './part.js';
import { plainNumber, type Style, styledText } from './styles.js';

/** A few bytes can stand for a long shared string or for thousands of empty cells, so the result has its own limit. */
const MAX_CHARACTERS = 128 * 1024 * 1024;

const NOT_CALCULATED: Fault = {
  code: 'formula_without_value',
  message: 'A formula in this row has no stored result. Open the workbook in a spreadsheet and save it again.',
};

/** What the sheets of a workbook share. */
export interface Book {
  readonly archive: Archive;
  readonly strings: readonly string[];
  readonly styles: readonly Style[];
  readonly is1904: boolean;
  /** Numbers are written with this mark, so that they are in the declared format like those typed as text. */
  readonly decimal: string;
}

/** The rows of a sheet, as text. A run of rows that the sheet leaves out gives one blank record. */
export function* readSheet(book: Book, path: string): Generator<TableRecord> {
  let next = 1;
  for (const record of readPart(book.archive, path, new RowBuilder(book))) {
    if (record.line > next) yield { line: next, cells: [] };
    yield record;
    next = record.line + 1;
  }
}

class RowBuilder implements Visitor<TableRecord> {
  readonly #book: Book;
  #row: { line: number; cells: string[]; stored: number[]; fault?: Fault } = { line: 0, cells: [], stored: [] };
  #cell: Attributes = {};
  #column = -1;
  #stored: string | undefined;
  #hasFormula = false;
  #characters = 0;

  constructor(book: Book) {
    this.#book = book;
  }

  open(name: string, attributes: Attributes): undefined {
    if (name === 'row') {
      const line = Number(attributes.r ?? this.#row.line + 1);
      if (!(line > this.#row.line)) throw notAWorkbook();
      this.#row = { line, cells: [], stored: [] };
      this.#column = -1;
    } else if (name === 'c') {
      this.#cell = attributes;
      this.#column = attributes.r ? columnOf(attributes.r) : this.#column + 1;
      this.#stored = undefined;
      this.#hasFormula = false;
    }
  }

  close(name: string, text: string, parent: string | undefined): TableRecord | undefined {
    if (name === 'v' || (name === 't' && parent !== 'rPh')) this.#stored = (this.#stored ?? '') + text;
    else if (name === 'f') this.#hasFormula = true;
    else if (name === 'c') this.#addCell();
    if (name !== 'row') return undefined;
    this.#row.cells.length = extentOf(this.#row.cells);
    return this.#row;
  }

  #addCell(): void {
    const row = this.#row;
    if (!this.#stored) {
      if (this.#hasFormula && this.#cell.t !== 'str') row.fault = NOT_CALCULATED;
      return;
    }
    if (this.#column >= MAX_COLUMNS) throw tooManyColumns(row.line);
    const text = this.#textOf(this.#stored);
    this.#characters += text.length + Math.max(0, this.#column + 1 - row.cells.length);
    if (this.#characters > MAX_CHARACTERS) {
      const message = `The sheet would be over ${MAX_CHARACTERS} characters as CSV. Save it as CSV, or split it.`;
      throw new TableError('payload_too_large', message);
    }
    while (row.cells.length < this.#column) row.cells.push('');
    row.cells[this.#column] = text;
  }

  #textOf(stored: string): string {
    const { strings, styles, is1904, decimal } = this.#book;
    switch (this.#cell.t ?? 'n') {
      case 'n': {
        const styled = styledText(stored, styles[Number(this.#cell.s ?? 0)], is1904);
        this.#row.stored.push(this.#column);
        return styled ?? plainNumber(stored).replace('.', decimal);
      }
      case 's': {
        const shared = strings[Number(stored)];
        if (shared === undefined) throw notAWorkbook();
        return shared;
      }
      case 'b':
        return String(stored === '1' || stored === 'true');
      case 'd':
        this.#row.stored.push(this.#column);
        return stored.replace(/T00:00:00(?:\.0+)?Z?$/, '');
      default:
        return unescapeText(stored);
    }
  }
}

/** The index of the column in a reference such as `AB12`. */
function columnOf(reference: string): number {
  const letters = /^[A-Z]{1,3}/.exec(reference)?.[0];
  if (!letters) throw notAWorkbook();
  return [...letters].reduce((column, letter) => column * 26 + letter.charCodeAt(0) - 64, 0) - 1;
}
