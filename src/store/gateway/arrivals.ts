// How messages come in. Each statement carries its own conditions, so a batch is one commit with no answer in between.

import { type RawBuilder, sql } from 'kysely';
import { needsPacking, pack } from '../../gateway/files/packing.js';
import { listedEventType } from '../../gateway/message.js';
import type { Inbox, Lease, NewMessage, NewRow, Owner } from '../../gateway/store.js';
import type { Keyring } from '../../keyring/keyring.js';
import { type Database, inChunks } from '../database/database.js';
import { forEachRow, type RowOf, stepOf } from '../database/steps.js';
import { createProgressSteps } from '../files/file-store.js';
import { checkpointSteps } from '../inputs/input-store.js';
import { READ_EPOCH } from '../rules/epoch.js';
import { createRecorder } from './records.js';
import type { Tables } from './schema.js';
import { dueAt, idsOf } from './work.js';

const IDENTITY = { hash: 'text', id: 'text', digest: 'text', windowMs: 'bigint' } as const;
const LATEST = { source: 'text', hash: 'text' } as const;
const BODY = { id: 'text', body: 'sealed', original: 'sealed' } as const;
const MESSAGE = {
  id: 'text',
  hash: 'text',
  source: 'text',
  status: 'text',
  receivedAt: 'bigint',
  kind: 'text',
  parent: 'text',
  line: 'bigint',
  eventType: 'text',
  priority: 'bigint',
  ordered: 'bigint',
  size: 'bigint',
  lease: 'text',
  leaseMs: 'bigint',
  envelope: 'sealed',
} as const;

type Claimed = { hash: string; id: string; digest: string | null };

export function createArrivals(
  database: Database<Tables>,
  keyring: Keyring,
): Pick<Inbox, 'recall' | 'reserve' | 'accept' | 'addRows'> {
  const expired = sql`identities.expires_at <= ${database.now}`;
  const nextArrival =
    database.kind === 'postgres'
      ? sql`nextval('arrivals')`
      : sql`(select coalesce(max(arrival), 0) + 1 from messages where arrival > 0)`;
  const unknownKey = sql`case when file.arrival > 0 then '' end`;
  const claimIdentities = forEachRow(
    database,
    IDENTITY,
    (row, from) => sql`
      insert into identities (hash, message_id, digest, expires_at)
      select ${row.hash}, ${row.id}, ${row.digest}, ${database.now} + ${row.windowMs} ${from}
      where true on conflict (hash) do update set
        message_id = case when ${expired} then excluded.message_id else identities.message_id end,
        digest = case when ${expired} then excluded.digest else identities.digest end,
        expires_at = case when ${expired} then excluded.expires_at else identities.expires_at end
      returning hash, message_id as id, digest`,
  );
  const takeOver = forEachRow(
    database,
    IDENTITY,
    (row, from) => sql`
      update identities set message_id = ${row.id}, expires_at = ${database.now} + ${row.windowMs} ${from}
      where identities.hash = ${row.hash}`,
  );
  const setLatest = forEachRow(
    database,
    LATEST,
    (row, from) => sql`
      insert into latest_requests (source, hash) select ${row.source}, ${row.hash} ${from}
      where true on conflict (source) do update set hash = excluded.hash`,
  );
  // It locks no row of a source whose requests all have ids, so that nodes need not take turns for those.
  const clearLatest = forEachRow(
    database,
    LATEST,
    (row, from) => sql`
      update latest_requests set hash = '' ${from} where latest_requests.source = ${row.source} and latest_requests.hash <> ''`,
  );
  const insertMessages = forEachRow(
    database,
    MESSAGE,
    (row, from) => sql`
      ${insertMessage(row, {
        due: sql`case when ${row.status} = 'received' then ${dueAt(database, row.leaseMs, row.priority)} end`,
        orderKey: sql`case when ${row.ordered} is not null then '' end`,
        arrival: sql`case when ${row.ordered} is null then 0 else ${nextArrival} end`,
      })} ${from}
      where ${row.hash} is null or (select message_id from identities where hash = ${row.hash}) = ${row.id}`,
  );
  const insertNewRows = forEachRow(
    database,
    MESSAGE,
    (row, from) => sql`
      ${insertMessage(row, {
        due: dueAt(database, row.leaseMs, row.priority),
        orderKey: ofFile(row, unknownKey),
        arrival: sql`coalesce(${ofFile(row, sql`file.arrival`)}, 0)`,
      })} ${from} where true on conflict do nothing returning id`,
  );
  const insertBodies = forEachRow(
    database,
    BODY,
    (row, from) => sql`
      insert into message_bodies (id, body, original) select ${row.id}, ${row.body}, ${row.original} ${from}
      where exists (select 1 from messages where id = ${row.id})
      on conflict do nothing`,
  );
  const replaceMessages = forEachRow(
    database,
    MESSAGE,
    (row, from) => sql`
      update messages set status = 'received', due_at = messages.priority, order_key = ${ofFile(row, unknownKey)}, lease = null, postponed = 0, replay_to = null,
        replays = replays + 1, size = ${row.size}, envelope = ${row.envelope} ${from}
      where messages.id = ${row.id} and messages.status in ('received', 'held', 'quarantined', 'ignored')`,
  );
  const replaceBodies = forEachRow(
    database,
    BODY,
    (row, from) => sql`
      update message_bodies set body = ${row.body} ${from}
      where message_bodies.id = ${row.id} and (select status from messages where id = ${row.id}) = 'received'`,
  );
  const indexAgain = forEachRow(
    database,
    { id: 'text' },
    (row, from) => sql`
      insert into unindexed (message_id) select ${row.id} ${from}
      where exists (select 1 from messages where id = ${row.id}) on conflict do nothing`,
  );
  const saveProgress = createProgressSteps(database);
  const record = createRecorder(database, keyring, ({ messageId }) => sql`id = ${messageId}`);
  const readEpoch = stepOf(database, READ_EPOCH);

  function rowOf(
    { id, source, receivedAt, kind, parent, line, priority, ordered, content }: NewRow,
    hash?: string,
    lease?: Lease,
    body = content.body,
  ): RowOf<typeof MESSAGE & typeof BODY> {
    return {
      id,
      hash,
      source,
      status: content.envelope.duplicateOf ? 'duplicate' : 'received',
      receivedAt,
      kind,
      parent,
      line,
      priority,
      ordered: ordered ? 1 : null,
      eventType: listedEventType(content.envelope),
      lease: lease?.token,
      leaseMs: lease?.ms,
      size: content.body.byteLength,
      envelope: JSON.stringify(content.envelope),
      body,
      original: content.original,
    };
  }

  return {
    async recall(hashes, sources) {
      const { sql: db, now } = database;
      const known = { owners: new Map<string, Owner>(), latest: new Map<string, string>() };
      for (const chunk of inChunks(hashes)) {
        const query = sql<Claimed>`
          select hash, message_id as id, digest from identities where hash in (${sql.join(chunk)}) and expires_at > ${now}`;
        for (const [hash, owner] of ownersByHash((await query.execute(db)).rows)) known.owners.set(hash, owner);
      }
      // The latest request only matters to an identity that is known.
      if (known.owners.size === 0) return known;
      const latest = await db.selectFrom('latest_requests').selectAll().where('source', 'in', sources).execute();
      for (const { source, hash } of latest) known.latest.set(source, hash);
      return known;
    },

    async reserve(claims) {
      const [claimed] = await database.commit([claimIdentities(identitiesOf(claims.toReversed()))]);
      return ownersByHash(claimed as Claimed[]);
    },

    async accept(messages, { leases, latest = [], checkpoint } = {}) {
      const packed = new Map<string, Uint8Array>();
      for (const { id, kind, content } of messages) {
        if (needsPacking(content.body, kind === 'file')) packed.set(id, await pack(content.body));
      }
      const rows = messages.map((message) => {
        const { id, identity } = message;
        return rowOf(message, identity.takesOver ? undefined : identity.hash, leases?.get(id), packed.get(id));
      });
      const twins = messages.filter(({ identity }) => identity.takesOver);
      const aliases = messages.flatMap(({ id, alias }) => (alias ? { id, identity: alias } : []));
      const requests = Array.from(latest, ([source, hash]) => ({ source, hash })).sort((a, b) =>
        a.source < b.source ? -1 : 1,
      );
      const [claimed, [{ epoch }]] = (await database.commit([
        claimIdentities(identitiesOf([...aliases, ...messages].toReversed())),
        readEpoch,
        ...(checkpoint ? checkpointSteps(database, keyring, checkpoint) : []),
        insertMessages(rows, keyring),
        insertBodies(rows, keyring),
        takeOver(identitiesOf(twins)),
        ...record(messages.map(({ id, events }) => events && { events, fence: { messageId: id } })),
        clearLatest(requests.filter(({ hash }) => hash === '')),
        setLatest(requests.filter(({ hash }) => hash !== '')),
      ])) as [Claimed[], [{ epoch: number }]];

      const byHash = ownersByHash(claimed);
      const owners = messages.map(({ id, identity }) => {
        if (identity.takesOver) byHash.set(identity.hash, { id });
        return byHash.get(identity.hash) ?? { id };
      });
      return { owners, epoch };
    },

    async addRows(given, { progress, again, lease }) {
      const rows = given.map((row) => rowOf(row, undefined, lease));
      const results = await database.commit([
        ...saveProgress(progress),
        ...(again ? [replaceMessages(rows, keyring), replaceBodies(rows, keyring), indexAgain(rows)] : []),
        insertNewRows(rows, keyring),
        insertBodies(rows, keyring),
        readEpoch,
      ]);
      const [added, , [{ epoch }]] = results.slice(-3) as [{ id: string }[], unknown, [{ epoch: number }]];
      return { added: new Set(idsOf(added)), epoch };
    },
  };
}

function insertMessage(
  row: Record<keyof typeof MESSAGE, RawBuilder<unknown>>,
  { due, orderKey, arrival }: Record<'due' | 'orderKey' | 'arrival', RawBuilder<unknown>>,
): RawBuilder<unknown> {
  return sql`
    insert into messages (
      id, source, status, received_at, kind, parent_id, line, event_type, priority, order_key, arrival,
      size, due_at, lease, envelope
    ) select ${row.id}, ${row.source}, ${row.status}, ${row.receivedAt}, ${row.kind}, ${row.parent}, ${row.line},
      ${row.eventType}, ${row.priority}, ${orderKey}, ${arrival}, ${row.size}, ${due}, ${row.lease}, ${row.envelope}`;
}

function ofFile({ parent }: Record<'parent', RawBuilder<unknown>>, value: RawBuilder<unknown>): RawBuilder<unknown> {
  return sql`(select ${value} from messages as file where file.id = ${parent})`;
}

function ownersByHash(claimed: readonly Claimed[]): Map<string, Owner> {
  return new Map(claimed.map(({ hash, id, digest }) => [hash, { id, digest: digest ?? undefined }]));
}

/** Each identity with the last of its messages. Sorted, so that nodes which get the same retries lock in one order. */
function identitiesOf(messages: readonly Pick<NewMessage, 'id' | 'identity'>[]): RowOf<typeof IDENTITY>[] {
  const byHash = new Map(messages.map(({ id, identity }) => [identity.hash, { digest: undefined, ...identity, id }]));
  return [...byHash.values()].sort((a, b) => (a.hash < b.hash ? -1 : 1));
}
