// Finds an import contract's columns in a file's header, and suggests a header for each that is missing.
import { foldHeader, repeatedColumns, showHeader } from '../formats/table/names.js';
import type { OpenTable } from '../formats/table/open.js';
import { isBlank } from '../formats/table/record.js';
import { propose } from '../healing/propose/propose.js';
import type { ErrorCode } from '../json/error.js';
import { keysOf } from '../json/pointer.js';
import type { Column } from '../rows/columns.js';
import { shapeOf } from '../shape/shape.js';
import type { Input } from './plan.js';
import { type ImportProblem, problemAt } from './report.js';

/** Above this many keys an object counts as a map, whose keys the matcher does not read (SHIPRTCL 4.4). */
const MAX_HEADERS = 256;
const MISSPELT = 0.6;

/** An input, and its place in one file. */
export interface Bound extends Input {
  /** The index of its cells. Undefined if the file lacks the column. */
  readonly index: number | undefined;
  /** What problems call it. */
  readonly label: string;
}

export interface Binding {
  readonly bound: readonly Bound[];
  readonly problems: ImportProblem[];
  readonly warnings: ImportProblem[];
}

type Header = Pick<OpenTable, 'headers' | 'written' | 'labels' | 'headerLine'>;

/** Finds each input's column by its header, whatever the case and spacing. A header that is merely alike is only suggested. */
export function bindColumns(inputs: readonly Input[], table: Header): Binding {
  const places = findPlaces(inputs, table);
  const { labels } = table;
  const bound = inputs.map((input): Bound => {
    const index = places.get(input)?.[0];
    return { ...input, index, label: labels[index ?? -1] ?? input.headers[0] ?? input.column.key };
  });
  const at = (column: string | null, code: ErrorCode, message: string): ImportProblem =>
    problemAt(table.headerLine, column, { code, message });

  const used = new Set([...places.values()].flat());
  const unused = labels.filter((_, index) => !used.has(index));
  const absent = bound.filter(({ index }) => index === undefined);
  const suggestions = suggestHeaders(
    absent.map(({ column }) => column),
    unused,
  );
  const problems: ImportProblem[] = [];
  const meanings = new Map<string, string>();
  for (const { column, label, isRequired } of absent) {
    const header = suggestions.get(column.key)?.header;
    if (header !== undefined) meanings.set(header, label);
    const fix = header === undefined ? 'Add it.' : `Is it "${showHeader(header)}"? If so, rename that column.`;
    if (isRequired) problems.push(at(label, 'missing_column', `The file has no column "${label}". ${fix}`));
  }
  for (const [input, indexes] of places) {
    if (indexes.length < 2) continue;
    const column = table.written[indexes[0] as number]?.trim() ?? input.column.key;
    problems.push(problemAt(table.headerLine, column, repeatedColumns(indexes)));
  }

  if (used.size === 0) {
    // The first row may be a record, so its cells are not repeated as the names of unused columns.
    const wanted = bound.slice(0, 20).map(({ label }) => label);
    const message = `No row names any of the contract's columns. Start the file with a header: ${wanted.join(', ')}.`;
    return { bound, problems: [at(null, 'header_not_found', message), ...problems], warnings: [] };
  }
  const warnings = labels.flatMap((label, index) => {
    if (used.has(index)) return [];
    if (isBlank(table.written[index] ?? '')) {
      return at(label, 'unnamed_column', `Column ${index + 1} has no name, and is left out.`);
    }
    const hint = meanings.has(label) ? ` If it is "${meanings.get(label)}", rename it.` : '';
    return at(showHeader(label), 'unmapped_column', `The contract has no such column, so it is left out.${hint}`);
  });
  return { bound, problems, warnings };
}

/** The profile's headers choose first, then the catalog's keys, then their other names. */
function findPlaces(inputs: readonly Input[], { headers, written }: Header): Map<Input, number[]> {
  const byName = new Map<string, Set<number>>();
  for (const [index, header] of written.entries()) {
    for (const name of [header, headers[index] as string].map(foldHeader)) {
      byName.set(name, (byName.get(name) ?? new Set<number>()).add(index));
    }
  }
  const spellings = new Set(inputs.flatMap((input) => input.headers));
  const places = new Map<Input, number[]>();
  const rounds: ((input: Input) => readonly string[])[] = [
    ({ mapped }) => (mapped === undefined ? [] : [mapped]),
    ({ headers: names, column }) => names.filter((name) => name === column.key),
    ({ headers: names }) => names,
  ];
  for (const namesFor of rounds) {
    const taken = new Set([...places.values()].flat());
    for (const input of inputs.filter((candidate) => !places.has(candidate))) {
      // Of `unit_price` and `unitPrice`, each keeps the header that is spelt as it is.
      const isFree = (index: number): boolean =>
        !taken.has(index) && (input.headers.includes(written[index] ?? '') || !spellings.has(written[index] ?? ''));
      const found = namesFor(input).flatMap((name) => [...(byName.get(foldHeader(name)) ?? [])].filter(isFree));
      if (found.length > 0) places.set(input, [...new Set(found)]);
    }
  }
  return places;
}

export interface Suggestion {
  readonly header: string;
  readonly confidence: number;
}

/** For each column's key, the header that most likely means it. Only names are compared. */
export function suggestHeaders(columns: readonly Column[], headers: readonly string[]): Map<string, Suggestion> {
  const offered = headers.slice(0, MAX_HEADERS);
  const suggestions = new Map<string, Suggestion>();
  if (columns.length === 0 || offered.length === 0) return suggestions;

  // Every cell is text, so types would only lower the confidence in each number's column.
  const properties = columns.map(({ key, schema }) => [key, { type: 'string', title: schema.title }]);
  const schema = { type: 'object', properties: Object.fromEntries(properties) } as const;
  const shape = shapeOf(Object.fromEntries(offered.map((header) => [header, ''])));
  for (const { target, source, confidence } of propose(shape, { id: 'row', schema }, []).links) {
    const header = offered.find((name) => source !== null && name.normalize('NFC') === keysOf(source)[0]);
    if (header !== undefined) suggestions.set(keysOf(target).join(), { header, confidence });
  }
  for (const { key } of columns) {
    const header = offered.find((name) => isMisspelling(foldHeader(name), foldHeader(key)));
    if (header === undefined || (suggestions.get(key)?.confidence ?? 0) >= MISSPELT) continue;
    suggestions.set(key, { header, confidence: MISSPELT });
  }
  return suggestions;
}

/** Whether two names differ in one short stretch, as by a letter that is missing, wrong or swapped. */
function isMisspelling(a: string, b: string): boolean {
  const shorter = Math.min(a.length, b.length);
  let start = 0;
  while (start < shorter && a[start] === b[start]) start++;
  let end = 0;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  const same = start + end;
  return same >= 3 && Math.max(a.length, b.length) - same <= 2;
}
