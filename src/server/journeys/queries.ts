import { z } from 'zod';
import { millisecondsOf, timestampSchema } from '../../journeys/protocol.js';
import { STATUSES } from '../../journeys/summary.js';
import type { Problem } from '../../json/error.js';
import { Refusal } from '../http/refusal.js';

const DEFAULT_PAGE_SIZE = 25;
const MAX_PAGE_SIZE = 100;
const MAX_CLOCK_SKEW_MS = 60_000;

const time = timestampSchema.transform(millisecondsOf);
const since = time.refine((ms) => ms <= Date.now() + MAX_CLOCK_SKEW_MS, 'must not be in the future');

export const noQuery = z.object({});

export const dryRunQuery = z.object({ dryRun: z.enum(['true', 'false']).optional() });

export const pageQuery = z.object({
  limit: z
    .string()
    .regex(/^0*[1-9]\d*$/, 'must be a whole number from 1')
    .transform((limit) => Math.min(Number(limit), MAX_PAGE_SIZE))
    .default(DEFAULT_PAGE_SIZE),
  cursor: z.string().optional(),
});

const windowQuery = pageQuery
  .extend({ since: since.optional(), until: time.optional(), environment: z.string().optional() })
  .refine(({ since = -Infinity, until = Infinity }) => !(until <= since), {
    path: ['until'],
    message: 'must be later than since',
  });

export const listQuery = windowQuery.safeExtend({
  since,
  status: z.enum(STATUSES).optional(),
  service: z.string().optional(),
  entityType: z.string().optional(),
  q: z.string().trim().min(2).max(200).optional().describe('A part of the label or of a displayable alias.'),
});

export const searchQuery = windowQuery.safeExtend({
  q: z.string().trim().min(1).describe('An entity id, an alias, or a journey, trace, span, message or correlation id.'),
});

/** Reads a query string. A name that is unknown or repeated is refused, so that a typing mistake is never ignored. */
export function parseQuery<Schema extends z.ZodObject>(schema: Schema, query: unknown): z.output<Schema> {
  const given = Object.entries(query as Record<string, string | string[]>);
  const problems = given.flatMap(([path, value]) => {
    if (!Object.hasOwn(schema.shape, path)) return { path, message: 'is not a parameter of this route' };
    if (Array.isArray(value)) return { path, message: 'is given more than once' };
    return value.includes('\0') ? { path, message: 'holds a NUL' } : [];
  });
  if (problems.length > 0) throw invalidQuery(problems);

  // A form sends its empty fields too. An empty `dryRun` must not be taken for a wish to store.
  const filled = given.filter(([name, value]) => name === 'dryRun' || String(value).trim() !== '');
  const parsed = schema.safeParse(Object.fromEntries(filled));
  if (parsed.success) return parsed.data;
  throw invalidQuery(parsed.error.issues.map(({ path, message }) => ({ path: path.join('.'), message })));
}

function invalidQuery(details: Problem[]): Refusal {
  const names = details.map(({ path }) => path).join(', ');
  return new Refusal(400, 'invalid_query', `The query is not valid. Check: ${names}.`, { details });
}
