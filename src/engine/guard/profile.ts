import { getOwn, isJsonObject, type Json, type JsonObject } from '../../json/json.js';
import { isSensitiveKey } from '../../json/keys.js';
import { escapeKey, WILDCARD } from '../../json/pointer.js';
import { classify, type ValueClass } from './classes.js';

/** How often each class of value was delivered to one target. */
export type Tally = {
  count: number;
  kinds: Record<string, number>;
  signs: Record<string, number>;
  sizes: Record<string, number>;
  prefixes: Record<string, number>;
};

/** What has been delivered, by the target's shape path. It is plain JSON, and holds classes only, never values. */
export type Profile = { targets: Record<string, Tally> };

const MAX_TARGETS = 1000;
/** With this many prefixes, a target has no prefix of its own. */
export const MAX_PREFIXES = 16;
/** Counts are halved here, so that the distant past fades. */
const MAX_COUNT = 20_000;
const MAX_ELEMENTS = 32;
const MAX_VALUES = 2000;

export function emptyProfile(): Profile {
  return { targets: {} };
}

export function emptyTally(): Tally {
  return { count: 0, kinds: {}, signs: {}, sizes: {}, prefixes: {} };
}

/** Adds a delivered output to the profile. */
export function observe(profile: Profile, output: JsonObject): void {
  for (const [target, classes] of classesIn(output)) {
    const tally = tallyFor(profile, target);
    if (tally) for (const value of classes) addTo(tally, value);
  }
}

/** The target's tally, which is made if there is room for it. */
export function tallyFor({ targets }: Profile, target: string): Tally | undefined {
  if (!Object.hasOwn(targets, target) && Object.keys(targets).length < MAX_TARGETS) targets[target] = emptyTally();
  return getOwn(targets, target);
}

export function addTo(tally: Tally, { kind, sign, size, prefix }: ValueClass): void {
  const { kinds, signs, sizes, prefixes } = tally;
  const hasRoom = prefix !== undefined && (prefix in prefixes || Object.keys(prefixes).length < MAX_PREFIXES);
  raise(kinds, kind);
  if (sign !== undefined) raise(signs, sign);
  if (size !== undefined) raise(sizes, size);
  if (hasRoom) raise(prefixes, prefix);
  if (++tally.count < MAX_COUNT) return;
  tally.count /= 2;
  for (const counts of [kinds, signs, sizes, prefixes]) {
    for (const [key, count] of Object.entries(counts)) counts[key] = Math.ceil(count / 2);
  }
}

/** The classes of an output's values, by target. Long arrays are sampled evenly, and keys that are data left out. */
export function classesIn(output: JsonObject): Map<string, ValueClass[]> {
  const found = new Map<string, ValueClass[]>();
  let budget = MAX_VALUES;
  const visit = (value: Json, path: string): void => {
    if (--budget < 0) return;
    if (Array.isArray(value)) {
      const stride = Math.ceil(value.length / MAX_ELEMENTS);
      for (let at = 0; at < value.length; at += stride) visit(value[at] ?? null, `${path}/${WILDCARD}`);
    } else if (isJsonObject(value)) {
      for (const [key, member] of Object.entries(value)) {
        if (budget > 0 && !isSensitiveKey(key)) visit(member, `${path}/${escapeKey(key)}`);
      }
    } else {
      const valueClass = classify(value);
      if (valueClass) found.set(path, [...(found.get(path) ?? []), valueClass]);
    }
  };
  visit(output, '');
  return found;
}

function raise(counts: Record<string, number>, key: string | number): void {
  counts[key] = (counts[key] ?? 0) + 1;
}
