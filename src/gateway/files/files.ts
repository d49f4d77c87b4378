import type { Row } from '../../engine/rows.js';
import { DriftgateError, describeError, type Problem } from '../../json/error.js';
import type { Context } from '../context.js';
import { placeOfRow } from '../ids.js';
import { type Message, OUTCOMES, type Outcome } from '../message.js';
import type { Inspector } from '../messages/inspector.js';
import type { Messages } from '../messages/messages.js';
import { isFile } from '../route.js';
import type { MessageFilter } from '../store.js';
import { Batcher } from '../work/batcher.js';
import { rowOfContent } from './row-content.js';

const ROWS_PER_PAGE = 500;

export interface FileSummary {
  readonly message: Message;
  /** Whether the file and each of its rows has been judged. Deliveries may still be under way. */
  readonly done: boolean;
  readonly outcomes: Readonly<Partial<Record<Outcome, number>>>;
}

export interface RefusedRow extends Pick<Row, 'line' | 'cells'> {
  readonly errors: readonly Problem[];
}

/** What became of each file. It announces a file's end, and does so again when a replay has changed that. */
export class Files {
  readonly #context: Context;
  readonly #messages: Messages;
  readonly #inspector: Inspector;
  readonly #touched = new Batcher((ids: string[]) => this.#announceFinished(new Set(ids)), Infinity);

  constructor(context: Context, messages: Messages, inspector: Inspector) {
    this.#context = context;
    this.#messages = messages;
    this.#inspector = inspector;
    context.steps.on('translated', ({ job, settlement }) => {
      const file = isFile(context.sources, job) ? job.id : placeOfRow(job.id)?.file;
      if (file && settlement.retryAfterMs === undefined) void this.#touched.add(file);
    });
  }

  async summary(id: string): Promise<FileSummary> {
    const message = await this.#messages.find(id);
    const done = await this.#isDone(message);
    const counts = await this.#count(id, OUTCOMES);
    return { message, done, outcomes: Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0)) };
  }

  /** In the order of their lines. */
  async refusedRows(file: Message): Promise<AsyncIterable<RefusedRow> | RefusedRow[]> {
    if (file.status === 'split') return this.#quarantinedRows(file.id);
    if (!isFile(this.#context.sources, file))
      throw new DriftgateError('file_not_found', 'This message is no file of rows.');
    const { rows, errorsOf } = await this.#inspector.examine(file, await this.#messages.content(file.id));
    return rows.map((row) => ({ ...row, errors: errorsOf(row) })).filter(({ errors }) => errors.length > 0);
  }

  idle(): Promise<void> {
    return this.#touched.idle();
  }

  async *#quarantinedRows(file: string): AsyncGenerator<RefusedRow> {
    const { archive } = this.#context.store;
    for (let cursor: string | undefined; ; ) {
      const page = await archive.list({ file, status: 'quarantined', order: 'oldest', limit: ROWS_PER_PAGE, cursor });
      const contents = await archive.contents(page.items.map(({ id }) => id));
      for (const message of page.items) {
        const open = contents.get(message.id);
        const row = open && rowOfContent(message.id, open());
        if (row) yield { ...row, errors: message.errors?.length ? message.errors : [undelivered(message)] };
      }
      if (page.nextCursor === null) return;
      cursor = page.nextCursor;
    }
  }

  async #announceFinished(ids: ReadonlySet<string>): Promise<never[]> {
    const { store, audit, log } = this.#context;
    try {
      for (const message of (await store.archive.list({ ids: [...ids], limit: ids.size })).items) {
        if (!(await this.#isDone(message))) continue;
        const { id: file, source, status, rows = 0 } = message;
        const counts = await this.#count(file, ['translated', 'held', 'quarantined', 'ignored']);
        await audit('file.finished', source, { file, status, rows, ...counts });
      }
    } catch (error) {
      log.error({ files: [...ids], cause: describeError(error) }, 'the summary of a file was not recorded');
    }
    return [];
  }

  async #isDone({ id, status }: Message): Promise<boolean> {
    if (status === 'received') return false;
    return (await this.#context.store.archive.list({ file: id, status: 'received', limit: 1 })).items.length === 0;
  }

  async #count<Status extends NonNullable<MessageFilter['status']>>(
    file: string,
    statuses: readonly Status[],
  ): Promise<Record<Status, number>> {
    const counts = statuses.map(async (status) => [status, await this.#context.store.archive.count({ file, status })]);
    return Object.fromEntries(await Promise.all(counts));
  }
}

function undelivered({ deliveries }: Message): Problem {
  const names = deliveries.filter(({ status }) => status === 'quarantined').map(({ destination }) => destination);
  return { path: '', message: `The row is valid, but ${names.join(' and ')} did not take it.` };
}
