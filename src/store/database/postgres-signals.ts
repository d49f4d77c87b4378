import { randomUUID } from 'node:crypto';
import pg from 'pg';

const CHANNEL = 'driftgate';
const RECONNECT_MS = 1000;

/** Wake-ups between nodes over LISTEN and NOTIFY, on a connection of their own that comes back when it is lost. */
export class PostgresSignals {
  readonly #settings: pg.ClientConfig;
  readonly #node = randomUUID();
  readonly #listeners: ((topic: string) => void)[] = [];
  readonly #sending = new Set<string>();
  #client: pg.Client | undefined;
  #reconnect: NodeJS.Timeout | undefined;

  constructor(settings: pg.ClientConfig) {
    this.#settings = settings;
  }

  listen(listener: (topic: string) => void): void {
    if (this.#listeners.push(listener) === 1) void this.#connect();
  }

  /** A signal that is still on its way stands for the next one on its topic too. */
  send(topic: string): void {
    if (!this.#client || this.#sending.has(topic)) return;
    this.#sending.add(topic);
    const done = (): boolean => this.#sending.delete(topic);
    this.#client.query('select pg_notify($1, $2)', [CHANNEL, this.#node + topic]).then(done, done);
  }

  async close(): Promise<void> {
    clearTimeout(this.#reconnect);
    const client = this.#client;
    this.#client = undefined;
    await client?.end();
  }

  async #connect(): Promise<void> {
    const client = new pg.Client(this.#settings);
    this.#client = client;
    const retry = (): void => {
      if (this.#client !== client) return;
      void this.close();
      this.#reconnect = setTimeout(() => this.#connect(), RECONNECT_MS);
    };
    client.on('error', retry).on('notification', ({ payload = '' }) => {
      if (payload.startsWith(this.#node)) return;
      for (const listener of this.#listeners) listener(payload.slice(this.#node.length));
    });
    await Promise.all([client.connect(), client.query(`listen ${CHANNEL}`)]).catch(retry);
  }
}
