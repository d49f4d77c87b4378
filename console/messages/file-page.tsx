import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { OUTCOMES } from '../../src/gateway/message.js';
import type { FileView, RefusedView } from '../../src/server/api/files.js';
import { api, can, download, send } from '../lib/api.js';
import { count, plural } from '../lib/format.js';
import { useAction, useResource } from '../lib/resource.js';
import { path, useQuery, withQuery } from '../lib/router.js';
import { Icon } from '../ui/icon.js';
import { Card, Heading, Pager } from '../ui/layout.js';
import { Failure, Loaded, Notice, Problems } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { Badge, Time, toneOf } from '../ui/text.js';
import { UploadDialog } from './upload-dialog.js';

const EVERY_MS = 2000;
const DOWNLOADS = { csv: 'Download refused rows', xlsx: 'As a workbook' };

const COLUMNS: Column<RefusedView['items'][number]>[] = [
  { title: 'Line', class: 'number', cell: ({ line }) => line },
  {
    title: 'Problem',
    class: 'main',
    // The line has a column of its own.
    cell: ({ errors }) =>
      errors.map(({ message }) => (
        <p key={message}>
          {message.replace(/^Line \d+(?:: |, c(?=olumn))/, (start) => (start.endsWith('c') ? 'C' : ''))}
        </p>
      )),
  },
];

/** What became of an uploaded file and its rows. */
export function FilePage({ id }: { id: string }): VNode {
  const file = useResource<FileView>(path`/api/files/${id}`, { everyMs: EVERY_MS });
  const { data } = file;
  return (
    <>
      <Heading
        title={data?.name ?? 'File'}
        parent={{ label: 'Messages', href: '/messages' }}
        badge={data && <FileBadge file={data} />}
        actions={
          <a class="button" href={path`/messages/${id}`}>
            View as a message
          </a>
        }
      >
        {data && (
          <>
            From {data.source}, <Time at={data.receivedAt} />
            {data.corrects && (
              <>
                . It corrects <a href={path`/files/${data.corrects}`}>an earlier file</a>.
              </>
            )}
          </>
        )}
      </Heading>
      <Loaded resource={file}>{(file) => <Story file={file} />}</Loaded>
    </>
  );
}

function FileBadge({ file: { status, done } }: { file: FileView }): VNode {
  return done ? <Badge word={status === 'split' ? 'read' : status} /> : <Badge word="reading" tone="info" />;
}

function Story({ file }: { file: FileView }): VNode {
  const { status, read, outcomes, mayCorrect, correctedBy } = file;
  const correction = correctedBy.at(-1);
  return (
    <>
      {mayCorrect && <Question file={file} earlier={mayCorrect} />}
      {!mayCorrect && status !== 'split' && status !== 'received' && <Stopped file={file} />}
      {status === 'received' && read === 0 && <Notice tone="info" title="The file is being read." />}
      {correction && (
        <Notice
          tone="good"
          title="A later file corrects this one."
          action={
            <a class="button" href={path`/files/${correction}`}>
              See it
            </a>
          }
        >
          <p>The refused rows that it replaces have been discarded.</p>
        </Notice>
      )}
      {(status === 'split' || read > 0) && <Rows file={file} />}
      {outcomes.quarantined && <Refused file={file} />}
    </>
  );
}

function Question({ file: { id, errors }, earlier }: { file: FileView; earlier: string }): VNode {
  const deciding = useAction((as: 'correction' | 'new') => api(path`/api/files/${id}/decision`, { body: { as } }));
  return (
    <Notice tone="warn" title="Does this file correct an earlier one?">
      <p>
        {errors[0]?.message.split(' went out ')[0]} went out with <a href={path`/files/${earlier}`}>an earlier file</a>.
        Nothing of this one is sent until you say.
      </p>
      {can('replay') && (
        <p class="actions">
          <button
            type="button"
            class="button primary"
            disabled={deciding.isBusy}
            onClick={() => deciding.run('correction')}
          >
            Yes, send only the other rows
          </button>
          <button type="button" class="button" disabled={deciding.isBusy} onClick={() => deciding.run('new')}>
            No, send every row
          </button>
        </p>
      )}
      {deciding.error && <Failure error={deciding.error} />}
    </Notice>
  );
}

/** A file that is held with no rule waits for its sender: its source takes a file whole or not at all. */
function Stopped({ file }: { file: FileView }): VNode {
  const { status, rule, errors, read } = file;
  const hasBadRows = status === 'held' && !rule && errors.some(({ message }) => message.startsWith('Line '));
  const review = rule && status !== 'discarded' && (
    <a class="button" href={path`/review/${rule}`}>
      Review the rule
    </a>
  );
  const title = hasBadRows
    ? 'Some rows are refused, and this source takes a file whole or not at all.'
    : `The file is ${status}${read > 0 ? '' : ' as a whole, so none of its rows was sent'}.`;
  return (
    <Notice tone={toneOf(status)} title={title} action={review}>
      {hasBadRows && <p>None of its rows was sent. Have the file mended and sent again, and discard this one.</p>}
      <Problems problems={errors.map(({ message }) => ({ path: '', message }))} />
      {hasBadRows && <Mending file={file} />}
    </Notice>
  );
}

function Rows({ file: { id, status, rows, read, unchanged, outcomes } }: { file: FileView }): VNode {
  const parts = OUTCOMES.map((status) => ({ status, size: outcomes[status] ?? 0 })).filter(({ size }) => size > 0);
  const isReading = status === 'received';
  return (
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
        <div
          class="shares"
          role="progressbar"
          aria-label="Rows read"
          aria-valuemin={0}
          aria-valuemax={rows}
          aria-valuenow={read}
        >
          {parts.map(({ status, size }) => (
            <i key={status} class={toneOf(status)} style={{ flexGrow: size }} />
          ))}
          {unchanged > 0 && <i style={{ flexGrow: unchanged, background: 'var(--muted)' }} />}
          {isReading && <i style={{ flexGrow: rows - read, background: 'var(--line)' }} />}
        </div>
        {isReading && (
          <p class="muted">
            {count(read)} of {plural(rows, 'row')} read so far.
          </p>
        )}
        {unchanged > 0 && <p class="muted">{plural(unchanged, 'row')} went out with an earlier file, and not again.</p>}
      </div>
    </Card>
  );
}

function Refused({ file }: { file: FileView }): VNode {
  const { cursor } = useQuery();
  const page = useResource<RefusedView>(withQuery(path`/api/files/${file.id}/refused`, { cursor }), {
    everyMs: EVERY_MS,
  });
  return (
    <Card title="Refused rows">
      <div class="body stack">
        <p class="muted">
          Mend these rows in a download and send that, or send the whole file again. Either way no row goes out twice.
        </p>
        <Mending file={file} />
        {page.data?.advice.map((text) => (
          <p key={text} class="muted">
            {text}
          </p>
        ))}
      </div>
      <Loaded resource={page}>
        {({ items, nextCursor }) => (
          <>
            <Table rows={items} columns={COLUMNS} keyOf={({ id }) => id} hrefOf={({ id }) => path`/messages/${id}`} />
            <Pager next={nextCursor} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Mending({ file: { id, name, source } }: { file: FileView }): VNode {
  const [isUploading, setUploading] = useState(false);
  const saving = useAction(async (extension: string) => {
    const rows = await send(`${path`/api/files/${id}`}/refused.${extension}`);
    download(`${(name ?? 'file').replace(/(?:-refused)?\.\w+$/, '')}-refused.${extension}`, await rows.blob());
  });
  return (
    <>
      <div class="actions" style={{ justifyContent: 'start' }}>
        {can('reveal') &&
          Object.entries(DOWNLOADS).map(([extension, label]) => (
            <button
              key={extension}
              type="button"
              class="button"
              disabled={saving.isBusy}
              onClick={() => saving.run(extension)}
            >
              <Icon name="download" />
              {label}
            </button>
          ))}
        {can('administer') && (
          <button type="button" class="button" onClick={() => setUploading(true)}>
            Upload the mended file
          </button>
        )}
      </div>
      {saving.error && <Failure error={saving.error} />}
      {isUploading && (
        <UploadDialog sources={[{ name: source, rows: true }]} chosen={source} onClose={() => setUploading(false)} />
      )}
    </>
  );
}
