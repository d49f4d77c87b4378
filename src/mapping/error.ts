import { DriftgateError, type Problem } from '../json/error.js';

/** A field that could not be mapped. `path` is its place in the output, such as `/rows/3/amount`. */
export interface FieldFailure extends Problem {
  /** The whole pointer into the payload, such as `/3/Amount`: in a table, the row's index and the column. Not redacted. */
  readonly source: string | undefined;
}

/** A rule could not be applied to a payload (SHIPRTCL 6.3). `details` are the failures without their sources. */
export class MappingError extends DriftgateError<'mapping_failed'> {
  readonly failures: readonly FieldFailure[];

  constructor(failures: readonly FieldFailure[]) {
    const details = failures.map(({ path, message }) => ({ path, message }));
    const more = details.length > 1 ? ` (and ${details.length - 1} more)` : '';
    super('mapping_failed', `Cannot map ${details[0]?.path}: ${details[0]?.message}${more}.`, { details });
    this.failures = failures;
  }
}

/** Thrown by a step that cannot convert its value. It is no `Error`, as a bad table would take a stack trace a row. */
export class Refusal {
  constructor(readonly message: string) {}
}
