import type { AuditEvent } from '../../src/engine/events.js';
import { isJsonObject, type Json, type JsonObject } from '../../src/json/json.js';
import { plural } from '../lib/format.js';
import { path, withQuery } from '../lib/router.js';
import type { Tone } from '../ui/text.js';

interface Description {
  readonly title: string;
  readonly tone: Tone;
  readonly detail: string;
  /** The page that shows what the event is about. */
  readonly href?: string;
}

type Kind = readonly [title: string, tone: Tone, detail?: (data: JsonObject) => string];

const SPEC = 'org.shiprtcl';
const OWN = 'dev.driftgate';
const NAMED_PATHS = 3;

export const DRIFT_TYPES = {
  shape: `${SPEC}.drift.detected`,
  absorbed: `${SPEC}.drift.absorbed`,
  values: `${OWN}.value.drift`,
};

const reason = (data: JsonObject): string => String(data.reason ?? '');
const message = (data: JsonObject): string => `${data.target ?? ''} ${data.message}`.trim();
const counted = (data: JsonObject): string => plural(Number(data.count), 'message');
const destination = (data: JsonObject): string => String(data.destination);

export const KINDS = new Map<string, Kind>([
  [DRIFT_TYPES.shape, ['New shape', 'warn', ({ diff, previous }) => (previous ? changes(diff) : 'First contact')]],
  [DRIFT_TYPES.absorbed, ['Drift absorbed', 'quiet', changes]],
  [`${SPEC}.rule.created`, ['Rule created', 'info', ({ state, method }) => `${state}, ${method}`]],
  [`${SPEC}.rule.activated`, ['Rule activated', 'good', reason]],
  [`${SPEC}.rule.shadow`, ['Rule moved to shadow', 'warn', reason]],
  [`${SPEC}.rule.proposed`, ['Rule moved to proposed', 'warn', reason]],
  [`${SPEC}.rule.retired`, ['Rule retired', 'quiet', reason]],
  [`${SPEC}.rule.suspect`, ['Rule gave invalid output', 'bad', firstError]],
  [`${SPEC}.payload.translated`, ['Payload translated', 'good']],
  [`${SPEC}.payload.held`, ['Payload held', 'warn']],
  [`${SPEC}.payload.quarantined`, ['Payload quarantined', 'bad', firstError]],
  [DRIFT_TYPES.values, ['Values drifted', 'bad', message]],
  [`${OWN}.shape.flood`, ['Too many shapes', 'bad', message]],
  [`${OWN}.delivery.exhausted`, ['Delivery given up', 'bad', (data) => `${data.destination}: ${data.error}`]],
  [`${OWN}.destination.down`, ['Destination down', 'bad', destination]],
  [`${OWN}.destination.up`, ['Destination back', 'good', destination]],
  [`${OWN}.message.failed`, ['Message failed', 'bad', (data) => String(data.code)]],
  [`${OWN}.file.uploaded`, ['File uploaded', 'info']],
  [
    `${OWN}.file.finished`,
    ['File read', 'quiet', ({ rows, quarantined }) => `${plural(Number(rows), 'row')}, ${quarantined} quarantined`],
  ],
  [`${OWN}.import-contract.minted`, ['Import contract minted', 'info']],
  [`${OWN}.messages.replayed`, ['Messages replayed', 'info', counted]],
  [`${OWN}.messages.discarded`, ['Messages discarded', 'quiet', counted]],
  [`${OWN}.messages.revealed`, ['Secrets revealed', 'warn', (data) => listOf(data.messages).join(', ')]],
]);

/** An audit event in words. One of a kind that is not listed is named after its type. */
export function describe({ type, subject, data }: AuditEvent): Description {
  const words = type.split('.').slice(2).join(' ').replace(/[_-]/g, ' ');
  const [title, tone, detail] = KINDS.get(type) ?? [words.replace(/^./, (letter) => letter.toUpperCase()), 'quiet'];
  return {
    title,
    tone,
    detail: detail?.(data) ?? '',
    href: type === DRIFT_TYPES.shape ? path`/contracts/${subject}?tab=rules` : hrefOf(data),
  };
}

function hrefOf({ rule, file, message, messages, destination }: JsonObject): string | undefined {
  if (typeof file === 'string') return path`/messages/${file}`;
  if (typeof rule === 'string') return path`/review/${rule}`;
  const id = listOf(messages)[0] ?? message;
  if (typeof id === 'string' && id.startsWith('msg_')) return path`/messages/${id}`;
  return typeof destination === 'string' ? withQuery('/messages', { destination }) : undefined;
}

function changes(diff: Json | undefined): string {
  const { removed, missing, added, retyped } = isJsonObject(diff) ? diff : {};
  const all = [
    ...listOf(removed ?? missing).map((path) => `−${path}`),
    ...listOf(added).map((path) => `+${path}`),
    ...listOf(retyped).map((entry) => `~${isJsonObject(entry) ? entry.path : entry}`),
  ];
  const rest = all.length > NAMED_PATHS ? ` and ${all.length - NAMED_PATHS} more` : '';
  return all.slice(0, NAMED_PATHS).join(', ') + rest;
}

function firstError({ errors }: JsonObject): string {
  const [first] = listOf(errors);
  return isJsonObject(first) ? `${first.path} ${first.message}`.trim() : '';
}

function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}
