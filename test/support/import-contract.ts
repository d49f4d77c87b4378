import { generateKeys, mint, preflight } from '../../src/imports/index.js';

export const KEYS = await generateKeys();

export const STOCK = {
  id: 'stock.v1',
  schema: {
    type: 'object',
    required: ['sku', 'qty'],
    properties: { sku: { type: 'string' }, qty: { type: 'integer', minimum: 0 } },
  },
};

/** A contract for a row with these members. A type's name stands for its schema. */
export function rowOf(members, required = []) {
  const properties = Object.entries(members).map(([name, type]) => [name, typeof type === 'string' ? { type } : type]);
  return { id: 'row.v1', schema: { type: 'object', required, properties: Object.fromEntries(properties) } };
}

export async function envelopeFor(contract, options) {
  return (await mint(contract, KEYS.privateKey, options)).envelope;
}

/** Mints and checks. The report gains `outputs`, and `found`: each problem as `line column code`. */
export async function check(file, contract = STOCK, mintOptions = {}, options = {}) {
  const outputs = [];
  const onRow = ({ output }) => output && outputs.push(output);
  const report = await preflight(file, await envelopeFor(contract, mintOptions), KEYS.publicKey, { ...options, onRow });
  return { ...report, outputs, found: report.problems.map(({ line, column, code }) => `${line} ${column} ${code}`) };
}
