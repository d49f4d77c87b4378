import { toObject } from '../formats/table/names.js';
import { isWorkbook, type OpenTable, openTable } from '../formats/table/open.js';
import { TableError, type TableRecord } from '../formats/table/record.js';
import { encodingNamed, markedEncoding, type TableSource } from '../formats/table/text-table.js';
import { bindColumns, labelsOf } from './bind.js';
import { type CellReader, cellReader } from './cells.js';
import type { ImportContract } from './envelope.js';
import { type ImportProblem, problemAt } from './problem.js';
import { compileRowCheck, type Outcome } from './row-check.js';
import { checkExpiry, type VerifiedContract, type VerifyOptions } from './verify.js';

/** Unique keys are all held in memory, so there is a limit where the contract sets none. */
export const MAX_ROWS = 10_000_000;
const ROWS_PER_PROGRESS = 2048;

export interface ReadOptions extends VerifyOptions {
  /** The encoding of a text file with no byte order mark, such as a media type's charset. */
  readonly encoding?: string;
  /** The sheet, where the contract names none and several could hold the table. */
  readonly sheet?: string | number;
  /** Told now and then: while the rows are counted, with no `total`, and again while they are checked. */
  onProgress?(done: number, total?: number): void;
}

export interface ImportRow extends Outcome {
  readonly line: number;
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

/**
 * Steps 3 and 4 of a pre-flight, and how the gateway reads a file under an import contract. The format is told by the
 * content alone, so a file's name cannot change the result. Throws only if the contract has expired since it was
 * verified, or if `file` itself throws.
 */
export function readImport(verified: VerifiedContract, file: TableSource, options: ReadOptions = {}): ImportFile {
  checkExpiry(verified.contract, options.now);
  try {
    return survey(verified, file, options);
  } catch (error) {
    if (!(error instanceof TableError)) throw error;
    const problems = [problemAt(error.line ?? null, null, error)];
    return { problems, warnings: [], headers: [], rowCount: 0, rows: () => [] };
  }
}

/** Goes through the file once, so that whatever spoils it is known before any row is let pass. */
function survey(verified: VerifiedContract, file: TableSource, options: ReadOptions): ImportFile {
  const { contract, plan } = verified;
  const recipe = contract.profile?.recipe ?? {};
  const { encoding = recipe.table?.encoding ?? soleEncoding(contract), onProgress } = options;
  checkEncoding(contract, file, encoding);
  const expectedHeaders = plan.inputs.flatMap(({ headers }) => headers);
  const table = openTable(file, 'csv', { sheet: options.sheet, ...recipe.table, encoding, expectedHeaders });
  if (table.headers.length === 0) throw new TableError('empty_file', 'The file is empty. Export it again.');

  const { bound, problems, warnings } = bindColumns(plan.inputs, table);
  const readers = bound.map((input) => cellReader(input, recipe));
  const { maxRows = MAX_ROWS } = contract.policy;
  const { rowCount, firstExtraLine } = showRows(table, readers, maxRows, onProgress);
  if (firstExtraLine !== undefined) {
    const message = `The file has ${rowCount} rows, and the contract allows ${maxRows}. Split it into smaller files.`;
    problems.push(problemAt(firstExtraLine, null, { code: 'too_many_rows', message }));
  }
  if (rowCount === 0) {
    warnings.push(problemAt(table.headerLine, null, { code: 'no_rows', message: 'No row follows the header.' }));
  }

  const headers = labelsOf(table);
  function* rows(): Generator<ImportRow> {
    if (problems.length > 0) return;
    const check = compileRowCheck(verified, bound, readers, rowCount);
    let done = 0;
    for (const record of table.rows()) {
      yield new Row(record, headers, check(record));
      if (++done % ROWS_PER_PROGRESS === 0) onProgress?.(done, rowCount);
    }
  }
  return { problems, warnings, headers, rowCount, rows };
}

/** Shows each sound row to the readers, and counts the rows. */
export function showRows(
  table: OpenTable,
  readers: readonly CellReader[],
  maxRows = MAX_ROWS,
  onProgress?: ReadOptions['onProgress'],
): { rowCount: number; firstExtraLine: number | undefined } {
  let rowCount = 0;
  let firstExtraLine: number | undefined;
  for (const record of table.rows()) {
    if (++rowCount > maxRows) firstExtraLine ??= record.line;
    else if (!record.fault) for (const reader of readers) reader.see?.(record);
    if (rowCount % ROWS_PER_PROGRESS === 0) onProgress?.(rowCount);
  }
  return { rowCount, firstExtraLine };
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
  readonly output: Outcome['output'];
  readonly problems: Outcome['problems'];
  readonly #headers: readonly string[];
  readonly #cells: readonly string[];

  constructor({ line, cells }: TableRecord, headers: readonly string[], { output, problems }: Outcome) {
    this.line = line;
    this.output = output;
    this.problems = problems;
    this.#headers = headers;
    this.#cells = cells;
  }

  cells(): Record<string, string> {
    return toObject(this.#headers, this.#cells) as Record<string, string>;
  }
}
