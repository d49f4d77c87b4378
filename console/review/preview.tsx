import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';

import { path } from '../lib/router.js';
import { Icon } from '../ui/icon.js';
import { JsonView, type Marks } from '../ui/json-view.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded, Notice, Problems } from '../ui/states.js';
import type { Tone } from '../ui/text.js';
import { isWaiting } from './decision.js';
import { asShapePath } from './links.js';
import type { Review } from './use-review.js';

/** A held payload next to the output that it would give. */
export function Preview({ review }: { review: Review }): VNode {
  const { rule, preview, sample } = review;
  const [payloadMarks, outputMarks] = useMarks(review);
  return (
    <Card title="Preview" aside={<Stepper review={review} />}>
      <Loaded resource={{ data: preview.data, error: preview.data ? undefined : preview.error }}>
        {() =>
          sample ? (
            <>
              {sample.status !== 'translated' && (
                <Notice tone="bad" title={`This message would be ${sample.status}.`}>
                  <Problems problems={sample.errors} />
                </Notice>
              )}
              <div class="preview" aria-busy={!preview.isCurrent || preview.error !== undefined}>
                <section aria-label="Payload">
                  <h3>{isWaiting(rule) ? 'Held payload' : 'Payload'}</h3>
                  <JsonView value={sample.payload} marks={payloadMarks} />
                </section>
                <section aria-label="Output">
                  <h3>Output</h3>
                  {sample.output === null ? (
                    <Empty title="No valid output" />
                  ) : (
                    <JsonView value={sample.output} marks={outputMarks} />
                  )}
                </section>
              </div>
            </>
          ) : (
            <Empty title="Nothing to preview">No stored message has this rule.</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function Stepper({ review: { preview, sample, show } }: { review: Review }): VNode | null {
  const items = preview.data?.items ?? [];
  if (!sample) return null;
  const index = items.indexOf(sample);
  const step = (by: number): void => show((items.at((index + by) % items.length) ?? sample).id);
  return (
    <>
      <a href={path`/messages/${sample.id}`}>Open the message</a>
      <button
        type="button"
        class="icon-button"
        aria-label="Previous payload"
        aria-keyshortcuts="["
        disabled={items.length < 2}
        onClick={() => step(-1)}
      >
        <Icon name="left" />
      </button>
      <span class="muted">
        {index + 1} of {items.length}
      </span>
      <button
        type="button"
        class="icon-button"
        aria-label="Next payload"
        aria-keyshortcuts="]"
        disabled={items.length < 2}
        onClick={() => step(1)}
      >
        <Icon name="right" />
      </button>
    </>
  );
}

/** Both ends of each link that changed or was edited. They stay the same objects while they mark the same paths. */
function useMarks({ rule, slots, edited }: Review): [Marks, Marks] {
  const changed = new Set([
    ...rule.links.filter(({ change }) => change !== 'kept').map(({ target }) => target),
    ...rule.diff.fields.map(({ target }) => target),
  ]);
  const marked = slots
    .filter(({ target }) => edited.has(target) || (rule.previous && changed.has(target)))
    .map(({ target, source }) => ({ target, source, tone: (edited.has(target) ? 'info' : 'warn') as Tone }));
  // The text stands for `marked`.
  return useMemo(
    () => [
      new Map(marked.flatMap(({ source, tone }) => (source === undefined ? [] : [[asShapePath(source), tone]]))),
      new Map(marked.map(({ target, tone }) => [target, tone])),
    ],
    [JSON.stringify(marked)],
  );
}
