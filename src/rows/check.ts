// The checks that need more than one row: unique keys, and the number of rows.
import type { OpenTable } from '../formats/table/open.js';
import type { Fault, TableRecord } from '../formats/table/record.js';
import type { JsonObject } from '../json/json.js';
import { compileReader } from '../mapping/access.js';
import type { CellProblem, Verdict } from './judge.js';

/** Two hashes and a line. */
const SLOT = 3;

/** A column of a unique key. It is compared by its value in the output, or else by the cell at `index`. */
export interface KeyPart {
  readonly label: string;
  readonly target?: string;
  readonly index?: number;
}

export interface UniqueKey {
  readonly parts: readonly KeyPart[];
  /** Two rows whose parts are equal when joined by it are duplicates. By default the parts are kept apart. */
  readonly separator?: string;
}

export interface Checked {
  /** There when the row has no problem. */
  readonly output: JsonObject | undefined;
  readonly problems: readonly CellProblem[];
  /** Missing where the key's cells are all empty, cannot be read, or repeat an earlier row's. */
  readonly key?: string;
  /** The row fails under any rule, because its cells are misplaced or its key is taken. */
  readonly failsAnyRule?: boolean;
}

/** Checks the rows of one pass over a file. The first row with a key keeps it, also if it has other problems. */
export function compileCheck(
  judge: (record: TableRecord) => Pick<Verdict, 'output' | 'problems'>,
  { parts, separator = '\0' }: UniqueKey,
  rowCount: number,
): (record: TableRecord) => Checked {
  const keys = new KeyIndex(parts.length > 0 ? rowCount : 0);
  const readers = parts.map(({ target }) => (target === undefined ? undefined : compileReader(target)));
  const isOfKey = ({ path }: CellProblem): boolean => parts.some(({ target }) => target === path);
  const names = parts.map(({ label }) => label).join(' and ');

  return (record) => {
    if (record.fault) return { output: undefined, problems: [{ ...record.fault, path: '' }], failsAnyRule: true };
    const { output, problems } = judge(record);
    const passed = problems.length === 0 ? output : undefined;
    if (parts.length === 0 || problems.some(isOfKey)) return { output: passed, problems };
    const values = parts.map(({ index = -1 }, at) =>
      String((readers[at] ? readers[at](output) : record.cells[index]) ?? '').trim(),
    );
    const key = values.some((value) => value !== '') ? values.join(separator) : undefined;
    const earlier = key === undefined ? undefined : keys.claim(key, record.line);
    if (earlier === undefined) return { output: passed, problems, key };
    const message = `Line ${earlier} has the same ${names}. Remove or change one.`;
    const duplicate = {
      code: 'duplicate_key',
      message,
      path: parts[0]?.target ?? '',
      column: parts[0]?.label,
    } as const;
    return { output: undefined, problems: [duplicate, ...problems], failsAnyRule: true };
  };
}

/** The fault of a table that has more rows than its contract allows, with the line of the first too many. */
export function tooManyRows(
  table: OpenTable,
  rowCount: number,
  maxRows = Infinity,
): (Fault & { line: number }) | undefined {
  if (rowCount <= maxRows) return undefined;
  const message = `The file has ${rowCount} rows, and the contract allows ${maxRows}. Split it into smaller files.`;
  let count = 0;
  for (const { line } of table.rows()) if (++count > maxRows) return { code: 'too_many_rows', message, line };
}

/**
 * The line on which each key of a file first stood. A `Map` of a million keys takes over 100 MB, so this is an
 * open-addressed table of 64-bit hashes. Among a million keys, two are taken for equal in one file of 30 million.
 */
export class KeyIndex {
  /** Random, so that no file can be written to make its keys collide. */
  readonly #seeds = crypto.getRandomValues(new Int32Array(2));
  readonly #slots: Int32Array;
  readonly #size: number;
  #count = 0;

  constructor(capacity: number) {
    this.#size = Math.ceil(capacity * 1.4) + 2;
    this.#slots = new Int32Array(SLOT * this.#size);
  }

  /** Gives the line that has the key already, or else gives the key to this line. */
  claim(key: string, line: number): number | undefined {
    let [first = 0, second = 0] = this.#seeds;
    for (let at = 0; at < key.length; at++) {
      first = Math.imul(first ^ key.charCodeAt(at), 0x5bd1e995);
      first ^= first >>> 15;
      second = Math.imul(second ^ key.charCodeAt(at), 0x9e3779b1);
      second ^= second >>> 13;
    }
    const slots = this.#slots;
    let at = SLOT * ((first >>> 0) % this.#size);
    for (; slots[at + 2] !== 0; at = (at + SLOT) % slots.length) {
      if (slots[at] === first && slots[at + 1] === second) return slots[at + 2];
    }
    if (++this.#count === this.#size) throw new RangeError('The file grew while it was being read.');
    slots[at] = first;
    slots[at + 1] = second;
    slots[at + 2] = line;
    return undefined;
  }
}
