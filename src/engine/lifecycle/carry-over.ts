import { isDeepStrictEqual } from 'node:util';
import { type Contract, plainSchema, type Schema } from '../../contract/contract.js';
import { schemaAt } from '../../contract/schema.js';
import { propose } from '../../healing/propose/propose.js';
import { allTargets, targetsOf } from '../../healing/propose/targets.js';
import { keysOf, WILDCARD } from '../../json/pointer.js';
import type { Field } from '../../mapping/fields.js';
import { bind, flatten, nodeOf } from '../../mapping/nodes.js';
import type { Rule } from '../rules/rule.js';

interface OpenTarget {
  readonly target: string;
  readonly required: boolean;
  /** The matcher's guess at a source, which is not in the fields. */
  readonly guess: string | null;
}

/** A rule's fields under the next version of its contract, and what a person has to look at. */
export interface CarriedRule {
  readonly fields: Field[];
  /** The targets that no field fills, and that are new or now required. */
  readonly open: OpenTarget[];
  /** The targets whose type, `enum` or description changed. Their fields are kept as they were. */
  readonly changed: string[];
  /** The targets that are gone. Their fields are left out. */
  readonly dropped: string[];
}

export function carryOver(rule: Rule, from: Contract, to: Contract): CarriedRule {
  const changed: string[] = [];
  const dropped: string[] = [];

  const carry = (fields: readonly Field[], before: Schema | undefined, after: Schema, scope: string): Field[] =>
    fields.flatMap((field) => {
      const target = scope + field.to;
      const [old, next] = [schemaAt(before, field.to), schemaAt(after, field.to)];
      const isRefused = keysOf(field.to).length === 1 && after.additionalProperties === false;
      if (!next && (old || isRefused)) {
        dropped.push(target);
        return [];
      }
      if (!isDeepStrictEqual(meaningOf(old), meaningOf(next))) changed.push(target);
      const node = nodeOf(field);
      if (node.kind !== 'list') return field;
      return bind(field, { inner: carry(node.members, old?.items, next?.items ?? {}, `${target}/${WILDCARD}`) });
    });

  const fields = carry(rule.fields, plainSchema(from), plainSchema(to), '');
  return { fields, open: openTargets({ ...rule, fields }, from, to), changed, dropped };
}

function openTargets(rule: Rule, from: Contract, to: Contract): OpenTarget[] {
  const written = flatten(rule.fields).map(({ target }) => target);
  const lists = new Set(written.filter((list) => written.some((target) => target.startsWith(`${list}/${WILDCARD}/`))));
  const isFilled = (path: string): boolean =>
    written.some((target) => target === path || (!lists.has(target) && path.startsWith(`${target}/`)));
  const isInFilledList = (path: string): boolean =>
    !path.includes(WILDCARD) || lists.has(path.slice(0, path.lastIndexOf(`/${WILDCARD}`)));
  const earlier = new Map(allTargets(targetsOf(from)).map(({ path, isRequired }) => [path, isRequired]));
  const { links } = propose(rule.shape, to, []);
  return allTargets(targetsOf(to))
    .filter(({ path, isRequired }) => !isFilled(path) && isInFilledList(path) && (isRequired || !earlier.has(path)))
    .map(({ path: target, isRequired: required }) => ({
      target,
      required,
      guess: links.find((link) => link.target === target)?.source ?? null,
    }));
}

function meaningOf(schema: Schema | undefined): unknown {
  return [schema?.type, schema?.enum, schema?.description];
}
