import { CompiledQuery, type Insertable } from 'kysely';
import { type Database, inChunks } from '../database/database.js';
import type { Tables } from './schema.js';

export interface Inserted<Returned> {
  readonly count: number;
  readonly returned: Returned[];
}

/**
 * Inserts rows that all have the same columns. `ending` is the SQL after the values, and never holds data. The
 * statement is put together here because a query builder spends longer on a batch's rows than the database does.
 */
export async function insertRows<Table extends keyof Tables, Returned = never>(
  { kind, sql: db }: Database<Tables>,
  table: Table,
  rows: readonly Insertable<Tables[Table]>[],
  ending: string,
): Promise<Inserted<Returned>> {
  const columns = Object.keys(rows[0] ?? {});
  const returned: Returned[] = [];
  let count = 0;
  for (const chunk of inChunks(rows)) {
    const parameters: unknown[] = [];
    const tuples = chunk.map((row) => {
      const places = Object.values(row).map((value) => parameters.push(value));
      return kind === 'sqlite' ? `(${'?,'.repeat(places.length - 1)}?)` : `($${places.join(',$')})`;
    });
    const statement = `insert into ${table} (${columns.join()}) values ${tuples.join()} ${ending}`;
    const result = await db.executeQuery<Returned>(CompiledQuery.raw(statement, parameters));
    count += Number(result.numAffectedRows);
    returned.push(...result.rows);
  }
  return { count, returned };
}
