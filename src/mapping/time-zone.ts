import { Refusal } from './error.js';

/** The milliseconds by which a zone's clocks are ahead of UTC at an instant. */
export type Zone = (instant: number) => number;

const DAY = 86_400_000;
const MAX_REMEMBERED_DAYS = 4096;
const OFFSET = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d)(?::([0-5]\d))?)?$/;

/** Opens `UTC`, an offset such as `+05:30`, or an IANA zone. */
export function openZone(name: string): Zone {
  if (/^(?:Z|UTC)$/i.test(name)) return () => 0;
  if (!/^[+-]/.test(name)) return ianaZone(name);
  const offset = readOffset(name);
  return () => offset;
}

function readOffset(text: string): number {
  const [, sign, hours, minutes = 0, seconds = 0] = OFFSET.exec(text) ?? [];
  if (!sign) throw new Refusal('has an offset from UTC that does not exist');
  return (sign === '-' ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

function ianaZone(name: string): Zone {
  const format = offsetFormat(name);
  const lookUp: Zone = (instant) => readOffset(format.format(instant).split('GMT')[1] || '+00');
  // Intl is slow, and on nearly every day the offset is the same from start to end.
  const offsetsByDay = new Map<number, number>();
  const atStartOf = (day: number): number => {
    if (offsetsByDay.size > MAX_REMEMBERED_DAYS) offsetsByDay.clear();
    const offset = offsetsByDay.get(day) ?? lookUp(day * DAY);
    offsetsByDay.set(day, offset);
    return offset;
  };
  return (instant) => {
    const day = Math.floor(instant / DAY);
    const offset = atStartOf(day);
    return offset === atStartOf(day + 1) ? offset : lookUp(instant);
  };
}

function offsetFormat(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    throw new Refusal('has an unknown "zone": use an IANA name such as "Europe/Berlin", or an offset such as "+01:00"');
  }
}

/** Year, month, day, hour, minute, second and millisecond, as the instant at which a clock in UTC shows them. */
export function fromWallClock(parts: readonly number[]): number {
  const [year = 0, month = 1, day = 1, hour = 0, minute = 0, second = 0, millisecond = 0] = parts;
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  date.setUTCHours(hour, minute, second, millisecond);
  const exists = toWallClock(date.getTime()).every((part, index) => part === (parts[index] ?? part));
  if (!exists) throw new Refusal('is a date or time that does not exist');
  return date.getTime();
}

export function toWallClock(instant: number): number[] {
  const date = new Date(instant);
  const day = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()];
  return [...day, date.getUTCHours(), date.getUTCMinutes(), date.getUTCSeconds(), date.getUTCMilliseconds()];
}

/** The one instant at which the zone's clocks show this time. */
export function instantAt(wallClock: number, zone: Zone): number {
  const offsets = new Set([zone(wallClock - DAY), zone(wallClock + DAY)]);
  const [offset, rival] = [...offsets].filter((candidate) => zone(wallClock - candidate) === candidate);
  if (offset === undefined) throw new Refusal('is a time that the zone skips when its clocks go forward');
  if (rival !== undefined) throw new Refusal('is a time that occurs twice in the zone, when its clocks go back');
  return wallClock - offset;
}
