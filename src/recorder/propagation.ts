import { ENTITY_ID_HEADER, ENTITY_TYPE_HEADER, isPropagatable, JOURNEY_ID_HEADER } from '../capture/propagation.js';
import type { Diagnostics } from './diagnostics.js';
import { isObject } from './host.js';
import { asContext, type PropagatedContext } from './identity.js';
import type { Settings } from './settings.js';

export type SqsAttribute = { DataType: string; StringValue: string };

export interface PayloadEnvelope<T> {
  _wayscribe: { journeyId?: string; entityType?: string; entityId?: string };
  data: T;
}

type Carrier<Value> = Readonly<Record<string, Value>>;

/** Injectors return a copy without any earlier journey's names. Extractors give nothing without a valid journey id. */
export interface Propagation {
  injectHttpHeaders<V = string>(headers: Carrier<V> | Headers, context: PropagatedContext): Record<string, V | string>;
  /** Reads Node's `request.headers`, or a `Headers`. */
  extractHttpContext(headers: Carrier<unknown> | Headers | undefined): PropagatedContext | undefined;
  injectSqsAttributes<V = never>(attributes: Carrier<V>, context: PropagatedContext): Record<string, V | SqsAttribute>;
  extractSqsContext(attributes: Carrier<unknown> | undefined): PropagatedContext | undefined;
  /** For a channel that has no headers. */
  injectPayload<T>(data: T, context: PropagatedContext): PayloadEnvelope<T>;
  /** A payload that is no envelope comes back as `data`. */
  extractPayload(payload: unknown): { context?: PropagatedContext; data: unknown };
}

type Names = readonly [journeyId: string, entityType: string, entityId: string];

const HTTP: Names = [JOURNEY_ID_HEADER, ENTITY_TYPE_HEADER, ENTITY_ID_HEADER];
const SQS: Names = ['wayscribeJourneyId', 'wayscribeEntityType', 'wayscribeEntityId'];
const PAYLOAD: Names = ['journeyId', 'entityType', 'entityId'];

const PARTS_SENT = { 'journey-only': 1, 'journey-and-type': 2, full: 3 };

export function createPropagation({ propagation }: Settings, diagnostics: Diagnostics): Propagation {
  function write(call: string, names: Names, given: unknown): [name: string, value: string][] {
    const context = diagnostics.guard(() => asContext(given));
    if (!context) {
      diagnostics.report({ kind: 'capture_error', code: 'context_missing', detail: { call } }, call);
      return [];
    }
    if (!isJourneyId(context.journeyId)) {
      diagnostics.misconfigured('journey_id_invalid', 'journeyId');
      return [];
    }
    const parts = [context.journeyId, context.entity?.type, context.entity?.id];
    return names.slice(0, PARTS_SENT[propagation]).flatMap((name, index) => {
      const part = parts[index];
      return isPropagatable(part) ? [[name, part]] : [];
    });
  }

  function without<V>(names: Names, carrier: unknown): [string, V][] {
    const stale = names.map((name) => name.toLowerCase());
    return diagnostics.guard(() => entriesOf<V>(carrier).filter(([name]) => !stale.includes(name.toLowerCase()))) ?? [];
  }

  return {
    injectHttpHeaders: <V>(headers: unknown, context: unknown) =>
      Object.fromEntries<V | string>([...without<V>(HTTP, headers), ...write('injectHttpHeaders', HTTP, context)]),
    extractHttpContext: (headers) => diagnostics.guard(() => read(HTTP, headers, headerValue)),
    injectSqsAttributes: <V>(attributes: unknown, context: unknown) =>
      Object.fromEntries<V | SqsAttribute>([
        ...without<V>(SQS, attributes),
        ...write('injectSqsAttributes', SQS, context).map(
          ([name, StringValue]) => [name, { DataType: 'String', StringValue }] as const,
        ),
      ]),
    extractSqsContext: (attributes) => diagnostics.guard(() => read(SQS, attributes, attributeValue)),
    injectPayload: (data, context) => ({
      _wayscribe: Object.fromEntries(write('injectPayload', PAYLOAD, context)),
      data,
    }),
    extractPayload: (payload) => diagnostics.guard(() => unwrap(payload)) ?? { data: payload },
  };
}

function isJourneyId(value: unknown): value is string {
  return isPropagatable(value) && value.startsWith('jrn_');
}

function entriesOf<V>(carrier: unknown): [string, V][] {
  if (!isObject(carrier)) return [];
  return Symbol.iterator in carrier ? [...(carrier as Iterable<[string, V]>)] : Object.entries(carrier as Carrier<V>);
}

function read(names: Names, carrier: unknown, textOf: (value: unknown) => unknown): PropagatedContext | undefined {
  const members = new Map(entriesOf(carrier).map(([name, value]) => [name.toLowerCase(), value]));
  const [journeyId, type, id] = names.map((name) => textOf(members.get(name.toLowerCase())));
  if (!isJourneyId(journeyId)) return undefined;
  return isPropagatable(type) && isPropagatable(id) ? { journeyId, entity: { type, id } } : { journeyId };
}

function headerValue(value: unknown): unknown {
  return Array.isArray(value) ? value[0] : value;
}

/** SQS writes `StringValue`, a Lambda event `stringValue`, and an SNS notification `Value`. */
function attributeValue(value: unknown): unknown {
  return isObject(value) ? (value.StringValue ?? value.stringValue ?? value.Value) : value;
}

function unwrap(payload: unknown): { context?: PropagatedContext; data: unknown } {
  if (!isObject(payload) || !isObject(payload._wayscribe)) return { data: payload };
  const context = read(PAYLOAD, payload._wayscribe, (value) => value);
  return context ? { context, data: payload.data } : { data: payload.data };
}
