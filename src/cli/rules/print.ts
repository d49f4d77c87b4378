import { describeEffect } from '../../engine/rules/effects.js';
import { describeTypes, patternsOf } from '../../engine/rules/event-types.js';
import type { Bar } from '../../healing/evidence/column.js';
import type { Conversion } from '../../healing/evidence/conversion.js';
import { stringify } from '../../json/json.js';
import type { Field } from '../../mapping/fields.js';
import { flatten, pointerOf } from '../../mapping/nodes.js';
import type {
  PreviewItemView,
  PreviewView,
  RuleChangeView,
  RuleDetailView,
  RuleView,
} from '../../server/api/rules-views.js';
import type { ApiOptions } from '../shared/api.js';
import { commandLine } from '../shared/invocation.js';
import { counted, print, printTable, remark } from '../shared/output.js';

const SHOWN_PATHS = 30;
const BAR_WIDTH = 20;

export function printList(rules: readonly RuleView[]): void {
  const rows = rules.map(
    ({ id, contract, scope, state, waiting, events = [], provenance: { method, confidence, createdAt } }) =>
      [id, contract, scope, state, method, confidence.toFixed(2), waiting, createdAt, describeTypes(events)].map(
        String,
      ),
  );
  if (rows.length === 0) print('No rule matches.');
  else
    printTable([['ID', 'CONTRACT', 'SCOPE', 'STATE', 'METHOD', 'CONFIDENCE', 'WAITING', 'CREATED', 'EVENTS'], ...rows]);
}

export function printChange(change: RuleChangeView, options: ApiOptions): void {
  const { id, state, released, objections, effects, warnings, replay } = change;
  warnings.forEach(remark);
  print(`${id} is ${state}.${released > 0 ? ` Released ${counted(released, 'message')}.` : ''}`);
  for (const line of [...(state === 'active' ? [] : objections), ...effects.map(describeEffect)]) print(line);
  if (replay.count > 0 || replay.nextCursor) {
    const among = replay.nextCursor ? `, among the first ${replay.compared} compared` : '';
    print(`It changes the output of ${counted(replay.count, 'delivered message')}${among}.`);
    print(`  See them:    ${commandLine(`rules replay ${id} --dry-run`, options)}`);
    print(`  Send them:   ${commandLine(`rules replay ${id}`, options)}`);
  }
  printBlocked(replay.blocked);
}

export function printBlocked(count: number): void {
  if (count > 0)
    print(`${counted(count, 'delivered message')} would now be held or quarantined, and cannot be replayed yet.`);
}

export function printDetail(rule: RuleDetailView, options: ApiOptions): void {
  const { id, state, objections, previous, history } = rule;
  const { method, model, confidence, notes } = rule.provenance;
  printTable([
    ['Rule', id],
    [
      'State',
      `${state}, with ${counted(rule.waiting, 'message')} waiting${rule.awaitsEvidence ? ' for evidence' : ''}`,
    ],
    ['For', `${rule.contract} in scope ${rule.scope}`],
    ['Events', describeTypes(patternsOf(rule))],
    ['Shape', rule.source],
    ['Method', model ? `${method} (${model})` : method],
    ['Confidence', confidence.toFixed(2)],
  ]);
  const wasActive = history.some(({ to }) => to === 'active');
  section(state === 'shadow' && wasActive ? 'Why it is paused' : 'Why it did not activate unattended', objections);
  section(
    'Evidence',
    rule.findings.flatMap(({ sentences, conversion, plot }) => [
      ...sentences,
      ...codeLines(conversion),
      ...plotLines(plot),
    ]),
  );
  section('Fields', describeFields(rule));
  if (previous) section(`Difference from ${previous.id} (${previous.state})`, describeDiff(rule));
  section(
    'Notes',
    notes.filter((note) => !objections.includes(note)),
  );
  section(
    'History',
    history.map(({ at, to, actor, reason }) => `${at}  ${to} by ${actor}${reason ? `: ${reason}` : ''}`),
  );
  section('What it did to other rules', rule.effects?.map(describeEffect) ?? []);
  if (state !== 'shadow' && state !== 'proposed') return;
  const rules = (words: string): string => commandLine(`rules ${words}`, options);
  section('Next', [
    `Approve:  ${rules(`activate ${id}`)} --from ${state}`,
    ...(rule.events
      ? [`          ${rules(`activate ${id}`)} --event TYPE,TYPE    (for several types, or '*' for all)`]
      : []),
    ...(rule.findings.some(({ conversion }) => conversion) ? [`Convert:  ${rules(`correct ${id}`)}`] : []),
    `Correct:  ${rules(`show ${id} --document`)} > rule.json`,
    `          ${rules(`add rule.json --replaces ${id} --preview`)}`,
  ]);
}

function codeLines(conversion: Conversion | undefined): string[] {
  const table = conversion?.kind === 'codes' ? conversion.table : undefined;
  return Object.entries(table ?? {}).map(([code, old]) => `  ${stringify(code)} stands for ${stringify(old)}`);
}

export function printPreview({ items, totals, delivered, effects, warnings, needsApproval }: PreviewView): void {
  const printErrors = ({ errors }: PreviewItemView): void => {
    for (const { path, message } of errors) print(`  ${path} ${message}`);
  };
  for (const item of items.filter(({ id }) => !delivered.items.some((changed) => changed.id === id))) {
    print(`${item.id}  ${item.status}`);
    printErrors(item);
    if (item.output !== null) print(`  ${stringify(item.output)}`);
  }
  for (const item of delivered.items) {
    print(`${item.id}  was delivered, and would ${item.status === 'translated' ? 'change' : `be ${item.status}`}`);
    print(`  - ${stringify(item.before)}`);
    if (item.output !== null) print(`  + ${stringify(item.output)}`);
    printErrors(item);
  }
  warnings.forEach(remark);
  section('If it is added', [
    ...effects.map(describeEffect),
    ...(needsApproval ? ['It waits until someone else activates it.'] : []),
  ]);
  if (delivered.tried > 0) {
    print(
      `Of the latest ${counted(delivered.tried, 'delivered message')}, ${delivered.changed} would have another output.`,
    );
  }
  const untried = totals.waiting > totals.tried ? `, of ${totals.waiting} that wait` : '';
  print(
    `Tried ${counted(totals.tried, 'message')}${untried}: ${totals.passed} passed, ${totals.failed} failed. Nothing was changed.`,
  );
}

/** Each side's bars are shares of its own total. */
export function plotLines(bars: readonly Bar[]): string[] {
  const width = Math.max(0, ...bars.map(({ label }) => label.length));
  const cell = (bar: Bar, side: 'before' | 'after'): string => {
    const share = bar[side] / bars.reduce((total, other) => total + other[side], 0);
    return bar[side] > 0 ? `${'#'.repeat(Math.ceil(share * BAR_WIDTH))} ${bar[side]}` : '';
  };
  const line = (label: string, before: string, after: string): string =>
    `${label.padEnd(width)}  ${before.padEnd(BAR_WIDTH + 6)}${after}`.trimEnd();
  const lines = bars.map((bar) => line(bar.label, cell(bar, 'before'), cell(bar, 'after')));
  return bars.length > 0 ? [line('', 'before', 'after'), ...lines] : [];
}

export function section(title: string, lines: readonly string[]): void {
  // A key's name may hold a line break, and must not pass for a line of this report.
  if (lines.length > 0) print(`\n${title}\n${lines.map((line) => `  ${line.replaceAll('\n', '\\n')}`).join('\n')}`);
}

function describeFields({ fields, links, provenance }: RuleDetailView): string[] {
  const byTarget = new Map(flatten(fields).map(({ target, field }) => [target, field]));
  return links.flatMap(({ target, source, change, confidence, reasons, runnersUp }) => {
    const field = byTarget.get(target);
    const line = `${target} <- ${field ? describeField(field, source ?? undefined) : 'nothing'}`;
    if (provenance.method === 'human') return line;
    return [
      `${line}  (${change}, ${confidence.toFixed(2)})`,
      ...reasons.map((reason) => `    ${reason}`),
      ...runnersUp.map((rival) => `    Runner-up: ${rival.source} (${rival.confidence.toFixed(2)})`),
    ];
  });
}

function describeDiff({ diff: { shape, fields } }: RuleDetailView): string[] {
  const paths = [
    ...shape.removed.map((path) => `payload - ${path}`),
    ...shape.added.map((path) => `payload + ${path}`),
    ...shape.retyped.map(({ path, from, to }) => `payload ~ ${path}: ${from.join('|')} to ${to.join('|')}`),
  ];
  return [
    ...paths.slice(0, SHOWN_PATHS),
    ...(paths.length > SHOWN_PATHS ? [`and ${paths.length - SHOWN_PATHS} more, which --json lists`] : []),
    ...fields.flatMap(({ target, before, after }) => [
      ...(before ? [`field   - ${target} <- ${describeField(before)}`] : []),
      ...(after ? [`field   + ${target} <- ${describeField(after)}`] : []),
    ]),
  ];
}

function describeField(field: Field, source = pointerOf(field)): string {
  const steps = Object.entries(field)
    .filter(([name]) => name !== 'to' && name !== 'from')
    .map(([name, value]) => `${name} ${name === 'cast' ? value : JSON.stringify(value)}`);
  return [...(source === undefined ? [] : [source || '""']), ...steps].join(', ');
}
