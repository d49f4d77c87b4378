// The entry point `driftgate/imports`. Nothing that it loads is Node's own, so it runs in a browser too.
export { toSafeCsv } from '../formats/table/safe-csv.js';
export type { TableSource } from '../formats/table/text-table.js';
export { DriftgateError } from '../json/error.js';
export type { Catalog, Envelope, ImportContract, Profile, Recipe } from './envelope.js';
export { generateKeys, type KeyPair, type PrivateKey, type PublicKey } from './keys.js';
export { type Minted, type MintOptions, mint } from './mint.js';
export { checkFile, type PreflightOptions, preflight } from './preflight.js';
export type { RowRule } from './profile.js';
export { type ImportFile, type ImportRow, type ReadOptions, readImport } from './read.js';
export type { ImportProblem, Report } from './report.js';
export { type VerifiedContract, type VerifyOptions, verifyContract } from './verify.js';
