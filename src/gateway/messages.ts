import type { TableOptions } from '../formats/table/table.js';
import { DriftgateError, describeError } from '../json/error.js';
import type { Json, JsonObject } from '../json/json.js';
import type { Page, Paging } from '../json/page.js';
import type { Context, Translation } from './context.js';
import { journeyIdOf } from './journeys/link.js';
import type { Attempt, Content, Delivery, JourneyLink, Message, Parcel, Verdict } from './message.js';
import { SUPERSEDES_HEADER } from './parcel.js';
import { findRoute } from './route.js';
import type { MessageFilter } from './store.js';
import { readStored, translate } from './translate.js';

export interface MessageDetail extends Message {
  /** The payload as rules see it. Missing when today's settings cannot read it. */
  readonly payload?: Json;
  /** What was last sent, or for a held message what its rule would send. */
  readonly output?: Json;
  readonly deliveries: readonly (Delivery & { readonly supersedes?: string; readonly history: readonly Attempt[] })[];
  readonly journey?: Omit<JourneyLink, 'entity'>;
}

export interface Sample {
  readonly body: Uint8Array;
  readonly mediaType: string;
  readonly table?: TableOptions;
}

/** What a replay would do to one message. */
export interface Rehearsal {
  readonly id: string;
  readonly before: Verdict & { readonly output?: Json };
  readonly after: Verdict & { readonly output?: Json; readonly to: readonly string[] };
  /** Whether a destination would get a `webhook-id` that it has not seen. */
  readonly changed: boolean;
}

/** What a person can see of stored messages, and do to them. */
export class Messages {
  readonly #context: Context;
  readonly #onWork: () => void;

  constructor(context: Context, onWork: () => void) {
    this.#context = context;
    this.#onWork = onWork;
  }

  list(query: MessageFilter & Paging): Promise<Page<Message>> {
    return this.#context.store.archive.list(query);
  }

  count(filter: MessageFilter): Promise<number> {
    return this.#context.store.archive.count(filter);
  }

  /** How many messages each rule's activation would release. */
  async waitingByRule(): Promise<Map<string, number>> {
    const counts = new Map<string, number>();
    for (const { rule, status, count } of await this.#context.store.reports.waiting()) {
      if (rule !== null && status !== 'received') counts.set(rule, (counts.get(rule) ?? 0) + count);
    }
    return counts;
  }

  async find(id: string): Promise<Message> {
    const [message] = (await this.list({ ids: [id], limit: 1 })).items;
    if (!message) throw notFound();
    return message;
  }

  async sample(id: string): Promise<Sample> {
    const { source } = await this.find(id);
    const { body, envelope } = await this.#content(id);
    return { body, mediaType: envelope.mediaType, table: this.#context.sources.get(source)?.table };
  }

  async detail(id: string): Promise<MessageDetail> {
    const { store, sources } = this.#context;
    const message = await this.find(id);
    const content = await this.#content(id);
    const parcels = await store.archive.parcels(id);
    const source = sources.get(message.source);
    const journey = findRoute(source?.routes ?? [], message.envelope.eventTypes)?.journey;
    return {
      ...message,
      payload: readable(() => readStored(source, content).exact()),
      output:
        message.status === 'held' ? (await this.#preview(message, content)).output : outputOf(parcels.at(-1)?.parcel),
      deliveries: await Promise.all(
        parcels.map(async ({ parcel, ...delivery }) => ({
          ...delivery,
          supersedes: parcel.headers[SUPERSEDES_HEADER],
          history: await store.archive.attempts(delivery.id),
        })),
      ),
      journey: journey && {
        project: journey.project,
        environment: journey.environment,
        journeyId: journeyIdOf(store.secret, id),
      },
    };
  }

  /** Sends messages through today's routes and rules again. Discarded ones go only when named by id or status. */
  async replay(filter: MessageFilter, actor: string): Promise<number> {
    const count = await this.#context.store.archive.replay(filter);
    this.#onWork();
    await this.#context.audit('messages.replayed', await this.#subjectOf(filter), {
      filter: { ...filter } as JsonObject,
      count,
      actor,
    });
    return count;
  }

  async rehearse(query: MessageFilter & Paging): Promise<Page<Rehearsal>> {
    const page = await this.list(query);
    const items: Rehearsal[] = [];
    for (const message of page.items) {
      if (message.status === 'discarded' && !query.ids && !query.status) continue;
      const { settlement, output } = await this.#preview(message, await this.#content(message.id));
      const { deliveries = [] } = settlement;
      const last = (await this.#context.store.archive.parcels(message.id)).at(-1);
      items.push({
        id: message.id,
        before: { status: message.status, rule: message.rule, errors: message.errors, output: outputOf(last?.parcel) },
        after: {
          status: settlement.status,
          rule: settlement.rule,
          errors: settlement.errors,
          output,
          to: deliveries.map(({ destination }) => destination),
        },
        changed: deliveries.some(({ id }) => !message.deliveries.some((earlier) => earlier.id === id)),
      });
    }
    return { items, nextCursor: page.nextCursor };
  }

  /** Gives up on messages that are not yet delivered. They stay until retention removes them, and can be replayed. */
  async discard(filter: MessageFilter, reason: string, actor: string): Promise<number> {
    const count = await this.#context.store.archive.discard(filter, reason);
    await this.#context.audit('messages.discarded', await this.#subjectOf(filter), {
      filter: { ...filter } as JsonObject,
      count,
      actor,
    });
    return count;
  }

  async #subjectOf({ ids, contract, source }: MessageFilter): Promise<string> {
    const [first] = ids ? (await this.list({ ids, limit: 1 })).items : [];
    return contract ?? first?.contract ?? source ?? first?.source ?? 'messages';
  }

  async #content(id: string): Promise<Content> {
    const open = (await this.#context.store.archive.contents([id])).get(id);
    if (!open) throw notFound();
    return open();
  }

  #preview(message: Message, content: Content): Promise<Translation> {
    const job = { ...message, replays: message.replays + 1, runs: 1, postponed: 0 };
    return translate(this.#context, job, { content }, 'preview').catch((error) => ({
      job,
      settlement: { id: job.id, status: 'quarantined', errors: [{ path: '', message: describeError(error).message }] },
    }));
  }
}

function outputOf(parcel: Parcel | undefined): Json | undefined {
  if (parcel?.contract === undefined) return undefined;
  return readable(() =>
    readStored(undefined, { body: parcel.body, envelope: { mediaType: 'application/json', eventTypes: [] } }).exact(),
  );
}

function readable(read: () => Json): Json | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof DriftgateError) return undefined;
    throw error;
  }
}

function notFound(): DriftgateError {
  return new DriftgateError('message_not_found', 'No message has this id. Retention may have removed it.');
}
