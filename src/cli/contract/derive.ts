import { basename } from 'node:path';
import { Command, Option } from 'commander';
import { adviseOn } from '../../contract/advice.js';
import { checkContract } from '../../contract/contract.js';
import type { Derivation } from '../../contract/derive/combine.js';
import { deriveFromSamples } from '../../contract/derive/from-samples.js';
import { deriveFromSchema, looksLikeSchema } from '../../contract/derive/from-schema.js';
import { type Payload, readPayload } from '../../formats/payload.js';
import { DriftgateError } from '../../json/error.js';
import { isJsonObject, type JsonObject } from '../../json/json.js';
import { aboutFile, readSample } from '../shared/files.js';
import { examples, printJson, remark } from '../shared/output.js';
import { MAP_HINT_OPTION, READING_OPTIONS, type ReadingFlags, tableOptionsOf } from '../shared/reading.js';

interface Options extends ReadingFlags {
  readonly id?: string;
  readonly from?: 'samples' | 'schema';
  readonly rows?: boolean;
  readonly mapHint?: readonly string[];
  readonly json?: boolean;
}

export const derive = new Command('derive')
  .description('print a contract for sample payloads, or for a full JSON Schema')
  .argument('<files...>', 'samples of what your service accepts, or one JSON Schema; - for standard input')
  .option('--id <id>', "the contract's id (default: the first file's name, and .v1)")
  .addOption(
    new Option('--from <kind>', 'what the files are (default: by their content)').choices(['samples', 'schema']),
  )
  .option('--rows', 'describe one row of a table, for translate --rows and file drops')
  .addOption(MAP_HINT_OPTION)
  .option('--json', 'print { contract, notes, warnings }')
  .addHelpText(
    'after',
    examples(
      'driftgate contract derive order-1.json order-2.json --id orders.v1 > orders.v1.json',
      'driftgate contract derive order.schema.json --id orders.v1 > orders.v1.json',
    ),
  )
  .action(deriveContract);
for (const option of READING_OPTIONS) derive.addOption(option);

function deriveContract(files: readonly string[], options: Options): void {
  const payloads = files.map((file) => readFile(file, options));
  const source = schemaAmong(payloads, options);
  const { schema, mapHints, notes } = source ? deriveFromSchema(source.schema) : fromSamples(payloads, options);
  const hints = [...new Set([...mapHints, ...(options.mapHint ?? [])])];
  const id = options.id ?? source?.id ?? idOfFile(files[0] ?? '');
  const contract = checkContract({ ...source, id, schema, ...(hints.length > 0 && { mapHints: hints }) });
  const warnings = adviseOn(contract.schema);
  printJson(options.json ? { contract, notes, warnings } : contract);
  if (options.json) return;

  if (!source) remark('A member is required if every sample has a value for it. Make optional what may be missing.');
  if (payloads.some(({ format }) => format !== 'json' && format !== 'yaml')) {
    remark('This format has only text. Change "string" to "number", "integer" or "boolean" where you need one.');
  }
  if (source && notes.length > 0) remark('The contract does not check all that the schema does:');
  for (const { path, message } of notes) remark(`  ${path}: ${message}`);
  for (const { path, message } of warnings) remark(`warning at ${path}: ${message}`);
}

function readFile(file: string, options: Options): Payload {
  const { body, mediaType } = readSample(file, options.mediaType);
  const table = tableOptionsOf(options);
  return aboutFile(file, () => {
    const payload = readPayload(body, mediaType, { table });
    const [problem] = payload.table?.problems ?? [];
    if (problem) throw new DriftgateError(problem.code, `Line ${problem.line}: ${problem.message}`);
    return payload;
  });
}

/** The JSON Schema that was given, bare or as the `schema` of a contract, whose other members are kept. */
function schemaAmong(
  payloads: readonly Payload[],
  { from }: Options,
): (JsonObject & { schema: JsonObject }) | undefined {
  if (from === 'samples') return undefined;
  const sources = payloads.flatMap(({ value }) => {
    if (!isJsonObject(value)) return [];
    const { id, schema = null } = value;
    if (typeof id === 'string' && looksLikeSchema(schema)) return [{ ...value, schema }];
    return from === 'schema' || looksLikeSchema(value) ? [{ schema: value }] : [];
  });
  if (sources.length === 0 && from === undefined) return undefined;
  if (sources.length === 1 && payloads.length === 1) return sources[0];
  const message = 'Give one JSON Schema and nothing else. If these files are payloads, add --from samples.';
  throw new DriftgateError('invalid_argument', message);
}

function fromSamples(payloads: readonly Payload[], { rows, mapHint }: Options): Derivation {
  const values = payloads.map(({ value }) => value);
  const samples = rows ? values.flat() : values;
  const isTable = payloads.some(({ table }) => table);
  const derivation = deriveFromSamples(samples, { mapHints: mapHint, isTable });
  if (derivation.schema.type === 'object') return derivation;
  if (derivation.schema.type === 'array') {
    // A rule always gives an object, so a list needs a name.
    return { ...derivation, schema: { type: 'object', required: ['rows'], properties: { rows: derivation.schema } } };
  }
  throw new DriftgateError('invalid_sample', 'The samples must be all objects, or all lists or tables with a row.');
}

function idOfFile(file: string): string {
  const name = basename(file).replace(/(?:\.schema)?\.\w+$/, '');
  return /\.v\d+$/.test(name) ? name : `${name === '-' || name === '' ? 'contract' : name}.v1`;
}
