import { Composer, type CST, isAlias, isScalar, isSeq, Lexer, type ParsedNode, Parser, type YAMLMap } from 'yaml';
import { DriftgateError } from '../json/error.js';
import { type Json, type JsonObject, setOwn } from '../json/json.js';
import { duplicateKey, faultAt, numberOutOfRange, tooDeep } from './faults.js';
import type { ReadNumber } from './json-reader.js';
import { MAX_VALUES, tooManyValues } from './limits.js';

const CORE_TAG = /^(?:!|tag:yaml\.org,2002:(?:map|seq|str|null|bool|int|float))$/;
// The parser takes microseconds and some hundred bytes a token, so YAML has lower limits than the other formats.
export const MAX_YAML_LENGTH = 4 * 2 ** 20;
const MAX_WORDS = 500_000;
const WORD = /[^\s,[\]{}"']+|[^ ]/g;
const MAX_EXPANSION_FACTOR = 10;
const FREE_EXPANSION = 2 ** 18;

// The library's own checks for duplicate keys and aliases take quadratic time, so both are done below.
const OPTIONS = {
  schema: 'core',
  resolveKnownTags: false,
  merge: false,
  intAsBigInt: true,
  stringKeys: true,
  uniqueKeys: false,
} as const;

/** SHIPRTCL 3.5: one document, in the core schema. */
export function parseYaml(source: string, maxDepth: number, readNumber: ReadNumber): Json {
  checkWords(source, maxDepth);
  // A lone CR ends a line in YAML 1.2, but not for the library.
  const text = source.replace(/\r(?!\n)/g, '\n');
  const [document, second] = createComposer().compose(tokensOf(text, maxDepth), true, text.length);
  if (second) throw invalid('A second YAML document starts', text, second.range[0], 'Send one document at a time.');
  const fault = document?.errors[0] ?? document?.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (fault?.code === 'TAG_RESOLVE_FAILED') throw foreignTag(text, fault.pos[0]);
  if (fault) {
    // The library's messages quote the payload. Its codes do not.
    throw invalid(
      'The YAML is not valid',
      text,
      fault.pos[0],
      `The cause: ${fault.code.toLowerCase().replaceAll('_', ' ')}.`,
    );
  }
  return toJson(document?.contents ?? null, text, maxDepth, readNumber);
}

/** Counts words, brackets, commas, quotes and line ends, which is quicker than the library's lexer. */
function checkWords(text: string, maxDepth: number): void {
  if (text.length <= MAX_WORDS) return;
  if (text.length > MAX_YAML_LENGTH) throw tooLong(`${MAX_YAML_LENGTH} characters`);
  const words = new RegExp(WORD);
  for (let count = 1; words.test(text); count++) {
    if (count <= MAX_WORDS) continue;
    // Where the start is too deep already, that is the better reason to give.
    Array.from(tokensOf(text.slice(0, 2 ** 12), maxDepth));
    throw tooLong(`${MAX_WORDS} words and marks`);
  }
}

function tooLong(limit: string): DriftgateError {
  return new DriftgateError('payload_too_large', `The YAML has more than ${limit}. Send it in parts, or as JSON.`);
}

/** The library makes an `Error` for every fault, and has no option to stop. Only the first of each kind is needed. */
function createComposer(): Composer {
  const composer = new Composer(OPTIONS);
  const { onError } = composer as unknown as { onError(place: unknown, code: string, ...rest: unknown[]): void };
  const seen = new Set<string>();
  const onFirstError: typeof onError = (place, code, ...rest) => {
    if (!seen.has(code)) onError(place, code, ...rest);
    seen.add(code);
  };
  return Object.assign(composer as object, { onError: onFirstError }) as unknown as Composer;
}

function* tokensOf(text: string, maxDepth: number): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    // Beside the collections, the stack holds the document and a scalar.
    if (parser.stack.length > maxDepth + 2) throw tooDeep(maxDepth, text, parser.offset);
  }
  yield* parser.end();
}

function toJson(root: ParsedNode | null, text: string, maxDepth: number, readNumber: ReadNumber): Json {
  const anchors = new Map<string, ParsedNode>();
  const targets = new Map<ParsedNode, ParsedNode | undefined>();
  const open = new Set<ParsedNode>();
  const seen = new Set<ParsedNode>();
  let budget = FREE_EXPANSION + MAX_EXPANSION_FACTOR * text.length;
  let values = 0;

  function convert(node: ParsedNode | null): Json {
    if (node === null) return null;
    const [offset] = node.range;
    if (isAlias(node)) {
      // An alias means the latest anchor before it in the text, also when it is expanded again later.
      if (!targets.has(node)) targets.set(node, anchors.get(node.source));
      const target = targets.get(node);
      if (target && !open.has(target)) return convert(target);
      throw invalid(
        target ? 'An alias refers to itself' : 'An alias has no anchor',
        text,
        offset,
        'Write the value out.',
      );
    }
    if (node.tag && !CORE_TAG.test(node.tag)) throw foreignTag(text, offset);
    if (node.anchor && !seen.has(node)) {
      seen.add(node);
      anchors.set(node.anchor, node);
    }
    budget -= 1 + (isScalar(node) ? node.source.length : 0);
    if (budget < 0) {
      const fault = `Aliases expand the YAML more than ${MAX_EXPANSION_FACTOR} times`;
      throw faultAt('alias_expansion_too_large', fault, text, offset, 'Use fewer of them.');
    }
    if (++values > MAX_VALUES) throw tooManyValues();
    if (isScalar(node)) return convertScalar(node.value as Json, node.source, offset);
    if (open.size >= maxDepth) throw tooDeep(maxDepth, text, offset);
    open.add(node);
    const value = isSeq(node) ? node.items.map((item) => convert(item as ParsedNode)) : convertMap(node);
    open.delete(node);
    return value;
  }

  function convertScalar(value: Json, source: string, offset: number): Json {
    if (typeof value !== 'number' && typeof value !== 'bigint') return value;
    if (!Number.isFinite(Number(value))) throw numberOutOfRange(text, offset);
    return readNumber(typeof value === 'bigint' ? String(value) : source);
  }

  function convertMap(node: YAMLMap.Parsed): JsonObject {
    const object: JsonObject = {};
    for (const pair of node.items) {
      const key = String(convert(pair.key) ?? '');
      if (Object.hasOwn(object, key)) throw duplicateKey(text, pair.key.range[0]);
      setOwn(object, key, convert(pair.value));
    }
    return object;
  }

  return convert(root);
}

function foreignTag(text: string, offset: number): DriftgateError {
  return invalid(
    "A tag that is not in YAML's core schema, or does not fit its value, stands",
    text,
    offset,
    'Remove it.',
  );
}

function invalid(fault: string, text: string, offset: number, fix: string): DriftgateError {
  return faultAt('invalid_yaml', fault, text, offset, fix);
}
