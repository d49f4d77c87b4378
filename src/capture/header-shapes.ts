import { getOwn, isJsonObject, type Json } from '../json/json.js';
import { REDACTED } from './secret-names.js';
import { wasCut } from './text.js';

/** The forms in which HTTP clients and servers hold headers, where a name is a value and not a key. */

type IsSecret = (name: string) => boolean;

const KNOWN_HEADERS = new Set(
  `:authority :method :path :protocol :scheme :status accept accept-encoding accept-language authorization
  cache-control connection content-length content-type cookie date etag host if-none-match location origin
  proxy-authorization referer set-cookie transfer-encoding user-agent vary www-authenticate x-api-key
  x-forwarded-for x-request-id`.split(/\s+/),
);
const TOKEN = "[\\w!#$%&'*+.^`|~-]+";
const HEADER_NAME = new RegExp(`^:?${TOKEN}$`);
const HEADER_LINE = new RegExp(`^(${TOKEN}):[ \\t]*`);

function isKnownHeader(value: Json | undefined): boolean {
  return typeof value === 'string' && KNOWN_HEADERS.has(value.toLowerCase());
}

/** A header's name in the place of a value shows a list of names, such as `['Authorization', 'Content-Type']`. */
function isSecretHeader(name: Json | undefined, value: Json | undefined, isSecret: IsSecret): boolean {
  return typeof name === 'string' && value !== undefined && isSecret(name) && !isKnownHeader(value);
}

/** Redacts an array's element of the form `[name, value]`, `{ name, value }` or `{ key, value }`. */
export function redactHeaderEntry(element: Json, isSecret: IsSecret): Json {
  if (Array.isArray(element)) {
    const isPair = element.length === 2 && isSecretHeader(element[0], element[1], isSecret);
    return isPair ? element.with(1, REDACTED) : element;
  }
  if (!isJsonObject(element)) return element;
  const name = typeof element.name === 'string' ? element.name : element.key;
  return isSecretHeader(name, getOwn(element, 'value'), isSecret) ? { ...element, value: REDACTED } : element;
}

/** Redacts names and values that alternate in one array, as in Node's `rawHeaders`. */
export function redactRawHeaders(list: Json[], isSecret: IsSecret): Json[] {
  const isRawHeaders =
    list.length % 2 === 0 &&
    list.every((item, index) => typeof item === 'string' && (index % 2 === 1 || HEADER_NAME.test(item))) &&
    list.some((item, index) => index % 2 === 0 && isKnownHeader(item));
  if (!isRawHeaders) return list;
  return list.map((item, index) =>
    index % 2 === 1 && isSecretHeader(list[index - 1], item, isSecret) ? REDACTED : item,
  );
}

/** Redacts the header lines of an HTTP message, which end at the first empty line. */
export function redactHeaderBlock(text: string, isSecret: IsSecret): string {
  if (!text.includes('\r\n') && !wasCut(text)) return text;
  const lines = text.split('\r\n');
  for (const [index, line] of lines.entries()) {
    if (line === '' && index > 0) break;
    const [start, name] = HEADER_LINE.exec(line) ?? [];
    if (name !== undefined && start !== line && isSecret(name)) lines[index] = start + REDACTED;
  }
  return lines.join('\r\n');
}
