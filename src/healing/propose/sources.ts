// What a payload offers: the paths of its shape that a field could read, and how they differ from a rule's own shape.
import { isJsonObject, type Json, type Scalar } from '../../json/json.js';
import { escapeKey, getNormalized, isIndex, keysOf, segmentsOf, unescapeKey, WILDCARD } from '../../json/pointer.js';
import type { Marker, Shape } from '../../shape/shape.js';
import { type Name, nameOf, XML_TEXT } from './names.js';

/** One path of a shape. */
export interface PathNode {
  readonly path: string;
  /** Its markers other than `NULL`. None means that it was only ever null. */
  readonly types: readonly Marker[];
  readonly children: Map<string, PathNode>;
  readonly isXml: boolean;
}

/** A path, seen from one record: the payload, or an element of a list in it. */
export interface Source extends PathNode {
  /** The shape path within the record. */
  readonly local: string;
  /** The path, within the record, of the object that has its key. */
  readonly holder: string;
  readonly name: Name;
  /** How many lists are on the way, of which a field would read only the first element. */
  readonly lists: number;
  /** The rule's own shape lacks the path. At first contact, every path is new. */
  readonly isNew: boolean;
  /** It has a value, and the rule's own shape had none of that type there. */
  readonly hasNewValue: boolean;
}

/** Where a rule's pointer leads in a shape. */
export interface Trace {
  /** The whole shape path that the pointer stands for. */
  readonly path: string;
  /** The last node on the way, which is the pointer's own if it is `found`. */
  readonly last: PathNode;
  /** `empty`: it ends at or under a null or an empty list. `inMap`: it leads into a map, whose keys no shape has. */
  readonly outcome: 'found' | 'empty' | 'inMap' | 'missing';
}

/** Senders choose how long lists and texts are. */
const MAX = { values: 300, letters: 256 };
const XML_LEAF = /\/(?:#text|@[^/]*)$/;
/** XML's own attributes, which hold none of the sender's data. */
const XML_MACHINERY = /^@(?:xmlns|xsi:|xml:)|^@(?:\w+:)?nil$/;
const XML_REPEATING = /(?:item|line|row|entry|record|position)$/i;
const XML_PLURAL = /(?:[^su]s|list)(?:\/~\*)?$/i;

export function treeOf(shape: Shape): PathNode {
  // An XML document has one root, and all its values are texts or attributes.
  const values = shape.filter(({ types }) => types.some(isScalar));
  const hasOneRoot = shape.filter(({ path }) => path.lastIndexOf('/') === 0).length === 1;
  const isXml = hasOneRoot && values.length > 0 && values.every(({ path }) => XML_LEAF.test(path));
  const nodes = new Map<string, PathNode>();
  for (const { path, types } of shape) {
    const node = { path, types: types.filter((marker) => marker !== 'NULL'), children: new Map(), isXml };
    const cut = path.lastIndexOf('/');
    nodes.get(path.slice(0, cut))?.children.set(path.slice(cut + 1), node);
    nodes.set(path, node);
  }
  return nodes.get('') ?? nullAt('');
}

const nullAt = (path: string): PathNode => ({ path, types: [], children: new Map(), isXml: false });

/** The elements of the list at a path. Where there are none, they are like a null: nothing is known of them. */
export function elementsAt(path: string, last: PathNode): PathNode {
  return (last.path === path && last.children.get(WILDCARD)) || nullAt(`${path}/${WILDCARD}`);
}

/** All that can be read from a record, by its path there. `old` is the record in the rule's own shape. */
export function sourcesOf(record: PathNode, old?: PathNode): Map<string, Source> {
  const sources = new Map<string, Source>();
  const visit = (node: PathNode, was: PathNode | undefined, lists: number, parent?: PathNode): void => {
    const { path, types, children, isXml } = node;
    const local = path.slice(record.path.length);
    // A bare element of a list has no key of its own, and goes by the list's.
    const own = nameOf(local);
    const name = own.key.length > 0 ? own : nameOf(path);
    const [holder, isNew, hasNewValue] = [holderOf(local), !was, !isSubtype(types, was?.types ?? [])];
    sources.set(local, { path, types, children, isXml, local, holder, name, lists, isNew, hasNewValue });
    for (const [segment, child] of children) {
      // No pointer can name a map's values without knowing its keys, which are data.
      if (segment === WILDCARD ? types.includes('MAP') : XML_MACHINERY.test(segment)) continue;
      const isList = segment === WILDCARD && (!isXml || mayRepeat(node, parent));
      visit(child, was?.children.get(segment), lists + Number(isList), node);
    }
  };
  visit(record, old, 0);
  return sources;
}

/**
 * XML makes a list of every element (SHIPRTCL 3.4), and a shape does not say how often one occurs. So names must tell:
 * `<Order>` alone inside `<Orders>` repeats, and so does a `<LineItem>`.
 */
function mayRepeat(element: PathNode, parent: PathNode | undefined): boolean {
  return XML_REPEATING.test(element.path) || (!!parent && XML_PLURAL.test(parent.path) && countElements(parent) === 1);
}

function countElements({ children }: PathNode): number {
  return [...children.keys()].filter((segment) => !segment.startsWith('@')).length;
}

/** The path of the object that has the path's last key. */
export function holderOf(path: string): string {
  const cut = Math.max(0, path.lastIndexOf('/'));
  const isKeyless = [WILDCARD, XML_TEXT].includes(path.slice(cut + 1));
  return isKeyless ? holderOf(path.slice(0, cut)) : path.slice(0, cut);
}

/** Follows a rule's pointer. An index stands for `~*`, and keys compare in NFC. */
export function trace(start: PathNode, pointer: string): Trace {
  let [last, path] = [start, start.path];
  let stopped: Trace['outcome'] | undefined;
  for (const key of keysOf(pointer.normalize('NFC'))) {
    const isElement = isIndex(key) && (stopped !== undefined || !last.types.includes('OBJ'));
    const segment = isElement ? WILDCARD : escapeKey(key);
    path += `/${segment}`;
    if (stopped !== undefined) continue;
    const child = isElement && !last.types.includes('ARR') ? undefined : last.children.get(segment);
    if (child === undefined) stopped = whyMissing(last, segment);
    else last = child;
  }
  return { path, last, outcome: stopped ?? (last.types.length > 0 ? 'found' : 'empty') };
}

function whyMissing(node: PathNode, segment: string): Trace['outcome'] {
  if (node.types.includes('MAP')) return 'inMap';
  if (node.types.length === 0) return 'empty';
  if (segment === WILDCARD) return node.types.includes('ARR') ? 'empty' : 'missing';
  return segment === XML_TEXT && node.types.includes('OBJ') && countElements(node) === 0 ? 'empty' : 'missing';
}

/** The first scalars that some payloads have at a shape path, without nulls. */
export function valuesAt(payloads: readonly (Json | undefined)[], path: string, most = MAX.values): Scalar[] {
  const step = (value: Json | undefined, segment: string): (Json | undefined)[] => {
    if (Array.isArray(value)) return segment === WILDCARD ? value.slice(0, most) : [];
    return isJsonObject(value) ? [getNormalized(value, unescapeKey(segment))] : [];
  };
  return segmentsOf(path)
    .reduce((values, segment) => values.slice(0, most).flatMap((value) => step(value, segment)), payloads)
    .slice(0, most)
    .filter((value): value is Scalar => value !== undefined && typeof value !== 'object');
}

/** Enough of each value that is not blank to tell its look. */
export function textsOf(values: readonly Scalar[]): string[] {
  return values.map((value) => String(value).slice(0, MAX.letters).trim()).filter(Boolean);
}

export function isScalar(marker: Marker): boolean {
  return marker === 'STR' || marker === 'NUM' || marker === 'BOOL';
}

/** Whether each of the markers is among the others. An object and a map differ only by their keys, so count as one. */
export function isSubtype(types: readonly Marker[], of: readonly Marker[]): boolean {
  const isObject = (marker: Marker): boolean => marker === 'OBJ' || marker === 'MAP';
  return types.every((marker) => of.includes(marker) || (isObject(marker) && of.some(isObject)));
}
