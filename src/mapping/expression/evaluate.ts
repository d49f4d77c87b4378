// Compiles the CEL library's syntax tree to closures. The library can evaluate it too, but it calculates in doubles,
// has no limit on cost, runs `matches` on a backtracking engine, and quotes values in its errors.
import { type ASTNode, Optional } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';
import { getOwn, setOwn } from '../../json/json.js';
import { type Budget, OUT_OF_STEPS } from '../budget.js';
import { Refusal, reasonOf } from '../error.js';
import { cel, compileOperation, type Operation } from './functions.js';
import { describe, isMap, memberOf, type Value, type ValueMap } from './values.js';

/** What is wrong, and where in the expression. It never holds a value. */
export class Mistake {
  constructor(
    readonly reason: string,
    readonly offset: number,
  ) {}
}

/** The names that a part of an expression can use. */
export interface Names {
  readonly inputs: readonly string[];
  /** Members that are null, and no error, where an object lacks them. */
  readonly members: ReadonlySet<string>;
  /** The variables of the enclosing macros, the outermost first. */
  readonly locals: readonly string[];
}

interface Frame {
  readonly inputs: ValueMap;
  readonly locals: Value[];
  readonly budget: Budget;
}

type Evaluate = (frame: Frame) => Value;
type Loop = (elements: readonly Value[], visit: (part: number, element: Value) => Value) => Value;

const LOOPS: Readonly<Record<string, Loop>> = {
  filter: (elements, visit) => elements.filter((element) => visit(0, element)),
  map: (elements, visit) => elements.map((element) => visit(0, element)),
  exists: (elements, visit) => anyIs(true, elements, (element) => visit(0, element)),
  all: (elements, visit) => !anyIs(false, elements, (element) => visit(0, element)),
  exists_one: (elements, visit) => elements.filter((element) => visit(0, element)).length === 1,
};
const FILTERING_MAP: Loop = (elements, visit) =>
  elements.filter((element) => visit(0, element)).map((element) => visit(1, element));

export function compileNode(node: ASTNode, names: Names): Evaluate {
  switch (node.op) {
    case 'value': {
      const value = node.args;
      return () => value;
    }
    case 'id':
      return compileName(node.args, node, names);
    case '.':
    case '.?':
      return compileAccess(node, compileNode(node.args[0], names), () => node.args[1], names);
    case '[]':
    case '[?]':
      return compileAccess(node, compileNode(node.args[0], names), compileNode(node.args[1], names), names);
    case 'list':
      return apply(node, node.args, names, (elements) => elements);
    case 'map':
      return apply(node, node.args.flat(), names, mapOf);
    case '?:': {
      const condition = compileCondition(node.args[0], names);
      const [yes, no] = [compileNode(node.args[1], names), compileNode(node.args[2], names)];
      return (frame) => (condition(frame) ? yes(frame) : no(frame));
    }
    case '||':
    case '&&': {
      const sides = node.args.map((side) => compileCondition(side, names));
      const decisive = node.op === '||';
      return (frame) => anyIs(decisive, sides, (side) => side(frame)) === decisive;
    }
    case '!_':
    case '-_':
      return apply(node, [node.args], names, compileOperation(node.op, `${node.op[0]}a0`));
    case 'call': {
      const [name, args] = node.args;
      const [selection] = args;
      if (name === 'has' && selection?.op === '.') {
        return apply(node, [selection.args[0]], names, ([owner]) => hasMember(owner, selection.args[1]));
      }
      return apply(node, args, names, compileOperation(name, `${name}(${placeholders(args, 0)})`));
    }
    case 'rcall':
      return compileMethod(node, ...node.args, names);
    default:
      return apply(node, node.args, names, compileOperation(node.op, `a0 ${node.op} a1`));
  }
}

function compileName(name: string, node: ASTNode, { inputs, locals }: Names): Evaluate {
  const slot = locals.lastIndexOf(name);
  if (slot !== -1) return (frame) => frame.locals[slot];
  if (inputs.includes(name)) return (frame) => getOwn(frame.inputs, name) ?? null;
  if (!cel().hasVariable(name)) {
    const known = inputs.length > 0 ? `it can use ${inputs.join(', ')}` : 'give it in "with"';
    throw new Mistake(`"${name}" is unknown: ${known}`, node.start);
  }
  const constant = cel().evaluate(name);
  return () => constant;
}

function compileAccess(node: ASTNode, owner: Evaluate, key: Evaluate, { members }: Names): Evaluate {
  const name = node.op === '.' ? node.args[1] : undefined;
  const isOptional = node.op.includes('?');
  const isDeclared = name !== undefined && members.has(name);
  return (frame) => {
    const [container, index] = [owner(frame), key(frame)];
    try {
      if (isOptional || container instanceof Optional) {
        const inner = container instanceof Optional ? container.orValue(null) : container;
        return Optional.of((inner === null ? null : memberOf(inner, index)) ?? undefined);
      }
      const member = isDeclared && container === null ? null : memberOf(container, index);
      if (member !== undefined || isDeclared) return member ?? null;
      throw new Refusal(name === undefined ? 'there is no such element or member' : `there is no member "${name}"`);
    } catch (error) {
      throw locate(error, node);
    }
  };
}

function compileMethod(node: ASTNode, name: string, receiver: ASTNode, args: ASTNode[], names: Names): Evaluate {
  const [first, ...rest] = args;
  if (first?.op === 'id' && rest.length > 0 && (Object.hasOwn(LOOPS, name) || name === 'bind')) {
    const inner = { ...names, locals: [...names.locals, first.args] };
    if (name !== 'bind') return compileLoop(node, name, compileNode(receiver, names), rest, inner);
    const [value, body] = [compileNode(rest[0] as ASTNode, names), compileNode(rest[1] as ASTNode, inner)];
    return (frame) => {
      frame.locals[names.locals.length] = value(frame);
      return body(frame);
    };
  }
  if (first && (name === 'orValue' || name === 'or')) {
    const [optional, otherwise] = [compileNode(receiver, names), compileNode(first, names)];
    return (frame) => {
      const value = optional(frame);
      const held = value instanceof Optional ? value.orValue(null) : value;
      return held === null ? otherwise(frame) : name === 'or' ? value : held;
    };
  }
  if (first && name === 'matches') return apply(node, [receiver], names, compileMatch(first));
  return apply(node, [receiver, ...args], names, compileOperation(name, `a0.${name}(${placeholders(args, 1)})`));
}

function compileLoop(node: ASTNode, name: string, range: Evaluate, body: readonly ASTNode[], names: Names): Evaluate {
  const loop = body.length > 1 ? FILTERING_MAP : (LOOPS[name] as Loop);
  const parts = body.map((part, index) =>
    name === 'map' && index === body.length - 1 ? compileNode(part, names) : compileCondition(part, names),
  );
  const slot = names.locals.length - 1;
  const stepsPerElement = body.flatMap(nodesIn).length;
  return (frame) => {
    const container = range(frame);
    // An absent list gives an absent result. `exists` and `all` refuse it, since either answer would be a guess.
    if (container === null && (name === 'filter' || name === 'map')) return null;
    const elements = isMap(container) ? Object.keys(container) : container;
    if (!Array.isArray(elements)) throw new Mistake(`${name}() cannot take ${describe(container)}`, node.pos);
    frame.budget.spend(elements.length * stepsPerElement);
    return loop(elements, (part, element) => {
      frame.locals[slot] = element;
      return parts[part]?.(frame);
    });
  };
}

function compileMatch(pattern: ASTNode): Operation {
  if (pattern.op !== 'value' || typeof pattern.args !== 'string') {
    throw new Mistake('the pattern of matches() must be written in the expression', pattern.start);
  }
  let compiled: RE2JS;
  try {
    compiled = RE2JS.compile(pattern.args);
  } catch (error) {
    throw new Mistake(`the pattern is not valid RE2: ${(error as Error).message}`, pattern.start);
  }
  const size = compiled.programSize();
  return ([text], budget) => {
    if (typeof text !== 'string') throw new Refusal(`matches() cannot take ${describe(text)}`);
    budget.spendOnText(2 * size * (text.length + 1));
    return compiled.test(text);
  };
}

function compileCondition(node: ASTNode, names: Names): Evaluate {
  const evaluate = compileNode(node, names);
  return (frame) => {
    const value = evaluate(frame);
    if (typeof value !== 'boolean') throw new Mistake(`expected true or false, got ${describe(value)}`, node.start);
    return value;
  };
}

function apply(node: ASTNode, args: readonly ASTNode[], names: Names, operation: Operation): Evaluate {
  const parts = args.map((arg) => compileNode(arg, names));
  return (frame) => {
    const values = parts.map((part) => part(frame));
    try {
      return operation(values, frame.budget);
    } catch (error) {
      throw locate(error, node);
    }
  };
}

/** In CEL, `true || x` is true even if `x` fails, whichever of them comes first. */
function anyIs<T>(wanted: boolean, items: readonly T[], test: (item: T) => Value): boolean {
  let failure: Mistake | undefined;
  for (const item of items) {
    try {
      if (test(item) === wanted) return true;
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      failure ??= error;
    }
  }
  if (failure) throw failure;
  return false;
}

function hasMember(owner: Value, name: string): boolean {
  const inner = owner instanceof Optional ? owner.orValue(null) : owner;
  return inner !== null && memberOf(inner, name) !== undefined;
}

function mapOf(keysAndValues: readonly Value[]): ValueMap {
  const map = {};
  for (let at = 0; at < keysAndValues.length; at += 2) {
    const key = keysAndValues[at];
    if (typeof key === 'object') throw new Refusal(`${describe(key)} cannot be a key`);
    setOwn(map, String(key), keysAndValues[at + 1]);
  }
  return map;
}

function placeholders(args: readonly ASTNode[], first: number): string {
  return args.map((_, index) => `a${first + index}`).join(', ');
}

/** Running out of steps is no `Mistake`, so that nothing in the expression can go on after it. */
function locate(error: unknown, node: ASTNode): unknown {
  return error === OUT_OF_STEPS ? error : new Mistake(reasonOf(error), node.pos);
}

/** The node and all below it. */
export function nodesIn(node: ASTNode): ASTNode[] {
  const children = node.op === 'value' ? [] : ([node.args].flat(3) as (ASTNode | string)[]);
  return [node, ...children.flatMap((child) => (typeof child === 'string' ? [] : nodesIn(child)))];
}
