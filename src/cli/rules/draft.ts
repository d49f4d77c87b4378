import type { Engine } from '../../engine/engine.js';
import { toEditableDocument } from '../../engine/lifecycle/rule-document.js';
import type { ProcessInput, Result } from '../../engine/result.js';
import { rowSample } from '../../engine/rows.js';
import type { Rule } from '../../engine/rules/rule.js';
import { DriftgateError } from '../../json/error.js';
import { readSample } from '../shared/files.js';
import { print, remark } from '../shared/output.js';
import { type ReadingFlags, tableOptionsOf } from '../shared/reading.js';
import { formatDocument } from './files.js';
import { type OfflineOptions, openProject } from './project.js';

interface Drafted {
  /** What the engine would make of the sample. */
  readonly result: Result;
  /** The fields that it would use, with the sample's own shape. */
  readonly rule: Rule;
}

export async function draft(file: string, options: OfflineOptions): Promise<void> {
  const { engine, contract, scope } = await openProject(options);
  const { result, rule } = await draftFor(engine, contract.id, file, { ...options, scope });
  print(formatDocument(toEditableDocument(rule)));

  if (result.resolution !== 'synthesized')
    remark(`${result.rule?.id} takes this sample already. These are its fields.`);
  for (const note of result.resolution === 'synthesized' ? (result.rule?.provenance.notes ?? []) : []) remark(note);
  for (const { path, message } of result.errors) remark(`Not valid yet: ${path} ${message}`);
}

export async function draftFor(
  engine: Engine,
  contractId: string,
  file: string,
  flags: ReadingFlags & { readonly scope?: string; readonly rows?: boolean },
): Promise<Drafted> {
  let input: ProcessInput = { ...readSample(file, flags.mediaType), table: tableOptionsOf(flags), scope: flags.scope };
  if (flags.rows) {
    const { sample, obstacle } = await engine.readRows(contractId, input, 'preview');
    if (!sample) throw unreadable(file, obstacle?.errors);
    input = { ...input, ...rowSample(sample, input.table) };
  }
  const result = await engine.preview(contractId, input);
  if (!result.rule) throw unreadable(file, result.errors);
  const { fields, inferredCasts } = result.rule;
  const { rule } = await engine.preview(contractId, { ...input, fields, inferredCasts });
  return { result, rule: rule ?? result.rule };
}

function unreadable(file: string, details: Result['errors'] | undefined): DriftgateError {
  return new DriftgateError('invalid_sample', `${file}: a sample needs rows, and none may be broken.`, { details });
}
