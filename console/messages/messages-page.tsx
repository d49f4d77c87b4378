import type { VNode } from 'preact';
import { OUTCOMES } from '../../src/gateway/message.js';
import type { Page } from '../../src/json/page.js';
import type { MessageView } from '../../src/server/api/message-views.js';
import { plural, problemText, shortId } from '../lib/format.js';
import { LIVE, useResource } from '../lib/resource.js';
import { here, navigate, path, useQuery, withQuery } from '../lib/router.js';
import { useSources } from '../overview/use-overview.js';
import { Opener } from '../ui/dialog.js';
import { Filter } from '../ui/form.js';
import { Icon } from '../ui/icon.js';
import { Heading, Pager } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { Badge, Time } from '../ui/text.js';
import { TimeFilter } from '../ui/time-filter.js';
import { DiscardDialog, ReplayDialog } from './actions.js';
import { UploadDialog } from './upload-dialog.js';

/** The filters that links from other pages set. Each shows as a chip. */
const CHIPS = ['contract', 'rule', 'destination', 'file'];
const FILTERS = ['status', 'source', 'since', 'until', ...CHIPS];

const COLUMNS: Column<MessageView>[] = [
  { title: 'Status', cell: ({ outcome }) => <Badge word={outcome} /> },
  { title: 'Source', cell: ({ source }) => <span class="clip">{source}</span> },
  {
    title: 'Event',
    class: 'main',
    cell: (message) => (
      <span class="clip">
        {titleOf(message)} <span class="muted">{noteOn(message)}</span>
      </span>
    ),
  },
  { title: 'Contract', class: 'extra', cell: ({ contract }) => <span class="clip muted">{contract}</span> },
  { title: 'Id', class: 'extra', cell: ({ id }) => <code class="clip muted">{id}</code> },
  { title: 'Received', class: 'number', cell: ({ receivedAt }) => <Time at={receivedAt} /> },
];

export function MessagesPage(): VNode {
  const query = useQuery();
  const sources = useSources();
  const filter = Object.fromEntries(FILTERS.flatMap((name) => (query[name] ? [[name, query[name]]] : [])));
  const isFiltered = Object.keys(filter).length > 0;
  const page = useResource<Page<MessageView>>(withQuery('/api/messages', { ...filter, cursor: query.cursor }), LIVE);
  const total = useResource<{ count: number }>(withQuery('/api/messages/count', filter), { everyMs: 15_000 }).data
    ?.count;
  const set = (name: string) => (value: string) => navigate(here({ [name]: value }));
  const upload = sources.length > 0 && (
    <Opener
      label={
        <>
          <Icon name="upload" />
          Upload a file
        </>
      }
    >
      {(close) => <UploadDialog sources={sources} chosen={query.source} onClose={close} />}
    </Opener>
  );
  return (
    <>
      <Heading title="Messages" actions={upload} />
      <div class="toolbar">
        <Filter label="Status" any="Any status" value={query.status} options={OUTCOMES} onChange={set('status')} />
        <Filter
          label="Source"
          any="Any source"
          value={query.source}
          options={sources.map(({ name }) => name)}
          onChange={set('source')}
        />
        <TimeFilter any="Any time" />
        {CHIPS.filter((name) => query[name]).map((name) => (
          <a key={name} class="button" href={here({ [name]: null })} title={`Remove the ${name} filter`}>
            <span class="muted">{name}</span> <span class="clip">{shortId(query[name] ?? '')}</span>
            <Icon name="close" />
          </a>
        ))}
        <span class="grow muted">{total !== undefined && plural(total, 'message')}</span>
        {isFiltered && Boolean(page.data?.items.length) && (
          <div class="actions">
            <Opener label="Replay all">{(close) => <ReplayDialog selection={filter} onClose={close} />}</Opener>
            {!['delivered', 'discarded'].includes(query.status ?? '') && (
              <Opener label="Discard all">{(close) => <DiscardDialog selection={filter} onClose={close} />}</Opener>
            )}
          </div>
        )}
      </div>
      <div class="card messages">
        <Loaded resource={page}>
          {({ items }) =>
            items.length > 0 ? (
              <Table rows={items} columns={COLUMNS} keyOf={({ id }) => id} hrefOf={({ id }) => path`/messages/${id}`} />
            ) : isFiltered ? (
              <Empty title="No messages match">
                <a href="/messages">Clear the filters</a>
              </Empty>
            ) : (
              <Empty title="No messages yet">
                The <a href="/">overview</a> shows how to send the first.
              </Empty>
            )
          }
        </Loaded>
      </div>
      <Pager next={page.data?.nextCursor ?? null} />
    </>
  );
}

function titleOf({ event, line, rows, fileName }: MessageView): string | null {
  if (line !== null) return `Line ${line}`;
  return fileName ?? event ?? (rows === null ? null : 'File');
}

function noteOn({ status, errors: [error], reason, rows, deliveries }: MessageView): string {
  if (reason) return reason;
  if (error) return problemText(error).replace(/^Line \d+, /, '');
  if (rows !== null) return plural(rows, 'row');
  if (status === 'held') return 'waits for review';
  if (status === 'ignored') return 'matches no route';
  return deliveries.length > 0 ? `to ${[...new Set(deliveries.map(({ destination }) => destination))].join(', ')}` : '';
}
