import { LRUCache } from 'lru-cache';
import { countMarks, type Entry, History, LIMITS, type Reading } from '../../healing/evidence/history.js';
import { isFilled, keyedHash, type Marks } from '../../healing/evidence/marks.js';
import { remember } from '../../healing/evidence/records.js';
import { accountOf } from '../../healing/evidence/report.js';
import { Evidence } from '../../healing/evidence/timeline.js';
import { type Doubt, Watch } from '../../healing/evidence/watch.js';
import type { Json } from '../../json/json.js';
import { redactPath } from '../../json/keys.js';
import type { AuditEvent } from '../events.js';
import { digestOf } from '../rules/mappings.js';
import type { Place } from '../rules/rule.js';
import { engineEvent } from '../rules/rule-events.js';
import type { EvidenceStore, MeaningChange } from './evidence-store.js';
import { compileGlance, type Glance } from './glance.js';
import { recordsOf, type Subject } from './readings.js';
import { Unsaved } from './unsaved.js';

/** What a stream needs of the scope around it. */
export interface Host {
  readonly place: Place;
  readonly store: EvidenceStore;
  /** Stores the events, makes every node read the evidence again, and has the payloads that wait judged again. */
  wake(events: readonly AuditEvent[]): Promise<void>;
  /** Stores an event, unless it is stored already. */
  keep(event: AuditEvent): Promise<void>;
}

/** What reads a payload. */
export interface Reader {
  readonly rule?: string;
  readonly readings: readonly Reading[];
}

/** So many payloads are weighed in a row, and then as many as have so many values a second. The others get a glance. */
const LOOKS = { burst: 1000, valuesPerSecond: 100 };
/** How long an entry may be unsaved, and how long those of other nodes may be unread. */
const SYNC_MS = 1000;
/** Behind a stop, further payloads add nothing, and would push out the past. */
const MAX_STOPPED_ENTRIES = 30;
/** While this few wait for a rule, an ordinary payload may be all that they wait for. */
const FEW_WAITING = 20;
const ORDINARY_PAYLOADS = 3;

/** The evidence of one contract, scope and event type: this node's copy of the entries, and what follows from them. */
export class Stream {
  readonly id: string;
  /** Rises with each entry. */
  version = 0;
  readonly #host: Host;
  readonly #event: string;
  #key = '';
  readonly #history = new History();
  readonly #watch = new Watch();
  /** Each reading's change, as the store has it. */
  readonly #told = new Map<string, MeaningChange>();
  /** For each entry that waits for a rule, what has been delivered since: the sources that it lacks, and how many. */
  readonly #since = new WeakMap<Entry, { readonly sources: Set<string>; count: number }>();
  /** The latest entries that had to wait. One that was thinned out before it comes again must not be a surprise twice. */
  readonly #waited = new LRUCache<string, true>({ max: FEW_WAITING });
  #glances = new WeakMap<Reader, Glance>();
  /** A payload without a rule is asked about several times, and marked once. */
  readonly #unread = new WeakMap<Subject, Entry>();
  readonly #unsaved = new Unsaved();
  #saveTimer: NodeJS.Timeout | undefined;
  #lastTurn: Promise<unknown> = Promise.resolve();
  #readAt: number | undefined;
  #outdated = 0;
  #lookedAt = Date.now();
  #looks = LOOKS.burst;
  #looksPerMs = LOOKS.valuesPerSecond / 1000;
  #isAlert = false;
  /** The latest evidence, which serves again while no entry comes or goes. */
  #weighed: Evidence | undefined;
  #latest: Evidence | undefined;
  #latestReadings: readonly Reading[] = [];

  constructor(host: Host, event: string) {
    this.#host = host;
    this.#event = event;
    this.id = digestOf([host.place, event]).slice(0, 32);
  }

  get marks(): number {
    return this.#history.marks;
  }

  /** How many records wait for a rule. */
  get waiting(): number {
    return this.#history.unread;
  }

  /** Says that another node may have decided something. */
  outdate(): void {
    this.#readAt = undefined;
    this.#outdated++;
  }

  /** Whether a payload may go out without being weighed. This is the hot path. */
  passes(payload: Json, reader: Reader): boolean {
    if (this.#readAt === undefined || this.#mayLook()) return false;
    if (this.#isAlert && this.#watch.isAlert(reader.readings)) return false;
    let glance = this.#glances.get(reader);
    if (!glance) {
      glance = compileGlance(reader.readings, (key) => this.#watch.columnOf(key));
      this.#glances.set(reader, glance);
    }
    return !glance(payload);
  }

  /** Weighs a payload that is ready to go out, and gives the change of meaning that holds it, if any does. */
  judge(subject: Subject, reader: Reader): Promise<MeaningChange | undefined> {
    return this.#inTurn(async () => {
      const entry = this.#entryOf(subject, reader);
      const isNew = this.#history.of(entry.payload)?.id !== entry.id && !this.#waited.has(entry.id);
      const stop = isNew && this.#isAlert && this.#watch.doubtAbout(entry, 'stopped');
      const isWanted = isNew && !(stop && this.#watch.heldBy(stop) >= MAX_STOPPED_ENTRIES);
      const endsWait = isWanted && this.#record(entry);
      await this.#publish(endsWait);
      const doubt = this.#watch.doubtAbout(entry);
      if (doubt?.state === 'waiting') this.#waited.set(entry.id, true);
      return doubt && this.#told.get(doubt.reading.key);
    });
  }

  /** What `judge` would give. It keeps nothing, so it finds no new change. */
  foresee(subject: Subject, reader: Reader): MeaningChange | undefined {
    const doubt = this.#watch.doubtAbout(this.#entryOf(subject, reader));
    return doubt && this.#changeOf(doubt);
  }

  /** Keeps a payload that waits for a rule. Those of a busy sender are sampled once enough wait to decide on. */
  keep(subject: Subject): void {
    if (!this.#mayLook() && this.waiting >= LIMITS.unread.records / 3) return;
    const entry = this.#entryOf(subject);
    if (!this.#history.of(entry.payload)) this.#record(entry);
  }

  /**
   * Whether a rule that was weighed at a version should be weighed again. That takes longer the more payloads wait, and
   * one more of many changes little. But a payload that is offered again may be the last, so it gets all that is known.
   */
  hasNews(version: number, subject: Subject): boolean {
    const patience = Math.floor(Math.min(this.waiting / 4, this.waiting ** 2 / 200));
    if (subject.peers || version < 0 || this.version > version + patience) return true;
    return this.version > version && this.#history.of(this.#entryOf(subject).payload) !== undefined;
  }

  /** The evidence, with a payload among those that wait, and that payload's own records. */
  evidence(subject?: Subject): { evidence: Evidence; records: readonly Marks[] } {
    const entry = subject && this.#entryOf(subject);
    const kept = entry && this.#history.of(entry.payload);
    if (kept && !kept.readings && this.#weighed) return { evidence: this.#weighed, records: kept.records };
    const others = this.#history.entries
      .filter((other) => !other.readings || (other !== kept && !this.#watch.doubtAbout(other)))
      .sort((a, b) => a.at - b.at);
    const entries = entry && (!kept || kept.readings) ? [...others, entry] : others;
    this.#latest = new Evidence(entries, this.#watch.index, this.#latest);
    if (entries === others) this.#weighed = this.#latest;
    return { evidence: this.#latest, records: entry?.records ?? [] };
  }

  /** Takes the values that a doubt holds for right. After a stop, the reading's past begins again with them. */
  accept(doubt: Doubt): Promise<void> {
    return this.#inTurn(async () => {
      const [at, { key }] = [Date.now(), doubt.reading];
      const payload = keyedHash(this.#key, `${key} accepted at ${at}`);
      this.#record({
        id: `${payload}`,
        payload,
        at,
        records: [],
        accepts: { key, since: doubt.state === 'stopped' ? doubt.since : 0 },
      });
      await this.#save();
      await this.#host.store.removeChange(this.#idOf(key), doubt.state);
      this.#told.delete(key);
    });
  }

  /** Reads what other nodes have added, if that is due. */
  refresh(): Promise<void> {
    return this.#inTurn(async () => {});
  }

  save(): Promise<void> {
    const saved = this.#lastTurn.then(() => this.#save());
    this.#lastTurn = saved.catch(() => {});
    return saved;
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const turn = this.#lastTurn.then(async () => {
      if (this.#readAt === undefined || Math.abs(Date.now() - this.#readAt) >= SYNC_MS) await this.#read();
      return work();
    });
    this.#lastTurn = turn.catch(() => {});
    return turn;
  }

  #mayLook(): boolean {
    const now = Date.now();
    this.#looks = Math.min(LOOKS.burst, this.#looks + Math.abs(now - this.#lookedAt) * this.#looksPerMs);
    this.#lookedAt = now;
    if (this.#looks < 1) return false;
    this.#looks--;
    return true;
  }

  #entryOf(subject: Subject, reader?: Reader): Entry {
    return reader ? this.#mark(subject, reader) : remember(this.#unread, subject, () => this.#mark(subject));
  }

  #mark(subject: Subject, reader?: Reader): Entry {
    const at = subject.receivedAt ?? Date.now();
    const records = recordsOf(subject, reader?.readings ?? this.#latestReadings, this.#key, at);
    this.#looksPerMs = LOOKS.valuesPerSecond / 1000 / records.reduce((sum, record) => sum + countMarks(record), 1);
    const hashes = records.map((record) =>
      [...record].map(([path, cell]) => `${path}:${cell.map(({ hash }) => hash)}`).sort(),
    );
    const payload = keyedHash(this.#key, hashes.join());
    const read = reader && keyedHash(this.#key, reader.readings.map(({ key, source }) => key + source).join());
    return {
      id: `${payload}-${read ?? 0}`,
      payload,
      at: this.#history.of(payload)?.at ?? at,
      records,
      rule: reader?.rule,
      readings: reader?.readings,
    };
  }

  /** Adds an entry of this node's own, and tells whether one that waits for a rule may now be settled. */
  #record(entry: Entry): boolean {
    this.#unsaved.add(entry);
    // An entry that cannot be saved now is saved with the next.
    this.#saveTimer ??= setTimeout(() => this.save().catch(() => {}), SYNC_MS).unref();
    return this.#add(entry);
  }

  #add(entry: Entry, open?: readonly Doubt[]): boolean {
    const later = this.#history.after(entry.payload).slice(0, FEW_WAITING);
    for (const dropped of this.#history.add(entry)) {
      this.#watch.forget(dropped);
      this.#unsaved.drop(dropped);
    }
    if (open) this.#watch.recall(entry, open);
    else this.#watch.see(entry, later);
    this.version++;
    this.#weighed = undefined;
    this.#latestReadings = entry.readings ?? this.#latestReadings;
    this.#glances = new WeakMap();
    this.#isAlert = this.#watch.isAlert();
    if (!entry.readings || this.waiting === 0 || this.waiting > FEW_WAITING) return false;
    const waiting = this.#history.entries.filter(({ readings, accepts }) => !readings && !accepts);
    return waiting.map((other) => this.#answers(entry, other)).includes(true);
  }

  /** Whether a delivered entry is news for one that waits: a source that it lacks has come again, or all goes on as before. */
  #answers({ readings = [], records }: Entry, waiting: Entry): boolean {
    const since = this.#since.get(waiting) ?? { sources: new Set<string>(), count: 0 };
    this.#since.set(waiting, since);
    const known = since.sources.size;
    for (const { source } of readings) {
      if (isFilled(records, source) && !isFilled(waiting.records, source)) since.sources.add(source);
    }
    return ++since.count === ORDINARY_PAYLOADS || since.sources.size > known;
  }

  async #read(): Promise<void> {
    const { store, keep } = this.#host;
    this.#key ||= await store.key();
    await this.#save();
    const [readAt, outdated] = [Date.now(), this.#outdated];
    const own = new Map(this.#history.entries.map((entry) => [entry.id, entry]));
    // A person's word is saved before its change is removed, so in this order none is missed.
    const changes = await store.changes(this.id);
    const { ids, entries } = await store.read(this.id, (id) => own.has(id));
    const stored = new Set(ids);
    for (const entry of own.values()) {
      if (stored.has(entry.id) || this.#unsaved.has(entry) || this.#history.of(entry.payload) !== entry) continue;
      this.#history.remove(entry);
      this.#watch.forget(entry);
      this.#weighed = undefined;
      this.#latest = undefined;
    }
    const open = this.version === 0 ? changes.map(({ doubt }) => doubt) : undefined;
    for (const entry of entries.sort((a, b) => a.at - b.at)) this.#add(entry, open);

    const wasStopped = (key: string): boolean => this.#told.get(key)?.state === 'stopped';
    const news = changes.filter(({ doubt }) => !wasStopped(doubt.reading.key));
    this.#told.clear();
    for (const { doubt, change } of changes) {
      const { key } = doubt.reading;
      const isAccepted = this.#history.entries.some(
        ({ accepts, at }) => accepts?.key === key && at > doubt.since && accepts.since >= doubt.since,
      );
      if (isAccepted) continue;
      this.#told.set(key, change);
      if (doubt.state === 'stopped') this.#watch.stop(doubt);
    }
    for (const { notice } of news) if (notice) await keep(notice);
    this.#isAlert = this.#watch.isAlert();
    if (outdated === this.#outdated) this.#readAt = readAt;
  }

  async #save(): Promise<void> {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = undefined;
    await this.#unsaved.flush((added, dropped) => this.#host.store.write(this.id, added, dropped));
  }

  /** Brings the stored changes in line with the doubts. A wait that has ended releases its payloads, and a stop is told once. */
  async #publish(endsWait: boolean): Promise<void> {
    const { store, place, wake } = this.#host;
    const doubts = new Map(this.#watch.doubts.map((doubt) => [doubt.reading.key, doubt]));
    const ended = [...this.#told].filter(([key, { state }]) => state === 'waiting' && !doubts.has(key));
    const begun = [...doubts.values()]
      .filter(({ reading, state }) => this.#told.get(reading.key)?.state !== state)
      .map((doubt) => ({ doubt, change: this.#changeOf(doubt) }));
    if (!endsWait && ended.length + begun.length === 0) return;

    await this.#save();
    const events: AuditEvent[] = [];
    for (const { doubt, change } of begun) {
      // Two fields that changed places are one change, and get one notice.
      const stops = [...this.#told.values()].filter(({ state }) => state === 'stopped');
      const isTold = [...stops, ...events.map(({ data }) => data)].some(({ message }) => message === change.message);
      const notice = doubt.state === 'stopped' && !isTold ? noticeOf(change) : undefined;
      if ((await store.putChange({ stream: this.id, change, doubt, notice })) && notice) events.push(notice);
    }
    for (const [key] of ended) await store.removeChange(this.#idOf(key), 'waiting');
    if (endsWait || ended.length > 0)
      events.push(engineEvent('dev.driftgate.evidence.gathered', place, this.#event ? { event: this.#event } : {}));
    if (events.length > 0) await wake(events);
    for (const { doubt, change } of begun) this.#told.set(doubt.reading.key, change);
    for (const [key] of ended) this.#told.delete(key);
  }

  #changeOf(doubt: Doubt): MeaningChange {
    const { reading, state, since } = doubt;
    const { rules, heldSince } = this.#watch.report(doubt);
    return {
      id: this.#idOf(reading.key),
      ...this.#host.place,
      ...(this.#event && { event: this.#event }),
      state,
      target: reading.target,
      source: reading.source,
      rules,
      since: new Date(since).toISOString(),
      stoppedAt: new Date(heldSince).toISOString(),
      ...accountOf(this.#watch, doubt),
    };
  }

  #idOf(key: string): string {
    return `chg_${digestOf([this.id, key]).slice(0, 20)}`;
  }
}

function noticeOf(change: MeaningChange): AuditEvent {
  const { id, event, rules, target, message, since, slipped } = change;
  const data = { change: id, rule: rules.at(-1) ?? null, target: redactPath(target), message, since, slipped };
  return engineEvent('dev.driftgate.value.drift', change, { ...data, ...(event && { event }) });
}
