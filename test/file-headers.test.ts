// A file's header is judged apart from any one row.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createEngine, processRow } from '../src/index.js';

/** For each member: its schema, two spellings of its header, a good cell for a row's number, and bad cells. */
const COLUMNS = {
  orderId: [{ type: 'string', pattern: '^O-\\d+$' }, 'Order ID', 'Order ID', (n) => `O-${100 + n}`, ['x y', '']],
  sku: [{ type: 'string', minLength: 2, maxLength: 9 }, 'SKU', 'SKU', (n) => `SK${n}`, ['x', '#N/A', 'far too long']],
  price: [{ type: 'number', minimum: 0, maximum: 5000 }, 'Price', 'Price', (n) => `${10 + n}.90`, ['-3', 'x', '99999']],
  currency: [{ enum: ['EUR', 'USD'] }, 'Currency', 'Currency code', (n) => (n % 3 ? 'EUR' : 'USD'), ['Euro', '']],
  quantity: [{ type: 'integer', minimum: 1 }, 'Quantity', 'Qty', (n) => `${1 + (n % 4)}`, ['0', 'many', '2.5']],
  status: [{ enum: ['open', 'paid'] }, 'Status', 'Order status', (n) => (n % 2 ? 'open' : 'paid'), ['lost', 'a@b.c']],
  shipDate: [
    { type: 'string', format: 'date' },
    'Ship date',
    'Ship date',
    (n) => `2026-03-${10 + n}`,
    ['ASAP', '46083'],
  ],
  email: [{ type: 'string', format: 'email' }, 'Email', 'E-mail', (n) => `u${n}@example.org`, ['none', 'http://x.y']],
  gift: [{ type: 'boolean' }, 'Gift', 'Gift', (n) => (n % 2 ? 'yes' : 'no'), ['maybe']],
};
const NAMES = Object.keys(COLUMNS);
const properties = Object.fromEntries(NAMES.map((name) => [name, COLUMNS[name][0]]));
const ORDERS = {
  id: 'orders.v1',
  shiprtcl: '0.1+driftgate',
  schema: { type: 'object', required: NAMES.slice(0, 4), properties },
};
const [SPACED, RENAMED] = [1, 2].map((at) => NAMES.map((name) => COLUMNS[name][at]));
const goodRows = (count) => Array.from({ length: count }, (_, n) => NAMES.map((name) => COLUMNS[name][3](n)));

/** Sends the files to a new engine, and gives each row's output in the last, or else what held that file. */
async function outputsOf(...files) {
  const engine = await createEngine({ contracts: [ORDERS] });
  let outputs = [];
  for (const lines of files) {
    const body = lines.map((cells) => `${cells.join()}\n`).join('');
    const { rows, obstacle } = await engine.readRows(ORDERS.id, { body, mediaType: 'text/csv' });
    outputs = obstacle ? obstacle.status : [];
    for (const row of obstacle ? [] : rows) {
      const { status, output, errors } = await processRow(engine, ORDERS.id, row);
      outputs.push(status === 'translated' ? output : errors.map(({ column }) => column).join());
    }
  }
  await engine.close();
  return outputs;
}

test.each([
  ["at first contact, under the contract's names", [], NAMES],
  ['at first contact, under other names', [], RENAMED],
  ['at a repair', [[SPACED, ...goodRows(15)]], RENAMED],
])('a bad cell refuses its row and no other, %s', async (_, earlier, header) => {
  const clean = await outputsOf(...earlier, [header, ...goodRows(12)]);
  expect(clean.map((output) => Object.keys(output).length)).toEqual(Array(12).fill(NAMES.length));
  const badCell = fc.constantFrom(...NAMES.flatMap((name, at) => COLUMNS[name][4].map((text) => ({ at, text }))));
  const place = fc.oneof(fc.constant(0), fc.nat(11));
  const property = fc.asyncProperty(fc.integer({ min: 2, max: 12 }), place, badCell, async (count, n, { at, text }) => {
    const rows = goodRows(count);
    rows[n % count][at] = text;
    const expected = clean.slice(0, count).with(n % count, header[at]);
    expect(await outputsOf(...earlier, [header, ...rows])).toEqual(expected);
  });
  await fc.assert(property, { seed: 14, numRuns: 20 });
});

test('where no row passes, each is still told its own problem, and the mended file goes out', async () => {
  const rows = goodRows(3);
  const bad = [rows[0].with(3, 'Euro'), rows[1].with(2, '-3'), rows[2].with(3, 'Euro')];
  expect(await outputsOf([SPACED, ...bad])).toEqual(['Currency', 'Price', 'Currency']);
  expect(await outputsOf([SPACED, ...bad], [SPACED, ...rows])).toEqual(await outputsOf([SPACED, ...rows]));
});

test('a required column that the file lacks is named', async () => {
  const engine = await createEngine({ contracts: [ORDERS] });
  const body = 'orderId,sku,currency\nO-1,SK1,EUR\n';
  const { obstacle } = await engine.readRows(ORDERS.id, { body, mediaType: 'text/csv' });
  expect(obstacle.errors[0].message).toBe('Line 1: The file has no column "price". Add it.');
  await engine.close();
});

test('a column in which most cells are bad still puts its header in doubt', async () => {
  const rows = goodRows(9).map((cells, n) => (n < 7 ? cells.with(7, `Ada ${n}`) : cells));
  expect(await outputsOf([RENAMED, ...rows])).toBe('held');
});
