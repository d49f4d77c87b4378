import { LRUCache } from 'lru-cache';
import { Refusal } from './refusal.js';

const FAILURES = 5;
const WITHIN_MS = 60_000;
const LOCK_MS = 300_000;

/** Locks an address out for five minutes after five bad credentials in one. */
export class Throttle {
  readonly #addresses = new LRUCache<string, { failures: number[]; lockedUntil: number }>({ max: 50_000 });

  check(address: string): void {
    const seconds = Math.ceil(((this.#addresses.get(address)?.lockedUntil ?? 0) - Date.now()) / 1000);
    if (seconds <= 0) return;
    throw new Refusal(429, 'too_many_attempts', `Too many bad credentials came from this address. Wait ${seconds} s.`, {
      headers: { 'retry-after': String(seconds) },
    });
  }

  fail(address: string): void {
    const now = Date.now();
    const failures = [...(this.#addresses.get(address)?.failures ?? []), now].filter((at) => at > now - WITHIN_MS);
    this.#addresses.set(address, { failures, lockedUntil: failures.length >= FAILURES ? now + LOCK_MS : 0 });
  }
}
