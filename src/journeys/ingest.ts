import { DriftgateError } from '../json/error.js';
import type { Keyring } from '../keyring/keyring.js';
import { admit } from './admit.js';
import { BatchPlan, TIMED_OUT } from './batch-plan.js';
import type { Environment } from './environments.js';
import type { Tokenizer } from './identifiers.js';
import { mapInSlices } from './pace.js';
import { type Prepared, prepare } from './prepare.js';
import { presentEvent, presentJourney } from './present.js';
import { type EventResult, isRejected, type Rejected, rejected } from './results.js';
import type { JourneyLookup, JourneyStore, Scope } from './store.js';

const NOT_STORED = rejected('storage_error', 'The database failed to store the event. Send it again.');

export interface IngestionOptions {
  readonly store: JourneyStore;
  readonly keyring: Keyring;
  readonly tokenize: Tokenizer;
  readonly maxEventBytes: number;
  /** Hears why a batch could not be stored. */
  onError(error: unknown): void;
}

/** Gives one result for each envelope, in their order. A dry run is rolled back, after reading what it stored. */
export type Ingest = (envelopes: readonly unknown[], dryRun: boolean) => Promise<EventResult[]>;

/** The ingestion of one environment's events. */
export function createIngest(environment: Environment, options: IngestionOptions): Ingest {
  const { scope } = environment;
  const commit = options.store.shareCommits((events: readonly Prepared[]) =>
    storeEvents(scope, events, false, options),
  );

  return async (envelopes, dryRun) => {
    const candidates = await prepareBatch(environment, envelopes, options);
    const events = candidates.flatMap((candidate) => (isRejected(candidate) ? [] : candidate));
    if (events.length === 0) return candidates.filter(isRejected);
    const results = await (dryRun ? storeEvents(scope, events, true, options) : commit(events));
    return candidates.map((candidate) => (isRejected(candidate) ? candidate : (results.shift() as EventResult)));
  };
}

function prepareBatch(
  { scope, capture }: Environment,
  envelopes: readonly unknown[],
  { keyring, tokenize, maxEventBytes }: IngestionOptions,
): Promise<(Prepared | Rejected)[]> {
  const tokenOf = remembered((identifier) => tokenize(scope.project, identifier));
  const context = { keyring, capture, tokenOf, seal: remembered(keyring.seal), startedAt: performance.now() };
  return mapInSlices(envelopes, (envelope) => {
    const event = admit(envelope, scope.environment, maxEventBytes);
    return isRejected(event) ? event : prepare(event, context);
  });
}

/** Judges and writes the events in one transaction. A failure of the store is each event's result. */
async function storeEvents(
  scope: Scope,
  events: readonly Prepared[],
  dryRun: boolean,
  { store, keyring, onError }: IngestionOptions,
): Promise<EventResult[]> {
  const request = { project: scope.project, events: events.map(({ record }) => record), rollBack: dryRun };
  try {
    return await store.inBatch(request, async (open) => {
      const plan = new BatchPlan(open, { environment: scope.environment, keyring, simultaneous: dryRun });
      const results = await mapInSlices(events, (event) => plan.judge(event));
      await open.save(plan.changes);
      return dryRun ? withStored(results, open.lookup, scope, keyring) : results;
    });
  } catch (error) {
    onError(error);
    const isTimeout = error instanceof DriftgateError && error.code === 'query_timeout';
    return events.map(() => (isTimeout ? TIMED_OUT : NOT_STORED));
  }
}

/** The events of a batch repeat the same few ids. The memory lasts for that batch. */
function remembered<Value>(compute: (identifier: string) => Value): (identifier: string) => Value {
  const known = new Map<string, Value>();
  return (identifier) => {
    const value = known.get(identifier) ?? compute(identifier);
    known.set(identifier, value);
    return value;
  };
}

/** Adds to each new event's result what the read routes would answer once the batch is stored. */
async function withStored(
  results: readonly EventResult[],
  lookup: JourneyLookup,
  { project, environment }: Scope,
  keyring: Keyring,
): Promise<EventResult[]> {
  const access = { project, environments: [environment] };
  const newIds = results.flatMap((result) =>
    isRejected(result) || result.duplicate ? [] : result.eventId.toWellFormed(),
  );
  const events = await lookup.events(access, newIds);
  const journeys = await lookup.journeys(access, [...new Set(events.map(({ journeyId }) => journeyId))]);
  const views = await mapInSlices(journeys, (journey) => presentJourney(keyring, journey));

  return mapInSlices(results, (result) => {
    if (isRejected(result) || result.duplicate) return result;
    const record = events.find(({ id }) => id === result.eventId.toWellFormed());
    const index = journeys.findIndex(({ id }) => id === record?.journeyId);
    const [details, journey] = [journeys[index], views[index]];
    if (!record || !details || !journey) throw new Error('A dry run could not read back what it had stored.');
    const { receivedAt: _, ...event } = presentEvent(keyring, record, details);
    return { ...result, stored: { event, journey } };
  });
}
