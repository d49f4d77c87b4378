import { closeSync, openSync, readSync, statSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { MEDIA_TYPES } from '../../formats/media-type.js';
import type { TableSource } from '../../formats/table/text-table.js';
import { DriftgateError } from '../../json/error.js';
import { readSample } from '../shared/files.js';
import { describeFileFault } from '../shared/output.js';

const CHUNK_BYTES = 64 * 1024;

/** A file that is read in chunks, so that its size takes no memory. A pipe can be read only once, and is held whole. */
export function streamFile(file: string): TableSource {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return readSample(file, MEDIA_TYPES.csv).body;
  return function* () {
    const descriptor = openSync(file, 'r');
    try {
      for (;;) {
        const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
        const length = readSync(descriptor, chunk);
        if (length === 0) return;
        yield chunk.subarray(0, length);
      }
    } finally {
      closeSync(descriptor);
    }
  };
}

/** Refuses to write over an input, or to write two outputs into one file. */
export function checkDistinct(inputs: readonly string[], outputs: readonly (string | undefined)[]): void {
  const identityOf = (file: string): string => {
    const found = statSync(file, { bigint: true, throwIfNoEntry: false });
    return found?.isFile() ? `${found.dev}:${found.ino}` : resolve(file);
  };
  const taken = new Set(inputs.map(identityOf));
  for (const file of outputs.filter((path) => path !== undefined)) {
    if (taken.has(identityOf(file))) {
      throw new DriftgateError(
        'invalid_argument',
        `${file} is named twice, and would be overwritten. Choose another name.`,
      );
    }
    taken.add(identityOf(file));
  }
}

/** Writes in large pieces, and waits for each, as the check never yields to a stream. */
export class OutputFile {
  readonly #descriptor: number;
  #pending = '';

  constructor(file: string) {
    try {
      this.#descriptor = openSync(file, 'w');
    } catch (error) {
      throw new DriftgateError('unwritable_file', `Cannot write ${file}: ${describeFileFault(error)}.`);
    }
  }

  write(text: string): void {
    this.#pending += text;
    if (this.#pending.length >= CHUNK_BYTES) this.#flush();
  }

  close(): void {
    this.#flush();
    closeSync(this.#descriptor);
  }

  #flush(): void {
    writeFileSync(this.#descriptor, this.#pending);
    this.#pending = '';
  }
}
