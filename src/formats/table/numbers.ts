import { TableError, type TableRecord } from './record.js';

/** Gives a cell as a plain decimal, such as `-1234.5`, or `undefined` if it is no number in the reader's format. */
export type NumberReader = (text: string) => string | undefined;

const FORMAT = /^[\d#]([.,' ]?)[\d#]{3}(?!\1[\d#])([.,])[\d#]+$|^[\d#]{4}([.,])[\d#]+$/;
const WHOLE = /^-?\d+$/;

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
  const marks = groups.replace(' ', ' \u00a0\u202f').replace("'", "'\u2019");
  const grouped = marks && `|[1-9]\\d{0,2}(?:[${marks}]\\d{3})+`;
  const grammar = new RegExp(`^([-+\u2212]?)(\\d*${grouped})(?:[${decimal}](\\d+))?$`);
  return (text) => {
    if (WHOLE.test(text)) return text;
    const [, sign, whole, fraction] = grammar.exec(text.trim()) ?? [];
    if (!whole && !fraction) return undefined;
    const digits = whole?.replace(/\D/g, '') || '0';
    return `${sign && sign !== '+' ? '-' : ''}${digits}${fraction ? `.${fraction}` : ''}`;
  };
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
  #hasPoint = false;
  #hasComma = false;

  constructor(index: number) {
    this.#index = index;
  }

  see({ cells, numeric }: TableRecord): void {
    const text = cells[this.#index] ?? '';
    if (!this.#hasPoint) {
      const isStored = numeric?.includes(this.#index) && text.includes('.');
      this.#hasPoint = isStored || showsMark(text, readPoint, readComma);
    }
    if (!this.#hasComma && (text.includes(',') || text.indexOf('.') !== text.lastIndexOf('.'))) {
      this.#hasComma = showsMark(text, readComma, readPoint);
    }
  }

  read(text: string): string | undefined {
    if (this.#hasPoint === this.#hasComma) return readEvidentNumber(text);
    return this.#hasPoint ? readPoint(text) : readComma(text);
  }
}

function showsMark(text: string, read: NumberReader, readOther: NumberReader): boolean {
  return read(text) !== undefined && readOther(text) === undefined;
}
