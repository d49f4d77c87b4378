import { DriftgateError } from '../json/error.js';
import type { Keyring } from '../keyring/keyring.js';
import { admit } from './admit.js';
import { BatchPlan, TIMED_OUT } from './batch-plan.js';
import type { CapturePolicy } from './capture-policy.js';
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

export interface Batch {
  readonly scope: Scope;
  readonly capture: CapturePolicy;
  readonly envelopes: readonly unknown[];
  /** Rolls the batch back, after reading what it stored. */
  readonly dryRun: boolean;
}

type Candidate = Prepared | Rejected;

/** Stores a batch in one transaction, and gives one result for each envelope, in their order. */
export async function ingestBatch(batch: Batch, options: IngestionOptions): Promise<EventResult[]> {
  const { scope, dryRun } = batch;
  const { store, keyring, onError } = options;
  const startedAt = performance.now();
  const candidates = await prepareBatch(batch, options);
  const events = candidates.flatMap((candidate) => (isRejected(candidate) ? [] : candidate.record));
  if (events.length === 0) return candidates.filter(isRejected);

  try {
    return await store.inBatch({ project: scope.project, events, startedAt, rollBack: dryRun }, async (open) => {
      const plan = new BatchPlan(open, { environment: scope.environment, keyring, simultaneous: dryRun });
      const results = await mapInSlices(candidates, (each) => (isRejected(each) ? each : plan.judge(each)));
      await open.save(plan.changes);
      return dryRun ? withStored(results, open.lookup, scope, keyring) : results;
    });
  } catch (error) {
    onError(error);
    const failure = error instanceof DriftgateError && error.code === 'query_timeout' ? TIMED_OUT : NOT_STORED;
    return candidates.map((candidate) => (isRejected(candidate) ? candidate : failure));
  }
}

function prepareBatch({ scope, capture, envelopes }: Batch, options: IngestionOptions): Promise<Candidate[]> {
  const { keyring, tokenize, maxEventBytes } = options;
  const tokenOf = remembered((identifier) => tokenize(scope.project, identifier));
  const context = { keyring, capture, tokenOf, seal: remembered(keyring.seal) };
  return mapInSlices(envelopes, (envelope) => {
    const event = admit(envelope, scope.environment, maxEventBytes);
    return isRejected(event) ? event : prepare(event, context);
  });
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
