import { checkLimits } from '../capture/limits.js';
import { DriftgateError } from '../json/error.js';
import type { Keyring } from '../keyring/keyring.js';
import { mapInSlices } from './pace.js';
import { aliasKey, type Prepared, type Preparer, UNSTORABLE } from './prepare.js';
import { presentEvent, presentJourney } from './present.js';
import { type EventResult, isRejected, type Rejected, rejected } from './results.js';
import type { JourneyChange, JourneyLookup, JourneyRecord, JourneyStore, OpenBatch, Scope } from './store.js';
import { summarize } from './summary.js';

const NOT_STORED = rejected('storage_error', 'The database failed to store the event. Send it again.');

export interface IngestionOptions {
  readonly store: JourneyStore;
  readonly keyring: Keyring;
  readonly preparer: Pick<Preparer, 'run'>;
  readonly maxEventBytes: number;
  /** Hears why a batch could not be stored. */
  onError(error: unknown): void;
}

/** Gives one result for each envelope, in their order. A dry run is rolled back, after reading what it stored. */
export type Ingest = (envelopes: readonly unknown[], dryRun: boolean) => Promise<EventResult[]>;

/** An event, and when work on its request began, by `performance.now()`. */
type Timed = readonly [event: Prepared, startedAt: number];

/** The ingestion of one environment's events. */
export function createIngest(scope: Scope, options: IngestionOptions): Ingest {
  const { store, preparer, maxEventBytes } = options;
  const commit = store.shareCommits((events: readonly Timed[]) => storeEvents(scope, events, false, options));
  const refusalFor = (envelope: unknown): Rejected | undefined => {
    const violation = checkLimits(envelope, maxEventBytes);
    return violation && rejected(violation.code, violation.message);
  };

  return async (envelopes, dryRun) => {
    const startedAt = performance.now();
    // The limits come first, as an envelope of any depth could not be copied to the preparer's thread.
    const refusals = await mapInSlices(envelopes, refusalFor);
    const prepared = await preparer.run(envelopes.filter((_, at) => !refusals[at]));
    const candidates = refusals.map((refusal) => refusal ?? (prepared.shift() as Prepared | Rejected));
    const events = candidates.flatMap((candidate): Timed[] => (isRejected(candidate) ? [] : [[candidate, startedAt]]));
    if (events.length === 0) return candidates.filter(isRejected);
    const results = await (dryRun ? storeEvents(scope, events, true, options) : commit(events));
    return candidates.map((candidate) => (isRejected(candidate) ? candidate : (results.shift() as EventResult)));
  };
}

/** Judges and writes the events in one transaction. A failure of the store is each event's result. */
async function storeEvents(
  scope: Scope,
  events: readonly Timed[],
  dryRun: boolean,
  { store, keyring, onError }: IngestionOptions,
): Promise<EventResult[]> {
  const request = { project: scope.project, events: events.map(([{ record }]) => record), rollBack: dryRun };
  try {
    return await store.inBatch(request, async (open) => {
      const plan = new BatchPlan(open, { environment: scope.environment, simultaneous: dryRun });
      const results = await mapInSlices(events, ([event, startedAt]) =>
        open.isOverdue(startedAt) ? TIMED_OUT : plan.judge(event),
      );
      await open.save(plan.changes);
      return dryRun ? withStored(results, open.lookup, scope, keyring) : results;
    });
  } catch (error) {
    onError(error);
    const isTimeout = error instanceof DriftgateError && error.code === 'query_timeout';
    return events.map(() => (isTimeout ? TIMED_OUT : NOT_STORED));
  }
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

const TIMED_OUT = rejected(
  'query_timeout',
  'The database took longer than DATABASE_STATEMENT_TIMEOUT_MS. Send the event again.',
);
const OTHER_ENVIRONMENT = rejected(
  'journey_environment_mismatch',
  'This journey id belongs to another environment. Start a new journey in this one.',
);
const CONFLICT = rejected(
  'event_id_conflict',
  'This event id is already stored with different content. Give each event an id of its own.',
);

interface PlanOptions {
  readonly environment: string;
  /** Whether the events count as received at the same instant, as in a dry run, and not one after another. */
  readonly simultaneous: boolean;
}

/**
 * Judges a batch's events in their order, and gathers what the accepted ones change. Nothing is written until all are
 * judged, so a refused event leaves no trace, and needs no savepoint.
 */
class BatchPlan {
  readonly #batch: OpenBatch;
  readonly #options: PlanOptions;
  readonly #changes = new Map<string, JourneyChange>();
  readonly #contentHashes: Map<string, string>;

  constructor(batch: OpenBatch, options: PlanOptions) {
    this.#batch = batch;
    this.#options = options;
    this.#contentHashes = new Map(batch.contentHashes);
  }

  get changes(): JourneyChange[] {
    return [...this.#changes.values()];
  }

  judge(event: Prepared): EventResult {
    const { record, eventId, contentHashes } = event;
    const journey = this.#changes.get(record.journeyId)?.journey ?? this.#batch.journeys.get(record.journeyId);
    if (journey && journey.environment !== this.#options.environment) return OTHER_ENVIRONMENT;
    if (!event.isStorable) return UNSTORABLE;

    const stored = this.#contentHashes.get(record.id);
    if (stored === undefined) this.#add(event, journey);
    else if (!contentHashes.includes(stored)) return CONFLICT;
    return { eventId, status: 'accepted', duplicate: stored !== undefined };
  }

  #add({ record, label, entity, aliases, tokens }: Prepared, before: JourneyRecord | undefined): void {
    const { environment, simultaneous } = this.#options;
    const journey: JourneyRecord = {
      id: record.journeyId,
      environment,
      entityType: before?.entityType ?? entity.type,
      sealedEntityId: before?.sealedEntityId ?? entity.sealedId,
      summary: summarize(before?.summary, record, { label, tieBreak: simultaneous ? record.id : undefined }),
    };
    const change: JourneyChange = this.#changes.get(journey.id) ?? {
      journey,
      events: [],
      aliases: new Map(),
      tokens: new Set(before ? [] : [entity.token]),
    };
    change.journey = journey;
    change.events.push({ record, position: journey.summary.eventCount });
    for (const token of tokens) change.tokens.add(token);
    for (const alias of aliases) {
      const first = change.aliases.get(aliasKey(alias)) ?? alias;
      change.aliases.set(aliasKey(alias), alias.displayable ? first : { ...first, displayable: false, plain: null });
    }
    this.#changes.set(journey.id, change);
    this.#contentHashes.set(record.id, record.contentHash);
  }
}
