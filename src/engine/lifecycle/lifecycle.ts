import { absorbersOf, knownRules } from '../resolution/known-rules.js';
import { authorRule, type Manuscript } from '../rules/authoring.js';
import { isWaiting, type Rule, type RuleState, ruleNotFound, type StoredRule } from '../rules/rule.js';
import { ruleCreated, ruleMoved } from '../rules/rule-events.js';
import type { Change, RuleStore } from '../rules/rule-store.js';
import { type Move, move } from '../rules/transitions.js';
import type { Scope, View } from '../runtime/scope.js';

/** Who makes a change. A rule file speaks for a person, but what it replaces is not refused: a revert brings it back. */
export interface Author {
  readonly actor: string;
  readonly reason?: string;
  readonly file?: StoredRule['file'];
}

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

/** Adds a person's rule, in the place of its shape's own rule and of `replaces`. The view is that of its shape. */
export function addition(
  scope: Scope,
  view: View,
  manuscript: Manuscript & Author,
  replaces: StoredRule | undefined,
): Decision {
  const replaced = replaces ?? ownerOf(view, manuscript.source);
  const base = (replaced ?? view.rules.find(({ rule }) => rule.id === view.ruleId))?.rule;
  const authored = authorRule(scope.place, manuscript, base);
  const acceptsNothing =
    replaced?.blind && replaced.rule.source === manuscript.source && readsOnlyAbsent(authored.rule);
  const stored = { ...authored, file: manuscript.file, blind: acceptsNothing };
  const { rule } = stored;
  const displaced = displace(scope, view, stored, manuscript, replaces);
  const absorbers = absorbersOf(rule.shape, scope.shared.contract, knownRules(view.rules));
  const change = {
    revision: view.revision,
    create: { stored, contractDigest: scope.shared.digest },
    update: displaced.map((moved) => moved.stored),
    bind: { fingerprint: rule.source, ruleId: rule.id, kind: 'own' } as const,
    overrule: true,
    // A payload that was quarantined while being absorbed waits behind a rule that it is not bound to.
    revisit: absorbers.map((absorber) => absorber.stored.rule.id),
    events: [ruleCreated(rule), ruleMoved(rule, 'proposed', manuscript.actor), ...displaced.map(({ event }) => event)],
  };
  return { rule, change };
}

/** Moves a rule to another state (SHIPRTCL 9.1). The view is that of its shape. */
export function transition(scope: Scope, view: View, current: StoredRule, state: RuleState, author: Author): Decision {
  const { actor, reason, file } = author;
  const refused = state === 'retired' && !file;
  const moved = move({ ...current, reviewed: true, refused, file: file ?? current.file }, state, actor, reason);
  const { rule } = moved.stored;
  const rebinds = state === 'active' ? view.ruleId !== rule.id : state !== 'retired' && view.ruleId === undefined;
  const moves = [moved, ...(state === 'active' ? displace(scope, view, moved.stored, author) : [])];
  const change = {
    revision: view.revision,
    update: moves.map(({ stored }) => stored),
    ...(rebinds && { bind: { fingerprint: rule.source, ruleId: rule.id, kind: 'own' } as const, overrule: true }),
    events: moves.map(({ event }) => event),
  };
  return { rule, change };
}

/**
 * Retires what a person's choice makes obsolete: the rules that it replaces, the machine's repairs of those, which
 * carry the same mistake, and the machine's waiting rules for shapes that it absorbs.
 */
function displace(scope: Scope, view: View, chosen: StoredRule, author: Author, replaces?: StoredRule): Move[] {
  const { id, source, state } = chosen.rule;
  const others = view.rules.filter(({ rule }) => rule.state !== 'retired' && rule.id !== id);
  const replaced = others.filter(
    ({ rule }) => rule.id === replaces?.rule.id || rule.id === ownerOf(view, source)?.rule.id,
  );
  const gone = new Set(replaced.map(({ rule }) => rule.id));
  const moves = replaced.map((stored) =>
    move({ ...stored, refused: !author.file }, 'retired', author.actor, `Replaced by ${id}.`),
  );

  for (const stored of others.toReversed()) {
    if (stored.reviewed || gone.has(stored.rule.id)) continue;
    const isRepair = gone.has(stored.rule.basedOn ?? '');
    const mayBeAbsorbed = state === 'active' && !chosen.blind && isWaiting(stored) && !stored.blind;
    if (isRepair || (mayBeAbsorbed && absorbersOf(stored.rule.shape, scope.shared.contract, [chosen]).length > 0)) {
      gone.add(stored.rule.id);
      moves.push(move(stored, 'retired', author.actor, `Superseded by ${id}.`));
    }
  }
  return moves;
}

/** The rule in use that was made for this very shape. */
function ownerOf(view: View, fingerprint: string): StoredRule | undefined {
  return view.rules.find(({ rule }) => rule.id === view.ruleId && rule.source === fingerprint);
}

/** Whether the rule's own shape has a value for none of its fields. */
function readsOnlyAbsent({ shape, fields }: Rule): boolean {
  const filled = shape.filter(({ types }) => types.some((type) => type !== 'NULL')).map(({ path }) => path);
  return fields.every(({ from }) => from === undefined || !filled.includes(from.replace(/\/\d+(?=\/|$)/g, '/~*')));
}
