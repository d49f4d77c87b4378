import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RehearsalView } from '../../src/server/api/message-views.js';
import { api } from '../lib/api.js';
import { count, plural, problemText } from '../lib/format.js';
import { useResource, useTrial } from '../lib/resource.js';
import { withQuery } from '../lib/router.js';
import { Confirm } from '../ui/dialog.js';
import { Labelled, textOf } from '../ui/form.js';
import { Loaded } from '../ui/states.js';
import { Badge } from '../ui/text.js';
import { toast } from '../ui/toast.js';

type Filter = Record<string, string>;

interface Props {
  /** A filter, or one message's id. */
  selection: Filter | string;
  onClose(): void;
}

const REHEARSED = 50;

/** A filter ends at the moment that the dialog opens, so what arrives later is not swept along unseen. */
function useFrozen(selection: Props['selection']): Filter | { ids: string[] } {
  const [until] = useState(() => new Date().toISOString());
  if (typeof selection === 'string') return { ids: [selection] };
  return { until, ...selection };
}

export function ReplayDialog({ selection, onClose }: Props): VNode {
  const chosen = useFrozen(selection);
  const rehearsal = useTrial<{ count: number; items: RehearsalView[] }>('/api/messages/replay', {
    ...chosen,
    dryRun: true,
    limit: REHEARSED,
  });
  const total = rehearsal.data?.count;
  async function replay(): Promise<void> {
    const { count } = await api<{ count: number }>('/api/messages/replay', { body: chosen });
    toast(`Replayed ${plural(count, 'message')}.`);
  }
  return (
    <Confirm
      title="Replay"
      verb={total === undefined ? 'Replay' : `Replay ${plural(total, 'message')}`}
      isDisabled={!total}
      onConfirm={replay}
      onClose={onClose}
    >
      <Loaded resource={rehearsal}>{({ count, items }) => <Rehearsals total={count} items={items} />}</Loaded>
    </Confirm>
  );
}

function Rehearsals({ total, items }: { total: number; items: readonly RehearsalView[] }): VNode {
  const groups = new Map<string, { first: RehearsalView; size: number }>();
  for (const item of items) {
    const { status, errors } = item.after;
    const key = `${status} ${errors[0]?.path ?? fateOf(item)}`;
    groups.set(key, { first: groups.get(key)?.first ?? item, size: (groups.get(key)?.size ?? 0) + 1 });
  }
  return (
    <>
      <p>
        A replay goes through today's routes and rules.{' '}
        {total > items.length ? `A dry run of the newest ${items.length} gives:` : 'A dry run gives:'}
      </p>
      <ul class="rows card">
        {[...groups].map(([key, { first, size }]) => (
          <li key={key}>
            <strong>{count(size)}</strong>
            <Badge word={first.after.status} />
            <span class="grow muted">
              {size > 1 && first.after.errors.length > 0 && 'Such as: '}
              {fateOf(first)}
            </span>
          </li>
        ))}
      </ul>
    </>
  );
}

function fateOf({ after, changed, to }: RehearsalView): string {
  const [error] = after.errors;
  if (after.status !== 'translated') return error ? problemText(error) : 'Not sent';
  return `Sent to ${to.join(', ')} ${changed ? 'as a new delivery' : 'again, under the same webhook-id'}`;
}

export function DiscardDialog({ selection, onClose }: Props): VNode {
  const chosen = useFrozen(selection);
  async function discard(values: FormData): Promise<void> {
    const body = { ...chosen, reason: textOf(values, 'reason') };
    const { count } = await api<{ count: number }>('/api/messages/discard', { body });
    toast(`Discarded ${plural(count, 'message')}.`);
  }
  return (
    <Confirm title="Discard" verb="Discard" isDangerous onConfirm={discard} onClose={onClose}>
      {typeof selection !== 'string' && <Matching filter={chosen as Filter} />}
      <p>A discarded message is not delivered. It stays until retention removes it, and can still be replayed.</p>
      <Labelled label="Reason">{(control) => <input {...control} name="reason" required maxLength={1000} />}</Labelled>
    </Confirm>
  );
}

function Matching({ filter }: { filter: Filter }): VNode {
  return (
    <Loaded resource={useResource<{ count: number }>(withQuery('/api/messages/count', filter))}>
      {({ count }) => (
        <p>
          The filters match <strong>{plural(count, 'message')}</strong>. Any that were delivered are left alone.
        </p>
      )}
    </Loaded>
  );
}
