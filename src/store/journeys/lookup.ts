import { type Kysely, sql } from 'kysely';
import type { Access, JourneyLookup, Receipt, StepRecord, TimelinePosition, Window } from '../../journeys/store.js';
import { byJourney, type JourneyRow, STEP_COLUMNS, toJourney, toStep } from './rows.js';
import type { Tables } from './schema.js';

/** The same reads serve the read routes and, inside its transaction, a dry run. */
export function createLookup(db: Kysely<Tables>): JourneyLookup {
  return {
    async events({ project, environments }, ids) {
      if (ids.length === 0) return [];
      const rows = await db
        .selectFrom('journey_events as e')
        .innerJoin('journeys as j', 'j.number', 'e.journey')
        .select([...STEP_COLUMNS, 'e.content_hash', 'e.body', 'j.id as journey_id', 'j.environment'])
        .where('e.project', '=', project)
        .where('e.id', 'in', ids)
        .execute();
      return rows
        .filter(({ environment }) => environments.includes(environment))
        .map((row) => ({
          ...toStep(row),
          journeyId: row.journey_id,
          contentHash: row.content_hash,
          sealedBody: row.body,
        }));
    },

    async journeys(access, ids) {
      const rows = await findJourneys(db, access, ids);
      if (rows.length === 0) return [];
      const numbers = rows.map(({ number }) => number);
      const aliases = db.selectFrom('journey_aliases').selectAll().where('journey', 'in', numbers);
      const services = db.selectFrom('journey_services').select(['journey', 'service']).where('journey', 'in', numbers);
      const aliasesOf = byJourney(await aliases.orderBy('journey').orderBy('type').orderBy('token').execute());
      const servicesOf = byJourney(await services.orderBy('journey').orderBy('service').execute());
      return rows.map((row) => ({
        ...toJourney(row),
        services: (servicesOf.get(row.number) ?? []).map(({ service }) => service),
        aliases: (aliasesOf.get(row.number) ?? []).map(({ type, token, value, displayable, plain }) => ({
          type,
          token,
          sealedValue: value,
          displayable: displayable === 1,
          plain,
        })),
      }));
    },
  };
}

export async function readTimeline(
  db: Kysely<Tables>,
  access: Access,
  id: string,
  { limit, after }: Window<TimelinePosition>,
): Promise<(StepRecord & Receipt)[] | undefined> {
  const [journey] = await findJourneys(db, access, [id]);
  if (!journey) return undefined;
  let steps = db.selectFrom('journey_events as e').select(STEP_COLUMNS).where('journey', '=', journey.number);
  if (after) steps = steps.where(sql<boolean>`(occurred_at, position) > (${sql.join(after)})`);
  return (await steps.orderBy('occurred_at').orderBy('position').limit(limit).execute()).map(toStep);
}

async function findJourneys(db: Kysely<Tables>, access: Access, ids: readonly string[]): Promise<JourneyRow[]> {
  if (ids.length === 0) return [];
  const rows = await db
    .selectFrom('journeys')
    .selectAll()
    .where('project', '=', access.project)
    .where('id', 'in', ids)
    .execute();
  return rows.filter(({ environment }) => access.environments.includes(environment));
}
