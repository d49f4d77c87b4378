import type { Schema } from '../contract/contract.js';
import type { Field } from '../mapping/fields.js';
import type { Shape } from '../shape/shape.js';

/** All that leaves the engine's trust boundary (SHIPRTCL 8.2). */
export interface SynthesisRequest {
  /** The payload's shape, with `~redacted` for each key that may be data. */
  readonly skeleton: Shape;
  readonly schema: Schema;
  /** The fields that are settled, with only `to`, `from`, `cast` and `each`. */
  readonly resolved: readonly Field[];
  /** The targets that are still open, as shape paths in the output. */
  readonly unresolved: readonly string[];
}

/** Proposes fields for what repair and matching leave open. Its answer is not trusted. */
export interface Synthesizer {
  /** Recorded as the `model` of the rules that it has a hand in. */
  readonly name?: string;
  /** 30 seconds unless given. */
  readonly timeoutMs?: number;
  /** Gives an SML field list, or an object with one as `fields`. The signal aborts when the time is up. */
  synthesize(request: SynthesisRequest, signal: AbortSignal): unknown;
}

export const DEFAULT_TIMEOUT_MS = 30_000;
