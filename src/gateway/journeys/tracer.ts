import type { EventEmitter } from 'node:events';
import type { Envelope, JourneyEvent } from '../../capture/event.js';
import { fitEvent } from '../../capture/fit.js';
import { MAX_BATCH_EVENTS } from '../../capture/limits.js';
import { DriftgateError, describeError } from '../../json/error.js';
import type { Log, Steps } from '../context.js';
import type { JourneyLink } from '../message.js';
import { Batcher } from '../work/batcher.js';
import { persist } from '../work/persist.js';
import { attemptEvents, discardEvents, translationEvents } from './steps.js';

type Scope = Pick<JourneyLink, 'project' | 'environment'>;

/** The journey ingestion that services reach over HTTP. */
export interface JourneySink {
  readonly maxEventBytes: number;
  /** Throws when the batch should be sent again. */
  record(scope: Scope, envelopes: readonly Envelope[]): Promise<void>;
}

const MAX_WAITING_BYTES = 64 * 1024 * 1024;
const RETRY_FOR_MS = 30_000;
const CLOSING_GRACE_MS = 5000;
const LOG_EVERY_MS = 10_000;
const BACKLOG = new DriftgateError(
  'journey_backlog',
  'The journey store did not keep up. Check its disk and its load.',
);

/** Records the steps of routes that have a `journey`. It only listens, so its failures never touch a delivery. */
export class Tracer {
  readonly #sink: JourneySink;
  readonly #log: Log;
  /** For each environment, envelopes as JSON: already cut to the limits, so a large payload is not kept. */
  readonly #queues = new Map<string, Batcher<string>>();
  #waitingBytes = 0;
  #closesAt = Infinity;
  #dropped = 0;
  #loggedAt = -Infinity;

  constructor(steps: EventEmitter<Steps>, sink: JourneySink, log: Log) {
    this.#sink = sink;
    this.#log = log;
    steps.on('translated', (translation) => {
      this.#record(translation.journey, (link) => translationEvents(link, translation));
    });
    steps.on('discarded', (message, journey) => this.#record(journey, (link) => discardEvents(link, message)));
    steps.on('attempted', (destination, result, parcel) => {
      this.#record(parcel?.journey, (link) => attemptEvents(link, destination, result));
    });
  }

  /** The number of events that could not be recorded. */
  get dropped(): number {
    return this.#dropped;
  }

  /** Writes what waits, for a few seconds at most and without retries. */
  async close(): Promise<void> {
    this.#closesAt = performance.now() + CLOSING_GRACE_MS;
    await Promise.all([...this.#queues.values()].map((queue) => queue.idle()));
  }

  #record(link: JourneyLink | undefined, eventsOf: (link: JourneyLink) => JourneyEvent[]): void {
    if (!link) return;
    try {
      const events = eventsOf(link);
      if (this.#waitingBytes > MAX_WAITING_BYTES) this.#drop(events.length, BACKLOG);
      else for (const event of events) this.#enqueue(link, fitEvent(event, this.#sink.maxEventBytes));
    } catch (error) {
      this.#drop(1, error);
    }
  }

  #enqueue({ project, environment }: Scope, envelope: string): void {
    const key = `${project}\0${environment}`;
    const queue =
      this.#queues.get(key) ?? new Batcher((batch) => this.#send({ project, environment }, batch), MAX_BATCH_EVENTS);
    this.#queues.set(key, queue);
    this.#waitingBytes += Buffer.byteLength(envelope);
    void queue.add(envelope);
  }

  async #send(scope: Scope, batch: readonly string[]): Promise<never[]> {
    try {
      if (performance.now() > this.#closesAt) throw BACKLOG;
      const envelopes = batch.map((envelope): Envelope => JSON.parse(envelope));
      const isClosing = (): boolean => this.#closesAt < Infinity;
      await persist(() => this.#sink.record(scope, envelopes), RETRY_FOR_MS, isClosing);
    } catch (error) {
      this.#drop(batch.length, error);
    }
    for (const envelope of batch) this.#waitingBytes -= Buffer.byteLength(envelope);
    return [];
  }

  #drop(count: number, cause: unknown): void {
    this.#dropped += count;
    if (performance.now() - this.#loggedAt < LOG_EVERY_MS) return;
    this.#loggedAt = performance.now();
    this.#log.error({ dropped: this.#dropped, cause: describeError(cause) }, 'journey steps were not recorded');
  }
}
