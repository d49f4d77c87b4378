// A transfer that broke off looks like a finished one, and a CSV that is cut in its last cell reads 12 for 1250.
// Many whole files have no line end after their last line either, so that alone refuses nothing.
import { isWorkbook } from '../../../formats/table/open.js';
import { isGzip } from '../content.js';

/** Text that can still be read when it is cut off. JSON, XML, XLSX and gzip cannot. */
const HIDES_A_CUT = /\.(?:csv|tsv|txt|ya?ml)$/i;
/** In UTF-16, a zero byte may follow. */
const LINE_END = /[\r\n]\0?$/;
/** Programs write and copy files in multiples of this. */
const BLOCK_BYTES = 1024;
const TAIL = { bytes: 16_384, lines: 100 };
/** So many last cells of one form show that the column has no other. */
const ENOUGH_CELLS = 10;

export function endsInALine(name: string, bytes: Buffer, isTable = false): boolean {
  const isText = isTable ? !isGzip(bytes) && !isWorkbook(bytes) : HIDES_A_CUT.test(name);
  return isText && !LINE_END.test(bytes.subarray(-2).toString('latin1'));
}

/** For a file that ends in a line: what shows that it was cut off there, if anything does. */
export function signOfCut(name: string, bytes: Buffer): string | undefined {
  if (bytes.length % BLOCK_BYTES === 0) return 'It stops in a line, right at the end of a block of 1 KiB.';
  const above = /\.ya?ml$/i.test(name) ? [] : lastRows(bytes);
  const last = above.pop() ?? [];
  // A last line with no delimiter may be a sign-off, and as a row it has no values to deliver.
  if (last.length < 2) return undefined;
  if (last.length < (above[0]?.length ?? 0)) return 'It stops in a row that has fewer cells than those above.';
  // The first row may be the header.
  const column = above.slice(1).map((cells) => cells.at(-1) ?? '');
  if (isCutForm(last.at(-1) ?? '', column)) return 'Its last cell is only the start of a cell like those above.';
}

/** The last lines as cells, with quoted text left out. There are none unless a delimiter splits all but the last evenly. */
function lastRows(bytes: Buffer): string[][] {
  const lines = bytes
    .subarray(-TAIL.bytes)
    .toString('latin1')
    .replaceAll('\0', '')
    .split(/[\r\n]+/)
    .slice(Number(bytes.length > TAIL.bytes))
    .slice(-TAIL.lines)
    .map((line) => line.replace(/"[^"]*"/g, '""'));
  const isEven = (rows: string[][]): boolean =>
    rows.slice(0, -1).every(({ length }) => length > 1 && length === rows[0]?.length);
  // The comma comes last, as it may be a decimal mark.
  return [';', '\t', '|', ','].map((delimiter) => lines.map((line) => line.split(delimiter))).find(isEven) ?? [];
}

/** Whether the cells above have one form, such as two decimals or a date, and this one stops short of it. */
function isCutForm(cell: string, above: readonly string[]): boolean {
  const digits = (text: string): string => text.replace(/\d/g, '9');
  const [form = '', other] = new Set(above.map((text) => digits(text).replace(/^-?9+(?=[.,]9+$)/, '9')));
  // Small counts often have the same length by chance.
  if (above.length < ENOUGH_CELLS || other !== undefined || cell === '' || /^9{1,4}$/.test(form)) return false;
  const own = /^9[.,]9+$/.test(form) ? digits(cell).replace(/^-?9+/, '9') : digits(cell);
  return own !== form && form.startsWith(own);
}
