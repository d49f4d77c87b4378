import { sql } from 'kysely';
import type { Database } from '../database/database.js';

// An advisory lock is granted in order. With `for share` on the row, overlapping readers could starve a rule change.
const EPOCH_LOCK = 0x65706f63;

export const EPOCH = sql<number>`(select epoch from rule_epoch)`;
export const READ_EPOCH = sql<{ epoch: number }>`select ${EPOCH} as epoch`;

/** On PostgreSQL, keeps any rule from changing until the transaction ends. */
export const HOLD_EPOCH = sql`select pg_advisory_xact_lock_shared(${EPOCH_LOCK})`;

export async function readEpoch<Tables>(database: Database<Tables>): Promise<number> {
  const { rows } = await READ_EPOCH.execute(database.sql);
  return rows[0]?.epoch ?? 0;
}

/** Waits for the transactions that have locked the epoch, so that this one sees all that they settle. */
export async function raiseEpoch<Tables>(transaction: Database<Tables>): Promise<void> {
  if (transaction.kind === 'postgres') await sql`select pg_advisory_xact_lock(${EPOCH_LOCK})`.execute(transaction.sql);
  await sql`update rule_epoch set epoch = epoch + 1`.execute(transaction.sql);
}
