import { randomBytes } from 'node:crypto';
import { sql } from 'kysely';
import type { EvidenceStore, StoredChange } from '../../engine/evidence/evidence-store.js';
import type { Entry } from '../../healing/evidence/history.js';
import { isNumber, type Kind, type Mark } from '../../healing/evidence/marks.js';
import type { Keyring } from '../../keyring/keyring.js';
import { type Database, inChunks, withTables } from '../database/database.js';
import type { Migration, Schema } from '../database/migrate.js';

interface Tables {
  /** One row. The secret is random and sealed, so that hashes outlast a change of the encryption key. */
  evidence_key: { id: number; secret: Uint8Array };
  evidence_entries: { stream: string; id: string; at: number; body: Uint8Array };
  evidence_changes: { id: string; stream: string; state: string; body: Uint8Array };
}

type PackedMark = [hash: number, kind: Kind, size: number, detail: number, core?: number, levelOrPhase?: number];

const ROWS_AT_ONCE = 100;

const createTables: Migration = async ({ sql: db, types: { bytes, key } }, keyring) => {
  const statements = [
    sql`create table evidence_key (id integer primary key, secret ${bytes} not null)`,
    sql`insert into evidence_key (id, secret) values (1, ${keyring.seal(randomBytes(32).toString('hex'))})`,
    sql`create table evidence_entries (
      stream ${key} not null, id ${key} not null, at bigint not null, body ${bytes} not null, primary key (stream, id)
    )`,
    sql`create table evidence_changes (
      id ${key} primary key, stream ${key} not null, state text not null, body ${bytes} not null
    )`,
  ];
  for (const statement of statements) await statement.execute(db);
};

export const evidenceSchema: Schema = {
  name: 'evidence',
  migrations: [createTables],
  sealed: [
    { table: 'evidence_key', key: ['id'], column: 'secret' },
    { table: 'evidence_entries', key: ['stream', 'id'], column: 'body' },
    { table: 'evidence_changes', key: ['id'], column: 'body' },
  ],
};

/** Takes a database that has `evidenceSchema`. Paths and hashes are encrypted, like all that a sender has a say in. */
export function createEvidenceStore(database: Database, keyring: Keyring): EvidenceStore {
  const { sql: db, reader } = withTables<Tables>(database);
  const openEntry = ({ body }: { body: Uint8Array }): Entry => unpack(keyring.open(body).toString());

  async function drop(stream: string, ids: readonly string[]): Promise<void> {
    for (const chunk of inChunks(ids)) {
      await db.deleteFrom('evidence_entries').where('stream', '=', stream).where('id', 'in', chunk).execute();
    }
  }

  async function read(stream: string, has: (id: string) => boolean): ReturnType<EvidenceStore['read']> {
    const rows = reader.selectFrom('evidence_entries').where('stream', '=', stream);
    const ids = (await rows.select('id').execute()).map(({ id }) => id);
    const entries: Entry[] = [];
    for (const chunk of inChunks(
      ids.filter((id) => !has(id)),
      ROWS_AT_ONCE,
    )) {
      entries.push(...(await rows.select('body').where('id', 'in', chunk).execute()).map(openEntry));
    }
    return { ids, entries };
  }

  return {
    read,

    async key() {
      const { secret } = await db.selectFrom('evidence_key').select('secret').executeTakeFirstOrThrow();
      return keyring.open(secret).toString();
    },

    async write(stream, added, dropped) {
      for (const chunk of inChunks(added, ROWS_AT_ONCE)) {
        await db
          .insertInto('evidence_entries')
          .values(
            chunk.map((entry) => ({ stream, id: entry.id, at: Math.floor(entry.at), body: keyring.seal(pack(entry)) })),
          )
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      }
      await drop(stream, dropped);
    },

    async changes(stream) {
      const all = reader.selectFrom('evidence_changes').select('body');
      const rows = await (stream === undefined ? all : all.where('stream', '=', stream)).execute();
      return rows.map(({ body }): StoredChange => JSON.parse(keyring.open(body).toString()));
    },

    async putChange(stored) {
      const { id, state } = stored.change;
      const body = keyring.seal(JSON.stringify(stored));
      const written = await db
        .insertInto('evidence_changes')
        .values({ id, stream: stored.stream, state, body })
        .onConflict((conflict) =>
          conflict.column('id').doUpdateSet({ state, body }).where('evidence_changes.state', '<>', 'stopped'),
        )
        .returning('id')
        .execute();
      return written.length > 0;
    },

    async removeChange(id, state) {
      await db.deleteFrom('evidence_changes').where('id', '=', id).where('state', '=', state).execute();
    },

    async prune(before) {
      return (await db.deleteFrom('evidence_entries').where('at', '<', before).returning('id').execute()).length;
    },

    async erase(test) {
      let erased = 0;
      for (const { stream } of await reader.selectFrom('evidence_entries').select('stream').distinct().execute()) {
        const ids = (await read(stream, () => false)).entries.filter(test).map(({ id }) => id);
        await drop(stream, ids);
        erased += ids.length;
      }
      return erased;
    },
  };
}

function pack(entry: Entry): string {
  const packMark = ({ hash, kind, size, detail, core, level, phase }: Mark): PackedMark =>
    [hash, kind, size, detail, core, level, phase].filter((part) => part !== undefined) as PackedMark;
  const records = entry.records.map((record) => [...record].map(([path, cell]) => [path, cell.map(packMark)]));
  return JSON.stringify({ ...entry, records });
}

function unpack(text: string): Entry {
  const entry: Omit<Entry, 'records'> & { records: [string, PackedMark[]][][] } = JSON.parse(text);
  const unpackMark = ([hash, kind, size, detail, core, last]: PackedMark): Mark => ({
    hash,
    kind,
    size,
    detail,
    core,
    [isNumber({ kind }) ? 'level' : 'phase']: last,
  });
  const records = entry.records.map((record) => new Map(record.map(([path, cell]) => [path, cell.map(unpackMark)])));
  return { ...entry, records };
}
