import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { check, envelopeFor, KEYS, rowOf, STOCK } from '../../test/support/import-contract.js';
import { workbook } from '../../test/support/workbook.js';
import { KeyIndex } from '../rows/check.js';
import { readImport, verifyContract } from './index.js';

/** What becomes of each cell of one column: its value, or its problem's code. */
async function cellsOf(name, type, cells, table) {
  const contract = { ...rowOf({ id: 'string', [name]: type }), ...(type.format && { shiprtcl: '0.1+driftgate' }) };
  const verified = await verifyContract(await envelopeFor(contract, { table }), KEYS.publicKey);
  const file = cells.some((cell) => typeof cell !== 'string')
    ? workbook([['id', name], ...cells.map((cell) => ['x', cell])])
    : `id;${name}\n${cells.map((cell) => `x;${cell}\n`).join('')}`;
  return [...readImport(verified, file).rows()].map(({ output, problems }) => problems[0]?.code ?? output[name]);
}

describe('the file as a whole', () => {
  test.each([
    ['', 'null null empty_file'],
    ['sku,qty\nA,1\nB,"2\nC,3\n', '3 null unclosed_quote'],
    [Buffer.from('sku,qty\ncaf\xE9,1\n', 'latin1'), 'null null invalid_encoding'],
    ['sku,qty,SKU\nA,1,B\n', '1 sku repeated_column'],
    ['sku\nA\n', '1 qty missing_column'],
    ['sku,qty\nA,1\nB,2\n\nC,3\nD,4\n', '5 null too_many_rows'],
  ])('%j lets no row pass: %s', async (file, problem) => {
    expect(await check(file, STOCK, { maxRows: 2 })).toMatchObject({ ok: false, found: [problem], outputs: [] });
  });

  test('blank rows do not count against maxRows', async () => {
    expect(await check('sku,qty\nA,1\n,\nB,2\n,\n', STOCK, { maxRows: 2 })).toMatchObject({ ok: true, rows: 2 });
  });

  test('encodings are enforced, and a sole one is thereby declared', async () => {
    const utf16 = Buffer.from('\ufeffsku\tqty\r\nA1\t2\r\n', 'utf16le');
    const latin = Buffer.from('sku,qty\n\x80\xE9,1\n', 'latin1');
    expect((await check(utf16)).outputs).toEqual([{ sku: 'A1', qty: 2 }]);
    expect((await check(utf16, STOCK, { encodings: ['utf8'] })).found).toEqual(['null null encoding_not_accepted']);
    expect((await check(latin, STOCK, { encodings: ['latin1'] })).outputs).toEqual([{ sku: '€é', qty: 1 }]);
    expect((await check(latin, STOCK, {}, { encoding: 'cp1252' })).outputs).toEqual([{ sku: '€é', qty: 1 }]);
    expect((await check(workbook([['sku', 'qty']]), STOCK, { encodings: ['latin1'] })).ok).toBe(true);
  });

  test('a file with no header is refused, and none of its cells is repeated', async () => {
    const report = await check(
      'Jo Invented,jo@example.test,diabetic\nKim,k@example.test,none\n',
      rowOf({ name: 'string' }),
    );
    expect(report.found).toEqual(['1 null header_not_found']);
    expect(JSON.stringify(report)).not.toMatch(/Invented|example|diabetic/);
  });
});

test.each([
  ['an encoding', Buffer.from('sku,qty\ncaf\xE9,1\n', 'latin1'), /Save it as CSV UTF-8\.$/],
  ['a sheet', workbook({ March: [['sku', 'qty']], April: [['sku', 'qty']] }), /Remove or hide all but one\.$/],
  ['a number format', 'sku,qty\nA,1.250\n', /without thousands marks/],
  ['a footer', 'sku,qty\nA,1\nTotal,1\n', /Remove it/],
])('a partner is told what they can do about %s, and of no setting', async (_, file, advice) => {
  const [{ message }] = (await check(file)).problems;
  expect(message).toMatch(advice);
  expect(message).not.toMatch(/`|--|numberFormat/);
});

test.each([
  ['"1,249.50",2.5,"1,500"', 1500],
  ['"1.249,50","2,5",1.500', 1500],
  ['"1,249.50","2,5","1,500"', 'ambiguous_number'],
  ['1249.50,2.5,"1,500"', 'ambiguous_number'],
])('thousands marks beside a decimal mark show how the whole file is written: %s', async (row, qty) => {
  const contract = rowOf({ price: 'number', weight: 'number', qty: 'number' });
  const { outputs, problems } = await check(`price,weight,qty\n${row}\n`, contract);
  expect(problems[0]?.code ?? outputs[0].qty).toBe(qty);
});

test('a NUL in a cell does not spoil the file, and UTF-16 with no mark does', async () => {
  expect(await check('sku,qty\nA\0,1\nB,2\n')).toMatchObject({ ok: true, rows: 2 });
  expect((await check(Buffer.from('sku,qty\nA,1\n', 'utf16le'))).found).toEqual(['null null invalid_encoding']);
});

describe('columns', () => {
  test("a unique key may be named in the partner's words", async () => {
    const { contract } = await envelopeFor(STOCK, { mapping: { Menge: 'qty' }, uniqueKey: ['SKU', 'menge'] });
    expect(contract.catalog.uniqueKey).toEqual(['sku', 'qty']);
  });

  test('an expression reads its cells as any other field does', async () => {
    const inputs = [
      { to: '/total', from: '/Total', cast: 'number' },
      { to: '/currency', from: '/Currency' },
    ];
    const rule = { fields: [{ to: '/qty', expr: 'minorUnits(total, currency)', with: inputs }] };
    const report = await check('sku;total;currency\nA;12,50;EUR\nB;x;EUR\n', STOCK, { rule });
    expect(report).toMatchObject({ outputs: [{ sku: 'A', qty: 1250 }], found: ['3 total invalid_number'] });
  });

  test('a missing one, and one that is left out, each get a suggestion', async () => {
    const { problems, warnings } = await check(
      'sku,Qty,Emial\n',
      rowOf({ sku: 'string', quantity: 'integer', email: 'string' }, ['quantity']),
    );
    expect(problems).toMatchObject([{ column: 'quantity', message: expect.stringContaining('Is it "Qty"?') }]);
    expect(warnings[1]).toMatchObject({ column: 'Emial', message: expect.stringContaining('If it is "email"') });
  });

  test('unnamed ones are reported, and stop nothing', async () => {
    const { outputs, warnings } = await check('sku,,,qty\nA1,x,y,2\n');
    expect(outputs).toEqual([{ sku: 'A1', qty: 2 }]);
    expect(warnings.map(({ code }) => code)).toEqual(['unnamed_column', 'unnamed_column']);
  });

  test('they are found among 257, by title, under any name, and where two differ only in spelling', async () => {
    const others = Array.from({ length: 255 }, (_, at) => `c${at}`);
    expect((await check(`${others},sku,qty\n${others.map(() => 0)},A,1\n`)).outputs).toEqual([{ sku: 'A', qty: 1 }]);
    const contract = rowOf({ ['__proto__']: 'string', a_b: 'string', aB: 'string', n: { title: 'Größe' } });
    const { outputs } = await check(`aB,__proto__,a_b,${'GRÖßE'.normalize('NFD')}\n1,2,3,4\n`, contract);
    expect(JSON.stringify(outputs)).toBe('[{"__proto__":"2","a_b":"3","aB":"1","n":"4"}]');
  });

  test('nested members are columns, and an optional object is there only when one of its cells is', async () => {
    const address = rowOf({ city: 'string', street: 'string' }, ['city']).schema;
    const contract = rowOf({ id: 'string', meta: rowOf({ rank: 'integer' }).schema, address }, ['meta']);
    expect(await check('id,Address City,address.street\n1,Ulm,\n2,,\n3,,Main\n', contract)).toMatchObject({
      outputs: [
        { id: '1', meta: {}, address: { city: 'Ulm' } },
        { id: '2', meta: {} },
      ],
      found: ['4 Address City required'],
    });
  });
});

describe('rows', () => {
  test('lines above the header are not checked, and problems have the line and the header of the file', async () => {
    expect((await check('Stock report\nWeek,12\n\nSKU,Qty,bin\nA1,two,B7\n')).found).toEqual(['5 Qty invalid_number']);
  });

  test('one bad row stops no other, and all its problems are told at once', async () => {
    expect(await check('sku,qty\nA,1\n ,1.5\nC,1,250\nD,-1\nE,9007199254740993\n')).toMatchObject({
      rows: 5,
      passed: 2,
      outputs: [
        { sku: 'A', qty: 1 },
        { sku: 'E', qty: 9007199254740993n },
      ],
      found: ['3 sku required', '3 qty invalid_integer', '4 null row_too_wide', '5 qty out_of_range'],
    });
  });

  test('an empty cell is absent, the default, null or empty text, as the contract allows', async () => {
    const members = {
      id: 'string',
      n: 'number',
      d: 'integer',
      z: { type: ['number', 'null'] },
      t: 'string',
      e: { enum: ['a'] },
    };
    const rule = { fields: [{ to: '/d', from: '/d', cast: 'integer', default: 0 }] };
    expect((await check('id,n,d,z,t,e\nx,,,,,\n', rowOf(members, ['z']), { rule })).outputs).toEqual([
      { id: 'x', d: 0, z: null, t: '' },
    ]);
  });

  test('a unique key is compared by value, and may be composite', async () => {
    const file = 'sku,qty\nA,1\nA,2\nA1,\nB,1\nA ,01\n';
    const { found, problems } = await check(file, STOCK, { uniqueKey: ['sku', 'qty'] });
    expect(found).toEqual(['4 qty required', '6 sku duplicate_key']);
    expect(problems[1].message).toContain('Line 2 has the same sku and qty');
  });

  test('the index of keys agrees with a Map', () => {
    const [index, map] = [new KeyIndex(20_000), new Map()];
    const keys = fc.sample(fc.string({ unit: fc.constantFrom('a', 'b', '\0', '😀'), maxLength: 12 }), {
      seed: 6,
      numRuns: 20_000,
    });
    const expected = keys.map((key, at) => map.get(key) ?? void map.set(key, at + 1));
    expect(keys.map((key, at) => index.claim(key, at + 1))).toEqual(expected);
    expect(map.size).toBeGreaterThan(5000);
  });

  test('every problem is counted and told, though the report lists only the first 100,000', async () => {
    let told = 0;
    const report = await check(`sku,qty\n${',x\n'.repeat(50_001)}`, STOCK, {}, { onProblem: () => told++ });
    expect([report.problems.length, report.problemCount, told]).toEqual([100_000, 100_002, 100_002]);
  });

  test('a row gives its cells as they were written, each time that the rows are read', async () => {
    const verified = await verifyContract(await envelopeFor(STOCK, { uniqueKey: ['sku'] }), KEYS.publicKey);
    const file = readImport(verified, 'SKU;Qty;x;x\nA;1,0;y;z\n');
    for (const [row] of [file.rows(), file.rows()]) {
      expect(row.cells()).toEqual({ SKU: 'A', Qty: '1,0', 'x (3)': 'y', 'x (4)': 'z' });
      expect(row.output).toEqual({ sku: 'A', qty: 1 });
    }
  });
});

describe('cells', () => {
  test.each([
    [['1,234.50', '1,234', '1.234', '-.5'], undefined, [1234.5, 1234, 1.234, -0.5]],
    [['1.234,50', '1,234', '1.234', '1 234,5'], undefined, [1234.5, 1.234, 1234, 1234.5]],
    [['1,234', '1.234', '12'], undefined, ['ambiguous_number', 'ambiguous_number', 12]],
    [['1.5', '2.5', '3,5', '1,234'], undefined, [1.5, 2.5, 'mixed_number_format', 'ambiguous_number']],
    [['1.5E-005', '1.23457E+015'], undefined, [0.000015, 'shortened_number']],
    [['1.5E-05', '1.990E+01', '1.23457E+15'], undefined, [0.000015, 19.9, 'shortened_number']],
    [['0x1F', '12E3', 'NaN', '5 kg', '1,23,4'], undefined, Array(5).fill('invalid_number')],
    [['(30.00)', '5.00-', '$4.50', '-$1,200.00', '($7.25)', '$ -2'], undefined, [-30, -5, 4.5, -1200, -7.25, -2]],
    [['US$4.50', '( 30.00 )', '5.00 -', '-US$ 2'], undefined, [4.5, -30, -5, -2]],
    [['US$4.50', 'A$4.50'], undefined, ['mixed_currencies', 'mixed_currencies']],
    [['4,50 €', '(1.200,00 €)', '3,5-'], '1.234,56', [4.5, -1200, -3.5]],
    [['$4.50', '€4.50', '4.50'], undefined, ['mixed_currencies', 'mixed_currencies', 4.5]],
    [
      ['$1.250', '(-5)', '-5-', '50¢', '$', '#N/A'],
      undefined,
      ['ambiguous_number', ...Array(4).fill('invalid_number'), 'spreadsheet_error'],
    ],
    [['1.234', '1,234', '12.5'], '1.234,56', [1234, 1.234, 'invalid_number']],
    [['1,234', '1.5'], '1234.56', ['invalid_number', 1.5]],
    [[1.234, '1,234'], undefined, [1.234, 'ambiguous_number']],
    [[1.234, '1.234'], '1.234,56', [1.234, 1234]],
  ])('the numbers %j in the format %s', async (cells, numberFormat, expected) => {
    expect(await cellsOf('amount', 'number', cells, { numberFormat })).toEqual(expected);
  });

  test.each([
    [['01/02/2026', '03/03/2026'], undefined, ['ambiguous_date', '2026-03-03']],
    [['01/02/2026', '13/02/2026'], undefined, ['2026-02-01', '2026-02-13']],
    [['01/02/2026', '2/13/2026 1:05 PM'], undefined, ['2026-01-02', '2026-02-13T13:05:00']],
    [['13/02/2026', '02/13/2026', '01/02/2026'], undefined, Array(3).fill('ambiguous_date')],
    [['2 Mar 2026', 'March 2, 2026', '2026/3/2'], undefined, Array(3).fill('2026-03-02')],
    [['2026-02-29', '2026-02-30', '2026-04-31', '1/2/26', 'soon'], undefined, Array(5).fill('invalid_date')],
    [['2024-02-29', '2026-12-31'], undefined, ['2024-02-29', '2026-12-31']],
    [
      ['2026-01-31 10:00', '2026-01-31T10:00:00.5+01:00'],
      undefined,
      ['2026-01-31 10:00', '2026-01-31T10:00:00.5+01:00'],
    ],
    [['01.02.2026', '02.13.2026', '2026-02-01'], 'DD.MM.YYYY', ['2026-02-01', 'invalid_date', '2026-02-01']],
    [['19/01/26', '01/02/69', '19/01/2026'], 'DD/MM/YY', ['2026-01-19', '1969-02-01', 'invalid_date']],
    [['02/13/2026'], 'DD.MM.YYYY', ['invalid_date']],
    [[{ date: 46000 }, '01.02.2026', 46000], 'DD.MM.YYYY', ['2025-12-09', '2026-02-01', 'invalid_date']],
  ])('the dates %j in the format %s', async (cells, dateFormat, expected) => {
    expect(await cellsOf('due', 'string', cells, { dateFormat })).toEqual(expected);
  });

  test('a date may have midnight for its time, and no other', async () => {
    const cells = ['2026-01-05 00:00:00', '13/02/2026 00:00', '2026-01-05 10:00:00'];
    const days = await cellsOf('when', { type: 'string', format: 'date' }, cells);
    expect(days).toEqual(['2026-01-05', '2026-02-13', 'invalid_date']);
  });

  test.each(['shipDate', 'created_at', 'Due', 'date_of_birth', 'DOB', 'Datum', 'updatedOn', 'expiry'])(
    '%s is named like a date',
    async (name) => {
      expect(await cellsOf(name, 'string', ['2026-01-31', 'n/a'])).toEqual(['2026-01-31', 'invalid_date']);
    },
  );

  test.each([
    ['shipDate', 'string'],
    ['when', { type: 'string', format: 'date' }],
  ])('%s holds dates, however few of its cells are', async (name, type) => {
    const words = ['tomorrow', 'ASAP', '46083'];
    expect(await cellsOf(name, type, words)).toEqual(Array(3).fill('invalid_date'));
    expect(await cellsOf(name, type, [...words, '13/02/2026'])).toEqual([
      ...Array(3).fill('invalid_date'),
      '2026-02-13',
    ]);
  });

  test("a contract's date format is carried into the import contract", async () => {
    const { contract } = await envelopeFor({
      ...rowOf({ when: { type: 'string', format: 'date' } }),
      shiprtcl: '0.1+driftgate',
    });
    expect(contract.profile.recipe.dateColumns).toEqual(['when']);
  });

  test('a column that is named as a date may name periods', async () => {
    expect(await cellsOf('date', 'string', ['2026-W05', '20260131'])).toEqual(['2026-W05', '20260131']);
  });

  test('text stays as it is, also where some of it looks like a date or a number', async () => {
    const cells = ['00731', '01/02/2026', '13/02/2026', ' 1,5 '];
    expect(await cellsOf('note', 'string', cells)).toEqual(cells);
  });

  test('what a spreadsheet has ruined is not taken for text', async () => {
    expect(await cellsOf('ean', 'string', ['#N/A', '4.00638E+12'])).toEqual(['spreadsheet_error', 'shortened_number']);
    expect(await cellsOf('ean', 'string', ['4.93012345678901E+016'])).toEqual(['shortened_number']);
    const stored = [4006381333930, 4111111111111110, { xml: '><v>4.93012345678901E+016</v>' }, '4111111111111110'];
    expect(await cellsOf('ean', 'string', stored)).toEqual([
      '4006381333930',
      'shortened_number',
      'shortened_number',
      '4111111111111110',
    ]);
  });

  test('options and flags are found in any letter case, and lengths are checked', async () => {
    expect(await cellsOf('c', { enum: ['EUR', 'm', 'M'] }, [' eur', 'M', 'm ', 'Euro'])).toEqual([
      'EUR',
      'M',
      'invalid_option',
      'invalid_option',
    ]);
    expect(await cellsOf('c', 'boolean', ['TRUE', ' no', 'maybe'])).toEqual([true, false, 'invalid_boolean']);
    expect(await cellsOf('c', { type: 'string', maxLength: 2 }, ['ab', 'abc'])).toEqual(['ab', 'invalid_length']);
  });
});
