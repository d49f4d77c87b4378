// The thread that owns one SQLite connection, so that waiting for the disk never stops the event loop.
import { parentPort, workerData } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import { type GivenRows, type Statement, sealRows } from './database.js';

export interface ThreadOptions {
  readonly file: string;
  readonly readonly: boolean;
  /** Beside the usual ones. */
  readonly pragmas?: readonly string[];
}
export type Request = Statement | { readonly steps: readonly Statement[] } | 'close';
export type Result = { rows: unknown[]; changes?: number };
export type Response = Result | { error: { code?: string; message: string } };

const LARGE_BYTES = 1024 * 1024;

const { file, readonly, pragmas = [] } = workerData as ThreadOptions;
const statements = new LRUCache<string, Sqlite.Statement>({
  max: 500,
  maxSize: 4e6,
  sizeCalculation: (_, sql) => sql.length,
});
const givenTables = new Set<string>();
let givenRows: unknown[][] = [];
let connection: Sqlite.Database | undefined;
/** Whether the caller has begun a transaction and not yet ended it. */
let begun = false;
let clockOffset = 0;

/** Unix milliseconds that never go back. Leases and retries would otherwise wait until the system's clock caught up. */
function steadyNow(): number {
  const elapsed = performance.now();
  clockOffset = Math.max(clockOffset, Date.now() - elapsed);
  return elapsed + clockOffset;
}

function connect(): Sqlite.Database {
  const opened = new Sqlite(file, { readonly, timeout: 10_000 });
  // As a deterministic function it is read once a statement, and can bound the search of an index.
  opened.function('steady_now', { deterministic: true }, steadyNow);
  // In KiB. The driver's default is 16 MB a connection, for pages that the system has cached too.
  opened.pragma(`cache_size = -${readonly ? 2000 : 6000}`);
  if (!readonly) {
    opened.pragma('journal_mode = WAL');
    // In WAL mode the default makes no fsync at a commit, so a power cut could lose what was acknowledged.
    opened.pragma('synchronous = FULL');
    opened.pragma('foreign_keys = ON');
    opened.pragma('temp_store = MEMORY');
  }
  for (const pragma of pragmas) opened.pragma(pragma);
  return opened;
}

function run(statement: Statement): Response {
  connection ??= connect();
  // SQLite rolls back by itself on a full disk. The transaction's later statements would then each commit alone.
  if (begun && !connection.inTransaction) {
    if (statement.sql !== 'rollback')
      return { error: { code: 'SQLITE_ABORT', message: 'The transaction was rolled back.' } };
    begun = false;
    return { rows: [] };
  }
  const result = execute(connection, statement);
  begun = connection.inTransaction;
  return result;
}

function commit(steps: readonly Statement[]): Response {
  connection ??= connect();
  const opened = connection;
  execute(opened, { sql: 'begin immediate', parameters: [] });
  try {
    const rows = steps.map((step) => execute(opened, step).rows);
    execute(opened, { sql: 'commit', parameters: [] });
    return { rows };
  } finally {
    if (opened.inTransaction) opened.exec('rollback');
  }
}

function execute(opened: Sqlite.Database, { sql, parameters, given }: Statement): Result {
  if (given) offer(opened, given);
  const statement = statements.get(sql) ?? opened.prepare(sql);
  statements.set(sql, statement);
  try {
    return statement.reader
      ? { rows: statement.all(parameters) }
      : { rows: [], changes: statement.run(parameters).changes };
  } finally {
    givenRows = [];
  }
}

/** Makes the rows the content of their virtual table, for the next statement. */
function offer(opened: Sqlite.Database, given: GivenRows): void {
  givenRows = sealRows(given);
  if (givenTables.has(given.table)) return;
  opened.table(given.table, { columns: [...given.columns], rows: readGivenRows });
  givenTables.add(given.table);
}

function* readGivenRows(): Generator<unknown[]> {
  yield* givenRows;
}

/** These are moved to the other thread. The allocator would keep the memory of each copy for good. */
function largeBodies(rows: readonly unknown[]): ArrayBuffer[] {
  return (rows as { body?: unknown }[]).flatMap(({ body }) =>
    body instanceof Uint8Array && body.length > LARGE_BYTES ? (body.buffer as ArrayBuffer) : [],
  );
}

parentPort?.on('message', (request: Request) => {
  if (request === 'close') {
    connection?.close();
    parentPort?.close();
    return;
  }
  try {
    const response = 'steps' in request ? commit(request.steps) : run(request);
    parentPort?.postMessage(response, 'rows' in response ? largeBodies(response.rows) : []);
  } catch (error) {
    const { code, message } = error as { code?: string; message: string };
    parentPort?.postMessage({ error: { code, message } } satisfies Response);
  }
});
