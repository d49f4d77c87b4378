import { useMemo, useState } from 'preact/hooks';
import type { Field } from '../../src/mapping/fields.js';
import type { ContractView } from '../../src/server/api/contracts.js';
import type { PreviewItemView, PreviewView, RuleDetailView } from '../../src/server/api/rules-views.js';
import { type Trial, useTrial } from '../lib/resource.js';
import { editField, isSameField, type Slot, slotsOf } from './links.js';

/** A rule under review: the reviewer's edits, and what they would give. */
export interface Review {
  readonly rule: RuleDetailView;
  readonly contract: ContractView;
  readonly fields: readonly Field[];
  readonly slots: readonly Slot[];
  /** By target, as the rule has them. */
  readonly original: ReadonlyMap<string, Slot>;
  /** The targets whose fields differ from the rule's. */
  readonly edited: ReadonlySet<string>;
  readonly preview: Trial<PreviewView>;
  /** The tried message that is on the screen. */
  readonly sample?: PreviewItemView;
  /** How often the edits were undone. An editor starts afresh each time. */
  readonly undone: number;
  show(message: string): void;
  edit(slot: Slot, changes: Partial<Field>): void;
  undoEdits(): void;
}

const SHOWN_MESSAGES = 20;
const TYPING_PAUSE_MS = 200;
/** Each new message is tried as it arrives, until this many wait. */
const FOLLOWED_MESSAGES = 100;

/** Edits by rule. They outlast a look at another page. */
const drafts = new Map<string, Field[]>();

export function useReview(rule: RuleDetailView, contract: ContractView): Review {
  const [draft, setDraft] = useState(drafts.get(rule.id));
  const [undone, setUndone] = useState(0);
  const [shown, show] = useState<string>();
  // A rule's fields never change, though each reload of the rule brings new objects.
  const [own] = useState(rule.fields);
  const fields = draft ?? own;
  const slots = useMemo(() => slotsOf(contract.schema, fields), [contract, fields]);
  const original = useMemo(
    () => new Map(slotsOf(contract.schema, own).map((slot) => [slot.target, slot])),
    [contract, own],
  );
  const edited = useMemo(() => {
    const now = new Map(slots.map(({ target, field }) => [target, field]));
    const targets = [...now.keys(), ...original.keys()];
    return new Set(targets.filter((target) => !isSameField(now.get(target), original.get(target)?.field)));
  }, [slots, original]);

  const preview = useTrial<PreviewView>(
    '/api/rules/preview',
    { rule: rule.id, limit: SHOWN_MESSAGES, ...(edited.size > 0 && { fields }) },
    { delayMs: TYPING_PAUSE_MS, version: Math.min(rule.waiting, FOLLOWED_MESSAGES) },
  );
  const items = preview.data?.items ?? [];

  return {
    rule,
    contract,
    fields,
    slots,
    original,
    edited,
    preview,
    sample: items.find(({ id }) => id === shown) ?? items[0],
    undone,
    show,
    edit(slot, changes) {
      drafts.set(rule.id, editField(drafts.get(rule.id) ?? own, slot, changes));
      setDraft(drafts.get(rule.id));
    },
    undoEdits() {
      drafts.delete(rule.id);
      setDraft(undefined);
      setUndone(undone + 1);
    },
  };
}
