import { type RawBuilder, type SqlBool, sql } from 'kysely';
import type { Access, Identifier, JourneyFilter, ListedJourney, ListPosition, Window } from '../../journeys/store.js';
import { STATUSES } from '../../journeys/summary.js';
import type { Database } from '../database/database.js';
import { byJourney, type JourneyRow, toJourney } from './rows.js';
import type { Tables } from './schema.js';
import { holdsText, journeysWithText } from './text-index.js';

const FIRST_BUDGET = 128;
const BUDGET_GROWTH = 4;

type Condition = RawBuilder<SqlBool>;

interface Listing {
  readonly database: Database<Tables>;
  readonly access: Access;
  readonly filter: JourneyFilter;
  readonly window: Window<ListPosition>;
}

/** A condition whose index does not keep the list's order. */
interface Match {
  /** Selects the `journey` of each hit. */
  readonly hits: RawBuilder<unknown>;
  /** Whether the journey `j` is a hit. */
  readonly test: Condition;
}

/** Lists journeys, the latest first, in a time that depends on the page and not on how many are stored. */
export async function listJourneys(listing: Listing): Promise<ListedJourney[]> {
  const { database, access, window } = listing;
  if (access.environments.length === 0) return [];
  const match = matchOf(listing);
  const rows = await (match ? findMatches(listing, match) : pageAmong(listing, newest(listing, window.limit)));
  if (rows.length === 0) return [];

  const aliases = await database.reader
    .selectFrom('journey_aliases')
    .select(['journey', 'type', 'plain'])
    .where(
      'journey',
      'in',
      rows.map(({ number }) => number),
    )
    .where('plain', 'is not', null)
    .$narrowType<{ plain: string }>()
    .orderBy('type')
    .orderBy('plain')
    .execute();
  const aliasesOf = byJourney(aliases);
  return rows.map((row) => ({
    ...toJourney(row),
    displayableAliases: (aliasesOf.get(row.number) ?? []).map(({ type, plain }) => ({ type, value: plain })),
  }));
}

/** Selects the `journey` of everything that an identifier names in a project. */
export function journeysWithIdentifier(project: string, { journeyId, token }: Identifier): RawBuilder<unknown> {
  return sql`
    select journey from journey_tokens where token = ${token}
    union all select number from journeys where id = ${journeyId} and project = ${project}`;
}

function matchOf({ database, access, filter: { identifier, text } }: Listing): Match | undefined {
  if (identifier) {
    const hasToken = sql`exists (select 1 from journey_tokens where journey = j.number and token = ${identifier.token})`;
    return {
      hits: journeysWithIdentifier(access.project, identifier),
      test: sql`(j.id = ${identifier.journeyId} or ${hasToken})`,
    };
  }
  if (text === undefined) return undefined;
  return {
    hits: journeysWithText(database, text),
    // As an `exists`, PostgreSQL may choose to read every text once instead.
    test: sql`(select count(*) from journey_texts where journey = j.number and ${holdsText(database, text)}) > 0`,
  };
}

/**
 * What is common is found soonest by walking the list, and what is rare by sorting its hits. Which it is cannot be
 * known beforehand, so both are tried within a budget of rows that grows until one succeeds.
 */
async function findMatches(listing: Listing, { hits, test }: Match): Promise<JourneyRow[]> {
  for (let budget = FIRST_BUDGET; ; budget *= BUDGET_GROWTH) {
    const page = await pageAmong(listing, newest(listing, budget), test);
    if (page.length === listing.window.limit) return page;

    const { rows } = await sql<{ journey: number }>`${hits} limit ${budget}`.execute(listing.database.reader);
    if (rows.length === 0) return [];
    if (rows.length === budget) {
      if (await isShorterThan(listing, budget)) return page;
      continue;
    }
    // Literals, as there may be more than a statement takes parameters.
    const numbers = sql.raw([...new Set(rows.map(({ journey }) => `(${journey})`))].join());
    return pageAmong(listing, sql`select column1 as journey from (values ${numbers}) as hits`, ...filters(listing));
  }
}

/** Whether a walk of this many journeys sees all that the other filters leave. */
async function isShorterThan(listing: Listing, budget: number): Promise<boolean> {
  const counted = sql<{ count: number }>`select count(*) as count from (${newest(listing, budget)}) as walked`;
  const { rows } = await counted.execute(listing.database.reader);
  return rows.some(({ count }) => count < budget);
}

/** The first page of the candidates that meet the conditions. `cross join` makes SQLite start from the candidates. */
async function pageAmong(
  { database, window }: Listing,
  candidates: RawBuilder<unknown>,
  ...conditions: Condition[]
): Promise<JourneyRow[]> {
  const { rows } = await sql<JourneyRow>`
    select j.* from (${candidates}) as candidates cross join journeys as j
    where ${all([sql`j.number = candidates.journey`, ...conditions])}
    order by j.last_event_at desc, j.id desc limit ${window.limit}`.execute(database.reader);
  return rows;
}

/** Selects the first journeys of the list. Each environment and status is one range of an index, and they are merged. */
function newest(listing: Listing, count: number): RawBuilder<unknown> {
  const { access, filter } = listing;
  const { service, entityType, status } = filter;
  const conditions = [sql<SqlBool>`project = ${access.project}`, ...inWindow(listing)];
  if (service !== undefined) conditions.push(sql`service = ${service}`);
  if (entityType !== undefined) {
    const type =
      service === undefined ? sql`entity_type` : sql`(select entity_type from journeys where number = journey)`;
    conditions.push(sql`${type} = ${entityType}`);
  }
  const source = service === undefined ? sql`number as journey from journeys` : sql`journey from journey_services`;
  const first = sql`order by last_event_at desc, id desc limit ${count}`;
  const ranges = access.environments.flatMap((environment) =>
    (status ? [status] : STATUSES).map(
      (each) => sql`select * from (
        select last_event_at, id, ${source}
        where environment = ${environment} and status = ${each} and ${all(conditions)} ${first}) as one_range`,
    ),
  );
  return sql`select journey from (${sql.join(ranges, sql` union all `)}) as ranges ${first}`;
}

/** What `newest` selects by, as tests of the journey `j`. */
function filters(listing: Listing): Condition[] {
  const { access, filter } = listing;
  const { service, entityType, status } = filter;
  const conditions = [
    sql<SqlBool>`project = ${access.project} and environment in (${sql.join(access.environments)})`,
    ...inWindow(listing),
  ];
  if (status) conditions.push(sql`status = ${status}`);
  if (entityType !== undefined) conditions.push(sql`entity_type = ${entityType}`);
  if (service !== undefined) {
    conditions.push(sql`exists (select 1 from journey_services where journey = j.number and service = ${service})`);
  }
  return conditions;
}

/** Only the tighter of the two upper bounds is given, as an index is entered at one. */
function inWindow({ filter: { since, until }, window: { after } }: Listing): Condition[] {
  const conditions: Condition[] = since === undefined ? [] : [sql`last_event_at >= ${since}`];
  if (after && (until === undefined || after[0] < until))
    conditions.push(sql`(last_event_at, id) < (${sql.join(after)})`);
  else if (until !== undefined) conditions.push(sql`last_event_at < ${until}`);
  return conditions;
}

function all(conditions: readonly Condition[]): RawBuilder<unknown> {
  return sql.join(conditions, sql` and `);
}
