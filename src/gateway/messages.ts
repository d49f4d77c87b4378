import type { Sample } from '../engine/result.js';
import { rowSample } from '../engine/rows.js';
import { DriftgateError, describeError } from '../json/error.js';
import type { Json, JsonObject } from '../json/json.js';
import type { Page, Paging } from '../json/page.js';
import type { Field } from '../mapping/fields.js';
import type { Context, Translation } from './context.js';
import { type Examination, examine } from './files/examine.js';
import { rowOfContent } from './files/row-content.js';
import type { Attempt, Content, Delivery, JourneyLink, Message, Parcel, Verdict } from './message.js';
import { RULE_HEADER, SUPERSEDES_HEADER } from './parcel.js';
import { isFile, sourceOf } from './route.js';
import type { MessageFilter } from './store.js';
import { journeyOf, readStored, translate } from './translate.js';

export interface MessageDetail extends Message {
  /** The payload as rules see it, or a file's first rows. Missing when today's settings cannot read it. */
  readonly payload?: Json;
  /** What was last sent, or for a held message what its rule would send. */
  readonly output?: Json;
  /** The fields of each rule that may have made the output. */
  readonly fields: readonly Field[];
  readonly deliveries: readonly (Delivery & { readonly supersedes?: string; readonly history: readonly Attempt[] })[];
  readonly journey?: Omit<JourneyLink, 'entity'>;
}

type Preview = Pick<Translation, 'settlement' | 'output' | 'fields'>;

const ROWS_SHOWN = 100;

/** What a replay would do to one message. */
export interface Rehearsal {
  readonly id: string;
  readonly before: Verdict & { readonly output?: Json };
  readonly after: Verdict & { readonly output?: Json; readonly to: readonly string[] };
  /** Whether a destination would get a `webhook-id` that it has not seen. */
  readonly changed: boolean;
  /** The fields of each rule that may have made either output. */
  readonly fields: readonly Field[];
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

  /** A message as the engine sees it. For a file, that is the row that its header is resolved with. */
  async sample(id: string): Promise<Sample> {
    const { sources } = this.#context;
    const message = await this.find(id);
    const content = await this.content(id);
    const table = sources.get(message.source)?.table;
    const row = isFile(sources, message) ? (await this.examine(message, content)).sample : rowOfContent(id, content);
    return row ? rowSample(row, table) : { body: content.body, mediaType: content.envelope.mediaType, table };
  }

  async detail(id: string): Promise<MessageDetail> {
    const { store, sources } = this.#context;
    const message = await this.find(id);
    const content = await this.content(id);
    const parcels = await store.archive.parcels(id);
    const source = sources.get(message.source);
    const journey = journeyOf(this.#context, message, message.envelope);
    const last = parcels.at(-1)?.parcel;
    const preview = message.status === 'held' ? await this.#preview(message, content) : undefined;
    const payload = readable(() => readStored(source, content).exact());
    return {
      ...message,
      payload: isFile(sources, message) && Array.isArray(payload) ? payload.slice(0, ROWS_SHOWN) : payload,
      output: preview ? preview.output : outputOf(last),
      fields: await this.#fieldsOf(last, preview),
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
        journeyId: journey.journeyId,
      },
    };
  }

  /** Sends messages through today's routes and rules again. Discarded ones go only when named by id or status. */
  async replay(filter: MessageFilter, actor: string): Promise<number> {
    const count = await this.#context.store.archive.replay(replayable(filter));
    this.#onWork();
    await this.#context.audit('messages.replayed', await this.#subjectOf(filter), {
      filter: { ...filter } as JsonObject,
      count,
      actor,
    });
    return count;
  }

  async rehearse(query: MessageFilter & Paging): Promise<Page<Rehearsal> & { count: number }> {
    const page = await this.list({ ...query, ...replayable(query) });
    const items: Rehearsal[] = [];
    for (const message of page.items) {
      const preview = await this.#preview(message, await this.content(message.id));
      const { settlement, output } = preview;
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
        fields: await this.#fieldsOf(last?.parcel, preview),
        changed: deliveries.some(({ id }) => !message.deliveries.some((earlier) => earlier.id === id)),
      });
    }
    return { count: await this.count(replayable(query)), items, nextCursor: page.nextCursor };
  }

  /** Gives up on messages that are not yet delivered. They stay until retention removes them, and can be replayed. */
  async discard(filter: MessageFilter, reason: string, actor: string): Promise<number> {
    const count = await this.#context.store.archive.discard(filter, reason, (ids) => this.#traceDiscards(ids));
    await this.#context.audit('messages.discarded', await this.#subjectOf(filter), {
      filter: { ...filter } as JsonObject,
      count,
      actor,
    });
    return count;
  }

  async #fieldsOf(sent: Parcel | undefined, preview: Preview | undefined): Promise<Field[]> {
    const id = sent?.headers[RULE_HEADER];
    const rule = id === undefined ? undefined : await this.#context.engine.getRule(id);
    return [...(rule?.fields ?? []), ...(preview?.fields ?? [])];
  }

  async #traceDiscards(ids: string[]): Promise<void> {
    for (const message of (await this.list({ ids, limit: ids.length })).items) {
      const journey = journeyOf(this.#context, message, message.envelope);
      if (journey) this.#context.steps.emit('discarded', message, journey);
    }
  }

  async #subjectOf({ ids, contract, source }: MessageFilter): Promise<string> {
    const [first] = ids ? (await this.list({ ids, limit: 1 })).items : [];
    return contract ?? first?.contract ?? source ?? first?.source ?? 'messages';
  }

  async content(id: string): Promise<Content> {
    const open = (await this.#context.store.archive.contents([id])).get(id);
    if (!open) throw notFound();
    return open();
  }

  /** What would become of a file now. */
  examine(file: Message, content: Content): Promise<Examination> {
    return examine(this.#context, sourceOf(this.#context.sources, file.source), file, content, 'preview');
  }

  async #preview(message: Message, content: Content): Promise<Preview> {
    const { id } = message;
    try {
      if (isFile(this.#context.sources, message))
        return { settlement: { id, ...(await this.examine(message, content)).verdict } };
      const job = { ...message, replays: message.replays + 1, runs: 1, postponed: 0 };
      return await translate(this.#context, job, { content }, 'preview');
    } catch (error) {
      return {
        settlement: { id, status: 'quarantined', errors: [{ path: '', message: describeError(error).message }] },
      };
    }
  }
}

function replayable(filter: MessageFilter): MessageFilter {
  return filter.ids || filter.status ? filter : { ...filter, except: 'discarded' };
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
