// The check runs in a worker, so that the page stays alive while a large file is read.
import { checkFile } from '../src/imports/preflight.js';
import type { Report } from '../src/imports/report.js';
import type { VerifiedContract } from '../src/imports/verify.js';
import { describeError } from '../src/json/error.js';

const CHUNK_BYTES = 1024 * 1024;
const PROGRESS_EVERY_MS = 50;

/** Only workers have it, so the page's types do not. */
declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

/** How far a check is, or how it ended. */
export interface Status {
  /** From 0 to 1. A file is read twice, and each pass is a half. */
  readonly share?: number;
  readonly rows?: number;
  readonly total?: number;
  readonly report?: Report;
  readonly failure?: string;
}

/** The page is one file with one script, so that script is the worker's too. */
const SCRIPT = typeof document === 'undefined' ? '' : (document.currentScript?.textContent ?? '');

/** Starts a check, and gives a way to end it. */
export function startCheck(verified: VerifiedContract, file: File, onStatus: (status: Status) => void): () => void {
  const worker = new Worker(`data:text/javascript;charset=utf-8,${encodeURIComponent(SCRIPT)}`);
  worker.onmessage = ({ data }) => onStatus(data);
  worker.onerror = () => onStatus({ failure: 'The browser stopped the check. If the file is very large, split it.' });
  worker.postMessage({ verified, file });
  return () => worker.terminate();
}

export function serveChecks(): void {
  self.onmessage = ({ data: { verified, file } }) => self.postMessage(check(verified, file));
}

function check(verified: VerifiedContract, file: File): Status {
  let [bytesRead, toldAt] = [0, 0];
  function* chunks(): Generator<Uint8Array> {
    const reader = new FileReaderSync();
    for (let at = 0; at === 0 || at < file.size; at += CHUNK_BYTES) {
      bytesRead = at;
      yield new Uint8Array(reader.readAsArrayBuffer(file.slice(at, at + CHUNK_BYTES)));
    }
  }
  function onProgress(rows: number, total?: number): void {
    if (performance.now() - toldAt < PROGRESS_EVERY_MS) return;
    toldAt = performance.now();
    self.postMessage({
      rows,
      total,
      share: total ? 0.5 + rows / total / 2 : bytesRead / file.size / 2,
    } satisfies Status);
  }
  try {
    return { report: checkFile(verified, chunks, { onProgress }) };
  } catch (error) {
    const isUnreadable = error instanceof DOMException;
    return {
      failure: isUnreadable
        ? 'It cannot be read. If it is a folder, choose a file in it.'
        : describeError(error).message,
    };
  }
}
