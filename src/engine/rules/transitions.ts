import type { AuditEvent } from '../events.js';
import type { RuleState, StoredRule } from './rule.js';
import { ruleMoved } from './rule-events.js';

/** The actor of what the engine decides by itself. */
export const POLICY_ACTOR = 'policy';

const KEPT_TRANSITIONS = 100;

export interface Move {
  readonly stored: StoredRule;
  readonly event: AuditEvent;
}

/** The rule in another state, and the event that tells of it. */
export function move(stored: StoredRule, to: RuleState, actor: string, reason?: string): Move {
  const from = stored.rule.state;
  const rule = { ...stored.rule, state: to };
  const step = { at: new Date().toISOString(), from, to, actor, ...(reason && { reason }) };
  return {
    stored: { ...stored, rule, history: [...stored.history, step].slice(-KEPT_TRANSITIONS) },
    event: ruleMoved(rule, from, actor, reason),
  };
}
