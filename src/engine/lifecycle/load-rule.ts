// Keeps the rules in step with their files, as those are loaded, edited and deleted.
import { checkEvents, sameTypes } from '../rules/event-types.js';
import { hiddenFields, revealKeys } from '../rules/hidden-keys.js';
import { diffFields, digestOf, indexedTargets, stillInferred } from '../rules/mappings.js';
import type { Rule, StoredRule } from '../rules/rule.js';
import type { RuleStore } from '../rules/rule-store.js';
import { changeOf, pause } from '../rules/transitions.js';
import type { Registry } from '../runtime/registry.js';
import type { Scope, View } from '../runtime/scope.js';
import { addition, type Decision, ownersOf, pauseRepairs, predecessor, settle, transition } from './lifecycle.js';
import { checkSources, type RuleDocument } from './rule-document.js';

export interface LoadOptions {
  /** Who the audit trail names. An actor other than `file` also tells one file from another. */
  readonly actor?: string;
  readonly scope?: string;
  /** The event type for a document without `events`, where only one can reach it. */
  readonly event?: string;
}

const ANY_FILE = 'file';
const FILE_GONE = 'Its rule file is gone. Put the file back, activate the rule without one, or retire it.';
const PAGE_SIZE = 200;
const PLAIN_ID = /^[\w.-]{1,100}$/;

/**
 * Makes a scope agree with a rule file. Loading it again changes nothing, an edit replaces the earlier version, and
 * what a person has decided since stands.
 */
export function loadRule(scope: Scope, document: RuleDocument, options: LoadOptions): Promise<Rule | undefined> {
  return settle(scope, document.source, async (view) =>
    decide(scope, view, await complete(scope, view, document), options),
  );
}

/** The document with what it does not say itself: the keys behind its stand-ins, and its machine's guesses. */
async function complete(scope: Scope, view: View, written: RuleDocument): Promise<RuleDocument> {
  const exported = written.id === undefined ? undefined : (await scope.store.get(written.id))?.rule;
  const document = revealKeys(written, [...view.all.map(({ rule }) => rule), ...(exported ? [exported] : [])]);
  // An export of release 0.1 has no `basedOn`, and does not list where a machine chose a list's first element.
  const { provenance: { method = 'human' } = {}, basedOn, fields, inferredCasts = [] } = document;
  if (method === 'human' || basedOn !== undefined) return document;
  const isKnown = exported !== undefined && exported.provenance.method !== 'human';
  const guessed = indexedTargets(fields).filter((target) => !isKnown || exported.inferredCasts.includes(target));
  return { ...document, inferredCasts: [...inferredCasts, ...guessed] };
}

async function decide(
  scope: Scope,
  view: View,
  document: RuleDocument,
  { actor = ANY_FILE, event }: LoadOptions,
): Promise<Decision<undefined>> {
  const { source, shape, fields, inferredCasts, basedOn, state = 'active' } = document;
  const file = { id: document.id, state, events: document.events };
  const content = [scope.place, source, hiddenFields(document), inferredIn(document), ...(document.events ?? [])];
  const derivedId = `rule_${digestOf(content).slice(0, 20)}`;
  const givenId = document.id !== undefined && PLAIN_ID.test(document.id) ? document.id : derivedId;
  const [given, derived] = await Promise.all([scope.store.get(givenId), scope.store.get(derivedId)]);

  // A file without `events` fits the rules of any type that map alike, and the oldest of them came from it.
  const versions = [...view.all.toReversed(), given, derived].filter(
    (stored): stored is StoredRule =>
      stored !== undefined &&
      isSameRule(scope, stored.rule, document) &&
      (stored === derived || hasTypesOf(stored, document)),
  );
  const known =
    versions.find(({ rule }) => rule.state !== 'retired') ?? versions.findLast(({ refused }) => refused) ?? versions[0];
  const owners = ownersOf(view, source);
  const earlier =
    view.all.find((stored) => file.id !== undefined && stored.file?.id === file.id && !stored.refused) ??
    owners.find((stored) => isEarlierVersion(stored, document, actor));
  if (known) {
    // Only a version that comes back takes the file's types again. Otherwise what a person has decided stands.
    const events =
      known.rule.state === 'retired' || !known.rule.events
        ? (document.events ?? known.rule.events ?? checkEvents(event))
        : undefined;
    if (followsFile(known, state)) return transition(scope, view, known, state, { actor, file, events }, earlier);
    const gainsType = events && !known.rule.events && known.rule.state !== 'retired';
    if (gainsType) return transition(scope, view, known, known.rule.state, { actor, file, events });
    const change = known.file?.isGone
      ? { revision: view.revision, update: [{ ...known, file }], events: [] }
      : undefined;
    return { rule: known.rule, change };
  }
  if (state === 'retired') return { rule: undefined };

  checkSources(fields, shape);
  const unclaimed = owners.filter((stored) => !stored.file?.events);
  const events =
    document.events ?? earlier?.rule.events ?? checkEvents(event) ?? predecessor(unclaimed, fields)?.rule.events;
  const id = given ? derivedId : givenId;
  const notes = document.provenance?.notes;
  return addition(
    scope,
    view,
    { id, source, shape, events, fields, inferredCasts, basedOn, notes, state, actor, file },
    earlier,
  );
}

/** Whether the rule has the document's types, or had them until a person changed them. */
function hasTypesOf({ rule, file }: StoredRule, document: RuleDocument): boolean {
  return !document.events || sameTypes(rule, document) || (file?.events !== undefined && sameTypes(file, document));
}

/** Whether a rule of the document's shape came from the same file, whose fields or `events` have been edited since. */
function isEarlierVersion({ rule, file, history }: StoredRule, document: RuleDocument, actor: string): boolean {
  if (!file) return false;
  if (actor !== ANY_FILE && history.some((step) => step.actor === actor)) return true;
  return !file.events && (!document.events || diffFields(rule.fields, document.fields).length === 0);
}

function followsFile({ rule, refused, reviewed, file }: StoredRule, state: Rule['state']): boolean {
  if (refused) return false;
  // No person retired it, so another version of the file did, and this one is back.
  if (rule.state === 'retired') return state !== 'retired';
  if (file) return file.state !== state;
  return !reviewed || rule.state === state || state === 'retired';
}

function isSameRule({ place }: Scope, rule: Rule, document: RuleDocument): boolean {
  return (
    rule.contract === place.contract &&
    rule.scope === place.scope &&
    rule.source === document.source &&
    (diffFields(rule.fields, document.fields).length === 0 ||
      diffFields(hiddenFields(rule), hiddenFields(document)).length === 0) &&
    inferredIn(rule).join() === inferredIn(document).join()
  );
}

function inferredIn({ fields, inferredCasts = [] }: Pick<RuleDocument, 'fields' | 'inferredCasts'>): string[] {
  return stillInferred(fields, inferredCasts).sort();
}

/**
 * To delete a rule's file is to withdraw the rule. It is paused and not retired, so that its payloads wait for a person.
 * Pauses the active rules that came from a file and are not among those just loaded, and their heirs that have no file.
 * All go on when the file is back. Gives the rules that are paused for this reason, now or since an earlier start.
 */
export async function pauseUnloaded(
  registry: Registry,
  store: RuleStore,
  loaded: ReadonlySet<string>,
): Promise<Rule[]> {
  const scopes = new Set<Scope>();
  for (const { id: contract } of registry.contracts) {
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const page = await store.list({ contract, states: ['active', 'shadow', 'proposed'], limit: PAGE_SIZE, cursor });
      for (const { rule, file } of page.items) {
        if (file && !loaded.has(rule.id)) scopes.add(registry.scope(contract, rule.scope));
      }
      cursor = page.nextCursor;
    }
  }
  const paused: Rule[] = [];
  for (const scope of scopes) {
    await settle(scope, '', (view) => pauseDeleted(store, view, loaded));
    const waiting = (await scope.view('')).all.filter(({ rule }) => rule.state === 'shadow');
    const causes = waiting.filter(({ rule }) => rule.objections.includes(FILE_GONE)).map(({ rule }) => rule.id);
    paused.push(...waiting.filter(({ rule, follows }) => causes.includes(follows ?? rule.id)).map(({ rule }) => rule));
  }
  return paused;
}

async function pauseDeleted(
  store: RuleStore,
  { all, revision }: View,
  loaded: ReadonlySet<string>,
): Promise<Decision<undefined>> {
  // Each is marked, so that the next start does not pause one that a person has activated meanwhile.
  const gone = all.flatMap(({ file, ...stored }): StoredRule[] => {
    const { id, state } = stored.rule;
    if (!file || file.isGone || state === 'retired' || loaded.has(id)) return [];
    return [{ ...stored, file: { ...file, isGone: true, ...(state === 'active' && { state: 'shadow' }) } }];
  });
  if (gone.length === 0) return { rule: undefined };

  const serving = gone.filter(({ rule }) => rule.state === 'active');
  const own = changeOf(serving.map((stored) => pause(stored, ANY_FILE, FILE_GONE)));
  const repairs = await pauseRepairs(
    store,
    all,
    serving,
    { actor: ANY_FILE, file: gone[0]?.file },
    'whose rule file is gone',
  );
  const update = [...own.update, ...repairs.update, ...gone.filter((stored) => !serving.includes(stored))];
  return { rule: undefined, change: { revision, update, events: [...own.events, ...repairs.events] } };
}
