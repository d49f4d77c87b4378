/**
 * The line on which each key first stood. On a million rows a `Map` took a fifth of a pre-flight, and its keys, which
 * are slices, would keep the whole file alive. This is an open-addressed table over typed arrays.
 */
export class KeyIndex {
  /** Random, so that no file can be written to make its keys collide. */
  readonly #seed = (Math.random() * 2 ** 32) | 0;
  /** Pairs of a hash and a key's number, from 1. At most half are in use. */
  readonly #slots: Int32Array;
  /** By a key's number: its line, and where its characters end. */
  readonly #lines: Uint32Array;
  readonly #ends: Uint32Array;
  #characters = new Uint16Array(1024);
  #count = 0;

  constructor(capacity: number) {
    this.#slots = new Int32Array(4 * 2 ** Math.ceil(Math.log2(capacity + 1)));
    this.#lines = new Uint32Array(capacity + 1);
    this.#ends = new Uint32Array(capacity + 1);
  }

  /** Gives the line that has the key already, or else gives the key to this line. The key is its parts, joined. */
  claim(parts: readonly string[], line: number): number | undefined {
    const start = this.#ends[this.#count] as number;
    let end = start;
    for (const part of parts) end = this.#write(part, end);
    const hash = this.#hashOf(start, end);

    const slots = this.#slots;
    let at = (hash << 1) & (slots.length - 1);
    for (; slots[at + 1] !== 0; at = (at + 2) & (slots.length - 1)) {
      const other = slots[at + 1] as number;
      if (slots[at] === hash && this.#equals(other, start, end)) return this.#lines[other];
    }
    const number = ++this.#count;
    if (number === this.#lines.length) throw new RangeError('The file grew while it was being read.');
    slots[at] = hash;
    slots[at + 1] = number;
    this.#lines[number] = line;
    this.#ends[number] = end;
    return undefined;
  }

  #write(text: string, at: number): number {
    if (at + text.length > this.#characters.length) {
      const larger = new Uint16Array(2 * (at + text.length));
      larger.set(this.#characters);
      this.#characters = larger;
    }
    const characters = this.#characters;
    for (let index = 0; index < text.length; index++) characters[at + index] = text.charCodeAt(index);
    return at + text.length;
  }

  #hashOf(start: number, end: number): number {
    const characters = this.#characters;
    let hash = this.#seed;
    for (let at = start; at < end; at++) {
      hash = Math.imul(hash ^ (characters[at] as number), 0x5bd1e995);
      hash ^= hash >>> 15;
    }
    return hash;
  }

  #equals(number: number, start: number, end: number): boolean {
    const stored = this.#characters.subarray(this.#ends[number - 1], this.#ends[number]);
    return stored.length === end - start && stored.every((code, index) => code === this.#characters[start + index]);
  }
}
