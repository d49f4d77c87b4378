import { type Schema, schemaAt, typesOf } from '../contract/schema.js';
import { DriftgateError } from '../json/error.js';
import { isScalar, type Json, type JsonObject, setOwn } from '../json/json.js';
import { WILDCARD } from '../json/pointer.js';
import { compileFirstCheck, compileReader, compileWriter, splitPointer } from './access.js';
import { Budget } from './budget.js';
import { type CellRules, kindOf } from './casts.js';
import { compileConversion, UNKNOWN_CODE } from './conversion.js';
import { MappingError, Refusal, reasonOf } from './error.js';
import type { Field } from './fields.js';
import { type ComputedNode, type FieldNode, INPUT, nodeOf, readsOf } from './nodes.js';
import { compileRequiredNulls } from './nulls.js';

/** A target is as `flatten` names it. The functions are asked once, on compiling. */
export interface MappingOptions {
  /** False if a machine wrote the cast, which then neither rounds a fraction nor makes text of a flag. */
  mayRound?(target: string): boolean;
  /** False if a machine chose the `/0` in the source, which then refuses a list whose elements differ. */
  mayPickFirst?(target: string): boolean;
  /** The contract's plain schema. It tells which codes pass without a table, and where a null must be delivered. */
  readonly schema?: Schema;
}

export interface MappingInput {
  readonly value: Json;
  /** The value with all the digits of its numbers. Called only if a number that `isRounded` is mapped. */
  exact?(): Json;
  isRounded?(number: number): boolean;
  readonly format?: string;
  /** Given for tables only. */
  readonly cells?: CellRules;
}

/** Gives an output that shares nothing with the payload or the rule, or throws `MappingError`. */
export type Mapping = (payload: MappingInput) => JsonObject;

export type ExpressionCompiler = (
  expression: string,
  inputs: readonly Field[],
) => (values: JsonObject, budget: Budget) => Json;

const MAX_FAILURES = 1000;

/** The state of one application of a rule. */
interface Run {
  readonly payload: MappingInput;
  readonly root: Json;
  readonly budget: Budget;
  readonly failures: Failure[];
  readRounded: boolean;
}

/** Its path and source are relative to the current scope; each `each` on the way out adds its own part. */
interface Failure {
  path: string;
  source: string | undefined;
  message: string;
  readonly isUnknownCode: boolean;
  isFromRoot: boolean;
}

/** Where in the rule a field list stands. */
interface Place {
  readonly target: string;
  readonly source: string;
  readonly options: MappingOptions;
  /** All that the rule reads. */
  readonly sources: readonly string[];
  readonly compileExpression: ExpressionCompiler;
}

type Apply = (scope: Json, run: Run) => JsonObject;
/** `parent` is the value that holds the field's source. Gives `undefined` where the field is absent. */
type Evaluate = (scope: Json, parent: Json, run: Run) => Json | undefined;

/** `compileMapping` without the expression language, which a page that checks files then need not load. */
export function compileFields(
  fields: readonly Field[],
  options: MappingOptions = {},
  compileExpression: ExpressionCompiler = refuseExpression,
): Mapping {
  const sources = readsOf(fields).map(({ source }) => source);
  const apply = compileList(fields, { target: '', source: '', options, sources, compileExpression });
  return (payload) => {
    let run = startRun(payload, payload.value);
    let output = apply(run.root, run);
    if (run.readRounded && payload.exact) {
      run = startRun(payload, payload.exact());
      output = apply(run.root, run);
    }
    if (run.failures.length === 0) return output;
    throw new MappingError(
      run.failures.map(({ path, source, message, isUnknownCode }) => ({
        path,
        source,
        message,
        ...(isUnknownCode && { isUnknownCode }),
      })),
    );
  };
}

function refuseExpression(): never {
  throw new DriftgateError('invalid_rule', 'A field with "expr" cannot be used in an import contract.');
}

function startRun(payload: MappingInput, root: Json): Run {
  return { payload, root, budget: new Budget(), failures: [], readRounded: false };
}

function compileList(fields: readonly Field[], place: Place): Apply {
  const nodes = fields.map(nodeOf);
  const parents = nodes.map((node) => ('pointer' in node && !node.root ? splitPointer(node.pointer).parent : ''));
  const compiled = nodes.map((node, index) => ({
    node,
    // Neighbours mostly read from the same object, which is then looked up only once.
    findParent: parents[index] === parents[index - 1] ? undefined : compileReader(parents[index] ?? ''),
    evaluate: compileField(node, place),
    write: compileWriter(node.to),
  }));
  const addNulls = compileRequiredNulls(nodes, schemaAt(place.options.schema, place.target));
  return (scope, run) => {
    const output = {};
    let parent: Json = null;
    for (const { node, findParent, evaluate, write } of compiled) {
      if (findParent) parent = findParent(scope) ?? null;
      try {
        const value = evaluate(scope, parent, run);
        if (value !== undefined) write(output, value);
      } catch (error) {
        fail(run, node, error);
      }
    }
    addNulls?.(output, scope, run.root);
    return output;
  };
}

function fail({ failures }: Run, { to, field }: FieldNode, error: unknown): void {
  const message = reasonOf(error);
  if (failures.length >= MAX_FAILURES) return;
  const isUnknownCode = error === UNKNOWN_CODE;
  failures.push({ path: to, source: field.from, message, isUnknownCode, isFromRoot: field.root === true });
}

/** Steps 1 to 9 of SHIPRTCL 6.3. */
function compileField(node: FieldNode, place: Place): Evaluate {
  const { field } = node;
  const { mayRound, schema } = place.options;
  const target = place.target + node.to;
  const find = compileSource(node, place);
  const fallback = field.const === undefined ? field.default : field.const;
  const take = field.each ? compileEach(field, place) : copy;
  const listed = schemaAt(schema, target);
  const convert = compileConversion(field, mayRound?.(target) ?? true, listed?.enum ?? listed?.items?.enum ?? []);
  const skipsBlankCell = field.time || (field.cast && field.cast !== 'string') || (field.enum && !field.others);
  const codes = field.enum ?? {};
  return (scope, parent, run) => {
    const found = find(scope, parent, run);
    const { cells } = run.payload;
    const isBlank = cells && skipsBlankCell && typeof found === 'string' && found.trim() === '';
    const isAbsent = found === undefined || (isBlank && !Object.hasOwn(codes, found));
    const value = isAbsent ? fallback : found;
    if (value === undefined || value === null) return value;
    if (!convert) return take(value, run);
    // Only a cell is in the table's number format: a default and an expression's result are not.
    return convert(take(value, run), isAbsent || node.kind === 'computed' ? undefined : cells);
  };
}

function compileSource(node: FieldNode, place: Place): Evaluate {
  if (node.kind === 'constant') return () => undefined;
  if (node.kind === 'computed') return compileComputed(node, place);
  const isWritten = place.options.mayPickFirst?.(place.target + node.to) ?? true;
  const checkFirst = compileFirstCheck(node.pointer, isWritten, (pointer) => {
    const list = (node.root ? '' : place.source) + pointer;
    const readsLater = (source: string): boolean =>
      source.startsWith(list) && /^\/[1-9]\d*(?:\/|$)/.test(source.slice(list.length));
    return place.sources.some((source) => readsLater(source) || (isWritten && source === list));
  });
  const read = compileReader(node.root ? node.pointer : splitPointer(node.pointer).last);
  if (!node.root && !checkFirst) return (_, parent) => read(parent);
  return (scope, parent, run) => {
    checkFirst?.(node.root ? run.root : scope, run.payload.format === 'xml');
    const value = read(node.root ? run.root : parent);
    if (node.root) run.budget.spendOn(value ?? null);
    return value;
  };
}

function compileComputed({ to, expression, inputs }: ComputedNode, place: Place): Evaluate {
  const readInputs = compileList(inputs, { ...place, target: `${place.target}${to}/${INPUT}` });
  const evaluate = place.compileExpression(expression, inputs);
  return (scope, _, run) => {
    const start = run.failures.length;
    const values = readInputs(scope, run);
    if (run.failures.length === start) return evaluate(values, run.budget) ?? undefined;
    for (const failure of run.failures.slice(start)) {
      failure.message = `its input ${failure.path}: ${failure.message}`;
      failure.path = to;
    }
    return undefined;
  };
}

function compileEach({ to, from, root, each = [] }: Field, place: Place): (value: Json, run: Run) => Json {
  const source = `${root ? '' : place.source}${from}/${WILDCARD}`;
  const target = `${place.target}${to}/${WILDCARD}`;
  const apply = compileList(each, { ...place, target, source });
  const keepsNull = typesOf(schemaAt(place.options.schema, target) ?? {}).includes('null');
  return (value, run) => {
    if (!Array.isArray(value)) throw new Refusal(`expected an array, got ${kindOf(value)}`);
    const { failures } = run;
    const elements: Json[] = [];
    for (let index = 0; index < value.length && failures.length < MAX_FAILURES; index++) {
      const start = failures.length;
      elements.push(keepsNull && value[index] === null ? null : apply(value[index] as Json, run));
      if (failures.length === start) continue;
      for (const failure of failures.slice(start)) {
        failure.path = `${to}/${index}${failure.path}`;
        if (!failure.isFromRoot) failure.source = `${from}/${index}${failure.source ?? ''}`;
        failure.isFromRoot ||= root === true;
      }
    }
    return elements;
  };
}

function copy(value: Json, run: Run): Json {
  if (typeof value === 'number' && run.payload.isRounded?.(value)) run.readRounded = true;
  if (isScalar(value)) return value;
  if (Array.isArray(value)) return value.map((element) => copy(element, run));
  const object: JsonObject = {};
  for (const key of Object.keys(value)) setOwn(object, key, copy(value[key] as Json, run));
  return object;
}
