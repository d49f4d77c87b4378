import { type RawBuilder, sql } from 'kysely';
import type { Inbox } from '../../gateway/store.js';
import type { Keyring } from '../../keyring/keyring.js';
import type { Database } from '../database/database.js';
import { forEachRow, stepOf } from '../database/steps.js';
import { EPOCH, HOLD_EPOCH, READ_EPOCH } from '../rules/epoch.js';
import type { Tables } from './schema.js';
import { sealJson, sealParcel } from './sealing.js';
import { dueAt, idsOf, turnOf } from './work.js';

/** What a translation was made under. */
const FENCE = { messageId: 'text', lease: 'text', epoch: 'bigint' } as const;
const WITHDRAWAL = { ...FENCE, id: 'text' } as const;
const DELIVERY = {
  ...WITHDRAWAL,
  destination: 'text',
  size: 'bigint',
  parcel: 'bytea',
  ownLease: 'text',
  leaseMs: 'bigint',
} as const;
const VERDICT = {
  ...FENCE,
  status: 'text',
  contract: 'text',
  scope: 'text',
  rule: 'text',
  fingerprint: 'text',
  rows: 'bigint',
  errors: 'bytea',
  retryAfterMs: 'bigint',
} as const;

/** Writes what translation found: the verdicts and their deliveries, in one commit. */
export function createSettle(database: Database<Tables>, keyring: Keyring): Inbox['settle'] {
  const { now } = database;
  const withdraw = forEachRow(
    database,
    WITHDRAWAL,
    (row, from) => sql`
      update deliveries set status = 'withdrawn', due_at = null, lease = null ${from}
      where deliveries.id = ${row.id} and status <> 'delivered' and exists (select 1 from messages where ${holds(row)})`,
  );
  const deliver = forEachRow(
    database,
    DELIVERY,
    (row, from) => sql`
      insert into deliveries (id, message_id, destination, status, created_at, size, due_at, lease, parcel)
      select ${row.id}, ${row.messageId}, ${row.destination}, 'pending', ${now}, ${row.size},
        ${dueAt(database, row.leaseMs, turnOf(row.messageId))}, ${row.ownLease}, ${row.parcel}
      ${from} where exists (select 1 from messages where ${holds(row)})
      on conflict (id) do update set
        status = 'pending', due_at = excluded.due_at, lease = null, failures = 0, parcel = excluded.parcel`,
  );
  const judge = forEachRow(
    database,
    VERDICT,
    (row, from) => sql`
      update messages set status = ${row.status}, contract = ${row.contract}, scope = ${row.scope},
        rule_id = ${row.rule}, fingerprint = ${row.fingerprint}, row_count = ${row.rows}, errors = ${row.errors},
        due_at = ${now} + ${row.retryAfterMs}, lease = null, runs = runs + 1,
        postponed = case when ${row.retryAfterMs} is null then 0 else postponed + 1 end
      ${from} where ${holds(row)} returning messages.id`,
  );
  const lock = forEachRow(
    database,
    FENCE,
    (row, from) => sql`
      select 1 from messages where id in (select ${row.messageId} ${from}) order by id for update`,
  );
  const holdEpoch = stepOf(database, HOLD_EPOCH);
  const readEpoch = stepOf(database, READ_EPOCH);

  return async (lease, epoch, settlements, deliveryLeases) => {
    const verdicts = settlements.map(
      ({ id: messageId, status, contract, scope, rule, fingerprint, rows, errors, retryAfterMs }) => {
        const sealed = errors?.length ? sealJson(keyring, errors) : null;
        return {
          messageId,
          lease,
          epoch,
          status,
          contract,
          scope,
          rule,
          fingerprint,
          rows,
          errors: sealed,
          retryAfterMs,
        };
      },
    );
    const withdrawals = settlements.flatMap(({ id: messageId, withdrawn = [] }) =>
      withdrawn.map((id) => ({ id, messageId, lease, epoch })),
    );
    const deliveries = settlements.flatMap(({ id: messageId, deliveries = [] }) =>
      deliveries.map(({ id, destination, parcel }) => {
        const own = deliveryLeases?.get(id);
        return {
          id,
          messageId,
          lease,
          epoch,
          destination,
          ownLease: own?.token,
          leaseMs: own?.ms,
          size: parcel.body.byteLength,
          parcel: sealParcel(keyring, parcel),
        };
      }),
    );
    // The locks keep the fence the same for every statement. They also make a rule change wait for this commit, and so
    // find the messages that it holds. On SQLite nothing else runs meanwhile.
    const locks = database.kind === 'postgres' ? [holdEpoch, lock(verdicts)] : [];
    const results = await database.commit([
      ...locks,
      withdraw(withdrawals),
      deliver(deliveries),
      judge(verdicts),
      readEpoch,
    ]);
    const [judged, [current]] = results.slice(-2) as [{ id: string }[], [{ epoch: number }]];
    return current.epoch === epoch ? new Set(idsOf(judged)) : current;
  };
}

/** A translation counts only while its lease holds the message, and the rules are the same. */
function holds({ messageId, lease, epoch }: Record<keyof typeof FENCE, RawBuilder<unknown>>): RawBuilder<unknown> {
  return sql`messages.id = ${messageId} and messages.lease = ${lease} and ${EPOCH} = ${epoch}`;
}
