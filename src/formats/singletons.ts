import { isJsonObject, type Json, setOwn } from '../json/json.js';
import { isSpellingOf, segmentsOf, unescapeKey, WILDCARD } from '../json/pointer.js';

/**
 * Unwraps, in place, the one-element arrays at these shape paths of an XML document (SHIPRTCL 3.4). A path below
 * another singleton may be written with or without that one's `~*`.
 */
export function unwrapSingletons(document: Json, singletons: readonly string[]): void {
  const paths = singletons.map((path) => segmentsOf(path.normalize('NFC')));
  unwrapBelow(document, paths);
}

type Paths = readonly (readonly string[])[];

function unwrapBelow(element: Json, paths: Paths): void {
  if (paths.length === 0 || !isJsonObject(element)) return;
  for (const [key, member] of Object.entries(element)) {
    const here = follow(paths, (segment) => isSpellingOf(key, unescapeKey(segment)));
    const inElements = follow(here, (segment) => segment === WILDCARD);
    if (!Array.isArray(member)) unwrapBelow(member, here);
    else if (member.length === 1 && here.some((rest) => rest.length === 0)) {
      const only = member[0] as Json;
      setOwn(element, key, only);
      unwrapBelow(only, [...here, ...inElements]);
    } else for (const child of member) unwrapBelow(child, inElements);
  }
}

/** What remains of the paths whose next segment matches. */
function follow(paths: Paths, matches: (segment: string) => boolean): Paths {
  return paths.filter(([next]) => next !== undefined && matches(next)).map((path) => path.slice(1));
}
