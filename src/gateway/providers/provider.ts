import type { IncomingHttpHeaders } from 'node:http';
import type { Json } from '../../json/json.js';

/** Where a sender's payloads have their id, their event type and their elements. */
export interface Conventions {
  /** The id of a request, which stays the same on a retry. */
  readonly id?: ReadText;
  /** Whether the source's own pointers give the id. Unlike a preset's, they may name something that events share. */
  readonly idIsPointer?: boolean;
  /** Whether the signature covers the body alone, so that anyone who captures a request can change its id header. */
  readonly signsBodyAlone?: boolean;
  /** What an event and its retries share, where the id does not tell events apart. `undefined` leaves it to the id. */
  identity?(view: View, id: string | undefined): Json | undefined;
  /** What routes may match, most specific first. */
  events(view: View): (string | undefined)[];
  /** The headers in which `send` puts the id and the event type. */
  readonly idHeader?: string;
  readonly eventHeader?: string;
  readonly split?: Split;
  /** The id of one element of a batch. */
  readonly elementId?: ReadText;
}

/** What Driftgate knows of one kind of sender. */
export interface Provider extends Conventions {
  /** Prepares the keys, once. Throws `invalid_secret` for one that cannot be used. */
  scheme(options: SchemeOptions): Scheme;
  /** The settings under `verify` that apply, besides `secret`. */
  readonly options?: readonly SchemeOption[];
  readonly signsUrl?: boolean;
  /** Whether an event may come as a GET, with its fields in the query. */
  readonly sendsGet?: boolean;
  /** The form field in which the sender may wrap its JSON. */
  readonly unwrap?: string;
  /** Where the signature leaves the event out: the signed token, which is good for one event only. */
  readonly nonce?: ReadText;
  /** The answer to an accepted request, where 202 will not do. */
  readonly answer?: Answer;
}

/** A provider's signature, bound to one source's keys. */
export interface Scheme {
  /** Throws `invalid_signature` unless the request is authentic and fresh. */
  verify(request: Received): void | Promise<void>;
  sign(draft: Draft): Signed;
  /** Answers a handshake that the provider does not sign. */
  unsignedHandshake?(request: Received): Answer | undefined;
  /** Answers a handshake in a verified request. */
  handshake?(view: View): Answer | undefined;
}

export interface SchemeOptions {
  /** Any of them verifies, and the first signs. */
  readonly secret: readonly string[];
  /** Milliseconds, or `false` for no check of freshness. */
  readonly tolerance?: number | false;
  /** For how many milliseconds the source recognises a request that it has seen. */
  readonly dedupeWindow?: number;
  readonly header?: string;
  readonly algorithm?: string;
  readonly encoding?: Encoding;
  readonly prefix?: string;
  readonly username?: string;
  readonly verifyToken?: string;
  readonly endpointId?: string;
}

export type SchemeOption = Exclude<keyof SchemeOptions, 'secret' | 'dedupeWindow'>;
export type Encoding = 'hex' | 'base64' | 'base64url';

/** What a signature can cover. */
export interface Signable {
  readonly method: string;
  /** The URL as the sender called it. */
  readonly url: string;
  readonly body: Buffer;
  readonly mediaType: string;
  readonly now: number;
}

export interface Received extends Signable {
  readonly headers: IncomingHttpHeaders;
  /** Parses the body, for the schemes that keep their signature or timestamp in it. */
  view(): Promise<View>;
}

export interface Draft extends Signable {
  readonly id: string;
}

/** What signing adds to a draft, or changes in it. */
export interface Signed {
  readonly headers?: Record<string, string>;
  readonly url?: string;
  readonly body?: Buffer;
}

/** A request, or one element of a batch, as text. What is missing, blank or no scalar is `undefined`. */
export interface View {
  /** The whole payload, with every digit of its numbers. */
  exact(): Json;
  header(name: string): string | undefined;
  field(pointer: string): string | undefined;
}

export type ReadText = (view: View) => string | undefined;

export interface Split {
  /** The elements of a batch, or `undefined` for a payload that is none. */
  (value: Json): Iterable<Json> | undefined;
  /** Where they stand, so that they can be counted before they are parsed. `~*` is every element of a list. */
  readonly pointer?: string | readonly string[];
}

export interface Answer {
  readonly status: number;
  readonly headers?: Record<string, string>;
  readonly body?: string;
}
