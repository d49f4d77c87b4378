import { createHash } from 'node:crypto';
import { request } from 'undici';
import { type AuditEvent, auditEvent } from '../../engine/events.js';
import { DriftgateError, describeError } from '../../json/error.js';
import type { Log } from '../context.js';
import type { GatewayStore } from '../store.js';
import { Pump } from '../work/pump.js';
import { asCloudEvent, asSlackText, type Notice, shortType } from './notice.js';

export interface Channel {
  readonly url: string;
  readonly format: 'cloudevents' | 'slack';
  /** Short event types, such as `drift.detected`. */
  readonly events: readonly string[];
  /** The least time between two posts on one type and subject, across all nodes. */
  readonly every: number;
  /** The time after which payloads that are still held are posted again. */
  readonly remind: number;
  readonly headers: Readonly<Record<string, string>>;
}

type Gathered = Omit<Notice, 'link'>;

const HELD = 'org.shiprtcl.payload.held';
const DOWN = 'dev.driftgate.destination.down';
const UP = 'dev.driftgate.destination.up';
const OPPOSITES = new Map([
  [DOWN, UP],
  [UP, DOWN],
]);
const LONGEST_LOOK_AT_HOLDS_MS = 60_000;
const LONGEST_SETTLE_MS = 60_000;
const POST_TIMEOUT_MS = 10_000;

/** Tells people of chosen audit events. Events of one kind are gathered into one post, so a flood is a count. */
export class Notifier {
  readonly #channel: Channel;
  readonly #store: GatewayStore;
  readonly #consoleUrl: () => string;
  readonly #pump: Pump;
  readonly #name: string;
  readonly #gathered = new Map<string, Gathered>();
  /** By subject, the holds whose turn has come. An event is raised before its message is settled, so they may wait. */
  readonly #untoldHolds = new Map<string, { event: AuditEvent; until: number }>();
  readonly #stopped = new AbortController();
  #lookedAtHoldsAt = 0;

  constructor(channel: Channel, store: GatewayStore, consoleUrl: () => string, log: Log) {
    this.#channel = channel;
    this.#store = store;
    this.#consoleUrl = consoleUrl;
    // A Slack URL is a secret, so it is neither stored nor logged.
    this.#name = createHash('sha256').update(`${channel.format} ${channel.url}`).digest('hex').slice(0, 16);
    const onError = (error: unknown): void =>
      log.warn({ cause: describeError(error) }, 'a notification was not posted');
    this.#pump = new Pump(() => this.#step(), onError);
  }

  start(): void {
    this.#pump.start();
  }

  stop(): Promise<void> {
    this.#stopped.abort();
    return this.#pump.stop();
  }

  see(event: AuditEvent): void {
    // Of a destination that comes and goes, the last word must be its present state.
    const opposite = OPPOSITES.get(event.type);
    if (opposite) this.#gathered.delete(keyOf({ ...event, type: opposite }));
    if (this.#channel.events.includes(shortType(event.type))) this.#gather({ event, count: 1, since: Date.now() });
  }

  #gather({ event, count, since }: Gathered): void {
    const earlier = this.#gathered.get(keyOf(event));
    this.#gathered.set(keyOf(event), {
      event,
      count: count + (earlier?.count ?? 0),
      since: Math.min(since, earlier?.since ?? since),
    });
  }

  async #step(): Promise<boolean> {
    for (const [key, { event }] of [...this.#gathered]) {
      if (!(await this.#takeTurn(event, this.#channel.every))) continue;
      const gathered = this.#gathered.get(key);
      this.#gathered.delete(key);
      if (event.type === HELD) this.#untoldHolds.set(event.subject, { event, until: Date.now() + LONGEST_SETTLE_MS });
      else if (gathered) await this.#post(gathered);
    }
    if (this.#channel.events.includes(shortType(HELD))) await this.#tellOfHolds();
    return false;
  }

  /** A hold is told as it stands in the store, over all nodes. One that was released meanwhile is no news. */
  async #tellOfHolds(): Promise<void> {
    const { remind } = this.#channel;
    const remindersDue = Date.now() - this.#lookedAtHoldsAt >= Math.min(remind, LONGEST_LOOK_AT_HOLDS_MS);
    if (!remindersDue && this.#untoldHolds.size === 0) return;
    if (remindersDue) this.#lookedAtHoldsAt = Date.now();

    for (const hold of await this.#holds()) {
      const untold = this.#untoldHolds.get(hold.event.subject);
      this.#untoldHolds.delete(hold.event.subject);
      if (untold) await this.#post({ ...hold, event: untold.event });
      else if (remindersDue && (await this.#takeTurn(hold.event, remind))) await this.#post(hold);
    }
    for (const [subject, { until }] of this.#untoldHolds) {
      if (until < Date.now()) this.#untoldHolds.delete(subject);
    }
  }

  #takeTurn(event: AuditEvent, gapMs: number): Promise<boolean> {
    return this.#store.takeTurn(`notify ${this.#name} ${keyOf(event)}`, gapMs);
  }

  async #holds(): Promise<Gathered[]> {
    const byContract = new Map<string, Gathered>();
    for (const { status, contract, source, rule, count, oldestAt } of await this.#store.reports.waiting()) {
      if (status !== 'held') continue;
      const subject = contract ?? source;
      const oldest = byContract.get(subject) ?? {
        event: auditEvent(HELD, subject, { rule }),
        count: 0,
        since: oldestAt,
      };
      byContract.set(subject, { ...oldest, count: oldest.count + count });
    }
    return [...byContract.values()];
  }

  async #post(gathered: Gathered): Promise<void> {
    const { url, format, headers } = this.#channel;
    const notice = { ...gathered, link: this.#consoleUrl() + pageOf(gathered.event) };
    const { contentType, body } = format === 'slack' ? asSlackText(notice) : asCloudEvent(notice);
    try {
      const signal = AbortSignal.any([this.#stopped.signal, AbortSignal.timeout(POST_TIMEOUT_MS)]);
      const answer = await request(url, {
        method: 'POST',
        headers: { 'content-type': contentType, ...headers },
        body,
        signal,
      });
      await answer.body.dump();
      if (answer.statusCode >= 300)
        throw new DriftgateError('notify_refused', `The URL answered ${answer.statusCode}.`);
    } catch (error) {
      this.#gather(gathered);
      throw error;
    }
  }
}

function keyOf({ type, subject }: AuditEvent): string {
  return `${type} ${subject}`;
}

/** The console's page on which a person acts on the event. */
function pageOf({ type, data }: AuditEvent): string {
  if (/\.(?:exhausted|quarantined|failed)$/.test(type)) return '/messages?status=quarantined';
  if (typeof data.file === 'string') return `/messages/${data.file}`;
  if (typeof data.rule === 'string') return `/review/${encodeURIComponent(data.rule)}`;
  return type.includes('.destination.') ? '/' : '/review';
}
