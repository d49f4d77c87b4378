// What a reviewer can decide: to activate a rule, as it is or as edited, or to retire it.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { DriftgateError } from '../../src/json/error.js';
import type { Json } from '../../src/json/json.js';
import { resolvePointer } from '../../src/json/pointer.js';
import type { RuleChangeView, RuleDetailView, RuleView } from '../../src/server/api/rules-views.js';
import { api } from '../lib/api.js';
import { count, plural } from '../lib/format.js';
import { useAction } from '../lib/resource.js';
import { navigate, path } from '../lib/router.js';
import { Confirm } from '../ui/dialog.js';
import { Labelled, textOf } from '../ui/form.js';
import { Icon } from '../ui/icon.js';
import type { Tone } from '../ui/text.js';
import { toast } from '../ui/toast.js';
import type { Review } from './use-review.js';

export function isWaiting({ state }: RuleView): boolean {
  return state === 'shadow' || state === 'proposed';
}

/** The bar at the foot of the page: what the preview found, and the button. */
export function Decision({ review }: { review: Review }): VNode | null {
  const { rule, edited, preview } = review;
  const [isConfirming, setConfirming] = useState(false);
  const activation = useAction(() => activate(review));
  if (rule.state === 'active' && edited.size === 0) return null;

  const [tone, verdict] = activation.error ? ['bad', activation.error.message] : verdictOf(review);
  const caution = cautionOf(review);
  const label = labelOf(review);
  return (
    <footer class={`decision ${tone}`}>
      <p role="status">
        {tone !== 'quiet' && <Icon name={tone === 'good' ? 'check' : 'alert'} />}
        {verdict}
      </p>
      {edited.size > 0 && (
        <button type="button" class="button" onClick={review.undoEdits}>
          Undo {plural(edited.size, 'edit')}
        </button>
      )}
      <button
        type="button"
        class="button primary"
        aria-keyshortcuts="Control+Enter"
        title="Ctrl+Enter"
        // Nothing is activated that the reviewer has not seen the preview of.
        disabled={!preview.isCurrent || preview.error !== undefined || activation.isBusy}
        onClick={() => (caution ? setConfirming(true) : activation.run())}
      >
        {label}
      </button>
      {isConfirming && (
        <Confirm
          title="Activate this rule?"
          verb={label}
          onConfirm={() => activate(review)}
          onClose={() => setConfirming(false)}
        >
          <p>{caution}</p>
        </Confirm>
      )}
    </footer>
  );
}

function labelOf({ rule, preview }: Review): string {
  const verb = rule.state === 'active' ? 'Replace' : 'Activate';
  const { tried = 0, failed = 0 } = preview.data?.totals ?? {};
  // Where some fail and others are untried, nobody can say how many would be delivered.
  if (failed > 0 && (failed === tried || rule.waiting !== tried)) return `${verb} anyway`;
  return rule.waiting > 0 ? `${verb} and release ${count(rule.waiting - failed)}` : `${verb} the rule`;
}

function verdictOf({ rule, fields, preview: { data, error, isCurrent } }: Review): [Tone, string] {
  if (!isCurrent) return ['quiet', 'Trying the rule…'];
  if (error || !data) return ['bad', faultOf(error, fields)];
  const { tried, failed } = data.totals;
  const kind = rule.waiting === 0 ? 'recent' : isWaiting(rule) ? 'held' : 'quarantined';
  const others =
    rule.waiting > tried ? ` The other ${count(rule.waiting - tried)} are checked as they are released.` : '';
  if (tried === 0) return ['quiet', 'There is no message to try it on.'];
  if (failed === 1 && tried === 1) return ['bad', `The ${kind} payload would not meet the contract.${others}`];
  if (failed > 0)
    return ['bad', `${count(failed)} of ${plural(tried, `${kind} payload`)} would not meet the contract.${others}`];
  if (tried === 1) return ['good', `The ${kind} payload meets the contract.${others}`];
  return ['good', `${others ? '' : 'All '}${count(tried)} ${kind} payloads meet the contract.${others}`];
}

/** The server names a faulty field by its place in the list, and the reviewer knows it by its target. */
function faultOf(error: Error | undefined, fields: Review['fields']): string {
  const [fault] = error instanceof DriftgateError && error.code === 'invalid_rule' ? error.details : [];
  const [, field, member] = /^(.*)\/([a-z]+)$/.exec(fault?.path ?? '') ?? [];
  const target = field && resolvePointer(fields as unknown as Json, `${field}/to`);
  return target ? `The ${member} of ${target} ${fault?.message}.` : (error?.message ?? '');
}

/** What deserves a second click. A waiting rule whose payloads all pass needs only one. */
function cautionOf({ rule, preview }: Review): string | undefined {
  const failed = preview.data?.totals.failed ?? 0;
  const cautions = [
    failed > 0 &&
      `It gives no valid output for ${plural(failed, 'tried payload')}. Such messages are never delivered: they wait in quarantine.`,
    rule.state === 'active' &&
      'The rule in use is retired, with the repairs that were based on it. Messages that it delivered are not sent again unless you replay them.',
    rule.state === 'retired' && 'This rule was retired. It takes the place of any rule that its shape has now.',
  ];
  return cautions.filter(Boolean).join(' ') || undefined;
}

async function activate({ rule, fields, edited, undoEdits }: Review): Promise<void> {
  // Activating a rule that a colleague has just corrected would undo their correction.
  const { state } = await api<RuleDetailView>(path`/api/rules/${rule.id}`);
  if (state !== rule.state) throw new Error(`Someone has just made this rule ${state}. See its history first.`);

  const { id, released } = await (edited.size > 0
    ? api<RuleChangeView>('/api/rules', { body: { replaces: rule.id, fields } })
    : api<RuleChangeView>(path`/api/rules/${rule.id}/transition`, { body: { state: 'active' } }));
  toast(released > 0 ? `The rule is active. Released ${plural(released, 'message')}.` : 'The rule is active.');
  undoEdits();
  navigate(path`/review/${id}`, { replace: true });
}

export function RetireDialog({ rule, onClose }: { rule: RuleView; onClose(): void }): VNode {
  async function retire(values: FormData): Promise<void> {
    const body = { state: 'retired', reason: textOf(values, 'reason') || undefined };
    await api(path`/api/rules/${rule.id}/transition`, { body });
    toast('The rule is retired.');
  }
  return (
    <Confirm title="Retire this rule?" verb="Retire the rule" isDangerous onConfirm={retire} onClose={onClose}>
      <p>
        Payloads of its shape{rule.waiting > 0 && `, and the ${plural(rule.waiting, 'message')} behind it,`} are
        resolved afresh. If the same mapping is proposed again, it waits for a person. To correct a field, edit it
        instead.
      </p>
      <Labelled label="Reason" hint="Optional. The rule's history keeps it.">
        {(control) => <input {...control} name="reason" maxLength={1000} />}
      </Labelled>
    </Confirm>
  );
}
