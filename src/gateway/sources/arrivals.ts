import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Payload } from '../../formats/payload.js';
import { DriftgateError } from '../../json/error.js';
import { type Json, stringify } from '../../json/json.js';
import type { Provider, View } from '../providers/provider.js';
import { type Bytes, type Content, JSON_MEDIA_TYPE } from './content.js';
import { viewOf } from './view.js';

const MAX_BATCH_ELEMENTS = 10_000;

/** Elements can outweigh their batch, as each may repeat an envelope or a table's headers. */
const MAX_BATCH_GROWTH = 4;

/** One message to be. Its bytes are what is translated: inflated, unwrapped, or one element of a batch. */
export interface Arrival extends Bytes {
  /** The bytes as sent, where unwrapping changed them, for routes that forward. */
  readonly original?: Bytes;
  /** The parse of `body`, where one was made. */
  readonly payload?: Payload;
  /** What routes may match, most specific first. */
  readonly eventTypes: string[];
  /** The sender's own id, to show and to pass on. */
  readonly senderId?: string;
  /** What duplicates share. */
  readonly identity: string;
}

export function arrivalsOf(
  provider: Provider,
  content: Content,
  headers: IncomingHttpHeaders,
  maxBytes: number,
): Arrival[] {
  const elements = provider.split?.(content.payload.exact());
  if (elements) return arrivalsOfBatch(provider, content, headers, serialize(elements, maxBytes));
  const { body, mediaType, original, payload, view } = content;
  const eventTypes = eventTypesOf(provider, view);
  const senderId = provider.id?.(view);
  const identity = senderId === undefined ? contentIdentity(body, eventTypes) : `id:${senderId}`;
  return [{ body, mediaType, original, payload, eventTypes, senderId, identity }];
}

function arrivalsOfBatch(
  provider: Provider,
  batch: Content,
  headers: IncomingHttpHeaders,
  elements: Iterable<{ value: Json; body: Buffer }>,
): Arrival[] {
  refuseFaultyRows(batch.payload);
  const batchId = provider.elementId ? undefined : provider.id?.(batch.view);
  const batchTypes = eventTypesOf(provider, batch.view);
  const occurrences = new Map<string, number>();

  // Equal elements are numbered, which keeps them apart and still gives a resent batch the same identities.
  function numbered(identity: string): string {
    const earlier = occurrences.get(identity) ?? 0;
    occurrences.set(identity, earlier + 1);
    return `${earlier}:${identity}`;
  }

  return Array.from(elements, ({ value, body }) => {
    const view = viewOf(headers, value);
    const ownTypes = eventTypesOf(provider, view);
    const eventTypes = ownTypes.length > 0 ? ownTypes : batchTypes;
    const ownId = provider.elementId?.(view);
    const shared = (): string => (batchId === undefined ? contentIdentity(body, eventTypes) : `id:${batchId}`);
    const identity = ownId === undefined ? numbered(shared()) : `id:${ownId}`;
    return { body, mediaType: JSON_MEDIA_TYPE, eventTypes, senderId: ownId ?? batchId, identity };
  });
}

/** Writes the elements one by one, so that a batch past a limit is refused before it has taken the memory. */
function* serialize(elements: Iterable<Json>, maxBytes: number): Generator<{ value: Json; body: Buffer }> {
  const maxTotalBytes = MAX_BATCH_GROWTH * maxBytes;
  let count = 0;
  let totalBytes = 0;
  for (const value of elements) {
    const body = Buffer.from(stringify(value));
    count += 1;
    totalBytes += body.length;
    if (count > MAX_BATCH_ELEMENTS) throw batchTooLarge(`has more than ${MAX_BATCH_ELEMENTS} elements`);
    if (totalBytes > maxTotalBytes) throw batchTooLarge(`comes to more than ${maxTotalBytes} bytes once split`);
    yield { value, body };
  }
}

function batchTooLarge(reason: string): DriftgateError {
  return new DriftgateError('payload_too_large', `The batch ${reason}. Send smaller ones, or set split: false.`);
}

/** A row goes on as JSON, where nothing would show any more that its cells were misplaced. */
function refuseFaultyRows({ table }: Payload): void {
  const [first] = table?.problems ?? [];
  if (first) throw new DriftgateError(first.code, `Line ${first.line} of the table: ${first.message}`);
}

function eventTypesOf(provider: Provider, view: View): string[] {
  return provider.events(view).filter((type) => type !== undefined);
}

/** The type counts too: where it comes in a header, two different events can have the same body. */
function contentIdentity(body: Uint8Array, eventTypes: readonly string[]): string {
  return `content:${hash('sha256', body, 'base64')}:${eventTypes[0] ?? ''}`;
}
