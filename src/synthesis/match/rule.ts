import type { Contract } from '../../contract/contract.js';
import type { Shape } from '../../shape/shape.js';
import { targetsOf } from '../paths/targets.js';
import { treeOf } from '../paths/tree.js';
import type { KnownRule } from '../proposal.js';
import { wordsOf } from '../words/split.js';
import type { Draft } from './draft.js';
import { frameOf } from './need.js';
import { draftRecord } from './record.js';

/** The fields that a shape needs, starting from those of a rule if there is one. */
export function draftRule(shape: Shape, contract: Contract, base: KnownRule | undefined): Draft {
  return draftRecord({
    targets: targetsOf(contract),
    path: '',
    record: treeOf(shape),
    before: base && { fields: base.fields, record: treeOf(base.shape) },
    frame: frameOf(base?.fields ?? []),
    topic: [...wordsOf(contract.id), ...wordsOf(contract.schema.title ?? '')],
  });
}
