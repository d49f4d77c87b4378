import { expect, test } from 'vitest';
import { nextStep } from './retry.js';

const waitAfter = (retryAfter) => nextStep({ error: 'throttled', retryAfter }, 0, [1000]).retryAfterMs;

test('a wait is the scheduled one, and up to a fifth more', () => {
  const waits = Array.from({ length: 200 }, () => waitAfter(undefined));
  expect(Math.min(...waits)).toBeGreaterThanOrEqual(1000);
  expect(Math.max(...waits)).toBeLessThanOrEqual(1200);
  expect(new Set(waits).size).toBeGreaterThan(20);
});

test('Retry-After is read as seconds or as a date, up to a day', () => {
  expect(waitAfter('120')).toBe(120_000);
  expect(waitAfter(new Date(Date.now() + 3_600_000).toUTCString()) / 3_600_000).toBeCloseTo(1, 1);
  expect(waitAfter('9'.repeat(400))).toBe(86_400_000);
});

test.each(['0', '-5', 'soon', '', 'Thu, 01 Jan 1970 00:00:00 GMT'])('Retry-After %j leaves the schedule', (header) => {
  expect(waitAfter(header)).toSatisfy((ms) => ms >= 1000 && ms <= 1200);
});

test('a refusal and the end of the schedule both end in quarantine', () => {
  expect(nextStep({ error: 'refused' }, 0, [1000])).toEqual({ status: 'quarantined', failures: 1 });
  expect(nextStep({ error: 'timeout' }, 1, [1000])).toEqual({ status: 'quarantined', failures: 2 });
});
