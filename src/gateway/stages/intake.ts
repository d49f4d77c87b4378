import type { EventEmitter } from 'node:events';
import type { IncomingHttpHeaders } from 'node:http';
import { DriftgateError } from '../../json/error.js';
import { tableMediaType } from '../../rows/table.js';
import { newId } from '../ids.js';
import type { Arrival, Checkpoint } from '../inputs/input.js';
import { type Envelope, PRIORITY } from '../message.js';
import { traceHeaders } from '../parcel.js';
import type { Source } from '../route.js';
import type { Acceptance, Inbox, NewMessage, Owner, Receipt } from '../store.js';
import { Batcher } from '../work/batcher.js';
import { Handover, type Taker } from '../work/handover.js';
import type { Steps } from '../work/shared.js';
import { type Arrived, Duplicates } from './duplicates.js';
import type { Handed } from './translator.js';

const MAX_REQUESTS_PER_COMMIT = 500;
/** Past these, the store counts as unavailable: senders are told to come back, and memory stays bounded. */
const MAX_WAITING_BYTES = 256 * 1024 * 1024;
const COMMIT_DEADLINE_MS = 15_000;

interface Parts {
  readonly sources: ReadonlyMap<string, Source>;
  readonly inbox: Pick<Inbox, 'accept' | 'recall' | 'reserve'>;
  readonly secret: Uint8Array;
  readonly translator: Taker<Handed>;
  readonly steps: EventEmitter<Steps>;
}

/** Commits what has arrived. Nothing may be acknowledged before that has resolved. */
export class Intake {
  readonly #parts: Parts;
  readonly #duplicates: Duplicates;
  readonly #commits = new Batcher((requests: Arrived[][]) => this.#store(requests), MAX_REQUESTS_PER_COMMIT);
  /** A large file is packed before its commit, and no webhook is to wait for that. */
  readonly #fileCommits = new Batcher((requests: Arrived[][]) => this.#store(requests), MAX_REQUESTS_PER_COMMIT);
  #waitingBytes = 0;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#duplicates = new Duplicates(parts.secret, parts.inbox);
  }

  /** Takes a request's arrivals. Requests that come together share a commit. */
  async accept(
    name: string,
    arrivals: readonly Arrival[],
    headers: IncomingHttpHeaders,
    fileName?: string,
  ): Promise<Receipt[]> {
    const source = this.#sourceOf(name);
    if (arrivals.length === 0) return [];
    const chosen = chosenHeaders(source, headers);
    const messages = arrivals.map((one) => this.#toMessage(name, source, one, chosen, fileName ?? one.fileName));
    return this.#receive(name, messages, () => (source.rows ? this.#fileCommits : this.#commits).add(messages));
  }

  /** Takes what an input fetched. It has a commit of its own, which fails if the node has lost the input. */
  async commit(name: string, arrivals: readonly Arrival[], checkpoint: Checkpoint): Promise<Receipt[]> {
    const source = this.#sourceOf(name);
    const messages = arrivals.map((one) => this.#toMessage(name, source, one, undefined, one.fileName));
    return this.#receive(name, messages, async () => (await this.#store([messages], checkpoint)).flat());
  }

  /** Resolves when no webhook waits for its commit. */
  idle(): Promise<void> {
    return this.#commits.idle();
  }

  #sourceOf(name: string): Source {
    const source = this.#parts.sources.get(name);
    if (!source) throw new DriftgateError('source_not_found', 'The configuration has no source of this name.');
    return source;
  }

  #toMessage(name: string, source: Source, arrival: Arrival, headers: Envelope['headers'], fileName?: string): Arrived {
    const { body, eventTypes, senderId, original, query, payload, fault } = arrival;
    const envelope: Envelope = {
      mediaType: source.rows ? tableMediaType(arrival.mediaType) : arrival.mediaType,
      eventTypes,
      senderId,
      headers,
      fileName,
      query,
      originalType: original?.mediaType,
      fault: fault && { code: fault.code, message: fault.message },
    };
    return {
      id: newId('msg'),
      source: name,
      receivedAt: Date.now(),
      kind: source.rows ? 'file' : 'payload',
      priority: PRIORITY.normal,
      ordered: source.routes.some((route) => route.orderBy !== undefined),
      content: { envelope, body, original: original?.body === body ? undefined : original?.body },
      payload,
      ...this.#duplicates.identify(name, source, arrival),
    };
  }

  async #receive(name: string, messages: readonly NewMessage[], store: () => Promise<Receipt[]>): Promise<Receipt[]> {
    if (this.#waitingBytes > MAX_WAITING_BYTES) throw unavailable(new Error('too much is waiting'));
    const bytes = messages.reduce((sum, { content }) => sum + content.body.byteLength, 0);
    this.#waitingBytes += bytes;
    try {
      const receipts = await store();
      this.#parts.steps.emit('received', name, receipts);
      return receipts;
    } catch (error) {
      throw unavailable(error);
    } finally {
      this.#waitingBytes -= bytes;
    }
  }

  async #store(requests: Arrived[][], checkpoint?: Checkpoint): Promise<Receipt[][]> {
    const identified = await withDeadline(this.#duplicates.spendNonces(requests));
    const { messages, latest } = await withDeadline(this.#duplicates.findTwins(identified));
    const owners = await this.#storeAndHandOn(messages, { latest, checkpoint });
    const receipts = await withDeadline(this.#duplicates.keepDiffering(messages, owners));
    return requests.map((request) => receipts.splice(0, request.length));
  }

  async #storeAndHandOn(messages: readonly Arrived[], along: Acceptance): Promise<Owner[]> {
    const { inbox, translator } = this.#parts;
    const handover = new Handover<Handed>();
    for (const { id, content } of messages) handover.reserve(translator, id, content.body.byteLength);
    const { owners, epoch } = await withDeadline(inbox.accept(messages, { ...along, leases: handover.leases }));
    for (const [index, { id, source, receivedAt, kind, priority, content, payload }] of messages.entries()) {
      if (owners[index]?.id !== id) continue;
      const job = { id, source, receivedAt, kind, priority, replays: 0, runs: 0, postponed: 0, strikes: 0 };
      handover.pass(translator, id, () => ({ job, material: { content, payload }, epoch }));
    }
    return owners;
  }
}

function chosenHeaders({ routes }: Source, headers: IncomingHttpHeaders): Record<string, string> | undefined {
  const names = [...routes.flatMap((route) => route.headers), ...traceHeaders(headers)];
  const given = names.filter((name) => Object.hasOwn(headers, name));
  return given.length === 0 ? undefined : Object.fromEntries(given.map((name) => [name, String(headers[name])]));
}

function withDeadline<T>(work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const late = (): void => reject(new DriftgateError('store_timeout', `No commit within ${COMMIT_DEADLINE_MS} ms.`));
    const timer = setTimeout(late, COMMIT_DEADLINE_MS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function unavailable(cause: unknown): DriftgateError {
  return new DriftgateError('store_unavailable', 'The payload could not be stored. Send it again.', { cause });
}
