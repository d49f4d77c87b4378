// Statements for `Database.commit`. A query builder spends longer on a batch's rows than the database does, so the
// statements that every message passes through are compiled once.
import { type RawBuilder, sql } from 'kysely';
import type { Database, Step } from './database.js';

interface Values {
  text: string;
  bigint: number;
  bytea: Uint8Array;
}

type Columns = Readonly<Record<string, keyof Values>>;
type Fragment = RawBuilder<unknown>;

export type RowOf<Given extends Columns> = { readonly [Name in keyof Given]: Values[Given[Name]] | null | undefined };

export function stepOf<Tables>(database: Database<Tables>, query: Fragment): Step {
  const { sql: text, parameters } = query.compile(database.sql);
  return { sql: text, runs: [parameters] };
}

/**
 * Compiles a statement about one row. `build` gets the row's values, and a `from` clause that brings them in; it adds
 * no parameter of its own. SQLite runs the statement once a row, and PostgreSQL once for all, over arrays.
 */
export function forEachRow<Tables, const Given extends Columns>(
  database: Database<Tables>,
  columns: Given,
  build: (row: Record<keyof Given, Fragment>, from: Fragment) => Fragment,
): (rows: readonly RowOf<Given>[]) => Step {
  const names = Object.keys(columns);
  const isSqlite = database.kind === 'sqlite';
  const row = Object.fromEntries(names.map((name) => [name, isSqlite ? sql.val(name) : sql.ref(`given.${name}`)]));
  const arrays = Object.entries(columns).map(([name, type]) => sql`${name}::${sql.raw(type)}[]`);
  const from = isSqlite
    ? sql``
    : sql`from unnest(${sql.join(arrays)}) as given (${sql.join(names.map((name) => sql.ref(name)))})`;

  // Each parameter of the compiled statement is the name of the column that belongs in its place.
  const compiled = build(row as Record<keyof Given, Fragment>, from).compile(database.sql);
  const places = compiled.parameters as (keyof Given)[];
  return (rows) => ({
    sql: compiled.sql,
    runs:
      isSqlite || rows.length === 0
        ? rows.map((values) => places.map((name) => values[name] ?? null))
        : [places.map((name) => rows.map((values) => values[name] ?? null))],
  });
}
