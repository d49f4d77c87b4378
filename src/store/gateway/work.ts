import { type RawBuilder, sql } from 'kysely';
import type { ClaimLimits } from '../../gateway/store.js';
import type { Database } from '../database/database.js';
import type { Tables } from './schema.js';

/** New work is due whatever any clock says. Among such rows the ids keep the order. */
export const AT_ONCE = 0;
/** Due as well, but behind all that is due at once: the rows of a large file must not delay webhooks. */
export const WHEN_IDLE = 1;

interface ClaimQuery {
  readonly table: 'messages' | 'deliveries';
  readonly lease: string;
  readonly limits: ClaimLimits;
  readonly where?: RawBuilder<unknown>;
  readonly order?: 'oldest' | 'newest';
  readonly returning: RawBuilder<unknown>;
}

/** Leases the rows that are due, in one statement. Nodes pass over each other's rows and never wait for them. */
export async function claimRows<Row extends { id: string }>(
  database: Database<Tables>,
  query: ClaimQuery,
): Promise<Row[]> {
  const { lease, limits, where = sql``, returning } = query;
  const table = sql.table(query.table);
  const order = sql.raw(query.order === 'newest' ? 'due_at desc, id desc' : 'due_at, id');
  const lock = sql.raw(database.kind === 'postgres' ? 'for update skip locked' : '');
  const { rows } = await sql<Row>`
    with due as materialized (
      select id, size, due_at from ${table} where due_at <= ${database.now} ${where}
      order by ${order} limit ${limits.count} ${lock}
    ), running as (
      select id, sum(size) over (order by ${order}) - size as bytes_before from due
    )
    update ${table} set lease = ${lease}, due_at = ${database.now} + ${limits.leaseMs}
    where id in (select id from running where bytes_before < ${limits.bytes})
    returning ${returning}
  `.execute(database.sql);
  return rows.sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** Groups items by a key, so that all that change in the same way share one statement. */
export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** The time at which a row is due again, or null when it is no more work. */
export function dueAfter(database: Database<Tables>, ms: number | undefined): RawBuilder<number> | null {
  return ms === undefined ? null : sql<number>`${database.now} + ${ms}`;
}

export function idsOf(rows: readonly { readonly id: string }[]): string[] {
  return rows.map(({ id }) => id);
}
