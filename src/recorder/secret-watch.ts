import { couldBeSecret, foldName, looksSecret } from '../capture/secret-names.js';
import { isJsonObject, type Json } from '../json/json.js';
import { isSensitiveKey, REDACTED } from '../json/keys.js';
import type { Diagnostics } from './diagnostics.js';

const MAX_WARNINGS = 100;
const ELEMENT = null;

type Path = (string | typeof ELEMENT)[];

/** Warns, once for each name, of values that are sent under a name that looks secret. It changes nothing. */
export class SecretWatch {
  readonly #diagnostics: Diagnostics;
  readonly #silenced: Set<string>;
  #warningsLeft = MAX_WARNINGS;

  constructor(knownSafeNames: readonly string[], diagnostics: Diagnostics) {
    this.#diagnostics = diagnostics;
    this.#silenced = new Set(knownSafeNames.map(foldName));
  }

  inspect(field: string, value: Json | undefined, path: Path = []): void {
    if (this.#warningsLeft === 0) return;
    if (Array.isArray(value)) {
      for (const element of value) this.#descend(field, element, path, ELEMENT);
    } else if (isJsonObject(value)) {
      for (const key of Object.keys(value)) this.#descend(field, value[key], path, key);
    } else if (typeof value === 'string' || typeof value === 'number') {
      const name = path.at(-1);
      if (name && looksSecret(name) && couldBeSecret(name, value)) this.#warn(field, name, path);
    }
  }

  #descend(field: string, value: Json | undefined, path: Path, step: Path[number]): void {
    path.push(step);
    this.inspect(field, value, path);
    path.pop();
  }

  #warn(field: string, name: string, steps: Path): void {
    if (this.#silenced.has(foldName(name))) return;
    this.#silenced.add(foldName(name));
    this.#warningsLeft--;
    const path = field + steps.map((step) => (step === ELEMENT ? '[*]' : `.${shown(step)}`)).join('');
    const detail = { field, name: shown(name), path };
    this.#diagnostics.report(
      { kind: 'unredacted_secret_name', code: 'secret_like_name', detail },
      JSON.stringify(path),
    );
  }
}

/** A key can itself be data, such as an e-mail address, and diagnostics end up in logs. */
function shown(key: string): string {
  return isSensitiveKey(key) ? REDACTED : key;
}
