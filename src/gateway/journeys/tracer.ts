import type { EventEmitter } from 'node:events';
import { type Envelope, type JourneyEvent, PROTOCOL_VERSION } from '../../capture/event.js';
import { fitEvent } from '../../capture/fit.js';
import { describeError } from '../../json/error.js';
import type { Log, Steps } from '../context.js';
import type { JourneyLink } from '../message.js';
import { Batcher } from '../work/batcher.js';
import { persist } from '../work/persist.js';
import { attemptEvents, translationEvents } from './steps.js';

type Scope = Pick<JourneyLink, 'project' | 'environment'>;

/** The journey ingestion that services reach over HTTP. */
export interface JourneySink {
  readonly maxEventBytes: number;
  /** Throws when the batch should be sent again. */
  record(scope: Scope, envelopes: readonly Envelope[]): Promise<void>;
}

const EVENTS_PER_BATCH = 100;
const MAX_WAITING_EVENTS = 5000;
const RETRY_FOR_MS = 30_000;

/** Records the steps of routes that have a `journey`. It only listens, so its failures never touch a delivery. */
export class Tracer {
  readonly #sink: JourneySink;
  readonly #log: Log;
  readonly #queues = new Map<string, Batcher<JourneyEvent>>();
  #closing = false;
  #dropped = 0;

  constructor(steps: EventEmitter<Steps>, sink: JourneySink, log: Log) {
    this.#sink = sink;
    this.#log = log;
    steps.on('translated', (translation) => {
      const link = translation.journey;
      if (link) this.#add(link, translationEvents(link, translation));
    });
    steps.on('attempted', (destination, result, parcel) => {
      if (parcel?.journey) this.#add(parcel.journey, attemptEvents(parcel.journey, destination, result));
    });
  }

  /** The number of events that could not be recorded. */
  get dropped(): number {
    return this.#dropped;
  }

  async close(): Promise<void> {
    this.#closing = true;
    await Promise.all([...this.#queues.values()].map((queue) => queue.idle()));
  }

  #add({ project, environment }: Scope, events: readonly JourneyEvent[]): void {
    const key = `${project}\0${environment}`;
    const queue =
      this.#queues.get(key) ?? new Batcher((batch) => this.#send({ project, environment }, batch), EVENTS_PER_BATCH);
    this.#queues.set(key, queue);
    if (queue.waiting > MAX_WAITING_EVENTS) this.#dropped += events.length;
    else for (const event of events) void queue.add(event);
  }

  async #send(scope: Scope, events: readonly JourneyEvent[]): Promise<never[]> {
    try {
      const envelopes = events.map((event) => ({
        protocolVersion: PROTOCOL_VERSION,
        event: fitEvent(event, this.#sink.maxEventBytes),
      }));
      await persist(
        () => this.#sink.record(scope, envelopes),
        RETRY_FOR_MS,
        () => this.#closing,
      );
    } catch (error) {
      this.#dropped += events.length;
      this.#log.error(
        { ...scope, events: events.length, cause: describeError(error) },
        'journey steps were not recorded',
      );
    }
    return [];
  }
}
