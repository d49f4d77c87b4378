// A row as a stored message. Its body is its cells as JSON, and its envelope is its file's, with what else it needs.
import type { Row } from '../../engine/rows.js';
import { MEDIA_TYPES } from '../../formats/media-type.js';
import { readPayload } from '../../formats/payload.js';
import { type JsonObject, stringify } from '../../json/json.js';
import { placeOfRow } from '../ids.js';
import type { Content, Envelope } from '../message.js';

export interface FileRow extends Row {
  /** What an import contract made of it. Such a row meets no rule. */
  readonly output?: JsonObject;
}

export function contentOfRow({ cells, numbers, problems, output }: FileRow, file: Envelope): Content {
  const row = { numbers, problems, output: output && stringify(output) };
  return { envelope: { ...file, mediaType: MEDIA_TYPES.json, row }, body: Buffer.from(stringify(cells)) };
}

/** Gives nothing for a message that is no row. */
export function rowOfContent(id: string, { envelope: { row }, body }: Content): FileRow | undefined {
  const place = row && placeOfRow(id);
  if (!place) return undefined;
  const output = row.output === undefined ? undefined : readObject(row.output);
  return { ...row, line: place.line, cells: readObject(body), output };
}

function readObject(json: string | Uint8Array): JsonObject {
  return readPayload(json, MEDIA_TYPES.json, { maxBytes: Infinity }).exact() as JsonObject;
}
