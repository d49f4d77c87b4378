import { readFileSync } from 'node:fs';
import { readPublicKeys } from '../imports/keys.js';
import { verifyContract } from '../imports/verify.js';

const TEMPLATE = new URL('../../dist/checker/checker.html', import.meta.url);
const EMPTY_BUNDLE = '<script type="application/json" id="bundle"></script>';

/** The offline checker for one import contract, as one HTML file. It throws as `verifyContract` does. */
export async function checkerPage(envelope: unknown, publicKey: unknown): Promise<string> {
  const { contract } = await verifyContract(envelope, publicKey);
  const key = (await readPublicKeys(publicKey)).find(({ kid }) => kid === contract.issuer.keyId);
  // With no `<` in it, nothing in the contract can end the element.
  const bundle = JSON.stringify({ envelope, key }).replaceAll('<', '\\u003c');
  return readFileSync(TEMPLATE, 'utf8').replace(EMPTY_BUNDLE, () => EMPTY_BUNDLE.replace('><', () => `>${bundle}<`));
}
