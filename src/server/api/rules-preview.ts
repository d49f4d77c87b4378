import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Result } from '../../engine/result.js';
import type { Rule } from '../../engine/rules/rule.js';
import { readPayload } from '../../formats/payload.js';
import type { Message } from '../../gateway/message.js';
import { DriftgateError } from '../../json/error.js';
import type { Json } from '../../json/json.js';
import { checkFields, type Field } from '../../mapping/fields.js';
import type { Services } from '../services.js';
import { maskSecrets } from './masking.js';
import type { PreviewItemView, PreviewView } from './rules-views.js';

export interface PreviewRequest {
  readonly rule?: Rule;
  readonly contract: string;
  readonly scope?: string;
  readonly messages?: readonly string[];
  readonly fields?: unknown;
  readonly inferredCasts?: readonly string[];
  readonly limit: number;
  readonly tries: number;
  /** Whether nobody waits for the answer any more. */
  isAbandoned(): boolean;
}

const MAX_TRIED_BYTES = 64 * 2 ** 20;

/** Tries a field list on stored messages, and changes nothing. */
export async function previewRule(services: Services, request: PreviewRequest): Promise<PreviewView> {
  const { rule, limit, inferredCasts = rule?.inferredCasts } = request;
  const fields = request.fields === undefined ? rule?.fields : checkFields(request.fields, { extensions: true });
  const passing: PreviewItemView[] = [];
  const failing: PreviewItemView[] = [];
  const totals = { tried: 0, passed: 0, failed: 0, waiting: 0 };
  let bytes = 0;

  for (const message of await chooseMessages(services, request)) {
    if (bytes > MAX_TRIED_BYTES || request.isAbandoned()) break;
    bytes += message.size;
    const item = await tryMessage(services, message, { ...request, fields, inferredCasts });
    const passes = item.status === 'translated';
    const shown = passes ? passing : failing;
    totals.tried++;
    totals[passes ? 'passed' : 'failed']++;
    if (shown.length < limit) shown.push(item);
    await nextTurn();
  }
  totals.waiting = rule ? ((await services.gateway.messages.waitingByRule()).get(rule.id) ?? 0) : totals.tried;
  return { items: [...failing, ...passing].slice(0, limit), totals };
}

/** Those that are named, or else those behind the rule, or where none is, the latest that it translated. */
async function chooseMessages({ gateway: { messages } }: Services, request: PreviewRequest): Promise<Message[]> {
  if (request.messages) return Promise.all(request.messages.map((id) => messages.find(id)));
  const behind = async (status: Message['status'], limit = request.tries): Promise<Message[]> =>
    (await messages.list({ rule: request.rule?.id, status, limit })).items.filter((found) => found.status === status);
  const waiting = [...(await behind('quarantined')), ...(await behind('held'))];
  return waiting.length > 0
    ? waiting.slice(0, request.tries)
    : behind('translated', Math.min(request.limit, request.tries));
}

async function tryMessage(
  { engine, gateway }: Services,
  message: Message,
  { contract, scope = message.scope, fields, inferredCasts }: PreviewRequest & { fields?: readonly Field[] },
): Promise<PreviewItemView> {
  const { id } = message;
  const sample = await gateway.inspector.sample(id);
  let payload: Json;
  let result: Result;
  try {
    const read =
      sample.payload ?? readPayload(sample.body, sample.mediaType, { table: sample.table, maxBytes: Infinity });
    payload = maskSecrets(read.exact()).value;
    result = await engine.preview(contract, { ...sample, payload: read, scope, fields, inferredCasts });
  } catch (error) {
    if (!(error instanceof DriftgateError) || error.code === 'contract_not_found') throw error;
    return { id, payload: null, status: 'quarantined', errors: [{ path: '', message: error.message }], output: null };
  }
  const { status, errors, output = null, rule } = result;
  return { id, payload, status, errors, output: maskSecrets(output, rule?.fields).value };
}
