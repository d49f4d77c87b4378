import { TableError, type TableRecord } from './record.js';

/** Gives a cell as a plain decimal, such as `-1234.5`, or `undefined` if it is no number in the reader's format. */
export type NumberReader = (text: string) => string | undefined;

const FORMAT = /^[\d#]([.,' ]?)[\d#]{3}(?!\1[\d#])([.,])[\d#]+$|^[\d#]{4}([.,])[\d#]+$/;
const WHOLE = /^-?\d+$/;
const PLAINLY_POINTED = /^-?\d+\.\d\d?$/;

const readPoint = numberReader('.', ",' ");
const readComma = numberReader(',', ".' ");

/** The marks of a format that is written as an example, such as `1.234,56`. */
export function parseNumberFormat(format: string): { group: string; decimal: string } {
  const [, group = '', grouped, plain] = FORMAT.exec(format) ?? [];
  const decimal = grouped ?? plain;
  if (decimal) return { group, decimal };
  const message = `Write the number format as an example: 1,234.56 or 1.234,56 or 1 234,56 or 1'234.56 or 1234.56.`;
  throw new TableError('invalid_number_format', message);
}

export function declaredNumberReader(format: string): NumberReader {
  const { group, decimal } = parseNumberFormat(format);
  return numberReader(decimal, group);
}

function numberReader(decimal: string, groups: string): NumberReader {
  const plain = decimal === '.' ? /^-?\d+(?:\.\d+)?$/ : WHOLE;
  const marks = groups.replace(' ', ' \u00a0\u202f').replace("'", "'\u2019");
  const grouped = marks && `|[1-9]\\d{0,2}(?:[${marks}]\\d{3})+`;
  const grammar = new RegExp(`^([-+\u2212]?)(\\d*${grouped})(?:[${decimal}](\\d+))?$`);
  const scientific = new RegExp(`^(-?)(\\d)(?:[${decimal}](\\d+))?[eE]([-+]\\d\\d?)$`);
  return (text) => {
    if (plain.test(text)) return text;
    const [, sign, whole, fraction] = grammar.exec(text.trim()) ?? [];
    if (!whole && !fraction) return spellOut(scientific.exec(text.trim()) ?? []);
    const digits = whole?.replace(/\D/g, '') || '0';
    return `${sign && sign !== '+' ? '-' : ''}${digits}${fraction ? `.${fraction}` : ''}`;
  };
}

/** A number such as `1.5E-05` in plain digits. From 12 digits on, a spreadsheet's export drops the last ones. */
function spellOut([, sign, first, rest = '', power]: readonly string[]): string | undefined {
  const places = Number(power) + 1;
  const digits = `${first}${rest}`;
  if (first === undefined || (places >= 12 && places > digits.length)) return undefined;
  if (places <= 0) return `${sign}0.${'0'.repeat(-places)}${digits}`;
  const fraction = digits.slice(places);
  return `${sign}${digits.slice(0, places).padEnd(places, '0')}${fraction && `.${fraction}`}`;
}

/** Whether a cell such as `1.234` is one number with a decimal point, and another with a decimal comma. */
export function isAmbiguousNumber(text: string): boolean {
  return /^\s*[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}\s*$/.test(text);
}

/** Reads a cell that has only one reading, whichever its decimal mark. */
export function readEvidentNumber(text: string): string | undefined {
  return isAmbiguousNumber(text) ? undefined : (readPoint(text) ?? readComma(text));
}

/** Learns the decimal mark of a column with no declared format, from the cells that can be read one way only. */
export class NumberColumn {
  readonly #index: number;
  #points = 0;
  #commas = 0;

  constructor(index: number) {
    this.#index = index;
  }

  see({ cells, stored }: TableRecord): void {
    const text = cells[this.#index] ?? '';
    if (WHOLE.test(text) || stored?.includes(this.#index)) return;
    const withPoint = readPoint(text);
    const withComma = PLAINLY_POINTED.test(text) ? undefined : readComma(text);
    if (withComma === undefined && withPoint !== undefined) this.#points++;
    if (withPoint === undefined && withComma !== undefined) this.#commas++;
  }

  /** In a column that shows both marks, only the cells that plainly have the commoner one are read. */
  read({ cells, stored }: TableRecord): string | undefined {
    const text = cells[this.#index] ?? '';
    if (stored?.includes(this.#index)) return readPoint(text);
    if (WHOLE.test(text)) return text;
    if (this.#points === this.#commas) return readPoint(text) === readComma(text) ? readPoint(text) : undefined;
    if (this.#points > 0 && this.#commas > 0 && isAmbiguousNumber(text)) return undefined;
    return this.#points > this.#commas ? readPoint(text) : readComma(text);
  }
}
