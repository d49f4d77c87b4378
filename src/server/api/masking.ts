import { isSecretName, looksSecret } from '../../capture/secret-names.js';
import { flatten } from '../../engine/rules/mappings.js';
import { isJsonObject, type Json } from '../../json/json.js';
import { escapeKey, keysOf, WILDCARD } from '../../json/pointer.js';
import type { Field } from '../../mapping/fields.js';

const MASK = '[MASKED]';

/**
 * A copy in which each value under a secret's name is hidden, with the number of those. A rule renames, so in what
 * its fields made, a value is also hidden when the place that it came from has such a name.
 */
export function maskSecrets(value: Json, madeBy: readonly Field[] = []): { value: Json; masked: number } {
  const renamed = flatten(madeBy).filter(({ source }) => keysOf(source ?? '').some(namesSecret));
  const secretTargets = new Set(renamed.map(({ target }) => target));
  let masked = 0;
  const visit = (node: Json, path: string, key = ''): Json => {
    if (node === null || typeof node === 'boolean') return node;
    if (namesSecret(key) || secretTargets.has(path)) {
      masked++;
      return MASK;
    }
    if (Array.isArray(node)) return node.map((element) => visit(element, `${path}/${WILDCARD}`));
    if (!isJsonObject(node)) return node;
    return Object.fromEntries(
      Object.entries(node).map(([name, member]) => [name, visit(member, `${path}/${escapeKey(name)}`, name)]),
    );
  };
  const copy = visit(value, '');
  return { value: copy, masked };
}

/** Also in a form's `user[password]`, and in a table's `Card Number`. */
function namesSecret(key: string): boolean {
  const name = (/[^[\].@]+(?=\]?$)/.exec(key.slice(-100))?.[0] ?? '').replaceAll(' ', '');
  return isSecretName(name) || looksSecret(name);
}
