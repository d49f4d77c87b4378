import { formatOf } from '../../formats/media-type.js';
import { readPayload } from '../../formats/payload.js';
import { isJsonObject, type JsonObject, stringify } from '../../json/json.js';
import { cannotSign } from './checks.js';
import type { Draft } from './provider.js';

/** A draft's body with these members set, for the providers that keep a signature or a timestamp in it. */
export function withMembers({ body, mediaType }: Draft, members: JsonObject): Buffer {
  const value = formatOf(mediaType) === 'json' ? readPayload(body, mediaType).exact() : undefined;
  if (!isJsonObject(value)) throw cannotSign('This scheme writes into the body, which must be a JSON object.');
  return Buffer.from(stringify({ ...value, ...members }));
}
