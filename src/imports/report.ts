// What a pre-flight finds, and how the command and the checker put it in words.

import type { Fault } from '../formats/table/record.js';
import type { ImportContract } from './envelope.js';

export const PROBLEM_CSV_HEADER = ['line', 'column', 'code', 'message'];

/** Something in a file that a person should mend. The message names the cause and the fix, and holds no cell. */
export interface ImportProblem extends Fault {
  /** The line on which the row starts, or a sheet's row number. Null where it concerns no one line. */
  readonly line: number | null;
  /** The header as the file has it, or as it should have it. Null where it concerns no one column. */
  readonly column: string | null;
}

export interface Report {
  readonly ok: boolean;
  /** How many records the file has. */
  readonly rows: number;
  /** How many of them the receiver would take. None, if the file as a whole has a problem. */
  readonly passed: number;
  /** The first 100,000, in the order of the file. */
  readonly problems: readonly ImportProblem[];
  readonly problemCount: number;
  readonly warnings: readonly ImportProblem[];
}

/** The problems of one column, or of none. Those that say the same are one finding. */
export interface ProblemGroup {
  readonly column: string | null;
  readonly count: number;
  readonly findings: readonly { readonly message: string; readonly lines: readonly number[] }[];
}

export function problemAt(line: number | null, column: string | null, { code, message }: Fault): ImportProblem {
  return { line, column, code, message };
}

/** Groups problems by column, with those of whole rows and of the file first. */
export function groupByColumn(problems: readonly ImportProblem[]): ProblemGroup[] {
  const columns = new Map<string | null, Map<string, number[]>>([[null, new Map()]]);
  for (const { column, message, line } of problems) {
    const findings = columns.get(column) ?? new Map<string, number[]>();
    const lines = findings.get(message) ?? [];
    if (line !== null) lines.push(line);
    columns.set(column, findings.set(message, lines));
  }
  return [...columns]
    .filter(([, findings]) => findings.size > 0)
    .map(([column, findings]) => ({
      column,
      count: [...findings.values()].reduce((sum, lines) => sum + (lines.length || 1), 0),
      findings: [...findings].map(([message, lines]) => ({ message, lines })),
    }));
}

/** Such as `4, 9, 12 and 30 more`. */
export function listLines(lines: readonly number[], most: number): string {
  const listed = lines.slice(0, most).join(', ');
  return lines.length > most ? `${listed} and ${(lines.length - most).toLocaleString('en')} more` : listed;
}

/** The verdict, in a sentence. */
export function summarize({ ok, rows, passed, problemCount, problems: listed }: Report): string {
  if (ok) return `${counted(rows, 'row')}, no problems.`;
  const cut = problemCount > listed.length ? ` (the first ${listed.length.toLocaleString('en')} are listed)` : '';
  const problems = counted(problemCount, 'problem') + cut;
  if (passed === 0) return `${problems}. No row would be accepted.`;
  return `${problems} in ${(rows - passed).toLocaleString('en')} of ${counted(rows, 'row')}.`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** A problem under `PROBLEM_CSV_HEADER`. */
export function problemCells({ line, column, code, message }: ImportProblem): string[] {
  return [String(line ?? ''), column ?? '', code, message];
}

/** A contract's terms, as pairs of a label and a text. */
export function describeContract({ id, issuer, expiresAt, policy, catalog, profile }: ImportContract): string[][] {
  const { numberFormat, dateFormat } = profile?.recipe?.table ?? {};
  return Object.entries({
    'Issued by': issuer.tenant,
    'Key thumbprint': issuer.keyId,
    'Contract id': id,
    Expires: expiresAt ? expiresAt.replace(/T(\d\d:\d\d):[\d.]+Z$/, ' $1 UTC') : 'never',
    'Most rows': policy.maxRows?.toLocaleString('en'),
    'Unique key': catalog.uniqueKey?.join(', '),
    Numbers: numberFormat,
    Dates: dateFormat,
    Encodings: policy.encodings?.join(', '),
  }).filter((term): term is [string, string] => term[1] !== undefined);
}
