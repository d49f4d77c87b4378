import { createHash, createHmac, createPrivateKey, createPublicKey, sign, verify } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { envelopeFor, KEYS, STOCK } from '../../test/support/import-contract.js';
import { generateKeys, preflight, readImport, verifyContract } from './index.js';
import { seal } from './keys.js';

const stranger = await generateKeys();
const envelope = await envelopeFor(STOCK, {
  sample: 'SKU,Qty\nA,1\n',
  uniqueKey: ['sku', 'qty'],
  maxRows: 10,
  expiresAt: '2999-01-01',
});

// RFC 8785 for documents such as these, written apart from the product's.
const canonical = (value) =>
  JSON.stringify(value, (_, member) =>
    member?.constructor === Object
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );
const addressOf = ({ id, ...document }) => `sha256:${createHash('sha256').update(canonical(document)).digest('hex')}`;
const encode = (header) => Buffer.from(JSON.stringify(header)).toString('base64url');
const HEADER = { alg: 'ES256', b64: false, crit: ['b64'], kid: envelope.keyId };

const es256 = (jwk) => (input) =>
  sign('sha256', Buffer.from(input), { key: createPrivateKey({ key: jwk, format: 'jwk' }), dsaEncoding: 'ieee-p1363' });
function signedWith(header, signer) {
  const signature = signer(`${encode(header)}.${canonical(envelope.contract)}`).toString('base64url');
  return { ...envelope, signature: { protected: encode(header), signature } };
}
const reissued = ({ id, ...document }, changes) => seal({ ...document, ...changes }, KEYS.privateKey);
const refusalOf = (changed, key = KEYS.publicKey) => verifyContract(changed, key).then(undefined, (error) => error);

test('bare node:crypto confirms the content address, the thumbprint and the signature', () => {
  const { contract, signature, keyId } = envelope;
  const { crv, kty, x, y } = KEYS.publicKey;
  expect(contract.id).toBe(addressOf(contract));
  expect(keyId).toBe(createHash('sha256').update(JSON.stringify({ crv, kty, x, y })).digest('base64url'));
  expect(JSON.parse(Buffer.from(signature.protected, 'base64url'))).toEqual(HEADER);
  const key = { key: createPublicKey({ key: KEYS.publicKey, format: 'jwk' }), dsaEncoding: 'ieee-p1363' };
  const input = Buffer.from(`${signature.protected}.${canonical(contract)}`);
  expect(verify('sha256', input, key, Buffer.from(signature.signature, 'base64url'))).toBe(true);
});

test('it verifies when signed by node:crypto, with its members in any order, and by a key in a set', async () => {
  const reordered = JSON.parse(canonical(signedWith(HEADER, es256(KEYS.privateKey))));
  const keys = [{ kty: 'RSA' }, stranger.publicKey, KEYS.publicKey];
  expect((await verifyContract(reordered, { keys })).contract).toEqual(envelope.contract);
});

test('a change to any value in the contract is refused, also with the address made to fit', async () => {
  const leaves = (value, path) =>
    typeof value === 'object' ? Object.keys(value).flatMap((key) => leaves(value[key], [...path, key])) : [path];
  const paths = leaves(envelope.contract, []);
  expect(new Set(paths.map(([member]) => member)).size).toBe(11);
  for (const path of paths) {
    const contract = structuredClone(envelope.contract);
    path.slice(0, -1).reduce((holder, key) => holder[key], contract)[path.at(-1)] += 1;
    expect((await refusalOf({ ...envelope, contract })).code).toBe('content_address_mismatch');
    if (path[0] === 'id') continue;
    const readdressed = { ...envelope, contract: { ...contract, id: addressOf(contract) } };
    expect((await refusalOf(readdressed)).code).toBe(path.includes('keyId') ? 'key_id_mismatch' : 'signature_mismatch');
  }
});

test('each cause has its own code and message', async () => {
  const { contract, signature } = envelope;
  const hmac = (input) => createHmac('sha256', JSON.stringify(KEYS.publicKey)).update(input).digest();
  const cases = [
    ['invalid_envelope', /not a signed import contract/, { contract }],
    ['invalid_envelope', /not a signed import contract/, { ...envelope, jwk: stranger.publicKey }],
    ['invalid_key', /not a P-256 key/, envelope, { kty: 'oct', k: 'AA' }],
    ['content_address_mismatch', /not the hash/, { ...envelope, contract: { ...contract, title: 'Other' } }],
    ['key_id_mismatch', /same key/, { ...envelope, keyId: stranger.publicKey.kid }],
    ['untrusted_key', /another key/, envelope, stranger.publicKey],
    ['untrusted_key', /another key/, envelope, { ...stranger.publicKey, kid: envelope.keyId }],
    ['unsupported_algorithm', /not ES256/, signedWith({ ...HEADER, alg: 'none' }, () => Buffer.of())],
    ['unsupported_algorithm', /not ES256/, signedWith({ ...HEADER, alg: 'HS256' }, hmac)],
    ['invalid_signature_header', /cannot be read/, { ...envelope, signature: { ...signature, protected: 'AAAA' } }],
    ['invalid_signature_header', /unencoded/, signedWith({ alg: 'ES256' }, es256(KEYS.privateKey))],
    ['signature_mismatch', /does not match/, { ...envelope, signature: { ...signature, signature: 'AAAA' } }],
    [
      'signature_mismatch',
      /does not match/,
      signedWith({ ...HEADER, jwk: stranger.publicKey }, es256(stranger.privateKey)),
    ],
    ['unsupported_contract_version', /version 1/, await reissued(contract, { contractVersion: 2 })],
    ['contract_expired', /expired at 2020-01-01/, await reissued(contract, { expiresAt: '2020-01-01T00:00:00Z' })],
    [
      'engine_mismatch',
      /matcher engine "m\/9"/,
      await reissued(contract, { engine: { ...contract.engine, matcher: 'm/9' } }),
    ],
    [
      'engine_mismatch',
      /transform engine "t\/9"/,
      await reissued(contract, { engine: { ...contract.engine, transform: 't/9' } }),
    ],
    ['invalid_import_contract', /cannot be used/, await reissued(contract, { expiresAt: 'soon' })],
  ];
  for (const [code, message, changed, key] of cases) {
    expect(await refusalOf(changed, key)).toMatchObject({ code, message: expect.stringMatching(message) });
  }
});

test('the steps come in the order of the specification', async () => {
  const stale = await reissued(envelope.contract, { expiresAt: '2020-01-01T00:00:00Z', engine: {} });
  const changed = { ...stale, contract: { ...stale.contract, title: 'Other' } };
  expect((await refusalOf(changed, stranger.publicKey)).code).toBe('content_address_mismatch');
  expect((await refusalOf(stale, stranger.publicKey)).code).toBe('untrusted_key');
  expect((await refusalOf(stale)).code).toBe('contract_expired');
});

test('no file is even opened for a contract that does not verify, or that has expired since', async () => {
  const file = vi.fn();
  await expect(preflight(file, envelope, stranger.publicKey)).rejects.toMatchObject({ code: 'untrusted_key' });
  const verified = await verifyContract(envelope, KEYS.publicKey);
  expect(() => readImport(verified, file, { now: new Date('2999-01-01') })).toThrow(/expired/);
  expect(file).not.toHaveBeenCalled();
});
