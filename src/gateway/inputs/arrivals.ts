// What a payload says of itself: its event types, and the identity that its retries share.
import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { MEDIA_TYPES } from '../../formats/media-type.js';
import { readPayload } from '../../formats/payload.js';
import { type Json, stringify } from '../../json/json.js';
import type { Conventions, ReadText, View } from '../providers/provider.js';
import { type Element, elementsOf, splitOf } from './batch.js';
import type { Content } from './content.js';
import type { Arrival, Bytes, SignedBody } from './input.js';
import { datesEventAt, hasTimeOrUuid } from './times.js';
import { viewOf } from './view.js';

/** A parse can take fifty times its body's size. A large one is made again when its turn comes, and not kept waiting. */
const MAX_PARSED_BYTES = 256 * 1024;

export { SENDING_MS } from './times.js';

type Identity = Pick<Arrival, 'identity' | 'identifiedBy'>;

/** One arrival, or one for each element of a batch. */
export function* arrivalsOf(
  conventions: Conventions,
  content: Content,
  headers: IncomingHttpHeaders,
  maxBytes: number,
): Generator<Arrival> {
  const { view, payload, ...bytes } = content;
  const split = splitOf(conventions, payload?.format);
  const elements = split && payload && elementsOf(payload, split, maxBytes);
  if (elements) return yield* arrivalsOfBatch(conventions, view, headers, elements);

  const eventTypes = eventTypesOf(conventions, view);
  const byId = identityById(conventions, conventions.id, view);
  const { identity, identifiedBy } = byId ?? identityByContent(bytes.body, payload?.value ?? view.exact(), eventTypes);
  yield {
    payload: bytes.body.length > MAX_PARSED_BYTES ? undefined : payload,
    eventTypes,
    senderId: conventions.id?.(view),
    identity,
    identifiedBy,
    signed: byId && hasUnsignedId(conventions) ? signedBody(bytes, contentIdentity(bytes.body, eventTypes)) : undefined,
    ...bytes,
  };
}

function* arrivalsOfBatch(
  conventions: Conventions,
  batch: View,
  headers: IncomingHttpHeaders,
  elements: Iterable<Element>,
): Generator<Arrival> {
  const readBatchId = conventions.elementId ? undefined : conventions.id;
  const batchId = readBatchId?.(batch);
  const batchIdentity = identityById(conventions, readBatchId, batch);
  const batchTypes = eventTypesOf(conventions, batch);
  const occurrences = new Map<string, number>();

  // Equal elements are numbered, which keeps them apart and still gives a resent batch the same identities.
  function numbered(identity: string): string {
    const earlier = occurrences.get(identity) ?? 0;
    occurrences.set(identity, earlier + 1);
    return `${earlier}:${identity}`;
  }

  for (const { value, body } of elements) {
    const view = viewOf(headers, value);
    const ownTypes = eventTypesOf(conventions, view);
    const eventTypes = ownTypes.length > 0 ? ownTypes : batchTypes;
    const bytes = { body, mediaType: MEDIA_TYPES.json };
    const own = identityById(conventions, conventions.elementId, view);
    const { identity, identifiedBy } = own ?? batchIdentity ?? identityByContent(body, value, eventTypes);
    const isUnsigned = batchIdentity && hasUnsignedId(conventions);
    yield {
      body,
      mediaType: bytes.mediaType,
      eventTypes,
      senderId: conventions.elementId?.(view) ?? batchId,
      identity: own ? identity : numbered(identity),
      identifiedBy,
      signed: isUnsigned ? signedBody(bytes, numbered(contentIdentity(body, eventTypes))) : undefined,
    };
  }
}

export function eventTypesOf(conventions: Conventions, view: View): string[] {
  return conventions.events(view).filter((type) => type !== undefined);
}

function identityById(conventions: Conventions, read: ReadText | undefined, view: View): Identity | undefined {
  const id = read?.(view);
  const essence = conventions.identity?.(view, id);
  if (id === undefined && essence === undefined) return undefined;
  return {
    identity: essence === undefined ? `id:${id}` : `event:${hash('sha256', stringify(essence), 'base64')}`,
    identifiedBy: conventions.idIsPointer ? 'pointer' : 'sender',
  };
}

function identityByContent(body: Uint8Array, value: Json, eventTypes: readonly string[]): Identity {
  const identifiedBy = hasTimeOrUuid(value) ? 'dated-content' : 'content';
  return { identity: contentIdentity(body, eventTypes), identifiedBy };
}

/** The type counts too: where it comes in a header, two different events can have the same body. */
function contentIdentity(body: Uint8Array, [type = '']: readonly string[]): string {
  return `content:${hash('sha256', body, 'base64')}:${type}`;
}

function hasUnsignedId({ signsBodyAlone, idIsPointer }: Conventions): boolean {
  return signsBodyAlone === true && !idIsPointer;
}

/** The time is only asked for when a body comes again, so the body is parsed anew then. */
function signedBody({ body, mediaType }: Bytes, identity: string): SignedBody {
  function isOfTime(at: number): boolean {
    try {
      return datesEventAt(readPayload(body, mediaType).value, at);
    } catch {
      return false;
    }
  }
  return { identity, isOfTime };
}
