import type { Change } from '../../journeys/diff.js';
import type { EventView, ListedView } from '../../journeys/views.js';
import { isJsonObject, type Json, stringify } from '../../json/json.js';
import { print, printTable } from '../shared/output.js';
import type { Timeline } from './project.js';

/** `--payloads` and `--json` give whole values. */
const MAX_VALUE_LENGTH = 120;

export function printList(journeys: readonly ListedView[]): void {
  if (journeys.length === 0) print('No journeys.');
  else {
    printTable([
      ['ID', 'LAST EVENT', 'ENVIRONMENT', 'ENTITY', 'STATUS', 'STEP', 'LABEL'],
      ...journeys.map(({ journeyId, lastEventAt, environment, entity, status, failedStep, lastStep, label }) => [
        journeyId,
        lastEventAt,
        environment,
        `${entity.type} ${entity.id}`,
        status,
        failedStep ?? lastStep,
        label ?? '',
      ]),
    ]);
  }
}

export function printTimeline(journey: Timeline, { payloads = false }: { payloads?: boolean }): void {
  const facts = {
    Journey: `${journey.journeyId} in ${journey.environment}`,
    Label: journey.label,
    Entity: `${journey.entity.type} ${journey.entity.id}`,
    Status: journey.failedStep ? `failed at ${journey.failedStep}` : journey.status,
    Aliases: journey.aliases
      .map(({ type, displayValue }) => `${type} ${displayValue === '…' ? '(masked)' : displayValue}`)
      .join(', '),
  };
  printTable(Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : [])));

  for (const event of journey.events) {
    const { eventTimestamp, service, operation, name, durationMs } = event;
    print();
    printLine(`${eventTimestamp}  ${service}  ${operation}  ${name}${durationMs === null ? '' : `  ${durationMs} ms`}`);
    for (const line of [...outcomeOf(event), ...(payloads ? payloadsOf(event) : [])]) printLine(`  ${line}`);
  }
}

function outcomeOf({ error, payloadDiff }: EventView): string[] {
  const lines = payloadDiff?.changes.map(describeChange) ?? [];
  if (payloadDiff?.truncated) lines.push(`… only the first ${lines.length} changes are listed`);
  else if (payloadDiff && lines.length === 0) lines.push('= no change');
  if (isJsonObject(error)) lines.push(`! ${[error.type, error.code, error.message].filter(Boolean).join(': ')}`);
  return lines;
}

function describeChange(change: Change): string {
  const path = change.path || '(the whole value)';
  if (change.kind === 'added') return `+ ${path}: ${shorten(change.after)}`;
  if (change.kind === 'removed') return `- ${path}: ${shorten(change.before)}`;
  return `~ ${path}: ${shorten(change.before)} -> ${shorten(change.after)}`;
}

function payloadsOf({ hasInput, hasOutput, inputPayload, outputPayload, customMetadata }: EventView): string[] {
  return [
    ...(hasInput ? [`input    ${stringify(inputPayload)}`] : []),
    ...(hasOutput ? [`output   ${stringify(outputPayload)}`] : []),
    ...(customMetadata === null ? [] : [`metadata ${stringify(customMetadata)}`]),
  ];
}

function shorten(value: Json): string {
  const text = stringify(value);
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH - 1).toWellFormed()}…` : text;
}

/** A line break in a sender's text could pass for a step of its own. */
function printLine(text: string): void {
  print(text.replaceAll('\n', '\\n'));
}
