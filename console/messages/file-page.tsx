import type { VNode } from 'preact';
import { OUTCOMES } from '../../src/gateway/message.js';
import type { Page } from '../../src/json/page.js';
import type { FileView } from '../../src/server/api/files.js';
import type { MessageView } from '../../src/server/api/message-views.js';
import { download, send } from '../lib/api.js';
import { count, plural } from '../lib/format.js';
import { useAction, useResource } from '../lib/resource.js';
import { path, withQuery } from '../lib/router.js';
import { Icon } from '../ui/icon.js';
import { Card, Heading } from '../ui/layout.js';
import { Failure, Loaded, Notice, Problems } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { Badge, Time, toneOf } from '../ui/text.js';

const EVERY_MS = 2000;

const COLUMNS: Column<MessageView>[] = [
  { title: 'Line', class: 'number', cell: ({ line }) => line },
  {
    title: 'Problem',
    class: 'main',
    cell: ({ errors }) => (errors.length > 0 ? <Problems problems={errors} /> : 'The destination did not take it.'),
  },
];

/** What became of an uploaded file and its rows. */
export function FilePage({ id }: { id: string }): VNode {
  const file = useResource<FileView>(path`/api/files/${id}`, { everyMs: EVERY_MS });
  const { data } = file;
  const saving = useAction(async () => {
    const name = `${(data?.name ?? 'file').replace(/\.\w+$/, '')}-refused.csv`;
    download(name, await (await send(path`/api/files/${id}/refused.csv`)).blob());
  });
  const hasRefused = data && (data.outcomes.quarantined || (data.status === 'held' && data.errors.length > 0));
  const actions = data && (
    <>
      {hasRefused && (
        <button type="button" class="button" disabled={saving.isBusy} onClick={() => saving.run()}>
          <Icon name="download" />
          Download refused rows
        </button>
      )}
      <a class="button" href={path`/messages/${id}`}>
        View as a message
      </a>
    </>
  );
  return (
    <>
      <Heading
        title={data?.name ?? 'File'}
        parent={{ label: 'Messages', href: '/messages' }}
        badge={data && <FileBadge file={data} />}
        actions={actions}
      >
        {data && (
          <>
            From {data.source}, <Time at={data.receivedAt} />
          </>
        )}
      </Heading>
      {saving.error && <Failure error={saving.error} />}
      <Loaded resource={file}>
        {(file) => (file.status === 'split' ? <Rows file={file} /> : <Unsplit file={file} />)}
      </Loaded>
    </>
  );
}

function FileBadge({ file: { status, done } }: { file: FileView }): VNode {
  return done ? <Badge word={status === 'split' ? 'read' : status} /> : <Badge word="reading" tone="info" />;
}

function Unsplit({ file: { status, rule, errors } }: { file: FileView }): VNode {
  if (status === 'received') return <Notice tone="info" title="The file is being read." />;
  const review = rule && (
    <a class="button" href={path`/review/${rule}`}>
      Review the rule
    </a>
  );
  return (
    <Notice
      tone={toneOf(status)}
      title={`The file is ${status} as a whole, so none of its rows was sent.`}
      action={review}
    >
      <Problems problems={errors} />
    </Notice>
  );
}

function Rows({ file: { id, rows, outcomes } }: { file: FileView }): VNode {
  const parts = OUTCOMES.map((status) => ({ status, size: outcomes[status] ?? 0 })).filter(({ size }) => size > 0);
  return (
    <>
      <Card title={plural(rows, 'row')} aside={<a href={withQuery('/messages', { file: id })}>All rows</a>}>
        <div class="body">
          <div class="legend">
            {parts.map(({ status, size }) => (
              <a key={status} href={withQuery('/messages', { file: id, status })}>
                <span class="muted">
                  <span class={`dot ${toneOf(status)}`} /> {status}
                </span>
                <strong>{count(size)}</strong>
              </a>
            ))}
          </div>
          <div class="shares" aria-hidden="true">
            {parts.map(({ status, size }) => (
              <i key={status} class={toneOf(status)} style={{ flexGrow: size }} />
            ))}
          </div>
        </div>
      </Card>
      {outcomes.quarantined && <Refused id={id} total={outcomes.quarantined} />}
    </>
  );
}

function Refused({ id, total }: { id: string; total: number }): VNode {
  const filter = { file: id, status: 'quarantined' };
  const page = useResource<Page<MessageView>>(withQuery('/api/messages', filter), { everyMs: EVERY_MS });
  return (
    <Card
      title="Refused rows"
      aside={page.data?.nextCursor && <a href={withQuery('/messages', filter)}>All {count(total)}</a>}
    >
      <Loaded resource={page}>
        {({ items }) => (
          <Table
            rows={items.toReversed()}
            columns={COLUMNS}
            keyOf={({ id }) => id}
            hrefOf={({ id }) => path`/messages/${id}`}
          />
        )}
      </Loaded>
    </Card>
  );
}
