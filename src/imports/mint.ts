import { z } from 'zod';
import { type Contract, checkContract, plainSchema, typesOf } from '../contract/contract.js';
import { MAX_ROWS } from '../formats/table/limits.js';
import { foldHeader } from '../formats/table/names.js';
import { tableOptionsSchema } from '../formats/table/options.js';
import { encodingNamed, type TableSource } from '../formats/table/text-table.js';
import { DriftgateError } from '../json/error.js';
import { stringify } from '../json/json.js';
import { checkFields, type Field } from '../mapping/fields.js';
import { type Column, columnsOf, headerOf, isWrittenBy, keyOf, namesOf } from '../rows/columns.js';
import { checkShape, ENGINE, type Envelope, type ImportContract } from './envelope.js';
import { readKeyPair, seal } from './keys.js';
import { planOf } from './plan.js';
import { checkFile } from './preflight.js';
import { type Decisions, givenDecisions, learnFromSample, type ProfileOptions, profileOf } from './profile.js';
import { summarize } from './report.js';
import { checkDocument, type VerifiedContract } from './verify.js';

export interface MintOptions extends ProfileOptions {
  /** A file as the partner sends them. Only its headers are used, and which columns hold dates. */
  readonly sample?: TableSource;
  /** By default the schema's title, or else the contract's id. */
  readonly title?: string;
  /** The receiver's name, as the partner should see it. */
  readonly issuer?: string;
  /** The columns whose values together may occur only once in a file. */
  readonly uniqueKey?: readonly string[];
  /** Joins the parts of a composite key. `|` by default. */
  readonly keySeparator?: string;
  readonly maxRows?: number;
  readonly encodings?: readonly string[];
  /** A date, or an RFC 3339 time. */
  readonly expiresAt?: Date | string;
}

export interface Minted {
  readonly envelope: Envelope;
  /** What the person who mints should look at: each mapped header, and every value that a rule brought in. */
  readonly notes: readonly string[];
}

const optionsSchema = z.object({
  maxRows: z.int().min(1).max(MAX_ROWS).optional(),
  expiresAt: z
    .union([z.date(), z.iso.date(), z.iso.datetime({ offset: true })], {
      error: 'must be a date such as 2027-06-30, or a time with its offset such as 2027-06-30T17:00:00Z',
    })
    .optional(),
  table: tableOptionsSchema.optional(),
});

/** Signs an import contract for a contract that describes one row. `privateKey` is a JWK. */
export async function mint(rowContract: Contract, privateKey: unknown, options: MintOptions = {}): Promise<Minted> {
  checkShape(optionsSchema, options, 'invalid_argument', 'The import contract cannot be minted with these settings.');
  checkEncodings(options);
  if (options.rule) checkFields(options.rule.fields, { extensions: true });
  const contract = checkContract(rowContract);
  const columns = rowColumns(contract);
  const key = (await readKeyPair(privateKey)).privateKey;
  const draft = (decisions: Decisions, uniqueKey?: readonly string[]): ImportContract =>
    draftOf(contract, columns, decisions, key.kid, { ...options, uniqueKey });

  const given = givenDecisions(columns, options);
  const learnt =
    options.sample === undefined
      ? undefined
      : learnFromSample(given, planOf(draft(given)), options.sample, options.table);
  const { id: _, ...document } = draft(learnt ?? given, options.uniqueKey);
  const envelope = await seal(document, key);
  const minted = { contract: envelope.contract, plan: checkDocument(envelope.contract) };
  const notes = [...notesOn(minted.contract), ...(learnt?.notes ?? []), ...notesOnSample(minted, options.sample)];
  return { envelope, notes };
}

/** A sample that fails its own contract often shows a setting that is missing or wrong. */
function notesOnSample(minted: VerifiedContract, sample: TableSource | undefined): string[] {
  const report = sample === undefined ? undefined : checkFile(minted, sample, { now: new Date(0) });
  return report?.ok === false ? [`The sample itself does not pass: ${summarize(report)} Run preflight on it.`] : [];
}

function checkEncodings({ encodings = [], table: { encoding } = {} }: MintOptions): void {
  if (!encoding || encodings.length === 0 || encodings.map(encodingNamed).includes(encodingNamed(encoding))) return;
  throw new DriftgateError('invalid_argument', 'The declared encoding is not among the accepted ones. Add it to them.');
}

function rowColumns(contract: Contract): Column[] {
  const [id, schema] = [contract.id, plainSchema(contract)];
  const columns = columnsOf(schema);
  const refuse = (cause: string): DriftgateError =>
    new DriftgateError('not_a_row_contract', `Contract ${id} ${cause}. Use one that describes one row of the file.`);
  if (columns.length === 0 || (schema.type && !typesOf(schema).includes('object'))) {
    throw refuse('is not an object with members that cells can fill');
  }
  if (new Set(columns.map(({ key }) => key)).size < columns.length)
    throw refuse('has two columns with one dotted name');
  return columns;
}

/** The document, with no id yet. It goes through JSON, so that what is signed is what a partner reads from a file. */
function draftOf(
  { id, shiprtcl, schema }: Contract,
  columns: readonly Column[],
  decisions: Decisions,
  keyId: string,
  options: MintOptions,
): ImportContract {
  const uniqueKey = (options.uniqueKey ?? []).map((name) => columnCalled(name, columns, decisions.fields));
  const { keySeparator = uniqueKey.length > 1 ? '|' : undefined, encodings = [], expiresAt } = options;
  const supplied = decisions.fields.filter((field) => headerOf(field) === undefined || field.default !== undefined);
  const isNeeded = ({ key, isRequired, hasSureParent }: Column): boolean =>
    (isRequired && hasSureParent) || uniqueKey.includes(key);
  const document: ImportContract = {
    contractVersion: 1,
    id: '',
    issuer: { tenant: options.issuer ?? 'driftgate', keyId },
    title: options.title ?? (schema.title || id),
    profile: profileOf(columns, decisions, options),
    catalog: { id, shiprtcl, schema, uniqueKey: uniqueKey.length > 0 ? uniqueKey : undefined },
    keySeparator,
    engine: ENGINE,
    policy: {
      requiredColumns: columns
        .filter((column) => isNeeded(column) && !isWrittenBy(supplied, column.pointer))
        .map(({ key }) => key),
      maxRows: options.maxRows,
      encodings: encodings.length > 0 ? [...new Set(encodings.map(encodingNamed))] : undefined,
    },
    createdAt: new Date().toISOString(),
    expiresAt: expiresAt === undefined ? undefined : new Date(expiresAt).toISOString(),
  };
  return JSON.parse(JSON.stringify(document));
}

/** A column's key, from that or from what the partner calls it. */
function columnCalled(name: string, columns: readonly Column[], fields: readonly Field[]): string {
  const isSo = (other: string | undefined): boolean => other !== undefined && foldHeader(other) === foldHeader(name);
  const target = fields.find((field) => isSo(headerOf(field)))?.to;
  const column =
    columns.find(({ key }) => key === name) ??
    columns.find(({ pointer }) => pointer === target) ??
    columns.find((other) => namesOf(other).some(isSo));
  return column?.key ?? name;
}

function notesOn({ profile, expiresAt }: ImportContract): string[] {
  const { fields = [], dateColumns = [] } = profile?.recipe ?? {};
  const hasExpired = expiresAt !== undefined && Date.parse(expiresAt) <= Date.now();
  return [
    ...fields.flatMap(notesOnField),
    ...dateColumns.map((key) => `${key} must hold dates.`),
    ...(hasExpired ? ['The contract has expired already, so no file will be checked against it.'] : []),
  ];
}

function notesOnField(field: Field): string[] {
  const key = keyOf(field.to);
  const header = headerOf(field);
  const values = (['enum', 'const', 'default'] as const).flatMap((member) => {
    const value = field[member];
    return value === undefined ? [] : `${key} includes the rule's ${member}: ${stringify(value)}`;
  });
  return header === undefined ? values : [`${key} is read from "${header}".`, ...values];
}
