import { randomUUID } from 'node:crypto';
import { type RawBuilder, sql } from 'kysely';
import type { Inbox } from '../../gateway/store.js';
import type { Keyring } from '../../keyring/keyring.js';
import type { Database } from '../database/database.js';
import { forEachRow, stepOf } from '../database/steps.js';
import { EPOCH, HOLD_EPOCH, READ_EPOCH } from '../rules/epoch.js';
import { createRecorder } from './records.js';
import type { Tables } from './schema.js';
import { parcelBytes } from './sealing.js';
import { dueAt, FENCE, type Fence, IN_LINE, idsOf } from './work.js';

const WITHDRAWAL = { ...FENCE, id: 'text' } as const;
const DELIVERY = {
  ...WITHDRAWAL,
  destination: 'text',
  size: 'bigint',
  parcel: 'sealed',
  orderKey: 'text',
  ownLease: 'text',
  leaseMs: 'bigint',
} as const;
const VERDICT = {
  ...FENCE,
  kind: 'text',
  orderKey: 'text',
  keepsKey: 'bigint',
  status: 'text',
  contract: 'text',
  scope: 'text',
  rule: 'text',
  fingerprint: 'text',
  rows: 'bigint',
  waiting: 'bigint',
  change: 'text',
  errors: 'sealed',
  retryAfterMs: 'bigint',
} as const;

/** Writes what translation found: the verdicts, their deliveries and their records, in one commit. */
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
      insert into deliveries (id, message_id, destination, status, created_at, size, priority, order_key, arrival, due_at, lease, parcel)
      select ${row.id}, messages.id, ${row.destination}, 'pending', ${now}, ${row.size},
        messages.priority, ${row.orderKey}, messages.arrival,
        case when ${row.orderKey} is null then ${dueAt(database, row.leaseMs, sql`messages.priority`)}
        else ${sql.lit(IN_LINE)} end, ${row.ownLease}, ${row.parcel}
      ${from}, messages where ${holds(row)}
      on conflict (id) do update set
        status = 'pending', due_at = excluded.due_at, lease = null, failures = 0, parcel = excluded.parcel,
        order_key = excluded.order_key, arrival = excluded.arrival`,
  );
  const judge = forEachRow(
    database,
    VERDICT,
    (row, from) => sql`
      update messages set kind = coalesce(${row.kind}, messages.kind), status = ${row.status}, contract = ${row.contract}, scope = ${row.scope},
        rule_id = ${row.rule}, fingerprint = ${row.fingerprint}, row_count = ${row.rows}, errors = ${row.errors},
        order_key = case when ${row.keepsKey} = 1 then messages.order_key else ${row.orderKey} end,
        due_at = ${now} + ${row.retryAfterMs}, lease = null, runs = runs + 1, strikes = 0,
        waiting = ${row.waiting}, change_id = ${row.change},
        postponed = case when ${row.retryAfterMs} is null then 0 else postponed + 1 end
      ${from} where ${holds(row)} returning messages.id`,
  );
  const noteFiles = forEachRow(
    database,
    { ...FENCE, version: 'text' },
    (row, from) => sql`
      insert into unannounced_files (file, version)
      select distinct coalesce(messages.parent_id, messages.id), ${row.version}
      ${from}, messages where ${holds(row)} order by 1
      on conflict (file) do update set version = excluded.version`,
  );
  const lock = forEachRow(
    database,
    FENCE,
    (row, from) => sql`
      select 1 from messages where id in (select ${row.messageId} ${from}) order by id for update`,
  );
  const record = createRecorder(database, keyring, holds);
  const holdEpoch = stepOf(database, HOLD_EPOCH);
  const readEpoch = stepOf(database, READ_EPOCH);

  return async (lease, epoch, settlements, deliveryLeases) => {
    const verdicts = settlements.map((settlement) => ({
      messageId: settlement.id,
      lease,
      epoch,
      kind: settlement.kind,
      orderKey: settlement.orderKey,
      keepsKey: Number(settlement.orderKey === undefined),
      status: settlement.status,
      contract: settlement.contract,
      scope: settlement.scope,
      rule: settlement.rule,
      fingerprint: settlement.fingerprint,
      rows: settlement.rows,
      waiting: Number(settlement.waiting === true),
      change: settlement.change,
      errors: settlement.errors?.length ? JSON.stringify(settlement.errors) : null,
      retryAfterMs: settlement.retryAfterMs,
    }));
    const withdrawals = settlements.flatMap(({ id: messageId, withdrawn = [] }) =>
      withdrawn.map((id) => ({ id, messageId, lease, epoch })),
    );
    const deliveries = settlements.flatMap(({ id: messageId, orderKey, deliveries = [] }) =>
      deliveries.map(({ id, destination, parcel }) => {
        const own = orderKey ? undefined : deliveryLeases?.get(id);
        return {
          id,
          messageId,
          lease,
          epoch,
          destination,
          orderKey,
          ownLease: own?.token,
          leaseMs: own?.ms,
          size: parcel.body.byteLength,
          parcel: parcelBytes(parcel),
        };
      }),
    );
    const ofFiles = verdicts.filter(
      ({ kind, retryAfterMs }) => kind && kind !== 'payload' && retryAfterMs === undefined,
    );
    const version = ofFiles.length > 0 ? randomUUID() : undefined;
    // The locks keep the fence the same for every statement. They also make a rule change wait for this commit, and so
    // find the messages that it holds. On SQLite nothing else runs meanwhile.
    const locks = database.kind === 'postgres' ? [holdEpoch, lock(verdicts)] : [];
    const results = await database.commit([
      ...locks,
      withdraw(withdrawals),
      deliver(deliveries, keyring),
      ...record(
        settlements.map(({ id, events, steps }) => ({ events, steps, fence: { messageId: id, lease, epoch } })),
      ),
      noteFiles(ofFiles.map(({ messageId }) => ({ messageId, lease, epoch, version }))),
      judge(verdicts, keyring),
      readEpoch,
    ]);
    const [judged, [current]] = results.slice(-2) as [{ id: string }[], [{ epoch: number }]];
    return current.epoch === epoch ? new Set(idsOf(judged)) : current;
  };
}

/** A translation counts only while its lease holds the message, and the rules are the same. */
function holds({ messageId, lease, epoch }: Fence): RawBuilder<unknown> {
  return sql`messages.id = ${messageId} and messages.lease = ${lease} and ${EPOCH} = ${epoch}`;
}
