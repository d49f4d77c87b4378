import { z } from 'zod';
import { checkContract } from '../contract/contract.js';
import { tableOptionsSchema } from '../formats/table/options.js';
import { DriftgateError } from '../json/error.js';
import { checkFields } from '../mapping/fields.js';
import { checkShape, contractSchema, ENGINE, type Envelope, envelopeSchema, type ImportContract } from './envelope.js';
import { checkContentAddress, checkSignature, readPublicKeys } from './keys.js';
import { type Plan, planOf } from './plan.js';

/** What `verifyContract` gives, and the only thing that files are read against. */
export interface VerifiedContract {
  readonly contract: ImportContract;
  readonly plan: Plan;
}

export interface VerifyOptions {
  /** The time against which expiry is judged. */
  readonly now?: Date;
}

const outlineSchema = envelopeSchema.extend({ contract: z.looseObject({}) });
const names = z.array(z.string()).optional();
const recipeSchema = z.strictObject({
  fields: z.array(z.unknown()).optional(),
  rounded: names,
  table: tableOptionsSchema.optional(),
  dateColumns: names,
  ignoredHeaders: names,
});

/**
 * Steps 1 and 2 of a pre-flight: the content address, the signature, the expiry and the engine pins, in that order.
 * `publicKey` is a JWK or a JWKS, and nothing else is trusted. Throws a `DriftgateError` with a code for each cause.
 */
export async function verifyContract(
  envelope: unknown,
  publicKey: unknown,
  { now }: VerifyOptions = {},
): Promise<VerifiedContract> {
  const sealed = readEnvelope(envelope);
  await checkSignature(sealed, await readPublicKeys(publicKey));
  return admit(sealed.contract, now);
}

/** A receiver's own copy, whose signature is checked once the receiver's key is at hand. */
export interface OwnContract extends VerifiedContract {
  readonly envelope: Envelope;
}

/** All of `verifyContract` but the signature. */
export function openOwnContract(envelope: unknown, { now }: VerifyOptions = {}): OwnContract {
  const sealed = readEnvelope(envelope);
  return { ...admit(sealed.contract, now), envelope: sealed };
}

function readEnvelope(envelope: unknown): Envelope {
  const notAnEnvelope = 'This is not a signed import contract. `driftgate import-contract mint` makes one.';
  checkShape(outlineSchema, envelope, 'invalid_envelope', notAnEnvelope);
  // A copy, so that what is used later is what was verified.
  const sealed = structuredClone(envelope as Envelope);
  checkContentAddress(sealed.contract);
  return sealed;
}

function admit(contract: ImportContract, now: Date | undefined): VerifiedContract {
  if (contract.contractVersion !== 1) {
    const message = 'The contract is not of version 1, the only one that this release reads. Upgrade Driftgate.';
    throw new DriftgateError('unsupported_contract_version', message);
  }
  checkExpiry(contract, now);
  checkEngine(contract);
  return { contract, plan: checkDocument(contract) };
}

export function checkExpiry({ expiresAt }: ImportContract, now: Date = new Date()): void {
  if (expiresAt !== undefined && Date.parse(expiresAt) <= now.getTime()) {
    throw new DriftgateError('contract_expired', `The contract expired at ${expiresAt}. Ask the issuer for a new one.`);
  }
}

function checkEngine({ engine }: ImportContract): void {
  for (const part of ['matcher', 'transform'] as const) {
    if (engine?.[part] === ENGINE[part]) continue;
    throw new DriftgateError(
      'engine_mismatch',
      `The contract pins the ${part} engine ${JSON.stringify(engine?.[part])}, and this release has "${ENGINE[part]}", ` +
        "so the results could differ. Use the issuer's release of Driftgate, or ask them for a new contract.",
    );
  }
}

/** Checks that a document is one that this engine can run, and works out how. */
export function checkDocument(contract: ImportContract): Plan {
  const unusable = 'The import contract has members that cannot be used. Correct them, and mint it again.';
  checkShape(contractSchema, contract, 'invalid_import_contract', unusable);
  const { catalog, profile: { recipe = {} } = {} } = contract;
  checkShape(recipeSchema, recipe, 'invalid_import_contract', unusable);
  checkContract({ id: catalog.id, schema: catalog.schema, ...(catalog.shiprtcl && { shiprtcl: catalog.shiprtcl }) });
  checkFields(recipe.fields ?? [], { extensions: true });
  return planOf(contract);
}
