import type { Fault } from '../formats/table/record.js';

/** Something in a file that a person should mend. The message names the cause and the fix, and holds no cell. */
export interface ImportProblem extends Fault {
  /** The line on which the row starts, or a sheet's row number. Null where it concerns no one line. */
  readonly line: number | null;
  /** The header as the file has it, or as it should have it. Null where it concerns no one column. */
  readonly column: string | null;
}

export function problemAt(line: number | null, column: string | null, { code, message }: Fault): ImportProblem {
  return { line, column, code, message };
}
