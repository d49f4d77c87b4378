import type { Contract } from '../../contract/contract.js';
import type { Link } from '../../healing/propose/proposal.js';
import { absorbingRules } from '../../healing/propose/propose.js';
import type { Json } from '../../json/json.js';
import { isIndex, segmentsOf, WILDCARD } from '../../json/pointer.js';
import type { Field } from '../../mapping/fields.js';
import { flatten } from '../../mapping/nodes.js';
import type { Shape } from '../../shape/shape.js';
import { digestOf } from '../rules/mappings.js';
import type { StoredRule } from '../rules/rule.js';

export interface Absorber {
  readonly stored: StoredRule;
  readonly added: readonly string[];
  readonly missing: readonly string[];
  readonly links: readonly Link[];
}

/**
 * The rules that new shapes are measured against: the active ones, then those that a person has paused. Without the
 * latter, the next new shape would get a fresh rule and slip past the pause.
 */
export function knownRules(rules: readonly StoredRule[]): StoredRule[] {
  const seeing = rules.filter(({ blind }) => !blind);
  return [
    ...seeing.filter(({ rule }) => rule.state === 'active'),
    ...seeing.filter(({ rule, reviewed }) => rule.state === 'shadow' && reviewed),
  ];
}

/** Changes when the known rules do. */
export function basisOf(rules: readonly StoredRule[]): string {
  return digestOf(knownRules(rules).map(({ rule }) => [rule.id, rule.state]));
}

/** Best first. */
export function absorbersOf(
  shape: Shape,
  contract: Contract,
  candidates: readonly StoredRule[],
  sample?: Json,
): StoredRule[] {
  const sameRoot = candidates.filter(({ rule }) => rootOf(rule.shape) === rootOf(shape));
  const rules = sameRoot.map((stored) => ({ ...stored.rule, stored }));
  return absorbingRules(shape, contract, rules, { sample }).map(({ stored }) => stored);
}

export function rootOf(shape: Shape): string | undefined {
  return shape[0]?.types.join();
}

/** Whether two shapes agree on the type of all that these fields read, and of all on the way there. Null agrees. */
export function readAlike(fields: readonly Field[], first: Shape, second: Shape): boolean {
  const [a, b] = [typesByPath(first), typesByPath(second)];
  const agree = (path: string): boolean => !a.get(path) || !b.get(path) || a.get(path) === b.get(path);
  return (
    rootOf(first) === rootOf(second) &&
    flatten(fields).every(({ source }) => {
      let path = '';
      return segmentsOf(source ?? '').every((segment) => {
        path += `/${isIndex(segment) ? WILDCARD : segment}`;
        return agree(path);
      });
    })
  );
}

function typesByPath(shape: Shape): Map<string, string> {
  return new Map(shape.map(({ path, types }) => [path, types.filter((type) => type !== 'NULL').join()]));
}
