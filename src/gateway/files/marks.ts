// A mark is what is remembered of a row, to know it again in a correction: 64 bits of a keyed hash, and its line.
import type { UnsentLines } from './store.js';

const MARK_BYTES = 16;
const REFUSED = 0x80000000;

export interface Mark {
  /** Of a good row's output, or of a refused row's cells. Sixteen hex digits. */
  readonly digest: string;
  readonly line: number;
  readonly isRefused: boolean;
  /** For a row of a returned file, its line in the first file. */
  readonly mends?: number;
}

/** A file that was read before. */
export interface EarlierFile extends UnsentLines {
  readonly id: string;
  readonly marks: readonly Uint8Array[];
}

export interface EarlierRow {
  readonly digest: bigint;
  readonly line: number;
  readonly mends: number;
  /** A row is `sent` when it has gone out or will. One that was refused is, once a replay has mended it. */
  readonly fate: 'sent' | 'unsent' | 'discarded';
}

export function packMarks(marks: readonly Mark[]): Uint8Array {
  const bytes = Buffer.alloc(marks.length * MARK_BYTES);
  for (const [index, { digest, line, isRefused, mends = 0 }] of marks.entries()) {
    bytes.write(digest, index * MARK_BYTES, 8, 'hex');
    bytes.writeUInt32BE(line + (isRefused ? REFUSED : 0), index * MARK_BYTES + 8);
    bytes.writeUInt32BE(mends >>> 0, index * MARK_BYTES + 12);
  }
  return bytes;
}

export function* readMarks(file: EarlierFile): Generator<EarlierRow> {
  const [waiting, failed, discarded] = [new Set(file.waiting), new Set(file.failed), new Set(file.discarded)];
  for (const piece of file.marks) {
    const view = new DataView(piece.buffer, piece.byteOffset, piece.length);
    for (let at = 0; at < piece.length; at += MARK_BYTES) {
      const flagged = view.getUint32(at + 8);
      const line = flagged % REFUSED;
      const isUnsent = failed.has(line) || (flagged >= REFUSED && waiting.has(line));
      const fate = discarded.has(line) ? 'discarded' : isUnsent ? 'unsent' : 'sent';
      yield { digest: view.getBigUint64(at), line, mends: view.getUint32(at + 12), fate };
    }
  }
}

/** The digests of rows that have gone out. Each matches only one row of a new file, so a third copy of two is new. */
export class SentRows {
  readonly size: number;
  /** How many of the files' rows did not go out, and have not been replaced. */
  readonly unsent: number;
  readonly #digests: BigUint64Array;
  /** At the first of each run of equal digests, how many of them have been matched. */
  readonly #matched: Uint32Array;

  constructor(files: readonly EarlierFile[], counts: (file: string, row: EarlierRow) => boolean = () => true) {
    const all = new BigUint64Array(
      files.flatMap(({ marks }) => marks).reduce((sum, { length }) => sum + length / MARK_BYTES, 0),
    );
    let [size, unsent] = [0, 0];
    for (const file of files) {
      for (const row of readMarks(file)) {
        if (row.fate === 'sent' && counts(file.id, row)) all[size++] = row.digest;
        // What was discarded before the last file has been replaced by a later one.
        if (row.fate === 'unsent' || (row.fate === 'discarded' && file === files.at(-1))) unsent++;
      }
    }
    this.size = size;
    this.unsent = unsent;
    this.#digests = all.subarray(0, size).sort();
    this.#matched = new Uint32Array(size);
  }

  /** Whether a row with this digest has gone out, and has not been matched yet. */
  take(hex: string): boolean {
    const digest = BigInt(`0x${hex}`);
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#digests[middle] as bigint) < digest) low = middle + 1;
      else high = middle;
    }
    const matched = this.#matched[low] ?? 0;
    if (this.#digests[low + matched] !== digest) return false;
    this.#matched[low] = matched + 1;
    return true;
  }
}
