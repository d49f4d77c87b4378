import { randomBytes } from 'node:crypto';
import type { JsonObject } from '../json/json.js';
import type { Page, Paging } from '../json/page.js';

/** A CloudEvent 1.0 in structured JSON mode. Its data holds no payload value. */
export interface AuditEvent {
  readonly specversion: '1.0';
  /** Unique, and sorts in order of time. */
  readonly id: string;
  readonly source: string;
  readonly type: string;
  /** For the engine's events, the contract's id. */
  readonly subject: string;
  readonly time: string;
  readonly datacontenttype: 'application/json';
  readonly data: JsonObject;
}

export interface EventFilter extends Paging {
  readonly subject?: string;
  readonly type?: string;
  readonly rule?: string;
  /** Unix milliseconds. */
  readonly since?: number;
}

export interface EventStore {
  /** Stores the events that it does not have yet. */
  append(events: readonly AuditEvent[]): Promise<void>;
  /** Newest first. */
  list(filter: EventFilter): Promise<Page<AuditEvent>>;
}

const PROCESS_TAG = randomBytes(6).toString('hex');
let lastTick = 0;

export function auditEvent(type: string, subject: string, data: JsonObject): AuditEvent {
  const now = Date.now();
  // A thousand ticks a millisecond keep the events of one process in order, also when the clock steps back.
  lastTick = Math.max(lastTick + 1, now * 1000);
  return {
    specversion: '1.0',
    id: `evt_${lastTick.toString(16).padStart(14, '0')}${PROCESS_TAG}`,
    source: 'urn:driftgate',
    type,
    subject,
    time: new Date(now).toISOString(),
    datacontenttype: 'application/json',
    data,
  };
}
