// What a field list and a contract make of one row. Pre-flight, the engine and file drops all get their verdict here.
import { type Contract, plainSchema, type Schema, typesOf } from '../contract/contract.js';
import { compileValidator } from '../contract/validator.js';
import { cellReader, type Formats, type Wanted } from '../formats/table/cells.js';
import type { Habits } from '../formats/table/habits.js';
import type { Fault, TableRecord } from '../formats/table/record.js';
import { notesOf, type Row } from '../formats/table/row.js';
import { isNumeric, type Json, type JsonObject } from '../json/json.js';
import { keysOf, WILDCARD } from '../json/pointer.js';
import { compileReader } from '../mapping/access.js';
import { compileMapping } from '../mapping/compile.js';
import { type FieldFailure, MappingError } from '../mapping/error.js';
import type { Field } from '../mapping/fields.js';
import { outputOf, readsOf, rebind } from '../mapping/nodes.js';
import { isWrittenBy, type Member, membersOf, sureObjects } from './columns.js';

export interface RowRule {
  readonly fields: readonly Field[];
  /** The targets whose integer cast a machine wrote, and which therefore must not round. */
  readonly inferredCasts?: readonly string[];
}

/** A field that reads one cell. */
export interface CellRead {
  readonly target: string;
  readonly header: string;
}

/** Where a file has a field's cell. */
export interface Place {
  /** Undefined if the file lacks the column. */
  readonly index: number | undefined;
  /** What problems call it. */
  readonly label: string;
  readonly habits: Habits;
}

export interface CellProblem extends Fault {
  /** The place in the output. */
  readonly path: string;
  /** Missing where no cell is to blame, as for a required member that the rule does not fill. */
  readonly column?: string;
}

export interface Verdict {
  /** With problems, it is what could be mapped of the row. */
  readonly output: JsonObject;
  /** In the order of the file's columns. Only the first at each place is told, as the rest follow from it. */
  readonly problems: readonly CellProblem[];
  /** Whether every cell could be read and converted, so that any problem is the contract's. */
  readonly isMapped: boolean;
  /** All that failed is that the rule's `enum` tables lack values. */
  readonly isUnknownCode: boolean;
}

export interface Judge {
  /** For the rows of one file, whose columns are found once. */
  forFile(placeOf: (read: CellRead) => Place, formats: Formats): (record: TableRecord) => Verdict;
  row(row: Row): Verdict;
}

const NO_PROBLEMS: readonly CellProblem[] = [];
/** The cell readers have made every number plain already. */
const PLAIN_CELLS = { readNumber: (text: string): string => text };
const EMPTY: Fault = { code: 'required', message: 'The cell is empty, but a value is required. Fill it in.' };

/** `dateTargets` must hold dates, whatever their names and cells. */
export function compileJudge(
  contract: Pick<Contract, 'shiprtcl' | 'schema'>,
  { fields, inferredCasts = [] }: RowRule,
  dateTargets: readonly string[] = [],
): Judge {
  const schema = plainSchema(contract);
  const members = new Map(membersOf(schema).map((member) => [member.pointer, member]));
  const reads = readsOf(fields).filter(({ target }) => !target.includes(WILDCARD));
  const inputs = reads
    .filter(({ source, kind }) => kind === 'copy' && keysOf(source).length === 1)
    .map(({ target, source, field }) => {
      const member = members.get(target);
      const read = cellReader(wantedOf(field, member, dateTargets.includes(target)));
      return { target, header: keysOf(source)[0] as string, field, member, read };
    });

  // The mapper is given a list: each input's reading, and then the row as it is, for a field that takes it whole.
  const pointers = new Map(reads.map(({ target, source }) => [target, { pointer: `/${inputs.length}${source}` }]));
  for (const [at, { target }] of inputs.entries()) pointers.set(target, { pointer: `/${at}` });
  // A default of null would go through the field's cast, so null is written first and the cell's value over it.
  const nulls = inputs.flatMap(({ member }) => (isNullWhenEmpty(member) ? { to: member.pointer, const: null } : []));
  const map = compileMapping([...sureObjects(schema, fields), ...nulls, ...rebind(fields, pointers)], {
    mayRound: (target) => !inferredCasts.includes(target),
    schema,
  });
  const validate = compileValidator(contract.schema);

  function judge({ cells, stored }: TableRecord, places: readonly Place[], formats: Formats, whole: Json): Verdict {
    let found: Map<string, CellProblem & { readonly order: number }> | undefined;
    let isUnknownCode = true;
    const add = (path: string, at: number, fault: Fault, isCode = false): void => {
      found ??= new Map();
      const place = places[at];
      if (!found.has(path)) found.set(path, { ...fault, path, column: place?.label, order: place?.index ?? -1 });
      isUnknownCode &&= isCode;
    };

    const value = inputs.map(({ target, read }, at): Json => {
      const { index, habits } = places[at] as Place;
      if (index === undefined) return null;
      const reading = read(cells[index] ?? '', stored?.includes(index) ?? false, habits, formats);
      if (typeof reading !== 'object') return reading ?? null;
      add(outputOf(target), at, reading);
      return null;
    });
    value.push(whole);
    const output = mapWhatCan(value, (failure, at) =>
      add(outputOf(failure.path), at, conversionFault(inputs[at]?.field, failure), failure.isUnknownCode),
    );
    const isMapped = found === undefined;

    for (const { path, message } of output ? validate(output) : NO_PROBLEMS) {
      if (found?.has(path)) continue;
      const at = inputs.findIndex(({ target }) => target === path);
      const [value, member] = [compileReader(path)(output ?? {}), members.get(path)];
      const lacksColumn = member?.type !== undefined && (at !== -1 || !isWrittenBy(fields, path));
      if (value !== undefined) add(path, at, contractFault(value, member?.schema, message));
      else if (places[at]?.index !== undefined) add(path, at, EMPTY);
      else
        add(path, at, { code: 'required', message: lacksColumn ? noColumn(places[at]?.label ?? member.key) : message });
    }
    const problems =
      found && [...found.values()].sort((a, b) => a.order - b.order).map(({ order: _, ...rest }) => rest);
    return {
      output: output ?? {},
      problems: problems ?? NO_PROBLEMS,
      isMapped,
      isUnknownCode: !isMapped && isUnknownCode,
    };
  }

  /** Each round takes out the cells that failed, so that one bad cell hides nothing about the others. */
  function mapWhatCan(value: Json[], onFailure: (failure: FieldFailure, at: number) => void): JsonObject | undefined {
    for (;;) {
      try {
        return map({ value, cells: PLAIN_CELLS });
      } catch (error) {
        if (!(error instanceof MappingError)) throw error;
        for (const failure of error.failures) {
          const at = Number(failure.source?.slice(1) ?? -1);
          onFailure(failure, at);
          // A failure that no cell caused is the rule's own, and ends the row.
          if (!inputs[at] || value[at] === null) return undefined;
          value[at] = null;
        }
      }
    }
  }

  return {
    forFile(placeOf, formats) {
      const places = inputs.map(placeOf);
      return (record) => judge(record, places, formats, null);
    },
    row(row) {
      const headers = Object.keys(row.cells);
      const places = inputs.map(({ header }): Place => {
        const index = indexOfHeader(headers, header);
        const notes = notesOf(row, headers[index ?? -1] ?? header);
        return { index, label: notes.label ?? header, habits: notes };
      });
      const stored = row.stored?.map((header) => headers.indexOf(header));
      return judge({ line: row.line, cells: Object.values(row.cells), stored }, places, row.formats ?? {}, row.cells);
    },
  };
}

/** A rule finds a key in either Unicode form. */
export function indexOfHeader(headers: readonly string[], header: string): number | undefined {
  const exact = headers.indexOf(header);
  const index = exact === -1 ? headers.findIndex((name) => name.normalize() === header.normalize()) : exact;
  return index === -1 ? undefined : index;
}

export function wantedOf(field: Field, member: Member | undefined, isDate = false): Wanted {
  const { cast, time, enum: codes } = field;
  const { enum: allowed, format, pattern, title } = member?.schema ?? {};
  const options = codes ? Object.keys(codes) : allowed?.filter((option) => typeof option === 'string');
  if (time ? time.from.startsWith('unix') : cast === 'number' || cast === 'integer') return { kind: 'number', options };

  const keepsEmpty = !time && !codes && cast !== 'boolean' && member !== undefined && mayBeEmptyText(member);
  if (options || cast === 'boolean') return { kind: 'word', options, keepsEmpty };
  if (time) return { kind: 'time' };
  if (isDate || format === 'date' || format === 'date-time')
    return { kind: 'date', keepsEmpty, isDay: format === 'date' };
  // A member with a pattern or a format of its own says itself how it is to be written.
  const names = member && (format ?? pattern) === undefined ? [member.key, title ?? ''] : [];
  return { kind: member ? 'text' : 'word', names, keepsEmpty };
}

/** An empty cell is no value, but for optional text that may be empty, which is delivered as it is. */
function mayBeEmptyText({ schema, isRequired, hasSureParent }: Member): boolean {
  return !isRequired && hasSureParent && compileValidator(schema)('').length === 0;
}

/** An empty cell gives `null` where a value is required and may be null. */
function isNullWhenEmpty(member: Member | undefined): member is Member {
  return member?.isRequired === true && member.hasSureParent && typesOf(member.schema).includes('null');
}

function conversionFault(field: Field | undefined, { message: cause, isUnknownCode }: FieldFailure): Fault {
  const { cast, time, enum: codes = {} } = field ?? {};
  if (isUnknownCode) {
    const known = Object.keys(codes)
      .slice(0, 20)
      .map((code) => JSON.stringify(code));
    return {
      code: 'invalid_option',
      message: `The value is none of ${known.join(', ')}. Correct it, or ask the receiver to add it.`,
    };
  }
  if (time) return { code: 'invalid_date', message: `The cell ${cause}. Correct it.` };
  if (cast === 'boolean') {
    return { code: 'invalid_boolean', message: 'The cell is not a yes or a no. Write true, false, yes, no, 1 or 0.' };
  }
  if (cast === 'integer' && cause.startsWith('has a fraction')) {
    return { code: 'invalid_integer', message: 'The number has a fraction. Write a whole number.' };
  }
  return { code: 'invalid_value', message: `The value cannot be converted (${cause}). Correct it.` };
}

function noColumn(label: string): string {
  return `The file has no column "${label}". Add it.`;
}

function contractFault(value: Json, schema: Schema | undefined, cause: string): Fault {
  const message = `The value ${cause.startsWith('must') ? cause : `does not fit (${cause})`}. Correct it.`;
  const { enum: options, minLength, maxLength, format } = schema ?? {};
  if (options && !options.includes(value)) return { code: 'invalid_option', message };
  if (isNumeric(value)) return { code: 'out_of_range', message };
  if (format?.startsWith('date')) return { code: 'invalid_date', message };
  return { code: (minLength ?? maxLength) === undefined ? 'invalid_value' : 'invalid_length', message };
}
