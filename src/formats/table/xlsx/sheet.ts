import { checkLines, checkValues, MAX_COLUMNS, type TableLimits, tooManyColumns } from '../limits.js';
import { extentOf, type Fault, TableError, type TableRecord } from '../record.js';
import { type Archive, notAWorkbook } from './archive.js';
import { type Attributes, partText, readPart, unescapeText, type Visitor } from './part.js';
import { plainNumber, type Style, styledText } from './styles.js';

/** A few bytes can stand for a long shared string or for thousands of empty cells, so the result has its own limit. */
const MAX_CHARACTERS = 128 * 1024 * 1024;
/** As many as a spreadsheet has. */
const MAX_SHEET_ROWS = 1_048_576;
const LONGEST_TAG = 200;

/** The end of what a cell holds, with the ends that mostly follow it, or else the end of a row. */
const ROW_OR_VALUE = /<\/(?:v><\/c><\/row|(?:\w+:)?(?:row|v|is|f)\s*)>/g;
const LAST_VALUE = '</v></c></row>';
const FAR_CELL = / r="[A-Z]{2}/;
const MERGED_RANGE = /mergeCell\s[^<>]{0,99}?([A-Z]{1,3})(\d+):[A-Z]+(\d+)/g;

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

/** What must be known of a sheet before its rows are read. */
export interface Outline {
  readonly path: string;
  readonly filledRows: number;
  /** By their first row, the cells that are merged downwards. */
  readonly merges: ReadonlyMap<number, readonly Merge[]>;
}

interface Merge {
  readonly column: number;
  readonly lastLine: number;
}

/**
 * Searches a sheet's text without parsing it, which is ten times as fast. So a sheet past the limits is refused at
 * once, its merged ranges are known although they stand after the rows, and empty rows at its end are never parsed.
 */
export function outlineSheet(archive: Archive, path: string, limits: TableLimits): Outline {
  const merges = new Map<number, Merge[]>();
  const sheetLimits = { ...limits, lines: Math.min(limits.lines, MAX_SHEET_ROWS) };
  let [rows, filledRows, values, widths, ranges] = [0, 0, 0, 0, 0];
  let isFilled = false;
  let rest = '';
  for (const chunk of partText(archive, path)) {
    const text = rest + chunk;
    const end = text.lastIndexOf('>') + 1;
    rest = text.slice(end).slice(-LONGEST_TAG);
    const reachesFar = FAR_CELL.test(text);
    let [rowStart, valueEnd] = [0, 0];
    // Unlike `matchAll`, `test` makes nothing for each match.
    while (ROW_OR_VALUE.test(text)) {
      const at = ROW_OR_VALUE.lastIndex;
      const isRow = endsRow(text, at);
      if (!isRow || text.endsWith(LAST_VALUE, at)) {
        valueEnd = at;
        values++;
        isFilled = true;
      }
      if (!isRow) continue;
      rows++;
      if (isFilled) filledRows++;
      if (reachesFar && valueEnd > rowStart) widths += widthOf(text.slice(rowStart, valueEnd));
      rowStart = at;
      isFilled = false;
    }
    for (const [, letters = '', first, last] of text.includes('mergeCell')
      ? text.slice(0, end).matchAll(MERGED_RANGE)
      : []) {
      if (first === last) continue;
      const others = merges.get(Number(first)) ?? [];
      others.push({ column: columnOf(letters), lastLine: Number(last) });
      merges.set(Number(first), others);
      ranges++;
    }
    checkLines(Math.max(rows, ranges), sheetLimits);
    checkValues(filledRows + Math.max(values, widths), limits);
    checkCharacters(widths);
  }
  return { path, filledRows, merges };
}

/** The empty cells before a row's last value are not in its text, and count all the same. */
function widthOf(row: string): number {
  const [, letters, line] = /^<c r="([A-Z]{1,3})(\d+)/.exec(row.slice(row.lastIndexOf('<c '))) ?? [];
  const width = letters ? columnOf(letters) + 1 : 0;
  if (width > MAX_COLUMNS) throw tooManyColumns(Number(line));
  return width;
}

function checkCharacters(count: number): void {
  if (count <= MAX_CHARACTERS) return;
  const message = `The sheet would be over ${MAX_CHARACTERS} characters as CSV. Save it as CSV, or split it.`;
  throw new TableError('payload_too_large', message);
}

/** Whether the end tag before this offset is a row's. XML allows spaces before its bracket. */
function endsRow(text: string, offset: number): boolean {
  let at = offset - 2;
  while (text.charCodeAt(at) <= 0x20) at--;
  return text[at] === 'w';
}

/** The rows of a sheet, as text. A run of rows that are empty or left out gives one blank record. */
export function* readSheet(book: Book, { path, filledRows, merges }: Outline): Generator<TableRecord> {
  book.archive.verify(path);
  if (filledRows === 0) return;
  let [next, count] = [1, 0];
  for (const record of readPart(book.archive, path, new RowBuilder(book, merges))) {
    if (record.line > next) yield { line: next, cells: [] };
    yield record;
    if (++count === filledRows) return;
    next = record.line + 1;
  }
}

class RowBuilder implements Visitor<TableRecord> {
  readonly #book: Book;
  readonly #merges: Outline['merges'];
  #row: { line: number; cells: string[]; stored: number[]; fault?: Fault } = { line: 0, cells: [], stored: [] };
  #cell: Attributes = {};
  #column = -1;
  #stored: string | undefined;
  #inline: string | undefined;
  #hasFormula = false;
  #isFilled = false;
  #characters = 0;
  /** By their column, the merged cells that reach further down. */
  readonly #merged = new Map<number, { lastLine: number; text: string; isStored: boolean }>();

  constructor(book: Book, merges: Outline['merges']) {
    this.#book = book;
    this.#merges = merges;
  }

  open(name: string, attributes: Attributes): undefined {
    if (name === 'row') {
      const line = Number(attributes.r ?? this.#row.line + 1);
      if (!(line > this.#row.line)) throw notAWorkbook();
      this.#row = { line, cells: [], stored: [] };
      this.#column = -1;
      this.#isFilled = false;
    } else if (name === 'c') {
      this.#cell = attributes;
      this.#column = attributes.r ? columnOf(attributes.r) : this.#column + 1;
      this.#stored = undefined;
      this.#inline = undefined;
      this.#hasFormula = false;
    }
  }

  close(name: string, text: string): TableRecord | undefined {
    if (name === 'v') this.#stored = text;
    else if (name === 't') this.#inline = (this.#inline ?? '') + text;
    else if (name === 'f') this.#hasFormula = true;
    else if (name === 'c') this.#addCell();
    if (name !== 'row' || !this.#isFilled) return undefined;
    if (this.#merges.size > 0) this.#fillMerged();
    this.#row.cells.length = extentOf(this.#row.cells);
    return this.#row;
  }

  #addCell(): void {
    const inline = this.#inline;
    if (inline) this.#set(this.#column, unescapeText(inline));
    else if (this.#stored) this.#set(this.#column, this.#textOf(this.#stored));
    else if (this.#hasFormula && this.#cell.t !== 'str') {
      this.#row.fault = NOT_CALCULATED;
      this.#set(this.#column, '#N/A');
    }
  }

  /** A cell that is merged over several rows belongs to each of them that holds something of its own. */
  #fillMerged(): void {
    const { line, cells, stored } = this.#row;
    for (const [column, { lastLine, text, isStored }] of this.#merged) {
      if (lastLine < line) this.#merged.delete(column);
      else {
        this.#set(column, text);
        if (isStored) stored.push(column);
      }
    }
    for (const { column, lastLine } of this.#merges.get(line) ?? []) {
      const text = cells[column];
      if (text) this.#merged.set(column, { lastLine, text, isStored: stored.includes(column) });
    }
  }

  #set(column: number, text: string): void {
    const { line, cells } = this.#row;
    if (column >= MAX_COLUMNS) throw tooManyColumns(line);
    this.#characters += text.length + Math.max(0, column + 1 - cells.length);
    checkCharacters(this.#characters);
    while (cells.length < column) cells.push('');
    cells[column] = text;
    this.#isFilled = true;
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
