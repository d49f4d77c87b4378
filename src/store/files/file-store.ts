import { type SqlBool, sql } from 'kysely';
import type { FileRecord, FileStore, Progress, UnsentLines } from '../../gateway/files/store.js';
import { rowId } from '../../gateway/ids.js';
import { MESSAGE_STATUSES, type Outcome } from '../../gateway/message.js';
import { type Database, type Step, withTables } from '../database/database.js';
import { forEachRow, runSteps } from '../database/steps.js';
import { matching, UNTRANSLATED, WITH_PENDING, WITH_QUARANTINED } from '../gateway/filter.js';
import type { Recorder } from '../gateway/records.js';
import type { Tables as GatewayTables } from '../gateway/schema.js';
import type { Tables } from './schema.js';

const PAGE = 5000;
const LAST_LINE = 99_999_999;
const FILE = { id: 'text', source: 'text', family: 'text', read: 'bigint', record: 'text' } as const;
const MARKS = { id: 'text', line: 'bigint', marks: 'bytea' } as const;
const KEY = { hash: 'text', refused: 'bigint', row: 'text', digest: 'text', supersedes: 'text' } as const;

const hasDelivery = (status: string): ReturnType<typeof sql> =>
  sql`exists (select 1 from deliveries where message_id = messages.id and deliveries.status = ${sql.lit(status)})`;
const OUTCOME = sql<Outcome>`case when messages.status <> 'translated' then messages.status
  when ${hasDelivery('quarantined')} then 'quarantined' when ${hasDelivery('pending')} then 'pending' else 'delivered' end`;

/** The statements that save how far a file has been read. They commit with its rows. */
export function createProgressSteps<Known>(database: Database<Known>): (progress: Progress) => Step[] {
  const saveFile = forEachRow(
    database,
    FILE,
    (row, from) => sql`
      insert into files (id, source, family, rows_read, record)
      select ${row.id}, ${row.source}, ${row.family}, ${row.read}, ${row.record} ${from} where true
      on conflict (id) do update set family = excluded.family, rows_read = excluded.rows_read, record = excluded.record`,
  );
  const dropMarks = forEachRow(
    database,
    FILE,
    (row, from) => sql`delete from file_marks where file_id in (select ${row.id} ${from})`,
  );
  const saveMarks = forEachRow(
    database,
    MARKS,
    (row, from) => sql`
      insert into file_marks (file_id, line, marks) select ${row.id}, ${row.line}, ${row.marks} ${from} where true
      on conflict (file_id, line) do update set marks = excluded.marks`,
  );
  const saveKeys = forEachRow(
    database,
    KEY,
    (row, from) => sql`
      insert into row_keys (hash, refused, row_id, digest, supersedes)
      select ${row.hash}, ${row.refused}, ${row.row}, ${row.digest}, ${row.supersedes} ${from} where true
      on conflict (hash, refused) do update set
        row_id = excluded.row_id, digest = excluded.digest, supersedes = excluded.supersedes`,
  );
  // A file that is cut off again and again, and each time gets further, is not what ends the process.
  const forgive = forEachRow(
    database,
    FILE,
    (row, from) => sql`update messages set strikes = 0 ${from} where messages.id = ${row.id} and strikes > 0`,
  );
  return ({ record, marks, keys = [] }) => {
    const { id, source, family, read, line } = record;
    const file = [{ id, source, family, read, record: JSON.stringify(record) }];
    return [
      line === 0 ? dropMarks(file) : forgive(file),
      saveFile(file),
      saveMarks(marks?.length ? [{ id, line, marks }] : []),
      saveKeys(keys.map((entry) => ({ ...entry, supersedes: entry.supersedes, refused: Number(entry.isRefused) }))),
    ];
  };
}

/** Takes a database that has `filesSchema` and `gatewaySchema`. */
export function createFileStore(untyped: Database, recorder: Recorder): FileStore {
  const database = withTables<Tables & GatewayTables>(untyped);
  // What decides a row's fate is read on the writer, where it does not queue behind a report.
  const { sql: db, reader } = database;
  const parse = ({ record }: { record: string }): FileRecord => JSON.parse(record);
  const saveProgress = createProgressSteps(database);

  async function linesWhere(file: string, statuses: readonly Outcome[]): Promise<Uint32Array> {
    const lines: number[] = [];
    for (const status of statuses) {
      for (let after = ''; ; ) {
        const query = reader.selectFrom('messages').select(['id', 'line']).where(matching({ file, status }));
        const page = await query.where('id', '>', after).orderBy('id').limit(PAGE).execute();
        for (const { line } of page) lines.push(line ?? 0);
        if (page.length < PAGE) break;
        after = page.at(-1)?.id ?? '';
      }
    }
    return Uint32Array.from(lines);
  }

  return {
    async get(id) {
      return (await db.selectFrom('files').select('record').where('id', '=', id).execute()).map(parse)[0];
    },

    async recent(source, limit) {
      const query = reader.selectFrom('files').select('record').where('source', '=', source).where('rows_read', '>', 0);
      const files = (await query.orderBy('id', 'desc').limit(limit).execute()).map(parse);
      if (files.length === 0) return [];
      const counts = await reader
        .selectFrom('messages')
        .select(['parent_id', sql<number>`count(*)`.as('count')])
        .where(matching({ status: 'quarantined', since: (files.at(-1)?.receivedAt ?? 0) - 1000 }))
        .groupBy('parent_id')
        .execute();
      return files.map((file) => ({
        ...file,
        quarantined: counts.find((row) => row.parent_id === file.id)?.count ?? 0,
      }));
    },

    async family(id) {
      const query = reader.selectFrom('files').select('record').where('family', '=', id).where('rows_read', '>', 0);
      return (await query.orderBy('id').execute()).map(parse);
    },

    save: async (record) => void (await database.commit(saveProgress({ record }))),

    async marks(file) {
      const rows = await reader.selectFrom('file_marks').select('marks').where('file_id', '=', file).execute();
      // One piece, as a thread would get a copy of the whole pool that each small buffer lies in.
      return [new Uint8Array(Buffer.concat(rows.map(({ marks }) => marks)))];
    },

    async unsentLines(file): Promise<UnsentLines> {
      // In the order in which a row passes them, so that one which moves on meanwhile is still found.
      const waiting = await linesWhere(file, ['received', 'held']);
      const failed = await linesWhere(file, ['quarantined', 'ignored']);
      return { waiting, failed, discarded: await linesWhere(file, ['discarded']) };
    },

    async keys(hashes) {
      if (hashes.length === 0) return [];
      const rows = await db
        .selectFrom('row_keys')
        .innerJoin('messages', 'messages.id', 'row_keys.row_id')
        .select(['hash', 'refused', 'row_id as row', 'digest', 'row_keys.supersedes', OUTCOME.as('outcome')])
        .where('hash', 'in', hashes)
        .execute();
      return rows.map(({ refused, supersedes, ...entry }) => ({
        ...entry,
        isRefused: refused === 1,
        supersedes: supersedes ?? undefined,
      }));
    },

    async hasEarlier(source, id) {
      const query = db
        .selectFrom('messages')
        .select('id')
        .where(matching({ source, kind: 'file', status: 'received' }));
      return (await query.where('id', '<', id).limit(1).execute()).length > 0;
    },

    async isLeased(file, lease) {
      const query = db.selectFrom('messages').select('id').where('id', '=', file).where('lease', '=', lease);
      return (await query.execute()).length > 0;
    },

    async outcomes(file) {
      // One statement, so that the counts add up while rows move on. All but the first use small partial indexes.
      const ofFile = matching({ file });
      const translatedIn = (ids: typeof WITH_PENDING): ReturnType<typeof sql<SqlBool>> =>
        sql`id in (${ids}) and ${ofFile} and status = 'translated'`;
      const { rows } = await sql<{ outcome: Outcome | 'all'; count: number }>`
        select 'all' as outcome, count(*) as count from messages where ${ofFile}
        union all select status, count(*) from messages where ${UNTRANSLATED} and status in (${sql.join(MESSAGE_STATUSES)})
          and id > ${rowId(file, 0)} and id <= ${rowId(file, LAST_LINE)} group by status
        union all select 'quarantined', count(*) from messages where ${translatedIn(WITH_QUARANTINED)}
        union all select 'pending', count(*) from messages where ${translatedIn(WITH_PENDING)} and id not in (${WITH_QUARANTINED})
      `.execute(reader);
      const counts = new Map<Outcome, number>();
      const add = (outcome: Outcome, count: number): unknown => counts.set(outcome, (counts.get(outcome) ?? 0) + count);
      for (const { outcome, count } of rows) {
        add('delivered', outcome === 'all' ? count : -count);
        if (outcome !== 'all') add(outcome, count);
      }
      return Object.fromEntries([...counts].filter(([, count]) => count > 0));
    },

    unannounced: () => reader.selectFrom('unannounced_files').selectAll().orderBy('file').execute(),

    async announce({ file, version }, event) {
      await db.transaction().execute(async (transaction) => {
        const note = transaction
          .deleteFrom('unannounced_files')
          .where('file', '=', file)
          .where('version', '=', version);
        const isTaken = (await note.returning('file').execute()).length > 0;
        if (isTaken && event) await runSteps(transaction, recorder([{ events: [event] }]));
      });
    },

    async terms(contract, scope) {
      const query = db
        .selectFrom('minted_terms')
        .select('terms')
        .where('contract', '=', contract)
        .where('scope', '=', scope);
      return (await query.execute()).map(({ terms }) => JSON.parse(terms))[0];
    },

    async saveTerms(contract, scope, given) {
      const terms = JSON.stringify(given);
      await db
        .insertInto('minted_terms')
        .values({ contract, scope, terms })
        .onConflict((conflict) => conflict.columns(['contract', 'scope']).doUpdateSet({ terms }))
        .execute();
    },

    async prune() {
      const isGone = (column: string): ReturnType<typeof sql<SqlBool>> =>
        sql`not exists (select 1 from messages where messages.id = ${sql.ref(column)})`;
      for (const { id } of await reader.selectFrom('files').select('id').where(isGone('files.id')).execute()) {
        await db.deleteFrom('file_marks').where('file_id', '=', id).execute();
        await db.deleteFrom('files').where('id', '=', id).execute();
      }
      // A page at a time, so that intake goes on.
      for (let after = ''; ; ) {
        const query = reader.selectFrom('row_keys').select('hash').where('hash', '>', after).where(isGone('row_id'));
        const hashes = (await query.orderBy('hash').limit(1000).execute()).map(({ hash }) => hash);
        if (hashes.length === 0) return;
        await db.deleteFrom('row_keys').where('hash', 'in', hashes).where(isGone('row_id')).execute();
        after = hashes.at(-1) ?? '';
      }
    },
  };
}
