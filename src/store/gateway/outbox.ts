import { sql } from 'kysely';
import { newId } from '../../gateway/ids.js';
import type { ClaimLimits, DeliveryJob, DeliveryResult, Outbox } from '../../gateway/store.js';
import type { Keyring } from '../../keyring/keyring.js';
import type { Database } from '../database/database.js';
import type { Tables } from './schema.js';
import { openParcel } from './sealing.js';
import { AT_ONCE, claimRows, dueAfter, groupBy } from './work.js';

type ClaimedRow = Omit<DeliveryJob, 'lease' | 'open'> & { parcel: Uint8Array };

export class SqlOutbox implements Outbox {
  readonly #database: Database<Tables>;
  readonly #keyring: Keyring;

  constructor(database: Database<Tables>, keyring: Keyring) {
    this.#database = database;
    this.#keyring = keyring;
  }

  async claim(destination: string, limits: ClaimLimits, order: 'oldest' | 'newest'): Promise<DeliveryJob[]> {
    const lease = newId('lease');
    const rows = await claimRows<ClaimedRow>(this.#database, {
      table: 'deliveries',
      lease,
      limits,
      order,
      // The newest is the last that nobody has tried: a retry that is due would otherwise stand before it.
      where: sql`and destination = ${destination} ${order === 'newest' ? sql`and due_at = ${AT_ONCE}` : sql``}`,
      returning: sql`id, message_id as "messageId", size, attempts, failures, parcel`,
    });
    return rows.map(({ parcel, ...job }) => ({ ...job, lease, open: () => openParcel(this.#keyring, parcel) }));
  }

  async settle(results: readonly DeliveryResult[]): Promise<void> {
    const attempts = results.map(({ job, attempt }) => ({
      delivery_id: job.id,
      lease: job.lease,
      started_at: attempt.startedAt,
      duration_ms: attempt.durationMs,
      http_status: attempt.httpStatus ?? null,
      error: attempt.error ?? null,
    }));
    const alike = groupBy(
      results,
      ({ job, status, failures, retryAfterMs }) => `${job.lease} ${status} ${failures} ${retryAfterMs}`,
    );

    await this.#database.sql.transaction().execute(async (transaction) => {
      for (const group of alike) {
        const [{ job, status, failures, retryAfterMs }] = group;
        const ids = group.map((result) => result.job.id);
        const dueAt = dueAfter(this.#database, retryAfterMs);
        await transaction
          .updateTable('deliveries')
          .set({ status, failures, attempts: sql`attempts + 1`, due_at: dueAt, lease: null })
          .where('id', 'in', ids)
          .where('lease', '=', job.lease)
          .execute();
      }
      // An attempt is recorded even when its lease was lost: the destination did get that request.
      await transaction
        .insertInto('attempts')
        .values(attempts)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    });
  }
}
