// The role that checks, redacts, hashes and encrypts events. It needs no store, so none of it is done under a lock.
import type { z } from 'zod';
import { PROTOCOL_VERSION } from '../capture/event.js';
import { type Keyring, keyringOf } from '../keyring/keyring.js';
import { type Captured, type CapturePolicy, type CaptureSettings, createCapturePolicy } from './capture-policy.js';
import { createTokenizer } from './identifiers.js';
import { mapInSlices } from './pace.js';
import { anyEnvelopeSchema, eventSchema, millisecondsOf, type ValidEvent } from './protocol.js';
import { isRejected, type Rejected, rejected } from './results.js';
import type { AliasRecord, EventRecord, Scope } from './store.js';

const LINKS = ['parentEventId', 'traceId', 'spanId', 'messageId', 'correlationId'] as const;
const SEARCHABLE_LINKS = ['traceId', 'spanId', 'messageId', 'correlationId'] as const;

/** How `JSON.stringify` writes a NUL or an unpaired surrogate. The backslash must not itself be escaped. */
const UNSTORABLE_ESCAPE = /(?<!\\)(?:\\\\)*\\u(?:0000|d[89a-f])/;

export const UNSTORABLE = rejected(
  'unstorable_payload',
  'The event holds a NUL, or one of its payloads holds an unpaired surrogate. Remove it before sending.',
);

/** The part of an event that is stored encrypted. `aliases` holds the key of each alias that the event stated. */
export type EventBody = Captured & Pick<ValidEvent, (typeof LINKS)[number]> & { aliases: string[] };

/** An event in the form in which it is stored. Its text has U+FFFD for each unpaired surrogate. */
export interface Prepared {
  /** As it was sent. */
  readonly eventId: string;
  readonly record: EventRecord;
  /** Its content's hash under each key at hand. Once a stored hash's key is gone, nothing is the same as that event. */
  readonly contentHashes: readonly string[];
  /** False is a refusal too, but one that ranks after a journey of another environment. */
  readonly isStorable: boolean;
  readonly label?: string;
  readonly entity: { readonly type: string; readonly token: string; readonly sealedId: Uint8Array };
  readonly aliases: readonly AliasRecord[];
  /** Of the ids by which this event makes its journey findable. */
  readonly tokens: readonly string[];
}

export interface PreparerSettings {
  readonly scope: Scope;
  readonly capture: CaptureSettings;
  readonly allowFullPayload: boolean;
  readonly keys: Keyring['secrets'];
  readonly tokenSecret: Uint8Array;
}

export interface Preparer {
  /** Takes envelopes that are within the limits. */
  run(envelopes: readonly unknown[]): Promise<(Prepared | Rejected)[]>;
  close(): Promise<void>;
}

interface PrepareContext {
  readonly keyring: Keyring;
  readonly capture: CapturePolicy;
  tokenOf(identifier: string): string;
  seal(identifier: string): Uint8Array;
}

export function aliasKey({ token, type }: AliasRecord): string {
  return token + type;
}

export async function openPreparer(settings: PreparerSettings): Promise<Preparer> {
  const { project, environment } = settings.scope;
  const keyring = keyringOf(settings.keys);
  const capture = createCapturePolicy(settings.capture, settings.allowFullPayload);
  const tokenize = createTokenizer(settings.tokenSecret);
  return {
    run(envelopes) {
      const tokenOf = oncePerValue((identifier) => tokenize(project, identifier));
      const context = { keyring, capture, tokenOf, seal: oncePerValue(keyring.seal) };
      return mapInSlices(envelopes, (envelope) => {
        const event = admit(envelope, environment);
        return isRejected(event) ? event : prepare(event, context);
      });
    },
    async close() {},
  };
}

function prepare(event: ValidEvent, context: PrepareContext): Prepared | Rejected {
  const { keyring, capture, tokenOf, seal } = context;
  if (hasNul(event.id) || hasNul(event.journeyId) || hasNul(event.entity.type)) return UNSTORABLE;

  const aliases = prepareAliases(event, context);
  const body: EventBody = { aliases: aliases.map(aliasKey), ...capture(event) };
  for (const link of LINKS) if (event[link] !== undefined) body[link] = event[link].toWellFormed();
  const json = JSON.stringify(body);
  const tokens = aliases.map(({ token }) => token);
  for (const link of SEARCHABLE_LINKS) if (body[link]) tokens.push(tokenOf(body[link]));

  const contentHashes = contentHashesOf(event, keyring);

  return {
    eventId: event.id,
    contentHashes,
    record: {
      id: event.id.toWellFormed(),
      journeyId: event.journeyId.toWellFormed(),
      operation: event.operation,
      name: event.name.toWellFormed(),
      service: event.service.toWellFormed(),
      timestamp: millisecondsOf(event.timestamp),
      durationMs: event.durationMs ?? null,
      hasInput: body.input !== undefined,
      hasOutput: body.output !== undefined,
      hasError: body.error !== undefined,
      contentHash: contentHashes[0] as string,
      sealedBody: keyring.seal(json),
    },
    isStorable: ![event.name, event.service, event.journeyLabel].some(hasNul) && isStorableJson(json),
    label: event.journeyLabel?.toWellFormed(),
    entity: {
      type: event.entity.type.toWellFormed(),
      token: tokenOf(event.entity.id),
      sealedId: seal(event.entity.id),
    },
    aliases,
    tokens,
  };
}

function prepareAliases(event: ValidEvent, { tokenOf, seal }: PrepareContext): AliasRecord[] {
  const listed = new Set(event.displayableAliases);
  return Object.entries(event.aliases ?? {}).map(([type, value]) => ({
    type: type.toWellFormed(),
    token: tokenOf(value),
    sealedValue: seal(value),
    displayable: listed.has(type),
    plain: listed.has(type) && !hasNul(value) ? value.toWellFormed() : null,
  }));
}

function hasNul(text: string | undefined): boolean {
  return text?.includes('\0') ?? false;
}

/** The protocol refuses what PostgreSQL's `jsonb` would, so it is refused here for every store. */
function isStorableJson(json: string): boolean {
  return !json.includes('\\u') || !UNSTORABLE_ESCAPE.test(json);
}

/** Makes the checks that follow the limits, in the protocol's order. */
function admit(envelope: unknown, environment: string): ValidEvent | Rejected {
  const outer = anyEnvelopeSchema.safeParse(envelope);
  if (!outer.success) return invalid(outer.error);
  if (outer.data.protocolVersion !== PROTOCOL_VERSION) {
    return rejected('unsupported_protocol_version', `This protocol version is not served. Send "${PROTOCOL_VERSION}".`);
  }

  const event = eventSchema.safeParse(outer.data.event);
  if (!event.success) return invalid(event.error);
  if (event.data.environment !== environment) {
    return rejected('unauthorized_environment', `This key can only record events of the environment ${environment}.`);
  }
  return event.data;
}

function invalid({ issues }: z.ZodError): Rejected {
  const byField = new Map(issues.map(({ path, message }) => [['event', ...path].join('.'), message]));
  const details = Array.from(byField, ([path, message]) => ({ path, message }));
  return rejected('invalid_event', `The event does not match protocol ${PROTOCOL_VERSION}.`, details);
}

/** Keyed hashes of the event as it was received, as `h1.<key id>.<hex>`. The order of its keys does not change them. */
function contentHashesOf(event: ValidEvent, keyring: Keyring): string[] {
  const text = canonical(event);
  // UTF-8 would turn every unpaired surrogate into the same character.
  const exact = text.isWellFormed() ? text : JSON.stringify(text);
  return keyring.keyIds.map((id) => `h1.${id}.${keyring.hash('journey-content', exact, id)?.toString('hex')}`);
}

/** Strings are written behind their length, which is as unambiguous as escaping them and much quicker. */
function canonical(value: unknown): string {
  if (typeof value === 'string') return `"${value.length}:${value}`;
  if (typeof value !== 'object' || value === null) return `${value},`;
  let members = '';
  if (Array.isArray(value)) {
    for (const element of value) members += canonical(element);
    return `[${members}]`;
  }
  for (const key of Object.keys(value).sort()) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined) members += `${key.length}:${key}${canonical(member)}`;
  }
  return `{${members}}`;
}

/** The events of a batch repeat the same few ids. The memory lasts for that batch. */
function oncePerValue<Value>(compute: (identifier: string) => Value): (identifier: string) => Value {
  const known = new Map<string, Value>();
  return (identifier) => {
    const value = known.get(identifier) ?? compute(identifier);
    known.set(identifier, value);
    return value;
  };
}
