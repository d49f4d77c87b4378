import { isJsonObject, type Json } from '../json/json.js';
import { MAX_STRING_LENGTH } from './limits.js';
import type { Redactor } from './redact.js';
import { type Excess, toStorable } from './storable.js';
import { cutString } from './text.js';

export type Omission = Excess | 'unserialisable' | 'projection_failed';

export interface Cuts {
  strings: number;
  charactersRemoved: number;
}

/** A copy of an input, an output or metadata, or why there is none. It is empty if there was nothing to copy. */
export interface Captured {
  readonly value?: Json;
  readonly cuts?: Cuts;
  readonly omitted?: Omission;
  /** What the host's code threw. */
  readonly error?: unknown;
}

/** Copies a value as it is now. Secrets go before strings are cut, as a cut could hide what marks one. */
export function capturePayload(hostValue: unknown, maxBytes: number, redact?: Redactor): Captured {
  try {
    const { value: copy, excess, hasLongString } = toStorable(hostValue, maxBytes);
    if (copy === undefined) return { omitted: excess };
    const value = redact ? redact(copy) : copy;
    // A marker can be longer than the secret that it replaces.
    if (!hasLongString && value === copy) return { value };
    const cuts = { strings: 0, charactersRemoved: 0 };
    return { value: cutStrings(value, cuts), cuts: cuts.strings > 0 ? cuts : undefined };
  } catch (error) {
    return { omitted: 'unserialisable', error };
  }
}

/** Changes the value in place, since it is this module's own copy. */
function cutStrings(value: Json, cuts: Cuts): Json {
  if (typeof value === 'string' && value.length > MAX_STRING_LENGTH) {
    const { text, removed } = cutString(value);
    cuts.strings++;
    cuts.charactersRemoved += removed;
    return text;
  }
  if (Array.isArray(value)) return value.map((element) => cutStrings(element, cuts));
  if (isJsonObject(value)) {
    for (const key of Object.keys(value)) value[key] = cutStrings(value[key] as Json, cuts);
  }
  return value;
}
