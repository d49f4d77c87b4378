import type { Json } from '../json/json.js';
import { type Fingerprint, fingerprintOfShape } from './fingerprint.js';
import { type PathNode, PathTrie } from './path-trie.js';
import { shapeOfNodes } from './shape.js';

const DEFAULT_MAX_BYTES = 16 * 2 ** 20;
const SLOT_BYTES = 40;
const SHAPE_BYTES = 600;
const PATH_BYTES = 64;

interface KnownShape {
  readonly nodes: readonly PathNode[];
  readonly masks: readonly number[];
  readonly fingerprint: Fingerprint;
}

/**
 * Gives what `fingerprint` gives, but builds, sorts and hashes a shape only the first two times. When it holds about
 * `maxBytes` it forgets everything, which costs each shape still in use one more hash.
 */
export class ShapeRecognizer {
  readonly #mapHints: readonly string[];
  readonly #maxBytes: number;
  /** A shape is kept once its slot is met again, so a flood of shapes that each come once leaves little behind. */
  readonly #known = new Map<number, KnownShape | undefined>();
  #knownBytes = 0;
  #trie: PathTrie;

  constructor(mapHints: readonly string[] = [], maxBytes: number = DEFAULT_MAX_BYTES) {
    this.#mapHints = mapHints;
    this.#maxBytes = maxBytes;
    this.#trie = new PathTrie(mapHints);
  }

  /** The result is shared between calls: do not change it. */
  identify(value: Json): Fingerprint {
    try {
      const nodes = this.#trie.walk(value);
      const slot = slotOf(nodes);
      const known = this.#known.get(slot);
      return known && this.#trie.found(known.nodes, known.masks) ? known.fingerprint : this.#learn(slot, nodes);
    } finally {
      if (this.#trie.bytes + this.#knownBytes > this.#maxBytes) this.#forget();
    }
  }

  #learn(slot: number, nodes: readonly PathNode[]): Fingerprint {
    const fingerprint = fingerprintOfShape(shapeOfNodes(nodes));
    if (!this.#known.has(slot)) {
      this.#known.set(slot, undefined);
      this.#knownBytes += SLOT_BYTES;
      return fingerprint;
    }
    this.#known.set(slot, { nodes: [...nodes], masks: nodes.map((node) => node.mask), fingerprint });
    this.#knownBytes += SHAPE_BYTES + PATH_BYTES * nodes.length + fingerprint.canonical.length;
    return fingerprint;
  }

  #forget(): void {
    this.#trie = new PathTrie(this.#mapHints);
    this.#known.clear();
    this.#knownBytes = 0;
  }
}

/** Where to look for a shape, whatever the order of its paths. It is only a guess: two shapes may share a slot. */
function slotOf(nodes: readonly PathNode[]): number {
  let sum = 0;
  for (let index = 0; index < nodes.length; index++) {
    const { salt, mask } = nodes[index] as PathNode;
    sum = (sum + Math.imul(salt, 2 * mask + 1)) | 0;
  }
  return sum >>> 2;
}
