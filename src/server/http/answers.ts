import { z } from 'zod';
import { errorBody } from './refusal.js';

const DEFAULT_PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 1000;

/** The query members of every list under `/api`. */
export const paging = {
  limit: z.coerce
    .number()
    .int()
    .min(1)
    .default(DEFAULT_PAGE_SIZE)
    .transform((limit) => Math.min(limit, MAX_PAGE_SIZE)),
  cursor: z
    .string()
    .regex(/^[\w.-]{1,200}$/, 'must be the nextCursor of an earlier page')
    .optional(),
};

type Answers = { 200: z.ZodType; '4xx': typeof errorBody };

/** The response schemas of a route that answers `{ data }`. */
export function answers(data: z.ZodType): Answers {
  return { 200: z.object({ data }), '4xx': errorBody };
}

/** The response schemas of a route that answers `{ data: { items, nextCursor } }`. */
export function answersPage(item: z.ZodType): Answers {
  return answers(z.object({ items: z.array(item), nextCursor: z.string().nullable() }));
}
