import { sql } from 'kysely';
import type { Database } from '../database/database.js';

// An advisory lock is granted in order. With `for share` on the row, overlapping readers could starve a rule change.
const EPOCH_LOCK = 0x65706f63;

/** With `lock`, in a transaction, no rule changes until that transaction ends. On SQLite none can anyway. */
export async function readEpoch<Tables>(database: Database<Tables>, { lock = false } = {}): Promise<number> {
  if (lock && database.kind === 'postgres') {
    await sql`select pg_advisory_xact_lock_shared(${EPOCH_LOCK})`.execute(database.sql);
  }
  const { rows } = await sql<{ epoch: number }>`select epoch from rule_epoch`.execute(database.sql);
  return rows[0]?.epoch ?? 0;
}

/** Waits for the transactions that have locked the epoch, so that this one sees all that they settle. */
export async function raiseEpoch<Tables>(transaction: Database<Tables>): Promise<void> {
  if (transaction.kind === 'postgres') await sql`select pg_advisory_xact_lock(${EPOCH_LOCK})`.execute(transaction.sql);
  await sql`update rule_epoch set epoch = epoch + 1`.execute(transaction.sql);
}
