import { type Schema, schemaAt, typesOf } from '../contract/schema.js';
import { isJsonObject, type Json, type JsonObject } from '../json/json.js';
import { escapeKey, resolvePointer, segmentsOf, unescapeKey } from '../json/pointer.js';
import { compileReader, compileWriter, splitPointer } from './access.js';
import { type FieldNode, nodeOf } from './nodes.js';

type AddNulls = (output: JsonObject, scope: Json, root: Json) => void;

/**
 * A rule leaves a null out, which breaks a contract that requires a member and lets it be null, as Zod's `nullable()`
 * does. There the sender's null is delivered. A source that is missing is not a null: it may have been renamed.
 * Likewise, a required object that was sent empty, or whose members were all null, is delivered empty.
 *
 * @param record The schema of the object that the fields make.
 */
export function compileRequiredNulls(nodes: readonly FieldNode[], record: Schema | undefined): AddNulls | undefined {
  const places = placesIn(record)
    // The innermost come first, since an object that holds a null is not null itself.
    .sort((a, b) => b.length - a.length)
    .flatMap((place) => compilePlace(place, nodes, record) ?? []);
  if (places.length === 0) return undefined;
  return (output, scope, root) => {
    for (const addNull of places) addNull(output, scope, root);
  };
}

function compilePlace(place: string, nodes: readonly FieldNode[], record: Schema | undefined): AddNulls | undefined {
  const { parent, last } = splitPointer(place);
  const schema = schemaAt(record, place);
  if (!schema || !schemaAt(record, parent)?.required?.includes(unescapeKey(last.slice(1)))) return undefined;
  const mayBeNull = typesOf(schema).includes('null') || schema.enum?.includes(null);
  const mayBeEmpty = schema.properties && !schema.required?.length;
  if (!mayBeNull && !mayBeEmpty) return undefined;
  if (nodes.some(({ to }) => place.startsWith(`${to}/`))) return undefined;

  const inside = nodes.filter(({ to }) => `${to}/`.startsWith(`${place}/`));
  // A machine finds no source for the members of an object that has only been null. Its own path then tells.
  const fillers = inside.length > 0 ? inside : [nodeOf({ to: place, from: place })];
  const [read, write] = [compileReader(place), compileWriter(place)];
  return (output, scope, root) => {
    if (read(output) !== undefined) return;
    const holder = resolvePointer(output, parent);
    if (holder !== undefined && !isJsonObject(holder)) return;
    const readsNull = (node: FieldNode, orAbove: boolean): boolean =>
      'pointer' in node &&
      (orAbove ? prefixesOf(node.pointer) : [node.pointer]).some(
        (pointer) => resolvePointer(node.root ? root : scope, pointer) === null,
      );
    // A null above the source counts only inside an object that is there: otherwise that object may be the null.
    const isNull = (node: FieldNode): boolean =>
      holder ? node.kind === 'computed' || readsNull(node, true) : node.to === place && readsNull(node, false);
    // The object that was sent lies as far above a member's source as the place lies above the member.
    const isSentEmpty = (node: FieldNode): boolean => {
      const depth = segmentsOf(node.to).length - segmentsOf(place).length;
      const pointer = 'pointer' in node ? prefixesOf(node.pointer).at(-1 - depth) : undefined;
      const sent = pointer && resolvePointer('root' in node && node.root ? root : scope, pointer);
      return isJsonObject(sent) && Object.keys(sent).length === 0;
    };
    const hasNoValue = (node: FieldNode): boolean => isSentEmpty(node) || (node.to !== place && readsNull(node, false));
    if (mayBeEmpty && fillers.some(hasNoValue)) write(output, {});
    else if (mayBeNull && fillers.some(isNull)) write(output, null);
  };
}

/** The pointers of an object's members, and of theirs. */
function placesIn(schema: Schema | undefined): string[] {
  return Object.entries(schema?.properties ?? {}).flatMap(([key, member]) =>
    ['', ...placesIn(member)].map((inner) => `/${escapeKey(key)}${inner}`),
  );
}

/** `/a` and `/a/b`, for `/a/b`. */
function prefixesOf(pointer: string): string[] {
  return segmentsOf(pointer).map((_, at, segments) => `/${segments.slice(0, at + 1).join('/')}`);
}
