// Tables that are one payload, and so are read into memory.
import type { JsonObject } from '../../json/json.js';
import type { TableFormat } from '../media-type.js';
import { readDate, readNumber } from './cells.js';
import { splitRecords } from './delimited.js';
import { type Habits, surveyTable } from './habits.js';
import { checkValues, WHOLE } from './limits.js';
import { distinctNames, showHeader, toObject } from './names.js';
import { declaredNumberReader, isAmbiguousNumber, type NumberReader, readEvidentNumber } from './numbers.js';
import { openTable, type TableOptions } from './open.js';
import { isBlank, TableError, type TableProblem, type TableRecord } from './record.js';
import { countRows, decodeChunks } from './text-table.js';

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

/** Reads a whole table as one payload, as people really save them. Throws a `TableError` for what spoils the file. */
export function readTable(body: string | Uint8Array, format: TableFormat, options: TableOptions = {}): Table {
  const { numberFormat, dateFormat } = options;
  const table = openTable(body, format, options, WHOLE);
  const { headers, headerLine, problems, warnings } = table;
  const { habits } = surveyTable(table, { dateFormat, limits: WHOLE });
  const rows: JsonObject[] = [];
  const lines: number[] = [];
  const settled = new Map<string, string | undefined>();
  for (const record of table.rows()) {
    const { line, cells, fault } = record;
    if (fault) problems.push({ line, ...fault });
    else {
      if (dateFormat) problems.push(...rewriteDates(record, headers, habits, dateFormat));
      if (!numberFormat) settleNumbers(record, habits, settled);
    }
    rows.push(toObject(headers, cells));
    lines.push(line);
  }
  const undeclared: NumberReader = (text) => (settled.has(text) ? settled.get(text) : readEvidentNumber(text));
  const cells = { readNumber: numberFormat ? declaredNumberReader(numberFormat) : undeclared };
  return { headers, headerLine, rows, lines, problems, warnings, cells };
}

/** Where no contract says what a column is: writes the dates of each that mostly holds dates in ISO form. */
export function rewriteDates(
  { line, cells }: TableRecord,
  headers: readonly string[],
  habits: readonly Habits[],
  dateFormat: string,
): TableProblem[] {
  return cells.flatMap((text, index) => {
    const { dates = 'some' } = habits[index] ?? {};
    if (dates === 'some' || isBlank(text)) return [];
    const date = readDate(text, false, {}, { dateFormat });
    if (typeof date !== 'string') return { line, column: showHeader(headers[index] ?? ''), ...date };
    cells[index] = date;
    return [];
  });
}

/** A rule reads a whole table's cell without its column, so `1.234` has a reading only if every column agrees on it. */
function settleNumbers(
  { cells, stored }: TableRecord,
  habits: readonly Habits[],
  settled: Map<string, string | undefined>,
): void {
  for (const [index, text] of cells.entries()) {
    const column = habits[index] ?? {};
    if (!column.hasSeveralCurrencies && !isAmbiguousNumber(text)) continue;
    const found = readNumber(text, stored?.includes(index) ?? false, column, {});
    const reading = typeof found === 'string' ? found : undefined;
    settled.set(text, settled.has(text) && settled.get(text) !== reading ? undefined : reading);
  }
}

/** CSV or TSV as SHIPRTCL 3.3 has it. A name that the header repeats is `_<index>` after its first use. */
export function parseDelimited(text: string, delimiter: string): JsonObject[] {
  let headers: string[] | undefined;
  const rows: JsonObject[] = [];
  const filledRows = countRows(decodeChunks(text), WHOLE);
  let values = 0;
  for (const { line, cells, fault } of splitRecords([text.replace(/^\ufeff/, '')], delimiter)) {
    if (fault) throw new TableError(fault.code, `Line ${line}: ${fault.message}`, line);
    if (cells.length === 1 && cells[0] === '') continue;
    if (headers) {
      values += Math.max(headers.length, cells.length) + 1;
      checkValues(values, WHOLE);
      rows.push(toObject(headers, cells));
    } else {
      headers = distinctNames(cells);
      checkValues((filledRows - 1) * (headers.length + 1), WHOLE);
    }
  }
  return rows;
}
