import { type Contract, type ContractInput, plainSchema } from '../contract/contract.js';
import type { StandardSchema } from '../contract/standard-schema.js';
import type { Page } from '../json/page.js';
import { checkFields } from '../mapping/fields.js';
import { Consultant } from './consultation/consultant.js';
import type { AuditEvent, EventFilter } from './events.js';
import { createReview, type Review } from './evidence/review.js';
import { requireRule } from './lifecycle/lifecycle.js';
import { type LoadOptions, loadRule, pauseUnloaded } from './lifecycle/load-rule.js';
import { addRule, moveRule, type NewRule, type TransitionOptions } from './lifecycle/requests.js';
import { checkRuleDocument } from './lifecycle/rule-document.js';
import { createMemoryStore } from './memory-store.js';
import type { Policies } from './policy.js';
import { type Arrival, type ReadLimits, readArrival } from './resolution/arrival.js';
import { announceQuarantine, conclude, type Emit, postpone, rejectRows } from './resolution/decide.js';
import { preview } from './resolution/preview.js';
import { isUnderInquiry, resolve } from './resolution/resolve.js';
import { expectedHeaders } from './resolution/tables.js';
import type { PreviewInput, ProcessInput, Result } from './result.js';
import { type RowFile, readRows } from './rows.js';
import type { Rule, RuleState, Transition } from './rules/rule.js';
import type { RuleFilter, RuleStore } from './rules/rule-store.js';
import { type EventListener, EventLog } from './runtime/event-log.js';
import { Registry } from './runtime/registry.js';
import type { Scope } from './runtime/scope.js';
import type { Synthesizer } from './synthesizer.js';

export interface EngineOptions<Input extends ContractInput = ContractInput> {
  readonly contracts: readonly Input[];
  /** Without one, rules last as long as the process. */
  readonly store?: RuleStore;
  readonly policy?: Policies;
  /** Asked about what repair and matching leave open. */
  readonly synthesizer?: Synthesizer;
  readonly onEvent?: EventListener;
  readonly limits?: ReadLimits;
}

export interface Engine extends Review {
  readonly contracts: readonly Contract[];
  /** Translates one payload, making a rule for it if need be. Throws only if the body cannot be read or the store fails. */
  process(contractId: string, input: ProcessInput): Promise<Result>;
  /** What `process` would give, or what the given fields would. It asks no model, and stores and emits nothing. */
  preview(contractId: string, input: PreviewInput): Promise<Result>;
  /** Reads a table whose contract describes one row, and resolves its header once. `processRow` then takes each row. */
  readRows(contractId: string, input: ProcessInput, mode?: 'preview'): Promise<RowFile>;
  /** The names that mark a table's header: the contract's, and the columns of the scope's active rules. */
  expectedHeaders(contractId: string, scope?: string): Promise<string[]>;
  /** Adds a person's rule, in the place of the one that its shape had for the same event types. */
  addRule(contractId: string, rule: NewRule): Promise<Rule>;
  /** Loads a rule file's document. Loading it again changes nothing, and never revives a rule that a person retired. */
  loadRule(document: unknown, options?: LoadOptions): Promise<Rule | undefined>;
  /** Pauses the rules that came from a file, unless they are among those just loaded. Gives all that are so paused. */
  pauseUnloadedRules(loadedIds: readonly string[]): Promise<Rule[]>;
  /** Moves a rule to another state, and with `options.event` to other event types. */
  transition(
    ruleId: string,
    state: RuleState,
    actor: string,
    reason?: string,
    options?: TransitionOptions,
  ): Promise<Rule>;
  getRule(ruleId: string): Promise<Rule | undefined>;
  /** Newest first. */
  listRules(filter?: Partial<RuleFilter>): Promise<Page<Rule>>;
  /** A rule's changes of state, oldest first. */
  history(ruleId: string): Promise<readonly Transition[]>;
  /** Newest first. */
  listEvents(filter?: Partial<EventFilter>): Promise<Page<AuditEvent>>;
  /** Stores an event of the caller's with the engine's own, and tells `onEvent` of it. */
  emit(event: AuditEvent): void;
  /** Stores the events that have been emitted, which would otherwise wait a moment for others. */
  flush(): Promise<void>;
  /** Drops what is cached if the store's epoch has moved. Engines that share a store call it before each batch. */
  sync(epoch: number): void;
  /** Reads the store's epoch, and syncs with it. */
  refresh(): Promise<void>;
  /** Ends open questions to the model, and saves events and evidence. The store stays open. */
  close(): Promise<void>;
}

/** For each contract whose schema is a Standard Schema object, `output` has the type that the schema takes. */
export type TypedOutputs<Input extends ContractInput> = [OutputsById<Input>] extends [Record<string, never>]
  ? unknown
  : {
      process<Id extends keyof OutputsById<Input>>(
        id: Id,
        input: ProcessInput,
      ): Promise<TypedResult<OutputsById<Input>[Id]>>;
      preview<Id extends keyof OutputsById<Input>>(
        id: Id,
        input: PreviewInput,
      ): Promise<TypedResult<OutputsById<Input>[Id]>>;
    };

type OutputsById<Input extends ContractInput> = {
  [Each in Input as unknown extends OutputOf<Each['schema']> ? never : Each['id']]: OutputOf<Each['schema']>;
};

type OutputOf<Schema> = Schema extends StandardSchema<infer Output> ? Output : unknown;

type TypedResult<Output> = Omit<Result, 'status' | 'output'> &
  (
    | { readonly status: 'translated'; readonly output: Output }
    | { readonly status: 'held' | 'quarantined'; readonly output?: Output }
  );

const PAGE_SIZE = 100;

/**
 * @example
 * const engine = await createEngine({ contracts: [payments] });
 * const { status, output } = await engine.process('payments.v1', { body, mediaType: 'application/json' });
 */
export function createEngine<const Input extends ContractInput>(
  options: EngineOptions<Input>,
): Promise<TypedOutputs<Input> & Engine>;
export async function createEngine(options: EngineOptions): Promise<Engine> {
  const { store = createMemoryStore(), policy = {}, limits = {} } = options;
  const events = new EventLog(store.events, options.onEvent);
  const log: Emit = (event) => events.emit(event);
  const registry = new Registry(options.contracts, policy, store, events);
  const consultant = options.synthesizer && new Consultant(options.synthesizer);
  let syncedEpoch: number | undefined;
  await registry.verifyContracts();

  async function processDrift(scope: Scope, arrival: Arrival, wait: boolean, emit: Emit): Promise<Result> {
    const stream = await scope.streams.open(arrival.type);
    const outcome = await (consultant?.resolve(scope, arrival, wait) ?? resolve(scope, arrival));
    const bound = 'bound' in outcome ? outcome.bound : undefined;
    if (!bound || isUnderInquiry(bound.stored)) stream.keep(arrival);
    return 'bound' in outcome
      ? conclude(scope, arrival, outcome.bound, outcome.resolution, emit)
      : postpone(arrival, outcome);
  }

  const engine: Engine = {
    contracts: registry.contracts,
    ...createReview(registry, store),

    async process(contractId, input) {
      const scope = registry.scope(contractId, input.scope);
      const read = readArrival(scope, input, limits);
      const arrival = read instanceof Promise ? await read : read;
      const { wait = true, emit = log } = input;
      const rejected = rejectRows(arrival);
      if (rejected) {
        announceQuarantine(scope, rejected, emit);
        return rejected;
      }
      const bound = scope.cached(arrival.fingerprint.id, arrival.type);
      if (bound?.stored.rule.state === 'active') return conclude(scope, arrival, bound, 'hit', emit);
      return processDrift(scope, arrival, wait, emit);
    },

    async preview(contractId, input) {
      const scope = registry.scope(contractId, input.scope);
      const fields = input.fields === undefined ? undefined : checkFields(input.fields, { extensions: true });
      return preview(scope, await readArrival(scope, input, limits, fields), fields, input.inferredCasts);
    },

    readRows: (contractId, input, mode) => readRows(engine, contractId, input, limits.maxBytes, mode),

    async expectedHeaders(contractId, name) {
      const scope = registry.scope(contractId, name);
      return expectedHeaders(plainSchema(scope.shared.contract), await scope.knownRules());
    },

    async addRule(contractId, rule) {
      const replaced = rule.replaces === undefined ? undefined : await requireRule(store, rule.replaces);
      return addRule(registry.scope(contractId, rule.scope ?? replaced?.rule.scope), rule, limits);
    },

    async loadRule(input, options = {}) {
      const document = checkRuleDocument(input);
      return loadRule(registry.scope(document.contract, options.scope ?? document.scope), document, options);
    },

    async transition(ruleId, state, actor, reason, options) {
      const { rule } = await requireRule(store, ruleId);
      return moveRule(registry.scope(rule.contract, rule.scope), rule, state, { ...options, actor, reason });
    },

    pauseUnloadedRules: (loadedIds) => pauseUnloaded(registry, store, new Set(loadedIds)),
    emit: (event) => events.emit(event),
    flush: () => events.flush(),
    refresh: async () => engine.sync(await store.epoch()),
    getRule: async (ruleId) => (await store.get(ruleId))?.rule,
    history: async (ruleId) => (await requireRule(store, ruleId)).history,
    listEvents: (filter) => events.list({ ...filter, limit: filter?.limit ?? PAGE_SIZE }),

    async listRules(filter) {
      const { items, nextCursor } = await store.list({ ...filter, limit: filter?.limit ?? PAGE_SIZE });
      return { items: items.map(({ rule }) => rule), nextCursor };
    },

    sync(epoch) {
      if (epoch === syncedEpoch) return;
      syncedEpoch = epoch;
      for (const scope of registry.scopesInUse()) scope.forget();
    },

    async close() {
      await consultant?.close();
      await Promise.all(registry.scopesInUse().map((scope) => scope.close()));
      await events.flush();
    },
  };
  return engine;
}
