import { cloneJson, getOwn, isJsonObject, type Json, type JsonObject, setOwn } from '../json/json.js';
import { WILDCARD } from '../json/pointer.js';
import { compileReader, compileWriter, splitPointer } from './access.js';
import {
  type CellRules,
  castToBoolean,
  castToNumber,
  castToString,
  isLarge,
  kindOf,
  roundToInteger,
  scaleBy,
} from './casts.js';
import { MappingError, Refusal } from './error.js';
import type { Field } from './fields.js';
import { compileTime } from './time.js';

export type { CellRules };

/** A target is a shape path in the output, such as `/items/~*` followed by `/quantity`. */
export interface MappingOptions {
  /** When false, an integer cast on this target refuses a fraction. Asked once, on compiling. True by default. */
  mayRound?(target: string): boolean;
  /** A value that the target's `enum` table lacks passed through. Told once a target and payload. */
  onUnknownCode?(target: string): void;
}

export interface MappingInput {
  readonly value: Json;
  /** The value with a bigint for each integer that a double changed. Called only if such a number may be mapped. */
  exact?(): Json;
  /** Given for tables only. */
  readonly cells?: CellRules;
}

/** Gives an output that shares nothing with the payload or the rule, or throws `MappingError`. */
export type Mapping = (payload: MappingInput) => JsonObject;

const MAX_FAILURES = 1000;

/** The state of one application of a rule. */
interface Run {
  readonly cells: CellRules | undefined;
  /** Paths and sources are relative to the current scope; each `each` on the way out adds its own part. */
  readonly failures: { path: string; source: string | undefined; message: string }[];
  readLargeNumber: boolean;
  unknownCodes: Set<string> | undefined;
}

type Apply = (scope: Json, run: Run) => JsonObject;
type Step = (value: Json, cells: CellRules | undefined) => Json;
type Convert = (value: Json, cells: CellRules | undefined, run: Run) => Json;

/** Compiles a checked field list to closures (SHIPRTCL 6.3). */
export function compileMapping(fields: readonly Field[], options: MappingOptions = {}): Mapping {
  const apply = compileList(fields, '', options);
  return (payload) => {
    let run = startRun(payload);
    let output = apply(payload.value, run);
    if (run.readLargeNumber && payload.exact) {
      run = startRun(payload);
      output = apply(payload.exact(), run);
    }
    if (run.failures.length > 0) throw new MappingError(run.failures);
    if (run.unknownCodes) for (const target of run.unknownCodes) options.onUnknownCode?.(target);
    return output;
  };
}

function startRun({ cells }: MappingInput): Run {
  return { cells, failures: [], readLargeNumber: false, unknownCodes: undefined };
}

function compileList(fields: readonly Field[], scopeTarget: string, options: MappingOptions): Apply {
  const parents = fields.map(({ from = '' }) => splitPointer(from).parent);
  const compiled = fields.map((field, index) => ({
    to: field.to,
    from: field.from,
    // Neighbours mostly read from the same object, which is then looked up only once.
    findParent: parents[index] === parents[index - 1] ? undefined : compileReader(parents[index] ?? ''),
    evaluate: compileField(field, scopeTarget + field.to, options),
    write: compileWriter(field.to),
  }));
  return (scope, run) => {
    const output = {};
    let parent: Json = null;
    for (const { to, from, findParent, evaluate, write } of compiled) {
      if (findParent) parent = findParent(scope) ?? null;
      try {
        const value = evaluate(parent, run);
        if (value !== undefined) write(output, value);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        if (run.failures.length < MAX_FAILURES) run.failures.push({ path: to, source: from, message: error.message });
      }
    }
    return output;
  };
}

/** Steps 1 to 9, from the value that holds the field's source. Gives `undefined` where the field is absent. */
function compileField(
  field: Field,
  target: string,
  options: MappingOptions,
): (parent: Json, run: Run) => Json | undefined {
  const read =
    field.from === undefined || field.const !== undefined ? undefined : compileReader(splitPointer(field.from).last);
  const fallback = field.const === undefined ? field.default : field.const;
  const take = field.each ? compileEach(field, compileList(field.each, `${target}/${WILDCARD}`, options)) : copy;
  const conversion = compileConversion(field, target, options);
  const convert = conversion && field.cast && !field.each ? orEachText(conversion) : conversion;
  const skipsBlankCell = field.time !== undefined || (field.cast !== undefined && field.cast !== 'string');
  const codes = field.enum ?? {};
  return (parent, run) => {
    const found = read?.(parent);
    const isBlank = skipsBlankCell && run.cells && typeof found === 'string' && found.trim() === '';
    const isAbsent = found === undefined || (isBlank && !Object.hasOwn(codes, found));
    const value = isAbsent ? fallback : found;
    if (value === undefined) return undefined;
    // A person writes a default as JSON, not in the table's number format.
    return convert ? convert(take(value, run), isAbsent ? undefined : run.cells, run) : take(value, run);
  };
}

function copy(value: Json, run: Run): Json {
  if (typeof value === 'number' && isLarge(value)) run.readLargeNumber = true;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((element) => copy(element, run));
  const object: JsonObject = {};
  for (const key of Object.keys(value)) setOwn(object, key, copy(value[key] as Json, run));
  return object;
}

function compileEach({ to, from }: Field, apply: Apply): (value: Json, run: Run) => Json {
  return (value, run) => {
    if (!Array.isArray(value)) throw new Refusal(`expected an array, got ${kindOf(value)}`);
    const { failures } = run;
    const elements: Json[] = [];
    for (let index = 0; index < value.length && failures.length < MAX_FAILURES; index++) {
      const start = failures.length;
      elements.push(apply(value[index] as Json, run));
      if (failures.length === start) continue;
      for (const failure of failures.slice(start)) {
        failure.path = `${to}/${index}${failure.path}`;
        failure.source = `${from}/${index}${failure.source ?? ''}`;
      }
    }
    return elements;
  };
}

/** Steps 6 to 9, or `undefined` for a field that only copies. */
function compileConversion(field: Field, target: string, options: MappingOptions): Convert | undefined {
  const steps = stepsOf(field, target, options);
  const convert: Step = (value, cells) => {
    let result = value;
    for (const step of steps) result = step(result, cells);
    return result;
  };
  const codes = field.enum;
  if (!codes) return steps.length > 0 ? convert : undefined;
  return (value, cells, run) => {
    if (typeof value === 'object') return convert(value, cells);
    const translation = getOwn(codes, String(value));
    if (translation !== undefined) return convert(cloneJson(translation), undefined);
    // A const or default is the author's own value, not a code that the sender has introduced.
    if (value !== field.const && value !== field.default) {
      run.unknownCodes ??= new Set();
      run.unknownCodes.add(target);
    }
    return convert(value, cells);
  };
}

/** `each` only makes objects, so repeated XML elements could otherwise never become a list of scalars. */
function orEachText(convert: Convert): Convert {
  const textOf = (element: Json): Json | undefined => (isJsonObject(element) ? getOwn(element, '#text') : undefined);
  return (value, cells, run) => {
    const texts = Array.isArray(value) ? value.map(textOf) : undefined;
    if (!texts?.length || !texts.every((text) => typeof text === 'string')) return convert(value, cells, run);
    return texts.map((text) => convert(text, cells, run));
  };
}

function stepsOf({ time, cast, scale }: Field, target: string, options: MappingOptions): Step[] {
  const steps: Step[] = [];
  if (time) steps.push(compileTime(time));
  if (cast) steps.push(cast === 'string' ? castToString : cast === 'boolean' ? castToBoolean : castToNumber);
  if (scale !== undefined) steps.push((value) => scaleBy(value, scale));
  if (cast === 'integer') {
    const mayRound = options.mayRound?.(target) ?? true;
    steps.push((value) => roundToInteger(value, mayRound));
  }
  return steps;
}
