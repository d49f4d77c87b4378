import { typesOf } from '../contract/contract.js';
import { compileValidator } from '../contract/validator.js';
import { DateColumn, isDate } from '../formats/table/dates.js';
import { declaredNumberReader, isAmbiguousNumber, NumberColumn, readEvidentNumber } from '../formats/table/numbers.js';
import { type Fault, isBlank, type TableRecord } from '../formats/table/record.js';
import type { Bound } from './bind.js';
import type { Column } from './catalog.js';
import type { Recipe } from './envelope.js';

/** A cell as the mapper takes it: numbers plain, dates in ISO form, and `undefined` for nothing. */
export type Reading = string | Fault | undefined;

/** Reads one column's cells. It first sees every row, to learn how the column is written. */
export interface CellReader {
  see?(record: TableRecord): void;
  read(record: TableRecord): Reading;
  /** Whether the cells seen are taken for dates. */
  holdsDates?(): boolean;
}

// Not the matcher's lexicon: that grows, and what a signed contract means must not change with it.
const DATE_WORDS =
  /\b(?:date|day|time|timestamp|at|on|due|born|birth(?:day|date)?|dob|since|until|start|end|expir[ey]s?|created|updated)\b|datum\b/i;
const FORMULA_ERROR = /^#(?:N\/A|(?:REF|VALUE|DIV\/0|NUM|NULL|SPILL)!|NAME\?|#{3,})$/;
const SHORTENED = /^\d[.,]\d+E\+[1-9]\d$/;

const FAULTS = {
  formula: {
    code: 'spreadsheet_error',
    message: "The cell holds a spreadsheet's error instead of a value. Mend the formula, or type the value.",
  },
  shortened: {
    code: 'shortened_number',
    message:
      'A spreadsheet has cut this long number to the form 1.23E+15. Format the column as text, and enter it again.',
  },
  notANumber: {
    code: 'invalid_number',
    message: 'The cell is not a number. Write it in digits, with no unit or currency sign.',
  },
  ambiguousNumber: {
    code: 'ambiguous_number',
    message:
      'The dot or comma could mark decimals or thousands. Write the number without thousands marks and with other than three decimals, or ask for a contract that declares the number format.',
  },
  otherMark: {
    code: 'mixed_number_format',
    message: 'The column has both decimal points and decimal commas. Use one of them throughout.',
  },
  notADate: { code: 'invalid_date', message: 'The cell is not a date that exists. Write it as YYYY-MM-DD.' },
  ambiguousDate: {
    code: 'ambiguous_date',
    message:
      'The column does not show whether the day or the month comes first. Write dates as YYYY-MM-DD, or ask for a contract that declares the date format.',
  },
} satisfies Record<string, Fault>;

export function cellReader({ column, field, index }: Bound, recipe: Recipe): CellReader {
  if (index === undefined) return { read: () => undefined };
  const reader = typedReader({ column, field }, index, recipe);
  const blank = keepsEmptyText(column) && !field.cast && !field.time ? '' : undefined;
  const codeOf = field.enum && speller(Object.keys(field.enum));
  return {
    ...reader,
    read(record) {
      const text = record.cells[index] ?? '';
      return codeOf?.(text) ?? (isBlank(text) ? blank : reader.read(record));
    },
  };
}

function typedReader({ column, field }: Pick<Bound, 'column' | 'field'>, index: number, recipe: Recipe): CellReader {
  const { numberFormat, dateFormat } = recipe.table ?? {};
  const isNumeric = field.time
    ? field.time.from.startsWith('unix')
    : field.cast === 'number' || field.cast === 'integer';
  if (isNumeric) return numberReader(index, numberFormat);

  const options = column.schema.enum?.filter((option) => typeof option === 'string');
  const optionOf = options && speller(options);
  const readText = ({ cells }: TableRecord): Reading => {
    const text = cells[index] as string;
    if (optionOf) return optionOf(text) ?? text;
    return FORMULA_ERROR.test(text) ? FAULTS.formula : SHORTENED.test(text) ? FAULTS.shortened : text;
  };
  // A rule's own time pattern reads the cell as it is, unless a declared format has made it ISO first.
  if (options || field.enum || field.cast === 'boolean' || (field.time && !dateFormat)) return { read: readText };
  return dateReader(column, index, recipe, readText);
}

function numberReader(index: number, format: string | undefined): CellReader {
  if (format !== undefined) {
    const read = declaredNumberReader(format);
    const fault = { code: 'invalid_number', message: `The cell is not a number in the format ${format}. Correct it.` };
    return { read: ({ cells }) => read(cells[index] as string) ?? fault };
  }
  const numbers = new NumberColumn(index);
  const faultOf = (text: string): Fault => {
    if (SHORTENED.test(text) && readEvidentNumber(text) === undefined) return FAULTS.shortened;
    if (isAmbiguousNumber(text)) return FAULTS.ambiguousNumber;
    return readEvidentNumber(text) === undefined ? FAULTS.notANumber : FAULTS.otherMark;
  };
  return {
    see: (record) => numbers.see(record),
    read: (record) => numbers.read(record) ?? faultOf(record.cells[index] as string),
  };
}

/**
 * A contract has no date type. A text column holds dates if the recipe says so, if it is named like a date and mostly
 * holds them, or if it holds nothing else in most rows. So a date in a column of notes stays as it is.
 */
function dateReader(column: Column, index: number, recipe: Recipe, readText: CellReader['read']): CellReader {
  const format = recipe.table?.dateFormat;
  const dates = new DateColumn(index, format);
  const isNamedSo = DATE_WORDS.test(
    `${column.key} ${column.schema.title ?? ''}`.replace(/_|(?<=[a-z])(?=[A-Z])/g, ' '),
  );
  const notInFormat = { code: 'invalid_date', message: `The cell is not a date in the format ${format}. Correct it.` };
  let rows = 0;
  let verdict: boolean | undefined = recipe.dateColumns?.includes(column.key) || undefined;
  const holdsDates = (): boolean => {
    if (verdict !== undefined) return verdict;
    const { filled, dates: count } = dates.counts;
    verdict = count > 0 && (isNamedSo ? count * 2 >= filled : count === filled && count * 2 > rows);
    return verdict;
  };
  const faultOf = (text: string): Fault => {
    if (format !== undefined) return notInFormat;
    return isDate(text) ? FAULTS.ambiguousDate : FAULTS.notADate;
  };
  return {
    holdsDates,
    see(record) {
      rows++;
      dates.see(record);
    },
    read: (record) =>
      holdsDates() ? (dates.read(record) ?? faultOf(record.cells[index] as string)) : readText(record),
  };
}

/** An empty cell is no value, but for optional text that may be empty, which the mapper delivers as it is. */
function keepsEmptyText({ schema, isRequired, hasSureParent }: Column): boolean {
  return !isRequired && hasSureParent && compileValidator(schema)('').length === 0;
}

/** Whether an empty cell gives `null`, which is so where a value is required and may be null. */
export function isNullWhenEmpty({ schema, isRequired, hasSureParent }: Column): boolean {
  return isRequired && hasSureParent && typesOf(schema).includes('null');
}

/** Finds the one option that a cell spells, whatever its letter case and the spaces around it. */
function speller(options: readonly string[]): (text: string) => string | undefined {
  const fold = (text: string): string => text.trim().normalize('NFC').toLowerCase();
  const exact = new Set(options);
  const folded = new Map<string, string | undefined>();
  for (const option of exact) folded.set(fold(option), folded.has(fold(option)) ? undefined : option);
  return (text) => (exact.has(text) ? text : folded.get(fold(text)));
}
