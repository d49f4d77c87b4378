import type { Entity } from '../capture/event.js';
import { Arguments } from './arguments.js';
import { Queue } from './delivery/queue.js';
import type { Counters } from './diagnostics.js';
import { Emitter } from './emitter.js';
import {
  asContext,
  asEntity,
  asJourneyId,
  deriveJourneyId,
  type PropagatedContext,
  randomId,
  UNKNOWN_ENTITY,
} from './identity.js';
import { createGroup, createJourney, type Journey, type JourneyGroup } from './journey.js';
import { createPropagation, type Propagation } from './propagation.js';
import { LONGEST_TIMER_MS, type RecorderOptions, readSettings } from './settings.js';

const SHUTDOWN_TIMEOUT_MS = 2000;

export interface StartOptions {
  entity: Entity;
  aliases?: Record<string, string>;
  displayableAliases?: readonly string[];
  label?: string;
}

export interface ContinueOptions {
  /** From an extractor. Its journey id and its entity win over the two options below. */
  context?: PropagatedContext;
  journeyId?: string;
  entity?: Entity;
  label?: string;
}

export interface Recorder extends Propagation {
  /** Starts a journey under a random id. Nothing is recorded yet, except the aliases. */
  startJourney(options: StartOptions): Journey;
  /** Joins a journey that another service started. With no id to go by, it starts one. */
  continueJourney(options: ContinueOptions): Journey;
  /** The id that every service with the same `journeyIdSecret` derives for this entity. */
  journeyIdFor(entity: Entity): string;
  across(journeys: Iterable<Journey | PropagatedContext>): JourneyGroup;
  /** Sends what is queued. It resolves when that is done or a send has failed, and never rejects. */
  flush(): Promise<void>;
  /** Sends what it can in the time given, drops the rest, and stops for good. */
  shutdown(options?: { timeoutMs?: number }): Promise<Counters>;
  counters(): Counters;
}

/**
 * Makes a recorder. Neither this nor any of its methods throws, and it never keeps the process alive: trouble goes to
 * `onDiagnostic`, and `shutdown()` sends the last events.
 *
 * @example
 * const recorder = createRecorder({ endpoint, apiKey, serviceName: 'billing', environment: 'production' });
 * const journey = recorder.startJourney({ entity: { type: 'customer', id: 'cus_42' } });
 * await journey.persist('save invoice', invoice, () => invoices.insert(invoice));
 */
export function createRecorder(options: RecorderOptions): Recorder {
  const { settings, diagnostics } = readSettings(options);
  const queue = new Queue(settings, diagnostics);
  const emitter = new Emitter(settings, queue, diagnostics);
  const counters = (): Counters => ({ ...diagnostics.counters });

  function readEntity(given: unknown): Entity | undefined {
    const entity = diagnostics.guard(() => asEntity(given));
    if (!entity) diagnostics.misconfigured('entity_invalid', 'entity');
    return entity;
  }

  function readId<T>(setting: string, given: unknown, read: (value: unknown) => T | undefined): T | undefined {
    if (given === undefined || given === null) return undefined;
    const value = diagnostics.guard(() => read(given));
    if (value === undefined) diagnostics.misconfigured('journey_id_invalid', setting);
    return value;
  }

  function idFor(entity: Entity | undefined): string {
    const { journeyIdSecret, environment } = settings;
    return journeyIdSecret && entity ? deriveJourneyId(journeyIdSecret, environment, entity) : randomId('jrn');
  }

  function open(journeyId: string, entity: Entity | undefined, label: string | undefined): Journey {
    const journey = createJourney(emitter, { journeyId, entity: entity ?? UNKNOWN_ENTITY });
    if (label !== undefined) journey.label(label);
    return journey;
  }

  return {
    ...createPropagation(settings, diagnostics),
    startJourney(start) {
      const { entity, aliases, displayableAliases, label } = new Arguments('startJourney', diagnostics).options(start);
      const journey = open(randomId('jrn'), readEntity(entity), label);
      if (aliases !== undefined) journey.identify(aliases, { displayableAliases });
      return journey;
    },
    continueJourney(from) {
      const given = new Arguments('continueJourney', diagnostics).options(from);
      const context = readId('context', given.context, asContext);
      const entity = context?.entity ?? (given.entity === undefined ? undefined : readEntity(given.entity));
      const journeyId = context?.journeyId ?? readId('journeyId', given.journeyId, asJourneyId) ?? idFor(entity);
      return open(journeyId, entity, given.label);
    },
    journeyIdFor(entity) {
      if (!settings.journeyIdSecret) diagnostics.misconfigured('journey_id_secret_missing', 'journeyIdSecret');
      return idFor(readEntity(entity));
    },
    across: (journeys) => createGroup(emitter, journeys),
    flush: () => queue.flush(),
    async shutdown(limits) {
      const args = new Arguments('shutdown', diagnostics);
      const timeoutMs = args.number('timeoutMs', args.options(limits).timeoutMs) ?? SHUTDOWN_TIMEOUT_MS;
      await queue.close(Math.min(timeoutMs, LONGEST_TIMER_MS));
      return counters();
    },
    counters,
  };
}
