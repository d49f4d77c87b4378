import { isSecretName, looksSecret } from '../../capture/secret-names.js';
import { isJsonObject, type Json } from '../../json/json.js';

const MASK = '[MASKED]';

/** A copy in which each value under a secret's name is hidden, with the number of those. */
export function maskSecrets(value: Json): { value: Json; masked: number } {
  let masked = 0;
  const visit = (node: Json): Json => {
    if (Array.isArray(node)) return node.map(visit);
    if (!isJsonObject(node)) return node;
    return Object.fromEntries(
      Object.entries(node).map(([key, member]) => {
        if (member === null || typeof member === 'boolean' || !namesSecret(key)) return [key, visit(member)];
        masked++;
        return [key, MASK];
      }),
    );
  };
  const copy = visit(value);
  return { value: copy, masked };
}

/** Also in a form's `user[password]`, and in a table's `Card Number`. */
export function namesSecret(key: string): boolean {
  const name = (/[^[\].@]+(?=\]?$)/.exec(key.slice(-100))?.[0] ?? '').replaceAll(' ', '');
  return isSecretName(name) || looksSecret(name);
}
