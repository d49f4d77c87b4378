import { type JsonObject, setOwn } from '../../json/json.js';
import { isSensitiveKey, REDACTED } from '../../json/keys.js';
import { type Fault, isBlank, type TableProblem, type TableRecord } from './record.js';

export interface Columns {
  readonly headers: string[];
  readonly problems: TableProblem[];
  readonly warnings: TableProblem[];
}

/** What two spellings of a header share when they differ only in case or spacing, as `Unit Price` and `unit_price`. */
export function foldHeader(header: string): string {
  return header
    .normalize('NFKC')
    .toLowerCase()
    .replace(/(?<=[\p{L}\p{N}])[_-](?=\p{L})|[\s\p{Cf}]/gu, '');
}

/** A header as a message may show it. */
export function showHeader(header: string): string {
  return isSensitiveKey(header) ? REDACTED : header;
}

/**
 * Gives every column a name of its own. A blank header becomes `_<index>`. Each use of a repeated one gets its column
 * number, as in `name (2)`, so that nothing that reads the plain name gets one of them by chance.
 */
export function nameColumns({ line, cells }: TableRecord, expected: readonly string[]): Columns {
  const spelt = respell(cells, expected);
  const uses = new Map<string, number>();
  for (const name of spelt) uses.set(name, (uses.get(name) ?? 0) + 1);
  const headers = distinctNames(
    spelt.map((name, index) => {
      if (isBlank(name)) return `_${index}`;
      return uses.get(name) === 1 ? name : `${name} (${index + 1})`;
    }),
  );

  const problems: TableProblem[] = [];
  const warnings: TableProblem[] = [];
  for (const [index, name] of spelt.entries()) {
    if (!isBlank(name)) continue;
    warnings.push({
      line,
      column: headers[index],
      code: 'unnamed_column',
      message: `Column ${index + 1} has no name.`,
    });
  }
  for (const [name, count] of uses) {
    if (count === 1 || isBlank(name)) continue;
    const indexes = spelt.flatMap((other, index) => (other === name ? [index] : []));
    const isChosen = indexes.some((index) => expected.includes(headers[index] as string));
    const list = expected.includes(name) && !isChosen ? problems : warnings;
    list.push({ line, column: showHeader(cells[spelt.indexOf(name)]?.trim() ?? name), ...repeatedColumns(indexes) });
  }
  return { headers, problems, warnings };
}

export function repeatedColumns(indexes: readonly number[]): Fault {
  const numbers = indexes.map((index) => index + 1).join(' and ');
  return { code: 'repeated_column', message: `Columns ${numbers} have the same name. Rename or remove all but one.` };
}

function respell(cells: readonly string[], expected: readonly string[]): string[] {
  const wanted = new Set(expected);
  const present = new Set(cells);
  const spellings = new Map(expected.toReversed().map((header) => [foldHeader(header), header]));
  return cells.map((cell) => {
    const spelling = wanted.has(cell) ? cell : (spellings.get(foldHeader(cell)) ?? cell);
    return present.has(spelling) ? cell : spelling;
  });
}

/** The names, with `_<index>` in place of each that is already taken. */
export function distinctNames(names: readonly string[]): string[] {
  const reserved = new Set(names);
  const taken = new Set<string>();
  return names.map((name, index) => {
    const free = taken.has(name) ? unnamed(index, (other) => reserved.has(other)) : name;
    taken.add(free);
    return free;
  });
}

function unnamed(index: number, isTaken: (name: string) => boolean): string {
  let name = `_${index}`;
  while (isTaken(name)) name += '_';
  return name;
}

/** A name for each column in the words of the file's author: its header as written, unless that is blank or repeated. */
export function labelsOf(headers: readonly string[], written: readonly string[]): string[] {
  const trimmed = written.map((header) => header.trim());
  const uses = new Map<string, number>();
  for (const name of [...trimmed, ...headers.filter((header, index) => header !== trimmed[index])]) {
    uses.set(name, (uses.get(name) ?? 0) + 1);
  }
  return trimmed.map((name, index) => (name !== '' && uses.get(name) === 1 ? name : (headers[index] as string)));
}

/** A row as an object: missing cells are empty, and cells beyond the header stand under `_<index>`. */
export function toObject(headers: readonly string[], cells: readonly string[]): JsonObject {
  const row: JsonObject = {};
  for (let index = 0; index < Math.max(headers.length, cells.length); index++) {
    setOwn(row, headers[index] ?? unnamed(index, (name) => Object.hasOwn(row, name)), cells[index] ?? '');
  }
  return row;
}
