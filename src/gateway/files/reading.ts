// One reading of one file. It runs in a thread of its own, so what goes in and out of it is plain data.
import { hash } from 'node:crypto';
import { type Contract, plainSchema } from '../../contract/contract.js';
import { compileValidator } from '../../contract/validator.js';
import { charsetOf } from '../../formats/media-type.js';
import type { OpenTable, TableOptions } from '../../formats/table/open.js';
import { TableError, type TableRecord } from '../../formats/table/record.js';
import { locate, type Row, type RowProblem, rowMaker } from '../../formats/table/row.js';
import { guard, unguard } from '../../formats/table/safe-csv.js';
import type { TableSource } from '../../formats/table/text-table.js';
import type { VerifiedContract } from '../../imports/verify.js';
import { DriftgateError } from '../../json/error.js';
import { isJsonObject, type Json, stringify } from '../../json/json.js';
import { type Checked, tooManyRows } from '../../rows/check.js';
import { columnsOf, headerOf } from '../../rows/columns.js';
import { type Overview, openRows, openTableOf, type RowTable, startCheck, type Terms } from '../../rows/table.js';
import type { Bytes } from '../inputs/input.js';
import type { RowEnvelope } from '../message.js';
import { type Rest, withoutRows } from '../search/without-rows.js';
import type { Role } from '../work/roles.js';
import { type EarlierFile, type Mark, readMarks, SentRows } from './marks.js';
import { sourceOfStored } from './packing.js';
import type { MintedTerms } from './store.js';

const MAX_LISTED_ERRORS = 100;
/** A batch ends early once it has this many characters, or has left out this many repeats, for each row asked for. */
const [CHARACTERS_PER_ROW, REPEATS_PER_ROW] = [1000, 100];

export interface Opening {
  /** It may be packed. */
  readonly body: Uint8Array;
  readonly mediaType: string;
  /** Makes the digests useless to anyone who has only the store. */
  readonly secret: string;
  readonly table?: TableOptions;
  /** Expiry is judged by when the file came, so that a replay finds the same. */
  readonly imported?: {
    readonly verified: VerifiedContract;
    readonly receivedAt: number;
    readonly contract?: Contract;
  };
}

export interface Opened extends Overview {
  /** For a download of refused rows that has come back: the file that it names, if it still does. */
  readonly returned?: { readonly file?: string };
}

export interface Tally {
  readonly refused: number;
  readonly errors: readonly RowProblem[];
  /** For each family (a file and its corrections): its rows that went out, those that did not, and how many this file repeats. */
  readonly families: readonly { readonly sent: number; readonly unsent: number; readonly repeats: number }[];
}

/** A row, ready to be stored. */
export interface ReadRow extends Mark {
  readonly cells: string;
  readonly envelope: RowEnvelope;
  readonly problems: readonly RowProblem[];
  /** For a refused row, the digests of the cells that its download guards with an apostrophe. */
  readonly guards?: readonly string[];
  /** The digest of its cells, and the hash of its key. Both are there only where rows are told by a key. */
  readonly written?: string;
  readonly key?: string;
}

export interface Batch {
  readonly rows: readonly ReadRow[];
  /** How many rows were left out, as the family has sent them. */
  readonly repeats: number;
  /** The last line that was read. */
  readonly line: number;
  readonly isLast: boolean;
}

export interface Pass {
  /** Rows up to this line are checked again, for their keys, and not given. */
  readonly after?: number;
  readonly only?: 'refused';
  readonly isKeyed?: boolean;
}

/** The role behind `Readers`. Each call runs one method of the reading. */
export async function openReading(_: undefined): Promise<Role<{ method: keyof Reading; args: unknown[] }, unknown>> {
  const reading = new Reading();
  return { run: async ({ method, args }) => Reflect.apply(reading[method], reading, args), async close() {} };
}

export class Reading {
  #file!: RowTable;
  #secret = '';
  #startCheck!: () => (record: TableRecord) => Checked;
  #storesOutput = false;
  #sent: SentRows | undefined;
  /** The pass that is under way. It gives a line's number for a row that the family has sent. */
  #pass: Iterator<ReadRow | number> = [].values();
  #line = 0;

  /** Goes through the file once. Throws a `DriftgateError` for what spoils it. */
  async open({ body: stored, mediaType, secret, table, imported }: Opening): Promise<Opened> {
    const body = sourceOfStored(stored);
    this.#secret = secret;
    this.#file = imported ? await this.#openImport(body, mediaType, imported) : openRows(body, mediaType, table);
    const { rowCount, headerLine, problems, unnamed, samples } = this.#file;
    const { returned } = this.#file.table;
    return { rowCount, headerLine, problems, unnamed, samples, returned: returned && { file: returned.file } };
  }

  /** Sets what the rows are checked against, where no import contract does. */
  checkBy(terms: Terms, { maxRows, dateColumns = [] }: MintedTerms = {}): void {
    const { table, rowCount, habits, formats } = this.#file;
    const tooMany = tooManyRows(table, rowCount, maxRows);
    if (tooMany) throw new TableError(tooMany.code, `Line ${tooMany.line}: ${tooMany.message}`);
    const dated = columnsOf(terms.contract ? plainSchema(terms.contract) : {}).filter(({ key }) =>
      dateColumns.includes(key),
    );
    const headers =
      terms.rule?.fields.filter(({ to }) => dated.some(({ pointer }) => pointer === to)).map(headerOf) ?? [];
    // As a habit, this is stored with each row, and so still holds when the row is translated by itself.
    this.#file = {
      ...this.#file,
      habits: habits.map((column, at) => (headers.includes(table.headers[at]) ? { ...column, dates: 'all' } : column)),
    };
    this.#storesOutput = !terms.contract && formats.dateFormat !== undefined;
    this.#startCheck = () => startCheck(this.#file, terms);
    // A key that the file lacks is told now, before any row is stored.
    startCheck({ ...this.#file, rowCount: 0 }, terms);
  }

  /** Reads no further than it must. Gives nothing for a file that cannot be read. */
  firstRows(
    body: Uint8Array,
    mediaType: string,
    options: TableOptions | undefined,
    count: number,
  ): Row['cells'][] | undefined {
    const rows: Row['cells'][] = [];
    try {
      const table = openTableOf(sourceOfStored(body), mediaType, options);
      const toRow = rowMaker(table, []);
      for (const record of table.rows()) if (rows.push(toRow(record).cells) === count) break;
      return rows;
    } catch (error) {
      if (error instanceof DriftgateError) return undefined;
      throw error;
    }
  }

  withoutRows(file: Bytes, options: TableOptions, identifier: string): Rest | undefined {
    return withoutRows(file, options, identifier);
  }

  /** A download of refused rows that has lost its two added columns is still known by the cells that it guarded. */
  unguard(digests: readonly string[]): void {
    const [{ table }, known] = [this.#file, new Set(digests)];
    const restore = (cell: string): string =>
      cell.includes("'") && known.has(this.#digest(cell)) ? unguard(cell) : cell;
    function* rows(): Generator<TableRecord> {
      for (const record of table.rows()) yield { ...record, cells: record.cells.map(restore) };
    }
    if (!table.returned) this.#file = { ...this.#file, table: { ...table, rows } };
  }

  /** Checks every row and stores none. */
  tally(families: readonly (readonly EarlierFile[])[]): Tally {
    const sent = families.map((files) => new SentRows(files));
    const repeats = families.map(() => 0);
    const errors: RowProblem[] = [];
    const check = this.#startCheck();
    let refused = 0;
    for (const record of this.#file.table.rows()) {
      const checked = check(record);
      if (checked.output) {
        const isRepeat = this.#matcher(record, checked);
        for (const [at, rows] of sent.entries()) if (isRepeat(rows)) repeats[at] = (repeats[at] ?? 0) + 1;
      } else if (refused++ < MAX_LISTED_ERRORS) errors.push(...this.#problemsOf(record, checked));
    }
    const counts = sent.map(({ size, unsent }, at) => ({ sent: size, unsent, repeats: repeats[at] ?? 0 }));
    return { refused, errors: errors.slice(0, MAX_LISTED_ERRORS), families: counts };
  }

  /**
   * Takes the file as a correction of these, and gives by their ids the lines that it replaces. A whole file replaces
   * every row that did not go out. A returned one replaces only the lines of `first` that it names. The rows of
   * `others` count as sent too, and are never replaced.
   */
  correct(files: readonly EarlierFile[], others: readonly EarlierFile[], first?: string): Map<string, number[]> {
    const named = first === undefined ? undefined : linesMended(this.#file.table);
    const isOwn = (file: string, { line, mends }: { line: number; mends: number }): boolean =>
      !named || named.has(file === first ? line : mends);
    this.#sent = new SentRows(
      [...files, ...others],
      (file, mark) => first === undefined || file > first || isOwn(file, mark),
    );
    const replaced = files.map((file): [string, number[]] => {
      // A file that 0.1 read has no marks.
      if (file.id === first && file.marks.every(({ length }) => length === 0)) {
        return [file.id, [...file.failed].filter((line) => named?.has(line))];
      }
      const lines: number[] = [];
      for (const mark of readMarks(file)) if (mark.fate === 'unsent' && isOwn(file.id, mark)) lines.push(mark.line);
      return [file.id, lines];
    });
    return new Map(replaced);
  }

  /** Starts a pass over the rows, which `next` gives a batch at a time. */
  start(pass: Pass): void {
    this.#pass = this.#rows(pass);
    this.#line = pass.after ?? 0;
  }

  next(count: number): Batch {
    const rows: ReadRow[] = [];
    let [repeats, characters] = [0, 0];
    while (rows.length < count && repeats < count * REPEATS_PER_ROW && characters < count * CHARACTERS_PER_ROW) {
      const { done, value: row } = this.#pass.next();
      if (done) return { rows, repeats, line: this.#line, isLast: true };
      this.#line = typeof row === 'number' ? row : row.line;
      if (typeof row === 'number') repeats++;
      else {
        rows.push(row);
        characters += row.cells.length;
      }
    }
    return { rows, repeats, line: this.#line, isLast: false };
  }

  *#rows({ after = 0, only, isKeyed }: Pass): Generator<ReadRow | number> {
    const { table, habits, formats } = this.#file;
    const [check, toRow] = [this.#startCheck(), rowMaker(table, habits, formats)];
    const keyOf = isKeyed ? this.#startKeys() : undefined;
    for (const record of table.rows()) {
      const checked = check(record);
      const { output } = checked;
      if (only && output) continue;
      // Keys and repeats are counted from the first row on, so that a pass which is resumed finds the same.
      const isRepeat = !isKeyed && output && this.#sent && this.#matcher(record, checked)(this.#sent);
      const key = keyOf?.(record, checked);
      if (record.line > after) yield isRepeat ? record.line : this.#readRow(record, toRow(record), checked, key);
    }
  }

  #readRow(record: TableRecord, { line, cells, ...row }: Row, checked: Checked, key: string | undefined): ReadRow {
    const { output } = checked;
    const problems = this.#problemsOf(record, checked);
    // Any other problem is found again when the row is translated, under the rule that holds then.
    const isFinal = !output && (checked.failsAnyRule || this.#storesOutput);
    const guarded = output ? undefined : record.cells.filter((cell) => guard(cell) !== cell);
    return {
      line,
      mends: record.mends,
      digest: this.#digestOf(record, checked),
      isRefused: !output,
      cells: JSON.stringify(cells),
      envelope: Object.assign(row, {
        problems: isFinal ? problems : undefined,
        output: output && this.#storesOutput ? stringify(output) : undefined,
      }),
      problems,
      guards: guarded?.map((cell) => this.#digest(guard(cell))),
      written: key && this.#writtenDigest(record),
      key,
    };
  }

  /** Gives the hash of each row's key. A row without one is told by its content, and by how many like it came before. */
  #startKeys(): (record: TableRecord, checked: Checked) => string {
    const keyless = new Map<string, number>();
    return (record, checked) => {
      const key = checked.key ?? this.#digestOf(record, checked);
      const count = checked.key === undefined ? (keyless.get(key) ?? 0) + 1 : 0;
      if (count > 0) keyless.set(key, count);
      return hash('sha256', `${this.#secret}key ${count} ${key}`, 'base64url').slice(0, 22);
    };
  }

  /** Reads a file with pre-flight's own code. Rows must also pass the route's contract, which may differ. */
  async #openImport(
    body: TableSource,
    mediaType: string,
    imported: NonNullable<Opening['imported']>,
  ): Promise<RowTable> {
    // Loaded only here: it doubles the time that a thread takes to start, and most sources have no import contract.
    const { openImport } = await import('../../imports/read.js');
    const { verified, receivedAt, contract } = imported;
    const opened = openImport(verified, body, { encoding: charsetOf(mediaType), now: new Date(receivedAt) });
    const validate = contract && compileValidator(contract.schema);
    this.#storesOutput = true;
    this.#startCheck = () => {
      const check = opened.startCheck();
      return (record) => {
        const checked = check(record);
        const problems = (checked.output && validate?.(checked.output)) || [];
        if (problems.length === 0) return checked;
        return {
          ...checked,
          output: undefined,
          problems: problems.map((problem) => ({ ...problem, code: 'invalid_value' })),
        };
      };
    };
    const problems = opened.problems.map(({ line, column, ...fault }) =>
      line === null ? { ...fault, path: '' } : locate(line, column ?? undefined, fault),
    );
    const { numberFormat, dateFormat } = verified.contract.profile?.recipe?.table ?? {};
    const { headerLine } = opened.table;
    return { ...opened, headerLine, problems, formats: { numberFormat, dateFormat }, unnamed: false, samples: [] };
  }

  #problemsOf({ line }: TableRecord, { problems }: Checked): RowProblem[] {
    return problems.map((problem) => locate(line, problem.column, problem));
  }

  /** A row is a repeat if a sent row had its output, or had its cells and went out only after a replay. */
  #matcher(record: TableRecord, { output = {} }: Checked): (sent: SentRows) => boolean {
    let digest: string | undefined;
    return (sent) => {
      digest ??= this.#digest(canonical(output));
      return sent.take(digest) || sent.take(this.#writtenDigest(record));
    };
  }

  #digestOf(record: TableRecord, { output }: Checked): string {
    return output ? this.#digest(canonical(output)) : this.#writtenDigest(record);
  }

  #writtenDigest({ cells }: TableRecord): string {
    return this.#digest(JSON.stringify(cells.map((cell) => cell.trim())));
  }

  #digest(text: string): string {
    return hash('sha256', this.#secret + text).slice(0, 16);
  }
}

function linesMended(table: OpenTable): Set<number> {
  const lines = new Set<number>();
  for (const { mends } of table.rows()) if (mends) lines.add(mends);
  return lines;
}

/** The same text for the same data, whatever the order of its members. An empty text counts as a missing member. */
function canonical(value: Json): string {
  if (!isJsonObject(value)) return stringify(value);
  const members = Object.entries(value).flatMap(([name, member]) =>
    member === '' ? [] : `${JSON.stringify(name)}:${canonical(member)}`,
  );
  return `{${members.sort().join()}}`;
}
