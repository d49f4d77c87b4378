import { type SelectQueryBuilder, sql } from 'kysely';
import type { Deleted, DeletionStore, Selection } from '../../journeys/deletion.js';
import { type Database, withTables } from '../database/database.js';
import { journeysWithIdentifier } from './list.js';
import type { Tables } from './schema.js';
import { rethrowTimeout } from './timeouts.js';

/** Few enough that ingestion, which waits for the same locks, hardly notices. */
const JOURNEYS_PER_TRANSACTION = 100;
const PARTS = ['journey_events', 'journey_aliases', 'journey_tokens', 'journey_services', 'journey_texts'] as const;

type Journeys = SelectQueryBuilder<Tables, 'journeys', object>;

export function createDeletionStore(untyped: Database): DeletionStore {
  const database = withTables<Tables>(untyped);
  return {
    count: (selection) =>
      selected(database.reader.selectFrom('journeys'), selection)
        .select([sql<number>`count(*)`.as('journeys'), sql<number>`coalesce(sum(event_count), 0)`.as('events')])
        .executeTakeFirstOrThrow()
        .catch(rethrowTimeout),
    remove: (selection) => remove(database, selection).catch(rethrowTimeout),
  };
}

async function remove(database: Database<Tables>, selection: Selection): Promise<Deleted> {
  const deleted = { journeys: 0, events: 0 };
  for (;;) {
    const found = await selected(database.reader.selectFrom('journeys'), selection)
      .select('number')
      .limit(JOURNEYS_PER_TRANSACTION)
      .execute();
    if (found.length === 0) return deleted;

    await database.sql.transaction().execute(async (transaction) => {
      // Selected again under the lock, as an event may have arrived since. Locks go in the order that a batch takes them.
      const locked = await selected(transaction.selectFrom('journeys'), selection)
        .select(['number', 'event_count'])
        .where(
          'number',
          'in',
          found.map(({ number }) => number),
        )
        .$if(database.kind === 'postgres', (query) => query.orderBy('number').forUpdate())
        .execute();
      if (locked.length === 0) return;
      const numbers = locked.map(({ number }) => number);
      for (const table of PARTS) await transaction.deleteFrom(table).where('journey', 'in', numbers).execute();
      await transaction.deleteFrom('journeys').where('number', 'in', numbers).execute();
      deleted.journeys += locked.length;
      for (const row of locked) deleted.events += row.event_count;
    });
  }
}

function selected(journeys: Journeys, selection: Selection): Journeys {
  const { project, environment, journeyId, identifier, quietSince } = selection;
  let query = journeys.where('project', '=', project);
  if (environment !== undefined) query = query.where('environment', '=', environment);
  if (journeyId !== undefined) query = query.where('id', '=', journeyId);
  if (identifier) query = query.where(sql<boolean>`number in (${journeysWithIdentifier(project, identifier)})`);
  if (quietSince !== undefined) query = query.where('received_at', '<', quietSince);
  return query;
}
