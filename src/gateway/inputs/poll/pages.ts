// What a page of an API says: its records, and where the next page is. A field that is gone is an error, never an end.
import { DriftgateError } from '../../../json/error.js';
import { isJsonObject, isNumeric, type Json } from '../../../json/json.js';
import { escapeKey, resolvePointer } from '../../../json/pointer.js';
import { urlAt } from './client.js';
import type { PollSettings } from './settings.js';

const LEADS_ON = /next|more|continu/i;
/** Also the place for the next run, such as `nextSyncToken`, which only a last page has. */
const LEADS_ELSEWHERE = /prev|before|first|last|self|current|sync|delta/i;
/** Beside its records, a page has a handful of fields. No more than these are looked at. */
const MAX_ENVELOPE_FIELDS = 200;

export interface Page {
  readonly url: URL;
  readonly value: Json;
  readonly records: readonly Json[];
  readonly link: string | null;
}

/** What earlier pages have shown of how the API pages. */
export type Habits = {
  /** The number of records on a page that had a next. */
  fullSize?: number;
  /** The pointers of the fields of such a page. */
  fields?: string[];
  /** Whether the last page had the field, with nothing in it. */
  endsEmpty?: boolean;
};

/** `undefined` for an answer that is one record. */
export function recordsOf(value: Json, items: string | undefined): Json[] | undefined {
  const found = resolvePointer(value, items ?? '');
  if (Array.isArray(found)) return found;
  if (items === undefined) return undefined;
  throw gone('items', items, 'a list');
}

/** The next page's URL, or `undefined` after the last. It adds what it learns to `habits`. */
export function nextPage(settings: PollSettings, page: Page, habits: Habits, isFirst: boolean): URL | undefined {
  const { next, cursor, more } = settings;
  const hasMore = more === undefined ? undefined : resolvePointer(page.value, more);
  if (more !== undefined && typeof hasMore !== 'boolean') throw gone('more', more, 'true or false');
  if (hasMore === false) return undefined;

  const setting = cursor ? 'cursor' : 'next';
  const pointer = cursor ? (cursor.from ?? cursor.fromRecord) : next;
  let found: Json | undefined;
  if (pointer === undefined) found = nextLink(page.link) ?? null;
  else if (cursor?.fromRecord === undefined) found = resolvePointer(page.value, pointer);
  else if (page.records.length === 0) return undefined;
  else found = resolvePointer(page.records.at(-1) as Json, pointer);

  const text = textOf(found);
  if (text !== undefined && (cursor || typeof found === 'string')) {
    Object.assign(habits, { fullSize: page.records.length, fields: [...fieldsOf(page).keys()] });
    const url = cursor ? withParameter(page.url, cursor.param, text) : urlAt(text, page.url);
    // A feed of changes always gives a way on. It ends for now where that leads no further.
    return page.records.length === 0 && url.href === page.url.href ? undefined : url;
  }

  const isEmpty = found === null || found === '' || found === false;
  const isLeftOut =
    found === undefined &&
    cursor?.fromRecord === undefined &&
    !(isFirst && seemsRenamed(page, habits, settings.since?.from));
  if (hasMore || !(isEmpty || isLeftOut)) throw gone(setting, pointer ?? 'the Link header', 'the next page');
  habits.endsEmpty = isEmpty;
  return undefined;
}

/** Many APIs leave the field out of their last page, so its absence counts only with another sign that pages follow. */
function seemsRenamed(page: Page, { fullSize = Infinity, fields = [], endsEmpty }: Habits, since?: string): boolean {
  if (endsEmpty || nextLink(page.link) !== undefined) return true;
  return [...fieldsOf(page)].some(([pointer, value]) => {
    if (!value || pointer === since || LEADS_ELSEWHERE.test(pointer)) return false;
    if (LEADS_ON.test(pointer)) return true;
    if (textOf(value) === undefined || fields.includes(pointer)) return false;
    return page.records.length >= fullSize || isOtherPage(String(value), page.url);
  });
}

function isOtherPage(text: string, url: URL): boolean {
  if (!text.includes('?') || !URL.canParse(text, url.href)) return false;
  const { pathname, search } = new URL(text, url);
  return pathname === url.pathname && search !== url.search;
}

/** The scalars that stand beside the records, by their pointers. */
function fieldsOf({ value, records }: Page): Map<string, Json> {
  const fields = new Map<string, Json>();
  const visit = (member: Json, pointer: string): void => {
    if (member === records || fields.size >= MAX_ENVELOPE_FIELDS) return;
    if (!isJsonObject(member) && !Array.isArray(member)) fields.set(pointer, member);
    else for (const [key, inner] of Object.entries(member)) visit(inner, `${pointer}/${escapeKey(key)}`);
  };
  visit(value, '');
  return fields;
}

/** The target of the link whose relation is `next` (RFC 8288). */
function nextLink(header: string | null): string | undefined {
  for (const [, target, parameters = ''] of (header ?? '').matchAll(/<([^<>]*)>((?:[^<"]|"[^"]*")*)/g)) {
    const [, quoted, bare] = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))/i.exec(parameters) ?? [];
    if ((quoted ?? bare)?.toLowerCase().split(/\s+/).includes('next')) return target;
  }
  return undefined;
}

/** Leaves the rest of the query as it was written, which `searchParams.set` would encode anew. */
export function withParameter(url: URL, name: string, value: string): URL {
  const others = url.search
    .slice(1)
    .split('&')
    .filter((pair) => pair !== '' && !new URLSearchParams(pair).has(name));
  const changed = new URL(url);
  changed.search = [...others, new URLSearchParams({ [name]: value })].join('&');
  return changed;
}

export function textOf(value: Json | undefined): string | undefined {
  return (typeof value === 'string' && value !== '') || isNumeric(value) ? String(value) : undefined;
}

export function gone(
  setting: 'items' | 'key' | 'since' | 'more' | 'next' | 'cursor',
  pointer: string,
  expected: string,
): DriftgateError {
  return new DriftgateError(
    setting === 'key' ? 'item_key_not_found' : `${setting}_not_found`,
    `The answer does not have ${expected} at ${pointer}. If the API has renamed it, change poll.${setting}.`,
  );
}
