import { LRUCache } from 'lru-cache';
import type { AuditEvent } from '../events.js';
import type { EvidenceStore } from '../evidence/evidence-store.js';
import { readingsOf } from '../evidence/readings.js';
import type { Reader } from '../evidence/stream.js';
import { Streams } from '../evidence/streams.js';
import { type Selection, selectRules } from '../resolution/selection.js';
import { NO_TYPE } from '../rules/event-types.js';
import { digestOf } from '../rules/mappings.js';
import { freeze, type Place, type StoredRule } from '../rules/rule.js';
import { type Binding, type Change, changesRules, outdatesCaches, type RuleStore } from '../rules/rule-store.js';
import type { ContractState } from './contract-state.js';
import type { EventLog } from './event-log.js';
import { compileRunner, type Runner } from './trial.js';

/** A rule that is ready to run. */
export interface Bound {
  readonly stored: StoredRule;
  readonly run: Runner;
  readonly reader: Reader;
  /** For a rule that waits for evidence: the version of its stream from which it is weighed again. */
  weighedAt: number;
}

/** The scope as the store has it, seen from one shape and one event type. */
export interface View extends Selection {
  readonly fingerprint: string;
  readonly type: string;
  readonly revision: number;
  /** How many bindings the scope has. */
  readonly shapes: number;
  /** The rules of every type that are not retired, and those that were refused. Newest first. */
  readonly all: readonly StoredRule[];
  /** The rule that takes such payloads: the one made for them, or else the one that they are bound to. */
  readonly chosen?: StoredRule;
  /** They are bound to a rule that is no longer for their type. */
  readonly isMisbound: boolean;
  /** The cache's generation when the reading began. */
  readonly generation: number;
}

const CACHED_SHAPES = 10_000;
const CACHED_TYPES_OF_A_SHAPE = 256;

/** One contract's rules in one scope: the cache in front of the store, and the turns that changes take. */
export class Scope {
  readonly place: Place;
  readonly shared: ContractState;
  readonly store: RuleStore;
  readonly events: EventLog;
  readonly streams: Streams;
  /** How many payloads this node has translated. */
  translated = 0;
  // Bounded by size rather than by count, as `max` would allocate the whole cache for every scope.
  readonly #bindings = new LRUCache<string, Map<string, Bound>>({ maxSize: CACHED_SHAPES, sizeCalculation: () => 1 });
  readonly #prepared = new WeakMap<StoredRule, Pick<Bound, 'run' | 'reader'>>();
  #loaded: { readonly revision: number; readonly rules: readonly StoredRule[] } | undefined;
  #generation = 0;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(shared: ContractState, name: string, store: RuleStore, events: EventLog, evidence: EvidenceStore) {
    this.place = { contract: shared.contract.id, scope: name };
    this.shared = shared;
    this.store = store;
    this.events = events;
    this.streams = new Streams({
      place: this.place,
      store: evidence,
      wake: (told) => this.wake(told),
      keep: (event) => store.events.append([event]),
    });
  }

  cached(fingerprint: string, type: string): Bound | undefined {
    return this.#bindings.get(fingerprint)?.get(type);
  }

  /** Caches the rule for the view's shape and type, unless the cache was dropped while the view was read. */
  remember(view: View, stored: StoredRule): Bound {
    const bound = this.prepare(view, stored);
    if (view.generation !== this.#generation) return bound;
    const byType = this.#bindings.get(view.fingerprint) ?? new Map<string, Bound>();
    // A sender chooses the types, so their number is bounded too.
    if (byType.size >= CACHED_TYPES_OF_A_SHAPE) byType.clear();
    this.#bindings.set(view.fingerprint, byType.set(view.type, bound));
    return bound;
  }

  prepare({ all }: View, stored: StoredRule): Bound {
    const prepared = this.#prepared.get(stored) ?? {
      run: compileRunner(stored.rule, this.shared),
      reader: { rule: stored.rule.id, readings: readingsOf(stored, all) },
    };
    this.#prepared.set(stored, prepared);
    return { stored, ...prepared, weighedAt: -1 };
  }

  forget(): void {
    this.#generation++;
    this.#bindings.clear();
    this.#loaded = undefined;
    this.streams.outdate();
  }

  /** The rules as last read, where it does no harm if another node has added one since. */
  async knownRules(): Promise<readonly StoredRule[]> {
    return this.#loaded?.rules ?? (await this.view('')).all;
  }

  async view(fingerprint: string, type: string = NO_TYPE): Promise<View> {
    const generation = this.#generation;
    const { revision, shapes, ruleId } = await this.store.lookup(this.place, bindingKey(fingerprint, type));
    // A shape that was bound without a type stays with its rule for every type that the rule is for.
    const boundId =
      ruleId ?? (type === NO_TYPE ? undefined : (await this.store.lookup(this.place, fingerprint)).ruleId);
    // Read after the revision, the rules are never older than it. If they are newer, a commit on it fails.
    const all = this.#loaded?.revision === revision ? this.#loaded.rules : freeze(await this.store.load(this.place));
    if (generation === this.#generation) this.#loaded = { revision, rules: all };

    const selection = selectRules(all, fingerprint, type);
    const bound = selection.rules.find(({ rule }) => rule.id === boundId && rule.state !== 'retired');
    const isMisbound = ruleId !== undefined && !bound;
    const chosen = selection.own ?? bound;
    return { ...selection, fingerprint, type, revision, shapes, all, chosen, isMisbound, generation };
  }

  async commit(change: Change): Promise<boolean> {
    try {
      if (!(await this.store.commit(this.place, change))) return false;
    } finally {
      // Also after an error, since the change may have been stored all the same.
      if (outdatesCaches(change)) this.forget();
      else if (changesRules(change)) this.#loaded = undefined;
    }
    for (const event of change.events) this.events.announce(event);
    return true;
  }

  /** Stores the events, and has the payloads that wait for evidence, or behind these rules, judged again on every node. */
  async wake(events: readonly AuditEvent[], revisit: readonly string[] = []): Promise<void> {
    for (;;) {
      const { revision } = await this.store.lookup(this.place, '');
      if (await this.commit({ revision, revisit, events })) return;
    }
  }

  /** Runs one decision at a time, so that payloads of one new shape share a synthesis. No model is asked in a turn. */
  inTurn<T>(decide: () => Promise<T>): Promise<T> {
    const turn = this.#lastTurn.then(decide);
    this.#lastTurn = turn.catch(() => {});
    return turn;
  }

  async close(): Promise<void> {
    await this.#lastTurn;
    await this.streams.save();
  }
}

/** The part of a change that ties the view's shape and type to a rule. */
export function binding(
  view: View,
  ruleId: string,
  kind: Binding['kind'],
): Pick<Change, 'revision' | 'bind' | 'overrule'> {
  const bind = { fingerprint: bindingKey(view.fingerprint, view.type), ruleId, kind };
  return { revision: view.revision, bind, overrule: view.isMisbound };
}

/** The type is hashed, as it is a sender's text and bindings are not encrypted. */
function bindingKey(fingerprint: string, type: string): string {
  return type === NO_TYPE ? fingerprint : `${fingerprint}/${digestOf(type).slice(0, 32)}`;
}
