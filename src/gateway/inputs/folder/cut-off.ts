// A transfer that broke off looks like a finished one, and a CSV that is cut in its last cell reads 12 for 1250.
// Many whole files have no line end after their last line either, so that alone refuses nothing.
import { isWorkbook } from '../../../formats/table/open.js';
import { isGzip } from '../content.js';

/** Text that can still be read when it is cut off. JSON, XML, XLSX and gzip cannot. */
const HIDES_A_CUT = /\.(?:csv|tsv|txt|ya?ml)$/i;
/** In UTF-16, a zero byte may follow. */
const LINE_END = /[\r\n]\0?$/;
/** Programs write and copy files in multiples of this. */
const BLOCK_BYTES = 4096;
const TAIL = { bytes: 65_536, lines: 20 };

export function endsInALine(name: string, bytes: Buffer, isTable = false): boolean {
  const isText = isTable ? !isGzip(bytes) && !isWorkbook(bytes) : HIDES_A_CUT.test(name);
  return isText && !LINE_END.test(bytes.subarray(-2).toString('latin1'));
}

/** For a file that ends in a line: what shows that it was cut off there, if anything does. */
export function signOfCut(name: string, bytes: Buffer): string | undefined {
  if (bytes.length % BLOCK_BYTES === 0) return 'It stops in a line, right at the end of a block of 4 KiB.';
  if (!/\.ya?ml$/i.test(name) && lastRowIsShort(bytes))
    return 'It stops in a row that has fewer cells than those above.';
}

/** A last line with no delimiter at all is not short. It may be a sign-off, and as a row it has no values to deliver. */
function lastRowIsShort(bytes: Buffer): boolean {
  const lines = bytes
    .subarray(-TAIL.bytes)
    .toString('latin1')
    .split(/[\r\n]+/)
    .slice(Number(bytes.length > TAIL.bytes))
    .slice(-TAIL.lines)
    .map((line) => line.replace(/"[^"]*"/g, ''));
  const evenCounts = [',', ';', '\t', '|'].flatMap((delimiter) => {
    const counts = lines.map((line) => line.split(delimiter).length - 1);
    const [last = 0, usual = 0] = [counts.pop(), counts[0]];
    return usual > 0 && counts.every((count) => count === usual) ? { last, usual } : [];
  });
  return evenCounts.length > 0 && evenCounts.every(({ last, usual }) => last > 0 && last < usual);
}
