import { isIndex, segmentsOf, WILDCARD } from '../json/pointer.js';
import type { Shape } from '../shape/shape.js';
import type { Cast, Field } from './fields.js';

/** The path segment between a computed field's target and the name of one of its inputs, as in `/name/~=/first`. */
export const INPUT = '~=';

/** A field as tagged data. `field` is the JSON that it was made from. */
export type FieldNode = ConstantNode | CopyNode | ListNode | ComputedNode;

interface BaseNode {
  readonly to: string;
  readonly field: Field;
}

interface ReadingNode extends BaseNode {
  /** Where it reads, within its scope, or within the whole payload if `root` is set. */
  readonly pointer: string;
  readonly root: boolean;
}

/** Reads nothing: it has `const`, or only a `default`. */
export interface ConstantNode extends BaseNode {
  readonly kind: 'constant';
}

/** Reads one value, and may convert it. */
export interface CopyNode extends ReadingNode {
  readonly kind: 'copy';
}

/** Reads a list, and makes an object of each element. The element is the scope of `members`. */
export interface ListNode extends ReadingNode {
  readonly kind: 'list';
  readonly members: readonly Field[];
}

/** Evaluates an expression over `inputs`, which are read in the field's own scope. */
export interface ComputedNode extends BaseNode {
  readonly kind: 'computed';
  readonly expression: string;
  readonly inputs: readonly Field[];
}

export function nodeOf(field: Field): FieldNode {
  const { to, from: pointer, root = false } = field;
  if (field.expr !== undefined)
    return { kind: 'computed', to, field, expression: field.expr, inputs: field.with ?? [] };
  if (pointer === undefined || field.const !== undefined) return { kind: 'constant', to, field };
  return field.each
    ? { kind: 'list', to, field, pointer, root, members: field.each }
    : { kind: 'copy', to, field, pointer, root };
}

/** Where a field reads within its scope, or `undefined` for a constant or a computed field. */
export function pointerOf(field: Field): string | undefined {
  return field.const === undefined ? field.from : undefined;
}

/** Whether the field gives its value a meaning that only a person knows, such as a unit or a table of codes. */
export function isConverted({ enum: codes, scale, time, expr }: Field): boolean {
  return codes !== undefined || scale !== undefined || time !== undefined || expr !== undefined;
}

/** Whether the field only copies what it reads. */
export function isPlainCopy({ to: _, from, root: _root, ...others }: Field): boolean {
  return from !== undefined && Object.values(others).every((member) => member === undefined);
}

/** A field with its whole paths. */
export interface FlatField {
  /** Unique in the rule. It is a shape path in the output, or for an input a path such as `/name/~=/first`. */
  readonly target: string;
  /** The whole pointer that it reads. It has `~*` for each enclosing list, and an index stays as the field has it. */
  readonly source: string | null;
  /** Without its `each` and `with`, whose fields follow it in the list. */
  readonly field: Field;
  readonly kind: FieldNode['kind'];
}

/** Every field of a rule, with the members of lists and the inputs of expressions. */
export function flatten(fields: readonly Field[], targetScope = '', sourceScope = ''): FlatField[] {
  return fields.flatMap((whole): FlatField[] => {
    const { each: _, with: _inputs, ...field } = whole;
    const node = nodeOf(whole);
    const target = targetScope + node.to;
    const source = 'pointer' in node ? (node.root ? '' : sourceScope) + node.pointer : null;
    const flat = { target, source, field, kind: node.kind };
    if (node.kind === 'list') return [flat, ...flatten(node.members, `${target}/${WILDCARD}`, `${source}/${WILDCARD}`)];
    return node.kind === 'computed' ? [flat, ...flatten(node.inputs, `${target}/${INPUT}`, sourceScope)] : [flat];
  });
}

/** A field that reads the payload. */
export interface Read extends FlatField {
  readonly source: string;
  /** The source as a shape path: in NFC, and with `~*` for each index. */
  readonly path: string;
}

/**
 * Everything that a rule reads. A number is taken for an index, unless the rule's `shape` shows that it is an object's
 * key. Where that shows neither an object nor a list, only 0 is an index.
 */
export function readsOf(fields: readonly Field[], shape?: Shape): Read[] {
  const isKey = (parent: string, number: string): boolean => {
    const types = shape?.find(({ path }) => path === parent)?.types ?? [];
    return (
      shape !== undefined &&
      !types.includes('ARR') &&
      (number !== '0' || types.includes('OBJ') || types.includes('MAP'))
    );
  };
  const pathOf = (source: string): string =>
    segmentsOf(source.normalize('NFC')).reduce(
      (at, segment) => `${at}/${isIndex(segment) && !isKey(at, segment) ? WILDCARD : segment}`,
      '',
    );
  return flatten(fields).flatMap(({ source, ...flat }) =>
    source === null ? [] : [{ ...flat, source, path: pathOf(source) }],
  );
}

/** The place in the output that a target feeds: `/name` for the input `/name/~=/first`, and otherwise itself. */
export function outputOf(target: string): string {
  return target.split(`/${INPUT}/`, 1)[0] ?? target;
}

export function isInput(target: string): boolean {
  return outputOf(target) !== target;
}

/** What a machine may change in a field. A member that is left out stays, and `cast: undefined` removes the cast. */
export interface Binding {
  readonly pointer?: string;
  readonly root?: boolean;
  readonly cast?: Cast;
  /** The members of a list, or the inputs of a computed field. */
  readonly inner?: readonly Field[];
}

/** The field bound to another source, with all else that a person wrote. `bind({ to }, { pointer })` makes a new one. */
export function bind(field: Field, binding: Binding): Field {
  const { pointer = field.from, root = field.root, cast, inner } = binding;
  const bound: Field = {
    ...field,
    from: pointer,
    root: root || undefined,
    ...('cast' in binding && { cast }),
    ...(inner && (field.expr === undefined ? { each: inner } : { with: inner })),
  };
  return Object.fromEntries(Object.entries(bound).filter(([, member]) => member !== undefined)) as unknown as Field;
}

/** The rule with the fields at these targets, as `flatten` names them, bound anew. */
export function rebind(fields: readonly Field[], bindings: ReadonlyMap<string, Binding>, scope = ''): Field[] {
  return fields.map((field) => {
    const target = scope + field.to;
    const inner = field.with
      ? rebind(field.with, bindings, `${target}/${INPUT}`)
      : field.each && rebind(field.each, bindings, `${target}/${WILDCARD}`);
    return bind(field, { inner, ...bindings.get(target) });
  });
}

/**
 * One field list with each computed field's inputs beside it, as ordinary fields with targets such as
 * `/name/~=/first`. They share the list's scope, so they can be repaired with it. `foldInputs` puts them back.
 */
export function unfoldInputs(fields: readonly Field[]): Field[] {
  return fields.flatMap(({ with: inputs = [], ...field }) => [
    field,
    ...unfoldInputs(inputs).map((input) => ({ ...input, to: `${field.to}/${INPUT}${input.to}` })),
  ]);
}

/** Undoes `unfoldInputs`, whatever the order of the list. */
export function foldInputs(fields: readonly Field[]): Field[] {
  const unfolded = fields.filter(({ to }) => isInput(to));
  return fields
    .filter(({ to }) => !isInput(to))
    .map((field) => {
      const prefix = `${field.to}/${INPUT}`;
      const inputs = unfolded
        .filter(({ to }) => to.startsWith(`${prefix}/`))
        .map((input) => ({ ...input, to: input.to.slice(prefix.length) }));
      return inputs.length > 0 ? { ...field, with: foldInputs(inputs) } : field;
    });
}
