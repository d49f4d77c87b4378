import { z } from 'zod';

const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
const DURATION = /^(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h|d)$/;
const HINT = 'must be a duration with its unit, such as 250ms, 5s, 30m, 2h or 7d';

/** The milliseconds in a duration such as `5s`, or `undefined` when the text is none. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = DURATION.exec(text) ?? [];
  return unit === undefined ? undefined : Math.round(Number(amount) * UNITS[unit as keyof typeof UNITS]);
}

/** A duration in the configuration. It gives milliseconds. */
export const durationSchema = z
  .string({ error: HINT })
  .regex(DURATION, HINT)
  .transform((text) => parseDuration(text) ?? 0);

/** A duration for people, in its largest whole unit. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => ms >= size) ?? ['ms', 1];
  return `${Math.floor(ms / size)}${unit}`;
}
