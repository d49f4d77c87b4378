import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { splitRecords } from './delimited.js';
import { findHead, type Head, type HeaderHints } from './header.js';
import { checkLines, MAX_RECORD_LENGTH, type TableLimits } from './limits.js';
import { extentOf, TableError, type TableRecord } from './record.js';
import { findReturnedHead, RETURNED_START } from './returned.js';

const CHUNK_BYTES = 64 * 1024;
const DELIMITERS = [',', ';', '\t', '|'];

const [TEXT, GAP, QUOTE, BREAK] = [0, 1, 2, 3];
/** What each ASCII character is to a count of rows. */
const CHARACTERS = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (character === ' ' || DELIMITERS.includes(character)) return GAP;
  return character === '"' ? QUOTE : '\r\n'.includes(character) ? BREAK : TEXT;
});

/** A file: whole, or as a function that reads it from the start, chunk by chunk, each time that it is called. */
export type TableSource = string | Uint8Array | (() => Iterable<Uint8Array>);

/** A file whose header has been looked for, and whose records can be read any number of times. */
export interface Located {
  readonly head: Head | undefined;
  /** About how many rows hold something, where a quick count has told. */
  readonly filledRows?: number;
  records(): Iterable<TableRecord>;
}

interface TextOptions extends HeaderHints {
  readonly delimiter?: string;
  readonly encoding?: string;
}

/** Settles the delimiter of a text file: that of its `sep=` line, else the declared one, else the one that fits. */
export function locateInText(source: TableSource, usual: string, options: TextOptions, limits: TableLimits): Located {
  const [start = ''] = decodeChunks(source, options.encoding);
  // Further down, a NUL is only one cell's, as fixed-width exports leave them.
  if (/^[\r\n]*[^\r\n\0]*\0/.test(start)) {
    throw new TableError('invalid_encoding', 'The file is not plain text. Save it as CSV UTF-8.');
  }
  const filledRows = countRows(decodeChunks(source, options.encoding), limits);
  return { ...(locateReturned(source, start, options) ?? locateDelimited(source, start, usual, options)), filledRows };
}

/** Counts the rows that hold something, without building any, so that a file past the limits is refused at once. */
export function countRows(chunks: Iterable<string>, limits: TableLimits): number {
  let [lines, filled, previous] = [0, 0, 0x0a];
  let [isQuoted, isFilled] = [false, false];
  let unbroken = 0;
  for (const chunk of chunks) {
    const linesBefore = lines;
    for (let at = 0; at < chunk.length; at++) {
      const code = chunk.charCodeAt(at);
      const kind = CHARACTERS[code];
      // A quote opens only at the start of a cell, or right after a closing one. Elsewhere it may mean inches.
      if (kind === QUOTE) isQuoted = !isQuoted && CHARACTERS[previous] !== TEXT && previous < CHARACTERS.length;
      else if (kind === BREAK && !isQuoted) {
        if (code !== 0x0a || previous !== 0x0d) lines++;
        if (isFilled) filled++;
        isFilled = false;
      } else if (kind !== GAP) isFilled = true;
      previous = code;
    }
    checkLines(lines, limits);
    // The reading ends at a row that is too long, so what follows it need not be counted.
    unbroken = lines === linesBefore ? unbroken + chunk.length : 0;
    if (unbroken > MAX_RECORD_LENGTH) break;
  }
  return filled;
}

/** A download of refused rows has its own layout, whatever the settings say of the partner's files. */
function locateReturned(source: TableSource, start: string, options: TextOptions): Located | undefined {
  const delimiter = RETURNED_START.exec(start)?.[1];
  if (!delimiter) return undefined;
  const records = (): Iterable<TableRecord> => splitRecords(decodeChunks(source, options.encoding), delimiter);
  const head = findReturnedHead(records(), options.expectedHeaders);
  return head && { head, records };
}

function locateDelimited(source: TableSource, start: string, usual: string, options: TextOptions): Located {
  const announced = /^"?sep=([^\r\n"])"?[,;\t]*[\r\n]/i.exec(start)?.[1];
  const declared = announced ?? options.delimiter;
  const locate = (delimiter: string, isPadded = false): Located => {
    const records = (): Iterable<TableRecord> => {
      const all = splitRecords(decodeChunks(source, options.encoding), delimiter, isPadded);
      if (announced) all.next();
      return all;
    };
    const head = findHead(records(), options);
    return head && !isPadded && hasPadding(head.header) ? locate(delimiter, true) : { head, records };
  };
  const readings: Located[] = [];
  const failures: unknown[] = [];
  for (const delimiter of declared ? [declared] : new Set([usual, ...DELIMITERS])) {
    try {
      readings.push(locate(delimiter));
    } catch (error) {
      failures.push(error);
    }
  }
  const [best] = readings.sort((a, b) => fitOf(b.head) - fitOf(a.head));
  // Any file can be read as one column. If that is the best reading, the fault under another delimiter is reported.
  if (!best || (failures.length > 0 && fitOf(best.head) === 0)) throw failures[0];
  return best;
}

/** Whether the header has a space after every delimiter, as in `sku, qty`, which shows how the rows are written too. */
function hasPadding({ cells }: TableRecord): boolean {
  const names = cells.slice(1, extentOf(cells));
  return names.length > 0 && names.every((name) => name.startsWith(' '));
}

/** Ranks a delimiter: by the expected headers that it reveals, then by how evenly it splits, then by into how many. */
function fitOf(head: Head | undefined): number {
  if (!head) return -1;
  const { header, below, matches } = head;
  const width = extentOf(header.cells);
  if (width < 2 || header.fault) return matches * 4;
  const even = below.filter(({ cells, fault }) => !fault && cells.length >= width && extentOf(cells) <= width);
  return matches * 4 + (even.length * 2 >= below.length ? 2 : 1) - 1 / width;
}

export function* byteChunks(source: Exclude<TableSource, string>): Generator<Uint8Array> {
  if (typeof source === 'function') return yield* source();
  for (let at = 0; at < source.length; at += CHUNK_BYTES) yield source.subarray(at, at + CHUNK_BYTES);
}

/** The text of a file, strictly: in the encoding of its byte order mark, else the declared one, else UTF-8. */
export function* decodeChunks(source: TableSource, declared = 'utf-8'): Generator<string> {
  if (typeof source === 'string') {
    for (let at = Number(source[0] === '\ufeff'); at < source.length; at += CHUNK_BYTES) {
      yield source.slice(at, at + CHUNK_BYTES);
    }
    return;
  }
  const encoding = markedEncoding(source) ?? encodingNamed(declared);
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      const message = `The file is not ${encoding.toUpperCase()} text. Save it as CSV UTF-8.`;
      throw new TableError('invalid_encoding', message);
    }
  };
  for (const chunk of byteChunks(source)) yield decode(chunk);
  yield decode();
}

/** The encoding that a file's byte order mark states. */
export function markedEncoding(source: Exclude<TableSource, string>): string | undefined {
  const [start] = byteChunks(source);
  return (start && getBOMEncoding(start)) ?? undefined;
}

/** The WHATWG name of an encoding, such as `windows-1252` for `latin1`. */
export function encodingNamed(label: string): string {
  const name = normalizeEncoding(label);
  if (name && name !== 'replacement') return name;
  throw new TableError('unsupported_media_type', 'The encoding is unknown. Use a name such as utf-8 or windows-1252.');
}
