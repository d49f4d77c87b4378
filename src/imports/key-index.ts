/** The members of an entry: the key's hash, its line, and where its characters start and end. */
const ENTRY = 4;

/**
 * The line on which each key first stood. On a million rows a `Map` took a fifth of a pre-flight, and its keys,
 * which are slices, would keep the whole file alive. This is an open-addressed table over typed arrays.
 */
export class KeyIndex {
  /** Random, so that no file can be written to make its keys collide. */
  readonly #seed = (Math.random() * 2 ** 32) | 0;
  #entries = new Int32Array(ENTRY * 1024);
  #characters = new Uint16Array(16 * 1024);
  #used = 0;
  #count = 0;

  /** Gives the line that has the key already, or else gives the key to this line, which is 1 or more. */
  claim(key: string, line: number): number | undefined {
    const hash = this.#hashOf(key);
    const entries = this.#entries;
    let at = firstSlot(entries, hash);
    for (; entries[at + 1] !== 0; at = nextSlot(entries, at)) {
      if (entries[at] === hash && this.#holds(at, key)) return entries[at + 1];
    }
    entries[at] = hash;
    entries[at + 1] = line;
    entries[at + 2] = this.#used;
    entries[at + 3] = this.#store(key);
    if (++this.#count * ENTRY * 2 > entries.length) this.#grow();
    return undefined;
  }

  #hashOf(key: string): number {
    let hash = this.#seed;
    for (let index = 0; index < key.length; index++) {
      hash = Math.imul(hash ^ key.charCodeAt(index), 0x5bd1e995);
      hash ^= hash >>> 15;
    }
    return hash;
  }

  #holds(at: number, key: string): boolean {
    const stored = this.#characters.subarray(this.#entries[at + 2], this.#entries[at + 3]);
    return stored.length === key.length && stored.every((code, index) => code === key.charCodeAt(index));
  }

  /** Gives where the key ends. */
  #store(key: string): number {
    if (this.#used + key.length > this.#characters.length) {
      const larger = new Uint16Array(2 * (this.#used + key.length));
      larger.set(this.#characters);
      this.#characters = larger;
    }
    for (let index = 0; index < key.length; index++) this.#characters[this.#used++] = key.charCodeAt(index);
    return this.#used;
  }

  #grow(): void {
    const old = this.#entries;
    const entries = new Int32Array(old.length * 2);
    for (let from = 0; from < old.length; from += ENTRY) {
      if (old[from + 1] === 0) continue;
      let at = firstSlot(entries, old[from] as number);
      while (entries[at + 1] !== 0) at = nextSlot(entries, at);
      for (let member = 0; member < ENTRY; member++) entries[at + member] = old[from + member] as number;
    }
    this.#entries = entries;
  }
}

function firstSlot(entries: Int32Array, hash: number): number {
  return Math.imul(hash, ENTRY) & (entries.length - 1);
}

function nextSlot(entries: Int32Array, at: number): number {
  return (at + ENTRY) & (entries.length - 1);
}
