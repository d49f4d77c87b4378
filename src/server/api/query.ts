// The kinds of value that several routes take.
import { z } from 'zod';
import { parseDuration } from '../../gateway/duration.js';

export const word = z.string().regex(/^\P{Cc}{1,256}$/u, 'must be 1 to 256 characters');

const absoluteTime = z.union([z.iso.datetime({ offset: true }), z.iso.date()]);

/** A time or an age. It gives Unix milliseconds. */
export const time = z
  .string()
  .refine(
    (text) => parseDuration(text) !== undefined || absoluteTime.safeParse(text).success,
    'must be a time such as 2026-03-01T10:00:00Z, or an age such as 2h',
  )
  .transform((text) => {
    const age = parseDuration(text);
    return age === undefined ? Date.parse(text) : Date.now() - age;
  });
