import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { CompiledQuery, type DatabaseConnection, type Driver, type QueryResult } from 'kysely';
import type { Request, Response, ThreadOptions } from './sqlite-thread.js';

// A thread runs only JavaScript. This path reaches the built file from both src/ and dist/.
const THREAD = new URL('../../../dist/store/database/sqlite-thread.js', import.meta.url);

/** A Kysely driver whose one connection lives in a thread. Callers take turns, in the order in which they ask. */
export class SqliteThreadDriver implements Driver {
  readonly #connection: ThreadConnection;
  readonly #waiting: (() => void)[] = [];
  #busy = false;

  constructor(options: ThreadOptions) {
    this.#connection = new ThreadConnection(options);
  }

  async init(): Promise<void> {
    this.#connection.start();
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

  constructor(options: ThreadOptions) {
    this.options = options;
  }

  start(): void {
    // No `execArgv`: flags such as `--input-type` are valid for the host process and fatal for a thread.
    this.#thread = new Worker(THREAD, { workerData: this.options, execArgv: [] });
    this.#thread.on('message', (response: Response) => this.#answers.shift()?.(response));
  }

  async stop(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    thread?.postMessage('close' satisfies Request);
    if (thread) await once(thread, 'exit');
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    const thread = this.#thread;
    if (!thread) throw new Error('The database is closed.');
    thread.postMessage({ sql, parameters } satisfies Request);
    const response = await new Promise<Response>((resolve) => this.#answers.push(resolve));
    if ('error' in response) throw Object.assign(new Error(response.error.message), { code: response.error.code });
    return { rows: response.rows as Row[], numAffectedRows: BigInt(response.changes ?? response.rows.length) };
  }

  streamQuery(): never {
    throw new Error('This driver does not stream. Read in pages.');
  }
}
