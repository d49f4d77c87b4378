// Asks an API at intervals, and takes each record that is new or has changed.
import { MEDIA_TYPES } from '../../../formats/media-type.js';
import { DriftgateError } from '../../../json/error.js';
import { isJsonObject, type Json, type JsonObject, setOwn, stringify } from '../../../json/json.js';
import { resolvePointer } from '../../../json/pointer.js';
import { eventTypesOf } from '../arrivals.js';
import { checkRowsStandAlone } from '../batch.js';
import { type Content, readContent } from '../content.js';
import type { Fetched, Input, Reading, Run } from '../input.js';
import { Postponed } from '../input.js';
import { viewOf } from '../view.js';
import { createClient, type Get } from './client.js';
import { gone, type Habits, nextPage, type Page, recordsOf, textOf, withParameter } from './pages.js';
import type { PollSettings } from './settings.js';

const EVERY_MS = 300_000;
const MAX_PAGES = 100_000;
const RECORDS_PER_COMMIT = 1000;
/** How many records a run keeps in mind. Only a poll without a key needs them all, to know which are gone. */
const MAX_SEEN = 500_000;
/** One run can bring several versions of a record, as a feed of changes does. More mean that the key names no record. */
const MAX_VERSIONS = 100;
/** An `ETag` covers a page's body, and not a `Link` to a page that has been added, so it is relied on for a while only. */
const ETAG_TRUSTED_MS = 3_600_000;

/** What a poll remembers between runs. */
type State = {
  /** A digest of the settings that it was learnt under. */
  settings: string;
  habits: Habits;
  /** The incremental cursor to send, and the highest value that a record has had. */
  since?: string;
  highest?: string;
  /** Of an answer that was one page. */
  etag?: { value: string; url: string; at: number };
  /** The page at which the API asked for a pause. */
  resumeAt?: string;
};

interface Answered extends Page {
  readonly content: Content;
  /** Whether the answer is no list, but one record. */
  readonly isWhole: boolean;
  readonly etag: string | null;
}

export function createPoll(settings: PollSettings, reading: Reading): Input {
  const get = createClient(settings, reading.maxBytes);
  return {
    kind: 'poll',
    settings,
    period: settings.cron ?? settings.every ?? EVERY_MS,
    run: (run) => new Poll(settings, reading, get, run).readPages(),
    async check(signal) {
      const answer = await get(firstUrl(settings, undefined), signal);
      if (answer.status === 204) return;
      const page = readPage(answer, settings, reading);
      if (settings.key && page.records.some((record) => !keyOf(record, settings))) throw keyGone(settings);
      nextPage(settings, page, {}, true);
    },
  };
}

/** One run of a poll. The cursor moves only after the last page, so a run that is cut short is made again. */
class Poll {
  readonly #settings: PollSettings;
  readonly #reading: Reading;
  readonly #get: Get;
  readonly #run: Run;
  readonly #state: State;
  /** The marks of the records that this run has seen. */
  readonly #seen = new Map<string, string>();
  /** What each mark was before this run, where the run has changed it. */
  readonly #earlier = new Map<string, string>();
  /** Thrown once all else has been taken. */
  #problem: DriftgateError | undefined;

  constructor(settings: PollSettings, reading: Reading, get: Get, run: Run) {
    this.#settings = settings;
    this.#reading = reading;
    this.#get = get;
    this.#run = run;
    const { url, items, key, next, cursor, since } = settings;
    const digest = run.digest(JSON.stringify([url, items, key, next, cursor, since]));
    const stored = run.state as State | undefined;
    this.#state = stored?.settings === digest ? stored : { settings: digest, habits: {} };
  }

  async readPages(): Promise<undefined> {
    const [settings, run] = [this.#settings, this.#run];
    const { resumeAt, etag, ...state } = this.#state;
    // A link can expire, so it gets one try.
    if (resumeAt) await run.commit([], { state });

    const first = firstUrl(settings, state.since);
    const isTrusted = !resumeAt && etag?.url === first.href && Date.now() - etag.at < ETAG_TRUSTED_MS;
    const visited = new Set<string>();
    let { since, highest } = state;
    let url = resumeAt ? new URL(resumeAt) : first;

    for (let isFirst = !resumeAt; ; isFirst = false) {
      if (visited.size >= MAX_PAGES || visited.has(url.href)) throw endless();
      visited.add(url.href);
      const answer = await this.#get(url, run.signal, isFirst && isTrusted ? etag.value : undefined).catch(
        async (error) => {
          const canResume = error instanceof Postponed && !isFirst && !this.#problem;
          if (canResume) await run.commit([], { state: { ...state, resumeAt: url.href } });
          throw error;
        },
      );
      if (answer.status === 304) return this.#finish({ ...state, etag });
      if (answer.status === 204) return this.#finish({ ...state, since, highest });

      const page = readPage(answer, settings, this.#reading);
      await this.#take(page);
      highest = this.#highestOf(page, highest);
      // A record can change on a page that has been read, earlier than one on a page to come. So later pages move the
      // cursor only in the run after, when all changes before theirs have been listed.
      if (isFirst) since = highest;

      const next = nextPage(settings, page, state.habits, isFirst);
      if (next) {
        url = next;
        continue;
      }
      if (settings.since?.from !== undefined) since = this.#tokenOf(page, settings.since.from) ?? state.since;
      if (!settings.key && !settings.since && !resumeAt) await run.keepMarks(this.#seen);
      const fresh = isFirst && page.etag ? { value: page.etag, url: first.href, at: Date.now() } : undefined;
      return this.#finish({ ...state, since, highest, etag: fresh });
    }
  }

  async #finish(state: State): Promise<undefined> {
    if (this.#problem) throw this.#problem;
    await this.#run.commit([], { state: state as Json });
  }

  async #take(page: Answered): Promise<void> {
    for (let start = 0; start < page.records.length; start += RECORDS_PER_COMMIT) {
      if (this.#seen.size >= MAX_SEEN) {
        if (!this.#settings.key) throw needsKey();
        this.#seen.clear();
        this.#earlier.clear();
      }
      const records = page.records
        .slice(start, start + RECORDS_PER_COMMIT)
        .flatMap((record) => this.#identify(record, page));
      const stored = await this.#run.marks(records.map(({ key }) => key));
      const marks = new Map<string, string>();
      const arrivals: Fetched[] = [];
      for (const { record, id, key, version } of records) {
        const before = this.#earlier.get(key) ?? stored.get(key) ?? '';
        const seen = this.#seen.get(key)?.split(' ') ?? [];
        const known = [...before.split(' '), ...seen];
        // A feed with a token sends nothing twice, so only the latest version can make a record old.
        const isFeed = this.#settings.since?.from !== undefined;
        if (isFeed ? version !== known.at(-1) : !known.includes(version))
          arrivals.push(this.#arrivalOf(record, id, page));

        const mark = (isFeed ? [version] : [...new Set([...seen, version])]).join(' ');
        if (seen.length >= MAX_VERSIONS) throw notUnique();
        this.#seen.set(key, mark);
        if (mark === (marks.get(key) ?? stored.get(key))) continue;
        marks.set(key, mark);
        this.#earlier.set(key, before);
      }
      if (marks.size > 0 || arrivals.length > 0) await this.#run.commit(arrivals, { marks });
    }
  }

  /** None for a record without its key. Where the poll names no key, a record is known by its content. */
  #identify(
    record: Json,
    { isWhole, content }: Answered,
  ): { record: Json; id?: string; key: string; version: string }[] {
    const { digest } = this.#run;
    const version = digest(content.payload ? stringify(sorted(record)) : content.body);
    if (!this.#settings.key) return [{ record, version, key: isWhole ? 'answer' : version }];
    const parts = keyOf(record, this.#settings);
    if (parts) return [{ record, version, id: parts.join(':'), key: digest(JSON.stringify(parts)) }];
    this.#problem ??= keyGone(this.#settings);
    return [];
  }

  #arrivalOf(record: Json, id: string | undefined, { isWhole, content }: Answered): Fetched {
    const { conventions } = this.#reading;
    const view = viewOf({}, record);
    const { body, mediaType } = isWhole
      ? content
      : { body: Buffer.from(stringify(record)), mediaType: MEDIA_TYPES.json };
    return { body, mediaType, eventTypes: eventTypesOf(conventions, view), senderId: viewOf({}, id ?? null).field('') };
  }

  #highestOf({ records }: Page, highest: string | undefined): string | undefined {
    const pointer = this.#settings.since?.fromRecord;
    if (pointer === undefined) return undefined;
    let result = highest;
    for (const record of records) {
      const found = resolvePointer(record, pointer);
      if (found === undefined) this.#problem ??= gone('since', pointer, "each record's position");
      const value = textOf(found);
      if (value !== undefined && (result === undefined || isLater(value, result))) result = value;
    }
    return result;
  }

  #tokenOf({ value }: Page, pointer: string): string | undefined {
    const found = resolvePointer(value, pointer);
    if (found === undefined) throw gone('since', pointer, 'the place to go on from');
    return textOf(found);
  }
}

function firstUrl({ url, since }: PollSettings, value = since?.start): URL {
  return since && value !== undefined ? withParameter(new URL(url), since.param, value) : new URL(url);
}

function readPage(answer: Awaited<ReturnType<Get>>, { items }: PollSettings, reading: Reading): Answered {
  const { url, body, headers } = answer;
  const content = readContent({ body, mediaType: headers.get('content-type') ?? '' }, {}, reading);
  if (content.fault) throw content.fault.code === 'unsupported_media_type' ? unreadable(url) : content.fault;
  const value = content.view.exact();
  if (content.payload?.table) checkRowsStandAlone(content.payload.table);
  const list = recordsOf(value, items);
  return {
    url,
    value,
    content,
    records: list ?? [value],
    isWhole: !list,
    link: headers.get('link'),
    etag: headers.get('etag'),
  };
}

function keyOf(record: Json, { key = [] }: PollSettings): string[] | undefined {
  const parts = key.map((pointer) => textOf(resolvePointer(record, pointer)));
  return parts.every((part) => part !== undefined) ? parts : undefined;
}

/** With its keys in order, since some servers write them in another order each time. */
function sorted(value: Json): Json {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isJsonObject(value)) return value;
  const object: JsonObject = {};
  for (const key of Object.keys(value).sort()) setOwn(object, key, sorted(value[key] as Json));
  return object;
}

/** Compares numbers as numbers, times as times, and anything else, or a tie, as text. */
function isLater(value: string, other: string): boolean {
  const rank = (text: string): number =>
    /^-?[\d.]+$/.test(text) ? Number(text) : /\d:\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  const difference = rank(value) - rank(other);
  return difference ? difference > 0 : value > other;
}

function keyGone({ key = [] }: PollSettings): DriftgateError {
  return gone('key', key.join(' and '), "each record's key");
}

function unreadable({ host }: URL): DriftgateError {
  const fix = "Check poll.url and the credentials, or give the source's mediaType.";
  return new DriftgateError(
    'unsupported_media_type',
    `${host} answered with something other than data, such as a web page. ${fix}`,
  );
}

function needsKey(): DriftgateError {
  return new DriftgateError('key_required', `The API has more than ${MAX_SEEN} records. Name their key in poll.key.`);
}

function notUnique(): DriftgateError {
  return new DriftgateError(
    'key_not_unique',
    `More than ${MAX_VERSIONS} different records share a key. Change poll.key.`,
  );
}

function endless(): DriftgateError {
  const message = `The pages lead back to one that was read, or number over ${MAX_PAGES}. Check poll.next or poll.cursor.`;
  return new DriftgateError('endless_pages', message);
}
