import type { Keyring } from '../keyring/keyring.js';
import { hasContent } from './content-hash.js';
import { aliasKey, type Prepared, UNSTORABLE } from './prepare.js';
import { type EventResult, rejected } from './results.js';
import type { JourneyChange, JourneyRecord, OpenBatch } from './store.js';
import { summarize } from './summary.js';

export const TIMED_OUT = rejected(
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

export interface PlanOptions {
  readonly environment: string;
  readonly keyring: Keyring;
  /** Whether the events count as received at the same instant, as in a dry run, and not one after another. */
  readonly simultaneous: boolean;
}

/**
 * Judges a batch's events in their order, and gathers what the accepted ones change. Nothing is written until all are
 * judged, so a refused event leaves no trace, and needs no savepoint.
 */
export class BatchPlan {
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
    const { record, received } = event;
    if (this.#batch.isOverdue(event.startedAt)) return TIMED_OUT;
    const journey = this.#changes.get(record.journeyId)?.journey ?? this.#batch.journeys.get(record.journeyId);
    if (journey && journey.environment !== this.#options.environment) return OTHER_ENVIRONMENT;
    if (!event.isStorable) return UNSTORABLE;

    const stored = this.#contentHashes.get(record.id);
    if (stored === undefined) this.#add(event, journey);
    else if (stored !== record.contentHash && !hasContent(this.#options.keyring, stored, received)) return CONFLICT;
    return { eventId: received.id, status: 'accepted', duplicate: stored !== undefined };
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
