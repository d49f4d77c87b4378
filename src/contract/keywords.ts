import { isJsonObject, type Json } from '../json/json.js';

interface Keyword {
  readonly expects: string;
  accepts(value: Json): boolean;
}

const TYPES: readonly Json[] = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

const TEXT: Keyword = { expects: 'a string', accepts: (value) => typeof value === 'string' };
const BOUND: Keyword = { expects: 'a number', accepts: (value) => Number.isFinite(value) || typeof value === 'bigint' };
const LENGTH: Keyword = {
  expects: 'a whole number, 0 or more',
  accepts: (value) => Number.isInteger(value) && Number(value) >= 0,
};

const KEYWORDS = new Map<string, Keyword>(
  Object.entries({
    type: {
      expects: `one of ${TYPES.join(', ')}, or a list of them`,
      accepts: (value) => isType(value) || (isSetOf(value, isType) && value.length > 0),
    },
    properties: { expects: 'an object of schemas', accepts: isJsonObject },
    required: { expects: 'a list of different names', accepts: (value) => isSetOf(value, TEXT.accepts) },
    additionalProperties: { expects: 'true or false', accepts: (value) => typeof value === 'boolean' },
    items: { expects: 'one schema', accepts: (value) => value === true || isJsonObject(value) },
    enum: {
      expects: 'a list of JSON values, at least one, with no integer beyond 2^53',
      accepts: (value) => Array.isArray(value) && value.length > 0 && isPlainJson(value),
    },
    minimum: BOUND,
    maximum: BOUND,
    minLength: LENGTH,
    maxLength: LENGTH,
    title: TEXT,
    description: TEXT,
    $schema: TEXT,
    $id: TEXT,
  } satisfies Record<string, Keyword>),
);

/** Why a contract cannot have this keyword with this value, if it cannot. Schemas inside the value are not checked. */
export function keywordFault(name: string, value: Json): string | undefined {
  const keyword = KEYWORDS.get(name);
  if (!keyword) return `the keyword "${name}" is not supported: remove it, or use \`driftgate contract derive\``;
  return keyword.accepts(value) ? undefined : `"${name}" must be ${keyword.expects}`;
}

function isType(value: Json): boolean {
  return TYPES.includes(value);
}

function isSetOf(value: Json, accepts: (element: Json) => boolean): value is Json[] {
  return Array.isArray(value) && value.every(accepts) && new Set(value).size === value.length;
}

function isPlainJson(value: Json): boolean {
  if (typeof value === 'object') return value === null || Object.values(value).every(isPlainJson);
  return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
}
