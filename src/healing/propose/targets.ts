// What a contract asks for: the places that fields fill, the types that each can take, and how its values should look.
import { type Contract, plainSchema, type Schema, type SchemaType, typesOf } from '../../contract/contract.js';
import { isEmailLike } from '../../json/keys.js';
import { escapeKey, WILDCARD } from '../../json/pointer.js';
import type { Cast } from '../../mapping/fields.js';
import type { Marker } from '../../shape/shape.js';
import { type Name, type Nature, nameOf, natureOf, wordsOf, XML_TEXT } from './names.js';
import type { PathNode } from './sources.js';

export interface Target {
  /** Its shape path in the output. */
  readonly path: string;
  /** Its pointer within its record, which is a field's `to`. */
  readonly pointer: string;
  readonly schema: Schema;
  readonly types: readonly SchemaType[];
  /** Whether its record is invalid without it. */
  readonly isRequired: boolean;
  readonly name: Name;
  /** Its name and its `title`. */
  readonly names: readonly Name[];
  /** The words of its `description`. */
  readonly described: readonly string[];
  readonly nature: Nature;
  /** How its name or description says that its values look. */
  readonly look: Look | undefined;
  /** For a list of records, the targets in each. */
  readonly members: readonly Target[] | undefined;
}

const targetsByContract = new WeakMap<Contract, readonly Target[]>();

/** The targets of the contract's outermost record. */
export function targetsOf(contract: Contract): readonly Target[] {
  const targets = targetsByContract.get(contract) ?? targetsIn(plainSchema(contract), '', '', true);
  targetsByContract.set(contract, targets);
  return targets;
}

/** The targets with those inside their lists. */
export function allTargets(targets: readonly Target[]): Target[] {
  return targets.flatMap((target) => [target, ...allTargets(target.members ?? [])]);
}

export function createTarget(schema: Schema, recordPath: string, pointer: string, isRequired: boolean): Target {
  const { title, description = '', items } = schema;
  const [path, name, types] = [recordPath + pointer, nameOf(pointer), statedTypes(schema)];
  const isStamp = types.join() === 'string' && description === '' && /(?:[a-z]At|_at)$/.test(pointer);
  const isAskedFor = ({ word, described }: Look): boolean => described?.test(description) ?? word === name.key.at(-1);
  return {
    path,
    pointer,
    schema,
    types,
    isRequired,
    name,
    names: title === undefined ? [name] : [name, nameOf(`/${escapeKey(title)}`)],
    described: description.split(/[.,;:()]\s*/).flatMap(wordsOf),
    nature: natureOf(name, types),
    look: isStamp ? ISO_TIME : LOOKS.find(isAskedFor),
    members: items && hasProperties(items) ? targetsIn(items, `${path}/${WILDCARD}`, '', true) : undefined,
  };
}

function targetsIn(schema: Schema, recordPath: string, prefix: string, isRequired: boolean): Target[] {
  const { properties = {}, required = [] } = schema;
  return [...new Set([...Object.keys(properties), ...required])].sort().flatMap((key) => {
    const member = (Object.hasOwn(properties, key) && properties[key]) || {};
    const [pointer, isNeeded] = [`${prefix}/${escapeKey(key)}`, isRequired && required.includes(key)];
    return hasProperties(member)
      ? targetsIn(member, recordPath, pointer, isNeeded)
      : createTarget(member, recordPath, pointer, isNeeded);
  });
}

/** What may be an object or something else is copied whole. */
function hasProperties(schema: Schema): boolean {
  const isObject = typesOf(schema).every((type) => type === 'object' || type === 'null');
  return isObject && Object.keys(schema.properties ?? {}).length > 0;
}

/** The types other than null. Where the schema gives none, its `items` or `enum` may still tell. */
function statedTypes(schema: Schema): readonly SchemaType[] {
  const types = typesOf(schema).filter((type) => type !== 'null');
  if (types.length > 0) return types;
  if (schema.items) return ['array'];
  return schema.enum?.every((value) => typeof value === 'string' || value === null) ? ['string'] : [];
}

// Types

/** The type that a value of each marker has as it is. */
export const NATIVE_TYPES = {
  STR: 'string',
  NUM: 'number',
  BOOL: 'boolean',
  OBJ: 'object',
  MAP: 'object',
  ARR: 'array',
  NULL: 'null',
} as const;

/**
 * What a machine may cast a value to, best first (SHIPRTCL 8.1). Unlike the specification, this lets no flag become
 * text: senders write `false` for "none", and `"false"` is no telephone number.
 */
const CASTS: Partial<Record<Marker, readonly Cast[]>> = {
  STR: ['number', 'integer', 'boolean'],
  NUM: ['integer', 'string', 'boolean'],
};

const needsCast = (marker: Marker, types: readonly SchemaType[]): boolean =>
  types.length > 0 && !types.includes(NATIVE_TYPES[marker]);
const castTo = (marker: Marker, types: readonly SchemaType[]): Cast | undefined =>
  CASTS[marker]?.find((cast) => types.includes(cast));

/** Whether values of these markers can be valid as they are. */
export function isNative(markers: readonly Marker[], types: readonly SchemaType[]): boolean {
  return markers.every((marker) => !needsCast(marker, types) || (marker === 'NUM' && types.includes('integer')));
}

/** Whether a field, with a cast if need be, could turn the source into the target. */
export function canBecome({ types, members, schema }: Target, source: PathNode): boolean {
  const isCastable = (marker: Marker, to: readonly SchemaType[]): boolean =>
    !needsCast(marker, to) || castTo(marker, to) !== undefined;
  if (!source.types.every((marker) => isCastable(marker, types))) return false;
  if (!types.includes('array') || !source.types.includes('ARR')) return true;
  const [elements, wanted] = [source.children.get(WILDCARD)?.types ?? [], typesOf(schema.items ?? {})];
  if (members) return isNative(elements, ['object']);
  // Any other list of scalars than XML's is copied whole, as the mapping language has no cast for its elements.
  return holdsTexts(source) ? isCastable('STR', wanted) : isNative(elements, wanted);
}

export function castFor({ types, members, schema }: Target, source: PathNode): Cast | undefined {
  if (holdsTexts(source) && !members) {
    const wanted = typesOf(schema.items ?? {});
    return wanted.includes('string') ? 'string' : castTo('STR', wanted);
  }
  const foreign = source.types.find((marker) => needsCast(marker, types));
  return foreign && castTo(foreign, types);
}

/** Whether a list holds XML elements with text, which a cast turns into a list of scalars. */
export function holdsTexts(list: PathNode): boolean {
  return list.isXml && list.children.get(WILDCARD)?.children.has(XML_TEXT) === true;
}

// Values

/** A look that a value can have, and the name or description that asks for it. */
interface Look {
  readonly called: string;
  readonly has: Pick<RegExp, 'test'>;
  /** The last word of a name that asks for it. */
  readonly word?: string;
  readonly described?: RegExp;
}

const ANY_TIME =
  /^\d{4}[-/]\d\d?[-/]\d|^\d\d?[-/. ]\w{1,9}[-/. ]\d\d|^[A-Z][a-z]{2,8},? .*\d{4}|^20\d{6}|^1\d{9}(?:\d{3})?(?:\.\d+)?$/;
const ISO_TIME: Look = { called: 'an ISO time', has: /^\d{4}-\d\d-\d\d(?:$|[T ]\d)/, described: /8601|yyyy-mm-dd/i };

/** The first that a target asks for counts. */
const LOOKS: readonly Look[] = [
  { called: 'an e-mail address', has: { test: isEmailLike }, word: 'email' },
  { called: 'a URL', has: /^[a-z][a-z\d+.-]*:\/\//i, word: 'url' },
  { called: 'a UUID', has: /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i, described: /\buuid\b/i },
  { called: 'an international number', has: /^\+\d{7,15}$/, described: /\be\.?164\b/i },
  { called: 'a telephone number', has: /^[+(]?\d[\d ()./-]{5,}$/, word: 'phone' },
  { called: 'a two-letter code', has: /^[A-Z]{2}$/, described: /alpha.?2|two.letter/i },
  { called: 'a three-letter code', has: /^[A-Z]{3}$/, described: /alpha.?3|three.letter|4217/i },
  { called: 'a currency code', has: /^[A-Za-z]{3,4}$/, word: 'currency' },
  { called: 'a time with a zone', has: /^\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|[+-][\d:]+)$/, described: /3339/ },
  { called: 'Unix milliseconds', has: /^\d{13}$/, described: /^(?=.*(?:unix|epoch)).*(?:\bms\b|millis)/i },
  { called: 'Unix seconds', has: /^\d{9,10}(?:\.\d+)?$/, described: /unix|epoch/i },
  ISO_TIME,
  { called: 'a fraction', has: { test: (text) => Number(text) <= 1 }, described: /\b0 ?(?:to|and|-|–) ?1\b/ },
  { called: 'positive', has: /^[^-]/, described: /^(?!.*\bnegative\b).*\bpositive\b/is },
  { called: 'a time', has: ANY_TIME, word: 'time' },
  { called: 'a date', has: ANY_TIME, word: 'date' },
  { called: 'an id', has: /^\S+$/, word: 'id' },
];
