import { getOwn, isJsonObject, type Json, type JsonObject, setOwn } from '../json/json.js';

/** A fresh object with only what these dotted, case-sensitive paths name. The result is still to be redacted. */
export function pickAllowlisted(value: Json, paths: readonly string[]): JsonObject {
  const keyLists = paths.map((path) => path.split('.'));
  return pick(value, keyLists) ?? {};
}

function pick(value: Json, paths: readonly string[][]): JsonObject | undefined {
  if (!isJsonObject(value)) return undefined;
  let picked: JsonObject | undefined;
  for (const key of new Set(paths.map(([first = '']) => first))) {
    const member = getOwn(value, key);
    if (member === undefined) continue;
    const rests = paths.filter(([first]) => first === key).map((path) => path.slice(1));
    const kept = rests.some((rest) => rest.length === 0) ? member : pick(member, rests);
    if (kept === undefined) continue;
    picked ??= {};
    setOwn(picked, key, kept);
  }
  return picked;
}
