import type { JsonObject } from '../../json/json.js';
import { DateColumn, readIsoDate } from './dates.js';
import { checkCellCount, showHeader, toObject } from './names.js';
import {
  declaredNumberReader,
  isAmbiguousNumber,
  NumberColumn,
  type NumberReader,
  readEvidentNumber,
} from './numbers.js';
import { openTable, type TableFormat, type TableOptions } from './open.js';
import { isFilled, type TableProblem, type TableRecord } from './record.js';

export type { TableOptions };

export interface Table {
  readonly headers: string[];
  readonly headerLine: number;
  readonly rows: JsonObject[];
  /** The line on which each row starts. */
  readonly lines: number[];
  /** What makes a row unfit for use, which is still among `rows`. On the header's line, it concerns every row. */
  readonly problems: TableProblem[];
  /** What a person may want to know, such as that a column has no name. */
  readonly warnings: TableProblem[];
  readonly cells: { readonly readNumber: NumberReader };
}

/** Reads a whole table, as people really save them. Throws a `DriftgateError` for what spoils the file. */
export function readTable(body: string | Uint8Array, format: TableFormat, options: TableOptions = {}): Table {
  const { headers, headerLine, problems, warnings, rows } = openTable(body, format, options);
  const records: TableRecord[] = [];
  let cellCount = 0;
  for (const record of rows()) {
    cellCount += Math.max(headers.length, record.cells.length);
    checkCellCount(cellCount);
    records.push(record);
    if (record.fault) problems.push({ line: record.line, ...record.fault });
  }
  const sound = records.filter((record) => !record.fault);
  const { numberFormat, dateFormat } = options;
  const badDates = dateFormat ? rewriteDates(sound, headers, dateFormat) : [];
  return {
    headers,
    headerLine,
    rows: records.map((record) => toObject(headers, record.cells)),
    lines: records.map((record) => record.line),
    problems: [...problems, ...badDates].sort((a, b) => a.line - b.line),
    warnings,
    cells: { readNumber: numberFormat ? declaredNumberReader(numberFormat) : undeclaredNumberReader(sound) },
  };
}

/** Writes dates in ISO form, in each column that mostly holds dates, and gives the cells that are not in the format. */
function rewriteDates(records: readonly TableRecord[], headers: readonly string[], format: string): TableProblem[] {
  const message = `The cell is not a date in the format ${format}. Correct it.`;
  return headers.flatMap((header, index) => {
    const column = new DateColumn(index, format);
    const filled = records.filter(({ cells }) => isFilled(cells[index] ?? ''));
    for (const record of filled) column.see(record);
    if (column.counts.dates * 2 < filled.length) return [];
    return filled.flatMap((record) => {
      const text = record.cells[index] as string;
      // Nothing says here which columns are meant, so one of ISO timestamps beside the declared dates is let be.
      const date = column.read(record) ?? (readIsoDate(text) && text);
      if (!date) return [{ line: record.line, column: showHeader(header), code: 'invalid_date', message }];
      record.cells[index] = date;
      return [];
    });
  });
}

function undeclaredNumberReader(records: readonly TableRecord[]): NumberReader {
  let settled: Map<string, string | undefined> | undefined;
  return (text) => {
    if (!isAmbiguousNumber(text)) return readEvidentNumber(text);
    settled ??= settleAmbiguousNumbers(records);
    return settled.get(text);
  };
}

/** The reading of each cell such as `1.234`, where every column that holds it shows the same decimal mark. */
function settleAmbiguousNumbers(records: readonly TableRecord[]): Map<string, string | undefined> {
  const columns: NumberColumn[] = [];
  for (const record of records) {
    for (const index of record.cells.keys()) {
      columns[index] ??= new NumberColumn(index);
      columns[index].see(record);
    }
  }
  const settled = new Map<string, string | undefined>();
  for (const record of records) {
    for (const [index, text] of record.cells.entries()) {
      if (!isAmbiguousNumber(text)) continue;
      const reading = columns[index]?.read(record);
      settled.set(text, settled.has(text) && settled.get(text) !== reading ? undefined : reading);
    }
  }
  return settled;
}
