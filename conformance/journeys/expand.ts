// Turns a case's builders and tagged values into the values that they stand for.
import { isJsonObject, setOwn } from '../../src/json/json.js';
import { escapeKey, keysOf } from '../../src/json/pointer.js';

/** In an expectation: a string that the client generates. */
export class Matches {
  constructor(readonly pattern: RegExp) {}
}

/** In an expectation: a key that must not be there. */
export const ABSENT = Symbol('absent');

class ThrowingGetter {
  constructor(readonly message: string) {}
}

const BUILDERS = {
  $literal: (value) => value,
  $string: ({ char, count }) => char.repeat(count),
  $concat: (pieces, expand) => pieces.map((piece) => expand(piece)).join(''),
  $array: ({ value, count }, expand) => Array.from({ length: count }, (_, index) => expand(value, `/${index}`)),
  $nest: ({ depth, leaf }, expand) => Array.from({ length: depth }).reduce((inner) => ({ n: inner }), expand(leaf)),
};

const MATCHERS = {
  $matches: (pattern) => new Matches(new RegExp(pattern)),
  $absent: () => ABSENT,
};

const HOST_VALUES = {
  $date: (time) => new Date(time),
  $bigint: (digits) => BigInt(digits),
  $number: (name) => Number(name),
  $undefined: () => undefined,
  $cycle: earlierNode,
  $ref: earlierNode,
  $utf16: (units) => String.fromCharCode(...units),
  $projection: (pointer) => (value) => keysOf(pointer).reduce((parent, key) => parent?.[key], value),
  $throwingProjection: (message) => () => fail(message),
  $map: (members, expand) => new Map(Object.entries(expand(members))),
  $set: (elements, expand) => new Set(expand(elements)),
  $error(fields, expand) {
    const { name = 'Error', message, ...own } = expand(fields);
    const error = Object.defineProperty(new Error(message), 'name', { value: name });
    return Object.assign(error, own);
  },
  $buffer: (text, expand) => Buffer.from(expand(text)),
  $throwingGetter: (message) => new ThrowingGetter(message),
};

/** A request's body, or the envelopes of a set-up. It holds builders only. */
export const expandBody = (value) => expandWith(BUILDERS, value);

/** The `args` of one call. `$cycle` and `$ref` point from there. */
export const expandArguments = (value) => expandWith({ ...BUILDERS, ...HOST_VALUES }, value);

export const expandExpectation = (value) => expandWith({ ...BUILDERS, ...MATCHERS }, value);

function expandWith(tags, root) {
  const nodes = new Map();

  function expand(value, pointer) {
    if (typeof value !== 'object' || value === null) return value;
    const [tag, ...others] = isJsonObject(value) ? Object.keys(value) : [];
    if (tag?.startsWith('$') && others.length === 0) {
      if (!Object.hasOwn(tags, tag)) fail(`${tag} is not allowed at ${pointer}. Data is escaped with $literal.`);
      const made = tags[tag](value[tag], (inner, suffix = '') => expand(inner, pointer + suffix), nodes);
      nodes.set(pointer, made);
      return made;
    }

    const copy = Array.isArray(value) ? [] : {};
    nodes.set(pointer, copy);
    for (const [key, member] of Object.entries(value)) put(copy, key, expand(member, `${pointer}/${escapeKey(key)}`));
    return copy;
  }

  return expand(root, '#');
}

function put(container, key, value) {
  if (!(value instanceof ThrowingGetter)) return setOwn(container, key, value);
  Object.defineProperty(container, key, { enumerable: true, get: () => fail(value.message) });
}

function earlierNode(pointer, _expand, nodes) {
  return nodes.get(pointer) ?? fail(`${pointer} names no earlier node.`);
}

function fail(message) {
  throw new Error(message);
}
