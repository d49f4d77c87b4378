import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { type Json, stringify } from '../../src/json/json.js';
import { count, plural } from '../lib/format.js';
import { Icon } from './icon.js';
import { FIRST_MEMBERS, membersOf, openAtFirst, waysTo } from './json-outline.js';
import type { Tone } from './text.js';

/** The tone of each marked shape path. */
export type Marks = ReadonlyMap<string, Tone>;

interface View {
  readonly marks: Marks;
  readonly ways: ReadonlySet<string>;
  readonly open: ReadonlySet<Json>;
}

const NO_MARKS: Marks = new Map();
const LONG_TEXT = 300;

/** A JSON value as a tree that folds. It scrolls to its first mark. */
export function JsonView({ value, marks = NO_MARKS }: { value: unknown; marks?: Marks }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const tree = useMemo(() => {
    const ways = waysTo(marks.keys());
    return <Node value={value as Json} path="" view={{ marks, ways, open: openAtFirst(value as Json, ways) }} />;
  }, [value, marks]);
  useLayoutEffect(() => {
    const first = box.current?.querySelector<HTMLElement>('.marked');
    if (first) box.current?.scrollTo({ top: first.offsetTop - box.current.clientHeight / 3 });
  }, [marks]);
  return (
    <div class="json" ref={box}>
      {tree}
    </div>
  );
}

function Node({ name, value, path, view }: { name?: string; value: Json; path: string; view: View }): VNode {
  const [chosen, setOpen] = useState<boolean>();
  const [limit, setLimit] = useState(FIRST_MEMBERS);
  const tone = view.marks.get(path);
  const line = tone ? `line marked ${tone}` : 'line';
  const label = name !== undefined && <span class="key">{name}: </span>;
  const size = typeof value === 'object' && value !== null ? Object.keys(value).length : 0;
  if (size === 0) {
    return (
      <div class={line}>
        {label}
        <Scalar value={value} />
      </div>
    );
  }

  const isList = Array.isArray(value);
  const [start, end] = isList ? '[]' : '{}';
  const isOpen = chosen ?? view.open.has(value);
  const members = isOpen ? membersOf(value, path) : [];
  const shown = members.filter((member, index) => index < limit || (!isList && view.ways.has(member.path)));
  return (
    <>
      <button type="button" class={line} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name="right" />
        {label}
        <span class="muted">{isOpen ? start : `${start} ${plural(size, isList ? 'item' : 'key')} ${end}`}</span>
      </button>
      {isOpen && (
        <>
          <div class="members">
            {shown.map(({ key, ...member }) => (
              <Node key={key} name={isList ? undefined : key} {...member} view={view} />
            ))}
            {shown.length < size && (
              <button type="button" class="line link" onClick={() => setLimit(limit * 3)}>
                … {count(size - shown.length)} more
              </button>
            )}
          </div>
          <div class="line muted">{end}</div>
        </>
      )}
    </>
  );
}

function Scalar({ value }: { value: Json }): VNode {
  const [isWhole, setWhole] = useState(false);
  const text = stringify(value);
  if (isWhole || text.length <= LONG_TEXT) return <span class={kindOf(value)}>{text}</span>;
  return (
    <span class="string">
      {text.slice(0, LONG_TEXT)}
      <button type="button" class="link" onClick={() => setWhole(true)}>
        … {plural(text.length - LONG_TEXT, 'more character')}
      </button>
    </span>
  );
}

/** A value on one line. */
export function Value({ value }: { value: Json }): VNode {
  const text = stringify(value);
  const shown = text.length > LONG_TEXT ? `${text.slice(0, LONG_TEXT)}…` : text;
  return (
    <code class={`value ${kindOf(value)}`} title={shown}>
      {shown}
    </code>
  );
}

function kindOf(value: Json): string {
  if (value === '[MASKED]' || value === '[REDACTED]' || typeof value === 'object') return 'muted';
  return typeof value === 'string' ? 'string' : 'literal';
}
