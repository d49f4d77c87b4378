import type { Marker, Shape } from './shape.js';

export interface ShapeDiff {
  readonly added: string[];
  readonly removed: string[];
  readonly retyped: { path: string; from: Marker[]; to: Marker[] }[];
}

/** The paths that came, went or changed their markers. They are not redacted. */
export function diffShapes(before: Shape, after: Shape): ShapeDiff {
  const unmatched = new Map(before.map(({ path, types }) => [path, types]));
  const added: ShapeDiff['added'] = [];
  const retyped: ShapeDiff['retyped'] = [];
  for (const { path, types } of after) {
    const previous = unmatched.get(path);
    if (!previous) added.push(path);
    else if (previous.join() !== types.join()) retyped.push({ path, from: [...previous], to: [...types] });
    unmatched.delete(path);
  }
  return { added, removed: [...unmatched.keys()], retyped };
}
