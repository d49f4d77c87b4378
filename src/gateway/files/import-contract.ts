import { at } from '../../engine/resolution/tables.js';
import type { Row, RowFile } from '../../engine/rows.js';
import type { Validator } from '../../engine/runtime/trial.js';
import { charsetOf } from '../../formats/media-type.js';
import type { ImportProblem } from '../../imports/problem.js';
import { type ImportRow, readImport } from '../../imports/read.js';
import type { VerifiedContract } from '../../imports/verify.js';
import type { Problem } from '../../json/error.js';
import type { FileRow } from './row-content.js';

interface ReceivedFile {
  readonly body: Uint8Array;
  readonly mediaType: string;
  readonly receivedAt: number;
}

/**
 * Reads a file with pre-flight's own code. Expiry is judged by when the file came, so that a replay finds the same.
 * The route's contract has the last word, in case the import contract was minted from another.
 */
export function checkAgainst(contract: VerifiedContract, file: ReceivedFile, validate?: Validator): RowFile {
  const options = { encoding: charsetOf(file.mediaType), now: new Date(file.receivedAt) };
  const { problems, rows } = readImport(contract, file.body, options);
  const errorsOf = (row: Row): readonly Problem[] => row.problems ?? [];
  if (problems.length > 0)
    return { rows: [], errorsOf, obstacle: { status: 'quarantined', errors: problems.map(locate) } };
  return { rows: Array.from(rows(), (row) => toRow(row, validate)), errorsOf };
}

function toRow(row: ImportRow, validate?: Validator): FileRow {
  const { line, output } = row;
  const problems = output
    ? (validate?.(output) ?? []).map(({ path, message }) => ({ path, message: at(line, undefined) + message }))
    : row.problems.map(locate);
  return problems.length > 0 ? { line, cells: row.cells(), problems } : { line, cells: row.cells(), output };
}

function locate({ line, column, message }: ImportProblem): Problem {
  return { path: '', message: line === null ? message : at(line, column ?? undefined) + message };
}
