// What a person can ask of the evidence, and do about it.
import { codesOf } from '../../healing/evidence/conversion.js';
import { type Marking, markValue } from '../../healing/evidence/marks.js';
import { type Finding, findingOf } from '../../healing/evidence/report.js';
import { valuesAt } from '../../healing/propose/sources.js';
import { DriftgateError } from '../../json/error.js';
import type { Json, Scalar } from '../../json/json.js';
import { redactPath } from '../../json/keys.js';
import { requireRule } from '../lifecycle/lifecycle.js';
import { NO_TYPE } from '../rules/event-types.js';
import { isWaiting, type Place } from '../rules/rule.js';
import { engineEvent } from '../rules/rule-events.js';
import type { RuleStore } from '../rules/rule-store.js';
import type { Registry } from '../runtime/registry.js';
import type { Scope } from '../runtime/scope.js';
import type { MeaningChange, StoredChange } from './evidence-store.js';
import { readingsOf } from './readings.js';

export interface Review {
  /**
   * What the stream shows of a machine's rule, for each source that was in question. For a rule that waits, as of now.
   * No value is kept, so a table of codes is only spelt out as far as `payloads`, old and new, have the codes.
   */
  findings(ruleId: string, payloads?: readonly Json[]): Promise<readonly Finding[]>;
  /** The changes of meaning that hold payloads, newest first. One ends when it is accepted, or its rule is corrected. */
  listChanges(filter?: Partial<Place>): Promise<MeaningChange[]>;
  /** Takes the new behaviour for right, and releases the payloads that it holds. Throws `change_not_found`. */
  acceptChange(changeId: string, actor: string, reason?: string): Promise<MeaningChange>;
  /** Forgets each payload that had one of these values, such as a person's e-mail address or id, and gives how many. */
  eraseEvidence(values: readonly string[]): Promise<number>;
  /** Forgets the payloads from before a time, in Unix milliseconds, and gives how many. */
  pruneEvidence(before: number): Promise<number>;
}

export function createReview(registry: Registry, rules: RuleStore): Review {
  const store = registry.evidence;

  /** The active rules that still read what has changed. */
  async function readersOf({ change, doubt }: StoredChange): Promise<string[]> {
    if (!registry.contracts.some(({ id }) => id === change.contract)) return [];
    const view = await scopeOf(change).view('', change.event ?? NO_TYPE);
    const active = view.rules.filter(({ rule }) => rule.state === 'active');
    const readers = active.filter((stored) =>
      readingsOf(stored, view.all).some(({ key }) => key === doubt.reading.key),
    );
    return readers.map(({ rule }) => rule.id);
  }

  function scopeOf({ contract, scope }: Place): Scope {
    return registry.scope(contract, scope);
  }

  /** This node's unsaved entries are saved first, and its copies read again afterwards. Other nodes follow within a second. */
  async function drop(work: () => Promise<number>): Promise<number> {
    await Promise.all(registry.scopesInUse().map(({ streams }) => streams.save()));
    const dropped = await work();
    for (const { streams } of registry.scopesInUse()) streams.outdate();
    return dropped;
  }

  return {
    async findings(ruleId, payloads = []) {
      const stored = await requireRule(rules, ruleId);
      const { event = NO_TYPE, findings = [] } = stored.inquiry ?? {};
      if (!isWaiting(stored) || findings.length === 0) return findings;
      const { evidence } = (await scopeOf(stored.rule).streams.open(event)).evidence();
      const marking = { key: await store.key(), now: 0 };
      const byHash = (path: string): Map<number | undefined, Scalar> =>
        new Map(
          payloads.flatMap((one) => valuesAt([one], path)).map((value) => [markValue(value, marking)?.hash, value]),
        );
      return findings.map(({ target, previous, source, isProven }) => {
        const weighing = evidence.weigh(previous, source);
        const finding = findingOf(target, previous, weighing, isProven);
        if (finding.conversion?.kind !== 'codes' || payloads.length === 0) return finding;
        const [news, olds] = [byHash(source), byHash(previous)];
        const known = [...codesOf(weighing.pairs)].filter(([code, old]) => news.has(code) && olds.has(old));
        const table = Object.fromEntries(known.map(([code, old]) => [news.get(code), olds.get(old)]));
        return { ...finding, conversion: { ...finding.conversion, table } };
      });
    },

    async listChanges({ contract, scope } = {}) {
      const open: MeaningChange[] = [];
      for (const stored of await store.changes()) {
        const { change } = stored;
        const isWanted = change.contract === (contract ?? change.contract) && change.scope === (scope ?? change.scope);
        if (isWanted && (await readersOf(stored)).length > 0) open.push(change);
      }
      return open.sort((a, b) => (a.since < b.since ? 1 : -1));
    },

    async acceptChange(changeId, actor, reason) {
      if (typeof actor !== 'string' || actor.trim() === '') {
        throw new DriftgateError('invalid_actor', 'Give an actor: the audit trail names who accepted a change.');
      }
      const all = await store.changes();
      const stored = all.find(({ change }) => change.id === changeId);
      if (!stored) {
        throw new DriftgateError('change_not_found', 'There is no open change with this id. It may have been settled.');
      }
      const { change } = stored;
      const scope = scopeOf(change);
      const stream = await scope.streams.open(change.event ?? NO_TYPE);
      const together = all.filter((other) => other.stream === stored.stream && other.change.message === change.message);
      const readers = (await Promise.all(together.map(readersOf))).flat();
      const data = { change: change.id, target: redactPath(change.target), actor, ...(reason && { reason }) };
      const event = engineEvent('dev.driftgate.change.accepted', change, data);
      // The event is stored first, so that a crash cannot leave an acceptance that nobody gave.
      await scope.store.events.append([event]);
      for (const { doubt } of together) await stream.accept(doubt);
      await scope.wake([event], readers);
      return change;
    },

    async eraseEvidence(values) {
      const marking: Pick<Marking, 'key' | 'now'> = { key: await store.key(), now: 0 };
      const hashes = new Set(values.map((value) => markValue(value, marking)?.hash));
      return drop(() =>
        store.erase(({ records }) =>
          records.some((record) => [...record.values()].flat().some(({ hash }) => hashes.has(hash))),
        ),
      );
    },

    pruneEvidence: (before) => drop(() => store.prune(before)),
  };
}
