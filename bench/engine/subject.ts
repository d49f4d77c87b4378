import { readFileSync } from 'node:fs';
import type { z } from 'zod';

/** A payload, and its mapping as each of the engine's peers would have it. */
export interface Subject<Input> {
  /** Names its contract and its fields in bench/inputs/. */
  readonly name: string;
  readonly payload: Input;
  /** The hand-written adapter, which checks nothing. */
  copy(input: Input): unknown;
  /** Checks what the adapter reads. */
  readonly schema: z.ZodType<Input>;
  /** The mapping in JSONata. */
  readonly expression: string;
}

export function readInput<Document>(file: string): Document {
  return JSON.parse(readFileSync(new URL(`../inputs/${file}`, import.meta.url), 'utf8'));
}
