import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import type { Json } from '../json/json.js';
import { type Shape, shapeOf } from './shape.js';

export interface Fingerprint {
  /** `sr1:sha256:` and the hash of the canonical form (SHIPRTCL 4.6). */
  readonly id: string;
  readonly canonical: string;
  readonly shape: Shape;
}

export interface FingerprintOptions {
  /** Shape paths of objects whose keys are data. */
  readonly mapHints?: readonly string[];
}

/**
 * Identifies a value's structure, whatever its scalars, key order and array lengths.
 *
 * @example fingerprint(parse('{"a":1}', 'application/json')).canonical // [["","OBJ"],["/a","NUM"]]
 */
export function fingerprint(value: Json, options: FingerprintOptions = {}): Fingerprint {
  return fingerprintOfShape(shapeOf(value, options.mapHints));
}

export function fingerprintOfShape(shape: Shape): Fingerprint {
  const canonical = JSON.stringify(shape.map(({ path, types }) => [path, types.join('|')]));
  return { id: `sr1:sha256:${bytesToHex(sha256(utf8ToBytes(canonical)))}`, canonical, shape };
}
