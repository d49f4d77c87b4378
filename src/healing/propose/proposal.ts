import type { Json } from '../../json/json.js';
import type { Field } from '../../mapping/fields.js';
import type { Shape } from '../../shape/shape.js';

/** What a proposal needs to know of an active rule. */
export interface KnownRule {
  readonly id: string;
  readonly shape: Shape;
  readonly fields: readonly Field[];
}

/** Without these, a proposal is a pure function of the shape, the contract and the rules (SHIPRTCL 8.1). */
export interface ProposeOptions {
  /** Sources that something other than names has chosen, by target. Both are whole shape paths.
   * Null, or the old source, leaves a field as it was. */
  readonly chosen?: ReadonlyMap<string, string | null>;
  /** Set when the choices prove nothing of the values, as a model's do not. Doubts about how to read them then stay. */
  readonly isUnproven?: boolean;
  /** The payload. Its values order the candidates and may raise a doubt. They never clear one. */
  readonly sample?: Json;
  /** The rows of the sample's file, itself among them, so that a column is judged as a column. */
  readonly peers?: readonly Json[];
  /** How much a source's values look like those of the old source, from 0 to 1, if that is known. It clears no doubt. */
  readonly resemblance?: (previous: string, source: string) => number | undefined;
}

/** The resemblance from which values have the kind, the size and the details of the old ones. */
export const LOOKALIKE = 0.8;

/** A rule that nobody has judged yet, with all that a reviewer needs to judge it. */
export interface Proposal {
  /** Sorted by target. It holds the best guess for each target, also where that is in doubt. */
  fields: Field[];
  /** The id of the rule that was repaired, or null on first contact. */
  basedOn: string | null;
  /** That of the least certain link. */
  confidence: number;
  links: Link[];
  /** The targets left empty. */
  unresolved: string[];
  /** Every target that is not simply kept as it was. */
  open: OpenTarget[];
  /** The reasons to hold the rule that no evidence can clear. */
  vetoes: string[];
  /** The vetoes, and the doubts of all open targets. Key names in them are redacted. */
  objections: string[];
}

/**
 * What has become of a target's source:
 * - `unmapped`: it never had one that held a value.
 * - `gone`: the rule's shape had it, and this one does not.
 * - `emptied`: it is null or an empty list, or lies under one.
 * - `retyped`: it holds another kind of scalar.
 * - `rivalled`: it is there, but a new key may now hold its value or change how to read it.
 */
export type OpenState = 'unmapped' | 'gone' | 'emptied' | 'retyped' | 'rivalled';

export interface OpenTarget {
  /** A shape path in the output, or for an input of a computed field a path such as `/name/~=/first`. */
  readonly target: string;
  readonly required: boolean;
  /** The shape path that the repaired rule read. */
  readonly previous: string | null;
  readonly state: OpenState;
  /** What the proposal reads now. Null if nothing convinces, and then the candidates are only suggestions. */
  readonly source: string | null;
  /** Best first. */
  readonly candidates: readonly Candidate[];
  /** Why names alone do not settle it. With none, it may activate at once, if the history does not object. */
  readonly doubts: readonly string[];
  /** The other paths that the doubts name. */
  readonly rivals: readonly string[];
}

/**
 * How a source's name relates to the old source's or, where there is none, to the target's:
 * - `same`: it says the same thing, as `emailAddress` does for `email`.
 * - `sole`: it is a synonym, for a required target of a payload that was renamed wholesale, and no other value of its
 *   type is left to choose. This is the case of SHIPRTCL's Appendix A.
 * - `synonym`: one word stands for another, as `cost` does for `price`.
 * - `part`: the keys have a word in common, and no qualifier or opposite parts them: `official_name` for `name`.
 * - `fits`: it only has a usable type, and perhaps the right place.
 */
export type Relation = 'same' | 'sole' | 'synonym' | 'part' | 'fits';

export interface Candidate {
  /** A whole shape path in the payload. */
  readonly source: string;
  readonly relation: Relation;
}

/** Where one target gets its value, and why. */
export interface Link {
  /** A shape path in the output, such as `/items/~*\/quantity`. */
  target: string;
  /** A whole shape path in the payload, or null where nothing is read. */
  source: string | null;
  /** The source in the repaired rule. */
  previous: string | null;
  change: 'kept' | 'moved' | 'retyped' | 'added' | 'dropped';
  confidence: number;
  reasons: string[];
  runnersUp: { source: string; confidence: number }[];
}
