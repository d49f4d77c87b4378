// Tells a mended copy of a partly refused file from a new file that happens to have some of its rows.
import type { Origin } from '../message.js';
import type { EarlierFile } from './marks.js';
import type { Reader } from './readers.js';
import type { Answer, FileRecord, FileStore } from './store.js';

/** A correction comes soon: at the latest after a long weekend. A later file is never taken for one unasked. */
const SOON_MS = 4 * 86_400_000;
const FAMILIES_COMPARED = 5;

/** How a file compares with one family: an earlier file, and those that corrected it. */
export interface Comparison {
  /** The family's rows that went out, and those that did not. */
  readonly sent: number;
  readonly unsent: number;
  /** The file's rows that went out with the family, its other good rows, and its refused ones. */
  readonly repeats: number;
  readonly fresh: number;
  readonly refused: number;
  /** Since the family's last file. It is negative for a file that was held while a later one went out. */
  readonly ageMs: number;
  /** The family's last file was a download of refused rows. */
  readonly endsReturned: boolean;
}

/** A source's latest other files, newest first. */
export type Recent = Awaited<ReturnType<FileStore['recent']>>;

export type Relation = Pick<FileRecord, 'family' | 'corrects' | 'isAsking'> & { readonly repeats?: number };

export function judgeRepeat({
  sent,
  unsent,
  repeats,
  fresh,
  refused,
  ageMs,
  endsReturned,
}: Comparison): Answer | 'unclear' {
  if (repeats === 0 || repeats * 2 < Math.min(sent, repeats + fresh)) return 'new';
  if (ageMs < 0) return 'unclear';
  // Nothing is left to mend. But a sender who has sent the mended download may go on to send the mended whole file.
  if (unsent === 0) return endsReturned && fresh === 0 && repeats === sent && ageMs <= SOON_MS ? 'unclear' : 'new';
  const mendsSome = refused < unsent;
  if (ageMs > SOON_MS) return mendsSome ? 'unclear' : 'new';
  const addsLittle = fresh + refused <= unsent + Math.max(1, sent * 0.2);
  return repeats >= sent * 0.8 && addsLittle && (mendsSome || fresh === 0) ? 'correction' : 'unclear';
}

/** Finds the earlier file that a whole file corrects, or may correct. */
export async function relate(
  store: FileStore,
  reader: Reader,
  recent: Recent,
  file: Origin,
  rows: number,
): Promise<Relation> {
  const lasts = recent.filter((record, at) => recent.findIndex(({ family }) => family === record.family) === at);
  const isOpen = ({ id, family, refused, isReturned }: FileRecord): boolean =>
    id > file.id ||
    refused > 0 ||
    isReturned ||
    recent.some((other) => other.family === family && other.quarantined > 0);
  const candidates = lasts.filter(isOpen).slice(0, FAMILIES_COMPARED);
  const unrelated = { family: file.id, isAsking: false };
  if (candidates.length === 0) return unrelated;

  const families = await Promise.all(candidates.map(({ family }) => loadFamily(store, family, file.id)));
  const { refused, families: counts } = await reader('tally', families);
  const judged = candidates.map(({ id, family, receivedAt, isReturned: endsReturned }, at) => {
    const { sent = 0, unsent = 0, repeats = 0 } = counts[at] ?? {};
    const ageMs = id > file.id ? -1 : Math.max(0, file.receivedAt - receivedAt);
    const answer = judgeRepeat({
      sent,
      unsent,
      repeats,
      fresh: rows - refused - repeats,
      refused,
      ageMs,
      endsReturned,
    });
    return { family, corrects: id, repeats, answer };
  });
  const [best] = judged.filter(({ answer }) => answer !== 'new').sort((a, b) => b.repeats - a.repeats);
  return best
    ? { family: best.family, corrects: best.corrects, repeats: best.repeats, isAsking: best.answer === 'unclear' }
    : unrelated;
}

/** The files of a family, oldest first, but for the one that is being read. */
export async function loadFamily(store: FileStore, family: string, except: string): Promise<EarlierFile[]> {
  const ids = new Set([family, ...(await store.family(family)).map(({ id }) => id)]);
  ids.delete(except);
  return Promise.all([...ids].map((id) => loadFile(store, id)));
}

/** The small files since a family's first. The sender may have put its refused rows in one, mended by hand. */
export function loadByHand(store: FileStore, recent: Recent, file: FileRecord): Promise<EarlierFile[]> {
  const { refused = 0, receivedAt = 0 } = recent.find(({ id }) => id === file.family) ?? {};
  const small = recent.filter(
    (other) => other.family > file.family && other.rows <= refused && other.receivedAt - receivedAt <= SOON_MS,
  );
  return Promise.all(small.map(({ id }) => loadFile(store, id)));
}

async function loadFile(store: FileStore, id: string): Promise<EarlierFile> {
  return { id, marks: await store.marks(id), ...(await store.unsentLines(id)) };
}
