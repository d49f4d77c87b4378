// Takes each file of a folder once, when it is whole, and again if it is replaced.
import { posix, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { matchesType } from '../../../engine/rules/event-types.js';
import { mediaTypeOfFile } from '../../../formats/media-type.js';
import { DriftgateError } from '../../../json/error.js';
import { arrivalsOf } from '../arrivals.js';
import { gunzip, isGzip, readContent } from '../content.js';
import type { Fetched, Input, Reading, Run } from '../input.js';
import { Overdue } from '../input.js';
import { tooLarge } from '../request.js';
import { endOfPeriod } from '../schedule.js';
import { endsInALine, signOfCut } from './cut-off.js';
import { localPlace } from './local.js';
import type { Connection, Entry, Place } from './place.js';
import { type S3Settings, s3Place } from './s3.js';
import { type FolderSettings, schemeOf } from './settings.js';
import { sftpPlace } from './sftp.js';

const EVERY_MS = 60_000;
/** By default a file must be still for one interval, within these bounds. */
const [SHORTEST_SETTLE_MS, LONGEST_SETTLE_MS] = [5000, 60_000];
/** A file that ends in the middle of a line must be still for so many times as long. */
const SETTLES_IN_A_LINE = 3;
const MESSAGES_PER_COMMIT = 1000;

/** Hidden files, Office's lock files, and the names under which tools write a file until it is whole. */
const UNFINISHED = /^(?:\.|~\$)|\.(?:tmp|temp|part|partial|filepart|crdownload)$/i;
/** What reading a cut-off JSON, XML, XLSX or gzip file gives. */
const BROKEN = ['invalid_json', 'invalid_xml', 'malformed_xlsx', 'invalid_gzip', 'invalid_encoding'];
/** The failures that are one file's own, and need not hold up the others. */
const OF_ONE_FILE = [
  'invalid_gzip',
  'payload_too_large',
  'unsupported_media_type',
  'permission_denied',
  'file_cut_off',
];

/** When the next file must have come, under the `expect` that it was worked out for. */
type State = { expect: string | number; dueBy: number };

/** What is remembered of a name: the file's stamp, a digest of its bytes, and how many messages of it were stored. */
interface Mark {
  readonly stamp?: string;
  readonly digest?: string;
  readonly taken?: string;
}

/** Throws if the settings cannot work. `dir` is where relative paths start. */
export async function createFolder(settings: FolderSettings, reading: Reading, dir: string): Promise<Input> {
  const place = await placeOf(settings, dir);
  const { every = EVERY_MS, marker } = settings;
  const isWholeAtSight = place.isAtomic || marker !== undefined;
  const { settle = isWholeAtSight ? 0 : Math.min(Math.max(every, SHORTEST_SETTLE_MS), LONGEST_SETTLE_MS) } = settings;
  const assumeWhole = isWholeAtSight || settings.assumeWhole;

  async function connected<T>(signal: AbortSignal, work: (connection: Connection) => Promise<T>): Promise<T> {
    const closing = new AbortController();
    const close = (): void => closing.abort();
    signal.addEventListener('abort', close);
    try {
      signal.throwIfAborted();
      return await work(await place.open(closing.signal));
    } finally {
      signal.removeEventListener('abort', close);
      close();
    }
  }

  return {
    kind: place.kind,
    settings,
    period: settings.cron ?? every,
    run: (run) =>
      connected(run.signal, (connection) =>
        new Visit({ ...settings, settle, assumeWhole }, reading, connection, run).takeFiles(),
      ),
    check: (signal) => connected(signal, async (connection) => void (await connection.list())),
  };
}

function placeOf(settings: FolderSettings, dir: string): Place | Promise<Place> {
  const { url, hostKey = [], privateKeyFile } = settings;
  switch (schemeOf(url)) {
    case 'sftp':
      return sftpPlace(new URL(url), {
        ...settings,
        hostKey,
        privateKeyFile: privateKeyFile && resolve(dir, privateKeyFile),
      });
    case 's3':
      return s3Place(new URL(url), settings as S3Settings);
    case 'file':
      return localPlace(fileURLToPath(url));
    default:
      return localPlace(resolve(dir, url));
  }
}

/** The time is part of it, so that an equal file that is sent again still meets `expect`. */
function stampOf({ stamp, modifiedAt }: Entry): string {
  return `${stamp}@${modifiedAt}`;
}

function cutOff(cause: string): DriftgateError {
  return new DriftgateError('file_cut_off', `${cause} It may be cut off. If it is whole, set marker or assumeWhole.`);
}

/** One run of a folder input. */
class Visit {
  readonly #settings: FolderSettings & { readonly settle: number };
  readonly #reading: Reading;
  readonly #connection: Connection;
  readonly #run: Run;
  #state: State | undefined;
  #listedAt = 0;

  constructor(settings: FolderSettings & { settle: number }, reading: Reading, connection: Connection, run: Run) {
    this.#settings = settings;
    this.#reading = reading;
    this.#connection = connection;
    this.#run = run;
    const stored = run.state as State | undefined;
    this.#state = stored?.expect === settings.expect ? stored : undefined;
  }

  /** Gives the time after which to come back for a file that is still being written. */
  async takeFiles(): Promise<number | undefined> {
    const { settle, moveTo } = this.#settings;
    const run = this.#run;
    const entries = this.#wanted(await this.#connection.list());
    this.#listedAt = performance.now();
    const marks = await run.marks(entries.map(({ name }) => run.digest(name)));
    const markOf = ({ name }: Entry): Mark => {
      const [stamp, digest, taken] = marks.get(run.digest(name))?.split(' ') ?? [];
      return { stamp, digest, taken };
    };
    const isTaken = (entry: Entry): boolean => markOf(entry).stamp === stampOf(entry) && markOf(entry).taken === 'all';
    const isNew = (entry: Entry): boolean => !isTaken(entry) && entry.size <= this.#reading.maxBytes;
    if (entries.some(isNew)) await this.#sinceListing(settle);

    let isWaiting = false;
    let problem: DriftgateError | undefined;
    for (const entry of entries) {
      try {
        if (!isTaken(entry) && !(await this.#take(entry, markOf(entry)))) isWaiting = true;
        else if (moveTo) await this.#moveAside(entry, moveTo);
      } catch (error) {
        if (!(error instanceof DriftgateError) || !OF_ONE_FILE.includes(error.code)) throw error;
        problem ??= new DriftgateError(error.code, `${entry.name}: ${error.message}`);
      }
    }
    if (problem) throw problem;
    await this.#checkExpected();
    return isWaiting ? Math.max(settle, 1000) : undefined;
  }

  /** Oldest first. An empty file is one whose writing has not begun. */
  #wanted(entries: readonly Entry[]): Entry[] {
    const { match, marker } = this.#settings;
    const times = new Map(entries.map(({ name, modifiedAt }) => [name, modifiedAt]));
    // A marker that is older than its file was left by the file before.
    const isAnnounced = ({ name, modifiedAt }: Entry): boolean =>
      marker === undefined || (times.get(name + marker) ?? -1) >= modifiedAt;
    return entries
      .filter((entry) => entry.size > 0 && !UNFINISHED.test(entry.name) && isAnnounced(entry))
      .filter(({ name }) => match.some((pattern) => matchesType(pattern.toLowerCase(), name.toLowerCase())))
      .sort((a, b) => a.modifiedAt - b.modifiedAt || (a.name < b.name ? -1 : 1));
  }

  /** False if the file has changed since it was listed. */
  async #take(entry: Entry, mark: Mark): Promise<boolean> {
    const run = this.#run;
    if (entry.size > this.#reading.maxBytes) throw tooLarge('The file', this.#reading.maxBytes);
    const bytes = (await this.#isUnchanged(entry)) ? await this.#connection.read(entry) : undefined;
    if (!bytes) return false;
    if (!this.#settings.assumeWhole && endsInALine(entry.name, bytes, this.#reading.opaque)) {
      const sign = signOfCut(entry.name, bytes);
      if (sign && (await this.#isUnchanged(entry))) throw cutOff(sign);
      await this.#sinceListing(SETTLES_IN_A_LINE * this.#settings.settle);
    }
    if (!(await this.#isUnchanged(entry))) return false;

    const digest = run.digest(bytes);
    const markAs = (taken: number | 'all'): Map<string, string> =>
      new Map([[run.digest(entry.name), `${stampOf(entry)} ${digest} ${taken}`]]);
    // The same bytes under the same name are the same file, touched or sent again. A long one may be half taken.
    const earlier = mark.digest === digest ? mark.taken : '0';
    let arrivals: Fetched[] = [];
    let count = 0;
    for (const arrival of earlier === 'all' ? [] : this.#arrivalsOf(entry.name, bytes)) {
      this.#checkForwarded(arrival);
      if (++count > Number(earlier)) arrivals.push(arrival);
      if (arrivals.length < MESSAGES_PER_COMMIT) continue;
      await run.commit(arrivals, { marks: markAs(count) });
      arrivals = [];
    }
    const state = this.#stateAfterFile();
    await run.commit(arrivals, { marks: markAs('all'), state });
    this.#state = state;
    return true;
  }

  /** A route that only forwards quarantines nothing, so it would pass on what is left of a broken transfer. */
  #checkForwarded({ fault, eventTypes }: Fetched): void {
    if (this.#settings.assumeWhole || !fault || !BROKEN.includes(fault.code)) return;
    if (this.#reading.onlyForwards?.(eventTypes)) throw cutOff('It cannot be read to its end.');
  }

  /** A file that cannot be read is stored whole with its fault, so that it shows in quarantine. */
  *#arrivalsOf(fileName: string, bytes: Buffer): Generator<Fetched> {
    const reading = this.#reading;
    const plainName = fileName.replace(/\.gz$/i, '');
    const mediaType =
      mediaTypeOfFile(plainName) ?? (/\.txt$/i.test(plainName) ? 'text/plain' : 'application/octet-stream');
    let body = bytes;
    try {
      // An S3 object with `Content-Encoding: gzip` arrives inflated already.
      if (plainName !== fileName && isGzip(bytes)) body = gunzip(bytes, reading.maxBytes);
      const content = readContent({ body, mediaType }, {}, reading);
      for (const arrival of arrivalsOf(reading.conventions, content, {}, reading.maxBytes))
        yield { ...arrival, fileName };
    } catch (fault) {
      if (!(fault instanceof DriftgateError) || reading.opaque) throw fault;
      yield { body, mediaType, fileName, fault, eventTypes: [] };
    }
  }

  /** Waits until the listing is this old. */
  #sinceListing(ms: number): Promise<void> {
    return sleep(Math.max(0, this.#listedAt + ms - performance.now()), undefined, { signal: this.#run.signal });
  }

  async #isUnchanged({ name, stamp }: Entry): Promise<boolean> {
    return (await this.#connection.stat(name))?.stamp === stamp;
  }

  /** The marker goes first, so that it cannot announce the next file of this name before that is whole. */
  async #moveAside(entry: Entry, folder: string): Promise<void> {
    const { marker } = this.#settings;
    if (!(await this.#isUnchanged(entry))) return;
    const flag = marker === undefined ? undefined : await this.#connection.stat(entry.name + marker);
    for (const file of flag ? [flag, entry] : [entry]) {
      const target = posix.join(folder, file.name);
      // An earlier file of this name is never written over.
      const suffix = (await this.#connection.stat(target)) ? `.${new Date().toISOString().replace(/[-:.]/g, '')}` : '';
      await this.#connection.move(file, target + suffix);
    }
  }

  /** A file that comes in time meets the next deadline. A late one meets only the one that it missed. */
  #stateAfterFile(): State | undefined {
    const { expect, timezone } = this.#settings;
    if (expect === undefined) return undefined;
    const next = endOfPeriod(expect, timezone, Date.now());
    const isLate = this.#state !== undefined && this.#state.dueBy < Date.now();
    return { expect, dueBy: typeof expect === 'number' || isLate ? next : endOfPeriod(expect, timezone, next) };
  }

  async #checkExpected(): Promise<void> {
    const { expect, timezone } = this.#settings;
    if (expect === undefined) return;
    if (this.#state && this.#state.dueBy < Date.now()) throw new Overdue(this.#state.dueBy);
    if (!this.#state)
      await this.#run.commit([], { state: { expect, dueBy: endOfPeriod(expect, timezone, Date.now()) } });
  }
}
