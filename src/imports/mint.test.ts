import { expect, test } from 'vitest';
import { check, envelopeFor, KEYS, rowOf, STOCK } from '../../test/support/import-contract.js';
import { mint } from './index.js';

const PEOPLE = rowOf({ name: 'string', email: 'string', born: 'string', quantity: 'integer' }, ['name']);

test('a sample gives the profile, and none of its cells', async () => {
  const sample =
    'Report for Zebra Ltd\n\nNAME;Qty;E-Mail;Born;Diagnosis\nJo Invented;4711;jo@example.test;31.01.1980;gout\n';
  const { envelope, notes } = await mint(PEOPLE, KEYS.privateKey, { sample });
  expect(envelope.contract.profile).toMatchObject({
    fingerprint: expect.stringMatching(/^sr1:sha256:/),
    headerRow: 3,
    mapping: { NAME: 'name', Qty: 'quantity', 'E-Mail': 'email', Born: 'born' },
    recipe: { dateColumns: ['born'] },
  });
  expect(JSON.stringify(envelope.contract)).not.toMatch(/Zebra|Invented|\b4711\b|example|\b1980\b|gout|Diagnosis/);
  expect(notes).toContain('quantity is read from "Qty".');
});

test('a sample with no header is refused, and its cells are not repeated', async () => {
  const error = await envelopeFor(PEOPLE, { sample: 'Jo Invented,jo@example.test\nKim,k@example.test\n' }).catch(
    (e) => e,
  );
  expect(error.code).toBe('invalid_sample');
  expect(error.message).not.toMatch(/Invented|example/);
});

test('a header that is only alike is left to a person', async () => {
  const { envelope, notes } = await mint(STOCK, KEYS.privateKey, { sample: 'sku,qtyy\nA,1\n' });
  expect(envelope.contract.profile.mapping).toEqual({ sku: 'sku' });
  expect(notes.join()).toMatch(/--map "qtyy=qty".*The sample itself does not pass/);
  expect((await check('sku,qtyy\nA,1\n', STOCK, { mapping: { qtyy: 'qty' } })).outputs).toEqual([{ sku: 'A', qty: 1 }]);
});

test("a rule's conversions run, and minting lists the values that it brings", async () => {
  const contract = rowOf({ cents: 'integer', state: { enum: ['open', 'done'] }, from: 'string' }, [
    'cents',
    'state',
    'from',
  ]);
  const fields = [
    { to: '/cents', from: '/Betrag', cast: 'integer', scale: 100 },
    { to: '/state', from: '/Status', enum: { O: 'open', E: 'done' }, default: 'open' },
    { to: '/from', const: 'berlin' },
  ];
  const { envelope, notes } = await mint(contract, KEYS.privateKey, { rule: { fields } });
  expect(envelope.contract.policy.requiredColumns).toEqual(['cents']);
  expect(notes).toContain(`state includes the rule's enum: {"O":"open","E":"done"}`);
  expect(notes).toContain(`from includes the rule's const: "berlin"`);

  const file = 'Betrag;Status\n19,99;e\n0,126;\n1;X\n';
  expect(await check(file, contract, { rule: { fields } })).toMatchObject({
    outputs: [
      { cents: 1999, state: 'done', from: 'berlin' },
      { cents: 13, state: 'open', from: 'berlin' },
    ],
    found: ['4 Status invalid_option'],
  });
  expect((await check(file, contract, { rule: { fields, inferredCasts: ['/cents'] } })).found[0]).toBe(
    '3 Betrag invalid_integer',
  );
  expect((await check('cents\n1999\n', contract, { rule: { fields } })).found).toContain('1 Betrag missing_column');
});

test("the catalog's name stands in for the profile's, unless the sample had it for something else", async () => {
  const contract = rowOf({ id: 'string', amount: 'number' }, ['amount']);
  const mapping = { Net: 'amount' };
  expect((await check('id,amount\na,119\n', contract, { mapping })).outputs).toEqual([{ id: 'a', amount: 119 }]);
  const options = { mapping, sample: 'id,Net,Amount\na,100,119\n' };
  expect((await check(options.sample, contract, options)).outputs).toEqual([{ id: 'a', amount: 100 }]);
  expect((await check('id,Amount\na,119\n', contract, options)).found).toEqual(['1 Net missing_column']);
});

test.each([
  ['not_a_row_contract', rowOf({ rows: { type: 'array', items: STOCK.schema } }), {}],
  ['not_a_row_contract', rowOf({ id: 'string', tags: 'array' }, ['tags']), {}],
  ['not_a_row_rule', STOCK, { rule: { fields: [{ to: '/sku', from: '/item/sku' }] } }],
  ['unknown_column', STOCK, { uniqueKey: ['id'] }],
  ['unknown_column', STOCK, { mapping: { Count: 'count' } }],
  ['invalid_argument', STOCK, { maxRows: 0 }],
  ['invalid_argument', STOCK, { expiresAt: '01/02/2027' }],
  ['invalid_argument', STOCK, { expiresAt: '2027-02-30' }],
  ['invalid_argument', STOCK, { table: { dateFormat: 'DD.MM' } }],
  ['invalid_argument', STOCK, { table: { encoding: 'latin1' }, encodings: ['utf-8'] }],
])('minting refuses with %s (%#)', async (code, contract, options) => {
  await expect(envelopeFor(contract, options)).rejects.toMatchObject({ code });
});

test('minting needs a whole private key', async () => {
  await expect(mint(STOCK, KEYS.publicKey)).rejects.toMatchObject({ code: 'invalid_key' });
  await expect(mint(STOCK, { ...KEYS.privateKey, x: 'AAAA' })).rejects.toMatchObject({ code: 'invalid_key' });
});
