import type { VNode } from 'preact';
import type { JourneyView, StepView } from '../../src/journeys/views.js';
import type { Page } from '../../src/json/page.js';
import { duration, fullTime } from '../lib/format.js';
import { LIVE, useResource } from '../lib/resource.js';
import { path, useQuery, withQuery } from '../lib/router.js';
import { Card, Heading, Pager } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { Badge, Facts } from '../ui/text.js';
import { Step } from './step.js';

const STEPS_PER_PAGE = 100;
/** The steps that changed something, or failed, start open. Each costs a request, so only the first few do. */
const OPEN_AT_FIRST = 6;

export function JourneyStatus({ status }: Pick<JourneyView, 'status'>): VNode {
  return <Badge word={status} tone={status === 'active' ? 'info' : undefined} />;
}

export function JourneyPage({ id }: { id: string }): VNode {
  const { project, cursor } = useQuery();
  const options = { ...LIVE, project };
  const journey = useResource<JourneyView>(path`/v1/journeys/${id}`, options);
  const steps = useResource<Page<StepView>>(
    withQuery(path`/v1/journeys/${id}/events`, { limit: STEPS_PER_PAGE, cursor }),
    options,
  );
  const { data } = journey;
  // The gateway names the first step of a message's journey after the message.
  const message = steps.data?.items.map((step) => /^evt_(msg_\w+)_received$/.exec(step.id)?.[1]).find(Boolean);
  return (
    <>
      <Heading
        title={data ? (data.label ?? `${data.entity.type} ${data.entity.id}`) : 'Journey'}
        parent={{ label: 'Journeys', href: withQuery('/journeys', { project }) }}
        badge={data && <JourneyStatus status={data.status} />}
        actions={
          message && (
            <a class="button" href={path`/messages/${message}`}>
              View message
            </a>
          )
        }
      >
        <code>{id}</code>
      </Heading>
      <Loaded resource={journey}>
        {(journey) => (
          <div class="with-aside">
            <div class="stack">
              <Card title="Timeline">
                <Loaded resource={steps}>
                  {({ items }) => <Timeline steps={items} startedAt={journey.startedAt} />}
                </Loaded>
              </Card>
              <Pager next={steps.data?.nextCursor ?? null} />
            </div>
            <Summary journey={journey} />
          </div>
        )}
      </Loaded>
    </>
  );
}

function Timeline({ steps, startedAt }: { steps: readonly StepView[]; startedAt: string }): VNode {
  const telling = steps.filter((step) => step.hasError || (step.hasInput && step.hasOutput)).slice(0, OPEN_AT_FIRST);
  return (
    <ol class="timeline">
      {steps.map((step) => (
        <Step key={step.id} step={step} startedAt={startedAt} isOpenAtFirst={telling.includes(step)} />
      ))}
    </ol>
  );
}

function Summary({ journey }: { journey: JourneyView }): VNode {
  const { entity, environment, services, startedAt, lastEventAt, failedStep, aliases } = journey;
  return (
    <div class="stack">
      <Card title="Journey">
        <Facts
          facts={[
            ['Environment', environment],
            ['Services', services.join(', ')],
            ['Started', fullTime(startedAt)],
            ['Duration', duration(Date.parse(lastEventAt) - Date.parse(startedAt))],
            ['Failed at', failedStep],
          ]}
        />
      </Card>
      <Card title="Known as">
        <Facts
          facts={[{ type: entity.type, displayValue: entity.id, displayable: true }, ...aliases].map(
            ({ type, displayValue, displayable }) => [
              type,
              <>
                <code>{displayValue}</code> {!displayable && <span class="muted">(masked)</span>}
              </>,
            ],
          )}
        />
      </Card>
    </div>
  );
}
