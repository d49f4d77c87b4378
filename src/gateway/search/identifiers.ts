// What counts as an identifier in a payload: for the index, which may take too much, and for erasure, which must not.
import { unescape as percentDecode } from 'node:querystring';
import { MASK } from '../../capture/masking.js';
import { isJsonObject, isNumeric, type Json } from '../../json/json.js';
import { remembered } from '../../json/remembered.js';

export const MAX_IDENTIFIER_LENGTH = 256;
const MAX_IDENTIFIERS = 10_000;

const NAMES_AN_ID =
  /(?:^|[^a-z])(?:[gu]?u?ids?|key|ref|reference|number|no|nr|code|sku|phone|mobile|login|username|handle|user|customer|account|order|invoice)[^a-z]*$/;
const LOOKS_LIKE_ID = /^(?=.*\d)\S{3,}$/;
const DATE_AMOUNT_OR_URL = /^\d{4}-\d\d-\d\d(?:T|$)|^-?\d+[.,]\d+$|^https?:/;
const AROUND_AN_ADDRESS = /[\s<>()[\]{},;:"/\\?&=]+/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** The form in which an identifier is indexed and looked up: `#A-17 ` is `a-17`. */
export function normalize(text: string): string {
  return text.trim().replace(/^#/, '').normalize('NFC').toLowerCase();
}

/** Each value that is named like an id or looks like one, and each e-mail address, also inside a text. */
export function identifiersIn(masked: Json): Set<string> {
  const found = new Set<string>();
  const add = (text: string): void => {
    if (text !== '' && text.length <= MAX_IDENTIFIER_LENGTH && !text.includes(MASK)) found.add(normalize(text));
  };
  someText(masked, (text, key) => {
    if (text.includes('@')) for (const word of addressesIn(text)) add(word);
    const trimmed = text.trim();
    if (trimmed.length > MAX_IDENTIFIER_LENGTH) return false;
    if ((LOOKS_LIKE_ID.test(trimmed) && !DATE_AMOUNT_OR_URL.test(trimmed)) || namesAnId(key)) add(trimmed);
    return found.size >= MAX_IDENTIFIERS;
  });
  return found;
}

/**
 * Finds one identifier. A distinctive one, such as an e-mail address or `cus_1042`, is found as a whole word in any
 * text or key. One such as `42` is found only as the value of an id, since elsewhere it is somebody else's amount.
 * Letter case is ignored only where it has no meaning: some systems have ids that differ in nothing else.
 */
export class Mention {
  readonly text: string;
  /** The values in which it has been found so far, and itself. */
  readonly values = new Set<string>();
  readonly #isDistinctive: boolean;
  readonly #word: RegExp;
  readonly #anywhere: RegExp;

  constructor(given: string) {
    const text = given.trim().normalize('NFC');
    const pattern = text.replace(/[$()*+./?[\\\]^{|}]|@/g, (sign) => (sign === '@' ? '(?:@|%40)' : `\\${sign}`));
    const flags = text.includes('@') || UUID.test(text) ? 'iu' : 'u';
    this.text = text;
    this.values.add(text);
    this.#isDistinctive =
      text.length >= 8 || text.includes('@') || (/\d/.test(text) && /\p{L}/u.test(text) && text.length >= 4);
    this.#word = new RegExp(`(?<![\\p{L}\\d][._+-]?)${pattern}(?![._-]?[\\p{L}\\d])`, `g${flags}`);
    this.#anywhere = new RegExp(pattern, flags);
  }

  isIn(value: Json): boolean {
    return someText(value, (text, key) => this.isInText(text, key) && Boolean(this.values.add(text)));
  }

  /** `key` is the name of the field or the column that has the text. */
  isInText(text: string, key = ''): boolean {
    if (!this.#isDistinctive) return text.trim() === this.text && namesAnId(key);
    return spellingsOf(text).some((one) => one.normalize('NFC').search(this.#word) !== -1);
  }

  /** False only if no value of this JSON can have it. That is far quicker to see than to parse. */
  mayBeInJson(json: string): boolean {
    return this.#anywhere.test(json) || /\\[u/"\\]|[\0%]|&#/.test(json) || /[^ -~]/.test(this.text);
  }

  removeFrom(text: string): string {
    return text.normalize('NFC').replace(this.#word, '[ERASED]');
  }
}

/** A text, and what it says if it holds a URL, JSON or HTML, which write `@` as `%40`, `\u0040` or `&#64;`. */
function spellingsOf(text: string): string[] {
  if (!/[%\\]|&#/.test(text)) return [text];
  const unescaped = text
    .replace(/\\u([\da-f]{4})|&#x([\da-f]{1,4});/gi, (_, json, html) =>
      String.fromCharCode(Number(`0x${json ?? html}`)),
    )
    .replace(/&#(\d{1,5});/g, (_, code) => String.fromCharCode(Number(code)))
    .replace(/\\[nrt]/g, ' ');
  return [text, percentDecode(unescaped)];
}

/** Visits each text, number and key until `test` says yes. A list's elements go by the name of the list. */
function someText(value: Json, test: (text: string, key: string) => boolean, key = ''): boolean {
  if (Array.isArray(value)) return value.some((element) => someText(element, test, key));
  if (isJsonObject(value)) {
    return Object.entries(value).some(
      ([name, member]) => (mayBeData(name) && test(name, '')) || someText(member, test, name),
    );
  }
  return (typeof value === 'string' || isNumeric(value)) && test(String(value), key);
}

/** A map may be keyed by ids. `line1` and `sha256` are names. */
function mayBeData(key: string): boolean {
  return !/^[A-Za-z_]+\d{0,3}$/.test(key);
}

const namesAnId = remembered((key) => {
  const words = key.slice(-40).replace(/(?<=[a-z])(?=[A-Z])/g, '_');
  return NAMES_AN_ID.test(words.toLowerCase());
});

function addressesIn(text: string): string[] {
  const words = text
    .split(AROUND_AN_ADDRESS)
    .filter((word) => word.length <= MAX_IDENTIFIER_LENGTH && word.includes('@'));
  return words.map((word) => word.replace(/^['.]+|['.!]+$/g, ''));
}
