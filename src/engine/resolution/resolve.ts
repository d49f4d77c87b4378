import type { Proposal } from '../../healing/propose/proposal.js';
import type { AuditEvent } from '../events.js';
import type { Resolution } from '../result.js';
import { isWaiting, type StoredRule } from '../rules/rule.js';
import { driftDetected, engineEvent, listedPaths, ruleCreated } from '../rules/rule-events.js';
import { changeOf } from '../rules/transitions.js';
import type { Delay } from '../runtime/drift-limits.js';
import { type Bound, binding, type Scope, type View } from '../runtime/scope.js';
import type { Arrival } from './arrival.js';
import { type Draft, type Suggestion, withAnswer } from './draft.js';
import type { Absorber } from './known-rules.js';
import { plan } from './plan.js';
import { rejudge } from './rejudge.js';

export interface Resolved {
  readonly bound: Bound;
  readonly resolution: Resolution;
}

/** What a model is to be asked about, once the turn is over. */
export interface Question {
  readonly draft: Draft;
  readonly view: View;
}

export interface ResolveOptions {
  /** Whether a model should be asked before this draft is stored. */
  readonly wantsModel?: (draft: Draft) => boolean;
  /** Puts a model's answer into a proposal. That is made anew, as the rules may have changed while it was asked. */
  readonly answer?: (proposal: Proposal, view: View) => Suggestion;
}

/** Selects the rule for a payload, and stores what that takes (SHIPRTCL 7.1 to 7.3). */
export function resolve(
  scope: Scope,
  arrival: Arrival,
  options?: Pick<ResolveOptions, 'answer'>,
): Promise<Resolved | Delay>;
export function resolve(scope: Scope, arrival: Arrival, options: ResolveOptions): Promise<Resolved | Delay | Question>;
export function resolve(
  scope: Scope,
  arrival: Arrival,
  options: ResolveOptions = {},
): Promise<Resolved | Delay | Question> {
  return scope.inTurn(async () => {
    const cached = scope.cached(arrival.fingerprint.id, arrival.type);
    if (cached && !isDue(scope, arrival, cached)) return { bound: cached, resolution: 'hit' };
    // A try gives nothing when the store has moved on, by another node's doing or by its own.
    for (;;) {
      const view = await scope.view(arrival.fingerprint.id, arrival.type);
      const outcome = await tryResolve(scope, view, arrival, options);
      if (outcome) return outcome;
    }
  });
}

/** A machine's rule whose first payload failed. The next good payload judges it again. */
export function isProvisional({ rule, reviewed }: StoredRule): boolean {
  return rule.state === 'proposed' && !reviewed;
}

/** A machine's rule that is weighed again as payloads arrive. */
export function isUnderInquiry(stored: StoredRule): boolean {
  return stored.inquiry !== undefined && isWaiting(stored) && !stored.reviewed;
}

function isDue(scope: Scope, arrival: Arrival, { stored, run, weighedAt }: Bound): boolean {
  if (isUnderInquiry(stored) && scope.streams.of(arrival.type).hasNews(weighedAt, arrival)) return true;
  return isProvisional(stored) && run(arrival.payload).errors.length === 0;
}

async function tryResolve(
  scope: Scope,
  view: View,
  arrival: Arrival,
  { wantsModel, answer }: ResolveOptions,
): Promise<Resolved | Delay | Question | undefined> {
  if (view.adoptions.length > 0) {
    await scope.commit({ revision: view.revision, ...changeOf(view.adoptions) });
    return undefined;
  }
  if (view.chosen) return hit(scope, view, arrival, view.chosen);
  const isFlood = scope.shared.limits.isFlood(scope.place, arrival.fingerprint.id + arrival.type);
  const next = plan(scope, view, arrival, answer && withAnswer(scope, view, arrival, answer));

  if (next.step === 'reject') return { bound: scope.prepare(view, next.stored), resolution: 'absorbed' };
  if (next.step === 'absorb') return absorb(scope, view, arrival, next.absorber, isFlood);
  const asks = wantsModel?.(next.draft) ?? false;
  if (next.step === 'join' && (isFlood || !asks)) return join(scope, view, next.draft, next.stored, isFlood);
  if (asks) return { draft: next.draft, view };

  const waiting = next.draft.stored.rule.state === 'active' ? 0 : view.all.filter(isWaiting).length;
  // Evidence takes many payloads to gather, so a flood of shapes cannot make rules by it.
  const isProven = waiting === 0 && next.draft.stored.inquiry !== undefined && scope.streams.of(view.type).waiting > 0;
  const delay =
    answer || (isProven && next.draft.stored.rule.state === 'active')
      ? undefined
      : scope.shared.limits.startSynthesis(scope.place, waiting);
  return delay ?? create(scope, view, next.draft, answer !== undefined);
}

async function hit(scope: Scope, view: View, arrival: Arrival, stored: StoredRule): Promise<Resolved | undefined> {
  const bound = scope.remember(view, stored);
  if (!isDue(scope, arrival, bound)) return { bound, resolution: 'hit' };
  const moved = rejudge(view, stored, plan(scope, view, arrival), bound.run(arrival.payload));
  if (moved) return void (await scope.commit({ revision: view.revision, ...changeOf([moved]) }));
  bound.weighedAt = scope.streams.of(view.type).version;
  return { bound, resolution: 'hit' };
}

async function absorb(
  scope: Scope,
  view: View,
  { fingerprint: { id: fingerprint } }: Arrival,
  { stored, added, missing }: Absorber,
  isFlood: boolean,
): Promise<Resolved | undefined> {
  // An alias that is not stored costs nothing but the time to find it again.
  if (!isFlood && scope.shared.limits.hasRoomForShape(scope.place, view.shapes)) {
    const data = { fingerprint, rule: stored.rule.id, added: listedPaths(added), missing: listedPaths(missing) };
    const events = [engineEvent('org.shiprtcl.drift.absorbed', scope.place, data)];
    if (!(await scope.commit({ ...binding(view, stored.rule.id, 'absorbed'), events }))) return undefined;
  }
  return { bound: scope.remember(view, stored), resolution: 'absorbed' };
}

async function join(
  scope: Scope,
  view: View,
  draft: Draft,
  waiting: StoredRule,
  isFlood: boolean,
): Promise<Resolved | undefined> {
  if (scope.shared.limits.hasRoomForShape(scope.place, view.shapes)) {
    const events = isFlood ? [] : [detected(scope, view, draft)];
    if (!(await scope.commit({ ...binding(view, waiting.rule.id, 'joined'), events }))) return undefined;
  }
  return { bound: scope.remember(view, waiting), resolution: 'synthesized' };
}

async function create(scope: Scope, view: View, draft: Draft, wasAwaited: boolean): Promise<Resolved | undefined> {
  const { stored } = draft;
  const committed = await scope.commit({
    ...binding(view, stored.rule.id, 'own'),
    create: { stored, contractDigest: scope.shared.digest },
    ...((wasAwaited || (stored.rule.state === 'active' && scope.streams.of(view.type).waiting > 0)) && { revisit: [] }),
    events: [detected(scope, view, draft), ruleCreated(stored.rule)],
  });
  return committed ? { bound: scope.remember(view, stored), resolution: 'synthesized' } : undefined;
}

function detected(scope: Scope, view: View, { stored }: Draft): AuditEvent {
  const previous = view.rules.find(({ rule, blind }) => rule.state === 'active' && !blind)?.rule;
  const event = driftDetected(
    scope.place,
    stored.rule.source,
    stored.unnamed ? undefined : stored.rule.shape,
    previous,
  );
  return stored.inquiry?.waits ? { ...event, data: { ...event.data, waiting: true } } : event;
}
