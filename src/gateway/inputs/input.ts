// The seam between the gateway and the places that payloads come from. Every input gives arrivals. HTTP is pushed to;
// the other kinds fetch, and remember in a checkpoint how far they have come.
import type { Payload } from '../../formats/payload.js';
import type { TableOptions } from '../../formats/table/table.js';
import { DriftgateError } from '../../json/error.js';
import type { Json } from '../../json/json.js';
import type { Health } from '../health.js';
import type { Conventions } from '../providers/provider.js';
import type { Period } from './schedule.js';

export interface Bytes {
  readonly body: Uint8Array;
  readonly mediaType: string;
}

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
  readonly identifiedBy: IdentifiedBy;
  /** The signed token, where the signature leaves the event out. It is good for one identity only. */
  readonly nonce?: string;
  /** Set where the signature covers the body and not the id, so that a captured request can come under a new one. */
  readonly signed?: SignedBody;
  /** The query that the sender's signature covers, without its `?`, to pass on. */
  readonly query?: string;
  readonly fileName?: string;
  /** Why the body cannot be parsed. It can still be forwarded, or kept in quarantine. */
  readonly fault?: DriftgateError;
}

export interface SignedBody {
  /** The identity that the arrival would have without its id. */
  readonly identity: string;
  /** Whether the body says that its event took place at about this time. A later event would have another body. */
  isOfTime(at: number): boolean;
}

/**
 * What an identity is made of, which says how far two equal ones can be trusted to be one event:
 *
 * - `sender`: an id that the sender keeps for retries, whose content may differ, as by a count of attempts
 * - `pointer`: the fields that the source's `id` names. Other content under the same id suggests a wrong choice.
 * - `dated-content`: a body with a time or a UUID, by which two events would differ
 * - `content`: any other body. Two events can be equal, as when a door opens twice.
 * - `input`: nothing. The input's checkpoint has shown that the arrival is new, and its identity is unique.
 */
export type IdentifiedBy = 'sender' | 'pointer' | 'dated-content' | 'content' | 'input';

export interface ReadOptions {
  readonly maxBytes: number;
  readonly maxDepth: number;
  readonly table?: TableOptions;
  /** The body is a file that is read after the commit, so here it is not parsed, whatever its media type. */
  readonly opaque?: boolean;
  /** What the source says of its bodies, in place of what their sender says. */
  readonly mediaType?: string;
  readonly encoding?: string;
  /** The form field that holds JSON. */
  readonly unwrap?: string | false;
  /** Whether a message of these event types is passed on without being parsed. */
  onlyForwards?(eventTypes: readonly string[]): boolean;
  /** Looks at a body before it is parsed, and throws to refuse it. */
  checkBody?(body: Uint8Array, mediaType: string): void;
}

/** What an input will remember once the arrivals that come with it are stored. Both are committed, or neither. */
export interface Checkpoint {
  readonly source: string;
  /** The commit fails if this node no longer holds the input. */
  readonly lease: string;
  /** Replaces the input's state, such as a cursor. */
  readonly state?: Json;
  /** The version of each record or file that was taken, by its key. The store does not encrypt them: use `digest`. */
  readonly marks?: ReadonlyMap<string, string>;
}

/** An input that fetches. `test/support/input-suite.ts` says what each kind must do. */
export interface Input {
  readonly kind: string;
  /** An input whose settings have changed does not wait for its next turn. */
  readonly settings: { readonly timezone: string };
  readonly period: Period;
  /** Takes what is new. It may give a number of milliseconds after which it wants to run again. */
  run(run: Run): Promise<number | undefined>;
  /** Reaches the other side as a run would, and takes nothing. */
  check(signal: AbortSignal): Promise<void>;
}

/** How an input that fetches reads what it has fetched. */
export interface Reading extends ReadOptions {
  readonly conventions: Conventions;
}

/** One turn of an input, during which no other node runs it. */
export interface Run {
  /** Aborts when the node stops, or has lost its turn. */
  readonly signal: AbortSignal;
  /** As last committed. */
  readonly state: Json | undefined;
  /** A short hash under the store's secret, from which a guessable value cannot be found again. */
  digest(data: string | Uint8Array): string;
  marks(keys: readonly string[]): Promise<Map<string, string>>;
  /** Forgets all marks but these. */
  keepMarks(keys: Pick<ReadonlySet<string>, 'has'>): Promise<void>;
  commit(arrivals: readonly Fetched[], progress: Pick<Checkpoint, 'state' | 'marks'>): Promise<void>;
}

/** An arrival that its input knows to be new, and that so needs no identity. */
export type Fetched = Omit<Arrival, 'identity' | 'identifiedBy'>;

export interface InputStore {
  /** Makes an input known. A new one, or one whose settings have changed, is due after this time. */
  register(source: string, settings: string, firstInMs: number): Promise<void>;
  /** Leases the input, if it is due. */
  claim(source: string, leaseMs: number): Promise<Turn | undefined>;
  /** Whether the lease still held. */
  renew(source: string, lease: string, leaseMs: number): Promise<boolean>;
  /** Ends a turn. One that was cut short has no result. */
  release(source: string, lease: string, nextInMs: number, result?: 'ok' | Failure): Promise<void>;
  makeDue(source: string): Promise<void>;
  marks(source: string, keys: readonly string[]): Promise<Map<string, string>>;
  keepMarks(source: string, keys: Pick<ReadonlySet<string>, 'has'>): Promise<void>;
  list(): Promise<InputRecord[]>;
}

export interface Turn {
  readonly lease: string;
  readonly state: Json | undefined;
  /** How many of the latest runs in a row have failed, and the code of the last. */
  readonly failures: number;
  readonly error?: string;
}

export type Failure = Pick<DriftgateError, 'code' | 'message'>;

export interface InputRecord extends Omit<Health, 'status'> {
  readonly source: string;
  readonly failures: number;
  readonly lastErrorMessage?: string;
  /** Missing while it runs. */
  readonly nextRunAt?: number;
}

// The runner treats the failures below apart. Any other raises an alert, and is tried again.

/** The code of a 429. That is no fault, and raises no alert. */
export const RATE_LIMITED = 'rate_limited';

/** The other side has asked for a pause, and may have said how long. */
export class Postponed extends DriftgateError {
  readonly waitMs: number | undefined;

  constructor(host: string, status: number, waitMs: number | undefined) {
    super(
      status === 429 ? RATE_LIMITED : `http_${status}`,
      `${host} answered ${status}. It is asked again after a wait.`,
    );
    this.waitMs = waitMs;
  }
}

/** The input works, but what was expected has not come. */
export class Overdue extends DriftgateError {
  readonly since: string;

  constructor(dueBy: number) {
    const since = new Date(dueBy).toISOString();
    super('file_overdue', `A file was expected by ${since}, and none has come. Ask its sender.`);
    this.since = since;
  }
}
