// Pre-flight, the checker, `translate --rows` and file drops give one verdict, cell for cell.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { preflight } from '../../src/imports/index.js';
import { stringify } from '../../src/json/json.js';
import { describeInBrowser } from '../support/browser.js';
import { driftgate } from '../support/cli.js';
import { byMessage, messageOf, startDrop } from '../support/drop.js';
import { scratch } from '../support/scratch.js';
import { workbook } from '../support/workbook.js';

const ORDERS = {
  id: 'orders.v1',
  shiprtcl: '0.1+driftgate',
  schema: {
    type: 'object',
    required: ['sku', 'price'],
    properties: {
      sku: { type: 'string' },
      price: { type: 'number' },
      quantity: { type: 'integer', minimum: 0 },
      currency: { enum: ['EUR', 'USD'] },
      shipped: { type: 'string', format: 'date' },
      paid: { type: 'boolean' },
      note: { type: 'string' },
    },
  },
};
const NAMES = Object.keys(ORDERS.schema.properties);
const CASTS = { price: 'number', quantity: 'integer', paid: 'boolean' };
const FIELDS = NAMES.map((name) => ({ to: `/${name}`, from: `/${name}`, cast: CASTS[name] }));

/** Mostly the first kind of cell, so that many rows pass. */
const mostly = (usual, odd) => fc.oneof({ weight: 7, arbitrary: fc.constantFrom(...usual) }, fc.constantFrom(...odd));
const row = fc.tuple(
  mostly([...'ABCDEFGHIJKLMNOPQRST', '007', ' x ', '=1+1'], ['', '#N/A', '4.00638E+12', 'Subtotal']),
  mostly(
    ['1', '2.5', '19.90', '1,250.00', '(30.00)', '5.00-', '$4.50', 1.234],
    ['', '1.250', '2,5', '€3', 'n/a', '9007199254740993'],
  ),
  mostly(['1', '20', '', 3], ['-3', '1,000', 'many']),
  mostly(['EUR', 'usd', ''], ['Euro', ' eur']),
  mostly(
    ['2026-01-31', '13/02/2026', '2 Mar 2026', '', { date: 46000 }],
    ['2026-02-30', '01/02/2026', 'tomorrow', '46083', '19/01/26'],
  ),
  mostly(['yes', 'FALSE', ''], ['maybe']),
  mostly(['', 'a, "b"', 'two\nlines', 'é', '01/02/2026'], ['#REF!']),
);
const files = fc.record({
  title: fc.constantFrom([], [['Orders'], []]),
  spell: fc.constantFrom(
    (name) => name,
    (name) => name.toUpperCase(),
    (name) => `${name} `,
  ),
  rows: fc.array(
    fc.oneof(
      { weight: 12, arbitrary: row },
      fc.constant([]),
      row.map((cells) => [...cells, 'extra']),
    ),
    { minLength: 3, maxLength: 14, size: 'max' },
  ),
  delimiter: fc.constantFrom(',', ';', '\t', null),
});

function save({ title, spell, rows, delimiter }, number) {
  // Each file has keys of its own, and ends with a row that passes.
  const own = (cells) => cells.map((cell, at) => (at === 0 && /^[A-Z]$/.test(cell) ? cell + number : cell));
  const all = [...title, NAMES.map(spell), ...rows.map(own), [`last${number}`, '1']];
  if (delimiter === null)
    return Buffer.from(workbook(all.map((cells) => cells.map((cell) => (cell === '' ? null : cell)))));
  const write = (cell) => (cell.date ? '2025-12-09' : /[",;\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return Buffer.from(all.map((cells) => `${cells.map(write).join(delimiter)}\r\n`).join(''));
}

const place = (line, column) => (column ? `Line ${line}, column "${column}": ` : `Line ${line}: `);
const messagesOf = (rows) => rows.flatMap(({ errors }) => errors.map(({ message }) => message));
const sorted = (json) =>
  JSON.stringify(
    json
      .slice(1, -1)
      .split(/,(?="[a-z]+":)/)
      .sort(),
  );

describeInBrowser('the four readers', (newPage) => {
  test('agree on generated files, with a rule and at first contact', { timeout: 300_000 }, async () => {
    const bodies = fc.sample(files, { seed: 14, numRuns: 30 }).map(save);
    const names = bodies.map((_, at) => `${at}.csv`);
    // Each file also goes to a source of its own, which has no rule yet.
    const source = { verify: 'none', rows: true, routes: [{ contract: ORDERS.id, to: 'app' }] };
    const sources = Object.fromEntries(names.map((_, at) => [`new${at}`, { ...source, key: ['sku'] }]));
    const drop = await startDrop({ contracts: [ORDERS], config: { sources: { shop: source, ...sources } } });
    const sample = { body: JSON.stringify(Object.fromEntries(NAMES.map((name) => [name, '1']))) };
    const { data: rule } = await drop.api('/api/rules', { contract: ORDERS.id, scope: 'shop', sample, fields: FIELDS });
    const { data: envelope } = await drop.api('/api/import-contracts', {
      contract: ORDERS.id,
      scope: 'shop',
      uniqueKey: ['SKU'],
    });
    const keys = await (await fetch(`${drop.url}/.well-known/jwks.json`)).json();
    const document = { shiprtcl: '0.1', contract: ORDERS.id, source: rule.source, shape: rule.shape, fields: FIELDS };
    const cwd = scratch({
      'contract.json': ORDERS,
      'rule.json': document,
      ...Object.fromEntries(names.map((name, at) => [name, bodies[at]])),
    });

    const translate = async (...args) => {
      const flags = '--rows --key sku --json --contract contract.json'.split(' ');
      const { stdout, stderr } = await driftgate(['translate', ...args, ...flags], { cwd });
      expect(stderr).toBe('');
      return stdout
        .trim()
        .split('\n')
        .map((text) => ({ ...JSON.parse(text), text }));
    };
    const translated = await translate(...names, '--rules', 'rule.json');
    writeFileSync(join(cwd, 'checker.html'), (await drop.api('/api/import-contracts/checker', { envelope })).text);
    const page = await newPage();
    await page.goto(pathToFileURL(join(cwd, 'checker.html')).href);
    const seen = { passed: 0, codes: new Set() };

    for (const [at, name] of names.entries()) {
      const outputs = [];
      const report = await preflight(bodies[at], envelope, keys, {
        onRow: ({ output }) => output && outputs.push(sorted(stringify(output))),
      });
      const problems = report.problems.map(({ line, column, message }) => place(line, column) + message);
      seen.passed += outputs.length;
      for (const { code } of report.problems) seen.codes.add(code);

      const withNoRule = at % 3 === 0 ? [await translate(name)] : [];
      for (const own of [translated.filter(({ file }) => file === name), ...withNoRule]) {
        expect(messagesOf(own), name).toEqual(problems);
        expect(
          own.flatMap(({ output, text }) => (output ? sorted(/"output":(.*)}$/.exec(text)[1]) : [])),
          name,
        ).toEqual(outputs);
      }

      for (const source of ['shop', `new${at}`]) {
        const { id } = (await drop.send(bodies[at], { source, headers: { 'content-type': 'text/csv' } })).data;
        if ((await drop.finished(id)).mayCorrect) await drop.api(`/api/files/${id}/decision`, { as: 'new' });
        await drop.finished(id, 'split');
        expect(messagesOf((await drop.api(`/api/files/${id}/refused`)).data.items), name).toEqual(problems);
        const delivered = drop.receiver.accepted.filter((request) => messageOf(request).startsWith(id));
        expect(
          delivered.sort(byMessage).map(({ body }) => sorted(body)),
          name,
        ).toEqual(outputs);
      }

      await page.setInputFiles('input[type=file]', join(cwd, name));
      await page.getByText(`${name} ${report.ok ? 'is ready to send' : 'needs changes'}`).waitFor();
      if (report.ok) continue;
      const [download] = await Promise.all([
        page.waitForEvent('download'),
        page.getByText('Download the problems').click(),
      ]);
      const shown = parse(readFileSync(await download.path()), { bom: true, columns: true });
      expect(
        shown.map(({ line, column, message }) => place(line, column) + message),
        name,
      ).toEqual(problems);
    }
    expect(seen.passed).toBeGreaterThan(80);
    expect([...seen.codes]).toEqual(
      expect.arrayContaining(['invalid_date', 'duplicate_key', 'spreadsheet_error', 'row_too_wide', 'required']),
    );
  });
});
