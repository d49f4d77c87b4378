import { existsSync } from 'node:fs';
import { parse } from 'node:path';
import { type Schema, typesOf } from '../../contract/contract.js';
import type { ProcessInput } from '../../engine/result.js';
import type { Outcome } from '../../engine/rows.js';
import type { Rule } from '../../engine/rules/rule.js';
import { formatOf, isTableFormat } from '../../formats/media-type.js';
import type { Link } from '../../healing/propose/proposal.js';
import type { Problem } from '../../json/error.js';
import { invocation, shellWord } from '../shared/invocation.js';
import type { OfflineEngine, OfflineFlags } from '../shared/offline.js';
import { formatJson, remark } from '../shared/output.js';
import { READING_OPTIONS, type ReadingFlags } from '../shared/reading.js';

export interface Options extends OfflineFlags, ReadingFlags {
  readonly event?: string;
  readonly rows?: boolean;
  readonly key?: readonly string[];
  readonly json?: boolean;
}

/** One file to translate. */
export interface Job extends OfflineEngine {
  readonly file: string;
  readonly input: ProcessInput;
  readonly options: Options;
}

const MAX_LISTED_ERRORS = 20;
const MAX_PROPOSAL_LINES = 40;

/** Says on standard error what became of a file and, unless it passed, what to do next. */
export function explain(job: Job, outcome: Outcome): void {
  const { status, rule, errors, output, resolution } = outcome;
  remark(`${job.file}: ${status}${headline(outcome)}`);
  for (const error of errors.slice(0, MAX_LISTED_ERRORS)) remark(`  ${describeProblem(error)}`);
  if (errors.length > MAX_LISTED_ERRORS) remark(`  and ${errors.length - MAX_LISTED_ERRORS} more, which --json lists`);
  if (rule && (resolution === 'synthesized' || rule.state !== 'active')) explainRule(rule);
  if (status === 'held' && output) showProposal(formatJson(output).split('\n'));
  if (status !== 'translated') remark(nextStep(job, outcome));
}

/** What a machine's rule changes, and why it was not activated. */
export function explainRule({ links, objections }: Rule): void {
  for (const link of links.filter(isNews)) remark(`  ${describeLink(link)}`);
  for (const objection of objections) remark(`  ${objection}`);
}

/** A problem in a table starts with its line, which is what its reader looks for. */
export function describeProblem({ path, message }: Problem): string {
  if (path === '') return message;
  return message.startsWith('Line ') ? `${message} (for ${path})` : `${path}: ${message}`;
}

function headline({ status, resolution, rule }: Outcome): string {
  if (!rule) return '.';
  if (status === 'quarantined') return ', as it gives no output that meets the contract.';
  if (status === 'held') return ', until a person approves a rule for it.';
  if (resolution === 'hit') return ' by the rule for its shape.';
  if (resolution === 'absorbed') return ' by a known rule, which also fits its new shape.';
  return ` by a ${rule.basedOn ? 'repaired' : 'new'} rule.`;
}

function isNews({ change, source, target }: Link): boolean {
  return change !== 'kept' && !(change === 'added' && source === target);
}

function describeLink({ target, source, previous, confidence }: Link): string {
  const before = previous === null || previous === source ? '' : `, was ${previous}`;
  return `${target} <- ${source === '' ? 'the whole payload' : (source ?? 'nothing')} (confidence ${confidence.toFixed(2)}${before})`;
}

function showProposal(lines: readonly string[]): void {
  remark('  Once approved, it would give:');
  for (const line of lines.slice(0, MAX_PROPOSAL_LINES)) remark(`    ${line}`);
  if (lines.length > MAX_PROPOSAL_LINES) remark('    ...');
}

function nextStep(job: Job, { status, rule }: Outcome): string {
  if (lacksRowsFlag(job)) return 'Next: add --rows, as this is a table and the contract has no list for its rows.';
  if (!rule) return 'Next: correct the file, and run this again.';
  const advice =
    status === 'held'
      ? 'Next: write the rule to a file, and check its fields.'
      : 'Next: correct the file. If it is the rule that is wrong, write that to a file, and edit its fields.';
  const file = shellWord(freeRuleFile(job.file));
  return `${advice} Then run this again with --rules ${file}.\n  ${draftCommand(job)} > ${file}`;
}

/** A name that is not taken, since a shell empties the file that it redirects to. */
function freeRuleFile(sample: string): string {
  const stem = sample === '-' ? 'payload' : parse(sample).name;
  let name = `${stem}.rule.json`;
  for (let number = 2; existsSync(name); number++) name = `${stem}-${number}.rule.json`;
  return name;
}

function lacksRowsFlag({ contract, input, options }: Job): boolean {
  return isTableFormat(formatOf(input.mediaType)) && !options.rows && !hasList(contract.schema);
}

function hasList(schema: Schema): boolean {
  return typesOf(schema).includes('array') || Object.values(schema.properties ?? {}).some(hasList);
}

function draftCommand({ file, options }: Job): string {
  const given = new Map<string, unknown>(Object.entries(options));
  const flags = [
    ['--contract', options.contract],
    ...(options.rules ?? []).map((path) => ['--rules', path]),
    ['--scope', options.scope],
    ...READING_OPTIONS.map((option) => [option.long, given.get(option.attributeName())]),
  ].flatMap(([flag, value]) => (value === undefined ? [] : `${flag} ${shellWord(String(value))}`));
  return [invocation(), 'rules draft', shellWord(file), ...flags, ...(options.rows ? ['--rows'] : [])].join(' ');
}
