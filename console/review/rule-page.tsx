import type { VNode } from 'preact';
import type { ContractView } from '../../src/server/api/contracts.js';
import type { RuleDetailView } from '../../src/server/api/rules-views.js';
import { useContract } from '../contracts/use-contracts.js';
import { percent } from '../lib/format.js';
import { LIVE, useResource } from '../lib/resource.js';
import { path, withQuery } from '../lib/router.js';
import { Opener } from '../ui/dialog.js';
import { Heading, useFirst } from '../ui/layout.js';
import { Loaded, Notice } from '../ui/states.js';
import { Badge, ContractLink, Prose, Time } from '../ui/text.js';
import { Decision, isWaiting, RetireDialog } from './decision.js';
import { History } from './history.js';
import { LinkList } from './link-list.js';
import { Preview } from './preview.js';
import { headlineOf } from './rule-list.js';
import { ShapeChange } from './shape-change.js';
import { useReview } from './use-review.js';

const PARENT = { label: 'Review', href: '/review' };

export function RulePage({ id }: { id: string }): VNode {
  const rule = useResource<RuleDetailView>(path`/api/rules/${id}`, LIVE);
  return (
    <>
      {rule.data ? <RuleHeading rule={rule.data} /> : <Heading title="Rule" parent={PARENT} />}
      <Loaded resource={rule}>{(rule) => <WithContract rule={rule} />}</Loaded>
    </>
  );
}

function RuleHeading({ rule }: { rule: RuleDetailView }): VNode {
  const { method, model, confidence, createdAt } = rule.provenance;
  const actions = (
    <>
      <a class="button" href={withQuery('/messages', { rule: rule.id })}>
        Its messages
      </a>
      {rule.state !== 'retired' && (
        <Opener label="Retire">{(close) => <RetireDialog rule={rule} onClose={close} />}</Opener>
      )}
    </>
  );
  return (
    <Heading title={headlineOf(rule)} parent={PARENT} badge={<Badge word={rule.state} />} actions={actions}>
      {rule.scope} → <ContractLink id={rule.contract} /> · {method === 'human' ? 'written' : 'proposed'}{' '}
      <Time at={createdAt} />
      {method === 'llm' && ` with ${model ?? 'a model'}`}
      {method !== 'human' && ` · ${percent(confidence)} confidence`}
    </Heading>
  );
}

function WithContract({ rule }: { rule: RuleDetailView }): VNode {
  return (
    <Loaded resource={useContract(rule.contract)}>{(contract) => <Workbench rule={rule} contract={contract} />}</Loaded>
  );
}

function Workbench({ rule, contract }: { rule: RuleDetailView; contract: ContractView }): VNode {
  const review = useReview(rule, contract);
  return (
    <>
      {isWaiting(rule) && <Objections objections={rule.objections} />}
      <div class="with-aside">
        <div class="stack">
          <LinkList review={review} />
          <Preview review={review} />
        </div>
        <div class="stack">
          <ShapeChange rule={rule} />
          <History rule={rule} />
        </div>
      </div>
      <Decision review={review} />
    </>
  );
}

function Objections({ objections }: { objections: readonly string[] }): VNode | null {
  const [shown, more] = useFirst(objections, 4);
  if (objections.length === 0) return null;
  return (
    <Notice tone="warn" title="Why it waits">
      <ul>
        {shown.map((objection, index) => (
          <li key={index}>
            <Prose text={objection} />
          </li>
        ))}
      </ul>
      {more}
    </Notice>
  );
}
