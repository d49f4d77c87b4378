import { diffFields, digestOf, integerCasts } from '../rules/mappings.js';
import type { Rule, StoredRule } from '../rules/rule.js';
import type { Scope, View } from '../runtime/scope.js';
import { addition, type Decision, settle, transition } from './lifecycle.js';
import type { RuleDocument } from './rule-document.js';

const PLAIN_ID = /^[\w.-]{1,100}$/;

/**
 * Makes a scope agree with a rule file. Loading it again changes nothing, an edit replaces the earlier version, and
 * what a person has decided since stands.
 */
export function loadRule(scope: Scope, document: RuleDocument, actor: string): Promise<Rule | undefined> {
  return settle(scope, document.source, (view) => decide(scope, view, document, actor));
}

async function decide(scope: Scope, view: View, document: RuleDocument, actor: string): Promise<Decision<undefined>> {
  const { source, shape, fields, inferredCasts, state = 'active' } = document;
  const file = { id: document.id, state };
  const derivedId = `rule_${digestOf([scope.place, source, fields, inferredIn(document)]).slice(0, 20)}`;
  const givenId = document.id !== undefined && PLAIN_ID.test(document.id) ? document.id : derivedId;
  const [given, derived] = await Promise.all([scope.store.get(givenId), scope.store.get(derivedId)]);

  const isThisRule = (stored?: StoredRule): boolean => stored !== undefined && isSameRule(scope, stored.rule, document);
  const versions = [...view.rules, given, derived].filter(isThisRule);
  const known =
    versions.find((stored) => stored?.rule.state !== 'retired') ??
    versions.find((stored) => stored?.refused) ??
    versions[0];
  if (known) {
    return followsFile(known, state) ? transition(scope, view, known, state, { actor, file }) : { rule: known.rule };
  }
  if (state === 'retired') return { rule: undefined };

  const earlier = view.rules.find((stored) => file.id !== undefined && stored.file?.id === file.id && !stored.refused);
  const id = given ? derivedId : givenId;
  const notes = document.provenance?.notes;
  return addition(scope, view, { id, source, shape, fields, inferredCasts, notes, state, actor, file }, earlier);
}

function followsFile({ rule, refused, reviewed, file }: StoredRule, state: Rule['state']): boolean {
  if (refused) return false;
  // No person retired it, so another version of the file did, and this one is back.
  if (rule.state === 'retired') return state !== 'retired';
  if (file) return file.state !== state;
  return !reviewed || rule.state === state || state === 'retired';
}

function isSameRule({ place }: Scope, rule: Rule, document: RuleDocument): boolean {
  return (
    rule.contract === place.contract &&
    rule.scope === place.scope &&
    rule.source === document.source &&
    diffFields(rule.fields, document.fields).length === 0 &&
    inferredIn(rule).join() === inferredIn(document).join()
  );
}

function inferredIn({ fields, inferredCasts = [] }: Pick<RuleDocument, 'fields' | 'inferredCasts'>): string[] {
  return integerCasts(fields)
    .filter((target) => inferredCasts.includes(target))
    .sort();
}
