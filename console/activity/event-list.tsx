import type { VNode } from 'preact';
import type { AuditEvent } from '../../src/engine/events.js';
import { stringify } from '../../src/json/json.js';
import type { Page } from '../../src/json/page.js';
import { LIVE, useResource } from '../lib/resource.js';
import { here, navigate, useQuery, withQuery } from '../lib/router.js';
import { Filter } from '../ui/form.js';
import { Pager } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Time } from '../ui/text.js';
import { describe, KINDS } from './describe.js';

const TYPES = [...KINDS].map(([type, [title]]) => [type, title] as const);

/** The audit trail, of one subject or of all, with its filter and pages. */
export function AuditTrail({ subject }: { subject?: string }): VNode {
  const { type, rule, cursor } = useQuery();
  const events = useResource<Page<AuditEvent>>(withQuery('/api/events', { subject, type, rule, cursor }), LIVE);
  return (
    <>
      <div class="toolbar">
        <Filter
          label="Kind"
          any="All events"
          value={type}
          options={TYPES}
          onChange={(type) => navigate(here({ type }))}
        />
      </div>
      <div class="card">
        <Loaded resource={events}>
          {({ items }) =>
            items.length > 0 ? (
              <EventList events={items} />
            ) : (
              <Empty title="No events">Drift, changes to rules, replays and reveals are recorded here.</Empty>
            )
          }
        </Loaded>
      </div>
      <Pager next={events.data?.nextCursor ?? null} />
    </>
  );
}

/** Neighbours that say the same, such as the holds behind one rule, count as one. */
function runsOf(events: readonly AuditEvent[]): { event: AuditEvent; times: number }[] {
  const runs: { event: AuditEvent; times: number; gist: string }[] = [];
  for (const event of events) {
    const gist = stringify([event.type, event.subject, event.data]);
    const last = runs.at(-1);
    if (last?.gist === gist) last.times++;
    else runs.push({ event, times: 1, gist });
  }
  return runs;
}

export function EventList({ events }: { events: readonly AuditEvent[] }): VNode {
  return (
    <ul class="rows">
      {runsOf(events).map(({ event, times }) => {
        const { title, tone, detail, href } = describe(event);
        const { actor, scope } = event.data;
        return (
          <li key={event.id}>
            <span class={`dot ${tone}`} />
            <div class="grow">
              {href ? (
                <a class="row-link" href={href} data-row>
                  {title}
                </a>
              ) : (
                <span class="strong">{title}</span>
              )}{' '}
              <span class="muted">
                {event.subject}
                {scope && ` from ${scope}`}
                {actor && ` · by ${actor}`}
              </span>
              {detail && (
                <p class="muted clip" title={detail}>
                  {detail}
                </p>
              )}
            </div>
            {times > 1 && <span class="chip">{times} times</span>}
            <Time at={event.time} />
          </li>
        );
      })}
    </ul>
  );
}
