import type { EventStore } from '../../engine/events.js';
import { toPage } from '../../json/page.js';
import { type Database, inChunks, withTables } from '../database/database.js';
import type { Tables } from './schema.js';

export interface AuditStore extends EventStore {
  /** Removes the events from before a time, in Unix milliseconds. */
  prune(before: number): Promise<void>;
}

const PRUNED_AT_ONCE = 2000;

export function createAuditStore(database: Database): AuditStore {
  const { sql: db, reader } = withTables<Tables>(database);
  return {
    async append(events) {
      for (const chunk of inChunks(events)) {
        const rows = chunk.map((event) => ({
          id: event.id,
          type: event.type,
          subject: event.subject,
          rule_id: typeof event.data.rule === 'string' ? event.data.rule : null,
          time: Date.parse(event.time),
          body: JSON.stringify(event),
        }));
        await db
          .insertInto('audit_events')
          .values(rows)
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      }
    },

    async list({ subject, type, rule, since, limit, cursor }) {
      let query = reader.selectFrom('audit_events').select('body');
      if (subject !== undefined) query = query.where('subject', '=', subject);
      if (type !== undefined) query = query.where('type', '=', type);
      if (rule !== undefined) query = query.where('rule_id', '=', rule);
      if (since !== undefined) query = query.where('time', '>=', since);
      if (cursor !== undefined) query = query.where('id', '<', cursor);
      const rows = await query
        .orderBy('id', 'desc')
        .limit(limit + 1)
        .execute();
      const events = rows.map(({ body }) => JSON.parse(body));
      return toPage(events, limit, ({ id }) => id);
    },

    async prune(before) {
      const oldest = db.selectFrom('audit_events').select('id').where('time', '<', before).limit(PRUNED_AT_ONCE);
      for (let removed = PRUNED_AT_ONCE; removed === PRUNED_AT_ONCE; ) {
        removed = (await db.deleteFrom('audit_events').where('id', 'in', oldest).returning('id').execute()).length;
      }
    },
  };
}
