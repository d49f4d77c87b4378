import type { Moves } from '../match/moves.js';
import { hasAppeared, type Job, type Need, natureOfNeed } from '../match/need.js';
import { isKey, type Source, sourcesOf } from '../paths/sources.js';
import { isScalar } from '../paths/tree.js';
import { isForm, WRAPPERS } from '../words/lexicon.js';
import { signatureOf } from '../words/name.js';

// A path that is still there may have a new meaning. These find the new key that may hold the old one.

/** When a record moves into an envelope, `/id` is still there, and is now the envelope's. Finds the record's own. */
export function findDouble(job: Job, need: Need, moves: Moves): Source | undefined {
  const { state, previous } = need;
  if (state !== 'present' || previous === undefined) return undefined;
  const home = moves.home(need, previous.holder);
  if (home === undefined || !home.holder.startsWith(`${previous.holder}/`)) return undefined;
  const hasLeft = home.support > 1 || (moves.home(need)?.support ?? 0) <= home.support;
  const signature = signatureOf(previous.name);
  return hasLeft ? newScalarsIn(job, home.holder).find((source) => source.signature === signature) : undefined;
}

/**
 * In an object that has lost keys, a new one that is the old key's name made more exact, by the target's own words or,
 * for an id, by a word for any record: `order_id` or `entity_id` beside `id`.
 */
export function findUsurper(job: Job, need: Need): Source | undefined {
  const { state, previous, target } = need;
  if ((state !== 'present' && state !== 'retyped') || previous === undefined || job.before === undefined)
    return undefined;
  const { leaf } = previous.name;
  const isMoreExact = (word: string): boolean =>
    !isForm(word) &&
    (target.name.leaf.includes(word) || (natureOfNeed(need) === 'id' && WRAPPERS.has(word) && word !== 'event'));
  const usurper = newScalarsIn(job, previous.holder).find(({ name }) => {
    const added = name.leaf.filter((word) => !leaf.includes(word));
    return added.length > 0 && added.every(isMoreExact) && name.leaf.length === leaf.length + added.length;
  });
  const siblings = usurper && sourcesOf(job.before.record).byHolder.get(previous.holder);
  const hasLostKeys = siblings?.some((sibling) => isKey(sibling) && !sourcesOf(job.record).byPath.has(sibling.path));
  return hasLostKeys || state === 'retyped' ? usurper : undefined;
}

function newScalarsIn(job: Job, holder: string): Source[] {
  const sources = sourcesOf(job.record).byHolder.get(holder) ?? [];
  return sources.filter((source) => isKey(source) && source.node.types.some(isScalar) && hasAppeared(job, source));
}
