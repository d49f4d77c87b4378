import { type Kysely, sql } from 'kysely';
import { newId } from '../../gateway/ids.js';
import type { Claim, ClaimLimits, Inbox, Job, NewMessage, NewRow, Receipt, Settlement } from '../../gateway/store.js';
import type { Keyring } from '../../keyring/keyring.js';
import { type Database, inChunks } from '../database/database.js';
import { readEpoch } from '../rules/epoch.js';
import type { Tables } from './schema.js';
import { sealJson, sealParcel } from './sealing.js';
import { AT_ONCE, claimRows, dueAfter, groupBy, idsOf, WHEN_IDLE } from './work.js';

const REPLACEABLE = new Set<string | undefined>(['received', 'held', 'quarantined', 'ignored']);

export class SqlInbox implements Inbox {
  readonly #database: Database<Tables>;
  readonly #keyring: Keyring;

  constructor(database: Database<Tables>, keyring: Keyring) {
    this.#database = database;
    this.#keyring = keyring;
  }

  accept(messages: readonly NewMessage[]): Promise<Receipt[]> {
    return this.#database.sql.transaction().execute(async (transaction) => {
      const owners = await claimIdentities(transaction, messages);
      const receipts = messages.map(({ id, identity }) => {
        const owner = owners.get(identity.hash) ?? id;
        return { id: owner, duplicate: owner !== id };
      });
      for (const chunk of inChunks(messages.filter((_, index) => !receipts[index]?.duplicate))) {
        await this.#insert(transaction, chunk, AT_ONCE);
      }
      return receipts;
    });
  }

  addRows(rows: readonly NewRow[], again: boolean): Promise<void> {
    return this.#database.sql.transaction().execute(async (transaction) => {
      const known = await transaction
        .selectFrom('messages')
        .select(['id', 'status'])
        .where('id', 'in', idsOf(rows))
        .$if(this.#database.kind === 'postgres', (query) => query.forUpdate())
        .execute();
      const statuses = new Map(known.map(({ id, status }) => [id, status]));
      const missing = rows.filter(({ id }) => !statuses.has(id));
      if (missing.length > 0) await this.#insert(transaction, missing, WHEN_IDLE);
      const stale = again ? rows.filter(({ id }) => REPLACEABLE.has(statuses.get(id))) : [];
      await Promise.all(stale.map((row) => this.#replace(transaction, row)));
    });
  }

  async renew(lease: string, id: string, leaseMs: number): Promise<boolean> {
    const update = this.#database.sql.updateTable('messages').set({ due_at: dueAfter(this.#database, leaseMs) });
    return (await update.where('id', '=', id).where('lease', '=', lease).returning('id').execute()).length > 0;
  }

  async claim(limits: ClaimLimits): Promise<Claim> {
    const lease = newId('lease');
    const returning = sql`id, source, received_at as "receivedAt", replays, runs, postponed`;
    const jobs = await claimRows<Job>(this.#database, { table: 'messages', lease, limits, returning });
    return { lease, jobs, epoch: jobs.length === 0 ? 0 : await readEpoch(this.#database) };
  }

  settle(lease: string, epoch: number, settlements: readonly Settlement[]): Promise<Set<string> | { epoch: number }> {
    return this.#database.sql.transaction().execute(async (transaction) => {
      // The lock makes a rule change wait for this commit, and so find the messages that it holds.
      const current = await readEpoch({ ...this.#database, sql: transaction }, { lock: true });
      if (current !== epoch) return { epoch: current };
      const settled = await this.#writeVerdicts(transaction, lease, settlements);
      await this.#writeDeliveries(
        transaction,
        settlements.filter(({ id }) => settled.has(id)),
      );
      return settled;
    });
  }

  async #insert(db: Kysely<Tables>, messages: readonly NewRow[], dueAt: number): Promise<void> {
    const keyring = this.#keyring;
    const rows = messages.map(({ id, source, receivedAt, content }) => ({
      id,
      source,
      status: 'received' as const,
      received_at: receivedAt,
      size: content.body.byteLength,
      due_at: dueAt,
      envelope: sealJson(keyring, content.envelope),
    }));
    const bodies = messages.map(({ id, content: { body, original } }) => ({
      id,
      body: keyring.seal(body),
      original: original ? keyring.seal(original) : null,
    }));
    await Promise.all([
      db.insertInto('messages').values(rows).execute(),
      db.insertInto('message_bodies').values(bodies).execute(),
    ]);
  }

  async #replace(db: Kysely<Tables>, { id, content }: NewRow): Promise<void> {
    const envelope = sealJson(this.#keyring, content.envelope);
    const replay = {
      status: 'received',
      due_at: WHEN_IDLE,
      lease: null,
      postponed: 0,
      replays: sql<number>`replays + 1`,
    } as const;
    await Promise.all([
      db
        .updateTable('messages')
        .set({ ...replay, envelope, size: content.body.byteLength })
        .where('id', '=', id)
        .execute(),
      db
        .updateTable('message_bodies')
        .set({ body: this.#keyring.seal(content.body) })
        .where('id', '=', id)
        .execute(),
    ]);
  }

  async #writeVerdicts(db: Kysely<Tables>, lease: string, settlements: readonly Settlement[]): Promise<Set<string>> {
    const alike = groupBy(settlements, ({ status, contract, scope, rule, fingerprint, errors, rows, retryAfterMs }) =>
      JSON.stringify([status, contract, scope, rule, fingerprint, errors, rows, retryAfterMs]),
    );
    const updates = alike.map((group) => {
      const [{ status, contract, scope, rule, fingerprint, errors, rows, retryAfterMs }] = group;
      return db
        .updateTable('messages')
        .set({
          status,
          contract: contract ?? null,
          scope: scope ?? null,
          rule_id: rule ?? null,
          fingerprint: fingerprint ?? null,
          row_count: rows ?? null,
          errors: errors?.length ? sealJson(this.#keyring, errors) : null,
          due_at: dueAfter(this.#database, retryAfterMs),
          lease: null,
          runs: sql`runs + 1`,
          postponed: retryAfterMs === undefined ? 0 : sql`postponed + 1`,
        })
        .where('id', 'in', idsOf(group))
        .where('lease', '=', lease)
        .returning('id')
        .execute();
    });
    return new Set((await Promise.all(updates)).flat().map(({ id }) => id));
  }

  async #writeDeliveries(db: Kysely<Tables>, settlements: readonly Settlement[]): Promise<void> {
    for (const ids of inChunks(settlements.flatMap(({ withdrawn = [] }) => withdrawn))) {
      await db
        .updateTable('deliveries')
        .set({ status: 'withdrawn', due_at: null, lease: null })
        .where('id', 'in', ids)
        .where('status', '<>', 'delivered')
        .execute();
    }

    const now = Date.now();
    const rows = settlements.flatMap(({ id: messageId, deliveries = [] }) =>
      deliveries.map(({ id, destination, parcel }) => ({
        id,
        message_id: messageId,
        destination,
        status: 'pending' as const,
        created_at: now,
        size: parcel.body.byteLength,
        due_at: AT_ONCE,
        parcel: sealParcel(this.#keyring, parcel),
      })),
    );
    for (const chunk of inChunks(rows)) {
      await db
        .insertInto('deliveries')
        .values(chunk)
        .onConflict((conflict) =>
          conflict.column('id').doUpdateSet({
            status: 'pending',
            due_at: AT_ONCE,
            lease: null,
            failures: 0,
            parcel: sql`excluded.parcel`,
          }),
        )
        .execute();
    }
  }
}

/** Gives, for each identity, the id of the message that has it: the first within the window. */
async function claimIdentities(db: Kysely<Tables>, messages: readonly NewMessage[]): Promise<Map<string, string>> {
  // Sorted, so that nodes which get the same retries lock them in the same order.
  const rows = groupBy(messages, ({ identity }) => identity.hash)
    .map(([{ id, receivedAt, identity }]) => ({
      hash: identity.hash,
      message_id: id,
      expires_at: receivedAt + identity.windowMs,
    }))
    .sort((a, b) => (a.hash < b.hash ? -1 : 1));
  const expired = sql`identities.expires_at <= ${Date.now()}`;
  const owners = new Map<string, string>();
  for (const chunk of inChunks(rows)) {
    const claimed = await db
      .insertInto('identities')
      .values(chunk)
      .onConflict((conflict) =>
        conflict.column('hash').doUpdateSet({
          message_id: sql`case when ${expired} then excluded.message_id else identities.message_id end`,
          expires_at: sql`case when ${expired} then excluded.expires_at else identities.expires_at end`,
        }),
      )
      .returning(['hash', 'message_id'])
      .execute();
    for (const { hash, message_id } of claimed) owners.set(hash, message_id);
  }
  return owners;
}
