import type { Payload } from '../../formats/payload.js';
import { DriftgateError, type Problem } from '../../json/error.js';
import { isJsonObject, type Json, type JsonObject } from '../../json/json.js';
import { getNormalized, isIndex, keysOf, resolvePointer } from '../../json/pointer.js';
import { compileMapping } from '../../mapping/compile.js';
import type { Field } from '../../mapping/fields.js';

/** What a rule makes of one payload. */
export interface Trial {
  /** Absent after a mapping error. */
  readonly output?: JsonObject;
  readonly errors: readonly Problem[];
  readonly readNothing: boolean;
  /** The targets that got a code which their `enum` table lacks. */
  readonly unknownCodes?: ReadonlySet<string>;
}

export type Validator = (value: Json) => readonly Problem[];
export type Runner = (payload: Payload) => Trial;

export function compileRunner(fields: readonly Field[], inferredCasts: readonly string[], validate: Validator): Runner {
  let unknownCodes: Set<string> | undefined;
  const map = compileMapping(fields, {
    mayRound: (target) => !inferredCasts.includes(target),
    onUnknownCode(target) {
      unknownCodes = (unknownCodes ?? new Set<string>()).add(target);
    },
  });
  const onlyConstants = fields.length > 0 && fields.every(({ from }) => from === undefined);
  // A rule with a constant has something to deliver, so a key that is there with null shows that the payload is its own.
  const countsNull = fields.some((field) => field.const !== undefined);
  const readsSomething = onlyConstants ? () => true : compileProbe(fields, countsNull);

  return (payload) => {
    const { value, table } = payload;
    unknownCodes = undefined;
    try {
      const output = map(table ? { value, cells: table.cells } : payload);
      return { output, errors: validate(output), readNothing: !readsSomething(value), unknownCodes };
    } catch (error) {
      if (!(error instanceof DriftgateError)) throw error;
      return { errors: error.details, readNothing: false };
    }
  };
}

/** Whether the trial failed only because required members are absent, which a new rule might mend. */
export function lacksMembersOnly({ output, errors }: Trial): boolean {
  return output !== undefined && errors.every(({ path }) => resolvePointer(output, path) === undefined);
}

/** Tells whether any field finds a value. An empty list is a value; a list of elements that give nothing is not. */
function compileProbe(fields: readonly Field[], countsNull = false): (scope: Json) => boolean {
  const probes = fields.flatMap(({ from, each }) => {
    if (from === undefined) return [];
    const readsElement = each && compileProbe(each);
    const keys = keysOf(from.normalize('NFC'));
    return (scope: Json): boolean => {
      const value = resolveKeys(scope, keys);
      if (readsElement && Array.isArray(value)) return value.length === 0 || value.some(readsElement);
      return value !== undefined && (countsNull || value !== null);
    };
  });
  return (scope) => probes.some((probe) => probe(scope));
}

function resolveKeys(scope: Json, keys: readonly string[]): Json | undefined {
  return keys.reduce<Json | undefined>((value, key) => {
    if (isJsonObject(value)) return getNormalized(value, key);
    return Array.isArray(value) && isIndex(key) ? value[Number(key)] : undefined;
  }, scope);
}
