import { TableError } from './record.js';

/** Gives a cell as a plain decimal, such as `-1234.5`, or `undefined` if it is no number in the reader's format. */
export type NumberReader = (text: string) => string | undefined;

const FORMAT = /^[\d#]([.,' ]?)[\d#]{3}(?!\1[\d#])([.,])[\d#]+$|^[\d#]{4}([.,])[\d#]+$/;
const WHOLE = /^-?\d+$/;
/** Such as `€` or `US$`. The cent sign is left out: `50¢` is not fifty of anything that a column counts. */
const SIGN = '(?:[A-Z]{1,3}\\$|(?!¢)\\p{Sc})';
const CURRENCY_SIGN = new RegExp(SIGN, 'u');
const SIGN_AT_EDGE = new RegExp(`^([-+\u2212(]?)${SIGN}\\s?|\\s?${SIGN}([-)]?)$`, 'u');
const NEGATIVE = /^\( ?([\d.,][^()]*?) ?\)$|^([\d.,][^-]*?) ?-$/;

export const readWithPoint = numberReader('.', ",' ");
export const readWithComma = numberReader(',', ".' ");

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
  const scientific = new RegExp(`^(-?)(\\d)(?:[${decimal}](\\d+))?[eE]([-+]0?\\d\\d?)$`);
  return (text) => {
    if (plain.test(text)) return text;
    const [, sign, whole, fraction] = grammar.exec(bare(text)) ?? [];
    if (!whole && !fraction) return spellOut(scientific.exec(text.trim()) ?? []);
    const digits = whole?.replace(/\D/g, '') || '0';
    return `${sign && sign !== '+' ? '-' : ''}${digits}${fraction ? `.${fraction}` : ''}`;
  };
}

/** An amount without its currency sign, and with a minus in front where a ledger writes `(30.00)` or `30.00-`. */
function bare(text: string): string {
  return text.trim().replace(SIGN_AT_EDGE, '$1$2').replace(NEGATIVE, '-$1$2');
}

export function currencySignOf(text: string): string | undefined {
  return CURRENCY_SIGN.exec(text)?.[0];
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

/** Whether a spreadsheet that opens a CSV file would change this cell: `007`, `+4930123`, `1.250`, `12E5` or a long id. */
export function isFragile(text: string): boolean {
  return /^(?:[0+]\d+|\d{12,}|\d+E\d+|-?[1-9]\d{0,2}[.,]\d{3})$/i.test(text);
}

/** Whether `saved` is what a spreadsheet, in any language, makes of a fragile cell. */
export function isMangled(written: string, saved: string): boolean {
  const [number, plain] = [Number(written.replace(',', '.')), saved.replace(',', '.')];
  const mantissa = /^(\d(?:\.\d+)?)E\+\d+$/.exec(plain)?.[1] ?? /^(\d{15})0+$/.exec(plain)?.[1];
  if (mantissa) return Math.abs(Number(plain) / number - 1) < 10 ** (1 - mantissa.replace('.', '').length);
  return plain === written.replace(/^\+?0*(?=\d)|[.,]/g, '') || (written.length < 16 && plain === String(number));
}

/** Whether a cell such as `1.234` is one number with a decimal point, and another with a decimal comma. */
export function isAmbiguousNumber(text: string): boolean {
  return /[.,]\d{3}/.test(text) && /^[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}$/.test(bare(text));
}

/** Reads a cell that has only one reading, whichever its decimal mark. */
export function readEvidentNumber(text: string): string | undefined {
  return isAmbiguousNumber(text) ? undefined : (readWithPoint(text) ?? readWithComma(text));
}
