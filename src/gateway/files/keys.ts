// With a key, a row goes out when its key is new or its content has changed.
import type { Outcome } from '../message.js';
import type { ReadRow } from './reading.js';
import type { KeyEntry } from './store.js';

type Known = KeyEntry & { readonly outcome: Outcome };

export interface Sifted<Row> {
  /** The rows to store, each with the message that it supersedes. */
  readonly rows: readonly (Row & { readonly supersedes?: string })[];
  readonly entries: readonly KeyEntry[];
  /** Earlier rows with the same keys that are not delivered yet. They are to be discarded. */
  readonly replaced: readonly string[];
}

/** Sets a batch of rows against what is known of their keys. Sifting the same rows again gives the same rows. */
export function siftByKey<Row extends ReadRow & { readonly id: string }>(
  batch: readonly Row[],
  known: readonly Known[],
): Sifted<Row> {
  const byHash = new Map<string, Known[]>();
  for (const entry of known) byHash.set(entry.hash, [...(byHash.get(entry.hash) ?? []), entry]);
  const entries: KeyEntry[] = [];
  const replaced: string[] = [];

  const rows = batch.flatMap((row) => {
    const { id, key: hash = '', digest, written, isRefused } = row;
    const all = (byHash.get(hash) ?? []).sort((a, b) => (a.row < b.row ? -1 : 1));
    const own = all.find((entry) => entry.row === id && entry.isRefused === isRefused);
    if (own) return { supersedes: own.supersedes, ...row };
    const others = all.filter((entry) => entry.row !== id);
    const current = others.findLast(isCurrent);
    // A file that was held, or is read again, must not undo what a later one has delivered.
    if (current && current.row > id) return [];

    const isUnchanged = !isRefused && (current?.digest === digest || current?.digest === written);
    for (const other of others) {
      const isReplaced = other.isRefused ? other !== current : !isRefused && !isUnchanged;
      if (isReplaced && other.row < id && other.outcome !== 'delivered' && other.outcome !== 'discarded')
        replaced.push(other.row);
    }
    if (isUnchanged) return [];
    const supersedes = (current ?? others.find((other) => !other.isRefused))?.row;
    if (!others.some((other) => other.isRefused === isRefused && other.row > id)) {
      entries.push({ hash, isRefused, row: id, digest, supersedes });
    }
    return { supersedes, ...row };
  });
  return { rows, entries, replaced };
}

/** Whether the destinations have this row, or will. A refused one has gone out only if a replay has mended it. */
function isCurrent({ isRefused, outcome }: Known): boolean {
  return (
    outcome === 'delivered' || outcome === 'pending' || (!isRefused && (outcome === 'received' || outcome === 'held'))
  );
}
