// A table whose contract describes one row. Each row is a payload of its own: a flat object of header to cell.
import type { Contract } from '../contract/contract.js';
import { checkSize } from '../formats/limits.js';
import { MEDIA_TYPES } from '../formats/media-type.js';
import type { Payload } from '../formats/payload.js';
import type { TableOptions } from '../formats/table/open.js';
import { isFilled } from '../formats/table/record.js';
import { locate, type Row, type RowProblem, rowMaker } from '../formats/table/row.js';
import type { Problem } from '../json/error.js';
import { resolvePointer } from '../json/pointer.js';
import { compileJudge, type Verdict } from '../rows/judge.js';
import { type Overview, openRows } from '../rows/table.js';
import type { ProcessInput, Result, Sample } from './result.js';
import type { Rule } from './rules/rule.js';

export type { Row };

/** A result, also of what never reached a rule. */
export type Outcome = Pick<Result, 'status' | 'errors'> & Partial<Result>;
export type RowOptions = Omit<ProcessInput, 'body' | 'mediaType' | 'payload' | 'peers'>;

/** What files need of an engine. */
export interface RowEngine {
  readonly contracts: readonly Contract[];
  process(contractId: string, input: ProcessInput): Promise<Result>;
  preview(contractId: string, input: ProcessInput): Promise<Result>;
  expectedHeaders(contractId: string, scope?: string): Promise<string[]>;
}

export interface Header {
  /** The row that the header was resolved with. Missing when no row can be read. */
  readonly sample?: Row;
  /** Why no row may go on: the header's rule waits for a person, or the header itself is unfit. */
  readonly obstacle?: Outcome;
  readonly rule?: Rule;
}

export interface RowFile extends Header {
  readonly rows: readonly Row[];
}

/** Reads a whole table into memory, and resolves its header once for all its rows. */
export async function readRows(
  engine: RowEngine,
  contractId: string,
  { body, mediaType, payload: _, ...options }: ProcessInput,
  maxBytes?: number,
  mode?: 'preview',
): Promise<RowFile> {
  checkSize(body, maxBytes);
  const expectedHeaders = await engine.expectedHeaders(contractId, options.scope);
  const file = openRows(body, mediaType, { ...options.table, expectedHeaders });
  const header = await resolveHeader(engine, contractId, file, options, mode);
  return { ...header, rows: Array.from(file.table.rows(), rowMaker(file.table, file.habits, file.formats)) };
}

/** Finds or makes the rule for a file's header, with its sampled rows as the evidence. */
export async function resolveHeader(
  engine: RowEngine,
  contractId: string,
  { headerLine, problems, samples, unnamed }: Overview,
  options: RowOptions,
  mode?: 'preview',
): Promise<Header> {
  const first = fullest(samples);
  if (problems.length > 0) return { sample: first, obstacle: { status: 'quarantined', errors: problems } };
  if (!first) return {};
  const inputOf = (row: Row, rows: readonly Row[]): ProcessInput => ({
    ...options,
    ...rowSample(row, options.table),
    unnamed,
    peers: rows.map((peer) => rowPayload(peer, options.table)),
  });

  // A first look gives the likely rule, which tells the rows that are bad by themselves.
  const { rule: likely } = await engine.preview(contractId, inputOf(first, samples));
  const contract = engine.contracts.find(({ id }) => id === contractId);
  const judge = contract && likely && compileJudge(contract, likely);
  const tried = judge ? samples.map((row) => ({ row, ...judge.row(row) })) : [];
  const witnesses = withoutStrays(tried);
  const sample = fullest(tried.flatMap(({ row, problems }) => (problems.length === 0 ? row : []))) ?? first;
  const result = await engine[mode ?? 'process'](
    contractId,
    inputOf(sample, witnesses.length > 0 ? witnesses : samples),
  );
  const rule = result.rule ?? undefined;
  if (isUpToRows(result)) return { sample, rule };
  // A problem of no cell, such as a missing column, is the header's.
  const errors = result.errors.map((error: RowProblem) =>
    located(error, error.column === undefined ? headerLine : sample.line, !unnamed),
  );
  return { sample, rule, obstacle: { ...result, errors } };
}

/**
 * Leaves out the rows with a stray bad cell, which are never delivered and say nothing of the header. Where most cells
 * of a column are bad, it may be the wrong column, so those rows stay.
 */
function withoutStrays(tried: readonly (Verdict & { readonly row: Row })[]): Row[] {
  const paths = new Set(tried.flatMap(({ problems }) => problems.map(({ path }) => path)));
  const strays = new Set(
    [...paths].flatMap((path) => {
      const isBad = ({ problems }: Verdict): boolean => problems.some((problem) => problem.path === path);
      const bad = tried.filter(isBad);
      const good = tried.filter((other) => !isBad(other) && (resolvePointer(other.output, path) ?? '') !== '');
      return bad.length <= Math.max(1, good.length) ? bad : [];
    }),
  );
  return tried.flatMap((other) => (strays.has(other) ? [] : other.row));
}

/**
 * Whether the header is settled, so that each row gets a verdict of its own. That is also so where bad cells are all
 * that holds the file, or all that keeps a machine's rule from being activated.
 */
function isUpToRows({ status, rule, errors }: Result): boolean {
  const ofCells = errors.filter(({ column }: RowProblem) => column !== undefined);
  if (rule?.state === 'active') return status !== 'held' || ofCells.length > 0;
  return rule?.state === 'proposed' && rule.objections.length === 0 && ofCells.length === errors.length;
}

/** Runs one row through its rule. Errors name its line and column. */
export async function processRow(
  engine: Pick<RowEngine, 'process'>,
  contractId: string,
  row: Row,
  options: RowOptions = {},
): Promise<Outcome> {
  if (row.problems) return { status: 'quarantined', errors: row.problems };
  const result = await engine.process(contractId, { ...options, ...rowSample(row, options.table) });
  if (result.errors.length === 0) return result;
  return { ...result, errors: result.errors.map((error) => located(error, row.line, true)) };
}

/** A row as the engine takes it. */
export function rowSample(row: Row, table?: TableOptions): Sample & { readonly payload: Payload } {
  return { body: JSON.stringify(row.cells), mediaType: MEDIA_TYPES.json, payload: rowPayload(row, table) };
}

/** Today's declared formats overrule those that the row was stored with. */
function rowPayload(row: Row, table: TableOptions = {}): Payload {
  const { numberFormat = row.formats?.numberFormat, dateFormat = row.formats?.dateFormat } = table;
  const { cells } = row;
  return { format: 'json', value: cells, exact: () => cells, row: { ...row, formats: { numberFormat, dateFormat } } };
}

/** The first of the rows with the most filled cells. */
function fullest(rows: readonly Row[]): Row | undefined {
  const counts = rows.map(({ cells }) => Object.values(cells).filter(isFilled).length);
  return rows[counts.indexOf(Math.max(...counts))];
}

/** Where the first row may be data, its cells are not quoted as the names of columns. */
function located({ column, code, ...error }: RowProblem, line: number, isNamed: boolean): Problem {
  return code === undefined ? error : locate(line, isNamed ? column : undefined, { code, ...error });
}
