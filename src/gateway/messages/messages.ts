import { DriftgateError } from '../../json/error.js';
import type { Page, Paging } from '../../json/page.js';
import type { Context } from '../context.js';
import type { Content, Message } from '../message.js';
import type { MessageFilter } from '../store.js';

/** Finds stored messages. */
export class Messages {
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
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

  async content(id: string): Promise<Content> {
    const open = (await this.#context.store.archive.contents([id])).get(id);
    if (!open) throw notFound();
    return open();
  }
}

function notFound(): DriftgateError {
  return new DriftgateError('message_not_found', 'No message has this id. Retention may have removed it.');
}
