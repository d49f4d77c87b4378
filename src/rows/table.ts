// A table whose rows are each a record of their own, read as a stream.
import { type Contract, plainSchema } from '../contract/contract.js';
import { charsetOf, formatOf, isTableFormat, MEDIA_TYPES, type TableFormat } from '../formats/media-type.js';
import type { Formats } from '../formats/table/cells.js';
import { type Habits, surveyTable } from '../formats/table/habits.js';
import { foldHeader, toObject } from '../formats/table/names.js';
import { type OpenTable, openTable, type TableOptions } from '../formats/table/open.js';
import { TableError, type TableRecord } from '../formats/table/record.js';
import { locate, type Row, type RowProblem, rowMaker } from '../formats/table/row.js';
import { rewriteDates } from '../formats/table/table.js';
import type { TableSource } from '../formats/table/text-table.js';
import { RecordSample } from '../healing/evidence/sample.js';
import { DriftgateError } from '../json/error.js';
import { type Checked, compileCheck, type KeyPart } from './check.js';
import { columnsOf, headerOf, namesOf } from './columns.js';
import { type CellRead, compileJudge, indexOfHeader, type Place, type RowRule, type Verdict } from './judge.js';

/** What upload tools call a table when they do not know better. The reader tells a workbook by its content. */
const VAGUE_TYPE = /^\s*(?:application\/(?:octet-stream|vnd\.ms-excel)|text\/plain|)\s*(?=;|$)/i;
/** In a file with one record and no header, that record is taken for the header, and the table looks empty. */
const NO_ROWS = { path: '', message: 'The file has no known header, and no row under its first. Add a header.' };

/** What is known of a file once it has been gone through. It is plain JSON. */
export interface Overview {
  readonly rowCount: number;
  readonly headerLine: number;
  /** What is wrong with the file as a whole. If anything is, no row may go on. */
  readonly problems: readonly RowProblem[];
  /** It shares no header with those that were expected, so its first row may be data, and must not be quoted. */
  readonly unnamed: boolean;
  /** A few hundred of its sound rows, by which the header is judged. */
  readonly samples: readonly Row[];
}

export interface RowTable extends Overview {
  readonly table: OpenTable;
  readonly habits: readonly Habits[];
  readonly formats: Formats;
}

/** What a file's rows are checked against. It is plain JSON. */
export interface Terms {
  /** Without these two, a row is taken as its cells. */
  readonly contract?: Pick<Contract, 'shiprtcl' | 'schema'>;
  readonly rule?: RowRule;
  /** The columns that identify a row, each by its header or by its name in the contract. */
  readonly key?: readonly string[];
  readonly keySeparator?: string;
  /** Other rules of the scope, which tell what a key's header was mapped to before it was renamed. */
  readonly otherRules?: readonly RowRule[];
}

/** Goes through a file once. Throws a `DriftgateError` for what spoils it. */
export function openRows(
  file: TableSource,
  mediaType: string,
  options: TableOptions = {},
  onProgress?: (rows: number, roughTotal?: number) => void,
): RowTable {
  const table = openTableOf(file, mediaType, options);
  const sample = new RecordSample<TableRecord>();
  const { rowCount, habits } = surveyTable(table, {
    dateFormat: options.dateFormat,
    // The sample tells records apart by their cells, and needs no names for those.
    onRecord: (record) => sample.add(record.cells as unknown as Record<string, string>, record),
    onProgress: (rows) => onProgress?.(rows, table.roughRowCount),
  });

  const unnamed = !sharesHeader(table.headers, options.expectedHeaders ?? []);
  const problems = table.problems.map(({ line, column, ...fault }) =>
    locate(line, unnamed ? undefined : column, fault),
  );
  const formats = { numberFormat: options.numberFormat, dateFormat: options.dateFormat };
  return {
    table,
    habits,
    formats,
    rowCount,
    headerLine: table.headerLine,
    unnamed,
    problems: rowCount === 0 && unnamed ? [NO_ROWS] : problems,
    samples: sample.items.map(rowMaker(table, habits, formats)),
  };
}

export function openTableOf(file: TableSource, mediaType: string, options: TableOptions = {}): OpenTable {
  return openTable(file, tableFormatOf(mediaType), { ...options, encoding: options.encoding ?? charsetOf(mediaType) });
}

/** Makes the check of a file's rows, for one pass over them. Throws `missing_column` for a key that it lacks. */
export function startCheck(file: RowTable, terms: Terms): (record: TableRecord) => Checked {
  const { table, habits, formats, rowCount } = file;
  const { contract, rule, key = [], keySeparator: separator } = terms;
  const placeOf = ({ header }: Pick<CellRead, 'header'>): Place => {
    const index = indexOfHeader(table.headers, header);
    return { index, label: table.labels[index ?? -1] ?? header, habits: habits[index ?? -1] ?? {} };
  };
  const judge = contract && rule ? compileJudge(contract, rule).forFile(placeOf, formats) : asCells(file);
  return compileCheck(judge, { parts: key.map((name) => keyPart(name, table, terms)), separator }, rowCount);
}

/** With no contract nothing says what a column is, so only dates in a declared format are rewritten. */
function asCells({
  table,
  habits,
  formats: { dateFormat },
}: RowTable): (record: TableRecord) => Pick<Verdict, 'output' | 'problems'> {
  return (written) => {
    const record = { ...written, cells: [...written.cells] };
    const problems = dateFormat ? rewriteDates(record, table.labels, habits, dateFormat) : [];
    return {
      output: toObject(table.headers, record.cells),
      problems: problems.map((problem) => ({ ...problem, path: '' })),
    };
  };
}

/** A key's column is followed to its place in the output, so that it outlasts a new header or another spelling. */
function keyPart(name: string, { headers, labels }: OpenTable, { contract, rule, otherRules = [] }: Terms): KeyPart {
  const isSo = (other: string | undefined): boolean => other !== undefined && foldHeader(other) === foldHeader(name);
  const fields = rule?.fields.filter((field) => headerOf(field) !== undefined) ?? [];
  const index = headers.findIndex(isSo);
  const targets = [
    ...[{ fields }, ...otherRules].flatMap((other) =>
      other.fields.filter((field) => isSo(headerOf(field))).map(({ to }) => to),
    ),
    ...columnsOf(contract ? plainSchema(contract) : {}).flatMap((column) =>
      namesOf(column).some(isSo) ? column.pointer : [],
    ),
  ];
  for (const field of targets.flatMap((target) => fields.filter(({ to }) => to === target))) {
    const at = indexOfHeader(headers, headerOf(field) ?? '');
    if (at !== undefined && (index === -1 || at === index)) return { target: field.to, label: labels[at] ?? name };
  }
  if (index !== -1) return { index, label: labels[index] ?? name };
  throw new TableError('missing_column', `The file has no column "${name}", which identifies its rows. Add it.`);
}

export function sharesHeader(headers: readonly string[], expected: readonly string[]): boolean {
  const known = new Set(expected.map(letters));
  return headers.map(letters).some((name) => /\p{L}/u.test(name) && known.has(name));
}

function letters(name: string): string {
  return name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

/** The media type under which a dropped file is read. Throws for what is no table. */
export function tableMediaType(mediaType: string): string {
  const type = mediaType.replace(VAGUE_TYPE, MEDIA_TYPES.csv);
  tableFormatOf(type);
  return type;
}

function tableFormatOf(mediaType: string): TableFormat {
  const format = formatOf(mediaType);
  if (isTableFormat(format)) return format;
  const types = `${MEDIA_TYPES.csv}, ${MEDIA_TYPES.tsv} or ${MEDIA_TYPES.xlsx}`;
  throw new DriftgateError('unsupported_media_type', `Rows are read from a table. Send ${types}.`);
}
