import type { Json } from '../json/json.js';
import { MARKERS, type PathNode, PathTrie } from './path-trie.js';

export type Marker = (typeof MARKERS)[number];

export interface ShapeEntry {
  readonly path: string;
  readonly types: readonly Marker[];
}

/** Each shape path of a value with its type markers, sorted by path (SHIPRTCL 4.3). */
export type Shape = readonly ShapeEntry[];

const MARKERS_BY_MASK = Array.from({ length: 1 << MARKERS.length }, (_, mask) =>
  Object.freeze(MARKERS.filter((_marker, bit) => mask & (1 << bit))),
);

/** Throws `shape_too_large` for a value past the limits on its paths. */
export function shapeOf(value: Json, mapHints: readonly string[] = []): Shape {
  return shapeOfNodes(new PathTrie(mapHints).walk(value));
}

/** Entries that a person may have edited, as the shape algorithm would give them: in NFC, merged and sorted. */
export function normalizeShape(entries: Shape): Shape {
  const masks = new Map<string, number>();
  for (const entry of entries) {
    const path = entry.path.normalize('NFC');
    for (const type of entry.types) masks.set(path, (masks.get(path) ?? 0) | (1 << MARKERS.indexOf(type)));
  }
  return shapeOfNodes([...masks].map(([path, mask]) => ({ path, mask })));
}

/** The shape that a trie's latest walk found. */
export function shapeOfNodes(nodes: readonly Pick<PathNode, 'path' | 'mask'>[]): Shape {
  return nodes
    .map((node) => ({ node, key: codePointKey(node.path) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ node }) => ({ path: node.path, types: MARKERS_BY_MASK[node.mask] ?? [] }));
}

/** Text whose UTF-16 order, which `<` gives, is the code point order of the original. */
function codePointKey(text: string): string {
  return text.replace(/[\ud800-\u{10ffff}]/gu, (char) => {
    const codePoint = char.codePointAt(0) ?? 0;
    return String.fromCharCode(0xd800 + (codePoint >> 16), codePoint & 0xffff);
  });
}
