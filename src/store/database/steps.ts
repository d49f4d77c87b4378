// Statements for `Database.commit`. A query builder spends longer on a batch's rows than the database does, so the
// statements that every message passes through are compiled once.
import { CompiledQuery, type Kysely, type RawBuilder, sql } from 'kysely';
import type { Keyring } from '../../keyring/keyring.js';
import { type Database, type Step, sealRows } from './database.js';

interface Values {
  text: string;
  bigint: number;
  bytea: Uint8Array;
  /** Given in the clear, and stored encrypted. */
  sealed: Uint8Array | string;
}

type Columns = Readonly<Record<string, keyof Values>>;
type Fragment = RawBuilder<unknown>;

export type RowOf<Given extends Columns> = { readonly [Name in keyof Given]: Values[Given[Name]] | null | undefined };

export function stepOf<Tables>(database: Database<Tables>, query: Fragment): Step {
  const { sql: text, parameters } = query.compile(database.sql);
  return { sql: text, parameters };
}

/** Runs steps one at a time, as inside a transaction that is open already, and gives each one's rows. */
export async function runSteps<Tables>(db: Kysely<Tables>, steps: readonly Step[]): Promise<unknown[][]> {
  const results: unknown[][] = [];
  for (const step of steps) {
    results.push(step ? (await db.executeQuery({ ...CompiledQuery.raw(step.sql), ...step })).rows : []);
  }
  return results;
}

/**
 * Compiles one statement for a batch of rows. `build` gets a row's values and the `from` clause that brings them in,
 * and adds no parameter of its own. PostgreSQL reads the rows from arrays, and SQLite from a virtual table. Rows that
 * have a `sealed` column are given with the keyring.
 */
export function forEachRow<Tables, const Given extends Columns>(
  database: Database<Tables>,
  types: Given,
  build: (row: Record<keyof Given, Fragment>, from: Fragment) => Fragment,
): (rows: readonly RowOf<Given>[], ...keyring: 'sealed' extends Given[keyof Given] ? [Keyring] : []) => Step {
  const row = Object.fromEntries(Object.keys(types).map((name) => [name, sql.ref(`given.${name}`)]));
  const compile = (from: Fragment): string =>
    build(row as Record<keyof Given, Fragment>, from).compile(database.sql).sql;
  const bare = compile(sql``);
  const columns = Object.keys(types).filter((name) => bare.includes(`"given"."${name}"`));
  const places = columns.flatMap((name, at) => (types[name] === 'sealed' ? at : []));
  const isBytes = (name: string): boolean => types[name] === 'bytea' || types[name] === 'sealed';

  const table = `given_${columns.join('_')}`;
  const arrays = columns.map((name) => sql`${name}::${sql.raw(isBytes(name) ? 'bytea' : `${types[name]}`)}[]`);
  const text = compile(
    database.kind === 'sqlite'
      ? sql`from ${sql.table(table)} as given`
      : sql`from unnest(${sql.join(arrays)}) as given (${sql.join(columns.map((name) => sql.ref(name)))})`,
  );

  return (objects, keyring?: Keyring) => {
    if (objects.length === 0) return undefined;
    const rows = objects.map((values) => columns.map((name) => values[name] ?? null));
    const given = { table, columns, rows, sealing: keyring && { key: keyring.sealingKey, places } };
    if (database.kind === 'sqlite') return { sql: text, parameters: [], given };
    const sealed = sealRows(given);
    const parameters = columns.map((name, at) => {
      const column = sealed.map((values) => values[at]);
      return isBytes(name) ? byteaArray(column as (Uint8Array | null)[]) : column;
    });
    return { sql: text, parameters };
  };
}

/** A `bytea[]` in PostgreSQL's binary form. The driver would write it in hex, into one string of limited length. */
function byteaArray(values: readonly (Uint8Array | null)[]): Buffer {
  const [dimensions, hasNulls, byteaType, firstIndex] = [1, 1, 17, 1];
  const header = [dimensions, hasNulls, byteaType, values.length, firstIndex].map(int32);
  return Buffer.concat([...header, ...values.flatMap((value) => (value ? [int32(value.length), value] : [int32(-1)]))]);
}

function int32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeInt32BE(value);
  return bytes;
}
