import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { envelopeSchema } from './envelope.js';
import { generateKeys, mint } from './index.js';

const schema = z.toJSONSchema(envelopeSchema);

test('the published schema is the one that the code checks with (`vitest -u` writes it anew)', async () => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(
    '../../schemas/import-contract.v1.schema.json',
  );
});

test('another validator accepts what is minted, and refuses what the specification does not allow', async () => {
  const validate = new Ajv2020({ validateFormats: false }).compile(schema);
  const contract = { id: 'stock.v1', schema: { properties: { sku: { type: 'string' }, bin: { type: 'string' } } } };
  const { privateKey } = await generateKeys();
  const everything = { sample: 'SKU,Bin\nA,1\n', uniqueKey: ['sku', 'bin'], maxRows: 5, encodings: ['utf8'] };

  for (const options of [{}, { ...everything, expiresAt: '2999-01-01' }]) {
    const { envelope } = await mint(contract, privateKey, options);
    expect(validate(envelope)).toBe(true);
    expect(validate({ ...envelope, keyId: undefined })).toBe(false);
    expect(validate({ ...envelope, contract: { ...envelope.contract, contractVersion: 2 } })).toBe(false);
  }
});
