// The evidence can suggest how to turn a source's new values into its old ones. This makes an edit of that.
import type { Conversion } from '../../healing/evidence/conversion.js';
import { getOwn } from '../../json/json.js';
import { WILDCARD } from '../../json/pointer.js';
import type { Field } from '../../mapping/fields.js';
import { bind, flatten, INPUT, nodeOf, pointerOf, rebind } from '../../mapping/nodes.js';
import type { MeaningChange } from '../evidence/evidence-store.js';

export interface Suggestion {
  /** Follows "Correct it:". */
  readonly words: string;
  readonly fields: readonly Field[];
}

const TIME_FORMATS = new Map([
  ['Unix seconds', 'unix-seconds'],
  ['Unix milliseconds', 'unix-milliseconds'],
  ['an ISO time with a zone', 'rfc3339'],
  ['an ISO date', 'YYYY-MM-DD'],
  ['a date with dots', 'DD.MM.YYYY'],
  ['a date with slashes', 'DD/MM/YYYY'],
]);
const OTHER_TIME_UNIT = new Map([
  ['unix-seconds 0.001', 'unix-milliseconds'],
  ['unix-milliseconds 1000', 'unix-seconds'],
]);

/** The members that make a field deliver what it did before. Nothing where only a person can say. */
export function convert(field: Field, conversion: Conversion): { words: string; changes: Partial<Field> } | undefined {
  function readingAs(from: string | undefined, to = field.time?.to): ReturnType<typeof convert> {
    if (!from || !to) return undefined;
    // A pattern needs a zone, and the evidence compared dates as midnights in UTC.
    const zone = [from, to].some((format) => format.includes('YYYY')) ? { zone: 'UTC' } : {};
    return { words: `read it as ${from}`, changes: { time: { ...zone, ...field.time, from, to }, cast: undefined } };
  }
  if (conversion.kind === 'codes') {
    // Where the field had a table for the old codes, each new one gets the old one's translation.
    const entries = Object.entries(conversion.table ?? {}).map(([code, old]) => {
      const translation = getOwn(field.enum ?? {}, String(old));
      return [code, translation === undefined ? old : translation];
    });
    if (entries.length === 0) return undefined;
    return {
      words: `translate ${entries.length} codes`,
      changes: { enum: Object.fromEntries(entries), others: undefined },
    };
  }
  if (field.enum) return undefined;
  if (conversion.kind === 'time') {
    return readingAs(TIME_FORMATS.get(conversion.is), field.time?.to ?? TIME_FORMATS.get(conversion.was));
  }
  if (field.time) return readingAs(OTHER_TIME_UNIT.get(`${field.time.from} ${conversion.scale}`));
  const scale = Number(((field.scale ?? 1) * conversion.scale).toPrecision(12));
  return { words: `multiply by ${conversion.scale}`, changes: { scale: scale === 1 ? undefined : scale } };
}

/** A rule's fields as they would undo a change of meaning, or convert a new source. */
export function suggestFor(
  change: Pick<MeaningChange, 'target' | 'source' | 'conversion' | 'swappedWith'>,
  fields: readonly Field[],
): Suggestion | undefined {
  const { target, source, conversion, swappedWith } = change;
  const flat = flatten(fields);
  const own = flat.find((read) => read.target === target && read.source === source);
  if (!own) return undefined;
  if (swappedWith !== undefined) {
    const other = flat.find((read) => read.source === swappedWith);
    const listOf = (path: string): string => path.slice(0, path.lastIndexOf(WILDCARD) + 1);
    if (!other || listOf(source) !== listOf(swappedWith)) return undefined;
    const exchanged = new Map([
      [own.target, { pointer: pointerOf(other.field), root: other.field.root ?? false }],
      [other.target, { pointer: pointerOf(own.field), root: own.field.root ?? false }],
    ]);
    return { words: 'exchange the two sources', fields: rebind(fields, exchanged) };
  }
  const converted = conversion && convert(own.field, conversion);
  return converted && { words: converted.words, fields: edit(fields, target, converted.changes) };
}

function edit(fields: readonly Field[], target: string, changes: Partial<Field>, scope = ''): Field[] {
  return fields.map((field) => {
    const [node, path] = [nodeOf(field), scope + field.to];
    if (path === target) return bind({ ...field, ...changes }, {});
    if (node.kind === 'list') return bind(field, { inner: edit(node.members, target, changes, `${path}/${WILDCARD}`) });
    return node.kind === 'computed'
      ? bind(field, { inner: edit(node.inputs, target, changes, `${path}/${INPUT}`) })
      : field;
  });
}
