import type { Kysely, RawBuilder } from 'kysely';
import { type SealingKey, seal } from '../../keyring/keyring.js';

/** SQLite or PostgreSQL, and the little in which they differ. Everything else in `store/` is written once. */
export interface Database<Tables = unknown> {
  readonly kind: 'sqlite' | 'postgres';
  /** For writes, and the reads that decide them. On SQLite it is one connection, so transactions take turns. */
  readonly sql: Kysely<Tables>;
  /** For lists and reports, which must not hold up the writes. */
  readonly reader: Kysely<Tables>;
  /** Runs the steps in order, all or none, and gives each one's rows. On SQLite, callers share a commit. */
  commit(steps: readonly Step[]): Promise<unknown[][]>;
  /** The database's clock, in Unix milliseconds. */
  readonly now: RawBuilder<number>;
  /** Column types. Times are `bigint` Unix milliseconds and flags are `integer` on both databases. */
  readonly types: {
    readonly bytes: RawBuilder<unknown>;
    /** Text that sorts byte by byte. */
    readonly key: RawBuilder<unknown>;
  };
  /** Tells the other nodes that there is work. It is only a hint: it may be lost. */
  signal(topic: string): void;
  onSignal(listener: (topic: string) => void): void;
  close(): Promise<void>;
}

/** A compiled statement. It is left out where it has no rows to write. */
export type Step = Statement | undefined;

export interface Statement {
  readonly sql: string;
  readonly parameters: readonly unknown[];
  /** On SQLite, the rows that the statement reads as a table. The connection's thread encrypts them. */
  readonly given?: GivenRows;
}

export interface GivenRows {
  readonly table: string;
  readonly columns: readonly string[];
  readonly rows: unknown[][];
  /** The places of the columns that are still to be encrypted. */
  readonly sealing?: { readonly key: SealingKey; readonly places: readonly number[] };
}

/** Encrypts in place, and gives the rows. */
export function sealRows({ rows, sealing }: Pick<GivenRows, 'rows' | 'sealing'>): unknown[][] {
  if (!sealing) return rows;
  for (const row of rows) {
    for (const at of sealing.places) if (row[at] !== null) row[at] = seal(sealing.key, row[at] as Uint8Array);
  }
  return rows;
}

/** The same database, typed with the tables of one part of the store. */
export function withTables<Tables>(database: Database): Database<Tables> {
  return database as Database<Tables>;
}

/** Splits rows so that one statement stays below both databases' limits on parameters (32,766 on SQLite). */
export function inChunks<Row>(rows: readonly Row[], size = 1000): Row[][] {
  return Array.from({ length: Math.ceil(rows.length / size) }, (_, index) =>
    rows.slice(index * size, (index + 1) * size),
  );
}
