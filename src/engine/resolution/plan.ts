import type { Proposal } from '../../healing/propose/proposal.js';
import { diffShapes } from '../../shape/diff.js';
import { diffFields } from '../rules/mappings.js';
import { isWaiting, type StoredRule } from '../rules/rule.js';
import type { Scope, View } from '../runtime/scope.js';
import { lacksMembersOnly, tryOn } from '../runtime/trial.js';
import type { Arrival } from './arrival.js';
import { type Draft, draftRule, isMapTable, type Suggestion, suggest } from './draft.js';
import { type Absorber, absorbersOf, knownRules, readAlike, rootOf } from './known-rules.js';

/** What to do about a shape that has no rule. Making a plan changes nothing. */
export type Plan =
  | { readonly step: 'absorb'; readonly absorber: Absorber }
  /** The rule fits the shape, and a value breaks the contract. */
  | { readonly step: 'reject'; readonly stored: StoredRule }
  /** A rule with the same mapping waits for review already. */
  | { readonly step: 'join'; readonly stored: StoredRule; readonly draft: Draft }
  | { readonly step: 'create'; readonly draft: Draft };

export function plan(scope: Scope, view: View, arrival: Arrival, given?: Suggestion): Plan {
  const { payload, fingerprint } = arrival;
  const mayAbsorb = !(arrival.unnamed || isMapTable(scope, arrival) || view.templates.length > 0);
  const known = mayAbsorb ? knownRules(view.rules) : [];
  const tryOut = (suggestion: Suggestion): [Suggestion, Plan | undefined] => {
    const base = known.find(({ rule }) => rule.id === suggestion.proposal.basedOn);
    return [suggestion, base && absorb(scope, view, arrival, base, suggestion.proposal)];
  };
  let [suggestion, absorption] = tryOut(given ?? suggest(scope, view, arrival));
  // Where the closest rule needs repairing, another may take the shape as it is.
  if (!given && absorption?.step !== 'absorb' && known.length > 1) {
    const [other] = absorbersOf(fingerprint.shape, scope.shared.contract, known, payload.value);
    if (other && other.rule.id !== suggestion.proposal.basedOn)
      [suggestion, absorption] = tryOut(suggest(scope, view, arrival, [other]));
  }
  if (absorption) return absorption;
  const draft = draftRule(scope, view, arrival, suggestion);
  const stored = view.rules.find((waiting) => mayJoin(draft.stored, waiting));
  return stored ? { step: 'join', stored, draft } : { step: 'create', draft };
}

/** A rule takes a shape as it is if neither names nor evidence find anything to mend or to doubt. */
function absorb(scope: Scope, view: View, arrival: Arrival, stored: StoredRule, proposal: Proposal): Plan | undefined {
  const { links, objections } = proposal;
  const { shape } = arrival.fingerprint;
  const isUntouched = links.every(({ change }) => change === 'kept' || change === 'dropped');
  if (!isUntouched || rootOf(shape) !== rootOf(stored.rule.shape)) return undefined;
  const trial = tryOn(scope.prepare(view, stored).run, arrival.payload, arrival.peers);
  if (trial.readNothing) return undefined;
  // No new rule gets a try at a bad value: it might get round the limit.
  if (trial.errors.length > 0) return lacksMembersOnly(trial) ? undefined : { step: 'reject', stored };
  if (objections.length > 0) return undefined;
  const missing = links.flatMap(({ change, previous }) => (change === 'dropped' && previous ? [previous] : []));
  return { step: 'absorb', absorber: { stored, added: diffShapes(stored.rule.shape, shape).added, missing, links } };
}

function mayJoin(draft: StoredRule, waiting: StoredRule): boolean {
  const { rule } = waiting;
  if (!isWaiting(waiting) || Boolean(waiting.blind) !== draft.blind || Boolean(waiting.unnamed) !== draft.unnamed) {
    return false;
  }
  // A shape that the evidence has settled does not wait with one that it has not.
  if (waiting.inquiry?.waits && !draft.inquiry?.waits) return false;
  if (draft.inquiry && !waiting.reviewed && !waiting.inquiry) return false;
  // The next good payload may activate a proposed rule, and that must not carry a doubtful shape along. Nor should
  // a sound shape wait behind a rule whose own payload was at fault.
  if (rule.state === 'proposed') {
    const sameDoubt = rule.objections.length > 0 === draft.rule.objections.length > 0;
    if (draft.rule.state === 'active' || !sameDoubt) return false;
  }
  return (
    diffFields(rule.fields, draft.rule.fields).length === 0 && readAlike(rule.fields, rule.shape, draft.rule.shape)
  );
}
