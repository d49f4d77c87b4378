import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { CompiledQuery, type DatabaseConnection, type Driver, type QueryResult } from 'kysely';
import type { Statement } from './database.js';
import type { Request, Response, Result, ThreadOptions } from './sqlite-thread.js';

// A thread runs only JavaScript. This path reaches the built file from both src/ and dist/.
const THREAD = new URL('../../../dist/store/database/sqlite-thread.js', import.meta.url);
/** Under steady work, a young generation of the default size grows to 48 MB in each thread. */
const LIMITS = { maxYoungGenerationSizeMb: 6 };

/** A Kysely driver whose one connection lives in a thread. Callers take turns, in the order in which they ask. */
export class SqliteThreadDriver implements Driver {
  readonly #connection: ThreadConnection;
  readonly #waiting: (() => void)[] = [];
  #busy = false;

  constructor(options: ThreadOptions) {
    this.#connection = new ThreadConnection(options);
  }

  async init(): Promise<void> {}

  /** A whole transaction in one message, so that the connection is never held while the event loop is busy. */
  async commit(steps: readonly Statement[]): Promise<unknown[][]> {
    await this.acquireConnection();
    try {
      return (await this.#connection.ask({ steps })).rows as unknown[][];
    } finally {
      await this.releaseConnection();
    }
  }

  async acquireConnection(): Promise<DatabaseConnection> {
    if (this.#busy) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    this.#busy = true;
    return this.#connection;
  }

  async releaseConnection(): Promise<void> {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#busy = false;
  }

  async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw(this.#connection.options.readonly ? 'begin' : 'begin immediate'));
  }

  async commitTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw('commit'));
  }

  async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw('rollback'));
  }

  async destroy(): Promise<void> {
    await this.acquireConnection();
    await this.#connection.stop();
    await this.releaseConnection();
  }
}

class ThreadConnection implements DatabaseConnection {
  readonly options: ThreadOptions;
  readonly #answers: ((response: Response) => void)[] = [];
  #thread: Worker | undefined;
  #closed = false;

  constructor(options: ThreadOptions) {
    this.options = options;
  }

  async stop(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    this.#closed = true;
    thread?.postMessage('close' satisfies Request);
    if (thread) await once(thread, 'exit');
  }

  async executeQuery<Row>({ sql, parameters, given }: Statement): Promise<QueryResult<Row>> {
    const { rows, changes } = await this.ask({ sql, parameters, given });
    return { rows: rows as Row[], numAffectedRows: BigInt(changes ?? rows.length) };
  }

  async ask(request: Request): Promise<Result> {
    if (this.#closed) throw new Error('The database is closed.');
    this.#thread ??= this.#start();
    this.#thread.postMessage(request);
    const response = await new Promise<Response>((resolve) => this.#answers.push(resolve));
    if ('error' in response) throw Object.assign(new Error(response.error.message), { code: response.error.code });
    return response;
  }

  streamQuery(): never {
    throw new Error('This driver does not stream. Read in pages.');
  }

  #start(): Worker {
    // No `execArgv`: flags such as `--input-type` are valid for the host process and fatal for a thread.
    const thread = new Worker(THREAD, { workerData: this.options, execArgv: [], resourceLimits: LIMITS });
    return thread.on('message', (response: Response) => this.#answers.shift()?.(response));
  }
}
