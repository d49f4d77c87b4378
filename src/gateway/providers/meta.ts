import { getOwn, isJsonObject, type Json, type JsonObject } from '../../json/json.js';
import { resolvePointer } from '../../json/pointer.js';
import { echo, OK } from './answers.js';
import { queryOf, tokenMatcher, unauthentic } from './checks.js';
import { refined } from './fields.js';
import { hmacScheme } from './hmac.js';
import type { Provider, Scheme, SchemeOptions, View } from './provider.js';

const CHANGE = '/entry/0/changes/0';
const MESSAGE = `${CHANGE}/value/messages/0`;
const STATUS = `${CHANGE}/value/statuses/0`;
/** Each element of these lists makes at least one update. */
const LISTS = [
  '/entry',
  ...['changes', 'messaging', 'standby'].map((name) => `/entry/~*/${name}`),
  ...['messages', 'statuses'].map((name) => `/entry/~*/changes/~*/value/${name}`),
];

export const meta: Provider = {
  scheme: metaScheme,
  options: ['verifyToken'],
  events(view) {
    const field = view.field(`${CHANGE}/field`);
    const kind = view.field(`${STATUS}/id`) ? 'status' : view.field(`${MESSAGE}/id`) && 'message';
    return [...refined(view.field('/object'), field, kind), field];
  },
  split: Object.assign(split, { pointer: LISTS }),
  elementId,
  identity,
  answer: OK,
};

function metaScheme(options: SchemeOptions): Scheme {
  const isVerifyToken = tokenMatcher(options.verifyToken === undefined ? [] : [options.verifyToken]);
  return {
    ...hmacScheme({ header: 'x-hub-signature-256', prefix: 'sha256=', encoding: 'hex' }, options),
    unsignedHandshake({ method, url }) {
      if (method !== 'GET') return undefined;
      const query = new URLSearchParams(queryOf(url));
      if (query.get('hub.mode') === 'subscribe' && isVerifyToken(query.get('hub.verify_token') ?? '')) {
        return echo(query.get('hub.challenge') ?? '');
      }
      throw unauthentic("A subscription needs hub.mode=subscribe, and the source's verify.verifyToken as its token.");
    },
  };
}

/** A message's id recurs for each of its statuses, and in a group for each member. */
function elementId(view: View): string | undefined {
  const [id, status, member] = ['id', 'status', 'recipient_participant_id'].map((key) =>
    view.field(`${STATUS}/${key}`),
  );
  if (id && status) return member ? `${id}:${status}:${member}` : `${id}:${status}`;
  return view.field(`${MESSAGE}/id`) ?? view.field('/entry/0/messaging/0/message/mid');
}

/**
 * A message keeps its id when it is edited or deleted, and has the same id at both ends of a chat between two of one
 * app's accounts. A status comes again for each attempt to pay.
 */
function identity(view: View, id: string | undefined): Json | undefined {
  const places = [MESSAGE, '/entry/0/messaging/0/message', `${STATUS}/payment`];
  const content = places.map((place) => resolvePointer(view.exact(), place)).find(Boolean);
  return id && content && [view.field('/entry/0/id') ?? null, id, content];
}

function split(value: Json): Iterable<Json> | undefined {
  return isJsonObject(value) && Array.isArray(value.entry) ? updatesOf(value, value.entry) : undefined;
}

/** Each update in an envelope of its own, so that it has the shape of a request that brought it alone. */
function* updatesOf(envelope: JsonObject, entries: readonly Json[]): Generator<Json> {
  for (const entry of entries) {
    for (const single of singlesOf(entry, ['changes', 'messaging', 'standby'], updatesOfChange)) {
      yield { ...envelope, entry: [single] };
    }
  }
}

function* updatesOfChange(change: Json): Generator<Json> {
  if (!isJsonObject(change) || !isJsonObject(change.value)) return yield change;
  const narrowContacts = contactNarrower(change.value);
  for (const value of singlesOf(change.value, ['messages', 'statuses'])) {
    yield { ...change, value: narrowContacts(value) };
  }
}

/** A copy of the object for each item of these lists, holding that item alone; or itself, if they hold none. */
function* singlesOf(
  object: Json,
  listNames: readonly string[],
  expand = (item: Json): Iterable<Json> => [item],
): Generator<Json> {
  const filled = listNames.filter((name) => listOf(object, name).length > 0);
  if (!isJsonObject(object) || filled.length === 0) return yield object;
  const shared = Object.fromEntries(Object.entries(object).filter(([key]) => !filled.includes(key)));
  for (const name of filled) {
    for (const item of listOf(object, name)) {
      for (const single of expand(item)) yield { ...shared, [name]: [single] };
    }
  }
}

/**
 * Keeps with an update its own contact first, so that `contacts[0]` never names the sender of another. A contact that
 * belongs to no update stays with all of them.
 */
function contactNarrower(batch: JsonObject): (single: Json) => Json {
  const contacts = listOf(batch, 'contacts');
  if (contacts.length < 2) return (single) => single;
  const byParty = new Map<Json | undefined, Json[]>(partiesOf(batch).map((party) => [party, []]));
  const unclaimed: Json[] = [];
  for (const contact of contacts) (byParty.get(memberOf(contact, 'wa_id')) ?? unclaimed).push(contact);
  return (single) => {
    if (!isJsonObject(single)) return single;
    return { ...single, contacts: [...(byParty.get(partiesOf(single)[0]) ?? []), ...unclaimed] };
  };
}

function partiesOf(value: Json): (Json | undefined)[] {
  return [
    ...listOf(value, 'messages').map((message) => memberOf(message, 'from')),
    ...listOf(value, 'statuses').map((status) => memberOf(status, 'recipient_id')),
  ];
}

function memberOf(value: Json, key: string): Json | undefined {
  return isJsonObject(value) ? getOwn(value, key) : undefined;
}

function listOf(value: Json, key: string): Json[] {
  const list = memberOf(value, key);
  return Array.isArray(list) ? list : [];
}
