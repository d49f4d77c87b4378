import { type Generated, sql } from 'kysely';
import type { Operation } from '../../capture/event.js';
import type { Status } from '../../journeys/summary.js';
import type { Database } from '../database/database.js';
import type { Schema } from '../database/migrate.js';
import { createTextIndex } from './text-index.js';

type Flag = 0 | 1;

/** The columns by which journeys are listed. */
interface Listed {
  environment: string;
  project: string;
  status: Status;
  last_event_at: number;
  id: string;
}

/**
 * A journey's other rows name it by `number`. Numbers rise, so a batch writes to the ends of most indexes. There are no
 * foreign keys: whoever writes or deletes those rows holds the lock on the journey's own.
 */
export interface Tables {
  journeys: Listed & {
    number: Generated<number>;
    entity_type: string;
    entity_id: Uint8Array;
    event_count: number;
    started_at: number;
    completed_at: number | null;
    last_step: string;
    label: string | null;
    label_at: number | null;
    failed_step: string | null;
    failed_at: number | null;
    received_at: number;
  };
  journey_events: {
    id: string;
    project: string;
    journey: number;
    position: number;
    occurred_at: number;
    received_at: number;
    operation: Operation;
    name: string;
    service: string;
    duration_ms: number | null;
    has_input: Flag;
    has_output: Flag;
    has_error: Flag;
    content_hash: string;
    body: Uint8Array;
  };
  journey_aliases: {
    journey: number;
    type: string;
    token: string;
    value: Uint8Array;
    displayable: Flag;
    plain: string | null;
  };
  journey_tokens: { journey: number; token: string };
  /** Repeats the journey's place in the list, so that a list of one service is read straight from an index. */
  journey_services: Listed & { journey: number; service: string };
  /** The label, whose `slot` is empty, and each displayable alias, in lower case. */
  journey_texts: { number: Generated<number>; journey: number; slot: string; folded: string };
  journey_keys: {
    id: string;
    project: string;
    environment: string;
    name: string | null;
    prefix: string;
    verifier: string;
    created_at: number;
    last_used_at: number | null;
    revoked_at: number | null;
  };
}

async function createTables(database: Database): Promise<void> {
  const { key, bytes } = database.types;
  const isSqlite = database.kind === 'sqlite';
  const serial = isSqlite ? sql`integer primary key` : sql`bigint generated always as identity primary key`;
  const clustered = isSqlite ? sql`without rowid` : sql``;
  const listed = sql`
    environment ${key} not null, project ${key} not null, status ${key} not null,
    last_event_at bigint not null, id ${key} not null`;

  const statements = [
    sql`create table journeys (
      number ${serial}, ${listed}, entity_type ${key} not null, entity_id ${bytes} not null,
      event_count integer not null, started_at bigint not null, completed_at bigint, last_step text not null,
      label text, label_at bigint, failed_step text, failed_at bigint, received_at bigint not null,
      unique (id, project))`,
    // No index starts with the project: a planner without statistics would prefer it to a look-up of many ids.
    sql`create index journeys_listed on journeys (environment, project, status, last_event_at, id)`,
    sql`create index journeys_by_type on journeys (entity_type, environment, project, status, last_event_at, id)`,
    sql`create index journeys_by_age on journeys (environment, project, received_at)`,

    sql`create table journey_events (
      id ${key} not null, project ${key} not null, journey bigint not null, position integer not null,
      occurred_at bigint not null, received_at bigint not null, operation text not null, name text not null,
      service text not null, duration_ms integer, has_input integer not null, has_output integer not null,
      has_error integer not null, content_hash text not null, body ${bytes} not null,
      primary key (id, project))`,
    sql`create index journey_events_timeline on journey_events (journey, occurred_at, position)`,

    sql`create table journey_aliases (
      journey bigint not null, type ${key} not null, token ${key} not null, value ${bytes} not null,
      displayable integer not null, plain ${key},
      primary key (journey, type, token)) ${clustered}`,

    sql`create table journey_tokens (
      journey bigint not null, token ${key} not null, primary key (journey, token)) ${clustered}`,
    sql`create index journey_tokens_found on journey_tokens (token)`,

    sql`create table journey_services (
      journey bigint not null, service ${key} not null, ${listed}, primary key (journey, service)) ${clustered}`,
    sql`create index journey_services_listed
      on journey_services (service, environment, project, status, last_event_at, id)`,

    sql`create table journey_texts (
      number ${serial}, journey bigint not null, slot ${key} not null, folded text not null, unique (journey, slot))`,
    ...createTextIndex(database),

    sql`create table journey_keys (
      id ${key} primary key, project text not null, environment text not null, name text, prefix text not null,
      verifier ${key} not null unique, created_at bigint not null, last_used_at bigint, revoked_at bigint)`,
  ];
  for (const statement of statements) await statement.execute(database.sql);
}

export const journeysSchema: Schema = {
  name: 'journeys',
  migrations: [createTables],
  sealed: [
    { table: 'journeys', key: ['number'], column: 'entity_id' },
    { table: 'journey_events', key: ['id', 'project'], column: 'body' },
    { table: 'journey_aliases', key: ['journey', 'type', 'token'], column: 'value' },
  ],
};
