// Finds journeys by a part of their public text. Each database indexes trigrams in its own way; neither needs an extension.
import { type RawBuilder, type SqlBool, sql } from 'kysely';
import type { Database } from '../database/database.js';

type Dialect = Pick<Database, 'kind'>;

const TRIGRAM = 3;

export function createTextIndex({ kind }: Dialect): RawBuilder<unknown>[] {
  if (kind === 'postgres') {
    return [
      sql`create function journey_trigrams(text) returns text[] language sql immutable strict
        as 'select array(select substr($1, start, 3) from generate_series(1, length($1) - 2) as start)'`,
      sql`alter table journey_texts add trigrams text[] collate "C" generated always as (journey_trigrams(folded)) stored`,
      sql`create index journey_texts_found on journey_texts using gin (trigrams)`,
    ];
  }
  const add = sql`insert into journey_trigrams (rowid, folded) values (new.number, new.folded);`;
  const remove = sql`
    insert into journey_trigrams (journey_trigrams, rowid, folded) values ('delete', old.number, old.folded);`;
  return [
    sql`create virtual table journey_trigrams using fts5(
      folded, content = journey_texts, content_rowid = number, columnsize = 0, tokenize = 'trigram case_sensitive 1')`,
    sql`insert into journey_trigrams (journey_trigrams, rank) values ('secure-delete', 1)`,
    sql`create trigger journey_texts_added after insert on journey_texts begin ${add} end`,
    sql`create trigger journey_texts_changed after update on journey_texts begin ${remove} ${add} end`,
    sql`create trigger journey_texts_removed after delete on journey_texts begin ${remove} end`,
  ];
}

/** Case is folded here, as the databases fold it differently. A sigma is the same letter at the end of a word. */
export function foldCase(text: string): string {
  return text.toLowerCase().replaceAll('ς', 'σ');
}

/** Whether a row of `journey_texts` holds the text. */
export function holdsText({ kind }: Dialect, text: string): RawBuilder<SqlBool> {
  return sql`${sql.raw(kind === 'postgres' ? 'strpos' : 'instr')}(folded, ${foldCase(text)}) > 0`;
}

/** Selects the `journey` of every text that holds this one. Text shorter than a trigram is looked for row by row. */
export function journeysWithText(dialect: Dialect, text: string): RawBuilder<unknown> {
  const folded = foldCase(text);
  const everyRow = sql`select journey from journey_texts where ${holdsText(dialect, text)}`;
  if ([...folded].length < TRIGRAM) return everyRow;
  if (dialect.kind === 'postgres') return sql`${everyRow} and trigrams @> journey_trigrams(${folded})`;
  return sql`
    select journey from journey_trigrams cross join journey_texts
    where journey_trigrams match ${`"${folded.replaceAll('"', '""')}"`} and number = journey_trigrams.rowid`;
}
