import type { Insertable, Selectable } from 'kysely';
import type { JourneyRecord, Receipt, StepRecord } from '../../journeys/store.js';
import type { Mark } from '../../journeys/summary.js';
import type { Tables } from './schema.js';

export type JourneyRow = Selectable<Tables['journeys']>;

export const STEP_COLUMNS = [
  'e.id',
  'e.position',
  'e.occurred_at',
  'e.received_at',
  'e.operation',
  'e.name',
  'e.service',
  'e.duration_ms',
  'e.has_input',
  'e.has_output',
  'e.has_error',
] as const;

export function toJourney(row: JourneyRow): JourneyRecord {
  return {
    id: row.id,
    environment: row.environment,
    entityType: row.entity_type,
    sealedEntityId: row.entity_id,
    summary: {
      status: row.status,
      eventCount: row.event_count,
      startedAt: row.started_at,
      completedAt: row.completed_at,
      lastStep: { text: row.last_step, at: row.last_event_at },
      label: toMark(row.label, row.label_at),
      failedStep: toMark(row.failed_step, row.failed_at),
    },
  };
}

export function fromJourney(journey: JourneyRecord, project: string, now: number): Insertable<Tables['journeys']> {
  const { summary } = journey;
  return {
    id: journey.id,
    project,
    environment: journey.environment,
    entity_type: journey.entityType,
    entity_id: journey.sealedEntityId,
    status: summary.status,
    event_count: summary.eventCount,
    started_at: summary.startedAt,
    completed_at: summary.completedAt,
    last_step: summary.lastStep.text,
    last_event_at: summary.lastStep.at,
    label: summary.label?.text ?? null,
    label_at: summary.label?.at ?? null,
    failed_step: summary.failedStep?.text ?? null,
    failed_at: summary.failedStep?.at ?? null,
    received_at: now,
  };
}

export function toStep(
  row: Omit<Tables['journey_events'], 'project' | 'journey' | 'content_hash' | 'body'>,
): StepRecord & Receipt {
  return {
    id: row.id,
    position: row.position,
    timestamp: row.occurred_at,
    receivedAt: row.received_at,
    operation: row.operation,
    name: row.name,
    service: row.service,
    durationMs: row.duration_ms,
    hasInput: row.has_input === 1,
    hasOutput: row.has_output === 1,
    hasError: row.has_error === 1,
  };
}

export function toFlag(value: boolean): 0 | 1 {
  return value ? 1 : 0;
}

/** The rows that belong to each journey. */
export function byJourney<Row extends { journey: number }>(rows: readonly Row[]): Map<number, Row[]> {
  const groups = new Map<number, Row[]>();
  for (const row of rows) {
    const group = groups.get(row.journey) ?? [];
    group.push(row);
    groups.set(row.journey, group);
  }
  return groups;
}

function toMark(text: string | null, at: number | null): Mark | null {
  return text === null || at === null ? null : { text, at };
}
