import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Json, stringify } from '../../src/json/json.js';
import type { DetailView } from '../../src/server/api/message-views.js';
import { api } from '../lib/api.js';
import { bytes, fullTime, plural } from '../lib/format.js';
import { LIVE, useAction, useResource } from '../lib/resource.js';
import { path, withQuery } from '../lib/router.js';
import { Opener } from '../ui/dialog.js';
import { JsonView } from '../ui/json-view.js';
import { Card, Heading } from '../ui/layout.js';
import { Empty, Failure, Loaded, Notice, Problems } from '../ui/states.js';
import { Badge, ContractLink, CopyButton, Facts, RuleLink } from '../ui/text.js';
import { DiscardDialog, ReplayDialog } from './actions.js';
import { Deliveries } from './deliveries.js';

export function MessagePage({ id }: { id: string }): VNode {
  const message = useResource<DetailView>(path`/api/messages/${id}`, LIVE);
  const { data } = message;
  return (
    <>
      <Heading
        title={data ? (data.fileName ?? data.event ?? `Message from ${data.source}`) : 'Message'}
        parent={{ label: 'Messages', href: '/messages' }}
        badge={data && <Badge word={data.outcome} />}
        actions={data && <Actions message={data} />}
      >
        <code>{id}</code>
      </Heading>
      <Loaded resource={message}>
        {(message) => (
          <>
            <Verdict message={message} />
            <Details message={message} />
            {message.deliveries.length > 0 && <Deliveries deliveries={message.deliveries} />}
            <Contents key={`${message.status} ${message.rule}`} message={message} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Actions({ message: { id, outcome, journey, rows } }: { message: DetailView }): VNode {
  return (
    <>
      {rows !== null && (
        <a class="button" href={path`/files/${id}`}>
          File summary
        </a>
      )}
      {journey && (
        <a class="button" href={withQuery(path`/journeys/${journey.journeyId}`, { project: journey.project })}>
          View journey
        </a>
      )}
      <Opener label="Replay">{(close) => <ReplayDialog selection={id} onClose={close} />}</Opener>
      {!['delivered', 'discarded', 'split'].includes(outcome) && (
        <Opener label="Discard">{(close) => <DiscardDialog selection={id} onClose={close} />}</Opener>
      )}
    </>
  );
}

/** Why the message has not been delivered, and where to go about it. */
function Verdict({ message: { status, rule, errors, reason } }: { message: DetailView }): VNode | null {
  const review = rule && (
    <a class="button" href={path`/review/${rule}`}>
      Review the rule
    </a>
  );
  switch (status) {
    case 'held':
      return (
        <Notice tone="warn" title={rule ? 'Held until a person activates its rule.' : 'Held.'} action={review}>
          <Problems problems={errors} />
        </Notice>
      );
    case 'quarantined':
      return (
        <Notice tone="bad" title="Quarantined: it gave no valid output, so nothing was sent." action={review}>
          <Problems problems={errors} />
        </Notice>
      );
    case 'ignored':
      return <Notice tone="quiet" title="No route matches this event. Add one, then replay the message." />;
    case 'discarded':
      return <Notice tone="quiet" title={`Discarded: ${reason}`} />;
    default:
      return null;
  }
}

function Details({ message }: { message: DetailView }): VNode {
  const { source, receivedAt, contract, rule, senderId, mediaType, size, replays, file, line } = message;
  return (
    <div class="card strip">
      <Facts
        facts={[
          [
            'Source',
            <a key="source" href={withQuery('/messages', { source })}>
              {source}
            </a>,
          ],
          ['Received', fullTime(receivedAt)],
          ['Contract', contract && <ContractLink id={contract} />],
          ['Rule', rule && <RuleLink id={rule} />],
          ['File', file && <a href={path`/files/${file}`}>Line {line}</a>],
          ["Sender's id", senderId && <code>{senderId}</code>],
          ['Body', `${bytes(size)}, ${mediaType}`],
          ['Replayed', replays > 0 && plural(replays, 'time')],
        ]}
      />
    </div>
  );
}

/** Revealed values live only in this component, so leaving the page hides them again. */
function Contents({ message }: { message: DetailView }): VNode {
  const [revealed, setRevealed] = useState<DetailView>();
  const reveal = useAction(() =>
    api<DetailView>(path`/api/messages/${message.id}/reveal`, { method: 'POST' }).then(setRevealed),
  );
  const { payload, output } = revealed ?? message;
  const copy = (value: unknown, label: string): VNode | false =>
    value !== null && <CopyButton text={stringify(value as Json)} label={label} />;
  const isForwarded = message.status === 'translated' && message.contract === null;
  return (
    <>
      {reveal.error && <Failure error={reveal.error} />}
      <div class="halves">
        <Card
          title="Payload"
          aside={
            <>
              {message.masked > 0 && (
                <button
                  type="button"
                  class="link"
                  title="The audit trail records who revealed them."
                  onClick={() => (revealed ? setRevealed(undefined) : reveal.run())}
                >
                  {revealed ? 'Mask again' : `Reveal ${plural(message.masked, 'secret')} (audited)`}
                </button>
              )}
              {copy(payload, 'Copy the payload')}
            </>
          }
        >
          {payload === null ? <Empty title="The payload cannot be shown" /> : <JsonView value={payload} />}
        </Card>
        <Card
          title={message.status === 'held' ? 'Output, if released' : 'Output'}
          aside={copy(output, 'Copy the output')}
        >
          {output === null ? (
            <Empty title={isForwarded ? 'Forwarded unchanged' : 'No output'} />
          ) : (
            <JsonView value={output} />
          )}
        </Card>
      </div>
    </>
  );
}
