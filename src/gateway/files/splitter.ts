import type { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type AuditEvent, auditEvent } from '../../engine/events.js';
import { MEDIA_TYPES } from '../../formats/media-type.js';
import { describeError } from '../../json/error.js';
import { rowId } from '../ids.js';
import { type Content, type Envelope, PRIORITY, type Verdict } from '../message.js';
import type { Interventions } from '../messages/interventions.js';
import { HELD } from '../notify/situation.js';
import { type Source, sourceOf } from '../route.js';
import { postponement } from '../stages/translate.js';
import type { Translator } from '../stages/translator.js';
import type { GatewayStore, Job, Lease, NewRow, Settlement } from '../store.js';
import type { Log, Steps } from '../work/shared.js';
import { loadByHand, loadFamily, type Recent, type Relation, relate } from './corrections.js';
import { type Examination, type Examiner, examine } from './examine.js';
import { siftByKey } from './keys.js';
import { packMarks } from './marks.js';
import type { Reader, Readers } from './readers.js';
import type { Batch, ReadRow } from './reading.js';
import type { FileRecord } from './store.js';
import { Turns } from './turns.js';

/** A webhook that comes while a batch is at work waits for it, so batches are small while webhooks are coming. */
const ROWS_PER_BATCH = { alone: 250, shared: 16 };
const SENDERS_GONE_MS = 10_000;
/** Under a flood some webhook is always waiting, and the file must still move. */
const LONGEST_GIVING_WAY_MS = 25;
const FIRST_RUN = { replays: 0, runs: 0, postponed: 0, strikes: 0 };
const ACTOR = 'driftgate';
const FILES_LOOKED_AT = 50;
const MAX_GUARDS = 1000;
const IDS_PER_DISCARD = 500;
const PRUNE_EVERY_MS = 86_400_000;

type RowTaker = Pick<Translator, 'offer' | 'take' | 'wake'>;

export interface SplitterParts {
  readonly sources: ReadonlyMap<string, Source>;
  readonly engine: Examiner['engine'];
  readonly store: GatewayStore;
  readonly log: Log;
  /** Resolves when no webhook waits for its answer. */
  answered(): Promise<void>;
  readonly interventions: Pick<Interventions, 'discard' | 'replay'>;
  readonly steps: EventEmitter<Steps>;
}

/** Turns files into rows, beside the translation of everything else. A file that is cut off goes on where it was. */
export class Splitter {
  readonly #parts: SplitterParts;
  readonly #readers: Readers;
  readonly #turns: Turns;
  #senderSeenAt = -Infinity;

  constructor(parts: SplitterParts, readers: Readers) {
    this.#parts = parts;
    this.#readers = readers;
    this.#turns = new Turns(parts.store.inbox, parts.store.files, parts.log);
    parts.steps.on('received', (source) => {
      if (!parts.sources.get(source)?.rows) this.#senderSeenAt = performance.now();
    });
  }

  /** Runs `work` when the claimed file's turn has come. */
  enqueue(file: Job, lease: Lease, work: () => Promise<void>): void {
    this.#turns.add(file, lease, work);
  }

  async split(job: Job, content: Content, lease: Lease, taker: RowTaker): Promise<Settlement> {
    const later: Settlement = { id: job.id, status: 'received', retryAfterMs: 0 };
    try {
      return (await this.#readers.use((reader) => this.#split(reader, job, content, lease, taker))) ?? later;
    } catch (error) {
      if (this.#turns.stopped) return later;
      throw error;
    }
  }

  async stop(): Promise<void> {
    await Promise.all([this.#turns.stop(), this.#readers.stop()]);
  }

  /** Gives nothing when it had to leave off. */
  async #split(
    reader: Reader,
    job: Job,
    content: Content,
    lease: Lease,
    taker: RowTaker,
  ): Promise<Settlement | undefined> {
    const { sources, engine, store } = this.#parts;
    const source = sourceOf(sources, job.source);
    const examined = await examine({ engine, files: store.files, secret: store.secret }, reader, source, job, content);
    const { verdict, retryAfterMs, events } = examined;
    if (verdict.status !== 'split') return stopped(job, verdict, events, retryAfterMs);

    const isKeyed = source.key !== undefined || Boolean(source.importContract?.plan.uniqueKey.length);
    const recent = (await store.files.recent(job.source, FILES_LOOKED_AT)).filter(({ id }) => id !== job.id);
    const guards = recent.flatMap(
      (file) => (file.id < job.id && file.refused >= (verdict.rows ?? 0) && file.guards) || [],
    );
    if (guards.length > 0) await reader('unguard', guards);
    const { repeats, ...begun } = await this.#begin(reader, job, examined, recent, isKeyed);
    let record: FileRecord = begun;
    if (record.line === 0) await store.files.save(record);
    if (record.isAsking) {
      return stopped(job, { ...verdict, status: 'held', rule: undefined, errors: [question(record, repeats)] }, events);
    }

    const { corrects, family, isReturned } = record;
    let replaced = new Map<string, number[]>();
    if (corrects !== undefined) {
      const earlier = await loadFamily(store.files, family, job.id);
      const byHand = await loadByHand(store.files, recent, record);
      replaced = await reader('correct', earlier, byHand, isReturned ? corrects : undefined);
    }
    await reader('start', { after: record.line, isKeyed });
    for (let isLast = false; !isLast; ) {
      const isShared = performance.now() - this.#senderSeenAt < SENDERS_GONE_MS;
      const [batch, isLeased] = await Promise.all([
        reader('next', ROWS_PER_BATCH[isShared ? 'shared' : 'alone']),
        store.files.isLeased(job.id, lease.token),
      ]);
      if (this.#turns.stopped || !isLeased) return undefined;
      record = await this.#store(job, content.envelope, record, batch, isKeyed, taker);
      isLast = batch.isLast;
    }
    const ids = [...replaced].flatMap(([file, lines]) => lines.map((line) => rowId(file, line)));
    await this.#replace(ids, job.id);
    void this.#pruneNowAndThen();
    return { id: job.id, ...verdict, events };
  }

  /** The record of a reading that was cut off, or else of a new one. What a file corrects is settled only once. */
  async #begin(
    reader: Reader,
    job: Job,
    examined: Examination,
    recent: Recent,
    isKeyed: boolean,
  ): Promise<FileRecord & Relation> {
    const { id, source, receivedAt, replays } = job;
    const stored = await this.#parts.store.files.get(id);
    if (stored && !stored.isAsking && stored.replays === replays) return stored;
    const rows = examined.verdict.rows ?? 0;
    const counts = { rows, line: 0, read: 0, unchanged: 0, refused: 0, guards: [] };
    const start = { id, source, receivedAt, replays, isReturned: false, ...counts };
    const alone = { ...start, family: id, isAsking: false };
    if (stored?.answer === 'new') return { ...alone, answer: 'new' };
    if (stored && (!stored.isAsking || stored.answer))
      return { ...stored, ...start, isReturned: stored.isReturned, isAsking: false };

    const { files, archive } = this.#parts.store;
    const first = examined.returned?.file;
    if (first !== undefined && (await archive.count({ ids: [first], source })) > 0) {
      return { ...alone, family: (await files.get(first))?.family ?? first, corrects: first, isReturned: true };
    }
    // A file that 0.1 split has rows and no record.
    if (replays > 0 && (await archive.list({ file: id, limit: 1 })).items.length > 0) return alone;
    const relation = await relate(files, reader, recent, job, rows);
    // Keys say which rows are new, so there is nothing to ask.
    return isKeyed && relation.isAsking ? alone : { ...start, ...relation };
  }

  /** Stores a batch, and waits for its translation. The rows are handed over in memory, and never read back. */
  async #store(
    job: Job,
    envelope: Envelope,
    before: FileRecord,
    batch: Batch,
    isKeyed: boolean,
    taker: RowTaker,
  ): Promise<FileRecord> {
    const { inbox, files } = this.#parts.store;
    const ofRows = { ...envelope, mediaType: MEDIA_TYPES.json };
    const read = batch.rows.map((row) => Object.assign(row, { id: rowId(job.id, row.line) }));
    const { rows, entries, replaced } = isKeyed
      ? siftByKey(read, await files.keys(read.map(({ key = '' }) => key)))
      : { rows: read, entries: [], replaced: [] };
    await this.#replace(replaced, job.id);
    const record = {
      ...before,
      line: batch.line,
      read: before.read + read.length + batch.repeats,
      unchanged: before.unchanged + read.length - rows.length + batch.repeats,
      refused: before.refused + rows.filter(({ isRefused }) => isRefused).length,
      guards: [...new Set([before.guards ?? [], ...rows.map(({ guards = [] }) => guards)].flat())].slice(0, MAX_GUARDS),
    };
    const messages = rows.map((row) => messageOf(row, job, ofRows));
    const progress = { record, marks: packMarks(rows), keys: entries };

    await this.#giveWay();
    const offer = taker.offer();
    const lease = offer.count > 0 ? offer.lease : undefined;
    const { added, epoch } = await inbox.addRows(messages, { progress, again: job.replays > 0, lease });
    const handed = lease ? messages.filter(({ id }) => added.has(id)) : [];
    if (handed.length < messages.length) taker.wake();
    await this.#giveWay();
    await Promise.all(
      handed.map(({ content, ...row }) =>
        taker.take({ job: Object.assign(row, FIRST_RUN), material: { content }, epoch }),
      ),
    );
    return record;
  }

  /** Each step of a batch starts only when the webhooks that are waiting have been answered. */
  async #giveWay(): Promise<void> {
    await Promise.race([this.#parts.answered(), sleep(LONGEST_GIVING_WAY_MS)]);
  }

  async #replace(ids: readonly string[], by: string): Promise<void> {
    for (let at = 0; at < ids.length; at += IDS_PER_DISCARD) {
      await this.#parts.interventions.discard(
        { ids: ids.slice(at, at + IDS_PER_DISCARD) },
        `The file ${by} has replaced this row.`,
        ACTOR,
      );
    }
  }

  async #pruneNowAndThen(): Promise<void> {
    const { store, log } = this.#parts;
    try {
      if (await store.takeTurn('prune-files', PRUNE_EVERY_MS)) await store.files.prune();
    } catch (error) {
      log.warn({ cause: describeError(error) }, 'the records of old files were not removed');
    }
  }
}

/** A file that is held with no rule has had no event from the engine, and a person must still hear of it. */
function stopped(job: Job, verdict: Verdict, given: readonly AuditEvent[] = [], retryAfterMs?: number): Settlement {
  const { status, rule, contract } = verdict;
  const isOwnHold = status === 'held' && rule === undefined && retryAfterMs === undefined;
  const held = isOwnHold ? [auditEvent(HELD, contract ?? job.source, { rule: null, message: job.id })] : [];
  return { id: job.id, ...verdict, events: [...given, ...held], retryAfterMs: postponement(job, retryAfterMs) };
}

function messageOf(row: ReadRow & { id: string; supersedes?: string }, file: Job, envelope: Envelope): NewRow {
  const { id, line, cells, supersedes } = row;
  const { source, receivedAt, id: parent } = file;
  const content = {
    envelope: { row: { supersedes, ...row.envelope }, ...envelope },
    body: Buffer.from(cells),
  };
  return { id, source, receivedAt, kind: 'row', priority: PRIORITY.bulk, parent, line, content };
}

function question({ id, corrects, rows }: FileRecord, repeats = 0): { path: string; message: string } {
  const [some, all] = [repeats, rows].map((count) => count.toLocaleString('en'));
  const message =
    `${some} of its ${all} rows went out with the file ${corrects}, and it is unclear whether it corrects that file. ` +
    `Say so on the file's page, or run: driftgate files decide ${id} correction (or: new)`;
  return { path: '', message };
}
