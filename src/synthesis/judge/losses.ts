import { type Choice, isExact } from '../match/choose.js';
import { hasAppeared, isFresh, type Job, type Need } from '../match/need.js';
import { isNative } from '../paths/casts.js';
import { type Source, sourcesOf } from '../paths/sources.js';
import { isScalar, isSubtype } from '../paths/tree.js';
import { isForm, WRAPPERS } from '../words/lexicon.js';
import { holderOf, nameOf } from '../words/name.js';
import type { Judge } from './link.js';

/** A candidate from this agreement of names may be what an empty target is after. */
const PLAUSIBLE_NAMING = 0.4;

/** Looks for what a record might lose by leaving targets empty. */
export class LossCheck {
  readonly #job: Job;
  readonly #judge: Judge;
  readonly #read: ReadonlySet<string | undefined>;
  /** Whether the sender's names are not the contract's or the old rule's, so that any of them might be anything. */
  readonly isForeign: boolean;

  constructor(job: Job, choices: readonly Choice[], judge: Judge) {
    this.#job = job;
    this.#judge = judge;
    this.#read = new Set(choices.map(({ chosen, need }) => chosen?.source.path ?? need.previous?.path));
    this.isForeign = choices.some(({ need, chosen }) => {
      if (chosen === undefined || isExact(need, chosen) || chosen.inner) return false;
      if (need.previous) return chosen.source.holder !== need.previous.holder;
      return chosen.source.name.spelling !== need.target.name.spelling || chosen.setting.score < 1;
    });
  }

  /** A source that nothing reads and that may hold the value of a target which got none. */
  suspect({ need, fits }: Choice): Source | undefined {
    if (need.state !== 'removed' && need.state !== 'unmatched') return undefined;
    const plausible = fits.find(
      (fit) =>
        fit.isFresh &&
        fit.naming >= PLAUSIBLE_NAMING &&
        fit.source.node.types.length > 0 &&
        !fit.isSpokenFor &&
        !this.#judge.isBetterUsed(fit) &&
        (need.state === 'removed' || !fit.opposites),
    );
    return plausible?.source ?? sourcesOf(this.#job.record).all.find(this.#suspicion(need));
  }

  #suspicion(need: Need): (source: Source) => boolean {
    const { previous, target } = need;
    const job = this.#job;
    const isUnread = (source: Source): boolean => source.node.types.length > 0 && !this.#read.has(source.path);
    const hasType = ({ node }: Source): boolean => {
      if (previous?.types.length) return isSubtype(node.types, previous.types);
      return node.types.every((marker) => isNative(marker, target.types) || (marker === 'STR' && !target.members));
    };
    if (previous === undefined) return (source) => this.isForeign && isUnread(source) && hasType(source);

    // The outermost key that is gone: the source's own, or that of an object around it.
    const remaining = previous.now.last.path.slice(job.record.path.length);
    const gone =
      previous.now.outcome === 'found'
        ? previous.path
        : `${remaining}/${previous.path.slice(remaining.length).split('/')[1]}`;
    const isWithin = (source: Source, path: string): boolean => source.path.startsWith(`${path}/`);
    const isSibling = (source: Source): boolean =>
      gone === previous.path || holderOf(gone) === previous.holder
        ? source.holder === previous.holder
        : isWithin(source, remaining);
    const telling = [...previous.name.leaf, ...target.name.leaf, ...nameOf(gone).leaf].filter(
      (word) => !isForm(word) && (!WRAPPERS.has(word) || previous.then.outcome === 'unobserved'),
    );
    return (source) =>
      isUnread(source) &&
      isFresh(job, source) &&
      (source.path === previous.path ||
        (hasAppeared(job, source) &&
          (((this.isForeign || isSibling(source)) && hasType(source)) ||
            (source.name.leaf.some((word) => telling.includes(word)) &&
              (source.node.types.some(isScalar) || source.node.children.size > 0)))));
  }
}
