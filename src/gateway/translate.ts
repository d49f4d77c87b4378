import { isDeepStrictEqual } from 'node:util';
import { type Payload, readPayload } from '../formats/payload.js';
import { DriftgateError } from '../json/error.js';
import { type Json, stringify } from '../json/json.js';
import type { Context, Translation } from './context.js';
import { newId } from './ids.js';
import { linkJourney } from './journeys/link.js';
import type { Content, Parcel, Verdict } from './message.js';
import { packParcel, SUPERSEDES_HEADER } from './parcel.js';
import { findRoute, type Route, type Source } from './route.js';
import type { Job, NewDelivery, Settlement } from './store.js';

const LONGEST_POSTPONEMENT_MS = 3_600_000;

/** A message's content, with its parse where intake still has it. */
export interface Material {
  readonly content: Content;
  readonly payload?: Payload;
}

interface Judgement {
  readonly verdict: Verdict;
  readonly output?: Json;
  readonly retryAfterMs?: number;
}

/** Runs a message through today's routes and rules. A `preview` makes no rule and no event. */
export async function translate(
  context: Context,
  job: Job,
  material: Material,
  mode?: 'preview',
): Promise<Translation> {
  const source = context.sources.get(job.source);
  if (!source) {
    throw new DriftgateError('source_not_found', `The source ${job.source} is gone. Configure it again, then replay.`);
  }
  const { content } = material;
  const route = findRoute(source.routes, content.envelope.eventTypes);
  const { verdict, output, retryAfterMs } = await judge(context, source, route, material, mode);
  const translated = verdict.status === 'translated';

  const input = route?.journey && (material.payload ?? readStored(source, content)).exact();
  const journey =
    route?.journey && linkJourney(context.store.secret, job, route.journey, translated ? (output ?? input) : undefined);
  const body = output === undefined ? undefined : Buffer.from(stringify(output));
  const parcel = route && translated ? packParcel({ job, route, content, verdict, body, journey }) : undefined;
  const deliveries = route && parcel ? route.to.map((destination) => ({ id: newId('dlv'), destination, parcel })) : [];

  const settlement: Settlement = {
    id: job.id,
    ...verdict,
    retryAfterMs: retryAfterMs === undefined ? undefined : postponement(job, retryAfterMs),
    ...(job.replays === 0 ? { deliveries } : await reconcile(context, job, deliveries)),
  };
  return { job, settlement, route, input, output, journey };
}

/** Doubles with each run in a row that is put off, so that a flood of them is not tried over and over. */
export function postponement(job: Job, firstMs: number): number {
  return Math.ceil(Math.min(firstMs * 2 ** Math.min(job.postponed, 20), LONGEST_POSTPONEMENT_MS));
}

/** Reads a payload that intake has let in, whatever the limits have become since. */
export function readStored(source: Source | undefined, { body, envelope }: Content): Payload {
  return readPayload(body, envelope.mediaType, { table: source?.table, maxBytes: Infinity });
}

async function judge(
  { engine }: Context,
  { table }: Source,
  route: Route | undefined,
  { content, payload }: Material,
  mode?: 'preview',
): Promise<Judgement> {
  if (!route) return { verdict: { status: 'ignored' } };
  const { contract, scope } = route;
  if (contract === undefined) return { verdict: { status: 'translated' } };

  const input = { body: content.body, mediaType: content.envelope.mediaType, scope, table, payload, wait: false };
  const result = await (mode === 'preview' ? engine.preview(contract, input) : engine.process(contract, input));
  const { status, fingerprint, rule, errors, output, retryAfterMs } = result;
  return { verdict: { status, contract, scope, rule: rule?.id, fingerprint, errors }, output, retryAfterMs };
}

/**
 * Sets a replay's deliveries against the earlier ones. The same data goes out again under its old id, so an idempotent
 * receiver drops it. Corrected data gets a new id, so that the receiver takes it, and names the id that it supersedes.
 */
async function reconcile(
  { store }: Context,
  job: Job,
  wanted: readonly NewDelivery[],
): Promise<Pick<Settlement, 'deliveries' | 'withdrawn'>> {
  const earlier = await store.archive.parcels(job.id);
  const deliveries = wanted.map(({ id, destination, parcel }) => {
    const last = earlier.findLast((delivery) => delivery.destination === destination);
    if (!last) return { id, destination, parcel };
    const same = carrySameData(last.parcel, parcel);
    const supersedes = same ? last.parcel.headers[SUPERSEDES_HEADER] : last.id;
    const headers = { ...parcel.headers, ...(supersedes && { [SUPERSEDES_HEADER]: supersedes }) };
    return {
      id: same ? last.id : id,
      destination,
      parcel: { ...parcel, headers, body: (same ? last.parcel : parcel).body },
    };
  });
  const withdrawn = earlier.filter(({ id }) => !deliveries.some((delivery) => delivery.id === id)).map(({ id }) => id);
  return { deliveries, withdrawn };
}

// Two rules can write the same members in another order. That is no correction, and must not be processed twice.
function carrySameData(a: Parcel, b: Parcel): boolean {
  if (Buffer.compare(a.body, b.body) === 0) return true;
  if (a.contract === undefined || b.contract === undefined) return false;
  const read = ({ body }: Parcel): Json => readPayload(body, 'application/json', { maxBytes: Infinity }).exact();
  return isDeepStrictEqual(read(a), read(b));
}
