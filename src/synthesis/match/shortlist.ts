import type { Source, Sources } from '../paths/sources.js';
import { RELATED, weightOf } from '../words/lexicon.js';
import type { Name } from '../words/name.js';
import { lookalikeKeys } from '../words/spelling.js';

/** Only this many sources are compared with a target in full, so the work does not grow with targets times paths. */
const SHORTLIST = 24;
const MAX_SOURCES_PER_WORD = 1000;

/** What a shared word counts for, in the rough order that picks the shortlist. */
const OVERLAP = { word: 1, related: 0.5, lookalike: 0.2, parent: 0.4, perOwnWord: 0.05, perLevel: 0.02 };

/** The admissible sources that have most in common with any of the names. */
export function shortlist(sources: Sources, names: readonly Name[], admits: (source: Source) => boolean): Source[] {
  const overlaps = new Map<Source, number>();
  const count = (key: string, overlap: number, mayAdd = true): void => {
    for (const source of sources.byWord.get(key)?.slice(0, MAX_SOURCES_PER_WORD) ?? []) {
      const { leaf, context } = source.name;
      const known = overlaps.get(source);
      const start = known ?? -leaf.length * OVERLAP.perOwnWord - context.length * OVERLAP.perLevel;
      if (mayAdd || known !== undefined) overlaps.set(source, start + overlap);
    }
  };
  for (const word of new Set(names.flatMap(({ leaf }) => leaf))) {
    const weight = weightOf(word);
    count(word, weight * OVERLAP.word);
    for (const related of RELATED.get(word) ?? []) count(related, weight * OVERLAP.related);
    for (const key of lookalikeKeys(word)) count(key, weight * OVERLAP.lookalike);
  }
  for (const word of new Set(names.flatMap(({ context }) => context[0] ?? []))) count(word, OVERLAP.parent, false);

  const best: Source[] = [];
  for (const [source] of [...overlaps].sort((a, b) => b[1] - a[1])) {
    if (admits(source) && best.push(source) === SHORTLIST) break;
  }
  return best;
}
