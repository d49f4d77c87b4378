import { MAX_STRING_LENGTH } from './limits.js';

/** The text without the two things that PostgreSQL refuses: a NUL is removed, a lone surrogate becomes U+FFFD. */
export function storableText(text: string): string {
  return (text.includes('\0') ? text.replaceAll('\0', '') : text).toWellFormed();
}

export function firstCodePoints(text: string, count: number): string {
  if (text.length <= count) return text;
  return Array.from(text.slice(0, 2 * count))
    .slice(0, count)
    .join('');
}

export function fitsCodePoints(text: string, max: number): boolean {
  return firstCodePoints(text, max).length === text.length;
}

/** Whether the value will do for a required field: 1 to `max` code points, not all of them NUL. */
export function isText(value: unknown, max: number): value is string {
  return typeof value === 'string' && storableText(value) !== '' && fitsCodePoints(value, max);
}

/** The text, or its start and the ending, in at most `max` code points. */
export function shorten(text: string, max: number, ending: string): string {
  return fitsCodePoints(text, max) ? text : firstCodePoints(text, max - ending.length) + ending;
}

/** Cuts a string that is over the limit to exactly the limit, its marker included. */
export function cutString(text: string): { text: string; removed: number } {
  // The line break keeps a header block recognisable, so the server still redacts its lines.
  const lineBreak = text.includes('\r\n') ? '\r\n' : '';
  let removed = text.length - MAX_STRING_LENGTH;
  for (;;) {
    const marker = `${lineBreak}[TRUNCATED: ${removed} characters removed]`;
    const kept = MAX_STRING_LENGTH - marker.length;
    if (kept + removed === text.length) return { text: text.slice(0, kept).toWellFormed() + marker, removed };
    removed = text.length - kept;
  }
}

export function wasCut(text: string): boolean {
  return text.endsWith(' characters removed]') && /\[TRUNCATED: \d+ characters removed\]$/.test(text);
}
