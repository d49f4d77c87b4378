// A contract's schema as people read it.
import { type Schema, typesOf } from '../../src/contract/contract.js';
import { type Json, stringify } from '../../src/json/json.js';
import { escapeKey, WILDCARD } from '../../src/json/pointer.js';

export interface Property {
  /** Its shape path below the schema that was asked about. */
  readonly path: string;
  readonly schema: Schema;
  /** Whether the object that holds it must have it. */
  readonly isRequired: boolean;
}

/** The members that an object declares or requires. */
export function propertiesOf({ properties = {}, required = [] }: Schema): Property[] {
  const declared = new Map(Object.entries(properties));
  return [...new Set([...declared.keys(), ...required])].map((key) => ({
    path: `/${escapeKey(key)}`,
    schema: declared.get(key) ?? {},
    isRequired: required.includes(key),
  }));
}

/** Every property at any depth, each before those inside it. */
export function allProperties(schema: Schema, prefix = ''): Property[] {
  const own = propertiesOf(schema).flatMap((property) => {
    const path = prefix + property.path;
    return [{ ...property, path }, ...allProperties(property.schema, path)];
  });
  return schema.items ? [...own, ...allProperties(schema.items, `${prefix}/${WILDCARD}`)] : own;
}

export function typeName(schema: Schema): string {
  const name = (type: string): string => (type === 'array' && schema.items ? `${typeName(schema.items)} list` : type);
  return typesOf(schema).map(name).join(' or ') || 'any';
}

export function limitsOf({ enum: values, minimum, maximum, minLength, maxLength }: Schema): string {
  const range = (least: number | undefined, most: number | undefined, unit = ''): string | undefined => {
    if (least === undefined) return most === undefined ? undefined : `at most ${most}${unit}`;
    if (most === undefined) return `at least ${least}${unit}`;
    return least === most ? `exactly ${least}${unit}` : `${least} to ${most}${unit}`;
  };
  const oneOf = values && `one of ${values.map(stringify).join(', ')}`;
  return [oneOf, range(minimum, maximum), range(minLength, maxLength, ' characters')].filter(Boolean).join('; ');
}

/** A small value that meets the schema. */
export function exampleOf(schema: Schema): Json {
  const { enum: values, properties, required, items, minimum, maximum, minLength = 0, maxLength } = schema;
  if (values?.[0] !== undefined) return values[0];
  switch (typesOf(schema)[0] ?? (properties ? 'object' : 'string')) {
    case 'object':
      return Object.fromEntries(
        (required?.length ? required : Object.keys(properties ?? {}).slice(0, 3)).map((key) => [
          key,
          exampleOf(properties?.[key] ?? {}),
        ]),
      );
    case 'array':
      return items ? [exampleOf(items)] : [];
    case 'string':
      return 'example'.padEnd(minLength, 'x').slice(0, maxLength);
    case 'boolean':
      return true;
    case 'null':
      return null;
    default:
      return Math.min(Math.max(1, minimum ?? 1), maximum ?? Number.POSITIVE_INFINITY);
  }
}
