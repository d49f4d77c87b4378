import { foldHeader } from '../formats/table/names.js';
import { DriftgateError } from '../json/error.js';
import { keysOf } from '../json/pointer.js';
import type { Field } from '../mapping/fields.js';
import { type Column, columnNamed, columnsOf, fieldFor, headerOf, membersOf, namesOf } from './catalog.js';
import type { ImportContract } from './envelope.js';

/** A column of the catalog, and how a file supplies it. */
export interface Input {
  readonly column: Column;
  readonly field: Field;
  /** The profile's header for it. */
  readonly mapped: string | undefined;
  /** The headers that it is read from, the best first. */
  readonly headers: readonly string[];
  /** Whether a file must have the column. */
  readonly isRequired: boolean;
}

/** What a contract's catalog, mapping and recipe come to, before any file is seen. */
export interface Plan {
  /** Fields that read no cell: the objects that every row has, and the recipe's constants. */
  readonly constants: readonly Field[];
  readonly inputs: readonly Input[];
  readonly uniqueKey: readonly Column[];
}

export function planOf({ catalog, profile, policy }: ImportContract): Plan {
  const columns = columnsOf(catalog.schema);
  const { fields = [], ignoredHeaders = [], dateColumns = [] } = profile?.recipe ?? {};
  for (const key of [...policy.requiredColumns, ...dateColumns]) columnNamed(columns, key);
  const constants = fields.filter((field) => headerOf(field) === undefined);
  const reading = readingFields(fields, columns);
  for (const [header, key] of Object.entries(profile?.mapping ?? {})) {
    const column = columnNamed(columns, key);
    if (!reading.has(column.pointer)) reading.set(column.pointer, fieldFor(column, header));
  }

  const ignored = new Set(ignoredHeaders.map(foldHeader));
  const inputs = columns
    .filter(({ pointer }) => !isWrittenBy(constants, pointer))
    .map((column): Input => {
      const given = reading.get(column.pointer);
      const mapped = given && headerOf(given);
      // A conversion was written for the profile's header. Under another, the cells may be in another unit.
      const converts = given && (given.enum ?? given.scale ?? given.time) !== undefined;
      const names = converts ? [] : namesOf(column).filter((name) => !ignored.has(foldHeader(name)));
      const headers = mapped === undefined ? names : [mapped, ...names];
      const field = given ?? fieldFor(column, column.key);
      return { column, field, mapped, headers, isRequired: policy.requiredColumns.includes(column.key) };
    });
  return {
    constants: [...sureObjects(catalog.schema, constants), ...constants],
    inputs,
    uniqueKey: (catalog.uniqueKey ?? []).map((key) => columnNamed(columns, key)),
  };
}

/** The fields that read a cell, by their target. */
function readingFields(fields: readonly Field[], columns: readonly Column[]): Map<string, Field> {
  const targets = new Set(columns.map(({ pointer }) => pointer));
  const reading = fields.filter((field) => headerOf(field) !== undefined || field.from === '');
  const unfit = reading.find(({ to, from = '', each }) => each || keysOf(from).length !== 1 || !targets.has(to));
  if (!unfit) return new Map(reading.map((field) => [field.to, field]));
  throw new DriftgateError(
    'not_a_row_rule',
    `The rule's field ${unfit.to} does not fill a column of the contract from one cell. Use a rule for one row of a table.`,
  );
}

/** The objects that every row has, even where all their cells are empty. Throws for a list that a row must have. */
function sureObjects(row: ImportContract['catalog']['schema'], constants: readonly Field[]): Field[] {
  return membersOf(row)
    .filter(({ type, isRequired, hasSureParent }) => type === undefined && isRequired && hasSureParent)
    .filter(({ pointer }) => !isWrittenBy(constants, pointer))
    .map(({ key, pointer, schema }) => {
      if (schema.properties || schema.type === 'object') return { to: pointer, const: {} };
      const message = `The contract requires "${key}", which no cell can fill. Use a contract that describes one row.`;
      throw new DriftgateError('not_a_row_contract', message);
    });
}

export function isWrittenBy(fields: readonly Field[], pointer: string): boolean {
  return fields.some(({ to }) => pointer === to || pointer.startsWith(`${to}/`));
}
