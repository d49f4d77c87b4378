import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { readSheet } from 'read-excel-file/node';
import { expect, test } from 'vitest';
import { openTable } from './open.js';
import { refusedCsv, refusedWorkbook } from './returned.js';
import { readTable } from './table.js';

async function download(write, rows) {
  const refused = rows.map((cells, at) => ({
    row: { line: at + 2, cells: { ...cells, id: String(at) } },
    errors: [{ path: '', column: 'a', message: `Line ${at + 2}, column "a": Wrong.` }],
  }));
  const pieces = [];
  for await (const piece of write(refused, 'msg_1')) pieces.push(Buffer.from(piece));
  return Buffer.concat(pieces);
}

const text = fc.string({ unit: fc.constantFrom(...'=+-@\'";,\t\r\n 1a.é<&＝\x01', '_x0041_'), maxLength: 6 });
const ROWS = fc.sample(fc.record({ a: text, b: text }), { seed: 14, numRuns: 500 });

test.each([
  ['CSV', refusedCsv],
  ['a workbook', refusedWorkbook],
])('refused rows come back from %s as they were written, whatever the settings', async (_, write) => {
  const settings = { delimiter: ';', headerRow: 3, footerRows: 1, sheet: 'March', encoding: 'windows-1252' };
  const table = readTable(await download(write, ROWS), 'csv', settings);
  expect(table.rows).toEqual(ROWS.map((cells, at) => ({ id: String(at), ...cells })));
  expect(table.problems).toEqual([]);
});

test('no cell of the CSV is a formula, where cells end at commas or at semicolons', async () => {
  const cells = parse(await download(refusedCsv, ROWS), { bom: true }).flatMap((row) =>
    row.flatMap((cell) => cell.split(';')),
  );
  expect(cells.filter((cell) => /^[\t\r=@＝]|^[-+](?!\d[\d.,]*$)/.test(cell))).toEqual([]);
});

test.each([
  ['00501', '501', '00501'],
  ['+4930123', '4930123', '+4930123'],
  ['1.250', '1.25', '1.250'],
  ['1.250', '1250', '1.250'],
  ['1,200', '"1,2"', '1,200'],
  ['12E5', '1.20E+06', '12E5'],
  ['4006381333931', '"4,00638E+12"', '4006381333931'],
  ['0049301234567890123', '4.93012345678901E+016', '0049301234567890123'],
  ['4111111111111119', '4111111111111110', '4111111111111119'],
  ['00501', '502', '502'],
  ['00501', '0501', '0501'],
  ['1.250', '', ''],
  ['41111111111111191', '41111111111111192', '41111111111111192'],
])('%s, saved by a spreadsheet or a person as %s, comes back as %s', async (written, saved, read) => {
  const csv = String(await download(refusedCsv, [{ a: '007', b: written }]));
  const mended = csv.replace(/,007,.*,0\r\n$/, `,7,${saved},0\r\n`);
  expect(readTable(mended, 'csv').rows).toEqual([{ a: '7', b: read, id: '0' }]);
});

test('another reader opens the workbook', async () => {
  expect(await readSheet(await download(refusedWorkbook, [{ a: '=1+1', b: '007' }]))).toEqual([
    ['line', 'problem', 'a', 'b', 'id'],
    ['2', 'Line 2, column "a": Wrong. (File msg_1)', '=1+1', '007', '0'],
  ]);
});

test("a partner's own columns of those names, and their apostrophes, stay", () => {
  expect(readTable("line,problem,note\n1,jam,'+5\n", 'csv').rows).toEqual([{ line: '1', problem: 'jam', note: "'+5" }]);
  expect(openTable('line,problem,note\n1,,x\n', 'csv', { expectedHeaders: ['line', 'note'] }).headers).toHaveLength(3);
});

test('the added columns are known also once their notes have been cleared', () => {
  expect(readTable("line;problem;phone\n3;;'+49 171\n", 'csv', { expectedHeaders: ['phone'] }).rows).toEqual([
    { phone: '+49 171' },
  ]);
});
