import { type AuditEvent, auditEvent } from '../../engine/events.js';
import { formatDuration } from '../duration.js';

/** What one post says: that something happened this often to one subject, since when, and where to act on it. */
export interface Notice {
  /** The latest of the events that it stands for. */
  readonly event: AuditEvent;
  readonly count: number;
  readonly since: number;
  readonly link: string;
}

export interface Post {
  readonly contentType: string;
  readonly body: string;
}

/** The events that call for a person. A channel posts these unless it names its own. */
export const ALERTS = [
  'drift.detected',
  'payload.held',
  'payload.quarantined',
  'value.drift',
  'shape.flood',
  'message.failed',
  'delivery.exhausted',
  'destination.down',
  'destination.up',
] as const;

export const NOTIFIABLE = [
  ...ALERTS,
  'drift.absorbed',
  'rule.created',
  'rule.activated',
  'rule.shadow',
  'rule.proposed',
  'rule.retired',
  'rule.suspect',
  'file.finished',
  'messages.replayed',
  'messages.discarded',
  'messages.revealed',
] as const;

const HEADLINES: Readonly<Record<string, (count: number, subject: string) => string>> = {
  'drift.detected': (count, subject) => `${plural(count, 'new payload shape')} for ${subject}`,
  'payload.held': (count, subject) => `${plural(count, 'payload')} held for review on ${subject}`,
  'payload.quarantined': (count, subject) => `${plural(count, 'payload')} quarantined on ${subject}`,
  'delivery.exhausted': (count, subject) => `Gave up ${plural(count, 'delivery', 'deliveries')} for ${subject}`,
  'file.finished': (count, subject) => `${plural(count, 'file')} from ${subject} finished`,
  'destination.down': (_, subject) => `The destination ${subject} is down`,
  'destination.up': (_, subject) => `The destination ${subject} is back`,
};

/** An event's type without its reverse domain: `drift.detected`. */
export function shortType(type: string): string {
  return type.replace(/^(?:org\.shiprtcl|dev\.driftgate)\./, '');
}

export function asCloudEvent({ event, count, since, link }: Notice): Post {
  const data = { ...event.data, count, ageSeconds: Math.max(0, Math.round((Date.now() - since) / 1000)), link };
  return {
    contentType: 'application/cloudevents+json',
    body: JSON.stringify(auditEvent(event.type, event.subject, data)),
  };
}

export function asSlackText({ event, count, since, link }: Notice): Post {
  const type = shortType(event.type);
  const headline = HEADLINES[type]?.(count, event.subject) ?? `${plural(count, `${type} event`)} on ${event.subject}`;
  const age = formatDuration(Math.max(1000, Date.now() - since));
  const text = `Driftgate: ${escapeSlack(headline)}, the first ${age} ago. <${escapeSlack(link)}|Review>`;
  return { contentType: 'application/json', body: JSON.stringify({ text }) };
}

function plural(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? one : many}`;
}

function escapeSlack(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
