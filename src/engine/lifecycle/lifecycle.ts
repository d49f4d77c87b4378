import { outputOf, readsOf } from '../../mapping/nodes.js';
import { absorbersOf, knownRules } from '../resolution/known-rules.js';
import { authorRule, type Manuscript } from '../rules/authoring.js';
import type { Effect } from '../rules/effects.js';
import { exactness, NO_TYPE, patternsOf, sameTypes, shareType } from '../rules/event-types.js';
import { constantsOf, diffFields } from '../rules/mappings.js';
import { type Rule, type RuleState, ruleNotFound, type StoredRule } from '../rules/rule.js';
import { ruleCreated, ruleMoved } from '../rules/rule-events.js';
import type { Change, RuleStore } from '../rules/rule-store.js';
import { changeOf, type Move, move, pause, retype } from '../rules/transitions.js';
import type { Scope, View } from '../runtime/scope.js';
import { type Author, Displacement } from './displace.js';
import { Lineage } from './inherit.js';

/** A change, and the rule that it is about. */
export interface Decision<NoRule = never> {
  readonly rule: Rule | NoRule;
  readonly change?: Change;
}

/** Decides on the scope as it stands and stores the decision, again and again until no other node came between. */
export function settle<NoRule = never>(
  scope: Scope,
  fingerprint: string,
  decide: (view: View) => Promise<Decision<NoRule>>,
): Promise<Rule | NoRule> {
  return scope.inTurn(async () => {
    for (;;) {
      const { rule, change } = await decide(await scope.view(fingerprint));
      if (!change || (await scope.commit(change))) return rule;
    }
  });
}

export async function requireRule(store: RuleStore, id: string): Promise<StoredRule> {
  const stored = await store.get(id);
  if (stored) return stored;
  throw ruleNotFound();
}

/** Adds a person's rule, in the place of `replaces` and of its shape's rules for the same event types. */
export async function addition(
  scope: Scope,
  view: View,
  manuscript: Manuscript & Author & Pick<StoredRule, 'author'>,
  replaces: StoredRule | undefined,
): Promise<Decision> {
  const { actor, file, author } = manuscript;
  const replaced = replaces ?? ownersOf(view, manuscript.source).find(({ rule }) => shareType(rule, manuscript));
  const base = (replaced ?? (shareType(view.chosen?.rule ?? {}, manuscript) ? view.chosen : undefined))?.rule;
  const basedOn = replaced?.rule.id ?? manuscript.basedOn;
  const correctsSince =
    manuscript.correctsSince ?? (await changeAnswered(scope, view, manuscript)) ?? replaced?.rule.correctsSince;
  const authored = authorRule(scope.place, { ...manuscript, basedOn, correctsSince }, base);
  const blind = replaced?.blind && replaced.rule.source === manuscript.source && readsOnlyAbsent(authored.rule);
  const chosen = { ...authored, file, blind, author };
  const { update, events, effects } = await Displacement.of(scope, view, chosen, manuscript, replaces);
  const stored = withEffects(chosen, effects);
  const { rule } = stored;
  // A payload that was quarantined while being absorbed waits behind a rule that it is not bound to. Hundreds of files
  // may be loaded at once, and to try their few such payloads again costs less than to find the rules that absorb.
  const known = knownRules(view.all);
  const holders = file ? known : absorbersOf(rule.shape, scope.shared.contract, known);
  const change = {
    revision: view.revision,
    create: { stored, contractDigest: scope.shared.digest },
    update,
    overrule: true,
    revisit: holders.map((holder) => holder.rule.id),
    events: [ruleCreated(rule), ruleMoved(rule, 'proposed', actor), ...events],
  };
  return { rule, change };
}

/** Moves a rule to another state (SHIPRTCL 9.1), and to other event types if they are given. */
export async function transition(
  scope: Scope,
  view: View,
  current: StoredRule,
  state: RuleState,
  author: Author & Pick<Rule, 'events'>,
  replaces?: StoredRule,
): Promise<Decision> {
  const { actor, reason, file, events } = author;
  const retyped = events && !sameTypes(current.rule, { events }) ? retype(current, events, actor) : undefined;
  const { rule, ...remembered } = retyped?.stored ?? current;
  const isRevived = rule.state === 'retired' && state !== 'retired';
  const chosen = {
    ...remembered,
    // What was objected before it was approved is not why it is paused now.
    rule: rule.state === 'active' && state !== 'active' ? { ...rule, objections: [] } : rule,
    reviewed: true,
    refused: state === 'retired' && !file,
    file: file ?? current.file,
    follows: undefined,
    ...(isRevived && { replacedBy: undefined }),
    ...(state === 'active' && { author: undefined }),
  };
  const moved = move(chosen, state, actor, reason);
  const others =
    state === 'active' || isRevived
      ? await Displacement.of(scope, view, moved.stored, author, replaces)
      : await pauseRepairs(
          scope.store,
          view.all,
          rule.state === 'active' ? [current] : [],
          author,
          `which is ${state === 'retired' ? state : 'paused'}`,
        );
  const stored = withEffects(moved.stored, others.effects);
  const change = {
    revision: view.revision,
    update: [stored, ...others.update],
    overrule: isRevived || (state !== 'retired' && retyped !== undefined),
    events: [...(retyped ? [retyped.event] : []), moved.event, ...others.events],
  };
  return { rule: stored.rule, change };
}

/**
 * A repair has its parent's mistakes, so it is paused when that is paused or retired. It goes on when the parent or a
 * correction of it is active. A rule file decides nothing for a repair that has a file of its own.
 */
export async function pauseRepairs(
  store: RuleStore,
  all: readonly StoredRule[],
  stopped: readonly StoredRule[],
  { actor, file: byFile }: Author,
  cause: string,
): Promise<Pick<Displacement, 'update' | 'events' | 'effects'>> {
  const lineage = new Lineage(store, all);
  const moves: Move[] = [];
  const serving =
    stopped.length === 0 ? [] : all.filter(({ rule, file }) => rule.state === 'active' && !(file && byFile));
  for (const repair of serving) {
    const ancestors = await lineage.ancestorsOf(repair);
    const follows = stopped.find(({ rule }) => ancestors.includes(rule.id) && shareType(rule, repair.rule))?.rule.id;
    if (follows) moves.push(pause({ ...repair, follows }, actor, `It came from ${follows}, ${cause}.`));
  }
  return { ...changeOf(moves), effects: moves.map(({ stored }) => ({ rule: stored.rule.id, outcome: 'paused' })) };
}

/** When the change of meaning began that these fields answer, if they alter a target that one holds payloads for. */
async function changeAnswered({ store }: Scope, view: View, manuscript: Manuscript): Promise<string | undefined> {
  const earlier = ownersOf(view, manuscript.source).map(({ rule }) => rule);
  const changes = earlier.length > 0 ? ((await store.evidence?.changes()) ?? []) : [];
  const lineage = new Lineage(store, view.all);
  const starts: string[] = [];
  for (const { rules, event = NO_TYPE, target, since } of changes.map(({ change }) => change)) {
    // Another field of the rule may have been edited while the change was open.
    const readers = (await Promise.all(rules.map((id) => lineage.versionsFrom(id)))).flat();
    const isAltered = ({ id, fields, correctsSince = '' }: Rule): boolean =>
      readers.includes(id) &&
      since > correctsSince &&
      diffFields(fields, manuscript.fields).some((altered) => outputOf(altered.target) === outputOf(target));
    if (exactness(manuscript, event) >= 0 && earlier.some(isAltered)) starts.push(since);
  }
  return starts.sort()[0];
}

function withEffects(stored: StoredRule, effects: readonly Effect[]): StoredRule {
  const { rule } = stored;
  return effects.length > 0 ? { ...stored, rule: { ...rule, effects: [...(rule.effects ?? []), ...effects] } } : stored;
}

/** The rules in use that were made for this very shape. */
export function ownersOf(view: View, fingerprint: string): StoredRule[] {
  return view.all.filter(({ rule }) => rule.source === fingerprint && rule.state !== 'retired');
}

/**
 * The rule whose place and event types a rule takes that names no type: its shape's rule for payloads without one, or
 * else its shape's only rule, unless the new one writes constants of its own, which may be meant for another type.
 */
export function predecessor(owners: readonly StoredRule[], fields: Rule['fields']): StoredRule | undefined {
  const untyped = owners.find(({ rule }) => patternsOf(rule).includes(NO_TYPE));
  const [only, another] = owners;
  if (untyped || !only || another) return untyped;
  const known = constantsOf(only.rule.fields);
  return constantsOf(fields).every((constant) => known.includes(constant)) ? only : undefined;
}

/** Whether the rule's own shape has a value for none of its fields. */
function readsOnlyAbsent({ shape, fields }: Rule): boolean {
  const filled = shape.filter(({ types }) => types.some((type) => type !== 'NULL')).map(({ path }) => path);
  return readsOf(fields).every(({ path }) => !filled.includes(path));
}
