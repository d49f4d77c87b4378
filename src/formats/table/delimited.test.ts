import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitRecords } from './delimited.js';
import { toSafeCsv } from './safe-csv.js';
import { parseDelimited, readTable } from './table.js';

const cell = fc.string({ unit: fc.constantFrom('a', '1', 'é', ' ', ',', ';', '"', '\n', '\r'), maxLength: 5 });
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const spelling = fc
  .tuple(cell, fc.boolean())
  .map(([text, force]) => (force || /[",\r\n]/.test(text) ? quoted(text) : text));
const record = fc.tuple(fc.array(spelling, { minLength: 1, maxLength: 4 }), fc.constantFrom('\n', '\r\n', '\r'));
const csv = fc
  .array(record, { maxLength: 6 })
  .map((records) => records.map(([cells, end]) => cells.join() + end).join(''));

test('splits as csv-parse does, wherever the chunks end', () => {
  const property = fc.property(csv, fc.integer({ min: 1, max: 9 }), (text, size) => {
    const chunks = text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? [];
    const records = [...splitRecords(chunks, ',')];
    const theirs = parse(text, { record_delimiter: ['\r\n', '\n', '\r'], relax_column_count: true });
    expect(records.map(({ cells }) => cells)).toEqual(theirs);
    expect(records).toEqual([...splitRecords([text], ',')]);
  });
  fc.assert(property, { seed: 6, numRuns: 1000 });
});

test("a record's line counts the breaks inside the cells before it", () => {
  expect([...splitRecords(['a\r\n"b\r\nc\nd"\re'], ',')].map(({ line }) => line)).toEqual([1, 2, 5]);
});

test('section 3.3: short rows are padded, extra cells stand under their index, and empty records are dropped', () => {
  expect(parseDelimited('\ufeffa,b\r1\n\n2,3,4\r\n', ',')).toEqual([
    { a: '1', b: '' },
    { a: '2', b: '3', _2: '4' },
  ]);
});

test('a clean file gives exactly the IAST of section 3.3', () => {
  const rows = fc.array(fc.tuple(fc.nat(), cell, cell), { maxLength: 8 });
  const property = fc.property(rows, fc.constantFrom([',', 'csv'], ['\t', 'tsv']), (cells, [delimiter, format]) => {
    const text = [['id', 'name', 'note'], ...cells]
      .map((row) => row.map(String).map(quoted).join(delimiter))
      .join('\n');
    expect(readTable(text, format)).toMatchObject({ rows: parseDelimited(text, delimiter), problems: [] });
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});

test('no cell of a safe CSV is a formula, and all else is kept', () => {
  const formulas = ['=1+1', '+A1', '-2+3', '@SUM(A1)', ' =1', '\t=1', '\r1', '＝1'];
  const harmless = ['-12.50', '+4930123', 'a-b', 'say "hi", twice\nok', 'a; b', ''];
  const text = toSafeCsv([formulas, harmless, ['x;=1+1']]);
  expect(parse(text, { bom: true, relax_column_count: true })).toEqual([
    formulas.map((formula) => `'${formula}`),
    harmless,
    ["x;'=1+1"],
  ]);
});
