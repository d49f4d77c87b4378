// Decides what a JSON view shows at first, so that a payload of any size costs a few hundred lines.
import type { Json } from '../../src/json/json.js';
import { escapeKey, WILDCARD } from '../../src/json/pointer.js';

interface Member {
  readonly key: string;
  readonly value: Json;
  /** Its shape path. */
  readonly path: string;
}

export const FIRST_MEMBERS = 100;
const LINES = 300;
const MARKED_LINES = 600;

export function membersOf(value: Json, path: string): Member[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).map(([key, member]) => ({
    key,
    value: member,
    path: `${path}/${Array.isArray(value) ? WILDCARD : escapeKey(key.normalize('NFC'))}`,
  }));
}

/** The paths, and every path above one of them. */
export function waysTo(paths: Iterable<string>): Set<string> {
  const ways = new Set<string>();
  for (const path of paths) {
    for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) ways.add(path.slice(0, end));
  }
  return ways;
}

/** The objects and arrays that start open: the outer ones while there is room, and those on the way to a mark. */
export function openAtFirst(root: Json, ways: ReadonlySet<string>): Set<Json> {
  const open = new Set<Json>();
  const queue = [{ value: root, path: '' }];
  let lines = 0;
  for (const { value, path } of queue) {
    if (typeof value !== 'object' || value === null || lines > (ways.has(path) ? MARKED_LINES : LINES)) continue;
    const members = membersOf(value, path).filter(
      (member, index) => index < FIRST_MEMBERS || (!Array.isArray(value) && ways.has(member.path)),
    );
    open.add(value);
    lines += members.length;
    queue.push(...members);
  }
  return open;
}
