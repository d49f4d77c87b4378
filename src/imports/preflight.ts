import type { TableSource } from '../formats/table/text-table.js';
import { type ImportRow, type ReadOptions, readImport } from './read.js';
import type { ImportProblem, Report } from './report.js';
import { type VerifiedContract, verifyContract } from './verify.js';

const MAX_LISTED_PROBLEMS = 100_000;

export interface PreflightOptions extends ReadOptions {
  /** Told each row, with its output or its problems. */
  onRow?(row: ImportRow): void;
  /** Told every problem, also those that the report has no room for. */
  onProblem?(problem: ImportProblem): void;
}

/**
 * Checks a CSV, TSV or XLSX file against a signed import contract, and sends nothing anywhere. It rejects, with no
 * report, for a contract that `publicKey` does not verify, that has expired, or that pins another engine.
 *
 * @example const { ok, problems } = await preflight(bytes, envelope, publicKey);
 */
export async function preflight(
  file: TableSource,
  envelope: unknown,
  publicKey: unknown,
  options: PreflightOptions = {},
): Promise<Report> {
  return checkFile(await verifyContract(envelope, publicKey, options), file, options);
}

/** A pre-flight against a contract that has been verified already. */
export function checkFile(verified: VerifiedContract, file: TableSource, options: PreflightOptions = {}): Report {
  const { rows, rowCount, warnings, problems: ofFile } = readImport(verified, file, options);
  const problems: ImportProblem[] = [];
  let problemCount = 0;
  let passed = 0;
  const add = (problem: ImportProblem): void => {
    if (problemCount++ < MAX_LISTED_PROBLEMS) problems.push(problem);
    options.onProblem?.(problem);
  };
  for (const problem of ofFile) add(problem);
  for (const row of rows()) {
    if (row.output) passed++;
    for (const problem of row.problems) add(problem);
    options.onRow?.(row);
  }
  return { ok: problemCount === 0, rows: rowCount, passed, problems, problemCount, warnings };
}
