import { z } from 'zod';
import { getOwn, isJsonObject, type Json } from '../json/json.js';
import { anyJson } from './protocol.js';

const MAX_CHANGES = 500;

const changeSchema = z.discriminatedUnion('kind', [
  z.object({ path: z.string(), kind: z.literal('added'), after: anyJson }),
  z.object({ path: z.string(), kind: z.literal('removed'), before: anyJson }),
  z.object({ path: z.string(), kind: z.literal('changed'), before: anyJson, after: anyJson }),
]);

export const payloadDiffSchema = z.object({ changes: z.array(changeSchema), truncated: z.boolean() });

export type Change = z.output<typeof changeSchema>;

/** What a step changed, depth first. Arrays compare by index. Stored payloads are never deep enough to need a limit. */
export function diffPayloads(input: Json, output: Json): z.output<typeof payloadDiffSchema> {
  const changes: Change[] = [];

  function compare(path: string, before: Json | undefined, after: Json | undefined): void {
    if (before === after || changes.length === MAX_CHANGES) return;
    if (before === undefined) changes.push({ path, kind: 'added', after: after as Json });
    else if (after === undefined) changes.push({ path, kind: 'removed', before });
    else if (Array.isArray(before) && Array.isArray(after)) {
      const length = Math.max(before.length, after.length);
      for (let index = 0; index < length; index++) compare(`${path}[${index}]`, before[index], after[index]);
    } else if (isJsonObject(before) && isJsonObject(after)) {
      for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
        compare(path === '' ? key : `${path}.${key}`, getOwn(before, key), getOwn(after, key));
      }
    } else changes.push({ path, kind: 'changed', before, after });
  }

  compare('', input, output);
  return { changes, truncated: changes.length === MAX_CHANGES };
}
