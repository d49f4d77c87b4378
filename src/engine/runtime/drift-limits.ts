import type { Policy } from '../policy.js';
import type { Place } from '../rules/rule.js';
import { engineEvent } from '../rules/rule-events.js';
import type { EventLog } from './event-log.js';

/** Why a payload has no rule yet. */
export interface Delay {
  readonly reason: string;
  readonly retryAfterMs: number;
}

type Limit = 'newShapesPerMinute' | 'maxShapes' | 'synthesesPerMinute' | 'maxWaitingRules';

const MINUTE_MS = 60_000;
const ALERT_INTERVAL_MS = 15 * MINUTE_MS;

/** Bounds what a sender who makes up shapes can cause for one contract (SHIPRTCL 10.6). It counts per node. */
export class DriftLimits {
  readonly #policy: Policy;
  readonly #events: EventLog;
  readonly #newShapes = new Set<string>();
  #syntheses = 0;
  #minuteEnd = 0;
  #floodEnd = 0;
  #nextAlert = 0;

  constructor(policy: Policy, events: EventLog) {
    this.#policy = policy;
    this.#events = events;
  }

  /** Counts a shape that has no rule, and tells whether it is part of a flood. */
  isFlood(place: Place, fingerprint: string): boolean {
    const now = this.#now();
    const limit = this.#policy.newShapesPerMinute;
    if (this.#newShapes.size <= limit) this.#newShapes.add(place.scope + fingerprint);
    if (this.#newShapes.size > limit) {
      this.#floodEnd = this.#minuteEnd + MINUTE_MS;
      this.#alert(place, 'newShapesPerMinute', `More than ${limit} new shapes arrived within a minute.`);
    }
    return now < this.#floodEnd;
  }

  hasRoomForShape(place: Place, bound: number): boolean {
    if (bound < this.#policy.maxShapes) return true;
    this.#alert(place, 'maxShapes', `The scope has ${bound} shapes bound, and further ones are not remembered.`);
    return false;
  }

  /** Takes one synthesis from this minute's allowance. `waiting` counts the rules that the new one would wait beside. */
  startSynthesis(place: Place, waiting: number): Delay | undefined {
    const now = this.#now();
    const { maxWaitingRules, synthesesPerMinute } = this.#policy;
    if (waiting >= maxWaitingRules) {
      const reason = `${waiting} rules wait for review already. Activate or retire some, or raise maxWaitingRules.`;
      this.#alert(place, 'maxWaitingRules', reason);
      return { reason, retryAfterMs: MINUTE_MS };
    }
    if (this.#syntheses >= synthesesPerMinute) {
      const reason = `The limit of ${synthesesPerMinute} new rules a minute is reached (synthesesPerMinute).`;
      this.#alert(place, 'synthesesPerMinute', reason);
      return { reason, retryAfterMs: this.#minuteEnd - now };
    }
    this.#syntheses++;
    return undefined;
  }

  #now(): number {
    const now = Date.now();
    if (now >= this.#minuteEnd) {
      this.#minuteEnd = now + MINUTE_MS;
      this.#syntheses = 0;
      this.#newShapes.clear();
    }
    return now;
  }

  #alert(place: Place, limit: Limit, message: string): void {
    const now = Date.now();
    if (now < this.#nextAlert) return;
    this.#nextAlert = now + ALERT_INTERVAL_MS;
    this.#events.emit(engineEvent('dev.driftgate.shape.flood', place, { limit, message }));
  }
}
