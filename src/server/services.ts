import type { Logger } from 'pino';
import { Credentials } from '../auth/credentials.js';
import { adoptVersions } from '../calls/versions.js';
import type { Contract } from '../contract/contract.js';
import { compileValidator } from '../contract/validator.js';
import { createEngine, type Engine } from '../engine/engine.js';
import { createModelSynthesizer } from '../engine/model.js';
import { type Audit, createAudit } from '../gateway/audit.js';
import { Gateway, type GatewayTiming } from '../gateway/gateway.js';
import { InputRunner } from '../gateway/inputs/runner.js';
import { openDestinations } from '../gateway/outputs/destination.js';
import type { GatewayStore } from '../gateway/store.js';
import type { WatchStore } from '../gateway/watch/store.js';
import { Traffic } from '../gateway/watch/traffic.js';
import { Watcher } from '../gateway/watch/watcher.js';
import { TIMING } from '../gateway/work/shared.js';
import { Threads } from '../gateway/work/threads.js';
import type { Keyring } from '../keyring/keyring.js';
import { createCredentialStore } from '../store/auth/credential-store.js';
import { type Database, withTables } from '../store/database/database.js';
import { openGatewayStore } from '../store/gateway/gateway-store.js';
import { releaseMessages } from '../store/gateway/release.js';
import { createInputStore } from '../store/inputs/input-store.js';
import { type AuditStore, createAuditStore } from '../store/rules/audit-store.js';
import { createRuleStore } from '../store/rules/rule-store.js';
import { createWatchStore } from '../store/watch/watch-store.js';
import { createEgress } from './calls/destinations.js';
import { sampleSources } from './calls/records.js';
import type { Config } from './config/load.js';
import { createInputs } from './inputs.js';
import { type JourneyService, openJourneys } from './journeys/open.js';
import { loadRuleFiles } from './rule-files.js';
import type { Shutdown } from './shutdown.js';
import { openStorage } from './storage.js';

/** The running parts of one node, as the routes see them. */
export interface Services {
  readonly config: Config;
  readonly contracts: readonly Contract[];
  readonly log: Logger;
  readonly keyring: Keyring;
  readonly credentials: Credentials;
  readonly database: Database;
  readonly store: GatewayStore;
  readonly audit: AuditStore;
  readonly engine: Engine;
  readonly gateway: Gateway;
  readonly inputs: InputRunner;
  readonly watcher: Watcher;
  readonly watchStore: WatchStore;
  readonly traffic: Traffic;
  readonly journeys: JourneyService;
  /** Stores an audit event. Notices are made from the stored events. */
  readonly record: Audit;
}

interface Basics {
  readonly config: Config;
  readonly keyring: Keyring;
  readonly log: Logger;
  readonly adminToken: string;
  readonly shutdown: Shutdown;
  /** The address of the console, once the server listens. */
  consoleUrl(): string;
  readonly timing?: GatewayTiming;
}

/** Opens and connects the parts. None of them takes up work yet. */
export async function openServices(basics: Basics): Promise<Services> {
  const { config, keyring, adminToken, log, shutdown, consoleUrl } = basics;
  const { contracts, env, dataDir } = config;
  const database = await openStorage(config, keyring);
  shutdown.add(() => database.close());
  const store = await openGatewayStore(database, keyring);

  const audit = createAuditStore(database);
  const record = createAudit(store.record, log);

  let gateway: Gateway | undefined;
  const rules = createRuleStore(database, keyring, {
    onRulesChanged: (transaction, change) => releaseMessages(withTables(transaction), change),
    afterCommit: () => gateway?.wake(),
  });
  const engine = await createEngine({
    contracts,
    policy: config.policy,
    limits: config.limits,
    synthesizer: config.model && createModelSynthesizer(config.model, log),
    store: rules,
    onEvent(event) {
      log[event.type.includes('.payload.') ? 'debug' : 'info'](
        { subject: event.subject, data: event.data },
        event.type,
      );
    },
  });
  shutdown.add(() => engine.close());
  for (const notice of await loadRuleFiles(engine, [...config.rules], config.scopesOf, config.sources)) {
    log.warn(notice);
  }
  await adoptVersions(engine);

  const threads = new Threads(config.threads);
  const journeys = await openJourneys({ settings: config.journeys, env, dataDir, keyring, log, audit, threads });
  shutdown.add(() => journeys.close());

  const sources = new Map(Object.entries(config.sources));
  gateway = new Gateway({
    sources: new Map([...sources, ...sampleSources(config.upstreams)]),
    destinations: await openDestinations(config.destinations, {
      secret: store.secret,
      threads,
      egress: createEgress(engine),
    }),
    threads,
    journeys: journeys.sink,
    channels: config.notify,
    consoleUrl,
    timing: basics.timing,
    audit: record,
    validators: new Map(contracts.map(({ id, schema }) => [id, compileValidator(schema)])),
    engine,
    store,
    log,
  });
  const { intake } = gateway;
  const inputs = new InputRunner(await createInputs(config), {
    store: createInputStore(database, keyring),
    secret: store.secret,
    commit: (source, arrivals, checkpoint) => intake.commit(source, arrivals, checkpoint),
    audit: record,
    log,
  });
  const watchStore = createWatchStore(database, keyring);
  const stored = { sources, store: watchStore, archive: store.archive };

  return {
    config,
    contracts,
    log,
    keyring,
    credentials: new Credentials(adminToken, createCredentialStore(database), config.auth.oidc !== undefined),
    database,
    store,
    audit,
    engine,
    gateway,
    inputs,
    watcher: new Watcher({ ...stored, evidence: rules.evidence, timing: { ...TIMING, ...basics.timing }, log }),
    watchStore,
    traffic: new Traffic(stored),
    journeys,
    record,
  };
}
