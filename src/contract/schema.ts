import { getOwn, type Json } from '../json/json.js';
import { segmentsOf, unescapeKey, WILDCARD } from '../json/pointer.js';

export type SchemaType = 'object' | 'array' | 'string' | 'number' | 'integer' | 'boolean' | 'null';

/** The subset of JSON Schema 2020-12 that a contract may use (SHIPRTCL 5.2). */
export interface Schema {
  readonly type?: SchemaType | readonly SchemaType[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: boolean | Schema;
  readonly items?: Schema;
  readonly enum?: readonly Json[];
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly title?: string;
  readonly description?: string;
  readonly $schema?: string;
  readonly $id?: string;

  // The keywords below, and a schema for `additionalProperties`, need a contract marked `0.1+driftgate`.
  /** Once checked, a pointer from the root, such as `#/$defs/Money`. */
  readonly $ref?: string;
  readonly $defs?: Readonly<Record<string, Schema>>;
  readonly allOf?: readonly Schema[];
  readonly anyOf?: readonly Schema[];
  readonly oneOf?: readonly Schema[];
  readonly const?: Json;
  readonly format?: string;
  readonly pattern?: string;
  /** In OpenAPI 3.0, `true` makes `minimum` exclusive. */
  readonly exclusiveMinimum?: number | boolean;
  readonly exclusiveMaximum?: number | boolean;
  readonly multipleOf?: number;
  readonly prefixItems?: readonly Schema[];
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly uniqueItems?: boolean;
  readonly propertyNames?: Schema;
  readonly minProperties?: number;
  readonly maxProperties?: number;
  /** OpenAPI 3.0's way to allow null. */
  readonly nullable?: boolean;
  readonly default?: Json;
  readonly examples?: readonly Json[];
}

export const MAX_SCHEMA_DEPTH = 64;

/** The types that a schema allows, as a list. It is empty where the schema does not say. */
export function typesOf(schema: Schema): readonly SchemaType[] {
  return typeof schema.type === 'string' ? [schema.type] : (schema.type ?? []);
}

/** What a plain schema says of the place at a shape path. */
export function schemaAt(schema: Schema | undefined, path: string): Schema | undefined {
  return segmentsOf(path).reduce(
    (outer, segment) => (segment === WILDCARD ? outer?.items : getOwn(outer?.properties ?? {}, unescapeKey(segment))),
    schema,
  );
}

/** Generators often leave a `%` in a name as it is. */
export function percentDecode(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}
