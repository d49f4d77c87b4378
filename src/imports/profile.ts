import { datesTest } from '../formats/table/cells.js';
import { surveyTable } from '../formats/table/habits.js';
import { foldHeader, showHeader, toObject } from '../formats/table/names.js';
import { openTable } from '../formats/table/open.js';
import type { TableSettings } from '../formats/table/options.js';
import type { TableSource } from '../formats/table/text-table.js';
import { DriftgateError } from '../json/error.js';
import { keysOf } from '../json/pointer.js';
import type { Field } from '../mapping/fields.js';
import { flatten, isInput } from '../mapping/nodes.js';
import { type Column, columnNamed, fieldFor, headerOf, keyOf, namesOf } from '../rows/columns.js';
import { wantedOf } from '../rows/judge.js';
import { fingerprint } from '../shape/fingerprint.js';
import type { Shape } from '../shape/shape.js';
import { bindColumns, suggestHeaders } from './bind.js';
import type { Profile } from './envelope.js';
import type { Plan } from './plan.js';

/** The confidence from which a sample's header is taken to mean a column, as for a rule that activates unattended. */
const SURE = 0.8;

/** A rule for one row of a table, such as the gateway's active one. */
export interface RowRule {
  readonly fields: readonly Field[];
  readonly source?: string;
  readonly shape?: Shape;
  readonly inferredCasts?: readonly string[];
}

export interface ProfileOptions {
  readonly rule?: RowRule;
  /** From a header to a column's key. It overrules the rule and the sample. */
  readonly mapping?: Readonly<Record<string, string>>;
  /** How the files are written: `numberFormat`, `dateFormat`, `encoding`, `sheet` and so on. */
  readonly table?: TableSettings;
  /** The columns that must hold dates. A sample adds those in which it has dates. */
  readonly dateColumns?: readonly string[];
}

/** What is known of the partner's files. */
export interface Decisions {
  readonly fields: readonly Field[];
  readonly dateColumns: readonly string[];
  /** All the headers seen. Only those that `fields` read, or that the catalog has too, enter the profile. */
  readonly headers: readonly string[];
  readonly fingerprint?: string;
  readonly headerRow?: number;
}

/** The decisions that people have made. */
export function givenDecisions(columns: readonly Column[], options: ProfileOptions): Decisions {
  const { rule, mapping = {}, dateColumns = [] } = options;
  const mapped = Object.entries(mapping).map(([header, key]) => fieldFor(columnNamed(columns, key), header));
  const fields = [...new Map([...(rule?.fields ?? []), ...mapped].map((field) => [field.to, field])).values()];
  const headers = (rule?.shape ?? []).flatMap(({ path }) => keysOf(path).slice(-1));
  return { fields, dateColumns, headers, fingerprint: rule?.source };
}

/** Adds what a sample shows: its header, the columns that its other headers surely mean, and which hold dates. */
export function learnFromSample(
  given: Decisions,
  { inputs }: Plan,
  sample: TableSource,
  settings: TableSettings = {},
): Decisions & { notes: string[] } {
  const table = openTable(sample, 'csv', { ...settings, expectedHeaders: inputs.flatMap(({ headers }) => headers) });
  const headers = table.labels;
  const { bound, problems } = bindColumns(inputs, table);
  const repeated = problems.find(({ code }) => code === 'repeated_column');
  if (repeated) throw new DriftgateError('invalid_sample', `In the sample: ${repeated.message}`);

  const open = bound.filter(({ index, mapped }) => index === undefined && mapped === undefined);
  const suggestions = suggestHeaders(
    open.map(({ column }) => column),
    headers.filter((_, at) => !bound.some(({ index }) => index === at)),
  );
  const notes: string[] = [];
  const found = bound.flatMap((input) => {
    if (input.index !== undefined) return input;
    const { key } = input.column;
    const { header, confidence = 0 } = suggestions.get(key) ?? {};
    if (header !== undefined && confidence >= SURE) return { ...input, label: header, index: headers.indexOf(header) };
    const hint =
      header === undefined ? '' : ` If it is "${showHeader(header)}", add --map "${showHeader(header)}=${key}".`;
    if (hint || input.isRequired) notes.push(`The sample has no column that is surely ${key}.${hint}`);
    return [];
  });
  if (found.length === 0) {
    const message = "The sample has none of the contract's columns. Give it a header, or name its columns with --map.";
    throw new DriftgateError('invalid_sample', message);
  }

  const { habits } = surveyTable(table, settings);
  const dated = found
    .filter(({ column, field }) => !field.time && !isInput(column.pointer))
    .filter(({ column, field, index }) => datesTest(wantedOf(field, column))(habits[index ?? -1] ?? {}, settings))
    .map(({ column }) => column.key);
  const learnt = found.filter(({ mapped }) => mapped === undefined).map(({ column, label }) => fieldFor(column, label));
  return {
    fields: [...given.fields, ...learnt],
    dateColumns: [...new Set([...given.dateColumns, ...dated])],
    headers: [...given.headers, ...headers],
    fingerprint: fingerprint([toObject(table.written, [])]).id,
    headerRow: table.headerLine,
    notes,
  };
}

/** The profile that states the decisions, or nothing if there are none. */
export function profileOf(
  columns: readonly Column[],
  decisions: Decisions,
  options: ProfileOptions,
): Profile | undefined {
  const { fields, dateColumns, headers, fingerprint: source, headerRow } = decisions;
  const { rule, table = {} } = options;
  const mapping = fields.flatMap((field) => {
    const header = headerOf(field);
    return header === undefined ? [] : [[header, keyOf(field.to)] as const];
  });
  const passedOver = new Set(headers.map(foldHeader));
  for (const [header] of mapping) passedOver.delete(foldHeader(header));
  const rounded = flatten((rule?.fields ?? []).filter((field) => fields.includes(field)))
    .filter(({ target, field }) => field.cast === 'integer' && !rule?.inferredCasts?.includes(target))
    .map(({ target }) => target);

  const parts = Object.entries({
    fields,
    rounded,
    table,
    dateColumns: [...new Set([...dateColumns, ...columns.filter(isDateColumn).map(({ key }) => key)])],
    ignoredHeaders: columns.flatMap(namesOf).filter((name) => passedOver.has(foldHeader(name))),
  }).filter(([, part]) => Object.values(part).some((member) => member !== undefined));
  if (parts.length === 0) return undefined;
  return { fingerprint: source, headerRow, mapping: Object.fromEntries(mapping), recipe: Object.fromEntries(parts) };
}

function isDateColumn({ schema }: Column): boolean {
  return schema.format === 'date';
}
