import type { IncomingHttpHeaders } from 'node:http';
import { hasLongList } from '../../../formats/long-list.js';
import { essenceOf, formatOf, MEDIA_TYPES } from '../../../formats/media-type.js';
import { DriftgateError } from '../../../json/error.js';
import { ACCEPTED } from '../../providers/answers.js';
import { queryOf, SignatureMismatch } from '../../providers/checks.js';
import type { Answer, Provider, Received, Scheme, View } from '../../providers/provider.js';
import { arrivalsOf } from '../arrivals.js';
import { batchTooLarge, splitOf } from '../batch.js';
import { type Content, gunzip, readContent } from '../content.js';
import type { Arrival, ReadOptions } from '../input.js';
import { readMultipart } from './multipart.js';
import { providerOf, type SourceSettings } from './settings.js';

/** A request's messages share one commit, and its sender waits for it. */
const MAX_ELEMENTS = 10_000;

export interface Inbound {
  readonly method: string;
  /** The path and query, as received. */
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
  readonly now: number;
}

export interface Reception {
  /** None for a handshake or an empty batch. */
  readonly arrivals: Arrival[];
  /** What to answer once the arrivals are stored. */
  readonly answer: Answer;
  /** What to answer instead, when the body is stored only so that a person can see it in quarantine. */
  readonly refusal?: DriftgateError;
}

export interface ReceiverContext extends ReadOptions {
  /** The gateway's address as senders call it, without `/in/...`. */
  readonly publicUrl?: string;
  readonly dedupeWindow?: number;
}

export type Receiver = (request: Inbound) => Promise<Reception>;

/** Prepares all that stands between a source's raw requests and its messages. Throws if the settings cannot work. */
export function createReceiver(settings: SourceSettings, context: ReceiverContext): Receiver {
  checkSettings(settings, context);
  const provider = providerOf(settings);
  const scheme = provider.scheme({ ...settings.verify, dedupeWindow: context.dedupeWindow });
  const baseUrl = context.publicUrl?.replace(/\/+$/, '') ?? '';
  const { mediaType: statedType, encoding, unwrap = provider.unwrap } = settings;
  const options = { ...context, mediaType: statedType, encoding, unwrap, checkBody };
  const { maxBytes } = context;

  function checkBody(body: Uint8Array, mediaType: string): void {
    const pointer = splitOf(provider, formatOf(mediaType))?.pointer;
    if (pointer === undefined) return;
    if (hasLongList(body, mediaType, pointer, MAX_ELEMENTS, context.table)) throw tooManyElements();
  }

  return async ({ method, url, headers, body, now }) => {
    if (body.length > maxBytes) {
      throw new DriftgateError('payload_too_large', `The body is over the limit of ${maxBytes} bytes.`);
    }
    const mediaType = headers['content-type'] ?? '';
    const inflated = once(() => inflate(body, headers, maxBytes));
    const read = once(async (): Promise<Content> => {
      if (method === 'GET') {
        const query = { body: Buffer.from(queryOf(url)), mediaType: MEDIA_TYPES.form };
        return readContent(query, headers, { ...options, mediaType: undefined });
      }
      const isMultipart = essenceOf(mediaType) === 'multipart/form-data';
      return (isMultipart ? readMultipart : readContent)({ body: inflated(), mediaType }, headers, options);
    });
    const view = async (): Promise<View> => viewToVerify(await read());
    const request = { method, url: baseUrl + url, headers, body, mediaType, now, view };

    const greeting = scheme.unsignedHandshake?.(request);
    if (greeting) return { arrivals: [], answer: greeting };
    checkMethod(provider, method);
    await verify(scheme, request, inflated);

    const content = await read();
    const handshake = scheme.handshake?.(content.view);
    if (handshake) return { arrivals: [], answer: handshake };

    const query = provider.signsUrl && method === 'POST' ? queryToPassOn(url) : undefined;
    const nonce = provider.nonce?.(content.view);
    const arrivals: Arrival[] = [];
    for (const arrival of arrivalsOf(provider, content, headers, maxBytes)) {
      const count = arrivals.push({
        ...arrival,
        ...(query && withQuery(arrival, query)),
        ...(nonce && { nonce, identifiedBy: 'sender' }),
      });
      if (count > MAX_ELEMENTS) throw tooManyElements();
    }

    const answer = provider.answer ?? ACCEPTED;
    const { fault } = content;
    if (!fault) return { arrivals, answer };
    if (content.body.length === 0) throw fault;
    // Such a body is well-formed, and many parsers take it, so it is a sender's event whatever its source.
    const hasRepeatedKey = fault.code === 'duplicate_key';
    if (arrivals.every(({ eventTypes }) => context.onlyForwards?.(eventTypes))) {
      // A preset that reads its id from the body stands for a sender whose bodies can always be read.
      const hasIdInBody = provider.id && !provider.idHeader && !provider.idIsPointer;
      if (hasIdInBody && content.view.exact() === null && !hasRepeatedKey) throw fault;
      return { arrivals, answer };
    }
    // Without a signature, what cannot be read is as likely a stranger's noise as a sender's event.
    if (settings.verify.scheme === 'none' && !hasRepeatedKey) throw fault;
    return { arrivals, answer, refusal: fault };
  };
}

function checkSettings(settings: SourceSettings, { publicUrl }: ReceiverContext): void {
  const { signsUrl, nonce } = providerOf(settings);
  const { scheme } = settings.verify;
  if (signsUrl && !publicUrl) {
    throw invalid(
      `The scheme ${scheme} signs the URL, so set publicUrl to the address at which senders reach this gateway, ` +
        'such as https://hooks.example.com.',
    );
  }
  if (settings.split && nonce) throw invalid(`The scheme ${scheme} signs one event at a time. Remove split.`);
}

function invalid(message: string): DriftgateError {
  return new DriftgateError('invalid_config', message);
}

function tooManyElements(): DriftgateError {
  return batchTooLarge(`has more than ${MAX_ELEMENTS} elements`);
}

function checkMethod({ sendsGet }: Provider, method: string): void {
  if (method === 'POST' || (method === 'GET' && sendsGet)) return;
  throw new DriftgateError('method_not_allowed', 'Send events to this source with POST.');
}

/** A sender signs the bytes that it sends, or signs first and leaves compression to its HTTP client. */
async function verify(scheme: Scheme, request: Received, inflated: () => Buffer): Promise<void> {
  try {
    await scheme.verify(request);
  } catch (error) {
    const body = error instanceof SignatureMismatch ? inflatedIfReadable(inflated) : undefined;
    if (!body || body === request.body) throw error;
    await scheme.verify({ ...request, body });
  }
}

/** A body that is no gzip leaves the signature as what is wrong. One that is too large leaves it unchecked. */
function inflatedIfReadable(inflated: () => Buffer): Buffer | undefined {
  try {
    return inflated();
  } catch (error) {
    if (error instanceof DriftgateError && error.code === 'payload_too_large') throw error;
    return undefined;
  }
}

/** The body without its content encoding: the same buffer, if it has none. */
function inflate(body: Buffer, headers: IncomingHttpHeaders, maxBytes: number): Buffer {
  const encoding = headers['content-encoding']?.toLowerCase();
  if (!encoding || encoding === 'identity') return body;
  if (encoding !== 'gzip' && encoding !== 'x-gzip') {
    throw new DriftgateError('unsupported_media_type', 'This content encoding is not read. Send gzip, or none.');
  }
  return gunzip(body, maxBytes);
}

/** A signature or a timestamp is not looked for in a body that nothing can be read of. */
function viewToVerify({ view, fault }: Content): View {
  if (fault && view.exact() === null) throw fault;
  return view;
}

/** The query as it was sent, without the hash by which Twilio ties a body to its signature. */
function queryToPassOn(url: string): string {
  return queryOf(url)
    .split('&')
    .filter((pair) => !pair.startsWith('bodySHA256='))
    .join('&');
}

/** Where there is no id, the query counts as content: it may be all that tells two callbacks apart. */
function withQuery({ identity, identifiedBy }: Arrival, query: string): Pick<Arrival, 'identity' | 'query'> {
  return { query, identity: identifiedBy.endsWith('content') ? `${identity}?${query}` : identity };
}

function once<T>(compute: () => T): () => T {
  let value: T | undefined;
  return () => {
    value ??= compute();
    return value;
  };
}
