import type { VNode } from 'preact';
import type { RuleDetailView } from '../../src/server/api/rules-views.js';
import type { Marker, Shape } from '../../src/shape/shape.js';
import { plural } from '../lib/format.js';
import { Card, useFirst } from '../ui/layout.js';
import { Path, toneOf } from '../ui/text.js';

const WORDS: Record<Marker, string> = {
  ARR: 'list',
  BOOL: 'boolean',
  MAP: 'map',
  NULL: 'null',
  NUM: 'number',
  OBJ: 'object',
  STR: 'string',
};
const SIGNS = { removed: '−', added: '+', retyped: '~' };

export function typeWords(types: readonly Marker[]): string {
  return types.map((type) => WORDS[type]).join(' or ');
}

/** How the payload's structure differs from the one that the earlier rule was made for. */
export function ShapeChange({ rule: { shape, previous, diff, links } }: { rule: RuleDetailView }): VNode {
  const { added, removed, retyped } = diff.shape;
  const typed = (paths: string[], from: Shape): { path: string; type: string }[] => {
    const types = new Map(from.map(({ path, types }) => [path, types]));
    return paths.filter((path) => path !== '').map((path) => ({ path, type: typeWords(types.get(path) ?? []) }));
  };
  const changes = [
    ...typed(removed, previous?.shape ?? []).map((change) => ({ ...change, kind: 'removed' as const })),
    ...typed(added, shape).map((change) => ({ ...change, kind: 'added' as const })),
    ...retyped.map(({ path, from, to }) => ({
      path,
      type: `${typeWords(from)} → ${typeWords(to)}`,
      kind: 'retyped' as const,
    })),
  ];
  // In a long list, the paths that a rule reads matter most.
  const read = new Set(links.flatMap((link) => [link.source, link.previous]));
  const [shown, more] = useFirst(
    changes.length > 12 ? changes.toSorted((a, b) => Number(read.has(b.path)) - Number(read.has(a.path))) : changes,
    12,
  );
  const tally = plural(changes.length, 'path');
  return (
    <Card title={previous ? 'Structural change' : 'Structure'} aside={<span class="muted">{tally}</span>}>
      {changes.length === 0 ? (
        <p class="body muted">{previous ? 'The structure is that of the earlier rule.' : 'The payload is empty.'}</p>
      ) : (
        <ul class="diff">
          {shown.map(({ kind, path, type }) => (
            <li key={path} class={toneOf(kind)}>
              {previous && <b title={kind}>{SIGNS[kind]}</b>}
              <Path path={path} />
              <small>{type}</small>
            </li>
          ))}
        </ul>
      )}
      {more}
    </Card>
  );
}
