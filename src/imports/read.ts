import { type Habits, ROWS_PER_PROGRESS, surveyTable } from '../formats/table/habits.js';
import { toObject } from '../formats/table/names.js';
import { isWorkbook, type OpenTable, openTable } from '../formats/table/open.js';
import { TableError, type TableRecord } from '../formats/table/record.js';
import { encodingNamed, markedEncoding, type TableSource } from '../formats/table/text-table.js';
import type { JsonObject } from '../json/json.js';
import { flatten } from '../mapping/nodes.js';
import { type Checked, compileCheck, tooManyRows } from '../rows/check.js';
import { keyOf } from '../rows/columns.js';
import { compileJudge, type Place } from '../rows/judge.js';
import { type Bound, bindColumns } from './bind.js';
import type { ImportContract } from './envelope.js';
import { type ImportProblem, problemAt } from './report.js';
import { checkExpiry, type VerifiedContract, type VerifyOptions } from './verify.js';

export interface ReadOptions extends VerifyOptions {
  /** The encoding of a text file with no byte order mark, such as a media type's charset. */
  readonly encoding?: string;
  /** The sheet, where the contract names none and several could hold the table. */
  readonly sheet?: string | number;
  /** Told now and then: while the rows are counted, with no `total`, and again while they are checked. */
  onProgress?(done: number, total?: number): void;
}

export interface ImportRow {
  readonly line: number;
  /** There when the row has no problem. */
  readonly output: JsonObject | undefined;
  readonly problems: readonly ImportProblem[];
  /** The cells as the file has them, by header. Those beyond the header stand under `_<index>`. */
  cells(): Record<string, string>;
}

export interface ImportFile {
  /** What is wrong with the file as a whole. If anything is, `rows` gives nothing. */
  readonly problems: readonly ImportProblem[];
  /** What does not stop the file, such as a column that is left out. */
  readonly warnings: readonly ImportProblem[];
  /** A different name for each column, in the file's order. */
  readonly headers: readonly string[];
  readonly rowCount: number;
  /** Checks the rows one at a time. Each call starts again, and gives the same results. */
  rows(): Iterable<ImportRow>;
}

/** A file that has been gone through once under an import contract. */
export interface OpenImport extends Pick<ImportFile, 'problems' | 'warnings' | 'rowCount'> {
  readonly table: OpenTable;
  readonly habits: readonly Habits[];
  /** Makes the check of a row. It remembers unique keys, so it serves one pass over the file. */
  startCheck(): (record: TableRecord) => Checked;
}

/**
 * Steps 3 and 4 of a pre-flight. The format is told by the content alone, so a file's name cannot change the result.
 * Throws only if the contract has expired since it was verified, or if `file` itself throws.
 */
export function readImport(verified: VerifiedContract, file: TableSource, options: ReadOptions = {}): ImportFile {
  let opened: OpenImport;
  try {
    opened = openImport(verified, file, options);
  } catch (error) {
    if (!(error instanceof TableError)) throw error;
    const problems = [problemAt(error.line ?? null, null, error.fault)];
    return { problems, warnings: [], headers: [], rowCount: 0, rows: () => [] };
  }
  const { table, problems, warnings, rowCount, startCheck } = opened;
  function* rows(): Generator<ImportRow> {
    if (problems.length > 0) return;
    const check = startCheck();
    let done = 0;
    for (const record of table.rows()) {
      yield new Row(record, table.labels, check(record));
      if (++done % ROWS_PER_PROGRESS === 0) options.onProgress?.(done, rowCount);
    }
  }
  return { problems, warnings, headers: table.labels, rowCount, rows };
}

/** How pre-flight and the gateway both open a file. Throws a `TableError` for what spoils it. */
export function openImport(verified: VerifiedContract, file: TableSource, options: ReadOptions): OpenImport {
  const { contract, plan } = verified;
  checkExpiry(contract, options.now);
  const settings = contract.profile?.recipe?.table ?? {};
  const { encoding = settings.encoding ?? soleEncoding(contract), onProgress } = options;
  checkEncoding(contract, file, encoding);
  const expectedHeaders = plan.inputs.flatMap(({ headers }) => headers);
  const table = openTable(file, 'csv', { sheet: options.sheet, ...settings, encoding, expectedHeaders });
  if (table.headers.length === 0) throw new TableError('empty_file', 'The file is empty. Export it again.');

  const { bound, problems, warnings } = bindColumns(plan.inputs, table);
  const { rowCount, habits } = surveyTable(table, { dateFormat: settings.dateFormat, onProgress });
  const tooMany = tooManyRows(table, rowCount, contract.policy.maxRows);
  if (tooMany) problems.push(problemAt(tooMany.line, null, tooMany));
  if (rowCount === 0) {
    warnings.push(problemAt(table.headerLine, null, { code: 'no_rows', message: 'No row follows the header.' }));
  }
  return {
    table,
    habits,
    problems,
    warnings,
    rowCount,
    startCheck: () => startCheck(verified, bound, habits, rowCount),
  };
}

function startCheck(
  { contract, plan }: VerifiedContract,
  bound: readonly Bound[],
  habits: readonly Habits[],
  rowCount: number,
): (record: TableRecord) => Checked {
  const { rounded = [], dateColumns = [], table = {} } = contract.profile?.recipe ?? {};
  const places = new Map(
    bound.map(({ column, index, label }): [string, Place] => [
      column.pointer,
      { index, label, habits: habits[index ?? -1] ?? {} },
    ]),
  );
  const inferredCasts = flatten(plan.fields).flatMap(({ target }) => (rounded.includes(target) ? [] : target));
  const dateTargets = [...places.keys()].filter((target) => dateColumns.includes(keyOf(target)));
  const judge = compileJudge(contract.catalog, { fields: plan.fields, inferredCasts }, dateTargets);
  const parts = plan.uniqueKey.map(({ key, pointer }) => ({
    target: pointer,
    label: places.get(pointer)?.label ?? key,
  }));
  const judgeRecord = judge.forFile(({ target }) => places.get(target) as Place, table);
  return compileCheck(judgeRecord, { parts, separator: contract.keySeparator ?? '|' }, rowCount);
}

/** A contract that accepts one encoding has thereby declared it. */
function soleEncoding({ policy: { encodings = [] } }: ImportContract): string | undefined {
  return encodings.length === 1 && !encodings[0]?.startsWith('utf-16') ? encodings[0] : undefined;
}

function checkEncoding({ policy: { encodings } }: ImportContract, file: TableSource, declared = 'utf-8'): void {
  if (!encodings || typeof file === 'string' || isWorkbook(file)) return;
  const encoding = markedEncoding(file) ?? encodingNamed(declared);
  if (encodings.includes(encoding)) return;
  const message = `The file's encoding is ${encoding}, which the contract does not accept. Save it as ${encodings.join(' or ')}.`;
  throw new TableError('encoding_not_accepted', message);
}

class Row implements ImportRow {
  readonly line: number;
  readonly output: ImportRow['output'];
  readonly problems: ImportRow['problems'];
  readonly #headers: readonly string[];
  readonly #cells: readonly string[];

  constructor({ line, cells }: TableRecord, headers: readonly string[], { output, problems }: Checked) {
    this.line = line;
    this.output = output;
    this.problems = problems.map(({ column, path, ...fault }) =>
      problemAt(line, column ?? (keyOf(path) || null), fault),
    );
    this.#headers = headers;
    this.#cells = cells;
  }

  cells(): Record<string, string> {
    return toObject(this.#headers, this.#cells) as Record<string, string>;
  }
}
