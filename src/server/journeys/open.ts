import type { FastifyBaseLogger } from 'fastify';
import { auditEvent } from '../../engine/events.js';
import type { JourneySink } from '../../gateway/journeys/tracer.js';
import { Threads } from '../../gateway/work/threads.js';
import { type Audit, JourneyDeletion } from '../../journeys/deletion.js';
import { type Environment, Environments } from '../../journeys/environments.js';
import { createTokenizer } from '../../journeys/identifiers.js';
import { createIngest, type Ingest } from '../../journeys/ingest.js';
import { ApiKeys } from '../../journeys/keys.js';
import type { Preparer } from '../../journeys/prepare.js';
import { JourneyReader } from '../../journeys/reader.js';
import { type EventResult, isRejected } from '../../journeys/results.js';
import type { Scope } from '../../journeys/store.js';
import { DriftgateError, describeError } from '../../json/error.js';
import type { Keyring } from '../../keyring/keyring.js';
import type { Database } from '../../store/database/database.js';
import { reencrypt } from '../../store/database/encryption.js';
import { createDeletionStore } from '../../store/journeys/deletion-store.js';
import { createJourneyStore } from '../../store/journeys/journey-store.js';
import { createKeyStore } from '../../store/journeys/key-store.js';
import { openJourneyDatabase } from '../../store/journeys/open-database.js';
import { journeysSchema } from '../../store/journeys/schema.js';
import type { AuditStore } from '../../store/rules/audit-store.js';
import type { JourneysSettings } from './settings.js';
import { readVariables } from './settings.js';

export interface JourneyOptions {
  readonly settings: JourneysSettings;
  readonly env: NodeJS.ProcessEnv;
  readonly dataDir: string;
  readonly keyring: Keyring;
  readonly log: Pick<FastifyBaseLogger, 'error'>;
  readonly audit: Pick<AuditStore, 'ahead'>;
  readonly threads?: Threads;
}

export interface JourneyService {
  readonly database: Database;
  readonly environments: Environments;
  readonly keys: ApiKeys;
  readonly reader: JourneyReader;
  readonly deletion: JourneyDeletion;
  readonly maxEventBytes: number;
  /** Events since the start, by outcome. Dry runs are not counted. */
  readonly counts: Readonly<Record<'accepted' | 'duplicate' | 'rejected', number>>;
  /** Takes up to 100 envelopes of plain JSON. A failure of the store is in the results, and is not thrown. */
  ingest(scope: Scope, envelopes: readonly unknown[], options?: { dryRun?: boolean }): Promise<EventResult[]>;
  /** Where the gateway records its own steps. */
  readonly sink: JourneySink;
  /** Deletes the journeys that have outlived their environment's retention, and gives their number. */
  prune(): Promise<number>;
  reencrypt(): Promise<number>;
  close(): Promise<void>;
}

/** Opens the store of journeys, and puts together all that works on it. */
export async function openJourneys(options: JourneyOptions): Promise<JourneyService> {
  const { settings, env, dataDir, keyring, log, threads = new Threads() } = options;
  const { maxEventBytes, statementTimeoutMs, allowFullPayload } = readVariables(env);
  const environments = new Environments(settings.projects);
  const { database, secrets } = await openJourneyDatabase({
    url: env.DATABASE_URL,
    dataDir,
    keyring,
    statementTimeoutMs,
  });
  const store = createJourneyStore(database, statementTimeoutMs);
  const tokenize = createTokenizer(secrets.tokens);
  const onError = (error: unknown): void =>
    log.error({ cause: describeError(error) }, 'a write to the journey store failed');
  const counts = { accepted: 0, duplicate: 0, rejected: 0 };
  const ingestions = new Map<Environment, Ingest>();
  const preparers: Preparer[] = [];
  for (const environment of environments.all) {
    const { scope, settings: capture } = environment;
    const preparer = threads.open('preparing', {
      scope,
      capture,
      allowFullPayload,
      keys: keyring.secrets,
      tokenSecret: secrets.tokens,
    });
    preparers.push(preparer);
    ingestions.set(environment, createIngest(scope, { store, keyring, preparer, maxEventBytes, onError }));
  }

  const audit: Audit = (name, subject, data, act, outcome) =>
    options.audit.ahead(auditEvent(`dev.driftgate.${name}`, subject, data), act, outcome);
  const keys = new ApiKeys({
    store: createKeyStore(database),
    secret: secrets.verifiers,
    environments,
    onError,
    audit,
  });
  const deletion = new JourneyDeletion(createDeletionStore(database, keyring), tokenize, audit);

  const ingest: JourneyService['ingest'] = async (scope, envelopes, { dryRun = false } = {}) => {
    const results = await (ingestions.get(environments.require(scope)) as Ingest)(envelopes, dryRun);
    if (!dryRun) for (const result of results) counts[outcomeOf(result)]++;
    return results;
  };

  return {
    database,
    environments,
    keys,
    reader: new JourneyReader(store, keyring, tokenize),
    deletion,
    maxEventBytes,
    counts,

    ingest,

    sink: {
      maxEventBytes,
      async record(scope, envelopes) {
        if (!environments.find(scope)) return envelopes.length;
        const errors = (await ingest(scope, envelopes)).filter(isRejected).map(({ error }) => error);
        const failure = errors.find(({ httpStatus }) => httpStatus >= 500);
        if (failure) throw new DriftgateError(failure.code, failure.message);
        // A conflict is a step that has been recorded before, in other words.
        return errors.filter(({ code }) => code !== 'event_id_conflict').length;
      },
      erase: (which) => deletion.eraseEverywhere(which),
      retitle: (project, journeyId, entityId) => store.retitle(project, journeyId, keyring.seal(entityId)),
    },

    async prune() {
      let pruned = 0;
      for (const { scope, settings } of environments.all)
        pruned += (await deletion.prune(scope, settings.retention)).journeys;
      return pruned;
    },

    reencrypt: () => reencrypt(database, keyring, [journeysSchema]),
    close: async () => void (await Promise.all([database, ...preparers].map((part) => part.close()))),
  };
}

function outcomeOf(result: EventResult): keyof JourneyService['counts'] {
  if (isRejected(result)) return 'rejected';
  return result.duplicate ? 'duplicate' : 'accepted';
}
