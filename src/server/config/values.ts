// The kinds of value that the configuration uses in several places.
import { z } from 'zod';
import { durationSchema } from '../../gateway/duration.js';
import { isPointer } from '../../json/pointer.js';

const BYTE_UNITS = { b: 1, kb: 1000, kib: 1024, mb: 1000 ** 2, mib: 1024 ** 2 } as const;
const LARGEST_BYTE_SIZE = 256 * BYTE_UNITS.mib;

/** Headers that describe one connection or one body, and those that Driftgate writes itself. */
const RESERVED_HEADER =
  /^(?:host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|content-(?:length|encoding)|webhook-(?:id|timestamp|signature)|driftgate-.*|shiprtcl-.*)$/;

export const name = z.string().regex(/^[A-Za-z0-9][\w.-]{0,63}$/, 'must be a name of letters, digits, dots, _ and -');

export const pointer = z.string().refine(isPointer, 'must be a JSON Pointer, such as /customer/id');

export const positiveDuration = durationSchema.refine((ms) => ms > 0, 'must be longer than zero');

export const httpUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL', abort: true })
  .refine((url) => !new URL(url).username && !new URL(url).password, 'must hold no credentials: put them in headers');

export const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'must be the name of a header')
  .toLowerCase()
  .refine((header) => !RESERVED_HEADER.test(header), 'is a header that Driftgate or the connection sets');

export const fixedHeaders = z
  .record(
    headerName,
    z.union([z.string().regex(/^[\t -~]*$/, 'must be one line of ASCII'), z.number().transform(String)]),
  )
  .default({});

/** A number of bytes, or a size such as `25MiB`. */
export const byteSize = z.preprocess(
  (given) => {
    const [, amount, unit = 'b'] = /^(\d+) ?(b|[km]i?b)?$/.exec(String(given).toLowerCase()) ?? [];
    return amount === undefined ? given : Number(amount) * BYTE_UNITS[unit as keyof typeof BYTE_UNITS];
  },
  z.int('must be a size such as 25MiB').min(1).max(LARGEST_BYTE_SIZE, 'must be at most 256MiB'),
);

/** A whole number. It may come as text, as every value from the environment does. */
export function integer(min: number, max: number): z.ZodType<number> {
  const read = (given: unknown): unknown => (typeof given === 'string' && /^\d+$/.test(given) ? Number(given) : given);
  return z.preprocess(read, z.int('must be a whole number').min(min).max(max));
}

/** A list, in whose place one item may stand. */
export function listOf<Item extends z.ZodType>(item: Item, least = 0): z.ZodType<z.output<Item>[]> {
  const list = z.array(item).min(least, 'is required: name at least one');
  return z.preprocess((given) => (given === undefined || given === null ? [] : [given].flat()), list);
}
