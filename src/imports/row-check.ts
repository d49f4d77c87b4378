import { compileValidator } from '../contract/validator.js';
import type { Fault, TableRecord } from '../formats/table/record.js';
import type { Json, JsonObject } from '../json/json.js';
import { compileReader } from '../mapping/access.js';
import { compileMapping } from '../mapping/compile.js';
import { MappingError } from '../mapping/error.js';
import type { Bound } from './bind.js';
import { keyOf } from './catalog.js';
import { type CellReader, isNullWhenEmpty } from './cells.js';
import { KeyIndex } from './key-index.js';
import { type ImportProblem, problemAt } from './problem.js';
import type { VerifiedContract } from './verify.js';

export interface Outcome {
  /** There when the row has no problem. */
  readonly output: JsonObject | undefined;
  readonly problems: readonly ImportProblem[];
}

/** A row's faults by their place in the output. Only the first at each place is told, as the rest follow from it. */
type Faults = Map<string, Fault>;

const NO_PROBLEMS: readonly ImportProblem[] = [];
/** The readers have made every number plain already. */
const PLAIN_CELLS = { readNumber: (text: string): string => text };
const EMPTY: Fault = { code: 'required', message: 'The cell is empty, but a value is required. Fill it in.' };

/** Compiles the check of one row. It remembers unique keys, so it serves one pass over one file. */
export function compileRowCheck(
  verified: VerifiedContract,
  bound: readonly Bound[],
  readers: readonly CellReader[],
  rowCount: number,
): (record: TableRecord) => Outcome {
  const byTarget = new Map(bound.map((input) => [input.column.pointer, input]));
  const labelOf = (pointer: string): string => byTarget.get(pointer)?.label ?? keyOf(pointer);
  const placeOf = (pointer: string): number => byTarget.get(pointer)?.index ?? -1;
  const map = compileRowMapping(verified, bound, readers);
  const validate = compileValidator(verified.contract.catalog.schema);
  const checkKey = compileKeyCheck(verified, labelOf, rowCount);
  const faults: Faults = new Map();

  return (record) => {
    if (record.fault) return { output: undefined, problems: [problemAt(record.line, null, record.fault)] };
    if (faults.size > 0) faults.clear();
    const output = map(record, faults);
    for (const { path, message } of validate(output)) {
      if (!faults.has(path)) faults.set(path, faultOf(compileReader(path)(output), byTarget.get(path), message));
    }
    checkKey?.(output, record.line, faults);
    if (faults.size === 0) return { output, problems: NO_PROBLEMS };
    const problems = [...faults]
      .sort(([a], [b]) => placeOf(a) - placeOf(b))
      .map(([pointer, fault]) => problemAt(record.line, labelOf(pointer), fault));
    return { output: undefined, problems };
  };
}

/** Maps what can be mapped of a row, so that one bad cell hides nothing about the others. */
function compileRowMapping(
  { contract, plan }: VerifiedContract,
  bound: readonly Bound[],
  readers: readonly CellReader[],
): (record: TableRecord, faults: Faults) => JsonObject {
  const rounded = contract.profile?.recipe?.rounded ?? [];
  const fields = bound.map(({ field }, at) => ({ ...field, from: `/${at}` }));
  // A default of null would go through the field's cast, so null is written first and the cell's value over it.
  const nulls = bound
    .filter(({ column }) => isNullWhenEmpty(column))
    .map(({ field }) => ({ to: field.to, const: null }));
  const mapping = compileMapping([...plan.constants, ...nulls, ...fields], {
    mayRound: (target) => rounded.includes(target),
  });

  return (record, faults) => {
    const value = readers.map((reader, at): Json => {
      const reading = reader.read(record);
      if (typeof reading !== 'object') return reading ?? null;
      faults.set((bound[at] as Bound).field.to, reading);
      return null;
    });
    // Each round takes out the cells that failed. A failure that no cell caused is the recipe's, and ends the row.
    for (;;) {
      try {
        return mapping({ value, cells: PLAIN_CELLS });
      } catch (error) {
        if (!(error instanceof MappingError)) throw error;
        for (const { path, message } of error.failures) {
          const at = fields.findIndex(({ to }) => to === path);
          faults.set(path, conversionFault(bound[at], message));
          if ((value[at] ?? null) === null) return {};
          value[at] = null;
        }
      }
    }
  };
}

function conversionFault(input: Bound | undefined, cause: string): Fault {
  const { cast, time } = input?.field ?? {};
  if (time) return { code: 'invalid_date', message: `The cell ${cause}. Correct it.` };
  if (cast === 'boolean') {
    return { code: 'invalid_boolean', message: 'The cell is not a yes or a no. Write true, false, yes, no, 1 or 0.' };
  }
  if (cast === 'integer' && cause.startsWith('has a fraction')) {
    return { code: 'invalid_integer', message: 'The number has a fraction. Write a whole number.' };
  }
  return { code: 'invalid_value', message: `The cell cannot be converted (${cause}). Correct it.` };
}

function faultOf(value: Json | undefined, input: Bound | undefined, cause: string): Fault {
  if (value === undefined) return EMPTY;
  const message = `The value ${cause.startsWith('must') ? cause : `does not fit (${cause})`}. Correct it.`;
  const { enum: options, minLength, maxLength } = input?.column.schema ?? {};
  if (options && !options.includes(value)) return { code: 'invalid_option', message };
  if (typeof value === 'number' || typeof value === 'bigint') return { code: 'out_of_range', message };
  return { code: (minLength ?? maxLength) === undefined ? 'invalid_value' : 'invalid_length', message };
}

/** The first row with a key keeps it, also if it has other problems. A row whose key is wholly empty has none. */
function compileKeyCheck(
  { contract, plan: { uniqueKey } }: VerifiedContract,
  labelOf: (pointer: string) => string,
  rowCount: number,
): ((output: JsonObject, line: number, faults: Faults) => void) | undefined {
  const pointers = uniqueKey.map(({ pointer }) => pointer);
  const [first] = pointers;
  if (first === undefined) return undefined;
  const separator = contract.keySeparator ?? '|';
  const name = pointers.map(labelOf).join(' and ');
  const readers = pointers.map(compileReader);
  const keys = new KeyIndex(rowCount);
  const isValue = (part: string, at: number): boolean => at % 2 === 1 && part !== '';
  return (output, line, faults) => {
    if (faults.size > 0 && pointers.some((pointer) => faults.has(pointer))) return;
    const parts: string[] = [];
    for (const read of readers) {
      parts.push(separator, String(read(output) ?? '').trim());
    }
    const earlier = parts.some(isValue) ? keys.claim(parts, line) : undefined;
    if (earlier === undefined) return;
    faults.set(first, {
      code: 'duplicate_key',
      message: `Line ${earlier} has the same ${name}. Remove or change one.`,
    });
  };
}
