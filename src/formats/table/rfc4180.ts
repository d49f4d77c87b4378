import type { JsonObject } from '../../json/json.js';
import { splitRecords } from './delimited.js';
import { checkCellCount, distinctNames, toObject } from './names.js';
import { TableError } from './record.js';

/** CSV or TSV as SHIPRTCL 3.3 has it. A name that the header repeats is `_<index>` after its first use. */
export function parseDelimited(text: string, delimiter: string): JsonObject[] {
  let headers: string[] | undefined;
  const rows: JsonObject[] = [];
  for (const { line, cells, fault } of splitRecords([text.replace(/^\ufeff/, '')], delimiter)) {
    if (fault) throw new TableError(fault.code, `Line ${line}: ${fault.message}`, line);
    if (cells.length === 1 && cells[0] === '') continue;
    if (headers) {
      checkCellCount(rows.length * headers.length);
      rows.push(toObject(headers, cells));
    } else {
      headers = distinctNames(cells);
    }
  }
  return rows;
}
