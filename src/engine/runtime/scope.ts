import { LRUCache } from 'lru-cache';
import { emptyProfile } from '../guard/profile.js';
import { freeze, type Place, type StoredRule } from '../rules/rule.js';
import { type Change, changesRules, type Lookup, outdatesCaches, type RuleStore } from '../rules/rule-store.js';
import type { ContractState } from './contract-state.js';
import type { EventLog } from './event-log.js';
import { Monitor } from './monitor.js';
import { compileRunner, type Runner } from './trial.js';

/** A rule that is ready to run. */
export interface Bound {
  readonly stored: StoredRule;
  readonly run: Runner;
  readonly monitor: Monitor;
}

/** The scope as the store has it, seen from one fingerprint. */
export interface View extends Lookup {
  /** Those that are not retired, and those that were refused. Newest first. */
  readonly rules: readonly StoredRule[];
  readonly monitor: Monitor;
  /** The cache's generation when the reading began. */
  readonly generation: number;
}

const CACHED_BINDINGS = 10_000;

/** One contract's rules in one scope: the cache in front of the store, and the turns that changes take. */
export class Scope {
  readonly place: Place;
  readonly shared: ContractState;
  readonly store: RuleStore;
  readonly events: EventLog;
  // Bounded by size rather than by count, as `max` would allocate the whole cache for every scope.
  readonly #bindings = new LRUCache<string, Bound>({ maxSize: CACHED_BINDINGS, sizeCalculation: () => 1 });
  readonly #runners = new WeakMap<StoredRule, Runner>();
  #loaded: { readonly revision: number; readonly rules: readonly StoredRule[] } | undefined;
  #monitor: Monitor | undefined;
  #generation = 0;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(shared: ContractState, name: string, store: RuleStore, events: EventLog) {
    this.place = { contract: shared.contract.id, scope: name };
    this.shared = shared;
    this.store = store;
    this.events = events;
  }

  cached(fingerprint: string): Bound | undefined {
    return this.#bindings.get(fingerprint);
  }

  /** Caches a binding, unless the cache was dropped while the view was read. */
  remember(view: View, fingerprint: string, stored: StoredRule): Bound {
    const bound = this.prepare(view, stored);
    if (view.generation === this.#generation) this.#bindings.set(fingerprint, bound);
    return bound;
  }

  prepare({ monitor }: View, stored: StoredRule): Bound {
    const { fields, inferredCasts } = stored.rule;
    const run = this.#runners.get(stored) ?? compileRunner(fields, inferredCasts, this.shared.validate);
    this.#runners.set(stored, run);
    return { stored, run, monitor };
  }

  forget(): void {
    this.#generation++;
    this.#bindings.clear();
    this.#loaded = undefined;
  }

  /** The rules as last read, where it does no harm if another node has added one since. */
  async knownRules(): Promise<readonly StoredRule[]> {
    return (this.#loaded ?? (await this.view(''))).rules;
  }

  async view(fingerprint: string): Promise<View> {
    const generation = this.#generation;
    const lookup = await this.store.lookup(this.place, fingerprint);
    const { revision } = lookup;
    // Read after the revision, the rules are never older than it. If they are newer, a commit on it fails.
    const rules = this.#loaded?.revision === revision ? this.#loaded.rules : freeze(await this.store.load(this.place));
    if (generation === this.#generation) this.#loaded = { revision, rules };
    return { ...lookup, rules, generation, monitor: this.#monitor ?? (await this.#loadMonitor()) };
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

  /** Runs one decision at a time, so that payloads of one new shape share a synthesis. No model is asked in a turn. */
  inTurn<T>(decide: () => Promise<T>): Promise<T> {
    const turn = this.#lastTurn.then(decide);
    this.#lastTurn = turn.catch(() => {});
    return turn;
  }

  async close(): Promise<void> {
    await this.#lastTurn;
    await this.#monitor?.save();
  }

  async #loadMonitor(): Promise<Monitor> {
    const profile = (await this.store.loadProfile(this.place)) ?? emptyProfile();
    this.#monitor ??= new Monitor(this.place, profile, this.store, this.events);
    return this.#monitor;
  }
}
