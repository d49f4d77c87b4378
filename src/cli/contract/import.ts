import { Command, Option } from 'commander';
import { looksLikeSchema } from '../../contract/derive/from-schema.js';
import { type Imported, importOperation, importSchema } from '../../contract/derive/import.js';
import { isOpenApi, OpenApi } from '../../contract/openapi.js';
import { BODY_TYPES, targetName } from '../../contract/target.js';
import { DriftgateError } from '../../json/error.js';
import type { Json } from '../../json/json.js';
import { aboutFile, readDocument } from '../shared/files.js';
import { examples, printJson, remark } from '../shared/output.js';

interface Options {
  readonly id: string;
  readonly operation?: string;
  readonly apiVersion?: string;
  readonly mediaType?: string;
  readonly url?: string;
  readonly json?: boolean;
}

const LISTED_OPERATIONS = 10;

export const importTarget = new Command('import')
  .description("print a target contract for what a vendor's operation accepts")
  .argument('<file>', 'an OpenAPI 3 document or a JSON Schema, as JSON or YAML')
  .requiredOption('--id <name>', "the target's name, which is the same for all its versions")
  .option('--operation <operation>', 'an operationId, or a method and a path such as "POST /v1/charges"')
  .option('--api-version <version>', "the vendor's version (default: the document's info.version)")
  .addOption(new Option('--media-type <type>', 'where the operation takes both (default: JSON)').choices(BODY_TYPES))
  .option('--url <url>', 'where the document came from, to be noted in the contract')
  .option('--json', 'print { contract, notes }')
  .addHelpText(
    'after',
    examples('driftgate contract import openapi.yaml --operation "POST /v1/charges" --id vendor.charge > charge.json'),
  )
  .action((file: string, options: Options) => {
    const document = readDocument(file);
    const { contract: checked, notes } = aboutFile(file, () => importDocument(document, options));
    const { schema, ...members } = checked;
    const contract = { ...members, id: targetName(checked), schema };
    printJson(options.json ? { contract, notes } : contract);
    if (options.json || notes.length === 0) return;
    remark('The contract does not check all that the document does:');
    for (const { path, message } of notes) remark(`  ${path}: ${message}`);
  });

function importDocument(document: Json, { id, operation: wanted, apiVersion, mediaType, url }: Options): Imported {
  const api = isOpenApi(document) ? new OpenApi(document) : undefined;
  const version = apiVersion ?? api?.version;
  if (version === undefined) throw new DriftgateError('invalid_argument', 'It names no version. Give --api-version.');
  if (!api) {
    if (looksLikeSchema(document)) return importSchema(document, { id, version, url });
    throw new DriftgateError('invalid_openapi', 'This is neither an OpenAPI 3 document nor a JSON Schema.');
  }
  const writes = api.operations.filter((one) => !one.isWebhook && api.request(one));
  const operation = wanted === undefined ? writes.length === 1 && writes[0] : api.find(wanted);
  if (operation) return importOperation(api, operation, { id, version, url }, mediaType);
  const names = writes.slice(0, LISTED_OPERATIONS).map(({ name }) => `"${name}"`);
  const more = writes.length > names.length ? ', ...' : '';
  throw new DriftgateError(
    'operation_not_found',
    `Give --operation with one that takes a body: ${names.join(', ')}${more}.`,
  );
}
