import { maskForms } from '../capture/masking.js';
import { redactType } from '../engine/rules/event-types.js';
import type { Row } from '../formats/table/row.js';
import type { DriftgateError, Problem } from '../json/error.js';
import { remembered } from '../json/remembered.js';

const MAX_EVENT_TYPE = 256;
/** A larger payload is translated and delivered, but not parsed and masked again to be shown, traced or indexed. */
export const MAX_SHOWN_BYTES = 2 * 1024 * 1024;

/** A `file` is split into messages of the kind `row`. Everything else is a `payload`. */
export const MESSAGE_KINDS = ['payload', 'file', 'row'] as const;
export type MessageKind = (typeof MESSAGE_KINDS)[number];

/** Work of a lower number goes first, so that the rows of a large file do not delay webhooks. */
export const PRIORITY = { normal: 0, bulk: 1 } as const;
export type Priority = (typeof PRIORITY)[keyof typeof PRIORITY];

/** What is known of a message from its arrival on. */
export interface Origin {
  readonly id: string;
  readonly source: string;
  readonly receivedAt: number;
  readonly kind: MessageKind;
  readonly priority: Priority;
  /** For a row, the id of its file and its line there. */
  readonly parent?: string;
  readonly line?: number;
}

/** What became of a message. A translated one has deliveries, and a split file has rows, each with a fate of its own. */
export const MESSAGE_STATUSES = [
  'received',
  'translated',
  'held',
  'quarantined',
  'ignored',
  'discarded',
  'split',
  'duplicate',
] as const;
export type MessageStatus = (typeof MESSAGE_STATUSES)[number];

/** A delivery is `withdrawn` when its message was discarded, or replayed to another result, before it arrived. */
export const DELIVERY_STATUSES = ['pending', 'delivered', 'quarantined', 'withdrawn'] as const;
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number];

/** A message's fate in one word: its status, or once it is translated, that of its least fortunate delivery. */
export const OUTCOMES = [
  'received',
  'pending',
  'delivered',
  'held',
  'quarantined',
  'ignored',
  'discarded',
  'split',
  'duplicate',
] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** What is known of a payload beside its bytes. It can hold payload values, so it is encrypted with them. */
export interface Envelope {
  readonly mediaType: string;
  /** What routes may match, most specific first. */
  readonly eventTypes: readonly string[];
  readonly senderId?: string;
  /** The request headers that the source's routes ask for. */
  readonly headers?: Readonly<Record<string, string>>;
  /** The media type of `Content.original`. */
  readonly originalType?: string;
  /** The name that a file was uploaded under. */
  readonly fileName?: string;
  /** The query that the sender's signature covers. */
  readonly query?: string;
  /** Why intake could not read the body. */
  readonly fault?: Pick<DriftgateError, 'code' | 'message'>;
  /** An earlier message with an equal body, of which this one may be a late retry. */
  readonly twinOf?: string;
  /** The message that came first with this sender's id, and with other content. */
  readonly duplicateOf?: string;
  /** For a row, whose body is its cells: what else was learnt from its file. */
  readonly row?: RowEnvelope;
}

/** What a file's row needs, beside its cells, to be read by itself. */
export interface RowEnvelope extends Omit<Row, 'line' | 'cells'> {
  /** As JSON, what an import contract or a declared date format made of it. Such a row meets no rule. */
  readonly output?: string;
  /** The message of the row that had its key before. */
  readonly supersedes?: string;
  /** In a row that 0.1 stored, the reading of each cell such as `1.234`. */
  readonly numbers?: Readonly<Record<string, string>>;
}

export interface Content {
  readonly envelope: Envelope;
  readonly body: Uint8Array;
  /** The bytes as they were sent, where unwrapping changed them. */
  readonly original?: Uint8Array;
  /** A large file as it is stored. Its `body` is then unpacked when it is first asked for. */
  readonly packed?: Uint8Array;
}

/** What the latest translation of a message found. */
export interface Verdict {
  readonly status: MessageStatus;
  readonly contract?: string;
  readonly scope?: string;
  readonly rule?: string;
  readonly fingerprint?: string;
  readonly errors?: readonly Problem[];
  /** It waits for evidence and not for a person, and may go out by itself. */
  readonly waiting?: boolean;
  /** The id of the change of meaning that holds it. */
  readonly change?: string;
  /** For a file, the number of its rows. */
  readonly rows?: number;
}

export interface Message extends Origin, Verdict {
  readonly size: number;
  readonly envelope: Envelope;
  readonly replays: number;
  /** Why a person discarded it. */
  readonly reason?: string;
  readonly deliveries: readonly Delivery[];
}

export interface Delivery {
  /** Sent as `webhook-id`. One id always has one body. */
  readonly id: string;
  readonly messageId: string;
  readonly destination: string;
  readonly status: DeliveryStatus;
  readonly attempts: number;
  readonly nextAttemptAt?: number;
  /** Why its last attempt failed, unless it has been delivered. */
  readonly cause?: Pick<Attempt, 'error' | 'httpStatus'>;
}

/** What a person did to a message. */
export interface Intervention {
  readonly action: 'replayed' | 'discarded';
  readonly actor: string;
  readonly at: number;
  /** Set when it concerned the deliveries to this destination alone. */
  readonly destination?: string;
  /** The id of its audit event. */
  readonly event: string;
}

/** Where a message's steps are recorded. */
export interface JourneyLink {
  readonly project: string;
  readonly environment: string;
  readonly journeyId: string;
  readonly entity: { readonly type: string; readonly id: string };
}

/** A delivery's frozen request, but for its signature, which is made for each attempt. */
export interface Parcel {
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Uint8Array;
  readonly contract?: string;
  readonly journey?: JourneyLink;
  /** The destination has taken this delivery before, so it stays delivered whatever becomes of this repeat. */
  readonly repeat?: boolean;
}

export interface Attempt {
  readonly startedAt: number;
  readonly durationMs: number;
  /** The destination's answer, if it gave one. Its body is never kept: it may quote the payload. */
  readonly httpStatus?: number;
  /** Why it failed, as a code such as `timeout`, `redirect`, `refused` or `ECONNRESET`. */
  readonly error?: string;
}

/** The type under which a message is listed and filtered. It is stored in the clear, so it is cut, masked and redacted. */
export function listedEventType({ eventTypes: [type] }: Pick<Envelope, 'eventTypes'>): string | undefined {
  return type && redactedType(type.slice(0, MAX_EVENT_TYPE));
}

const redactedType = remembered((type) => redactType(maskForms(type.toWellFormed().replaceAll('\0', ''))));

export function outcomeOf({ status, deliveries }: Pick<Message, 'status' | 'deliveries'>): Outcome {
  if (status !== 'translated') return status;
  const has = (wanted: DeliveryStatus): boolean => deliveries.some((delivery) => delivery.status === wanted);
  if (has('quarantined')) return 'quarantined';
  return has('pending') ? 'pending' : 'delivered';
}

/** The first messages that fit into this size, and at least one. */
export function takeUpTo<Sized extends { size: number }>(messages: readonly Sized[], bytes: number): Sized[] {
  let total = 0;
  return messages.filter(({ size }, index) => {
    total += size;
    return index === 0 || total <= bytes;
  });
}
