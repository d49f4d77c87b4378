// Gives each role its place: a thread, or on one core the main thread. Its caller cannot tell which.
import { availableParallelism } from 'node:os';
import { type ResourceLimits, SHARE_ENV, Worker } from 'node:worker_threads';
import { DriftgateError } from '../../json/error.js';
import type { Call, Reply, Request } from './role-thread.js';
import { openInPlace, type Role, type RoleName, type RoleOf, type SettingsOf } from './roles.js';

/** A thread runs only JavaScript. This path reaches the built file from both src/ and dist/. */
const THREAD = new URL('../../../dist/gateway/work/role-thread.js', import.meta.url);
/** Under steady work, a young generation of the default size grows to 48 MB. */
const LIMITS = { maxYoungGenerationSizeMb: 6 };
/** One thread sends faster than the main one translates, so a third only pays where a message has many destinations. */
const USUAL_THREADS = 2;
const IN_PLACE = -1;

type AnyRole = Role<never, unknown>;

/** The gateways of one process share them. They do not keep it from ending. */
const threads = new Map<number, Thread>();
let lastId = 0;

export class Threads {
  readonly #count: number;
  #senders = 0;

  constructor(count = Math.min(availableParallelism() - 1, USUAL_THREADS)) {
    this.#count = count;
  }

  /** Nothing starts before the role's first call. `ready` is such a call, for settings that must be tried at once. */
  open<Name extends RoleName>(name: Name, settings: SettingsOf<Name>): RoleOf<Name> & { ready(): Promise<unknown> } {
    const place = this.#placeOf(name);
    let opened: Promise<AnyRole> | undefined;
    let isClosed = false;
    const opening = (): Promise<AnyRole> =>
      place === IN_PLACE
        ? openInPlace(name, settings)
        : (threads.get(place) ?? startThread(place)).open(name, settings, forget);
    const ready = async (): Promise<AnyRole> => {
      if (isClosed) throw new DriftgateError('internal_error', `The role ${name} is closed.`);
      opened ??= opening().catch(fail);
      return opened;
    };
    const forget = (): void => {
      opened = undefined;
    };
    const fail = (error: unknown): never => {
      forget();
      throw error;
    };
    const role = {
      ready,
      run: async (input: never) => (await ready()).run(input),
      async close() {
        isClosed = true;
        await (await opened?.catch(() => undefined))?.close();
      },
    };
    return role as RoleOf<Name> & typeof role;
  }

  /** Destinations take the threads in turn, but for the last, which has the other roles. A single thread does all. */
  #placeOf(name: RoleName): number {
    // On two cores, copying a batch of events to the thread and back costs more than the thread saves.
    if (this.#count < (name === 'preparing' ? 2 : 1)) return IN_PLACE;
    const last = this.#count - 1;
    return name !== 'sending' || last === 0 ? last : this.#senders++ % last;
  }
}

function startThread(place: number): Thread {
  const thread = new Thread(LIMITS);
  threads.set(place, thread);
  thread.onEnd.add(() => threads.delete(place));
  return thread;
}

/** If it ends, as when it runs out of memory, the calls under way fail. Their work is in the store and is tried again. */
export class Thread {
  readonly onEnd = new Set<() => void>();
  readonly #worker: Worker;
  readonly #unsent: Call[] = [];
  readonly #unanswered = new Map<number, { resolve(result: unknown): void; reject(error: unknown): void }>();
  #failure: DriftgateError | undefined;

  constructor(resourceLimits: ResourceLimits) {
    // No `execArgv`: flags such as `--input-type` are valid for the host process and fatal for a thread.
    this.#worker = new Worker(THREAD, { execArgv: [], env: SHARE_ENV, resourceLimits });
    this.#worker.on('message', (replies: readonly Reply[]) => this.#receive(replies));
    this.#worker.on('error', (cause) => this.#end(cause)).on('exit', () => this.#end());
  }

  get hasEnded(): boolean {
    return this.#failure !== undefined;
  }

  /** `onEnd` hears if the thread ends while the role is open. */
  async open<Name extends RoleName>(
    name: Name,
    settings: SettingsOf<Name>,
    onEnd = (): void => {},
  ): Promise<RoleOf<Name>> {
    const role = ++lastId;
    await this.#call({ role, verb: 'open', name, settings });
    this.onEnd.add(onEnd);
    const opened: AnyRole = {
      run: (input) => this.#call({ role, verb: 'run', input }),
      close: async () => {
        this.onEnd.delete(onEnd);
        // A thread that ends has closed its roles too.
        await this.#call({ role, verb: 'close' }).catch(() => {});
      },
    };
    return opened as RoleOf<Name>;
  }

  async stop(): Promise<void> {
    await this.#worker.terminate();
  }

  /** The calls that are made together share a message. */
  #call(request: Request): Promise<unknown> {
    if (this.#failure) return Promise.reject(this.#failure);
    const id = ++lastId;
    if (this.#unanswered.size === 0) this.#worker.ref();
    if (this.#unsent.push([id, request]) === 1)
      process.nextTick(() => this.#worker.postMessage(this.#unsent.splice(0)));
    return new Promise((resolve, reject) => this.#unanswered.set(id, { resolve, reject }));
  }

  #receive(replies: readonly Reply[]): void {
    for (const [id, result, error] of replies) {
      const call = this.#unanswered.get(id);
      this.#unanswered.delete(id);
      if (error) call?.reject(new DriftgateError(error.code, error.message, { details: error.details }));
      else call?.resolve(result);
    }
    if (this.#unanswered.size === 0) this.#worker.unref();
  }

  #end(cause?: unknown): void {
    if (this.#failure) return;
    this.#failure = new DriftgateError('internal_error', 'A thread of the gateway has ended.', { cause });
    for (const listener of this.onEnd) listener();
    for (const { reject } of this.#unanswered.values()) reject(this.#failure);
  }
}
