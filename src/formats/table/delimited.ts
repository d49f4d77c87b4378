import { MAX_COLUMNS, MAX_RECORD_LENGTH, tooManyColumns } from './limits.js';
import { type Fault, TableError, type TableRecord } from './record.js';

const QUOTE = 0x22;
const SPACE = 0x20;
const CR = 0x0d;
const LF = 0x0a;

const STRAY_QUOTE: Fault = {
  code: 'stray_quote',
  message: 'A quoted cell goes on after its closing quote. Quote the whole cell, and double each quote inside it.',
};

/**
 * Splits text into the records of RFC 4180, where CR, LF and CRLF all end one. It pulls chunks as it needs them and
 * runs in a browser, neither of which csv-parse offers synchronously; a property test holds the two to equal results.
 * With `isPadded`, the spaces around a cell that is not in quotes are no part of it.
 */
export function* splitRecords(chunks: Iterable<string>, delimiter: string, isPadded = false): Generator<TableRecord> {
  const scanner = new Scanner(delimiter, isPadded);
  for (const chunk of chunks) {
    if (!scanner.add(chunk)) continue;
    for (let record = scanner.next(false); record; record = scanner.next(false)) yield record;
  }
  for (let record = scanner.next(true); record; record = scanner.next(true)) yield record;
}

class Scanner {
  readonly #delimiter: string;
  readonly #isPadded: boolean;
  #text = '';
  #start = 0;
  #line = 1;
  #wanted = 0;
  // Where each next stands. `indexOf` finds them faster than a loop, and no stretch is searched twice.
  #nextDelimiter = -1;
  #nextLf = -1;
  #nextCr = -1;

  constructor(delimiter: string, isPadded: boolean) {
    this.#delimiter = delimiter;
    this.#isPadded = isPadded;
  }

  /** Gives whether to scan now. An unfinished record waits for four times the text, which keeps the work linear. */
  add(chunk: string): boolean {
    this.#text = this.#text.slice(this.#start) + chunk;
    this.#start = 0;
    return this.#text.length >= this.#wanted;
  }

  /** The next record, or `undefined` when the text so far holds no whole one. */
  next(isLast: boolean): TableRecord | undefined {
    const text = this.#text;
    if (this.#start >= text.length) return this.#waitForMore();
    const cells: string[] = [];
    let breaks = 0;
    let fault: Fault | undefined;
    let at = this.#start - 1;
    do {
      const start = at + 1;
      const open = skipSpaces(text, start);
      if (open < text.length && text.charCodeAt(open) === QUOTE) {
        const close = findClosingQuote(text, open);
        if (close === -1 && isLast) throw unclosedQuote(this.#line + breaks);
        if (close === -1 || (close === text.length - 1 && !isLast)) return this.#waitForMore();
        const cell = text.slice(open + 1, close);
        const breaksInCell = cell.match(/\r\n?|\n/g)?.length ?? 0;
        at = this.#endOfCell(close + 1);
        const goesOn = skipSpaces(text, close + 1) < at;
        // A quote that was never closed has swallowed the lines up to the next cell's opening quote.
        if (goesOn && breaksInCell > 0) throw unclosedQuote(this.#line + breaks);
        if (goesOn) fault = STRAY_QUOTE;
        breaks += breaksInCell;
        cells.push(goesOn ? text.slice(open, at) : cell.includes('"') ? cell.split('""').join('"') : cell);
      } else {
        at = this.#endOfCell(open);
        cells.push(this.#isPadded ? text.slice(open, at).trimEnd() : text.slice(start, at));
      }
      if (cells.length > MAX_COLUMNS) throw tooManyColumns(this.#line);
    } while (at === this.#nextDelimiter && at < text.length);

    // The next chunk may go on with this cell, or with the LF of a CRLF.
    if (!isLast && at >= text.length - 1) return this.#waitForMore();
    const record = { line: this.#line, cells, fault };
    this.#start = at + (text.charCodeAt(at) === CR && text.charCodeAt(at + 1) === LF ? 2 : 1);
    this.#line += breaks + 1;
    return record;
  }

  #endOfCell(from: number): number {
    if (this.#nextDelimiter < from) this.#nextDelimiter = this.#find(this.#delimiter, from);
    if (this.#nextLf < from) this.#nextLf = this.#find('\n', from);
    if (this.#nextCr < from) this.#nextCr = this.#find('\r', from);
    return Math.min(this.#nextDelimiter, this.#nextLf, this.#nextCr);
  }

  #find(char: string, from: number): number {
    const at = this.#text.indexOf(char, from);
    return at === -1 ? this.#text.length : at;
  }

  #waitForMore(): undefined {
    const pending = this.#text.length - this.#start;
    if (pending > MAX_RECORD_LENGTH) {
      const message = `The row on line ${this.#line} is over ${MAX_RECORD_LENGTH} characters long. Look for a quote there that is never closed.`;
      throw new TableError('row_too_long', message, this.#line);
    }
    this.#wanted = Math.min(pending * 4, MAX_RECORD_LENGTH + 1);
    this.#nextDelimiter = -1;
    this.#nextLf = -1;
    this.#nextCr = -1;
  }
}

function skipSpaces(text: string, from: number): number {
  let at = from;
  while (at < text.length && text.charCodeAt(at) === SPACE) at++;
  return at;
}

function findClosingQuote(text: string, open: number): number {
  for (let at = text.indexOf('"', open + 1); at !== -1 && at < text.length; at++) {
    // Quotes in pairs are part of the text, and an odd one out closes the cell.
    if (text.charCodeAt(at) === QUOTE && (++at === text.length || text.charCodeAt(at) !== QUOTE)) return at - 1;
  }
  return -1;
}

function unclosedQuote(line: number): TableError {
  const message = `A quote opens on line ${line} and is never closed. Close it, or double it if it is part of the text.`;
  return new TableError('unclosed_quote', message, line);
}
