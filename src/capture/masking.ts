// The one masking of all that the gateway shows or records of a payload. It hides whatever the journey protocol's
// redaction would, and more: here a value that is hidden needlessly can still be revealed on the message's page.
import { isJsonObject, type Json, type JsonObject, objectOf } from '../json/json.js';
import { escapeKey, WILDCARD } from '../json/pointer.js';
import { remembered } from '../json/remembered.js';
import { holdsSecret, replaceCardNumbers } from '../json/secrets.js';
import { redactHeaderBlock, redactHeaderEntry, redactRawHeaders } from './header-shapes.js';
import { maskText } from './mask.js';
import { foldName, isSecretName, looksSecret, REDACTED } from './secret-names.js';

export const MASK = '[MASKED]';

/** A rule wrote this target from this source. Both are shape paths, with `~*` for a list's elements. */
export interface Origin {
  readonly target: string;
  readonly source?: string | null;
}

/** A shorter secret, such as a card's three digits, is too often equal to some other value by chance. */
const MIN_REPEATED_LENGTH = 6;
/** No form of secret is shorter, so the search for them skips most values. */
const MIN_FORM_LENGTH = 6;
const MAX_NAME_LENGTH = 100;

const ALSO_SECRET =
  /^(?:pass|pw|pan|csc|cvn|tokens)$|(?:pwd|passwort|cardpan|primaryaccountnumber|(?:access|refresh|api|auth)tokens|(?:credit|debit)card|(?:card|cc)(?:number|num|nr|no|code)|securitycode|cardverification\w*)\d?$/;
/** `password_hash` and `Password (again)` are as secret as `password`, and so are `passwords`. */
const QUALIFIER =
  /(?:hash|digest|again|confirm(?:ation|ed)?|repeat|plain(?:text)?|raw|value|code|pem|base64|(?<!token)s)$/;
/** An entry of a list of headers, attributes or answers has its name under one of these. */
const NAME_OF_ENTRY = ['name', 'key', 'label', 'field', 'title'];
const CARD = /^cc$|cards?(?:details?|data|info)?$/;
const SECRET_OF_CARD = /^(?:number|num|nr|no|code)$/;

const keyHoldsSecret = remembered(holdsSecret);
const EACH = `/${WILDCARD}`;

/** Secrets, by their places and by their values as text. */
interface Secrets {
  readonly paths: Set<string>;
  readonly values: Set<string>;
}

/**
 * Masks one payload, and then what rules made of it. A value is hidden for its name, for its form, or because the
 * payload has it elsewhere as a secret.
 *
 * @example
 * const masking = new Masking({ card: { number: '1111' } });
 * masking.payload; // { card: { number: '[MASKED]' } }
 * masking.output({ ref: '1111' }, [{ target: '/ref', source: '/card/number' }]); // { ref: '[MASKED]' }
 */
export class Masking {
  readonly payload: Json;
  /** How many values are hidden, in the payload and in the outputs so far. */
  count: number;
  readonly #secrets: Secrets;

  constructor(payload: Json) {
    // The first pass finds the secrets, and a second their repeats.
    let pass = maskPass(payload, noSecrets());
    if (pass.found.values.size > 0) pass = maskPass(payload, { paths: new Set(), values: pass.found.values });
    this.payload = pass.masked;
    this.count = pass.count;
    this.#secrets = pass.found;
  }

  /** A rule renames and converts, so a target is also hidden when its source is. */
  output(output: Json, origins: readonly Origin[] = []): Json {
    const paths = new Set(origins.flatMap((origin) => secretTargets(origin, this.#secrets.paths)));
    const { masked, count } = maskPass(output, { paths, values: this.#secrets.values });
    this.count += count;
    return masked;
  }
}

/** Where an output has the secrets that it took from this source: in the target, or below it if that is a copy. */
function secretTargets({ target, source }: Origin, secretPaths: ReadonlySet<string>): string[] {
  if (source === undefined || source === null) return [];
  // A pointer names a list's element by its index.
  const spellings = [source, source.replace(/\/\d+(?=\/|$)/g, EACH)];
  return [...secretPaths].flatMap((secret) =>
    spellings.flatMap((path) => {
      if (`${path}/`.startsWith(`${secret}/`)) return [target];
      return secret.startsWith(`${path}/`) ? [target + secret.slice(path.length)] : [];
    }),
  );
}

/** Copies a value without the secrets that are known, and without those that show by their name or form. */
function maskPass(root: Json, known: Secrets): { masked: Json; count: number; found: Secrets } {
  const found = noSecrets();
  let count = 0;

  function hide(secret: Json, path: string, shown = MASK): string {
    count++;
    found.paths.add(path);
    remember(secret);
    return shown;
  }

  function remember(secret: Json): void {
    if (Array.isArray(secret) || isJsonObject(secret)) Object.values(secret).forEach(remember);
    else if (String(secret).length >= MIN_REPEATED_LENGTH) found.values.add(String(secret));
  }

  function mask(value: Json, path: string, key: string, isNamed = false): Json {
    if (value === null || typeof value === 'boolean') return value;
    if (isNamed || known.paths.has(path)) return hide(value, path);
    if (Array.isArray(value)) return maskList(value, path + EACH, key);
    if (isJsonObject(value)) return maskObject(value, path, key);
    const text = String(value);
    const shown = maskForms(text);
    if (shown !== text) return hide(value, path, shown);
    return known.values.has(text) ? hide(value, path) : value;
  }

  // In headers and in lists of attributes, a secret's name is itself a value.
  function maskList(list: Json[], path: string, key: string): Json[] {
    const rawHeaders = redactRawHeaders(list, namesSecret);
    return list.map((element, index) => {
      if (Array.isArray(element) && redactHeaderEntry(element, namesSecret) !== element) {
        return element.map((part, place) => mask(part, path + EACH, key, place === 1));
      }
      return mask(element, path, key, rawHeaders[index] !== element);
    });
  }

  function maskObject(object: JsonObject, path: string, key: string): JsonObject {
    const hasSecretName = (): boolean =>
      NAME_OF_ENTRY.some((member) => typeof object[member] === 'string' && namesSecret(object[member]));
    const isSecret = (name: string): boolean => namesSecret(name, key) || (name === 'value' && hasSecretName());
    return objectOf(
      Object.entries(object).map(([name, member], index) => {
        const masked = mask(member, `${path}/${escapeKey(name)}`, name, isSecret(name));
        if (!keyHoldsSecret(name)) return [name, masked];
        count++;
        return [`${MASK} ${index + 1}`, masked];
      }),
    );
  }

  const masked = mask(root, '', '');
  return { masked, count, found };
}

function noSecrets(): Secrets {
  return { paths: new Set(), values: new Set() };
}

/** Hides tokens, card numbers and `password=…` inside a text: a value, a sender's id or a file's name. */
export function maskForms(text: string): string {
  if (text.length < MIN_FORM_LENGTH) return text;
  const masked = replaceCardNumbers(maskText(redactHeaderBlock(text, namesSecret)), MASK);
  return masked === text ? text : masked.replaceAll(REDACTED, MASK);
}

function namesSecret(key: string, parent = ''): boolean {
  if (holdsSecretName(key)) return true;
  const names = namesIn(key);
  return names.some(
    (name, at) => SECRET_OF_CARD.test(name) && CARD.test(names[at - 1] ?? namesIn(parent).at(-1) ?? ''),
  );
}

const holdsSecretName = remembered((key) =>
  namesIn(key).some((name) => {
    const bare = name.replace(QUALIFIER, '');
    return isSecretName(name) || looksSecret(name) || ALSO_SECRET.test(name) || (bare !== name && looksSecret(bare));
  }),
);

/** A key can be a path of its own, as a form's `card[number]` is, and can have spaces, as a table's column has. */
const namesIn = remembered((key): readonly string[] =>
  foldName(key.slice(-MAX_NAME_LENGTH).replace(/#$/, 'no'))
    .split(/[[\]:@]|\.(?! )/)
    .map((name) => name.replace(/[^\p{L}\d]/gu, ''))
    .filter((name) => /\p{L}/u.test(name)),
);
