// From the bytes that were sent to the payload that they carry.
import type { IncomingHttpHeaders } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { fieldsOf } from '../../formats/form.js';
import { isPastLimit } from '../../formats/limits.js';
import { charsetOf, essenceOf, formatOf, MEDIA_TYPES } from '../../formats/media-type.js';
import { type Payload, readPayload } from '../../formats/payload.js';
import { decodeText } from '../../formats/text.js';
import { DriftgateError } from '../../json/error.js';
import type { Json } from '../../json/json.js';
import type { View } from '../providers/provider.js';
import type { Arrival, Bytes, ReadOptions } from './input.js';
import { viewOf } from './view.js';

/** A body, unwrapped and parsed. It has no `payload` if it is opaque, or has a `fault`. */
export interface Content extends Pick<Arrival, 'body' | 'mediaType' | 'original' | 'payload' | 'fault' | 'fileName'> {
  readonly view: View;
}

/** The formats that senders label `text/plain`, by their first character. */
const PLAIN_TEXT: Readonly<Record<string, string>> = {
  '{': MEDIA_TYPES.json,
  '[': MEDIA_TYPES.json,
  '<': MEDIA_TYPES.xml,
};

/** Throws for a body that is past a limit. Any other that cannot be read comes back with its `fault`. */
export function readContent(sent: Bytes, headers: IncomingHttpHeaders, options: ReadOptions): Content {
  const { body } = sent;
  const mediaType = mediaTypeOf(sent, options);
  const original = mediaType === sent.mediaType || sent.mediaType === '' ? undefined : sent;
  if (options.opaque) return { body, mediaType, view: viewOf(headers, null) };

  let payload: Payload;
  try {
    const wrapped = options.unwrap && formatOf(mediaType) === 'form' && fieldOf(body, mediaType, options.unwrap);
    if (typeof wrapped === 'string') return readWrapped(Buffer.from(wrapped), sent, headers, options);
    options.checkBody?.(body, mediaType);
    payload = readPayload(body, mediaType, options);
  } catch (fault) {
    if (!(fault instanceof DriftgateError) || isPastLimit(fault)) throw fault;
    return { body, mediaType, original, fault, view: viewOf(headers, readLeniently(body, mediaType, fault)) };
  }

  return { body, mediaType, original, payload, view: viewOf(headers, payload.value, () => payload.exact()) };
}

/** The value of a form's field, if it has just one of this name. The other fields are not built into a payload. */
function fieldOf(body: Uint8Array, mediaType: string, name: string): string | undefined {
  const found = fieldsOf(body, charsetOf(mediaType)).filter((field) => field[0] === name);
  return found.length === 1 ? found[0]?.[1] : undefined;
}

/** The JSON that was taken out of a form. Routes that forward send the form. */
export function readWrapped(
  body: Uint8Array,
  original: Bytes,
  headers: IncomingHttpHeaders,
  { maxBytes, maxDepth, checkBody }: ReadOptions,
): Content {
  return {
    ...readContent({ body, mediaType: MEDIA_TYPES.json }, headers, { maxBytes, maxDepth, checkBody }),
    original,
  };
}

export function isGzip(body: Uint8Array): boolean {
  return body[0] === 0x1f && body[1] === 0x8b;
}

export function gunzip(body: Uint8Array, maxBytes: number): Buffer {
  try {
    return gunzipSync(body, { maxOutputLength: maxBytes });
  } catch (error) {
    throw error instanceof RangeError
      ? new DriftgateError('payload_too_large', `Once inflated, the body is over the limit of ${maxBytes} bytes.`)
      : new DriftgateError('invalid_gzip', 'The body is said to be gzip, but is not whole gzip data.');
  }
}

function mediaTypeOf({ body, mediaType: labelled }: Bytes, { mediaType, encoding, opaque }: ReadOptions): string {
  const type = mediaType ?? (opaque ? undefined : trueTypeOf(body, essenceOf(labelled))) ?? labelled;
  const charset = encoding ?? charsetOf(type) ?? charsetOf(labelled);
  return charset === charsetOf(type) ? type : `${essenceOf(type)}; charset=${charset}`;
}

/** `text/plain` says nothing, and `curl -d` and many clients label JSON as a form, in which `{"` would be escaped. */
function trueTypeOf(body: Uint8Array, label: string): string | undefined {
  if (label === MEDIA_TYPES.form)
    return /^\{\s*"/.test(String.fromCharCode(...body.subarray(0, 64))) ? MEDIA_TYPES.json : undefined;
  if (label !== 'text/plain') return undefined;
  const type = PLAIN_TEXT[firstCharacter(body)];
  // In one JSON document, a comma would stand between the two.
  const hasLines = type === MEDIA_TYPES.json && ['}\n{', '}\r\n{'].some((gap) => Buffer.from(body).includes(gap));
  return hasLines ? MEDIA_TYPES.ndjson : type;
}

/** The first byte that is visible ASCII, which passes over blanks and any byte order mark. */
function firstCharacter(body: Uint8Array): string {
  return String.fromCharCode(body.find((byte) => byte > 0x20 && byte < 0x7f) ?? 0);
}

/** JSON with a repeated key or an endless number still has an id and an event type, by which it can be forwarded. */
function readLeniently(body: Uint8Array, mediaType: string, { code }: DriftgateError): Json {
  if (code !== 'duplicate_key' && code !== 'number_out_of_range') return null;
  try {
    return JSON.parse(decodeText(body, charsetOf(mediaType)), (_, value) =>
      // Such a number may have lost digits, and must not serve as an id.
      typeof value === 'number' && !Number.isSafeInteger(value) ? null : value,
    );
  } catch {
    return null;
  }
}
