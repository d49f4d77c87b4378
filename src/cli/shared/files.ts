import { readFileSync } from 'node:fs';
import { type Contract, checkContract } from '../../contract/contract.js';
import { formatOf, MEDIA_TYPES, mediaTypeOfFile } from '../../formats/media-type.js';
import { readPayload } from '../../formats/payload.js';
import { DriftgateError } from '../../json/error.js';
import type { Json } from '../../json/json.js';
import { describeFileFault } from './output.js';

export interface Sample {
  readonly body: Uint8Array;
  readonly mediaType: string;
}

const STANDARD_INPUT = '-';

/** Reads a JSON file, or a YAML file if its extension says so. */
export function readDocument(file: string): Json {
  const body = readBytes(file);
  const isYaml = formatOf(mediaTypeOfFile(file) ?? '') === 'yaml';
  return aboutFile(file, () => readPayload(body, isYaml ? MEDIA_TYPES.yaml : MEDIA_TYPES.json).exact());
}

export function readContractFile(file: string): Contract {
  const document = readDocument(file);
  return aboutFile(file, () => checkContract(document));
}

/** Reads a payload. Unless given, its media type comes from the extension; standard input (`-`) is JSON. */
export function readSample(file: string, mediaType?: string): Sample {
  const body = readBytes(file);
  const type = mediaType ?? (file === STANDARD_INPUT ? MEDIA_TYPES.json : mediaTypeOfFile(file));
  if (type !== undefined) return { body: formatOf(type) === 'form' ? withoutFinalBreak(body) : body, mediaType: type };
  const extensions = Object.keys(MEDIA_TYPES).map((format) => `.${format}`);
  throw new DriftgateError(
    'unsupported_media_type',
    `${file}: the name does not tell the format. End it in ${extensions.join(', ')}, or give --media-type.`,
  );
}

/** Runs the work, and names the file in its error. */
export function aboutFile<T>(file: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof DriftgateError)) throw error;
    throw new DriftgateError(error.code, `${file}: ${error.message}`, { details: error.details });
  }
}

/** Whether an error is a verdict on what a file holds, rather than a reason why the command could not run. */
export function isFaultOfContent(error: unknown): error is DriftgateError {
  return error instanceof DriftgateError && !['unreadable_file', 'unsupported_media_type'].includes(error.code);
}

/** An editor ends a file with a line break, which in a form would become part of the last value. */
function withoutFinalBreak(body: Uint8Array): Uint8Array {
  return body.subarray(0, body.findLastIndex((byte) => byte !== 0x0a && byte !== 0x0d) + 1);
}

function readBytes(file: string): Uint8Array {
  try {
    return readFileSync(file === STANDARD_INPUT ? 0 : file);
  } catch (error) {
    throw new DriftgateError('unreadable_file', `Cannot read ${file}: ${describeFileFault(error)}.`);
  }
}
