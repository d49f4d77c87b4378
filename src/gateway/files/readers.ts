import { DriftgateError } from '../../json/error.js';
import { Thread } from '../work/threads.js';
import type { Reading } from './reading.js';

/** A young generation of the default size would double what a thread takes. */
const LIMITS = { maxOldGenerationSizeMb: 384, maxYoungGenerationSizeMb: 4 };
const MAX_THREADS = 4;
const IDLE_MS = 10_000;

/** Calls a method of a `Reading` in its thread. */
export type Reader = <Method extends keyof Reading>(
  method: Method,
  ...args: Parameters<Reading[Method]>
) => Promise<Awaited<ReturnType<Reading[Method]>>>;

/** Starting a thread takes longer than reading a small file, so the process keeps one for a while. */
let idle: { readonly thread: Thread; readonly timer: NodeJS.Timeout } | undefined;

/** The threads in which files are read, so that no file delays an answer or ends the process. */
export class Readers {
  readonly #busy = new Set<Thread>();
  readonly #waiting: (() => void)[] = [];
  #isStopped = false;

  /** Gives a reader, to be handed back with `release`. */
  async acquire(): Promise<{ reader: Reader; release(): void }> {
    while (this.#busy.size >= MAX_THREADS) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    const thread = takeIdle() ?? new Thread(LIMITS);
    this.#busy.add(thread);
    const opening = thread.open('reading', undefined);
    // The thread can end before the first call. That call hears of it, and until then nobody listens.
    const opened = opening.catch(() => undefined);
    const explain = (error: DriftgateError): never => {
      throw thread.hasEnded ? failureOf(error.cause) : error;
    };
    const reader: Reader = (method, ...args) =>
      opening.then((reading) => reading.run({ method, args }) as never).catch(explain);
    const release = (): void => {
      void opened.then((reading) => reading?.close());
      this.#busy.delete(thread);
      if (thread.hasEnded || idle || this.#isStopped) void thread.stop();
      else idle = { thread, timer: setTimeout(() => takeIdle()?.stop(), IDLE_MS).unref() };
      this.#waiting.shift()?.();
    };
    return { reader, release };
  }

  async use<Result>(work: (reader: Reader) => Promise<Result>): Promise<Result> {
    const { reader, release } = await this.acquire();
    return work(reader).finally(release);
  }

  /** Ends the readings that are under way. Each fails with `reader_stopped`. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all([...this.#busy].map((thread) => thread.stop()));
  }
}

function takeIdle(): Thread | undefined {
  const thread = idle?.thread;
  clearTimeout(idle?.timer);
  idle = undefined;
  return thread;
}

function failureOf(cause: unknown): DriftgateError {
  if (!(cause instanceof Error)) return new DriftgateError('reader_stopped', 'The gateway is stopping. Try again.');
  if ((cause as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') {
    return new DriftgateError('internal_error', 'The file could not be read.', { cause });
  }
  return new DriftgateError(
    'payload_too_large',
    'Reading the file takes too much memory. Save it as CSV, or split it.',
  );
}
