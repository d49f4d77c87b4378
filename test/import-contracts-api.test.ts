import { expect, test } from 'vitest';
import { generateKeys, mint, preflight, verifyContract } from '../src/imports/index.js';
import { describeEachDatabase } from './support/databases.js';
import { startGateway } from './support/gateway.js';
import { envelopeFor, KEYS, STOCK } from './support/import-contract.js';

const keysOf = async ({ url }) => (await fetch(`${url}/.well-known/jwks.json`)).json();
const mintAt = (gateway, options) => gateway.api('/api/import-contracts', { contract: STOCK.id, ...options });

describeEachDatabase((create) => {
  test('the signing key needs no set-up, is served without its private part, and outlasts a restart', async () => {
    const gateway = await startGateway({ contracts: [STOCK], env: (await create()).env });
    const { data: envelope } = await mintAt(gateway, { maxRows: 5, expires: '1h' });
    await gateway.stop();
    await gateway.start();
    const keys = await keysOf(gateway);
    expect(Object.keys(keys.keys[0]).sort()).toEqual(['alg', 'crv', 'kid', 'kty', 'use', 'x', 'y']);
    expect((await verifyContract(envelope, keys)).contract.policy.maxRows).toBe(5);
    expect(await gateway.events('import-contract.minted')).toMatchObject([{ data: { id: envelope.contract.id } }]);
  });
});

test('a configured key is used, and one that cannot sign stops start-up', async () => {
  const withKey = (key) =>
    startGateway({ files: { 'key.json': key }, config: { importContracts: { key: 'key.json' } } });
  expect(await keysOf(await withKey(KEYS.privateKey))).toEqual({ keys: [KEYS.publicKey] });
  await expect(withKey(KEYS.publicKey)).rejects.toThrow(/importContracts\.key/);
});

test("the profile comes from the scope's active rule and its source's formats", async () => {
  const gateway = await startGateway({
    contracts: [STOCK],
    source: { rows: true, table: { numberFormat: '1.234,56' } },
  });
  const fields = [
    { to: '/sku', from: '/Artikel', enum: { alt: 'neu' } },
    { to: '/qty', from: '/Dutzend', cast: 'integer', scale: 12 },
  ];
  const shape = ['', '/Artikel', '/Dutzend'].map((path) => ({ path, types: [path ? 'STR' : 'OBJ'] }));
  expect((await gateway.api('/api/rules', { contract: STOCK.id, scope: 'shop', shape, fields })).error).toBeUndefined();

  const { data: envelope, text } = await mintAt(gateway, { scope: 'shop' });
  expect(JSON.parse(text).notes).toContain(`sku includes the rule's enum: {"alt":"neu"}`);
  const outputs = [];
  await preflight('Artikel;Dutzend\nalt;1.000\n', envelope, await keysOf(gateway), {
    onRow: (row) => outputs.push(row.output),
  });
  expect(outputs).toEqual([{ sku: 'neu', qty: 12_000 }]);
});

test("the checker is given for the gateway's own contracts, and mistakes are refused by name", async () => {
  const gateway = await startGateway({ contracts: [STOCK] });
  const checkerOf = (envelope) => gateway.api('/api/import-contracts/checker', { envelope });
  const { data: envelope } = await mintAt(gateway);
  const { text, headers } = await checkerOf(envelope);
  expect(headers.get('content-type')).toBe('text/html; charset=utf-8');
  expect(text).toMatch(/^<!doctype html>/);
  expect(text).toContain(envelope.contract.id);

  const refusals = await Promise.all([
    checkerOf(await envelopeFor(STOCK)),
    mintAt(gateway, { contract: 'other.v1' }),
    mintAt(gateway, { scope: 'other' }),
    mintAt(gateway, { expires: 'soon' }),
    mintAt(gateway, { uniqueKey: ['id'] }),
  ]);
  expect(refusals.map(({ status, error }) => `${status} ${error.code}`)).toEqual([
    '400 untrusted_key',
    '404 contract_not_found',
    '404 scope_not_found',
    '400 invalid_argument',
    '400 unknown_column',
  ]);
  expect((await fetch(`${gateway.url}/api/import-contracts`, { method: 'POST' })).status).toBe(401);
});

test("minting takes the source's key, and refuses what the gateway would contradict", async () => {
  const gateway = await startGateway({
    contracts: [STOCK],
    source: { rows: true, key: ['SKU'], table: { numberFormat: '1.234,56' } },
  });
  expect((await mintAt(gateway)).data.contract.catalog.uniqueKey).toEqual(['sku']);
  expect((await mintAt(gateway, { uniqueKey: ['qty'] })).error.message).toMatch(/another key/);
  expect((await mintAt(gateway, { table: { numberFormat: '1,234.56' } })).error.message).toMatch(
    /another table.numberFormat/,
  );
});

test("a source's import contract must have the gateway's own signature", async () => {
  const envelope = await envelopeFor(STOCK);
  const startWith = (document) =>
    startGateway({
      contracts: [STOCK],
      files: { 'key.json': KEYS.privateKey, 'import.json': document },
      source: { importContract: 'import.json' },
      config: { importContracts: { key: 'key.json' } },
    });
  await startWith(envelope);
  const { contract } = await envelopeFor(STOCK, { maxRows: 5 });
  await expect(startWith({ ...envelope, contract })).rejects.toThrow(/sources\.shop\.importContract: .*signature/);
  await expect(startWith((await mint(STOCK, (await generateKeys()).privateKey)).envelope)).rejects.toThrow(
    /sources\.shop\.importContract/,
  );
});
